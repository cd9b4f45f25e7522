/* Nodes and their names. A borrowed node has one name, and every entry above a kept one is kept. */
#include "kernel/fs/host.h"

enum { MALLOC_OVERHEAD = 32, STEPS_PER_NAME = 16, STEPS_PER_LEVEL = 4, DIRECTORY_SIZE = 4096 };

static nc_entry *entry_of(nc_branch *branch) { return branch ? NC_CONTAINER(branch, nc_entry, branch) : NULL; }

nc_node *nc_node_new(nc_fs *fs, nc_mount *mount, uint32_t type, uint32_t mode, nacre_str target) {
    nc_node *node = nc_alloc(&fs->heap, sizeof *node + target.len);
    if (!node) return NULL;
    node->stat = (nc_stat){type, mode, type == NC_TYPE_DIRECTORY ? 2 : 1};
    node->stat.size = (int64_t)target.len;
    node->mount = mount;
    node->users = 1;
    node->checked_in = fs->operation;
    if (target.len) memcpy(node->target, target.ptr, target.len);
    return node;
}

void nc_node_number(nc_fs *fs, nc_node *node) { node->stat.inode = ++fs->last_inode * 2 + 1; }

void nc_node_touch(const nc_fs *fs, nc_node *node) { node->stat.mtime = node->stat.ctime = nc_fs_now(fs); }

nc_node *nc_node_hold(nc_node *node) {
    if (node) node->users++;
    return node;
}

static void free_node(nc_fs *fs, nc_node *node) {
    nc_content_discard(fs, &node->content);
    nc_origin_release(fs, node->origin);
    nc_fs_refund(fs, (int64_t)node->charge, 0);
    nc_free(&fs->heap, node);
}

static void free_entry(nc_fs *fs, nc_entry *entry) {
    nc_fs_refund(fs, (int64_t)entry->charge, entry->is_counted);
    nc_free(&fs->heap, entry);
}

void nc_node_release(nc_fs *fs, nc_node *node) {
    while (node && --node->users == 0) {
        nc_entry *entry = node->names;
        if (entry && entry->is_kept) return;
        free_node(fs, node);
        if (!entry) return;
        node = entry->directory;
        nc_tree_remove(&node->entries, &entry->branch);
        free_entry(fs, entry);
    }
}

size_t nc_entry_cost(nacre_str name) { return sizeof(nc_entry) + name.len + MALLOC_OVERHEAD; }

nc_entry *nc_entry_get(nc_fs *fs, nc_node *directory, nacre_str name) {
    nc_entry *entry = entry_of(nc_tree_find(directory->entries, name));
    if (entry) return entry;
    entry = nc_alloc(&fs->heap, sizeof *entry + name.len + 1);
    if (!entry) return NULL;
    if (name.len) memcpy(entry->name, name.ptr, name.len);
    entry->branch.key = (nacre_str){entry->name, name.len};
    entry->directory = nc_node_hold(directory);
    nc_tree_insert(&directory->entries, &entry->branch);
    return entry;
}

static void detach(nc_fs *fs, nc_entry *entry) {
    nc_node *node = nc_node_hold(entry->node);
    if (!node) return;
    *entry->name_link = entry->next_name;
    if (entry->next_name) entry->next_name->name_link = entry->name_link;
    entry->node = NULL;
    nc_node_release(fs, node);
}

/* What the entry named before must be in use, or else it would have been dropped. */
void nc_entry_attach(nc_entry *entry, nc_node *node) {
    if (entry->node) {
        *entry->name_link = entry->next_name;
        if (entry->next_name) entry->next_name->name_link = entry->name_link;
    }
    entry->node = node;
    entry->next_name = node->names;
    entry->name_link = &node->names;
    if (node->names) node->names->name_link = &entry->next_name;
    node->names = entry;
}

void nc_entry_clear(nc_fs *fs, nc_entry *entry) {
    detach(fs, entry);
    nc_fs_refund(fs, 0, entry->is_counted);
    entry->is_counted = false;
    if (entry->is_kept && entry->covers) return;
    nc_node *directory = entry->directory;
    nc_tree_remove(&directory->entries, &entry->branch);
    free_entry(fs, entry);
    nc_node_release(fs, directory);
}

void nc_node_empty(nc_fs *fs, nc_node *directory) {
    for (nc_node *at = directory;;) {
        nc_entry *entry = entry_of(nc_tree_pop(&at->entries));
        if (entry && entry->node && entry->node->entries) {
            at = entry->node;
            continue;
        }
        if (!entry && at == directory) return;
        if (!entry) entry = at->names;
        at = entry->directory;
        at->users--;
        detach(fs, entry);
        free_entry(fs, entry);
    }
}

size_t nc_node_cost(const nc_node *node) {
    return sizeof *node + MALLOC_OVERHEAD + (node->stat.type == NC_TYPE_SYMLINK ? (size_t)node->stat.size : 0);
}

static void mark_kept(nc_fs *fs, nc_node *node) {
    node->is_kept = true;
    node->charge = nc_node_cost(node);
    if (nc_is_directory(node) || node->stat.links < 2) return;
    node->stat.links = 1; /* It parts from its other names on the host. */
    nc_node_number(fs, node);
}

int64_t nc_node_keep(nc_fs *fs, nc_node *node) {
    size_t cost = 0, levels = 0;
    const nc_node *top = node;
    for (; top && !top->is_kept; top = nc_parent_of(top), levels++)
        cost += nc_node_cost(top) + (top->names ? nc_entry_cost(top->names->branch.key) : 0);
    if (levels == 0) return 0;
    if (!top && nc_is_directory(node)) return -NC_ENOENT;
    if (!top) { /* It has lost its place on the host, and lasts only while it is open. */
        cost = nc_node_cost(node);
        levels = 0;
    }
    int64_t problem = nc_fs_overdraw(fs, (int64_t)cost);
    if (problem) return problem;
    if (!top) mark_kept(fs, node);
    for (; levels-- && node && node->names; node = nc_parent_of(node)) {
        mark_kept(fs, node);
        node->names->is_kept = true;
        node->names->charge = nc_entry_cost(node->names->branch.key);
    }
    return 0;
}

int64_t nc_node_stat(nc_stat *out, nc_fs *fs, nc_node *node) {
    if (node->device == NC_DEVICE_DESCRIPTOR) {
        nc_file *file = nc_layout_descriptor(fs, node);
        *out = (nc_stat){.type = NC_TYPE_PIPE, .mode = 0600, .links = 1};
        return file && file->ops->stat ? file->ops->stat(fs->kernel, file, out) : 0;
    }
    if (node->origin && node->names && node->checked_in != fs->operation) nc_host_refresh(fs, node);
    *out = node->stat;
    out->device = node->mount->device;
    if (out->type == NC_TYPE_FILE && !node->origin) out->size = node->content.size;
    if (out->type == NC_TYPE_DIRECTORY) out->size = DIRECTORY_SIZE; /* as on a disk */
    /* One says that the count of subdirectories is not known. */
    if (out->type == NC_TYPE_DIRECTORY && node->source && node->is_kept) out->links = 1;
    if (!node->names && node != fs->root) out->links = 0;
    return 0;
}

int64_t nc_node_path(nc_buf *out, nc_fs *fs, const nc_node *directory, nacre_str name) {
    size_t length = name.len ? name.len + 1 : 0;
    for (const nc_node *at = directory; at != fs->root; at = at->names->directory) {
        if (!at->names) return -NC_ENOENT;
        if (!nc_meter_spend(fs->meter, STEPS_PER_LEVEL + at->names->branch.key.len / 8)) return -NC_ECANCELED;
        length += at->names->branch.key.len + 1;
    }
    char *start = nc_buf_extend(out, NC_MAX(length, 1));
    if (!start) return -NC_ENOMEM;
    *start = '/';
    for (const nc_node *at = directory; length;) {
        if (name.len) {
            length -= name.len + 1;
            start[length] = '/';
            memcpy(start + length + 1, name.ptr, name.len);
        }
        if (!at->names) break;
        name = at->names->branch.key;
        at = at->names->directory;
    }
    return 0;
}

/* A replay begins and ends at other places than the run did, so the journal has the verdict. */
static bool is_same(const nc_fs *fs, const nc_node *before, const nc_node *now) {
    if (before->stat.type != now->stat.type || before->is_kept) return false;
    bool is_doubted = before->checked_in < fs->doubted_in && before->stat.type != NC_TYPE_SYMLINK;
    bool matches = is_doubted || before->stat.inode == now->stat.inode;
    return before->origin ? nc_door_result(nc_fs_door(fs), 1, matches) > 0 : matches;
}

/* Asks the source. `*entry` is what was borrowed under that name before, if it is still in use. */
static int64_t borrow(nc_entry **entry, nc_fs *fs, nc_node *directory, const char *name) {
    nc_node *found = NULL;
    int64_t problem = directory->source->find(&found, fs, directory, name);
    if (problem && problem != -NC_ENOENT) return problem;
    if (*entry && found && is_same(fs, (*entry)->node, found)) {
        nc_node *node = nc_node_hold((*entry)->node);
        if (node->stat.type == NC_TYPE_SYMLINK) found->stat.size = node->stat.size; /* of the target that it has */
        node->stat = found->stat;
        node->checked_in = fs->operation;
        nc_node_release(fs, found);
        return 0;
    }
    if (*entry) nc_entry_clear(fs, *entry);
    *entry = found ? nc_entry_get(fs, directory, nacre_cstr(name)) : NULL;
    if (!*entry) {
        nc_node_release(fs, found);
        return found ? -NC_ENOMEM : 0;
    }
    (*entry)->covers = true;
    nc_entry_attach(*entry, found);
    return 0;
}

int64_t nc_entry_find(nc_entry **out, nc_fs *fs, nc_node *directory, const char *name) {
    *out = NULL;
    nacre_str key = nacre_cstr(name);
    if (!nc_meter_spend(fs->meter, STEPS_PER_NAME + key.len / 4)) return -NC_ECANCELED;
    nc_entry *entry = entry_of(nc_tree_find(directory->entries, key));
    if (entry && entry->is_kept) {
        if (nc_node_hold(entry->node)) *out = entry;
        return 0;
    }
    if (!directory->source || !directory->names) return 0;
    int64_t problem = borrow(&entry, fs, directory, name);
    if (!problem) *out = entry;
    return problem;
}
