/* Every script and module of a user's passes through here, once, on its way to the compiler. */
#include <stdlib.h>

#include "js/js.h"

static JSValue compile_script(const char *text, size_t size, const char *name, bool may_be_typed) {
    JSContext *ctx = nc_js.ctx;
    nc_js_script script;
    JSValue function = nc_js_compile_script(&script, ctx, text, size, name, may_be_typed);
    if (!JS_IsException(function))
        return JS_NewArrayFrom(ctx, 3, (JSValue[]){function, script.imports, JS_NewBool(ctx, script.awaits)});
    JS_FreeValue(ctx, script.imports);
    return function;
}

/* Plain JavaScript compiles at the first try, and so never loads the TypeScript parser. */
static JSValue compile_typed(const char *text, size_t size, const char *name) {
    JSContext *ctx = nc_js.ctx;
    JSValue script = compile_script(text, size, name, true);
    if (!JS_IsException(script) || nc_js.run.halted) return script;
    JSValue error = JS_GetException(ctx), args[] = {JS_NewStringLen(ctx, text, size), JS_NewString(ctx, name), error};
    return nc_call_library("typescript", "compileScript", countof(args), args);
}

static JSValue compile_commonjs(const char *text, size_t size, const char *name) {
    DynBuf wrapped;
    dbuf_init(&wrapped);
    dbuf_putstr(&wrapped, "(function (exports, require, module, __filename, __dirname) {");
    if (strncmp(text, "#!", 2) == 0) dbuf_putstr(&wrapped, "//");
    dbuf_put(&wrapped, text, size);
    dbuf_put(&wrapped, "\n})", sizeof "\n})");
    JSValue function = nc_js_evaluate_apart(nc_js.ctx, (const char *)wrapped.buf, wrapped.size - 1, name);
    dbuf_free(&wrapped);
    return function;
}

JSValue nc_compile_source(nc_source_kind kind, const char *text, size_t size, const char *name) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t skipped = strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
    text += skipped;
    size -= skipped;
    if (kind == NC_SOURCE_MODULE) return nc_js_compile_module(nc_js.ctx, text, size, name);
    if (kind == NC_SOURCE_TYPED) return compile_typed(text, size, name);
    return kind == NC_SOURCE_SCRIPT ? compile_script(text, size, name, false) : compile_commonjs(text, size, name);
}
