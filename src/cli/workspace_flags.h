/* The options that are a workspace's settings, for nacre workspace and for --workspace. */
#ifndef NC_CLI_WORKSPACE_FLAGS_H
#define NC_CLI_WORKSPACE_FLAGS_H

#include "base/buf.h"

enum { NC_WORKSPACE_FLAG_COUNT = 11 };

/* Zeroed, none has been given. */
typedef struct {
    nc_buf values[NC_WORKSPACE_FLAG_COUNT]; /* as JSON */
    const char *first;                      /* the name of the first that was given */
} nc_workspace_flags;

/* If the next word is one of them, reads it and its value, moves past both, and returns true. `allowed` is the names
 * that may be given, each followed by a space, or NULL for all. After a mistake it has set the exit status. */
bool nc_workspace_flag_read(int *status, nc_workspace_flags *flags, char ***words, const char *allowed);
/* Appends the settings, with that `publish` unless one was given. */
void nc_workspace_flags_write(nc_buf *out, const nc_workspace_flags *flags, const char *publish);
void nc_workspace_flags_help(nc_buf *out);
void nc_workspace_flags_dispose(nc_workspace_flags *flags);

#endif
