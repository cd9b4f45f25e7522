/* What WASI's <sys/stat.h> leaves out. */
#ifndef NC_POSIX_SYS_STAT_H
#define NC_POSIX_SYS_STAT_H

#include_next <sys/stat.h>

int mkfifo(const char *path, mode_t mode);
mode_t umask(mode_t mask);

#endif
