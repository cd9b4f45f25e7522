#include "gate/guard.h"

#include "gate/catalog.h"
#include "gate/schema.h"

enum { STEPS_PER_PATH = 100000 };

static nacre_status load_action(nc_guard *guard, const nc_loader *loader, const nc_json *then) {
    static const char *const actions[] = {"ask", "deny"};
    nacre_status status = nc_document_expect(loader->document, then, NC_JSON_STRING, loader->err);
    if (status != NACRE_OK) return status;
    guard->denies = nc_str_is(then->text, "deny");
    if (guard->denies || nc_str_is(then->text, "ask")) return NACRE_OK;
    nacre_error problem;
    nc_explain_unknown(&problem, "action", then->text, actions, NC_COUNT(actions));
    return nc_loader_fail(loader, then, "%s", problem.message);
}

nacre_status nc_guard_load(nc_guard *out, const nc_loader *loader, const nc_json *definition) {
    static const char *const keys[] = {"tool", "where", "after", "then", "optional"};
    nacre_status status = nc_document_keys(loader->document, definition, keys, NC_COUNT(keys), loader->err);
    if (status != NACRE_OK) return status;
    const nc_json *tool = nc_json_get(definition, "tool"), *then = nc_json_get(definition, "then"),
                  *after = nc_json_get(definition, "after"), *optional = nc_json_get(definition, "optional");
    if (!tool) return nc_loader_fail(loader, definition, "a guard needs a \"tool\"; \"**\" matches all");
    if (!then) return nc_loader_fail(loader, definition, "a guard needs \"then\": \"ask\" or \"deny\"");
    *out = (nc_guard){definition, .is_optional = optional && optional->type == NC_JSON_TRUE};
    status = nc_pattern_load(&out->pattern, loader, tool);
    if (status == NACRE_OK) status = load_action(out, loader, then);
    if (status == NACRE_OK && after) status = nc_pattern_load(&out->after, loader, after);
    if (status == NACRE_OK && optional)
        status = nc_document_expect(loader->document, optional, NC_JSON_TRUE, loader->err);
    return status == NACRE_OK ? nc_where_load(&out->where, loader, nc_json_get(definition, "where")) : status;
}

static bool is_armed(nc_guard *guard, nc_family *family) {
    pthread_mutex_lock(&family->lock);
    for (; !guard->cause.ptr && guard->marks_seen < family->mark_count; guard->marks_seen++)
        if (nc_pattern_matches(guard->after, family->marks[guard->marks_seen]))
            guard->cause = family->marks[guard->marks_seen];
    bool has_cause = guard->cause.ptr != NULL;
    pthread_mutex_unlock(&family->lock);
    return has_cause;
}

bool nc_guard_applies(nc_guard *guard, nc_family *family, const nc_json *args, nc_work *work) {
    return (!guard->after.len || is_armed(guard, family)) && nc_where_find_other(&guard->where, args, NC_NO, work);
}

/* ---- A guard that can never apply is probably misspelt, and would leave its tool unguarded. ---- */

#define OR_OPTIONAL "or add \"optional\": true"

static nacre_status check_pattern(const nc_gate *gate, const nc_json *pattern, nacre_error *err) {
    const char *likely = NULL;
    if (nc_sets_may_lack(gate, pattern->text)) return NACRE_OK;
    for (size_t i = 0; i < gate->tool_count; i++)
        if (nc_pattern_matches(pattern->text, gate->tools[i]->tool.name)) return NACRE_OK;
    for (size_t i = 0; i < gate->tool_count; i++)
        likely =
            nc_closest_name(pattern->text, (const char *[]){gate->tools[i]->tool.name.ptr, likely}, likely ? 2 : 1);
    if (likely)
        return nc_document_fail(&gate->policy, pattern, err, "\"%.*s\" matches no tool; did you mean \"%s\"?",
                                NC_FMT(pattern->text), likely);
    return nc_document_fail(&gate->policy, pattern, err, "\"%.*s\" matches no tool; correct it, " OR_OPTIONAL,
                            NC_FMT(pattern->text));
}

static bool some_tool_takes(const nc_gate *gate, nacre_str pattern, const nc_path *path) {
    for (size_t i = 0; i < gate->tool_count; i++) {
        const nc_tool *tool = &gate->tools[i]->tool;
        nc_meter meter = nc_allowance(STEPS_PER_PATH);
        nc_work work = {.meter = &meter};
        if (nc_pattern_matches(pattern, tool->name) &&
            (!tool->input || nc_schema_admits(tool->input, path->steps, path->count, &work)))
            return true;
    }
    return false;
}

static nacre_status check_arguments(const nc_gate *gate, nacre_str pattern, const nc_where *node, nacre_error *err) {
    nacre_status status = NACRE_OK;
    if (node->kind != NC_WHERE_ARGUMENT) {
        for (uint32_t i = 0; status == NACRE_OK && i < node->count; i++)
            status = check_arguments(gate, pattern, &node->parts[i], err);
    } else if (!some_tool_takes(gate, pattern, &node->path)) {
        status = nc_document_fail(&gate->policy, node->operand, err,
                                  "no tool that matches \"%.*s\" takes the argument \"%.*s\"; correct it, " OR_OPTIONAL,
                                  NC_FMT(pattern), NC_FMT(node->path.text));
    }
    return status;
}

nacre_status nc_guards_check(const nc_gate *gate, nacre_error *err) {
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < gate->guard_count; i++) {
        const nc_guard *guard = &gate->guards[i];
        if (guard->is_optional) continue;
        status = check_pattern(gate, nc_json_get(guard->source, "tool"), err);
        if (status == NACRE_OK && guard->after.len)
            status = check_pattern(gate, nc_json_get(guard->source, "after"), err);
        if (status == NACRE_OK && !nc_sets_may_lack(gate, guard->pattern))
            status = check_arguments(gate, guard->pattern, &guard->where, err);
    }
    return status;
}

bool nc_gate_can_ask(const nc_gate *gate) {
    for (; gate; gate = gate->parent)
        for (size_t i = 0; i < gate->guard_count; i++)
            if (!gate->guards[i].denies) return true;
    return false;
}
