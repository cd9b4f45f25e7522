/* Regular expressions for guests: POSIX's with GNU's extensions, and awk's.
 *
 * Patterns and text are UTF-8 and carry their length. NUL is an ordinary character. A byte that is not part of a
 * character matches only itself. A match is the leftmost, and of those the longest. Compiling is cheap, and matching
 * takes linear time unless the pattern has back-references.
 *
 * To use it, add $(REGEX_SOURCES) to NAME_SOURCES in a guest.mk. */
#ifndef NC_REGEX_H
#define NC_REGEX_H

#include <stdbool.h>
#include <stddef.h>

typedef struct nc_regex nc_regex;

/* One dialect, and any of the options. */
enum {
    NC_REGEX_BASIC = 0,    /* sed, expr */
    NC_REGEX_EXTENDED = 1, /* sed -E, [[ =~ ]] */
    NC_REGEX_AWK = 2,   /* extended, with gawk's escapes (\n \t \/ \101 \x41 \u41 \y), also in brackets, and *? +? ?? */
    NC_REGEX_EMACS = 3, /* find -regex: basic, but + and ? are operators, and there are no intervals */
    NC_REGEX_FIXED = 4, /* every character stands for itself */
    NC_REGEX_DIALECTS = 7,

    NC_REGEX_ICASE = 1 << 3,
    NC_REGEX_MULTILINE = 1 << 4, /* ^ and $ also match at a newline, and neither . nor [^a] matches one */
    NC_REGEX_ANCHORED = 1 << 5,  /* a match starts at the start of the text, as for expr */
    NC_REGEX_WHOLE = 1 << 6,     /* a match is all of the text, as for find -regex */
    NC_REGEX_BYTES = 1 << 7,     /* every byte is a character, as under LC_ALL=C */
};

/* Byte offsets into the text. Both are NC_REGEX_UNSET for a group that took no part in the match. */
typedef struct {
    size_t start, end;
} nc_regex_span;
#define NC_REGEX_UNSET ((size_t)-1)

/* On failure, returns NULL and points `error` at GNU's words for it, such as "Unmatched ( or \\(". They are static. */
nc_regex *nc_regex_compile(const char *pattern, size_t size, unsigned flags, const char **error);
/* Accepts NULL. */
void nc_regex_free(nc_regex *regex);

/* The number of parenthesised groups. */
size_t nc_regex_group_count(const nc_regex *regex);

/* Whether there is a match anywhere. It is the fastest question to ask. */
bool nc_regex_test(nc_regex *regex, const char *text, size_t size);

/* Finds the first match that starts at or after `from`. The text before `from` still counts for ^ and \b.
 * spans[0] is the match and spans[n] is group n. Ask for no more than is needed, as groups cost time. */
bool nc_regex_search(nc_regex *regex, const char *text, size_t size, size_t from, nc_regex_span *spans,
                     size_t span_count);

#endif
