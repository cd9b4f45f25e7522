/* Round robin, by steps. The order in which processes run depends on no clock but through their own timeouts. */
#include "kernel/journal.h"

/* What a session may spend on returning, once asked to stop, before it is ended and its variables are lost. */
#define GRACE_STEPS 2000000
#define GRACE_CPU_NS (6 * NC_MS)
/* Enough for an ordinary return, and given whatever the clock says: a stall of the machine also counts as CPU time. */
#define SURE_GRACE_STEPS 50000
#define GRACE_STEPS_PER_EXIT 32
#define STEP_NS NC_MS

static bool can_run(const nc_run *run, const nc_process *process) {
    if (process->state == NC_PROCESS_READY || process->state == NC_PROCESS_RETRYING) return true;
    if (process->state != NC_PROCESS_BLOCKED) return false;
    return process->changes_seen != run->changes || (process->wake_at && process->wake_at <= run->budget.now);
}

int64_t nc_run_wake_time(nc_kernel *kernel) {
    int64_t earliest = NC_NEVER;
    for (const nc_process *process = kernel->run.processes; process; process = process->next) {
        if (can_run(&kernel->run, process)) return 0;
        if (process->state == NC_PROCESS_BLOCKED && process->wake_at) earliest = NC_MIN(earliest, process->wake_at);
    }
    return earliest;
}

static nc_process *pick(nc_run *run) {
    for (size_t tried = 0; run->processes && tried <= run->process_count; tried++) {
        if (!run->current) run->current = run->processes;
        if (run->turn_left > 0 && can_run(run, run->current)) return run->current;
        run->current = run->current->next;
        run->turn_left = NC_SLICES_PER_TURN;
    }
    return NULL;
}

static void serve(nc_kernel *kernel, nc_process *process) {
    nc_exit *call = process->call;
    nc_journal *journal = kernel->run.journal;
    bool is_recorded = journal && !nc_syscall_is_private(process);
    bool was_opening = process->opening.file;
    int64_t result = nc_syscall(kernel, process);
    if (process->state == NC_PROCESS_ENDED) {
        nc_journal_count(journal, process->pid, process->status);
        return;
    }
    if (result == NC_BLOCKED && process->pending_signals) result = -NC_EINTR;
    if (result == NC_BLOCKED || result == NC_NEEDS_HOST) {
        process->state = result == NC_BLOCKED ? NC_PROCESS_BLOCKED : NC_PROCESS_RETRYING;
        process->changes_seen = kernel->run.changes;
        /* The other end can see an open that waits, so its beginning has a place in the schedule too. */
        if (process->opening.file && !was_opening) nc_journal_count(journal, process->pid, process->asked);
        return;
    }
    if (is_recorded) nc_journal_count(journal, process->pid, nc_mix_number(process->asked, (uint64_t)result));
    if (process->call) call->result = result; /* It is gone after an exec. */
    process->state = NC_PROCESS_READY;
    process->wake_at = 0;
    if (process->opening.file) nc_descriptor_close(kernel, &process->opening);
    kernel->run.changes++;
    if (result == -NC_ENOMEM) nc_run_out_of_memory(kernel);
}

static nc_exit *resume(nc_kernel *kernel, nc_process *process) {
    nc_budget *budget = &kernel->run.budget;
    if (!kernel->run.stopping) return nc_vm_resume(process->vm, &budget->meter.left);
    int64_t fuel = NC_SLICE_STEPS;
    nc_exit *exit = nc_vm_resume(process->vm, &fuel);
    budget->grace_steps += NC_SLICE_STEPS - fuel + GRACE_STEPS_PER_EXIT;
    return exit;
}

static void advance(nc_kernel *kernel, nc_process *process) {
    if (process->state != NC_PROCESS_READY) {
        serve(kernel, process);
        return;
    }
    nc_exit *exit = resume(kernel, process);
    switch (exit->reason) {
    case NC_EXIT_FUEL: nc_meter_spend(&kernel->run.budget.meter, 0); return;
    case NC_EXIT_SYSCALL:
        process->call = exit;
        serve(kernel, process);
        return;
    case NC_EXIT_TRAP:
        process->crashed = exit->trap;
        serve(kernel, process);
        return;
    case NC_EXIT_RETURN:
        if (process == kernel->run.session)
            nc_process_retire(kernel, process, exit->result & 0xFF);
        else
            nc_process_end(kernel, process, exit->result & 0xFF);
        nc_journal_count(kernel->run.journal, process->pid, process->status);
        return;
    case NC_EXIT_NO_MEMORY:
        nc_run_out_of_memory(kernel);
        nc_process_end(kernel, process, NC_SIGKILL << 8);
        return;
    }
}

void nc_run_alone(nc_kernel *kernel, nc_process *process, uint64_t calls) {
    nc_run *run = &kernel->run;
    run->current = process;
    if (process->opening.file) serve(kernel, process); /* An earlier turn began this call. */
    while (run->journal->turn.calls < calls && process->state == NC_PROCESS_READY && !run->stopping &&
           !run->journal->past.is_bad)
        advance(kernel, process);
    nc_process_reap(kernel);
}

/* A session that filled the memory gets no grace: if it kept its variables, the next run would fail as well. */
static bool has_grace(nc_kernel *kernel) {
    nc_budget *budget = &kernel->run.budget;
    int64_t cpu_ns = nc_budget_cpu_ns(kernel);
    if (!budget->grace_ends) budget->grace_ends = cpu_ns + GRACE_CPU_NS;
    int64_t most_steps = cpu_ns < budget->grace_ends ? GRACE_STEPS : SURE_GRACE_STEPS;
    return !kernel->heap.exceeded && budget->grace_steps < most_steps;
}

static void end_unwanted(nc_kernel *kernel) {
    nc_run *run = &kernel->run;
    bool session_failed = run->error_kind.len && run->session->state == NC_PROCESS_IDLE;
    if (!run->stopping && !session_failed) return;
    const nc_process *spared = run->stopping && has_grace(kernel) ? run->session : NULL;
    for (nc_process *process = run->processes; process; process = process->next)
        if (process != spared) nc_process_end(kernel, process, NC_SIGKILL << 8);
    nc_process_reap(kernel);
}

nacre_status nc_run_step(nc_kernel *kernel, int64_t until, nacre_error *err) {
    nc_run *run = &kernel->run;
    nc_engine_stay stay;
    nacre_status status = nc_engine_enter(&stay, err);
    if (status != NACRE_OK) return status;
    nc_budget_enter(kernel);
    end_unwanted(kernel);
    until = NC_MIN(until, run->budget.now + STEP_NS);
    for (nc_process *process; run->budget.now < until && (process = pick(run)) != NULL;) {
        advance(kernel, process);
        bool needs_host = process->state == NC_PROCESS_RETRYING;
        /* Walking the list is work too, when the limit on processes is lifted. */
        if (run->process_count > NC_SLICES_PER_TURN) nc_meter_spend(&run->budget.meter, run->process_count / 4);
        nc_process_reap(kernel);
        end_unwanted(kernel);
        if (needs_host) break;
    }
    nc_budget_leave(kernel);
    nc_engine_leave(&stay);
    return NACRE_OK;
}
