/* The provider that confines nothing. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "exec/job.h"
#include "tools/read.h"

enum { DEEPEST = 64, LONGEST_LIST = 1 << 20 };

static nacre_status prepare(nc_exec_job *job, nacre_error *err) {
    nacre_status status = nc_exec_add_program(job, err);
    NC_EXEC_ADD(&job->argv, "-c", "cd workspace && . ../start");
    nc_exec_inherit(job, NULL);
    return status;
}

/* Reaches those that have left the process group. Each is stopped first, so that it starts and reaps no child. */
static void kill_tree(long pid, int depth) {
    char path[PATH_MAX];
    kill((pid_t)pid, SIGSTOP);
    (void)snprintf(path, sizeof path, "/proc/%ld/task", pid);
    DIR *threads = depth < DEEPEST ? opendir(path) : NULL;
    for (const struct dirent *thread; threads && (thread = readdir(threads)) != NULL;) {
        nc_buf children = nc_buf_make(NULL, LONGEST_LIST);
        (void)snprintf(path, sizeof path, "/proc/%ld/task/%s/children", pid, thread->d_name);
        char *next = nc_read_file(&children, path, NULL) == NACRE_OK ? children.ptr : NULL;
        for (long child; next && (child = strtol(next, &next, 10)) > 0;) kill_tree(child, depth + 1);
        nc_buf_dispose(&children);
    }
    if (threads) closedir(threads);
    kill((pid_t)pid, SIGKILL);
}

static void stop(nc_exec_job *job) {
    if (!job->has_exited) kill_tree(job->pid, 0);
}

const nc_exec_provider nc_exec_local = {"local", "/bin/sh", NC_EXEC_ON_HOST, prepare, .stop = stop};
