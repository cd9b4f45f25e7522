/* uniq: report or omit lines that repeat the one before. */
#include "text/text.h"

enum { GROUP = NC_LONG };

static const nc_option options[] = {{'c', "count"},
                                    {'d', "repeated"},
                                    {'D', "all-repeated", NC_LONG_OPTIONAL},
                                    {GROUP, "group", NC_OPTIONAL},
                                    {'i', "ignore-case"},
                                    {'u', "unique"},
                                    {'f', "skip-fields", NC_VALUE},
                                    {'s', "skip-chars", NC_VALUE},
                                    {'w', "check-chars", NC_VALUE},
                                    {'z', "zero-terminated"},
                                    {NC_DIGITS},
                                    {0}};

/* Where empty lines go. */
enum { BETWEEN = 1, BEFORE = 2, AFTER = 4 };

static size_t skipped_fields, skipped_bytes, checked_bytes = SIZE_MAX;
static bool counts, ignores_case, omits_single, omits_repeated, prints_all, groups;
static int spacing;
static char delimiter = '\n';

static nc_span key_of(nc_span line) {
    const char *at = line.ptr, *end = at + line.len;
    for (size_t i = 0; i < skipped_fields && at < end; i++) at = nc_skip_field(at, end);
    at += NC_MIN(skipped_bytes, (size_t)(end - at));
    return (nc_span){at, NC_MIN(checked_bytes, (size_t)(end - at))};
}

static bool is_same(nc_span a, nc_span b) {
    return a.len == b.len && (ignores_case ? nc_compare_folded(a, b) : nc_span_compare(a, b)) == 0;
}

static void put_line(nc_span line) { nc_put_span(line), nc_putc(delimiter); }

static void start_group(void) {
    static bool follows_another;
    if (spacing & (follows_another ? BETWEEN : BEFORE)) nc_putc(delimiter);
    follows_another = true;
}

static void end_group(nc_span line, uint64_t size) {
    if (!size || (size == 1 ? omits_single : omits_repeated)) return;
    if (counts) nc_put_number(size, 7), nc_putc(' ');
    put_line(line);
}

static void filter(nc_reader *in) {
    /* Where the group's size makes no difference, its first line need not wait for the next group. */
    bool is_eager = !counts && !omits_single && !omits_repeated;
    nc_buffer held = {0};
    nc_span held_key = {0};
    uint64_t size = 0;
    for (nc_span line; nc_read_line(in, &line, delimiter);) {
        nc_span key = key_of(line);
        if (size && is_same(key, held_key)) {
            size++;
            if (groups) put_line(line);
            if (!prints_all) continue;
            if (size == 2) start_group();
            put_line(nc_buffer_span(&held));
        } else {
            if (is_eager)
                start_group(), put_line(line);
            else
                end_group(nc_buffer_span(&held), size);
            size = 1;
        }
        nc_buffer_set(&held, line);
        held_key = (nc_span){held.ptr + (key.ptr - line.ptr), key.len};
    }
    if (!is_eager) end_group(nc_buffer_span(&held), size);
    if (size && (spacing & AFTER)) nc_putc(delimiter);
    free(held.ptr);
}

static size_t size_argument(const char *text, const char *what) {
    int64_t size;
    if ((!nc_parse_integer(&size, text) && errno == EINVAL) || strchr(text, '-'))
        nc_die("%s: invalid number of %s", text, what);
    return (size_t)NC_MIN(size, (int64_t)SIZE_MAX);
}

static void read_option(int option, const char *value) {
    static const char *const repeat_methods[] = {"none", "prepend", "separate", NULL};
    static const char *const group_methods[] = {"prepend", "append", "separate", "both", NULL};
    static const int repeat_spacing[] = {0, BEFORE | BETWEEN, BETWEEN};
    static const int group_spacing[] = {BEFORE | BETWEEN, BETWEEN | AFTER, BETWEEN, BEFORE | BETWEEN | AFTER};
    switch (option) {
    case 'c': counts = true; break;
    case 'd': omits_single = true; break;
    case 'D':
        omits_single = prints_all = true;
        spacing = value ? repeat_spacing[nc_choose("--all-repeated", value, repeat_methods)] : 0;
        break;
    case GROUP:
        groups = true;
        spacing = value ? group_spacing[nc_choose("--group", value, group_methods)] : BETWEEN;
        break;
    case 'i': ignores_case = true; break;
    case 'u': omits_repeated = true; break;
    case 's': skipped_bytes = size_argument(value, "bytes to skip"); break;
    case 'w': checked_bytes = size_argument(value, "bytes to compare"); break;
    case 'z': delimiter = 0; break;
    default: skipped_fields = size_argument(value, "fields to skip");
    }
}

/* The old form of -s N is +N. */
static void take_old_skips(nc_args *args) {
    int kept = 0;
    for (int i = 0; i < args->count; i++) {
        int64_t size;
        if (args->operands[i][0] == '+' && nc_parse_integer(&size, args->operands[i]))
            read_option('s', args->operands[i]);
        else
            args->operands[kept++] = args->operands[i];
    }
    args->count = kept;
}

static int uniq_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) read_option(option, args->value);
    take_old_skips(args);
    nc_expect_operands(args, 0, 2);
    if (groups && (counts || omits_single || omits_repeated))
        nc_die_usage("--group is mutually exclusive with -c/-d/-D/-u");
    if (counts && prints_all) nc_die_usage("printing all duplicated lines and repeat counts is meaningless");
    nc_default_to_stdin(args);
    nc_reader in;
    nc_open_input(&in, args->operands[0]);
    if (args->count == 2 && !nc_equal(args->operands[1], "-") && !nc_redirect_output(args->operands[1]))
        nc_die_errno("%s", nc_quote_if_needed(args->operands[1]));
    filter(&in);
    if (in.error) nc_die("error reading %s", nc_quote(in.name));
    return 0;
}

static const char usage[] =
    "[OPTION]... [INPUT [OUTPUT]]\n"
    "Print the first of each group of neighbouring lines that match.\n"
    "  -c, --count               put the size of its group before each line\n"
    "  -d, --repeated            only groups of several lines\n"
    "  -D, --all-repeated[=HOW]  all lines of those groups; HOW: none, prepend or separate\n"
    "  -f, --skip-fields=N       do not compare the first N fields\n"
    "      --group[=HOW]         all lines, with empty ones; HOW: separate, prepend, append, both\n"
    "  -i, --ignore-case\n"
    "  -s, --skip-chars=N        do not compare the first N bytes\n"
    "  -u, --unique              only groups of one line\n"
    "  -w, --check-chars=N       compare at most N bytes\n"
    "  -z, --zero-terminated     lines end in NUL\n";

NC_COMMAND("uniq", uniq_main, options, usage);
