/* Tools that come and go together. Other owners may be reading a gate, so a set is replaced in a new edition of it.
 * That has its own tools and links, and borrows the grants, guards and family, so budgets and marks stay shared. */
#include "gate/catalog.h"
#include "gate/schema.h"

static const nc_set *find_set(const nc_gate *gate, nacre_str name) {
    const nc_set *set = gate->sets;
    while (set && !nc_str_eq(set->name, name)) set = set->next;
    return set;
}

static nc_set *add_set(nc_gate *gate, nacre_str name, nacre_str outage) {
    nc_set *set = nc_arena_take(&gate->arena, sizeof *set);
    if (!set) return NULL;
    *set = (nc_set){gate->sets, nc_arena_copy(&gate->arena, name), nc_arena_copy(&gate->arena, outage)};
    if (!set->name.ptr || !set->outage.ptr) return NULL;
    gate->sets = set;
    return set;
}

static bool add_refusal(nc_gate *gate, nc_set *set, nacre_str name, nacre_str why) {
    nc_refusal *refusal = nc_arena_take(&gate->arena, sizeof *refusal);
    if (!refusal) return false;
    *refusal = (nc_refusal){set->refusals, nc_arena_copy(&gate->arena, name), nc_arena_copy(&gate->arena, why)};
    if (!refusal->name.ptr || !refusal->why.ptr) return false;
    set->refusals = refusal;
    return true;
}

static bool copy_set(nc_gate *gate, const nc_set *from) {
    nc_set *set = add_set(gate, from->name, from->outage);
    if (!set) return false;
    set->version = from->version;
    set->is_whole = from->is_whole;
    for (const nc_refusal *refusal = from->refusals; refusal; refusal = refusal->next)
        if (!add_refusal(gate, set, refusal->name, refusal->why)) return false;
    return true;
}

/* Compiled again, so that the old edition can go. */
static nacre_status copy_tool(nc_gate *gate, const nc_tool *tool, nacre_error *err) {
    nc_buf input = nc_buf_make(NULL, SIZE_MAX), output = input;
    if (tool->input) nc_json_write(&input, tool->input->source, NULL);
    if (tool->output) nc_json_write(&output, tool->output->source, NULL);
    nacre_tool copy = {sizeof copy,         tool->name,    tool->description, nc_buf_str(&input),
                       nc_buf_str(&output), tool->handler, tool->user};
    nacre_status status = input.status || output.status
                              ? nc_out_of_memory(err)
                              : nc_catalog_add(gate, &copy, tool->set ? find_set(gate, tool->set->name) : NULL, err);
    nc_buf_dispose(&input);
    nc_buf_dispose(&output);
    return status;
}

/* Guards that were excused while tools were missing are checked again. */
static nacre_status copy_all_but(nc_gate *gate, const nc_gate *from, const nc_set *left_out, nacre_error *err) {
    nacre_status status = NACRE_OK;
    for (const nc_set *set = from->sets; set; set = set->next)
        if (set != left_out && !copy_set(gate, set)) return nc_out_of_memory(err);
    for (size_t i = 0; status == NACRE_OK && i < from->tool_count; i++)
        if (!left_out || from->tools[i]->tool.set != left_out) status = copy_tool(gate, &from->tools[i]->tool, err);
    gate->is_checked = from->is_checked && !(left_out && left_out->outage.len);
    return status;
}

static nacre_status fill(nc_gate *gate, const nacre_tool_set *given, nacre_error *err) {
    nc_set *set = add_set(gate, given->name, given->outage);
    if (!set) return nc_out_of_memory(err);
    const char *next = (const char *)given->tools;
    for (size_t i = 0; i < given->count; i++, next += given->tools->size) {
        nacre_tool tool;
        nacre_error problem;
        nacre_status status = nc_copy_options(&tool, sizeof tool, next, "nacre_tool", err);
        if (status != NACRE_OK) return status;
        status = nc_catalog_add(gate, &tool, set, &problem);
        if (status == NACRE_ECONFIG && tool.output_schema.len) { /* which is only ever shown */
            tool.output_schema.len = 0;
            status = nc_catalog_add(gate, &tool, set, &problem);
        }
        if (status == NACRE_OK) continue;
        if (status == NACRE_ENOMEM || !add_refusal(gate, set, tool.name, nacre_cstr(problem.message)))
            return nc_out_of_memory(err);
        if (given->on_refusal) given->on_refusal(set->refusals->why, given->user);
    }
    set->version = given->version;
    set->is_whole = true;
    return NACRE_OK;
}

static bool is_shared(const nc_gate *gate) { return gate && (gate->references > 1 || is_shared(gate->parent)); }

bool nc_gate_has_set(const nc_gate *gate, const nacre_tool_set *set) {
    const nc_set *old = find_set(gate, set->name);
    return old && old->is_whole && old->version == set->version;
}

nacre_status nc_gate_set_tools(nc_gate **gate, const nacre_tool_set *set, nacre_error *err) {
    nacre_status status = nc_name_check(set->name, err);
    const nc_set *old = find_set(*gate, set->name);
    if (status != NACRE_OK) return status;
    if (!old && !is_shared(*gate)) return fill(*gate, set, err);
    nc_gate *edition = nc_catalog_reissue(*gate);
    status = edition ? copy_all_but(edition, *gate, old, err) : nc_out_of_memory(err);
    if (status == NACRE_OK) status = fill(edition, set, err);
    nc_gate_free(status == NACRE_OK ? *gate : edition);
    if (status == NACRE_OK) *gate = edition;
    return status;
}

static bool is_beneath(nacre_str name, nacre_str set) {
    return name.len > set.len && nc_str_starts(name, set) && name.ptr[set.len] == '.';
}

static bool would_be_granted(const nc_gate *gate, nacre_str name) {
    size_t i = 0;
    while (i < gate->grant_count && !nc_pattern_matches(gate->grants[i]->pattern, name)) i++;
    return i < gate->grant_count && (!gate->parent || would_be_granted(gate->parent, name));
}

nacre_str nc_sets_explain(const nc_gate *gate, nacre_str name) {
    nacre_str why = {0};
    if (name.len > NC_TOOL_NAME_MAX || nc_gate_knows(gate, name)) return why;
    for (const nc_set *set = gate->sets; set && !why.len; set = set->next) {
        if (is_beneath(name, set->name)) why = set->outage;
        for (const nc_refusal *refusal = set->refusals; refusal; refusal = refusal->next)
            if (nc_str_eq(refusal->name, name)) why = refusal->why;
    }
    return why.len && would_be_granted(gate, name) ? why : (nacre_str){0};
}

static bool reaches_beneath(nacre_str pattern, nacre_str name) {
    for (size_t len = 1; len <= pattern.len; len++)
        if ((len == pattern.len || pattern.ptr[len] == '.') && nc_pattern_matches((nacre_str){pattern.ptr, len}, name))
            return true;
    return false;
}

bool nc_sets_may_lack(const nc_gate *gate, nacre_str pattern) {
    for (const nc_set *set = gate->sets; set; set = set->next) {
        if (set->outage.len && reaches_beneath(pattern, set->name)) return true;
        for (const nc_refusal *refusal = set->refusals; refusal; refusal = refusal->next)
            if (nc_pattern_matches(pattern, refusal->name)) return true;
    }
    return false;
}
