/* Nothing that a script, a tool or an approver wrote goes into an event but through add_content(). */
#include <inttypes.h>
#include <sys/random.h>

#include "base/utf8.h"
#include "sandbox/result.h"
#include "sandbox/sandbox.h"

enum { VERSION = 1, LONGEST_TRACE = 256, LONGEST_CONTENT = 1 << 16, LONGEST_CONTENT_SCRUBBED = 4 * LONGEST_CONTENT };

struct nc_audit_sink {
    atomic_size_t references;
    nacre_audit_options options;
};

static nacre_status new_id(uint64_t *out, nacre_error *err) {
    if (getrandom(out, sizeof *out, 0) == sizeof *out) return NACRE_OK;
    return nc_fail(err, NACRE_ESYSTEM, "the system gives no random bytes");
}

nacre_status nacre_sandbox_audit(nacre_sandbox *sandbox, const nacre_audit_options *options, nacre_error *err) {
    nc_audit *audit = &sandbox->audit;
    nacre_audit_options settings;
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status == NACRE_OK) status = nc_copy_options(&settings, sizeof settings, options, "nacre_audit_options", err);
    if (status != NACRE_OK) return status;
    if (!settings.on_event) return nc_fail(err, NACRE_EINVAL, "an audit needs on_event");
    if (audit->sink) return nc_fail(err, NACRE_ESTATE, "the sandbox is audited already");
    if ((status = new_id(&audit->sandbox, err)) != NACRE_OK) return status;
    if ((audit->sink = nc_alloc(NULL, sizeof *audit->sink)) == NULL) return nc_out_of_memory(err);
    atomic_init(&audit->sink->references, 1);
    audit->sink->options = settings;
    return NACRE_OK;
}

nacre_status nc_audit_inherit(nc_audit *audit, const nc_audit *origin, nacre_error *err) {
    if (!origin->sink) return NACRE_OK;
    atomic_fetch_add(&origin->sink->references, 1);
    *audit = (nc_audit){origin->sink, .parent = origin->sandbox};
    return new_id(&audit->sandbox, err);
}

void nc_audit_dispose(nc_audit *audit) {
    nc_buf_dispose(&audit->trace);
    if (!audit->sink || atomic_fetch_sub(&audit->sink->references, 1) > 1) return;
    if (audit->sink->options.on_free) audit->sink->options.on_free(audit->sink->options.user);
    nc_free(NULL, audit->sink);
}

nacre_status nc_audit_prepare(nc_audit *audit, nacre_str trace_id, nacre_error *err) {
    if (trace_id.len > LONGEST_TRACE)
        return nc_fail(err, NACRE_EINVAL, "a trace id can have at most %d bytes", LONGEST_TRACE);
    if (!audit->sink) return NACRE_OK;
    nc_buf_dispose(&audit->trace);
    audit->trace = nc_buf_make(NULL, SIZE_MAX);
    (trace_id.len ? nc_json_write_string : nc_buf_add)(&audit->trace, trace_id.len ? trace_id : NC_LIT("null"));
    return audit->trace.status == NACRE_OK ? new_id(&audit->run, err) : nc_out_of_memory(err);
}

static void add_time(nc_buf *out) {
    int64_t now = nc_clock_ns(CLOCK_REALTIME);
    struct tm t = {0};
    gmtime_r(&(time_t){now / NC_SECOND}, &t);
    nc_buf_addf(out, ",\"time\":\"%04d-%02d-%02dT%02d:%02d:%02d.%06dZ\"", t.tm_year + 1900, t.tm_mon + 1, t.tm_mday,
                t.tm_hour, t.tm_min, t.tm_sec, (int)(now % NC_SECOND / 1000));
}

static nc_buf begin(const nacre_sandbox *sandbox, const char *type) {
    const nc_audit *audit = &sandbox->audit;
    nc_buf event = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&event, "{\"version\":%d,\"type\":\"%s\"", VERSION, type);
    add_time(&event);
    nc_buf_addf(&event, ",\"run\":\"%016" PRIx64 "\",\"sandbox\":\"%016" PRIx64 "\",\"parent\":", audit->run,
                audit->sandbox);
    if (audit->parent)
        nc_buf_addf(&event, "\"%016" PRIx64 "\"", audit->parent);
    else
        nc_buf_adds(&event, "null");
    nc_buf_adds(&event, ",\"trace\":");
    nc_secrets_scrub_json(&event, sandbox->secrets, nc_buf_str(&audit->trace));
    return event;
}

static bool captures(const nacre_sandbox *sandbox) { return sandbox->audit.sink->options.capture_content; }

/* JSON that is too long becomes a string of its beginning. */
static void add_content(nc_buf *event, const nacre_sandbox *sandbox, const char *key, nacre_str text, bool is_json) {
    if (!captures(sandbox) || text.len == 0) return;
    nc_buf_addf(event, ",\"%s\":", key);
    if (is_json && text.len <= LONGEST_CONTENT) {
        size_t start = event->len;
        nc_secrets_scrub_json(event, sandbox->secrets, text);
        for (size_t i = start; i < event->len; i++) /* Only its white space can be such a byte. */
            if ((unsigned char)event->ptr[i] < ' ') event->ptr[i] = ' ';
        return;
    }
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_secrets_scrub(&clean, sandbox->secrets, nc_utf8_prefix(text, LONGEST_CONTENT_SCRUBBED));
    nacre_str kept = nc_utf8_prefix(nc_buf_str(&clean), LONGEST_CONTENT);
    nc_json_write_string(event, kept);
    if (kept.len < clean.len || text.len > LONGEST_CONTENT_SCRUBBED) nc_buf_addf(event, ",\"%s_truncated\":true", key);
    nc_buf_dispose(&clean);
}

/* The name of a tool that does not exist is whatever the script chose to write. */
static nc_buf begin_for_call(const nacre_sandbox *sandbox, const char *type, uint64_t id, nacre_str tool) {
    nc_buf event = begin(sandbox, type);
    nc_buf_addf(&event, ",\"call\":%" PRIu64 ",\"tool\":", id);
    if (nc_gate_knows(sandbox->gate, tool)) {
        nc_json_write_string(&event, tool);
    } else {
        nc_buf_adds(&event, "null");
        add_content(&event, sandbox, "name", tool, false);
    }
    return event;
}

static bool send(const nacre_sandbox *sandbox, nc_buf *event) {
    const nacre_audit_options *sink = &sandbox->audit.sink->options;
    nc_buf_addc(event, '}');
    bool is_taken = event->status == NACRE_OK && sink->on_event(nc_buf_str(event), sink->user);
    nc_buf_dispose(event);
    return is_taken;
}

static void add_index(nc_buf *out, const char *key, int64_t index) {
    nc_buf_addf(out, ",\"%s\":", key);
    if (index < 0)
        nc_buf_adds(out, "null");
    else
        nc_buf_addf(out, "%" PRId64, index);
}

static void add_code(nc_buf *out, nc_tool_code code) {
    if (code == NC_TOOL_OK)
        nc_buf_adds(out, ",\"code\":null");
    else
        nc_buf_addf(out, ",\"code\":\"%s\"", nc_tool_code_name(code));
}

void nc_decision_write_cause(nc_buf *out, const nc_decision *decision, nc_tool_code code) {
    add_code(out, code);
    add_index(out, "grant", decision->grant);
    add_index(out, "guard", decision->guard);
    add_index(out, "level", decision->level);
}

void nc_audit_run_start(nacre_sandbox *sandbox, const nacre_run_options *options) {
    if (!sandbox->audit.sink) return;
    nc_buf event = begin(sandbox, "run_start");
    nc_buf_addf(&event, ",\"language\":\"%s\"", options->language == NACRE_JS ? "js" : "sh");
    if (options->resume) nc_buf_addf(&event, ",\"resumes\":\"%s\"", sandbox->suspension.id);
    add_content(&event, sandbox, "script", options->code, false);
    send(sandbox, &event);
}

bool nc_audit_decision(nacre_sandbox *sandbox, const nc_ticket *ticket, const nc_request *request,
                       const nc_decision *decision) {
    if (!sandbox->audit.sink) return true;
    bool is_refused = decision->code != NC_TOOL_OK && !decision->asks;
    nc_buf event = begin_for_call(sandbox, "decision", ticket->id, request->tool);
    nc_buf_addf(&event, ",\"outcome\":\"%s\"", is_refused ? "deny" : decision->asks ? "ask" : "allow");
    nc_decision_write_cause(&event, decision, is_refused ? decision->code : NC_TOOL_OK);
    add_content(&event, sandbox, "args", is_refused ? request->args : nc_buf_str(&decision->text), !is_refused);
    if (is_refused && !sandbox->secrets) /* It quotes arguments cut short, where no search could find a secret. */
        add_content(&event, sandbox, "message", nc_buf_str(&decision->text), false);
    return send(sandbox, &event);
}

void nc_audit_approval(nacre_sandbox *sandbox, const nc_pending *pending, const nc_answer *answer) {
    static const char *const verdicts[] = {"reject", "approve", "suspend"}, *const scopes[] = {"once", "run", "always"};
    if (!sandbox->audit.sink) return;
    nc_buf event = begin_for_call(sandbox, "approval", pending->ticket.id, pending->decision.tool->name);
    nc_buf_addf(&event, ",\"verdict\":\"%s\",\"scope\":\"%s\",\"source\":\"%s\",\"fingerprint\":\"%s\"",
                verdicts[answer->verdict], scopes[answer->scope], answer->source, pending->decision.fingerprint.digits);
    add_content(&event, sandbox, "reason", answer->reason, false);
    send(sandbox, &event);
}

void nc_audit_call(nacre_sandbox *sandbox, const nacre_call *call, nacre_outcome outcome) {
    if (!sandbox->audit.sink) return;
    nc_buf event = begin_for_call(sandbox, "call", call->ticket.id, call->tool);
    nc_buf_addf(&event, ",\"outcome\":\"%s\"", nc_outcome_names[outcome]);
    add_code(&event, call->reply ? (nc_tool_code)call->reply->head.code : NC_TOOL_OK);
    nc_add_milliseconds(
        &event, ",\"duration_ms\":", call->handed_out_at ? (double)(nc_now() - call->handed_out_at) / NC_MS : 0);
    if (call->rechecks) {
        add_index(&event, "rechecks", call->rechecks);
        add_index(&event, "guard", call->refusing_guard);
    }
    if (call->reply)
        add_content(&event, sandbox, outcome == NACRE_OUTCOME_OK ? "result" : "message",
                    (nacre_str){call->reply->text, call->reply->head.size}, outcome == NACRE_OUTCOME_OK);
    send(sandbox, &event);
}

static void audit_limit(nacre_sandbox *sandbox, nc_limit limit) {
    if (limit == NC_LIMIT_COUNT) return;
    nc_buf event = begin(sandbox, "limit");
    nc_buf_addf(&event, ",\"limit\":\"%s\",\"value\":%" PRId64, nc_limit_names[limit], sandbox->kernel.limits[limit]);
    send(sandbox, &event);
}

void nc_audit_run_end(nacre_sandbox *sandbox, const nacre_result *result) {
    if (!sandbox->audit.sink) return;
    if (result->status == NACRE_RUN_LIMIT) audit_limit(sandbox, nc_limit_find(result->error.kind));
    nc_buf event = begin(sandbox, "run_end");
    nc_buf_addf(&event, ",\"status\":\"%s\",\"exit_code\":%d,\"calls\":%zu", nc_status_names[result->status],
                result->exit_code, result->call_count);
    if (sandbox->suspension.is_on) nc_buf_addf(&event, ",\"suspension\":\"%s\"", sandbox->suspension.id);
    nc_add_milliseconds(&event, ",\"cpu_ms\":", result->usage.cpu_ms);
    nc_add_milliseconds(&event, ",\"wall_ms\":", result->usage.wall_ms);
    add_content(&event, sandbox, "stdout", nacre_result_stdout(result), false);
    add_content(&event, sandbox, "stderr", nacre_result_stderr(result), false);
    add_content(&event, sandbox, "value", nacre_result_value(result), true);
    add_content(&event, sandbox, "message", result->error.message, false);
    send(sandbox, &event);
}
