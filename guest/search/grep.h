/* What grep's options ask for, and the searching of one input. */
#ifndef NC_SEARCH_GREP_H
#define NC_SEARCH_GREP_H

#include "search/scan.h"

/* The parts of the output that GREP_COLORS names. */
typedef enum {
    NC_GREP_SELECTED_MATCH,
    NC_GREP_CONTEXT_MATCH,
    NC_GREP_SELECTED_LINE,
    NC_GREP_CONTEXT_LINE,
    NC_GREP_NAME,
    NC_GREP_LINE_NUMBER,
    NC_GREP_OFFSET,
    NC_GREP_SEPARATOR,
    NC_GREP_PARTS
} nc_grep_part;

typedef struct {
    nc_scan scan;
    enum { NC_GREP_LINES, NC_GREP_COUNT, NC_GREP_MATCHING, NC_GREP_NOT_MATCHING, NC_GREP_QUIET } output;
    enum { NC_GREP_BINARY, NC_GREP_TEXT, NC_GREP_WITHOUT_MATCH } binary_files;
    bool shows_names, shows_offsets, shows_only_matches, aligns, ends_names_with_nul, flushes, is_utf8, is_silent;
    const char *group_separator; /* NULL for none */
    bool has_colors, erases, reverses_colors;
    const char *colors[NC_GREP_PARTS];

    bool has_printed, has_selected, has_failed;
    const char *name; /* of the current input */
    bool is_binary, has_hidden_match;
    int number_width;
} nc_grep;

/* Turns colours on, as GREP_COLORS sets them. */
void nc_grep_load_colors(nc_grep *grep);
/* Reports errno, unless messages are off. */
void nc_grep_fail(nc_grep *grep, const char *name);
/* Searches, prints and closes. */
void nc_grep_search(nc_grep *grep, nc_reader *in, const char *name);

#endif
