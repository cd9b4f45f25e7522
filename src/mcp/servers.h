/* The configuration's "mcpServers": other programs' tools, as a host's own. */
#ifndef NC_MCP_SERVERS_H
#define NC_MCP_SERVERS_H

#include "tools/host.h"

typedef struct nc_mcp_server {
    nacre_host *host;
    const nc_json *source;
    nacre_str name;     /* as tools' names begin; followed by a NUL */
    nc_program program; /* `argv` is NULL for a server that has a URL */
    nc_url url;
    const nc_http_header *headers;
    size_t header_count;
    nc_http_client http;
    int64_t startup_ns;
    bool has_secrets; /* so what it says is kept out of logs, which are not scrubbed */

    _Atomic(struct nc_mcp_client *) client; /* made on first use, and again in the child of a fork() */
    nc_workers workers;                     /* its own, so that a server that hangs holds up no other */
    atomic_int process_group;               /* or 0 */
} nc_mcp_server;

/* Reads the section, once the host has its secrets and its other tools. Starts nothing. */
nacre_status nc_mcp_servers_load(nacre_host *host, const nc_json *section, nacre_error *err);
/* Starts those that have not been, side by side, and waits until each has given its tools or failed. */
void nc_mcp_servers_start(nacre_host *host);
/* Fails with the trouble of the first that is down. */
nacre_status nc_mcp_servers_check(const nacre_host *host, nacre_error *err);
/* Of all their tools as last listed. */
typedef struct {
    size_t count;
    uint64_t version;
} nc_mcp_stock;

nc_mcp_stock nc_mcp_servers_stock(const nacre_host *host);
/* As nacre_host_dispatch(). */
bool nc_mcp_servers_dispatch(nacre_host *host, nacre_call *call);
/* Fails their calls, and ends their processes and threads. */
void nc_mcp_servers_stop(nacre_host *host);
void nc_mcp_servers_dispose(nacre_host *host);
/* For a signal handler that is about to exit. */
void nc_mcp_servers_kill(const nacre_host *host);

void nc_mcp_log(const nc_mcp_server *server, const char *format, ...) NC_PRINTF(2);
/* Appends the name with _ for whatever a tool's name, or a pattern for it, cannot have. */
void nc_mcp_add_name(nc_buf *out, nacre_str name);

#endif
