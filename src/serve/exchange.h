/* One POST to the MCP endpoint, from its head to its response, and the server that it belongs to. */
#ifndef NC_SERVE_EXCHANGE_H
#define NC_SERVE_EXCHANGE_H

#include <pthread.h>

#include "serve/httpd.h"
#include "serve/metrics.h"
#include "serve/server.h"
#include "serve/site.h"

#define NC_CHALLENGE "WWW-Authenticate: Bearer realm=\"nacre\""
#define NC_BAD_TOKEN_CHALLENGE NC_CHALLENGE ", error=\"invalid_token\""

typedef struct nc_exchange nc_exchange;

struct nc_server {
    nc_server_options options;
    nc_site site;
    nc_httpd *httpd;
    nc_depot *depot; /* or NULL */
    nc_mcp_memory memory;
    nc_ledger *ledger;
    nc_scheduler *scheduler;
    nc_metrics metrics;
    nc_exchange *running; /* those that the scheduler was given */
    size_t run_count;
    bool is_draining;
    _Atomic int64_t first_stop, last_stop; /* when it was asked to; 0 if never */

    pthread_mutex_t mail_lock;
    nc_exchange *mail; /* those that have something for the server's thread */
};

/* routes.c. The `on_head` of the HTTP server. */
void nc_route(nc_connection *connection, void *server);

/* Takes over the pass and the client, which may be NULL, and reads the body. */
void nc_exchange_begin(nc_server *server, nc_connection *connection, nc_pass pass, nc_client *client);
void nc_exchange_take_body(void *owner, nc_buf body);
void nc_exchange_lose_client(void *owner);
/* Sends what the scheduler's threads have left. */
void nc_exchanges_deliver(nc_server *server);
void nc_exchanges_cancel(nc_server *server);

#endif
