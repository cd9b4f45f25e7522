/* A client's messages, a line each. STATE stands for the last requestState. All that is sent back is a line of JSON. */
#include "base/clock.h"
#include "fuzz.h"
#include "mcp/rpc.h"
#include "mcp/server.h"

#define STATE "the last request state----------"
#define STATE_KEY "\"requestState\":\""

enum { MOST_MESSAGES = 12 };

static void on_send(nacre_str message, int status, void *state) {
    (void)status;
    MUST(fuzz_is_json(message) && !nc_str_has(message, '\n'));
    const char *found = memmem(message.ptr, message.len, STATE_KEY, strlen(STATE_KEY));
    if (found) memcpy(state, found + strlen(STATE_KEY), sizeof STATE - 1);
}

static nacre_status new_sandbox(nacre_sandbox **out, void *user, nacre_error *err) {
    (void)user, (void)err;
    *out = puppet_sandbox();
    return NACRE_OK;
}

static void step(nc_mcp_request **request) {
    int64_t wait = 0;
    while (*request && (wait = nc_mcp_step(*request, NC_SECOND)) == 0) continue;
    if (wait != NC_MCP_DONE) return;
    nc_mcp_request_free(*request);
    *request = NULL;
}

FUZZ(mcp_server) {
    char state[] = STATE;
    nc_mcp_tenant_options options = {new_sandbox, .max_sessions = 2, .session_idle_ns = NC_NEVER,
                                     .approval_ns = NC_NEVER};
    nc_mcp_channel channel = {nc_mcp_tenant_new(&options), nc_mcp_peer_new(), .send = on_send, .user = state};
    nc_mcp_request *requests[MOST_MESSAGES] = {0};
    nc_rpc_lines lines = {nc_buf_make(NULL, 2048)};
    for (size_t count = 0; count < MOST_MESSAGES && nc_rpc_next_line(&lines, &input); count++) {
        char *mark = lines.line.len ? memmem(lines.line.ptr, lines.line.len, STATE, strlen(STATE)) : NULL;
        if (mark) memcpy(mark, state, sizeof STATE - 1);
        requests[count] = nc_mcp_receive(&channel, nc_buf_str(&lines.line));
        for (size_t i = 0; i <= count; i++) step(&requests[i]);
    }
    for (size_t i = 0; i < MOST_MESSAGES; i++) nc_mcp_request_free(requests[i]);
    nc_buf_dispose(&lines.line);
    nc_mcp_peer_free(channel.peer);
    nc_mcp_tenant_free(channel.tenant);
}
