/* Waiting with a deadline on the monotonic clock. */
#ifndef NC_MCP_WAIT_H
#define NC_MCP_WAIT_H

#include <pthread.h>

#include "base/clock.h"

static inline void nc_cond_init(pthread_cond_t *cond) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* `deadline` is as nc_now(), or NC_NEVER. May return early. */
static inline void nc_cond_wait(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t deadline) {
    if (deadline == NC_NEVER)
        pthread_cond_wait(cond, lock);
    else
        pthread_cond_timedwait(cond, lock, &(struct timespec){deadline / NC_SECOND, deadline % NC_SECOND});
}

#endif
