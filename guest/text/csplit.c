/* csplit: cut a file at lines that are given by number or by pattern. */
#include "regex/regex.h"
#include "text/text.h"

static const nc_option options[] = {{'n', "digits", NC_VALUE},
                                    {'s', "quiet"},
                                    {'s', "silent"},
                                    {'q'},
                                    {'k', "keep-files"},
                                    {'z', "elide-empty-files"},
                                    {'f', "prefix", NC_VALUE},
                                    {'b', "suffix-format", NC_VALUE},
                                    {NC_LONG, "suppress-matched"},
                                    {0}};

typedef struct {
    const char *text;
    nc_regex *pattern;
    int64_t number;  /* of the line, or the offset from the match */
    int64_t repeats; /* or -1 for as often as it matches */
} rule;

/* Where each line starts, and then the end. Lines count from 0. */
static const char **starts, *unwritten_text;
static int64_t line_count, unwritten, unsearched;
static NC_LIST(char *) made;
static const char *prefix = "xx", *suffix_format;
static bool is_quiet, keeps_files, omits_empty, drops_matches;

static _Noreturn void give_up(void) {
    for (size_t i = 0; i < made.count && !keeps_files; i++) unlink(made.items[i]);
    nc_exit(1);
}

static void pass_lines(int64_t end) {
    while (unwritten < end && unwritten < line_count) unwritten_text = starts[++unwritten];
    unsearched = NC_MAX(unsearched, unwritten);
}

static void write_piece(int64_t end) {
    const char *start = unwritten_text;
    pass_lines(end);
    size_t len = (size_t)(unwritten_text - start);
    if (!len && omits_empty) return;
    char *suffix = nc_format(suffix_format, (int)made.count), *name = nc_format("%s%s", prefix, suffix);
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    free(suffix);
    if (fd >= 0) NC_APPEND(made, name);
    if (fd < 0 || (errno = (int)-nc_write_all(fd, start, len)))
        nc_warn_errno("%s", nc_quote_if_needed(name)), give_up();
    close(fd);
    if (!is_quiet) nc_put_number(len, 0), nc_putc('\n');
}

static void complain(const rule *r, const char *problem, int64_t repetition) {
    if (repetition)
        nc_warn("%s: %s on repetition %lld", nc_quote_value(r->text), problem, repetition);
    else
        nc_warn("%s: %s", nc_quote_value(r->text), problem);
}

static void cut_at_number(const rule *r, int64_t repetition) {
    int64_t end = NC_MIN(r->number, INT32_MAX) * (repetition + 1) - 1;
    if (end > line_count || (drops_matches && unsearched == line_count))
        complain(r, "line number out of range", repetition), write_piece(line_count), give_up();
    write_piece(end);
    if (drops_matches)
        pass_lines(unwritten + 1);
    else if (unsearched == line_count)
        complain(r, "line number out of range", repetition), give_up();
}

static bool matches(nc_regex *pattern, int64_t line) {
    const char *start = starts[line], *end = starts[line + 1];
    return nc_regex_test(pattern, start, (size_t)(end - start) - (end[-1] == '\n'));
}

static void cut_at_match(const rule *r, int64_t repetition) {
    void (*take)(int64_t) = *r->text == '%' ? pass_lines : write_piece;
    int64_t line = unsearched;
    while (line < line_count && !matches(r->pattern, line)) line++;
    if (line == line_count && r->repeats < 0) take(line_count), nc_exit(0);
    if (line == line_count) complain(r, "match not found", repetition), take(line_count), give_up();
    int64_t end = line + r->number;
    if (end < unwritten || end > line_count) complain(r, "line number out of range", 0), take(end), give_up();
    take(end);
    unsearched = NC_MAX(line, end) + (end < line_count);
    if (drops_matches) pass_lines(unwritten + 1);
}

static rule read_pattern(const char *text) {
    const char *close = strrchr(text + 1, *text), *error;
    if (!close) nc_die("%s: closing delimiter '%c' missing", text, *text);
    rule r = {text, nc_regex_compile(text + 1, (size_t)(close - text - 1), NC_REGEX_BASIC, &error)};
    if (!r.pattern) nc_die("%s: invalid regular expression: %s", nc_quote_value(text), error);
    if (close[1] && !nc_parse_integer(&r.number, close + 1))
        nc_die("%s: integer expected after delimiter", nc_quote_value(text));
    r.number = NC_MIN(r.number, INT32_MAX);
    return r;
}

static rule read_line_number(const char *text) {
    static int64_t last;
    rule r = {text};
    if (!nc_parse_integer(&r.number, text) || r.number < 0) nc_die("%s: invalid pattern", nc_quote_value(text));
    if (!r.number) nc_die("%s: line number must be greater than zero", text);
    if (r.number < last)
        nc_die("line number %s is smaller than preceding line number, %lld", nc_quote_value(text), last);
    if (r.number == last) nc_warn("warning: line number %s is the same as preceding line number", nc_quote_value(text));
    last = r.number;
    return r;
}

static int64_t read_repeats(char *text) {
    char *close = text + strlen(text) - 1;
    int64_t count = -1;
    if (*close != '}') nc_die("%s: '}' is required in repeat count", nc_quote_value(text));
    *close = 0;
    if (!nc_equal(text, "{*") && (!nc_parse_integer(&count, text + 1) || count < 0))
        nc_die("%s}: integer required between '{' and '}'", nc_quote_value(text));
    return count;
}

static void check_suffix_format(void) {
    size_t len = 0;
    const char *at = nc_skip_literal(suffix_format, &len);
    if (!*at++) nc_die("missing %% conversion specification in suffix");
    at += strspn(at, "-0'#");
    nc_take_number(&at);
    if (*at == '.') at++, nc_take_number(&at);
    if (!*at) nc_die("missing conversion specifier in suffix");
    if (!strchr("diuoxX", *at)) nc_die("invalid conversion specifier in suffix: %c", *at);
    if (*nc_skip_literal(at + 1, &len)) nc_die("too many %% conversion specifications in suffix");
}

static void read_input(const char *path) {
    static nc_reader in;
    if (!nc_try_input(&in, path)) nc_exit(1);
    nc_span all = nc_read_rest(&in);
    if ((errno = in.error)) nc_die_errno("read error");
    const char *at = all.ptr, *end = at + all.len;
    starts = (const char **)nc_allocate(nc_count_byte(at, end, '\n') + 2, sizeof *starts);
    for (const char *stop; at < end; at = stop ? stop + 1 : end) {
        starts[line_count++] = at;
        stop = nc_find_byte(at, end, '\n');
    }
    starts[line_count] = end;
    unwritten_text = all.ptr;
}

static int csplit_main(nc_args *args) {
    static NC_LIST(rule) rules;
    int64_t digits = 2;
    for (int option; (option = nc_next_option(args));) {
        is_quiet |= option == 's' || option == 'q';
        keeps_files |= option == 'k';
        omits_empty |= option == 'z';
        drops_matches |= option == NC_LONG;
        if (option == 'f') prefix = args->value;
        if (option == 'b') suffix_format = args->value;
        if (option == 'n') digits = nc_integer_argument(args->value, 0, INT32_MAX, "invalid number");
    }
    nc_expect_operands(args, 2, -1);
    if (!suffix_format) suffix_format = nc_format("%%0%lldd", digits);
    check_suffix_format();
    read_input(args->operands[0]);
    for (char **word = args->operands + 1; *word; word++) {
        rule r = **word == '/' || **word == '%' ? read_pattern(*word) : read_line_number(*word);
        if (word[1] && *word[1] == '{') r.repeats = read_repeats(*++word);
        NC_APPEND(rules, r);
    }
    for (const rule *r = rules.items; r < rules.items + rules.count; r++)
        for (int64_t i = 0; r->repeats < 0 || i <= r->repeats; i++) (r->pattern ? cut_at_match : cut_at_number)(r, i);
    write_piece(line_count);
    return 0;
}

static const char usage[] = "[OPTION]... FILE PATTERN...\n"
                            "Write the pieces of FILE to xx00, xx01 and so on, and print their sizes. A PATTERN is:\n"
                            "  N               a piece ends before line N\n"
                            "  /REGEX/[+-N]    a piece ends before the next line that matches\n"
                            "  %REGEX%[+-N]    the same, but the piece is dropped\n"
                            "  {N}, {*}        repeat the last PATTERN N times, or as often as it matches\n"
                            "  -b, --suffix-format=FORMAT  in place of %02d\n"
                            "  -f, --prefix=PREFIX         in place of xx\n"
                            "  -k, --keep-files            keep the pieces after an error\n"
                            "      --suppress-matched      drop the lines at which it cuts\n"
                            "  -n, --digits=N              in place of 2\n"
                            "  -s, --quiet, --silent       do not print the sizes\n"
                            "  -z, --elide-empty-files     make no empty files\n";

NC_COMMAND("csplit", csplit_main, options, usage);
