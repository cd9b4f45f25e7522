/* An open workspace's life: its hold and its lease, which a thread renews until the last loaded file is gone. */
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "workspace/workspace.h"

/* A hold outlasts a lease, since losing it costs more and keeping it blocks nobody. */
enum { LEASES_PER_HOLD = 40, RENEWALS = 4, NAMES_MAX = 1 << 20 };

static nacre_status create(nacre_workspace **out, nacre_str settings, nacre_error *err) {
    nacre_workspace *self = *out = nc_alloc(NULL, sizeof *self);
    if (!self) return nc_out_of_memory(err);
    self->users = 1;
    self->owner = getpid();
    self->base = &self->loaded;
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->cache.lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->wake, &monotonic);
    nacre_status status = nc_workspace_settings_read(&self->settings, settings, err);
    self->wants_lease = self->settings.lease;
    return status;
}

nacre_status nc_workspace_new(nacre_workspace **out, nacre_str url, nacre_str settings, nacre_error *err) {
    nacre_status status = create(out, settings, err);
    if (status != NACRE_OK) return status;
    nacre_workspace *self = *out;
    status = nc_store_open(&self->store, url, self->settings.tenant, err);
    self->cache.store = self->store;
    self->settings.url = nc_arena_copy(&self->settings.arena, url);
    return status != NACRE_OK || self->settings.url.ptr ? status : nc_out_of_memory(err);
}

nacre_status nc_workspace_part(nacre_workspace **out, const nacre_workspace *whole, nacre_str tenant,
                               nacre_error *err) {
    nacre_status status = create(out, whole->settings.json, err);
    if (status != NACRE_OK) return status;
    nacre_workspace *self = *out;
    status = nc_store_part(&self->store, whole->store, tenant, err);
    self->cache.store = self->store;
    self->is_served = true;
    self->settings.tenant = nc_arena_copy(&self->settings.arena, tenant);
    return status != NACRE_OK || self->settings.tenant.ptr ? status : nc_out_of_memory(err);
}

nacre_status nc_workspace_reader(nacre_workspace **out, const nacre_workspace *like, nacre_str revision,
                                 nacre_error *err) {
    nacre_status status = nc_workspace_new(out, like->settings.url, like->settings.json, err);
    if (status != NACRE_OK) return status;
    (*out)->settings.revision = nc_arena_copy(&(*out)->settings.arena, revision);
    return (*out)->settings.revision.ptr ? status : nc_out_of_memory(err);
}

static nacre_status refuse_if_leased(const nacre_workspace *self, const nc_index *index, nacre_error *err) {
    const nc_hold *lessee = nc_index_lessee(index, self->hold.from.writer);
    if (!lessee) return NACRE_OK;
    return nc_fail(err, NACRE_ELOCKED, "%s is leased to another writer, for %" PRId64 " s unless that renews it",
                   self->store->name, (lessee->lease_until_ms - index->version.seen_ms + 999) / 1000);
}

void nc_workspace_extend(nacre_workspace *self, nc_index *index, nc_hold *hold) {
    /* A server tells the time in whole seconds. */
    int64_t now = index->version.seen_ms + (self->store->kind->is_remote ? 1000 : 0);
    self->is_fenced |= self->wants_lease && !hold->lease_until_ms;
    hold->until_ms = now + self->settings.lease_ms * LEASES_PER_HOLD;
    hold->lease_until_ms = self->wants_lease && !self->is_fenced ? now + self->settings.lease_ms : 0;
    index->is_changed = true;
}

static nacre_status add_hold(nacre_workspace *self, nc_index *index, bool takes_lease, nacre_error *err) {
    if (!nc_reserve(NULL, (void *)&index->holds, &index->hold_capacity, index->hold_count + 1, sizeof(nc_hold)))
        return nc_out_of_memory(err);
    for (size_t i = 0; takes_lease && i < index->hold_count; i++) index->holds[i].lease_until_ms = 0; /* the fence */
    nc_hold *hold = &index->holds[index->hold_count++];
    *hold = self->hold;
    hold->lease_until_ms = takes_lease;
    nc_workspace_extend(self, index, hold);
    return NACRE_OK;
}

/* Beginning anew would hide what is there, and a sweep would delete the objects of a workspace that lost its index. */
nacre_status nc_workspace_check_place(nc_store *store, nacre_error *err) {
    nc_buf top = nc_buf_make(NULL, NAMES_MAX), data = top;
    nacre_status status = nc_store_list(&data, store, NC_DATA, err);
    if (status == NACRE_OK) status = nc_store_list(&top, store, "", err);
    bool has_others = data.len || status == NACRE_ELIMIT, has_index = false;
    for (nacre_str rest = nc_buf_str(&top), name; nc_str_split(&name, &rest, 0) && name.len;) {
        has_index |= nc_str_is(name, NC_INDEX_KEY); /* Another has just made it. */
        has_others |= !nc_str_is(name, NC_PROBE_KEY);
    }
    nc_buf_dispose(&top);
    nc_buf_dispose(&data);
    if (!has_others || has_index) return status;
    return nc_fail(err, NACRE_ECONFIG,
                   "%s has files but no workspace's index; name a new place, and fill it with nacre workspace import",
                   store->name);
}

typedef struct {
    nacre_workspace *self;
    nc_opening how;
    nc_blob head;
    bool is_chosen;
} arrival;

static nacre_status choose(arrival *entry, const nc_index *index, nacre_error *err) {
    nacre_workspace *self = entry->self;
    const nc_hash *known = entry->how.known;
    nc_listed *listed = known ? nc_index_find(index, known) : NULL;
    nacre_status status = *index->version.tag ? NACRE_OK : nc_workspace_check_place(self->store, err);
    if (status == NACRE_OK && !*index->version.tag && entry->how.must_exist)
        return nc_fail(err, NACRE_ENOTFOUND, "there is no workspace at %s", self->store->name);
    if (status == NACRE_OK && !known) status = nc_index_resolve(&listed, index, self->settings.revision, err);
    if (status == NACRE_OK && (self->wants_lease || self->settings.publish != NC_PUBLISH_NEVER))
        status = refuse_if_leased(self, index, err);
    if (status != NACRE_OK) return status;
    entry->head = listed ? listed->head : (nc_blob){0};
    entry->is_chosen = true;
    self->hold.revisions[0] = entry->head.hash;
    self->expected = known ? known[1] : index->current;
    /* Without its base, a filtered sandbox would publish only a part of the tree. No revision has this id. */
    if (known && !listed && !nc_hash_is_none(known)) self->expected = nc_hash_of(NC_LIT(""));
    return NACRE_OK;
}

static nacre_status arrive(nc_index *index, void *context, nacre_error *err) {
    arrival *entry = context;
    nacre_workspace *self = entry->self;
    nc_hold *earlier = nc_index_hold(index, self->hold.from.writer); /* from an attempt whose reply was lost */
    if (earlier) *earlier = index->holds[--index->hold_count];
    entry->is_chosen = false;
    nacre_status status = choose(entry, index, err);
    bool only_reads = self->settings.publish == NC_PUBLISH_NEVER && !self->wants_lease;
    self->has_keeper = status == NACRE_OK && (!only_reads || entry->head.size);
    return self->has_keeper ? add_hold(self, index, self->wants_lease, err) : status;
}

static nacre_status renew(nc_index *index, void *context, nacre_error *err) {
    nacre_workspace *self = context;
    nc_hold *hold = nc_index_hold(index, self->hold.from.writer);
    if (hold) {
        nc_workspace_extend(self, index, hold);
        return NACRE_OK;
    }
    /* Under a new name, because a sweep may have deleted what was being written under the old. */
    self->hold.from = (nc_object){nc_random_number()};
    for (size_t i = 0; i < NC_HELD; i++)
        self->has_lost_base |=
            !nc_hash_is_none(&self->hold.revisions[i]) && !nc_index_find(index, &self->hold.revisions[i]);
    return *index->version.tag ? add_hold(self, index, false, err)
                               : nc_fail(err, NACRE_ENOTFOUND, "the workspace at %s is gone", self->store->name);
}

nacre_status nc_workspace_renew(nacre_workspace *self, nacre_error *err) {
    pthread_mutex_lock(&self->lock);
    nacre_status status = nc_index_update(self->store, self->hold.from.writer, renew, self, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static nacre_status leave(nc_index *index, void *context, nacre_error *err) {
    (void)err;
    nc_hold *hold = nc_index_hold(index, ((nacre_workspace *)context)->hold.from.writer);
    if (hold) *hold = index->holds[--index->hold_count];
    index->is_changed = hold != NULL;
    return NACRE_OK;
}

/* A renewal that fails is only tried again later. Whether the lease was lost meanwhile, the index will say. */
static void *keep(void *context) {
    nacre_workspace *self = context;
    int64_t period = self->settings.lease_ms * NC_MS * (self->settings.lease ? 1 : LEASES_PER_HOLD) / RENEWALS;
    pthread_mutex_lock(&self->lock);
    for (int64_t due = nc_now() + period; !self->is_leaving;) {
        if (pthread_cond_timedwait(&self->wake, &self->lock, &(struct timespec){due / NC_SECOND, due % NC_SECOND}) == 0)
            continue;
        nc_index_update(self->store, self->hold.from.writer, renew, self, NULL);
        due = nc_now() + period;
    }
    nc_index_update(self->store, self->hold.from.writer, leave, self, NULL);
    nc_store_free(self->store); /* here, since the last file may go on a script's small stack */
    self->store = NULL;
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static nacre_status read_revision(nacre_workspace *self, const nc_blob *head, nacre_error *err) {
    if (head->size == 0) return NACRE_OK;
    nacre_status status = nc_revision_read(&self->loaded, self->store, head, self->settings.limits, err);
    return status == NACRE_OK ? nc_filter_choose(&self->loaded, &self->settings.filter, err) : status;
}

nacre_status nc_workspace_enter(nacre_workspace *self, nc_opening opening, nacre_error *err) {
    arrival entry = {self, opening};
    self->hold.from.writer = nc_random_number();
    nacre_status status = nc_index_update(self->store, self->hold.from.writer, arrive, &entry, err);
    self->has_keeper &= status == NACRE_OK;
    /* A reader may have no right to write, or find the disk full. Then only `keep` protects what it reads. */
    if (entry.is_chosen && self->settings.publish == NC_PUBLISH_NEVER && !self->wants_lease) status = NACRE_OK;
    if (self->has_keeper && !nc_thread_start(&self->keeper, keep, self)) {
        self->has_keeper = false;
        nc_index_update(self->store, self->hold.from.writer, leave, self, NULL);
        return nc_fail(err, NACRE_ESYSTEM, "cannot start a thread");
    }
    return status == NACRE_OK ? read_revision(self, &entry.head, err) : status;
}

/* Nothing is written unless the revision is another, or the hold is near its end. */
static nacre_status move_hold(nc_index *index, void *context, nacre_error *err) {
    arrival *entry = context;
    nacre_workspace *self = entry->self;
    nc_hold *hold = nc_index_hold(index, self->hold.from.writer);
    if (!*index->version.tag || self->has_lost_base || (self->has_keeper && !hold)) return NACRE_ESTALE;
    nacre_status status = choose(entry, index, err);
    bool is_another = !nc_hash_eq(&entry->head.hash, &self->base->head.hash);
    if (status != NACRE_OK || !hold) return status == NACRE_OK && is_another ? NACRE_ESTALE : status;
    if (!is_another && hold->until_ms - index->version.seen_ms > self->settings.lease_ms * LEASES_PER_HOLD / 2)
        return NACRE_OK;
    memset(self->hold.revisions + 1, 0, sizeof self->hold.revisions - sizeof(nc_hash));
    memcpy(hold->revisions, self->hold.revisions, sizeof hold->revisions);
    nc_workspace_extend(self, index, hold);
    return NACRE_OK;
}

nacre_status nc_workspace_advance(nacre_workspace *self, nacre_error *err) {
    arrival entry = {self};
    pthread_mutex_lock(&self->lock);
    nacre_status status = nc_index_update(self->store, self->hold.from.writer, move_hold, &entry, err);
    pthread_mutex_unlock(&self->lock);
    if (status != NACRE_OK) return status;
    nc_revision kept = {0};
    bool is_known = nc_hash_eq(&entry.head.hash, &self->base->head.hash);
    if (is_known) {
        kept = *self->base;
        *self->base = (nc_revision){0};
    }
    nc_revision_dispose(&self->loaded);
    nc_revision_dispose(&self->published);
    *(self->base = &self->loaded) = kept;
    *self->read_failure.message = 0;
    self->has_misread = false;
    return is_known ? NACRE_OK : read_revision(self, &entry.head, err);
}

/* After a fork(), the hold and the thread are the parent's. */
void nc_workspace_release(nacre_workspace *self) {
    if (--self->users > 0) return;
    if (self->has_keeper && self->owner == getpid()) {
        pthread_mutex_lock(&self->lock);
        self->is_leaving = true;
        pthread_cond_signal(&self->wake);
        pthread_mutex_unlock(&self->lock);
        pthread_join(self->keeper, NULL);
    }
    nc_blob_cache_dispose(&self->cache);
    nc_revision_dispose(&self->loaded);
    nc_revision_dispose(&self->published);
    nc_store_free(self->store);
    nc_arena_dispose(&self->settings.arena);
    nc_free(NULL, self);
}

void nacre_workspace_close(nacre_workspace *workspace) {
    if (!workspace) return;
    if (workspace->users > 1 && workspace->has_keeper && workspace->wants_lease && workspace->owner == getpid()) {
        pthread_mutex_lock(&workspace->lock);
        workspace->wants_lease = false;
        pthread_mutex_unlock(&workspace->lock);
        nc_workspace_renew(workspace, NULL);
    }
    nc_workspace_release(workspace);
}
