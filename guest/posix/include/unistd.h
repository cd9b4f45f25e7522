/* What WASI's <unistd.h> leaves out. */
#ifndef NC_POSIX_UNISTD_H
#define NC_POSIX_UNISTD_H

#include_next <unistd.h>

#ifndef _GNU_SOURCE
extern char **environ;
#endif

/* The C library's macro turns one case into a call that is not here. */
#undef lseek

int pipe(int fds[2]);
int pipe2(int fds[2], int flags);
int dup(int fd);
int dup2(int fd, int target);
int execv(const char *path, char *const argv[]);
int execve(const char *path, char *const argv[], char *const envp[]);
int execvp(const char *file, char *const argv[]);
int chown(const char *path, uid_t user, gid_t group);
int lchown(const char *path, uid_t user, gid_t group);
int fchown(int fd, uid_t user, gid_t group);
int fchdir(int fd);
uid_t getuid(void);
uid_t geteuid(void);
gid_t getgid(void);
gid_t getegid(void);

/* The C library's own is marked as deprecated. */
pid_t nc_getpid(void);
#define getpid nc_getpid

#endif
