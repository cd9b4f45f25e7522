/* trap and kill. */
#include <strings.h>

#include "sh/builtins/builtin.h"

enum { CONTINUE = 18, LAST_STOP = 22, URGENT = 23, WINDOW_CHANGE = 28, NAMES_PER_LINE = 5 };

static const char *const pseudo_signals[] = {"DEBUG", "ERR", "RETURN"};

static int trap_number(const char *name) {
    for (size_t i = 0; i < SH_COUNT(pseudo_signals); i++)
        if (strcasecmp(name, pseudo_signals[i]) == 0) return SH_TRAP_DEBUG + (int)i;
    int number = nc_signal_number(name);
    if (number < 0) sh_fail("%s: invalid signal specification", name);
    return number;
}

static int list_signals(void) {
    for (int number = 1; number < NC_SIGNAL_COUNT; number++)
        sh_printf("%2d) SIG%s%c", number, nc_signal_name(number), number % NAMES_PER_LINE ? '\t' : '\n');
    sh_put_line("");
    return 0;
}

static void print_trap(int number) {
    if (!sh_traps[number].text) return;
    const char *name = number >= SH_TRAP_DEBUG ? pseudo_signals[number - SH_TRAP_DEBUG] : nc_signal_name(number);
    sh_printf("trap -- %s %s%s\n", sh_quote_single(sh_traps[number].text),
              number && number < SH_TRAP_DEBUG && !sh.options[SH_POSIX] ? "SIG" : "", name);
}

static int run_trap(sh_call *call) {
    if (sh_has(call, 'l')) return list_signals();
    sh_note_ignored_signals();
    for (int number = 0; !call->count && number < SH_TRAP_COUNT; number++) print_trap(number);
    if (!call->count) return 0;
    const char *first = call->args[0], *text = NULL;
    bool is_signal =
        nc_signal_number(first) >= 0 || sh_equal(first, "ERR") || sh_equal(first, "DEBUG") || sh_equal(first, "RETURN");
    if (!sh_has(call, 'p') && !(is_signal && (call->count == 1 || sh_is_digits(first)))) text = sh_shift(call);
    if (!call->count) return sh_usage(call);
    int status = 0;
    while (call->count) {
        int number = trap_number(sh_shift(call));
        if (number < 0)
            status = 1;
        else if (sh_has(call, 'p'))
            print_trap(number);
        else
            sh_set_trap(number, text && sh_equal(text, "-") ? NULL : text);
    }
    return status;
}

static int translate_signals(sh_call *call) {
    int status = call->count ? 0 : list_signals();
    for (const char *name; (name = sh_shift(call)) != NULL;) {
        int64_t number = nc_signal_number(name);
        if (sh_is_digits(name) && sh_parse_integer(&number, name) && number > SH_SIGNALED) number -= SH_SIGNALED;
        if (number < 0 || number >= NC_SIGNAL_COUNT)
            status = sh_fail("%s: invalid signal specification", name);
        else
            sh_put_line(sh_is_digits(name) ? nc_signal_name((int)number) : sh_decimal(number));
    }
    return status;
}

static int signal_job(const char *spec, int signal) {
    const sh_job *job = sh_find_job(spec);
    for (size_t i = 0; job && i < job->pipeline.count; i++)
        sh_sys(NC_SYS_KILL, job->pipeline.stages[i].pid, signal, NC_KILL_TREE);
    return !job;
}

/* There are no groups, so a group stands for a process and all that it started. */
static int signal_process(const char *text, int signal) {
    int64_t pid;
    if (!sh_parse_integer(&pid, text) || pid == INT64_MIN)
        return sh_fail("%s: arguments must be process or job IDs", text);
    int64_t result = sh_sys(NC_SYS_KILL, pid ? llabs(pid) : sh.pid, signal, pid > 0 ? 0 : NC_KILL_TREE);
    return result < 0 ? sh_fail("(%lld) - %s", pid, sh_reason(result)) : 0;
}

static int run_kill(sh_call *call) {
    const char *name = "TERM";
    if (call->count && call->args[0][0] == '-' && !sh_equal(call->args[0], "--")) name = sh_shift(call) + 1;
    if (sh_equal(name, "l") || sh_equal(name, "L")) return translate_signals(call);
    if (sh_equal(name, "s") || sh_equal(name, "n")) {
        if (!call->count) return sh_fail("-%s: option requires an argument", name);
        name = sh_shift(call);
    }
    int signal = nc_signal_number(name), status = 0;
    if (signal < 0) return sh_fail("%s: invalid signal specification", name);
    if (signal > CONTINUE && signal <= LAST_STOP) return sh_fail("%s: processes cannot be stopped here", name);
    sh_skip_dashes(call);
    if (!call->count) return sh_usage(call);
    for (const char *target; (target = sh_shift(call)) != NULL;) {
        /* The kernel ends a process for any signal that it does not catch. These are harmless elsewhere. */
        bool is_harmless = signal == CONTINUE || signal == URGENT || signal == WINDOW_CHANGE;
        status |=
            (*target == '%' ? signal_job : signal_process)(target, is_harmless && !sh_traps[signal].text ? 0 : signal);
    }
    sh_take_signals();
    return status;
}

const sh_builtin sh_signal_builtins[] = {
    {"trap", run_trap, "lp", "trap [-lp] [[arg] signal_spec ...]",
     "Run a command on a signal, or on EXIT, ERR, DEBUG or RETURN.", SH_SPECIAL},
    {"kill", run_kill, NULL, "kill [-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]",
     "Send a signal to processes or jobs."},
    {0},
};
