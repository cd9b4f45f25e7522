#include "kernel/fs/fs.h"

void nc_kernel_init(nc_kernel *kernel, const nc_guest *const *programs, const nc_tool_hooks *tools) {
    *kernel =
        (nc_kernel){.programs = programs, .tools = tools, .env = nc_buf_make(NULL, NC_ARG_MAX), .booted_at = nc_now()};
    for (nc_limit limit = 0; limit < NC_LIMIT_COUNT; limit++) {
        kernel->ceilings[limit] = NACRE_UNLIMITED;
        nc_kernel_set_limit(kernel, limit, nc_limit_defaults[limit]);
    }
    kernel->limits_given = 0;
}

void nc_kernel_dispose(nc_kernel *kernel) {
    for (size_t i = 0; i < NC_SESSION_COUNT; i++) nc_process_free(kernel, kernel->sessions[i]);
    nc_fs_free(kernel->fs);
    nc_buf_dispose(&kernel->env);
}

void nc_kernel_set_limit(nc_kernel *kernel, nc_limit limit, int64_t value) {
    kernel->limits[limit] = value = NC_MIN(value, kernel->ceilings[limit]);
    kernel->limits_given |= 1U << limit;
    if (limit == NC_LIMIT_MEMORY_MB) kernel->heap.limit = (size_t)nc_scale_capped(value, 1 << 20);
}

nacre_status nc_kernel_set_env(nc_kernel *kernel, nacre_str name, nacre_str value) {
    nc_buf env = nc_buf_make(NULL, kernel->env.ceiling);
    for (nacre_str rest = nc_buf_str(&kernel->env), entry; nc_str_split(&entry, &rest, 0) && entry.len;)
        if (!nc_str_starts(entry, name) || entry.ptr[name.len] != '=')
            nc_buf_add(&env, (nacre_str){entry.ptr, entry.len + 1});
    nc_buf_add(&env, name);
    nc_buf_addc(&env, '=');
    nc_buf_add(&env, value);
    nc_buf_addc(&env, 0);
    nacre_status status = env.status;
    nc_buf_dispose(status == NACRE_OK ? &kernel->env : &env);
    if (status == NACRE_OK) kernel->env = env;
    return status;
}

const nc_guest *nc_kernel_interpreter(const nc_kernel *kernel, size_t language) {
    for (size_t i = 0; i < language; i++)
        if (!kernel->programs[i]) return NULL;
    return kernel->programs[language];
}
