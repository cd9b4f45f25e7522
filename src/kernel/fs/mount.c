/* Mounting. The directory at the mount's path becomes the host's folder, and it and all above it are fixed in place. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "kernel/fs/host.h"

static nacre_status refuse(nacre_str path, const char *why, nacre_error *err) {
    return nc_fail(err, NACRE_ECONFIG, "cannot mount at \"%.*s\": %s", NC_FMT(path), why);
}

static bool next_name(nacre_str *name, nacre_str *rest) {
    while (nc_str_split(name, rest, '/'))
        if (name->len && !nc_str_is(*name, ".")) return true;
    return false;
}

static nacre_status check_path(nacre_str path, nacre_error *err) {
    if (path.len == 0 || path.ptr[0] != '/') return refuse(path, "give an absolute path, such as /data", err);
    if (path.len >= NC_PATH_MAX || nc_str_has(path, 0)) return refuse(path, "the path is too long or has a NUL", err);
    size_t count = 0;
    for (nacre_str rest = path, name; next_name(&name, &rest); count++) {
        if (nc_str_is(name, "..")) return refuse(path, "write the path without \"..\"", err);
        if (name.len > NC_NAME_MAX) return refuse(path, "a name in it is longer than 255 bytes", err);
        if (count == 0 && (nc_str_is(name, "dev") || nc_str_is(name, "tools")))
            return refuse(path, "/dev and /tools are the sandbox's own", err);
    }
    return count ? NACRE_OK : refuse(path, "the root is the sandbox's own; use a path such as /data", err);
}

static nacre_status open_host(int *out, const char *base, const char *host, nacre_error *err) {
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    bool has_base = base && host[0] != '/';
    int start = has_base ? open(base, flags) : AT_FDCWD;
    *out = start == -1 ? -1 : openat(start, host, flags);
    int error = errno;
    if (start >= 0) close(start);
    if (*out >= 0) return NACRE_OK;
    char room[128];
    return nc_fail(err, NACRE_ECONFIG, "cannot mount \"%.200s\"%s%.160s: %s", host, has_base ? " from " : "",
                   has_base ? base : "",
                   error == ENOTDIR ? "it is not a folder" : strerror_r(error, room, sizeof room));
}

/* Moves `*at` as far down the path as there are directories, and leaves the missing names in `rest`. */
static nacre_status descend(nc_node **at, nacre_str *rest, nc_fs *fs, nacre_str path, nacre_error *err) {
    for (nacre_str after = *rest, name; next_name(&name, &after); *rest = after) {
        char text[NC_NAME_MAX + 1] = {0};
        nc_entry *entry;
        int64_t problem = nc_entry_find(&entry, fs, *at, memcpy(text, name.ptr, name.len));
        if (problem == -NC_ENOMEM) return nc_out_of_memory(err);
        if (problem) return refuse(path, "a folder on the way cannot be read", err);
        if (!entry) return NACRE_OK;
        nc_node_release(fs, *at);
        *at = entry->node;
        if (!nc_is_directory(*at)) return refuse(path, "a file or a link is in the way", err);
        if ((*at)->source && !(*at)->origin) return refuse(path, "that folder is the sandbox's own", err);
    }
    if ((*at)->origin && !(*at)->origin->parent) return refuse(path, "another folder is mounted there", err);
    if ((*at)->entries)
        return refuse(path, "it would hide files or mounts; mount it before anything is put beneath it", err);
    return NACRE_OK;
}

/* Missing directories exist only in the sandbox. Inside an rw mount they cannot be written, as nothing would keep it.
 */
static bool make_way(nc_node **at, nacre_str rest, nc_fs *fs) {
    for (nc_node *node = *at; node->names; node = node->names->directory)
        node->is_kept = node->names->is_kept = node->names->is_fixed = true;
    for (nacre_str name; next_name(&name, &rest);) {
        nc_node *made = nc_node_hold(nc_layout_add(fs, *at, name, NC_TYPE_DIRECTORY, 0755, NC_LIT("")));
        if (!made) return false;
        if (!nc_writes_through(*at)) made->mount = (*at)->mount;
        nc_node_release(fs, *at);
        *at = made;
    }
    return true;
}

static bool attach(nc_fs *fs, nc_node *node, int fd, nacre_mount_mode mode) {
    nc_mount *mount = nc_alloc(&fs->heap, sizeof *mount);
    nc_origin *origin = mount ? nc_origin_new(fs, mount, NULL, ".") : NULL;
    struct stat info;
    if (!origin || fstat(fd, &info) != 0) {
        nc_origin_release(fs, origin);
        nc_free(&fs->heap, mount);
        return false;
    }
    *mount = (nc_mount){fs->mounts, mode, (fs->mounts ? fs->mounts : &fs->memory)->device + 1, fd, info.st_dev};
    fs->mounts = node->mount = mount;
    nc_origin_release(fs, node->origin);
    node->origin = origin;
    node->source = &nc_host_source;
    node->is_kept = false;
    nc_host_describe(node, &info);
    node->is_kept = true;
    return true;
}

nacre_status nc_fs_mount(nc_fs *fs, const char *base, const char *host, nacre_str path, nacre_mount_mode mode,
                         nacre_error *err) {
    int fd = -1;
    nc_node *at = nc_node_hold(fs->root);
    nacre_str rest = path;
    nacre_status status = check_path(path, err);
    if (status == NACRE_OK) status = open_host(&fd, base, host, err);
    if (status == NACRE_OK) status = descend(&at, &rest, fs, path, err);
    if (status == NACRE_OK && !(make_way(&at, rest, fs) && attach(fs, at, fd, mode))) status = nc_out_of_memory(err);
    if (status != NACRE_OK && fd >= 0) close(fd);
    nc_node_release(fs, at);
    return status;
}
