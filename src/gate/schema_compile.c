#include "gate/number.h"
#include "gate/regex.h"
#include "gate/schema.h"

const char *const nc_type_names[7] = {"null", "boolean", "integer", "number", "string", "array", "object"};

typedef enum {
    ANY,
    TEXT,
    FLAG,
    NUMBER,
    BOUND,
    DIVISOR,
    COUNT,
    LIST,
    NAMES,
    TYPES,
    ONE,
    ONE_OR_MANY,
    MANY,
    MAP,
    NEEDS
} shape;

static const struct {
    const char *name;
    nc_keyword_id id;
    shape shape;
} known[] = {
    {"type", NC_INERT, TYPES},
    {"properties", NC_PROPERTIES, MAP},
    {"required", NC_REQUIRED, NAMES},
    {"items", NC_ITEMS, ONE_OR_MANY},
    {"$ref", NC_REF, TEXT},
    {"$dynamicRef", NC_DYNAMIC_REF, TEXT},
    {"const", NC_CONST, ANY},
    {"enum", NC_ENUM, LIST},
    {"allOf", NC_ALL_OF, MANY},
    {"anyOf", NC_ANY_OF, MANY},
    {"oneOf", NC_ONE_OF, MANY},
    {"not", NC_NOT, ONE},
    {"if", NC_IF, ONE},
    {"then", NC_THEN, ONE},
    {"else", NC_ELSE, ONE},
    {"minimum", NC_MINIMUM, NUMBER},
    {"maximum", NC_MAXIMUM, NUMBER},
    {"exclusiveMinimum", NC_ABOVE, BOUND},
    {"exclusiveMaximum", NC_BELOW, BOUND},
    {"multipleOf", NC_MULTIPLE_OF, DIVISOR},
    {"minLength", NC_MIN_LENGTH, COUNT},
    {"maxLength", NC_MAX_LENGTH, COUNT},
    {"pattern", NC_PATTERN, TEXT},
    {"minItems", NC_MIN_ITEMS, COUNT},
    {"maxItems", NC_MAX_ITEMS, COUNT},
    {"prefixItems", NC_PREFIX_ITEMS, MANY},
    {"additionalItems", NC_ITEMS, ONE},
    {"contains", NC_CONTAINS, ONE},
    {"minContains", NC_MIN_CONTAINS, COUNT},
    {"maxContains", NC_MAX_CONTAINS, COUNT},
    {"uniqueItems", NC_UNIQUE, FLAG},
    {"unevaluatedItems", NC_UNEVALUATED_ITEMS, ONE},
    {"minProperties", NC_MIN_PROPERTIES, COUNT},
    {"maxProperties", NC_MAX_PROPERTIES, COUNT},
    {"patternProperties", NC_PATTERN_PROPERTIES, MAP},
    {"additionalProperties", NC_ADDITIONAL, ONE},
    {"propertyNames", NC_PROPERTY_NAMES, ONE},
    {"dependencies", NC_DEPENDENCIES, NEEDS},
    {"dependentRequired", NC_DEPENDENCIES, NEEDS},
    {"dependentSchemas", NC_DEPENDENCIES, MAP},
    {"unevaluatedProperties", NC_UNEVALUATED_PROPERTIES, ONE},
    {"$defs", NC_INERT, MAP},
    {"definitions", NC_INERT, MAP},
    {"$id", NC_INERT, TEXT},
    {"$anchor", NC_INERT, TEXT},
    {"$dynamicAnchor", NC_INERT, TEXT},
    {"$schema", NC_INERT, TEXT},
};

typedef struct {
    nc_work work;
    nc_document *document;
    nc_schema *last, **by_offset; /* the second is made when a reference needs it */
    nacre_error *err;
    nacre_status status;
} compiler;

#define fail(c, at, ...) \
    ((c)->status = (c)->status ? (c)->status : nc_document_fail((c)->document, at, (c)->err, __VA_ARGS__))

static bool is_going(const compiler *c) { return c->status == NACRE_OK && !c->work.halt; }

static void *make(compiler *c, size_t count, size_t size) {
    void *items = nc_arena_alloc(c->work.arena, count, size);
    if (!items) nc_work_halt(&c->work, NC_HALT_MEMORY);
    return items;
}

static size_t find_known(nacre_str key) {
    size_t row = 0;
    while (row < NC_COUNT(known) && !(key.len && key.ptr[0] == known[row].name[0] && nc_str_is(key, known[row].name)))
        row++;
    return row;
}

/* Returns 0 if the value names no type. */
static uint32_t read_types(const nc_json *value, nc_work *work) {
    uint32_t types = 0;
    for (uint32_t i = 0; value->type == NC_JSON_STRING && i < NC_COUNT(nc_type_names); i++)
        if (nc_str_is(value->text, nc_type_names[i])) return 1U << i;
    for (uint32_t i = 0; value->type == NC_JSON_ARRAY && i < value->array.count; i++) {
        uint32_t type = value->array.items[i].type == NC_JSON_STRING ? read_types(&value->array.items[i], work) : 0;
        if (!type || !nc_work_spend(work, 8)) return 0;
        types |= type;
    }
    return types;
}

static bool is_names(const nc_json *value, nc_work *work) {
    for (uint32_t i = 0; i < nc_value_size(value); i++)
        if (!nc_work_spend(work, 1) || nc_value_child(value, i)->type != NC_JSON_STRING) return false;
    return value->type == NC_JSON_ARRAY;
}

/* Returns what was expected instead, or NULL. Subschemas are not looked at. */
static const char *misshapen(shape wanted, const nc_json *value, nc_work *work) {
    bool is_number = value->type == NC_JSON_NUMBER, is_list = value->type == NC_JSON_ARRAY;
    nc_number n = is_number ? nc_number_read(value->text) : (nc_number){.negative = true};
    switch (wanted) {
    case TEXT: return value->type == NC_JSON_STRING ? NULL : "a string";
    case FLAG: return nc_value_is_boolean(value) ? NULL : "true or false";
    case NUMBER: return is_number ? NULL : "a number";
    case BOUND: return is_number || nc_value_is_boolean(value) ? NULL : "a number";
    case DIVISOR:
        return !n.negative && n.count && n.count <= NC_DIVISOR_MAX_DIGITS
                   ? NULL
                   : "a number above zero, with at most 18 digits";
    case COUNT: return !n.negative && n.exponent >= 0 ? NULL : "a whole number, zero or more";
    case LIST: return is_list ? NULL : "a list";
    case NAMES: return is_names(value, work) ? NULL : "a list of property names";
    case TYPES:
        return read_types(value, work) ? NULL : "null, boolean, integer, number, string, array or object, in quotes";
    case MANY: return is_list && value->array.count ? NULL : "a list of one or more schemas";
    case MAP:
    case NEEDS: return value->type == NC_JSON_OBJECT ? NULL : "an object";
    default: return NULL;
    }
}

static bool holds_one(shape form, const nc_json *value) {
    return form == ONE || (form == ONE_OR_MANY && value->type != NC_JSON_ARRAY);
}

bool nc_schema_is_well_formed(const nc_json *value, nc_work *work) {
    if (value->type != NC_JSON_OBJECT) return nc_value_is_boolean(value);
    for (const nc_json_member *m = value->object.members; m < value->object.members + value->object.count; m++) {
        size_t row = find_known(m->key);
        if (!nc_work_spend(work, NC_COUNT(known))) return false;
        if (row == NC_COUNT(known)) continue;
        shape form = known[row].shape;
        bool is_one = holds_one(form, &m->value);
        if (misshapen(form, &m->value, work) || (is_one && !nc_schema_is_well_formed(&m->value, work))) return false;
        for (uint32_t i = 0; form > ONE && !is_one && i < nc_value_size(&m->value); i++) {
            const nc_json *part = nc_value_child(&m->value, i);
            if (!nc_work_spend(work, 4)) return false;
            if (!nc_schema_is_well_formed(part, work) && !(form == NEEDS && is_names(part, work))) return false;
        }
    }
    return true;
}

static nacre_str text_of(const nc_json *object, const char *key) {
    const nc_json *value = nc_json_get(object, key);
    return value && value->type == NC_JSON_STRING ? value->text : (nacre_str){0};
}

static bool is_set(const nc_json *object, const char *key) {
    const nc_json *value = nc_json_get(object, key);
    return value && value->type == NC_JSON_TRUE;
}

static size_t span_before(nacre_str text, size_t at, const char *stops) {
    while (at < text.len && !strchr(stops, text.ptr[at])) at++;
    return at;
}

/* RFC 3986, with dot segments only at the start of the reference. The fragment is dropped. */
static nacre_str resolve_uri(compiler *c, nacre_str base, nacre_str uri) {
    uri.len = span_before(uri, 0, "#");
    if (!uri.ptr || uri.len == 0) return base;
    size_t stop = span_before(uri, 0, ":/?"), scheme = span_before(base, 0, ":/"), root = 0;
    if (stop < uri.len && uri.ptr[stop] == ':') return uri;
    if (nc_str_starts(nc_str_from(base, scheme), NC_LIT("://"))) root = span_before(base, scheme + 3, "/");
    size_t kept = uri.ptr[0] == '/' ? root : base.len;
    for (bool climbs = true; climbs || nc_str_starts(uri, NC_LIT("./"));) {
        while (kept > root && base.ptr[kept - 1] != '/') kept--;
        if (nc_str_starts(uri, NC_LIT("./"))) uri = nc_str_from(uri, 2);
        if ((climbs = nc_str_starts(uri, NC_LIT("../")))) uri = nc_str_from(uri, 3);
        kept -= climbs && kept > root + 1;
    }
    bool needs_slash = root && kept == root && !nc_str_starts(uri, NC_LIT("/"));
    char *joined = make(c, kept + 1 + uri.len, 1);
    if (!joined) return base;
    memcpy(joined, base.ptr, kept);
    joined[kept] = '/';
    memcpy(joined + kept + needs_slash, uri.ptr, uri.len);
    return (nacre_str){joined, kept + needs_slash + uri.len};
}

static nc_schema *compile(compiler *c, const nc_json *source, nc_schema *resource);

static void compile_pattern(compiler *c, nc_regex **out, nacre_str text, const nc_json *at) {
    const char *problem = nc_regex_compile(out, text, &c->work);
    if (problem) fail(c, at, "the pattern \"%.*s\" cannot be used: %s", NC_FMT(text), problem);
}

static void compile_parts(compiler *c, nc_keyword *k, shape form, nc_schema *resource) {
    bool is_one = form < ONE || holds_one(form, k->value);
    uint32_t count = is_one ? 1 : nc_value_size(k->value);
    if (form >= ONE || k->id <= NC_DYNAMIC_REF) k->parts = (nc_schema **)make(c, count, sizeof *k->parts);
    if (k->id == NC_PATTERN || k->id == NC_PATTERN_PROPERTIES)
        k->patterns = (nc_regex **)make(c, count, sizeof *k->patterns);
    for (uint32_t i = 0; i < count && is_going(c); i++) {
        const nc_json *part = is_one ? k->value : nc_value_child(k->value, i);
        if (k->patterns)
            compile_pattern(c, &k->patterns[i], is_one ? part->text : k->value->object.members[i].key, part);
        if (k->parts && form >= ONE && !(form == NEEDS && is_names(part, &c->work)))
            k->parts[i] = compile(c, part, resource);
    }
}

/* Maps older spellings to today's. */
static nc_keyword_id modern_id(size_t row, const nc_json *source, const nc_json *value) {
    nc_keyword_id id = known[row].id;
    if (id == NC_MINIMUM && is_set(source, "exclusiveMinimum")) return NC_ABOVE;
    if (id == NC_MAXIMUM && is_set(source, "exclusiveMaximum")) return NC_BELOW;
    if (known[row].shape == BOUND && value->type != NC_JSON_NUMBER) return NC_INERT;
    if (id != NC_ITEMS) return id;
    const nc_json *items = nc_json_get(source, "items");
    bool is_tuple = items && items->type == NC_JSON_ARRAY;
    return value == items ? (is_tuple ? NC_PREFIX_ITEMS : id) : (is_tuple ? id : NC_INERT);
}

static void add_keyword(compiler *c, nc_schema *schema, const nc_json_member *member) {
    size_t row = find_known(member->key);
    if (nc_str_is(member->key, "$recursiveRef")) fail(c, &member->value, "this is not supported; use $dynamicRef");
    if (row == NC_COUNT(known)) return;
    const char *expected = misshapen(known[row].shape, &member->value, &c->work);
    if (expected) {
        fail(c, &member->value, "expected %s", expected);
        return;
    }
    if (known[row].shape == TYPES)
        schema->types = read_types(&member->value, &c->work) | (is_set(schema->source, "nullable") ? NC_TYPE_NULL : 0);
    nc_keyword keyword = {modern_id(row, schema->source, &member->value), known[row].name, &member->value};
    if (keyword.id == NC_PREFIX_ITEMS && nc_schema_keyword(schema, NC_PREFIX_ITEMS))
        fail(c, &member->value, "\"prefixItems\" and a list in \"items\" mean the same; keep one");
    compile_parts(c, &keyword, known[row].shape, schema->resource);
    if (keyword.id == NC_INERT) return;
    schema->has_unevaluated |= keyword.id == NC_UNEVALUATED_ITEMS || keyword.id == NC_UNEVALUATED_PROPERTIES;
    uint32_t at = schema->count++;
    for (; at > 0 && schema->keywords[at - 1].id > keyword.id; at--) schema->keywords[at] = schema->keywords[at - 1];
    schema->keywords[at] = keyword;
}

static bool is_standard(nacre_str uri) {
    return nc_str_starts(uri, NC_LIT("https://json-schema.org/")) ||
           nc_str_starts(uri, NC_LIT("http://json-schema.org/")) ||
           nc_str_starts(uri, NC_LIT("https://spec.openapis.org/"));
}

static void identify(compiler *c, nc_schema *schema, nc_schema *resource) {
    const nc_json *source = schema->source;
    nacre_str id = text_of(source, "$id"), dialect = text_of(source, "$schema");
    if (dialect.ptr && !is_standard(dialect))
        fail(c, source, "$schema names a custom dialect, which cannot be checked; remove it");
    schema->resource = resource && span_before(id, 0, "#") == 0 ? resource : schema;
    if (schema->resource == schema) schema->uri = resolve_uri(c, resource ? resource->uri : NC_LIT(""), id);
    if (!text_of(source, "$anchor").ptr && !text_of(source, "$dynamicAnchor").ptr && !nc_str_starts(id, NC_LIT("#")))
        return;
    schema->next_anchor = schema->resource->anchors;
    schema->resource->anchors = schema;
}

static nc_schema *compile(compiler *c, const nc_json *source, nc_schema *resource) {
    if (c->by_offset && c->by_offset[source->offset / 2]) return c->by_offset[source->offset / 2];
    if (source->type != NC_JSON_OBJECT && !nc_value_is_boolean(source))
        fail(c, source, "expected a schema, such as {\"type\": \"string\"}");
    nc_schema *schema = make(c, 1, sizeof *schema);
    nc_keyword *keywords = make(c, nc_value_size(source), sizeof *keywords);
    if (!schema || !keywords || !is_going(c)) return NULL;
    *schema = (nc_schema){source, keywords, .types = source->type == NC_JSON_FALSE ? 0 : NC_TYPE_ANY};
    schema->is_bytes =
        nc_str_is(text_of(source, "contentEncoding"), "base64") || nc_str_is(text_of(source, "format"), "binary");
    if (c->last) c->last->next = schema;
    if (c->by_offset) c->by_offset[source->offset / 2] = schema;
    c->last = schema;
    identify(c, schema, resource);
    for (uint32_t i = 0; i < nc_value_size(source) && is_going(c); i++)
        add_keyword(c, schema, &source->object.members[i]);
    return schema;
}

nc_schema *nc_schema_anchor(const nc_schema *resource, nacre_str name, bool only_dynamic, nc_work *work) {
    for (nc_schema *schema = resource->anchors; schema && name.len && nc_work_spend(work, 16);
         schema = schema->next_anchor) {
        if (nc_str_eq(text_of(schema->source, "$dynamicAnchor"), name)) return schema;
        nacre_str id = text_of(schema->source, "$id");
        bool is_old_anchor = nc_str_starts(id, NC_LIT("#")) && nc_str_eq(nc_str_from(id, 1), name);
        if (!only_dynamic && (is_old_anchor || nc_str_eq(text_of(schema->source, "$anchor"), name))) return schema;
    }
    return NULL;
}

static int hex_value(char digit) { return (digit & 15) + (digit > '9' ? 9 : 0); }

static nc_schema *follow_pointer(compiler *c, nc_schema *resource, nacre_str pointer) {
    char *text = make(c, pointer.len, 1);
    nacre_str rest = {text, 0}, step;
    for (size_t i = 1; text && i < pointer.len; i++) {
        bool is_escape = pointer.ptr[i] == '%' && i + 2 < pointer.len;
        text[rest.len++] =
            is_escape ? (char)(hex_value(pointer.ptr[i + 1]) << 4 | hex_value(pointer.ptr[i + 2])) : pointer.ptr[i];
        i += is_escape ? 2 : 0;
    }
    const nc_json *target = text ? resource->source : NULL;
    while (target && nc_str_split(&step, &rest, '/'))
        target = nc_pointer_unescape((char *)step.ptr, &step.len) ? nc_value_step(target, step, &c->work) : NULL;
    return target ? compile(c, target, resource) : NULL;
}

static nc_schema *find_target(compiler *c, nc_schema *root, nc_schema *from, nacre_str reference) {
    static const nc_json anything = {.type = NC_JSON_TRUE};
    nacre_str uri = resolve_uri(c, from->uri, reference);
    nacre_str fragment = nc_str_from(reference, NC_MIN(span_before(reference, 0, "#") + 1, reference.len));
    nc_schema *resource = nc_str_eq(uri, from->uri) ? from : root;
    while (resource && !(resource->resource == resource && nc_str_eq(resource->uri, uri))) resource = resource->next;
    if (!resource && !fragment.len &&
        (nc_str_is(uri, "https://json-schema.org/draft/2020-12/schema") ||
         nc_str_is(uri, "http://json-schema.org/draft-07/schema"))) {
        resource = make(c, 1, sizeof *resource);
        if (resource)
            *resource = (nc_schema){&anything, .types = NC_TYPE_ANY, .is_metaschema = true, .resource = resource};
    }
    if (!resource || fragment.len == 0) return resource;
    return fragment.ptr[0] == '/' ? follow_pointer(c, resource, fragment)
                                  : nc_schema_anchor(resource, fragment, false, &c->work);
}

static void resolve(compiler *c, nc_schema *root, nc_schema *schema, nc_keyword *reference) {
    if (!c->by_offset) {
        c->by_offset = (nc_schema **)nc_work_alloc(&c->work, (c->document->source.len / 2 + 1) * sizeof *c->by_offset);
        if (!c->by_offset) return;
        for (nc_schema *each = root; each; each = each->next) c->by_offset[each->source->offset / 2] = each;
    }
    reference->parts[0] = find_target(c, root, schema->resource, reference->value->text);
    if (!reference->parts[0])
        fail(c, reference->value, "\"%.*s\" is not in this schema, and nothing is fetched; put it in $defs",
             NC_FMT(reference->value->text));
}

nacre_status nc_schema_compile(const nc_schema **out, nc_arena *arena, nacre_str text, nacre_error *err) {
    compiler c = {.work.arena = arena, .document = nc_arena_take(arena, sizeof(nc_document)), .err = err};
    if (!c.document) return nc_out_of_memory(err);
    if ((c.status = nc_document_parse(c.document, arena, NC_LIT(""), text, err)) != NACRE_OK) return c.status;
    nc_schema *root = compile(&c, &c.document->root, NULL);
    for (nc_schema *schema = root; schema && is_going(&c); schema = schema->next)
        for (uint32_t i = 0; i < schema->count && schema->keywords[i].id <= NC_DYNAMIC_REF; i++)
            resolve(&c, root, schema, &schema->keywords[i]);
    nc_work_free(&c.work, (void *)c.by_offset);
    *out = root;
    return c.work.halt ? nc_out_of_memory(err) : c.status;
}

const nc_keyword *nc_schema_keyword(const nc_schema *schema, nc_keyword_id id) {
    for (uint32_t i = 0; i < schema->count; i++)
        if (schema->keywords[i].id == id) return &schema->keywords[i];
    return NULL;
}
