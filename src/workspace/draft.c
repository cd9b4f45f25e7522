/* A draft is the paths at which a sandbox differs from its revision, each with a NUL, after a hash of what the revision
 * has there. It can be laid over any revision that has the same. Here `is_carried` marks a record that a draft names.
 */
#include "workspace/checkout.h"
#include "workspace/workspace.h"

static const nc_record *find_loaded(const nc_revision *revision, nacre_str path) {
    const nc_record *record = nc_revision_find(revision, path);
    return record && record->is_chosen ? record : NULL;
}

/* A folder's time changes with whatever is in it, so it does not count. */
static bool is_same(const nc_record *a, const nc_record *b) {
    if (!a || !b) return a == b;
    return a->kind == NACRE_ENTRY_FOLDER ? b->kind == a->kind && b->mode == a->mode : nc_record_eq(a, b);
}

static bool next_path(nacre_str *path, nacre_str *paths) { return nc_str_split(path, paths, 0) && path->len; }

static nc_hash hash_beneath(const nc_revision *revision, nacre_str paths) {
    nc_sha256 hash = nc_sha256_start();
    for (nacre_str path; next_path(&path, &paths);) {
        const nc_record *record = find_loaded(revision, path);
        uint64_t numbers[] = {record ? record->kind + 1 : 0, record ? record->mode : 0,
                              record ? record->target.len : 0};
        for (size_t i = 0; i < NC_COUNT(numbers); i++)
            nc_sha256_add(&hash, (nacre_str){(char[]){(char)numbers[i], (char)(numbers[i] >> 8)}, 2});
        if (!record) continue;
        nc_sha256_add(&hash, (nacre_str){(const char *)record->blob.hash.bytes, sizeof record->blob.hash});
        nc_sha256_add(&hash, record->target);
    }
    nc_hash sum;
    nc_sha256_finish(sum.bytes, &hash);
    return sum;
}

static void carry(nc_revision *revision, nacre_str paths) {
    for (size_t i = 0; i < revision->count; i++) revision->records[i].is_carried = false;
    for (nacre_str path; next_path(&path, &paths);) {
        const nc_record *record = nc_revision_find(revision, path);
        if (record) revision->records[record - revision->records].is_carried = true;
    }
}

/* Gives NACRE_EINVAL if the sandbox's part and the revision's make no tree together. */
static nacre_status check_union(const nc_revision *tree, const nc_revision *loaded) {
    nc_revision both = {0};
    nacre_status status = NACRE_OK;
    for (size_t i = 0, j = 0; status == NACRE_OK;) {
        while (i < tree->count && !tree->records[i].is_carried) i++;
        while (j < loaded->count && (loaded->records[j].is_carried || !loaded->records[j].is_chosen)) j++;
        if (i == tree->count && j == loaded->count) break;
        bool is_own =
            j == loaded->count || (i < tree->count && nc_path_cmp(tree->records[i].path, loaded->records[j].path) < 0);
        status = nc_revision_add(&both, is_own ? &tree->records[i++] : &loaded->records[j++], NULL);
    }
    if (status == NACRE_OK) status = nc_revision_check(&both, (nc_tree_limits){NACRE_UNLIMITED, NACRE_UNLIMITED}, NULL);
    nc_revision_dispose(&both);
    return status;
}

static nacre_status weigh(bool *is_lost, nc_revision *tree, nc_revision *loaded, nacre_str draft, nacre_error *err) {
    nacre_str paths = draft.len > sizeof(nc_hash) ? nc_str_from(draft, sizeof(nc_hash)) : NC_LIT("");
    carry(tree, paths);
    carry(loaded, paths);
    if (paths.len == 0) return NACRE_OK;
    nc_hash sum = hash_beneath(loaded, paths);
    nacre_status status = memcmp(&sum, draft.ptr, sizeof sum) == 0 ? check_union(tree, loaded) : NACRE_EINVAL;
    if (status != NACRE_EINVAL) return status == NACRE_OK ? status : nc_out_of_memory(err);
    carry(tree, NC_LIT(""));
    carry(loaded, NC_LIT(""));
    for (nacre_str path; next_path(&path, &paths);)
        *is_lost |= !is_same(nc_revision_find(tree, path), find_loaded(loaded, path));
    return NACRE_OK;
}

static nacre_status replace(nacre_workspace *self, const nc_revision *tree, bool removes_folders, nacre_error *err) {
    nacre_entry *entries = nc_alloc(NULL, (tree->count + self->loaded.count + 1) * sizeof *entries);
    if (!entries) return nc_out_of_memory(err);
    size_t count = 0;
    for (size_t i = tree->count; i-- > 0;) {
        const nc_record *own = &tree->records[i], *other = find_loaded(&self->loaded, own->path);
        if (!own->is_carried && (!other || other->kind != own->kind) &&
            (removes_folders || own->kind != NACRE_ENTRY_FOLDER))
            entries[count++] = (nacre_entry){NACRE_ENTRY_REMOVED, .path = own->path};
    }
    for (const nc_record *record = self->loaded.records; record && record < self->loaded.records + self->loaded.count;
         record++)
        if (record->is_chosen && !record->is_carried) entries[count++] = nc_workspace_entry(self, record);
    nacre_status status = nacre_tree_apply(self->sandbox, NC_LIT(NC_WORKSPACE_FOLDER), entries, count, err);
    nc_free(NULL, entries);
    return status;
}

nacre_status nc_draft_apply(bool *is_lost, nacre_workspace *self, nacre_str draft, nacre_error *err) {
    nc_revision tree = {0};
    *is_lost = false;
    nacre_status status = nc_workspace_scan(&tree, self, err);
    if (status == NACRE_OK) status = nc_workspace_prepare(self, err);
    if (status == NACRE_OK) status = weigh(is_lost, &tree, &self->loaded, draft, err);
    if (status == NACRE_OK && (status = replace(self, &tree, draft.len > 0, err)) == NACRE_EINVAL && draft.len)
        status = replace(self, &tree, false, err); /* A folder on the way to a mount cannot go. */
    nc_revision_dispose(&tree);
    return status;
}

static void list_changes(nc_buf *paths, const nc_revision *tree, const nc_revision *base) {
    for (size_t i = 0; i < tree->count; i++)
        if (!is_same(&tree->records[i], find_loaded(base, tree->records[i].path)))
            nc_buf_add(paths, (nacre_str){tree->records[i].path.ptr, tree->records[i].path.len + 1});
    for (size_t i = 0; i < base->count; i++)
        if (base->records[i].is_chosen && !nc_revision_find(tree, base->records[i].path))
            nc_buf_add(paths, (nacre_str){base->records[i].path.ptr, base->records[i].path.len + 1});
}

/* The files stay, because a script may have one open. */
static nacre_status hollow(nacre_sandbox *sandbox, const nc_revision *tree, nacre_error *err) {
    nacre_entry *entries = nc_alloc(NULL, (tree->count + 1) * sizeof *entries);
    if (!entries) return nc_out_of_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < tree->count; i++) {
        const nc_record *record = &tree->records[i];
        if (record->blob.size && !record->is_carried)
            entries[count++] = (nacre_entry){NACRE_ENTRY_FILE, record->mode, record->path, record->mtime, NC_LIT("")};
    }
    nacre_status status = nacre_tree_apply(sandbox, NC_LIT(NC_WORKSPACE_FOLDER), entries, count, err);
    nc_free(NULL, entries);
    return status;
}

nacre_status nc_checkout_strip(nc_buf *draft, nacre_workspace *workspace, bool keeps_changes, nacre_error *err) {
    nc_revision tree = {0};
    nc_buf paths = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = nc_workspace_scan(&tree, workspace, err);
    if (keeps_changes) list_changes(&paths, &tree, workspace->base);
    nc_hash sum = hash_beneath(workspace->base, nc_buf_str(&paths));
    nc_buf_add(draft, (nacre_str){(const char *)sum.bytes, sizeof sum});
    nc_buf_add(draft, nc_buf_str(&paths));
    carry(&tree, nc_buf_str(&paths));
    if (status == NACRE_OK)
        status = paths.status || draft->status ? nc_out_of_memory(err) : hollow(workspace->sandbox, &tree, err);
    nc_buf_dispose(&paths);
    nc_revision_dispose(&tree);
    return status;
}
