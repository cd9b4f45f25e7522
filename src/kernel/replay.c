/* Writing a waiting run, and bringing it back by running it again from its journal. */
#include "base/error.h"
#include "kernel/fs/fs.h"
#include "kernel/journal.h"

/* A replay may be on a slower machine, but one that takes this much longer than the run did has gone astray. */
enum { SLOWDOWN = 10, SPARE_MS = 1000 };
/* Keeps a forged amount far from overflow. */
#define MOST_USED (INT64_MAX / 4)

static int64_t uptime_at(const nc_kernel *kernel, int64_t time) {
    return NC_MAX(NC_MIN(NC_MIN(time, MOST_USED) - kernel->booted_at, MOST_USED), 1);
}

static void put_waiting(nc_buf *out, const nc_kernel *kernel) {
    for (const nc_process *process = kernel->run.processes; process; process = process->next) {
        if (process->state != NC_PROCESS_BLOCKED || process->changes_seen != kernel->run.changes) continue;
        nc_put_number(out, (uint64_t)process->pid);
        nc_put_number(out, process->wake_at ? (uint64_t)uptime_at(kernel, process->wake_at) : 0);
    }
    nc_put_number(out, 0);
}

static int64_t wall_limit(const nc_kernel *kernel) { return nc_scale_capped(kernel->limits[NC_LIMIT_WALL_MS], NC_MS); }

nacre_status nc_journal_write(nc_buf *out, nc_kernel *kernel, nacre_error *err) {
    nc_journal *journal = kernel->run.journal;
    const nc_budget *budget = &kernel->run.budget;
    if (!journal) return nc_fail(err, NACRE_ESTATE, "this run has no journal; to save one, start it with `saveable`");
    if (kernel->run.stopping) return nc_fail(err, NACRE_ESTATE, "this run has failed; resume it to get its result");
    nc_journal_end_turn(journal);
    if (journal->heap.exceeded)
        return nc_fail(err, NACRE_ELIMIT,
                       "this run took in more than memory_mb of tool results, input and mounted files, so it cannot "
                       "be saved; it can still be resumed in this process");
    if (journal->opening.status || journal->schedule.status || journal->inputs.status) return nc_out_of_memory(err);
    nacre_status status = nc_snapshot_write(out, &journal->start, err);
    if (status != NACRE_OK) return status;
    nc_put_number(out, (uint64_t)budget->cpu_ns);
    nc_put_number(out, (uint64_t)nc_budget_steps(kernel));
    nc_put_number(out, (uint64_t)NC_MAX(budget->paused_at - budget->started_at, 0));
    nc_put_text(out, nc_buf_str(&journal->opening));
    nc_put_text(out, nc_buf_str(&journal->schedule));
    nc_put_text(out, nc_buf_str(&journal->inputs));
    put_waiting(out, kernel);
    return NACRE_OK;
}

static nacre_str take_argument(nc_wire *in) {
    nacre_str text = nc_take_text(in);
    nc_wire_expect(in, !nc_str_has(text, 0));
    return text;
}

/* Sets `*is_lost` if the run built on an interpreter that this build could not restore. */
static nacre_status start_again(bool *is_lost, nc_kernel *kernel, nacre_str opening, nacre_error *err) {
    nc_wire in = {opening};
    nacre_run_options options = {.language = (nacre_language)nc_take_number(&in, NC_SESSION_COUNT - 1)};
    const nc_process *session = kernel->sessions[options.language];
    *is_lost = nc_take_flag(&in) && !(session && (session->vm || session->parked));
    options.input_events = nc_take_flag(&in);
    options.input = nc_take_text(&in);
    options.code = nc_take_text(&in);
    options.name = take_argument(&in);
    options.arg_count = nc_take_number(&in, in.rest.len);
    nacre_str *args = nc_alloc(NULL, options.arg_count * sizeof *args);
    if (!args) return nc_out_of_memory(err);
    for (size_t i = 0; i < options.arg_count; i++) args[i] = take_argument(&in);
    options.args = args;
    const nc_guest *guest = nc_kernel_interpreter(kernel, options.language);
    bool keeps_journal = kernel->keeps_journal;
    kernel->keeps_journal = false; /* It has one already. */
    nacre_status status =
        nc_wire_expect(&in, guest && !in.rest.len) ? nc_run_start(kernel, guest, &options, err) : nc_malformed(err);
    kernel->keeps_journal = keeps_journal;
    nc_free(NULL, args);
    return status;
}

static void replay_turn(nc_kernel *kernel, nc_wire *in) {
    nc_journal *journal = kernel->run.journal;
    nc_process *process = nc_process_find(kernel, (int64_t)nc_take_number(in, INT32_MAX));
    uint64_t calls = nc_take_number(in, UINT64_MAX), check = nc_take_number(in, UINT32_MAX);
    if (!nc_wire_expect(in, process != NULL)) return;
    nc_run_alone(kernel, process, calls);
    nc_wire_expect(in, journal->turn.calls == calls && (journal->is_masked || nc_turn_check(&journal->turn) == check));
    journal->turn = (nc_turn){0};
}

static void replay_reply(nc_kernel *kernel, nc_wire *in) {
    int32_t pid = (int32_t)nc_take_number(in, INT32_MAX);
    uint32_t tag = (uint32_t)nc_take_number(in, UINT32_MAX);
    nc_tool_code code = (nc_tool_code)nc_take_number(in, NC_TOOL_TOO_LARGE);
    nc_reply_deliver(kernel, pid, tag, nc_reply_new(code, nc_take_text(in)));
}

/* Whatever it gave the first time, it gives again, and the caller has been told. */
static void replay_file_change(nc_kernel *kernel, nc_wire *in, bool removes) {
    nacre_str path = take_argument(in), data = removes ? NC_LIT("") : nc_take_text(in);
    nc_fs *fs;
    if (!nc_wire_expect(in, path.len < NC_PATH_MAX) || nc_fs_begin(&fs, kernel, NULL) != 0) return;
    if (nc_fs_end(fs, removes ? nc_fs_remove_path(fs, path) : nc_fs_write_whole(fs, path, data)) == -NC_ENOMEM)
        nc_run_out_of_memory(kernel);
}

static void replay_batch(nc_kernel *kernel, nc_wire *in) {
    nc_fs *fs;
    if (nc_fs_begin(&fs, kernel, NULL) != 0 || nc_fs_end(fs, nc_fs_replay_batch(fs, in)) == -NC_ENOMEM)
        nc_run_out_of_memory(kernel);
}

static bool replay_schedule(nc_kernel *kernel, nc_wire in) {
    while (in.rest.len && !kernel->run.journal->past.is_bad && !kernel->run.stopping) {
        nc_journal_entry entry = (nc_journal_entry)nc_take_number(&in, NC_JOURNAL_BATCH);
        if (entry == NC_JOURNAL_TURN)
            replay_turn(kernel, &in);
        else if (entry == NC_JOURNAL_REPLY)
            replay_reply(kernel, &in);
        else if (entry == NC_JOURNAL_BATCH)
            replay_batch(kernel, &in);
        else if (entry != NC_JOURNAL_INPUT)
            replay_file_change(kernel, &in, entry == NC_JOURNAL_REMOVE);
        else if (!nc_console_feed(kernel, nc_take_text(&in)))
            nc_run_out_of_memory(kernel);
    }
    return !in.is_bad;
}

/* Brings each process that was waiting back to its call, so that the way there is not charged twice. */
static bool settle(nc_kernel *kernel, nc_wire *in) {
    nc_journal *journal = kernel->run.journal;
    journal->is_settling = true;
    for (int64_t pid; (pid = (int64_t)nc_take_number(in, INT32_MAX)) != 0;) {
        nc_process *process = nc_process_find(kernel, pid);
        int64_t wake_at = (int64_t)nc_take_number(in, MOST_USED);
        if (process) nc_run_alone(kernel, process, 1);
        if (!process || journal->turn.calls || kernel->run.stopping || process->state != NC_PROCESS_BLOCKED)
            return false;
        process->wake_at = wake_at ? NC_MAX(kernel->booted_at + wake_at, 1) : 0;
    }
    return nc_wire_expect(in, !in->rest.len && !journal->past.is_bad && !journal->past.rest.len) &&
           !kernel->run.stopping;
}

static nacre_status explain_divergence(const nc_kernel *kernel, nacre_error *err) {
    if (kernel->heap.exceeded) return nc_fail(err, NACRE_ELIMIT, "the saved run needs more than the limit memory_mb");
    const nc_run *run = &kernel->run;
    if (run->stopping && run->status == NACRE_RUN_ERROR && !nc_str_is(nc_buf_str(&run->error_kind), "crash"))
        return nc_out_of_memory(err);
    return nc_fail(err, NACRE_EINVAL,
                   "the saved run cannot be resumed: its script no longer does what it did, as may happen with "
                   "another release of Nacre or narrower limits. Nothing was called or changed");
}

static nacre_status replay(nc_kernel *kernel, nacre_str schedule, nc_wire *in, nacre_error *err) {
    nc_engine_stay stay;
    nacre_status status = nc_engine_enter(&stay, err);
    if (status != NACRE_OK) return status;
    nc_budget_enter(kernel);
    bool is_same = replay_schedule(kernel, (nc_wire){schedule}) && settle(kernel, in);
    nc_engine_leave(&stay);
    return is_same ? NACRE_OK : explain_divergence(kernel, err);
}

/* The limits on time and steps are for the run, which has paid for this part. */
static void lift_limits(nc_kernel *kernel, int64_t cpu_ns) {
    int64_t *limits = kernel->limits;
    limits[NC_LIMIT_CPU_MS] = NC_MIN(cpu_ns / NC_MS, limits[NC_LIMIT_CPU_MS]) * SLOWDOWN + SPARE_MS;
    limits[NC_LIMIT_WALL_MS] = limits[NC_LIMIT_STEPS] = NACRE_UNLIMITED;
}

static void carry_on(nc_kernel *kernel, int64_t cpu_ns, int64_t steps, int64_t wall_ns, int64_t loaded_at) {
    nc_budget *budget = &kernel->run.budget;
    nc_budget_start(kernel);
    budget->cpu_ns = cpu_ns;
    budget->steps = steps;
    budget->granted = budget->meter.left = 0;
    budget->started_at = loaded_at - wall_ns;
    budget->paused_at = loaded_at;
    budget->deadline = nc_add_capped(loaded_at, wall_limit(kernel) - NC_MIN(wall_ns, wall_limit(kernel)));
    kernel->run.journal->replays = kernel->run.journal->is_settling = false;
    if (kernel->fs) nc_fs_doubt_host(kernel->fs);
}

static void give_up(nc_kernel *kernel) {
    nc_run_fail(kernel, "state_lost",
                NC_LIT("the run used variables from earlier runs, which only the build of Nacre that saved them can "
                       "restore; the files are as they were when it began"));
    if (kernel->run.session) nc_process_end(kernel, kernel->run.session, 1);
    nc_process_reap(kernel);
}

nacre_status nc_journal_replay(nc_kernel *kernel, nc_snapshot *start, nc_wire *in, bool is_masked, nacre_error *err) {
    int64_t cpu_ns = (int64_t)nc_take_number(in, MOST_USED), steps = (int64_t)nc_take_number(in, MOST_USED);
    int64_t wall_ns = (int64_t)nc_take_number(in, MOST_USED), limits[NC_LIMIT_COUNT];
    int64_t loaded_at = nc_now();
    nacre_str opening = nc_take_text(in), schedule = nc_take_text(in), inputs = nc_take_text(in);
    if (in->is_bad || !kernel->fs) return nc_malformed(err);
    nc_journal *journal = nc_journal_new(kernel);
    if (!journal) return nc_out_of_memory(err);
    journal->start = *start;
    *start = (nc_snapshot){0};
    journal->replays = true;
    journal->is_masked = is_masked;
    journal->past = (nc_wire){inputs};
    nc_buf_add(&journal->opening, opening);
    nc_buf_add(&journal->schedule, schedule);
    nc_buf_add(&journal->inputs, inputs);

    memcpy(limits, kernel->limits, sizeof limits);
    lift_limits(kernel, cpu_ns);
    bool is_lost;
    nacre_status status = start_again(&is_lost, kernel, opening, err);
    bool has_started = status == NACRE_OK;
    if (has_started) {
        kernel->run.journal = journal;
        if (!is_lost) status = replay(kernel, schedule, in, err);
    } else {
        nc_journal_free(journal);
    }
    memcpy(kernel->limits, limits, sizeof limits);
    if (status == NACRE_OK) {
        carry_on(kernel, cpu_ns, steps, wall_ns, loaded_at);
        if (is_lost) give_up(kernel);
    } else if (has_started) {
        nc_run_finish(kernel);
        nc_run_dispose(kernel);
    }
    return status;
}
