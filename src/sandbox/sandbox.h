/* The inside of a sandbox, shared by this folder's files. */
#ifndef NC_SANDBOX_H
#define NC_SANDBOX_H

#include "gate/gate.h"
#include "kernel/kernel.h"
#include "sandbox/calls.h"

struct nacre_sandbox {
    nc_kernel kernel;
    nc_gate *gate;
    nc_arena policy_arena;
    nc_document policy;
    nc_calls calls;

    bool running;
    bool input_asked;
    bool output_taken; /* the last event lent the console's unsent output */
    nacre_event event;
};

static inline nacre_sandbox *nc_sandbox_of(nc_kernel *kernel) { return NC_CONTAINER(kernel, nacre_sandbox, kernel); }

/* Fails during a run. */
nacre_status nc_sandbox_check_idle(const nacre_sandbox *sandbox, nacre_error *err);

/* policy.c */
nacre_status nc_policy_load(nacre_sandbox *sandbox, const nacre_options *options, nacre_error *err);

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

/* result.c. Takes what it needs from a finished run. Returns NULL if there is no memory. */
nacre_result *nc_result_new(nacre_sandbox *sandbox, bool state_lost);

/* The build writes this list, in the order of nacre_language. It ends in NULL. */
extern const nc_guest *const nc_guests[];

#endif
