/* The run's side of its calls. */
#include <inttypes.h>

#include "base/utf8.h"
#include "sandbox/sandbox.h"

enum { STEPS_PER_CALL = 128 };

bool nc_calls_init(nc_calls *calls, nc_heap *heap) {
    calls->names = nc_arena_make(heap);
    calls->mailbox = nc_alloc(NULL, sizeof *calls->mailbox);
    if (!calls->mailbox) return false;
    pthread_mutex_init(&calls->mailbox->lock, NULL);
    pthread_cond_init(&calls->mailbox->visited, NULL);
    atomic_init(&calls->mailbox->references, 1);
    return true;
}

void nc_calls_dispose(nc_calls *calls) { nc_mailbox_release(calls->mailbox); }

/* No call is awaited between runs or while one is suspended, so no other thread reads the mailbox's callback now. */
void nc_calls_attach(nc_calls *calls, const nacre_run_options *options) {
    calls->mailbox->on_wake = options->on_wake;
    calls->mailbox->user = options->user;
}

static nacre_str keep_name(nc_calls *calls, nacre_str name) {
    if (calls->record_count && nc_str_eq(calls->records[calls->record_count - 1].tool, name))
        return calls->records[calls->record_count - 1].tool;
    return nc_arena_copy(&calls->names, nc_utf8_valid(name) && !nc_str_has(name, 0) ? name : NC_LIT(NC_REPLACEMENT));
}

bool nc_calls_add_record(nacre_sandbox *sandbox, nacre_str name) {
    nc_calls *calls = &sandbox->calls;
    nc_heap *heap = &sandbox->kernel.heap;
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    name = nc_utf8_prefix(name, NC_TOOL_NAME_MAX);
    if (sandbox->secrets) nc_secrets_scrub(&clean, sandbox->secrets, name);
    name = clean.status ? (nacre_str){0} : keep_name(calls, sandbox->secrets ? nc_buf_str(&clean) : name);
    nc_buf_dispose(&clean);
    if (!name.ptr || !nc_reserve(heap, (void *)&calls->records, &calls->record_capacity, calls->record_count + 1,
                                 sizeof *calls->records))
        return false;
    calls->records[calls->record_count++] = (nacre_call_record){name, NACRE_OUTCOME_DENIED};
    return true;
}

static size_t size_of(const nacre_call *call) { return sizeof *call + call->tool.len + call->args.len; }

/* The call may outlive the heap, so it is allocated outside it and only charged to it. */
static bool enqueue(nacre_sandbox *sandbox, nc_decision *decision, const nc_ticket *ticket) {
    nc_calls *calls = &sandbox->calls;
    const nc_tool *tool = decision->tool;
    size_t grants_size = decision->level_count * sizeof *decision->grants;
    nacre_call *call = nc_alloc(NULL, sizeof *call + grants_size + tool->name.len + 1);
    if (!call) return false;
    call->grants = memcpy(call + 1, decision->grants, grants_size);
    call->tool = (nacre_str){memcpy((char *)(call + 1) + grants_size, tool->name.ptr, tool->name.len), tool->name.len};
    call->args = nc_buf_str(&decision->text);
    nc_buf_disown(&decision->text);
    if (!nc_heap_charge(&sandbox->kernel.heap, size_of(call))) {
        nc_call_free(call);
        return false;
    }
    call->mailbox = nc_mailbox_share(calls->mailbox);
    call->secrets = nc_secrets_share(sandbox->secrets);
    call->gate = sandbox->gate;
    call->ticket = *ticket;
    call->handler = tool->handler;
    call->user = tool->user;
    call->largest_result = sandbox->kernel.limits[NC_LIMIT_TOOL_RESULT_BYTES];
    call->previous = calls->last;
    *(calls->last ? &calls->last->next : &calls->first) = call;
    calls->last = call;
    if (!calls->queued) calls->queued = call;
    return true;
}

/* A refusal may quote the policy, or an approver. */
void nc_calls_refuse(nacre_sandbox *sandbox, const nc_ticket *ticket, nc_tool_code code, nacre_str why) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_secrets_scrub(&clean, sandbox->secrets, why);
    nc_reply_deliver(&sandbox->kernel, ticket->pid, ticket->tag, nc_reply_new(code, nc_buf_str(&clean)));
    nc_buf_dispose(&clean);
}

nacre_status nc_calls_hear(nc_decision *out, nacre_sandbox *sandbox, const nc_ticket *ticket, nc_request request) {
    request.now = nc_now();
    request.charge = true;
    request.heap = &sandbox->kernel.heap;
    request.meter = &sandbox->kernel.run.budget.meter;
    nacre_status status = nc_calls_decide(out, sandbox, &request);
    if (status != NACRE_OK || out->asks) return status;
    bool is_recorded = nc_audit_decision(sandbox, ticket, &request, out);
    if (out->code != NC_TOOL_OK)
        nc_calls_refuse(sandbox, ticket, out->code, nc_buf_str(&out->text));
    else if (!is_recorded)
        nc_calls_refuse(sandbox, ticket, NC_TOOL_DENIED,
                        NC_LIT("no tool can be called, because the audit log cannot be written"));
    else if (!enqueue(sandbox, out, ticket))
        return NACRE_ENOMEM;
    return NACRE_OK;
}

int64_t nc_calls_request(nc_kernel *kernel, int32_t pid, uint32_t tag, nacre_str name, nacre_str args) {
    nacre_sandbox *sandbox = nc_sandbox_of(kernel);
    nc_calls *calls = &sandbox->calls;
    /* Refused calls count too, and passing the limit ends the run: a script that retries on errors would not stop. */
    if ((int64_t)calls->record_count >= kernel->limits[NC_LIMIT_TOOL_CALLS])
        nc_run_pass_limit(kernel, NC_LIMIT_TOOL_CALLS);
    if (!nc_meter_spend(&kernel->run.budget.meter, STEPS_PER_CALL)) return -NC_ECANCELED;
    if (!nc_calls_add_record(sandbox, name)) return -NC_ENOMEM;
    nc_ticket ticket = {++calls->last_id, pid, tag, calls->record_count - 1};
    nc_request request = {name, args};
    nc_decision decision;
    nacre_status status = nc_calls_hear(&decision, sandbox, &ticket, request);
    if (status == NACRE_OK && decision.asks) {
        nc_audit_decision(sandbox, &ticket, &request, &decision);
        status = nc_approvals_hold(sandbox, &ticket, &decision);
    }
    nc_decision_dispose(&decision);
    if (status == NACRE_OK) return 0;
    return kernel->run.stopping ? -NC_ECANCELED : -NC_ENOMEM;
}

nacre_call *nc_calls_hand_out(nacre_sandbox *sandbox) {
    nc_calls *calls = &sandbox->calls;
    nacre_call *call = calls->queued;
    calls->queued = call->next;
    calls->records[call->ticket.record].outcome = NACRE_OUTCOME_UNKNOWN;
    call->handed_out_at = sandbox->kernel.run.budget.now;
    call->deadline =
        nc_add_capped(sandbox->kernel.run.budget.now, nc_scale_capped(sandbox->kernel.limits[NC_LIMIT_TOOL_MS], NC_MS));
    return call;
}

int64_t nc_calls_deadline(const nc_calls *calls) {
    return calls->first != calls->queued ? calls->first->deadline : NC_NEVER;
}

static void unlink_call(nacre_sandbox *sandbox, nacre_call *call) {
    nc_calls *calls = &sandbox->calls;
    if (calls->queued == call) calls->queued = call->next;
    *(call->previous ? &call->previous->next : &calls->first) = call->next;
    *(call->next ? &call->next->previous : &calls->last) = call->previous;
    nc_heap_refund(&sandbox->kernel.heap, size_of(call));
}

/* Stops waiting for the oldest call that was handed out, unless its answer is in the mailbox. */
static bool abandon_first(nacre_sandbox *sandbox) {
    nacre_call *call = sandbox->calls.first;
    nc_mailbox *mailbox = sandbox->calls.mailbox;
    pthread_mutex_lock(&mailbox->lock);
    bool abandoned = !call->is_answered;
    if (abandoned) {
        nc_audit_call(sandbox, call, NACRE_OUTCOME_UNKNOWN); /* Now, since its handler may free it at any time after. */
        unlink_call(sandbox, call);
        atomic_store(&call->cancelled, true);
        if (mailbox->visits) pthread_cond_broadcast(&mailbox->visited);
    }
    pthread_mutex_unlock(&mailbox->lock);
    return abandoned;
}

static void deliver_answers(nacre_sandbox *sandbox) {
    nc_mailbox *mailbox = sandbox->calls.mailbox;
    pthread_mutex_lock(&mailbox->lock);
    nacre_call *call = mailbox->answered;
    mailbox->answered = NULL;
    pthread_mutex_unlock(&mailbox->lock);
    for (nacre_call *next; call; call = next) {
        next = call->next_answered;
        bool ok = call->reply && call->reply->head.code == NC_TOOL_OK;
        sandbox->calls.records[call->ticket.record].outcome = ok ? NACRE_OUTCOME_OK : NACRE_OUTCOME_FAILED;
        nc_audit_call(sandbox, call, sandbox->calls.records[call->ticket.record].outcome);
        unlink_call(sandbox, call);
        nc_reply_deliver(&sandbox->kernel, call->ticket.pid, call->ticket.tag, call->reply);
        call->reply = NULL;
        nc_call_free(call);
    }
}

static void time_out_first(nacre_sandbox *sandbox) {
    nacre_call *call = sandbox->calls.first;
    int32_t pid = call->ticket.pid;
    uint32_t tag = call->ticket.tag;
    nacre_error problem;
    nc_error_set(&problem, "%s did not answer within %" PRId64 " ms (limit tool_ms); it may still have had its effect",
                 call->tool.ptr, sandbox->kernel.limits[NC_LIMIT_TOOL_MS]);
    if (abandon_first(sandbox))
        nc_reply_deliver(&sandbox->kernel, pid, tag, nc_reply_new(NC_TOOL_FAILED, nacre_cstr(problem.message)));
    else
        deliver_answers(sandbox);
}

/* Only this thread cancels calls, so the handler goes on waiting while the lock is released. */
static void make_visits(nacre_sandbox *sandbox) {
    nc_mailbox *mailbox = sandbox->calls.mailbox;
    pthread_mutex_lock(&mailbox->lock);
    for (nc_call_visit *each = mailbox->visits; each; each = each->next) {
        if (each->is_done || atomic_load(&each->call->cancelled)) continue;
        pthread_mutex_unlock(&mailbox->lock);
        each->status = each->visit(sandbox, each->user, each->err);
        pthread_mutex_lock(&mailbox->lock);
        each->is_done = true;
        pthread_cond_broadcast(&mailbox->visited);
    }
    pthread_mutex_unlock(&mailbox->lock);
}

void nc_calls_collect(nacre_sandbox *sandbox, bool bell_rang) {
    if (bell_rang && !sandbox->kernel.run.stopping) make_visits(sandbox);
    if (bell_rang) deliver_answers(sandbox);
    while (nc_calls_deadline(&sandbox->calls) <= sandbox->kernel.run.budget.now) time_out_first(sandbox);
}

void nc_calls_finish(nacre_sandbox *sandbox) {
    nc_calls *calls = &sandbox->calls;
    while (calls->first != calls->queued)
        if (!abandon_first(sandbox)) deliver_answers(sandbox);
    for (nacre_call *call = calls->queued, *next; call; call = next) {
        next = call->next;
        nc_audit_call(sandbox, call, NACRE_OUTCOME_DENIED);
        unlink_call(sandbox, call);
        nc_call_free(call);
    }
}

void nc_calls_forget(nacre_sandbox *sandbox) {
    nc_calls *calls = &sandbox->calls;
    nc_arena_dispose(&calls->names);
    nc_free(&sandbox->kernel.heap, calls->records);
    calls->records = NULL;
    calls->record_count = calls->record_capacity = 0;
}
