/* timeout: run a command for a limited time. */
#include <signal.h>
#include <sys/wait.h>

#include "common/command.h"
#include "posix/posix.h"

enum { PRESERVE_STATUS = NC_LONG, FOREGROUND, TIMED_OUT = 124 };

static const nc_option options[] = {{PRESERVE_STATUS, "preserve-status"},
                                    {FOREGROUND, "foreground"},
                                    {'k', "kill-after", NC_VALUE},
                                    {'s', "signal", NC_VALUE},
                                    {'v', "verbose"},
                                    {0}};

static bool is_verbose, spares_descendants;

static int64_t read_duration(const char *text) {
    int64_t duration;
    if (!nc_parse_duration(&duration, text)) nc_die_usage("invalid time interval %s", nc_quote_value(text));
    return duration;
}

static void send(pid_t pid, int number, const char *command) {
    if (is_verbose) nc_warn("sending signal %s to command %s", nc_signal_name(number), nc_quote_value(command));
    nc_sys(NC_SYS_KILL, pid, number, spares_descendants ? 0 : NC_KILL_TREE);
}

/* Returns whether the command ended in time. Meanwhile it passes on the signals that are sent to us. */
static bool ends_within(pid_t pid, int64_t duration, const char *command) {
    for (int64_t start = nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC);;) {
        int64_t left = duration - (nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) - start);
        int64_t result = nc_sys(NC_SYS_POLL, 0, duration ? NC_MAX(left, 0) : -1, NC_WAKE_CHILD);
        if (result != -NC_EINTR) return result != 0;
        int64_t caught = nc_sys(NC_SYS_TAKE_SIGNALS);
        for (int number = 1; caught > 0 && number < NC_SIGNAL_COUNT; number++)
            if (caught >> number & 1) send(pid, number, command);
    }
}

static int timeout_main(nc_args *args) {
    int number = SIGTERM;
    int64_t grace = 0;
    bool keeps_status = false;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'k') grace = read_duration(args->value);
        if (option == 's' && (number = nc_signal_number(args->value)) < 0)
            nc_die_usage("%s: invalid signal", nc_quote_value(args->value));
        is_verbose |= option == 'v';
        keeps_status |= option == PRESERVE_STATUS;
        spares_descendants |= option == FOREGROUND;
    }
    if (args->count < 2) return nc_eprintf("Try 'timeout --help' for more information.\n"), nc_failure;
    int64_t duration = read_duration(args->operands[0]);
    const char *command = args->operands[1];
    pid_t pid = nc_spawn(args->operands + 1, NULL);
    if (pid < 0) return nc_warn_errno("failed to run command %s", nc_quote_value(command)), errno == ENOENT ? 127 : 126;
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < NC_COUNT(passed_on); i++) nc_sys(NC_SYS_SIGNAL, passed_on[i], NC_SIGNAL_CATCH);
    if (ends_within(pid, duration, command)) return nc_wait_for(pid);
    send(pid, number, command);
    if (!ends_within(pid, grace, command)) send(pid, SIGKILL, command);
    int status = nc_wait_for(pid);
    return keeps_status || status == 128 + SIGKILL ? status : TIMED_OUT;
}

static const char usage[] =
    "[OPTION]... DURATION COMMAND [ARG]...\n"
    "Run COMMAND, and end it with status 124 if it outlasts DURATION (such as 1.5, 2m; 0 is no limit).\n"
    "  -s, --signal=SIGNAL        send SIGNAL, not TERM\n"
    "  -k, --kill-after=DURATION  send KILL if it is still running this much later\n"
    "      --preserve-status      exit with COMMAND's status even then\n"
    "      --foreground           do not signal COMMAND's own children\n"
    "  -v, --verbose              report each signal\n";

NC_COMMAND("timeout", timeout_main, options, usage, .failure = 125, .stops_at_operand = true);
