/* The pool of open workspaces. draft.c has the work on a sandbox's files. */
#include "workspace/checkout.h"

#include "base/clock.h"
#include "workspace/workspace.h"

enum { MOST_IDLE = 64, LAST_SECONDS = 5 };

typedef struct {
    nacre_workspace *workspace;
    int64_t since;
} idle_workspace;

struct nc_checkouts {
    nacre_workspace *model; /* never entered: it has the settings, and the store that the tenants' are parts of */
    pthread_mutex_t lock;
    idle_workspace idle[MOST_IDLE]; /* the oldest first */
    size_t idle_count;
};

nacre_status nc_checkouts_new(nc_checkouts **out, nacre_sandbox *like, nacre_str url, nacre_str settings,
                              nacre_error *err) {
    nc_checkouts *pool = *out = nc_alloc(NULL, sizeof *pool);
    if (!pool) return nc_out_of_memory(err);
    pthread_mutex_init(&pool->lock, NULL);
    nacre_status status = nc_workspace_new(&pool->model, url, settings, err);
    if (status == NACRE_OK) status = nc_workspace_check_vacant(like, err);
    if (status == NACRE_OK && pool->model->settings.publish != NC_PUBLISH_NEVER &&
        !nc_str_is(pool->model->settings.revision, "current"))
        status = nc_fail(err, NACRE_ECONFIG,
                         "each run would undo the last; a server takes --revision only with --publish never");
    if (status == NACRE_OK) return status;
    nc_checkouts_free(pool);
    *out = NULL;
    return status;
}

nc_store *nc_checkouts_store(const nc_checkouts *pool) { return pool->model->store; }

int64_t nc_checkouts_lease_ms(const nc_checkouts *pool) { return pool->model->settings.lease_ms; }

bool nc_checkouts_publish(const nc_checkouts *pool) {
    nc_publish_when when = pool->model->settings.publish;
    return when == NC_PUBLISH_SUCCESS || when == NC_PUBLISH_ALWAYS;
}

bool nc_checkout_has_misread(const nacre_workspace *workspace) { return workspace->has_misread; }

static nacre_workspace *remove_idle(nc_checkouts *pool, size_t at) {
    nacre_workspace *workspace = pool->idle[at].workspace;
    memmove(pool->idle + at, pool->idle + at + 1, (--pool->idle_count - at) * sizeof *pool->idle);
    return workspace;
}

static nacre_status close_one(nc_jobs *jobs, size_t index, nacre_error *err) {
    (void)err;
    nacre_workspace_close(((nacre_workspace **)jobs->context)[index]);
    return NACRE_OK;
}

void nc_checkouts_trim(nc_checkouts *pool, int64_t before) {
    nacre_workspace *closing[MOST_IDLE];
    nc_jobs jobs = {close_one, (void *)closing};
    pthread_mutex_lock(&pool->lock);
    while (pool->idle_count && pool->idle[0].since < before) closing[jobs.count++] = remove_idle(pool, 0);
    pthread_mutex_unlock(&pool->lock);
    nc_jobs_run(&jobs, NULL);
}

void nc_checkouts_hurry(nc_checkouts *pool) {
    if (pool && pool->model && pool->model->store)
        atomic_compare_exchange_strong(&pool->model->store->deadline, &(int64_t){0},
                                       nc_now() + LAST_SECONDS * NC_SECOND);
}

void nc_checkouts_free(nc_checkouts *pool) {
    if (!pool) return;
    nc_checkouts_hurry(pool);
    nc_checkouts_trim(pool, NC_NEVER);
    nacre_workspace_close(pool->model);
    pthread_mutex_destroy(&pool->lock);
    nc_free(NULL, pool);
}

static nacre_workspace *take_idle(nc_checkouts *pool, nacre_str tenant) {
    nacre_workspace *found = NULL;
    pthread_mutex_lock(&pool->lock);
    for (size_t i = pool->idle_count; !found && i-- > 0;)
        if (nc_str_eq(pool->idle[i].workspace->settings.tenant, tenant)) found = remove_idle(pool, i);
    pthread_mutex_unlock(&pool->lock);
    return found;
}

/* One that has a lease must give it up, and one that a sandbox still reads from must keep its revision. */
void nc_checkout_hand_back(nc_checkouts *pool, nacre_workspace *workspace) {
    if (workspace && workspace->is_reusable && workspace->users == 1 && !workspace->settings.lease) {
        workspace->sandbox = NULL;
        pthread_mutex_lock(&pool->lock);
        nacre_workspace *oldest = pool->idle_count == MOST_IDLE ? remove_idle(pool, 0) : NULL;
        pool->idle[pool->idle_count++] = (idle_workspace){workspace, nc_now()};
        pthread_mutex_unlock(&pool->lock);
        workspace = oldest;
    }
    nacre_workspace_close(workspace);
}

static nacre_status open_current(nacre_workspace **out, nc_checkouts *pool, nacre_str tenant, nacre_error *err) {
    nacre_status status = (*out = take_idle(pool, tenant)) != NULL ? nc_workspace_advance(*out, err) : NACRE_ESTALE;
    if (status != NACRE_ESTALE) return status;
    nacre_workspace_close(*out);
    status = nc_workspace_part(out, pool->model, tenant, err);
    return status == NACRE_OK ? nc_workspace_enter(*out, (nc_opening){0}, err) : status;
}

nacre_status nc_checkout(nacre_workspace **out, bool *is_draft_lost, nc_checkouts *pool, nacre_str tenant,
                         nacre_sandbox *sandbox, nacre_str draft, nacre_error *err) {
    nacre_status status = open_current(out, pool, tenant, err);
    if (!*out) return status;
    (*out)->is_reusable = status == NACRE_OK;
    if (status != NACRE_OK) return status;
    (*out)->sandbox = sandbox;
    return nc_draft_apply(is_draft_lost, *out, draft, err);
}

nacre_status nc_checkout_again(nacre_workspace **out, nc_checkouts *pool, nacre_str tenant, nacre_sandbox *sandbox,
                               nacre_error *err) {
    nacre_status status = nc_workspace_part(out, pool->model, tenant, err);
    if (status != NACRE_OK) return status;
    (*out)->settings.revision = NC_LIT("current"); /* The save says which it was. */
    return nc_workspace_attach(*out, sandbox, err);
}
