/* The store that a server shares with its replicas. Beside each tenant's workspace it has the tenant's sessions and
 * budgets. docs/replicas.md has the formats.
 *
 * No object that changes is ever deleted, because a store cannot delete on a condition: what has expired is left out of
 * the next conditional write. No object that is deleted is ever written again. */
#ifndef NC_SERVE_DEPOT_H
#define NC_SERVE_DEPOT_H

#include "workspace/checkout.h"

typedef struct nc_depot nc_depot;

/* Tries the store out, and starts the thread that removes what has expired. `log` hears of its failures. */
nacre_status nc_depot_new(nc_depot **out, nc_checkouts *workspaces, int64_t session_idle_ns,
                          void (*log)(nacre_str line), nacre_error *err);
void nc_depot_free(nc_depot *depot); /* Accepts NULL. */

/* One tenant's part. Any thread may use it. */
typedef struct {
    const nc_depot *depot;
    nacre_str tenant;
    nc_store *store;
    _Atomic int64_t due; /* the last reminder that this process wrote, in Unix seconds */
} nc_shelf;

/* Borrows the name, and touches nothing in the store. Free its `store` in the end. */
nacre_status nc_shelf_open(nc_shelf *out, const nc_depot *depot, nacre_str tenant, nacre_error *err);
/* Before anything that expires is written: sees to it that some replica will come back to the tenant. */
nacre_status nc_shelf_remind(nc_shelf *shelf, nacre_error *err);

#endif
