/* Reads a line from the terminal, with the usual Emacs keys and a history. */
#ifndef NC_CLI_EDITOR_H
#define NC_CLI_EDITOR_H

#include "base/buf.h"

enum { NC_HISTORY_MAX = 1000 };

/* Zeroed, it is ready. The history is never written to a file, since lines may hold secrets. */
typedef struct {
    nc_buf history[NC_HISTORY_MAX]; /* oldest first */
    size_t history_count;
} nc_editor;

typedef enum { NC_LINE_READ, NC_LINE_INTERRUPTED, NC_LINE_END } nc_line_outcome;

/* Appends the line, without its newline. */
nc_line_outcome nc_editor_read(nc_buf *out, nc_editor *editor, const char *prompt);
void nc_editor_dispose(nc_editor *editor);

#endif
