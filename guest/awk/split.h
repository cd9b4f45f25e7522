/* Finding the fields of a text, as far as they are wanted. */
#ifndef NC_AWK_SPLIT_H
#define NC_AWK_SPLIT_H

#include "awk/pattern.h"

typedef enum {
    SPLIT_BLANKS,
    SPLIT_BYTE,
    SPLIT_CHARACTERS,
    SPLIT_REGEX,
    SPLIT_CONTENT, /* FPAT */
    SPLIT_WIDTHS,
    SPLIT_CSV /* a field's quotes are part of its extent */
} split_kind;

#define REST_OF_RECORD UINT32_MAX
typedef struct {
    uint32_t skip, len;
} width;

typedef struct {
    split_kind kind;
    char byte;
    bool splits_lines; /* a newline separates fields too */
    pattern *pattern;
    NC_LIST(width) widths;
} splitter;

typedef struct {
    uint32_t start, len;
} extent;

/* Restart it with `count`, `at` and `is_complete` zeroed. */
typedef struct {
    extent *items;
    size_t count, capacity, at;
    bool is_complete;
} extents;

/* Sets the kind, and the byte, for a value of FS. A pattern is left to the caller. */
void classify_separator(splitter *how, const string *separator, bool is_regex);
/* Goes on until `found` has `wanted` fields or is complete. */
void split_further(extents *found, const splitter *how, nc_span text, size_t wanted);
void reserve_extents(extents *found, size_t count);
/* The value of a field of CSV. */
value unquote_csv(const char *text, size_t len);

#endif
