/* The `native` object that lib/ is built on. It gives no authority: each of these ends in a system call. */
#include <errno.h>
#include <stdlib.h>

#include "intl/intl.h"
#include "js/js.h"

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

/* fetch(number, argument) -> the whole answer of a "-> size" system call as a string, or minus an error */
NATIVE(fetch) {
    int64_t values[2] = {0};
    const char *text = NULL;
    if (!to_syscall_arg(&values[0], &text, ctx, args[0]) || !to_syscall_arg(&values[1], &text, ctx, args[1]))
        return JS_EXCEPTION;
    size_t size;
    char *answer = nc_sys_fetch(&size, (uint32_t)values[0], &values[1], 1);
    int error = errno;
    JS_FreeCString(ctx, text);
    if (!answer) return error == NC_ECANCELED ? nc_halt() : JS_NewInt32(ctx, -error);
    JSValue string = JS_NewStringLen(ctx, answer, size);
    free(answer);
    return string;
}

/* kind(value), peek(value), namedKeys(value, with hidden): see engine.h */
NATIVE(kind) { return nc_js_kind(ctx, args[0]); }
NATIVE(peek) { return nc_js_peek(ctx, args[0]); }
NATIVE(named_keys) { return nc_js_named_keys(ctx, args[0], JS_ToBool(ctx, args[1])); }

/* Both getter and setter. `data` has the object, the name and the function that finds the value. */
static JSValue settle_lazy(JSContext *ctx, JSValueConst self, int count, JSValueConst *args, int flags,
                           JSValueConst *data) {
    (void)self;
    JSValue value = count ? JS_DupValue(ctx, args[0]) : JS_Call(ctx, data[2], JS_UNDEFINED, 1, &data[1]);
    if (JS_IsException(value)) return value;
    JSAtom key = JS_ValueToAtom(ctx, data[1]);
    int defined = JS_DefinePropertyValue(ctx, data[0], key, JS_DupValue(ctx, value), flags);
    JS_FreeAtom(ctx, key);
    if (defined >= 0) return value;
    JS_FreeValue(ctx, value);
    return JS_EXCEPTION;
}

static int define_lazy(JSContext *ctx, JSValueConst object, const char *text, size_t size, JSValueConst find,
                       int flags) {
    JSAtom key = JS_NewAtomLen(ctx, text, size);
    if (key == JS_ATOM_NULL) return -1;
    JSValue data[] = {object, JS_AtomToString(ctx, key), find};
    JSValue both = JS_NewCFunctionData(ctx, settle_lazy, 0, flags | JS_PROP_WRITABLE, countof(data), data);
    int result =
        JS_IsException(both) ? -1 : JS_DefinePropertyGetSet(ctx, object, key, JS_DupValue(ctx, both), both, flags);
    JS_FreeValue(ctx, data[1]);
    JS_FreeAtom(ctx, key);
    return result;
}

/* defineLazily(object, names with spaces between, find, whether enumerable): each gets find(name) when first read.
 * Two closures for each name would make the start image a tenth larger. */
NATIVE(define_lazily) {
    const char *names = JS_ToCString(ctx, args[1]);
    int flags = JS_PROP_CONFIGURABLE | (JS_ToBool(ctx, args[3]) ? JS_PROP_ENUMERABLE : 0);
    bool ok = names != NULL;
    for (const char *name = names; ok && *name; name += strspn(name, " ")) {
        size_t size = strcspn(name, " ");
        ok = define_lazy(ctx, args[0], name, size, args[2], flags) >= 0;
        name += size;
    }
    JS_FreeCString(ctx, names);
    return ok ? JS_UNDEFINED : JS_EXCEPTION;
}

/* memoryUsed() -> bytes of the process */
NATIVE(memory_used) { return JS_NewInt64(ctx, (int64_t)__builtin_wasm_memory_size(0) << 16); }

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

NATIVE(need_ticks) {
    nc_js.run.has_ticks = true;
    return JS_UNDEFINED;
}

NATIVE(need_lifecycle) {
    nc_js.run.has_listeners = true;
    return JS_UNDEFINED;
}

/* now() -> monotonic milliseconds */
NATIVE(now) { return JS_NewFloat64(ctx, (double)nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) / 1e6); }

/* setTimer(time as from now(), or undefined for none; whether the run waits for it) */
NATIVE(set_timer) {
    double time = 0;
    nc_js.run.has_timer = JS_IsNumber(args[0]) && JS_ToFloat64(ctx, &time, args[0]) == 0;
    nc_js.run.timer_keeps_alive = nc_js.run.has_timer && JS_ToBool(ctx, args[1]);
    nc_js.run.timer_at = (int64_t)(time * 1e6) + 1;
    return JS_UNDEFINED;
}

/* watch(fd, NC_O_READ or NC_O_WRITE, callback), unwatch(fd): see js.h */
NATIVE(watch) {
    int fd;
    if (JS_ToInt32(ctx, &fd, args[0])) return JS_EXCEPTION;
    nc_loop_watch(fd, JS_VALUE_GET_INT(args[1]), args[2]);
    return JS_UNDEFINED;
}

NATIVE(unwatch) {
    int fd;
    if (JS_ToInt32(ctx, &fd, args[0])) return JS_EXCEPTION;
    nc_loop_unwatch(fd);
    return JS_UNDEFINED;
}

/* exitCode(), setExitCode(code), halt() */
NATIVE(exit_code) { return JS_NewInt32(ctx, nc_js.run.exit_code); }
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
        JS_CFUNC_DEF("fetch", 2, fetch),
        JS_CFUNC_DEF("kind", 1, kind),
        JS_CFUNC_DEF("peek", 1, peek),
        JS_CFUNC_DEF("namedKeys", 2, named_keys),
        JS_CFUNC_DEF("defineLazily", 4, define_lazily),
        JS_CFUNC_DEF("memoryUsed", 0, memory_used),
        JS_CFUNC_DEF("needTicks", 0, need_ticks),
        JS_CFUNC_DEF("needLifecycle", 0, need_lifecycle),
        JS_CFUNC_DEF("setHook", 2, set_hook),
        JS_CFUNC_DEF("needEndRun", 0, need_end_run),
        JS_CFUNC_DEF("now", 0, now),
        JS_CFUNC_DEF("setTimer", 2, set_timer),
        JS_CFUNC_DEF("watch", 3, watch),
        JS_CFUNC_DEF("unwatch", 1, unwatch),
        JS_CFUNC_DEF("exitCode", 0, exit_code),
        JS_CFUNC_DEF("setExitCode", 1, set_exit_code),
        JS_CFUNC_DEF("halt", 0, halt),
        JS_CFUNC_DEF("callTool", 2, call_tool),
        JS_CFUNC_DEF("allTools", 0, all_tools),
        JS_CFUNC_DEF("toolInfo", 1, tool_info),
        JS_PROP_INT32_DEF("INSTALL_TOOLS", NC_HOOK_INSTALL_TOOLS, 0),
        JS_PROP_INT32_DEF("TOOL_ERROR", NC_HOOK_TOOL_ERROR, 0),
        JS_PROP_INT32_DEF("LOAD", NC_HOOK_LOAD, 0),
        JS_PROP_INT32_DEF("END_RUN", NC_HOOK_END_RUN, 0),
        JS_PROP_INT32_DEF("TIMER", NC_HOOK_TIMER, 0),
        JS_PROP_INT32_DEF("TICK", NC_HOOK_TICK, 0),
        JS_PROP_INT32_DEF("ANY_CHILD", NC_ANY_CHILD, 0),
    };
    JSValue native = JS_NewObject(nc_js.ctx);
    JS_SetPropertyFunctionList(nc_js.ctx, native, functions, countof(functions));
    nc_add_bytes_natives(native);
    nc_add_crypto_natives(native);
    nc_add_zlib_natives(native);
    nc_add_module_natives(native);
    nc_intl_install(nc_js.ctx, native);
    return native;
}
