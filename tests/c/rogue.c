#include "rogue.h"

#include "sandbox/sandbox.h"

nacre_result *rogue_run(nacre_sandbox *sandbox, const char *act, nacre_error *err) {
    static const nc_guest *const programs[] = {&nc_guest_rogue, NULL};
    sandbox->kernel.programs = programs;
    if (nc_sandbox_start(sandbox, &nc_guest_rogue, &(nacre_run_options){.code = nacre_cstr(act)}, err) != NACRE_OK)
        return NULL;
    for (const nacre_event *event; nacre_run_next(&event, sandbox, NACRE_UNLIMITED, err) == NACRE_OK;) {
        if (event->type == NACRE_EVENT_DONE) return event->result;
        if (event->type == NACRE_EVENT_CALL)
            nacre_call_return(event->call, nacre_call_args(event->call));
        else
            nacre_run_wait(sandbox, event->timeout_ns);
    }
    return NULL;
}

int rogue_exit_code(const char *act) {
    nacre_sandbox *sandbox;
    nacre_result *result = nacre_sandbox_new(&sandbox, NULL, NULL) == NACRE_OK ? rogue_run(sandbox, act, NULL) : NULL;
    int code = result ? nacre_result_exit_code(result) : -1;
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
    return code;
}
