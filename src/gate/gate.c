/* The decision: parse, fill in defaults, check the schema, find a grant, and only then charge. */
#include "gate/catalog.h"
#include "gate/schema.h"
#include "gate/value.h"

enum {
    SUGGESTION_BATCH = 32,
    LONGEST_MISSPELLING = 48,
    /* A caller with no meter still gets an answer, after some tenths of a second. */
    UNMETERED_STEPS = 100000000
};

/* Only granted tools are candidates, so the text says nothing about the others. */
static const char *suggest(nc_gate *gate, nacre_str name, nc_work *work) {
    const char *best = NULL;
    size_t cursor = 0, count;
    if (name.len > LONGEST_MISSPELLING) return NULL;
    do {
        const char *names[SUGGESTION_BATCH];
        size_t steps = 0;
        count = 0;
        if (best) names[count++] = best;
        for (const nc_tool *tool; count < SUGGESTION_BATCH && (tool = nc_gate_next_granted(gate, &cursor)) != NULL;) {
            names[count++] = tool->name.ptr;
            steps += (1 + name.len) * tool->name.len;
        }
        if (!nc_work_spend(work, steps)) return NULL;
        best = nc_closest_name(name, names, count);
    } while (count == SUGGESTION_BATCH);
    return best;
}

static nc_tool_code refuse_unknown(nc_buf *why, nc_gate *gate, nacre_str name, nc_work *work) {
    const char *likely = suggest(gate, name, work);
    nc_buf_adds(why, "there is no tool ");
    nc_text_show(why, name);
    if (likely) nc_buf_addf(why, "; did you mean \"%s\"?", likely);
    return NC_TOOL_UNKNOWN;
}

static bool parse_arguments(nc_json *args, nacre_str text, nc_buf *why, nc_work *work) {
    nc_json_reader reader = {.arena = work->arena, .meter = work->meter};
    nacre_status status = nc_json_parse(args, &reader, text);
    if (status == NACRE_EINVAL)
        nc_buf_addf(why, "the arguments are not valid JSON: %s (at byte %zu)", reader.problem, reader.problem_offset);
    else if (status != NACRE_OK)
        nc_work_halt(work, status == NACRE_ELIMIT ? NC_HALT_METER : NC_HALT_MEMORY);
    else if (args->type != NC_JSON_OBJECT)
        nc_buf_addf(why, "the arguments must be one object, not %s", nc_json_type_name(args->type));
    else
        return nc_value_normalize(args, NULL, why, work);
    return false;
}

static bool read_arguments(nc_json *args, const nc_schema *schema, nacre_str text, nc_buf *why, nc_work *work) {
    if (!parse_arguments(args, text, why, work)) return false;
    if (!schema) return true;
    bool filled = nc_schema_fill_defaults(schema, args, work);
    if (nc_schema_check(schema, args, why, work)) return true;
    /* Defaults that are sound one by one may clash with what was given, as under oneOf. That is not the caller's fault.
     */
    return filled && !work->halt && parse_arguments(args, text, why, work) && nc_schema_check(schema, args, NULL, work);
}

/* Waiting cures a rate, and smaller amounts a budget; otherwise the fewer conditions missed, the closer. */
static size_t distance(const nc_grant *grant, nc_tool_code code, const nc_json *args, nc_work *work) {
    if (code != NC_TOOL_DENIED) return code == NC_TOOL_BUDGET;
    return 2 + nc_where_count_misses(&grant->where, args, work);
}

/* Returns the first grant that allows the call, or else the one that came closest. */
static nc_grant *choose_grant(const nc_entry *entry, const nc_json *args, int64_t now, nc_work *work) {
    nc_grant *closest = entry->first->grant;
    size_t least = SIZE_MAX;
    for (const nc_grant_link *link = entry->first; entry->first->next && link && !work->halt; link = link->next) {
        nc_tool_code code = nc_grant_judge(link->grant, args, now, NULL, work);
        if (code == NC_TOOL_OK) return link->grant;
        size_t how_far = distance(link->grant, code, args, work);
        if (how_far < least) closest = link->grant;
        least = NC_MIN(least, how_far);
    }
    return closest;
}

static void admit(nc_buf *text, nc_grant *grant, const nc_json *args, const nc_request *request, nc_work *work) {
    nc_buf_truncate(text, 0);
    nc_json_write(text, args, work->meter);
    if (text->status == NACRE_ELIMIT) nc_work_halt(work, NC_HALT_METER);
    if (work->halt || text->status != NACRE_OK || !request->charge) return;
    if (nc_grant_prepare(grant))
        nc_grant_charge(grant, args, request->now);
    else
        nc_work_halt(work, NC_HALT_MEMORY);
}

static nc_tool_code decide(nc_decision *out, const nc_entry *entry, const nc_request *request, nc_work *work) {
    nc_json args;
    nc_buf_add(&out->text, entry->tool.name);
    nc_buf_add(&out->text, NC_LIT(": "));
    size_t prefix = out->text.len;
    if (!read_arguments(&args, entry->tool.input, request->args, &out->text, work)) return NC_TOOL_INVALID_ARGUMENTS;
    nc_buf_truncate(&out->text, prefix);
    nc_grant *grant = choose_grant(entry, &args, request->now, work);
    nc_tool_code code = nc_grant_judge(grant, &args, request->now, &out->text, work);
    out->grant = grant->index;
    if (code == NC_TOOL_OK) admit(&out->text, grant, &args, request, work);
    return code;
}

static bool never_refill(nc_meter *meter) {
    (void)meter;
    return false;
}

/* Replaces whatever a halted check concluded. */
static nacre_status void_decision(nc_decision *out, nc_halt halt, bool has_meter) {
    out->code = NC_TOOL_INVALID_ARGUMENTS;
    out->grant = -1;
    nc_buf_dispose(&out->text);
    if (halt == NC_HALT_MEMORY) return NACRE_ENOMEM;
    if (halt == NC_HALT_METER && has_meter) return NACRE_ELIMIT;
    nc_buf_adds(&out->text, halt == NC_HALT_DEPTH ? "the arguments and their schema nest too deeply to be checked"
                                                  : "the arguments take too long to check");
    return out->text.status;
}

nacre_status nc_gate_decide(nc_decision *out, nc_gate *gate, const nc_request *request) {
    const nc_entry *entry = nc_catalog_find(gate, request->tool);
    *out = (nc_decision){NC_TOOL_DENIED, entry ? &entry->tool : NULL, -1, nc_buf_make(request->heap, SIZE_MAX)};
    nc_arena scratch = nc_arena_make(request->heap);
    nc_meter allowance = {UNMETERED_STEPS, never_refill};
    nc_work work = {&scratch, request->meter ? request->meter : &allowance};
    out->code = entry ? decide(out, entry, request, &work) : refuse_unknown(&out->text, gate, request->tool, &work);
    nc_arena_dispose(&scratch);
    if (out->text.status != NACRE_OK) nc_work_halt(&work, NC_HALT_MEMORY);
    return work.halt ? void_decision(out, work.halt, request->meter != NULL) : NACRE_OK;
}
