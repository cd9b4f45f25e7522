/* The inside of a sandbox, shared by this folder's files. */
#ifndef NC_SANDBOX_H
#define NC_SANDBOX_H

#include "gate/gate.h"
#include "kernel/kernel.h"
#include "sandbox/approvals.h"
#include "sandbox/audit.h"
#include "sandbox/calls.h"
#include "sandbox/replica.h"
#include "sandbox/suspension.h"

enum { NC_ORIGIN_MAX = 255 };

struct nacre_sandbox {
    nc_kernel kernel;
    nc_gate *gate;
    nc_document policy; /* in the gate's arena */
    nc_secrets *secrets;
    nc_calls calls;
    nc_approvals approvals;
    nc_audit audit;
    nc_suspension suspension;
    nc_treasurer *treasurer;        /* or NULL */
    char origin[NC_ORIGIN_MAX + 1]; /* see nacre_sandbox_provenance() */

    bool is_child;  /* or a fork of one */
    bool is_spoilt; /* by a load that failed halfway */
    bool running;   /* while it is suspended too */
    bool input_asked;
    bool output_taken;                   /* the last event lent the console's unsent output */
    nc_buf held_output[2], clean_output; /* see output.c */
    nacre_event event;
};

static inline nacre_sandbox *nc_sandbox_of(nc_kernel *kernel) { return NC_CONTAINER(kernel, nacre_sandbox, kernel); }

/* Fails during a run. */
nacre_status nc_sandbox_check_idle(nacre_sandbox *sandbox, nacre_error *err);

/* Sets up all of a fork, or with `child` a child, but its files, variables and interpreters. It has the origin's tools,
 * secrets, audit sink and limits, and may outlive it or run on another thread. A child's policy may lower limits. */
nacre_status nc_sandbox_derive(nacre_sandbox **out, nacre_sandbox *origin, const nacre_options *child,
                               nacre_error *err);

/* output.c. Returns true if it has put output in the sandbox's event. `is_due` holds nothing back. */
bool nc_output_next(nacre_sandbox *sandbox, bool is_due);
void nc_output_forget(nacre_sandbox *sandbox);

/* policy.c. With a parent, the policy may not reach beyond it. */
nacre_status nc_policy_load(nacre_sandbox *sandbox, const nacre_options *options, const nacre_sandbox *parent,
                            nacre_error *err);

/* replica.c. nc_gate_decide() for a run's own call, by way of the treasurer if there is one. */
nacre_status nc_calls_decide(nc_decision *out, nacre_sandbox *sandbox, const nc_request *request);

/* tools.c */
int64_t nc_tools_query(nc_kernel *kernel, nc_buf *out, uint64_t what, nacre_str name);
nacre_str nc_tools_next_name(nc_kernel *kernel, size_t *cursor);
bool nc_tools_declare(nc_kernel *kernel, nc_buf *out, nacre_str name);

/* files.c */
nacre_status nc_mounts_load(nacre_sandbox *sandbox, const nc_json *mounts, nacre_error *err);

/* run.c. Tests start runs on guests of their own. */
nacre_status nc_sandbox_start(nacre_sandbox *sandbox, const nc_guest *guest, const nacre_run_options *options,
                              nacre_error *err);
void nc_sandbox_discard_run(nacre_sandbox *sandbox);
/* Ends a suspended run that has been cancelled, as nobody drives it. */
void nc_sandbox_honour_cancel(nacre_sandbox *sandbox);

/* result.c. Takes what it needs from a finished run, or copies it from a suspended one. Returns NULL if there is no
 * memory. */
nacre_result *nc_result_new(nacre_sandbox *sandbox, bool state_lost);

/* The build writes this list, in the order of nacre_language. It ends in NULL. */
extern const nc_guest *const nc_guests[];

#endif
