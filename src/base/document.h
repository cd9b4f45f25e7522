/* A JSON document that a person wrote, such as a policy. Its errors name the file, the place and the likely fix. */
#ifndef NC_BASE_DOCUMENT_H
#define NC_BASE_DOCUMENT_H

#include "base/error.h"
#include "base/json.h"

typedef struct {
    nacre_str name; /* the file; if empty, messages give the path of keys but no line */
    nacre_str source;
    nc_json root;
} nc_document;

/* Copies `name` and `source` into the arena, where the document then lives. Every error here is NACRE_ECONFIG. */
nacre_status nc_document_parse(nc_document *out, nc_arena *arena, nacre_str name, nacre_str source, nacre_error *err);

/* Fails with "FILE:LINE:COLUMN: grants[0].where: MESSAGE". `at` is a value inside the document. */
void nc_document_report(const nc_document *document, const nc_json *at, nacre_error *err, const char *format, ...)
    NC_PRINTF(4);
#define nc_document_fail(...) (nc_document_report(__VA_ARGS__), NACRE_ECONFIG)

/* Fails unless `value` has the type. NC_JSON_TRUE stands for either boolean. */
nacre_status nc_document_expect(const nc_document *document, const nc_json *value, nc_json_type type, nacre_error *err);

/* Fails unless `value` is an object with no key but these. */
nacre_status nc_document_keys(const nc_document *document, const nc_json *value, const char *const *keys, size_t count,
                              nacre_error *err);

/* Reads a whole number from 0 to INT64_MAX. */
nacre_status nc_document_count(int64_t *out, const nc_document *document, const nc_json *value, nacre_error *err);

/* Writes `unknown NOUN "word"; ` and then the likely name, or all of them. */
void nc_explain_unknown(nacre_error *err, const char *noun, nacre_str word, const char *const *names, size_t count);

#endif
