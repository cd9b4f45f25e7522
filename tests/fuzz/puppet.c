/* Sandboxes whose only guest is tests/guests/puppet. */
#include <stdio.h>

#include "base/clock.h"
#include "engine/engine.h"
#include "fuzz.h"

#define POLICY                                                                                                  \
    "{\"grants\": [{\"tool\": \"echo\", \"rate\": \"9/1h\"}, {\"tool\": \"pay\", \"max_total\": {\"n\": 9}}],"  \
    " \"guards\": [{\"tool\": \"pay\", \"then\": \"ask\"}], \"limits\": {\"steps\": 300000, \"memory_mb\": 16," \
    " \"files_mb\": 1, \"processes\": 8}, \"mounts\": [{\"host\": \"inside\", \"path\": \"/over\"},"            \
    " {\"host\": \"inside\", \"path\": \"/ro\", \"mode\": \"ro\"}]}"
#define PROBE                                                                                                   \
    "WRITE 3 'x -1\nREAD 4 @64 -1\nOPEN '. 1\nREADDIR $ @999\nREALPATH '. @999\nRENAME '/workspace/d '/tmp/d\n" \
    "REMOVE '/over/a\nOPEN '/over/d/b 6\nWRITE $ 'x -1\nOPEN '/over/out 1\nREAD $ @64 -1"

extern const nc_guest nc_guest_puppet;
const nc_guest *const nc_guests[] = {&nc_guest_puppet, &nc_guest_puppet, NULL};

static void echo(nacre_call *call, void *user) {
    (void)user;
    nacre_call_return(call, nacre_call_args(call));
}

nacre_sandbox *puppet_sandbox(void) {
    char file[64];
    (void)snprintf(file, sizeof file, "%s/policy", fuzz_folder());
    nacre_sandbox *sandbox;
    nacre_options options = {sizeof options, NC_LIT(POLICY), nacre_cstr(file)};
    MUST_WORK(nacre_sandbox_new(&sandbox, &options, &fuzz_error));
    nacre_tool tools[] = {{sizeof *tools, NC_LIT("echo"), .handler = echo},
                          {sizeof *tools, NC_LIT("pay"), .handler = echo}};
    for (size_t i = 0; i < NC_COUNT(tools); i++) MUST_WORK(nacre_sandbox_add_tool(sandbox, &tools[i], &fuzz_error));
    return sandbox;
}

static nacre_run_status judge(nacre_result *result) {
    nacre_str output = nacre_result_stdout(result), value = nacre_result_value(result);
    MUST(!fuzz_has_outside(output));
    MUST((!value.len || fuzz_is_json(value)) && fuzz_is_json(nacre_result_pending(result)));
    nacre_bytes json;
    MUST_WORK(nacre_result_json(&json, result, &fuzz_error));
    fuzz_take_json(&json);
    nacre_run_status status = nacre_result_status(result);
    nacre_result_free(result);
    return status;
}

nacre_run_status puppet_run(nacre_sandbox *sandbox, nacre_str code, nacre_verdict verdict) {
    nacre_run_options options = {sizeof options, .code = code, .approval_events = true, .saveable = true,
                                 .resume = !code.ptr};
    if (nacre_run_start(sandbox, &options, NULL) != NACRE_OK) return NACRE_RUN_ERROR;
    for (const nacre_event *event;;) {
        MUST_WORK(nacre_run_next(&event, sandbox, NC_NEVER, &fuzz_error));
        if (event->type == NACRE_EVENT_DONE) return judge(event->result);
        if (event->type == NACRE_EVENT_CALL) echo(event->call, NULL);
        if (event->type == NACRE_EVENT_APPROVAL)
            nacre_approval_answer(event->approval, &(nacre_decision){sizeof(nacre_decision), verdict}, NULL);
        if (event->type == NACRE_EVENT_WAIT && event->timeout_ns > 0) nacre_sandbox_cancel(sandbox);
    }
}

void puppet_probe(nacre_sandbox *sandbox) {
    nacre_sandbox *fork = NULL, *child = NULL;
    nacre_bytes changes;
    if (nacre_sandbox_fork(&fork, sandbox, NULL) == NACRE_OK) puppet_run(fork, NC_LIT(PROBE), NACRE_REJECT);
    nacre_child_options options = {sizeof options, NC_LIT("{}"), NC_LIT("d")};
    if (nacre_sandbox_child(&child, sandbox, &options, NULL) == NACRE_OK)
        puppet_run(child, NC_LIT(PROBE), NACRE_REJECT);
    if (nacre_sandbox_changes(&changes, sandbox, NULL) == NACRE_OK) fuzz_take_json(&changes);
    nacre_sandbox_free(fork);
    nacre_sandbox_free(child);
}
