#include "sandbox/sandbox.h"

#include <inttypes.h>

const char *nacre_version(void) { return NACRE_VERSION; }

void nacre_bytes_free(nacre_bytes *bytes) {
    nc_free(NULL, bytes->ptr);
    *bytes = (nacre_bytes){0};
}

/* Takes over the gate, which may be NULL for lack of memory. */
static nacre_status create(nacre_sandbox **out, nc_gate *gate, nacre_error *err) {
    static const nc_tool_hooks hooks = {.call = nc_calls_request,
                                        .query = nc_tools_query,
                                        .next_name = nc_tools_next_name,
                                        .declare = nc_tools_declare};
    nacre_sandbox *sandbox = *out = gate ? nc_alloc(NULL, sizeof *sandbox) : NULL;
    if (!sandbox) {
        nc_gate_free(gate);
        return nc_out_of_memory(err);
    }
    nc_kernel_init(&sandbox->kernel, nc_guests, &hooks);
    sandbox->gate = gate;
    sandbox->held_output[0] = sandbox->held_output[1] = sandbox->clean_output = nc_buf_make(NULL, SIZE_MAX);
    return nc_calls_init(&sandbox->calls, &sandbox->kernel.heap) ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status keep_if_sound(nacre_sandbox **sandbox, nacre_status status) {
    if (status == NACRE_OK) return status;
    nacre_sandbox_free(*sandbox);
    *sandbox = NULL;
    return status;
}

nacre_status nacre_sandbox_new(nacre_sandbox **out, const nacre_options *options, nacre_error *err) {
    *out = NULL;
    nacre_options settings;
    nacre_status status = nc_copy_options(&settings, sizeof settings, options, "nacre_options", err);
    if (status == NACRE_OK) status = create(out, nc_gate_new(), err);
    if (status == NACRE_OK) status = nc_policy_load(*out, &settings, NULL, err);
    return keep_if_sound(out, status);
}

nacre_status nc_sandbox_derive(nacre_sandbox **out, nacre_sandbox *origin, const nacre_options *child,
                               nacre_error *err) {
    *out = NULL;
    nc_gate *gate = NULL;
    nacre_status status = nc_sandbox_check_idle(origin, err);
    if (status == NACRE_OK) status = (child ? nc_gate_new_child : nc_gate_share)(&gate, origin->gate, err);
    if (status == NACRE_OK) status = create(out, gate, err);
    if (status != NACRE_OK) return keep_if_sound(out, status);
    nacre_sandbox *sandbox = *out;
    for (nc_limit limit = 0; limit < NC_LIMIT_COUNT; limit++)
        nc_kernel_set_limit(&sandbox->kernel, limit, origin->kernel.limits[limit]);
    sandbox->is_child = child || origin->is_child;
    sandbox->secrets = nc_secrets_share(origin->secrets);
    status = nc_audit_inherit(&sandbox->audit, &origin->audit, err);
    /* An approval given to the parent must not answer a guard that was meant to narrow the child. */
    for (const nc_consent *consent = origin->approvals.consents; status == NACRE_OK && consent; consent = consent->next)
        if (!child || !consent->approves)
            status = nc_consents_add(&sandbox->approvals.consents, consent->document.source, err);
    if (status == NACRE_OK && child) status = nc_policy_load(sandbox, child, origin, err);
    if (status == NACRE_OK) status = nc_gate_check(gate, err);
    return keep_if_sound(out, status);
}

void nacre_sandbox_free(nacre_sandbox *sandbox) {
    if (!sandbox) return;
    nc_sandbox_discard_run(sandbox);
    nc_suspension_dispose(&sandbox->suspension);
    nc_calls_dispose(&sandbox->calls);
    nc_kernel_dispose(&sandbox->kernel);
    nc_gate_free(sandbox->gate);
    nc_consents_free(sandbox->approvals.consents);
    nc_secrets_free(sandbox->secrets);
    nc_audit_dispose(&sandbox->audit);
    nc_free(NULL, sandbox);
}

nacre_status nc_sandbox_check_idle(nacre_sandbox *sandbox, nacre_error *err) {
    nc_sandbox_honour_cancel(sandbox);
    if (sandbox->is_spoilt) return nc_fail(err, NACRE_ESTATE, "a save failed to load into this sandbox; free it");
    if (sandbox->suspension.is_on)
        return nc_fail(err, NACRE_ESTATE, "a run is suspended in this sandbox; resume it, or cancel it");
    return sandbox->running ? nc_fail(err, NACRE_ESTATE, "a run is under way in this sandbox; wait for it to end")
                            : NACRE_OK;
}

nacre_status nacre_sandbox_validate(nacre_sandbox *sandbox, nacre_error *err) {
    return nc_gate_check(sandbox->gate, err);
}

nacre_status nacre_sandbox_scrub(nacre_sandbox *sandbox, nacre_str value, nacre_error *err) {
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    return status == NACRE_OK ? nc_secrets_add(&sandbox->secrets, value, err) : status;
}

int64_t nacre_sandbox_limit(const nacre_sandbox *sandbox, nacre_str name) {
    nc_limit limit = nc_limit_find(name);
    return limit == NC_LIMIT_COUNT ? -1 : sandbox->kernel.limits[limit];
}

nacre_status nacre_sandbox_set_limit(nacre_sandbox *sandbox, nacre_str name, int64_t value, nacre_error *err) {
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status != NACRE_OK) return status;
    nc_limit limit = nc_limit_find(name);
    if (limit == NC_LIMIT_COUNT) {
        nc_explain_unknown(err, "limit", name, nc_limit_names, NC_LIMIT_COUNT);
        return NACRE_ECONFIG;
    }
    if (value < 0) return nc_fail(err, NACRE_ECONFIG, "the limit %s cannot be negative", nc_limit_names[limit]);
    if (value > sandbox->kernel.ceilings[limit])
        return nc_fail(err, NACRE_ECONFIG, "the limit %s cannot be raised past %" PRId64 ", that of the parent or save",
                       nc_limit_names[limit], sandbox->kernel.ceilings[limit]);
    nc_kernel_set_limit(&sandbox->kernel, limit, value);
    return NACRE_OK;
}

nacre_status nacre_sandbox_set_env(nacre_sandbox *sandbox, nacre_str name, nacre_str value, nacre_error *err) {
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status != NACRE_OK) return status;
    if (name.len == 0 || nc_str_has(name, '=') || nc_str_has(name, 0) || nc_str_has(value, 0))
        return nc_fail(err, NACRE_ECONFIG,
                       "a variable needs a name without \"=\", and neither it nor its value may contain NUL");
    status = nc_kernel_set_env(&sandbox->kernel, name, value);
    if (status == NACRE_ELIMIT)
        return nc_fail(err, NACRE_ECONFIG, "the environment is over 2 MiB; pass large data as a file");
    return status == NACRE_OK ? status : nc_out_of_memory(err);
}
