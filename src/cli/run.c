#include "cli/run.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/approver.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "cli/suspend.h"

/* How long the result waits for a reader once the time is up. */
#define LAST_WORDS_NS (500 * NC_MS)
/* How often a script that computes, while one of its parts waits for input, lets us look for some. */
#define SLICE_NS (20 * NC_MS)

typedef struct {
    const nc_options *options;
    int bell; /* rung by answers and signals, for the waits that also watch standard input */
    bool wants_input;
    const nc_resumption *resumption;
    int64_t deadline; /* of wall_ms, which output must meet too */
} attached_run;

static void ring(void *user) { (void)eventfd_write(((attached_run *)user)->bell, 1); }

static nacre_status pass_input(attached_run *run, nacre_error *err) {
    static char block[1 << 16];
    ssize_t got = read(STDIN_FILENO, block, sizeof block);
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) return NACRE_OK;
    if (got < 0) return nc_fail(err, NACRE_ESYSTEM, "cannot read standard input: %s", strerror(errno));
    run->wants_input = false;
    return nacre_run_input(run->options->sandbox, (nacre_str){block, (size_t)got}, err);
}

/* Standard input is read only when the script asks, so that a script which never does leaves it to others. */
static nacre_status wait_for_news(attached_run *run, int64_t timeout_ns, nacre_error *err) {
    if (!run->wants_input) {
        nacre_run_wait(run->options->sandbox, timeout_ns);
        return NACRE_OK;
    }
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN}, {run->bell, POLLIN}};
    timeout_ns = NC_MAX(timeout_ns, 0);
    struct timespec timeout = {timeout_ns / NC_SECOND, timeout_ns % NC_SECOND};
    if (ppoll(watched, NC_COUNT(watched), &timeout, NULL) <= 0) return NACRE_OK;
    if (watched[1].revents) (void)eventfd_read(run->bell, &(eventfd_t){0});
    return watched[0].revents ? pass_input(run, err) : NACRE_OK;
}

static void seek_approval(attached_run *run, nacre_approval *approval) {
    int64_t began = nc_now();
    nc_output_limit(NC_NEVER, 0);
    if (!nc_resumption_answer(run->resumption, run->options, approval))
        nc_approver_answer(run->options, approval, nc_resumption_has(run->resumption, nacre_approval_id(approval)));
    run->deadline = nc_add_capped(run->deadline, nc_now() - began);
    nc_output_limit(run->deadline, 0);
    if (nc_signal_caught()) nc_signals_tick_after(0);
}

static nacre_status drive(nacre_result **out, attached_run *run, nacre_error *err) {
    nacre_sandbox *sandbox = run->options->sandbox;
    const nacre_event *event;
    nacre_status status = NACRE_OK;
    while (status == NACRE_OK && !*out && (status = nacre_run_next(&event, sandbox, SLICE_NS, err)) == NACRE_OK) {
        switch (event->type) {
        case NACRE_EVENT_OUTPUT:
            if (!nc_output_write(event->stream, event->data) && nc_output_is_broken()) nacre_sandbox_cancel(sandbox);
            break;
        case NACRE_EVENT_CALL:
            if (!nacre_host_dispatch(run->options->host, event->call))
                nacre_call_fail(event->call, NC_LIT("the tool has no handler"));
            break;
        case NACRE_EVENT_APPROVAL: seek_approval(run, event->approval); break;
        case NACRE_EVENT_INPUT: run->wants_input = true; break;
        case NACRE_EVENT_WAIT: status = wait_for_news(run, event->timeout_ns, err); break;
        case NACRE_EVENT_DONE: *out = event->result; break;
        }
    }
    return status;
}

/* A run that outlived this file's functions would ring a bell that is gone. */
static void abandon(nacre_sandbox *sandbox) {
    nacre_sandbox_cancel(sandbox);
    for (const nacre_event *event; nacre_run_next(&event, sandbox, NACRE_UNLIMITED, NULL) == NACRE_OK;)
        if (event->type == NACRE_EVENT_DONE) nacre_result_free(event->result);
}

static int report_json(const nacre_result *result) {
    nacre_bytes json;
    nacre_error err;
    if (nacre_result_json(&json, result, &err) != NACRE_OK) return nc_complain("%s", err.message);
    nc_output_line(NACRE_STDOUT, (nacre_str){json.ptr, json.len});
    nacre_bytes_free(&json);
    return nacre_result_exit_code(result);
}

static int report_text(const nacre_result *result, bool is_interactive) {
    nacre_str value = nacre_result_shown_value(result);
    if (value.len) nc_output_line(NACRE_STDOUT, value);
    const nacre_failure *error = nacre_result_error(result);
    if (nacre_result_status(result) == NACRE_RUN_CANCELLED || nacre_result_status(result) == NACRE_RUN_LIMIT)
        nc_say("%s", error->message.ptr);
    else if (error && !nacre_result_error_printed(result))
        nc_say("%s: %s", error->kind.ptr, error->message.ptr);
    if (is_interactive && nacre_result_state_lost(result)) nc_say("variables are gone; files are kept");
    return nacre_result_exit_code(result);
}

/* It comes before the report, so that whoever reads the result finds the files published. */
static bool publish(nacre_error *err, const attached_run *run, const nacre_result *result) {
    nacre_workspace *workspace = run->options->workspace->handle;
    if (!workspace) return true;
    return nacre_workspace_finish(NULL, workspace, nacre_result_status(result), err) == NACRE_OK;
}

static int run_and_report(attached_run *run, const nacre_run_options *script, bool is_interactive) {
    nacre_sandbox *sandbox = run->options->sandbox;
    nacre_error err;
    if (nacre_host_sandbox_update(sandbox, run->options->host, &err) || nacre_run_start(sandbox, script, &err))
        return nc_complain("%s", err.message);
    run->deadline = nc_add_capped(nc_now(), nc_scale_capped(nacre_sandbox_limit(sandbox, NC_LIT("wall_ms")), NC_MS));
    nc_output_limit(run->deadline, 0);
    if (nc_signal_caught()) { /* It came while the run was starting, and so was undone. */
        nacre_sandbox_cancel(sandbox);
        nc_signals_tick_after(0);
    }
    nacre_result *result = NULL;
    nacre_status outcome = drive(&result, run, &err);
    nc_output_limit(run->deadline, LAST_WORDS_NS);
    int status = NC_EXIT_OWN_ERROR;
    if (outcome != NACRE_OK) {
        nc_say("%s", err.message);
        abandon(sandbox);
    } else if (nacre_result_status(result) == NACRE_RUN_SUSPENDED && !nc_suspend(run->options, result)) {
        nc_say("the run is lost; the calls that it made have had their effects");
    } else if (!nc_output_is_broken()) {
        bool has_failed = !publish(&err, run, result);
        if (is_interactive && nc_signal_caught() == SIGINT) nc_output_write(NACRE_STDERR, NC_LIT("\n")); /* after ^C */
        status = run->options->json ? report_json(result) : report_text(result, is_interactive);
        if (has_failed) status = nc_complain("%s", err.message);
    }
    nacre_result_free(result);
    nacre_audit_file *audit = run->options->audit_file;
    return audit && nacre_audit_file_status(audit, &err) != NACRE_OK ? nc_complain("%s", err.message) : status;
}

static int attach(const nc_options *options, nacre_run_options script, bool is_interactive,
                  const nc_resumption *resumption) {
    attached_run run = {options, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .resumption = resumption};
    if (run.bell < 0) return nc_complain("cannot start: %s", strerror(errno));
    script.size = sizeof script;
    script.output_events = !options->json;
    script.input_events = script.approval_events = true;
    script.trace_id = nacre_cstr(options->trace_id);
    script.saveable = options->suspend != NULL;
    script.on_wake = ring;
    script.user = &run;
    nc_signals_watch(options->sandbox, run.bell);
    int status = run_and_report(&run, &script, is_interactive);
    nc_signals_watch(NULL, -1);
    close(run.bell);
    return status;
}

int nc_run_attached(const nc_options *options, nacre_run_options script, bool is_interactive) {
    if (options->suspend && !nc_suspend_prepare(options->suspend)) return NC_EXIT_OWN_ERROR;
    return attach(options, script, is_interactive, NULL);
}

int nc_run_resumed(const nc_options *options, const nc_resumption *resumption) {
    return attach(options, (nacre_run_options){.resume = true}, false, resumption);
}
