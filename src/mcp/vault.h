/* Where a tenant's sessions and suspended runs are, if not in this process. The run's session then has a sandbox only
 * while the run lasts. Each function may wait, and gives messages that are fit for the model. */
#ifndef NC_MCP_VAULT_H
#define NC_MCP_VAULT_H

#include "mcp/request.h"

struct nc_mcp_vault {
    /* Takes the request's session from other processes, and fills its new sandbox. With a `ticket`, it takes the run
     * that is suspended under that instead, or gives NACRE_ENOTFOUND. Gives NACRE_ELOCKED if another has it for now. */
    nacre_status (*enter)(nc_mcp_request *request, nacre_str ticket, nacre_error *err);
    /* Just before that run goes on. It succeeds once at most, in all processes together. */
    nacre_status (*claim)(nc_mcp_request *request, nacre_error *err);
    /* Renews the hold on the session, and passes on what the client has told another process. Returns how soon it
     * must be called again, or NC_MCP_DONE if the session has been taken over. */
    int64_t (*tend)(nc_mcp_request *request);
    /* Stores the session and lets go of it. With a `ticket`, it stores the suspended run, and leaves the session as it
     * was before that. Gives NACRE_ELOCKED if too many are suspended. */
    nacre_status (*keep)(nc_mcp_request *request, nacre_str ticket, nacre_error *err);
    /* Lets go of it, if need be, and stores nothing. */
    void (*leave)(nc_mcp_request *request, bool has_run);

    /* For the long output of runs that have no session. */
    nacre_status (*keep_output)(nc_mcp_request *request, uint64_t number, nacre_str text, nacre_error *err);
    void (*restore_outputs)(nc_mcp_request *request);

    /* Leaves word for the process that has the client's request. With NC_MCP_UNANSWERED, the request `id` is cancelled.
     * Otherwise `id` is a question's. */
    nacre_status (*relay)(nc_mcp_request *request, nacre_str id, nc_mcp_answer answer, nacre_error *err);

    /* nc_sandbox_first_pending(), which is not in nacre.h. */
    uint64_t (*first_pending)(nacre_str *tool, nc_buf *args, const nacre_sandbox *sandbox);
};

#endif
