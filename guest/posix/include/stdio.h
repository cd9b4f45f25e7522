/* What WASI's <stdio.h> leaves out. */
#ifndef NC_POSIX_STDIO_H
#define NC_POSIX_STDIO_H

#include_next <stdio.h>

FILE *popen(const char *command, const char *mode);
int pclose(FILE *stream);

/* The C library's own is marked as deprecated. */
FILE *nc_tmpfile(void);
#define tmpfile nc_tmpfile

#endif
