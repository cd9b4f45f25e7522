/* A reminder is an empty object, due/TIME-TENANT. Whoever finds one whose time has come sweeps that tenant, and writes
 * the next if anything is left. So the cost of sweeping follows the tenants that have state, and not all that ever had.
 */
#include "serve/depot.h"

#include <inttypes.h>
#include <stdlib.h>

#include "mcp/wait.h"
#include "serve/budgets.h"
#include "serve/roster.h"
#include "serve/token.h"
#include "workspace/jobs.h"
#include "workspace/workspace.h"

#define DUE "due"
enum { LONGEST_PERIOD = 600, LONGEST_REST = 30, IDLE_WORKSPACE_SECONDS = 60, LISTING_MAX = 16 << 20 };

struct nc_depot {
    nc_checkouts *workspaces;
    void (*log)(nacre_str line);
    int64_t period; /* in seconds; reminders are for multiples of it */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t closed;
    atomic_bool is_closing;
};

nacre_status nc_shelf_open(nc_shelf *out, const nc_depot *depot, nacre_str tenant, nacre_error *err) {
    *out = (nc_shelf){depot, tenant};
    return nc_store_part(&out->store, nc_checkouts_store(depot->workspaces), tenant, err);
}

static nacre_status write_reminder(nc_shelf *shelf, int64_t earliest, nacre_error *err) {
    int64_t period = shelf->depot->period, due = (NC_MAX(earliest, nc_token_now() + period) / period + 1) * period;
    nc_buf key = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&key, DUE "/%" PRId64 "-", due);
    nc_tenant_escape(&key, shelf->tenant);
    nacre_status status =
        key.status ? nc_out_of_memory(err)
                   : nc_store_put(nc_checkouts_store(shelf->depot->workspaces), key.ptr, NC_LIT(""), NULL, err);
    nc_buf_dispose(&key);
    if (status == NACRE_OK) shelf->due = due;
    return status;
}

nacre_status nc_shelf_remind(nc_shelf *shelf, nacre_error *err) {
    return shelf->due > nc_token_now() + shelf->depot->period / 2 ? NACRE_OK : write_reminder(shelf, 0, err);
}

static void complain(const nc_depot *depot, const nacre_error *cause) {
    nacre_error line;
    nc_error_set(&line, "cannot remove what has expired: %.440s", cause->message);
    if (!depot->is_closing) depot->log(nacre_cstr(line.message));
}

/* A tenant whose data is damaged is put off, so that it does not come up in every round. */
static nacre_status sweep_tenant(nc_depot *depot, nacre_str tenant, nacre_error *err) {
    static nacre_status (*const sweeps[])(int64_t *, nc_store *, nacre_error *) = {nc_roster_sweep, nc_budgets_sweep};
    nc_shelf shelf;
    int64_t next_ms = NC_NEVER;
    nacre_status status = nc_shelf_open(&shelf, depot, tenant, err);
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(sweeps); i++) {
        if (sweeps[i](&next_ms, shelf.store, err) == NACRE_OK) continue;
        complain(depot, err);
        next_ms = 0;
    }
    if (status == NACRE_OK && next_ms != NC_NEVER) status = write_reminder(&shelf, next_ms / 1000, err);
    nc_store_free(shelf.store);
    return status;
}

/* An object that has bytes is somebody else's, whatever its name. */
static nacre_status heed_if_empty(nc_depot *depot, const char *key, nacre_str tenant, nacre_error *err) {
    nc_store *store = nc_checkouts_store(depot->workspaces);
    nc_buf data = nc_buf_make(NULL, 0);
    nacre_status status = nc_store_get(&data, NULL, store, key, NULL, err);
    nc_buf_dispose(&data);
    if (status == NACRE_ELIMIT || status == NACRE_ENOTFOUND) return NACRE_OK;
    if (status == NACRE_OK) status = sweep_tenant(depot, tenant, err);
    return status == NACRE_OK ? nc_store_delete(store, key, err) : status;
}

static nacre_status heed(nc_depot *depot, nacre_str name, nacre_error *err) {
    char *end;
    int64_t due = strtoll(name.ptr, &end, 10);
    nc_buf tenant = nc_buf_make(NULL, SIZE_MAX), key = tenant;
    nacre_status status = NACRE_OK;
    if (due > 0 && due <= nc_token_now() && *end == '-' && nc_tenant_unescape(&tenant, nacre_cstr(end + 1))) {
        nc_buf_addf(&key, DUE "/%s", name.ptr);
        status = key.status ? nc_out_of_memory(err) : heed_if_empty(depot, key.ptr, nc_buf_str(&tenant), err);
    }
    nc_buf_dispose(&tenant);
    nc_buf_dispose(&key);
    return status;
}

static void sweep(nc_depot *depot) {
    nc_checkouts_trim(depot->workspaces, nc_now() - IDLE_WORKSPACE_SECONDS * NC_SECOND);
    nc_buf names = nc_buf_make(NULL, LISTING_MAX);
    nacre_error err;
    nacre_status status = nc_store_list(&names, nc_checkouts_store(depot->workspaces), DUE, &err);
    if (status == NACRE_ELIMIT) status = NACRE_OK; /* The rest waits for the next round. */
    for (nacre_str rest = nc_buf_str(&names), name;
         !status && !depot->is_closing && nc_str_split(&name, &rest, 0) && name.len;)
        status = heed(depot, name, &err);
    if (status != NACRE_OK) complain(depot, &err);
    nc_buf_dispose(&names);
}

/* At random times, so that replicas seldom do the same work. */
static void *keep_sweeping(void *argument) {
    nc_depot *depot = argument;
    int64_t rest = NC_MIN(depot->period, LONGEST_REST) * NC_SECOND;
    pthread_mutex_lock(&depot->lock);
    while (!depot->is_closing) {
        nc_cond_wait(&depot->closed, &depot->lock,
                     nc_now() + rest / 2 + (int64_t)(nc_random_number() % (uint64_t)rest));
        pthread_mutex_unlock(&depot->lock);
        if (!depot->is_closing) sweep(depot);
        pthread_mutex_lock(&depot->lock);
    }
    pthread_mutex_unlock(&depot->lock);
    return NULL;
}

nacre_status nc_depot_new(nc_depot **out, nc_checkouts *workspaces, int64_t session_idle_ns,
                          void (*log)(nacre_str line), nacre_error *err) {
    *out = NULL;
    nacre_status status = nc_workspace_check_place(nc_checkouts_store(workspaces), err);
    if (status == NACRE_OK) status = nc_store_prove(nc_checkouts_store(workspaces), err);
    if (status != NACRE_OK) return status;
    nc_depot *depot = nc_alloc(NULL, sizeof *depot);
    if (!depot) return nc_out_of_memory(err);
    *depot = (nc_depot){workspaces, log, NC_MAX(NC_MIN(session_idle_ns / NC_SECOND / 2, LONGEST_PERIOD), 1),
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    nc_cond_init(&depot->closed);
    if (nc_thread_start(&depot->thread, keep_sweeping, depot)) {
        *out = depot;
        return NACRE_OK;
    }
    nc_free(NULL, depot);
    return nc_fail(err, NACRE_ESYSTEM, "cannot start a thread");
}

void nc_depot_free(nc_depot *depot) {
    if (!depot) return;
    nc_checkouts_hurry(depot->workspaces);
    pthread_mutex_lock(&depot->lock);
    depot->is_closing = true;
    pthread_cond_signal(&depot->closed);
    pthread_mutex_unlock(&depot->lock);
    pthread_join(depot->thread, NULL);
    pthread_cond_destroy(&depot->closed);
    nc_free(NULL, depot);
}
