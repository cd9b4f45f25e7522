#include "sandbox/furnish.h"

#include "kernel/fs/fs.h"
#include "sandbox/sandbox.h"

/* The nodes of the layout are kept for the sandbox's life, so they need no hold. */
static int64_t enter(nc_node **at, nc_fs *fs, nacre_str name, bool may_exist) {
    nc_branch *branch = nc_tree_find((*at)->entries, name);
    if (branch && !may_exist) return -NC_EEXIST;
    *at = branch ? NC_CONTAINER(branch, nc_entry, branch)->node
                 : nc_layout_add(fs, *at, name, NC_TYPE_DIRECTORY, 0755, NC_LIT(""));
    if (!*at) return branch ? -NC_EEXIST : -NC_ENOMEM;
    if ((*at)->mount != &fs->system || !nc_is_directory(*at)) return -NC_EEXIST;
    (*at)->source = NULL;
    return 0;
}

static int64_t add_file(nc_fs *fs, nc_node *folder, nacre_str name, nacre_str data) {
    if (nc_tree_find(folder->entries, name)) return -NC_EEXIST;
    nc_node *file = nc_layout_add(fs, folder, name, NC_TYPE_FILE, 0444, NC_LIT(""));
    if (!file) return -NC_ENOMEM;
    file->content.is_free = true;
    return nc_content_write_all(fs, &file->content, data, 0);
}

static int64_t furnish(nc_fs *fs, nacre_str rest, nacre_str data) {
    nc_node *at = fs->root;
    for (const char *slash; (slash = memchr(rest.ptr, '/', rest.len));) {
        nacre_str name = {rest.ptr, (size_t)(slash - rest.ptr)};
        rest = nc_str_from(rest, name.len + 1);
        int64_t problem = nc_is_name(name) ? enter(&at, fs, name, rest.len > 0) : -NC_EINVAL;
        if (problem) return problem;
        if (rest.len) continue;
        at->mount = &fs->memory;
        return 0;
    }
    return nc_is_name(rest) ? add_file(fs, at, rest, data) : -NC_EINVAL;
}

nacre_status nacre_private_furnish(nacre_sandbox *sandbox, nacre_str path, nacre_str data, nacre_error *err) {
    nc_fs *fs;
    bool is_path = path.len > 1 && path.len < NC_PATH_MAX && path.ptr[0] == '/';
    int64_t problem = is_path ? nc_fs_begin(&fs, &sandbox->kernel, NULL) : -NC_EINVAL;
    if (!problem) problem = nc_fs_end(fs, furnish(fs, nc_str_from(path, 1), data));
    if (problem == -NC_ENOMEM) return nc_out_of_memory(err);
    if (!problem) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "cannot add \"%.*s\" to the layout: %s", NC_FMT(path),
                   problem == -NC_EEXIST ? "something is in the way" : "it is not a plain absolute path");
}
