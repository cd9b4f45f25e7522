/* A loaded configuration. After loading, only its workers, its HTTP client and its MCP servers change. */
#ifndef NC_TOOLS_HOST_H
#define NC_TOOLS_HOST_H

#include "base/document.h"
#include "nacre_host.h"
#include "net/http.h"
#include "tools/program.h"
#include "tools/secrets.h"
#include "tools/workers.h"

typedef struct {
    nacre_host *host;
    const nc_json *source; /* where the configuration defines it; NULL for a built-in tool */
    nacre_tool definition; /* without a handler */
    nc_work_fn *serve;
    nc_program program; /* of a command tool */
} nc_host_tool;

struct nacre_host {
    nc_arena arena;
    nc_document config;
    nacre_str policy; /* the configuration, with spaces in place of the sections that are read here */
    const char *folder;
    nc_host_tool *tools;
    size_t tool_count, builtin_count; /* the built-in tools are the last */
    bool has_no_builtins;
    nc_secret *secrets;
    size_t secret_count;
    nc_http_client http; /* for scripts' requests */
    int64_t http_timeout_ms;
    struct nc_exec_tool *exec;
    nc_workers workers;
    struct nc_mcp_server *servers;
    size_t server_count;
    bool is_trial;                  /* only the configuration is being checked, so no server is started */
    void (*on_log)(nacre_str line); /* news of the servers, on any thread; or NULL */
};

/* Fills in all of the host but its workers. */
nacre_status nc_config_load(nacre_host *host, const nacre_host_options *options, nacre_error *err);
/* Each reads its section. */
nacre_status nc_config_load_tools(nacre_host *host, const nc_json *section, nacre_error *err);
nacre_status nc_config_load_http(nacre_host *host, const nc_json *section, nacre_error *err);

/* Moves the text into the host. The pointer is NULL on failure. */
nacre_str nc_config_keep(nacre_host *host, nc_buf *text);
/* These read a value of the configuration into the host. A relative path starts at the configuration's folder. */
nacre_status nc_config_text(const char **out, nacre_host *host, const nc_json *value, nacre_error *err);
nacre_status nc_config_path(const char **out, nacre_host *host, const nc_json *value, nacre_error *err);
nacre_status nc_config_hosts(const nc_host_pattern **out, size_t *count, nacre_host *host, const nc_json *list,
                             nacre_error *err);
/* A string, with its secrets filled in. */
nacre_status nc_config_expand(nacre_str *out, nacre_host *host, const nc_json *value, nacre_error *err);
/* A program's whole environment. `given` may be NULL. */
nacre_status nc_config_env(const char ***out, nacre_host *host, const nc_json *given, nacre_error *err);

#endif
