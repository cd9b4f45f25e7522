/* Making, moving and removing names. The checks come in Linux's order, so that the errors are Linux's, and all that
 * can fail comes before the first change. */
#include "kernel/fs/host.h"

enum { MAY_CHANGE = NC_MAY_WRITE | NC_MAY_SEARCH, STEPS_PER_LEVEL = 2 };

static bool is_file(const nc_node *node) { return node->stat.type == NC_TYPE_FILE; }

static int64_t check_vacant(const nc_place *place, bool allows_slash) {
    if (place->node) return -NC_EEXIST;
    if (place->has_slash && !allows_slash) return -NC_ENOENT;
    if (nc_is_read_only(place->directory)) return -NC_EROFS;
    return place->directory->names ? 0 : -NC_ENOENT;
}

static int64_t check_changeable(const nc_fs *fs, const nc_place *place) {
    return nc_permits(fs, place->directory, MAY_CHANGE) ? 0 : -NC_EACCES;
}

int64_t nc_check_new_name(const nc_fs *fs, const nc_place *place) {
    int64_t problem = check_vacant(place, false);
    return problem ? problem : check_changeable(fs, place);
}

/* Gives the place a kept entry, which is counted if `is_new` says that the sandbox now has one more name. */
static int64_t prepare_entry(nc_fs *fs, nc_place *place, bool is_new) {
    int64_t problem = nc_node_keep(fs, place->node ? place->node : place->directory);
    if (problem || place->node) return problem;
    nacre_str name = nacre_cstr(place->name);
    nc_entry *entry = nc_entry_get(fs, place->directory, name);
    if (!entry) return -NC_ENOMEM;
    size_t cost = entry->is_kept ? 0 : nc_entry_cost(name);
    if ((problem = nc_fs_charge(fs, (int64_t)cost, is_new)) != 0) {
        nc_entry_clear(fs, entry);
        return problem;
    }
    entry->charge += cost;
    entry->is_kept = true;
    entry->is_counted = is_new;
    place->entry = entry;
    return 0;
}

static void enter(const nc_fs *fs, nc_place *place, nc_node *node) {
    nc_entry_attach(place->entry, node);
    place->directory->stat.links += nc_is_directory(node);
    nc_node_touch(fs, place->directory);
    node->stat.ctime = place->directory->stat.ctime;
}

int64_t nc_create_kept(nc_fs *fs, nc_place *place, uint32_t type, uint32_t mode, nacre_str target) {
    nc_node *node = nc_node_new(fs, place->directory->mount, type, mode, target);
    if (!node) return -NC_ENOMEM;
    int64_t problem = nc_fs_charge(fs, (int64_t)nc_node_cost(node), 0);
    if (!problem) node->charge = nc_node_cost(node);
    if (!problem) problem = prepare_entry(fs, place, true);
    if (problem) {
        nc_node_release(fs, node);
        return problem;
    }
    node->is_kept = true;
    nc_node_number(fs, node);
    enter(fs, place, node);
    node->stat.atime = node->stat.mtime = node->stat.ctime;
    place->node = node;
    return 0;
}

int64_t nc_fs_mkdir(nc_fs *fs, nc_place *place, uint32_t mode) {
    int64_t problem = check_vacant(place, true);
    if (!problem) problem = check_changeable(fs, place);
    if (problem) return problem;
    if (nc_writes_through(place->directory)) return nc_host_mkdir(fs, place, mode);
    return nc_create_kept(fs, place, NC_TYPE_DIRECTORY, mode, NC_LIT(""));
}

int64_t nc_fs_symlink(nc_fs *fs, nc_place *place, nacre_str target) {
    int64_t problem = nc_check_new_name(fs, place);
    if (problem) return problem;
    if (nc_writes_through(place->directory)) return nc_host_symlink(fs, place, target);
    return nc_create_kept(fs, place, NC_TYPE_SYMLINK, 0777, target);
}

static int64_t check_link(const nc_fs *fs, const nc_place *from, const nc_place *to) {
    int64_t problem = check_vacant(to, false);
    if (problem) return problem;
    if (from->node->mount != to->directory->mount) return -NC_EXDEV;
    if ((problem = check_changeable(fs, to)) != 0) return problem;
    if (nc_is_directory(from->node)) return -NC_EPERM;
    return from->node->stat.links >= NC_LINKS_MAX ? -NC_EMLINK : 0;
}

int64_t nc_fs_link(nc_fs *fs, nc_place *from, nc_place *to) {
    int64_t problem = check_link(fs, from, to);
    if (!problem && is_file(from->node)) problem = nc_change_note(fs, to->directory, nacre_cstr(to->name), false, true);
    if (problem) return problem;
    if (nc_writes_through(to->directory)) return nc_host_link(fs, from, to);
    if ((problem = nc_node_keep(fs, from->node)) != 0 || (problem = prepare_entry(fs, to, true)) != 0) return problem;
    from->node->stat.links++;
    enter(fs, to, from->node);
    return 0;
}

static int64_t check_empty(nc_fs *fs, nc_node *directory) {
    nc_listing listing = {0};
    nc_item item;
    int64_t found = nc_listing_peek(&item, fs, &listing, directory);
    nc_listing_reset(&listing);
    return found > 0 ? -NC_ENOTEMPTY : found;
}

/* Accounts for the name that the place's node is about to lose. */
static void leave(nc_fs *fs, const nc_place *place) {
    nc_node *node = place->node;
    nc_node_touch(fs, place->directory);
    node->stat.ctime = place->directory->stat.ctime;
    (nc_is_directory(node) ? place->directory : node)->stat.links--;
    if (nc_is_directory(node)) nc_node_empty(fs, node);
}

static int64_t remove_name(nc_fs *fs, nc_place *place) {
    if (nc_writes_through(place->directory)) return nc_host_remove(fs, place);
    int64_t problem = nc_is_directory(place->node) ? check_empty(fs, place->node) : 0;
    if (!problem) problem = nc_node_keep(fs, place->node);
    if (problem) return problem;
    leave(fs, place);
    nc_entry_clear(fs, place->entry);
    return 0;
}

int64_t nc_fs_unlink(nc_fs *fs, nc_place *place) {
    if (place->node && !place->entry) return -NC_EISDIR;
    if (nc_is_read_only(place->directory)) return -NC_EROFS;
    if (!place->node) return -NC_ENOENT;
    if (place->has_slash) return nc_is_directory(place->node) ? -NC_EISDIR : -NC_ENOTDIR;
    int64_t problem = check_changeable(fs, place);
    if (problem) return problem;
    if (nc_is_directory(place->node)) return -NC_EISDIR;
    if (is_file(place->node)) problem = nc_change_note(fs, place->directory, nacre_cstr(place->name), true, false);
    return problem ? problem : remove_name(fs, place);
}

int64_t nc_fs_rmdir(nc_fs *fs, nc_place *place) {
    if (!*place->name) return -NC_EBUSY;
    if (place->node && !place->entry) return place->name[1] ? -NC_ENOTEMPTY : -NC_EINVAL;
    if (nc_is_read_only(place->directory)) return -NC_EROFS;
    if (!place->node) return -NC_ENOENT;
    int64_t problem = check_changeable(fs, place);
    if (problem) return problem;
    if (!nc_is_directory(place->node)) return -NC_ENOTDIR;
    return place->entry->is_fixed ? -NC_EBUSY : remove_name(fs, place);
}

/* Returns `error` if `node` is `top` or lies beneath it. */
static int64_t check_outside(nc_fs *fs, const nc_node *node, const nc_node *top, int64_t error) {
    for (; top && nc_is_directory(top) && node; node = nc_parent_of(node)) {
        if (node == top) return error;
        if (!nc_meter_spend(fs->meter, STEPS_PER_LEVEL)) return -NC_ECANCELED;
    }
    return 0;
}

static int64_t check_rename_paths(nc_fs *fs, const nc_place *from, const nc_place *to) {
    if (from->directory->mount != to->directory->mount) return -NC_EXDEV;
    if ((from->node && !from->entry) || (to->node && !to->entry)) return -NC_EBUSY;
    if (nc_is_read_only(from->directory)) return -NC_EROFS;
    if (!from->node || !to->directory->names) return -NC_ENOENT;
    if (!nc_is_directory(from->node) && (from->has_slash || to->has_slash)) return -NC_ENOTDIR;
    int64_t problem = check_outside(fs, to->directory, from->node, -NC_EINVAL);
    return problem ? problem : check_outside(fs, from->directory, to->node, -NC_ENOTEMPTY);
}

static int64_t check_rename_nodes(nc_fs *fs, const nc_place *from, const nc_place *to) {
    bool moves_directory = nc_is_directory(from->node);
    if (check_changeable(fs, from) || check_changeable(fs, to)) return -NC_EACCES;
    if (to->node && nc_is_directory(to->node) != moves_directory) return moves_directory ? -NC_ENOTDIR : -NC_EISDIR;
    if (moves_directory && from->directory != to->directory && !nc_permits(fs, from->node, NC_MAY_WRITE))
        return -NC_EACCES;
    if (from->entry->is_fixed || (to->node && to->entry->is_fixed)) return -NC_EBUSY;
    return moves_directory && to->node && !nc_writes_through(to->node) ? check_empty(fs, to->node) : 0;
}

static int64_t rename_kept(nc_fs *fs, nc_place *from, nc_place *to) {
    int64_t problem = nc_node_keep(fs, from->node);
    if (!problem) problem = prepare_entry(fs, to, false);
    if (problem) return problem;
    if (to->node) leave(fs, to);
    nc_fs_refund(fs, 0, to->entry->is_counted);
    to->entry->is_counted = from->entry->is_counted;
    from->entry->is_counted = false;
    enter(fs, to, from->node);
    from->directory->stat.links -= nc_is_directory(from->node);
    nc_node_touch(fs, from->directory);
    nc_entry_clear(fs, from->entry);
    return 0;
}

static bool is_same_file(const nc_node *a, const nc_node *b) {
    return a == b || (b && nc_writes_through(a) && a->mount == b->mount && a->stat.inode == b->stat.inode);
}

int64_t nc_fs_rename(nc_fs *fs, nc_place *from, nc_place *to) {
    int64_t problem = check_rename_paths(fs, from, to);
    if (problem || is_same_file(from->node, to->node)) return problem;
    if ((problem = check_rename_nodes(fs, from, to)) != 0 || (problem = nc_change_note_move(fs, from, to)) != 0)
        return problem;
    return nc_writes_through(from->directory) ? nc_host_rename(fs, from, to) : rename_kept(fs, from, to);
}

static int64_t prepare_attributes(nc_fs *fs, nc_node *node) {
    if (nc_is_read_only(node)) return -NC_EROFS;
    if (nc_writes_through(node)) return node->names ? 0 : -NC_ENOENT;
    int64_t problem = nc_node_keep(fs, node);
    if (!problem) node->stat.ctime = nc_fs_now(fs);
    return problem;
}

int64_t nc_fs_chmod(nc_fs *fs, nc_node *node, uint32_t mode) {
    int64_t problem = prepare_attributes(fs, node);
    if (!problem && nc_writes_through(node)) problem = nc_host_chmod(fs, node, mode);
    if (!problem) node->stat.mode = mode;
    return problem;
}

int64_t nc_fs_utimes(nc_fs *fs, nc_node *node, int64_t atime, int64_t mtime) {
    if (atime == NC_TIME_KEEP && mtime == NC_TIME_KEEP) return 0;
    if (node->device != NC_ORDINARY) return 0; /* so that `touch /dev/null` works, as it does on Linux */
    int64_t problem = prepare_attributes(fs, node);
    if (problem) return problem;
    if (nc_writes_through(node)) return nc_host_utimes(fs, node, atime, mtime);
    if (atime != NC_TIME_KEEP) node->stat.atime = atime == NC_TIME_NOW ? node->stat.ctime : atime;
    if (mtime != NC_TIME_KEEP) node->stat.mtime = mtime == NC_TIME_NOW ? node->stat.ctime : mtime;
    return 0;
}
