#include "tools/host.h"

#include "exec/tool.h"
#include "mcp/servers.h"
#include "tools/builtin.h"
#include "tools/exposure.h"

enum { DEFAULT_HTTP_TIMEOUT_MS = 30000 };

/* A tool of the configuration's takes the place of a built-in one with its name. */
static nacre_status add_builtins(nacre_host *host, nacre_error *err) {
    static nacre_status (*const definers[])(nc_host_tool *, nacre_error *) = {nc_define_http_request,
                                                                              nc_define_web_fetch, nc_define_exec_run};
    nc_host_tool *tools = nc_arena_alloc(&host->arena, host->tool_count + NC_COUNT(definers), sizeof *tools);
    if (!tools) return nc_out_of_memory(err);
    if (host->tool_count) memcpy(tools, host->tools, host->tool_count * sizeof *tools);
    host->tools = tools;
    for (size_t i = 0; i < NC_COUNT(definers); i++) {
        nc_host_tool *tool = &tools[host->tool_count];
        *tool = (nc_host_tool){host};
        if (host->has_no_builtins && definers[i] != nc_define_exec_run) continue;
        nacre_status status = definers[i](tool, err);
        if (status != NACRE_OK) return status;
        if (!tool->serve || nc_json_find(nc_json_get(&host->config.root, "tools"), tool->definition.name)) continue;
        host->tool_count++;
        host->builtin_count++;
    }
    return NACRE_OK;
}

nacre_status nacre_host_new(nacre_host **out, const nacre_host_options *options, nacre_error *err) {
    *out = NULL;
    nacre_host_options settings;
    nacre_status status = nc_copy_options(&settings, sizeof settings, options, "nacre_host_options", err);
    if (status != NACRE_OK) return status;
    nacre_host *host = nc_alloc(NULL, sizeof *host);
    if (!host) return nc_out_of_memory(err);
    host->http_timeout_ms = DEFAULT_HTTP_TIMEOUT_MS;
    status = nc_config_load(host, &settings, err);
    if (status == NACRE_OK) status = nc_exposure_check_config(host, err);
    if (status == NACRE_OK) status = add_builtins(host, err);
    const nc_json *servers = nc_json_get(&host->config.root, "mcpServers");
    if (status == NACRE_OK && servers) status = nc_mcp_servers_load(host, servers, err);
    if (status == NACRE_OK)
        *out = host;
    else
        nacre_host_free(host);
    return status;
}

void nacre_host_free(nacre_host *host) {
    if (!host) return;
    nc_mcp_servers_dispose(host);
    nc_workers_dispose(&host->workers);
    nc_http_client_dispose(&host->http);
    nc_arena_dispose(&host->arena);
    nc_free(NULL, host);
}

static void handle_call(nacre_call *call, void *user) {
    const nc_host_tool *tool = user;
    nc_workers_submit(&tool->host->workers, tool->serve, call);
}

bool nacre_host_dispatch(nacre_host *host, nacre_call *call) {
    void *user = nacre_call_user(call);
    if (!host) return false;
    if ((uintptr_t)user - (uintptr_t)host->tools >= host->tool_count * sizeof *host->tools)
        return nc_mcp_servers_dispatch(host, call);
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
    if (status == NACRE_ENOMEM || !tool->source) return nc_fail(err, status, "%s", problem.message);
    return nc_document_fail(&tool->host->config, tool->source, err, "%s", problem.message);
}

nacre_status nacre_host_sandbox_new(nacre_sandbox **out, nacre_host *host, nacre_error *err) {
    nacre_options options = {.size = sizeof options, .policy = host->policy, .policy_file = host->config.name};
    nacre_status status = nacre_sandbox_new(out, &options, err);
    if (status == NACRE_OK) status = nc_secrets_protect(*out, host, err);
    for (size_t i = 0; status == NACRE_OK && i < host->tool_count; i++) status = add_tool(*out, &host->tools[i], err);
    if (status == NACRE_OK && !host->is_trial) {
        nc_mcp_servers_start(host);
        status = nacre_host_sandbox_update(*out, host, err);
    }
    if (status == NACRE_OK) return status;
    nacre_sandbox_free(*out);
    *out = NULL;
    return status;
}

nacre_status nacre_host_check(const nacre_host *host, nacre_error *err) {
    for (size_t i = 0; i < host->tool_count; i++) {
        char path[PATH_MAX];
        nacre_error problem;
        if (host->tools[i].program.argv && nc_program_find(path, &host->tools[i].program, &problem) != NACRE_OK)
            return nc_document_fail(&host->config, nc_json_get(host->tools[i].source, "command"), err, "%s",
                                    problem.message);
    }
    nacre_status status = nc_exec_tool_check(host, err);
    return status == NACRE_OK ? nc_mcp_servers_check(host, err) : status;
}
