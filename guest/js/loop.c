/* The event loop: promise jobs first, then one timer, reply or descriptor at a time, as in Node. */
#include <stdlib.h>

#include "js/js.h"

typedef struct {
    JSValue promise, stack;
} rejection;

static DynBuf rejections;        /* that have no handler yet */
static DynBuf watched, watchers; /* nc_poll_fd, and beside each the function that resolves its promise */
static JSValue thrown_stack;

static JSValue stack_of_rejection(JSContext *ctx) {
    JSValue stack = nc_js_take_thrown_stack(ctx);
    int line = JS_IsUndefined(stack) ? nc_js_running_line(ctx, nc_js.script) : 0;
    return line ? JS_NewInt32(ctx, line) : stack;
}

static void free_rejection(rejection *entry) {
    JS_FreeValue(nc_js.ctx, entry->promise);
    JS_FreeValue(nc_js.ctx, entry->stack);
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool is_handled, void *unused) {
    (void)reason, (void)unused;
    if (is_handled) {
        /* Mostly it is the latest. Any other is skipped later, which keeps this from being quadratic. */
        rejection *last = rejections.size ? (rejection *)(rejections.buf + rejections.size) - 1 : NULL;
        if (!last || JS_VALUE_GET_PTR(last->promise) != JS_VALUE_GET_PTR(promise)) return;
        free_rejection(last);
        rejections.size -= sizeof *last;
        return;
    }
    rejection entry = {JS_DupValue(ctx, promise), stack_of_rejection(ctx)};
    dbuf_put(&rejections, &entry, sizeof entry);
}

/* Returns false, with its reason thrown, if `should_throw` and some rejection is still unhandled. */
static bool clear_rejections(bool should_throw) {
    bool ok = true;
    for (size_t at = 0; at < rejections.size; at += sizeof(rejection)) {
        rejection *entry = (rejection *)(rejections.buf + at);
        if (ok && should_throw && !nc_js_promise_is_handled(entry->promise)) {
            ok = false;
            JS_Throw(nc_js.ctx, JS_PromiseResult(nc_js.ctx, entry->promise));
            thrown_stack = JS_DupValue(nc_js.ctx, entry->stack);
        }
        free_rejection(entry);
    }
    rejections.size = 0;
    return ok;
}

void nc_loop_prepare(void) {
    dbuf_init(&rejections);
    dbuf_init(&watched);
    dbuf_init(&watchers);
    thrown_stack = JS_UNDEFINED;
    JS_SetHostPromiseRejectionTracker(JS_GetRuntime(nc_js.ctx), track_rejection, NULL);
}

JSValue nc_loop_take_stack(void) {
    JSValue stack = thrown_stack;
    thrown_stack = JS_UNDEFINED;
    return JS_IsUndefined(stack) ? nc_js_take_thrown_stack(nc_js.ctx) : stack;
}

JSValue nc_loop_watch(int fd, int wanted) {
    JSValue settle[2], promise = JS_NewPromiseCapability(nc_js.ctx, settle);
    if (JS_IsException(promise)) return promise;
    JS_FreeValue(nc_js.ctx, settle[1]);
    dbuf_put(&watched, &(nc_poll_fd){.fd = fd, .wanted = (uint16_t)wanted}, sizeof(nc_poll_fd));
    dbuf_put(&watchers, &settle[0], sizeof settle[0]);
    return promise;
}

static bool wake_watchers(void) {
    nc_poll_fd *fds = (nc_poll_fd *)watched.buf;
    JSValue *resolvers = (JSValue *)watchers.buf;
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; i < watched.size / sizeof *fds; i++) {
        if (fds[i].ready) {
            ok = ok && !JS_IsException(JS_Call(nc_js.ctx, resolvers[i], JS_UNDEFINED, 0, NULL));
            JS_FreeValue(nc_js.ctx, resolvers[i]);
        } else {
            fds[kept] = fds[i];
            resolvers[kept++] = resolvers[i];
        }
    }
    watched.size = kept * sizeof *fds;
    watchers.size = kept * sizeof *resolvers;
    return ok;
}

static bool run_jobs(void) {
    JSContext *ctx;
    int ran;
    do ran = JS_ExecutePendingJob(JS_GetRuntime(nc_js.ctx), &ctx);
    while (ran > 0 && !nc_js.run.halted);
    return ran == 0 && !nc_js.run.halted && clear_rejections(true);
}

static int64_t time_to_timer(void) {
    if (!nc_js.run.has_timer) return -1;
    int64_t left = nc_js.run.timer_at - nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC);
    return left > 0 ? left : 0;
}

/* Each source gets a turn, so that timers cannot starve replies, nor replies timers. */
static bool take_turn(void) {
    int64_t woken = nc_sys(NC_SYS_POLL, nc_bytes(watched.buf, watched.size), time_to_timer(), NC_WAKE_REPLY);
    if (woken < 0) return !JS_IsException(nc_throw_errno((int)-woken, "waiting"));
    if ((woken & NC_WAKE_FD) && (!wake_watchers() || !run_jobs())) return false;
    if ((woken & NC_WAKE_REPLY) && (!nc_tools_settle_one() || !run_jobs())) return false;
    return time_to_timer() != 0 || (!JS_IsException(nc_call_hook(NC_HOOK_TIMER, 0, NULL)) && run_jobs());
}

bool nc_loop_run(void) {
    bool ok = run_jobs();
    while (ok && (nc_js.run.has_timer || watched.size || nc_tools_pending())) ok = take_turn();
    return ok;
}

void nc_loop_discard(void) {
    for (size_t at = 0; at < watchers.size; at += sizeof(JSValue))
        JS_FreeValue(nc_js.ctx, *(JSValue *)(watchers.buf + at));
    watched.size = watchers.size = 0;
    clear_rejections(false);
    nc_tools_discard();
    nc_js_discard_jobs(nc_js.ctx);
    JS_FreeValue(nc_js.ctx, nc_loop_take_stack());
}
