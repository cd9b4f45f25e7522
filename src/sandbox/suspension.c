#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "kernel/snapshot.h"
#include "sandbox/sandbox.h"

typedef struct {
    nc_ticket ticket;
    nacre_str tool, args, fingerprint;
} waiting_call;

static void put_call(nc_buf *out, const nc_pending *pending) {
    nc_put_number(out, pending->ticket.id);
    nc_put_number(out, (uint64_t)pending->ticket.pid);
    nc_put_number(out, pending->ticket.tag);
    nc_put_number(out, pending->ticket.record);
    nc_put_text(out, pending->decision.tool->name);
    nc_put_text(out, nc_buf_str(&pending->decision.text));
    nc_put_text(out, nacre_cstr(pending->decision.fingerprint.digits));
}

static bool take_call(waiting_call *out, nc_wire *in) {
    if (in->rest.len == 0) return false;
    out->ticket.id = (uint64_t)nc_take_amount(in);
    out->ticket.pid = (int32_t)nc_take_number(in, INT32_MAX);
    out->ticket.tag = (uint32_t)nc_take_number(in, UINT32_MAX);
    out->ticket.record = nc_take_number(in, SIZE_MAX);
    out->ticket.is_resumed = true;
    out->tool = nc_take_text(in);
    out->args = nc_take_text(in);
    out->fingerprint = nc_take_text(in);
    return !in->is_bad;
}

void nc_suspension_dispose(nc_suspension *suspension) {
    nc_buf_dispose(&suspension->calls);
    suspension->is_on = false;
}

bool nc_suspension_begin(nacre_sandbox *sandbox) {
    nc_suspension *suspension = &sandbox->suspension;
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random) {
        nc_run_fail(&sandbox->kernel, "suspended", NC_LIT("the system gives no random bytes to name the suspension"));
        return false;
    }
    (void)snprintf(suspension->id, sizeof suspension->id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    suspension->calls = nc_buf_make(NULL, SIZE_MAX);
    for (const nc_pending *pending = sandbox->approvals.suspended.first; pending; pending = pending->next)
        put_call(&suspension->calls, pending);
    if (suspension->calls.status != NACRE_OK) {
        nc_suspension_dispose(suspension);
        nc_run_out_of_memory(&sandbox->kernel);
        return false;
    }
    nc_approvals_drop_suspended(sandbox);
    nc_run_pause(&sandbox->kernel);
    return suspension->is_on = true;
}

/* Only the very call that was shown may go on, and only by way of an approval. */
static nacre_status ask_again(nacre_sandbox *sandbox, const waiting_call *call) {
    nc_kernel *kernel = &sandbox->kernel;
    nc_request request = {call->tool, call->args, nc_now(), .heap = &kernel->heap, &kernel->run.budget.meter, true};
    nc_decision decision;
    nacre_status status = nc_calls_decide(&decision, sandbox, &request);
    if (status == NACRE_OK && decision.asks && nc_str_is(call->fingerprint, decision.fingerprint.digits)) {
        status = nc_approvals_hold(sandbox, &call->ticket, &decision);
    } else if (status == NACRE_OK) {
        if (decision.asks || decision.code == NC_TOOL_OK) {
            decision.asks = false;
            decision.code = NC_TOOL_DENIED;
            nc_buf_truncate(&decision.text, 0);
            nc_buf_adds(&decision.text, "the call is not what it was when it was saved: its arguments held a secret");
        }
        nc_audit_decision(sandbox, &call->ticket, &request, &decision);
        nc_calls_refuse(sandbox, &call->ticket, decision.code, nc_buf_str(&decision.text));
    }
    nc_decision_dispose(&decision);
    return status;
}

void nc_suspension_end(nacre_sandbox *sandbox) {
    nc_kernel *kernel = &sandbox->kernel;
    nc_run_unpause(kernel);
    nc_budget_check(kernel);
    nc_budget_enter(kernel);
    nc_wire in = {nc_buf_str(&sandbox->suspension.calls)};
    for (waiting_call call; !kernel->run.stopping && take_call(&call, &in);)
        if (ask_again(sandbox, &call) != NACRE_OK) nc_run_out_of_memory(kernel);
    nc_budget_leave(kernel);
    nc_suspension_dispose(&sandbox->suspension);
}

size_t nc_suspension_drop_waiting(nacre_call_record *records, size_t count, const nc_suspension *suspension) {
    nc_wire in = {nc_buf_str(&suspension->calls)};
    for (waiting_call call; take_call(&call, &in);)
        if (call.ticket.record < count) records[call.ticket.record].tool.ptr = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (records[i].tool.ptr) records[kept++] = records[i];
    return kept;
}

void nc_suspension_write_pending(nc_buf *out, const nacre_sandbox *sandbox) {
    nc_wire in = {nc_buf_str(&sandbox->suspension.calls)};
    nc_buf_addc(out, '[');
    for (waiting_call call; take_call(&call, &in);) {
        nc_buf_addf(out, "{\"id\":%" PRIu64 ",\"tool\":", call.ticket.id);
        nc_json_write_string(out, call.tool);
        nc_buf_adds(out, ",\"args\":");
        nc_secrets_scrub_json(out, sandbox->secrets, call.args);
        nc_buf_adds(out, ",\"fingerprint\":");
        nc_json_write_string(out, call.fingerprint);
        nc_buf_adds(out, in.rest.len ? "}," : "}");
    }
    nc_buf_addc(out, ']');
}

uint64_t nc_sandbox_first_pending(nacre_str *tool, nc_buf *args, const nacre_sandbox *sandbox) {
    waiting_call call;
    if (!sandbox->suspension.is_on || !take_call(&call, &(nc_wire){nc_buf_str(&sandbox->suspension.calls)})) return 0;
    *tool = call.tool;
    if (args) nc_secrets_scrub_json(args, sandbox->secrets, call.args);
    return call.ticket.id;
}

nacre_status nacre_sandbox_suspension(nacre_bytes *out, const nacre_sandbox *sandbox, nacre_error *err) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    if (sandbox->suspension.is_on) {
        nc_buf_addf(&json, "{\"id\":\"%s\",\"pending\":", sandbox->suspension.id);
        nc_suspension_write_pending(&json, sandbox);
    }
    nc_buf_adds(&json, sandbox->suspension.is_on ? "}" : "null");
    return nc_buf_release(out, &json, err);
}

/* Blotting a secret out of a number would leave no JSON, so the arguments are scrubbed beforehand. */
static void put_calls(nc_buf *out, const nacre_sandbox *sandbox) {
    nc_buf calls = nc_buf_make(NULL, SIZE_MAX), args = calls;
    nc_wire in = {nc_buf_str(&sandbox->suspension.calls)};
    const char *start = in.rest.ptr;
    for (waiting_call call; take_call(&call, &in); start = in.rest.ptr) {
        nc_buf_add(&calls, (nacre_str){start, (size_t)(call.tool.ptr + call.tool.len - start)});
        nc_buf_truncate(&args, 0);
        nc_secrets_scrub_json(&args, sandbox->secrets, call.args);
        nc_put_text(&calls, nc_buf_str(&args));
        nc_put_text(&calls, call.fingerprint);
    }
    nc_put_text(out, nc_buf_str(&calls));
    if (calls.status != NACRE_OK || args.status != NACRE_OK) out->status = NACRE_ENOMEM;
    nc_buf_dispose(&calls);
    nc_buf_dispose(&args);
}

void nc_suspension_put(nc_buf *out, const nacre_sandbox *sandbox) {
    const nc_calls *calls = &sandbox->calls;
    nc_buf_adds(out, sandbox->suspension.id);
    nc_put_number(out, calls->record_count);
    for (size_t i = 0; i < calls->record_count; i++) {
        nc_put_text(out, calls->records[i].tool);
        nc_put_number(out, calls->records[i].outcome);
    }
    put_calls(out, sandbox);
}

static nacre_status check_calls(const nacre_sandbox *sandbox, nacre_error *err) {
    nc_wire in = {nc_buf_str(&sandbox->suspension.calls)};
    for (waiting_call call; take_call(&call, &in);) {
        nc_json args;
        if (call.ticket.record >= sandbox->calls.record_count || call.ticket.id > sandbox->calls.last_id ||
            nc_json_parse(&args, &(nc_json_reader){0}, call.args) != NACRE_OK || args.type != NC_JSON_OBJECT ||
            nc_name_check(call.tool, NULL) != NACRE_OK)
            return nc_malformed(err);
        if (!nc_gate_knows(sandbox->gate, call.tool))
            return nc_fail(err, NACRE_ECONFIG, "the saved run waits to call %.*s; give that tool again",
                           NC_FMT(call.tool));
    }
    return in.is_bad ? nc_malformed(err) : NACRE_OK;
}

nacre_status nc_suspension_take(nacre_sandbox *sandbox, nc_wire *in, nacre_error *err) {
    nc_suspension *suspension = &sandbox->suspension;
    nc_calls *calls = &sandbox->calls;
    nacre_str id = nc_take_bytes(in, NC_SAVE_ID_DIGITS);
    memcpy(suspension->id, id.ptr, id.len);
    nc_wire_expect(in, strspn(suspension->id, "0123456789abcdef") == NC_SAVE_ID_DIGITS);
    for (uint64_t left = nc_take_number(in, in->rest.len); left > 0 && !in->is_bad; left--) {
        if (!nc_calls_add_record(sandbox, nc_take_text(in))) return nc_out_of_memory(err);
        calls->records[calls->record_count - 1].outcome = (nacre_outcome)nc_take_number(in, NACRE_OUTCOME_UNKNOWN);
    }
    suspension->calls = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&suspension->calls, nc_take_text(in));
    if (suspension->calls.status != NACRE_OK) return nc_out_of_memory(err);
    return in->is_bad ? nc_malformed(err) : check_calls(sandbox, err);
}
