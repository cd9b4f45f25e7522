/* umask, times and the `time` keyword. */
#include "sh/builtins/builtin.h"

#define SECOND INT64_C(1000000000)
enum { ALL_PERMISSIONS = 0777 };

static const char *read_letters(int *bits, const char *at, const char *letters, const int *values) {
    for (*bits = 0; sh_is_one_of(*at, letters); at++) *bits |= values[strchr(letters, *at) - letters];
    return at;
}

static bool apply_symbolic(int *allowed, const char *at) {
    for (int who, what;; at++) {
        at = read_letters(&who, at, "ugoa", (int[]){0700, 0070, 0007, 0777});
        char op = *at;
        if (!sh_is_one_of(op, "+-=")) return !sh_fail("`%c': invalid symbolic mode operator", op);
        at = read_letters(&what, at + 1, "rwx", (int[]){0444, 0222, 0111});
        if (*at && *at != ',') return !sh_fail("`%c': invalid symbolic mode character", *at);
        if (!who) who = ALL_PERMISSIONS;
        if (op == '=') *allowed &= ~who;
        *allowed = op == '-' ? *allowed & ~(who & what) : *allowed | (who & what);
        if (!*at) return true;
    }
}

static void print_symbolic(int allowed) {
    for (int i = 0; i < 9; i++) {
        if (i % 3 == 0) sh_printf("%s%c=", i ? "," : "", "ugo"[i / 3]);
        if (allowed & 0400 >> i) sh_addc(&sh.out, "rwx"[i % 3]);
    }
    sh_put_line("");
}

static int run_umask(sh_call *call) {
    int allowed = ~(int)sh_sys(NC_SYS_UMASK, -1) & ALL_PERMISSIONS;
    const char *mode = sh_shift(call);
    if (mode && sh_is_digit(*mode)) {
        char *end;
        int64_t mask = strtoll(mode, &end, 8);
        if (*end || mask > 07777) return sh_fail("%s: octal number out of range", mode);
        allowed = ~(int)mask & ALL_PERMISSIONS;
    } else if (mode && !apply_symbolic(&allowed, mode)) {
        return 1;
    }
    sh_sys(NC_SYS_UMASK, ~allowed & ALL_PERMISSIONS);
    if (!mode && sh_has(call, 'p')) sh_printf("umask %s", sh_has(call, 'S') ? "-S " : "");
    if (sh_has(call, 'S'))
        print_symbolic(allowed);
    else if (!mode)
        sh_printf("%04o\n", ~allowed & ALL_PERMISSIONS);
    return 0;
}

static const char *duration(int64_t nanoseconds, int precision, bool has_minutes) {
    int64_t seconds = nanoseconds / SECOND;
    const char *fraction = sh_slice(sh_format(".%09lld", nanoseconds % SECOND), precision ? (size_t)precision + 1 : 0);
    return has_minutes ? sh_format("%lldm%lld%ss", seconds / 60, seconds % 60, fraction)
                       : sh_format("%lld%s", seconds, fraction);
}

static int run_times(sh_call *call) {
    (void)call;
    sh_printf("%s 0m0.000s\n0m0.000s 0m0.000s\n", duration(sh_sys(NC_SYS_CLOCK, NC_CLOCK_CPU), 3, true));
    return 0;
}

static void report_times(const char *at, int64_t real, int64_t user) {
    sh_text text = {0};
    for (; *at; at++) {
        if (*at != '%' || !at[1] || *++at == '%') {
            sh_addc(&text, *at);
            continue;
        }
        int precision = sh_is_digit(*at) ? *at++ - '0' : 3;
        bool has_minutes = *at == 'l';
        at += has_minutes;
        if (!sh_is_one_of(*at, "RUSP")) {
            sh_error("TIMEFORMAT: `%c': invalid format character", *at);
            return;
        }
        if (*at == 'P')
            sh_addf(&text, "%.2f", real ? 100.0 * (double)user / (double)real : 0);
        else
            sh_adds(&text, duration(*at == 'R'   ? real
                                    : *at == 'U' ? user
                                                 : 0,
                                    precision < 3 ? precision : 3, has_minutes));
    }
    if (text.len) sh_print_error("%s", sh_string(&text));
}

int sh_run_timed(const sh_node *pipeline, int (*run)(const sh_node *pipeline)) {
    int64_t real = sh_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC), user = sh_sys(NC_SYS_CLOCK, NC_CLOCK_CPU);
    int status = run(pipeline);
    const char *format = pipeline->has_posix_times ? "real %2R\nuser %2U\nsys %2S" : sh_get("TIMEFORMAT");
    report_times(format ? format : "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS",
                 sh_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) - real, sh_sys(NC_SYS_CLOCK, NC_CLOCK_CPU) - user);
    return status;
}

const sh_builtin sh_process_builtins[] = {
    {"umask", run_umask, "pS", "umask [-p] [-S] [mode]", "Show or set the permissions that new files do not get."},
    {"times", run_times, "", "times", "Print the processor time that this run has used.", SH_SPECIAL},
    {0},
};
