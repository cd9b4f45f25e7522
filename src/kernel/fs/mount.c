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

/* Gives a copy of `model` with a share of its descriptor, if it has one. */
static nc_mount *mount_new(nc_fs *fs, const nc_mount *model, nacre_str path) {
    nc_mount *mount = nc_alloc(&fs->heap, sizeof *mount + path.len + 1);
    if (!mount) return NULL;
    *mount = *model;
    mount->next = NULL;
    mount->path = memcpy(mount + 1, path.ptr, path.len);
    if (mount->sharers) atomic_fetch_add(mount->sharers, 1);
    return mount;
}

static void release_folder(const nc_mount *mount) {
    if (!mount->sharers || atomic_fetch_sub(mount->sharers, 1) > 1) return;
    close(mount->fd);
    nc_free(NULL, mount->sharers);
}

void nc_mount_free(nc_fs *fs, nc_mount *mount) {
    release_folder(mount);
    nc_free(&fs->heap, mount);
}

static bool attach(nc_fs *fs, nc_node *node, const nc_mount *model) {
    nc_buf path = nc_buf_make(NULL, SIZE_MAX);
    struct stat info;
    bool is_known = nc_node_path(&path, fs, node, NC_LIT("")) == 0 && fstat(model->fd, &info) == 0;
    nc_mount *mount = is_known ? mount_new(fs, model, nc_buf_str(&path)) : NULL;
    nc_buf_dispose(&path);
    nc_origin *origin = mount ? nc_origin_new(fs, mount, NULL, ".") : NULL;
    if (!origin) {
        if (mount) nc_mount_free(fs, mount);
        return false;
    }
    mount->next = fs->mounts;
    mount->device = (fs->mounts ? fs->mounts : &fs->memory)->device + 1;
    mount->host_device = info.st_dev;
    fs->mounts = node->mount = mount;
    nc_origin_release(fs, node->origin);
    node->origin = origin;
    node->source = &nc_host_source;
    node->stat = nc_host_facts(mount, &info);
    node->is_kept = true;
    return true;
}

static nacre_status mount_at(nc_fs *fs, const nc_mount *model, nacre_str path, nacre_error *err) {
    nc_node *at = nc_node_hold(fs->root);
    nacre_str rest = path;
    nacre_status status = descend(&at, &rest, fs, path, err);
    if (status == NACRE_OK && !(make_way(&at, rest, fs) && attach(fs, at, model))) status = nc_out_of_memory(err);
    nc_node_release(fs, at);
    return status;
}

nacre_status nc_fs_mount(nc_fs *fs, const char *base, const char *host, nacre_str path, nacre_mount_mode mode,
                         nacre_error *err) {
    nc_mount model = {.mode = mode};
    nacre_status status = check_path(path, err);
    if (status == NACRE_OK) status = open_host(&model.fd, base, host, err);
    if (status != NACRE_OK) return status;
    if ((model.sharers = nc_alloc(NULL, sizeof *model.sharers)) == NULL) {
        close(model.fd);
        return nc_out_of_memory(err);
    }
    atomic_init(model.sharers, 1);
    status = mount_at(fs, &model, path, err);
    release_folder(&model);
    return status;
}

/* A fork knows its mounts by number too, as a child may have a hidden one and a new one at the same path. */
static const nc_mount *find_mount(const nc_fs *fs, nacre_str path, uint32_t device) {
    const nc_mount *found = NULL;
    for (const nc_mount *mount = fs ? fs->mounts : NULL; mount; mount = mount->next)
        if (nc_str_is(path, mount->path) && (!found || mount->device == device)) found = mount;
    return found;
}

nc_mount *nc_mount_restore(nc_fs *fs, nc_mount saved, nacre_str path, const nc_fs *donor) {
    const nc_mount *given = find_mount(donor, path, saved.device);
    nacre_mount_mode most = given ? given->mode : NACRE_MOUNT_OVERLAY;
    bool writes = saved.mode != NACRE_MOUNT_RO && !saved.is_sealed;
    saved.fd = given ? given->fd : -1;
    saved.sharers = given ? given->sharers : NULL;
    saved.host_device = given ? given->host_device : 0;
    saved.lacks_access = !given || (writes && most != NACRE_MOUNT_RW && most != saved.mode);
    saved.is_sealed |= most == NACRE_MOUNT_RO;
    if (saved.mode == NACRE_MOUNT_RW) saved.mode = saved.is_sealed || !given ? NACRE_MOUNT_RO : most;
    return mount_new(fs, &saved, path);
}

nacre_status nc_fs_check_mounts(const nc_fs *fs, const nc_fs *donor, nacre_error *err) {
    for (const nc_mount *mount = fs ? fs->mounts : NULL; mount; mount = mount->next)
        if (mount->lacks_access)
            return nc_fail(err, NACRE_ECONFIG, "the saved run has a mount at %.200s; give it again, in the same mode",
                           mount->path);
    for (const nc_mount *mount = donor ? donor->mounts : NULL; mount; mount = mount->next)
        if (!find_mount(fs, nacre_cstr(mount->path), 0))
            return nc_fail(err, NACRE_ECONFIG, "the saved run has no mount at %.200s; leave that out", mount->path);
    return NACRE_OK;
}

/* The oldest goes first, since an outer mount must. */
static nacre_status add_missing(nc_fs *fs, const nc_mount *mount, nacre_error *err) {
    if (!mount) return NACRE_OK;
    nacre_status status = add_missing(fs, mount->next, err);
    nacre_str path = nacre_cstr(mount->path);
    return status != NACRE_OK || find_mount(fs, path, 0) ? status : mount_at(fs, mount, path, err);
}

nacre_status nc_fs_add_mounts(nc_kernel *kernel, const nc_fs *donor, nacre_error *err) {
    nc_fs *fs;
    if (!donor || !donor->mounts) return NACRE_OK;
    if (nc_fs_begin(&fs, kernel, NULL) != 0) return nc_out_of_memory(err);
    nacre_status status = add_missing(fs, donor->mounts, err);
    nc_fs_end(fs, 0);
    return status;
}
