/* How a run begins, is stopped and ends. */
#include "base/error.h"
#include "kernel/journal.h"

enum { EXIT_LIMIT = 124, EXIT_CANCELLED = 130 };

static void stop(nc_kernel *kernel, nacre_run_status status, const char *kind, nacre_str message) {
    nc_run *run = &kernel->run;
    if (run->stopping) return;
    run->budget.steps = nc_budget_steps(kernel);
    run->budget.meter.left = -1; /* From here on, metered work stops at once. */
    run->stopping = true;
    run->status = status;
    run->changes++;
    run->error_line = 0;
    run->error_is_printed = false;
    nc_buf_dispose(&run->error_kind);
    nc_buf_dispose(&run->error_message);
    nc_buf_adds(&run->error_kind, kind);
    nc_buf_add(&run->error_message, message);
}

void nc_run_pass_limit(nc_kernel *kernel, nc_limit limit) {
    if (kernel->run.stopping) return;
    nacre_error explanation;
    nc_limit_explain(&explanation, limit, kernel->limits[limit]);
    stop(kernel, NACRE_RUN_LIMIT, nc_limit_names[limit], nacre_cstr(explanation.message));
}

void nc_run_cancel(nc_kernel *kernel) {
    stop(kernel, NACRE_RUN_CANCELLED, "cancelled", NC_LIT("the run was cancelled"));
}

void nc_run_fail(nc_kernel *kernel, const char *kind, nacre_str message) {
    stop(kernel, NACRE_RUN_ERROR, kind, message);
}

void nc_run_out_of_memory(nc_kernel *kernel) {
    if (kernel->heap.exceeded)
        nc_run_pass_limit(kernel, NC_LIMIT_MEMORY_MB);
    else
        nc_run_fail(kernel, "out_of_memory", NC_LIT("the host has no more memory, or one process passed 2 GiB"));
}

void nc_session_rest(nc_process *session) {
    if (session->vm && (session->parked = nc_vm_park(session->vm)) != NULL) session->vm = NULL;
}

nacre_status nc_session_unpark(nc_process *session, nacre_error *err) {
    nacre_status status = session->parked ? nc_vm_unpark(&session->vm, session->parked, err) : NACRE_OK;
    if (status == NACRE_OK) session->parked = NULL;
    return status;
}

static nacre_status wake_session(nc_kernel *kernel, const nc_guest *guest, nc_process **slot, nacre_error *err) {
    if (!*slot) *slot = nc_process_new(kernel, NULL, guest);
    nc_process *session = *slot;
    if (!session) return NACRE_ENOMEM;
    if (session->vm || session->parked) return nc_session_unpark(session, err);
    return nc_vm_new(&session->vm, guest, &kernel->heap, err);
}

static bool equip_session(nc_kernel *kernel, nc_process *session, const nacre_run_options *options) {
    nc_buf_add(&kernel->run.script, options->code);
    nc_buf_add(&session->env, nc_buf_str(&kernel->env));
    for (size_t i = 0; i <= options->arg_count; i++) {
        nc_buf_add(&session->args, i ? options->args[i - 1] : options->name);
        nc_buf_addc(&session->args, 0);
    }
    for (int fd = 0; fd <= NACRE_STDERR; fd++)
        if (nc_descriptor_set(kernel, session, fd, (nc_descriptor){.file = &kernel->run.console.files[fd]}) < 0)
            return false;
    return kernel->run.script.status == NACRE_OK && session->env.status == NACRE_OK && session->args.status == NACRE_OK;
}

static nacre_status start_session(nc_kernel *kernel, const nc_guest *guest, const nacre_run_options *options,
                                  nacre_error *err) {
    nc_process **slot = &kernel->sessions[options->language];
    if (options->fresh) {
        nc_process_free(kernel, *slot);
        *slot = NULL;
    }
    nacre_status status = kernel->keeps_journal ? nc_journal_start(kernel, options, err) : NACRE_OK;
    if (status == NACRE_OK) status = wake_session(kernel, guest, slot, err);
    if (status != NACRE_OK) return status;
    status = equip_session(kernel, *slot, options) ? nc_vm_call((*slot)->vm, NC_ENTRY_RUN, 0, 0, err) : NACRE_ENOMEM;
    if (status != NACRE_OK) {
        nc_process_retire(kernel, *slot, 0);
        return status;
    }
    kernel->run.session = *slot;
    nc_process_admit(kernel, *slot);
    return NACRE_OK;
}

nacre_status nc_run_start(nc_kernel *kernel, const nc_guest *guest, const nacre_run_options *options,
                          nacre_error *err) {
    nc_run *run = &kernel->run;
    /* The error is not counted: it is bounded, and must be reported when the heap is full. */
    nc_buf counted = nc_buf_make(&kernel->heap, SIZE_MAX), uncounted = nc_buf_make(NULL, SIZE_MAX);
    *run = (nc_run){.script = counted, .value = counted, .error_kind = uncounted, .error_message = uncounted};
    run->turn_left = NC_SLICES_PER_TURN;
    atomic_store(&kernel->cancelled, false);
    kernel->heap.exceeded = false;
    kernel->heap.peak = kernel->heap.used;
    nc_budget_start(kernel);
    nc_console_open(kernel);
    nacre_status status = nc_console_feed(kernel, options->input) ? NACRE_OK : NACRE_ENOMEM;
    run->console.input_open = options->input_events;
    run->console.streaming = options->output_events;
    if (kernel->limits[NC_LIMIT_PROCESSES] == 0)
        nc_run_pass_limit(kernel, NC_LIMIT_PROCESSES);
    else if (status == NACRE_OK)
        status = start_session(kernel, guest, options, err);
    if (status == NACRE_ENOMEM && kernel->heap.exceeded)
        nc_run_out_of_memory(kernel);
    else if (status != NACRE_OK)
        nc_run_dispose(kernel);
    if (run->stopping || status == NACRE_OK) return NACRE_OK;
    return status == NACRE_ENOMEM ? nc_out_of_memory(err) : status;
}

void nc_run_pause(nc_kernel *kernel) { kernel->run.budget.paused_at = nc_now(); }

void nc_run_unpause(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    int64_t paused = nc_now() - budget->paused_at;
    kernel->booted_at += paused;
    budget->started_at += paused;
    budget->deadline = nc_add_capped(budget->deadline, paused);
    for (nc_process *process = kernel->run.processes; process; process = process->next)
        if (process->wake_at) process->wake_at = NC_MIN(nc_add_capped(process->wake_at, paused), NC_NEVER - 1);
}

bool nc_run_is_masked(const nc_kernel *kernel) { return kernel->run.journal && kernel->run.journal->is_masked; }

/* A quota gives ENOSPC, which a script may deal with. It is the cause of a failure that names no other. */
static bool failed_for_quota(const nc_run *run) {
    if (!run->hit_quota || (!run->exit_code && !run->error_kind.len)) return false;
    nacre_str kind = nc_buf_str(&run->error_kind), message = nc_buf_str(&run->error_message);
    return kind.len == 0 || strstr(kind.ptr, "ENOSPC") || strstr(message.ptr, "ENOSPC");
}

static void settle_status(nc_run *run) {
    if (!run->stopping && (run->exit_code || run->error_kind.len)) run->status = NACRE_RUN_ERROR;
    if (run->status == NACRE_RUN_LIMIT)
        run->exit_code = EXIT_LIMIT;
    else if (run->status == NACRE_RUN_CANCELLED)
        run->exit_code = EXIT_CANCELLED;
    else if (run->status == NACRE_RUN_ERROR && run->exit_code == 0)
        run->exit_code = 1;
}

bool nc_run_finish(nc_kernel *kernel) {
    nc_run *run = &kernel->run;
    for (nc_process *process = run->processes; process; process = process->next)
        nc_process_end(kernel, process, NC_SIGKILL << 8);
    nc_process_reap(kernel);
    if (failed_for_quota(run)) nc_run_pass_limit(kernel, run->quota);
    settle_status(run);
    nc_process *session = run->session;
    if (!session) return false;
    bool lost = session->state == NC_PROCESS_ENDED || session->lost_state;
    session->lost_state = false;
    session->state = NC_PROCESS_IDLE;
    nc_session_rest(session);
    return lost;
}

void nc_run_dispose(nc_kernel *kernel) {
    nc_run *run = &kernel->run;
    nc_journal_free(run->journal);
    run->journal = NULL;
    nc_console_dispose(&run->console);
    nc_buf_dispose(&run->script);
    nc_buf_dispose(&run->value);
    nc_buf_dispose(&run->error_kind);
    nc_buf_dispose(&run->error_message);
}
