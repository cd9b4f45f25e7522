/* Grants and tools may come in any order. Whichever comes second makes the link, so a decision matches no pattern. */
#include "gate/catalog.h"

#include <stdlib.h>

#include "gate/schema.h"

enum { FEWEST_SLOTS = 16 };

nc_gate *nc_gate_new(void) { return nc_alloc(NULL, sizeof(nc_gate)); }

void nc_gate_free(nc_gate *gate) {
    if (!gate) return;
    for (nc_grant *grant = gate->grants; grant; grant = grant->next) nc_grant_dispose(grant);
    nc_arena_dispose(&gate->arena);
    nc_free(NULL, (void *)gate->slots);
    nc_free(NULL, (void *)gate->tools);
    nc_free(NULL, gate);
}

static nc_entry **slot_for(nc_entry **slots, size_t count, nacre_str name) {
    uint64_t hash = 0xCBF29CE484222325U; /* FNV-1a */
    for (size_t i = 0; i < name.len; i++) hash = (hash ^ (uint8_t)name.ptr[i]) * 0x100000001B3U;
    size_t at = (hash ^ hash >> 32) & (count - 1);
    while (slots[at] && !nc_str_eq(slots[at]->tool.name, name)) at = (at + 1) & (count - 1);
    return &slots[at];
}

static bool grow_slots(nc_gate *gate) {
    size_t count = NC_MAX(FEWEST_SLOTS, 2 * gate->slot_count);
    nc_entry **slots = (nc_entry **)nc_alloc(NULL, count * sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; i < gate->slot_count; i++)
        if (gate->slots[i]) *slot_for(slots, count, gate->slots[i]->tool.name) = gate->slots[i];
    nc_free(NULL, (void *)gate->slots);
    gate->slots = slots;
    gate->slot_count = count;
    return true;
}

static nc_entry *intern(nc_gate *gate, nacre_str name) {
    if (2 * gate->entry_count >= gate->slot_count && !grow_slots(gate)) return NULL;
    nc_entry **slot = slot_for(gate->slots, gate->slot_count, name);
    if (*slot) return *slot;
    nc_entry *entry = nc_arena_alloc(&gate->arena, 1, sizeof *entry);
    if (!entry || !(entry->tool.name = nc_arena_copy(&gate->arena, name)).ptr) return NULL;
    gate->entry_count++;
    return *slot = entry;
}

nc_entry *nc_catalog_find(const nc_gate *gate, nacre_str name) {
    if (gate->slot_count == 0 || name.len > NC_TOOL_NAME_MAX) return NULL;
    nc_entry *entry = *slot_for(gate->slots, gate->slot_count, name);
    return entry && entry->is_defined && entry->first ? entry : NULL;
}

static void link_grant(nc_entry *entry, nc_grant_link *link, nc_grant *grant) {
    nc_grant_link **at = entry->last && entry->last->grant->index < grant->index ? &entry->last->next : &entry->first;
    while (*at && (*at)->grant->index < grant->index) at = &(*at)->next;
    *link = (nc_grant_link){grant, *at};
    *at = link;
    if (!link->next) entry->last = link;
}

/* Here and below, links are counted and allocated first, so that a failure leaves nothing half granted. */
static bool link_wild_grant(nc_gate *gate, nc_grant *grant) {
    size_t count = 0;
    for (size_t i = 0; i < gate->tool_count; i++)
        count += nc_pattern_matches(grant->pattern, gate->tools[i]->tool.name);
    nc_grant_link *links = nc_arena_alloc(&gate->arena, count, sizeof *links);
    if (!links) return false;
    for (size_t i = 0; i < gate->tool_count; i++)
        if (nc_pattern_matches(grant->pattern, gate->tools[i]->tool.name)) link_grant(gate->tools[i], links++, grant);
    grant->next_wild = gate->wild_grants;
    gate->wild_grants = grant;
    return true;
}

static bool link_new_tool(nc_gate *gate, nc_entry *entry) {
    size_t count = 0;
    for (nc_grant *grant = gate->wild_grants; grant; grant = grant->next_wild)
        count += nc_pattern_matches(grant->pattern, entry->tool.name);
    nc_grant_link *links = nc_arena_alloc(&gate->arena, count, sizeof *links);
    for (nc_grant *grant = gate->wild_grants; links && grant; grant = grant->next_wild)
        if (nc_pattern_matches(grant->pattern, entry->tool.name)) link_grant(entry, links++, grant);
    return links != NULL;
}

static bool link_exact_grant(nc_gate *gate, nc_grant *grant) {
    nc_entry *entry = intern(gate, grant->pattern);
    nc_grant_link *link = entry ? nc_arena_alloc(&gate->arena, 1, sizeof *link) : NULL;
    if (link) link_grant(entry, link, grant);
    return link != NULL;
}

static nacre_status add_grant(nc_gate *gate, const nc_grant *definition, nacre_error *err) {
    nc_grant *grant = nc_arena_take(&gate->arena, sizeof *grant);
    if (!grant) return nc_out_of_memory(err);
    *grant = *definition;
    grant->index = gate->grant_count;
    grant->next = gate->grants;
    if (!(nc_str_has(grant->pattern, '*') ? link_wild_grant : link_exact_grant)(gate, grant))
        return nc_out_of_memory(err);
    gate->grants = grant;
    gate->grant_count++;
    return NACRE_OK;
}

nacre_status nc_gate_allow(nc_gate *gate, nacre_str pattern, nacre_error *err) {
    nacre_status status = nc_pattern_check(pattern, err);
    if (status != NACRE_OK) return status;
    nc_grant grant = nc_grant_make(nc_arena_copy(&gate->arena, pattern));
    return grant.pattern.ptr ? add_grant(gate, &grant, err) : nc_out_of_memory(err);
}

nacre_status nc_gate_load(nc_gate *gate, const nc_document *policy, const nc_json *grants, nacre_error *err) {
    nc_loader loader = {&gate->arena, policy, err};
    nacre_status status = nc_document_expect(policy, grants, NC_JSON_ARRAY, err);
    for (uint32_t i = 0; status == NACRE_OK && i < grants->array.count; i++) {
        nc_grant grant;
        status = nc_grant_load(&grant, &loader, &grants->array.items[i]);
        if (status == NACRE_OK) status = add_grant(gate, &grant, err);
    }
    return status;
}

static nacre_status load_schemas(nc_tool *tool, nc_arena *arena, const nacre_tool *definition, nacre_error *err) {
    nacre_error problem;
    const char *field = "input_schema";
    nacre_status status = NACRE_OK;
    if (definition->input_schema.len)
        status = nc_schema_compile(&tool->input, arena, definition->input_schema, &problem);
    if (status == NACRE_OK && tool->input && !(tool->input->types & NC_TYPE_OBJECT))
        status = nc_fail(&problem, NACRE_ECONFIG, "the arguments are one object; write {\"type\": \"object\"}");
    if (status == NACRE_OK && definition->output_schema.len) {
        field = "output_schema";
        status = nc_schema_compile(&tool->output, arena, definition->output_schema, &problem);
    }
    if (status == NACRE_OK) return status;
    return nc_fail(err, status, "tool %s: %s: %s", tool->name.ptr, field, problem.message);
}

nacre_status nc_gate_add_tool(nc_gate *gate, const nacre_tool *tool, nacre_error *err) {
    nacre_status status = nc_name_check(tool->name, err);
    if (status != NACRE_OK) return status;
    nc_entry *entry = intern(gate, tool->name);
    if (!entry) return nc_out_of_memory(err);
    if (entry->is_defined)
        return nc_fail(err, NACRE_ECONFIG, "the tool %s is defined twice; rename one", entry->tool.name.ptr);
    nc_tool copy = {entry->tool.name, nc_arena_copy(&gate->arena, tool->description), tool->handler, tool->user};
    if ((status = load_schemas(&copy, &gate->arena, tool, err)) != NACRE_OK) return status;
    if (!copy.description.ptr ||
        !nc_reserve(NULL, (void *)&gate->tools, &gate->tool_capacity, gate->tool_count + 1, sizeof *gate->tools) ||
        !link_new_tool(gate, entry))
        return nc_out_of_memory(err);
    entry->tool = copy;
    entry->is_defined = true;
    gate->tools[gate->tool_count++] = entry;
    gate->is_sorted = gate->tool_count == 1;
    return NACRE_OK;
}

static int order_entries(const void *a, const void *b) {
    return nc_str_cmp((*(nc_entry *const *)a)->tool.name, (*(nc_entry *const *)b)->tool.name);
}

const nc_tool *nc_gate_next_granted(nc_gate *gate, size_t *cursor) {
    if (!gate->is_sorted && gate->tools)
        qsort((void *)gate->tools, gate->tool_count, sizeof *gate->tools, order_entries);
    gate->is_sorted = true;
    while (gate->tools && *cursor < gate->tool_count) {
        const nc_entry *entry = gate->tools[(*cursor)++];
        if (entry->first) return &entry->tool;
    }
    return NULL;
}

const nc_tool *nc_gate_find_granted(nc_gate *gate, nacre_str name) {
    const nc_entry *entry = nc_catalog_find(gate, name);
    return entry ? &entry->tool : NULL;
}
