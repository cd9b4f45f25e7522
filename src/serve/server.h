/* MCP over streamable HTTP, for many tenants. */
#ifndef NC_SERVE_SERVER_H
#define NC_SERVE_SERVER_H

#include "serve/ledger.h"

typedef struct nc_server nc_server;

typedef struct {
    const char *address;
    const char *const *hosts, *const *origins; /* that are allowed besides the server's own; each list ends in NULL */
    int64_t threads, connections;
    int64_t runs, tenant_runs; /* under way at once */
    int64_t client_ms, drain_ms;
    int64_t memory_mb, tenant_memory_mb; /* of sandboxes */
    nc_ledger_options ledger; /* without `depot`, `sessions.on_result`, `sessions.user` and `sessions.memory` */
} nc_server_options;

/* Starts to listen. What the options point to must outlast the server. */
nacre_status nc_server_new(nc_server **out, const nc_server_options *options, nacre_error *err);
void nc_server_free(nc_server *server); /* Accepts NULL. */
/* As HOST:PORT. */
const char *nc_server_address(const nc_server *server);
bool nc_server_is_loopback(const nc_server *server);

/* Serves until it has been stopped and has drained. Returns how many runs it had to cancel for that. */
size_t nc_server_run(nc_server *server);
/* Any thread, or a signal handler, may call it. The first time begins the drain, and a later time cuts it short. */
void nc_server_stop(nc_server *server);

#endif
