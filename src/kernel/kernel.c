#include "kernel/fs/fs.h"

void nc_kernel_init(nc_kernel *kernel, const nc_guest *const *programs, const nc_tool_hooks *tools) {
    *kernel =
        (nc_kernel){.programs = programs, .tools = tools, .env = nc_buf_make(NULL, NC_ARG_MAX), .booted_at = nc_now()};
    for (nc_limit limit = 0; limit < NC_LIMIT_COUNT; limit++)
        nc_kernel_set_limit(kernel, limit, nc_limit_defaults[limit]);
}

void nc_kernel_dispose(nc_kernel *kernel) {
    for (size_t i = 0; i < NC_SESSION_COUNT; i++) nc_process_free(kernel, kernel->sessions[i]);
    nc_fs_free(kernel->fs);
    nc_buf_dispose(&kernel->env);
}

void nc_kernel_set_limit(nc_kernel *kernel, nc_limit limit, int64_t value) {
    kernel->limits[limit] = value;
    if (limit == NC_LIMIT_MEMORY_MB) kernel->heap.limit = (size_t)nc_scale_capped(value, 1 << 20);
}
