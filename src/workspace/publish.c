/* Publishing: the data first, and then one conditional change of the index. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "workspace/workspace.h"

#define UNMERGED "unmerged-"
#define SERVED UNMERGED "run-"
enum { SWEEP_AFTER = 32, MOST_LAPSES = 3 };

typedef struct {
    nacre_workspace *self;
    const nc_offer *offer;
    nc_revision next;
    nc_blob_writer writer;
    char name[NC_REVISION_NAME_MAX + 1];
    bool is_dispensable; /* only the marks have changed, and a server's next run brings them again */
    bool has_lapsed, is_refused, is_locked, is_sweep_due;
} publication;

/* Marks what the filter kept from the sandbox, and the folders above it. */
static void mark_hidden(nc_revision *base) {
    for (size_t i = 0; i < base->count; i++) base->records[i].is_carried = !base->records[i].is_chosen;
    for (size_t i = base->count; i-- > 0;)
        if (base->records[i].is_carried && base->records[i].parent != NC_TOP)
            base->records[base->records[i].parent].is_carried = true;
}

static nacre_status merge(nc_revision *out, const nc_revision *tree, nc_revision *base, nacre_error *err) {
    mark_hidden(base);
    nacre_status status = NACRE_OK;
    for (size_t i = 0, j = 0; status == NACRE_OK;) {
        while (i < tree->count && !tree->records[i].is_chosen) i++;
        while (j < base->count && !base->records[j].is_carried) j++;
        if (i == tree->count && j == base->count) break;
        int order = i == tree->count   ? 1
                    : j == base->count ? -1
                                       : nc_path_cmp(tree->records[i].path, base->records[j].path);
        if (order == 0 && (tree->records[i].kind != NACRE_ENTRY_FOLDER || base->records[j].kind != NACRE_ENTRY_FOLDER))
            return nc_fail(err, NACRE_EINVAL, "\"%.*s\" would replace files that the filter kept from being loaded",
                           NC_FMT(tree->records[i].path));
        status = nc_revision_add(out, order <= 0 ? &tree->records[i] : &base->records[j], err);
        i += order <= 0;
        j += order >= 0;
    }
    return status;
}

static bool has_same_files(const nc_revision *a, const nc_revision *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if (!nc_record_eq(&a->records[i], &b->records[i])) return false;
    return true;
}

static nacre_status prepare(publication *job, nacre_error *err) {
    nacre_workspace *self = job->self;
    const nc_offer *offer = job->offer;
    nc_filter filter = self->settings.filter;
    if (self->settings.gitignore)
        filter = (nc_filter){filter.include, filter.exclude, offer->read, offer->context, self->base};
    nacre_status status = nc_revision_check(offer->tree, (nc_tree_limits){NACRE_UNLIMITED, NACRE_UNLIMITED}, err);
    if (status == NACRE_OK) status = nc_filter_choose(offer->tree, &filter, err);
    if (status == NACRE_OK) status = merge(&job->next, offer->tree, self->base, err);
    if (status == NACRE_OK) status = nc_revision_check(&job->next, self->settings.limits, err);
    job->next.marks = nc_arena_copy(&job->next.arena, offer->marks.len ? offer->marks : NC_LIT("[]"));
    return status != NACRE_OK || job->next.marks.ptr ? status : nc_out_of_memory(err);
}

static nacre_status read_stored(nacre_bytes *out, nacre_workspace *self, const nc_blob *blob, nacre_error *err) {
    nc_buf data = nc_buf_make(NULL, SIZE_MAX);
    char *room = nc_buf_extend(&data, (size_t)blob->size);
    nacre_status status = room ? nc_blob_read(room, &self->cache, blob, NULL, NULL, err) : nc_out_of_memory(err);
    if (status == NACRE_OK) return nc_buf_release(out, &data, err);
    nc_buf_dispose(&data);
    return status;
}

static nacre_status upload_file(publication *job, nc_record *record, nacre_error *err) {
    const nc_offer *offer = job->offer;
    const nc_blob *stored = nc_blob_find(&job->self->base->blobs, &record->blob);
    nacre_bytes data = {0};
    nacre_status status = stored && record->is_carried ? read_stored(&data, job->self, stored, err)
                                                       : offer->read(&data, record, offer->context, err);
    if (status == NACRE_OK) status = nc_blob_write(&record->blob, &job->writer, (nacre_str){data.ptr, data.len}, err);
    nacre_bytes_free(&data);
    return status;
}

/* Only the base's objects are sure to stay, so only with those are bytes shared. */
static nacre_status upload(publication *job, const nc_blob_set *stored, nacre_error *err) {
    nc_revision *next = &job->next;
    nacre_status status = NACRE_OK;
    nc_blob_set written = {0};
    for (size_t i = 0; status == NACRE_OK && i < next->count; i++) {
        nc_blob *blob = &next->records[i].blob;
        const nc_blob *known = blob->size ? nc_blob_find(stored, blob) : blob;
        if (!known) known = nc_blob_find(&written, blob);
        if (known) {
            *blob = *known;
            continue;
        }
        nc_progress_report(&job->self->progress, "writing entries", (int64_t)i, (int64_t)next->count);
        status = upload_file(job, &next->records[i], err);
        if (status == NACRE_OK && !nc_blob_add(&written, blob)) status = nc_out_of_memory(err);
    }
    nc_blob_set_dispose(&written);
    if (status == NACRE_OK) status = nc_blobs_end_pack(&job->writer, err); /* Pages die sooner than files. */
    if (status == NACRE_OK) status = nc_revision_write(next, &job->writer, stored, err);
    return status == NACRE_OK ? nc_blobs_flush(&job->writer, err) : status;
}

/* Without its name, retention drops it. */
static void limit_unmerged(nc_index *index) {
    int64_t newer = 0;
    for (size_t i = index->count; i-- > 0;) {
        nc_listed *listed = &index->revisions[i];
        if (listed->is_refused && nc_str_starts(nacre_cstr(listed->name), NC_LIT(SERVED)) && ++newer > index->keep)
            *listed->name = 0;
    }
}

static const char *unmerged_prefix(const nacre_workspace *self) { return self->is_served ? SERVED : UNMERGED; }

static nacre_status list_revision(nc_index *index, void *context, nacre_error *err) {
    publication *job = context;
    nacre_workspace *self = job->self;
    const nc_revision *next = &job->next;
    const nc_listed *earlier = nc_index_find(index, &next->head.hash); /* from an attempt whose reply was lost */
    nc_hold *hold = nc_index_hold(index, job->writer.next.writer);
    if (earlier) job->is_refused = earlier->is_refused;
    job->has_lapsed = !earlier && !hold;
    if (earlier || !hold) return NACRE_OK;
    if (!nc_reserve(NULL, (void *)&index->revisions, &index->capacity, index->count + 1, sizeof(nc_listed)))
        return nc_out_of_memory(err);
    nc_workspace_extend(self, index, hold);
    hold->from.number = job->writer.next.number;
    hold->revisions[1] = self->base->head.hash;
    hold->revisions[2] = next->head.hash;
    bool follows = nc_hash_eq(&index->current, &self->expected) ||
                   (!nc_hash_is_none(&self->unsettled) && nc_hash_eq(&index->current, &self->unsettled));
    job->is_locked = self->is_fenced || nc_index_lessee(index, hold->from.writer);
    job->is_refused = job->is_locked || !follows;
    job->is_sweep_due = index->dropped >= SWEEP_AFTER;
    if (job->is_refused && job->is_dispensable) {
        index->dropped++;
        return NACRE_OK;
    }
    nc_listed *listed = &index->revisions[index->count++];
    *listed = (nc_listed){next->head, next->time / NC_MS, (int64_t)next->count, next->bytes, "", job->is_refused};
    char name[NC_REVISION_NAME_MAX + 1];
    (void)snprintf(name, sizeof name, "%s%016" PRIx64, unmerged_prefix(self), hold->from.writer);
    nc_index_name(index, listed, job->is_refused ? name : job->name);
    limit_unmerged(index);
    if (job->is_refused) return NACRE_OK;
    index->current = next->head.hash;
    if (self->settings.keep) index->keep = self->settings.keep;
    for (size_t i = 0; i < index->hold_count; i++) /* Leases that have run out must not come back to life. */
        if (&index->holds[i] != hold) index->holds[i].lease_until_ms = 0;
    return NACRE_OK;
}

/* Frees the room at once, which matters most when the disk is full. A server may be out of reach, so a sweep does it.
 */
static void take_back(publication *job, uint32_t first) {
    nc_store *store = job->self->store;
    for (nc_object object = {job->writer.next.writer, first};
         !store->kind->is_remote && object.number < job->writer.next.number; object.number++)
        nc_store_delete(store, nc_object_key_of(object).text, NULL);
}

static nacre_status attempt(publication *job, nacre_error *err) {
    nacre_workspace *self = job->self;
    pthread_mutex_lock(&self->lock);
    job->writer = (nc_blob_writer){self->store, {self->hold.from.writer, self->next_number}};
    const nc_blob_set *stored = self->has_lost_base ? &(nc_blob_set){0} : &self->base->blobs;
    pthread_mutex_unlock(&self->lock);
    job->next.parent = self->expected;
    job->next.time = nc_clock_ns(CLOCK_REALTIME);
    nacre_status status = upload(job, stored, err);
    nc_blob_writer_dispose(&job->writer);
    if (status != NACRE_OK) take_back(job, self->next_number);
    self->next_number = job->writer.next.number;
    if (status == NACRE_OK) status = nc_revision_gather(&job->next, err);
    if (status != NACRE_OK) return status;
    pthread_mutex_lock(&self->lock);
    status = nc_index_update(self->store, job->writer.next.writer, list_revision, job, err);
    if (status == NACRE_OK && !job->has_lapsed && !job->is_refused) {
        self->hold.revisions[1] = job->next.head.hash;
        self->has_lost_base = false;
    }
    pthread_mutex_unlock(&self->lock);
    if (status != NACRE_ESYSTEM) return status;
    self->unsettled = job->next.head.hash;
    return nc_fail(err, status, "%.380s; nacre workspace log shows whether revision %.12s was published",
                   err ? err->message : "", nc_hash_hex(&self->unsettled).digits);
}

static nacre_status refuse(const publication *job, nacre_error *err) {
    const nacre_workspace *self = job->self;
    const char *why = self->is_fenced  ? "the lease ran out and has passed to another writer"
                      : job->is_locked ? "another writer has the lease"
                                       : "another writer has published since it was loaded";
    return nc_fail(err, job->is_locked ? NACRE_ELOCKED : NACRE_ESTALE,
                   "%s was not changed: %s; this work is kept as the revision %s%016" PRIx64, self->store->name, why,
                   unmerged_prefix(self), job->writer.next.writer);
}

static nacre_status deliver(nc_hash *out, publication *job, nacre_error *err) {
    nacre_workspace *self = job->self;
    nacre_status status = attempt(job, err);
    for (int lapses = 1; status == NACRE_OK && job->has_lapsed; lapses++) {
        nc_blob_set_dispose(&job->next.blobs);
        status = lapses < MOST_LAPSES ? nc_workspace_renew(self, err)
                                      : nc_fail(err, NACRE_ESYSTEM, "the hold keeps running out; raise lease_ms");
        if (status == NACRE_OK) status = attempt(job, err);
    }
    if (status != NACRE_OK) return status;
    *out = job->is_refused && job->is_dispensable ? self->base->head.hash : job->next.head.hash;
    if (job->is_refused) return job->is_dispensable ? NACRE_OK : refuse(job, err);
    nc_revision_dispose(&self->published);
    self->published = job->next;
    job->next = (nc_revision){0};
    self->base = &self->published;
    self->expected = *out;
    self->unsettled = (nc_hash){0};
    if (job->is_sweep_due) nc_workspace_sweep(&(int64_t){0}, self->store, &self->progress, NULL);
    return NACRE_OK;
}

nacre_status nc_workspace_publish(nc_hash *out, nacre_workspace *self, const nc_offer *offer, nacre_error *err) {
    *out = (nc_hash){0};
    if (self->settings.publish == NC_PUBLISH_NEVER)
        return nc_fail(err, NACRE_ESTATE, "this workspace was opened with publish set to never");
    if (self->owner != getpid()) return nc_fail(err, NACRE_ESTATE, "the process has forked; open the workspace again");
    if (offer->name.len && !nc_is_revision_name(offer->name))
        return nc_fail(
            err, NACRE_ECONFIG,
            "a revision's name has up to %d letters, digits and ._-, begins with a letter or a digit, and is "
            "neither \"current\" nor like an id",
            NC_REVISION_NAME_MAX);
    publication job = {self, offer};
    if (offer->name.len) memcpy(job.name, offer->name.ptr, offer->name.len);
    nacre_status status = prepare(&job, err);
    bool is_same = status == NACRE_OK && !offer->is_forced && !offer->name.len && nc_hash_is_none(&self->unsettled) &&
                   has_same_files(&job.next, self->base);
    job.is_dispensable = is_same && self->is_served;
    if (is_same && nc_str_eq(job.next.marks, self->base->marks.len ? self->base->marks : NC_LIT("[]")))
        *out = self->base->head.hash;
    else if (status == NACRE_OK)
        status = deliver(out, &job, err);
    nc_revision_dispose(&job.next);
    return status;
}

/* With nothing chosen, all of the base is carried over. */
nacre_status nc_workspace_restore(nc_hash *out, nacre_workspace *self, nacre_str name, nacre_error *err) {
    nacre_status status = nc_workspace_enter(self, (nc_opening){.must_exist = true}, err);
    for (size_t i = 0; i < self->loaded.count; i++) self->loaded.records[i].is_chosen = false;
    self->settings.gitignore = false;
    nc_revision nothing = {0};
    nc_offer offer = {&nothing, .marks = self->loaded.marks, name, .is_forced = true};
    return status == NACRE_OK ? nc_workspace_publish(out, self, &offer, err) : status;
}
