/* A very small operating system for one sandbox. It never waits: its owner calls nc_run_step() whenever
 * nc_run_wake_time() has come. It assumes that every guest is hostile, and no guest enforces anything. */
#ifndef NC_KERNEL_H
#define NC_KERNEL_H

#include <stdatomic.h>

#include "base/clock.h"
#include "kernel/console.h"
#include "kernel/limits.h"
#include "kernel/process.h"

/* Limits are checked after each slice of steps, and another process gets its turn after a few. A slice is short
 * enough to end within milliseconds even if every step faults in a new page. */
enum { NC_SLICE_STEPS = 8192, NC_SLICES_PER_TURN = 16, NC_SESSION_COUNT = 2 };

typedef struct nc_fs nc_fs;
typedef struct nc_journal nc_journal;

/* What the kernel needs from the layers above it. Each returns 0 or minus an error. */
typedef struct {
    /* Must lead to one nc_reply_deliver(), now or later. The text lies in the guest's memory. */
    int64_t (*call)(nc_kernel *kernel, int32_t pid, uint32_t tag, nacre_str name, nacre_str args);
    int64_t (*query)(nc_kernel *kernel, nc_buf *out, uint64_t what, nacre_str name);
    /* For /tools, in or out of a run. The names of the granted tools end with an empty one; start `*cursor` at 0. */
    nacre_str (*next_name)(nc_kernel *kernel, size_t *cursor);
    bool (*declare)(nc_kernel *kernel, nc_buf *out, nacre_str name); /* false if no such tool is granted */
} nc_tool_hooks;

/* What a run has used. */
typedef struct {
    nc_meter meter;
    int64_t granted; /* the size of the slice that the meter is counting down */
    int64_t steps;   /* before that slice */
    int64_t started_at, deadline;
    int64_t cpu_ns, cpu_counted_to;
    int64_t now; /* as of the last check */
    int64_t paused_at;
    int64_t grace_steps, grace_ends;
} nc_budget;

typedef struct {
    nc_process *processes, *session, *current;
    size_t process_count;
    int turn_left;
    uint64_t changes; /* counts whatever could unblock a process */

    nc_budget budget;
    nc_console console;
    nc_buf script;
    nc_journal *journal; /* NULL unless the kernel keeps one */

    /* Once a run is stopping, only its session goes on, briefly, and without effects. */
    bool stopping;
    nacre_run_status status;
    int exit_code;
    nc_buf error_kind, error_message, value;
    uint32_t error_line;
    bool error_is_printed; /* by the guest, on standard error */
    bool value_is_returned;
    bool hit_quota; /* `quota` has refused something to a script */
    nc_limit quota;
} nc_run;

struct nc_kernel {
    nc_heap heap;
    int64_t limits[NC_LIMIT_COUNT];
    int64_t ceilings[NC_LIMIT_COUNT]; /* the limits of its parent, or of its save */
    uint32_t limits_given;            /* a bit for each that is not just the default */
    bool keeps_journal;               /* of each run, so that it can be saved while it waits */
    const nc_guest *const *programs;  /* ends in NULL */
    const nc_tool_hooks *tools;
    nc_buf env;
    nc_fs *fs; /* NULL until a path is first used */
    int64_t booted_at;
    atomic_bool cancelled;
    int32_t last_pid;
    nc_process *sessions[NC_SESSION_COUNT];
    nc_run run;
};

void nc_kernel_init(nc_kernel *kernel, const nc_guest *const *programs, const nc_tool_hooks *tools);
void nc_kernel_dispose(nc_kernel *kernel);
/* It stops at the ceiling. */
void nc_kernel_set_limit(nc_kernel *kernel, nc_limit limit, int64_t value);
/* Gives NACRE_ELIMIT if the environment would be too large, or NACRE_ENOMEM. */
nacre_status nc_kernel_set_env(nc_kernel *kernel, nacre_str name, nacre_str value);
/* Returns the guest whose sessions are in that slot, or NULL. */
const nc_guest *nc_kernel_interpreter(const nc_kernel *kernel, size_t language);
/* Returns the guest that has the command, or NULL. */
const nc_guest *nc_kernel_find_program(const nc_kernel *kernel, nacre_str name);
/* Returns how many random bytes it wrote, or minus an error. */
int64_t nc_kernel_random(nc_kernel *kernel, nc_span out);

/* state.c. These fill a kernel that has never run and has no files of its own. The limits that it was given narrow
 * those that it gets. After a failure, dispose of it. */

/* What a child gets of its parent's files. */
typedef struct {
    nacre_str folder; /* becomes its /workspace, and is all that it sees; if empty, it sees everything */
    bool is_read_only;
} nc_view;

typedef struct {
    bool has_run;
    bool is_masked; /* secrets were blotted out of it */
} nc_saved_as;

/* Between runs. A fork has no view; a child has one, and new interpreters. `copy` has no mounts yet. */
nacre_status nc_kernel_copy(nc_kernel *copy, nc_kernel *kernel, const nc_view *view, nacre_error *err);
/* Between runs, or with `has_run` while one is paused. */
nacre_status nc_kernel_write(nc_buf *out, nc_kernel *kernel, bool has_run, nacre_error *err);
/* `saved` is not trusted, and gets only the host's folders that the kernel has mounted. If it has a run, that is
 * paused after a success. No tool is called, no mount is written and no output is streamed. */
nacre_status nc_kernel_read(nc_kernel *kernel, nacre_str saved, nc_saved_as kind, nacre_error *err);

/* run.c. After a successful start, nc_run_finish() and nc_run_dispose() must follow. The session in slot
 * `options->language` is made from `guest` unless there is one. */
nacre_status nc_run_start(nc_kernel *kernel, const nc_guest *guest, const nacre_run_options *options, nacre_error *err);
static inline bool nc_run_is_over(const nc_kernel *kernel) { return !kernel->run.processes; }
/* Ends whatever still runs, and settles the status and the usage. Returns true if the session was lost. */
bool nc_run_finish(nc_kernel *kernel);
void nc_run_dispose(nc_kernel *kernel);
/* While a run is paused its wall time, its sleeps and its monotonic clock stand still. */
void nc_run_pause(nc_kernel *kernel);
void nc_run_unpause(nc_kernel *kernel);
/* Whether the run was replayed from a save that had secrets blotted out. */
bool nc_run_is_masked(const nc_kernel *kernel);
/* An idle session is parked if address space is short. */
void nc_session_rest(nc_process *session);
nacre_status nc_session_unpark(nc_process *session, nacre_error *err);

/* These begin to stop the run. The first cause is the one that is reported. They only take note, so a system call
 * may use them. */
void nc_run_pass_limit(nc_kernel *kernel, nc_limit limit);
void nc_run_cancel(nc_kernel *kernel);
void nc_run_fail(nc_kernel *kernel, const char *kind, nacre_str message);
void nc_run_out_of_memory(nc_kernel *kernel);

/* budget.c */
void nc_budget_start(nc_kernel *kernel);
/* The thread works for the run between these two. */
void nc_budget_enter(nc_kernel *kernel);
void nc_budget_leave(nc_kernel *kernel);
/* Reads the clock and stops the run if it is cancelled or out of time. */
void nc_budget_check(nc_kernel *kernel);
int64_t nc_budget_cpu_ns(nc_kernel *kernel);
int64_t nc_budget_steps(const nc_kernel *kernel);

/* scheduler.c. Returns 0 if a process can run now, else the time at which one can, or NC_NEVER. */
int64_t nc_run_wake_time(nc_kernel *kernel);
/* Runs processes until the given time, for a millisecond at most, or until none can go on. */
nacre_status nc_run_step(nc_kernel *kernel, int64_t until, nacre_error *err);

/* syscall.c. Serves `process->call`. The process may have ended, or begun another program, when it returns. */
int64_t nc_syscall(nc_kernel *kernel, nc_process *process);
/* Whether the call neither affects another process nor depends on one. Such calls are left out of a journal. */
bool nc_syscall_is_private(const nc_process *process);

#endif
