/* A tenant's sessions, suspended runs and kept outputs. */
#ifndef NC_MCP_TENANT_H
#define NC_MCP_TENANT_H

#include "mcp/request.h"

#define NC_MCP_EXPIRED_NOTICE "this session had expired, so it began again, empty"
#define NC_MCP_FORSAKEN_NOTICE "an earlier run in this session was cancelled, because its approval never came"

enum { NC_MCP_NAME_MAX = 128, NC_MCP_TOKEN_SIZE = 33, NC_MCP_KEPT_OUTPUTS = 4, NC_MCP_ENDED_NAMES = 64 };

typedef struct {
    char bytes[NC_MCP_SCOPE_MAX];
    size_t len;
} nc_mcp_scope;

static inline nacre_str nc_mcp_scope_text(const nc_mcp_scope *scope) { return (nacre_str){scope->bytes, scope->len}; }

/* A sandbox that runs take turns in. One without a name lasts for one run. */
typedef struct nc_mcp_session {
    struct nc_mcp_session *next;
    nc_mcp_tenant *tenant;
    nc_mcp_scope scope;
    char name[NC_MCP_NAME_MAX + 1];
    nc_mcp_request *queue;        /* the first holds it, unless a run is suspended in it */
    struct nc_mcp_run *suspended; /* which holds it */
    int64_t idle_since;
    /* The rest is its holder's. */
    nacre_sandbox *sandbox;
    const char *notice; /* for the next run's output */
    uint64_t outputs[NC_MCP_KEPT_OUTPUTS];
    int64_t weight;             /* what it counts for against the bounds on memory */
    nacre_workspace *workspace; /* during a run */
    nc_buf draft;               /* see workspace/checkout.h */
    bool is_stripped, is_draft_lost;
} nc_mcp_session;

typedef struct nc_mcp_run {
    nc_mcp_tenant *tenant;
    nc_mcp_session *session;
    nc_mcp_request *request; /* under the tenant's lock; NULL while it is suspended */
    nc_buf out, err;         /* uncut */
    bool has_begun, is_over;
    bool is_starved; /* it was cancelled for lack of memory */
    nacre_approval *approval;
    uint64_t question; /* its id, for an older client */
    int64_t answer_by;
    nc_mcp_answer answer; /* for that call, when a run from the vault comes to it again */
    uint64_t answered_call;
    nc_mcp_answer obstacle; /* why it could not be put in the vault */
    /* While it is suspended: */
    struct nc_mcp_run *next;
    char token[NC_MCP_TOKEN_SIZE];
    nc_buf ticket; /* which the retry must repeat */
} nc_mcp_run;

/* The long output of a run that had no session. */
typedef struct {
    atomic_size_t references;
    uint64_t number;
    int64_t expiry;
    nc_buf text;
    nc_mcp_scope scope;
} nc_mcp_output;

struct nc_mcp_tenant {
    nc_mcp_tenant_options options;
    pthread_mutex_t lock;
    nc_mcp_session *sessions;
    nc_mcp_run *suspended;
    size_t session_count, suspended_count, ended_count;
    uint64_t ended_names[NC_MCP_ENDED_NAMES]; /* hashes, so that a model can be told where its variables went */
    nc_mcp_output *outputs[NC_MCP_KEPT_OUTPUTS];
    _Atomic uint64_t output_count;
    _Atomic int64_t weight, last_logged;
};

/* Calls the factory. */
nacre_status nc_mcp_new_sandbox(nacre_sandbox **out, const nc_mcp_request *request, nacre_error *err);

/* Joins the session's queue, and sets the request's `session`. An empty name makes one that nobody else can join. */
nacre_status nc_mcp_session_join(nc_mcp_request *request, nacre_str name, nacre_error *err);
bool nc_mcp_session_is_held_by(const nc_mcp_request *request);
void nc_mcp_session_leave(nc_mcp_request *request);
/* For its holder. Counts its sandbox, and `more` bytes. If it has grown past a bound, the tenant's idle sessions make
 * way, and it returns false if that is not enough. */
bool nc_mcp_session_weigh(nc_mcp_session *session, size_t more);
/* For its holder. Whether its sandbox would pass a bound even if there were no other. */
bool nc_mcp_session_is_too_large(const nc_mcp_session *session);
/* For its holder, between runs. Frees its sandbox. */
void nc_mcp_session_empty(nc_mcp_session *session);

/* Takes the request's run and session from it, to wait under the run's token. False if too many already do. */
bool nc_mcp_run_suspend(nc_mcp_request *request);
/* Gives them to another request, once only, if the token and the ticket match. */
bool nc_mcp_run_resume(nc_mcp_request *request, nacre_str token, nacre_str ticket);
/* Ends the run, if need be, so that its sandbox can be used again. */
void nc_mcp_run_free(nc_mcp_run *run);

/* output.c. Appends what the model is to see. If that must be cut, the whole is left in a file. */
void nc_mcp_output_write(nc_buf *out, nc_mcp_run *run, const nacre_result *result);
/* Puts the tenant's kept outputs in the sandbox, if the code may be about to read them. */
void nc_mcp_output_restore(nc_mcp_request *request, nacre_str code);
void nc_mcp_output_place(nacre_sandbox *sandbox, uint64_t number, nacre_str text);
void nc_mcp_output_release(nc_mcp_output *output); /* Accepts NULL. */

/* files.c, for a tenant that has workspaces. The first is before a run, and its message is for the model. */
nacre_status nc_mcp_files_check_out(nc_mcp_session *session, bool is_resumed, nacre_error *err);
/* After a run that gave a result. If it returns false, it has appended what went wrong. */
bool nc_mcp_files_publish(nc_buf *out, nc_mcp_session *session, nacre_run_status run);
/* After any run. Does nothing a second time. */
void nc_mcp_files_hand_back(nc_mcp_session *session);
/* Makes a failure's message fit for the model, and logs what that leaves out. */
void nc_mcp_blame_store(nc_mcp_tenant *tenant, nacre_status status, nacre_error *err);

#endif
