/* What the server's files share. Locks are taken in the order peer, tenant, request, and nacre.h is never called
 * under one. */
#ifndef NC_MCP_REQUEST_H
#define NC_MCP_REQUEST_H

#include <stdatomic.h>

#include "mcp/rpc.h"
#include "mcp/server.h"
#include "mcp/wait.h"

typedef enum {
    NC_MCP_UNANSWERED,
    NC_MCP_ALLOWED_ONCE,
    NC_MCP_ALLOWED_FOR_RUN,
    NC_MCP_DECLINED,
    NC_MCP_DISMISSED,
    NC_MCP_UNREADABLE,
    NC_MCP_TIMED_OUT,
    NC_MCP_HUNG_UP,
    NC_MCP_CANNOT_ASK,
    NC_MCP_TOO_LONG_TO_SHOW,
    NC_MCP_TOO_MANY_WAITING,
    NC_MCP_CANNOT_STORE
} nc_mcp_answer;

struct nc_mcp_request {
    nc_mcp_channel channel;
    nc_rpc_message message;
    const nc_json *arguments;
    nacre_str answered;                                         /* if it is a response, its id */
    int64_t (*work)(nc_mcp_request *request, int64_t slice_ns); /* as nc_mcp_step() */
    bool is_modern, can_elicit;
    atomic_bool is_cancelled;

    struct nc_mcp_session *session; /* which it holds or waits for; these two are under the tenant's lock */
    nc_mcp_request *next_in_session;
    struct nc_mcp_run *run;
    void *lodging; /* the vault's */

    nc_mcp_request *next_in_peer; /* these two are under the peer's lock */
    uint64_t question;            /* the id of its open elicitation, or 0 */
    _Atomic nc_mcp_answer answer;

    pthread_mutex_t lock; /* for nc_mcp_finish() */
    pthread_cond_t woken;
    bool is_woken;
};

void nc_mcp_wake(nc_mcp_request *request);

/* Begins a response. Append the result's members, the first without a comma, then send it. */
nc_buf nc_mcp_begin_result(const nc_mcp_request *request, const char *type);
/* These return NC_MCP_DONE. The first disposes of the buffer. */
int64_t nc_mcp_send_result(nc_mcp_request *request, nc_buf *result);
int64_t nc_mcp_send_text(nc_mcp_request *request, nacre_str text, bool is_error);
int64_t nc_mcp_send_error(nc_mcp_request *request, int code, const char *format, ...) NC_PRINTF(3);
/* A failure that the model sees, and may be able to mend. */
int64_t nc_mcp_send_failure(nc_mcp_request *request, const char *format, ...) NC_PRINTF(2);
/* Sends a message that is not the response, and disposes of it. */
void nc_mcp_send_aside(nc_mcp_request *request, nc_buf *message);

/* peer.c. The first fails if the id is in use. */
bool nc_mcp_peer_add(nc_mcp_peer *peer, nc_mcp_request *request);
void nc_mcp_peer_remove(nc_mcp_peer *peer, nc_mcp_request *request);
/* Keeps a subscriptions/listen open until it is cancelled. Fails if there are too many. */
bool nc_mcp_peer_subscribe(nc_mcp_peer *peer, nacre_str id);
/* Takes a notification or a response, which may be malformed. Returns false for a cancellation or an answer that
 * is for no request here. */
bool nc_mcp_peer_hear(nc_mcp_peer *peer, const nc_rpc_message *message);
/* Returns the id for the request's next elicitation, or 0 if the client has hung up. */
uint64_t nc_mcp_peer_open_question(nc_mcp_peer *peer, nc_mcp_request *request);
void nc_mcp_peer_close_question(nc_mcp_peer *peer, nc_mcp_request *request);

/* question.c */
bool nc_mcp_can_elicit(const nc_json *capabilities);
/* Appends "method":…,"params":… Returns false if the call is too long to be read. */
bool nc_mcp_write_question(nc_buf *out, nacre_str tool, nacre_str args);
/* `result` is an ElicitResult, or NULL. */
nc_mcp_answer nc_mcp_read_answer(const nc_json *result);
void nc_mcp_decide(nacre_approval *approval, nc_mcp_answer answer);

/* The kinds of `work`. */
int64_t nc_mcp_list_tools(nc_mcp_request *request, int64_t slice_ns);
int64_t nc_mcp_find_tools(nc_mcp_request *request, int64_t slice_ns);
int64_t nc_mcp_run_code(nc_mcp_request *request, int64_t slice_ns);
/* Gives up the request's run and session, if it has them. */
void nc_mcp_run_abandon(nc_mcp_request *request);

#endif
