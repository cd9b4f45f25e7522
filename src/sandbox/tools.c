/* Defining tools, and telling the caller or a guest which are granted. */
#include "sandbox/sandbox.h"

enum { STEPS_PER_TOOL = 64, LEAST_ROOM_TO_CHECK = 1 << 20 };

nacre_status nacre_sandbox_allow(nacre_sandbox *sandbox, nacre_str pattern, nacre_error *err) {
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    return status == NACRE_OK ? nc_gate_allow(sandbox->gate, pattern, err) : status;
}

nacre_status nacre_sandbox_add_tool(nacre_sandbox *sandbox, const nacre_tool *tool, nacre_error *err) {
    nacre_tool definition;
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status == NACRE_OK) status = nc_copy_options(&definition, sizeof definition, tool, "nacre_tool", err);
    return status == NACRE_OK ? nc_gate_add_tool(sandbox->gate, &definition, err) : status;
}

nacre_status nacre_sandbox_set_tools(nacre_sandbox *sandbox, const nacre_tool_set *set, nacre_error *err) {
    nacre_tool_set given;
    nacre_status status = nc_copy_options(&given, sizeof given, set, "nacre_tool_set", err);
    if (status != NACRE_OK || nc_gate_has_set(sandbox->gate, &given)) return status;
    status = nc_sandbox_check_idle(sandbox, err);
    return status == NACRE_OK ? nc_gate_set_tools(&sandbox->gate, &given, err) : status;
}

/* Returns false if the meter stopped it. */
static bool write_tools(nc_buf *out, nc_gate *gate, nc_meter *meter) {
    size_t cursor = 0;
    nc_buf_addc(out, '[');
    for (const nc_tool *tool; (tool = nc_gate_next_granted(gate, &cursor)) != NULL;) {
        size_t before = out->len;
        if (before > 1) nc_buf_addc(out, ',');
        nc_tool_write_json(out, tool);
        if (!nc_meter_spend(meter, STEPS_PER_TOOL + out->len - before)) return false;
    }
    nc_buf_addc(out, ']');
    return true;
}

nacre_status nacre_sandbox_tools(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    write_tools(&json, sandbox->gate, NULL);
    return nc_buf_release(out, &json, err);
}

int64_t nc_tools_query(nc_kernel *kernel, nc_buf *out, uint64_t what, nacre_str name) {
    nc_gate *gate = nc_sandbox_of(kernel)->gate;
    nc_meter *meter = &kernel->run.budget.meter;
    const nc_tool *tool;
    size_t cursor = 0;
    switch (what) {
    case NC_QUERY_NAMES:
        while ((tool = nc_gate_next_granted(gate, &cursor)) != NULL) {
            nc_buf_add(out, tool->name);
            nc_buf_addc(out, '\n');
        }
        break;
    case NC_QUERY_ALL: return write_tools(out, gate, meter) ? 0 : -NC_ECANCELED;
    case NC_QUERY_ONE:
        if ((tool = nc_gate_find_granted(gate, name)) == NULL) return -NC_ENOENT;
        nc_tool_write_json(out, tool);
        break;
    default: return -NC_EINVAL;
    }
    return nc_meter_spend(meter, out->len) ? 0 : -NC_ECANCELED;
}

nacre_str nc_tools_next_name(nc_kernel *kernel, size_t *cursor) {
    const nc_tool *tool = nc_gate_next_granted(nc_sandbox_of(kernel)->gate, cursor);
    return tool ? tool->name : NC_LIT("");
}

bool nc_tools_declare(nc_kernel *kernel, nc_buf *out, nacre_str name) {
    const nc_tool *tool = nc_gate_find_granted(nc_sandbox_of(kernel)->gate, name);
    if (tool) nc_tool_write_declaration(out, tool);
    return tool != NULL;
}

static void write_decision(nc_buf *out, const nc_decision *decision, const nc_consent *consent) {
    bool allowed = decision->code == NC_TOOL_OK || (consent && consent->approves);
    nacre_str message = nc_buf_str(&decision->text);
    if (decision->asks)
        message = nacre_cstr(!consent  ? "a guard asks for approval"
                             : allowed ? "it has been approved"
                                       : "it has been rejected");
    else if (allowed)
        message = NC_LIT("its pattern and conditions hold, and it has budget left");
    nc_buf_addf(out, "{\"allowed\":%s,\"needs_approval\":%s", allowed ? "true" : "false",
                decision->asks && !consent ? "true" : "false");
    nc_decision_write_cause(out, decision, allowed ? NC_TOOL_OK : decision->code);
    nc_buf_adds(out, ",\"message\":");
    nc_json_write_string(out, message);
    nc_buf_addc(out, '}');
}

nacre_status nacre_sandbox_check(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str tool, nacre_str args,
                                 nacre_error *err) {
    *out = (nacre_bytes){0};
    nacre_status status = nc_gate_check(sandbox->gate, err);
    if (status != NACRE_OK) return status;
    /* Defaults can make a few bytes of arguments into a great many. */
    nc_heap heap = nc_heap_make(NC_MAX(sandbox->kernel.heap.limit, LEAST_ROOM_TO_CHECK));
    nc_buf json = nc_buf_make(NULL, SIZE_MAX), clean = json;
    nc_decision decision;
    const nc_consent *consent = NULL;
    status = nc_gate_decide(&decision, sandbox->gate, &(nc_request){tool, args, nc_now(), .heap = &heap});
    if (status == NACRE_OK && decision.asks)
        status = nc_approvals_recall(&consent, sandbox->approvals.consents, &decision, &heap, NULL);
    if (status == NACRE_OK) write_decision(&json, &decision, consent);
    if (status == NACRE_OK && json.status == NACRE_OK)
        nc_secrets_scrub_json(&clean, sandbox->secrets, nc_buf_str(&json));
    else
        clean.status = NACRE_ENOMEM;
    nc_decision_dispose(&decision);
    nc_buf_dispose(&json);
    return nc_buf_release(out, &clean, err);
}
