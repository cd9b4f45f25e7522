/* System calls on open descriptors. */
#include "kernel/syscall.h"

enum { DESCRIPTOR_FLAGS = NC_O_CLOEXEC | NC_O_NONBLOCK, PIPE_MODE = 0600 };

static int64_t check_transfer(const nc_file *file, uint32_t direction, int64_t offset) {
    if (!(file->flags & direction)) return -NC_EBADF;
    if (offset < -1) return -NC_EINVAL;
    return offset >= 0 && !file->ops->seek ? -NC_ESPIPE : 0;
}

static int64_t finish_transfer(nc_kernel *kernel, const nc_descriptor *descriptor, int64_t result) {
    if (result > 0) nc_meter_spend_bytes(&kernel->run.budget.meter, (size_t)result);
    return result == NC_BLOCKED && (descriptor->flags & NC_O_NONBLOCK) ? -NC_EAGAIN : result;
}

int64_t nc_sys_read(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_file *file = arg[0].descriptor->file;
    int64_t problem = check_transfer(file, NC_O_READ, arg[2].number);
    if (problem) return problem;
    if (!file->ops->read) return -NC_EISDIR;
    nc_span out = {arg[1].out.ptr, NC_MIN(arg[1].out.len, NC_IO_MAX)};
    return out.len ? finish_transfer(kernel, arg[0].descriptor, file->ops->read(kernel, file, out, arg[2].number)) : 0;
}

int64_t nc_sys_write(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    nc_file *file = arg[0].descriptor->file;
    int64_t problem = check_transfer(file, NC_O_WRITE, arg[2].number);
    nacre_str data = {arg[1].text.ptr, NC_MIN(arg[1].text.len, NC_IO_MAX)};
    /* An empty write never waits. It tells whether a pipe still has a reader, as `tail -f` needs to know. */
    if (problem || (data.len == 0 && !(file->ops->ready && file->ops->ready(kernel, file, NC_O_WRITE)))) return problem;
    int64_t result = finish_transfer(kernel, arg[0].descriptor, file->ops->write(kernel, file, data, arg[2].number));
    if (result == -NC_EPIPE) nc_process_signal(kernel, process, NC_SIGPIPE);
    return result;
}

int64_t nc_sys_seek(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_file *file = arg[0].descriptor->file;
    if (!file->ops->seek) return -NC_ESPIPE;
    return (uint64_t)arg[2].number <= NC_SEEK_END ? file->ops->seek(kernel, file, arg[1].number, (int)arg[2].number)
                                                  : -NC_EINVAL;
}

int64_t nc_sys_close(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_descriptor_close(kernel, arg[0].descriptor);
    return 0;
}

int64_t nc_sys_dup(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    int64_t flags = arg[2].number;
    if (flags & ~(int64_t)(DESCRIPTOR_FLAGS | NC_DUP_LOWEST)) return -NC_EINVAL;
    nc_descriptor copy = {arg[0].descriptor->file, (uint32_t)flags & DESCRIPTOR_FLAGS};
    return (flags & NC_DUP_LOWEST ? nc_descriptor_add : nc_descriptor_set)(kernel, process, arg[1].number, copy);
}

int64_t nc_sys_fd_flags(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)kernel, (void)process;
    nc_descriptor *descriptor = arg[0].descriptor;
    uint32_t before = descriptor->flags | descriptor->file->flags;
    if (arg[1].number == -1) return before;
    if (arg[1].number & ~(int64_t)DESCRIPTOR_FLAGS) return -NC_EINVAL;
    descriptor->flags = (uint32_t)arg[1].number;
    return before;
}

int64_t nc_sys_pipe(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    if (arg[1].number & ~(int64_t)DESCRIPTOR_FLAGS) return -NC_EINVAL;
    nc_file *ends[2];
    if (!nc_pipe_open(ends, kernel)) return -NC_ENOMEM;
    int32_t fds[2];
    for (int i = 0; i < 2; i++)
        fds[i] = (int32_t)nc_descriptor_add(kernel, process, 0, (nc_descriptor){ends[i], (uint32_t)arg[1].number});
    int32_t problem = NC_MIN(NC_MIN(fds[0], fds[1]), 0);
    for (int i = 0; i < 2; i++) {
        if (problem && fds[i] >= 0) nc_descriptor_close(kernel, &process->descriptors[fds[i]]);
        nc_file_release(kernel, ends[i]);
    }
    memcpy(arg[0].out.ptr, fds, sizeof fds);
    return problem;
}

int64_t nc_sys_fstat(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_file *file = arg[0].descriptor->file;
    nc_stat stat = {.type = NC_TYPE_PIPE, .mode = PIPE_MODE, .links = 1};
    int64_t problem = file->ops->stat ? file->ops->stat(kernel, file, &stat) : 0;
    if (!problem) memcpy(arg[1].out.ptr, &stat, sizeof stat);
    return problem;
}

int64_t nc_sys_truncate(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_file *file = arg[0].descriptor->file;
    if (!file->ops->truncate || !(file->flags & NC_O_WRITE) || arg[1].number < 0) return -NC_EINVAL;
    return file->ops->truncate(kernel, file, arg[1].number);
}

int64_t nc_sys_readdir(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_file *file = arg[0].descriptor->file;
    if (!file->ops->readdir) return -NC_ENOTDIR;
    nc_span out = {arg[1].out.ptr, NC_MIN(arg[1].out.len, NC_IO_MAX)};
    return finish_transfer(kernel, arg[0].descriptor, file->ops->readdir(kernel, file, out));
}
