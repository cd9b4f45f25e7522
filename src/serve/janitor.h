/* Ends expired sessions as a job, since freeing a large sandbox takes too long for the server's own thread. */
#ifndef NC_SERVE_JANITOR_H
#define NC_SERVE_JANITOR_H

#include <stdatomic.h>

#include "mcp/server.h"
#include "serve/scheduler.h"

/* Zeroed, it is ready. */
typedef struct {
    nc_job job;
    nc_share share;
    struct nc_chore *chores;
    size_t count, capacity, rounds;
    size_t tally;
    atomic_size_t sessions_left; /* by the last round */
    atomic_bool is_busy;         /* if so, call none of the functions */
} nc_janitor;

/* Has the tenant swept in the next round, or with `is_gone` freed. Returns false if there is no memory. */
bool nc_janitor_assign(nc_janitor *janitor, nc_mcp_tenant *tenant, bool is_gone);
void nc_janitor_start(nc_janitor *janitor, nc_scheduler *scheduler);
void nc_janitor_dispose(nc_janitor *janitor);

#endif
