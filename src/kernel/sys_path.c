/* System calls on paths. */
#include "kernel/fs/fs.h"
#include "kernel/syscall.h"

enum {
    DESCRIPTOR_FLAGS = NC_O_CLOEXEC | NC_O_NONBLOCK,
    OPEN_FLAGS = NC_O_READ | NC_O_WRITE | NC_O_APPEND | NC_O_CREATE | NC_O_EXCLUSIVE | NC_O_TRUNCATE | NC_O_DIRECTORY |
        NC_O_NOFOLLOW | DESCRIPTOR_FLAGS,
    UMASK_BITS = 0777,
    MKDIR_BITS = 01777
};

typedef int64_t walk_fn(nc_place *out, nc_fs *fs, nacre_str path, nc_follow follow);
typedef int64_t place_fn(nc_fs *fs, nc_place *place, const nc_arg *arg);

/* Calls `act` with the place that the first argument leads to. */
static int64_t at_path(nc_kernel *kernel, nc_process *process, const nc_arg *arg, walk_fn *walk, nc_follow follow,
                       place_fn *act) {
    nc_fs *fs;
    int64_t result = nc_fs_begin(&fs, kernel, process);
    if (result) return result;
    nc_place place;
    if ((result = walk(&place, fs, arg[0].text, follow)) == 0) result = act(fs, &place, arg);
    nc_place_release(fs, &place);
    return nc_fs_end(fs, result);
}

/* The same for a call whose second argument may be NC_O_NOFOLLOW. */
static int64_t at_node(nc_kernel *kernel, nc_process *process, const nc_arg *arg, place_fn *act) {
    if (arg[1].number & ~(int64_t)NC_O_NOFOLLOW) return -NC_EINVAL;
    return at_path(kernel, process, arg, nc_walk_to_node, arg[1].number ? NC_FOLLOW_BEFORE_SLASH : NC_FOLLOW, act);
}

static uint32_t new_mode(const nc_fs *fs, int64_t mode, uint32_t bits) {
    return (uint32_t)mode & bits & ~fs->process->umask;
}

/* Finds a free descriptor and makes room for it, so that an open which has had effects cannot fail for lack of one. */
static int64_t reserve_descriptor(nc_kernel *kernel, nc_process *process) {
    static const nc_file_ops no_ops = {0};
    nc_file nothing = {.ops = &no_ops};
    int64_t fd = nc_descriptor_add(kernel, process, 0, (nc_descriptor){.file = &nothing});
    if (fd >= 0) nc_descriptor_close(kernel, &process->descriptors[fd]);
    return fd;
}

static int64_t open_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    nc_process *process = fs->process;
    uint32_t flags = (uint32_t)arg[1].number;
    nc_file *file;
    int64_t fd = reserve_descriptor(fs->kernel, process);
    int64_t problem = fd < 0 ? fd : nc_fs_open(&file, fs, place, flags, new_mode(fs, arg[2].number, NC_MODE_BITS));
    if (problem) return problem;
    nc_descriptor opened = {file, flags & DESCRIPTOR_FLAGS};
    if (!(flags & NC_O_NONBLOCK) && place->node->pipe && nc_pipe_lacks_peer(&process->peers_seen, file)) {
        process->opening = opened;
        return NC_BLOCKED;
    }
    fd = nc_descriptor_set(fs->kernel, process, fd, opened);
    nc_file_release(fs->kernel, file);
    return fd;
}

/* The other end may have come and gone, and the name with it. */
static int64_t finish_opening(nc_kernel *kernel, nc_process *process) {
    uint64_t peers;
    if (nc_pipe_lacks_peer(&peers, process->opening.file) && peers == process->peers_seen) return NC_BLOCKED;
    return nc_descriptor_add(kernel, process, 0, process->opening);
}

int64_t nc_sys_open(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    if (process->opening.file) return finish_opening(kernel, process);
    int64_t flags = arg[1].number;
    if ((flags & ~(int64_t)OPEN_FLAGS) || ((flags & NC_O_CREATE) && (flags & NC_O_DIRECTORY))) return -NC_EINVAL;
    nc_follow follow = flags & NC_O_NOFOLLOW ? NC_FOLLOW_BEFORE_SLASH : NC_FOLLOW;
    if (flags & NC_O_CREATE)
        follow = flags & (NC_O_NOFOLLOW | NC_O_EXCLUSIVE) ? NC_FOLLOW_NEVER : NC_FOLLOW_UNLESS_SLASH;
    return at_path(kernel, process, arg, nc_walk, follow, open_place);
}

static int64_t stat_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    nc_stat stat;
    int64_t problem = nc_node_stat(&stat, fs, place->node);
    if (!problem) memcpy(arg[2].out.ptr, &stat, sizeof stat);
    return problem;
}

int64_t nc_sys_stat(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_node(kernel, process, arg, stat_place);
}

static int64_t mkdir_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    return nc_fs_mkdir(fs, place, new_mode(fs, arg[1].number, MKDIR_BITS));
}

int64_t nc_sys_mkdir(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk, NC_FOLLOW_NEVER, mkdir_place);
}

static int64_t mkfifo_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    int64_t problem = nc_check_new_name(fs, place);
    if (problem || nc_writes_through(place->directory)) return problem ? problem : -NC_EPERM;
    return nc_create_kept(fs, place, NC_TYPE_PIPE, new_mode(fs, arg[1].number, UMASK_BITS), NC_LIT(""));
}

int64_t nc_sys_mkfifo(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk, NC_FOLLOW_NEVER, mkfifo_place);
}

static int64_t remove_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    return arg[1].number ? nc_fs_rmdir(fs, place) : nc_fs_unlink(fs, place);
}

int64_t nc_sys_remove(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    if (arg[1].number & ~(int64_t)NC_O_DIRECTORY) return -NC_EINVAL;
    return at_path(kernel, process, arg, nc_walk, NC_FOLLOW_NEVER, remove_place);
}

static int64_t to_new_name(nc_fs *fs, nc_place *from, nacre_str path, int64_t (*act)(nc_fs *, nc_place *, nc_place *)) {
    nc_place to;
    int64_t problem = nc_walk(&to, fs, path, NC_FOLLOW_NEVER);
    if (!problem) problem = act(fs, from, &to);
    nc_place_release(fs, &to);
    return problem;
}

static int64_t rename_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    return to_new_name(fs, place, arg[1].text, nc_fs_rename);
}

int64_t nc_sys_rename(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk, NC_FOLLOW_NEVER, rename_place);
}

static int64_t link_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    return to_new_name(fs, place, arg[1].text, nc_fs_link);
}

int64_t nc_sys_link(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk_to_node, NC_FOLLOW_BEFORE_SLASH, link_place);
}

static int64_t symlink_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    return nc_fs_symlink(fs, place, arg[1].text);
}

int64_t nc_sys_symlink(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    const nc_arg swapped[] = {arg[1], arg[0]};
    return at_path(kernel, process, swapped, nc_walk, NC_FOLLOW_NEVER, symlink_place);
}

static int64_t readlink_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    if (place->node->stat.type != NC_TYPE_SYMLINK) return -NC_EINVAL;
    return nc_syscall_give(fs->kernel, arg[1].out, nc_link_target(place->node));
}

int64_t nc_sys_readlink(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk_to_node, NC_FOLLOW_BEFORE_SLASH, readlink_place);
}

static int64_t realpath_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    nc_buf path = nc_buf_make(nc_fs_scratch(fs), SIZE_MAX);
    int64_t result = place->entry ? nc_node_path(&path, fs, place->directory, nacre_cstr(place->name))
                                  : nc_node_path(&path, fs, place->node, NC_LIT(""));
    if (result == 0) result = nc_syscall_give(fs->kernel, arg[1].out, nc_buf_str(&path));
    nc_buf_dispose(&path);
    return result;
}

int64_t nc_sys_realpath(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk_to_node, NC_FOLLOW, realpath_place);
}

static int64_t chmod_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    return nc_fs_chmod(fs, place->node, (uint32_t)arg[1].number & NC_MODE_BITS);
}

int64_t nc_sys_chmod(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk_to_node, NC_FOLLOW, chmod_place);
}

static int64_t utimes_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    return nc_fs_utimes(fs, place->node, arg[2].number, arg[3].number);
}

int64_t nc_sys_utimes(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_node(kernel, process, arg, utimes_place);
}

static int64_t chdir_place(nc_fs *fs, nc_place *place, const nc_arg *arg) {
    (void)arg;
    if (!nc_is_directory(place->node)) return -NC_ENOTDIR;
    if (!nc_permits(fs, place->node, NC_MAY_SEARCH)) return -NC_EACCES;
    nc_node_release(fs, fs->process->folder);
    fs->process->folder = nc_node_hold(place->node);
    return 0;
}

int64_t nc_sys_chdir(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    return at_path(kernel, process, arg, nc_walk_to_node, NC_FOLLOW, chdir_place);
}

int64_t nc_sys_umask(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)kernel;
    uint32_t before = process->umask;
    if (arg[0].number != -1) process->umask = (uint32_t)arg[0].number & UMASK_BITS;
    return before;
}
