/* One run: evaluate the script, drain the event loop, and report the value or the error. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "js/js.h"

typedef struct {
    JSValue value;
    bool is_returned;
} outcome;

static unsigned run_count;
static bool last_run_reached_end;

/* Each run's source gets a name of its own, so that a line in an earlier one is not taken for a line in this. */
static const char *name_script(char *name, size_t capacity) {
    int64_t size = nc_sys(NC_SYS_STARTUP, NC_STARTUP_ARGS, nc_bytes(name, capacity - 1));
    name[size > 0 ? capacity - 1 : 0] = 0;
    if (!name[0] && run_count > 1) (void)snprintf(name, capacity, "script-%u.js", run_count);
    return name[0] ? name : "script.js";
}

static void set_script_name(JSAtom name) {
    JS_FreeAtom(nc_js.ctx, nc_js.script);
    nc_js.script = name;
}

/* Takes over a compiled script and starts it. Returns its promise. */
static JSValue start(bool *is_module, JSValue script) {
    JSContext *ctx = nc_js.ctx;
    if (JS_IsException(script)) return script;
    JSValue parts[] = {JS_GetPropertyUint32(ctx, script, 0), JS_GetPropertyUint32(ctx, script, 1)};
    *is_module = !JS_IsUndefined(parts[1]) || JS_ToBool(ctx, JS_GetPropertyUint32(ctx, script, 2));
    JS_FreeValue(ctx, script);
    if (!JS_IsUndefined(parts[1])) return nc_call_library("esm", "runScript", countof(parts), parts);
    JSValue global = JS_GetGlobalObject(ctx), promise = JS_Call(ctx, parts[0], global, 0, NULL);
    JS_FreeValue(ctx, global);
    JS_FreeValue(ctx, parts[0]);
    return promise;
}

static JSValue compile_script(void) {
    size_t size;
    char *source = nc_startup(&size, NC_STARTUP_SCRIPT), buffer[NC_NAME_MAX] = "";
    if (!source) return nc_throw_errno(errno, "the script");
    nc_strip_fence(source, size);
    const char *name = name_script(buffer, sizeof buffer);
    set_script_name(JS_NewAtom(nc_js.ctx, name));
    JSValue script = nc_compile_source(NC_SOURCE_TYPED, source, size, name);
    free(source);
    return script;
}

/* Takes over the promise, and returns its value once the loop has run dry. */
static JSValue drain(JSValue promise, bool is_in_job) {
    JSContext *ctx = nc_js.ctx;
    JSValue value = JS_EXCEPTION;
    if (!JS_IsException(promise) && nc_loop_run(promise, is_in_job)) {
        JSPromiseStateEnum state = JS_PromiseState(ctx, promise);
        /* If it was rejected, a listener has dealt with that. */
        value = state == JS_PROMISE_FULFILLED ? JS_PromiseResult(ctx, promise) : JS_UNDEFINED;
        if (state == JS_PROMISE_PENDING) {
            value = JS_NewError(ctx);
            JS_SetPropertyStr(ctx, value, "name", JS_NewString(ctx, "UnsettledPromise"));
            JS_SetPropertyStr(
                ctx, value, "message",
                JS_NewString(
                    ctx, "the script awaits a promise that can never settle: no timer, tool call or input is left"));
            value = JS_Throw(ctx, value);
        }
    }
    JS_FreeValue(ctx, promise);
    return value;
}

/* Takes over the value, and awaits it if it is an object. */
static JSValue await_value(JSValue value) {
    if (!JS_IsObject(value)) return value;
    JSValue settle[2], promise = JS_NewPromiseCapability(nc_js.ctx, settle);
    if (!JS_IsException(promise)) {
        JS_FreeValue(nc_js.ctx, JS_Call(nc_js.ctx, settle[0], JS_UNDEFINED, 1, &value));
        JS_FreeValue(nc_js.ctx, settle[0]);
        JS_FreeValue(nc_js.ctx, settle[1]);
    }
    JS_FreeValue(nc_js.ctx, value);
    return drain(promise, false);
}

/* Takes over a compiled script. */
static outcome run(JSValue script) {
    JSContext *ctx = nc_js.ctx;
    bool is_module = false;
    JSValue promise = start(&is_module, script), completion = drain(promise, is_module);
    if (!JS_IsObject(completion)) return (outcome){completion, false};
    JSAtom key = JS_NewAtom(ctx, "return");
    bool is_returned = JS_GetOwnProperty(ctx, NULL, completion, key) > 0;
    JSValue value = is_returned ? JS_GetProperty(ctx, completion, key) : JS_GetPropertyStr(ctx, completion, "value");
    JS_FreeAtom(ctx, key);
    JS_FreeValue(ctx, completion);
    return (outcome){await_value(value), is_returned};
}

static void explain_return(void) {
    JSContext *ctx = nc_js.ctx;
    JSValue error = JS_GetException(ctx), message = JS_GetPropertyStr(ctx, error, "message");
    const char *reason = JS_ToCString(ctx, message);
    JS_ThrowTypeError(ctx, "cannot return this value: %s", reason ? reason : "it has no JSON");
    JS_FreeCString(ctx, reason);
    JS_FreeValue(ctx, message);
    JS_FreeValue(ctx, error);
}

/* A last expression is often an accident, so one that has no JSON is no error. */
static bool report_value(outcome result) {
    DynBuf json;
    dbuf_init(&json);
    int written = nc_json_encode(&json, nc_js.ctx, result.value);
    if (written > 0)
        nc_sys(NC_SYS_REPORT, result.is_returned ? NC_REPORT_RETURNED : NC_REPORT_LAST_VALUE,
               nc_bytes(json.buf, json.size));
    dbuf_free(&json);
    JS_FreeValue(nc_js.ctx, result.value);
    if (written >= 0 || !result.is_returned) return true;
    if (!nc_js.run.halted) explain_return();
    return false;
}

static void report_part(JSValueConst parts, uint32_t index, int what, int line) {
    JSValue part = JS_GetPropertyUint32(nc_js.ctx, parts, index);
    DynBuf text;
    dbuf_init(&text);
    nc_add_utf8(&text, nc_js.ctx, part);
    if (what < 0)
        nc_write_all(2, text.buf, text.size);
    else
        nc_sys(NC_SYS_REPORT, what, nc_bytes(text.buf, text.size), line);
    dbuf_free(&text);
    JS_FreeValue(nc_js.ctx, part);
}

static void report_error(void) {
    JSContext *ctx = nc_js.ctx;
    nc_js.run.exit_code = 1;
    JSValue args[] = {JS_GetException(ctx), nc_loop_take_stack(), JS_AtomToString(ctx, nc_js.script)};
    JSValue parts = nc_call_library("uncaught", "describe", countof(args), args);
    if (JS_IsException(parts)) {
        static const char text[] = "Error: the script threw something that cannot be shown\n";
        nc_write_all(2, text, sizeof text - 1);
        nc_sys(NC_SYS_REPORT, NC_REPORT_ERROR_KIND, nc_bytes(text, strlen("Error")));
        nc_sys(NC_SYS_REPORT, NC_REPORT_ERROR_MESSAGE,
               nc_bytes(text + strlen("Error: "), strlen(text) - strlen("Error: \n")));
        return;
    }
    report_part(parts, 3, -1, 0);
    report_part(parts, 0, NC_REPORT_ERROR_KIND, JS_VALUE_GET_INT(JS_GetPropertyUint32(ctx, parts, 2)));
    report_part(parts, 1, NC_REPORT_ERROR_MESSAGE, 0);
    JS_FreeValue(ctx, parts);
}

/* Done as the next run begins, not as the last one ends: a run that is being stopped has no time for it. */
static void forget_last_run(void) {
    bool needs_hook = nc_js.run.needs_end_hook;
    memset(&nc_js.run, 0, sizeof nc_js.run);
    JS_FreeValue(nc_js.ctx, JS_GetException(nc_js.ctx));
    if (needs_hook) nc_js.run.needs_end_hook = JS_IsException(nc_call_hook(NC_HOOK_END_RUN, 0, NULL));
    nc_loop_discard();
    if (!last_run_reached_end) nc_js_forget_uninitialized(nc_js.ctx);
}

/* At each run, since a fork or a loaded save would otherwise repeat its original's numbers. */
static bool seed_random(void) {
    uint64_t seed = 0;
    if (nc_sys(NC_SYS_RANDOM, nc_bytes(&seed, sizeof seed)) != sizeof seed) return false;
    nc_js_seed_random(nc_js.ctx, seed);
    return true;
}

static bool tell_listeners(const char *event) {
    return !nc_js.run.has_listeners || nc_js.run.halted ||
           !JS_IsException(nc_call_library("lifecycle", event, 0, NULL));
}

/* Returns the exit code. Unless `ok`, there is an exception. */
static int finish(bool ok) {
    ok = ok && tell_listeners("beforeExit") && (!nc_js.run.has_listeners || nc_loop_run(JS_UNDEFINED, false));
    if (!ok && !nc_js.run.halted) report_error();
    if (!tell_listeners("exit") && !nc_js.run.halted) report_error();
    return nc_js.run.exit_code;
}

int nc_run_script(void) {
    if (run_count++) forget_last_run();
    last_run_reached_end = false;
    if (!seed_random() || nc_js.run.halted) return 1;
    outcome result = run(nc_tools_install() ? compile_script() : JS_EXCEPTION);
    last_run_reached_end = !JS_IsException(result.value) && !result.is_returned;
    return finish(!JS_IsException(result.value) && report_value(result));
}

int nc_run_program(void) {
    JSContext *ctx = nc_js.ctx;
    if (!seed_random()) return 1;
    JSValue name = nc_tools_install() ? nc_call_library("command", "readArguments", 0, NULL) : JS_EXCEPTION;
    if (JS_IsException(name)) return finish(false);
    set_script_name(JS_ValueToAtom(ctx, name));
    return finish(!JS_IsException(run(nc_call_library("command", "compile", 0, NULL)).value));
}
