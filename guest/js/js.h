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
    NC_HOOK_DESCRIBE,      /* (thrown, stack at the throw, script) -> [kind, message, line, text] */
    NC_HOOK_END_RUN,       /* forget what must not reach the next run; called only after native.needEndRun() */
    NC_HOOK_TIMER,         /* run one timer that is due */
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
        bool has_timer;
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

/* native.c */
JSValue nc_new_native(void);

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
/* Returns a promise that settles once reading or writing the descriptor would not wait. */
JSValue nc_loop_watch(int fd, int wanted);
/* Runs jobs, timers and replies until none is left. An unhandled rejection becomes the exception. */
bool nc_loop_run(void);
/* Returns the stack at which the exception of nc_loop_run() was thrown, which matters if it is no Error. */
JSValue nc_loop_take_stack(void);
void nc_loop_discard(void);

/* script.c */
int nc_run_script(void);

#endif
