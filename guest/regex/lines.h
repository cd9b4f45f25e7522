/* What grep, rg and sed need beyond regex.h. */
#ifndef NC_REGEX_LINES_H
#define NC_REGEX_LINES_H

#include "common/buffer.h"
#include "regex/regex.h"

enum {
    NC_REGEX_LINES = 1 << 8,        /* the text is many lines, and each is matched as if it were all the text */
    NC_REGEX_NUL_LINES = 1 << 9,    /* for NC_REGEX_MULTILINE, lines end in NUL */
    NC_REGEX_WORDS = 1 << 10,       /* a match has no word character on either side */
    NC_REGEX_WHOLE_LINES = 1 << 11, /* as if between ^ and $ */
    NC_REGEX_GREP = 1 << 12,        /* accepts stray operators, as grep does */
    NC_REGEX_SED = 1 << 13,         /* refuses them, as sed does */
    NC_REGEX_RUST = 1 << 14,        /* for nc_regex_compile_perl(): ripgrep's dialect */
    NC_REGEX_UNICODE = 1 << 15,     /* for nc_regex_compile_perl(): \w, \d, \s and \b know more than ASCII */
    NC_REGEX_DOTALL = 1 << 16,      /* for nc_regex_compile_perl(): . matches a newline */
    NC_REGEX_SMART_CASE = 1 << 17,  /* for nc_regex_compile_perl(): NC_REGEX_ICASE, unless a literal is a capital */
};

typedef struct {
    const char *error, *warning; /* static, or NULL */
    size_t pattern;              /* which one the error is in */
    size_t start, end;           /* and, for Perl's syntax, where */
} nc_regex_report;

/* Matches what any of the patterns matches. Each numbers its back-references from 1. */
nc_regex *nc_regex_compile_list(const nc_span *patterns, size_t count, unsigned flags, nc_regex_report *report);
/* The same in Perl's syntax, where a match is the leftmost, and of those the first that backtracking would find.
 * It needs $(REGEX_PERL_SOURCES). */
nc_regex *nc_regex_compile_perl(const nc_span *patterns, size_t count, unsigned flags, nc_regex_report *report);

/* Returns the number of the group of that name, or 0. */
size_t nc_regex_group_named(const nc_regex *regex, nc_span name);

/* Finds the first line with a match, which it gives without its delimiter. Every line of `text` has one. */
bool nc_regex_find_line(nc_regex *regex, nc_span *line, nc_span text, char delimiter);

/* The start of the line that holds `at`, which is no earlier than `start`. */
const char *nc_line_start(const char *start, const char *at, char delimiter);

#endif
