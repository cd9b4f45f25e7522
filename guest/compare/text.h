/* A whole file, as lines. */
#ifndef NC_COMPARE_TEXT_H
#define NC_COMPARE_TEXT_H

#include "common/command.h"

/* Each line has its newline, except perhaps the last. */
typedef struct {
    nc_span *lines;
    int count;
} nc_lines;

nc_lines nc_split_lines(nc_span text);

static inline bool nc_has_newline(nc_span line) { return line.len && line.ptr[line.len - 1] == '\n'; }
static inline nc_span nc_without_newline(nc_span line) { return (nc_span){line.ptr, line.len - nc_has_newline(line)}; }
static inline bool nc_same_text(nc_span a, nc_span b) { return a.len == b.len && !memcmp(a.ptr, b.ptr, a.len); }

#endif
