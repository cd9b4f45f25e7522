/* history and fc. Lines are recorded under `set -o history`, which `bash -i` turns on. */
#include "sh/builtins/builtin.h"

enum { USUAL_SIZE = 500, LISTED_BY_FC = 16, PRIVATE_MODE = 0600 };

static struct {
    char **lines;
    size_t count, dropped;
    size_t unsaved;    /* at the end, which `history -a` has not written */
    size_t file_lines; /* that have been read from the file or written to it */
} history;

static void remove_lines(size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) free(history.lines[i]);
    history.count -= count;
    if (count)
        memmove((void *)(history.lines + first), (void *)(history.lines + first + count),
                (history.count - first) * sizeof(char *));
    if (history.unsaved > history.count) history.unsaved = history.count;
}

static void add_line(const char *text) {
    const char *setting = sh_get("HISTSIZE");
    int64_t size = USUAL_SIZE;
    if (setting && (!sh_parse_integer(&size, setting) || size < 0)) size = INT64_MAX;
    history.lines = (char **)sh_resize((void *)history.lines, (history.count + 1) * sizeof(char *));
    history.lines[history.count++] = sh_duplicate(text);
    size_t excess = history.count > size ? (size_t)(history.count - size) : 0;
    history.dropped += excess;
    remove_lines(0, excess);
}

void sh_record_line(const char *text, size_t len) {
    while (len && text[len - 1] == '\n') len--;
    if (!len) return;
    history.unsaved++;
    add_line(sh_slice(text, len));
}

size_t sh_history_number(void) { return history.dropped + history.count + !sh.options[SH_HISTORY]; }

static int read_file(const char *path, bool only_new) {
    sh_text text = {0};
    size_t number = 0;
    if (sh_read_file(&text, path) < 0) return 1;
    for (char *rest = sh_string(&text), *line; (line = strsep(&rest, "\n")) != NULL;)
        if (*line && (++number > history.file_lines || !only_new)) add_line(line);
    history.file_lines = number;
    return 0;
}

static int write_file(const char *path, bool appends) {
    size_t count = appends ? history.unsaved : history.count;
    sh_text text = {0};
    for (size_t i = history.count - count; i < history.count; i++) sh_addf(&text, "%s\n", history.lines[i]);
    int64_t fd = sh_sys(NC_SYS_OPEN, nc_text(path), NC_O_WRITE | NC_O_CREATE | (appends ? NC_O_APPEND : NC_O_TRUNCATE),
                        PRIVATE_MODE);
    int64_t result = fd < 0 ? fd : sh_write((int)fd, text.ptr, text.len);
    sh_close((int)fd);
    if (result < 0) return sh_fail("%s: cannot create: %s", path, sh_reason(result));
    history.file_lines = count + (appends ? history.file_lines : 0);
    if (appends) history.unsaved = 0;
    return 0;
}

void sh_load_history(void) {
    if (sh_get("HISTFILE")) read_file(sh_get("HISTFILE"), false);
}

void sh_save_history(void) {
    const char *path = sh_get("HISTFILE");
    if (path && *path && history.unsaved) write_file(path, true);
}

/* A negative number counts from the end. */
static bool find_position(size_t *out, const char *text) {
    int64_t number;
    if (!sh_parse_integer(&number, text) || number == INT64_MIN) return false;
    number = number < 0 ? number + history.count : number - history.dropped - 1;
    *out = (size_t)number;
    return number >= 0 && number < history.count;
}

static int delete_range(const char *range) {
    const char *dash = *range ? strchr(range + 1, '-') : NULL,
               *start = dash ? sh_slice(range, (size_t)(dash - range)) : range;
    size_t first, last;
    if (!find_position(&first, start) || !find_position(&last, dash ? dash + 1 : start) || last < first)
        return sh_fail("%s: history position out of range", range);
    remove_lines(first, last - first + 1);
    return 0;
}

static int list_lines(const sh_call *call) {
    int64_t count = history.count;
    if (call->count && (!sh_parse_integer(&count, call->args[0]) || count < 0))
        return sh_fail("%s: numeric argument required", call->args[0]);
    if (call->count > 1) return sh_fail("too many arguments");
    for (size_t i = count < history.count ? history.count - (size_t)count : 0; i < history.count; i++)
        sh_printf("%5zu  %s\n", history.dropped + i + 1, history.lines[i]);
    return 0;
}

static int run_history(sh_call *call) {
    if (sh_has(call, 'c')) {
        remove_lines(0, history.count);
        history.dropped = 0;
    }
    if (sh_has(call, 'd')) return delete_range(sh_value(call, 'd'));
    if (sh_has(call, 'p')) return sh_fail("history expansion is not supported");
    if (sh_has(call, 's')) {
        const char *line = sh_join(call->args, call->count, " ");
        if (sh.options[SH_HISTORY] && history.unsaved && call->count) remove_lines(history.count - 1, 1);
        sh_record_line(line, strlen(line));
        return 0;
    }
    const char *path = call->count ? call->args[0] : sh_get("HISTFILE");
    if (!path) path = SH_HOME "/.history";
    if (sh_has(call, 'a') || sh_has(call, 'w')) return write_file(path, sh_has(call, 'a'));
    if (sh_has(call, 'r') || sh_has(call, 'n')) return read_file(path, sh_has(call, 'n'));
    return call->on ? 0 : list_lines(call);
}

/* Takes a number or a prefix. Returns -1 if nothing has that prefix. */
static int64_t find_line(const char *spec, int64_t count) {
    int64_t number;
    if (!sh_parse_integer(&number, spec)) {
        while (count-- && !sh_starts_with(history.lines[count], spec)) continue;
        return count;
    }
    number = number > 0 ? number - history.dropped - 1 : count + number - !number;
    return number < 0 ? 0 : number < count ? number : count - 1;
}

static int run_fc(sh_call *call) {
    sh_text letters = {0};
    while (call->count && call->args[0][0] == '-' && !sh_is_digit(call->args[0][1]))
        sh_adds(&letters, sh_shift(call) + 1);
    const char *given = sh_string(&letters);
    if (!strchr(given, 'l') || given[strspn(given, "lnr-")])
        return sh_fail("only listing is supported"), sh_usage(call);
    int64_t count = (int64_t)history.count - sh.options[SH_HISTORY];
    if (count <= 0) return 0;
    int64_t first = find_line(call->count ? call->args[0] : sh_decimal(-LISTED_BY_FC), count),
            last = find_line(call->count > 1 ? call->args[1] : "-1", count);
    if (first < 0 || last < 0) return sh_fail("no command found");
    int64_t low = first < last ? first : last, high = first + last - low;
    for (int64_t i = low; i <= high; i++) {
        int64_t at = strchr(given, 'r') || first > last ? low + high - i : i;
        sh_printf("%s\t %s\n", strchr(given, 'n') ? "" : sh_decimal(history.dropped + at + 1), history.lines[at]);
    }
    return 0;
}

const sh_builtin sh_history_builtins[] = {
    {"history", run_history, "cd:anrwps",
     "history [-c] [-d offset] [n] or history -anrw [filename] or history -ps arg [arg...]",
     "Show or change the lines that set -o history recorded."},
    {"fc", run_fc, NULL, "fc -l [-nr] [first] [last]", "List lines of the history."},
    {0},
};
