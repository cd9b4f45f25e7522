/* What WASI's <signal.h> leaves out. */
#ifndef NC_POSIX_SIGNAL_H
#define NC_POSIX_SIGNAL_H

#ifndef _WASI_EMULATED_SIGNAL
#define _WASI_EMULATED_SIGNAL
#endif
#include_next <signal.h>

#include <sys/types.h>

int kill(pid_t pid, int number);

#endif
