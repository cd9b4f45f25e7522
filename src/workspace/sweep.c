/* Objects are listed before the index is read. One that is in the list was written under a hold; if the index has no
 * hold that covers it, its writer has published it already or never can. */
#include <stdlib.h>

#include "workspace/workspace.h"

enum { LISTING_MAX = 256 << 20, ATTEMPTS = 3 };

typedef struct {
    nc_store *store;
    nc_object *objects; /* in order */
    bool *is_needed;
    size_t count;
    pthread_mutex_t lock;
} survey;

static nacre_status list_objects(survey *self, nacre_error *err) {
    nc_buf names = nc_buf_make(NULL, LISTING_MAX);
    nacre_status status = nc_store_list(&names, self->store, NC_DATA, err);
    size_t capacity = 0;
    nc_object object;
    for (nacre_str rest = nc_buf_str(&names), name; status == NACRE_OK && nc_str_split(&name, &rest, 0);) {
        if (!nc_object_parse(&object, name)) continue;
        if (nc_reserve(NULL, (void *)&self->objects, &capacity, self->count + 1, sizeof object))
            self->objects[self->count++] = object;
        else
            status = nc_out_of_memory(err);
    }
    nc_buf_dispose(&names);
    if (self->count) qsort(self->objects, self->count, sizeof object, nc_object_cmp);
    size_t distinct = 0; /* Of a name that a server lists twice, only one would be marked. */
    for (size_t i = 0; i < self->count; i++)
        if (i == 0 || nc_object_cmp(&self->objects[i], &self->objects[distinct - 1]))
            self->objects[distinct++] = self->objects[i];
    self->count = distinct;
    self->is_needed = nc_alloc(NULL, self->count + 1);
    return status != NACRE_OK || self->is_needed ? status : nc_out_of_memory(err);
}

static void mark(survey *self, const nc_blob *blob) {
    const nc_object *found = bsearch(&blob->object, self->objects, self->count, sizeof *found, nc_object_cmp);
    if (found) self->is_needed[found - self->objects] = true;
}

static nacre_status mark_page(size_t index, nacre_str page, void *context, nacre_error *err) {
    (void)index;
    survey *self = context;
    pthread_mutex_lock(&self->lock);
    for (nc_record record; nc_page_next(&record, &page);) mark(self, &record.blob);
    pthread_mutex_unlock(&self->lock);
    return page.len ? nc_fail(err, NACRE_EINVAL, "a revision of %s is malformed", self->store->name) : NACRE_OK;
}

static nacre_status mark_revisions(survey *self, const nc_index *index, const nc_progress *progress, nacre_error *err) {
    nc_blob_set pages = {0};
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < index->count; i++) {
        nc_revision revision;
        nc_progress_report(progress, "reading revisions", (int64_t)i, (int64_t)index->count);
        status = nc_revision_read_head(&revision, self->store, &index->revisions[i].head, err);
        mark(self, &revision.head);
        for (size_t page = 0; status == NACRE_OK && page < revision.page_count; page++) {
            mark(self, &revision.pages[page]);
            if (!nc_blob_add(&pages, &revision.pages[page])) status = nc_out_of_memory(err);
        }
        nc_revision_dispose(&revision);
    }
    nc_blob_batch batch = {pages.slots, 0, mark_page, self, progress};
    for (size_t i = 0; i < pages.capacity; i++)
        if (pages.slots[i].size) pages.slots[batch.count++] = pages.slots[i];
    if (status == NACRE_OK) status = nc_blobs_read(self->store, &batch, err);
    nc_blob_set_dispose(&pages);
    return status;
}

static nacre_status delete_object(nc_jobs *jobs, size_t index, nacre_error *err) {
    const survey *self = jobs->context;
    return nc_store_delete(self->store, nc_object_key_of(self->objects[index]).text, err);
}

static nacre_status sweep_once(int64_t *deleted, nc_store *store, const nc_progress *progress, nacre_error *err) {
    survey self = {store, .lock = PTHREAD_MUTEX_INITIALIZER};
    nc_index index = {0};
    nacre_status status = list_objects(&self, err);
    if (status == NACRE_OK) status = nc_index_read(&index, store, err);
    if (status == NACRE_OK && !*index.version.tag)
        status = nc_fail(err, NACRE_ENOTFOUND, "there is no workspace at %s", store->name);
    if (status == NACRE_OK && self.count) status = mark_revisions(&self, &index, progress, err);
    nc_jobs jobs = {delete_object, &self, .progress = progress, .what = "deleting objects"};
    for (size_t i = 0; status == NACRE_OK && i < self.count; i++) {
        const nc_hold *hold = nc_index_hold(&index, self.objects[i].writer);
        if (!self.is_needed[i] && !(hold && self.objects[i].number >= hold->from.number))
            self.objects[jobs.count++] = self.objects[i];
    }
    if (status == NACRE_OK && (status = nc_jobs_run(&jobs, err)) == NACRE_OK) *deleted += (int64_t)jobs.count;
    nc_index_dispose(&index);
    nc_free(NULL, self.objects);
    nc_free(NULL, self.is_needed);
    return status;
}

static nacre_status reset_count(nc_index *index, void *context, nacre_error *err) {
    (void)context, (void)err;
    index->is_changed = index->dropped > 0;
    index->dropped = 0;
    return NACRE_OK;
}

nacre_status nc_workspace_sweep(int64_t *deleted, nc_store *store, const nc_progress *progress, nacre_error *err) {
    nc_index_update(store, 0, reset_count, NULL,
                    NULL); /* On a full disk this fails, and the rest is needed all the more. */
    nacre_status status = NACRE_EINVAL;
    /* Another sweep may delete a revision that was dropped after this one read the index. */
    for (int i = 0; i < ATTEMPTS && status == NACRE_EINVAL; i++) status = sweep_once(deleted, store, progress, err);
    return status;
}

typedef struct {
    const nacre_workspace *workspace;
    nacre_str drop;
    bool has_dropped;
} pruning;

static bool is_named(nacre_str name, nacre_str wanted) {
    if (wanted.ptr[wanted.len - 1] != '*') return nc_str_eq(name, wanted);
    return name.len && nc_str_starts(name, (nacre_str){wanted.ptr, wanted.len - 1});
}

static nacre_status prune(nc_index *index, void *context, nacre_error *err) {
    pruning *self = context;
    if (!*index->version.tag)
        return nc_fail(err, NACRE_ENOTFOUND, "there is no workspace at %s", self->workspace->store->name);
    for (size_t i = 0; self->drop.len && i < index->count; i++) {
        if (!is_named(nacre_cstr(index->revisions[i].name), self->drop)) continue;
        *index->revisions[i].name = 0;
        self->has_dropped = true;
    }
    if (self->drop.len && !self->has_dropped)
        return nc_fail(err, NACRE_ENOTFOUND, "no revision has the name \"%.*s\"", NC_FMT(self->drop));
    if (self->workspace->settings.keep) index->keep = self->workspace->settings.keep;
    index->is_changed = true;
    return NACRE_OK;
}

nacre_status nc_workspace_collect(int64_t *deleted, nacre_workspace *self, nacre_str drop, nacre_error *err) {
    pruning job = {self, drop};
    nacre_status status = nc_index_update(self->store, 0, prune, &job, err);
    /* On a full disk, a sweep may free enough to write the index. */
    if (status == NACRE_ESYSTEM &&
        (status = nc_workspace_sweep(deleted, self->store, &self->progress, err)) == NACRE_OK)
        status = nc_index_update(self->store, 0, prune, &job, err);
    return status == NACRE_OK ? nc_workspace_sweep(deleted, self->store, &self->progress, err) : status;
}
