/* What keeps one server connected and its tools known. A thread of its own does both, when they are wanted. */
#ifndef NC_MCP_CLIENT_H
#define NC_MCP_CLIENT_H

#include "mcp/catalog.h"

typedef struct nc_mcp_client {
    nc_mcp_server *server;
    pid_t owner;
    struct nc_mcp_client *inherited; /* from before a fork(): its threads, lock and process are the parent's */
    pthread_t keeper;
    bool has_keeper, is_legacy; /* the second is the keeper's */
    atomic_bool is_closing;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    nc_mcp_link *link;       /* or NULL */
    size_t users;            /* of the link */
    nc_mcp_catalog *catalog; /* the last that was fetched, or NULL; it outlives a link */
    bool wants_link;
    uint64_t attempts;             /* to connect, that have ended */
    uint64_t changes, changes_met; /* the catalog is behind while these differ */
    int64_t retry_at, retry_ns, relist_at;
    nacre_error trouble; /* of the last attempt; empty if it went well */
} nc_mcp_client;

/* Returns NULL if there is no memory. */
nc_mcp_client *nc_mcp_client_of(nc_mcp_server *server);

/* The link and the catalog, for one call. */
typedef struct {
    nc_mcp_link *link;
    nc_mcp_catalog *catalog;
} nc_mcp_loan;

/* Connects first, if need be. */
bool nc_mcp_borrow(nc_mcp_loan *out, nc_mcp_client *client, const nc_mcp_exchange *limits, nacre_error *why);
/* If the server has said that its tools changed, waits a little for the new ones, so that the next run has them. */
void nc_mcp_give_back(nc_mcp_client *client, nc_mcp_loan loan, const nc_mcp_exchange *limits);

/* call.c. The handler of every server's tools; its `user` is the server. */
void nc_mcp_handle_call(nacre_call *call, void *user);
/* content.c. Answers the call with the data in a CallToolResult. */
void nc_mcp_answer_call(nacre_call *call, const nc_json *result);

#endif
