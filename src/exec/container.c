/* The providers docker and podman: one container for each call, through the engine's own client. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec/job.h"

enum { REMOVAL_MS = 30000, LONGEST_COMPLAINT = 1 << 16 };

/* The option is a line of CSV, so a path may have commas, colons and quotes. */
static void add_mount(nc_exec_job *job, const char *name, const char *target, bool is_read_only) {
    nc_buf source = nc_buf_make(NULL, SIZE_MAX);
    for (const char *at = job->path; *at; at++) nc_buf_addf(&source, *at == '"' ? "\"%c" : "%c", *at);
    if (source.status != NACRE_OK) job->argv.lacks_memory = true;
    NC_EXEC_ADD(&job->argv, nc_exec_format(job, "--mount=type=bind,\"source=%s/%s\",target=%s%s",
                                           nc_buf_str(&source).ptr, name, target, is_read_only ? ",readonly" : ""));
    nc_buf_dispose(&source);
}

static void add_limit(nc_exec_job *job, const char *option, int64_t value, const char *unit) {
    if (value != NACRE_UNLIMITED) nc_exec_add(&job->argv, nc_exec_format(job, "%s=%" PRId64 "%s", option, value, unit));
}

static void add_user(nc_exec_job *job) {
    bool is_root = geteuid() == 0;
    const char *user = job->settings->user;
    if (is_root && !user) job->owner = NC_EXEC_NOBODY;
    if (!user && !is_root && job->settings->provider == &nc_exec_podman) nc_exec_add(&job->argv, "--userns=keep-id");
    if (!user)
        user = nc_exec_format(job, "%u:%u", is_root ? NC_EXEC_NOBODY : geteuid(), is_root ? NC_EXEC_NOBODY : getegid());
    nc_exec_add(&job->argv, nc_exec_format(job, "--user=%s", user));
}

static nacre_status prepare(nc_exec_job *job, nacre_error *err) {
    static const char *const prefixes[] = {"DOCKER_", "CONTAINER", "XDG_", "DBUS_SESSION_BUS_ADDRESS=", NULL};
    const nc_exec_settings *settings = job->settings;
    nc_exec_words *argv = &job->argv;
    nc_exec_inherit(job, prefixes);
    nacre_status status = nc_exec_add_program(job, err);
    NC_EXEC_ADD(argv, "run", nc_exec_format(job, "--name=%s", job->name), "--rm", "--interactive", "--init",
                "--log-driver=none", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only",
                "--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777", "--env=HOME=/tmp", "--workdir=/workspace",
                "--entrypoint=/bin/sh");
    if (!settings->network) nc_exec_add(argv, "--network=none");
    add_user(job);
    add_limit(job, "--memory", settings->memory_mb, "m");
    add_limit(job, "--memory-swap", settings->memory_mb, "m");
    add_limit(job, "--cpus", settings->cpus, "");
    add_limit(job, "--pids-limit", settings->processes, "");
    add_mount(job, "workspace", "/workspace", settings->read_only);
    add_mount(job, "start", "/run/start", true);
    NC_EXEC_ADD(argv, "--", settings->image, "/run/start");
    return status;
}

/* Returns false if it did not exit with 0. All that it says goes to the file `removal`. */
static bool run_removal(nc_exec_job *job) {
    const char *argv[] = {job->argv.items[0], "rm", "--force", "--volumes", job->name, NULL};
    int log = openat(job->folder, "removal", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR), status = -1;
    if (log < 0) return false;
    nc_program program = {argv, job->env.items, job->path};
    if (nc_program_start(&job->pid, &program, (int[]){log, log, log}, NULL) == NACRE_OK) {
        if (!nc_exec_await(job, REMOVAL_MS)) kill(-job->pid, SIGKILL);
        waitpid(job->pid, &status, 0);
    }
    close(log);
    return status == 0;
}

/* A container outlives its client. If the client gave up by itself before the start, its own message says enough. */
static nacre_status clean_up(nc_exec_job *job, nacre_error *err) {
    bool may_exist = job->has_started || !job->has_exited;
    if (run_removal(job) || !may_exist) return NACRE_OK;
    nc_buf said = nc_buf_make(NULL, LONGEST_COMPLAINT);
    nacre_status status = NACRE_OK;
    if (!nc_exec_read(&said, job, "removal") ||
        !(strcasestr(said.ptr, "no such container") || strstr(said.ptr, "is already in progress")))
        status = nc_fail(err, NACRE_ESYSTEM, "the container %s may still be there: %.*s", job->name,
                         NC_FMT(nc_buf_str(&said)));
    nc_buf_dispose(&said);
    return status;
}

enum { ABILITIES = NC_EXEC_ISOLATES | NC_EXEC_ON_HOST | NC_EXEC_HAS_IMAGE | NC_EXEC_HAS_USER };
const nc_exec_provider nc_exec_docker = {"docker", "docker", ABILITIES, prepare, .clean_up = clean_up};
const nc_exec_provider nc_exec_podman = {"podman", "podman", ABILITIES, prepare, .clean_up = clean_up};
