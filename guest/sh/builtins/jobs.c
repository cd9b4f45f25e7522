/* jobs, wait and disown. */
#include "sh/builtins/builtin.h"

static sh_job *listed_from(sh_job *job) {
    while (job && !job->number) job = job->older;
    return job;
}

static sh_job *previous_job(void) {
    sh_job *current = listed_from(sh_newest_job);
    return current ? listed_from(current->older) : NULL;
}

static bool job_matches(const sh_job *job, const char *spec) {
    if (sh_is_digits(spec)) return job->number == strtoll(spec, NULL, 10);
    if (!*spec || sh_equal(spec, "%") || sh_equal(spec, "+")) return true;
    if (sh_equal(spec, "-")) return job == previous_job() || !previous_job();
    return *spec == '?' ? strstr(job->text, spec + 1) != NULL : sh_starts_with(job->text, spec);
}

sh_job *sh_find_job(const char *spec) {
    sh_job *job = listed_from(sh_newest_job);
    while (job && !job_matches(job, spec + (*spec == '%'))) job = listed_from(job->older);
    if (!job) sh_fail("%s: no such job", spec);
    return job;
}

static void print_job(const sh_call *call, const sh_job *job) {
    int status = sh_pipeline_status(job->pipeline), pid = job->pid;
    const char *state = status > SH_SIGNALED ? sh_signal_description(status - SH_SIGNALED)
                        : status             ? sh_format("Exit %d", status)
                                             : "Done";
    char mark = job == listed_from(sh_newest_job) ? '+' : job == previous_job() && !job->is_done ? '-' : ' ';
    if (sh_has(call, 's') || (sh_has(call, 'r') && job->is_done)) return;
    if (sh_has(call, 'p'))
        sh_printf("%d\n", pid);
    else
        sh_printf("[%d]%c %s %-24s%s%s\n", job->number, mark, sh_has(call, 'l') ? sh_format("%5d", pid) : "",
                  job->is_done ? state : "Running", job->text, job->is_done ? "" : " &");
}

static void print_jobs(const sh_call *call, const sh_job *job) {
    if (!job) return;
    print_jobs(call, listed_from(job->older));
    print_job(call, job);
}

static int run_jobs(sh_call *call) {
    int status = 0;
    sh_update_jobs();
    if (!call->count) print_jobs(call, listed_from(sh_newest_job));
    for (char **spec = call->args; *spec; spec++) {
        const sh_job *job = sh_find_job(*spec);
        if (job)
            print_job(call, job);
        else
            status = 1;
    }
    /* One that has been reported as ended is listed no more. */
    for (sh_job *job = sh_newest_job; job && !call->count && !sh_has(call, 'p') && !sh_has(call, 'r'); job = job->older)
        if (job->is_done) job->number = 0;
    return status;
}

/* Sleeps until some child ends. Returns 0, or the status for a signal that came first. */
static int await_change(void) {
    enum { NAP_NS = 1000000 };
    nc_sys(NC_SYS_POLL, 0, -1, NC_WAKE_CHILD);
    sh_update_jobs();
    /* The child may be a stage of the pipeline that this is the last stage of, which would wake it for ever. */
    if (sh.options[SH_LASTPIPE]) nc_sys(NC_SYS_POLL, 0, NAP_NS);
    sh_take_signals();
    if (sh_pending_signals == 1U << NC_SIGCHLD) sh_run_signal_traps();
    return sh.unwind ? 1 : sh_pending_signals ? SH_SIGNALED + __builtin_ctz(sh_pending_signals) : 0;
}

static int collect(sh_job *job) {
    job->number = 0;
    job->is_collected = true;
    sh_update_jobs();
    return sh_pipeline_status(job->pipeline);
}

/* Returns false if a signal came first. */
static bool await_job(int *status, sh_job *job) {
    for (*status = 0; !job->is_done && !*status;) *status = await_change();
    if (*status && !job->is_done) return false;
    *status = collect(job);
    return true;
}

static sh_job *find_child(int *status, const char *spec) {
    sh_job *job = sh_newest_job;
    *status = SH_NOT_FOUND;
    if (*spec == '%')
        job = sh_find_job(spec);
    else if (!sh_is_digits(spec))
        return *status = sh_fail("`%s': not a pid or valid job spec", spec), NULL;
    while (*spec != '%' && job && job->pid != strtoll(spec, NULL, 10)) job = job->older;
    if (job ? job->is_inherited : *spec != '%') return sh_fail("pid %s is not a child of this shell", spec), NULL;
    return job;
}

static int wait_for_all(void) {
    int status;
    for (sh_job *job = sh_newest_job; job; job = job->older)
        if (!job->is_inherited && !job->is_collected && (job->number || job->pid == sh.last_job_pid) &&
            !await_job(&status, job))
            return status;
    return 0;
}

static bool is_named(const sh_job *job, const sh_call *call) {
    for (char **spec = call->args; *spec; spec++)
        if (**spec == '%' ? job_matches(job, *spec + 1) : job->pid == strtoll(*spec, NULL, 10)) return true;
    return !call->count;
}

static int wait_for_next(const sh_call *call) {
    for (int status = 0; !status; status = await_change()) {
        sh_job *ended = NULL;
        bool has_any = false;
        for (sh_job *job = listed_from(sh_newest_job); job; job = listed_from(job->older)) {
            if (job->is_inherited || !is_named(job, call)) continue;
            has_any = true;
            if (job->is_done && (!ended || job->end_order <= ended->end_order)) ended = job;
        }
        if (ended && sh_has(call, 'p')) sh_set(sh_value(call, 'p'), sh_decimal(ended->pid));
        if (ended || !has_any) return ended ? collect(ended) : SH_NOT_FOUND;
    }
    return sh.unwind ? 1 : SH_SIGNALED + __builtin_ctz(sh_pending_signals);
}

static int run_wait(sh_call *call) {
    int status = 0;
    sh_update_jobs();
    if (sh_has(call, 'p')) sh_unset(sh_value(call, 'p'));
    if (sh_has(call, 'n')) return wait_for_next(call);
    if (!call->count) return wait_for_all();
    while (call->count) {
        sh_job *job = find_child(&status, sh_shift(call));
        if (job && !await_job(&status, job)) break;
        if (job && sh_has(call, 'p')) sh_set(sh_value(call, 'p'), sh_decimal(job->pid));
    }
    return status;
}

static int run_disown(sh_call *call) {
    bool takes_all = sh_has(call, 'a') || sh_has(call, 'r') || call->count;
    int status = 1;
    for (sh_job *job = listed_from(sh_newest_job); job && (takes_all || status); job = listed_from(job->older)) {
        if (!is_named(job, call)) continue;
        status = 0;
        if (sh_has(call, 'h')) continue;
        job->number = 0;
        job->is_collected = true;
    }
    return status && !sh_has(call, 'a') && !sh_has(call, 'r')
               ? sh_fail("%s: no such job", call->count ? call->args[0] : "current")
               : 0;
}

static int refuse_job_control(sh_call *call) { return (void)call, sh_fail("no job control"); }

/* No job is ever stopped, so fg only waits, and bg has nothing to do. */
static int move_job(sh_call *call) {
    if (!sh_option_is_on(sh_find_option_letter('m')) || sh.is_forked) return refuse_job_control(call);
    sh_update_jobs();
    sh_job *job = sh_find_job(call->count ? call->args[0] : "%+");
    int status;
    if (!job) return 1;
    if (*call->builtin->name == 'b') return !sh_fail("job %d already in background", job->number);
    sh_put_line(job->text);
    sh_flush();
    await_job(&status, job);
    return status;
}

const sh_builtin sh_job_builtins[] = {
    {"jobs", run_jobs, "lnprs", "jobs [-lnprs] [jobspec ...]", "List the background jobs."},
    {"wait", run_wait, "fnp:", "wait [-fn] [-p var] [id ...]", "Wait for jobs, or with -n for the next to end."},
    {"disown", run_disown, "ahr", "disown [-h] [-ar] [jobspec ... | pid ...]",
     "Forget jobs. The run still waits for them."},
    {"fg", move_job, "", "fg [job_spec]", "Wait for a job, after set -m."},
    {"bg", move_job, "", "bg [job_spec]", "Leave a job in the background, after set -m."},
    {"suspend", refuse_job_control, NULL, "suspend [-f]", "Needs job control, which there is not."},
    {0},
};
