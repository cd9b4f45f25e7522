/* JSON Schema 2020-12, with the spellings of draft-07 and OpenAPI. A compiled schema never changes. */
#ifndef NC_GATE_SCHEMA_H
#define NC_GATE_SCHEMA_H

#include "base/document.h"
#include "gate/value.h"

enum {
    NC_TYPE_NULL = 1,
    NC_TYPE_BOOLEAN = 2,
    NC_TYPE_INTEGER = 4,
    NC_TYPE_NUMBER = 8,
    NC_TYPE_STRING = 16,
    NC_TYPE_ARRAY = 32,
    NC_TYPE_OBJECT = 64,
    NC_TYPE_ANY = 127
};
extern const char *const nc_type_names[7];

/* In the order of checking, and grouped by the type that they apply to. */
typedef enum {
    NC_REF,
    NC_DYNAMIC_REF,
    NC_CONST,
    NC_ENUM,
    NC_ALL_OF,
    NC_ANY_OF,
    NC_ONE_OF,
    NC_NOT,
    NC_IF,
    NC_MINIMUM,
    NC_MAXIMUM,
    NC_ABOVE,
    NC_BELOW,
    NC_MULTIPLE_OF,
    NC_MIN_LENGTH,
    NC_MAX_LENGTH,
    NC_PATTERN,
    NC_MIN_ITEMS,
    NC_MAX_ITEMS,
    NC_PREFIX_ITEMS,
    NC_ITEMS,
    NC_CONTAINS,
    NC_UNIQUE,
    NC_UNEVALUATED_ITEMS,
    NC_MIN_PROPERTIES,
    NC_MAX_PROPERTIES,
    NC_REQUIRED,
    NC_PROPERTIES,
    NC_PATTERN_PROPERTIES,
    NC_ADDITIONAL,
    NC_PROPERTY_NAMES,
    NC_DEPENDENCIES,
    NC_UNEVALUATED_PROPERTIES,
    NC_THEN,
    NC_ELSE,
    NC_MIN_CONTAINS,
    NC_MAX_CONTAINS,
    NC_INERT
} nc_keyword_id;

typedef struct nc_schema nc_schema;

typedef struct {
    nc_keyword_id id;
    const char *name;
    const nc_json *value;
    nc_schema **parts; /* its one subschema or target, or one for each item or member; NULL for a list of names */
    struct nc_regex **patterns;
} nc_keyword;

struct nc_schema {
    const nc_json *source;
    nc_keyword *keywords;
    uint32_t count, types;
    bool is_bytes, is_metaschema, has_unevaluated;
    nacre_str uri;              /* of a resource */
    nc_schema *resource, *next; /* `next` lists the document's schemas */
    nc_schema *anchors, *next_anchor;
};

nacre_status nc_schema_compile(const nc_schema **out, nc_arena *arena, nacre_str text, nacre_error *err);
const nc_keyword *nc_schema_keyword(const nc_schema *schema, nc_keyword_id id);
/* Looks for a $dynamicAnchor, and unless `only_dynamic` an $anchor. */
nc_schema *nc_schema_anchor(const nc_schema *resource, nacre_str name, bool only_dynamic, nc_work *work);
/* What the metaschema asks of a value. */
bool nc_schema_is_well_formed(const nc_json *value, nc_work *work);

/* Appends the first fault to `why`, unless that is NULL. */
bool nc_schema_check(const nc_schema *schema, const nc_json *value, nc_buf *why, nc_work *work);
/* Returns true if it added something. A default that breaks its own schema is left out. */
bool nc_schema_fill_defaults(const nc_schema *schema, nc_json *value, nc_work *work);
/* False only if no valid value has anything at that path. The work needs no arena. */
bool nc_schema_admits(const nc_schema *schema, const nacre_str *steps, size_t count, nc_work *work);
/* Returns what `properties` gives for the key, or NULL. */
const nc_schema *nc_schema_property(const nc_schema *schema, nacre_str key, nc_work *work);
/* True if neither `properties` nor `patternProperties` speaks of the key. */
bool nc_schema_is_additional(const nc_schema *schema, nacre_str key, nc_work *work);
/* True if the property is a boolean, or one of a list of values. */
bool nc_schema_lists_choices(const nc_schema *schema, nacre_str key, nc_work *work);
/* Appends a TypeScript type of bounded size. */
void nc_schema_write_type(nc_buf *out, const nc_schema *schema);

#endif
