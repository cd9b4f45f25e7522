/* What a schema says of a place in a value, when no value is at hand. */
#include "gate/number.h"
#include "gate/regex.h"
#include "gate/schema.h"

enum { DEEPEST = 64, LONGEST_CHAIN = 8 };

typedef struct {
    const nacre_str *steps;
    size_t count;
    int depth;
    nc_work *work;
} search;

static bool admits(const nc_schema *schema, search s);

static bool part_admits(const nc_schema *part, search s) {
    return admits(part, (search){s.steps + 1, s.count - 1, s.depth, s.work});
}

static bool admits_member(const nc_schema *schema, search s) {
    const nc_schema *named = nc_schema_property(schema, s.steps[0], s.work);
    if (named) return part_admits(named, s);
    if (nc_schema_keyword(schema, NC_PATTERN_PROPERTIES)) return true;
    const nc_keyword *rest = nc_schema_keyword(schema, NC_ADDITIONAL);
    bool stands_alone = schema->count && schema->keywords[0].id > NC_IF && !nc_schema_keyword(schema, NC_DEPENDENCIES);
    if (!rest && stands_alone) rest = nc_schema_keyword(schema, NC_UNEVALUATED_PROPERTIES);
    return !rest || part_admits(rest->parts[0], s);
}

static bool admits_item(const nc_schema *schema, search s) {
    nacre_str step = s.steps[0];
    for (size_t i = 0; i < step.len; i++)
        if (step.ptr[i] < '0' || step.ptr[i] > '9') return false;
    const nc_keyword *prefix = nc_schema_keyword(schema, NC_PREFIX_ITEMS), *rest = nc_schema_keyword(schema, NC_ITEMS);
    int64_t index = nc_number_to_count(step);
    if (prefix && index < prefix->value->array.count) return part_admits(prefix->parts[index], s);
    return !rest || part_admits(rest->parts[0], s);
}

static bool keyword_admits(const nc_keyword *k, search s) {
    if (k->id == NC_REF) return admits(k->parts[0], s);
    if (k->id < NC_ALL_OF || k->id > NC_ONE_OF) return true;
    bool needs_all = k->id == NC_ALL_OF;
    for (uint32_t i = 0; i < k->value->array.count; i++)
        if (admits(k->parts[i], s) != needs_all) return !needs_all;
    return needs_all;
}

static bool admits(const nc_schema *schema, search s) {
    if (!schema->types) return false;
    if (s.count == 0 || schema->is_bytes || ++s.depth > DEEPEST || !nc_work_spend(s.work, 16)) return true;
    for (uint32_t i = 0; i < schema->count; i++)
        if (!keyword_admits(&schema->keywords[i], s)) return false;
    return ((schema->types & NC_TYPE_OBJECT) && admits_member(schema, s)) ||
           ((schema->types & NC_TYPE_ARRAY) && admits_item(schema, s));
}

bool nc_schema_admits(const nc_schema *schema, const nacre_str *steps, size_t count, nc_work *work) {
    return admits(schema, (search){steps, count, 0, work}) || work->halt;
}

const nc_schema *nc_schema_property(const nc_schema *schema, nacre_str key, nc_work *work) {
    const nc_keyword *named = nc_schema_keyword(schema, NC_PROPERTIES);
    const nc_json *rule = named ? nc_value_find(named->value, key, work) : NULL;
    return rule ? named->parts[NC_CONTAINER(rule, const nc_json_member, value) - named->value->object.members] : NULL;
}

bool nc_schema_is_additional(const nc_schema *schema, nacre_str key, nc_work *work) {
    const nc_keyword *patterned = nc_schema_keyword(schema, NC_PATTERN_PROPERTIES);
    if (nc_schema_property(schema, key, work)) return false;
    for (uint32_t i = 0; patterned && i < patterned->value->object.count; i++)
        if (nc_regex_search(patterned->patterns[i], key, work)) return false;
    return true;
}

/* `key` is NULL once the search has reached the property's own schema. */
static bool lists_choices(const nc_schema *schema, const nacre_str *key, int depth, nc_work *work) {
    if (depth > LONGEST_CHAIN || !nc_work_spend(work, 16)) return false;
    const nc_schema *property = key ? nc_schema_property(schema, *key, work) : NULL;
    if (property && lists_choices(property, NULL, 0, work)) return true;
    if (!key && (schema->types & ~(uint32_t)NC_TYPE_NULL) == NC_TYPE_BOOLEAN) return true;
    for (const nc_keyword *k = schema->keywords; k < schema->keywords + schema->count && k->id <= NC_ONE_OF; k++) {
        if (!key && !k->parts) return true;
        for (uint32_t i = 0; k->parts && i < (k->id >= NC_ALL_OF ? k->value->array.count : 1); i++)
            if (lists_choices(k->parts[i], key, depth + 1, work)) return true;
    }
    return false;
}

bool nc_schema_lists_choices(const nc_schema *schema, nacre_str key, nc_work *work) {
    return lists_choices(schema, &key, 0, work);
}
