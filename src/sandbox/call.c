/* A handler's side of a call. Any thread may be here, and the sandbox may be gone. */
#include <inttypes.h>

#include "base/error.h"
#include "base/json.h"
#include "base/utf8.h"
#include "sandbox/calls.h"

enum { LONGEST_MESSAGE = 1 << 14 };

uint64_t nacre_call_id(const nacre_call *call) { return call->id; }
nacre_str nacre_call_tool(const nacre_call *call) { return call->tool; }
nacre_str nacre_call_args(const nacre_call *call) { return call->args; }
void *nacre_call_user(const nacre_call *call) { return call->user; }
int64_t nacre_call_result_limit(const nacre_call *call) { return call->largest_result; }
bool nacre_call_cancelled(const nacre_call *call) { return atomic_load(&call->cancelled); }

void nc_mailbox_release(nc_mailbox *mailbox) {
    if (!mailbox || atomic_fetch_sub(&mailbox->references, 1) > 1) return;
    pthread_mutex_destroy(&mailbox->lock);
    nc_free(NULL, mailbox);
}

void nc_call_free(nacre_call *call) {
    nc_mailbox_release(call->mailbox);
    nc_free(NULL, (void *)call->args.ptr);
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
        nc_bell_ring(&mailbox->bell);
        if (mailbox->on_wake) mailbox->on_wake(mailbox->user);
    }
    pthread_mutex_unlock(&mailbox->lock);
    if (!is_awaited) nc_call_free(call);
}

void nacre_call_fail(nacre_call *call, nacre_str message) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_utf8_add_repaired(&text, nc_utf8_prefix(message, LONGEST_MESSAGE));
    answer(call, NC_TOOL_FAILED, text.len ? nc_buf_str(&text) : NC_LIT("the tool failed"));
    nc_buf_dispose(&text);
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
        answer(call, NC_TOOL_OK, json);
    }
}
