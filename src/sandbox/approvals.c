/* The run's side of its approvals. */
#include "base/utf8.h"
#include "sandbox/sandbox.h"

enum { LONGEST_REASON = 1 << 12 };

static void push(nc_pending_list *list, nc_pending *pending) {
    pending->next = NULL;
    *(list->first ? &list->last->next : &list->first) = pending;
    list->last = pending;
}

static nc_pending *pop(nc_pending_list *list) {
    nc_pending *pending = list->first;
    if (pending) list->first = pending->next;
    return pending;
}

static void free_pending(nacre_sandbox *sandbox, nc_pending *pending) {
    nc_decision_dispose(&pending->decision);
    nc_free(&sandbox->kernel.heap, pending);
}

/* A command that was killed while it waited must not have its effect later. */
static bool is_awaited(nacre_sandbox *sandbox, const nc_pending *pending) {
    const nc_process *process = nc_process_find(&sandbox->kernel, pending->ticket.pid);
    return process && process->state != NC_PROCESS_ENDED && process->state != NC_PROCESS_IDLE;
}

static void reject(nacre_sandbox *sandbox, const nc_pending *pending, nacre_str reason) {
    nc_buf why = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&why, "%s: the call needs approval, and was rejected%s", pending->decision.tool->name.ptr,
                reason.len ? ": " : "");
    size_t start = why.len;
    nc_secrets_scrub(&why, sandbox->secrets, reason);
    nc_calls_refuse(sandbox, &pending->ticket, NC_TOOL_REJECTED,
                    nc_utf8_prefix(nc_buf_str(&why), start + LONGEST_REASON));
    nc_buf_dispose(&why);
}

static nacre_status hear_again(bool *asks, nacre_sandbox *sandbox, const nc_pending *pending, bool is_approved) {
    const nc_decision *earlier = &pending->decision;
    nc_request request = {earlier->tool->name, nc_buf_str(&earlier->text), .is_filled = true,
                          .approved = is_approved ? &earlier->fingerprint : NULL};
    nc_decision decision;
    nacre_status status = nc_calls_hear(&decision, sandbox, &pending->ticket, request);
    *asks = decision.asks;
    nc_decision_dispose(&decision);
    return status;
}

nacre_status nc_approvals_settle(nacre_sandbox *sandbox, nc_pending *pending, const nc_answer *answer) {
    nacre_status status = NACRE_OK;
    bool is_rejected = answer->verdict == NACRE_REJECT;
    nc_audit_approval(sandbox, pending, answer);
    if (answer->verdict == NACRE_SUSPEND && is_awaited(sandbox, pending)) {
        push(&sandbox->approvals.suspended, pending);
        return NACRE_OK;
    }
    if (answer->verdict == NACRE_APPROVE && is_awaited(sandbox, pending))
        status = hear_again(&is_rejected, sandbox, pending, true);
    if (is_rejected) reject(sandbox, pending, answer->reason);
    free_pending(sandbox, pending);
    return status;
}

nacre_status nc_approvals_recall(const nc_consent **out, const nc_consent *consents, const nc_decision *decision,
                                 nc_heap *heap, nc_meter *meter) {
    nc_arena scratch = nc_arena_make(heap);
    nc_work work = {&scratch, meter};
    nc_question question = {decision->tool->name, nc_buf_str(&decision->text), nc_buf_str(&decision->selectors),
                            &decision->fingerprint};
    *out = nc_consents_find(consents, &question, &work);
    nc_arena_dispose(&scratch);
    if (!work.halt) return NACRE_OK;
    *out = NULL;
    return work.halt == NC_HALT_METER ? NACRE_ELIMIT : NACRE_ENOMEM;
}

/* Leaves the answer without a source if somebody must be asked. */
static nacre_status find_answer(nc_answer *out, nacre_sandbox *sandbox, const nc_pending *pending) {
    nc_kernel *kernel = &sandbox->kernel;
    const nc_consent *consent, *known = pending->ticket.is_resumed ? NULL : sandbox->approvals.consents;
    nacre_status status =
        nc_approvals_recall(&consent, known, &pending->decision, &kernel->heap, &kernel->run.budget.meter);
    *out = (nc_answer){0};
    if (consent)
        *out = (nc_answer){consent->approves ? NACRE_APPROVE : NACRE_REJECT,
                           consent->is_for_run ? NACRE_THIS_RUN : NACRE_ALWAYS, consent->reason, "remembered"};
    else if (status == NACRE_OK && !sandbox->approvals.can_ask)
        *out = (nc_answer){.reason = NC_LIT("there is nobody to ask"), .source = "none"};
    return status;
}

nacre_status nc_approvals_hold(nacre_sandbox *sandbox, const nc_ticket *ticket, nc_decision *decision) {
    nc_pending *pending = nc_alloc(&sandbox->kernel.heap, sizeof *pending);
    if (!pending) return NACRE_ENOMEM;
    *pending = (nc_pending){NULL, *ticket, *decision};
    *decision = (nc_decision){0};
    nc_answer answer;
    nacre_status status = find_answer(&answer, sandbox, pending);
    if (answer.source) return nc_approvals_settle(sandbox, pending, &answer);
    push(&sandbox->approvals.waiting, pending);
    return status;
}

/* The gate's work between the kernel's steps is the run's too. */
static void leave_gate(nacre_sandbox *sandbox, nacre_status status) {
    nc_budget_leave(&sandbox->kernel);
    if (status != NACRE_OK) nc_run_out_of_memory(&sandbox->kernel); /* A limit has already given its own cause. */
}

/* Returns false if the approval now belongs to its holder alone. */
static bool withdraw(nacre_approval *approval) {
    nc_mailbox *mailbox = approval->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    bool is_answered = approval->is_answered;
    approval->cancelled = !is_answered;
    pthread_mutex_unlock(&mailbox->lock);
    return is_answered;
}

/* A resumed call that gets no answer of its own may be covered by one that another got. */
static nacre_status settle_first(nacre_sandbox *sandbox, nc_answer answer) {
    nc_pending *pending = pop(&sandbox->approvals.waiting);
    nc_answer remembered;
    if (pending->ticket.is_resumed && answer.verdict == NACRE_SUSPEND) {
        pending->ticket.is_resumed = false;
        if (find_answer(&remembered, sandbox, pending) == NACRE_OK && remembered.source) answer = remembered;
    }
    return nc_approvals_settle(sandbox, pending, &answer);
}

void nc_approvals_collect(nacre_sandbox *sandbox) {
    nc_approvals *approvals = &sandbox->approvals;
    nacre_approval *approval = approvals->asked;
    if (!approval || !approval->is_answered || sandbox->kernel.run.stopping) return;
    withdraw(approval); /* Its answerer may not yet have let go of the lock. */
    approvals->asked = NULL;
    nc_budget_enter(&sandbox->kernel);
    nacre_str record = {approval->record.ptr, approval->record.len};
    nacre_status status = record.len ? nc_consents_add(&approvals->consents, record, NULL) : NACRE_OK;
    /* A record that scrubbing has spoilt is not remembered, so the question comes again. */
    if (status != NACRE_ENOMEM) status = settle_first(sandbox, approval->answer);
    nc_approval_free(approval);
    leave_gate(sandbox, status);
}

/* Since the call began to wait, a decision may have come to cover it, or the gate to refuse it. */
static nacre_status review_first(nacre_sandbox *sandbox) {
    nc_approvals *approvals = &sandbox->approvals;
    nc_pending *pending = approvals->waiting.first;
    nc_answer answer;
    bool asks = is_awaited(sandbox, pending);
    nacre_status status = find_answer(&answer, sandbox, pending);
    if (answer.source) return nc_approvals_settle(sandbox, pop(&approvals->waiting), &answer);
    if (status == NACRE_OK && asks) status = hear_again(&asks, sandbox, pending, false);
    if (status != NACRE_OK) return status;
    if (!asks) {
        free_pending(sandbox, pop(&approvals->waiting));
        return NACRE_OK;
    }
    approvals->asked = nc_approval_new(pending, sandbox->calls.mailbox, sandbox->secrets);
    return approvals->asked ? NACRE_OK : NACRE_ENOMEM;
}

nacre_approval *nc_approvals_hand_out(nacre_sandbox *sandbox) {
    nc_approvals *approvals = &sandbox->approvals;
    if (approvals->asked || !approvals->waiting.first) return NULL;
    nacre_status status = NACRE_OK;
    nc_budget_enter(&sandbox->kernel);
    /* Calls that this lets through go out first, so that they do not wait for the next question's answer. */
    while (status == NACRE_OK && approvals->waiting.first && !approvals->asked && !sandbox->calls.queued &&
           !sandbox->kernel.run.stopping)
        status = review_first(sandbox);
    leave_gate(sandbox, status);
    return approvals->asked;
}

void nc_approvals_stop_clock(nacre_sandbox *sandbox) {
    sandbox->approvals.clock_stopped_at = sandbox->approvals.asked ? nc_now() : 0;
}

void nc_approvals_restart_clock(nacre_sandbox *sandbox) {
    if (!sandbox->approvals.clock_stopped_at) return;
    nc_budget *budget = &sandbox->kernel.run.budget;
    int64_t waited = nc_now() - sandbox->approvals.clock_stopped_at;
    budget->deadline = nc_add_capped(budget->deadline, waited);
    budget->started_at += waited;
    sandbox->approvals.clock_stopped_at = 0;
}

void nc_approvals_drop_suspended(nacre_sandbox *sandbox) {
    while (sandbox->approvals.suspended.first) free_pending(sandbox, pop(&sandbox->approvals.suspended));
}

void nc_approvals_finish(nacre_sandbox *sandbox) {
    nc_approvals *approvals = &sandbox->approvals;
    if (approvals->asked && withdraw(approvals->asked)) nc_approval_free(approvals->asked);
    approvals->asked = NULL;
    approvals->clock_stopped_at = 0;
    while (approvals->waiting.first) free_pending(sandbox, pop(&approvals->waiting));
    nc_approvals_drop_suspended(sandbox);
    nc_consents_end_run(&approvals->consents);
}
