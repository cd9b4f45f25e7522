/* The `native` object that lib/ is built on. It gives no authority: each of these ends in a system call. */
#include <errno.h>
#include <stdlib.h>

#include "js/js.h"

#define NATIVE(name)                                                                                       \
    static JSValue name(JSContext *ctx __attribute__((unused)), JSValueConst self __attribute__((unused)), \
                        int count __attribute__((unused)), JSValueConst *args __attribute__((unused)))

enum { MAX_ARGS = 4 };

/* A number or BigInt is passed as it is, and a string or Uint8Array as a buffer. */
static bool to_syscall_arg(int64_t *out, const char **text, JSContext *ctx, JSValueConst value) {
    size_t size = 0;
    if (JS_IsNumber(value) || JS_IsBigInt(value)) return JS_ToInt64Ext(ctx, out, value) == 0;
    const void *bytes = JS_IsString(value) ? (const void *)(*text = JS_ToCStringLen(ctx, &size, value))
                                           : JS_GetUint8Array(ctx, &size, value);
    *out = nc_bytes(bytes, size);
    return bytes || !JS_HasException(ctx);
}

/* sys(number, ...args) -> the result, or minus an error */
NATIVE(sys) {
    int64_t values[1 + MAX_ARGS] = {0};
    const char *texts[1 + MAX_ARGS] = {0};
    bool ok = true;
    for (int i = 0; ok && i < count && i <= MAX_ARGS; i++) ok = to_syscall_arg(&values[i], &texts[i], ctx, args[i]);
    int64_t result = ok ? nc_syscall((uint32_t)values[0], values[1], values[2], values[3], values[4]) : 0;
    for (int i = 0; i <= MAX_ARGS; i++) JS_FreeCString(ctx, texts[i]);
    if (!ok) return JS_EXCEPTION;
    return result == -NC_ECANCELED ? nc_halt() : JS_NewInt64(ctx, result);
}

/* print(fd, ...values): writes them as strings, with spaces between and a newline after */
NATIVE(print) {
    DynBuf line;
    dbuf_init(&line);
    bool ok = true;
    for (int i = 1; ok && i < count; i++) {
        if (i > 1) dbuf_putc(&line, ' ');
        ok = nc_add_utf8(&line, ctx, args[i]) == 0;
    }
    dbuf_putc(&line, '\n');
    int64_t result = ok ? nc_write_all(JS_VALUE_GET_INT(args[0]), line.buf, line.size) : 0;
    dbuf_free(&line);
    if (result == -NC_ECANCELED) return nc_halt();
    return ok ? JS_UNDEFINED : JS_EXCEPTION;
}

/* encode(string) -> Uint8Array of UTF-8 */
NATIVE(encode) {
    DynBuf text;
    dbuf_init(&text);
    JSValue bytes = nc_add_utf8(&text, ctx, args[0]) ? JS_EXCEPTION : JS_NewUint8ArrayCopy(ctx, text.buf, text.size);
    dbuf_free(&text);
    return bytes;
}

/* decode(Uint8Array) -> string, with U+FFFD for what is not UTF-8 */
NATIVE(decode) {
    size_t size = 0;
    const uint8_t *bytes = JS_GetUint8Array(ctx, &size, args[0]);
    return bytes || !JS_HasException(ctx) ? JS_NewStringLen(ctx, (const char *)bytes, size) : JS_EXCEPTION;
}

/* load(name) -> the function that lib/NAME.js is the body of, or undefined */
NATIVE(load) {
    const char *name = JS_ToCString(ctx, args[0]);
    JSValue library = name ? nc_load_library(name) : JS_EXCEPTION;
    JS_FreeCString(ctx, name);
    return library;
}

/* setHook(nc_hook, function) */
NATIVE(set_hook) {
    uint32_t hook = (uint32_t)JS_VALUE_GET_INT(args[0]) % NC_HOOK_COUNT;
    JS_FreeValue(ctx, nc_js.hooks[hook]);
    nc_js.hooks[hook] = JS_DupValue(ctx, args[1]);
    return JS_UNDEFINED;
}

NATIVE(need_end_run) {
    nc_js.run.needs_end_hook = true;
    return JS_UNDEFINED;
}

/* now() -> monotonic milliseconds */
NATIVE(now) { return JS_NewFloat64(ctx, (double)nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) / 1e6); }

/* setTimer(time as from now(), or undefined for none) */
NATIVE(set_timer) {
    double time = 0;
    nc_js.run.has_timer = JS_IsNumber(args[0]) && JS_ToFloat64(ctx, &time, args[0]) == 0;
    nc_js.run.timer_at = (int64_t)(time * 1e6) + 1;
    return JS_UNDEFINED;
}

/* watch(fd, NC_O_READ or NC_O_WRITE) -> promise */
NATIVE(watch) { return nc_loop_watch(JS_VALUE_GET_INT(args[0]), JS_VALUE_GET_INT(args[1])); }

/* setExitCode(code), halt() */
NATIVE(set_exit_code) { return JS_ToInt32(ctx, &nc_js.run.exit_code, args[0]) ? JS_EXCEPTION : JS_UNDEFINED; }
NATIVE(halt) { return nc_halt(); }

/* callTool(name, args) -> promise */
NATIVE(call_tool) { return nc_tool_call(args[0], args[1]); }

/* allTools() -> array, toolInfo(name) -> object or null */
NATIVE(all_tools) { return nc_tool_query(NC_QUERY_ALL, ""); }

NATIVE(tool_info) {
    const char *name = JS_ToCString(ctx, args[0]);
    JSValue info = name ? nc_tool_query(NC_QUERY_ONE, name) : JS_EXCEPTION;
    JS_FreeCString(ctx, name);
    return info;
}

JSValue nc_new_native(void) {
    static const JSCFunctionListEntry functions[] = {
        JS_CFUNC_DEF("sys", 1, sys),
        JS_CFUNC_DEF("print", 1, print),
        JS_CFUNC_DEF("encode", 1, encode),
        JS_CFUNC_DEF("decode", 1, decode),
        JS_CFUNC_DEF("load", 1, load),
        JS_CFUNC_DEF("setHook", 2, set_hook),
        JS_CFUNC_DEF("needEndRun", 0, need_end_run),
        JS_CFUNC_DEF("now", 0, now),
        JS_CFUNC_DEF("setTimer", 1, set_timer),
        JS_CFUNC_DEF("watch", 2, watch),
        JS_CFUNC_DEF("setExitCode", 1, set_exit_code),
        JS_CFUNC_DEF("halt", 0, halt),
        JS_CFUNC_DEF("callTool", 2, call_tool),
        JS_CFUNC_DEF("allTools", 0, all_tools),
        JS_CFUNC_DEF("toolInfo", 1, tool_info),
        JS_PROP_INT32_DEF("INSTALL_TOOLS", NC_HOOK_INSTALL_TOOLS, 0),
        JS_PROP_INT32_DEF("TOOL_ERROR", NC_HOOK_TOOL_ERROR, 0),
        JS_PROP_INT32_DEF("DESCRIBE", NC_HOOK_DESCRIBE, 0),
        JS_PROP_INT32_DEF("END_RUN", NC_HOOK_END_RUN, 0),
        JS_PROP_INT32_DEF("TIMER", NC_HOOK_TIMER, 0),
    };
    JSValue native = JS_NewObject(nc_js.ctx);
    JS_SetPropertyFunctionList(nc_js.ctx, native, functions, countof(functions));
    return native;
}
