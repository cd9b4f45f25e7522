/* Advisory locks, as flock() has them. A lock is only a flag on an open file, so it goes, and is saved, with that. */
#include "kernel/fs/fs.h"
#include "kernel/syscall.h"

static nc_node *node_of(nc_file *file) {
    int64_t position;
    return file->ops->seek ? nc_open_file_node(&position, file) : NULL;
}

static bool conflicts(const nc_process *process, nc_file *file, uint32_t kind) {
    for (size_t fd = 0; fd < process->descriptor_count; fd++) {
        nc_file *other = process->descriptors[fd].file;
        if (other && (other->flags & NC_LOCKS) && ((other->flags | kind) & NC_LOCK_EXCLUSIVE) && other != file &&
            node_of(other) == node_of(file))
            return true;
    }
    return false;
}

int64_t nc_sys_lock(nc_kernel *kernel, nc_process *process, const nc_arg *arg) {
    (void)process;
    nc_file *file = arg[0].descriptor->file;
    int64_t kind = arg[1].number & ~(int64_t)NC_O_NONBLOCK;
    if (!node_of(file) || (kind && kind != NC_LOCK_SHARED && kind != NC_LOCK_EXCLUSIVE)) return -NC_EINVAL;
    file->flags &= ~(uint32_t)NC_LOCKS; /* First, or two sharers that both wanted it alone would wait for ever. */
    for (const nc_process *other = kernel->run.processes; kind && other; other = other->next) {
        if (!nc_meter_spend(&kernel->run.budget.meter, other->descriptor_count)) return -NC_ECANCELED;
        if (conflicts(other, file, (uint32_t)kind)) return arg[1].number & NC_O_NONBLOCK ? -NC_EAGAIN : NC_BLOCKED;
    }
    file->flags |= (uint32_t)kind;
    return 0;
}
