/* JSON.stringify for plain data, straight from the shapes. It runs none of the script's code, so at anything else (a
 * getter, toJSON, a cycle) it can give up unseen and leave the whole value to QuickJS. */

typedef struct {
    StringBuffer out;
    JSString *gap;
} nc_stringifier;

typedef struct nc_nesting {
    JSObject *object;
    const struct nc_nesting *outer;
} nc_nesting;

static inline void nc_put(StringBuffer *out, char letter) {
    if (out->len < out->size && !out->is_wide_char)
        ((char *)(out->str + 1))[out->len++] = letter;
    else
        string_buffer_putc8(out, letter);
}

/* Copies the string between quotes, if it needs no escape and both it and the buffer are narrow. */
static bool nc_put_plain_string(StringBuffer *out, JSString *string) {
    int size = string->len;
    if (string->is_wide_char || out->is_wide_char) return false;
    if (out->size - out->len < size + 2 && string_buffer_realloc(out, out->len + size + 2, 0)) return false;
    const uint8_t *from = str8(string);
    uint8_t *to = (uint8_t *)(out->str + 1) + out->len;
    for (int i = 0; i < size; i++) {
        if (from[i] < ' ' || from[i] == '"' || from[i] == '\\') return false;
        to[i + 1] = from[i];
    }
    to[0] = to[size + 1] = '"';
    out->len += size + 2;
    return true;
}

static void nc_put_string(StringBuffer *out, JSValueConst string) {
    if (JS_VALUE_GET_TAG(string) == JS_TAG_STRING && nc_put_plain_string(out, JS_VALUE_GET_STRING(string))) return;
    string_buffer_concat_value_free(out, JS_ToQuotedString(out->ctx, string));
}

static void nc_put_line_break(nc_stringifier *s, const nc_nesting *nesting) {
    if (!s->gap->len) return;
    nc_put(&s->out, '\n');
    for (; nesting; nesting = nesting->outer) string_buffer_concat(&s->out, s->gap, 0, s->gap->len);
}

static bool nc_put_value(nc_stringifier *s, JSValueConst value, const nc_nesting *outer);

static bool nc_put_items(nc_stringifier *s, const nc_nesting *here) {
    JSObject *array = here->object;
    uint32_t count = array->u.array.count;
    if (!array->fast_array || array->prop[0].u.value != js_int32(count)) return false;
    nc_put(&s->out, '[');
    for (uint32_t i = 0; i < count; i++) {
        if (i) nc_put(&s->out, ',');
        nc_put_line_break(s, here);
        if (!nc_put_value(s, array->u.array.u.values[i], here)) return false;
    }
    if (count) nc_put_line_break(s, here->outer);
    nc_put(&s->out, ']');
    return true;
}

static bool nc_put_members(nc_stringifier *s, const nc_nesting *here) {
    JSObject *object = here->object;
    const JSShapeProperty *entries = get_shape_prop(object->shape);
    bool has_any = false;
    nc_put(&s->out, '{');
    for (int i = 0; i < object->shape->prop_count; i++) {
        if (entries[i].atom == JS_ATOM_NULL || !(entries[i].flags & JS_PROP_ENUMERABLE)) continue;
        if (__JS_AtomIsTaggedInt(entries[i].atom) || (entries[i].flags & JS_PROP_TMASK)) return false;
        JSString *key = s->out.ctx->rt->atom_array[entries[i].atom];
        if (key->atom_type != JS_ATOM_TYPE_STRING || JS_IsUndefined(object->prop[i].u.value)) continue;
        uint32_t index; /* These come first, in their own order. */
        if (is_num_string(&index, key)) return false;
        if (has_any) nc_put(&s->out, ',');
        has_any = true;
        nc_put_line_break(s, here);
        nc_put_string(&s->out, JS_MKPTR(JS_TAG_STRING, key));
        nc_put(&s->out, ':');
        if (s->gap->len) nc_put(&s->out, ' ');
        if (!nc_put_value(s, object->prop[i].u.value, here)) return false;
    }
    if (has_any) nc_put_line_break(s, here->outer);
    nc_put(&s->out, '}');
    return true;
}

static bool nc_put_object(nc_stringifier *s, JSObject *object, const nc_nesting *outer) {
    for (JSObject *holder = object; holder; holder = holder->shape->proto)
        if ((holder->class_id != JS_CLASS_OBJECT && holder->class_id != JS_CLASS_ARRAY) ||
            find_own_property1(holder, JS_ATOM_toJSON))
            return false;
    for (const nc_nesting *around = outer; around; around = around->outer)
        if (around->object == object) return false;
    if (js_check_stack_overflow(s->out.ctx->rt, 0)) return false;
    nc_nesting here = {object, outer};
    return object->class_id == JS_CLASS_ARRAY ? nc_put_items(s, &here) : nc_put_members(s, &here);
}

static bool nc_put_value(nc_stringifier *s, JSValueConst value, const nc_nesting *outer) {
    char digits[NC_DECIMAL_SIZE];
    const char *text = digits;
    size_t size = 0;
    switch (JS_VALUE_GET_NORM_TAG(value)) {
    case JS_TAG_OBJECT: return nc_put_object(s, JS_VALUE_GET_OBJ(value), outer);
    case JS_TAG_STRING:
    case JS_TAG_STRING_ROPE: nc_put_string(&s->out, value); return !s->out.error_status;
    case JS_TAG_INT: size = i32toa(digits, JS_VALUE_GET_INT(value)); break;
    case JS_TAG_FLOAT64:
        if (isfinite(JS_VALUE_GET_FLOAT64(value))) size = nc_write_decimal(digits, JS_VALUE_GET_FLOAT64(value));
        break;
    case JS_TAG_BOOL: size = strlen(text = JS_VALUE_GET_BOOL(value) ? "true" : "false"); break;
    case JS_TAG_UNDEFINED:
    case JS_TAG_NULL: break;
    default: return false;
    }
    return string_buffer_write8(&s->out, (const uint8_t *)(size ? text : "null"), size ? size : strlen("null")) == 0;
}

/* Returns undefined if it gives up. */
static JSValue nc_stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap) {
    nc_stringifier s = {.gap = JS_VALUE_GET_STRING(gap)};
    if (!JS_IsObject(value)) return JS_UNDEFINED;
    string_buffer_init(ctx, &s.out, 96);
    if (nc_put_value(&s, value, NULL) || s.out.error_status) return string_buffer_end(&s.out);
    string_buffer_free(&s.out);
    return JS_UNDEFINED;
}
