/* Starting programs and waiting for them. A file in /usr/bin stands for the kernel's command of that name; anything
 * else that is run is a script. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "posix/internal.h"

enum { INTERPRETER_DEPTH = 4, FIRST_LINE_MAX = 256 };
#define COMMAND_FOLDER "/usr/bin/"

typedef struct {
    uint32_t call; /* NC_SYS_SPAWN or NC_SYS_EXEC */
    char *const *env;
    const int *fds;
} launch;

static char *pack(size_t *size, const char *first, char *const *rest) {
    *size = first ? strlen(first) + 1 : 0;
    for (char *const *item = rest; item && *item; item++) *size += strlen(*item) + 1;
    char *blob = malloc(*size + 1), *at = first ? stpcpy(blob, first) + 1 : blob;
    for (char *const *item = rest; item && *item; item++) at = stpcpy(at, *item) + 1;
    return blob;
}

static int start_command(const launch *how, const char *command, char *const *args) {
    size_t args_size, env_size;
    char *packed_args = pack(&args_size, command, args), *env = pack(&env_size, NULL, how->env);
    int64_t result = nc_sys(how->call, nc_text(command), nc_bytes(packed_args, args_size), nc_bytes(env, env_size),
                            how->fds ? nc_bytes(how->fds, 3 * sizeof *how->fds) : 0);
    free(packed_args);
    free(env);
    return (int)nc_posix_result(result);
}

static bool is_executable(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return false;
    errno = EACCES;
    return S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR);
}

/* Splits a `#!` line into an interpreter and at most one argument. Without such a line, the interpreter is sh. */
static int parse_first_line(char *words[2], char *line, size_t len) {
    char *end = line + strcspn(line, "\n");
    if (!*end && end < line + len) return nc_posix_fail(ENOEXEC);
    if (strncmp(line, "\xEF\xBB\xBF", 3) == 0) line += 3;
    while (end > line && strchr(" \t\r", end[-1])) end--;
    *end = 0;
    words[0] = strncmp(line, "#!", 2) == 0 ? line + 2 + strspn(line + 2, " \t") : end;
    if (!*words[0]) words[0] = "/bin/sh";
    char *gap = strpbrk(words[0], " \t");
    if (!gap) return 1;
    words[1] = gap + strspn(gap, " \t");
    *gap = 0;
    return 2;
}

static int start_file(const launch *how, const char *path, char *const *args, int depth);

static int start_script(const launch *how, const char *path, char *const *args, int depth) {
    char line[FIRST_LINE_MAX + 1] = "", *words[2];
    int fd = open(path, O_RDONLY);
    if (fd < 0) return -1;
    ssize_t len = read(fd, line, FIRST_LINE_MAX);
    close(fd);
    int used = len < 0 ? -1 : parse_first_line(words, line, (size_t)len);
    if (used < 0) return -1;
    size_t count = 0;
    while (args[count]) count++;
    char **all = (char **)malloc((count + 3) * sizeof *all);
    if (used == 2) all[0] = words[1];
    all[used - 1] = (char *)path;
    memcpy((void *)(all + used), (const void *)args, (count + 1) * sizeof *all);
    int result = start_file(how, words[0], all, depth + 1);
    free((void *)all);
    return result;
}

/* `args` are those after the program's name. */
static int start_file(const launch *how, const char *path, char *const *args, int depth) {
    if (depth > INTERPRETER_DEPTH) return nc_posix_fail(ELOOP);
    char *real = is_executable(path) ? realpath(path, NULL) : NULL;
    if (!real) return -1;
    int result = strncmp(real, COMMAND_FOLDER, strlen(COMMAND_FOLDER)) == 0
                     ? start_command(how, real + strlen(COMMAND_FOLDER), args)
                     : start_script(how, path, args, depth);
    free(real);
    return result;
}

char *nc_search_path(const char **path, const char *name) {
    int error = ENOENT;
    while (*path && *name) {
        const char *folder = *path;
        size_t len = strcspn(folder, ":");
        *path = folder[len] ? folder + len + 1 : NULL;
        char *file = malloc(len + strlen(name) + 3), *at = len ? mempcpy(file, folder, len) : stpcpy(file, ".");
        stpcpy(stpcpy(at, "/"), name);
        if (is_executable(file)) return file;
        if (errno == EACCES) error = EACCES;
        free(file);
    }
    errno = error;
    return NULL;
}

static int start_along_path(uint32_t call, const char *name, char *const argv[], const int *fds) {
    const char *path = getenv("PATH");
    launch how = {call, environ, fds};
    if (strchr(name, '/')) return start_file(&how, name, argv + 1, 0);
    if (!path) path = NC_DEFAULT_PATH;
    char *file = nc_search_path(&path, name);
    int result = file ? start_file(&how, file, argv + 1, 0) : -1;
    free(file);
    return result;
}

pid_t nc_spawn(char *const argv[], const int fds[3]) { return start_along_path(NC_SYS_SPAWN, argv[0], argv, fds); }
int execvp(const char *file, char *const argv[]) { return start_along_path(NC_SYS_EXEC, file, argv, NULL); }

int execve(const char *path, char *const argv[], char *const envp[]) {
    return start_file(&(launch){NC_SYS_EXEC, envp}, path, argv + 1, 0);
}

int execv(const char *path, char *const argv[]) { return execve(path, argv, environ); }

pid_t nc_spawn_shell(const char *command, const int fds[3]) {
    nc_load_environment();
    return start_command(&(launch){NC_SYS_SPAWN, environ, fds}, "sh", (char *[]){"-c", (char *)command, NULL});
}

pid_t waitpid(pid_t pid, int *status, int options) {
    int64_t result = nc_posix_result(nc_sys(NC_SYS_WAIT, pid, options & WNOHANG ? NC_O_NONBLOCK : 0));
    if (result <= 0) return (pid_t)result;
    if (status) *status = (int)(result & 0xFF) << 8 | (int)(result >> 8 & 0x7F);
    return (pid_t)(result >> 16);
}

pid_t wait(int *status) { return waitpid(-1, status, 0); }

static int raw_status(pid_t pid) {
    int status = -1;
    return pid < 0 || waitpid(pid, &status, 0) < 0 ? -1 : status;
}

int nc_wait_for(pid_t pid) {
    int status = raw_status(pid);
    if (status < 0) return -1;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int system(const char *command) { return command ? raw_status(nc_spawn_shell(command, NULL)) : 1; }

static struct piped {
    FILE *stream;
    pid_t pid;
    struct piped *next;
} *piped_commands;

static int open_or_closed(int fd) { return fcntl(fd, F_GETFD) < 0 ? -1 : fd; }

FILE *popen(const char *command, const char *mode) {
    int ends[2], fds[3] = {open_or_closed(0), open_or_closed(1), open_or_closed(2)}, theirs = *mode == 'r';
    errno = EINVAL;
    if ((*mode != 'r' && *mode != 'w') || pipe2(ends, O_CLOEXEC) != 0) return NULL;
    fds[theirs] = ends[theirs];
    pid_t pid = nc_spawn_shell(command, fds);
    close(ends[theirs]);
    if (pid < 0) {
        close(ends[!theirs]);
        return NULL;
    }
    struct piped *entry = malloc(sizeof *entry);
    *entry = (struct piped){fdopen(ends[!theirs], theirs ? "r" : "w"), pid, piped_commands};
    piped_commands = entry;
    return entry->stream;
}

int pclose(FILE *stream) {
    struct piped **link = &piped_commands;
    while (*link && (*link)->stream != stream) link = &(*link)->next;
    struct piped *entry = *link;
    if (!entry) return nc_posix_fail(ECHILD);
    *link = entry->next;
    (void)fclose(stream);
    int status = raw_status(entry->pid);
    free(entry);
    return status;
}
