#include "workspace/revision.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"

enum { NAME_BYTES = 255 };

void nc_revision_dispose(nc_revision *revision) {
    nc_arena_dispose(&revision->arena);
    nc_free(NULL, revision->pages);
    nc_free(NULL, revision->records);
    nc_blob_set_dispose(&revision->blobs);
    *revision = (nc_revision){0};
}

int nc_path_cmp(nacre_str a, nacre_str b) {
    for (size_t i = 0, common = NC_MIN(a.len, b.len); i < common; i++)
        if (a.ptr[i] != b.ptr[i])
            return a.ptr[i] == '/' ? -1 : b.ptr[i] == '/' ? 1 : (uint8_t)a.ptr[i] - (uint8_t)b.ptr[i];
    return (a.len > b.len) - (a.len < b.len);
}

nacre_status nc_revision_add(nc_revision *revision, const nc_record *record, nacre_error *err) {
    nc_record copy = *record;
    copy.path = nc_arena_copy(&revision->arena, record->path);
    copy.target = record->target.len ? nc_arena_copy(&revision->arena, record->target) : NC_LIT("");
    if (!copy.path.ptr || !copy.target.ptr ||
        !nc_reserve(NULL, (void *)&revision->records, &revision->capacity, revision->count + 1, sizeof copy))
        return nc_out_of_memory(err);
    revision->records[revision->count++] = copy;
    return NACRE_OK;
}

/* Its folder is the record before it, or one of that record's ancestors. */
static const char *find_parent(nc_record *records, size_t index) {
    nc_record *record = &records[index];
    const char *slash = memrchr(record->path.ptr, '/', record->path.len);
    nacre_str folder = {record->path.ptr, slash ? (size_t)(slash - record->path.ptr) : 0};
    nacre_str name = nc_str_from(record->path, folder.len + (slash != NULL));
    if (name.len == 0 || name.len > NAME_BYTES || nc_str_is(name, ".") || nc_str_is(name, "..")) return "is no path";
    uint32_t at = slash && index ? (uint32_t)index - 1 : NC_TOP;
    while (at != NC_TOP && records[at].path.len > folder.len) at = records[at].parent;
    record->parent = at;
    if (!slash) return NULL;
    bool is_inside = at != NC_TOP && records[at].kind == NACRE_ENTRY_FOLDER && nc_str_eq(records[at].path, folder);
    return is_inside ? NULL : "is not inside a folder of the tree";
}

static const char *find_fault(nc_record *records, size_t index) {
    const nc_record *record = &records[index];
    if (record->path.len > NC_RECORD_PATH_MAX) return "is too long a path";
    if (index && nc_path_cmp(records[index - 1].path, record->path) >= 0) return "is out of order";
    if (record->kind == NACRE_ENTRY_LINK && (record->target.len == 0 || record->target.len > NC_TARGET_MAX))
        return "is a link with no usable target";
    if (record->blob.size > NC_BLOB_MAX) return "is larger than 4 GiB";
    return find_parent(records, index);
}

nacre_status nc_revision_check(nc_revision *revision, nc_tree_limits limits, nacre_error *err) {
    if ((int64_t)revision->count > limits.entries)
        return nc_fail(err, NACRE_ELIMIT, "the tree has %zu entries, and max_entries is %" PRId64, revision->count,
                       limits.entries);
    revision->bytes = 0;
    for (size_t i = 0; i < revision->count; i++) {
        const char *fault = find_fault(revision->records, i);
        if (fault) return nc_fail(err, NACRE_EINVAL, "\"%.*s\" %s", NC_FMT(revision->records[i].path), fault);
        revision->bytes = nc_add_capped(revision->bytes, revision->records[i].blob.size);
    }
    if (revision->bytes <= limits.bytes) return NACRE_OK;
    return nc_fail(err, NACRE_ELIMIT, "the tree has %" PRId64 " bytes, and max_bytes is %" PRId64, revision->bytes,
                   limits.bytes);
}

nacre_status nc_revision_gather(nc_revision *revision, nacre_error *err) {
    bool has_room = true;
    for (size_t i = 0; has_room && i < revision->page_count; i++)
        has_room = nc_blob_add(&revision->blobs, &revision->pages[i]);
    for (size_t i = 0; has_room && i < revision->count; i++)
        has_room = nc_blob_add(&revision->blobs, &revision->records[i].blob);
    return has_room ? NACRE_OK : nc_out_of_memory(err);
}

static int by_path(const void *path, const void *record) {
    return nc_path_cmp(*(const nacre_str *)path, ((const nc_record *)record)->path);
}

const nc_record *nc_revision_find(const nc_revision *revision, nacre_str path) {
    return revision->count ? bsearch(&path, revision->records, revision->count, sizeof(nc_record), by_path) : NULL;
}

bool nc_record_eq(const nc_record *a, const nc_record *b) {
    return a->kind == b->kind && a->mode == b->mode && a->mtime == b->mtime && a->blob.size == b->blob.size &&
           nc_hash_eq(&a->blob.hash, &b->blob.hash) && nc_str_eq(a->path, b->path) && nc_str_eq(a->target, b->target);
}
