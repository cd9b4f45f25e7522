/* diff: compare files line by line. */
#include "compare/diff.h"

enum { LARGEST_COUNT = 1 << 28 };

enum {
    LINE_FORMATS = NC_LONG,           /* by DIFF_OLD and so on */
    GROUP_FORMATS = LINE_FORMATS + 3, /* likewise */
    ALL_LINE_FORMATS = GROUP_FORMATS + 4,
    BINARY,
    COLOR,
    FROM_FILE,
    HORIZON,
    IGNORE_NAME_CASE,
    KEEP_NAME_CASE,
    LEFT_COLUMN,
    NO_DEREFERENCE,
    NORMAL,
    PALETTE,
    STRIP_RETURNS,
    SUPPRESS_BLANK,
    SUPPRESS_COMMON,
    TAB_SIZE,
    TO_FILE
};

static const nc_option options[] = {{NC_DIGITS},
                                    {'a', "text"},
                                    {'b', "ignore-space-change"},
                                    {'B', "ignore-blank-lines"},
                                    {'c', "context", NC_LONG_OPTIONAL},
                                    {'C', NULL, NC_VALUE},
                                    {'d', "minimal"},
                                    {'D', "ifdef", NC_VALUE},
                                    {'e', "ed"},
                                    {'E', "ignore-tab-expansion"},
                                    {'f', "forward-ed", NC_UNSUPPORTED},
                                    {'F', "show-function-line", NC_VALUE},
                                    {'H', "speed-large-files"},
                                    {'i', "ignore-case"},
                                    {'I', "ignore-matching-lines", NC_VALUE},
                                    {'l', "paginate", NC_UNSUPPORTED},
                                    {'L', "label", NC_VALUE},
                                    {'n', "rcs"},
                                    {'N', "new-file"},
                                    {'p', "show-c-function"},
                                    {'P', "unidirectional-new-file"},
                                    {'q', "brief"},
                                    {'r', "recursive"},
                                    {'s', "report-identical-files"},
                                    {'S', "starting-file", NC_VALUE},
                                    {'t', "expand-tabs"},
                                    {'T', "initial-tab"},
                                    {'u', "unified", NC_LONG_OPTIONAL},
                                    {'U', NULL, NC_VALUE},
                                    {'v'},
                                    {'w', "ignore-all-space"},
                                    {'W', "width", NC_VALUE},
                                    {'x', "exclude", NC_VALUE},
                                    {'X', "exclude-from", NC_VALUE},
                                    {'y', "side-by-side"},
                                    {'Z', "ignore-trailing-space"},
                                    {LINE_FORMATS + DIFF_OLD, "old-line-format", NC_VALUE},
                                    {LINE_FORMATS + DIFF_NEW, "new-line-format", NC_VALUE},
                                    {LINE_FORMATS + DIFF_UNCHANGED, "unchanged-line-format", NC_VALUE},
                                    {ALL_LINE_FORMATS, "line-format", NC_VALUE},
                                    {GROUP_FORMATS + DIFF_OLD, "old-group-format", NC_VALUE},
                                    {GROUP_FORMATS + DIFF_NEW, "new-group-format", NC_VALUE},
                                    {GROUP_FORMATS + DIFF_UNCHANGED, "unchanged-group-format", NC_VALUE},
                                    {GROUP_FORMATS + DIFF_CHANGED, "changed-group-format", NC_VALUE},
                                    {BINARY, "binary"},
                                    {COLOR, "color", NC_OPTIONAL},
                                    {FROM_FILE, "from-file", NC_VALUE},
                                    {HORIZON, "horizon-lines", NC_VALUE},
                                    {IGNORE_NAME_CASE, "ignore-file-name-case"},
                                    {KEEP_NAME_CASE, "no-ignore-file-name-case"},
                                    {LEFT_COLUMN, "left-column"},
                                    {NO_DEREFERENCE, "no-dereference"},
                                    {NORMAL, "normal"},
                                    {PALETTE, "palette", NC_UNSUPPORTED},
                                    {STRIP_RETURNS, "strip-trailing-cr"},
                                    {SUPPRESS_BLANK, "suppress-blank-empty"},
                                    {SUPPRESS_COMMON, "suppress-common-lines"},
                                    {TAB_SIZE, "tabsize", NC_VALUE},
                                    {TO_FILE, "to-file", NC_VALUE},
                                    {0}};

diff_settings nc_diff = {.width = 130, .tab_size = 8};

static const char *fixed_files[2];
static int bare_context = -1;
static bool shows_c_functions, has_explicit_context;

/* diff begins the second line with its name too. */
static _Noreturn void refuse(const char *format, const char *word) {
    nc_warn(format, word);
    nc_die("Try 'diff --help' for more information.");
}

static int count_from(const char *text, int least, const char *complaint) {
    int64_t count;
    if ((!nc_parse_integer(&count, text) && errno != EOVERFLOW) || count < least) refuse(complaint, text);
    return (int)NC_MIN(count, LARGEST_COUNT);
}

static void set_style(diff_style style) {
    if (nc_diff.style && nc_diff.style != style) refuse("conflicting %s options", "output style");
    nc_diff.style = style;
}

static void set_context(diff_style style, const char *value) {
    int count = value ? count_from(value, 0, "invalid context length '%s'") : 3;
    set_style(style);
    nc_diff.context = NC_MAX(nc_diff.context, count);
    has_explicit_context |= !!value;
}

static void add_pattern(diff_patterns *patterns, const char *text) {
    const char *error;
    nc_regex *regex = nc_regex_compile(text, strlen(text), NC_REGEX_BASIC, &error);
    if (!regex) nc_die("%s: %s", text, error);
    NC_APPEND(*patterns, regex);
}

static void exclude_from(const char *path) {
    nc_reader in;
    if (!nc_reader_open(&in, path)) nc_exit(DIFF_TROUBLE);
    for (nc_span line; nc_read_line(&in, &line, '\n');) NC_APPEND(nc_diff.excluded, nc_duplicate(line.ptr, line.len));
    if (!nc_reader_close(&in)) nc_exit(DIFF_TROUBLE);
}

static void set_format(const char **slot, const char *format) {
    set_style(DIFF_MERGED);
    if (*slot && !nc_equal(*slot, format)) refuse("conflicting format option value '%s'", format);
    *slot = format;
}

static void set_ifdef(const char *name) {
    const char **groups = nc_diff.group_formats;
    set_format(&groups[DIFF_OLD], nc_format("#ifndef %s\n%%<#endif /* ! %s */\n", name, name));
    set_format(&groups[DIFF_NEW], nc_format("#ifdef %s\n%%>#endif /* %s */\n", name, name));
    set_format(&groups[DIFF_CHANGED],
               nc_format("#ifndef %s\n%%<#else /* %s */\n%%>#endif /* %s */\n", name, name, name));
}

static void complete_formats(void) {
    const char **groups = nc_diff.group_formats, *changed = groups[DIFF_CHANGED];
    for (int kind = 0; kind < 3; kind++)
        if (!nc_diff.line_formats[kind]) nc_diff.line_formats[kind] = "%l\n";
    if (!groups[DIFF_OLD]) groups[DIFF_OLD] = changed ? changed : "%<";
    if (!groups[DIFF_NEW]) groups[DIFF_NEW] = changed ? changed : "%>";
    if (!groups[DIFF_UNCHANGED]) groups[DIFF_UNCHANGED] = "%=";
    if (!changed) groups[DIFF_CHANGED] = nc_format("%s%s", groups[DIFF_OLD], groups[DIFF_NEW]);
}

static void set_color(const char *when) {
    nc_diff.has_color = when && nc_equal(when, "always");
    if (when && !nc_diff.has_color && !nc_equal(when, "auto") && !nc_equal(when, "never"))
        refuse("invalid color '%s'", when);
}

static void take_option(int option, const char *value) {
    diff_settings *d = &nc_diff;
    switch (option) {
    case NC_DIGITS: bare_context = count_from(value, 0, "invalid context length '%s'"); break;
    case 'a': d->is_text = true; break;
    case 'b': d->ignores_space_change = true; break;
    case 'B': d->ignores_blank_lines = true; break;
    case 'c':
    case 'C': set_context(DIFF_CONTEXT, value); break;
    case 'd': d->is_minimal = true; break;
    case 'D': set_ifdef(value); break;
    case 'e': set_style(DIFF_ED); break;
    case 'E': d->ignores_tabs = true; break;
    case 'F': add_pattern(&d->functions, value); break;
    case 'H':           /* only a hint */
    case BINARY: break; /* as on any POSIX system */
    case 'i': d->ignores_case = true; break;
    case 'I': add_pattern(&d->ignored, value); break;
    case 'L':
        if (d->labels[1]) nc_die("too many file label options");
        d->labels[!!d->labels[0]] = value;
        break;
    case 'n': set_style(DIFF_RCS); break;
    case 'N': d->treats_absent_as_empty[0] = d->treats_absent_as_empty[1] = true; break;
    case 'p': shows_c_functions = true, add_pattern(&d->functions, "^[[:alpha:]$_]"); break;
    case 'P': d->treats_absent_as_empty[0] = true; break;
    case 'q': d->is_brief = true; break;
    case 'r': d->is_recursive = true; break;
    case 's': d->reports_same = true; break;
    case 'S': d->first_name = value; break;
    case 't': d->expands_tabs = true; break;
    case 'T': d->has_initial_tab = true; break;
    case 'u':
    case 'U': set_context(DIFF_UNIFIED, value); break;
    case 'v': nc_serve_help("--version"); break;
    case 'w': d->ignores_space = true; break;
    case 'W': d->width = count_from(value, 1, "invalid width '%s'"); break;
    case 'x': NC_APPEND(d->excluded, value); break;
    case 'X': exclude_from(value); break;
    case 'y': set_style(DIFF_COLUMNS); break;
    case 'Z': d->ignores_trailing_space = true; break;
    case ALL_LINE_FORMATS:
        for (int kind = 0; kind < 3; kind++) set_format(&d->line_formats[kind], value);
        break;
    case COLOR: set_color(value); break;
    case FROM_FILE:
    case TO_FILE: fixed_files[option == TO_FILE] = value; break;
    case HORIZON: d->horizon = count_from(value, 0, "invalid horizon length '%s'"); break;
    case IGNORE_NAME_CASE:
    case KEEP_NAME_CASE: d->ignores_name_case = option == IGNORE_NAME_CASE; break;
    case LEFT_COLUMN: d->is_left_only = true; break;
    case NO_DEREFERENCE: d->keeps_links = true; break;
    case NORMAL: set_style(DIFF_NORMAL); break;
    case STRIP_RETURNS: d->strips_returns = true; break;
    case SUPPRESS_BLANK: d->trims_empty_lines = true; break;
    case SUPPRESS_COMMON: d->hides_common = true; break;
    case TAB_SIZE: d->tab_size = count_from(value, 1, "invalid tabsize '%s'"); break;
    default:
        set_format(option < GROUP_FORMATS ? &d->line_formats[option - LINE_FORMATS]
                                          : &d->group_formats[option - GROUP_FORMATS],
                   value);
    }
}

static char *switches_of(const nc_args *args) {
    nc_buffer text = {0};
    for (int i = 1, operand = 0; i < args->argc; i++) {
        if (args->argv[i] == args->operands[operand]) {
            operand++;
            continue;
        }
        nc_buffer_addc(&text, ' ');
        nc_buffer_add_quoted(&text, args->argv[i], NC_QUOTE_SHELL);
    }
    return nc_buffer_string(&text);
}

static int diff_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) take_option(option, args->value);
    if (!nc_diff.style && shows_c_functions) set_context(DIFF_CONTEXT, NULL);
    if (bare_context >= 0 && (nc_diff.style == DIFF_CONTEXT || nc_diff.style == DIFF_UNIFIED))
        nc_diff.context = has_explicit_context ? NC_MAX(nc_diff.context, bare_context) : bare_context;
    if (nc_diff.style == DIFF_MERGED) complete_formats();
    nc_diff.switches = switches_of(args);
    const char *from = fixed_files[0], *to = fixed_files[1];
    if (from && to) nc_die("--from-file and --to-file both specified");
    if (!from && !to) {
        if (args->count < 2)
            refuse("missing operand after '%s'", args->count ? args->operands[0] : args->argv[args->argc - 1]);
        if (args->count > 2) refuse("extra operand '%s'", args->operands[2]);
        return nc_diff_operands(args->operands[0], args->operands[1]);
    }
    int worst = DIFF_SAME;
    for (int i = 0; i < args->count; i++) {
        int status = nc_diff_operands(from ? from : args->operands[i], to ? to : args->operands[i]);
        worst = NC_MAX(worst, status);
    }
    return worst;
}

static const char usage[] =
    "[OPTION]... FILE1 FILE2\n"
    "Compare files, or folders, line by line. Exits with 0 if they are the same, 1 if not, and 2 on trouble.\n"
    "  -u, -U NUM, --unified[=NUM]    unified output, with 3 or NUM lines of context\n"
    "  -c, -C NUM, --context[=NUM]    context output\n"
    "  -y, --side-by-side             two columns; see -W NUM, --left-column, --suppress-common-lines\n"
    "  -e, --ed   -n, --rcs           an ed or RCS script\n"
    "  -D, --ifdef=NAME               both files, merged with #ifdef\n"
    "      --[old-|new-|unchanged-]line-format=FORMAT\n"
    "      --{old,new,unchanged,changed}-group-format=FORMAT\n"
    "  -q, --brief                    say only whether files differ\n"
    "  -s, --report-identical-files   say when they do not\n"
    "  -p, -F RE                      show the C function, or the line matching RE, above each hunk\n"
    "      --label=LABEL              show LABEL for a file's name and time\n"
    "      --color[=WHEN], -t, -T, --tabsize=NUM, --suppress-blank-empty\n"
    "  -r, --recursive                go into folders; see --no-dereference, --ignore-file-name-case, -S FILE\n"
    "  -N, --new-file                 take absent files as empty; --unidirectional-new-file: only old ones\n"
    "  -x, --exclude=PATTERN          leave out names that match; -X FILE reads patterns\n"
    "      --from-file=FILE, --to-file=FILE   compare FILE with each operand\n"
    "  -i, -w, -b, -Z, -E             ignore case, all white space, its amount, it at the end, tab expansion\n"
    "  -B, -I RE                      ignore changes whose lines are all blank, or all match RE\n"
    "      --strip-trailing-cr        take CRLF as LF\n"
    "  -a, --text                     take every file as text\n"
    "  -d, --minimal                  find the fewest changes; see --horizon-lines=NUM\n";

NC_COMMAND("diff", diff_main, options, usage, .failure = DIFF_TROUBLE);
