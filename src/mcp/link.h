/* One connection to a server, over either transport: a process, or an HTTP session. It is never mended; a broken one
 * is replaced. Its users have every signal blocked. */
#ifndef NC_MCP_LINK_H
#define NC_MCP_LINK_H

#include "mcp/rpc.h"
#include "mcp/servers.h"
#include "mcp/wait.h"

enum { NC_MCP_LARGEST_REPLY = 64 << 20, NC_MCP_CANCEL_CHECK_NS = 10 * NC_MS };

typedef enum {
    NC_MCP_ANSWERED,
    NC_MCP_NOT_SENT, /* the server cannot have acted on it */
    NC_MCP_REFUSED,  /* by an HTTP status, with no answer in the protocol */
    NC_MCP_LOST,
    NC_MCP_GIVEN_UP /* cancelled, or out of time */
} nc_mcp_outcome;

typedef struct {
    const char *method;
    nacre_str params; /* members, without braces */
    nacre_str tool;   /* for Mcp-Name */
    const nc_http_header *headers;
    size_t header_count;
    int64_t deadline;
    bool (*is_cancelled)(void *user);
    void *user;
    /* Set by nc_mcp_ask(). */
    char id[24]; /* empty for a notification or a response */
    nacre_str text;
} nc_mcp_exchange;

typedef struct nc_mcp_link nc_mcp_link;

typedef struct {
    /* A message with no id is only sent, and `reply` is left alone. `why` is what follows "the server NAME". */
    nc_mcp_outcome (*send)(nc_rpc_message *reply, nc_mcp_link *link, const nc_mcp_exchange *exchange, nacre_error *why);
    void (*listen)(nc_mcp_link *link); /* for changes to the tools */
    void (*close)(nc_mcp_link *link);  /* and free; nobody else may be using it */
} nc_mcp_transport;

struct nc_mcp_link {
    const nc_mcp_transport *transport;
    nc_mcp_server *server;
    void (*on_change)(void *user); /* of the tools; on any thread */
    void *user;
    const char *version; /* NULL until it is known */
    bool is_modern, has_tools, announces_changes;
    atomic_bool is_broken;
    _Atomic uint64_t last_id;
    atomic_uint complaints;
};

/* `base` has the `server`, `on_change` and `user`. */
nacre_status nc_mcp_open_stdio(nc_mcp_link **out, const nc_mcp_link *base, nacre_error *why);
nacre_status nc_mcp_open_http(nc_mcp_link **out, const nc_mcp_link *base, nacre_error *why);

/* Sends a request, and tells the server if it is given up. Dispose of the reply in every case. */
nc_mcp_outcome nc_mcp_ask(nc_rpc_message *reply, nc_mcp_link *link, nc_mcp_exchange exchange, nacre_error *why);
/* Finds which revision the server speaks. Unless `may_probe`, assumes an older one. */
bool nc_mcp_greet(nc_mcp_link *link, const nc_mcp_exchange *limits, bool may_probe, nacre_error *why);
/* Says what an error response says, as far as that may be logged. */
void nc_mcp_explain_error(nacre_error *why, const nc_mcp_link *link, const char *method, const nc_json *error);

/* For transports. */
static inline bool nc_mcp_should_give_up(const nc_mcp_exchange *exchange) {
    return nc_now() >= exchange->deadline || (exchange->is_cancelled && exchange->is_cancelled(exchange->user));
}
/* Sets the exchange's `id` and `text`, which lasts as long as the buffer. */
nc_buf nc_mcp_write_request(nc_mcp_link *link, nc_mcp_exchange *exchange);
nc_mcp_exchange nc_mcp_subscription(void);
/* Takes what the server sent. Returns true, with a message to dispose of, if it is a response; one that cannot be
 * read has neither `result` nor `error`, and `why` says more. */
bool nc_mcp_hear(nc_rpc_message *out, nc_mcp_link *link, nacre_str text, nacre_error *why);
/* Starts a thread with every signal blocked. */
bool nc_mcp_start_thread(pthread_t *out, void *(*run)(void *), void *argument);

#endif
