/* The files that Nacre keeps for its user, which several processes may use at once. */
#ifndef NC_TOOLS_STATE_H
#define NC_TOOLS_STATE_H

#include "base/buf.h"

/* Appends the path of a file in $NACRE_HOME, or else $XDG_STATE_HOME/nacre or ~/.local/state/nacre. */
nacre_status nc_state_path(nc_buf *out, const char *name, nacre_error *err);

/* Takes flock() on the descriptor. Returns false, with errno set, if it cannot within a few seconds. */
bool nc_state_lock(int fd, int operation);
/* Writes it all, waiting as long for a pipe to take more. Returns false with errno set. */
bool nc_state_write(int fd, nacre_str data);

/* Locks the file's folder, which is made with mode 0700 if need be, against others who would change the file. Closing
 * `*folder` ends that. */
nacre_status nc_state_begin(int *folder, const char *path, nacre_error *err);
/* Under that lock: replaces the file, with mode 0600, so that a reader or a crash finds the old or the new. */
nacre_status nc_state_replace(int folder, const char *path, nacre_str data, nacre_error *err);

#endif
