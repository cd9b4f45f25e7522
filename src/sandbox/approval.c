/* An approver's side of an approval. Any thread may be here, and the sandbox may be gone. */
#include "base/utf8.h"
#include "sandbox/approvals.h"

uint64_t nacre_approval_id(const nacre_approval *approval) { return approval->id; }
nacre_str nacre_approval_tool(const nacre_approval *approval) { return approval->question.tool; }
nacre_str nacre_approval_args(const nacre_approval *approval) { return approval->shown_args; }
nacre_str nacre_approval_fingerprint(const nacre_approval *approval) {
    return nacre_cstr(approval->fingerprint.digits);
}
bool nacre_approval_cancelled(const nacre_approval *approval) { return approval->cancelled; }

static nacre_str copy_scrubbed(nacre_approval *approval, nacre_str json) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_secrets_scrub_json(&clean, approval->secrets, json);
    nacre_str copy = clean.status == NACRE_OK ? nc_arena_copy(&approval->arena, nc_buf_str(&clean)) : (nacre_str){0};
    nc_buf_dispose(&clean);
    return copy;
}

nacre_approval *nc_approval_new(const nc_pending *pending, nc_mailbox *mailbox, nc_secrets *secrets) {
    const nc_decision *decision = &pending->decision;
    nacre_approval *approval = nc_alloc(NULL, sizeof *approval);
    if (!approval) return NULL;
    approval->mailbox = nc_mailbox_share(mailbox);
    approval->secrets = nc_secrets_share(secrets);
    approval->id = pending->ticket.id;
    approval->fingerprint = decision->fingerprint;
    nc_arena *arena = &approval->arena;
    nc_question *question = &approval->question;
    *question =
        (nc_question){nc_arena_copy(arena, decision->tool->name), nc_arena_copy(arena, nc_buf_str(&decision->text)),
                      nc_arena_copy(arena, nc_buf_str(&decision->selectors)), &approval->fingerprint};
    approval->shown_args = secrets ? copy_scrubbed(approval, nc_buf_str(&decision->text)) : question->args;
    if (question->tool.ptr && question->args.ptr && question->selectors.ptr && approval->shown_args.ptr)
        return approval;
    nc_approval_free(approval);
    return NULL;
}

void nc_approval_free(nacre_approval *approval) {
    nc_mailbox_release(approval->mailbox);
    nc_secrets_free(approval->secrets);
    nc_arena_dispose(&approval->arena);
    nacre_bytes_free(&approval->record);
    nc_free(NULL, approval);
}

static void deliver(nacre_approval *approval, nc_answer answer) {
    nc_mailbox *mailbox = approval->mailbox;
    answer.reason = nc_arena_copy(&approval->arena, nc_utf8_valid(answer.reason) ? answer.reason : NC_LIT(""));
    approval->answer = answer;
    pthread_mutex_lock(&mailbox->lock);
    bool is_awaited = !approval->cancelled;
    approval->is_answered = true;
    if (is_awaited) nc_mailbox_wake(mailbox);
    pthread_mutex_unlock(&mailbox->lock);
    if (!is_awaited) nc_approval_free(approval);
}

static nacre_status read_decision(nacre_decision *out, const nacre_decision *given, nacre_error *err) {
    nacre_status status = nc_copy_options(out, sizeof *out, given, "nacre_decision", err);
    if (status != NACRE_OK) return status;
    if ((unsigned)out->verdict > NACRE_SUSPEND || (unsigned)out->scope > NACRE_ALWAYS || out->expiry_ms < 0)
        return nc_fail(err, NACRE_EINVAL, "the decision has an unknown verdict or scope, or a negative expiry");
    if (out->scope == NACRE_ONCE && (out->where.len || out->expiry_ms))
        return nc_fail(err, NACRE_EINVAL, "a decision with a where or an expiry must hold for more than one call");
    if (out->scope != NACRE_ONCE && out->verdict == NACRE_SUSPEND)
        return nc_fail(err, NACRE_EINVAL, "a decision to suspend holds for one call");
    return NACRE_OK;
}

nacre_status nacre_approval_record(nacre_bytes *out, const nacre_approval *approval, const nacre_decision *decision,
                                   nacre_error *err) {
    *out = (nacre_bytes){0};
    nacre_decision settings;
    nc_buf record = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = read_decision(&settings, decision, err);
    if (status == NACRE_OK && settings.scope == NACRE_ONCE)
        return nc_fail(err, NACRE_EINVAL, "a decision that holds for one call has no record");
    if (status == NACRE_OK) status = nc_consent_write(&record, &approval->question, &settings, approval->secrets, err);
    if (status == NACRE_OK) return nc_buf_release(out, &record, err);
    nc_buf_dispose(&record);
    return status;
}

nacre_status nacre_approval_answer(nacre_approval *approval, const nacre_decision *decision, nacre_error *err) {
    nacre_decision settings;
    nacre_status status = read_decision(&settings, decision, err);
    if (status == NACRE_OK && settings.scope != NACRE_ONCE)
        status = nacre_approval_record(&approval->record, approval, decision, err);
    if (status != NACRE_OK) settings = (nacre_decision){.reason = NC_LIT("the approver's answer could not be used")};
    deliver(approval, (nc_answer){settings.verdict, settings.scope, settings.reason, "approver"});
    return status;
}

nacre_status nacre_approval_recall(bool *answered, nacre_approval *approval, nacre_str records, nacre_error *err) {
    nc_arena arena = nc_arena_make(NULL);
    nc_work work = {&arena};
    nc_document document;
    nc_consent *consents = NULL;
    nacre_status status = nc_document_parse(&document, &arena, NC_LIT(""), records, err);
    if (status == NACRE_OK) status = nc_consents_read(&consents, &document.root, err);
    const nc_consent *found = status == NACRE_OK ? nc_consents_find(consents, &approval->question, &work) : NULL;
    if (work.halt) status = nc_out_of_memory(err);
    *answered = status == NACRE_OK && found;
    if (*answered)
        deliver(approval,
                (nc_answer){found->approves ? NACRE_APPROVE : NACRE_REJECT, NACRE_ALWAYS, found->reason, "remembered"});
    nc_consents_free(consents);
    nc_arena_dispose(&arena);
    return status;
}
