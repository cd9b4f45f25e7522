/* Background jobs. The kernel counts a child that has ended until it is waited for, so they are looked at often. */
#include "sh/run/run.h"

enum { REMEMBERED = 1024, CROWD = 8, BREATH_NS = 200000 };

sh_job *sh_newest_job;

static void close_coproc(sh_job *job) {
    if (!job->coproc_name) return;
    for (int i = 0; i < 2; i++) {
        int64_t flags = sh_sys(NC_SYS_FD_FLAGS, job->coproc_fds[i], -1);
        if (flags >= 0 && (flags & NC_O_CLOEXEC)) sh_close(job->coproc_fds[i]);
    }
    if (job->is_done) {
        sh_unset(job->coproc_name);
        sh_unset(sh_format("%s_PID", job->coproc_name));
    }
    sh_replace(&job->coproc_name, NULL);
}

static void drop_from(sh_job **link, bool drops_all) {
    while (*link) {
        sh_job *job = *link;
        if (!drops_all && !job->is_done) {
            link = &job->older;
            continue;
        }
        *link = job->older;
        free(job->text);
        free(job->coproc_name);
        free(job->pipeline.stages);
        free(job);
    }
}

void sh_drop_jobs(void) { drop_from(&sh_newest_job, true); }

void sh_detach_jobs(void) {
    for (sh_job *job = sh_newest_job; job; job = job->older) {
        job->is_inherited = true;
        /* Scripts count $(jobs -p) to see how many are still running. Bash leaves out all that have ended but $!. */
        if (job->is_done && sh.subshell_depth && job->pid != sh.last_job_pid) job->number = 0;
    }
}

int sh_update_jobs(void) {
    static unsigned looks;
    int running = 0;
    looks++;
    for (sh_job *job = sh_newest_job; job; job = job->older) {

        if (job->is_done && job->is_collected) close_coproc(job);
        if (job->is_done || job->is_inherited) continue;
        job->is_done = true;
        for (size_t i = 0; i < job->pipeline.count; i++) job->is_done &= sh_has_ended(&job->pipeline.stages[i]);
        running += !job->is_done;
        job->end_order = looks;
    }
    return running;
}

/* Forgets old jobs, and lets recent ones run, so that a loop of short ones stays under the limit on processes. */
static void make_room(void) {
    sh_job *last_kept = sh_newest_job;
    for (int count = 1; last_kept && count < REMEMBERED; count++) last_kept = last_kept->older;
    if (last_kept) drop_from(&last_kept->older, false);
    if (sh_update_jobs() < CROWD) return;
    sh_sys(NC_SYS_POLL, 0, BREATH_NS, NC_WAKE_CHILD);
    sh_update_jobs();
}

static sh_job *add_job(sh_pipeline pipeline, const sh_node *node) {
    sh_job *job = sh_zeroed(sizeof *job);
    size_t size = pipeline.count * sizeof *pipeline.stages;
    job->pipeline = (sh_pipeline){memcpy(sh_resize(NULL, size), pipeline.stages, size), pipeline.count};
    sh.last_job_pid = job->pid = pipeline.stages[pipeline.count - 1].pid;
    job->older = sh_newest_job;
    if (node) {
        const sh_job *last = sh_newest_job;
        while (last && (!last->number || last->is_inherited)) last = last->older;
        job->number = last ? last->number + 1 : 1;
        job->text = sh_duplicate(sh_print_command(node));
    }
    return sh_newest_job = job;
}

void sh_note_helper(sh_child child) {
    make_room();
    add_job((sh_pipeline){&child, 1}, NULL);
}

int sh_start_job(const sh_node *node) {
    size_t depth = sh_redirection_depth;
    make_room();
    if (!sh.has_own_input) {
        int nothing = (int)sh_sys(NC_SYS_OPEN, nc_text("/dev/null"), NC_O_READ);
        sh_redirect_fd(0, nothing);
        sh_close(nothing);
    }
    /* A job inherits these as ignored. */
    int64_t on_interrupt = sh_sys(NC_SYS_SIGNAL, SH_SIGINT, NC_SIGNAL_IGNORE),
            on_quit = sh_sys(NC_SYS_SIGNAL, SH_SIGQUIT, NC_SIGNAL_IGNORE);
    add_job(sh_pipeline_start(node, -1, -1, SH_IN_BACKGROUND), node);
    sh_sys(NC_SYS_SIGNAL, SH_SIGINT, on_interrupt);
    sh_sys(NC_SYS_SIGNAL, SH_SIGQUIT, on_quit);
    sh_undo_redirections(depth);
    return 0;
}

int sh_start_coproc(const sh_node *node) {
    int to[2], from[2];
    if (!sh_is_name(node->name)) return sh_error("`%s': not a valid identifier", node->name);
    if (!sh_pipe(to)) return 1;
    if (!sh_pipe(from)) {
        sh_close(to[0]);
        sh_close(to[1]);
        return 1;
    }
    sh_job *job = add_job(sh_pipeline_start(node->body, to[0], from[1], SH_IN_BACKGROUND), node);
    sh_close(from[1]);
    job->coproc_name = sh_duplicate(node->name);
    job->coproc_fds[0] = sh_publish(from[0], NC_O_CLOEXEC);
    job->coproc_fds[1] = sh_publish(to[1], NC_O_CLOEXEC);
    sh_list fds = {(char *[]){sh_decimal(job->coproc_fds[0]), sh_decimal(job->coproc_fds[1])}, 2};
    return !sh_set_list(node->name, fds) || !sh_set(sh_format("%s_PID", node->name), sh_decimal(job->pid));
}
