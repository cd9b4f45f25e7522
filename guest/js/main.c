#include <stdio.h>
#include <stdlib.h>

#include "js/js.h"

/* Left free in the image, so that a short script never has to grow the memory. */
enum { SPARE_HEAP = 192 << 10 };

nc_interpreter nc_js;

JSValue nc_call_hook(nc_hook hook, int count, JSValue *args) {
    JSValue result = JS_Call(nc_js.ctx, nc_js.hooks[hook], JS_UNDEFINED, count, args);
    for (int i = 0; i < count; i++) JS_FreeValue(nc_js.ctx, args[i]);
    return result;
}

JSValue nc_call_library(const char *name, const char *function, int count, JSValue *args) {
    JSContext *ctx = nc_js.ctx;
    JSValue library = nc_call_hook(NC_HOOK_LOAD, 1, (JSValue[]){JS_NewString(ctx, name)});
    JSValue callee = JS_IsException(library) ? library : JS_GetPropertyStr(ctx, library, function);
    JSValue result = JS_IsException(callee) ? callee : JS_Call(ctx, callee, JS_UNDEFINED, count, args);
    for (int i = 0; i < count; i++) JS_FreeValue(ctx, args[i]);
    JS_FreeValue(ctx, callee);
    JS_FreeValue(ctx, library);
    return result;
}

JSValue nc_halt(void) {
    nc_js.run.halted = true;
    nc_js_interrupt_soon(nc_js.ctx);
    JSValue error = JS_NewError(nc_js.ctx);
    JS_SetUncatchableError(nc_js.ctx, error);
    return JS_Throw(nc_js.ctx, error);
}

JSValue nc_throw_errno(int error, const char *what) {
    return error == NC_ECANCELED ? nc_halt() : JS_ThrowPlainError(nc_js.ctx, "%s: %s", what, strerror(error));
}

static int should_halt(JSRuntime *runtime, void *unused) {
    (void)runtime, (void)unused;
    if (nc_sys(NC_SYS_TAKE_SIGNALS) == -NC_ECANCELED) nc_js.run.halted = true;
    /* Some built-ins, such as the Promise constructor, swallow even an uncatchable error. Throw again at once. */
    if (nc_js.run.halted) nc_js_interrupt_soon(nc_js.ctx);
    return nc_js.run.halted;
}

static int fail_build(void) {
    JSValue error = JS_GetException(nc_js.ctx);
    (void)fprintf(stderr, "%s\n%s", JS_ToCString(nc_js.ctx, error),
                  JS_ToCString(nc_js.ctx, JS_GetPropertyStr(nc_js.ctx, error, "stack")));
    return 1;
}

static int prepare(void) {
    for (int hook = 0; hook < NC_HOOK_COUNT; hook++) nc_js.hooks[hook] = JS_UNDEFINED;
    JSRuntime *runtime = JS_GetRuntime(nc_js.ctx);
    JS_SetInterruptHandler(runtime, should_halt, NULL);
    nc_js_prepare(nc_js.ctx);
    nc_loop_prepare();
    JSValue boot = nc_load_library("boot"), args[] = {JS_UNDEFINED, JS_UNDEFINED, JS_UNDEFINED, nc_new_native()};
    if (JS_IsException(boot) || JS_IsException(JS_Call(nc_js.ctx, boot, JS_UNDEFINED, countof(args), args)))
        return fail_build();
    JS_FreeValue(nc_js.ctx, boot);
    JS_RunGC(runtime);
    nc_js_end_preparing();
    JS_SetGCThreshold(runtime, 1 << 20);
    void *volatile spare = malloc(SPARE_HEAP);
    free(spare);
    return 0;
}

int nc_entry(uint32_t what, uint32_t a, uint32_t b) {
    (void)a, (void)b;
    if (what == NC_ENTRY_RUN) return nc_run_script();
    if (what == NC_ENTRY_MAIN) return nc_run_program();
    if (what != NC_ENTRY_PREPARE && what != NC_ENTRY_COMPILE) return 126;
    nc_js.ctx = JS_NewContext(JS_NewRuntime());
    if (what == NC_ENTRY_PREPARE) return prepare();
    return nc_compile_library() ? fail_build() : 0;
}
