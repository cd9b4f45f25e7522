#include "gate/regex.h"
#include "gate/schema.h"

enum { DEEPEST = 600, LONGEST_CHAIN = 16 };

typedef struct trail {
    const struct trail *outer;
    const nc_schema *schema; /* whose default is being filled; a recursive schema must not add it again */
} trail;

static bool fill(const nc_schema *schema, nc_json *value, const trail *active, int depth, nc_work *work);

static const nc_json *default_of(const nc_schema *schema) {
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        const nc_json *value = nc_json_get(schema->source, "default");
        const nc_keyword *link = nc_schema_keyword(schema, NC_REF);
        if (!link) link = nc_schema_keyword(schema, NC_ALL_OF);
        if (value || !link) return value;
        schema = link->parts[0];
    }
    return NULL;
}

/* Gives a container its own list of children, with room for more members. */
static bool detach(nc_json *value, uint32_t extra, nc_work *work) {
    bool is_list = value->type == NC_JSON_ARRAY;
    size_t unit = is_list ? sizeof(nc_json) : sizeof(nc_json_member), count = nc_value_size(value);
    void *copy = nc_work_take(work, (count + extra) * unit);
    if (!copy) return false;
    memcpy(copy, is_list ? (void *)value->array.items : (void *)value->object.members, count * unit);
    if (is_list) value->array.items = copy;
    if (!is_list) value->object.members = copy;
    if (!is_list) value->object.indexed = false;
    return true;
}

static bool detach_all(nc_json *value, nc_work *work) {
    if (value->type >= NC_JSON_ARRAY && !detach(value, 0, work)) return false;
    for (uint32_t i = 0; i < nc_value_size(value); i++)
        if (!detach_all(nc_value_child(value, i), work)) return false;
    return true;
}

static bool make_default(nc_json *out, const nc_schema *schema, const trail *active, int depth, nc_work *work) {
    const nc_json *value = default_of(schema);
    for (const trail *t = active; t; t = t->outer)
        if (t->schema == schema) return false;
    if (!value) return false;
    *out = *value;
    if (!detach_all(out, work) || !nc_value_normalize(out, NULL, NULL, work)) return false;
    fill(schema, out, &(trail){active, schema}, depth, work);
    return nc_schema_check(schema, out, NULL, work);
}

static bool fill_members(const nc_keyword *k, nc_json *object, const trail *active, int depth, nc_work *work) {
    bool filled = false, has_room = false;
    for (uint32_t i = 0, count = k->value->object.count; i < count && nc_work_spend(work, 8); i++) {
        nc_json_member member = {.key = k->value->object.members[i].key};
        nc_json *given = (nc_json *)nc_value_find(object, member.key, work);
        if (given) {
            filled |= fill(k->parts[i], given, active, depth, work);
        } else if (make_default(&member.value, k->parts[i], active, depth, work) &&
                   (has_room || detach(object, count - i, work))) {
            object->object.members[object->object.count++] = member;
            filled = has_room = true;
        }
    }
    return filled;
}

static bool fill_items(const nc_schema *schema, const nc_keyword *k, nc_json *list, const trail *active, int depth,
                       nc_work *work) {
    bool filled = false, is_rest = k->id == NC_ITEMS;
    const nc_keyword *prefix = nc_schema_keyword(schema, NC_PREFIX_ITEMS);
    uint32_t fixed = prefix ? NC_MIN(prefix->value->array.count, list->array.count) : 0;
    for (uint32_t i = is_rest ? fixed : 0; i < (is_rest ? list->array.count : fixed) && !work->halt; i++)
        filled |= fill(k->parts[is_rest ? 0 : i], &list->array.items[i], active, depth, work);
    return filled;
}

/* For patternProperties and additionalProperties, which can only fill in what lies inside the members given. */
static bool fill_unnamed(const nc_schema *schema, const nc_keyword *k, nc_json *object, const trail *active, int depth,
                         nc_work *work) {
    bool filled = false;
    for (uint32_t i = 0; i < object->object.count && nc_work_spend(work, 1); i++) {
        nc_json_member *member = &object->object.members[i];
        for (uint32_t p = 0; member->value.type >= NC_JSON_ARRAY && p < (k->patterns ? k->value->object.count : 1); p++)
            if (k->patterns ? nc_regex_search(k->patterns[p], member->key, work)
                            : nc_schema_is_additional(schema, member->key, work))
                filled |= fill(k->parts[p], &member->value, active, depth, work);
    }
    return filled;
}

static bool fill_branches(const nc_keyword *k, nc_json *value, const trail *active, int depth, nc_work *work) {
    bool filled = false;
    for (uint32_t i = 0; i < k->value->array.count; i++) {
        if (k->id == NC_ALL_OF)
            filled |= fill(k->parts[i], value, active, depth, work);
        else if (nc_schema_check(k->parts[i], value, NULL, work))
            return fill(k->parts[i], value, active, depth, work);
    }
    return filled;
}

static bool fill_keyword(const nc_schema *schema, const nc_keyword *k, nc_json *value, const trail *active, int depth,
                         nc_work *work) {
    bool is_list = value->type == NC_JSON_ARRAY;
    switch (k->id) {
    case NC_REF: return fill(k->parts[0], value, active, depth, work);
    case NC_ALL_OF:
    case NC_ANY_OF:
    case NC_ONE_OF: return fill_branches(k, value, active, depth, work);
    case NC_PREFIX_ITEMS:
    case NC_ITEMS: return is_list && fill_items(schema, k, value, active, depth, work);
    case NC_PROPERTIES: return !is_list && fill_members(k, value, active, depth, work);
    case NC_PATTERN_PROPERTIES:
    case NC_ADDITIONAL: return !is_list && fill_unnamed(schema, k, value, active, depth, work);
    default: return false;
    }
}

static bool fill(const nc_schema *schema, nc_json *value, const trail *active, int depth, nc_work *work) {
    bool filled = false;
    if (depth >= DEEPEST) nc_work_halt(work, NC_HALT_DEPTH);
    if (!nc_work_spend(work, 8) || value->type < NC_JSON_ARRAY) return false;
    for (uint32_t i = 0; i < schema->count; i++)
        filled |= fill_keyword(schema, &schema->keywords[i], value, active, depth + 1, work);
    return filled;
}

bool nc_schema_fill_defaults(const nc_schema *schema, nc_json *value, nc_work *work) {
    return fill(schema, value, NULL, 0, work);
}
