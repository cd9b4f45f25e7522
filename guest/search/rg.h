/* What rg's options ask for, and the searching of one input. */
#ifndef NC_SEARCH_RG_H
#define NC_SEARCH_RG_H

#include "search/scan.h"

typedef struct {
    uint64_t matches, matched_lines, searches, searches_with_match, bytes_searched, bytes_printed, nanoseconds;
} nc_rg_stats;

typedef struct {
    nc_scan scan;
    enum {
        NC_RG_LINES,
        NC_RG_JSON,
        NC_RG_COUNT,
        NC_RG_COUNT_MATCHES,
        NC_RG_MATCHING,
        NC_RG_NOT_MATCHING,
        NC_RG_QUIET
    } output;
    bool shows_names, shows_columns, shows_offsets, shows_only_matches, shows_zero, shows_stats, repeats_per_match;
    bool has_headings, has_colors, ends_names_with_nul, trims, previews, flushes, reads_binary, treats_as_text,
        is_silent;
    int64_t max_columns;
    const char *replacement;
    const char *group_separator;     /* NULL for none */
    const char *field_separators[2]; /* for context, and for selected lines */

    nc_rg_stats total, file;
    bool has_selected, has_failed;
    const char *name; /* of the current input */
    bool stops_at_binary;
    int64_t binary_offset;          /* or -1 */
    NC_LIST(nc_regex_span) matches; /* in the text being printed */
    nc_regex_span *groups;          /* of one match: all of them only if there is a replacement */
    size_t group_count;
    nc_buffer out, replaced;
} nc_rg;

/* rg_output.c */
/* Reports errno, unless messages are off. */
void nc_rg_fail(nc_rg *rg, const char *name);
/* Searches, prints and closes. A file that was not named is given up as soon as it proves to be binary. */
void nc_rg_search(nc_rg *rg, nc_reader *in, const char *name, bool is_named);
void nc_rg_print_name(nc_rg *rg, const char *name);
void nc_rg_print_stats(nc_rg *rg, uint64_t nanoseconds);
uint64_t nc_rg_now(void);

/* rg_json.c: these add messages to `out`. */
void nc_rg_json_begin(nc_rg *rg);
void nc_rg_json_lines(nc_rg *rg, nc_span lines, bool is_selected);
void nc_rg_json_end(nc_rg *rg);
void nc_rg_json_summary(nc_rg *rg, uint64_t nanoseconds);

#endif
