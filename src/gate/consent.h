/* Decisions that outlast one call. Each is a JSON object, the same in memory, in saves and in stores:
 *
 *   {"tool": NAME, "verdict": "approve" or "reject", "scope": "run" or "always", "expires": UNIX_MS, "reason": TEXT,
 *    "fingerprint": HEX, "args": {...}  for one exact call, or  "where": {...}, "same": {...}  for a scope}
 *
 * `same` holds the approved call's selectors, those arguments that choose what a tool does, unless `where` names them.
 * A call with other selectors is not covered, so a scope that forgets the method does not turn a read into a write. */
#ifndef NC_GATE_CONSENT_H
#define NC_GATE_CONSENT_H

#include "base/sha256.h"
#include "gate/secrets.h"
#include "gate/where.h"

/* A call that a guard has asked about. `args` and `selectors` are JSON objects. */
typedef struct {
    nacre_str tool, args, selectors;
    const nc_digest *fingerprint;
} nc_question;

typedef struct nc_consent {
    struct nc_consent *next;
    nc_arena arena;
    nc_document document;
    nacre_str tool, fingerprint, reason;
    nc_where where;
    const nc_json *same;
    int64_t expires;
    bool approves, is_for_run;
} nc_consent;

/* Appends the record of a decision. Fails if its `where` is malformed, or does not cover the question. */
nacre_status nc_consent_write(nc_buf *out, const nc_question *question, const nacre_decision *decision,
                              const nc_secrets *secrets, nacre_error *err);

/* These put one record, or each of a JSON list of them, at the head of a list. They trust nothing. */
nacre_status nc_consents_add(nc_consent **list, nacre_str record, nacre_error *err);
nacre_status nc_consents_read(nc_consent **list, const nc_json *records, nacre_error *err);
/* Appends a JSON list. */
void nc_consents_write(nc_buf *out, const nc_consent *list);
void nc_consents_end_run(nc_consent **list);
void nc_consents_free(nc_consent *list);

/* Returns the decision that covers the question, or NULL. A rejection beats an approval. Void if the work is halted. */
const nc_consent *nc_consents_find(const nc_consent *list, const nc_question *question, nc_work *work);

#endif
