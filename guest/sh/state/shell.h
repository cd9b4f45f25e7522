/* The state of the shell, and how it reports and unwinds.
 *
 * There is no longjmp(). Whatever must abandon its work sets sh.unwind and returns something harmless; callers look
 * at it before they act. Whoever it is meant for clears it. */
#ifndef SH_STATE_SHELL_H
#define SH_STATE_SHELL_H

#include "posix/posix.h"
#include "sh/state/options.h"
#include "sh/state/variables.h"

#define SH_VERSION "5.2.15(1)-release"
#define SH_MACHINE "wasm32-nacre-linux-gnu"
#define SH_HOME "/workspace"

/* A later one overrides an earlier. */
typedef enum {
    SH_RUNNING,
    SH_CONTINUE,
    SH_BREAK,
    SH_RETURN,
    SH_DISCARD, /* the rest of the command that was last read */
    SH_EXIT,
    SH_GIVE_UP, /* a rehearsal met something that only a real subshell may do */
    SH_HALT     /* the kernel is stopping the run: no trap may run */
} sh_unwinding;

enum { SH_USAGE = 2, SH_CANNOT_RUN = 126, SH_NOT_FOUND = 127, SH_SIGNALED = 128 };

typedef struct sh_function {
    const sh_node *body;
    sh_arena *arena;
    const char *source;
    int line;
    unsigned flags; /* SH_READONLY, SH_EXPORTED and SH_TRACED */
} sh_function;

/* A function that is running, or a file that is being read. */
typedef struct sh_frame {
    const char *name, *source;
    int caller_line;
    bool is_function;
    struct sh_frame *outer;
    sh_list args; /* of a function, only with extdebug */
} sh_frame;

typedef struct {
    char **items;
    size_t count;
    void *block; /* to be freed */
} sh_arguments;

typedef struct {
    sh_unwinding unwind;
    int status, substitution_status, status_before_return;
    int line;
    const sh_node *command; /* for BASH_COMMAND */
    const sh_word *clause;  /* which part of it, if it is a for ((...)) */
    const char *builtin;    /* its name, while one runs */
    bool options[SH_OPTION_COUNT];
    char *name;
    char input_flag; /* 'c' or 's' in $- */
    sh_arguments arguments;
    sh_frame *frame;
    int function_depth, source_depth, loop_depth, loops_to_leave;
    int subshell_depth, trace_depth;
    int tested; /* above zero where a failure is being tested for, and so is no error */
    int pid, last_job_pid;
    bool is_session, is_forked;
    unsigned run;              /* how many came before this one, in a session */
    bool is_interactive;       /* by -i: it prompts, and errors do not end it */
    bool is_program;           /* it was started as echo, test or the like */
    bool is_rehearsing;        /* doing the work of a subshell in this process; see rehearsal.c */
    sh_scope *rehearsal_scope; /* takes what it assigns, if it may assign at all */
    bool has_own_input;        /* standard input is redirected, so background jobs keep it */
    sh_text out;               /* a builtin's standard output, until it ends */
    bool is_capturing;         /* `out` is being collected rather than written */
    bool has_write_error;
    bool is_under_command; /* what is running was started by `command` */
    sh_text last_argument;
    int *stage_statuses;
    size_t stage_count, stage_capacity;
    char *folder; /* the working folder, as the script named it */
    sh_arguments folder_stack;
    int option_offset; /* of getopts, within a word */
} sh_state;

extern sh_state sh;

/* Returns `status`. */
int sh_unwind(sh_unwinding how, int status);
/* After an error in an expansion or assignment, drops the command that was last read. Returns `status`. */
int sh_abandon(int status);
/* The same for arithmetic, whose errors `set -e` lets pass. */
int sh_abandon_arithmetic(void);
/* The status of a shell that an expansion ends. */
int sh_fatal_status(void);
/* To be asked before any effect that would outlast a subshell, or be seen outside it. */
static inline bool sh_gives_up(void) { return sh.is_rehearsing && sh_unwind(SH_GIVE_UP, 1); }
static inline bool sh_stack_is_low(void) { return nc_stack_is_low((uintptr_t)__builtin_frame_address(0)); }
/* Begins to unwind, with a message, if the stack is nearly used up. */
bool sh_is_too_deep(void);
void sh_arguments_set(sh_arguments *arguments, char *const *items, size_t count);

/* A system call that goes on after a trapped signal and notices that the run is being stopped. */
#define sh_sys(...) SH_SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0)
#define SH_SYS_PADDED(number, a, b, c, ...) sh_syscall(number, a, b, c)
int64_t sh_syscall(uint32_t number, int64_t a, int64_t b, int64_t c);
int64_t sh_write(int fd, const char *bytes, size_t len);
/* Appends all the rest of a file. Returns 0 or minus an error. */
int64_t sh_read_all(sh_text *out, int fd);
int64_t sh_read_file(sh_text *out, const char *path);
bool sh_stat(nc_stat *out, const char *path, int flags);
/* The NC_TYPE_* of what a path leads to, or 0. */
int sh_file_type(const char *path);
/* Returns NULL on failure. */
char *sh_real_path(const char *path);
static inline const char *sh_reason(int64_t result) { return strerror((int)-result); }

/* "script: line 3: message". These return 1. */
SH_PRINTF(1) int sh_error(const char *format, ...);
/* The same, after the name of the builtin that is running, if any. */
SH_PRINTF(1) int sh_fail(const char *format, ...);
SH_PRINTF(1) void sh_print_error(const char *format, ...);
const char *sh_source_name(void);

#define sh_printf(...) sh_addf(&sh.out, __VA_ARGS__)
void sh_put_line(const char *text);
void sh_flush(void);

/* Prints a line of `set -x`. */
void sh_trace(const char *text);

#endif
