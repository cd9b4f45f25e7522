/* JSON as a gate needs it: strict UTF-8, no duplicate keys, bounded depth, numbers kept as written, a position for
 * every value, and parsing that a limit can interrupt. */
#ifndef NC_BASE_JSON_H
#define NC_BASE_JSON_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/meter.h"

enum { NC_JSON_MAX_DEPTH = 256, NC_JSON_MAX_INNER_DEPTH = 240 };

typedef enum {
    NC_JSON_NULL,
    NC_JSON_FALSE,
    NC_JSON_TRUE,
    NC_JSON_NUMBER,
    NC_JSON_STRING,
    NC_JSON_ARRAY,
    NC_JSON_OBJECT
} nc_json_type;

typedef struct nc_json nc_json;
typedef struct nc_json_member nc_json_member;

struct nc_json {
    nc_json_type type;
    uint32_t offset; /* where the value begins in its source */
    union {
        nacre_str text; /* a number as written, or a string's contents; not followed by a NUL */
        struct {
            nc_json *items;
            uint32_t count;
        } array;
        struct {
            nc_json_member *members; /* in source order */
            uint32_t count;
            bool indexed; /* `members` is followed by their indexes in key order */
        } object;
    };
};

struct nc_json_member {
    nacre_str key;
    uint32_t offset; /* of the key */
    nc_json value;
};

typedef struct {
    nc_arena *arena; /* holds the tree, which also points into the source; NULL only checks the syntax */
    nc_meter *meter;
    bool relaxed;  /* allow a BOM, comments and trailing commas */
    bool is_inner; /* it will be read again inside other documents, so leave them some of the depth */
    /* After NACRE_EINVAL: what is wrong, and where. */
    const char *problem;
    size_t problem_offset;
} nc_json_reader;

/* Gives NACRE_EINVAL, NACRE_ENOMEM, or NACRE_ELIMIT if the meter stopped it. Only a tree refuses duplicate keys. */
nacre_status nc_json_parse(nc_json *out, nc_json_reader *reader, nacre_str source);

/* Returns NULL if `object` is NULL, is no object or lacks the key. Large parsed objects take log n comparisons. */
const nc_json *nc_json_find(const nc_json *object, nacre_str key);
static inline const nc_json *nc_json_get(const nc_json *object, const char *key) {
    return nc_json_find(object, nacre_cstr(key));
}

/* For messages: "a string", "null". */
const char *nc_json_type_name(nc_json_type type);

/* Append compact JSON. If the meter stops it, the buffer fails with NACRE_ELIMIT. */
void nc_json_write(nc_buf *out, const nc_json *value, nc_meter *meter);
/* Appends `text` as a JSON string, with U+FFFD for bytes that are not UTF-8. */
void nc_json_write_string(nc_buf *out, nacre_str text);

#endif
