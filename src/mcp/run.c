/* The tool `run`. While the person is asked, the run is not stepped at all. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/document.h"
#include "mcp/tenant.h"

#define APPROVAL_KEY "approval"

enum { LARGEST_KEPT_OUTPUT = 32 << 20, LONGEST_TRACE_ID = 256 };

typedef struct {
    nacre_str code, session;
    nacre_language language;
} script;

static nacre_status read_script(script *out, const nc_json *arguments, nacre_error *err) {
    static const char *const keys[] = {"code", "language", "session"};
    for (uint32_t i = 0; i < arguments->object.count; i++) {
        const nc_json_member *member = &arguments->object.members[i];
        size_t known = 0;
        while (known < NC_COUNT(keys) && !nc_str_is(member->key, keys[known])) known++;
        if (known == NC_COUNT(keys)) {
            nc_explain_unknown(err, "argument", member->key, keys, NC_COUNT(keys));
            return NACRE_EINVAL;
        }
        if (member->value.type != NC_JSON_STRING && member->value.type != NC_JSON_NULL)
            return nc_fail(err, NACRE_EINVAL, "\"%s\" must be a string", keys[known]);
    }
    nacre_str language = nc_rpc_text(arguments, "language");
    *out = (script){nc_rpc_text(arguments, "code"), nc_rpc_text(arguments, "session"),
                    nc_str_is(language, "sh") ? NACRE_SH : NACRE_JS};
    if (!out->code.ptr) return nc_fail(err, NACRE_EINVAL, "\"code\" is required");
    if (language.ptr && out->language == NACRE_JS && !nc_str_is(language, "js"))
        return nc_fail(err, NACRE_EINVAL, "\"language\" must be \"js\" or \"sh\"");
    if (out->session.len > NC_MCP_NAME_MAX || nc_str_has(out->session, 0))
        return nc_fail(err, NACRE_EINVAL, "\"session\" is a name of at most %d bytes, without NUL", NC_MCP_NAME_MAX);
    return NACRE_OK;
}

/* The same for the same script, however a client orders or spells its arguments. */
static nc_buf identify(const nc_mcp_request *request) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    script given;
    if (read_script(&given, request->arguments, &(nacre_error){""}) != NACRE_OK) return text;
    nc_buf_addf(&text, "%d %zu ", given.language, given.session.len);
    nc_buf_add(&text, given.session);
    nc_buf_add(&text, given.code);
    return text;
}

static void drop_event(const nacre_event *event) {
    if (event->type == NACRE_EVENT_CALL) nacre_call_fail(event->call, NC_LIT("the run was cancelled"));
    if (event->type == NACRE_EVENT_APPROVAL) nc_mcp_decide(event->approval, NC_MCP_HUNG_UP);
    if (event->type == NACRE_EVENT_DONE) nacre_result_free(event->result);
}

void nc_mcp_run_free(nc_mcp_run *run) {
    nacre_sandbox *sandbox = run->session->sandbox;
    if (!run->is_over) nacre_sandbox_cancel(sandbox);
    for (const nacre_event *event; !run->is_over && nacre_run_next(&event, sandbox, NC_NEVER, NULL) == NACRE_OK;)
        drop_event(event);
    if (run->approval) nc_mcp_decide(run->approval, NC_MCP_HUNG_UP);
    nc_buf_dispose(&run->out);
    nc_buf_dispose(&run->err);
    nc_buf_dispose(&run->arguments);
    nc_free(NULL, run);
}

void nc_mcp_run_abandon(nc_mcp_request *request) {
    if (request->run) nc_mcp_run_free(request->run);
    request->run = NULL;
    nc_mcp_session_leave(request);
}

static void on_wake(void *user) {
    nc_mcp_run *run = user;
    pthread_mutex_lock(&run->tenant->lock);
    if (run->request) nc_mcp_wake(run->request);
    pthread_mutex_unlock(&run->tenant->lock);
}

static nacre_status start(nc_mcp_request *request, const script *given, nacre_error *err) {
    nc_mcp_tenant *tenant = request->channel.tenant;
    nc_mcp_session *session = request->session;
    nacre_status status = session->sandbox ? NACRE_OK : nc_mcp_new_sandbox(&session->sandbox, request, err);
    if (status == NACRE_OK) status = nacre_host_sandbox_update(session->sandbox, tenant->options.host, err);
    if (status != NACRE_OK) return status;
    nc_mcp_output_restore(tenant, session, given->code);
    nc_mcp_run *run = request->run = nc_alloc(NULL, sizeof *run);
    if (!run) return nc_out_of_memory(err);
    nc_buf empty = nc_buf_make(NULL, LARGEST_KEPT_OUTPUT);
    *run = (nc_mcp_run){tenant, session, request, empty, empty};
    nacre_str trace = nc_rpc_text(nc_json_get(request->message.params, "_meta"), "traceparent");
    nacre_run_options options = {sizeof options,
                                 given->language,
                                 given->code,
                                 .output_events = true,
                                 .on_wake = on_wake,
                                 .user = run,
                                 .approval_events = true,
                                 .trace_id = trace.len <= LONGEST_TRACE_ID ? trace : (nacre_str){0}};
    status = nacre_run_start(session->sandbox, &options, err);
    run->is_over = status != NACRE_OK;
    return status;
}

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

/* The token only names a run that is held here, so there is nothing in it to forge, and it works once. */
static nc_mcp_answer ask_in_result(nc_mcp_request *request) {
    nc_mcp_run *run = request->run;
    nc_buf_dispose(&run->arguments);
    run->arguments = identify(request);
    nc_buf out = nc_mcp_begin_result(request, "input_required");
    nc_buf_adds(&out, "\"inputRequests\":{\"" APPROVAL_KEY "\":{");
    bool is_shown = nc_mcp_write_question(&out, run->approval), has_token = mint_token(run->token);
    nc_buf_addf(&out, "}},\"requestState\":\"%s\"", run->token);
    if (is_shown && has_token && run->arguments.status == NACRE_OK && nc_mcp_run_suspend(request)) {
        nc_mcp_send_result(request, &out);
        return NC_MCP_UNANSWERED;
    }
    nc_buf_dispose(&out);
    return is_shown ? NC_MCP_TOO_MANY_WAITING : NC_MCP_TOO_LONG_TO_SHOW;
}

static nc_mcp_answer ask_in_request(nc_mcp_request *request) {
    nc_mcp_run *run = request->run;
    if ((run->question = nc_mcp_peer_open_question(request->channel.peer, request)) == 0) return NC_MCP_HUNG_UP;
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&out, "{\"jsonrpc\":\"2.0\",\"id\":%" PRIu64 ",", run->question);
    bool is_shown = nc_mcp_write_question(&out, run->approval);
    nc_buf_addc(&out, '}');
    if (is_shown) nc_mcp_send_aside(request, &out);
    nc_buf_dispose(&out);
    return is_shown ? NC_MCP_UNANSWERED : NC_MCP_TOO_LONG_TO_SHOW;
}

/* Afterwards the request may have lost its run, and been answered. */
static void ask(nc_mcp_request *request) {
    request->run->answer_by = nc_add_capped(nc_now(), request->channel.tenant->options.approval_ns);
    nc_mcp_answer answer = !request->can_elicit ? NC_MCP_CANNOT_ASK
                           : request->is_modern ? ask_in_result(request)
                                                : ask_in_request(request);
    if (answer != NC_MCP_UNANSWERED) decide(request->run, answer);
}

static void seek_approval(nc_mcp_request *request, nacre_approval *approval) {
    const nacre_approvals *store = request->channel.tenant->options.approvals;
    bool is_answered = false;
    if (store) nacre_approvals_recall(&is_answered, store, approval, NULL);
    if (is_answered) return;
    request->run->approval = approval;
    ask(request);
}

/* So that the client takes the question off the screen. */
static void withdraw_question(nc_mcp_request *request) {
    nc_mcp_peer_close_question(request->channel.peer, request);
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&out,
                "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":%" PRIu64 "}}",
                request->run->question);
    nc_mcp_send_aside(request, &out);
}

static int64_t await_answer(nc_mcp_request *request) {
    nc_mcp_answer answer = request->answer;
    int64_t left = request->run->answer_by - nc_now();
    if (answer == NC_MCP_UNANSWERED && left > 0) return left;
    if (answer == NC_MCP_UNANSWERED) withdraw_question(request);
    decide(request->run, answer == NC_MCP_UNANSWERED ? NC_MCP_TIMED_OUT : answer);
    return 0;
}

static int64_t fail(nc_mcp_request *request, const nacre_error *err) {
    nc_mcp_run_abandon(request);
    return nc_mcp_send_failure(request, "%s", err->message);
}

static int64_t report(nc_mcp_request *request, nacre_result *result) {
    const nc_mcp_tenant_options *options = &request->channel.tenant->options;
    nc_mcp_session *session = request->session;
    request->run->is_over = true;
    if (options->on_result) options->on_result(result, options->user);
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    if (session->notice) nc_buf_addf(&text, "[%s]\n", session->notice);
    session->notice = NULL;
    nc_mcp_output_write(&text, request->run, result);
    if (text.status == NACRE_OK)
        nc_mcp_send_text(request, nc_buf_str(&text), nacre_result_status(result) != NACRE_RUN_OK);
    else
        nc_mcp_send_failure(request, "the run has ended, but there is no memory for its output");
    nc_buf_dispose(&text);
    nacre_result_free(result);
    nc_mcp_run_abandon(request);
    return NC_MCP_DONE;
}

static void keep_output(nc_buf *kept, nacre_str data) {
    nc_buf_add(kept, (nacre_str){data.ptr, NC_MIN(data.len, kept->ceiling - kept->len)});
    if (kept->len == kept->ceiling) kept->status = NACRE_ELIMIT;
}

static int64_t drive(nc_mcp_request *request, int64_t slice_ns) {
    nc_mcp_run *run = request->run;
    for (int64_t until = nc_add_capped(nc_now(), slice_ns); slice_ns > 0; slice_ns = until - nc_now()) {
        const nacre_event *event;
        nacre_error err;
        if (nacre_run_next(&event, run->session->sandbox, slice_ns, &err) != NACRE_OK) return fail(request, &err);
        switch (event->type) {
        case NACRE_EVENT_OUTPUT: keep_output(event->stream == NACRE_STDOUT ? &run->out : &run->err, event->data); break;
        case NACRE_EVENT_CALL:
            if (!nacre_host_dispatch(run->tenant->options.host, event->call))
                nacre_call_fail(event->call, NC_LIT("the tool has no handler"));
            break;
        case NACRE_EVENT_APPROVAL: seek_approval(request, event->approval); return request->run ? 0 : NC_MCP_DONE;
        case NACRE_EVENT_INPUT:
        case NACRE_EVENT_WAIT: return NC_MAX(event->timeout_ns, 0);
        case NACRE_EVENT_DONE: return report(request, event->result);
        }
    }
    return 0;
}

static int64_t resume(nc_mcp_request *request) {
    const nc_json *params = request->message.params;
    nc_buf arguments = identify(request);
    bool is_found = arguments.status == NACRE_OK &&
                    nc_mcp_run_resume(request, nc_rpc_text(params, "requestState"), nc_buf_str(&arguments));
    nc_buf_dispose(&arguments);
    if (!is_found)
        return nc_mcp_send_error(request, NC_RPC_INVALID_PARAMS,
                                 "no run with these arguments waits under this requestState: it has been resumed "
                                 "already, or it expired, or a later run took its session. Nothing was run again");
    const nc_json *answer = nc_json_get(nc_json_get(params, "inputResponses"), APPROVAL_KEY);
    if (answer)
        decide(request->run, nc_mcp_read_answer(answer));
    else
        ask(request);
    return request->run ? 0 : NC_MCP_DONE;
}

static int64_t begin(nc_mcp_request *request, int64_t slice_ns) {
    script given;
    nacre_error err;
    if (read_script(&given, request->arguments, &err) != NACRE_OK) return fail(request, &err);
    const nc_json *state = nc_json_get(request->message.params, "requestState");
    if (request->is_modern && state && state->type != NC_JSON_NULL) return resume(request);
    if (!request->session && nc_mcp_session_join(request, given.session, &err) != NACRE_OK) return fail(request, &err);
    if (!nc_mcp_session_is_held_by(request)) return NC_NEVER;
    return start(request, &given, &err) == NACRE_OK ? drive(request, slice_ns) : fail(request, &err);
}

int64_t nc_mcp_run_code(nc_mcp_request *request, int64_t slice_ns) {
    if (request->is_cancelled) {
        if (request->run && request->run->approval) withdraw_question(request);
        nc_mcp_run_abandon(request);
        return NC_MCP_DONE;
    }
    slice_ns = NC_MAX(slice_ns, 1);
    if (!request->run) return begin(request, slice_ns);
    return request->run->approval ? await_answer(request) : drive(request, slice_ns);
}
