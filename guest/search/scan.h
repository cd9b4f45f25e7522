/* Selecting the lines of a stream, with their context: the part that grep and rg share. */
#ifndef NC_SEARCH_SCAN_H
#define NC_SEARCH_SCAN_H

#include "common/command.h"
#include "regex/lines.h"

typedef struct nc_scan nc_scan;

struct nc_scan {
    nc_regex *regex;
    char delimiter;
    bool inverts, numbers_lines;
    bool is_multiline; /* matches may span lines: the input is read whole, and a "line" may be several */
    bool shows_all;    /* every line is context */
    int64_t before, after;
    int64_t most; /* selected lines in each input */

    /* Sees bytes as they are read, and may change them. Returning false ends the scan. May be NULL. */
    bool (*inspect)(nc_scan *scan, char *start, char *end);
    /* Gets each selected or context line, without its delimiter. Returning false ends the scan. May be NULL. */
    bool (*show)(nc_scan *scan, nc_span line, bool is_selected);

    /* For those two, and for the caller afterwards. */
    nc_reader *in;
    int64_t selected;
    uint64_t line_number;
    bool follows_gap; /* the line does not come straight after the last one shown from this input */

    uint64_t passed, shown_end; /* the offsets of in->at and of the end of the last line shown */
    const char *numbered;       /* line_number is that of the line that starts here */
    int64_t owed;               /* lines of trailing context */
    bool has_shown;
};

void nc_scan_input(nc_scan *scan, nc_reader *in);

static inline uint64_t nc_scan_offset(const nc_scan *scan, const char *at) {
    return scan->passed + (at - scan->in->at);
}

/* A NUL marks a file as binary. Returns NULL if there is none. */
char *nc_find_nul(char *at, char *end);
/* Turns each NUL into a newline, so that a binary file's lines stay short. */
void nc_end_lines_at_nul(char *at, const char *end);

/* The offset that follows an empty match at `offset`. */
size_t nc_step_past(nc_span text, size_t offset);
/* NC_REGEX_BYTES if the environment names the C locale, and otherwise 0. */
unsigned nc_locale_flags(void);

typedef NC_LIST(nc_span) nc_patterns;
/* Adds each line of `text`, which is kept. The last needs no newline, but with one it is not followed by an empty one.
 */
void nc_patterns_add_lines(nc_patterns *patterns, nc_span text);
/* Returns the whole file, or NULL with errno set. "-" is standard input. */
char *nc_read_file(size_t *size, const char *path);

#endif
