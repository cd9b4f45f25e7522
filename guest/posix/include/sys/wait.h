/* WASI has no <sys/wait.h>. */
#ifndef NC_POSIX_SYS_WAIT_H
#define NC_POSIX_SYS_WAIT_H

#include <stdlib.h>
#include <sys/types.h>

#ifndef WEXITSTATUS
#define WNOHANG 1
#define WEXITSTATUS(status) (((status) >> 8) & 0xFF)
#define WTERMSIG(status) ((status) & 0x7F)
#define WIFEXITED(status) (!WTERMSIG(status))
#define WIFSIGNALED(status) (WTERMSIG(status) != 0)
#define WIFSTOPPED(status) 0
#define WSTOPSIG(status) 0
#define WCOREDUMP(status) 0
#endif

pid_t wait(int *status);
pid_t waitpid(pid_t pid, int *status, int options);

#endif
