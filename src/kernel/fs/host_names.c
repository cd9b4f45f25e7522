/* Changing names and attributes in an rw mount. Other programs will follow the links that are left there, so none may
 * be made to point out of it, whether by making it or by moving it. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "kernel/fs/host.h"

enum { PLAIN_BITS = 0777, STEPS_PER_CHANGE = 4096 };

static int64_t outcome(nc_fs *fs, int result) {
    int64_t problem = result == 0 ? 0 : nc_host_error();
    nc_meter_spend(fs->meter, STEPS_PER_CHANGE);
    return problem;
}

/* A child's links must stay inside the part that it sees. */
size_t nc_host_depth(const nc_node *directory) {
    size_t depth = nc_origin_depth(directory->origin);
    return depth - NC_MIN(depth, directory->mount->hidden_depth);
}

/* A ".." after a name could go anywhere, since that name may be a link. */
bool nc_host_leads_out(nacre_str target, size_t depth) {
    if (target.ptr[0] == '/') return true;
    bool has_descended = false;
    for (nacre_str name; nc_str_split(&name, &target, '/');) {
        if (!nc_str_is(name, ".."))
            has_descended |= name.len && !nc_str_is(name, ".");
        else if (has_descended || depth-- == 0)
            return true;
    }
    return false;
}

/* The context is the depth that the visited directory is about to have. Absolute links stay what they were. */
static int64_t check_moved_link(nc_fs *fs, const nc_visitor *visitor, nc_node *directory, nc_item item, nacre_str path,
                                size_t depth) {
    (void)path;
    if (item.type != NC_TYPE_SYMLINK) return 0;
    nc_entry *entry;
    int64_t problem = nc_entry_find(&entry, fs, directory, item.name.ptr);
    if (!entry) return problem;
    nc_node *link = entry->node;
    if (link->stat.type == NC_TYPE_SYMLINK && link->target[0] != '/' &&
        nc_host_leads_out(nc_link_target(link), *(const size_t *)visitor->context + depth))
        problem = -NC_EPERM;
    nc_node_release(fs, link);
    return problem;
}

static int64_t check_move(nc_fs *fs, const nc_place *from, const nc_place *to) {
    size_t depth = nc_host_depth(to->directory);
    if (from->node->stat.type == NC_TYPE_SYMLINK)
        return nc_host_leads_out(nc_link_target(from->node), depth) ? -NC_EPERM : 0;
    if (!nc_is_directory(from->node) || depth >= nc_host_depth(from->directory)) return 0;
    depth++;
    return nc_visit(fs, from->node, &(nc_visitor){check_moved_link, &depth});
}

/* Makes a directory, a link to `target`, or another name for `from`. */
static int64_t make_on_host(nc_fs *fs, const nc_place *place, uint32_t mode, const char *target, const nc_place *from) {
    int64_t source = from ? nc_host_directory(fs, from->directory->origin) : 0;
    int64_t directory = source < 0 ? source : nc_host_directory(fs, place->directory->origin);
    if (directory < 0) return directory;
    if (from) return outcome(fs, linkat((int)source, from->name, (int)directory, place->name, 0));
    if (target) return outcome(fs, symlinkat(target, (int)directory, place->name));
    return outcome(fs, mkdirat((int)directory, place->name, mode & PLAIN_BITS));
}

static int64_t make(nc_fs *fs, const nc_place *place, uint32_t mode, const char *target, const nc_place *from) {
    uint32_t type = from || target ? NC_TYPE_FILE : NC_TYPE_DIRECTORY;
    int64_t problem = nc_host_charge_name(fs, type);
    if (!problem && (problem = NC_ON_HOST(fs, make_on_host(fs, place, mode, target, from))) != 0)
        nc_host_refund_name(fs, type);
    return problem;
}

int64_t nc_host_mkdir(nc_fs *fs, const nc_place *place, uint32_t mode) { return make(fs, place, mode, NULL, NULL); }

int64_t nc_host_symlink(nc_fs *fs, const nc_place *place, nacre_str target) {
    char ended[NC_PATH_MAX]; /* No NUL need follow the target, and the host must get only what was checked. */
    if (target.len >= sizeof ended) return -NC_ENAMETOOLONG;
    if (nc_host_leads_out(target, nc_host_depth(place->directory))) return -NC_EPERM;
    *(char *)mempcpy(ended, target.ptr, target.len) = 0;
    return make(fs, place, 0, ended, NULL);
}

int64_t nc_host_link(nc_fs *fs, const nc_place *from, const nc_place *to) {
    const nc_stat *stat = &from->node->stat;
    if ((stat->type != NC_TYPE_FILE && stat->type != NC_TYPE_SYMLINK) || (stat->mode & (S_ISUID | S_ISGID)))
        return -NC_EPERM;
    int64_t problem = check_move(fs, from, to);
    return problem ? problem : make(fs, to, 0, NULL, from);
}

static int64_t remove_on_host(nc_fs *fs, const nc_place *place) {
    int64_t directory = nc_host_directory(fs, place->directory->origin);
    if (directory < 0) return directory;
    return outcome(fs, unlinkat((int)directory, place->name, nc_is_directory(place->node) ? AT_REMOVEDIR : 0));
}

int64_t nc_host_remove(nc_fs *fs, const nc_place *place) {
    int64_t problem = NC_ON_HOST(fs, remove_on_host(fs, place));
    if (problem) return problem;
    nc_host_refund_removed(fs, place->node);
    nc_entry_clear(fs, place->entry);
    return 0;
}

static int64_t rename_on_host(nc_fs *fs, const nc_place *from, const nc_place *to) {
    int64_t source = nc_host_directory(fs, from->directory->origin);
    int64_t target = source < 0 ? source : nc_host_directory(fs, to->directory->origin);
    return target < 0 ? target : outcome(fs, renameat((int)source, from->name, (int)target, to->name));
}

/* The node may be open or a working folder, so it moves too, and all beneath it follows its origin. */
int64_t nc_host_rename(nc_fs *fs, const nc_place *from, const nc_place *to) {
    int64_t problem = check_move(fs, from, to);
    if (problem) return problem;
    nc_origin *moved = nc_origin_new(fs, to->directory->mount, to->directory->origin, to->name);
    nc_entry *entry = moved ? nc_entry_get(fs, to->directory, nacre_cstr(to->name)) : NULL;
    problem = entry ? NC_ON_HOST(fs, rename_on_host(fs, from, to)) : -NC_ENOMEM;
    if (!problem) {
        if (to->node) nc_host_refund_removed(fs, to->node);
        nc_origin *origin = from->node->origin, before = *origin;
        origin->parent = moved->parent;
        origin->name = moved->name;
        moved->parent = before.parent;
        moved->name = before.name;
        nc_entry_attach(entry, from->node);
        nc_entry_clear(fs, from->entry);
    } else if (entry && !entry->node) {
        nc_entry_clear(fs, entry);
    }
    nc_origin_release(fs, moved);
    return problem;
}

/* Without /proc, only what can be opened for reading can be changed without following a link. */
static int64_t chmod_by_opening(nc_fs *fs, const nc_node *node, int pinned, uint32_t mode) {
    int64_t fd = nc_is_directory(node) ? openat(pinned, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                                       : nc_host_open_regular(fs, node->origin, O_RDONLY);
    if (fd < 0) return -NC_EACCES;
    int64_t problem = outcome(fs, fchmod((int)fd, mode));
    close((int)fd);
    return problem;
}

static int64_t chmod_on_host(nc_fs *fs, const nc_node *node, uint32_t mode) {
    struct stat info;
    int64_t pinned = nc_host_pin(&info, fs, node->origin), problem = -NC_EPERM;
    if (pinned < 0) return pinned;
    if (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)) {
        char path[48];
        (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%d", (int)pinned);
        problem = fs->avoids_proc ? -NC_ENOENT : outcome(fs, chmod(path, mode & PLAIN_BITS));
        if (problem == -NC_ENOENT) problem = chmod_by_opening(fs, node, (int)pinned, mode & PLAIN_BITS);
    }
    close((int)pinned);
    return problem;
}

int64_t nc_host_chmod(nc_fs *fs, const nc_node *node, uint32_t mode) {
    return NC_ON_HOST(fs, chmod_on_host(fs, node, mode));
}

static struct timespec host_time(int64_t time) {
    if (time == NC_TIME_KEEP) return (struct timespec){.tv_nsec = UTIME_OMIT};
    if (time == NC_TIME_NOW) return (struct timespec){.tv_nsec = UTIME_NOW};
    int64_t fraction = time % NC_SECOND;
    return (struct timespec){time / NC_SECOND - (fraction < 0), fraction < 0 ? fraction + NC_SECOND : fraction};
}

static int64_t utimes_on_host(nc_fs *fs, nc_origin *origin, int64_t atime, int64_t mtime) {
    int64_t directory = nc_host_directory(fs, origin->parent ? origin->parent : origin);
    if (directory < 0) return directory;
    const struct timespec times[] = {host_time(atime), host_time(mtime)};
    return outcome(fs, utimensat((int)directory, origin->name, times, AT_SYMLINK_NOFOLLOW));
}

int64_t nc_host_utimes(nc_fs *fs, const nc_node *node, int64_t atime, int64_t mtime) {
    return NC_ON_HOST(fs, utimes_on_host(fs, node->origin, atime, mtime));
}
