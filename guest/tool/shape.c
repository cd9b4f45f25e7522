/* What a JSON Schema says about types. This only guides how words are read: the gate does the checking. */
#include "tool/tool.h"

enum { DEEPEST_BRANCH = 16 };

static const char *const combinators[] = {"allOf", "anyOf", "oneOf"};

static const nc_json *get_typed(const nc_json *schema, const char *keyword, nc_json_type type) {
    const nc_json *found = nc_json_get(schema, keyword);
    return found && found->type == type ? found : NULL;
}

static const nc_json *step_into(const nc_json *value, nacre_str token) {
    nc_buf key = nc_buf_make(NULL, SIZE_MAX);
    for (size_t i = 0; i < token.len; i++) {
        bool is_escape = token.ptr[i] == '~' && i + 1 < token.len;
        nc_buf_addc(&key, (char)(!is_escape ? token.ptr[i] : token.ptr[++i] == '1' ? '/' : '~'));
    }
    size_t index = strtoul(nc_buf_str(&key).ptr, NULL, 10);
    const nc_json *found = value->type != NC_JSON_ARRAY ? nc_json_find(value, nc_buf_str(&key))
                           : index < value->array.count ? &value->array.items[index]
                                                        : NULL;
    nc_buf_dispose(&key);
    return found;
}

static const nc_json *referred(nc_shape shape) {
    const nc_json *reference = get_typed(shape.at, "$ref", NC_JSON_STRING), *at = shape.root;
    if (!reference) return NULL;
    nacre_str rest = reference->text, token;
    if (!nc_str_split(&token, &rest, '/') || !nc_str_is(token, "#")) return NULL;
    while (at && nc_str_split(&token, &rest, '/')) at = step_into(at, token);
    return at;
}

static unsigned bit_of(nc_json_type type) {
    return type == NC_JSON_TRUE || type == NC_JSON_FALSE ? 1U << NC_JSON_TRUE | 1U << NC_JSON_FALSE : 1U << type;
}

static unsigned named_types(const nc_json *names) {
    static const struct {
        const char *name;
        nc_json_type type;
    } rows[] = {{"null", NC_JSON_NULL},      {"boolean", NC_JSON_TRUE},  {"number", NC_JSON_NUMBER},
                {"integer", NC_JSON_NUMBER}, {"string", NC_JSON_STRING}, {"array", NC_JSON_ARRAY},
                {"object", NC_JSON_OBJECT}};
    unsigned types = 0;
    for (uint32_t i = 0; names->type == NC_JSON_ARRAY && i < names->array.count; i++)
        types |= named_types(&names->array.items[i]);
    for (size_t i = 0; names->type == NC_JSON_STRING && i < NC_COUNT(rows); i++)
        if (nc_str_is(names->text, rows[i].name)) types |= bit_of(rows[i].type);
    return types;
}

static unsigned types_at(nc_shape shape, int depth) {
    unsigned types = NC_ANY_TYPE;
    if (!shape.at || depth > DEEPEST_BRANCH) return types;
    const nc_json *found;
    if ((found = nc_json_get(shape.at, "type")))
        types &= named_types(found) | (get_typed(shape.at, "nullable", NC_JSON_TRUE) ? bit_of(NC_JSON_NULL) : 0);
    if ((found = nc_json_get(shape.at, "const"))) types &= bit_of(found->type);
    if ((found = get_typed(shape.at, "enum", NC_JSON_ARRAY))) {
        unsigned listed = 0;
        for (uint32_t i = 0; i < found->array.count; i++) listed |= bit_of(found->array.items[i].type);
        types &= listed;
    }
    for (size_t kind = 0; kind < NC_COUNT(combinators); kind++) {
        if (!(found = get_typed(shape.at, combinators[kind], NC_JSON_ARRAY))) continue;
        unsigned all = NC_ANY_TYPE, any = 0;
        for (uint32_t i = 0; i < found->array.count; i++) {
            unsigned branch = types_at((nc_shape){shape.root, &found->array.items[i]}, depth + 1);
            all &= branch, any |= branch;
        }
        types &= kind == 0 ? all : any;
    }
    return types & types_at((nc_shape){shape.root, referred(shape)}, depth + 1);
}

unsigned nc_shape_types(nc_shape shape) { return types_at(shape, 0); }

typedef const nc_json *(*picker)(const nc_json *schema, const void *wanted);

/* The first answer from the schema itself, what it refers to, or one of its branches. */
static const nc_json *pick_from(nc_shape shape, picker pick, const void *wanted, int depth) {
    if (!shape.at || depth > DEEPEST_BRANCH) return NULL;
    const nc_json *found = pick(shape.at, wanted);
    if (!found) found = pick_from((nc_shape){shape.root, referred(shape)}, pick, wanted, depth + 1);
    for (size_t kind = 0; kind < NC_COUNT(combinators); kind++) {
        const nc_json *branches = get_typed(shape.at, combinators[kind], NC_JSON_ARRAY);
        for (uint32_t i = 0; !found && branches && i < branches->array.count; i++)
            found = pick_from((nc_shape){shape.root, &branches->array.items[i]}, pick, wanted, depth + 1);
    }
    return found;
}

static const nc_json *pick_property(const nc_json *schema, const void *key) {
    return nc_json_find(nc_json_get(schema, "properties"), *(const nacre_str *)key);
}

static const nc_json *pick_keyword(const nc_json *schema, const void *keyword) {
    return get_typed(schema, keyword, NC_JSON_OBJECT);
}

static const nc_json *pick_item(const nc_json *schema, const void *wanted) {
    size_t index = *(const size_t *)wanted;
    const nc_json *tuple = get_typed(schema, "prefixItems", NC_JSON_ARRAY);
    if (!tuple) tuple = get_typed(schema, "items", NC_JSON_ARRAY);
    return tuple && index < tuple->array.count ? &tuple->array.items[index] : pick_keyword(schema, "items");
}

nc_shape nc_shape_property(nc_shape shape, nacre_str key) {
    return (nc_shape){shape.root, pick_from(shape, pick_property, &key, 0)};
}

nc_shape nc_shape_other_property(nc_shape shape) {
    return (nc_shape){shape.root, pick_from(shape, pick_keyword, "additionalProperties", 0)};
}

nc_shape nc_shape_item(nc_shape shape, size_t index) {
    return (nc_shape){shape.root, pick_from(shape, pick_item, &index, 0)};
}
