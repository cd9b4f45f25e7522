/* nl: number lines. */
#include "regex/regex.h"
#include "text/text.h"

static const nc_option options[] = {
    {'h', "header-numbering", NC_VALUE},     {'b', "body-numbering", NC_VALUE},    {'f', "footer-numbering", NC_VALUE},
    {'v', "starting-line-number", NC_VALUE}, {'i', "line-increment", NC_VALUE},    {'p', "no-renumber"},
    {'l', "join-blank-lines", NC_VALUE},     {'s', "number-separator", NC_VALUE},  {'w', "number-width", NC_VALUE},
    {'n', "number-format", NC_VALUE},        {'d', "section-delimiter", NC_VALUE}, {0}};

typedef struct {
    const char *name;
    char style;
    nc_regex *pattern;
} section;

/* In the order of how many times the delimiter is repeated to start one. */
static section sections[] = {{"footer", 'n'}, {"body", 't'}, {"header", 'n'}};
static const section *current = &sections[1];
static nc_span separator = {"\t", 1}, delimiter = {"\\:", 2};
static const char *number_format;
static int64_t first = 1, number, step = 1, blanks_per_number = 1, blanks;
static int width = 6;
static bool keeps_counting, has_overflowed;

static bool starts_section(nc_span line) {
    if (!line.len || *line.ptr != *delimiter.ptr || !delimiter.len || line.len % delimiter.len) return false;
    if (line.len / delimiter.len > NC_COUNT(sections)) return false;
    for (size_t at = 0; at < line.len; at += delimiter.len)
        if (memcmp(line.ptr + at, delimiter.ptr, delimiter.len) != 0) return false;
    current = &sections[line.len / delimiter.len - 1];
    if (!keeps_counting) number = first, has_overflowed = false;
    return true;
}

static bool is_numbered(nc_span line) {
    if (current->style == 'p') return nc_regex_test(current->pattern, line.ptr, line.len);
    if (current->style != 'a') return current->style == 't' && line.len;
    if (!line.len && ++blanks < blanks_per_number) return false;
    blanks = 0;
    return true;
}

static void put_number(void) {
    if (has_overflowed) nc_die("line number overflow");
    if (number_format || number < 0)
        nc_printf(number_format ? number_format : "%*lld", width, number);
    else
        nc_put_number((uint64_t)number, width);
    nc_put_span(separator);
    has_overflowed = __builtin_add_overflow(number, step, &number);
}

static void number_lines(nc_reader *in) {
    for (nc_span line; nc_read_line(in, &line, '\n'); nc_putc('\n')) {
        if (starts_section(line)) continue;
        if (is_numbered(line))
            put_number();
        else
            nc_put_repeated(' ', (size_t)width + separator.len);
        nc_put_span(line);
    }
}

static void set_style(section *s, const char *text) {
    const char *error;
    if (!*text || !strchr("atnp", *text)) nc_die_usage("invalid %s numbering style: %s", s->name, nc_quote_value(text));
    s->style = *text;
    if (*text == 'p' && !(s->pattern = nc_regex_compile(text + 1, strlen(text + 1), NC_REGEX_BASIC, &error)))
        nc_die("%s", error);
}

static void read_option(int option, const char *value) {
    switch (option) {
    case 'v': first = nc_integer_argument(value, INT64_MIN, INT64_MAX, "invalid starting line number"); break;
    case 'i': step = nc_integer_argument(value, INT64_MIN, INT64_MAX, "invalid line number increment"); break;
    case 'l': blanks_per_number = nc_integer_argument(value, 1, INT64_MAX, "invalid line number of blank lines"); break;
    case 'w': width = (int)nc_integer_argument(value, 1, INT32_MAX, "invalid line number field width"); break;
    case 'p': keeps_counting = true; break;
    case 's': separator = nc_span_of(value); break;
    case 'd': delimiter = nc_span_of(strlen(value) == 1 ? nc_format("%s:", value) : value); break;
    case 'n':
        number_format = nc_equal(value, "ln") ? "%-*lld" : nc_equal(value, "rz") ? "%0*lld" : NULL;
        if (!number_format && !nc_equal(value, "rn"))
            nc_die_usage("invalid line numbering format: %s", nc_quote_value(value));
        break;
    default: set_style(&sections[option == 'f' ? 0 : option == 'b' ? 1 : 2], value);
    }
}

static int nl_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) read_option(option, args->value);
    number = first;
    return nc_each_input(args, number_lines);
}

static const char usage[] =
    "[OPTION]... [FILE]...\n"
    "Print the FILEs with their lines numbered. A STYLE is a (all), t (not empty), n (none) or pREGEX.\n"
    "  -b, --body-numbering=STYLE      t if not given\n"
    "  -d, --section-delimiter=TEXT    alone on a line 3, 2 or 1 times, it starts a header, body or footer; \\:\n"
    "  -f, --footer-numbering=STYLE\n"
    "  -h, --header-numbering=STYLE\n"
    "  -i, --line-increment=N\n"
    "  -l, --join-blank-lines=N        count N empty lines as one\n"
    "  -n, --number-format=FORMAT      ln (left), rn (right) or rz (right, with zeros)\n"
    "  -p, --no-renumber               do not start again in each section\n"
    "  -s, --number-separator=TEXT     what follows a number, in place of a tab\n"
    "  -v, --starting-line-number=N\n"
    "  -w, --number-width=N            6 if not given\n";

NC_COMMAND("nl", nl_main, options, usage);
