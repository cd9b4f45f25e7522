/* A handler's side of a call. Any thread may be here, and the sandbox may be gone. */
#include <inttypes.h>

#include "base/error.h"
#include "base/json.h"
#include "base/utf8.h"
#include "sandbox/calls.h"

enum { LONGEST_MESSAGE = 1 << 14, LONGEST_MESSAGE_SCRUBBED = 1 << 20 };

uint64_t nacre_call_id(const nacre_call *call) { return call->ticket.id; }
nacre_str nacre_call_tool(const nacre_call *call) { return call->tool; }
nacre_str nacre_call_args(const nacre_call *call) { return call->args; }
void *nacre_call_user(const nacre_call *call) { return call->user; }
int64_t nacre_call_result_limit(const nacre_call *call) { return call->largest_result; }
bool nacre_call_cancelled(const nacre_call *call) { return atomic_load(&call->cancelled); }

nc_mailbox *nc_mailbox_share(nc_mailbox *mailbox) {
    atomic_fetch_add(&mailbox->references, 1);
    return mailbox;
}

void nc_mailbox_wake(nc_mailbox *mailbox) {
    nc_bell_ring(&mailbox->bell);
    if (mailbox->on_wake) mailbox->on_wake(mailbox->user);
}

void nc_mailbox_release(nc_mailbox *mailbox) {
    if (!mailbox || atomic_fetch_sub(&mailbox->references, 1) > 1) return;
    pthread_cond_destroy(&mailbox->visited);
    pthread_mutex_destroy(&mailbox->lock);
    nc_free(NULL, mailbox);
}

void nc_call_free(nacre_call *call) {
    nc_mailbox_release(call->mailbox);
    nc_free(NULL, (void *)call->args.ptr);
    nc_secrets_free(call->secrets);
    nc_free(NULL, call->reply);
    nc_free(NULL, call);
}

static void answer(nacre_call *call, nc_tool_code code, nacre_str text) {
    nc_mailbox *mailbox = call->mailbox;
    nc_reply *reply = nc_reply_new(code, text);
    pthread_mutex_lock(&mailbox->lock);
    call->reply = reply;
    bool is_awaited = !atomic_load(&call->cancelled);
    if (is_awaited) {
        call->is_answered = true;
        *(mailbox->answered ? &mailbox->last_answered->next_answered : &mailbox->answered) = call;
        mailbox->last_answered = call;
        nc_mailbox_wake(mailbox);
    }
    pthread_mutex_unlock(&mailbox->lock);
    if (!is_awaited) nc_call_free(call);
}

/* It is scrubbed before it is cut, which could leave half of a secret. */
void nacre_call_fail(nacre_call *call, nacre_str message) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX), text = clean;
    nc_secrets_scrub(&clean, call->secrets, nc_utf8_prefix(message, LONGEST_MESSAGE_SCRUBBED));
    nc_utf8_add_repaired(&text, nc_utf8_prefix(nc_buf_str(&clean), LONGEST_MESSAGE));
    answer(call, call->refusal ? call->refusal : NC_TOOL_FAILED,
           text.len ? nc_buf_str(&text) : NC_LIT("the tool failed"));
    nc_buf_dispose(&clean);
    nc_buf_dispose(&text);
}

static void answer_scrubbed(nacre_call *call, nacre_str json) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    if (call->secrets) nc_secrets_scrub_json(&clean, call->secrets, json);
    if (clean.status != NACRE_OK)
        answer(call, NC_TOOL_FAILED, NC_LIT("the host is out of memory"));
    else
        answer(call, NC_TOOL_OK, clean.len ? nc_buf_str(&clean) : json);
    nc_buf_dispose(&clean);
}

void nacre_call_return(nacre_call *call, nacre_str json) {
    nacre_error problem;
    nc_json ignored;
    nc_json_reader reader = {0};
    if (json.len > (uint64_t)call->largest_result) {
        nc_error_set(&problem, "the result of %s is over %" PRId64 " bytes (limit tool_result_bytes); ask it for less",
                     call->tool.ptr, call->largest_result);
        answer(call, NC_TOOL_TOO_LARGE, nacre_cstr(problem.message));
    } else if (nc_json_parse(&ignored, &reader, json) != NACRE_OK) {
        nc_error_set(&problem, "the result of %s is not JSON: %s, at byte %zu", call->tool.ptr, reader.problem,
                     reader.problem_offset);
        answer(call, NC_TOOL_FAILED, nacre_cstr(problem.message));
    } else {
        answer_scrubbed(call, json);
    }
}

/* A refusal quotes the arguments, cut short, so they are scrubbed first and judged again for the message alone. */
static void explain_refusal(nacre_error *err, const nacre_call *call, nc_request request, const nc_decision *decision) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_decision again = {0};
    nc_json ignored;
    if (call->secrets && nc_json_parse(&ignored, &(nc_json_reader){0}, request.args) == NACRE_OK) {
        nc_secrets_scrub_json(&clean, call->secrets, request.args);
        request.args = nc_buf_str(&clean);
        decision = nc_gate_decide(&again, call->gate, &request) == NACRE_OK && again.code ? &again : NULL;
    }
    if (!decision)
        nc_error_set(err, "%s: the policy does not allow that", call->tool.ptr);
    else if (decision->asks)
        nc_error_set(err, "%s: that needs approval; to ask for it, call the tool with %.380s", call->tool.ptr,
                     decision->text.ptr);
    else
        nc_error_set(err, "%s", nc_buf_str(&decision->text).ptr);
    nc_decision_dispose(&again);
    nc_buf_dispose(&clean);
}

nacre_status nacre_call_recheck(nacre_call *call, nacre_str args, nacre_error *err) {
    nc_request request = {call->tool, args, nc_now(), .paid = call->grants};
    nc_decision decision = {0};
    pthread_mutex_lock(&call->mailbox->lock);
    nacre_status status = atomic_load(&call->cancelled)
                              ? nc_fail(err, NACRE_ESTATE, "nobody waits for the call any more")
                          : nc_gate_decide(&decision, call->gate, &request) == NACRE_OK ? NACRE_OK
                                                                                        : nc_out_of_memory(err);
    if (status == NACRE_OK) {
        call->rechecks++;
        call->refusal = decision.code;
        call->refusing_guard = decision.guard;
        if (decision.code != NC_TOOL_OK) status = NACRE_EINVAL;
        if (decision.code != NC_TOOL_OK) explain_refusal(err, call, request, &decision);
    }
    pthread_mutex_unlock(&call->mailbox->lock);
    nc_decision_dispose(&decision);
    return status;
}

nacre_status nacre_call_visit(nacre_call *call,
                              nacre_status (*visit)(nacre_sandbox *sandbox, void *user, nacre_error *err), void *user,
                              nacre_error *err) {
    nc_mailbox *mailbox = call->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    nc_call_visit own = {mailbox->visits, call, visit, user, err}, **link = &mailbox->visits;
    mailbox->visits = &own;
    if (!atomic_load(&call->cancelled)) nc_mailbox_wake(mailbox);
    while (!own.is_done && !atomic_load(&call->cancelled)) pthread_cond_wait(&mailbox->visited, &mailbox->lock);
    while (*link != &own) link = &(*link)->next;
    *link = own.next;
    pthread_mutex_unlock(&mailbox->lock);
    return own.is_done ? own.status : nc_fail(err, NACRE_ESTATE, "nobody waits for the call any more");
}
