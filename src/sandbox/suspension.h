/* A run that waits for approval and can do nothing else. Its processes stay as they are, and its clocks stand still. */
#ifndef NC_SANDBOX_SUSPENSION_H
#define NC_SANDBOX_SUSPENSION_H

#include "kernel/wire.h"

enum { NC_SAVE_ID_DIGITS = 32 };

typedef struct {
    bool is_on;
    char id[NC_SAVE_ID_DIGITS + 1]; /* the same in every save of it */
    nc_buf calls;                   /* those that wait, as a save has them */
} nc_suspension;

/* Takes over the calls that were suspended. If it cannot, it stops the run and returns false. */
bool nc_suspension_begin(nacre_sandbox *sandbox);
/* Puts each call through the gate again, and so before the approver. */
void nc_suspension_end(nacre_sandbox *sandbox);
void nc_suspension_dispose(nc_suspension *suspension);
/* Removes the calls that wait, which have no outcome yet, from a copy of the run's records. Returns how many are left.
 */
size_t nc_suspension_drop_waiting(nacre_call_record *records, size_t count, const nc_suspension *suspension);
/* Appends the JSON of nacre_result_pending(). */
void nc_suspension_write_pending(nc_buf *out, const nacre_sandbox *sandbox);

/* For a save: its id, the records of the run's calls, and those that wait. */
void nc_suspension_put(nc_buf *out, const nacre_sandbox *sandbox);
/* The run need not have started yet. After a failure, free the sandbox. */
nacre_status nc_suspension_take(nacre_sandbox *sandbox, nc_wire *in, nacre_error *err);

#endif
