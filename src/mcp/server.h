/* Nacre as an MCP server, with the tools `run` and `find_tools`, apart from any transport.
 *
 * A transport gives each message to nc_mcp_receive(). What can be answered at once is. Anything else becomes a request,
 * which the transport drives on a thread of its choice, with nc_mcp_finish() or slice by slice with nc_mcp_step(). */
#ifndef NC_MCP_SERVER_H
#define NC_MCP_SERVER_H

#include "base/str.h"
#include "nacre_host.h"
#include "workspace/checkout.h"

enum { NC_MCP_LARGEST_MESSAGE = 8 << 20, NC_MCP_SCOPE_MAX = 64 };

/* ---- Tenants ---- */

/* One policy, with the sessions and the suspended runs that are private to it. Any thread may use it. */
typedef struct nc_mcp_tenant nc_mcp_tenant;

typedef struct nc_mcp_vault nc_mcp_vault;

/* Bounds the bytes that sandboxes hold: those of all the tenants that share it, and those of each. */
typedef struct {
    int64_t (*weigh)(const nacre_sandbox *sandbox);
    int64_t most, most_of_a_tenant;
    _Atomic int64_t used;
} nc_mcp_memory;

typedef struct {
    /* Makes a sandbox for a session, a run without one, or a listing. Several threads may call it at once. The
     * sandboxes must share their budgets and marks, as forks do, or a new session would escape them. */
    nacre_status (*new_sandbox)(nacre_sandbox **out, void *user, nacre_error *err);
    void (*on_result)(const nacre_result *result, void *user); /* of each run; may be NULL */
    void *user;
    nacre_host *host;                 /* serves the tool calls */
    const nacre_approvals *approvals; /* stored decisions, which are consulted before the person; may be NULL */
    size_t max_sessions;              /* past it the longest idle ends; it bounds suspended runs too */
    int64_t session_idle_ns;          /* may be NC_NEVER */
    int64_t approval_ns;              /* how long a run waits for the person */
    nacre_str name;                   /* if there are other tenants; it outlasts the requests */
    /* Each of these may be NULL. */
    nc_checkouts *workspaces;  /* has every run's /workspace */
    const nc_mcp_vault *vault; /* only with `workspaces` */
    nc_mcp_memory *memory;
} nc_mcp_tenant_options;

/* Returns NULL if there is no memory. */
nc_mcp_tenant *nc_mcp_tenant_new(const nc_mcp_tenant_options *options);
/* Free its requests first. Accepts NULL. */
void nc_mcp_tenant_free(nc_mcp_tenant *tenant);
/* Ends the sessions and suspended runs that have expired, and returns how many of those, and of outputs that are kept
 * for a later run, are left. Call it every few seconds. */
size_t nc_mcp_tenant_sweep(nc_mcp_tenant *tenant);

/* ---- Peers ---- */

/* What lasts between one client's messages: its `initialize`, and its requests by id, for cancellations and answers to
 * elicitations. It is a stdio connection, or an Mcp-Session-Id. Any thread may use it. */
typedef struct nc_mcp_peer nc_mcp_peer;

nc_mcp_peer *nc_mcp_peer_new(void);
/* Free its requests first. Accepts NULL. */
void nc_mcp_peer_free(nc_mcp_peer *peer);
/* For a client that has sent its `initialize`, here or to another process. */
void nc_mcp_peer_initialize(nc_mcp_peer *peer, bool can_elicit);
bool nc_mcp_peer_can_elicit(nc_mcp_peer *peer);
/* True once it has sent a good `initialize`. */
bool nc_mcp_peer_is_initialized(nc_mcp_peer *peer);
/* The client will send no more: its questions, open or yet to come, are rejected. */
void nc_mcp_peer_hang_up(nc_mcp_peer *peer);
void nc_mcp_peer_cancel_all(nc_mcp_peer *peer);

/* ---- Requests ---- */

/* MCP-Protocol-Version, Mcp-Method and Mcp-Name, as they came. The pointer of an absent one is NULL. */
typedef struct {
    nacre_str version, method, name;
} nc_mcp_headers;

typedef struct {
    nc_mcp_tenant *tenant;
    nc_mcp_peer *peer;             /* may be NULL over HTTP; then a client of an older revision is asked nothing */
    const nc_mcp_headers *headers; /* NULL unless over HTTP; read only during nc_mcp_receive() */
    /* Gets one line of JSON, without its newline, on the thread that receives or steps. For the response, which is the
     * last, `status` is what HTTP should say. It is 0 for a message before that, which needs an event stream. */
    void (*send)(nacre_str message, int status, void *user);
    /* For nc_mcp_step(): the request has something to do. Runs on any thread, under a lock, perhaps during a step. */
    void (*wake)(void *user);
    void *user;
    /* For a tenant with several policies. Sessions, suspended runs and kept outputs are found only under the scope that
     * made them. It has at most NC_MCP_SCOPE_MAX bytes, and outlives the request. */
    nacre_str scope;
    void *scope_user;    /* if not NULL, `new_sandbox` gets it in place of the tenant's `user` */
    nacre_str peer_name; /* with a vault: what other processes know the peer by, if they may; it outlives the request */
    bool announces;      /* the transport calls nc_mcp_announce(), so the client is told that the tools may change */
} nc_mcp_channel;

/* Tells the channel's peer, if it has asked or is of an older revision, that tools/list would now say otherwise. */
void nc_mcp_announce(const nc_mcp_channel *channel);

typedef struct nc_mcp_request nc_mcp_request;

/* Never blocks but in `send`. Returns NULL if the message is dealt with; if nothing was sent, it needs no response. */
nc_mcp_request *nc_mcp_receive(const nc_mcp_channel *channel, nacre_str message);

enum { NC_MCP_DONE = -1 };

/* Works for about `slice_ns`. Returns NC_MCP_DONE, or how long there is nothing to do unless `wake` is called: 0 to
 * NC_NEVER. It may wait for a store, as workspace/jobs.h tells, and so may freeing a request that it has begun. One
 * thread at a time, with SIGSEGV not blocked. A cancelled request is done without a response. */
int64_t nc_mcp_step(nc_mcp_request *request, int64_t slice_ns);
/* Steps and waits until it is done. The channel's `wake` must be NULL. */
void nc_mcp_finish(nc_mcp_request *request);
/* In place of stepping it: answers with an error, and the status 429. */
void nc_mcp_refuse(nc_mcp_request *request, const char *why);
/* Any thread, until it is freed. Go on stepping it. */
void nc_mcp_cancel(nc_mcp_request *request);
/* Discards its run, if that is not done. Accepts NULL. */
void nc_mcp_request_free(nc_mcp_request *request);

#endif
