#include "kernel/kernel.h"

nc_descriptor *nc_descriptor_get(const nc_process *process, int64_t fd) {
    return (uint64_t)fd < process->descriptor_count && process->descriptors[fd].file ? &process->descriptors[fd] : NULL;
}

void nc_descriptor_close(nc_kernel *kernel, nc_descriptor *descriptor) {
    if (descriptor->file) nc_file_release(kernel, descriptor->file);
    *descriptor = (nc_descriptor){0};
}

int64_t nc_descriptor_set(nc_kernel *kernel, nc_process *process, int64_t fd, nc_descriptor descriptor) {
    if ((uint64_t)fd >= NC_FD_MAX) return -NC_EBADF;
    size_t before = process->descriptor_count;
    if (!nc_reserve(&kernel->heap, (void *)&process->descriptors, &process->descriptor_count, (size_t)fd + 1,
                    sizeof descriptor))
        return -NC_ENOMEM;
    memset(process->descriptors + before, 0, (process->descriptor_count - before) * sizeof descriptor);
    descriptor.file->references++;
    nc_descriptor_close(kernel, &process->descriptors[fd]);
    process->descriptors[fd] = descriptor;
    return fd;
}

int64_t nc_descriptor_add(nc_kernel *kernel, nc_process *process, int64_t lowest, nc_descriptor descriptor) {
    if ((uint64_t)lowest >= NC_FD_MAX) return -NC_EINVAL;
    int64_t fd = lowest;
    while (nc_descriptor_get(process, fd)) fd++;
    return fd < NC_FD_MAX ? nc_descriptor_set(kernel, process, fd, descriptor) : -NC_EMFILE;
}
