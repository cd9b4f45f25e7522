/* A run's tool calls, from the guest's request to its reply.
 *
 * An allowed call is queued, then handed out. From then on the handler owns it and may answer from any thread, at
 * any time. The answer goes through a mailbox, which lasts as long as the sandbox or any call does. If the run has
 * stopped waiting by then, the answer frees the call; otherwise the run's thread collects and frees it. */
#ifndef NC_SANDBOX_CALLS_H
#define NC_SANDBOX_CALLS_H

#include <pthread.h>

#include "base/arena.h"
#include "engine/bell.h"
#include "gate/gate.h"
#include "gate/secrets.h"
#include "kernel/kernel.h"

/* What a handler waits to have done on the run's thread. It lies on the handler's stack. */
typedef struct nc_call_visit {
    struct nc_call_visit *next;
    const nacre_call *call;
    nacre_status (*visit)(nacre_sandbox *sandbox, void *user, nacre_error *err);
    void *user;
    nacre_error *err;
    nacre_status status;
    bool is_done;
} nc_call_visit;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t visited; /* or a call was cancelled */
    nc_call_visit *visits;
    atomic_size_t references;
    nc_bell bell;
    nacre_call *answered, *last_answered;
    void (*on_wake)(void *user);
    void *user;
} nc_mailbox;

/* Which call this is, and where its reply goes. */
typedef struct {
    uint64_t id;
    int32_t pid;
    uint32_t tag;
    size_t record;
    bool is_resumed; /* it was shown as pending, so the answer given for it beats any that is remembered */
} nc_ticket;

struct nacre_call {
    /* Fixed once it is handed out. */
    nc_mailbox *mailbox;
    nc_ticket ticket;
    nacre_str tool, args;
    nacre_tool_fn handler;
    void *user;
    int64_t largest_result;
    nc_secrets *secrets;
    nc_gate *gate;          /* to be used only under the mailbox's lock, and not once the call is cancelled */
    const uint32_t *grants; /* those that were charged */

    /* Under the mailbox's lock. */
    atomic_bool cancelled;
    bool is_answered;
    nc_reply *reply; /* NULL if there was no memory for it */
    nacre_call *next_answered;
    nc_tool_code refusal; /* of the last recheck */
    int64_t refusing_guard;
    uint32_t rechecks;

    /* For the run's thread alone. */
    nacre_call *previous, *next;
    int64_t handed_out_at, deadline;
};

typedef struct {
    nc_mailbox *mailbox;
    uint64_t last_id;
    nacre_call *first, *last; /* all that are unsettled: those handed out, by deadline, and then the queue */
    nacre_call *queued;

    nc_arena names;
    nacre_call_record *records;
    size_t record_count, record_capacity;
} nc_calls;

bool nc_calls_init(nc_calls *calls, nc_heap *heap);
void nc_calls_dispose(nc_calls *calls);
void nc_calls_attach(nc_calls *calls, const nacre_run_options *options);
/* A call counts as denied until a handler has it. Returns false without memory. */
bool nc_calls_add_record(nacre_sandbox *sandbox, nacre_str name);
/* The kernel's hook: puts a guest's request through the gate. */
int64_t nc_calls_request(nc_kernel *kernel, int32_t pid, uint32_t tag, nacre_str name, nacre_str args);
/* Has the gate decide. Unless `out->asks`, the call is then queued or refused. The caller disposes of `out`. `request`
 * needs only its tool, its arguments and what it says of approval. */
nacre_status nc_calls_hear(nc_decision *out, nacre_sandbox *sandbox, const nc_ticket *ticket, nc_request request);
void nc_calls_refuse(nacre_sandbox *sandbox, const nc_ticket *ticket, nc_tool_code code, nacre_str why);
nacre_call *nc_calls_hand_out(nacre_sandbox *sandbox);
/* Makes the visits that are asked for, delivers the answers that have come, and fails the calls whose time is up. */
void nc_calls_collect(nacre_sandbox *sandbox, bool bell_rang);
/* Returns when the next call's time is up, or NC_NEVER. */
int64_t nc_calls_deadline(const nc_calls *calls);
/* Settles every call as it stands. The records stay until nc_calls_forget(). */
void nc_calls_finish(nacre_sandbox *sandbox);
void nc_calls_forget(nacre_sandbox *sandbox);

/* call.c */
void nc_call_free(nacre_call *call);
/* Under its lock: tells the run that something was answered. */
void nc_mailbox_wake(nc_mailbox *mailbox);
nc_mailbox *nc_mailbox_share(nc_mailbox *mailbox);
void nc_mailbox_release(nc_mailbox *mailbox);

#endif
