/* Threads that do jobs a slice at a time. Each free thread turns to the tenant that has had the least time, so a tenant
 * with many endless jobs delays another's by about one slice. A job that waits for a store, as workspace/jobs.h
 * tells, keeps its thread, and another thread takes its place meanwhile. */
#ifndef NC_SERVE_SCHEDULER_H
#define NC_SERVE_SCHEDULER_H

#include "base/str.h"

typedef struct nc_scheduler nc_scheduler;
typedef struct nc_job nc_job;

/* One tenant's turn. It is the scheduler's; zeroed, it is ready. */
typedef struct nc_share {
    struct nc_share *next;
    nc_job *first, *last; /* those that are ready */
    int64_t used_ns;
    size_t waiting; /* its jobs that wait for a store */
} nc_share;

struct nc_job {
    nc_share *share;
    /* Returns a negative number when it is done, or else how long to leave it unless it is woken. */
    int64_t (*step)(nc_job *job, int64_t slice_ns);
    void (*on_done)(nc_job *job); /* the scheduler will not touch it again */

    /* The rest is the scheduler's. Zero it. */
    nc_job *next, **link;
    int64_t due;
    bool is_asleep, is_woken;
};

nacre_status nc_scheduler_new(nc_scheduler **out, size_t threads, nacre_error *err);
/* Finishes the jobs that are ready. None may be asleep. Accepts NULL. */
void nc_scheduler_free(nc_scheduler *scheduler);

void nc_scheduler_add(nc_scheduler *scheduler, nc_job *job);
/* Any thread may call it, under any lock, and before the job is added or after it is done. */
void nc_scheduler_wake(nc_scheduler *scheduler, nc_job *job);

#endif
