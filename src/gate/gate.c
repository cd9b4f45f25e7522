/* The decision: parse, fill in defaults, check the schema, find a grant at every level, apply the guards,
 * and only then charge. */
#include "gate/catalog.h"
#include "gate/fingerprint.h"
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
    nacre_str trouble = nc_sets_explain(gate, name);
    nc_buf_add(why, trouble);
    if (trouble.len) return NC_TOOL_FAILED;
    const char *likely = suggest(gate, name, work);
    nc_buf_adds(why, "there is no tool ");
    nc_text_show(why, name);
    if (likely) nc_buf_addf(why, "; did you mean \"%s\"?", likely);
    return NC_TOOL_UNKNOWN;
}

static bool parse_arguments(nc_json *args, nacre_str text, nc_buf *why, nc_work *work) {
    nc_json_reader reader = {.arena = work->arena, .meter = work->meter, .is_inner = true};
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

static bool read_arguments(nc_json *args, const nc_schema *schema, const nc_request *request, nc_buf *why,
                           nc_work *work) {
    nacre_str text = request->args;
    if (!parse_arguments(args, text, why, work)) return false;
    if (!schema) return true;
    bool filled = !request->is_filled && nc_schema_fill_defaults(schema, args, work);
    if (nc_schema_check(schema, args, why, work)) return true;
    /* Defaults that are sound one by one may clash with what was given, as under oneOf. That is not the caller's fault.
     */
    return filled && !work->halt && parse_arguments(args, text, why, work) && nc_schema_check(schema, args, NULL, work);
}

typedef struct {
    nc_decision *out;
    nc_gate *gate;
    nc_entry *entry;
    const nc_request *request;
    nc_work *work;
    nc_json args;
    nc_grant *chosen[NC_GATE_LEVELS];
    size_t marks; /* how many there were when the guards were applied */
} hearing;

static nc_tool_code judge(const hearing *h, const nc_grant *grant, uint32_t level, nc_buf *why) {
    const nc_request *request = h->request;
    if (!nc_grant_matches(grant, &h->args, why, h->work)) return NC_TOOL_DENIED;
    if (!nc_grant_has_budget(grant) || (request->paid && request->paid[level] == grant->index)) return NC_TOOL_OK;
    pthread_mutex_lock(&h->gate->family->lock);
    nc_tool_code code = nc_grant_afford(grant, &h->args, request->now, why, h->work);
    pthread_mutex_unlock(&h->gate->family->lock);
    return code;
}

/* Waiting cures a rate, and smaller amounts a budget; otherwise the fewer conditions missed, the closer. */
static size_t distance(const hearing *h, const nc_grant *grant, nc_tool_code code) {
    if (code != NC_TOOL_DENIED) return code == NC_TOOL_BUDGET;
    return 2 + nc_where_count_misses(&grant->where, &h->args, h->work);
}

/* Chooses the first grant that allows the call, or else the one that came closest. */
static nc_tool_code choose_grant(hearing *h, const nc_entry *entry, uint32_t level) {
    size_t least = SIZE_MAX;
    h->chosen[level] = entry->first->grant;
    for (const nc_grant_link *link = entry->first; entry->first->next && link && !h->work->halt; link = link->next) {
        nc_tool_code code = judge(h, link->grant, level, NULL);
        size_t how_far = code == NC_TOOL_OK ? 0 : 1 + distance(h, link->grant, code);
        if (how_far < least) h->chosen[level] = link->grant;
        if (code == NC_TOOL_OK) return code;
        least = NC_MIN(least, how_far);
    }
    return judge(h, h->chosen[level], level, &h->out->text);
}

static nc_tool_code choose_grants(hearing *h) {
    nc_decision *out = h->out;
    uint32_t level = 0;
    for (const nc_entry *entry = h->entry; entry; entry = entry->above, level++) {
        nc_tool_code code = choose_grant(h, entry, level);
        out->grants[level] = h->chosen[level]->index;
        if (level == 0 || code != NC_TOOL_OK) {
            out->grant = out->grants[level];
            out->level = level;
        }
        if (code != NC_TOOL_OK) return code;
    }
    out->level_count = level;
    return NC_TOOL_OK;
}

/* Returns the first guard that denies, or else the first that asks. */
static const nc_guard *find_guard(hearing *h) {
    const nc_guard *found = NULL;
    const nc_gate *gate = h->gate;
    h->marks = gate->family->mark_count;
    for (const nc_entry *entry = h->entry; entry; entry = entry->above, gate = gate->parent) {
        for (size_t i = 0; i < entry->guard_count; i++) {
            nc_guard *guard = entry->guards[i];
            if ((found && !guard->denies) || !nc_guard_applies(guard, gate->family, &h->args, h->work)) continue;
            h->out->guard = guard - gate->guards;
            h->out->level = h->gate->depth - gate->depth;
            if (guard->denies) return guard;
            found = guard;
        }
    }
    return found;
}

static void explain_denial(const hearing *h, const nc_guard *guard) {
    nc_buf *why = &h->out->text;
    nc_buf_adds(why, "a guard denies this call");
    if (guard->after.len) {
        /* A relative may have called a tool that this sandbox must not hear of. */
        bool may_name = nc_catalog_find(h->gate, guard->cause) != NULL;
        nc_buf_addf(why, " once %s has been called", may_name ? guard->cause.ptr : "a certain tool");
    }
    if (guard->where.count == 0) return;
    bool is_clear = nc_where_test(&guard->where, &h->args, h->work) == NC_YES;
    nc_buf_adds(why, is_clear ? ", because its arguments match " : ", because its arguments may match ");
    nc_value_show(why, guard->where.operand);
    if (!is_clear)
        nc_buf_adds(why, " (an argument named there is missing, has the wrong type or is not written plainly)");
}

static bool is_selector(const hearing *h, nacre_str key) {
    static const char *const names[] = {"method", "op", "operation", "action", "verb", "mode", "command", "auth"};
    for (size_t i = 0; i < NC_COUNT(names); i++)
        if (nc_str_is(key, names[i])) return true;
    return h->entry->tool.input && nc_schema_lists_choices(h->entry->tool.input, key, h->work);
}

static bool names_secret(const nc_json *value, nc_work *work) {
    static const char placeholder[] = "{{secret:";
    return value->type == NC_JSON_STRING && nc_work_spend(work, 1 + value->text.len / 16) &&
           memmem(value->text.ptr, value->text.len, placeholder, strlen(placeholder));
}

/* A header that names a secret chooses whose authority is used, just as `auth` does. The other headers are free. */
static nc_json credentials_in(const nc_json *headers, nc_work *work) {
    uint32_t count = headers->type == NC_JSON_OBJECT ? headers->object.count : 0;
    nc_json kept = {NC_JSON_OBJECT, .object.members = nc_work_take(work, count * sizeof(nc_json_member))};
    for (uint32_t i = 0; kept.object.members && i < count; i++)
        if (names_secret(&headers->object.members[i].value, work))
            kept.object.members[kept.object.count++] = headers->object.members[i];
    return kept;
}

static void write_selectors(const hearing *h) {
    nc_json kept = {NC_JSON_OBJECT,
                    .object.members = nc_work_take(h->work, h->args.object.count * sizeof(nc_json_member))};
    for (uint32_t i = 0; i < h->args.object.count && nc_work_spend(h->work, 16); i++) {
        nc_json_member member = h->args.object.members[i];
        if (is_selector(h, member.key) ||
            (nc_str_is(member.key, "headers") && (member.value = credentials_in(&member.value, h->work)).object.count))
            kept.object.members[kept.object.count++] = member;
    }
    nc_json_write(&h->out->selectors, &kept, h->work->meter);
    nc_work_check(h->work, &h->out->selectors);
}

static nc_tool_code apply_guards(hearing *h) {
    nc_decision *out = h->out;
    const nc_guard *guard = find_guard(h);
    if (!guard) return NC_TOOL_OK;
    if (guard->denies) {
        explain_denial(h, guard);
        return NC_TOOL_DENIED;
    }
    out->fingerprint = nc_fingerprint(h->entry->tool.name, &h->args, h->work);
    out->asks = !h->request->approved || strcmp(h->request->approved->digits, out->fingerprint.digits) != 0;
    if (out->asks) write_selectors(h);
    return out->asks ? NC_TOOL_REJECTED : NC_TOOL_OK;
}

/* Under the lock. A relative on another thread may have used up a budget or set a mark since they were looked at. */
static bool still_stands(const hearing *h) {
    for (uint32_t i = 0; i < h->out->level_count; i++)
        if (nc_grant_afford(h->chosen[i], &h->args, h->request->now, NULL, h->work) != NC_TOOL_OK) return false;
    return h->marks == h->gate->family->mark_count;
}

/* Charges every level or none. Returns false if the call must be heard again. */
static bool charge(const hearing *h) {
    nc_family *family = h->gate->family;
    pthread_mutex_lock(&family->lock);
    bool stands = still_stands(h), has_room = true;
    for (uint32_t i = 0; stands && i < h->out->level_count; i++) has_room &= nc_grant_prepare(h->chosen[i]);
    if (stands && has_room && !h->entry->is_marked && !h->request->defers_mark)
        has_room = h->entry->is_marked = nc_family_mark(family, h->entry->tool.name);
    for (uint32_t i = 0; stands && has_room && i < h->out->level_count; i++)
        nc_grant_charge(h->chosen[i], &h->args, h->request->now);
    pthread_mutex_unlock(&family->lock);
    if (!has_room) nc_work_halt(h->work, NC_HALT_MEMORY);
    return stands;
}

static void begin_refusal(const hearing *h) {
    nc_buf_truncate(&h->out->text, 0);
    nc_buf_add(&h->out->text, h->entry->tool.name);
    nc_buf_add(&h->out->text, NC_LIT(": "));
}

static nc_tool_code decide(nc_decision *out, nc_gate *gate, nc_entry *entry, const nc_request *request, nc_work *work) {
    hearing h = {out, gate, entry, request, work};
    nc_tool_code code;
    begin_refusal(&h);
    if (!read_arguments(&h.args, entry->tool.input, request, &out->text, work)) return NC_TOOL_INVALID_ARGUMENTS;
    do {
        begin_refusal(&h);
        out->guard = -1;
        if ((code = choose_grants(&h)) == NC_TOOL_OK) code = apply_guards(&h);
        if (code != NC_TOOL_OK && !out->asks) break;
        nc_buf_truncate(&out->text, 0);
        nc_json_write(&out->text, &h.args, work->meter);
        nc_work_check(work, &out->text);
    } while (code == NC_TOOL_OK && request->charge && !work->halt && !charge(&h));
    return code;
}

void nc_decision_dispose(nc_decision *decision) {
    nc_buf_dispose(&decision->text);
    nc_buf_dispose(&decision->selectors);
}

/* Replaces whatever a halted check concluded. */
static nacre_status void_decision(nc_decision *out, nc_halt halt, bool has_meter) {
    out->code = NC_TOOL_INVALID_ARGUMENTS;
    out->grant = out->guard = -1;
    out->asks = false;
    nc_decision_dispose(out);
    if (halt == NC_HALT_MEMORY) return NACRE_ENOMEM;
    if (halt == NC_HALT_METER && has_meter) return NACRE_ELIMIT;
    nc_buf_adds(&out->text, halt == NC_HALT_DEPTH ? "the arguments and their schema nest too deeply to be checked"
                                                  : "the arguments take too long to check");
    return out->text.status;
}

nacre_status nc_gate_decide(nc_decision *out, nc_gate *gate, const nc_request *request) {
    nc_entry *entry = nc_catalog_find(gate, request->tool);
    nc_buf empty = nc_buf_make(request->heap, SIZE_MAX);
    *out = (nc_decision){NC_TOOL_DENIED, entry ? &entry->tool : NULL, -1, empty, -1, .selectors = empty};
    nc_arena scratch = nc_arena_make(request->heap);
    nc_meter allowance = nc_allowance(UNMETERED_STEPS);
    nc_work work = {&scratch, request->meter ? request->meter : &allowance};
    out->code =
        entry ? decide(out, gate, entry, request, &work) : refuse_unknown(&out->text, gate, request->tool, &work);
    nc_arena_dispose(&scratch);
    if (out->text.status != NACRE_OK) nc_work_halt(&work, NC_HALT_MEMORY);
    return work.halt ? void_decision(out, work.halt, request->meter != NULL) : NACRE_OK;
}
