/* Threads that serve calls which may block, so that a run's own thread never does. */
#ifndef NC_TOOLS_WORKERS_H
#define NC_TOOLS_WORKERS_H

#include <stdatomic.h>

#include "base/str.h"

enum { NC_WORKERS_MAX = 64 };

typedef struct nc_pool nc_pool;

/* Zeroed, it is ready: threads start as they are needed. It keeps working in the child of a fork(). */
typedef struct {
    _Atomic(nc_pool *) pool;
} nc_workers;

typedef struct {
    const atomic_bool *closing; /* once true, the work must end soon */
    atomic_int process_group;   /* the one that the work has started and not yet reaped, or 0 */
} nc_worker;

/* Runs with every signal blocked, and must answer the call. */
typedef void nc_work_fn(nc_worker *worker, nacre_call *call);

/* Takes the call. Past NC_WORKERS_MAX at once, calls wait their turn. Any thread. */
void nc_workers_submit(nc_workers *workers, nc_work_fn *work, nacre_call *call);
/* Fails the calls that wait, and waits for the threads to end. Nothing may be submitted after it. */
void nc_workers_stop(nc_workers *workers);
/* Stops them, if need be, and frees them. */
void nc_workers_dispose(nc_workers *workers);
/* For a signal handler that is about to exit: kills every process group. */
void nc_workers_kill(nc_workers *workers);

#endif
