#include "base/utf8.h"
#include "gate/number.h"
#include "gate/regex.h"
#include "gate/schema.h"

enum { DEEPEST = 600, STEPS_PER_SCHEMA = 16 };

/* One schema applied to one value. The chain of them is the dynamic scope. */
typedef struct frame {
    const struct frame *outer;
    const nc_schema *schema;
    const nc_json *value;
    const nc_place *place;
    nc_buf *why;
    nc_work *work;
    bool *seen; /* which children were evaluated, if anything will ask */
    int depth;
} frame;

static bool apply(const frame *outer, const nc_schema *schema, const nc_json *value, const nc_place *place,
                  nc_buf *why);

/* Always returns false. */
static bool refuse(const frame *f, const char *problem, const nc_json *detail) {
    if (!f->why) return false;
    nc_place_show(f->why, f->place);
    nc_buf_adds(f->why, problem);
    if (detail) nc_value_show(f->why, detail);
    return false;
}

static bool breaks(const frame *f, const nc_keyword *k) {
    refuse(f, " must satisfy ", NULL);
    if (!f->why) return false;
    nc_buf_addf(f->why, "%s: ", k->name);
    nc_value_show(f->why, k->value);
    return false;
}

static bool here(const frame *f, const nc_schema *schema, nc_buf *why) {
    return apply(f, schema, f->value, f->place, why);
}

static bool child(const frame *f, const nc_schema *schema, uint32_t index, nc_buf *why) {
    nc_place place = nc_place_of_child(f->place, f->value, index);
    bool holds = apply(f, schema, nc_value_child(f->value, index), &place, why);
    if (holds && f->seen) f->seen[index] = true;
    return holds;
}

static const nc_schema *dynamic_target(const frame *f, const nc_keyword *k) {
    const nc_schema *target = k->parts[0];
    nacre_str name = k->value->text, uri;
    nc_str_split(&uri, &name, '#');
    if (nc_schema_anchor(target->resource, name, true, f->work) != target) return target;
    for (; f->schema && nc_work_spend(f->work, 1); f = f->outer) {
        const nc_schema *outer = nc_schema_anchor(f->schema->resource, name, true, f->work);
        if (outer) target = outer;
    }
    return target;
}

static bool check_choice(const frame *f, const nc_keyword *k) {
    uint32_t passed = 0, enough = k->id == NC_ONE_OF ? 2 : f->seen ? UINT32_MAX : 1;
    for (uint32_t i = 0; i < k->value->array.count && passed < enough; i++) passed += here(f, k->parts[i], NULL);
    if (passed) return passed == 1 || k->id == NC_ANY_OF || refuse(f, " must match only one of ", k->value);
    if (!f->why) return false;
    refuse(f, " must be ", NULL);
    nc_schema_write_type(f->why, f->schema);
    nc_buf_adds(f->why, " (for the first choice, ");
    here(f, k->parts[0], f->why);
    nc_buf_addc(f->why, ')');
    return false;
}

static bool check_any_type(const frame *f, const nc_keyword *k) {
    switch (k->id) {
    case NC_REF: return here(f, k->parts[0], f->why);
    case NC_DYNAMIC_REF: return here(f, dynamic_target(f, k), f->why);
    case NC_CONST: return nc_value_equal(k->value, f->value, f->work) || refuse(f, " must be ", k->value);
    case NC_ENUM:
        for (uint32_t i = 0; i < k->value->array.count; i++)
            if (nc_value_equal(&k->value->array.items[i], f->value, f->work)) return true;
        return refuse(f, " must be one of ", k->value);
    case NC_ALL_OF:
        for (uint32_t i = 0; i < k->value->array.count; i++)
            if (!here(f, k->parts[i], f->why)) return false;
        return true;
    case NC_NOT: return !here(f, k->parts[0], NULL) || refuse(f, " must not match ", k->value);
    case NC_IF:
        k = nc_schema_keyword(f->schema, here(f, k->parts[0], NULL) ? NC_THEN : NC_ELSE);
        return !k || here(f, k->parts[0], f->why);
    default: return check_choice(f, k);
    }
}

static bool check_number(const frame *f, const nc_keyword *k) {
    static const char *const phrases[] = {" must be at least ", " must be at most ", " must be more than ",
                                          " must be less than ", " must be a multiple of "};
    if (!nc_work_spend(f->work, 64 + f->value->text.len)) return false;
    int order = nc_number_cmp(f->value->text, k->value->text);
    bool holds[] = {order >= 0, order <= 0, (order > 0), (order < 0),
                    k->id == NC_MULTIPLE_OF && nc_number_is_multiple(f->value->text, k->value->text)};
    return holds[k->id - NC_MINIMUM] || refuse(f, phrases[k->id - NC_MINIMUM], k->value);
}

static bool check_size(const frame *f, const nc_keyword *k, int64_t size, bool is_least) {
    int64_t bound = k ? nc_number_to_count(k->value->text) : size;
    return (is_least ? size >= bound : size <= bound) || !k || breaks(f, k);
}

static bool check_string(const frame *f, const nc_keyword *k) {
    nacre_str text = f->value->text;
    if (k->id == NC_PATTERN) return nc_regex_search(k->patterns[0], text, f->work) || breaks(f, k);
    int64_t length = 0;
    for (size_t i = 0; i < text.len && (i % 64 || nc_work_spend(f->work, 16)); i++)
        length += !nc_utf8_continues(text.ptr[i]);
    return check_size(f, k, length, k->id == NC_MIN_LENGTH);
}

static bool check_unevaluated(const frame *f, const nc_keyword *k) {
    for (uint32_t i = 0; i < nc_value_size(f->value); i++)
        if (!(f->seen && f->seen[i]) && !child(f, k->parts[0], i, f->why)) return false;
    return true;
}

static bool check_contains(const frame *f, const nc_keyword *k) {
    const nc_keyword *least = nc_schema_keyword(f->schema, NC_MIN_CONTAINS);
    int64_t found = 0;
    for (uint32_t i = 0; i < f->value->array.count && !f->work->halt; i++) found += child(f, k->parts[0], i, NULL);
    if (!least && !found) return breaks(f, k);
    return check_size(f, least, found, true) &&
           check_size(f, nc_schema_keyword(f->schema, NC_MAX_CONTAINS), found, false);
}

static bool check_array(const frame *f, const nc_keyword *k) {
    uint32_t count = f->value->array.count, pair[2];
    if (k->id <= NC_MAX_ITEMS) return check_size(f, k, count, k->id == NC_MIN_ITEMS);
    if (k->id == NC_CONTAINS) return check_contains(f, k);
    if (k->id == NC_UNEVALUATED_ITEMS) return check_unevaluated(f, k);
    if (k->id == NC_UNIQUE)
        return k->value->type == NC_JSON_FALSE || !nc_value_find_repeat(pair, f->value, f->work) ||
               refuse(f, " must not repeat an item, as it does ", &f->value->array.items[pair[0]]);
    bool is_rest = k->id == NC_ITEMS;
    const nc_keyword *prefix = is_rest ? nc_schema_keyword(f->schema, NC_PREFIX_ITEMS) : k;
    uint32_t fixed = prefix ? NC_MIN(prefix->value->array.count, count) : 0;
    for (uint32_t i = is_rest ? fixed : 0; i < (is_rest ? count : fixed); i++)
        if (!child(f, k->parts[is_rest ? 0 : i], i, f->why)) return false;
    return true;
}

static bool check_required(const frame *f, const nc_json *names) {
    for (uint32_t i = 0; i < names->array.count; i++) {
        nacre_str name = names->array.items[i].text;
        if (!nc_value_find(f->value, name, f->work))
            return refuse(&(frame){.place = &(nc_place){f->place, name}, .why = f->why}, " is required", NULL);
    }
    return true;
}

static bool check_additional(const frame *f, const nc_keyword *k, uint32_t index) {
    nacre_str key = f->value->object.members[index].key;
    if (!nc_schema_is_additional(f->schema, key, f->work) || child(f, k->parts[0], index, f->why)) return true;
    const nc_keyword *named = nc_schema_keyword(f->schema, NC_PROPERTIES);
    for (uint32_t i = 0; f->why && named && !k->parts[0]->types && i < NC_MIN(named->value->object.count, 40); i++) {
        nc_buf_adds(f->why, i ? ", " : "; the known names are ");
        nc_text_show(f->why, named->value->object.members[i].key);
    }
    return false;
}

static bool check_member(const frame *f, const nc_keyword *k, uint32_t index) {
    nacre_str key = f->value->object.members[index].key;
    if (k->id == NC_ADDITIONAL) return check_additional(f, k, index);
    if (k->id == NC_PROPERTY_NAMES) {
        nc_json name = {.type = NC_JSON_STRING, .text = key};
        return apply(f, k->parts[0], &name, NULL, NULL) || refuse(f, " must not have the key ", &name);
    }
    for (uint32_t i = 0; k->patterns && i < k->value->object.count; i++)
        if (nc_regex_search(k->patterns[i], key, f->work) && !child(f, k->parts[i], index, f->why)) return false;
    const nc_json *rule = k->patterns ? NULL : nc_value_find(k->value, key, f->work);
    if (!rule) return true;
    const nc_schema *part = k->parts[NC_CONTAINER(rule, const nc_json_member, value) - k->value->object.members];
    if (k->id == NC_PROPERTIES) return child(f, part, index, f->why);
    return part ? here(f, part, f->why) : check_required(f, rule);
}

static bool check_object(const frame *f, const nc_keyword *k) {
    if (k->id <= NC_MAX_PROPERTIES) return check_size(f, k, f->value->object.count, k->id == NC_MIN_PROPERTIES);
    if (k->id == NC_REQUIRED) return check_required(f, k->value);
    if (k->id == NC_UNEVALUATED_PROPERTIES) return check_unevaluated(f, k);
    for (uint32_t i = 0; i < f->value->object.count; i++)
        if (!nc_work_spend(f->work, 4) || !check_member(f, k, i)) return false;
    return true;
}

static bool check_keyword(const frame *f, const nc_keyword *k) {
    if (k->id < NC_MINIMUM) return check_any_type(f, k);
    if (k->id < NC_MIN_LENGTH) return f->value->type != NC_JSON_NUMBER || check_number(f, k);
    if (k->id < NC_MIN_ITEMS) return f->value->type != NC_JSON_STRING || check_string(f, k);
    if (k->id < NC_MIN_PROPERTIES) return f->value->type != NC_JSON_ARRAY || check_array(f, k);
    return k->id >= NC_THEN || f->value->type != NC_JSON_OBJECT || check_object(f, k);
}

static bool check_type(const frame *f) {
    static const uint32_t bits[] = {NC_TYPE_NULL,   NC_TYPE_BOOLEAN, NC_TYPE_BOOLEAN, NC_TYPE_NUMBER,
                                    NC_TYPE_STRING, NC_TYPE_ARRAY,   NC_TYPE_OBJECT};
    uint32_t types = f->schema->types;
    if (types & bits[f->value->type]) return true;
    if (types & NC_TYPE_INTEGER && f->value->type == NC_JSON_NUMBER && nc_work_spend(f->work, f->value->text.len) &&
        nc_number_is_integer(f->value->text))
        return true;
    refuse(f, types ? " must have type " : " is not allowed", nc_json_get(f->schema->source, "type"));
    if (f->why && types) {
        nc_buf_adds(f->why, ", but is ");
        nc_value_show(f->why, f->value);
    }
    return false;
}

static bool apply(const frame *outer, const nc_schema *schema, const nc_json *value, const nc_place *place,
                  nc_buf *why) {
    nc_work *work = outer->work;
    if (outer->depth >= DEEPEST) nc_work_halt(work, NC_HALT_DEPTH);
    if (!nc_work_spend(work, STEPS_PER_SCHEMA)) return false;
    const nc_json *bytes = schema->is_bytes && nc_value_size(value) == 1 ? nc_json_get(value, "$bytes") : NULL;
    if (bytes && bytes->type == NC_JSON_STRING) value = bytes;
    frame f = {outer, schema, value, place, why, work, NULL, outer->depth + 1};
    if (schema->is_metaschema)
        return nc_schema_is_well_formed(value, work) || refuse(&f, " must be a JSON Schema", NULL);
    bool *outer_seen = outer->seen && value == outer->value ? outer->seen : NULL;
    if (outer_seen || schema->has_unevaluated) f.seen = nc_work_alloc(work, nc_value_size(value));
    bool holds = check_type(&f);
    for (uint32_t i = 0; holds && !work->halt && i < schema->count; i++)
        holds = check_keyword(&f, &schema->keywords[i]);
    for (uint32_t i = 0; holds && outer_seen && f.seen && i < nc_value_size(value); i++) outer_seen[i] |= f.seen[i];
    nc_work_free(work, f.seen);
    return holds && !work->halt;
}

bool nc_schema_check(const nc_schema *schema, const nc_json *value, nc_buf *why, nc_work *work) {
    return apply(&(frame){.work = work}, schema, value, NULL, why);
}
