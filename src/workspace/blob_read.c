#include "base/sort.h"
#include "workspace/blobs.h"

static nacre_status get_object(nc_buf *out, nc_store *store, const nc_blob *largest, const atomic_bool *cancel,
                               nacre_error *err) {
    *out = nc_buf_make(NULL, (size_t)NC_MAX(largest->size, NC_PACK_MAX));
    if (!largest->object.writer) return NACRE_OK;
    nacre_status status = nc_store_get(out, NULL, store, nc_object_key_of(largest->object).text, cancel, err);
    return status == NACRE_ENOTFOUND || status == NACRE_ELIMIT ? NACRE_EINVAL : status;
}

static nacre_status cut_out(nacre_str *out, const nc_store *store, const nc_buf *object, const nc_blob *blob,
                            nacre_error *err) {
    if (blob->offset + (uint64_t)blob->size <= object->len) {
        *out = (nacre_str){nc_buf_str(object).ptr + blob->offset, (size_t)blob->size};
        nc_hash hash = nc_hash_of(*out);
        if (nc_hash_eq(&hash, &blob->hash)) return NACRE_OK;
    }
    return nc_fail(err, NACRE_EINVAL, "%s/%s is damaged: it does not match its checksum", store->name,
                   nc_object_key_of(blob->object).text);
}

static nacre_status copy_out(char *out, const nc_store *store, const nc_buf *object, const nc_blob *blob,
                             nacre_error *err) {
    nacre_str data;
    nacre_status status = cut_out(&data, store, object, blob, err);
    if (status == NACRE_OK && data.len) memcpy(out, data.ptr, data.len);
    return status;
}

static bool read_cached(char *out, nc_blob_cache *cache, const nc_blob *blob) {
    bool is_found = false;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < NC_CACHED_PACKS && !is_found; i++)
        is_found = nc_object_cmp(&cache->packs[i].object, &blob->object) == 0 &&
                   copy_out(out, cache->store, &cache->packs[i].data, blob, NULL) == NACRE_OK;
    pthread_mutex_unlock(&cache->lock);
    return is_found;
}

/* Swaps it with the oldest. */
static void keep_pack(nc_blob_cache *cache, nc_object object, nc_buf *data) {
    pthread_mutex_lock(&cache->lock);
    size_t slot = cache->oldest++ % NC_CACHED_PACKS;
    nc_buf old = cache->packs[slot].data;
    cache->packs[slot].object = object;
    cache->packs[slot].data = *data;
    *data = old;
    pthread_mutex_unlock(&cache->lock);
}

typedef struct {
    nc_store *store;
    const nc_blob *blob;
    nc_buf data;
} fetch;

static nacre_status run_fetch(nc_jobs *jobs, size_t index, nacre_error *err) {
    (void)index;
    fetch *self = jobs->context;
    return get_object(&self->data, self->store, self->blob, &jobs->is_over, err);
}

nacre_status nc_blob_read(char *out, nc_blob_cache *cache, const nc_blob *blob, bool (*should_stop)(void *user),
                          void *user, nacre_error *err) {
    if (read_cached(out, cache, blob)) return NACRE_OK;
    fetch self = {cache->store, blob};
    nc_jobs jobs = {run_fetch, &self, 1, cache->store->kind->is_remote ? should_stop : NULL, user};
    nacre_status status = nc_jobs_run(&jobs, err);
    if (status == NACRE_OK) status = copy_out(out, cache->store, &self.data, blob, err);
    if (status == NACRE_OK && self.data.len > (size_t)blob->size) keep_pack(cache, blob->object, &self.data);
    nc_buf_dispose(&self.data);
    return status;
}

void nc_blob_cache_dispose(nc_blob_cache *cache) {
    for (size_t i = 0; i < NC_CACHED_PACKS; i++) nc_buf_dispose(&cache->packs[i].data);
}

typedef struct {
    nc_store *store;
    const nc_blob_batch *batch;
    uint32_t *order;  /* of the blobs: by object, and within one the largest first */
    uint32_t *starts; /* of each object in that order, and then the end */
} plan;

static int by_object(uint32_t a, uint32_t b, void *context) {
    const nc_blob *blobs = ((const plan *)context)->batch->blobs;
    int order = nc_object_cmp(&blobs[a].object, &blobs[b].object);
    return order ? order : (blobs[a].size < blobs[b].size) - (blobs[a].size > blobs[b].size);
}

static nacre_status read_object(nc_jobs *jobs, size_t index, nacre_error *err) {
    const plan *self = jobs->context;
    const nc_blob_batch *batch = self->batch;
    nc_buf object;
    nacre_str data;
    size_t at = self->starts[index];
    nacre_status status = get_object(&object, self->store, &batch->blobs[self->order[at]], &jobs->is_over, err);
    for (; status == NACRE_OK && at < self->starts[index + 1]; at++) {
        status = cut_out(&data, self->store, &object, &batch->blobs[self->order[at]], err);
        if (status == NACRE_OK && batch->take) status = batch->take(self->order[at], data, batch->context, err);
    }
    nc_buf_dispose(&object);
    return status;
}

nacre_status nc_blobs_read(nc_store *store, const nc_blob_batch *batch, nacre_error *err) {
    plan self = {store, batch, nc_alloc(NULL, (2 * batch->count + 1) * sizeof(uint32_t))};
    if (!self.order) return nc_out_of_memory(err);
    self.starts = self.order + batch->count;
    for (uint32_t i = 0; i < batch->count; i++) self.order[i] = i;
    nc_sort(self.order, batch->count, by_object, &self, NULL);
    nc_jobs jobs = {read_object, &self, .progress = batch->progress, .what = "reading objects"};
    for (uint32_t i = 0; i < batch->count; i++)
        if (i == 0 || nc_object_cmp(&batch->blobs[self.order[i - 1]].object, &batch->blobs[self.order[i]].object))
            self.starts[jobs.count++] = i;
    self.starts[jobs.count] = (uint32_t)batch->count;
    nacre_status status = nc_jobs_run(&jobs, err);
    nc_free(NULL, self.order);
    return status;
}
