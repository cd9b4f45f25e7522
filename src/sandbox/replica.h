/* For a server whose sandboxes take turns with those of other processes. None of it is in nacre.h. */
#ifndef NC_SANDBOX_REPLICA_H
#define NC_SANDBOX_REPLICA_H

#include "base/json.h"

/* The bytes that its processes and files hold now. */
int64_t nc_sandbox_footprint(const nacre_sandbox *sandbox);

/* Whether the host's path, or its nearest folder that exists, lies in a folder that the sandbox has mounted. */
bool nc_sandbox_reaches(const nacre_sandbox *sandbox, const char *path);

/* Like a save and a load, with the marks in place of the policy. The sandbox that loads may be a fork. It keeps its own
 * policy and budgets, and gets only those decisions that hold for a suspended run. */
nacre_status nc_sandbox_save_work(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err);
nacre_status nc_sandbox_load_work(nacre_sandbox *sandbox, nacre_str save, nacre_error *err);

/* The id of the first call that a suspended run waits for, or 0. Its arguments are appended, unless `args` is NULL. */
uint64_t nc_sandbox_first_pending(nacre_str *tool, nc_buf *args, const nacre_sandbox *sandbox);
/* Its family's marks, as a JSON list. Reading adds to them, and gives NACRE_ECONFIG for a bad list. */
nacre_status nc_sandbox_read_marks(nacre_sandbox *sandbox, const nc_json *marks, nacre_error *err);
void nc_sandbox_write_marks(nc_buf *out, const nacre_sandbox *sandbox);

/* ---- Budgets and marks that are kept elsewhere ---- */

/* A call that is before the gate, and that a budget or a mark bears on. */
typedef struct nc_hearing nc_hearing;

typedef struct nc_treasurer {
    /* Has the call decided on what is recorded, and records the change, as often as it takes. If it fails, the call is
     * refused with that message. It may wait, but the stack is small. A family's hearings must take turns. */
    nacre_status (*settle)(struct nc_treasurer *treasurer, nc_hearing *hearing, nacre_error *err);
} nc_treasurer;

/* It must outlast the sandbox's runs. Forks and children do not get it. */
void nc_sandbox_set_treasurer(nacre_sandbox *sandbox, nc_treasurer *treasurer);

/* `marks` is a JSON list, and `used` has an object for each gate, the first ancestor first. Any may be NULL, and none
 * is trusted. Says whether there is a change to record. */
nacre_status nc_hearing_decide(bool *is_changed, nc_hearing *hearing, const nc_json *marks, const nc_json *const *used,
                               nacre_error *err);
/* After a change, these append what replaces the marks, and one gate's object. */
void nc_hearing_write_marks(nc_buf *out, const nc_hearing *hearing);
void nc_hearing_write_used(nc_buf *out, const nc_hearing *hearing, size_t depth, const nc_json *before);
/* True once the run has been cancelled or is out of time. On the run's thread only. */
bool nc_hearing_is_over(void *hearing);

#endif
