#include "sandbox/sandbox.h"

const char *nacre_version(void) { return NACRE_VERSION; }

void nacre_bytes_free(nacre_bytes *bytes) {
    nc_free(NULL, bytes->ptr);
    *bytes = (nacre_bytes){0};
}

nacre_status nacre_sandbox_new(nacre_sandbox **out, const nacre_options *options, nacre_error *err) {
    static const nc_tool_hooks hooks = {.call = nc_calls_request,
                                        .query = nc_tools_query,
                                        .next_name = nc_tools_next_name,
                                        .declare = nc_tools_declare};
    *out = NULL;
    nacre_options settings;
    nacre_status status = nc_copy_options(&settings, sizeof settings, options, "nacre_options", err);
    if (status != NACRE_OK) return status;
    nacre_sandbox *sandbox = nc_alloc(NULL, sizeof *sandbox);
    if (!sandbox) return nc_out_of_memory(err);
    nc_kernel_init(&sandbox->kernel, nc_guests, &hooks);
    sandbox->gate = nc_gate_new();
    status = sandbox->gate && nc_calls_init(&sandbox->calls) ? nc_policy_load(sandbox, &settings, err)
                                                             : nc_out_of_memory(err);
    if (status == NACRE_OK)
        *out = sandbox;
    else
        nacre_sandbox_free(sandbox);
    return status;
}

void nacre_sandbox_free(nacre_sandbox *sandbox) {
    if (!sandbox) return;
    nc_sandbox_discard_run(sandbox);
    nc_calls_dispose(&sandbox->calls);
    nc_kernel_dispose(&sandbox->kernel);
    nc_gate_free(sandbox->gate);
    nc_arena_dispose(&sandbox->policy_arena);
    nc_free(NULL, sandbox);
}

nacre_status nc_sandbox_check_idle(const nacre_sandbox *sandbox, nacre_error *err) {
    return sandbox->running ? nc_fail(err, NACRE_ESTATE, "a run is under way in this sandbox; wait for it to end")
                            : NACRE_OK;
}

int64_t nacre_sandbox_limit(const nacre_sandbox *sandbox, nacre_str name) {
    nc_limit limit = nc_limit_find(name);
    return limit == NC_LIMIT_COUNT ? -1 : sandbox->kernel.limits[limit];
}

nacre_status nacre_sandbox_set_limit(nacre_sandbox *sandbox, nacre_str name, int64_t value, nacre_error *err) {
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status != NACRE_OK) return status;
    nc_limit limit = nc_limit_find(name);
    if (limit == NC_LIMIT_COUNT) {
        nc_explain_unknown(err, "limit", name, nc_limit_names, NC_LIMIT_COUNT);
        return NACRE_ECONFIG;
    }
    if (value < 0) return nc_fail(err, NACRE_ECONFIG, "the limit %s cannot be negative", nc_limit_names[limit]);
    nc_kernel_set_limit(&sandbox->kernel, limit, value);
    return NACRE_OK;
}

nacre_status nacre_sandbox_set_env(nacre_sandbox *sandbox, nacre_str name, nacre_str value, nacre_error *err) {
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status != NACRE_OK) return status;
    if (name.len == 0 || nc_str_has(name, '=') || nc_str_has(name, 0) || nc_str_has(value, 0))
        return nc_fail(err, NACRE_ECONFIG,
                       "a variable needs a name without \"=\", and neither it nor its value may contain NUL");
    nc_buf env = nc_buf_make(NULL, sandbox->kernel.env.ceiling);
    for (nacre_str rest = nc_buf_str(&sandbox->kernel.env), entry; nc_str_split(&entry, &rest, 0) && entry.len;)
        if (!nc_str_starts(entry, name) || entry.ptr[name.len] != '=')
            nc_buf_add(&env, (nacre_str){entry.ptr, entry.len + 1});
    nc_buf_add(&env, name);
    nc_buf_addc(&env, '=');
    nc_buf_add(&env, value);
    nc_buf_addc(&env, 0);
    status = env.status;
    nc_buf_dispose(status == NACRE_OK ? &sandbox->kernel.env : &env);
    if (status == NACRE_OK) sandbox->kernel.env = env;
    if (status == NACRE_ELIMIT)
        return nc_fail(err, NACRE_ECONFIG, "the environment is over 2 MiB; pass large data as a file");
    return status == NACRE_OK ? status : nc_out_of_memory(err);
}
