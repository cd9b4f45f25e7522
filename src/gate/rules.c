/* A policy in words. Budgets are shown whole, not as what is left, so that a prompt stays the same and can be cached.
 */
#include "gate/rules.h"

#include <inttypes.h>

#include "gate/catalog.h"

enum { NAMES_SHOWN = 4 };

static const char *const phrases[] = {
    [NC_TEST_EQ] = "==",
    [NC_TEST_NE] = "!=",
    [NC_TEST_LT] = "<",
    [NC_TEST_LE] = "<=",
    [NC_TEST_GT] = ">",
    [NC_TEST_GE] = ">=",
    [NC_TEST_IN] = "is one of",
    [NC_TEST_NOT_IN] = "is none of",
    [NC_TEST_STARTS_WITH] = "starts with",
    [NC_TEST_ENDS_WITH] = "ends with",
    [NC_TEST_CONTAINS] = "contains",
    [NC_TEST_HOST] = "has the host",
    [NC_TEST_UNDER] = "is under",
};

static void add_condition(nc_buf *out, const nc_where *where, nacre_str subject);

static void add_parts(nc_buf *out, const nc_where *where, nacre_str subject) {
    bool is_choice = where->kind == NC_WHERE_ANY;
    if (where->count == 0) nc_buf_adds(out, is_choice ? "false" : "true");
    for (uint32_t i = 0; i < where->count; i++) {
        if (i) nc_buf_adds(out, is_choice ? ") or (" : " and ");
        add_condition(out, &where->parts[i], subject);
    }
}

static void add_group(nc_buf *out, const char *start, const nc_where *where, nacre_str subject, const char *end) {
    nc_buf_adds(out, start);
    add_parts(out, where, subject);
    nc_buf_adds(out, end);
}

static void add_condition(nc_buf *out, const nc_where *where, nacre_str subject) {
    switch (where->kind) {
    case NC_WHERE_ALL: add_parts(out, where, subject); return;
    case NC_WHERE_ARGUMENT: add_parts(out, where, where->path.text); return;
    case NC_WHERE_NOT: add_group(out, "not (", where, subject, ")"); return;
    case NC_WHERE_ANY: add_group(out, "((", where, subject, "))"); return;
    default: nc_buf_add(out, subject);
    }
    if (where->kind == NC_TEST_EACH) {
        add_group(out, " is a list where (", where, NC_LIT("each item"), ")");
    } else if (where->kind == NC_TEST_EXISTS) {
        nc_buf_adds(out, where->operand->type == NC_JSON_TRUE ? " is given" : " is not given");
    } else {
        nc_buf_addf(out, " %s ", phrases[where->kind]);
        nc_json_write(out, where->operand, NULL);
    }
}

/* Appends the granted tools that match, or the pattern if they are many. Returns how many they are. */
static size_t add_tools(nc_buf *out, nc_gate *gate, nacre_str pattern) {
    if (!nc_str_has(pattern, '*')) {
        bool is_granted = nc_gate_find_granted(gate, pattern) != NULL;
        if (is_granted) nc_buf_add(out, pattern);
        return is_granted;
    }
    size_t start = out->len, cursor = 0, count = 0;
    for (const nc_tool *tool; count <= NAMES_SHOWN && (tool = nc_gate_next_granted(gate, &cursor)) != NULL;)
        if (nc_pattern_matches(pattern, tool->name)) nc_buf_addf(out, "%s%s", count++ ? ", " : "", tool->name.ptr);
    if (count > NAMES_SHOWN) {
        nc_buf_truncate(out, start);
        nc_buf_add(out, pattern);
    }
    return count;
}

static bool restricts(const nc_grant *grant) { return grant->where.count || nc_grant_has_budget(grant); }

/* A tool is free at a level if any grant there allows all of its calls. */
static bool is_free(const nc_entry *entry) {
    for (const nc_grant_link *link = entry->first; link; link = link->next)
        if (!restricts(link->grant)) return true;
    return false;
}

/* Whether the grant is one of the only ways to call some granted tool. */
static bool matters(nc_gate *gate, const nc_gate *level, const nc_grant *grant) {
    if (!restricts(grant)) return false;
    size_t cursor = 0;
    for (const nc_tool *tool; (tool = nc_gate_next_granted(gate, &cursor)) != NULL;)
        if (nc_pattern_matches(grant->pattern, tool->name) && !is_free(nc_catalog_find(level, tool->name))) return true;
    return false;
}

static void add_grant(nc_buf *out, nc_gate *gate, const nc_grant *grant) {
    nc_buf_adds(out, "- ");
    const char *together = add_tools(out, gate, grant->pattern) > 1 ? " between them" : "";
    nc_buf_addc(out, ':');
    if (grant->where.count) add_group(out, " ", &grant->where, NC_LIT(""), ";");
    if (grant->max_calls != NACRE_UNLIMITED)
        nc_buf_addf(out, " at most %" PRId64 " call%s%s;", grant->max_calls, grant->max_calls == 1 ? "" : "s",
                    together);
    for (size_t i = 0; i < grant->total_count; i++)
        nc_buf_addf(out, " %.*s sums to at most %.*s%s;", NC_FMT(grant->totals[i].path.text),
                    NC_FMT(grant->totals[i].cap->text), together);
    if (grant->rate.text.len) nc_buf_addf(out, " a rate of at most %.*s%s;", NC_FMT(grant->rate.text), together);
    nc_buf_truncate(out, out->len - (out->status == NACRE_OK));
    nc_buf_addc(out, '\n');
}

static void add_grants(nc_buf *out, nc_gate *gate) {
    const char *heading = "Limited tools (a call must fit one of its tool's lines; budgets last across runs):\n";
    for (const nc_gate *level = gate; level; level = level->parent) {
        size_t start = out->len;
        for (size_t i = 0; i < level->grant_count; i++) {
            if (!matters(gate, level, level->grants[i])) continue;
            if (out->len == start) nc_buf_adds(out, heading);
            add_grant(out, gate, level->grants[i]);
        }
        if (out->len > start) heading = "And likewise:\n";
    }
}

static void add_guard(nc_buf *out, nc_gate *gate, const nc_guard *guard) {
    size_t start = out->len;
    nc_buf_adds(out, "- ");
    if (add_tools(out, gate, guard->pattern) == 0) {
        nc_buf_truncate(out, start);
        return;
    }
    nc_buf_adds(out, guard->denies ? ": refused" : ": needs approval");
    if (guard->where.count) add_group(out, " if ", &guard->where, NC_LIT(""), "");
    if (guard->after.len) {
        nc_buf_adds(out, " after any call of ");
        if (add_tools(out, gate, guard->after) == 0) nc_buf_adds(out, "certain tools by another sandbox");
    }
    nc_buf_addc(out, '\n');
}

void nc_gate_write_rules(nc_buf *out, nc_gate *gate) {
    add_grants(out, gate);
    size_t start = out->len;
    nc_buf_adds(out, "Guarded tools (a test of a missing argument counts as met):\n");
    size_t body = out->len;
    for (const nc_gate *level = gate; level; level = level->parent)
        for (size_t i = 0; i < level->guard_count; i++) add_guard(out, gate, &level->guards[i]);
    if (out->len == body) nc_buf_truncate(out, start);
}
