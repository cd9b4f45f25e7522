/* What WASI's <fcntl.h> leaves out. */
#ifndef NC_POSIX_FCNTL_H
#define NC_POSIX_FCNTL_H

#include_next <fcntl.h>

#undef O_CLOEXEC
#define O_CLOEXEC 0x20000000

#define F_DUPFD 0
#define F_GETLK 5
#define F_SETLK 6
#define F_SETLKW 7
#define F_DUPFD_CLOEXEC 1030
#define F_RDLCK 0
#define F_WRLCK 1
#define F_UNLCK 2

#endif
