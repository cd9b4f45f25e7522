/* A policy, the schema of the tool "t", remembered decisions, and then arguments, a line each. */
#include "fuzz.h"
#include "gate/consent.h"
#include "sandbox/sandbox.h"

static nc_decision decide(nc_gate *gate, nacre_str args, bool is_filled, bool charges) {
    nc_meter meter = nc_allowance(200000);
    nc_decision decision;
    nc_gate_decide(&decision, gate, &(nc_request){NC_LIT("t"), args, 1, charges, .meter = &meter, is_filled});
    return decision;
}

static void call(nc_gate *gate, nc_gate *child, const nc_consent *consents, nacre_str args) {
    nc_decision first = decide(gate, args, false, false), narrowed = decide(child, args, false, false);
    MUST(narrowed.code != NC_TOOL_OK || first.code == NC_TOOL_OK);
    if (first.code == NC_TOOL_OK || first.asks) {
        /* What the handler or the approver gets is what was judged. */
        nc_decision second = decide(gate, nc_buf_str(&first.text), true, true);
        bool ran_out = second.text.len == 0;
        MUST(ran_out || (second.code == first.code && nc_str_eq(nc_buf_str(&first.text), nc_buf_str(&second.text))));
        MUST(ran_out || strcmp(first.fingerprint.digits, second.fingerprint.digits) == 0);
        nc_decision_dispose(&second);
    }
    const nc_consent *found;
    nc_meter meter = nc_allowance(200000);
    if (first.asks) nc_approvals_recall(&found, consents, &first, NULL, &meter);
    nc_decision_dispose(&first);
    nc_decision_dispose(&narrowed);
}

static void check_round_trip(const nc_gate *gate) {
    nc_buf saved = nc_buf_make(NULL, SIZE_MAX);
    nc_gate *loaded = nc_gate_new();
    nc_gate_write(&saved, gate);
    nacre_status status = nc_gate_read(loaded, nc_buf_str(&saved), false, &fuzz_error);
    MUST_WORK(status && !strstr(fuzz_error.message, "deep") ? status : NACRE_OK);
    nc_gate_free(loaded);
    nc_buf_dispose(&saved);
}

FUZZ(gate) {
    nacre_options options = {sizeof options, fuzz_line(&input)};
    nacre_tool tool = {sizeof tool, NC_LIT("t"), .input_schema = fuzz_line(&input)};
    nacre_child_options all = {sizeof all, NC_LIT("{\"grants\": [{\"tool\": \"**\"}]}")};
    nacre_sandbox *sandbox = NULL, *child = NULL;
    nc_consent *consents = NULL;
    nacre_bytes listing;
    nc_consents_add(&consents, fuzz_line(&input), &fuzz_error);
    /* Mounts are the configuration's target's. */
    if (!memmem(options.policy.ptr, options.policy.len, "mount", 5) && !nc_str_has(options.policy, '\\') &&
        !nacre_sandbox_new(&sandbox, &options, &fuzz_error) && !nacre_sandbox_add_tool(sandbox, &tool, &fuzz_error) &&
        !nacre_sandbox_child(&child, sandbox, &all, &fuzz_error)) {
        MUST_WORK(nacre_sandbox_tools(&listing, sandbox, &fuzz_error));
        fuzz_take_json(&listing);
        for (int i = 0; i < 8 && input.len; i++) call(sandbox->gate, child->gate, consents, fuzz_line(&input));
        check_round_trip(child->gate);
    }
    nc_consents_free(consents);
    nacre_sandbox_free(child);
    nacre_sandbox_free(sandbox);
}
