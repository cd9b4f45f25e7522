#include "kernel/fs/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/* From linux/openat2.h, which older systems lack. */
enum { OPENAT2 = 437, NO_MAGIC_LINKS = 0x02, NO_SYMLINKS = 0x04, BENEATH = 0x08 };
enum { STEP_FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, STEPS_PER_PATH_BYTE = 8 };

int64_t nc_host_error(void) {
    static const struct {
        int host, ours;
    } errors[] = {
        {EACCES, NC_EACCES}, {EBUSY, NC_EBUSY},         {EDQUOT, NC_ENOSPC},   {EEXIST, NC_EEXIST},
        {EFBIG, NC_EFBIG},   {EINVAL, NC_EINVAL},       {EISDIR, NC_EISDIR},   {ELOOP, NC_ELOOP},
        {EMFILE, NC_EMFILE}, {EMLINK, NC_EMLINK},       {ENFILE, NC_EMFILE},   {ENAMETOOLONG, NC_ENAMETOOLONG},
        {ENOENT, NC_ENOENT}, {ENOSPC, NC_ENOSPC},       {ENOTDIR, NC_ENOTDIR}, {EPERM, NC_EPERM},
        {EROFS, NC_EROFS},   {ENOTEMPTY, NC_ENOTEMPTY}, {EXDEV, NC_EXDEV},     {ETXTBSY, NC_EBUSY},
        {EAGAIN, NC_EBUSY},  {EBADF, NC_EBADF},
    };
    for (size_t i = 0; i < NC_COUNT(errors); i++)
        if (errors[i].host == errno) return -errors[i].ours;
    return -NC_EIO;
}

nc_origin *nc_origin_new(nc_fs *fs, nc_mount *mount, nc_origin *parent, const char *name) {
    size_t size = strlen(name) + 1;
    nc_origin *origin = nc_alloc(&fs->heap, sizeof *origin);
    char *copy = origin ? nc_alloc(&fs->heap, size) : NULL;
    if (!copy) {
        nc_free(&fs->heap, origin);
        return NULL;
    }
    *origin = (nc_origin){parent, mount, 1, memcpy(copy, name, size)};
    if (parent) parent->users++;
    return origin;
}

void nc_origin_release(nc_fs *fs, nc_origin *origin) {
    for (nc_origin *parent; origin && --origin->users == 0; origin = parent) {
        parent = origin->parent;
        nc_free(&fs->heap, origin->name);
        nc_free(&fs->heap, origin);
    }
}

size_t nc_origin_depth(const nc_origin *origin) {
    size_t depth = 0;
    for (; origin->parent; origin = origin->parent) depth++;
    return depth;
}

/* Writes the names below the mount at the end of `path`. Returns where they start, or NULL if they do not fit. */
static char *spell(char path[NC_PATH_MAX], const nc_origin *origin) {
    size_t start = NC_PATH_MAX;
    for (char after = 0; origin->parent; origin = origin->parent, after = '/') {
        size_t length = strlen(origin->name);
        if (length >= start) return NULL;
        path[--start] = after;
        start -= length;
        memcpy(path + start, origin->name, length);
    }
    return path + start;
}

static int64_t open_by_steps(nc_fs *fs, int top, char *path) {
    int64_t fd = top;
    for (char *name; fd >= 0 && (name = strsep(&path, "/")) != NULL;) {
        int64_t next = -NC_ECANCELED;
        if (nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL) && (next = openat((int)fd, name, STEP_FLAGS)) < 0)
            next = nc_host_error();
        if (fd != top) close((int)fd);
        fd = next;
    }
    return fd;
}

static int64_t open_directory(nc_fs *fs, const nc_origin *origin) {
    char room[NC_PATH_MAX], *path = spell(room, origin);
    if (!path) return -NC_ENAMETOOLONG;
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL + strlen(path) * STEPS_PER_PATH_BYTE)) return -NC_ECANCELED;
    if (!fs->avoids_openat2) {
        const uint64_t how[] = {STEP_FLAGS, 0, BENEATH | NO_SYMLINKS | NO_MAGIC_LINKS};
        long fd = syscall(OPENAT2, origin->mount->fd, path, how, sizeof how);
        if (fd >= 0) return fd;
        if (errno == EXDEV || errno == ELOOP) return -NC_ENOENT; /* The host has just moved or replaced it. */
        if (errno != ENOSYS && errno != EPERM) return nc_host_error();
        fs->avoids_openat2 = true; /* An old kernel, or a container's filter. */
    }
    if (fs->held[0].origin == origin->parent)
        return open_by_steps(fs, fs->held[0].fd, room + NC_PATH_MAX - 1 - strlen(origin->name));
    return open_by_steps(fs, origin->mount->fd, path);
}

static void let_go_of(nc_fs *fs, size_t slot) {
    if (!fs->held[slot].origin) return;
    close(fs->held[slot].fd);
    nc_origin_release(fs, fs->held[slot].origin);
    fs->held[slot].origin = NULL;
}

/* No directory stays open between operations: the host may move it out of the mount. */
void nc_host_let_go(nc_fs *fs) {
    let_go_of(fs, 0);
    let_go_of(fs, 1);
}

int64_t nc_host_directory(nc_fs *fs, nc_origin *origin) {
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL)) return -NC_ECANCELED; /* for the call that follows */
    if (origin->mount->fd < 0) return -NC_ENOENT;
    if (!origin->parent) return origin->mount->fd;
    if (fs->held[0].origin == origin) return fs->held[0].fd;
    int64_t fd = fs->held[1].fd;
    if (fs->held[1].origin != origin) {
        if ((fd = open_directory(fs, origin)) < 0) return fd;
        let_go_of(fs, 1);
        origin->users++;
    }
    fs->held[1] = fs->held[0];
    fs->held[0].origin = origin;
    fs->held[0].fd = (int)fd;
    return fd;
}

/* The mounted folder's own name is ".". */
static int64_t directory_around(nc_fs *fs, nc_origin *origin) {
    return nc_host_directory(fs, origin->parent ? origin->parent : origin);
}

int64_t nc_host_pin(struct stat *out, nc_fs *fs, nc_origin *origin) {
    int64_t directory = directory_around(fs, origin);
    if (directory < 0) return directory;
    int fd = openat((int)directory, origin->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) return nc_host_error();
    if (fstat(fd, out) == 0) return fd;
    close(fd);
    return -NC_EIO;
}

/* Without /proc, a special file that the host swaps in at this moment is opened, but not waited on or used. */
static int64_t open_by_name(nc_fs *fs, nc_origin *origin, int flags) {
    int64_t directory = directory_around(fs, origin);
    if (directory < 0) return directory;
    int fd = openat((int)directory, origin->name, flags | O_NOFOLLOW);
    if (fd < 0) return nc_host_error();
    struct stat info;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode)) return fd;
    close(fd);
    return -NC_EACCES;
}

/* In /proc, the host's own memory and environment pass for empty regular files. */
static bool is_plain_file(int fd, const struct stat *info) {
    enum { PROC_MAGIC = 0x9FA0 };
    struct statfs system;
    return S_ISREG(info->st_mode) && (info->st_blocks || (fstatfs(fd, &system) == 0 && system.f_type != PROC_MAGIC));
}

/* Merely opening a device or a FIFO has effects. So look first, and then open the very thing that was seen. */
int64_t nc_host_open_regular(nc_fs *fs, nc_origin *origin, int flags) {
    struct stat info = {0};
    int64_t pinned = nc_host_pin(&info, fs, origin), fd = -NC_EACCES;
    if (pinned < 0) return pinned;
    flags |= O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    bool is_plain = is_plain_file((int)pinned, &info);
    if (is_plain && !fs->avoids_proc) {
        char path[48];
        (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%d", (int)pinned);
        if ((fd = open(path, flags)) < 0) fd = nc_host_error();
        fs->avoids_proc = fd == -NC_ENOENT;
    }
    close((int)pinned);
    nc_meter_spend(fs->meter, 2 * NC_STEPS_PER_HOST_CALL);
    return is_plain && fs->avoids_proc ? open_by_name(fs, origin, flags) : fd;
}

static uint32_t type_of(mode_t mode) {
    switch (mode & S_IFMT) {
    case S_IFREG: return NC_TYPE_FILE;
    case S_IFDIR: return NC_TYPE_DIRECTORY;
    case S_IFLNK: return NC_TYPE_SYMLINK;
    case S_IFIFO:
    case S_IFSOCK: return NC_TYPE_PIPE;
    default: return NC_TYPE_DEVICE;
    }
}

static int64_t time_of(struct timespec time) {
    const int64_t furthest = INT64_MAX / NC_SECOND - 1;
    return NC_MAX(-furthest, NC_MIN(time.tv_sec, furthest)) * NC_SECOND + time.tv_nsec;
}

nc_stat nc_host_facts(const nc_mount *mount, const struct stat *info) {
    return (nc_stat){.type = type_of(info->st_mode),
                     .mode = info->st_mode & NC_MODE_BITS,
                     .links = (uint32_t)info->st_nlink,
                     .inode = (info->st_ino ^ (info->st_dev ^ mount->host_device) << 40) * 2,
                     .size = NC_MAX(info->st_size, 0),
                     .atime = time_of(info->st_atim),
                     .mtime = time_of(info->st_mtim),
                     .ctime = time_of(info->st_ctim)};
}

int64_t nc_host_pass_facts(const nc_fs *fs, nc_stat *facts, int64_t problem) {
    nc_journal *door = nc_fs_door(fs);
    if (!problem) nc_door_stat(door, facts);
    return nc_replays(door) && door->past.is_bad ? -NC_EIO : problem;
}

void nc_host_describe(nc_node *node, const nc_stat *facts) {
    if (facts->type != node->stat.type) return;
    int64_t size = node->stat.type == NC_TYPE_SYMLINK ? node->stat.size : facts->size;
    if (!node->is_kept || node->mount->mode != NACRE_MOUNT_OVERLAY) node->stat = *facts;
    node->stat.size = size;
}

static int64_t look(nc_stat *out, nc_fs *fs, nc_origin *directory, const char *name) {
    int64_t fd = nc_host_directory(fs, directory);
    if (fd < 0) return fd == -NC_ENOTDIR ? -NC_ENOENT : fd;
    struct stat info;
    if (fstatat((int)fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0) return nc_host_error();
    *out = nc_host_facts(directory->mount, &info);
    return 0;
}

/* If the host no longer has it, what was last seen stands. */
void nc_host_refresh(nc_fs *fs, nc_node *node) {
    nc_origin *origin = node->origin;
    nc_stat facts = {0};
    if (NC_HOST_FACTS(fs, &facts, look(&facts, fs, origin->parent ? origin->parent : origin, origin->name)) == 0)
        nc_host_describe(node, &facts);
}

static int64_t read_link(char target[NC_PATH_MAX], nc_fs *fs, nc_origin *directory, const char *name) {
    int64_t fd = nc_host_directory(fs, directory);
    if (fd < 0) return fd;
    ssize_t length = readlinkat((int)fd, name, target, NC_PATH_MAX - 1);
    return length > 0 ? length : -NC_ENOENT;
}

static int64_t find(nc_node **out, nc_fs *fs, nc_node *directory, const char *name) {
    nc_stat facts = {0};
    char target[NC_PATH_MAX];
    int64_t length = NC_HOST_FACTS(fs, &facts, look(&facts, fs, directory->origin, name));
    if (length == 0 && facts.type == NC_TYPE_SYMLINK) {
        length = NC_HOST_SIZE(fs, NC_PATH_MAX - 1, read_link(target, fs, directory->origin, name));
        if (length > 0) nc_door_bytes(nc_fs_door(fs), target, (size_t)length);
        if (length >= 0 && !nc_is_link_target((nacre_str){target, (size_t)length})) return -NC_EIO;
    }
    if (length < 0) return length;
    nc_node *node = nc_node_new(fs, directory->mount, facts.type, 0, (nacre_str){target, (size_t)length});
    if (node) node->origin = nc_origin_new(fs, directory->mount, directory->origin, name);
    if (!node || !node->origin) {
        nc_node_release(fs, node);
        return -NC_ENOMEM;
    }
    if (nc_is_directory(node)) node->source = &nc_host_source;
    nc_host_describe(node, &facts);
    *out = node;
    return 0;
}

static int64_t add_entry(nc_listing *out, nc_fs *fs, int fd, const struct dirent *entry) {
    nacre_str name = nacre_cstr(entry->d_name);
    if (nc_str_is(name, ".") || nc_str_is(name, "..") || name.len > NC_NAME_MAX) return 0;
    struct stat info = {.st_mode = DTTOIF(entry->d_type)};
    if (entry->d_type == DT_UNKNOWN) {
        nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL);
        if (fstatat(fd, entry->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0) return 0;
    }
    return nc_listing_add(fs, out, type_of(info.st_mode), name);
}

static int64_t list(nc_listing *out, nc_fs *fs, nc_node *directory) {
    int64_t around = directory_around(fs, directory->origin), problem = 0;
    int fd = around < 0 ? -1 : openat((int)around, directory->origin->name, (STEP_FLAGS & ~O_PATH) | O_RDONLY);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream) {
        problem = around < 0 ? around : nc_host_error();
        if (fd >= 0) close(fd);
        return problem == -NC_ENOENT || problem == -NC_ENOTDIR ? 0 : problem;
    }
    while (!problem) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry && !errno) break;
        problem = entry ? add_entry(out, fs, fd, entry) : nc_host_error();
    }
    closedir(stream);
    return problem;
}

const nc_source nc_host_source = {find, list, .is_outside = true};

void nc_host_dispose(nc_fs *fs) {
    for (nc_mount *mount; (mount = fs->mounts) != NULL;) {
        fs->mounts = mount->next;
        nc_mount_free(fs, mount);
    }
    nc_free(&fs->heap, fs->host_files);
}
