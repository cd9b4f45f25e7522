#include "serve/janitor.h"

#include <malloc.h>

#include "base/clock.h"
#include "base/heap.h"

enum { ROUNDS_BETWEEN_TRIMS = 10 };

struct nc_chore {
    nc_mcp_tenant *tenant;
    bool is_gone;
};

bool nc_janitor_assign(nc_janitor *janitor, nc_mcp_tenant *tenant, bool is_gone) {
    if (!nc_reserve(NULL, (void *)&janitor->chores, &janitor->capacity, janitor->count + 1, sizeof *janitor->chores))
        return false;
    janitor->chores[janitor->count++] = (struct nc_chore){tenant, is_gone};
    return true;
}

static int64_t step(nc_job *job, int64_t slice_ns) {
    nc_janitor *janitor = NC_CONTAINER(job, nc_janitor, job);
    for (int64_t until = nc_now() + slice_ns; janitor->count;) {
        struct nc_chore chore = janitor->chores[--janitor->count];
        if (chore.is_gone)
            nc_mcp_tenant_free(chore.tenant);
        else
            janitor->tally += nc_mcp_tenant_sweep(chore.tenant);
        if (nc_now() >= until) return 0;
    }
    janitor->sessions_left = janitor->tally;
    /* Left alone, malloc keeps the most that runs' files ever took. */
    if (++janitor->rounds % ROUNDS_BETWEEN_TRIMS == 0) malloc_trim(0);
    return -1;
}

static void on_done(nc_job *job) { NC_CONTAINER(job, nc_janitor, job)->is_busy = false; }

void nc_janitor_start(nc_janitor *janitor, nc_scheduler *scheduler) {
    janitor->job = (nc_job){&janitor->share, step, on_done};
    janitor->tally = 0;
    janitor->is_busy = true;
    nc_scheduler_add(scheduler, &janitor->job);
}

void nc_janitor_dispose(nc_janitor *janitor) { nc_free(NULL, janitor->chores); }
