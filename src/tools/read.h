/* Reading a host file whole. It may be a pipe. */
#ifndef NC_TOOLS_READ_H
#define NC_TOOLS_READ_H

#include "base/buf.h"

/* Both append, up to the buffer's ceiling. `name` is for messages. */
nacre_status nc_read_all(nc_buf *out, int fd, const char *name, nacre_error *err);
nacre_status nc_read_file(nc_buf *out, const char *path, nacre_error *err);

#endif
