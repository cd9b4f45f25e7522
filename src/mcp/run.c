/* The tool `run`. */
#include "mcp/run.h"

#include "base/document.h"
#include "mcp/vault.h"
#include "tools/parties.h"
#include "workspace/jobs.h"

/* How long to leave a session that another process has. */
#define TURN_NS (100 * NC_MS)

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

nc_buf nc_mcp_ticket(const nc_mcp_request *request, nacre_str token) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    script given;
    if (read_script(&given, request->arguments, &(nacre_error){""}) != NACRE_OK) return text;
    nc_buf_addf(&text, "%d %zu %zu ", given.language, token.len, given.session.len);
    nc_buf_add(&text, token);
    nc_buf_add(&text, given.session);
    nc_buf_add(&text, given.code);
    return text;
}

static void drop_event(const nacre_event *event) {
    if (event->type == NACRE_EVENT_CALL) nacre_call_fail(event->call, NC_LIT("the run was cancelled"));
    if (event->type == NACRE_EVENT_APPROVAL) nc_mcp_decide(event->approval, NC_MCP_HUNG_UP);
    if (event->type == NACRE_EVENT_DONE) nacre_result_free(event->result);
}

static bool keep_if_light(nc_mcp_session *session) {
    if (nc_mcp_session_weigh(session, 0)) return true;
    nc_mcp_session_empty(session);
    session->notice = "the server was short of memory, so this session began again, empty";
    return false;
}

void nc_mcp_run_free(nc_mcp_run *run) {
    nacre_sandbox *sandbox = run->session->sandbox;
    if (!run->is_over) nacre_sandbox_cancel(sandbox);
    for (const nacre_event *event; !run->is_over && nacre_run_next(&event, sandbox, NC_NEVER, NULL) == NACRE_OK;)
        drop_event(event);
    if (run->approval) nc_mcp_decide(run->approval, NC_MCP_HUNG_UP);
    nc_mcp_files_hand_back(run->session);
    if (!run->is_over && *run->session->name && run->session->sandbox) keep_if_light(run->session);
    nc_buf_dispose(&run->out);
    nc_buf_dispose(&run->err);
    nc_buf_dispose(&run->ticket);
    nc_free(NULL, run);
}

/* All but the request's place in the session's queue. */
static void drop_run(nc_mcp_request *request) {
    if (!request->run) return;
    bool has_begun = request->run->has_begun;
    nc_mcp_run_free(request->run);
    request->run = NULL;
    const nc_mcp_vault *vault = request->channel.tenant->options.vault;
    if (!vault) return;
    nc_mcp_session_empty(request->session);
    vault->leave(request, has_begun);
}

void nc_mcp_run_abandon(nc_mcp_request *request) {
    drop_run(request);
    nc_mcp_session_leave(request);
}

static void on_wake(void *user) {
    nc_mcp_run *run = user;
    pthread_mutex_lock(&run->tenant->lock);
    if (run->request) nc_mcp_wake(run->request);
    pthread_mutex_unlock(&run->tenant->lock);
}

/* Without a script, it goes on with the run that is suspended. */
static nacre_status start(nc_mcp_request *request, const script *given, nacre_error *err) {
    nacre_str trace = nc_rpc_text(nc_json_get(request->message.params, "_meta"), "traceparent");
    nacre_run_options options = {sizeof options,
                                 given ? given->language : 0,
                                 given ? given->code : (nacre_str){0},
                                 .output_events = true,
                                 .on_wake = on_wake,
                                 .user = request->run,
                                 .approval_events = true,
                                 .trace_id = trace.len <= LONGEST_TRACE_ID ? trace : (nacre_str){0},
                                 .saveable = nc_mcp_is_saveable(request),
                                 .resume = !given};
    nacre_status status = nacre_run_start(request->session->sandbox, &options, err);
    request->run->is_over = status != NACRE_OK;
    request->run->has_begun |= status == NACRE_OK;
    return status;
}

static int64_t fail(nc_mcp_request *request, const nacre_error *err) {
    nc_mcp_run_abandon(request);
    return nc_mcp_send_failure(request, "%s", err->message);
}

static void add_notices(nc_buf *out, nc_mcp_session *session) {
    if (session->notice) nc_buf_addf(out, "[%s]\n", session->notice);
    if (session->is_draft_lost)
        nc_buf_adds(out,
                    "[this session's unpublished changes under /workspace were dropped, because another writer has "
                    "changed the same files]\n");
    session->notice = NULL;
    session->is_draft_lost = false;
}

/* If it returns false, it has appended what was lost. */
static bool keep_work(nc_buf *out, nc_mcp_request *request, nacre_run_status status) {
    nc_mcp_session *session = request->session;
    const nc_mcp_vault *vault = session->tenant->options.vault;
    bool is_starved = request->run->is_starved;
    /* What is stored must fit again, or every later run would be refused. */
    if (is_starved || (session->workspace && nc_mcp_session_is_too_large(session))) {
        nc_buf_addf(out, "\n[The server is short of memory, so it %s.]",
                    is_starved ? "cancelled this run and kept nothing of it" : "kept nothing of this run");
        nc_mcp_session_empty(session);
        return false;
    }
    bool is_whole = !session->workspace || nc_mcp_files_publish(out, session, status);
    nacre_error err;
    if (!*session->name || !session->sandbox ||
        (vault ? vault->keep(request, NC_LIT(""), &err) == NACRE_OK : keep_if_light(session)))
        return is_whole;
    if (vault)
        nc_buf_addf(out, "\n[The session may have lost this run's variables and unpublished files: %s.]", err.message);
    else
        nc_buf_adds(out, "\n[The server is short of memory, so the session has ended.]");
    return false;
}

/* The workspace goes back first, or the client's next run could find it leased. */
static int64_t report(nc_mcp_request *request, nacre_result *result) {
    const nc_mcp_tenant_options *options = &request->channel.tenant->options;
    if (options->on_result) options->on_result(result, options->user);
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    add_notices(&text, request->session);
    nc_mcp_output_write(&text, request->run, result);
    if (options->workspaces) nc_waiting_begin();
    bool is_kept = keep_work(&text, request, nacre_result_status(result));
    drop_run(request);
    if (options->workspaces) nc_waiting_end();
    if (text.status == NACRE_OK)
        nc_mcp_send_text(request, nc_buf_str(&text), !is_kept || nacre_result_status(result) != NACRE_RUN_OK);
    else
        nc_mcp_send_failure(request, "the run has ended, but there is no memory for its output");
    nc_buf_dispose(&text);
    nacre_result_free(result);
    nc_mcp_session_leave(request);
    return NC_MCP_DONE;
}

static int64_t suspend(nc_mcp_request *request, nacre_result *result) {
    nacre_result_free(result);
    nc_buf response;
    nacre_error err;
    if (!nc_mcp_store_and_ask(&response, request))
        return start(request, NULL, &err) == NACRE_OK ? 0 : fail(request, &err);
    nc_mcp_run_abandon(request);
    return nc_mcp_send_result(request, &response);
}

static void keep_output(nc_buf *kept, nacre_str data) {
    nc_buf_add(kept, (nacre_str){data.ptr, NC_MIN(data.len, kept->ceiling - kept->len)});
    if (kept->len == kept->ceiling) kept->status = NACRE_ELIMIT;
}

/* Cancels a run that takes more memory than there is to give. */
static bool has_memory(nc_mcp_run *run) {
    if (nc_mcp_session_weigh(run->session, run->out.len + run->err.len)) return true;
    run->is_starved = true;
    nacre_sandbox_cancel(run->session->sandbox);
    return false;
}

static void dispatch(const nc_mcp_tenant *tenant, nacre_call *call) {
    nc_workers_act_for(tenant->options.name.len ? tenant : NULL);
    if (!nacre_host_dispatch(tenant->options.host, call)) nacre_call_fail(call, NC_LIT("the tool has no handler"));
    nc_workers_act_for(NULL);
}

static int64_t drive(nc_mcp_request *request, int64_t slice_ns) {
    nc_mcp_run *run = request->run;
    for (int64_t until = nc_add_capped(nc_now(), slice_ns); slice_ns > 0; slice_ns = until - nc_now()) {
        const nacre_event *event;
        nacre_error err;
        if (nacre_run_next(&event, run->session->sandbox, slice_ns, &err) != NACRE_OK) {
            run->is_over = true;
            return fail(request, &err);
        }
        switch (event->type) {
        case NACRE_EVENT_OUTPUT: keep_output(event->stream == NACRE_STDOUT ? &run->out : &run->err, event->data); break;
        case NACRE_EVENT_CALL: dispatch(run->tenant, event->call); break;
        case NACRE_EVENT_APPROVAL:
            if (has_memory(run))
                nc_mcp_seek_approval(request, event->approval);
            else
                drop_event(event);
            return request->run ? 0 : NC_MCP_DONE;
        case NACRE_EVENT_INPUT:
        case NACRE_EVENT_WAIT: return has_memory(run) ? NC_MAX(event->timeout_ns, 0) : 0;
        case NACRE_EVENT_DONE:
            run->is_over = true;
            return (nacre_result_status(event->result) == NACRE_RUN_SUSPENDED ? suspend : report)(request,
                                                                                                  event->result);
        }
    }
    has_memory(run);
    return 0;
}

static int64_t refuse_retry(nc_mcp_request *request) {
    nc_mcp_run_abandon(request);
    return nc_mcp_send_error(request, NC_RPC_INVALID_PARAMS,
                             "no run with these arguments waits under this requestState: it has been resumed "
                             "already, or it expired, or a later run took its session. Nothing was run again");
}

static int64_t resume_from_memory(nc_mcp_request *request, nacre_str token) {
    nc_buf ticket = nc_mcp_ticket(request, token);
    bool is_found = ticket.status == NACRE_OK && nc_mcp_run_resume(request, token, nc_buf_str(&ticket));
    nc_buf_dispose(&ticket);
    if (!is_found) return refuse_retry(request);
    nc_mcp_take_answer(request);
    return request->run ? 0 : NC_MCP_DONE;
}

static nacre_status make_run(nc_mcp_request *request, nacre_error *err) {
    nc_mcp_session *session = request->session;
    nc_mcp_run *run = request->run = nc_alloc(NULL, sizeof *run);
    if (!run) return nc_out_of_memory(err);
    nc_buf empty = nc_buf_make(NULL, LARGEST_KEPT_OUTPUT);
    *run = (nc_mcp_run){session->tenant, session, request, empty, empty, .is_over = true};
    nacre_status status = session->sandbox ? NACRE_OK : nc_mcp_new_sandbox(&session->sandbox, request, err);
    return status == NACRE_OK ? nacre_host_sandbox_update(session->sandbox, session->tenant->options.host, err)
                              : status;
}

/* The claim comes last, so that a failure before it leaves the run for another try. */
static nacre_status fetch_work(bool *must_wait, bool *is_gone, nc_mcp_request *request, const nc_buf *ticket,
                               nacre_error *err) {
    const nc_mcp_vault *vault = request->channel.tenant->options.vault;
    if (ticket && ticket->status != NACRE_OK) return nc_out_of_memory(err);
    nacre_status status = vault ? vault->enter(request, ticket ? nc_buf_str(ticket) : NC_LIT(""), err) : NACRE_OK;
    *must_wait = status == NACRE_ELOCKED;
    *is_gone = status == NACRE_ENOTFOUND;
    if (status == NACRE_OK) status = nc_mcp_files_check_out(request->session, ticket != NULL, err);
    if (status == NACRE_OK && !nc_mcp_session_weigh(request->session, 0))
        return nc_fail(err, NACRE_ELIMIT, "nothing was run, because the server is short of memory; try again soon");
    if (status != NACRE_OK || !ticket || !vault) return status;
    if (!nc_mcp_hold_answer(request)) return nc_fail(err, NACRE_EINVAL, "nothing was run: the stored run is damaged");
    status = vault->claim(request, err);
    *is_gone = status == NACRE_ENOTFOUND;
    return status;
}

static int64_t begin_from_store(nc_mcp_request *request, const script *given, const nacre_str *token) {
    nc_buf ticket = token ? nc_mcp_ticket(request, *token) : (nc_buf){0};
    bool must_wait = false, is_gone = false;
    nacre_error err;
    nc_waiting_begin();
    nacre_status status = fetch_work(&must_wait, &is_gone, request, token ? &ticket : NULL, &err);
    if (status == NACRE_OK && !token) nc_mcp_output_restore(request, given->code);
    nc_waiting_end();
    nc_buf_dispose(&ticket);
    if (must_wait) {
        drop_run(request);
        return TURN_NS;
    }
    if (is_gone) return refuse_retry(request);
    return status == NACRE_OK && start(request, token ? NULL : given, &err) == NACRE_OK ? 0 : fail(request, &err);
}

static int64_t begin(nc_mcp_request *request, int64_t slice_ns) {
    const nc_mcp_tenant_options *options = &request->channel.tenant->options;
    script given;
    nacre_error err;
    if (read_script(&given, request->arguments, &err) != NACRE_OK) return fail(request, &err);
    const nc_json *state = nc_json_get(request->message.params, "requestState");
    nacre_str token = nc_rpc_text(request->message.params, "requestState");
    bool is_retry = request->is_modern && state && state->type != NC_JSON_NULL;
    if (is_retry && !options->vault) return resume_from_memory(request, token);
    if (!request->session && nc_mcp_session_join(request, given.session, &err) != NACRE_OK) return fail(request, &err);
    if (!nc_mcp_session_is_held_by(request)) return NC_NEVER;
    if (make_run(request, &err) != NACRE_OK) return fail(request, &err);
    if (options->workspaces) return begin_from_store(request, &given, is_retry ? &token : NULL);
    nc_mcp_output_restore(request, given.code);
    return start(request, &given, &err) == NACRE_OK ? drive(request, slice_ns) : fail(request, &err);
}

static void break_off(nc_mcp_request *request) {
    if (request->run && request->run->approval) nc_mcp_withdraw_question(request);
    nc_mcp_run_abandon(request);
}

int64_t nc_mcp_run_code(nc_mcp_request *request, int64_t slice_ns) {
    const nc_mcp_vault *vault = request->channel.tenant->options.vault;
    int64_t patience = vault && request->run && !request->is_cancelled ? vault->tend(request) : NC_NEVER;
    if (request->is_cancelled || patience == NC_MCP_DONE) {
        break_off(request);
        if (request->is_cancelled) return NC_MCP_DONE;
        return nc_mcp_send_failure(request, "the run was cancelled, because this server lost touch with the store and "
                                            "another took the session over; calls that it had made stand");
    }
    slice_ns = NC_MAX(slice_ns, 1);
    if (!request->run) return begin(request, slice_ns);
    int64_t wait = request->run->approval ? nc_mcp_await_answer(request) : drive(request, slice_ns);
    return NC_MIN(wait, patience);
}
