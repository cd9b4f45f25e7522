/* error.stack as V8 has it: the name and message, and then the frames. */

/* Frames of built-ins and of the library would only crowd out the script's own. */
static bool nc_is_hidden_frame(JSContext *ctx, JSStackFrame *frame) {
    const JSFunctionBytecode *function = JS_GetFunctionBytecode(frame->cur_func);
    if (!function || __JS_AtomIsTaggedInt(function->filename)) return !function;
    JSString *name = ctx->rt->atom_array[function->filename];
    return name->len > strlen("nacre:") && memcmp(strv(name), "nacre:", strlen("nacre:")) == 0;
}

static bool nc_is_empty_stack(JSValueConst stack) {
    return JS_VALUE_GET_TAG(stack) == JS_TAG_STRING && JS_IsEmptyString(stack);
}

/* QuickJS keeps the first stack that it has built since the last catch. Unless an Error is thrown, that is another's.
 */
static void nc_note_throw(JSContext *ctx, JSValueConst thrown) {
    if (!JS_IsError(thrown)) JS_FreeValue(ctx, nc_js_take_thrown_stack(ctx));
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
