/* Calls that a guard asks about. Nothing is charged while one waits, and once approved it goes through the gate again.
 * They are put to the approver one at a time, so that one answer can settle those behind it. */
#ifndef NC_SANDBOX_APPROVALS_H
#define NC_SANDBOX_APPROVALS_H

#include "gate/consent.h"
#include "sandbox/calls.h"

/* For the run's thread alone. */
typedef struct nc_pending {
    struct nc_pending *next;
    nc_ticket ticket;
    nc_decision decision; /* one that asks: it has the tool, the arguments as checked and their fingerprint */
} nc_pending;

typedef struct {
    nc_pending *first, *last;
} nc_pending_list;

typedef struct {
    nacre_verdict verdict;
    nacre_scope scope;
    nacre_str reason;
    const char *source; /* for the audit: "approver", "remembered" or "none" */
} nc_answer;

/* What the approver holds. Like a call, it is freed by its answer if the run has stopped waiting. */
struct nacre_approval {
    nc_mailbox *mailbox;
    nc_secrets *secrets;
    nc_arena arena;
    uint64_t id;
    nc_digest fingerprint;
    nc_question question;
    nacre_str shown_args;

    atomic_bool cancelled, is_answered; /* set under the mailbox's lock */
    nc_answer answer;
    nacre_bytes record; /* of a decision to remember */
};

typedef struct {
    nc_consent *consents;
    bool can_ask;
    nc_pending_list waiting, suspended;
    nacre_approval *asked; /* about the first that is waiting */
    int64_t clock_stopped_at;
} nc_approvals;

/* Takes over a decision that asks, and settles the call or has it wait. */
nacre_status nc_approvals_hold(nacre_sandbox *sandbox, const nc_ticket *ticket, nc_decision *decision);
/* Refuses a call, suspends it, or has the gate hear it again. Takes over `pending`, which is in no list. */
nacre_status nc_approvals_settle(nacre_sandbox *sandbox, nc_pending *pending, const nc_answer *answer);
/* Finds what was decided earlier about a call that asks. `meter` may be NULL. */
nacre_status nc_approvals_recall(const nc_consent **out, const nc_consent *consents, const nc_decision *decision,
                                 nc_heap *heap, nc_meter *meter);

/* Between the kernel's steps. The first acts on the approver's answer, and the second gives the next question, if any.
 */
void nc_approvals_collect(nacre_sandbox *sandbox);
nacre_approval *nc_approvals_hand_out(nacre_sandbox *sandbox);
/* While a question is out, the time between two events is not the run's. */
void nc_approvals_stop_clock(nacre_sandbox *sandbox);
void nc_approvals_restart_clock(nacre_sandbox *sandbox);

void nc_approvals_drop_suspended(nacre_sandbox *sandbox);
/* Drops the calls that still wait, and the decisions that held for this run. */
void nc_approvals_finish(nacre_sandbox *sandbox);

/* approval.c */
nacre_approval *nc_approval_new(const nc_pending *pending, nc_mailbox *mailbox, nc_secrets *secrets);
void nc_approval_free(nacre_approval *approval);

#endif
