/* Reads a policy. Nothing in it is ignored. */
#include <inttypes.h>

#include "sandbox/sandbox.h"

typedef nacre_status section_fn(nacre_sandbox *sandbox, const nc_json *section, nacre_error *err);

/* Adds the place to the message of a setter that has refused. */
static nacre_status place(nacre_status status, const nacre_sandbox *sandbox, const nc_json *at, nacre_error *err) {
    if (status == NACRE_OK || status == NACRE_ENOMEM || !err) return status;
    return nc_document_fail(&sandbox->policy, at, err, "%s", err->message);
}

static nacre_status load_grants(nacre_sandbox *sandbox, const nc_json *grants, nacre_error *err) {
    return nc_gate_load(sandbox->gate, &sandbox->policy, grants, err);
}

static nacre_status load_guards(nacre_sandbox *sandbox, const nc_json *guards, nacre_error *err) {
    return nc_gate_load_guards(sandbox->gate, &sandbox->policy, guards, err);
}

static nacre_status load_limits(nacre_sandbox *sandbox, const nc_json *limits, nacre_error *err) {
    nacre_status status = nc_document_keys(&sandbox->policy, limits, nc_limit_names, NC_LIMIT_COUNT, err);
    for (uint32_t i = 0; status == NACRE_OK && i < limits->object.count; i++) {
        const nc_json_member *limit = &limits->object.members[i];
        int64_t value = NACRE_UNLIMITED;
        if (limit->value.type != NC_JSON_NULL)
            status = nc_count_load(&value, &(nc_loader){NULL, &sandbox->policy, err}, &limit->value);
        if (status == NACRE_OK) nc_kernel_set_limit(&sandbox->kernel, nc_limit_find(limit->key), value);
    }
    return status;
}

static nacre_status load_env(nacre_sandbox *sandbox, const nc_json *env, nacre_error *err) {
    nacre_status status = nc_document_expect(&sandbox->policy, env, NC_JSON_OBJECT, err);
    for (uint32_t i = 0; status == NACRE_OK && i < env->object.count; i++) {
        const nc_json_member *variable = &env->object.members[i];
        status = nc_document_expect(&sandbox->policy, &variable->value, NC_JSON_STRING, err);
        if (status == NACRE_OK)
            status = place(nacre_sandbox_set_env(sandbox, variable->key, variable->value.text, err), sandbox,
                           &variable->value, err);
    }
    return status;
}

static nacre_status refuse_host_section(nacre_sandbox *sandbox, const nc_json *section, nacre_error *err) {
    return nc_document_fail(&sandbox->policy, section, err,
                            "a policy cannot have this; load it as a configuration, with nacre_host.h");
}

static nacre_status refuse_tools(nacre_sandbox *sandbox, const nc_json *section, nacre_error *err) {
    return nc_document_fail(&sandbox->policy, section, err,
                            "a policy cannot define tools; load it as a configuration, with nacre_host.h");
}

static nacre_status check_narrows(const nacre_sandbox *child, const nacre_sandbox *parent, nacre_error *err) {
    const nc_json *limits = nc_json_get(&child->policy.root, "limits");
    for (nc_limit limit = 0; limit < NC_LIMIT_COUNT; limit++)
        if (child->kernel.limits[limit] > parent->kernel.limits[limit])
            return nc_document_fail(&child->policy, nc_json_get(limits, nc_limit_names[limit]), err,
                                    "a child cannot raise a limit; its parent's is %" PRId64,
                                    parent->kernel.limits[limit]);
    return NACRE_OK;
}

nacre_status nc_policy_load(nacre_sandbox *sandbox, const nacre_options *options, const nacre_sandbox *parent,
                            nacre_error *err) {
    static const char *const keys[] = {"limits", "grants", "env", "mounts", "tools", "guards", "secrets", "mcpServers"};
    static section_fn *const loaders[NC_COUNT(keys)] = {load_limits,         load_grants,        load_env,
                                                        nc_mounts_load,      refuse_tools,       load_guards,
                                                        refuse_host_section, refuse_host_section};
    if (options->policy.len == 0 && options->policy_file.len == 0) return NACRE_OK;
    nc_document *policy = &sandbox->policy;
    nacre_status status =
        nc_document_parse(policy, nc_gate_arena(sandbox->gate), options->policy_file, options->policy, err);
    if (status == NACRE_OK) status = nc_document_keys(policy, &policy->root, keys, NC_COUNT(keys), err);
    if (status == NACRE_OK && parent && nc_json_get(&policy->root, "mounts"))
        return nc_document_fail(policy, nc_json_get(&policy->root, "mounts"), err,
                                "a child cannot mount the host's folders");
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(keys); i++) {
        const nc_json *section = nc_json_get(&policy->root, keys[i]);
        if (section) status = loaders[i](sandbox, section, err);
    }
    return status == NACRE_OK && parent ? check_narrows(sandbox, parent, err) : status;
}
