/* cmp: compare two files byte by byte. */
#include <stdio.h>

#include "common/command.h"

enum { SAME, DIFFERENT, TROUBLE };

static const nc_option options[] = {{'b', "print-bytes"},
                                    {'c', "print-chars"},
                                    {'i', "ignore-initial", NC_VALUE},
                                    {'l', "verbose"},
                                    {'n', "bytes", NC_VALUE},
                                    {'s', "quiet"},
                                    {'s', "silent"},
                                    {'v'},
                                    {0}};

static bool prints_bytes, lists_all, is_silent;
static int64_t limit = INT64_MAX, skips[2];

static _Noreturn void refuse(const char *format, const char *word) {
    nc_warn(format, word);
    nc_die("Try 'cmp --help' for more information.");
}

static int64_t count_from(const char *text, const char *complaint) {
    int64_t count;
    char *end;
    if (*text == '0' && (count = strtoll(text, &end, 0), !*end)) return count;
    if (!nc_parse_size(&count, text)) refuse(complaint, text);
    return count;
}

static void set_skip(int side, const char *text) {
    int64_t count = count_from(text, "invalid --ignore-initial value '%s'");
    skips[side] = NC_MAX(skips[side], count);
}

static bool has_more(nc_reader *in) {
    if (in->at < in->end || nc_reader_fill(in)) return true;
    if (in->error) errno = in->error, nc_die_errno("%s", in->name);
    return false;
}

static void open_side(nc_reader *in, const char *name, int64_t skip) {
    if (!nc_reader_try_open(in, name)) {
        if (!is_silent) nc_warn_errno("%s", name);
        nc_exit(TROUBLE);
    }
    for (int64_t count; skip && has_more(in); skip -= count) in->at += count = NC_MIN(skip, in->end - in->at);
}

/* Wide enough for the last byte that could be compared. */
static int position_width(const nc_reader in[2]) {
    int64_t last = limit;
    struct stat status;
    for (int side = 0; side < 2; side++)
        if (fstat(in[side].fd, &status) == 0 && S_ISREG(status.st_mode))
            last = NC_MIN(last, status.st_size - skips[side]);
    return snprintf(NULL, 0, "%lld", NC_MAX(last, 0));
}

static const char *visible(char out[5], unsigned char byte) {
    int low = byte & 127;
    bool is_control = low < ' ' || low == 127;
    (void)snprintf(out, 5, "%s%s%c", byte > 127 ? "M-" : "", is_control ? "^" : "", is_control ? low ^ 64 : low);
    return out;
}

static void report(const nc_reader in[2], int64_t position, int64_t line, int width) {
    unsigned char a = (unsigned char)*in[0].at, b = (unsigned char)*in[1].at;
    char shown[2][5];
    if (lists_all && prints_bytes)
        nc_printf("%*lld %3o %-4s %3o %s\n", width, position, a, visible(shown[0], a), b, visible(shown[1], b));
    if (lists_all && !prints_bytes) nc_printf("%*lld %3o %3o\n", width, position, a, b);
    if (lists_all || is_silent) return;
    nc_printf("%s %s differ: byte %lld, line %lld", in[0].name, in[1].name, position, line);
    if (prints_bytes) nc_printf(" is %3o %s %3o %s", a, visible(shown[0], a), b, visible(shown[1], b));
    nc_putc('\n');
}

static void report_end(const char *name, int64_t done, int64_t newlines, bool ends_line) {
    if (is_silent) return;
    if (!done)
        nc_warn("EOF on %s which is empty", name);
    else if (lists_all)
        nc_warn("EOF on %s after byte %lld", name, done);
    else
        nc_warn("EOF on %s after byte %lld, %sline %lld", name, done, ends_line ? "" : "in ", newlines + !ends_line);
}

static size_t common_length(const char *a, const char *b, size_t most) {
    size_t len = 0;
    for (uint64_t x, y; len + 8 <= most; len += 8)
        if (memcpy(&x, a + len, 8), memcpy(&y, b + len, 8), x != y) break;
    while (len < most && a[len] == b[len]) len++;
    return len;
}

static int compare(nc_reader in[2]) {
    int status = SAME, width = position_width(in);
    bool ends_line = false;
    for (int64_t done = 0, newlines = 0; done < limit;) {
        bool goes_on[2] = {has_more(&in[0]), has_more(&in[1])};
        if (goes_on[0] != goes_on[1]) return report_end(in[goes_on[0]].name, done, newlines, ends_line), DIFFERENT;
        if (!goes_on[0]) break;
        size_t most = (size_t)NC_MIN(limit - done, NC_MIN(in[0].end - in[0].at, in[1].end - in[1].at));
        size_t len = common_length(in[0].at, in[1].at, most);
        if (!len) report(in, done + 1, newlines + 1, width), status = DIFFERENT, len = 1;
        if (status && !lists_all) break;
        newlines += (int64_t)nc_count_byte(in[0].at, in[0].at + len, '\n');
        ends_line = in[0].at[len - 1] == '\n';
        in[0].at += len, in[1].at += len, done += (int64_t)len;
    }
    return status;
}

static int cmp_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        if (option == 'b' || option == 'c') prints_bytes = true;
        if (option == 'l') lists_all = true;
        if (option == 's') is_silent = true;
        if (option == 'v') nc_serve_help("--version");
        if (option == 'n') {
            int64_t count = count_from(args->value, "invalid --bytes value '%s'");
            limit = NC_MIN(limit, count);
        }
        if (option == 'i') {
            char *colon = strchr(args->value, ':');
            if (colon) *colon = 0;
            set_skip(0, args->value), set_skip(1, colon ? colon + 1 : args->value);
        }
    }
    if (lists_all && is_silent) refuse("options %s are incompatible", "-l and -s");
    if (!args->count) refuse("missing operand after '%s'", args->argv[args->argc - 1]);
    if (args->count > 4) refuse("extra operand '%s'", args->operands[4]);
    for (int i = 2; i < args->count; i++) set_skip(i - 2, args->operands[i]);
    const char *names[2] = {args->operands[0], args->count > 1 ? args->operands[1] : "-"};
    if (nc_equal(names[0], "-") && nc_equal(names[1], "-")) return SAME;
    nc_reader in[2];
    for (int side = 0; side < 2; side++) open_side(&in[side], names[side], skips[side]);
    return compare(in);
}

static const char usage[] =
    "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]\n"
    "Compare two files byte by byte. Exits with 0 if they are the same, 1 if not, and 2 on trouble.\n"
    "  -b, --print-bytes                   show the bytes that differ\n"
    "  -i, --ignore-initial=SKIP[:SKIP2]   skip the first bytes\n"
    "  -l, --verbose                       list every difference\n"
    "  -n, --bytes=LIMIT                   compare no more than LIMIT bytes\n"
    "  -s, --quiet, --silent               print nothing\n";

NC_COMMAND("cmp", cmp_main, options, usage, .failure = TROUBLE);
