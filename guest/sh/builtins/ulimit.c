/* ulimit. The sandbox's own limits are the ones that hold, and a script cannot move them. */
#include "sh/builtins/builtin.h"

#define UNLIMITED INT64_MAX
/* Of these the sandbox has something to limit, but the shell has no way to. */
#define UNENFORCED "dfnstuv"

static const struct {
    char letter;
    const char *name, *unit;
    int64_t value;
} limits[] = {
    {'R', "real-time non-blocking time", "microseconds, ", UNLIMITED},
    {'c', "core file size", "blocks, ", 0},
    {'d', "data seg size", "kbytes, ", UNLIMITED},
    {'e', "scheduling priority", "", 0},
    {'f', "file size", "blocks, ", UNLIMITED},
    {'i', "pending signals", "", NC_SIGNAL_COUNT},
    {'l', "max locked memory", "kbytes, ", 0},
    {'m', "max memory size", "kbytes, ", UNLIMITED},
    {'n', "open files", "", NC_FD_MAX},
    {'p', "pipe size", "512 bytes, ", 8},
    {'q', "POSIX message queues", "bytes, ", 0},
    {'r', "real-time priority", "", 0},
    {'s', "stack size", "kbytes, ", 8192},
    {'t', "cpu time", "seconds, ", UNLIMITED},
    {'u', "max user processes", "", UNLIMITED},
    {'v', "virtual memory", "kbytes, ", UNLIMITED},
    {'x', "file locks", "", UNLIMITED},
};

typedef struct {
    int64_t soft, hard;
} bounds;

static bounds changed[SH_COUNT(limits)];
static uint32_t changed_rows;
static int descriptor_limit = NC_FD_MAX;

void sh_reset_limits(void) {
    changed_rows = 0;
    descriptor_limit = NC_FD_MAX;
}

int sh_descriptor_limit(void) { return descriptor_limit; }

static bounds bounds_of(size_t row) {
    if (changed_rows >> row & 1) return changed[row];
    return (bounds){limits[row].value, sh_is_one_of(limits[row].letter, "cs") ? UNLIMITED : limits[row].value};
}

static bool read_limit(int64_t *out, const char *text, bounds now) {
    if (sh_is_digits(text)) return sh_parse_integer(out, text);
    *out = *text == 'h' ? now.hard : *text == 's' ? now.soft : UNLIMITED;
    return sh_equal(text, "hard") || sh_equal(text, "soft") || sh_equal(text, "unlimited");
}

static int change_limit(const sh_call *call, size_t row, const char *text) {
    bounds old = bounds_of(row), wanted = old;
    int64_t value;
    if (!read_limit(&value, text, old)) return sh_fail("%s: invalid number", text);
    if (limits[row].letter == 'f' && value != UNLIMITED && value > INT64_MAX / 512)
        return sh_fail("%s: limit out of range", text);
    if (sh_has(call, 'S') || !sh_has(call, 'H')) wanted.soft = value;
    if (sh_has(call, 'H') || !sh_has(call, 'S')) wanted.hard = value;
    bool is_invalid = wanted.soft > wanted.hard || limits[row].letter == 'p';
    if (is_invalid || wanted.hard > old.hard)
        return sh_fail("%s: cannot modify limit: %s", limits[row].name, strerror(is_invalid ? EINVAL : EPERM));
    changed[row] = wanted;
    changed_rows |= 1U << row;
    if (limits[row].letter == 'n') descriptor_limit = (int)wanted.soft;
    if (wanted.soft < old.soft && sh_is_one_of(limits[row].letter, UNENFORCED))
        sh_fail("warning: %s: programs are held only to the sandbox's own limits", limits[row].name);
    return 0;
}

static void print_limit(const sh_call *call, size_t row, bool has_name) {
    int64_t value = sh_has(call, 'H') && !sh_has(call, 'S') ? bounds_of(row).hard : bounds_of(row).soft;
    if (has_name)
        sh_printf("%-20s %20s", limits[row].name, sh_format("(%s-%c) ", limits[row].unit, limits[row].letter));
    sh_put_line(value == UNLIMITED ? "unlimited" : sh_decimal(value));
}

/* Each resource takes the word after it, if that is no option, so the options cannot be read in the usual way. */
static int read_requests(sh_call *call, sh_text *letters) {
    while (call->count && call->args[0][0] == '-' && call->args[0][1]) {
        const char *word = sh_shift(call);
        if (sh_equal(word, "--")) break;
        for (const char *at = word + 1; *at; at++) {
            if (!sh_is_one_of(*at, "SHaRcdefilmnpqrstuvx")) return sh_bad_option(call, (char[]){'-', *at, 0});
            call->on |= UINT64_C(1) << (*at - 'A');
            if (sh_is_one_of(*at, "SHa")) continue;
            sh_addc(letters, *at);
            bool takes_next = !at[1] && call->count && call->args[0][0] != '-';
            call->values[*at - 'A'] = at[1] ? at + 1 : takes_next ? sh_shift(call) : NULL;
            break;
        }
    }
    return 0;
}

static int run_ulimit(sh_call *call) {
    sh_text letters = {0};
    int status = read_requests(call, &letters);
    if (status) return status;
    if (sh_has(call, 'a')) {
        for (size_t row = 0; row < SH_COUNT(limits); row++) print_limit(call, row, true);
        return 0;
    }
    if (!letters.len) sh_addc(&letters, 'f');
    for (size_t i = 0; i < letters.len && !status; i++) {
        size_t row = 0;
        while (row + 1 < SH_COUNT(limits) && limits[row].letter != letters.ptr[i]) row++;
        const char *wanted = sh_value(call, letters.ptr[i]);
        if (!wanted && i + 1 == letters.len) wanted = sh_shift(call);
        if (wanted)
            status = change_limit(call, row, wanted);
        else
            print_limit(call, row, letters.len > 1);
    }
    return status;
}

const sh_builtin sh_limit_builtins[] = {
    {"ulimit", run_ulimit, NULL, "ulimit [-SHacdefilmnpqrstuvxR] [limit]",
     "Show or set this shell's limits. Programs are held only to the sandbox's own."},
    {0},
};
