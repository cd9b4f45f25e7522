/* What run.c and approve.c share. */
#ifndef NC_MCP_RUN_H
#define NC_MCP_RUN_H

#include "mcp/tenant.h"

/* What a retry must repeat to resume a run: the requestState, and the script however a client spells its arguments. */
nc_buf nc_mcp_ticket(const nc_mcp_request *request, nacre_str token);

/* Whether its run would wait for the person in the vault. */
static inline bool nc_mcp_is_saveable(const nc_mcp_request *request) {
    return request->channel.tenant->options.vault && request->is_modern && request->can_elicit;
}

/* After these two the request may have lost its run, and been answered. The second is for a retry that has found it. */
void nc_mcp_seek_approval(nc_mcp_request *request, nacre_approval *approval);
void nc_mcp_take_answer(nc_mcp_request *request);
/* For a client of an older revision. Returns how long there is left to wait, or 0. */
int64_t nc_mcp_await_answer(nc_mcp_request *request);
void nc_mcp_withdraw_question(nc_mcp_request *request);

/* Puts a suspended run in the vault, and gives the response that asks about it. If that cannot be done it returns
 * false, and when the run goes on, every call that needs approval is rejected. */
bool nc_mcp_store_and_ask(nc_buf *response, nc_mcp_request *request);
/* For a run from the vault: keeps the retry's answer until its call comes up again. False if no call is pending. */
bool nc_mcp_hold_answer(nc_mcp_request *request);

#endif
