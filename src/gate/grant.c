#include "gate/grant.h"

#include <inttypes.h>

#include "base/clock.h"
#include "gate/value.h"

enum { MOST_CALLS_PER_PERIOD = 1000000 };

static nacre_status load_total(nc_total *total, const nc_loader *loader, const nc_json_member *member) {
    total->cap = &member->value;
    nacre_status status = nc_document_expect(loader->document, total->cap, NC_JSON_NUMBER, loader->err);
    if (status != NACRE_OK) return status;
    if (!nc_balance_can_hold(total->cap->text))
        return nc_loader_fail(loader, total->cap, "expected zero or more, with at most %d digits",
                              NC_NUMBER_MAX_LENGTH);
    if (!nc_balance_init(&total->left, loader->arena, total->cap->text)) return nc_out_of_memory(loader->err);
    return nc_path_load(&total->path, loader, member);
}

static nacre_status load_totals(nc_grant *grant, const nc_loader *loader, const nc_json *totals) {
    if (totals->type != NC_JSON_OBJECT)
        return nc_loader_fail(loader, totals, "expected a cap for each argument, such as {\"amount\": 500}");
    grant->total_count = totals->object.count;
    grant->totals = nc_arena_alloc(loader->arena, grant->total_count, sizeof *grant->totals);
    nacre_status status = grant->totals ? NACRE_OK : nc_out_of_memory(loader->err);
    for (size_t i = 0; status == NACRE_OK && i < grant->total_count; i++)
        status = load_total(&grant->totals[i], loader, &totals->object.members[i]);
    return status;
}

/* Moves past the digits that `text` begins with. */
static int64_t take_count(nacre_str *text, int64_t if_none) {
    nacre_str digits = {text->ptr, 0};
    while (digits.len < text->len && text->ptr[digits.len] >= '0' && text->ptr[digits.len] <= '9') digits.len++;
    *text = nc_str_from(*text, digits.len);
    return digits.len ? nc_number_to_count(digits) : if_none;
}

/* Returns 0 if the text is no period. */
static int64_t read_period(nacre_str text) {
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"ms", NC_MS}, {"s", NC_SECOND}, {"m", 60 * NC_SECOND}, {"h", 3600 * NC_SECOND}, {"d", 86400 * NC_SECOND}};
    int64_t count = take_count(&text, 1);
    for (size_t i = 0; i < NC_COUNT(units); i++)
        if (nc_str_is(text, units[i].name)) return nc_scale_capped(count, units[i].ns);
    return 0;
}

static nacre_status load_rate(nc_rate *rate, const nc_loader *loader, const nc_json *value) {
    nacre_str rest = value->type == NC_JSON_STRING ? value->text : NC_LIT("");
    int64_t most = take_count(&rest, -1);
    int64_t period = nc_str_starts(rest, NC_LIT("/")) ? read_period(nc_str_from(rest, 1)) : 0;
    if (most < 0 || period == 0)
        return nc_loader_fail(loader, value,
                              "expected calls per period, such as \"10/1m\"; units are ms, s, m, h and d");
    if (most > MOST_CALLS_PER_PERIOD)
        return nc_loader_fail(loader, value, "a rate can count at most %d calls; use a shorter period",
                              MOST_CALLS_PER_PERIOD);
    *rate = (nc_rate){.text = value->text, .period = period, .most = (size_t)most};
    return NACRE_OK;
}

nacre_status nc_grant_load(nc_grant *out, const nc_loader *loader, const nc_json *definition) {
    static const char *const keys[] = {"tool", "where", "max_calls", "max_total", "rate"};
    if (definition->type == NC_JSON_STRING)
        return nc_loader_fail(loader, definition, "a grant is an object; write {\"tool\": \"%.*s\"}",
                              NC_FMT(definition->text));
    nacre_status status = nc_document_keys(loader->document, definition, keys, NC_COUNT(keys), loader->err);
    if (status != NACRE_OK) return status;
    const nc_json *tool = nc_json_get(definition, "tool"), *calls = nc_json_get(definition, "max_calls"),
                  *totals = nc_json_get(definition, "max_total"), *rate = nc_json_get(definition, "rate");
    if (!tool) return nc_loader_fail(loader, definition, "a grant needs a \"tool\"; \"**\" matches all");
    *out = nc_grant_make(NC_LIT(""));
    out->source = definition;
    status = nc_pattern_load(&out->pattern, loader, tool);
    if (status == NACRE_OK) status = nc_where_load(&out->where, loader, nc_json_get(definition, "where"));
    if (status == NACRE_OK && calls) status = nc_count_load(&out->max_calls, loader, calls);
    if (status == NACRE_OK && totals) status = load_totals(out, loader, totals);
    if (status == NACRE_OK && rate) status = load_rate(&out->rate, loader, rate);
    return status;
}

void nc_grant_dispose(nc_grant *grant) { nc_free(NULL, grant->rate.times); }

static nc_tool_code judge_total(const nc_total *total, const nc_json *args, nc_buf *why, nc_work *work) {
    const nc_json *amount = nc_path_find(&total->path, args, work);
    bool counts = amount && amount->type == NC_JSON_NUMBER && amount->text.ptr[0] != '-';
    if (counts && nc_work_spend(work, amount->text.len + (size_t)total->left.count / 8) &&
        nc_balance_covers(&total->left, amount->text))
        return NC_TOOL_OK;
    if (!why) return counts ? NC_TOOL_BUDGET : NC_TOOL_DENIED;
    nc_buf_add(why, total->path.text);
    nc_buf_adds(why, amount ? " is " : " is missing");
    if (amount) nc_value_show(why, amount);
    if (!counts) {
        nc_buf_adds(why, ", but must be a number, zero or more, because its sum is capped (max_total)");
        return NC_TOOL_DENIED;
    }
    nc_buf_adds(why, ", but only ");
    nc_balance_write(why, &total->left);
    nc_buf_addf(why, " of %.*s is left (max_total)", NC_FMT(total->cap->text));
    return NC_TOOL_BUDGET;
}

static nc_tool_code judge_rate(const nc_rate *rate, int64_t now, nc_buf *why) {
    if (rate->text.len == 0 || rate->count < rate->most) return NC_TOOL_OK;
    int64_t wait = rate->most ? rate->period - NC_MAX(now - rate->times[rate->oldest], 0) : NC_NEVER;
    if (wait <= 0) return NC_TOOL_OK;
    if (why) nc_buf_addf(why, "the rate is limited to %.*s", NC_FMT(rate->text));
    if (why && rate->most) nc_buf_addf(why, "; try again in %" PRId64 " ms", (wait - 1) / NC_MS + 1);
    return NC_TOOL_RATE;
}

bool nc_grant_matches(const nc_grant *grant, const nc_json *args, nc_buf *why, nc_work *work) {
    const nc_json *miss = nc_where_find_other(&grant->where, args, NC_YES, work);
    if (miss && why) nc_where_explain(why, &grant->where, miss, work);
    return !miss;
}

nc_tool_code nc_grant_afford(const nc_grant *grant, const nc_json *args, int64_t now, nc_buf *why, nc_work *work) {
    if (grant->calls >= grant->max_calls) {
        if (why) nc_buf_addf(why, "max_calls is %" PRId64 ", and no call is left", grant->max_calls);
        return NC_TOOL_BUDGET;
    }
    for (size_t i = 0; i < grant->total_count; i++) {
        nc_tool_code code = judge_total(&grant->totals[i], args, why, work);
        if (code != NC_TOOL_OK) return code;
    }
    return judge_rate(&grant->rate, now, why);
}

bool nc_grant_prepare(nc_grant *grant) {
    nc_rate *rate = &grant->rate;
    return rate->count == rate->most ||
           nc_reserve(NULL, (void *)&rate->times, &rate->capacity, rate->count + 1, sizeof *rate->times);
}

void nc_grant_charge(nc_grant *grant, const nc_json *args, int64_t now) {
    nc_work unmetered = {0};
    grant->calls += grant->calls < NACRE_UNLIMITED - 1;
    for (nc_total *total = grant->totals; total && total < grant->totals + grant->total_count; total++)
        nc_balance_take(&total->left, nc_path_find(&total->path, args, &unmetered)->text);
    nc_rate *rate = &grant->rate;
    if (rate->count < rate->most) {
        rate->times[rate->count++] = now;
    } else if (rate->most) {
        rate->times[rate->oldest] = now;
        rate->oldest = (rate->oldest + 1) % rate->most;
    }
}
