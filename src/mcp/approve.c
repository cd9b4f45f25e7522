/* Asking the person about a run's call. Meanwhile the run is not stepped at all. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "mcp/run.h"
#include "mcp/vault.h"

#define APPROVAL_KEY "approval"

static void decide(nc_mcp_run *run, nc_mcp_answer answer) {
    nc_mcp_decide(run->approval, answer);
    run->approval = NULL;
}

static bool mint_token(char token[NC_MCP_TOKEN_SIZE]) {
    uint64_t bits[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits) return false;
    snprintf(token, NC_MCP_TOKEN_SIZE, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return true;
}

/* The token only names a run that the server holds, so there is nothing in it to forge, and it works once. */
static nc_mcp_answer write_input_required(nc_buf *out, nc_mcp_request *request, nacre_str tool, nacre_str args) {
    nc_mcp_run *run = request->run;
    *out = nc_mcp_begin_result(request, "input_required");
    nc_buf_adds(out, "\"inputRequests\":{\"" APPROVAL_KEY "\":{");
    if (!nc_mcp_write_question(out, tool, args)) return NC_MCP_TOO_LONG_TO_SHOW;
    if (!mint_token(run->token)) return NC_MCP_TOO_MANY_WAITING;
    nc_buf_addf(out, "}},\"requestState\":\"%s\"", run->token);
    nc_buf_dispose(&run->ticket);
    run->ticket = nc_mcp_ticket(request, nacre_cstr(run->token));
    return run->ticket.status == NACRE_OK ? NC_MCP_UNANSWERED : NC_MCP_TOO_MANY_WAITING;
}

static nc_mcp_answer ask_in_result(nc_mcp_request *request) {
    const nacre_approval *approval = request->run->approval;
    nc_buf out;
    nc_mcp_answer answer =
        write_input_required(&out, request, nacre_approval_tool(approval), nacre_approval_args(approval));
    if (answer == NC_MCP_UNANSWERED && !nc_mcp_run_suspend(request)) answer = NC_MCP_TOO_MANY_WAITING;
    if (answer == NC_MCP_UNANSWERED) nc_mcp_send_result(request, &out);
    nc_buf_dispose(&out);
    return answer;
}

static nc_mcp_answer ask_in_request(nc_mcp_request *request) {
    nc_mcp_run *run = request->run;
    if ((run->question = nc_mcp_peer_open_question(request->channel.peer, request)) == 0) return NC_MCP_HUNG_UP;
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&out, "{\"jsonrpc\":\"2.0\",\"id\":%" PRIu64 ",", run->question);
    bool is_shown = nc_mcp_write_question(&out, nacre_approval_tool(run->approval), nacre_approval_args(run->approval));
    nc_buf_addc(&out, '}');
    if (is_shown) nc_mcp_send_aside(request, &out);
    nc_buf_dispose(&out);
    return is_shown ? NC_MCP_UNANSWERED : NC_MCP_TOO_LONG_TO_SHOW;
}

static bool can_show(const nacre_approval *approval) {
    nc_buf question = nc_buf_make(NULL, SIZE_MAX);
    bool is_whole = nc_mcp_write_question(&question, nacre_approval_tool(approval), nacre_approval_args(approval));
    nc_buf_dispose(&question);
    return is_whole;
}

/* A request tries to store its run only once, or a script could have itself saved for each of a thousand calls. */
static void ask_from_vault(nc_mcp_run *run) {
    nc_mcp_answer answer = can_show(run->approval) ? run->obstacle : NC_MCP_TOO_LONG_TO_SHOW;
    if (answer == NC_MCP_UNANSWERED)
        nacre_approval_answer(run->approval, &(nacre_decision){sizeof(nacre_decision), NACRE_SUSPEND}, NULL);
    else
        nc_mcp_decide(run->approval, answer);
    run->approval = NULL;
}

/* Afterwards the request may have lost its run, and been answered. */
static void ask(nc_mcp_request *request) {
    nc_mcp_run *run = request->run;
    if (nc_mcp_is_saveable(request)) {
        ask_from_vault(run);
        return;
    }
    run->answer_by = nc_add_capped(nc_now(), run->tenant->options.approval_ns);
    nc_mcp_answer answer = !request->can_elicit ? NC_MCP_CANNOT_ASK
                           : request->is_modern ? ask_in_result(request)
                                                : ask_in_request(request);
    if (answer != NC_MCP_UNANSWERED) decide(run, answer);
}

void nc_mcp_seek_approval(nc_mcp_request *request, nacre_approval *approval) {
    nc_mcp_run *run = request->run;
    const nacre_approvals *store = run->tenant->options.approvals;
    bool is_answered = false;
    if (store) nacre_approvals_recall(&is_answered, store, approval, NULL);
    if (is_answered) return;
    run->approval = approval;
    if (run->answer == NC_MCP_UNANSWERED || run->answered_call != nacre_approval_id(approval)) {
        ask(request);
        return;
    }
    decide(run, run->answer);
    run->answer = NC_MCP_UNANSWERED;
}

/* So that the client takes the question off the screen. */
void nc_mcp_withdraw_question(nc_mcp_request *request) {
    nc_mcp_peer_close_question(request->channel.peer, request);
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&out,
                "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":%" PRIu64 "}}",
                request->run->question);
    nc_mcp_send_aside(request, &out);
}

int64_t nc_mcp_await_answer(nc_mcp_request *request) {
    nc_mcp_answer answer = request->answer;
    int64_t left = request->run->answer_by - nc_now();
    if (answer == NC_MCP_UNANSWERED && left > 0) return left;
    if (answer == NC_MCP_UNANSWERED) nc_mcp_withdraw_question(request);
    decide(request->run, answer == NC_MCP_UNANSWERED ? NC_MCP_TIMED_OUT : answer);
    return 0;
}

static nc_mcp_answer given_answer(const nc_mcp_request *request) {
    const nc_json *answer = nc_json_get(nc_json_get(request->message.params, "inputResponses"), APPROVAL_KEY);
    return answer ? nc_mcp_read_answer(answer) : NC_MCP_UNANSWERED;
}

void nc_mcp_take_answer(nc_mcp_request *request) {
    nc_mcp_answer answer = given_answer(request);
    if (answer != NC_MCP_UNANSWERED)
        decide(request->run, answer);
    else
        ask(request);
}

/* The person is asked about one call at a time: the first. */
bool nc_mcp_hold_answer(nc_mcp_request *request) {
    nc_mcp_run *run = request->run;
    run->answered_call = run->tenant->options.vault->first_pending(&(nacre_str){0}, NULL, run->session->sandbox);
    run->answer = given_answer(request);
    return run->answered_call != 0;
}

bool nc_mcp_store_and_ask(nc_buf *response, nc_mcp_request *request) {
    nc_mcp_run *run = request->run;
    const nc_mcp_vault *vault = run->tenant->options.vault;
    nc_buf args = *response = nc_buf_make(NULL, SIZE_MAX);
    nacre_str tool;
    run->obstacle = vault->first_pending(&tool, &args, run->session->sandbox) && args.status == NACRE_OK
                        ? write_input_required(response, request, tool, nc_buf_str(&args))
                        : NC_MCP_CANNOT_STORE;
    nc_buf_dispose(&args);
    if (run->obstacle == NC_MCP_UNANSWERED) {
        nacre_status status = vault->keep(request, nc_buf_str(&run->ticket), &(nacre_error){""});
        if (status == NACRE_OK) return true;
        run->obstacle = status == NACRE_ELOCKED ? NC_MCP_TOO_MANY_WAITING : NC_MCP_CANNOT_STORE;
    }
    nc_buf_dispose(response);
    return false;
}
