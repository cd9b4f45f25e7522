/* POSIX over the kernel's system calls. The usual headers work as on Linux (include/ mends the C library's), and this
 * one has what POSIX lacks. There is no fork(), mmap(), setjmp() or thread, and signal handlers run only on raise().
 *
 * A program with a main() of its own is a guest through $(call posix_guest,NAME); see mk/guests.mk. */
#ifndef NC_POSIX_POSIX_H
#define NC_POSIX_POSIX_H

#include <errno.h>
#include <sys/types.h>

#include "runtime/sys.h"

/* The one user, who owns every file. */
enum { NC_USER_ID = 1000 };
#define NC_USER_NAME "user"
#define NC_HOST_NAME "nacre"
#define NC_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* Turns a system call's result into POSIX's: -1, with errno set, on failure. */
static inline int64_t nc_posix_result(int64_t result) {
    if (result >= 0) return result;
    errno = (int)-result;
    return -1;
}

/* Starts a program as execvp() would: along PATH, and through `#!` or sh for a script. Its standard input, output
 * and error are `fds`, where -1 is closed; with NULL it inherits every descriptor not marked close-on-exec.
 * Returns its pid for waitpid(), or -1 with errno set. */
pid_t nc_spawn(char *const argv[], const int fds[3]);
/* Starts `sh -c command` in the same way. */
pid_t nc_spawn_shell(const char *command, const int fds[3]);
/* Waits, and returns the status as a shell gives it: the exit code, or 128 plus the signal. */
int nc_wait_for(pid_t pid);

/* Returns the next executable file called `name` in the folders of `*path`, to be freed, and moves `*path` past it.
 * At the end it returns NULL, with errno EACCES if a file was there but could not be run. */
char *nc_search_path(const char **path, const char *name);

/* For NC_ENTRY_PREPARE: leaves free heap in the image, so that a short command never has to grow its memory. */
void nc_prepare_image(void);

/* Sets `environ`, once. The entries do it, and so does getenv(). */
void nc_load_environment(void);

/* For the name of a temporary file. */
void nc_fill_with_random_letters(char *out, size_t len);

/* "TERM" for 15, or NULL. */
const char *nc_signal_name(int number);
/* Takes "TERM", "sigterm" or "15". Returns -1 for anything else. */
int nc_signal_number(const char *name);

#endif
