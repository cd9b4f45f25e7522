/* diff.c reads the options, diff_files.c pairs files up, diff_lines.c and diff_search.c find the changes, and
 * diff_print.c, diff_columns.c and diff_merge.c print them. Side 0 is the old file and side 1 the new. */
#ifndef NC_COMPARE_DIFF_H
#define NC_COMPARE_DIFF_H

#include "compare/text.h"
#include "regex/regex.h"

enum { DIFF_SAME, DIFF_DIFFERENT, DIFF_TROUBLE };
enum { DIFF_OLD, DIFF_NEW, DIFF_UNCHANGED, DIFF_CHANGED };

typedef enum {
    DIFF_UNSET,
    DIFF_NORMAL,
    DIFF_CONTEXT,
    DIFF_UNIFIED,
    DIFF_ED,
    DIFF_RCS,
    DIFF_COLUMNS,
    DIFF_MERGED
} diff_style;
typedef NC_LIST(nc_regex *) diff_patterns;

typedef struct {
    diff_style style;
    int context, horizon, width, tab_size;
    bool ignores_case, ignores_tabs, ignores_trailing_space, ignores_space_change, ignores_space, ignores_blank_lines;
    bool strips_returns, is_text, is_minimal;
    bool is_brief, reports_same, expands_tabs, has_initial_tab, trims_empty_lines, has_color;
    bool is_left_only, hides_common;
    bool is_recursive, keeps_links, ignores_name_case, treats_absent_as_empty[2];
    const char *labels[2], *first_name;
    const char *line_formats[3], *group_formats[4];
    char *switches; /* the options as they were given */
    diff_patterns ignored, functions;
    NC_LIST(const char *) excluded;
} diff_settings;

extern diff_settings nc_diff;

typedef struct {
    const char *name;
    struct stat status;
    bool is_absent;
    nc_span text;
    nc_lines content;
} diff_file;

/* Lines [start, end) of the old file become those of the new. */
typedef struct {
    int start[2], end[2];
    bool is_ignored;
} diff_change;

typedef NC_LIST(diff_change) diff_changes;

/* Returns the exit status. */
int nc_diff_operands(const char *old_name, const char *new_name);

diff_changes nc_diff_lines(const diff_file files[2]);
bool nc_diff_matches(const diff_patterns *patterns, nc_span line);

/* A file's lines as numbers, equal where the lines are. `changed` starts false, and has an item before and after. */
typedef struct {
    const int *ids;
    bool *changed;
    int count;
} diff_sequence;

/* Marks the lines that have to be deleted and inserted. Every id is below `id_count`. */
void nc_diff_search(const diff_sequence sides[2], int id_count);

void nc_diff_print(const diff_file files[2], const diff_changes *changes);
void nc_diff_print_columns(const diff_file files[2], const diff_changes *changes);
void nc_diff_print_merged(const diff_file files[2], const diff_changes *changes);
/* Writes a line, with its tabs expanded if that was asked for. */
void nc_diff_put_text(nc_span line);

typedef enum { DIFF_INK_OLD, DIFF_INK_NEW, DIFF_INK_HEADER, DIFF_INK_RANGE, DIFF_INK_NONE } diff_ink;
void nc_diff_use_ink(diff_ink ink);
/* A name as headers show it: in C's quotes if it has spaces or odd characters. */
void nc_diff_put_name(const char *name);

#endif
