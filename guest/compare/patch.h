/* patch_parse.c reads a patch, patch_hunks.c fits its hunks to a file, and patch.c decides what becomes of the file.
 * Side 0 is the old file and side 1 the new. Line numbers start at 1. */
#ifndef NC_COMPARE_PATCH_H
#define NC_COMPARE_PATCH_H

#include "compare/text.h"

enum { PATCH_TROUBLE = 2 };

typedef enum { PATCH_NONE, PATCH_NORMAL, PATCH_CONTEXT, PATCH_UNIFIED } patch_format;
typedef enum { PATCH_HAS_LINES, PATCH_IS_EMPTY, PATCH_IS_ABSENT } patch_presence;

typedef struct {
    nc_span text;
    bool is_context;
} patch_line;

typedef struct {
    int first; /* of a side with no lines, the line that it comes before */
    NC_LIST(patch_line) lines;
} patch_side;

/* Both sides have the same number of context lines. */
typedef struct {
    patch_side sides[2];
    nc_span function; /* what followed the ranges */
} patch_hunk;

/* The part of a patch that is for one file. */
typedef struct {
    patch_format format;
    char *names[3]; /* the third is from an Index: line; any may be NULL */
    nc_span times[2];
    patch_presence presence[2];
    mode_t modes[2];
    bool is_git, is_rename, is_copy, is_binary;
    int leading_start, body_start; /* indexes of lines */
    int indent;
    bool strips_returns;
    NC_LIST(patch_hunk) hunks;
} patch_section;

typedef struct {
    nc_lines text;
    int at;
    patch_format only_format;
    int strip; /* -1 keeps only a name's last part */
    bool is_binary;
} patch_reader;

/* Reads up to the first hunk. Returns false if there are no more sections. */
bool nc_patch_read_header(patch_reader *in, patch_section *out);
void nc_patch_read_hunks(patch_reader *in, patch_section *section);
_Noreturn void nc_patch_die(const char *format, ...) NC_PRINTF(1);

/* A file that is being patched. */
typedef struct {
    nc_lines input;
    bool ignores_space;
    int from;     /* the side that the input should match */
    int consumed; /* lines of the input that have been dealt with */
    int offset;   /* how far the last hunk was from where it said */
    int growth;   /* lines added, less those removed */
    nc_buffer output;
} patch_target;

int nc_patch_context(const patch_hunk *hunk);
/* Returns the line at which the hunk fits with up to `fuzz` lines of its context ignored, or 0. */
int nc_patch_locate(patch_target *target, const patch_hunk *hunk, int fuzz);
/* Returns false if that would change lines that an earlier hunk has passed. */
bool nc_patch_apply(patch_target *target, const patch_hunk *hunk, int where);
void nc_patch_finish(patch_target *target);
void nc_patch_add_reject(nc_buffer *out, const patch_target *target, const patch_hunk *hunk, patch_format format);

#endif
