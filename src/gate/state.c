/* A chain of gates as JSON, oldest first, with all that it has used up:
 *
 *   {"version": 1, "marks": [TOOL], "levels": [{"grants": [...], "guards": [...], "used": [
 *       {"calls": N, "left": [AMOUNT for each max_total], "times": [UNIX_NS for each call that a rate counts]}]}]} */
#include <inttypes.h>

#include "base/clock.h"
#include "gate/catalog.h"

enum { VERSION = 1 };

/* What to add to the monotonic clock, which means nothing to another process. */
static int64_t epoch_offset(void) { return nc_clock_ns(CLOCK_REALTIME) - nc_now(); }

void nc_grant_write_use(nc_buf *out, const nc_grant *grant) {
    nc_buf_addf(out, "{\"calls\":%" PRId64 ",\"left\":[", grant->calls);
    for (size_t i = 0; i < grant->total_count; i++) {
        if (i) nc_buf_addc(out, ',');
        nc_balance_write(out, &grant->totals[i].left);
    }
    nc_buf_adds(out, "],\"times\":[");
    const nc_rate *rate = &grant->rate;
    int64_t offset = rate->count ? epoch_offset() : 0, now = nc_now();
    for (size_t i = 0, written = 0; i < rate->count; i++) {
        int64_t time = rate->times[(rate->oldest + i) % rate->count];
        if (now - time < rate->period) nc_buf_addf(out, "%s%" PRId64, written++ ? "," : "", NC_MAX(time + offset, 0));
    }
    nc_buf_adds(out, "]}");
}

static void write_grant(nc_buf *out, const nc_grant *grant) {
    nc_json_member tool = {NC_LIT("tool"), .value = {NC_JSON_STRING, .text = grant->pattern}};
    nc_json_write(out, grant->source ? grant->source : &(nc_json){NC_JSON_OBJECT, .object = {&tool, 1}}, NULL);
}

static void write_grants(nc_buf *out, const nc_gate *gate, void (*write)(nc_buf *out, const nc_grant *grant)) {
    for (size_t i = 0; i < gate->grant_count; i++) {
        if (i) nc_buf_addc(out, ',');
        write(out, gate->grants[i]);
    }
}

static void write_rules(nc_buf *out, const nc_gate *gate) {
    nc_buf_adds(out, "{\"grants\":[");
    write_grants(out, gate, write_grant);
    nc_buf_adds(out, "],\"guards\":[");
    for (size_t i = 0; i < gate->guard_count; i++) {
        if (i) nc_buf_addc(out, ',');
        nc_json_write(out, gate->guards[i].source, NULL);
    }
}

/* A save is mostly loaded under the policy that it has already, or under none. Writing that too would add a level at
 * each load and save. */
static bool adds_nothing(const nc_gate *gate) {
    if (!gate->follows_save) return false;
    bool is_repeated = gate->only_guards && gate->guard_count == 0;
    nc_buf own = nc_buf_make(NULL, SIZE_MAX), other = own;
    write_rules(&own, gate);
    for (const nc_gate *above = gate->parent; above && !is_repeated; above = above->parent) {
        nc_buf_truncate(&other, 0);
        write_rules(&other, above);
        is_repeated = !own.status && !other.status && nc_str_eq(nc_buf_str(&own), nc_buf_str(&other));
    }
    nc_buf_dispose(&own);
    nc_buf_dispose(&other);
    return is_repeated;
}

static void write_levels(nc_buf *out, const nc_gate *gate) {
    if (gate->parent) write_levels(out, gate->parent);
    if (adds_nothing(gate)) return;
    if (gate->parent) nc_buf_addc(out, ',');
    write_rules(out, gate);
    nc_buf_adds(out, "],\"used\":[");
    write_grants(out, gate, nc_grant_write_use);
    nc_buf_adds(out, "]}");
}

static void write_marks(nc_buf *out, const nc_family *family, nacre_str more) {
    nc_buf_addc(out, '[');
    for (size_t i = 0; i < family->mark_count; i++) {
        if (i) nc_buf_addc(out, ',');
        nc_json_write_string(out, family->marks[i]);
        if (nc_str_eq(family->marks[i], more)) more.len = 0;
    }
    if (more.len && family->mark_count) nc_buf_addc(out, ',');
    if (more.len) nc_json_write_string(out, more);
    nc_buf_addc(out, ']');
}

void nc_gate_write_marks(nc_buf *out, const nc_gate *gate, nacre_str more) {
    pthread_mutex_lock(&gate->family->lock);
    write_marks(out, gate->family, more);
    pthread_mutex_unlock(&gate->family->lock);
}

void nc_gate_write(nc_buf *out, const nc_gate *gate) {
    pthread_mutex_lock(&gate->family->lock);
    nc_buf_addf(out, "{\"version\":%d,\"marks\":", VERSION);
    write_marks(out, gate->family, NC_LIT(""));
    nc_buf_adds(out, ",\"levels\":[");
    write_levels(out, gate);
    nc_buf_adds(out, "]}");
    pthread_mutex_unlock(&gate->family->lock);
}

/* Finds every one of the keys, and no other. All but the first `scalars` are lists. */
static nacre_status read_members(const nc_json **out, const nc_loader *loader, const nc_json *object,
                                 const char *const keys[3], size_t scalars) {
    nacre_status status = nc_document_keys(loader->document, object, keys, 3, loader->err);
    for (size_t i = 0; status == NACRE_OK && i < 3; i++) {
        if ((out[i] = nc_json_get(object, keys[i])) == NULL)
            return nc_loader_fail(loader, object, "\"%s\" is missing", keys[i]);
        if (i >= scalars) status = nc_document_expect(loader->document, out[i], NC_JSON_ARRAY, loader->err);
    }
    return status;
}

static nacre_status read_balances(nc_grant *grant, const nc_loader *loader, const nc_json *left) {
    if (left->array.count != grant->total_count) return nc_loader_fail(loader, left, "expected one for each cap");
    for (size_t i = 0; i < grant->total_count; i++) {
        const nc_json *amount = &left->array.items[i];
        if (amount->type != NC_JSON_NUMBER || !nc_balance_can_hold(amount->text) ||
            !nc_balance_covers(&grant->totals[i].left, amount->text))
            return nc_loader_fail(loader, amount, "expected an amount within the cap");
        nc_balance_set(&grant->totals[i].left, amount->text);
    }
    return NACRE_OK;
}

static nacre_status read_times(nc_grant *grant, const nc_loader *loader, const nc_json *times) {
    if (times->array.count > grant->rate.most) return nc_loader_fail(loader, times, "more calls than the rate counts");
    int64_t offset = epoch_offset(), now = nc_now(), time;
    for (uint32_t i = 0; i < times->array.count; i++) {
        nacre_status status = nc_count_load(&time, loader, &times->array.items[i]);
        if (status != NACRE_OK) return status;
        if (!nc_grant_prepare(grant)) return nc_out_of_memory(loader->err);
        grant->rate.times[grant->rate.count++] = time >= now + offset ? now : time - offset;
    }
    return NACRE_OK;
}

void nc_grant_reset(nc_grant *grant) {
    grant->calls = 0;
    grant->rate.count = grant->rate.oldest = 0;
    for (size_t i = 0; i < grant->total_count; i++) nc_balance_set(&grant->totals[i].left, grant->totals[i].cap->text);
}

nacre_status nc_grant_read_use(nc_grant *grant, const nc_loader *loader, const nc_json *use) {
    const nc_json *members[3];
    nacre_status status = read_members(members, loader, use, (const char *[]){"calls", "left", "times"}, 1);
    if (status == NACRE_OK) status = nc_count_load(&grant->calls, loader, members[0]);
    if (status == NACRE_OK) status = read_balances(grant, loader, members[1]);
    return status == NACRE_OK ? read_times(grant, loader, members[2]) : status;
}

static nacre_status read_level(nc_gate *gate, const nc_loader *loader, const nc_json *level) {
    const nc_json *members[3];
    nacre_status status = read_members(members, loader, level, (const char *[]){"grants", "guards", "used"}, 0);
    if (status == NACRE_OK) status = nc_gate_load(gate, loader->document, members[0], loader->err);
    if (status == NACRE_OK) status = nc_gate_load_guards(gate, loader->document, members[1], loader->err);
    if (status == NACRE_OK && members[2]->array.count != gate->grant_count)
        return nc_loader_fail(loader, members[2], "expected one for each grant");
    for (size_t i = 0; status == NACRE_OK && i < gate->grant_count; i++)
        status = nc_grant_read_use(gate->grants[i], loader, &members[2]->array.items[i]);
    return status;
}

nacre_status nc_gate_read_marks(nc_gate *gate, const nc_json *marks, nacre_error *err) {
    nacre_status status = NACRE_OK;
    if (marks->type != NC_JSON_ARRAY) return nc_fail(err, NACRE_ECONFIG, "the marks must be a list of names");
    pthread_mutex_lock(&gate->family->lock);
    for (uint32_t i = 0; status == NACRE_OK && i < marks->array.count; i++) {
        const nc_json *name = &marks->array.items[i];
        status = nc_name_check(name->type == NC_JSON_STRING ? name->text : NC_LIT(""), err);
        if (status == NACRE_OK && !nc_family_mark(gate->family, name->text)) status = nc_out_of_memory(err);
    }
    pthread_mutex_unlock(&gate->family->lock);
    return status;
}

/* `*chain` begins as an empty gate, whose arena holds the document, and ends as the last level. */
static nacre_status read_chain(nc_gate **chain, nacre_str json, nacre_error *err) {
    nc_document document;
    nc_loader loader = {&(*chain)->arena, &document, err};
    const nc_json *members[3];
    nacre_status status = nc_document_parse(&document, loader.arena, NC_LIT(""), json, err);
    if (status == NACRE_OK)
        status = read_members(members, &loader, &document.root, (const char *[]){"version", "marks", "levels"}, 1);
    if (status != NACRE_OK) return status;
    if (members[0]->type != NC_JSON_NUMBER || nc_number_cmp(members[0]->text, NC_LIT("1")) != 0)
        return nc_loader_fail(&loader, members[0], "this version of Nacre reads only version %d", VERSION);
    status = nc_gate_read_marks(*chain, members[1], err);
    for (uint32_t i = 0; status == NACRE_OK && i < members[2]->array.count; i++) {
        nc_gate *parent = *chain, *child;
        if (i > 0 && (status = nc_gate_new_child(&child, parent, err)) != NACRE_OK) break;
        if (i > 0) {
            *chain = child;
            nc_gate_free(parent);
        }
        status = read_level(*chain, &loader, &members[2]->array.items[i]);
        (*chain)->is_checked = true;
    }
    return status;
}

nacre_status nc_gate_read(nc_gate *gate, nacre_str json, bool has_grants, nacre_error *err) {
    if (gate->parent || gate->references > 1 || gate->family->mark_count)
        return nc_fail(err, NACRE_ESTATE, "only a new sandbox can take a saved policy");
    nc_gate *chain = nc_gate_new();
    nacre_status status = chain ? read_chain(&chain, json, err) : nc_out_of_memory(err);
    if (status != NACRE_OK) {
        nc_gate_free(chain);
        return status;
    }
    gate->follows_save = true;
    if ((status = nc_catalog_adopt(gate, chain, err)) != NACRE_OK || has_grants || gate->grant_count) return status;
    status = nc_gate_allow(gate, NC_LIT("**"), err);
    gate->only_guards = status == NACRE_OK;
    return status;
}
