/* Requests to a store that go on side by side. */
#ifndef NC_WORKSPACE_JOBS_H
#define NC_WORKSPACE_JOBS_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

/* Hears, on the caller's thread, how far long work has come. */
typedef struct {
    void (*report)(const char *what, int64_t done, int64_t total, void *user);
    void *user;
} nc_progress;

typedef struct nc_jobs {
    nacre_status (*run)(struct nc_jobs *jobs, size_t index, nacre_error *err);
    void *context;
    size_t count;
    /* If set, the caller's thread only waits, and asks this every few milliseconds. */
    bool (*should_stop)(void *user);
    void *user;
    const nc_progress *progress; /* may be NULL */
    const char *what;
    atomic_bool is_over; /* a job has failed, or the caller has said to stop */
} nc_jobs;

/* Runs each job once, on a few threads, and gives the first failure. */
nacre_status nc_jobs_run(nc_jobs *jobs, nacre_error *err);

static inline void nc_progress_report(const nc_progress *progress, const char *what, int64_t done, int64_t total) {
    if (progress && progress->report) progress->report(what, done, total, progress->user);
}

/* Runs one job on another thread, for a caller whose stack may be small. The store gives up when `should_stop` says. */
nacre_status nc_jobs_run_one(nacre_status (*run)(nc_jobs *jobs, size_t index, nacre_error *err), void *context,
                             bool (*should_stop)(void *user), void *user, nacre_error *err);
/* On a thread that does jobs for a caller with `should_stop`: whether that has said to. */
bool nc_jobs_are_stopped(void);

/* A thread that others count on to compute can ask to be told when it is about to wait for a store, and when it is
 * back, so that another takes its place meanwhile. The pairs may nest. */
void nc_on_waiting(void (*tell)(bool is_waiting, void *user), void *user);
void nc_waiting_begin(void);
void nc_waiting_end(void);

/* Starts a thread that takes no signals. */
bool nc_thread_start(pthread_t *out, void *(*run)(void *), void *argument);
/* Never zero. */
uint64_t nc_random_number(void);
/* Sleeps for a random part of a time that doubles with each attempt, from `first_ms` up to `most_ms`. */
void nc_back_off(int attempt, int64_t first_ms, int64_t most_ms, const atomic_bool *cancel);

#endif
