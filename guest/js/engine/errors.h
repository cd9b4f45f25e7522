/* Errors as V8 words them, because scripts print e.message and models know those words. */

/* A * in the first text stands for anything, and is %s in the second. */
static const char *const nc_wordings[][2] = {
    {"cannot read property '*' of undefined", "Cannot read properties of undefined (reading '%s')"},
    {"cannot read property '*' of null", "Cannot read properties of null (reading '%s')"},
    {"cannot set property '*' of undefined", "Cannot set properties of undefined (setting '%s')"},
    {"cannot set property '*' of null", "Cannot set properties of null (setting '%s')"},
    {"* is not initialized", "Cannot access '%s' before initialization"},
    {"'*' is read-only", "Cannot assign to read only property '%s' of object '#<Object>'"},
    {"redeclaration of '*'", "Identifier '%s' has already been declared"},
    {"unexpected token in expression: ''", "Unexpected end of input"},
    {"unexpected token in expression: '*'", "Unexpected token '%s'"},
    {"unexpected end of string", "Invalid or unexpected token"},
    {"circular reference", "Converting circular structure to JSON"},
    {"BigInt are forbidden in JSON.stringify", "Do not know how to serialize a BigInt"},
    {"BigInt division by zero", "Division by zero"},
    {"cannot convert BigInt to number", "Cannot mix BigInt and other types, use explicit conversions"},
    {"bigint argument with unary +", "Cannot convert a BigInt value to a number"},
    {"cannot convert symbol to *", "Cannot convert a Symbol value to a %s"},
    {"cannot convert to object", "Cannot convert undefined or null to object"},
    {"toPrimitive", "Cannot convert object to primitive value"},
    {"Date value is NaN", "Invalid time value"},
    {"invalid array length", "Invalid array length"},
    {"string too long", "Invalid string length"},
    {"invalid repeat count", "Invalid count value"},
    {"empty array", "Reduce of empty array with no initial value"},
    {"invalid 'instanceof' right operand", "Right-hand side of 'instanceof' is not callable"},
    {"invalid value used as WeakMap key", "Invalid value used as weak map key"},
    {"expecting hex digit", "URI malformed"},
    {"expecting %", "URI malformed"},
    {"malformed UTF-8", "URI malformed"},
};

static void nc_apply_wording(char *message, size_t capacity) {
    size_t size = strlen(message);
    for (size_t i = 0; i < countof(nc_wordings); i++) {
        const char *pattern = nc_wordings[i][0];
        size_t head = strcspn(pattern, "*"), tail = pattern[head] ? strlen(pattern + head + 1) : 0;
        if (size < head + tail || (!pattern[head] && size != head) || memcmp(message, pattern, head) != 0) continue;
        if (tail && strcmp(message + size - tail, pattern + head + 1) != 0) continue;
        char part[128];
        snprintf(part, sizeof part, "%.*s", (int)(size - head - tail), message + head);
        snprintf(message, capacity, nc_wordings[i][1], part);
        return;
    }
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
    else if (iterates && (*op == OP_for_of_start || *op == OP_for_await_of_start || *op == OP_append))
        snprintf(message, capacity, "%s is not iterable", nc_name_operand(&trace, 0));
    else
        return false;
    return true;
}

static void nc_reword(JSContext *ctx, char *message, size_t capacity) {
    const JSStackFrame *frame = ctx->rt->current_stack_frame;
    const JSFunctionBytecode *function = frame ? JS_GetFunctionBytecode(frame->cur_func) : NULL;
    char name[ATOM_GET_STR_BUF_SIZE];
    if (function && !strcmp(message, "class constructors must be invoked with 'new'")) {
        const char *text = get_func_name(ctx, frame->cur_func);
        js__pstrcpy(name, sizeof name, text ? text : "");
        JS_FreeCString(ctx, text);
        snprintf(message, capacity, "Class constructor %s cannot be invoked without 'new'", name);
    } else if (!nc_name_culprit(ctx, message, capacity)) {
        nc_apply_wording(message, capacity);
    }
}

static int nc_throw_constant(JSContext *ctx) {
    JS_ThrowTypeError(ctx, "Assignment to constant variable.");
    return -1;
}

static void nc_throw_not_a_function(JSContext *ctx, JSValueConst value) {
    const char *text = JS_IsObject(value) || JS_IsSymbol(value) ? NULL : JS_ToCString(ctx, value);
    const char *quote = JS_IsString(value) ? "\"" : "";
    JS_ThrowTypeError(ctx, "%s%.100s%s is not a function", quote, text ? text : "#<Object>", quote);
    JS_FreeCString(ctx, text);
}

static JSValue nc_to_destructure(JSContext *ctx, JSValueConst value) {
    if (!JS_IsUndefined(value) && !JS_IsNull(value)) return JS_ToObject(ctx, value);
    const char *what = JS_IsNull(value) ? "null" : "undefined";
    nc_trace trace;
    const uint8_t *next = nc_trace_start(&trace, ctx) + 1;
    if (!trace.function) return JS_ToObject(ctx, value);
    /* The pattern's code comes before that of its value, which jumps back to it. */
    const uint8_t *pattern = next - 1, *end = trace.function->byte_code_buf + trace.function->byte_code_len;
    const char *name = what;
    for (const uint8_t *op = next; op < end && name == what; op += short_opcode_info(*op).size) {
        trace.ops[trace.count++ % NC_LOOK_BACK] = op;
        int jump = *op == OP_goto8 ? (int8_t)op[1] : *op == OP_goto16 ? (int16_t)get_u16(op + 1) : 0;
        if (jump && op + 1 + jump == pattern) name = nc_name_operand(&trace, 0);
    }
    while (next < end && (*next == OP_dup || *next == OP_object || *next == OP_swap)) next++;
    if (next == end || (*next != OP_get_field && *next != OP_get_field2))
        return JS_ThrowTypeError(ctx, "Cannot destructure '%s' as it is %s.", name, what);
    char key[ATOM_GET_STR_BUF_SIZE];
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

/* Frames of built-ins and of the library would only crowd out the script's own. */
static bool nc_is_hidden_frame(JSContext *ctx, JSStackFrame *frame) {
    const JSFunctionBytecode *function = JS_GetFunctionBytecode(frame->cur_func);
    char name[sizeof "nacre:" + UTF8_CHAR_LEN_MAX];
    return !function || js__strstart(JS_AtomGetStr(ctx, name, sizeof name, function->filename), "nacre:", NULL);
}

static JSValue nc_stack_text(JSContext *ctx, JSValueConst error, JSValueConst frames) {
    JSValue heading = js_error_toString(ctx, error, 0, NULL);
    if (JS_IsException(heading) || JS_VALUE_GET_TAG(frames) != JS_TAG_STRING || JS_IsEmptyString(frames))
        return heading;
    JSString *lines = JS_VALUE_GET_STRING(frames);
    JSValue rest = js_sub_string(ctx, lines, 0, (int)lines->len - 1);
    return JS_ConcatString(ctx, heading, JS_ConcatString3(ctx, "\n", rest, ""));
}

static JSValue nc_set_stack(JSContext *ctx, JSValueConst error, JSValueConst stack) {
    if (!JS_IsObject(error) || js_same_value(ctx, error, ctx->class_proto[JS_CLASS_ERROR])) return JS_UNDEFINED;
    int defined =
        JS_DefinePropertyValue(ctx, error, JS_ATOM_stack, js_dup(stack), JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
    return defined < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

/* As in V8, the name and message are those at the first reading, so a constructor can still set them. */
static JSValue nc_get_stack(JSContext *ctx, JSValueConst error) {
    JSValue frames = js_error_get_stack(ctx, error);
    if (!JS_IsString(frames) || JS_IsFunction(ctx, ctx->error_prepare_stack)) return frames;
    JSValue stack = nc_stack_text(ctx, error, frames);
    JS_FreeValue(ctx, frames);
    if (!JS_IsException(stack)) nc_set_stack(ctx, error, stack);
    return stack;
}

/* Takes over `frames`, and leaves the pending exception as it is. */
static void nc_set_frames(JSContext *ctx, JSValueConst object, JSValue frames) {
    if (JS_IsError(object)) {
        delete_property(ctx, JS_VALUE_GET_OBJ(object), JS_ATOM_stack);
        set_value(ctx, &JS_VALUE_GET_OBJ(object)->u.object_data, frames);
        return;
    }
    JSValue pending = JS_GetException(ctx), stack = nc_stack_text(ctx, object, frames);
    if (!JS_IsException(stack)) nc_set_stack(ctx, object, stack);
    JS_FreeValue(ctx, stack);
    JS_FreeValue(ctx, frames);
    JS_Throw(ctx, pending);
}
