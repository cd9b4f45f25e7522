#include "exec/tree.h"

#include <inttypes.h>
#include <stdlib.h>

bool nc_exec_tree_add(nc_exec_tree *tree, nc_exec_entry entry) {
    entry.path = nc_arena_copy(&tree->arena, entry.path);
    entry.data = nc_arena_copy(&tree->arena, entry.data);
    if (!entry.path.ptr || !entry.data.ptr ||
        !nc_reserve(NULL, (void *)&tree->entries, &tree->capacity, tree->count + 1, sizeof entry))
        return false;
    tree->entries[tree->count++] = entry;
    return true;
}

static int by_path(const void *a, const void *b) {
    return nc_str_cmp(((const nc_exec_entry *)a)->path, ((const nc_exec_entry *)b)->path);
}

void nc_exec_tree_sort(nc_exec_tree *tree) {
    if (tree->count) qsort(tree->entries, tree->count, sizeof *tree->entries, by_path);
}

nc_exec_entry *nc_exec_tree_find(const nc_exec_tree *tree, nacre_str path) {
    nc_exec_entry wanted = {path};
    return tree->count ? bsearch(&wanted, tree->entries, tree->count, sizeof wanted, by_path) : NULL;
}

void nc_exec_tree_dispose(nc_exec_tree *tree) {
    nc_arena_dispose(&tree->arena);
    nc_free(NULL, tree->entries);
    *tree = (nc_exec_tree){0};
}

nacre_status nc_exec_quota_add(nc_exec_quota *used, nc_exec_quota most, int64_t bytes, nacre_error *err) {
    if (used->count >= most.count)
        return nc_fail(err, NACRE_ELIMIT, "the workspace has more than %" PRId64 " entries (limit file_count)",
                       most.count);
    if (bytes > most.bytes - used->bytes)
        return nc_fail(err, NACRE_ELIMIT, "the workspace has more than %" PRId64 " MiB (limit files_mb)",
                       most.bytes >> 20);
    used->count++;
    used->bytes += bytes;
    return NACRE_OK;
}
