/* The sandbox's side of a call. Only the thread that drives the run may touch its files, so both steps are visits. */
#include "base/clock.h"
#include "exec/tool.h"

#define WORKSPACE "/workspace"

enum { MIB = 1 << 20 };

typedef struct {
    nc_exec_tree *tree;
    nc_exec_quota used, most;
} listing;

static nacre_status add_entry(const nacre_entry *entry, void *user, nacre_error *err) {
    listing *self = user;
    nc_exec_entry own = {entry->path, entry->kind, entry->mode, entry->mtime_ns, entry->data};
    nacre_status status =
        nc_exec_quota_add(&self->used, self->most, own.kind == NACRE_ENTRY_FILE ? entry->size : 0, err);
    return status != NACRE_OK || nc_exec_tree_add(self->tree, own) ? status : nc_out_of_memory(err);
}

/* Gives all but the files' bytes. A mounted folder is not bound by the limits until it is copied, so they are checked.
 */
static nacre_status list(nc_exec_tree *out, nacre_sandbox *sandbox, nc_exec_quota most, nacre_error *err) {
    nacre_status status =
        nacre_tree_walk(sandbox, NC_LIT(WORKSPACE), true, add_entry, &(listing){out, .most = most}, err);
    nc_exec_tree_sort(out);
    return status;
}

static nacre_status read_bytes(nc_exec_tree *tree, nc_exec_entry *entry, nacre_sandbox *sandbox, nacre_error *err) {
    if (entry->kind != NACRE_ENTRY_FILE) return NACRE_OK;
    nacre_bytes bytes;
    nacre_status status = nacre_file_read(&bytes, sandbox, entry->path, err);
    if (status != NACRE_OK) return status;
    entry->data = nc_arena_copy(&tree->arena, (nacre_str){bytes.ptr, bytes.len});
    nacre_bytes_free(&bytes);
    return entry->data.ptr ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status take(nacre_sandbox *sandbox, void *user, nacre_error *err) {
    nc_exec_copy *copy = user;
    copy->most = (nc_exec_quota){nc_scale_capped(nacre_sandbox_limit(sandbox, NC_LIT("files_mb")), MIB),
                                 nacre_sandbox_limit(sandbox, NC_LIT("file_count"))};
    copy->is_read_only = nacre_tree_apply(sandbox, NC_LIT(WORKSPACE), NULL, 0, NULL) != NACRE_OK;
    nacre_status status = list(&copy->files, sandbox, copy->most, err);
    for (size_t i = 0; status == NACRE_OK && i < copy->files.count; i++)
        status = read_bytes(&copy->files, &copy->files.entries[i], sandbox, err);
    return status;
}

nacre_status nc_exec_take(nc_exec_copy *out, nacre_call *call, nacre_error *err) {
    return nacre_call_visit(call, take, out, err);
}

typedef struct {
    nc_exec_copy *copy;
    const nc_exec_tree *changes;
    nc_exec_tree now;
    nacre_entry *entries;
} delivery;

static bool is_same(const nc_exec_entry *a, const nc_exec_entry *b) {
    return a && b ? a->kind == b->kind && a->mode == b->mode && nc_str_eq(a->data, b->data) : a == b;
}

/* Two programs may well make the same folder, or the same cached file. */
static nacre_status check_unchanged(delivery *self, const nc_exec_entry *change, nacre_sandbox *sandbox,
                                    nacre_error *err) {
    nc_exec_entry *now = nc_exec_tree_find(&self->now, change->path);
    nacre_status status = now ? read_bytes(&self->now, now, sandbox, err) : NACRE_OK;
    if (status != NACRE_OK || is_same(now, nc_exec_tree_find(&self->copy->files, change->path)) || is_same(now, change))
        return status;
    return nc_fail(err, NACRE_ESTATE, "the program changed \"%.*s\", but so did something else while it ran",
                   NC_FMT(change->path));
}

static nacre_status give_back(nacre_sandbox *sandbox, void *user, nacre_error *err) {
    delivery *self = user;
    nacre_status status = list(&self->now, sandbox, self->copy->most, err);
    for (size_t i = 0; status == NACRE_OK && i < self->changes->count; i++) {
        const nc_exec_entry *change = &self->changes->entries[i];
        self->entries[i] = (nacre_entry){change->kind, change->mode, change->path, change->mtime_ns, change->data};
        status = check_unchanged(self, change, sandbox, err);
    }
    if (status != NACRE_OK) return status;
    status = nacre_tree_apply(sandbox, NC_LIT(WORKSPACE), self->entries, self->changes->count, err);
    self->copy->may_be_torn = status == NACRE_ESYSTEM || status == NACRE_ENOMEM;
    return status;
}

nacre_status nc_exec_give_back(nacre_call *call, nc_exec_copy *copy, const nc_exec_tree *changes, nacre_error *err) {
    if (changes->count == 0) return NACRE_OK;
    delivery self = {copy, changes, .entries = nc_alloc(NULL, changes->count * sizeof *self.entries)};
    nacre_status status = self.entries ? nacre_call_visit(call, give_back, &self, err) : nc_out_of_memory(err);
    nc_free(NULL, self.entries);
    nc_exec_tree_dispose(&self.now);
    return status;
}
