/* flock: hold a lock on a file while a command runs, or put one on a descriptor. */
#include "common/command.h"
#include "posix/posix.h"

enum { VERBOSE = NC_LONG, BAD_USAGE = 64, BAD_DESCRIPTOR = 65, CANNOT_OPEN = 66, CANNOT_RUN = 69, NAP_NS = 2000000 };

static const nc_option options[] = {{'s', "shared"},
                                    {'x', "exclusive"},
                                    {'e'},
                                    {'u', "unlock"},
                                    {'n', "nonblocking"},
                                    {'n', "nb"},
                                    {'w', "timeout", NC_VALUE},
                                    {'w', "wait", NC_VALUE},
                                    {'E', "conflict-exit-code", NC_VALUE},
                                    {'o', "close"},
                                    {'F', "no-fork"},
                                    {VERBOSE, "verbose"},
                                    {0}};

static int kind = NC_LOCK_EXCLUSIVE, conflict_status = 1;
static int64_t patience = -1;
static bool closes, replaces, is_verbose;

static void take_option(int option, const char *value) {
    if (strchr("sxeu", option) && option < NC_LONG)
        kind = option == 's' ? NC_LOCK_SHARED : option == 'u' ? 0 : NC_LOCK_EXCLUSIVE;
    if (option == 'n') patience = 0;
    if (option == 'w' && !nc_parse_duration(&patience, value)) nc_die("invalid timeout value: '%s'", value);
    if (option == 'E') conflict_status = (int)nc_integer_argument(value, 0, 255, "invalid exit code");
    closes |= option == 'o';
    replaces |= option == 'F';
    is_verbose |= option == VERBOSE;
}

static int64_t now(void) { return nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC); }

static void lock(int fd, const char *name) {
    int64_t start = now(), result;
    while ((result = nc_sys(NC_SYS_LOCK, fd, kind | NC_O_NONBLOCK)) == -EAGAIN && patience) {
        if (patience > 0 && now() - start >= patience) break;
        /* Two holders of a shared lock that both ask for more would otherwise wait for each other. */
        nc_sys(NC_SYS_LOCK, fd, 0);
        if (patience < 0) nc_sys(NC_SYS_LOCK, fd, kind);
        if (patience > 0) nc_sys(NC_SYS_POLL, 0, NAP_NS);
    }
    if (result == -EAGAIN && is_verbose) nc_warn(patience ? "timeout while waiting to get lock" : "failed to get lock");
    if (result == -EAGAIN) nc_exit(conflict_status);
    if (nc_posix_result(result) < 0) nc_warn_errno("%s", name), nc_exit(BAD_DESCRIPTOR);
    if (is_verbose) nc_printf("flock: getting lock took %.6f seconds\n", (double)(now() - start) / 1e9);
}

static int open_lock_file(const char *path) {
    int flags = O_RDONLY | (closes ? O_CLOEXEC : 0), fd = open(path, flags | O_CREAT, 0666);
    if (fd < 0 && errno == EISDIR) fd = open(path, flags);
    if (fd < 0) nc_warn_errno("cannot open lock file %s", path), nc_exit(CANNOT_OPEN);
    return fd;
}

static int run(char **command) {
    if (is_verbose) nc_printf("flock: executing %s\n", command[0]);
    nc_flush();
    pid_t pid = replaces ? execvp(command[0], command) : nc_spawn(command, NULL);
    return pid < 0 ? (nc_warn_errno("failed to execute %s", command[0]), CANNOT_RUN) : nc_wait_for(pid);
}

static int flock_main(nc_args *args) {
    if (args->argc < 2) nc_die_usage("not enough arguments");
    for (int option; (option = nc_next_option(args));) take_option(option, args->value);
    if (closes && replaces) nc_die("the --no-fork and --close options are incompatible");
    if (!args->count) nc_die("requires file descriptor, file or directory");
    char **words = args->operands;
    if (args->count == 1) {
        int64_t fd;
        if (!nc_parse_integer(&fd, words[0]) || fd != (int)fd) nc_die("bad file descriptor: '%s'", words[0]);
        return lock((int)fd, words[0]), 0;
    }
    bool has_script = nc_equal(words[1], "-c") || nc_equal(words[1], "--command");
    if (has_script && args->count != 3) nc_die("%s requires exactly one command argument", words[1]);
    lock(open_lock_file(words[0]), words[0]);
    return run(has_script ? (char *[]){"/bin/sh", "-c", words[2], NULL} : words + 1);
}

static const char usage[] = "[OPTION]... FILE COMMAND [ARG]... | FILE -c SCRIPT | DESCRIPTOR\n"
                            "Lock a file or folder against other processes of this run.\n"
                            "  -s, --shared; -x, --exclusive (the default); -u, --unlock\n"
                            "  -n, --nonblock               fail rather than wait\n"
                            "  -w, --timeout=SECONDS        wait only so long\n"
                            "  -E, --conflict-exit-code=N   the status after either, instead of 1\n"
                            "  -o, --close                  do not pass the descriptor to COMMAND\n"
                            "  -F, --no-fork; --verbose\n";

NC_COMMAND("flock", flock_main, options, usage, .failure = BAD_USAGE, .stops_at_operand = true);
