/* What WASI's <stdlib.h> leaves out. */
#ifndef NC_POSIX_STDLIB_H
#define NC_POSIX_STDLIB_H

#include_next <stdlib.h>

int mkstemp(char *template_);
int mkstemps(char *template_, int suffix_len);
char *mkdtemp(char *template_);

#endif
