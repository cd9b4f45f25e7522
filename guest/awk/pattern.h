/* Regular expressions, which follow IGNORECASE as it is when they are used. */
#ifndef NC_AWK_PATTERN_H
#define NC_AWK_PATTERN_H

#include "awk/value.h"
#include "regex/regex.h"

struct pattern {
    string *source;
    nc_regex *compiled[2]; /* by ignores_case */
};

/* On failure it returns NULL, with gawk's words for the fault in `error`. */
pattern *try_new_pattern(string *source, const char **error);
pattern *new_pattern(string *source);
/* Accepts NULL. */
void free_pattern(pattern *p);

/* The result lasts until the next call. */
pattern *cached_pattern(value v);
static inline pattern *to_pattern(value v) { return tag_of(v) == TAG_PATTERN ? pointer_of(v) : cached_pattern(v); }

nc_regex *compile_pattern(pattern *p);
static inline nc_regex *regex_of(pattern *p) {
    return p->compiled[ignores_case] ? p->compiled[ignores_case] : compile_pattern(p);
}

/* Finds the first match from `from` on that is not empty. */
bool find_separator(pattern *p, nc_span text, size_t from, nc_regex_span *match);

#endif
