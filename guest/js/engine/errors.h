/* Errors as V8 words them, because scripts print e.message and models know those words. */

enum { NC_MESSAGE_SIZE = 256 };

static void nc_add_text(JSContext *ctx, char *out, JSValueConst primitive) {
    const char *text = JS_ToCString(ctx, primitive);
    js__pstrcat(out, NC_MESSAGE_SIZE, text ? text : "");
    JS_FreeCString(ctx, text);
}

static void nc_add_name(JSContext *ctx, char *out, JSValueConst function, const char *otherwise) {
    const char *name = get_func_name(ctx, function);
    js__pstrcat(out, NC_MESSAGE_SIZE, name ? name : otherwise);
    JS_FreeCString(ctx, name);
}

static void nc_add_atom(JSContext *ctx, char *out, JSAtom atom) {
    char buffer[ATOM_GET_STR_BUF_SIZE];
    js__pstrcat(out, NC_MESSAGE_SIZE, JS_AtomGetStr(ctx, buffer, sizeof buffer, atom));
}

static JSValueConst nc_constructor_of(JSValueConst object) {
    JSObject *prototype = JS_VALUE_GET_OBJ(object)->shape->proto;
    JSProperty *property;
    const JSShapeProperty *entry = prototype ? find_own_property(&property, prototype, JS_ATOM_constructor) : NULL;
    return entry && !(entry->flags & JS_PROP_TMASK) ? property->u.value : JS_UNDEFINED;
}

/* Runs none of the script's code. */
static void nc_add_value(JSContext *ctx, char *out, JSValueConst value) {
    if (JS_IsArray(value)) {
        js__pstrcat(out, NC_MESSAGE_SIZE, "[object Array]");
    } else if (JS_IsObject(value)) {
        js__pstrcat(out, NC_MESSAGE_SIZE, "#<");
        nc_add_name(ctx, out, nc_constructor_of(value), "Object");
        js__pstrcat(out, NC_MESSAGE_SIZE, ">");
    } else if (JS_IsSymbol(value)) {
        js__pstrcat(out, NC_MESSAGE_SIZE, "Symbol(");
        nc_add_atom(ctx, out, js_symbol_to_atom(ctx, value));
        js__pstrcat(out, NC_MESSAGE_SIZE, ")");
    } else {
        nc_add_text(ctx, out, value);
    }
}

/* As "undefined", "object null", "number 5" or "object". */
static void nc_add_typed_value(JSContext *ctx, char *out, JSValueConst value) {
    nc_add_atom(ctx, out, js_operator_typeof(ctx, value));
    if (JS_IsUndefined(value) || JS_IsObject(value)) return;
    js__pstrcat(out, NC_MESSAGE_SIZE, " ");
    nc_add_value(ctx, out, value);
}

/* wordings.h says what each $ stands for. */
static void nc_expand(JSContext *ctx, char *out, const char *wording, const char *part, JSValueConst first,
                      JSValueConst second) {
    for (*out = 0; *wording; wording++) {
        switch (*wording == '$' ? *++wording : 0) {
        case '*': js__pstrcat(out, NC_MESSAGE_SIZE, part); break;
        case 'f': nc_add_name(ctx, out, ctx->rt->current_stack_frame->cur_func, ""); break;
        case '1': nc_add_value(ctx, out, first); break;
        case '2': nc_add_value(ctx, out, second); break;
        case 't': nc_add_atom(ctx, out, js_operator_typeof(ctx, first)); break;
        case 'v': nc_add_typed_value(ctx, out, first); break;
        default: js__pstrcat(out, NC_MESSAGE_SIZE, (char[]){*wording, 0});
        }
    }
}

/* Puts what the * stands for in `part`. */
static bool nc_matches(char *part, size_t capacity, const char *pattern, const char *message) {
    size_t size = strlen(message), head = strcspn(pattern, "*"), tail = pattern[head] ? strlen(pattern + head + 1) : 0;
    if (size < head + tail || (!pattern[head] && size != head) || memcmp(message, pattern, head) != 0) return false;
    if (tail && strcmp(message + size - tail, pattern + head + 1) != 0) return false;
    snprintf(part, capacity, "%.*s", (int)(size - head - tail), message + head);
    return true;
}

static void nc_apply_wording(JSContext *ctx, char *message) {
    const JSStackFrame *frame = ctx->rt->current_stack_frame;
    bool is_built_in = frame && JS_GetClassID(frame->cur_func) == JS_CLASS_C_FUNCTION;
    int count = is_built_in ? frame->arg_count : 0;
    char name[NC_MESSAGE_SIZE] = "", part[NC_MESSAGE_SIZE / 2];
    if (frame) nc_add_name(ctx, name, frame->cur_func, "");
    for (const nc_wording *row = nc_wordings; row < endof(nc_wordings); row++) {
        bool applies = !row->where || (is_built_in && (!strcmp(row->where, "*") || !strcmp(row->where, name)));
        if (!applies || !nc_matches(part, sizeof part, row->ours, message)) continue;
        nc_expand(ctx, message, row->theirs, part, count > 0 ? frame->arg_buf[0] : JS_UNDEFINED,
                  count > 1 ? frame->arg_buf[1] : JS_UNDEFINED);
        return;
    }
}

/* The code of a pattern comes before that of its value, which jumps back to it. Returns NULL for any other code. */
static const char *nc_name_destructured(nc_trace *trace) {
    const uint8_t *pattern = nc_op_at(trace, trace->count - 1);
    const uint8_t *end = trace->function->byte_code_buf + trace->function->byte_code_len;
    for (const uint8_t *op = pattern + short_opcode_info(*pattern).size; op < end; op += short_opcode_info(*op).size) {
        trace->ops[trace->count++ % NC_LOOK_BACK] = op;
        int jump = *op == OP_goto8 ? (int8_t)op[1] : *op == OP_goto16 ? (int16_t)get_u16(op + 1) : 0;
        if (jump && op + 1 + jump == pattern) return nc_name_operand(trace, 0);
    }
    return NULL;
}

static const char *nc_name_iterated(nc_trace *trace) {
    const char *name = nc_name_destructured(trace);
    if (name) return name;
    nc_trace_start(trace, trace->ctx);
    return nc_name_operand(trace, 0);
}

/* Returns false unless the running instruction names what the message is about. */
static bool nc_name_culprit(JSContext *ctx, char *message, size_t capacity) {
    bool calls = !strcmp(message, "not a function"), constructs = calls || !strcmp(message, "not a constructor");
    bool iterates = !strcmp(message, "value is not iterable") ||
                    js__strstart(message, "cannot read property 'Symbol.iterator'", NULL);
    if (!constructs && !iterates) return false;
    nc_trace trace;
    const uint8_t *op = nc_trace_start(&trace, ctx);
    if (calls && nc_is_call(op))
        snprintf(message, capacity, "%s is not a function", nc_name_operand(&trace, nc_argument_count(op)));
    else if (calls && *op == OP_apply)
        snprintf(message, capacity, "%s is not a function", nc_name_operand(&trace, 2));
    else if (constructs && *op == OP_call_constructor)
        snprintf(message, capacity, "%s is not a constructor", nc_name_operand(&trace, nc_argument_count(op) + 1));
    else if (iterates && (*op == OP_for_of_start || *op == OP_append))
        snprintf(message, capacity, "%s is not iterable", nc_name_iterated(&trace));
    else if ((iterates || calls) && *op == OP_for_await_of_start)
        snprintf(message, capacity, "%s is not async iterable", nc_name_operand(&trace, 0));
    else
        return false;
    return true;
}

static void nc_reword(JSContext *ctx, char *message, size_t capacity) {
    assert(capacity >= NC_MESSAGE_SIZE);
    if (!nc_name_culprit(ctx, message, capacity)) nc_apply_wording(ctx, message);
}

static int nc_refuse(JSContext *ctx, int flags, nc_refusal why, JSValueConst object, JSAtom key) {
    if (!(flags & JS_PROP_THROW) && !((flags & JS_PROP_THROW_STRICT) && is_strict_mode(ctx))) return false;
    char message[NC_MESSAGE_SIZE], name[ATOM_GET_STR_BUF_SIZE];
    if (why == NC_CANNOT_DEFINE && __JS_AtomIsTaggedInt(key)) why = NC_CANNOT_ADD; /* as by push() */
    nc_expand(ctx, message, nc_refusals[why], JS_AtomGetStr(ctx, name, sizeof name, key), object, JS_UNDEFINED);
    JS_ThrowTypeError(ctx, "%s", message);
    return -1;
}

static int nc_call_setter(JSContext *ctx, JSObject *setter, JSValueConst object, JSAtom key, JSValue value, int flags) {
    if (likely(setter)) return call_setter(ctx, setter, object, value, flags);
    JS_FreeValue(ctx, value);
    return nc_refuse(ctx, flags, NC_ONLY_GETTER, object, key);
}

static void nc_throw_bad_entry(JSContext *ctx, JSValueConst entry) {
    char message[NC_MESSAGE_SIZE];
    nc_expand(ctx, message, "Iterator value $1 is not an entry object", "", entry, JS_UNDEFINED);
    JS_ThrowTypeError(ctx, "%s", message);
}

static void nc_throw_bad_in(JSContext *ctx, JSValueConst key, JSValueConst target) {
    char message[NC_MESSAGE_SIZE];
    nc_expand(ctx, message, "Cannot use 'in' operator to search for '$1' in $2", "", key, target);
    JS_ThrowTypeError(ctx, "%s", message);
}

static JSValue nc_throw_bad_flags(JSContext *ctx, JSValueConst flags) {
    char message[NC_MESSAGE_SIZE];
    nc_expand(ctx, message, "Invalid flags supplied to RegExp constructor '$1'", "", flags, JS_UNDEFINED);
    return JS_ThrowSyntaxError(ctx, "%s", message);
}

static void nc_throw_bad_pattern(JSContext *ctx, JSValueConst pattern, JSValueConst flags, const char *reason) {
    char source[NC_MESSAGE_SIZE] = "", letters[NC_MESSAGE_SIZE] = "";
    nc_add_value(ctx, source, pattern);
    if (JS_IsString(flags)) nc_add_value(ctx, letters, flags);
    if (!strcmp(reason, "unexpected end") && js__has_suffix(source, "\\")) reason = "\\ at end of pattern";
    for (size_t i = 0; i < countof(nc_pattern_faults); i++)
        if (!strcmp(reason, nc_pattern_faults[i][0])) reason = nc_pattern_faults[i][1];
    JS_ThrowSyntaxError(ctx, "Invalid regular expression: /%.160s/%s: %s", source, letters, reason);
}

/* `path` has the objects that JSON.stringify is inside. */
static void nc_throw_cycle(JSContext *ctx, JSValueConst path, JSValueConst repeated) {
    JSValue error = nc_call_library("json-cycle", "explain", 2, (JSValue[]){js_dup(path), js_dup(repeated)});
    if (!JS_IsException(error)) JS_Throw(ctx, error);
}

static int nc_fail_redeclaration(JSParseState *parser, JSAtom name) {
    char buffer[ATOM_GET_STR_BUF_SIZE];
    return js_parse_error(parser, "redeclaration of '%s'", JS_AtomGetStr(parser->ctx, buffer, sizeof buffer, name));
}

/* Outside an async function `await` is a name, so the parser stumbles only over what follows it. */
static const char *nc_syntax_fault(JSParseState *parser, const char *format) {
    size_t size = strlen("await");
    bool is_plain = parser->cur_func && !(parser->cur_func->func_kind & JS_FUNC_ASYNC);
    bool follows_await = is_plain && parser->last_ptr && parser->last_ptr >= parser->buf_start + size &&
                         memcmp(parser->last_ptr - size, "await", size) == 0;
    return follows_await ? "await is only valid in async functions and the top level bodies of modules" : format;
}

static int nc_throw_constant(JSContext *ctx) {
    JS_ThrowTypeError(ctx, "Assignment to constant variable.");
    return -1;
}

static void nc_throw_not_a_function(JSContext *ctx, JSValueConst value) {
    char message[NC_MESSAGE_SIZE] = "not a function"; /* which nc_reword() makes name the callee of f(...list) */
    nc_trace trace;
    if (*nc_trace_start(&trace, ctx) != OP_apply) nc_expand(ctx, message, "$1 is not a function", "", value, value);
    JS_ThrowTypeError(ctx, "%s", message);
}

static JSValue nc_to_destructure(JSContext *ctx, JSValueConst value) {
    if (!JS_IsUndefined(value) && !JS_IsNull(value)) return JS_ToObject(ctx, value);
    const char *what = JS_IsNull(value) ? "null" : "undefined";
    nc_trace trace;
    const uint8_t *next = nc_trace_start(&trace, ctx) + 1;
    if (!trace.function) return JS_ToObject(ctx, value);
    const uint8_t *end = trace.function->byte_code_buf + trace.function->byte_code_len;
    uint8_t source = *nc_op_at(&trace, trace.count - 2);
    const char *name = nc_name_destructured(&trace);
    bool is_nested = !name && (source == OP_get_field || source == OP_get_field2);
    if (!name) name = JS_IsNull(value) ? "object null" : what;
    while (next < end && (*next == OP_nop || *next == OP_dup || *next == OP_object || *next == OP_swap)) next++;
    if (next == end || (*next != OP_get_field && *next != OP_get_field2))
        return JS_ThrowTypeError(ctx, "Cannot destructure '%s' as it is %s.", name, what);
    char key[ATOM_GET_STR_BUF_SIZE];
    if (is_nested)
        return JS_ThrowTypeError(ctx, "Cannot read properties of %s (reading '%s')", what,
                                 JS_AtomGetStr(ctx, key, sizeof key, get_u32(next + 1)));
    return JS_ThrowTypeError(ctx, "Cannot destructure property '%s' of '%s' as it is %s.",
                             JS_AtomGetStr(ctx, key, sizeof key, get_u32(next + 1)), name, what);
}

/* The pending exception came from JSON.parse, or from its reviver. */
static void nc_explain_json(JSContext *ctx, const char *text, size_t size) {
    JSValueConst thrown = ctx->rt->current_exception;
    if (!JS_IsError(thrown) ||
        JS_VALUE_GET_OBJ(thrown)->shape->proto != JS_VALUE_GET_OBJ(ctx->native_error_proto[JS_SYNTAX_ERROR]))
        return;
    JSValue original = JS_GetException(ctx);
    JSValue better = nc_call_library("json-error", "explain", 1, (JSValue[]){JS_NewStringLen(ctx, text, size)});
    if (!JS_IsException(better)) JS_Throw(ctx, JS_IsUndefined(better) ? js_dup(original) : better);
    JS_FreeValue(ctx, original);
}
