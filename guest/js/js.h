/* The JavaScript guest: one QuickJS context, kept from run to run. Nothing here is trusted by the host. */
#ifndef NC_JS_H
#define NC_JS_H

#include "js/engine.h"
#include "js/json.h"
#include "runtime/sys.h"

/* Functions that lib/ gives to the event loop, with native.setHook(). */
typedef enum {
    NC_HOOK_INSTALL_TOOLS, /* (names) */
    NC_HOOK_TOOL_ERROR,    /* (code, message or exception, tool, script, line) -> error */
    NC_HOOK_LOAD,          /* (name) -> the exports of lib/NAME.js */
    NC_HOOK_END_RUN,       /* forget what must not reach the next run; called only after native.needEndRun() */
    NC_HOOK_TIMER,         /* run one timer that is due */
    NC_HOOK_TICK,          /* run what process.nextTick() has queued */
    NC_HOOK_COUNT
} nc_hook;

typedef struct {
    JSContext *ctx;
    JSValue hooks[NC_HOOK_COUNT];
    JSAtom script; /* the file name of this run's source */

    /* All of these begin each run as zero. */
    struct {
        bool halted; /* by native.exit() or by the kernel: no more of the script may run */
        int exit_code;
        bool needs_end_hook;
        bool has_listeners; /* on `process`, for an uncaught error or the end of the run */
        bool has_ticks;
        bool has_timer, timer_keeps_alive;
        int64_t timer_at;
    } run;
} nc_interpreter;

extern nc_interpreter nc_js;

/* Calls a hook, and frees the arguments. */
JSValue nc_call_hook(nc_hook hook, int count, JSValue *args);
/* Unwinds the script, past any catch or finally. */
JSValue nc_halt(void);
/* Throws for a system call that failed with `error`. */
JSValue nc_throw_errno(int error, const char *what);

/* modules.c: lib/NAME.js is the body of a function (module, exports, require, native), kept as an asset. */
JSValue nc_load_library(const char *name);
int nc_compile_library(void);

/* source.c: the one way by which a user's text becomes code. A NUL follows `text`. */
typedef enum {
    NC_SOURCE_SCRIPT,   /* -> [function, imports, whether it awaits]; see nc_js_compile_script() */
    NC_SOURCE_TYPED,    /* the same, from a script that may be TypeScript */
    NC_SOURCE_COMMONJS, /* -> function (exports, require, module, __filename, __dirname) */
    NC_SOURCE_MODULE    /* -> as nc_js_compile_module() */
} nc_source_kind;
JSValue nc_compile_source(nc_source_kind kind, const char *text, size_t size, const char *name);

/* native.c and native_*.c */
#define NATIVE(name)                                                                                       \
    static JSValue name(JSContext *ctx __attribute__((unused)), JSValueConst self __attribute__((unused)), \
                        int count __attribute__((unused)), JSValueConst *args __attribute__((unused)))
JSValue nc_new_native(void);
void nc_add_bytes_natives(JSValueConst native);
void nc_add_crypto_natives(JSValueConst native);
void nc_add_zlib_natives(JSValueConst native);
void nc_add_module_natives(JSValueConst native);
/* Returns NULL with an exception unless the value is a Uint8Array. */
uint8_t *nc_get_bytes(size_t *size, JSValueConst value);

/* tools.c */
JSValue nc_tool_call(JSValueConst name, JSValueConst args);
JSValue nc_tool_query(int what, const char *name);
/* Returns false with an exception, as do the other functions that return a bool. */
bool nc_tools_install(void);
size_t nc_tools_pending(void);
bool nc_tools_settle_one(void);
void nc_tools_discard(void);

/* loop.c */
void nc_loop_prepare(void);
/* Calls back once, when reading or writing the descriptor would not wait. For NC_ANY_CHILD, when a child has ended. */
enum { NC_ANY_CHILD = -1 };
void nc_loop_watch(int fd, int wanted, JSValueConst callback);
void nc_loop_unwatch(int fd);
/* Runs jobs, timers and replies until none is left. An unhandled rejection becomes the exception; that of `main`
 * counts as a throw. If `is_in_job`, promise jobs come before process.nextTick() at first, as in an ES module. */
bool nc_loop_run(JSValueConst main, bool is_in_job);
/* Returns the stack at which the exception of nc_loop_run() was thrown, which matters if it is no Error. */
JSValue nc_loop_take_stack(void);
void nc_loop_discard(void);

/* script.c */
int nc_run_script(void);
/* The `node` command. */
int nc_run_program(void);

#endif
