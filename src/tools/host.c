#include "tools/host.h"

#include "tools/command.h"

nacre_status nacre_host_new(nacre_host **out, const nacre_host_options *options, nacre_error *err) {
    *out = NULL;
    nacre_host_options settings;
    nacre_status status = nc_copy_options(&settings, sizeof settings, options, "nacre_host_options", err);
    if (status != NACRE_OK) return status;
    nacre_host *host = nc_alloc(NULL, sizeof *host);
    if (!host) return nc_out_of_memory(err);
    status = nc_config_load(host, &settings, err);
    if (status == NACRE_OK)
        *out = host;
    else
        nacre_host_free(host);
    return status;
}

void nacre_host_free(nacre_host *host) {
    if (!host) return;
    nc_workers_dispose(&host->workers);
    nc_arena_dispose(&host->arena);
    nc_free(NULL, host);
}

static void call_command(nc_worker *worker, nacre_call *call) {
    const nc_host_tool *tool = nacre_call_user(call);
    nc_command_call(worker, &tool->program, call);
}

static void handle_call(nacre_call *call, void *user) {
    const nc_host_tool *tool = user;
    nc_workers_submit(&tool->host->workers, call_command, call);
}

bool nacre_host_dispatch(nacre_host *host, nacre_call *call) {
    void *user = nacre_call_user(call);
    if (!host || (uintptr_t)user - (uintptr_t)host->tools >= host->tool_count * sizeof *host->tools) return false;
    handle_call(call, user);
    return true;
}

static nacre_status add_tool(nacre_sandbox *sandbox, nc_host_tool *tool, nacre_error *err) {
    nacre_tool definition = tool->definition;
    definition.handler = handle_call;
    definition.user = tool;
    nacre_error problem;
    nacre_status status = nacre_sandbox_add_tool(sandbox, &definition, &problem);
    if (status == NACRE_OK) return status;
    if (status == NACRE_ENOMEM) return nc_out_of_memory(err);
    return nc_document_fail(&tool->host->config, tool->source, err, "%s", problem.message);
}

nacre_status nacre_host_sandbox_new(nacre_sandbox **out, nacre_host *host, nacre_error *err) {
    nacre_options options = {.size = sizeof options, .policy = host->policy, .policy_file = host->config.name};
    nacre_status status = nacre_sandbox_new(out, &options, err);
    for (size_t i = 0; status == NACRE_OK && i < host->tool_count; i++) status = add_tool(*out, &host->tools[i], err);
    if (status == NACRE_OK) return status;
    nacre_sandbox_free(*out);
    *out = NULL;
    return status;
}

nacre_status nacre_host_check(const nacre_host *host, nacre_error *err) {
    for (size_t i = 0; i < host->tool_count; i++) {
        char path[PATH_MAX];
        nacre_error problem;
        if (nc_program_find(path, &host->tools[i].program, &problem) != NACRE_OK)
            return nc_document_fail(&host->config, nc_json_get(host->tools[i].source, "command"), err, "%s",
                                    problem.message);
    }
    return NACRE_OK;
}
