/* posix_spawn() cannot close descriptors or change folder in the oldest glibc that we support, and fork() would copy
 * the page tables of every sandbox. So the child shares our memory until it execs, and calls only the kernel. */
#include "tools/program.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The sanitizers do not know the child's stack. */
#define IN_CHILD __attribute__((no_sanitize("address", "undefined")))

enum { CLOSE_RANGE = 436, CHILD_STACK = 1 << 16, STREAMS = 3 };

typedef struct {
    const nc_program *program;
    const char *path;
    const int *streams;
    pid_t parent;
    int error;
} launch;

/* Returns 0 or an errno. */
static int try_file(char path[PATH_MAX], nacre_str folder, const char *name) {
    struct stat info;
    if (snprintf(path, PATH_MAX, "%.*s%s%s", (int)folder.len, folder.ptr, folder.len ? "/" : "", name) >= PATH_MAX)
        return ENAMETOOLONG;
    if (stat(path, &info) != 0) return errno;
    if (S_ISDIR(info.st_mode)) return EISDIR;
    return access(path, X_OK) == 0 ? 0 : errno;
}

static nacre_status search_path(char path[PATH_MAX], const nc_program *program, nacre_error *err) {
    const char *name = program->argv[0];
    nacre_str rest = {0};
    for (const char **variable = program->env; *variable; variable++)
        if (nc_str_starts(nacre_cstr(*variable), NC_LIT("PATH="))) rest = nacre_cstr(*variable + strlen("PATH="));
    /* A relative entry could name a folder that scripts can write to. */
    for (nacre_str folder; nc_str_split(&folder, &rest, ':');)
        if (nc_str_starts(folder, NC_LIT("/")) && try_file(path, folder, name) == 0) return NACRE_OK;
    if (try_file(path, nacre_cstr(program->folder), name) == 0)
        return nc_fail(err, NACRE_ENOTFOUND, "no program \"%s\" is in PATH; did you mean \"./%s\"?", name, name);
    return nc_fail(err, NACRE_ENOTFOUND, "no program \"%s\" is in PATH; %s", name,
                   strchr(name, ' ') ? "no shell is used, so give each argument as an item of its own"
                                     : "install it, or give its path");
}

nacre_status nc_program_find(char path[PATH_MAX], const nc_program *program, nacre_error *err) {
    const char *name = program->argv[0];
    if (!strchr(name, '/')) return search_path(path, program, err);
    int error = try_file(path, nacre_cstr(name[0] == '/' ? "" : program->folder), name);
    if (!error) return NACRE_OK;
    const char *fix = error == EACCES ? "; make it executable" : "";
    if (error == ENOENT && name[0] != '/') fix = "; relative paths start at the configuration file";
    return nc_fail(err, NACRE_ENOTFOUND, "cannot run \"%s\": %s%s", name, strerror(error), fix);
}

/* For kernels before 5.9. */
IN_CHILD static bool close_listed_descriptors(void) {
    _Alignas(struct dirent64) char entries[2048];
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    long size = -1;
    while (folder >= 0 && (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(void *)(entries + at))->d_reclen) {
            int fd = 0;
            for (const char *digit = entries + at + offsetof(struct dirent64, d_name); *digit >= '0'; digit++)
                fd = fd * 10 + (*digit - '0');
            if (fd >= STREAMS && fd != folder) close(fd);
        }
    }
    return size == 0;
}

IN_CHILD static bool set_descriptors(const int streams[STREAMS]) {
    int moved[STREAMS]; /* If the host has closed its own streams, ours may have each other's numbers. */
    for (int fd = 0; fd < STREAMS; fd++)
        if ((moved[fd] = fcntl(streams[fd], F_DUPFD, STREAMS)) < 0) return false;
    for (int fd = 0; fd < STREAMS; fd++)
        if (dup2(moved[fd], fd) < 0) return false;
    return syscall(CLOSE_RANGE, STREAMS, ~0U, 0) == 0 || close_listed_descriptors();
}

/* Handlers go first: one that ran here would run on the parent's memory. All zeroes are SIG_DFL and the empty set. */
IN_CHILD static void reset_signals(void) {
    static const uint64_t zeroes[4];
    for (int number = 1; number < NSIG; number++) syscall(SYS_rt_sigaction, number, zeroes, NULL, sizeof *zeroes);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, zeroes, NULL, sizeof *zeroes);
}

IN_CHILD static int become_program(void *argument) {
    launch *plan = argument;
    if (setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == plan->parent &&
        chdir(plan->program->folder) == 0 && set_descriptors(plan->streams)) {
        reset_signals();
        execve(plan->path, (char *const *)plan->program->argv, (char *const *)plan->program->env);
    }
    plan->error = errno;
    return 1;
}

nacre_status nc_program_start(pid_t *out, const nc_program *program, const int streams[3], nacre_error *err) {
    char path[PATH_MAX];
    nacre_status status = nc_program_find(path, program, err);
    if (status != NACRE_OK) return status;
    _Alignas(16) char stack[CHILD_STACK];
    launch plan = {program, path, streams, getpid()};
    *out = clone(become_program, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &plan);
    int error = *out < 0 ? errno : plan.error;
    if (!error) return NACRE_OK;
    if (*out > 0) waitpid(*out, NULL, 0);
    return nc_fail(err, NACRE_ESYSTEM, "cannot run \"%s\": %s%s", program->argv[0], strerror(error),
                   error == ENOEXEC || error == ENOENT ? "; check its #! line" : "");
}
