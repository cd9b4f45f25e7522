/* The event loop: process.nextTick() and promise jobs first, then one timer, reply or descriptor at a time, as in Node.
 */
#include <stdlib.h>

#include "js/js.h"

typedef struct {
    JSValue promise, stack;
} rejection;

static DynBuf rejections;        /* that have no handler yet */
static DynBuf watched, watchers; /* nc_poll_fd, and beside each its callback */
static JSValue child_watcher;
static const void *main_promise;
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

/* Takes over the error. Returns false, with it thrown again, unless a listener on `process` deals with it. */
static bool offer_error(JSValue error, JSValueConst promise) {
    JSContext *ctx = nc_js.ctx;
    JSValue taken = JS_FALSE;
    if (nc_js.run.has_listeners && !nc_js.run.halted)
        taken =
            nc_call_library("lifecycle", "offer", 2, (JSValue[]){JS_DupValue(ctx, error), JS_DupValue(ctx, promise)});
    bool is_taken = JS_IsBool(taken) && JS_ToBool(ctx, taken);
    if (is_taken) JS_FreeValue(ctx, nc_js_take_thrown_stack(ctx));
    if (is_taken || JS_IsException(taken))
        JS_FreeValue(ctx, error);
    else
        JS_Throw(ctx, error);
    return is_taken;
}

/* Takes over what a callback returned. */
static bool survives(JSValue result) {
    JS_FreeValue(nc_js.ctx, result);
    return !JS_IsException(result) || offer_error(JS_GetException(nc_js.ctx), JS_UNDEFINED);
}

static bool survives_rejection(const rejection *entry) {
    if (nc_js_promise_is_handled(entry->promise)) return true;
    JSValueConst promise = JS_VALUE_GET_PTR(entry->promise) == main_promise ? JS_UNDEFINED : entry->promise;
    if (offer_error(JS_PromiseResult(nc_js.ctx, entry->promise), promise)) return true;
    thrown_stack = JS_DupValue(nc_js.ctx, entry->stack);
    return false;
}

/* Returns false, with its reason thrown, if `should_throw` and some rejection is still unhandled. */
static bool clear_rejections(bool should_throw) {
    if (!rejections.size) return true;
    DynBuf list = rejections; /* A listener may add more. */
    dbuf_init(&rejections);
    bool ok = true;
    for (size_t at = 0; at < list.size; at += sizeof(rejection)) {
        rejection *entry = (rejection *)(list.buf + at);
        ok = ok && (!should_throw || survives_rejection(entry));
        free_rejection(entry);
    }
    dbuf_free(&list);
    return ok;
}

void nc_loop_prepare(void) {
    dbuf_init(&rejections);
    dbuf_init(&watched);
    dbuf_init(&watchers);
    thrown_stack = child_watcher = JS_UNDEFINED;
    JS_SetHostPromiseRejectionTracker(JS_GetRuntime(nc_js.ctx), track_rejection, NULL);
}

JSValue nc_loop_take_stack(void) {
    JSValue stack = thrown_stack;
    thrown_stack = JS_UNDEFINED;
    return JS_IsUndefined(stack) ? nc_js_take_thrown_stack(nc_js.ctx) : stack;
}

void nc_loop_watch(int fd, int wanted, JSValueConst callback) {
    JSValue kept = JS_DupValue(nc_js.ctx, callback);
    if (fd == NC_ANY_CHILD) {
        JS_FreeValue(nc_js.ctx, child_watcher);
        child_watcher = kept;
        return;
    }
    dbuf_put(&watched, &(nc_poll_fd){.fd = fd, .wanted = (uint16_t)wanted}, sizeof(nc_poll_fd));
    dbuf_put(&watchers, &kept, sizeof kept);
}

static size_t watch_count(void) { return watched.size / sizeof(nc_poll_fd); }
static nc_poll_fd *watched_fd(size_t index) { return (nc_poll_fd *)watched.buf + index; }

static JSValue take_watcher(size_t index) {
    JSValue *callbacks = (JSValue *)watchers.buf, callback = callbacks[index];
    size_t after = watch_count() - index - 1;
    memmove(watched_fd(index), watched_fd(index + 1), after * sizeof(nc_poll_fd));
    memmove(callbacks + index, callbacks + index + 1, after * sizeof callback);
    watched.size -= sizeof(nc_poll_fd);
    watchers.size -= sizeof callback;
    return callback;
}

void nc_loop_unwatch(int fd) {
    if (fd == NC_ANY_CHILD) nc_loop_watch(fd, 0, JS_UNDEFINED);
    for (size_t i = watch_count(); i-- > 0;)
        if (watched_fd(i)->fd == fd) JS_FreeValue(nc_js.ctx, take_watcher(i));
}

static bool run_ticks(void) {
    bool ok = true;
    while (ok && nc_js.run.has_ticks) {
        nc_js.run.has_ticks = false;
        JSValue result = nc_call_hook(NC_HOOK_TICK, 0, NULL);
        nc_js.run.has_ticks |= JS_IsException(result); /* for those after the one that threw */
        ok = survives(result);
    }
    return ok;
}

static bool run_promise_jobs(void) {
    enum { JOBS_PER_CHECK = 256 };
    JSContext *ctx;
    int ran;
    unsigned count = 0;
    do {
        /* QuickJS asks whether to stop after so many jumps and calls, of which a job may have only one. */
        if (++count % JOBS_PER_CHECK == 0) nc_js_interrupt_soon(nc_js.ctx);
        ran = JS_ExecutePendingJob(JS_GetRuntime(nc_js.ctx), &ctx);
    } while (ran && !nc_js.run.halted && (ran > 0 || survives(JS_EXCEPTION)));
    return ran == 0 && !nc_js.run.halted;
}

static bool run_jobs(void) {
    bool ok;
    do ok = run_ticks() && run_promise_jobs() && (nc_js.run.has_ticks || clear_rejections(true));
    while (ok && (nc_js.run.has_ticks || rejections.size || JS_IsJobPending(JS_GetRuntime(nc_js.ctx))));
    return ok;
}

/* Takes over the callback. */
static bool call_back(JSValue callback) {
    JSValue result = JS_Call(nc_js.ctx, callback, JS_UNDEFINED, 0, NULL);
    JS_FreeValue(nc_js.ctx, callback);
    return survives(result) && run_jobs();
}

/* A callback may add and remove watchers, so the search starts again after each. */
static bool wake_watchers(void) {
    for (size_t i = 0; i < watch_count();) {
        if (!watched_fd(i++)->ready) continue;
        if (!call_back(take_watcher(i - 1))) return false;
        i = 0;
    }
    return true;
}

static bool wake_child_watcher(void) {
    JSValue callback = child_watcher;
    child_watcher = JS_UNDEFINED;
    return JS_IsUndefined(callback) || call_back(callback);
}

static int64_t time_to_timer(void) {
    if (!nc_js.run.has_timer) return -1;
    int64_t left = nc_js.run.timer_at - nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC);
    return left > 0 ? left : 0;
}

/* Each source gets a turn, so that timers cannot starve replies, nor replies timers. */
static bool take_turn(void) {
    int wanted = NC_WAKE_REPLY | (JS_IsUndefined(child_watcher) ? 0 : NC_WAKE_CHILD);
    int64_t woken = nc_sys(NC_SYS_POLL, nc_bytes(watched.buf, watched.size), time_to_timer(), wanted);
    if (woken < 0) return !JS_IsException(nc_throw_errno((int)-woken, "waiting"));
    if ((woken & NC_WAKE_FD) && !wake_watchers()) return false;
    if ((woken & NC_WAKE_CHILD) && !wake_child_watcher()) return false;
    if ((woken & NC_WAKE_REPLY) && (!nc_tools_settle_one() || !run_jobs())) return false;
    return time_to_timer() != 0 || (survives(nc_call_hook(NC_HOOK_TIMER, 0, NULL)) && run_jobs());
}

static bool is_alive(void) {
    return nc_js.run.timer_keeps_alive || watched.size || !JS_IsUndefined(child_watcher) || nc_tools_pending();
}

/* What a script throws at once comes before the jobs that it has queued. Its rejection is then the latest. */
static bool survives_start(void) {
    if (!rejections.size) return true;
    rejection last = ((rejection *)(rejections.buf + rejections.size))[-1];
    if (JS_VALUE_GET_PTR(last.promise) != main_promise) return true;
    rejections.size -= sizeof last;
    bool ok = survives_rejection(&last);
    free_rejection(&last);
    return ok;
}

bool nc_loop_run(JSValueConst main, bool is_in_job) {
    main_promise = JS_VALUE_GET_PTR(main);
    if (!survives_start()) return false;
    bool ok = (!is_in_job || run_promise_jobs()) && run_jobs();
    while (ok && is_alive()) ok = take_turn();
    return ok;
}

void nc_loop_discard(void) {
    while (watched.size) JS_FreeValue(nc_js.ctx, take_watcher(watch_count() - 1));
    nc_loop_unwatch(NC_ANY_CHILD);
    clear_rejections(false);
    nc_tools_discard();
    nc_js_discard_jobs(nc_js.ctx);
    JS_FreeValue(nc_js.ctx, nc_loop_take_stack());
}
