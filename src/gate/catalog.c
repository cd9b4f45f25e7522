/* Grants and tools may come in any order. Whichever comes second makes the link, so a decision matches no pattern. */
#include "gate/catalog.h"

#include <stdlib.h>

#include "gate/schema.h"

enum { FEWEST_SLOTS = 16 };

nc_gate *nc_gate_new(void) {
    nc_gate *gate = nc_alloc(NULL, sizeof *gate);
    if (!gate) return NULL;
    atomic_init(&gate->references, 1);
    gate->family = &gate->own_family;
    pthread_mutex_init(&gate->family->lock, NULL);
    return gate;
}

void nc_gate_free(nc_gate *gate) {
    if (!gate || atomic_fetch_sub(&gate->references, 1) > 1) return;
    for (size_t i = gate->borrowed_grants; i < gate->grant_count; i++) nc_grant_dispose(gate->grants[i]);
    nc_gate_free(gate->lender);
    nc_gate_free(gate->parent);
    pthread_mutex_destroy(&gate->own_family.lock);
    nc_arena_dispose(&gate->own_family.names);
    nc_free(NULL, gate->own_family.marks);
    nc_arena_dispose(&gate->arena);
    nc_free(NULL, (void *)gate->grants);
    nc_free(NULL, (void *)gate->slots);
    nc_free(NULL, (void *)gate->tools);
    nc_free(NULL, gate);
}

nc_arena *nc_gate_arena(nc_gate *gate) { return &gate->arena; }

bool nc_family_mark(nc_family *family, nacre_str tool) {
    size_t count = family->mark_count;
    if (nc_tree_find(family->marked, tool)) return true;
    nc_branch *mark = nc_arena_take(&family->names, sizeof *mark);
    if (!mark || (mark->key = nc_arena_copy(&family->names, tool)).ptr == NULL ||
        !nc_reserve(NULL, (void *)&family->marks, &family->mark_capacity, count + 1, sizeof tool))
        return false;
    nc_tree_insert(&family->marked, mark);
    family->marks[count] = mark->key;
    family->mark_count = count + 1;
    return true;
}

static nacre_status check_unshared(const nc_gate *gate, nacre_error *err) {
    if (gate->references == 1) return NACRE_OK;
    return nc_fail(err, NACRE_ESTATE,
                   "a sandbox that shares its tools and grants with a fork, child or parent cannot add to them");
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

static nc_entry *find_defined(const nc_gate *gate, nacre_str name) {
    if (gate->slot_count == 0 || name.len > NC_TOOL_NAME_MAX) return NULL;
    nc_entry *entry = *slot_for(gate->slots, gate->slot_count, name);
    return entry && entry->is_defined ? entry : NULL;
}

static bool is_granted(const nc_entry *entry) { return entry->first && (!entry->above || is_granted(entry->above)); }

nc_entry *nc_catalog_find(const nc_gate *gate, nacre_str name) {
    nc_entry *entry = find_defined(gate, name);
    return entry && is_granted(entry) ? entry : NULL;
}

bool nc_gate_knows(const nc_gate *gate, nacre_str name) { return find_defined(gate, name) != NULL; }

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
    if (!grant ||
        !nc_reserve(NULL, (void *)&gate->grants, &gate->grant_capacity, gate->grant_count + 1, sizeof *gate->grants))
        return nc_out_of_memory(err);
    *grant = *definition;
    grant->index = (uint32_t)gate->grant_count;
    if (!(nc_str_has(grant->pattern, '*') ? link_wild_grant : link_exact_grant)(gate, grant))
        return nc_out_of_memory(err);
    gate->grants[gate->grant_count++] = grant;
    return NACRE_OK;
}

nacre_status nc_gate_allow(nc_gate *gate, nacre_str pattern, nacre_error *err) {
    nacre_status status = nc_pattern_check(pattern, err);
    if (status == NACRE_OK) status = check_unshared(gate, err);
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

static bool link_guards(nc_gate *gate, nc_entry *entry) {
    size_t count = 0;
    for (size_t i = 0; i < gate->guard_count; i++)
        count += nc_pattern_matches(gate->guards[i].pattern, entry->tool.name);
    if (count == 0) return true;
    nc_guard **guards = (nc_guard **)nc_arena_alloc(&gate->arena, count, sizeof *guards);
    if (!guards) return false;
    entry->guards = guards;
    entry->guard_count = count;
    for (size_t i = 0; i < gate->guard_count; i++)
        if (nc_pattern_matches(gate->guards[i].pattern, entry->tool.name)) *guards++ = &gate->guards[i];
    return true;
}

nacre_status nc_gate_load_guards(nc_gate *gate, const nc_document *policy, const nc_json *guards, nacre_error *err) {
    nacre_status status = nc_document_expect(policy, guards, NC_JSON_ARRAY, err);
    if (status != NACRE_OK) return status;
    gate->policy = *policy;
    gate->is_checked = false;
    if ((gate->guards = nc_arena_alloc(&gate->arena, guards->array.count, sizeof *gate->guards)) == NULL)
        return nc_out_of_memory(err);
    for (uint32_t i = 0; status == NACRE_OK && i < guards->array.count; i++)
        status = nc_guard_load(&gate->guards[i], &(nc_loader){&gate->arena, policy, err}, &guards->array.items[i]);
    if (status == NACRE_OK) gate->guard_count = guards->array.count;
    for (size_t i = 0; status == NACRE_OK && i < gate->tool_count; i++)
        if (!link_guards(gate, gate->tools[i])) status = nc_out_of_memory(err);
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

/* Defines the tool in each gate of the chain that lacks it, oldest first. */
static nc_entry *define(nc_gate *gate, const nc_tool *tool, nc_entry *above) {
    nc_entry *entry = intern(gate, tool->name);
    if (!entry || entry->is_defined) return entry;
    if (!above && gate->parent && (above = define(gate->parent, tool, NULL)) == NULL) return NULL;
    if (!nc_reserve(NULL, (void *)&gate->tools, &gate->tool_capacity, gate->tool_count + 1, sizeof *gate->tools) ||
        !link_guards(gate, entry) || !link_new_tool(gate, entry))
        return NULL;
    entry->tool = *tool;
    entry->above = above;
    entry->is_defined = true;
    gate->tools[gate->tool_count++] = entry;
    gate->is_sorted = gate->tool_count == 1;
    return entry;
}

nacre_status nc_catalog_add(nc_gate *gate, const nacre_tool *tool, const nc_set *set, nacre_error *err) {
    nacre_status status = nc_name_check(tool->name, err);
    if (status == NACRE_OK) status = check_unshared(gate, err);
    for (const nc_gate *above = gate->parent; status == NACRE_OK && above; above = above->parent)
        status = check_unshared(above, err);
    if (status != NACRE_OK) return status;
    nc_entry *entry = intern(gate, tool->name);
    if (!entry) return nc_out_of_memory(err);
    if (entry->is_defined)
        return nc_fail(err, NACRE_ECONFIG, "the tool %s is defined twice; rename one", entry->tool.name.ptr);
    nc_tool copy = {entry->tool.name, nc_arena_copy(&gate->arena, tool->description), tool->handler, tool->user,
                    .set = set};
    if ((status = load_schemas(&copy, &gate->arena, tool, err)) != NACRE_OK) return status;
    return copy.description.ptr && define(gate, &copy, NULL) ? NACRE_OK : nc_out_of_memory(err);
}

nacre_status nc_gate_add_tool(nc_gate *gate, const nacre_tool *tool, nacre_error *err) {
    return nc_catalog_add(gate, tool, NULL, err);
}

nc_gate *nc_catalog_reissue(nc_gate *gate) {
    nc_gate *edition = nc_gate_new();
    if (!edition) return NULL;
    edition->lender = gate->lender && gate->borrowed_grants == gate->grant_count ? gate->lender : gate;
    atomic_fetch_add(&edition->lender->references, 1);
    edition->family = gate->family;
    edition->depth = gate->depth;
    edition->policy = gate->policy;
    edition->only_guards = gate->only_guards;
    edition->wild_grants = gate->wild_grants;
    edition->guards = gate->guards;
    edition->guard_count = gate->guard_count;
    edition->borrowed_grants = gate->grant_count;
    bool ok = (!gate->parent || (edition->parent = nc_catalog_reissue(gate->parent)) != NULL) &&
              nc_reserve(NULL, (void *)&edition->grants, &edition->grant_capacity, gate->grant_count + 1,
                         sizeof *edition->grants);
    for (size_t i = 0; ok && i < gate->grant_count; i++) {
        nc_grant *grant = edition->grants[edition->grant_count++] = gate->grants[i];
        ok = nc_str_has(grant->pattern, '*') || link_exact_grant(edition, grant);
    }
    if (!ok) nc_gate_free(edition);
    return ok ? edition : NULL;
}

static nacre_status set_parent(nc_gate *gate, nc_gate *parent, nacre_error *err) {
    gate->parent = parent;
    gate->family = parent->family;
    gate->depth = parent->depth + 1;
    if (gate->depth < NC_GATE_LEVELS) return NACRE_OK;
    return nc_fail(err, NACRE_ELIMIT, "a sandbox can have at most %d ancestors", NC_GATE_LEVELS - 1);
}

nacre_status nc_catalog_adopt(nc_gate *gate, nc_gate *parent, nacre_error *err) {
    nacre_status status = set_parent(gate, parent, err);
    for (size_t i = 0; status == NACRE_OK && i < gate->tool_count; i++)
        if ((gate->tools[i]->above = define(parent, &gate->tools[i]->tool, NULL)) == NULL)
            status = nc_out_of_memory(err);
    return status;
}

nacre_status nc_gate_new_child(nc_gate **out, nc_gate *parent, nacre_error *err) {
    nc_gate *shared, *gate = *out = NULL;
    nacre_status status = nc_gate_share(&shared, parent, err);
    if (status != NACRE_OK) return status;
    if ((gate = nc_gate_new()) == NULL) {
        nc_gate_free(shared);
        return nc_out_of_memory(err);
    }
    status = set_parent(gate, shared, err);
    gate->sets = parent->sets;
    for (size_t i = 0; status == NACRE_OK && i < parent->tool_count; i++)
        if (!define(gate, &parent->tools[i]->tool, parent->tools[i])) status = nc_out_of_memory(err);
    gate->is_sorted = true;
    if (status == NACRE_OK)
        *out = gate;
    else
        nc_gate_free(gate);
    return status;
}

static int order_entries(const void *a, const void *b) {
    return nc_str_cmp((*(nc_entry *const *)a)->tool.name, (*(nc_entry *const *)b)->tool.name);
}

static void sort_tools(nc_gate *gate) {
    if (gate->is_sorted) return;
    if (gate->tools) qsort((void *)gate->tools, gate->tool_count, sizeof *gate->tools, order_entries);
    gate->is_sorted = true;
}

/* More tools can only make more guards match, so one success is enough. */
nacre_status nc_gate_check(nc_gate *gate, nacre_error *err) {
    if (gate->is_checked) return NACRE_OK;
    nacre_status status = nc_guards_check(gate, err);
    gate->is_checked = status == NACRE_OK;
    return status;
}

nacre_status nc_gate_share(nc_gate **out, nc_gate *gate, nacre_error *err) {
    *out = NULL;
    nacre_status status = nc_gate_check(gate, err);
    if (status != NACRE_OK) return status;
    sort_tools(gate);
    atomic_fetch_add(&gate->references, 1);
    *out = gate;
    return NACRE_OK;
}

const nc_tool *nc_gate_next_granted(nc_gate *gate, size_t *cursor) {
    sort_tools(gate);
    while (gate->tools && *cursor < gate->tool_count) {
        const nc_entry *entry = gate->tools[(*cursor)++];
        if (is_granted(entry)) return &entry->tool;
    }
    return NULL;
}

const nc_tool *nc_gate_find_granted(nc_gate *gate, nacre_str name) {
    const nc_entry *entry = nc_catalog_find(gate, name);
    return entry ? &entry->tool : NULL;
}
