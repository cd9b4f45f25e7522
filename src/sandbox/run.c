/* A run as a state machine, and the blocking loop over it. */
#include "sandbox/sandbox.h"

static void attach(nacre_sandbox *sandbox, const nacre_run_options *options) {
    nc_calls_attach(&sandbox->calls, options);
    sandbox->approvals.can_ask = options->approval_events;
    nc_audit_run_start(sandbox, options);
    sandbox->running = true;
    sandbox->input_asked = sandbox->output_taken = false;
}

static nacre_status resume(nacre_sandbox *sandbox, nacre_run_options options, nacre_error *err) {
    nc_kernel *kernel = &sandbox->kernel;
    if (!sandbox->suspension.is_on) return nc_fail(err, NACRE_ESTATE, "no run is suspended in this sandbox");
    if (options.language || options.code.len || options.name.len || options.arg_count || options.input.len ||
        options.fresh)
        return nc_fail(err, NACRE_EINVAL, "a run that is resumed keeps its language, code, arguments and input");
    nacre_status status = nc_audit_prepare(&sandbox->audit, options.trace_id, err);
    if (status != NACRE_OK) return status;
    options.language = kernel->run.session == kernel->sessions[NACRE_JS] ? NACRE_JS : NACRE_SH;
    kernel->run.console.streaming = options.output_events;
    if (kernel->run.console.input_open && !options.input_events) nc_console_feed(kernel, NC_LIT(""));
    attach(sandbox, &options);
    nc_suspension_end(sandbox);
    return NACRE_OK;
}

nacre_status nc_sandbox_start(nacre_sandbox *sandbox, const nc_guest *guest, const nacre_run_options *options,
                              nacre_error *err) {
    if (options->resume) return resume(sandbox, *options, err);
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status == NACRE_OK) status = nc_gate_check(sandbox->gate, err);
    if (status == NACRE_OK) status = nc_audit_prepare(&sandbox->audit, options->trace_id, err);
    if (status != NACRE_OK) return status;
    for (size_t i = 0; i <= options->arg_count; i++)
        if (nc_str_has(i ? options->args[i - 1] : options->name, 0))
            return nc_fail(err, NACRE_EINVAL, "a script's name and arguments cannot contain NUL");
    sandbox->kernel.keeps_journal = options->saveable && options->approval_events && nc_gate_can_ask(sandbox->gate);
    status = nc_run_start(&sandbox->kernel, guest, options, err);
    if (status == NACRE_OK) attach(sandbox, options);
    return status;
}

static nacre_status read_options(nacre_run_options *out, const nacre_run_options *options, nacre_error *err) {
    nacre_status status = nc_copy_options(out, sizeof *out, options, "nacre_run_options", err);
    if (status == NACRE_OK && (unsigned)out->language > NACRE_SH)
        return nc_fail(err, NACRE_EINVAL, "unknown language %d", out->language);
    if (status == NACRE_OK && out->language == NACRE_SH && !nc_str_is(nacre_cstr(nc_guests[NACRE_SH]->name), "sh"))
        return nc_fail(err, NACRE_EINVAL, "this build of Nacre has no shell");
    return status;
}

nacre_status nacre_run_start(nacre_sandbox *sandbox, const nacre_run_options *options, nacre_error *err) {
    nacre_run_options settings;
    nacre_status status = read_options(&settings, options, err);
    if (status != NACRE_OK) return status;
    if (settings.on_output || settings.on_approval)
        return nc_fail(err, NACRE_EINVAL,
                       "on_output and on_approval are for nacre_run(); set output_events and approval_events instead");
    return nc_sandbox_start(sandbox, nc_guests[settings.language], &settings, err);
}

static nacre_result *end_run(nacre_sandbox *sandbox, bool is_audited) {
    bool state_lost = nc_run_finish(&sandbox->kernel);
    nc_calls_finish(sandbox);
    nacre_result *result = nc_result_new(sandbox, state_lost);
    nc_approvals_finish(sandbox);
    if (result && is_audited) nc_audit_run_end(sandbox, result);
    nc_output_forget(sandbox);
    nc_calls_forget(sandbox);
    nc_run_dispose(&sandbox->kernel);
    sandbox->running = false;
    return result;
}

/* A suspended run has had its end in the audit. It may well be going on elsewhere, from a save. */
void nc_sandbox_discard_run(nacre_sandbox *sandbox) {
    if (!sandbox->running) return;
    bool was_suspended = sandbox->suspension.is_on;
    nc_suspension_dispose(&sandbox->suspension);
    nc_run_cancel(&sandbox->kernel);
    nacre_result_free(end_run(sandbox, !was_suspended));
}

void nc_sandbox_honour_cancel(nacre_sandbox *sandbox) {
    nc_kernel *kernel = &sandbox->kernel;
    if (!sandbox->suspension.is_on || !atomic_load(&kernel->cancelled)) return;
    nc_run_unpause(kernel);
    nc_budget_check(kernel);
    while (!nc_run_is_over(kernel) && nc_run_step(kernel, NC_NEVER, NULL) == NACRE_OK) continue;
    nc_process *session = kernel->run.session;
    nc_sandbox_discard_run(sandbox);
    if (session) session->lost_state = !session->vm && !session->parked; /* for the next result to say */
}

static bool emit(nacre_sandbox *sandbox, nacre_event event) {
    sandbox->event = event;
    return true;
}

static bool emit_suspended(nacre_sandbox *sandbox) {
    if (nc_output_next(sandbox, true)) return true;
    if (!nc_suspension_begin(sandbox)) return false;
    nacre_result *result = nc_result_new(sandbox, false);
    if (result)
        nc_audit_run_end(sandbox, result);
    else
        nc_sandbox_discard_run(sandbox);
    return emit(sandbox, (nacre_event){NACRE_EVENT_DONE, .result = result});
}

static bool emit_wait(nacre_sandbox *sandbox, int64_t wake_time) {
    nc_kernel *kernel = &sandbox->kernel;
    bool awaits_answer = sandbox->calls.first || sandbox->approvals.asked;
    if (!awaits_answer && sandbox->approvals.suspended.first) return emit_suspended(sandbox);
    if (wake_time == NC_NEVER && !awaits_answer && !kernel->run.console.input_wanted) {
        nc_run_fail(kernel, "deadlock", NC_LIT("every process is waiting for another, so none can go on"));
        return false;
    }
    int64_t deadline = sandbox->approvals.asked ? NC_NEVER : kernel->run.budget.deadline;
    int64_t until = NC_MIN(wake_time, NC_MIN(deadline, nc_calls_deadline(&sandbox->calls)));
    int64_t timeout = until == NC_NEVER ? NACRE_UNLIMITED : until - kernel->run.budget.now;
    return emit(sandbox, (nacre_event){NACRE_EVENT_WAIT, .timeout_ns = timeout});
}

/* Returns false if there is nothing to tell the caller until the processes have run some more. */
static bool find_event(nacre_sandbox *sandbox) {
    nc_kernel *kernel = &sandbox->kernel;
    nc_console *console = &kernel->run.console;
    if (nc_output_next(sandbox, nc_run_is_over(kernel) || console->input_wanted)) return true;
    if (nc_run_is_over(kernel)) return emit(sandbox, (nacre_event){NACRE_EVENT_DONE, .result = end_run(sandbox, true)});
    bool bell_rang = nc_bell_take(&sandbox->calls.mailbox->bell);
    nc_budget_check(kernel); /* after the bell, or a cancel between the two would be slept through */
    nc_calls_collect(sandbox, bell_rang);
    nc_approvals_collect(sandbox);
    nacre_approval *approval = sandbox->calls.queued ? NULL : nc_approvals_hand_out(sandbox);
    if (approval) return emit(sandbox, (nacre_event){NACRE_EVENT_APPROVAL, .approval = approval});
    if (kernel->run.stopping) return false;
    if (sandbox->calls.queued) {
        nacre_call *call = nc_calls_hand_out(sandbox);
        return emit(sandbox,
                    (nacre_event){NACRE_EVENT_CALL, .call = call, .more_calls = sandbox->calls.queued != NULL});
    }
    if (console->input_wanted && !sandbox->input_asked) {
        sandbox->input_asked = true;
        return emit(sandbox, (nacre_event){.type = NACRE_EVENT_INPUT});
    }
    int64_t wake_time = nc_run_wake_time(kernel);
    return wake_time > 0 && emit_wait(sandbox, wake_time);
}

static nacre_status no_run(nacre_error *err) {
    return nc_fail(err, NACRE_ESTATE, "no run is under way; call nacre_run_start() first");
}

nacre_status nacre_run_next(const nacre_event **out, nacre_sandbox *sandbox, int64_t slice_ns, nacre_error *err) {
    *out = NULL;
    if (!sandbox->running || sandbox->suspension.is_on) return no_run(err);
    nc_run *run = &sandbox->kernel.run;
    nc_approvals_restart_clock(sandbox);
    if (sandbox->output_taken) nc_buf_truncate(&run->console.unsent, 0);
    sandbox->output_taken = false;
    for (int64_t until = 0; !find_event(sandbox);) {
        if (until && run->budget.now >= until) {
            emit(sandbox, (nacre_event){.type = NACRE_EVENT_WAIT});
            break;
        }
        if (!until) until = nc_add_capped(run->budget.now, NC_MAX(slice_ns, 1));
        nacre_status status = nc_run_step(&sandbox->kernel, until, err);
        if (status == NACRE_OK) continue;
        nc_sandbox_discard_run(sandbox);
        return status;
    }
    if (sandbox->event.type == NACRE_EVENT_DONE && !sandbox->event.result) return nc_out_of_memory(err);
    nc_approvals_stop_clock(sandbox);
    *out = &sandbox->event;
    return NACRE_OK;
}

void nacre_run_wait(nacre_sandbox *sandbox, int64_t timeout_ns) {
    nc_bell_wait(&sandbox->calls.mailbox->bell, timeout_ns);
}

void nacre_sandbox_cancel(nacre_sandbox *sandbox) {
    atomic_store(&sandbox->kernel.cancelled, true);
    nc_bell_ring(&sandbox->calls.mailbox->bell);
}

nacre_status nacre_run_input(nacre_sandbox *sandbox, nacre_str data, nacre_error *err) {
    if (!sandbox->running) return no_run(err);
    if (!sandbox->kernel.run.console.input_open)
        return nc_fail(err, NACRE_ESTATE, "standard input has ended; to keep it open, set input_events");
    sandbox->input_asked = false;
    if (nc_console_feed(&sandbox->kernel, data)) return NACRE_OK;
    nc_run_out_of_memory(&sandbox->kernel);
    return nc_out_of_memory(err);
}

nacre_status nacre_run(nacre_result **out, nacre_sandbox *sandbox, const nacre_run_options *options, nacre_error *err) {
    *out = NULL;
    nacre_run_options settings;
    nacre_status status = read_options(&settings, options, err);
    if (status != NACRE_OK) return status;
    if (settings.input_events || settings.output_events || settings.approval_events || settings.on_wake)
        return nc_fail(err, NACRE_EINVAL,
                       "input_events, output_events, approval_events and on_wake are for nacre_run_start()");
    settings.output_events = settings.on_output != NULL;
    settings.approval_events = settings.on_approval != NULL;
    status = nc_sandbox_start(sandbox, nc_guests[settings.language], &settings, err);
    const nacre_event *event;
    while (status == NACRE_OK && !*out &&
           (status = nacre_run_next(&event, sandbox, NACRE_UNLIMITED, err)) == NACRE_OK) {
        switch (event->type) {
        case NACRE_EVENT_OUTPUT:
            if (settings.on_output) settings.on_output(event->stream, event->data, settings.user);
            break;
        case NACRE_EVENT_CALL:
            if (event->call->handler)
                event->call->handler(event->call, event->call->user);
            else
                nacre_call_fail(event->call, NC_LIT("the tool has no handler"));
            break;
        case NACRE_EVENT_APPROVAL:
            if (settings.on_approval) settings.on_approval(event->approval, settings.user);
            break;
        case NACRE_EVENT_INPUT:
        case NACRE_EVENT_WAIT: nacre_run_wait(sandbox, event->timeout_ns); break;
        case NACRE_EVENT_DONE: *out = event->result; break;
        }
    }
    return status;
}
