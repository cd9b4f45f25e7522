#include "base/error.h"
#include "kernel/fs/host.h"
#include "kernel/fs/image.h"

static nc_buf *out_of(const nc_image_writer *image) { return &image->out->description; }

static void put_mounts(const nc_image_writer *image, const nc_node *top) {
    const nc_fs *fs = image->fs;
    nc_buf *out = out_of(image);
    nc_put_number(out, fs->mounts ? fs->mounts->device - fs->memory.device : 0);
    for (const nc_mount *mount = fs->mounts; mount; mount = mount->next) {
        nc_put_text(out, nacre_cstr(mount->path));
        nc_put_number(out, mount->mode);
        nc_put_number(out, mount->is_sealed || image->seals);
        bool is_top = top && top->mount == mount && top->origin;
        nc_put_number(out, is_top ? nc_origin_depth(top->origin) : mount->hidden_depth);
    }
}

static void put_origin_path(nc_buf *out, const nc_origin *origin) {
    size_t length = 0;
    for (const nc_origin *at = origin; at->parent; at = at->parent) length += strlen(at->name) + 1;
    nc_put_number(out, length);
    char *start = nc_buf_extend(out, length);
    for (const nc_origin *at = origin; start && at->parent; at = at->parent) {
        start[--length] = '/';
        length -= strlen(at->name);
        memcpy(start + length, at->name, strlen(at->name));
    }
}

/* `entry` is NULL if the node will not lie in the directory that it is in now. */
static void put_origin(nc_buf *out, const nc_origin *origin, const nc_entry *entry) {
    if (!origin) {
        nc_put_number(out, NC_ORIGIN_NONE);
    } else if (entry && origin->parent && origin->parent == entry->directory->origin &&
               strcmp(origin->name, entry->name) == 0) {
        nc_put_number(out, NC_ORIGIN_IN_PLACE);
    } else {
        nc_put_number(out, NC_ORIGIN_BY_PATH);
        put_origin_path(out, origin);
    }
}

static void put_content(const nc_image_writer *image, nc_content *content) {
    nc_snapshot *snapshot = image->out;
    if (nc_reserve(NULL, (void *)&snapshot->contents, &snapshot->capacity, snapshot->count + 1, sizeof *content) &&
        nc_content_share(&snapshot->contents[snapshot->count], content))
        snapshot->count++;
    else
        snapshot->description.status = NACRE_ENOMEM;
}

static void put_new_node(const nc_image_writer *image, nc_node *node, const nc_mount *mount) {
    nc_buf *out = out_of(image);
    bool is_sealed_memory = mount == &image->fs->sealed || (mount == &image->fs->memory && image->seals);
    node->mark = ++image->fs->last_mark;
    nc_put_number(out, NC_NODE_NEW);
    nc_put_number(out, is_sealed_memory ? NC_SEALED_MEMORY : mount->device);
    nc_put_number(out, node->charge != 0);
    nc_put_stat(out, &node->stat);
    if (node->stat.type == NC_TYPE_SYMLINK) nc_put_text(out, nc_link_target(node));
    if (node->stat.type == NC_TYPE_FILE && !node->origin) put_content(image, &node->content);
}

static bool put_known_node(const nc_image_writer *image, const nc_node *node) {
    if (node && node->mark < image->first_mark) return false;
    nc_put_number(out_of(image), node ? NC_NODE_FIRST + node->mark - image->first_mark : NC_NODE_NONE);
    return true;
}

static void put_entry(const nc_image_writer *image, const nc_entry *entry) {
    nc_buf *out = out_of(image);
    nc_put_text(out, entry->branch.key);
    nc_put_number(out, entry->is_kept * NC_NAME_KEPT | entry->is_counted * NC_NAME_COUNTED |
                           entry->covers * NC_NAME_COVERS | entry->is_fixed * NC_NAME_FIXED |
                           (entry->charge != 0) * NC_NAME_CHARGED);
    if (put_known_node(image, entry->node)) return;
    put_new_node(image, entry->node, entry->node->mount);
    put_origin(out, entry->node->origin, entry);
}

/* Each release has its own layout. Of that, only the plain directories are written, for what lies beneath them. */
static bool is_left_out(const nc_image_writer *image, const nc_entry *entry) {
    const nc_node *node = entry->node;
    if (!node) return false;
    if (node->mount == &image->fs->system) return !nc_is_directory(node) || node->source;
    return image->seals && entry->directory == image->fs->root && node != image->fs->workspace &&
           node->mount == &image->fs->memory;
}

/* A directory's entries follow it, and end with an empty name. */
static void put_entries(const nc_image_writer *image, const nc_node *top) {
    nacre_str last = NC_LIT("");
    for (const nc_node *at = top;;) {
        nc_branch *branch = nc_tree_after(at->entries, last);
        if (!branch) {
            nc_put_text(out_of(image), NC_LIT(""));
            if (at == top) return;
            last = at->names->branch.key;
            at = at->names->directory;
            continue;
        }
        const nc_entry *entry = NC_CONTAINER(branch, nc_entry, branch);
        last = branch->key;
        if (is_left_out(image, entry)) continue;
        put_entry(image, entry);
        if (!entry->node || !nc_is_directory(entry->node)) continue;
        at = entry->node;
        last = NC_LIT("");
    }
}

static void put_as_workspace(const nc_image_writer *image, nc_node *top) {
    nc_buf *out = out_of(image);
    nc_put_text(out, NC_LIT("workspace"));
    nc_put_number(out, NC_NAME_KEPT | NC_NAME_FIXED);
    put_new_node(image, top, top->mount);
    put_origin(out, top->origin, NULL);
    put_entries(image, top);
    nc_put_text(out, NC_LIT(""));
}

static void put_all(const nc_image_writer *image, nc_node *top, bool is_whole) {
    const nc_fs *fs = image->fs;
    nc_buf *out = out_of(image);
    nc_put_signed(out, fs->root->stat.mtime);
    nc_put_number(out, fs->last_inode);
    nc_put_number(out, is_whole ? (uint64_t)fs->most_bytes : 0);
    nc_put_number(out, is_whole ? (uint64_t)fs->used_on_host.bytes : 0);
    nc_put_number(out, is_whole ? (uint64_t)fs->used_on_host.count : 0);
    put_mounts(image, top);
    if (top)
        put_as_workspace(image, top);
    else
        put_entries(image, fs->root);
    if (is_whole) nc_changes_put(out, fs);
    nc_put_text(out, NC_LIT(""));
}

static nacre_status find_top(nc_place *out, nc_fs *fs, nacre_str folder, nacre_error *err) {
    if (folder.len >= NC_PATH_MAX || nc_str_has(folder, 0))
        return nc_fail(err, NACRE_EINVAL, "a path must be shorter than %d bytes and have no NUL", NC_PATH_MAX);
    int64_t problem = nc_walk_to_node(out, fs, folder, NC_FOLLOW_NEVER);
    if (problem == -NC_ENOMEM) return nc_out_of_memory(err);
    if (problem || !nc_is_directory(out->node))
        return nc_fail(err, NACRE_ENOTFOUND, "cannot give a child \"%.*s\": there is no such folder", NC_FMT(folder));
    if (out->node->mount == &fs->system)
        return nc_fail(err, NACRE_EINVAL, "cannot give a child \"%.*s\": name a folder in /workspace, /tmp or a mount",
                       NC_FMT(folder));
    return NACRE_OK;
}

nacre_status nc_image_write(nc_image_writer *image, nc_kernel *kernel, const nc_view *view, nacre_error *err) {
    bool has_files = kernel->fs || (view && (view->folder.len || view->is_read_only));
    nc_put_number(out_of(image), has_files);
    if (!has_files) return NACRE_OK;
    if (nc_fs_begin(&image->fs, kernel, NULL) != 0) return nc_out_of_memory(err);
    nc_fs *fs = image->fs;
    image->first_mark = fs->last_mark + 1;
    image->seals = view && view->is_read_only;
    nc_place top = {0};
    fs->follows_no_link = true; /* A script could have pointed one at what the child must not see. */
    nacre_status status = view && view->folder.len ? find_top(&top, fs, view->folder, err) : NACRE_OK;
    fs->follows_no_link = false;
    if (status == NACRE_OK) put_all(image, top.node, !view);
    nc_place_release(fs, &top);
    nc_fs_end(fs, 0);
    return status;
}

static void put_path(const nc_image_writer *image, const nc_node *node) {
    nc_buf path = nc_buf_make(NULL, SIZE_MAX);
    if (node->names) nc_node_path(&path, image->fs, node->names->directory, node->names->branch.key);
    nc_put_number(out_of(image), NC_NODE_BY_PATH);
    nc_put_text(out_of(image), node == image->fs->root ? NC_LIT("/") : nc_buf_str(&path));
    if (path.status != NACRE_OK) out_of(image)->status = path.status;
    nc_buf_dispose(&path);
}

/* What is not in the tree is part of the layout, or has been removed. The host's removed files cannot be had again. */
void nc_image_put_node(nc_image_writer *image, nc_node *node) {
    if (put_known_node(image, node)) return;
    if (node->mount == &image->fs->system)
        put_path(image, node);
    else if (node->origin && !nc_is_directory(node))
        put_known_node(image, NULL);
    else
        put_new_node(image, node, &image->fs->memory);
}

void nc_image_put_file(nc_image_writer *image, nc_file *file) {
    int64_t position;
    nc_image_put_node(image, nc_open_file_node(&position, file));
    nc_put_number(out_of(image), file->flags);
    nc_put_number(out_of(image), (uint64_t)position);
}
