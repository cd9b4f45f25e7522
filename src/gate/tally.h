/* The budgets that calls of one tool may be charged to, for a caller that keeps them outside this process. */
#ifndef NC_GATE_TALLY_H
#define NC_GATE_TALLY_H

#include "gate/gate.h"

enum { NC_TALLY_KEY_DIGITS = 32 };

typedef struct {
    struct nc_entry *entry;
    nc_gate *gate;
    struct nc_tally_row {
        struct nc_grant *grant;
        uint32_t depth;                    /* of its gate */
        char key[NC_TALLY_KEY_DIGITS + 1]; /* from the grant's text, so that other grants may come and go */
    } *rows;
    size_t count, capacity;
} nc_tally;

/* Whether deciding a call of the tool reads or changes a budget or a mark. */
bool nc_tally_is_needed(const nc_gate *gate, nacre_str tool);
/* For such a tool. Returns false without memory. Dispose of it in either case. */
bool nc_tally_open(nc_tally *out, nc_gate *gate, nacre_str tool);
void nc_tally_dispose(nc_tally *tally);

/* Sets the budgets to what is recorded. `used` has, for each depth, NULL or an object from keys to uses as in a save.
 * It is not trusted. */
nacre_status nc_tally_read(nc_tally *tally, const nc_json *const *used, nacre_error *err);
/* Whether a decision that allowed a call has charged one of them. */
bool nc_tally_is_charged(const nc_tally *tally, const nc_decision *decision);
/* Appends `before`, which may be NULL, with the grant that the decision charged at that depth brought up to date. */
void nc_tally_write(nc_buf *out, const nc_tally *tally, const nc_decision *decision, uint32_t depth,
                    const nc_json *before);
/* Sets the mark that a request deferred, now that it is recorded. Returns false without memory. */
bool nc_tally_mark(nc_tally *tally);

#endif
