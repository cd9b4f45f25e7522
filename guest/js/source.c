/* Every script and module of a user's passes through here, once, on its way to the compiler. */
#include <stdlib.h>

#include "js/js.h"

static JSValue compile_script(const char *text, size_t size, const char *name) {
    JSContext *ctx = nc_js.ctx;
    nc_js_script script;
    JSValue function = nc_js_compile_script(&script, ctx, text, size, name);
    if (!JS_IsException(function))
        return JS_NewArrayFrom(ctx, 3, (JSValue[]){function, script.imports, JS_NewBool(ctx, script.awaits)});
    JS_FreeValue(ctx, script.imports);
    return function;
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
    return (kind == NC_SOURCE_SCRIPT ? compile_script : compile_commonjs)(text, size, name);
}
