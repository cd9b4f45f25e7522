/* Conditions on arguments, in three-valued logic. */
#ifndef NC_GATE_WHERE_H
#define NC_GATE_WHERE_H

#include "base/document.h"
#include "gate/location.h"
#include "gate/work.h"

/* What reading a part of a policy needs. What is read lives in the arena and points into the document. */
typedef struct {
    nc_arena *arena;
    const nc_document *document;
    nacre_error *err;
} nc_loader;

#define nc_loader_fail(loader, at, ...) nc_document_fail((loader)->document, at, (loader)->err, __VA_ARGS__)

/* Reads a whole number from 0 to INT64_MAX, however it is written. */
nacre_status nc_count_load(int64_t *out, const nc_loader *loader, const nc_json *value);
nacre_status nc_pattern_load(nacre_str *out, const nc_loader *loader, const nc_json *value);

/* Names an argument, or something inside one. */
typedef struct {
    nacre_str text, *steps;
    size_t count;
} nc_path;

/* Reads the member's key, which is "a.b.0" or a JSON Pointer. */
nacre_status nc_path_load(nc_path *out, const nc_loader *loader, const nc_json_member *member);
/* Returns NULL if the argument is missing. */
const nc_json *nc_path_find(const nc_path *path, const nc_json *args, nc_work *work);

typedef enum {
    NC_TEST_EQ,
    NC_TEST_NE,
    NC_TEST_LT,
    NC_TEST_LE,
    NC_TEST_GT,
    NC_TEST_GE,
    NC_TEST_IN,
    NC_TEST_NOT_IN,
    NC_TEST_STARTS_WITH,
    NC_TEST_ENDS_WITH,
    NC_TEST_CONTAINS,
    NC_TEST_EXISTS,
    NC_TEST_HOST,
    NC_TEST_UNDER,
    NC_TEST_EACH,      /* its parts are tests */
    NC_WHERE_ARGUMENT, /* so are these */
    NC_WHERE_ALL,      /* a `where` object; its parts are arguments and the next two */
    NC_WHERE_NOT,      /* the same, negated */
    NC_WHERE_ANY       /* its parts are `where` objects */
} nc_where_kind;

typedef struct nc_where {
    nc_where_kind kind;
    uint32_t count;
    struct nc_where *parts;
    const nc_json *operand;
    nc_path path;
} nc_where;

/* `where` may be NULL, which always holds. */
nacre_status nc_where_load(nc_where *out, const nc_loader *loader, const nc_json *where);
nc_truth nc_where_test(const nc_where *where, const nc_json *args, nc_work *work);
/* Tests a call as it is, and then with each secret that its headers name as its `auth`. Returns the first of those that
 * does not give `truth`, or NULL. */
const nc_json *nc_where_find_other(const nc_where *where, const nc_json *args, nc_truth truth, nc_work *work);
/* For a `where` that does not hold: how many of its members do not, and what to change. */
size_t nc_where_count_misses(const nc_where *where, const nc_json *args, nc_work *work);
void nc_where_explain(nc_buf *out, const nc_where *where, const nc_json *args, nc_work *work);

#endif
