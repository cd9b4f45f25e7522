/* The environment, the user, the machine and time. */
#define _WASI_EMULATED_PROCESS_CLOCKS
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "posix/internal.h"

enum { SPARE_HEAP = 32 << 10 };

char **__wasilibc_environ;
extern char **environ __attribute__((alias("__wasilibc_environ")));

void nc_load_environment(void) {
    static bool is_loaded;
    int count;
    if (!is_loaded) __wasilibc_environ = nc_startup_strings(&count, NC_STARTUP_ENV);
    is_loaded = true;
}

/* The C library calls this before it reads `environ`. */
void __wasilibc_ensure_environ(void) { nc_load_environment(); }

pid_t getpid(void) { return NC_CALL(NC_SYS_GETPID); }
uid_t getuid(void) { return NC_USER_ID; }
uid_t geteuid(void) { return NC_USER_ID; }
gid_t getgid(void) { return NC_USER_ID; }
gid_t getegid(void) { return NC_USER_ID; }

struct passwd *getpwuid(uid_t id) {
    static struct passwd user = {NC_USER_NAME, "x", NC_USER_ID, NC_USER_ID, "", "/workspace", "/bin/bash"};
    return id == NC_USER_ID ? &user : NULL;
}

struct passwd *getpwnam(const char *name) { return strcmp(name, NC_USER_NAME) == 0 ? getpwuid(NC_USER_ID) : NULL; }

/* Scripts test for "Linux" to choose GNU's options over BSD's, and those are the ones here. */
int uname(struct utsname *out) {
    *out = (struct utsname){"Linux", NC_HOST_NAME, "6.1.0-nacre", "#1 Nacre", "wasm32"};
    return 0;
}

int gethostname(char *out, size_t size) {
    return strlcpy(out, NC_HOST_NAME, size) < size ? 0 : nc_posix_fail(ENAMETOOLONG);
}

/* sleep(), usleep() and nanosleep() call this. */
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= NC_SECOND) return EINVAL;
    int kind = clock == CLOCK_REALTIME ? NC_CLOCK_REAL : NC_CLOCK_MONOTONIC;
    int64_t span = time->tv_sec >= INT64_MAX / NC_SECOND / 2 ? INT64_MAX / 2 : time->tv_sec * NC_SECOND + time->tv_nsec;
    int64_t start = nc_sys(NC_SYS_CLOCK, kind);
    if (flags & TIMER_ABSTIME) span = span > start ? span - start : 0;
    int64_t result = nc_sys(NC_SYS_POLL, 0, span);
    if (result >= 0) return 0;
    span -= nc_sys(NC_SYS_CLOCK, kind) - start;
    if (left) *left = span > 0 ? (struct timespec){span / NC_SECOND, (long)(span % NC_SECOND)} : (struct timespec){0};
    return (int)-result;
}

clock_t clock(void) { return nc_sys(NC_SYS_CLOCK, NC_CLOCK_CPU) / (NC_SECOND / CLOCKS_PER_SEC); }

int getrusage(int who, struct rusage *out) {
    int64_t used = who == RUSAGE_SELF ? nc_sys(NC_SYS_CLOCK, NC_CLOCK_CPU) : 0;
    *out = (struct rusage){.ru_utime = {used / NC_SECOND, used % NC_SECOND / 1000}};
    return 0;
}

/* A process has one thread, so a key is a variable. */
static void *values[16];

int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    static pthread_key_t count;
    (void)destructor;
    if (count == sizeof values / sizeof *values) return EAGAIN;
    *key = count++;
    return 0;
}

void *pthread_getspecific(pthread_key_t key) { return values[key]; }

int pthread_setspecific(pthread_key_t key, const void *value) {
    values[key] = (void *)value;
    return 0;
}

int pthread_once(pthread_once_t *is_done, void (*function)(void)) {
    if (*is_done) return 0;
    *is_done = 1;
    function();
    return 0;
}

void nc_prepare_image(void) {
    void *volatile spare = malloc(SPARE_HEAP);
    free(spare);
}
