/* The library in lib/ is compiled at build time. Its bytecode stays with the host until a script needs it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "js/js.h"

JSValue nc_load_library(const char *name) {
    size_t size;
    char *bytecode = nc_sys_fetch(&size, NC_SYS_ASSET, (int64_t[]){nc_text(name)}, 1);
    if (!bytecode) return errno == ENOENT ? JS_UNDEFINED : nc_throw_errno(errno, name);
    JSValue script = JS_ReadObject(nc_js.ctx, (const uint8_t *)bytecode, size, JS_READ_OBJ_BYTECODE);
    free(bytecode);
    return JS_IsException(script) ? script : JS_EvalFunction(nc_js.ctx, script);
}

int nc_compile_library(void) {
    size_t size;
    const char *name = nc_startup(&size, NC_STARTUP_ARGS), *body = nc_startup(&size, NC_STARTUP_SCRIPT);
    char file[NC_NAME_MAX];
    (void)snprintf(file, sizeof file, "nacre:%s", name);
    DynBuf source;
    dbuf_init(&source);
    dbuf_putstr(&source, "(function (module, exports, require, native) {");
    dbuf_put(&source, body, size);
    dbuf_put(&source, "\n})", sizeof "\n})");
    JSValue script = JS_Eval(nc_js.ctx, (const char *)source.buf, source.size - 1, file, JS_EVAL_FLAG_COMPILE_ONLY);
    dbuf_free(&source);
    if (JS_IsException(script)) return -1;
    const uint8_t *bytecode =
        JS_WriteObject(nc_js.ctx, &size, script, JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_STRIP_SOURCE);
    return bytecode ? (int)nc_write_all(1, bytecode, size) : -1;
}
