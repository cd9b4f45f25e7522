#include "search/rg_options.h"

/* Each of these options sets a switch, and NOT plus its id clears it. */
enum {
    BINARY = NC_LONG,
    COLUMN,
    DOTALL,
    FIXED,
    FOLLOW,
    GLOB_FOLDS,
    HEADING,
    HIDDEN,
    IGNORE_FOLDS,
    JSON,
    LINE_BUFFERED,
    MULTILINE,
    NO_DOT,
    NO_EXCLUDE,
    NO_FILES,
    NO_GLOBAL,
    NO_IGNORE,
    NO_IGNORE_MESSAGES,
    NO_MESSAGES,
    NO_PARENT,
    NO_REQUIRE_GIT,
    NO_UNICODE,
    NO_VCS,
    PREVIEW,
    STATS,
    TEXT,
    TRIM,
    COUNT_MATCHES,
    FILES,
    INCLUDE_ZERO,
    NULL_DATA,
    PASSTHRU,
    TYPE_LIST,
    VIMGREP,
    END_OF_SWITCHES
};
enum { NOT = END_OF_SWITCHES - NC_LONG };

enum {
    AUTO_ENGINE = END_OF_SWITCHES + NOT,
    COLOR,
    CONTEXT_SEPARATOR,
    ENGINE,
    FIELD_CONTEXT,
    FIELD_MATCH,
    IGLOB,
    IGNORE_FILE,
    MAX_FILESIZE,
    NO_PCRE,
    SORT,
    SORT_REVERSED,
    TYPE_ADD,
    TYPE_CLEAR,
    WITHOUT_MATCH,
    TUNING,
    LACKING
};

const nc_option nc_rg_options[] = {
    {'A', "after-context", NC_VALUE},
    {'B', "before-context", NC_VALUE},
    {'C', "context", NC_VALUE},
    {'b', "byte-offset"},
    {'c', "count"},
    {'d', "max-depth", NC_VALUE},
    {'d', "maxdepth", NC_VALUE},
    {'e', "regexp", NC_VALUE},
    {'f', "file", NC_VALUE},
    {'g', "glob", NC_VALUE},
    {'H', "with-filename"},
    {'I', "no-filename"},
    {'i', "ignore-case"},
    {'S', "smart-case"},
    {'s', "case-sensitive"},
    {'l', "files-with-matches"},
    {'M', "max-columns", NC_VALUE},
    {'m', "max-count", NC_VALUE},
    {'n', "line-number"},
    {'N', "no-line-number"},
    {'o', "only-matching"},
    {'P', "pcre2"},
    {'p', "pretty"},
    {'q', "quiet"},
    {'r', "replace", NC_VALUE},
    {'t', "type", NC_VALUE},
    {'T', "type-not", NC_VALUE},
    {'u', "unrestricted"},
    {'v', "invert-match"},
    {'w', "word-regexp"},
    {'x', "line-regexp"},
    {'0', "null"},
    {'h'},
    {'V'},
    {'a', "text"},
    {NOT + TEXT, "no-text"},
    {'F', "fixed-strings"},
    {NOT + FIXED, "no-fixed-strings"},
    {'L', "follow"},
    {NOT + FOLLOW, "no-follow"},
    {'U', "multiline"},
    {NOT + MULTILINE, "no-multiline"},
    {'.', "hidden"},
    {NOT + HIDDEN, "no-hidden"},
    {BINARY, "binary"},
    {NOT + BINARY, "no-binary"},
    {COLUMN, "column"},
    {NOT + COLUMN, "no-column"},
    {DOTALL, "multiline-dotall"},
    {NOT + DOTALL, "no-multiline-dotall"},
    {GLOB_FOLDS, "glob-case-insensitive"},
    {HEADING, "heading"},
    {NOT + HEADING, "no-heading"},
    {IGNORE_FOLDS, "ignore-file-case-insensitive"},
    {JSON, "json"},
    {NOT + JSON, "no-json"},
    {LINE_BUFFERED, "line-buffered"},
    {NOT + LINE_BUFFERED, "block-buffered"},
    {NO_DOT, "no-ignore-dot"},
    {NO_EXCLUDE, "no-ignore-exclude"},
    {NO_FILES, "no-ignore-files"},
    {NO_GLOBAL, "no-ignore-global"},
    {NO_IGNORE, "no-ignore"},
    {NOT + NO_IGNORE, "ignore"},
    {NO_IGNORE_MESSAGES, "no-ignore-messages"},
    {NO_MESSAGES, "no-messages"},
    {NOT + NO_MESSAGES, "messages"},
    {NO_PARENT, "no-ignore-parent"},
    {NO_REQUIRE_GIT, "no-require-git"},
    {NOT + NO_REQUIRE_GIT, "require-git"},
    {NO_UNICODE, "no-unicode"},
    {NO_UNICODE, "no-pcre2-unicode"},
    {NOT + NO_UNICODE, "unicode"},
    {NO_VCS, "no-ignore-vcs"},
    {NOT + NO_VCS, "ignore-vcs"},
    {PREVIEW, "max-columns-preview"},
    {STATS, "stats"},
    {NOT + STATS, "no-stats"},
    {TRIM, "trim"},
    {NOT + TRIM, "no-trim"},
    {COUNT_MATCHES, "count-matches"},
    {FILES, "files"},
    {INCLUDE_ZERO, "include-zero"},
    {NULL_DATA, "null-data"},
    {PASSTHRU, "passthru"},
    {PASSTHRU, "passthrough"},
    {TYPE_LIST, "type-list"},
    {VIMGREP, "vimgrep"},
    {AUTO_ENGINE, "auto-hybrid-regex"},
    {COLOR, "color", NC_VALUE},
    {CONTEXT_SEPARATOR, "context-separator", NC_VALUE},
    {CONTEXT_SEPARATOR, "no-context-separator"},
    {ENGINE, "engine", NC_VALUE},
    {FIELD_CONTEXT, "field-context-separator", NC_VALUE},
    {FIELD_MATCH, "field-match-separator", NC_VALUE},
    {IGLOB, "iglob", NC_VALUE},
    {IGNORE_FILE, "ignore-file", NC_VALUE},
    {MAX_FILESIZE, "max-filesize", NC_VALUE},
    {NO_PCRE, "no-pcre2"},
    {SORT, "sort", NC_VALUE},
    {SORT, "sort-files"},
    {SORT_REVERSED, "sortr", NC_VALUE},
    {TYPE_ADD, "type-add", NC_VALUE},
    {TYPE_CLEAR, "type-clear", NC_VALUE},
    {WITHOUT_MATCH, "files-without-match"},
    {'j', "threads", NC_VALUE},
    {TUNING, "mmap"},
    {TUNING, "no-mmap"},
    {TUNING, "no-config"},
    {TUNING, "dfa-size-limit", NC_VALUE},
    {TUNING, "regex-size-limit", NC_VALUE},
    {'E', "encoding", NC_UNSUPPORTED},
    {'z', "search-zip", NC_UNSUPPORTED},
    {LACKING, "colors", NC_UNSUPPORTED},
    {LACKING, "crlf", NC_UNSUPPORTED},
    {LACKING, "debug", NC_UNSUPPORTED},
    {LACKING, "one-file-system", NC_UNSUPPORTED},
    {LACKING, "path-separator", NC_UNSUPPORTED},
    {LACKING, "pre", NC_UNSUPPORTED},
    {LACKING, "pre-glob", NC_UNSUPPORTED},
    {0},
};

/* An option that can be applied only once all are known. */
typedef struct {
    int option;
    const char *value;
} deferred;

typedef struct {
    nc_rg *rg;
    nc_rg_walk_options *walk;
    bool switches[END_OF_SWITCHES - NC_LONG];
    nc_patterns patterns;
    bool has_patterns, counts, is_quiet;
    int casing, bounds, names, numbers, listing; /* the last option of each kind, or 0 */
    int unrestricted;
    enum { DEFAULT_ENGINE, PCRE, EITHER } engine;
    int64_t context;
    NC_LIST(deferred) deferred;
} settings;

static bool is_on(const settings *s, int id) { return s->switches[id - NC_LONG]; }
static void flip(settings *s, int id) { s->switches[(id - NC_LONG) % NOT] = id < END_OF_SWITCHES; }

static int64_t count_of(const char *value) { return nc_integer_argument(value, 0, INT64_MAX, "invalid number"); }

static int choose(const char *option, const char *value, const char *const *choices) {
    for (int i = 0; choices[i]; i++)
        if (nc_equal(choices[i], value)) return i;
    nc_die("error parsing flag %s: choice '%s' is unrecognized", option, value);
}

/* Separators may hold \t, \n, \r and \xHH. */
static const char *unescaped(char *text) {
    char *out = text;
    for (const char *at = text, *letter; at && *at; at++) {
        if (*at == '\\' && at[1] == 'x' && strspn(at + 2, "0123456789abcdefABCDEF") >= 2) {
            *out++ = (char)strtol((char[]){at[2], at[3], 0}, NULL, 16);
            at += 3;
        } else {
            static const char letters[] = "tnr\\", bytes[] = "\t\n\r\\";
            *out++ = *at == '\\' && at[1] && (letter = strchr(letters, at[1])) ? at++, bytes[letter - letters] : *at;
        }
    }
    if (out) *out = 0;
    return text;
}

static void add_pattern_file(settings *s, const char *path) {
    nc_span text;
    if (!(text.ptr = nc_read_file(&text.len, path))) nc_die_errno("%s", path);
    nc_patterns_add_lines(&s->patterns, text);
}

static void take_search_option(settings *s, int option, char *value) {
    static const char *const engines[] = {"default", "pcre2", "auto", NULL};
    static const char *const orders[] = {"none", "path", "modified", "accessed", "created", NULL};
    switch (option) {
    case 'e':
        s->has_patterns = true;
        NC_APPEND(s->patterns, nc_span_of(value));
        break;
    case 'f': s->has_patterns = true, add_pattern_file(s, value); break;
    case 'i':
    case 'S':
    case 's': s->casing = option; break;
    case 'w':
    case 'x': s->bounds = option; break;
    case 'v': s->rg->scan.inverts = true; break;
    case 'm': s->rg->scan.most = count_of(value); break;
    case 'P': s->engine = PCRE; break;
    case NO_PCRE: s->engine = DEFAULT_ENGINE; break;
    case AUTO_ENGINE: s->engine = EITHER; break;
    case ENGINE: s->engine = choose("--engine", value, engines); break;
    case 'a': flip(s, TEXT); break;
    case 'F': flip(s, FIXED); break;
    case 'L': flip(s, FOLLOW); break;
    case 'U': flip(s, MULTILINE); break;
    case '.': flip(s, HIDDEN); break;
    case 'u': flip(s, ++s->unrestricted == 1 ? NO_IGNORE : s->unrestricted == 2 ? HIDDEN : BINARY); break;
    case 'd': s->walk->max_depth = count_of(value); break;
    case MAX_FILESIZE: s->walk->max_size = nc_size_argument(value, 0, INT64_MAX, "invalid size"); break;
    case SORT:
    case SORT_REVERSED:
        s->walk->order = value ? choose("--sort", value, orders) : NC_RG_BY_PATH;
        s->walk->is_reversed = option == SORT_REVERSED && s->walk->order;
        break;
    case TYPE_ADD:
        if (!nc_rg_define_type(&s->walk->filter, value))
            nc_die("invalid definition (format is type:glob, e.g., html:*.html)");
        break;
    case TYPE_CLEAR: nc_rg_clear_type(&s->walk->filter, value); break;
    case 'j':
    case TUNING: break; /* these never change what is found */
    default: NC_APPEND(s->deferred, (deferred){option, value});
    }
}

static void take_option(settings *s, int option, char *value) {
    static const char *const whens[] = {"never", "auto", "always", "ansi", NULL};
    nc_rg *rg = s->rg;
    switch (option) {
    case 'A': rg->scan.after = count_of(value); break;
    case 'B': rg->scan.before = count_of(value); break;
    case 'C': s->context = count_of(value); break;
    case 'b': rg->shows_offsets = true; break;
    case 'c': s->counts = true, flip(s, NOT + COUNT_MATCHES); break;
    case 'H':
    case 'I': s->names = option; break;
    case 'n':
    case 'N': s->numbers = option; break;
    case 'l':
    case WITHOUT_MATCH: s->listing = option; break;
    case 'M': rg->max_columns = count_of(value); break;
    case 'o': rg->shows_only_matches = true; break;
    case 'p': rg->has_colors = true, s->numbers = 'n', flip(s, HEADING); break;
    case 'q': s->is_quiet = true; break;
    case 'r': rg->replacement = value; break;
    case '0': rg->ends_names_with_nul = true; break;
    case 'h': nc_serve_help("--help"); break;
    case 'V': nc_serve_help("--version"); break;
    case COLOR: rg->has_colors = choose("--color", value, whens) >= 2; break;
    case CONTEXT_SEPARATOR: rg->group_separator = unescaped(value); break;
    case FIELD_CONTEXT:
    case FIELD_MATCH: rg->field_separators[option == FIELD_MATCH] = unescaped(value); break;
    default:
        option >= NC_LONG &&option < END_OF_SWITCHES + NOT ? flip(s, option) : take_search_option(s, option, value);
    }
}

static void settle_output(settings *s) {
    nc_rg *rg = s->rg;
    bool counts_matches = is_on(s, COUNT_MATCHES) || (s->counts && (rg->shows_only_matches || is_on(s, MULTILINE)));
    rg->output = s->is_quiet      ? NC_RG_QUIET
                 : counts_matches ? NC_RG_COUNT_MATCHES
                 : s->counts      ? NC_RG_COUNT
                 : s->listing     ? (s->listing == 'l' ? NC_RG_MATCHING : NC_RG_NOT_MATCHING)
                 : is_on(s, JSON) ? NC_RG_JSON
                                  : NC_RG_LINES;
    if (is_on(s, JSON) && rg->output != NC_RG_JSON && !s->is_quiet) nc_die("--json cannot be used with -c or -l");
    if (is_on(s, JSON) && rg->replacement) nc_die("--json with --replace is not supported in this sandbox");
    rg->repeats_per_match = is_on(s, VIMGREP);
    rg->shows_columns = is_on(s, COLUMN) || is_on(s, VIMGREP);
    rg->has_headings = is_on(s, HEADING) && !is_on(s, VIMGREP);
    rg->shows_zero = is_on(s, INCLUDE_ZERO);
    rg->shows_stats = is_on(s, STATS);
    rg->trims = is_on(s, TRIM);
    rg->previews = is_on(s, PREVIEW);
    rg->flushes = is_on(s, LINE_BUFFERED);
    rg->reads_binary = is_on(s, BINARY);
    rg->treats_as_text = is_on(s, TEXT);
    rg->is_silent = is_on(s, NO_MESSAGES);
}

static void settle_scan(settings *s) {
    nc_rg *rg = s->rg;
    nc_scan *scan = &rg->scan;
    bool prints_lines = rg->output <= NC_RG_JSON, has_context = prints_lines && !is_on(s, PASSTHRU);
    scan->delimiter = is_on(s, NULL_DATA) ? '\0' : '\n';
    scan->is_multiline = is_on(s, MULTILINE);
    scan->shows_all = prints_lines && is_on(s, PASSTHRU);
    scan->before = !has_context ? 0 : scan->before < 0 ? s->context : scan->before;
    scan->after = !has_context ? 0 : scan->after < 0 ? s->context : scan->after;
    if (!scan->before && !scan->after) rg->group_separator = NULL;
    scan->numbers_lines = prints_lines && (s->numbers ? s->numbers == 'n' : rg->shows_columns || is_on(s, JSON));
    if (rg->output >= NC_RG_MATCHING && !rg->shows_stats) scan->most = NC_MIN(scan->most, 1);
}

static void apply_deferred(settings *s, int option, const char *value) {
    nc_rg_filter *filter = &s->walk->filter;
    if (option == 't' || option == 'T') {
        if (!nc_rg_select_type(filter, value, option == 't')) nc_die("unrecognized file type: %s", value);
    } else if (option == IGNORE_FILE) {
        if (!is_on(s, NO_FILES) && !nc_rg_load_rules(filter, &filter->extra_rules, value)) nc_warn_errno("%s", value);
    } else {
        /* A glob is a rule of an ignore file, with the opposite sense. */
        size_t count = filter->globs.count;
        const char *error = nc_rg_add_rule(&filter->globs, nc_span_of(value), option == IGLOB || is_on(s, GLOB_FOLDS));
        if (error) nc_die("error parsing glob '%s': %s", value, error);
        if (filter->globs.count > count) filter->globs.items[count].is_negated ^= true;
    }
}

static void settle_filter(settings *s) {
    nc_rg_filter *filter = &s->walk->filter;
    bool skips_git = is_on(s, NO_IGNORE) || is_on(s, NO_VCS);
    filter->skips[NC_RG_RGIGNORE] = filter->skips[NC_RG_IGNORE] = is_on(s, NO_IGNORE) || is_on(s, NO_DOT);
    filter->skips[NC_RG_GITIGNORE] = skips_git;
    filter->skips[NC_RG_GIT_EXCLUDE] = skips_git || is_on(s, NO_EXCLUDE);
    filter->shows_hidden = is_on(s, HIDDEN);
    filter->skips_parents = is_on(s, NO_PARENT);
    filter->needs_no_git = is_on(s, NO_REQUIRE_GIT);
    filter->folds_ignores = is_on(s, IGNORE_FOLDS);
    filter->is_silent = is_on(s, NO_MESSAGES) || is_on(s, NO_IGNORE_MESSAGES);
    for (size_t i = 0; i < s->deferred.count; i++)
        apply_deferred(s, s->deferred.items[i].option, s->deferred.items[i].value);
    const char *home = getenv("HOME");
    if (skips_git || is_on(s, NO_GLOBAL) || !home) return;
    char *global = nc_join_path(home, ".config/git/ignore");
    nc_rg_load_rules(filter, &filter->global_rules, global);
    free(global);
}

static _Noreturn void refuse_pattern(const settings *s, const nc_regex_report *report) {
    if (s->engine != DEFAULT_ENGINE)
        nc_die("PCRE2: error compiling pattern at offset %zu: %s", report->end, report->error);
    if (nc_starts_with(report->error, "the literal"))
        nc_die("%s\n\nConsider enabling multiline mode with the --multiline flag (or -U for short).", report->error);
    nc_span pattern = s->patterns.items[report->pattern];
    nc_buffer marks = {0};
    nc_buffer_repeat(&marks, ' ', nc_char_count(pattern.ptr, report->start));
    nc_buffer_repeat(&marks, '^', NC_MAX(nc_char_count(pattern.ptr + report->start, report->end - report->start), 1));
    bool needs_pcre = nc_starts_with(report->error, "look-around") || nc_starts_with(report->error, "backreferences");
    nc_die("regex parse error:\n    %.*s\n    %s\nerror: %s%s", (int)pattern.len, pattern.ptr, nc_buffer_string(&marks),
           report->error, needs_pcre ? "\n\nConsider enabling PCRE2 with the --pcre2 flag." : "");
}

static nc_regex *compile(const settings *s) {
    unsigned flags = NC_REGEX_MULTILINE | (is_on(s, NO_UNICODE) ? NC_REGEX_BYTES : NC_REGEX_UNICODE);
    if (is_on(s, FIXED)) flags |= NC_REGEX_FIXED;
    if (!is_on(s, MULTILINE) && !is_on(s, NULL_DATA)) flags |= NC_REGEX_LINES;
    if (is_on(s, MULTILINE) && is_on(s, DOTALL)) flags |= NC_REGEX_DOTALL;
    flags |= s->casing == 'i' ? NC_REGEX_ICASE : s->casing == 'S' ? NC_REGEX_SMART_CASE : 0;
    flags |= s->bounds == 'w' ? NC_REGEX_WORDS : s->bounds == 'x' ? NC_REGEX_WHOLE_LINES : 0;
    nc_regex_report report;
    nc_regex *regex = NULL;
    if (s->engine != PCRE)
        regex = nc_regex_compile_perl(s->patterns.items, s->patterns.count, flags | NC_REGEX_RUST, &report);
    if (!regex && s->engine != DEFAULT_ENGINE)
        regex = nc_regex_compile_perl(s->patterns.items, s->patterns.count, flags, &report);
    if (!regex) refuse_pattern(s, &report);
    return regex;
}

void nc_rg_read_options(nc_rg *rg, nc_rg_walk_options *walk, nc_args *args) {
    settings s = {rg, walk};
    rg->scan = (nc_scan){.before = -1, .after = -1, .most = INT64_MAX};
    rg->group_separator = "--";
    rg->field_separators[false] = "-";
    rg->field_separators[true] = ":";
    walk->max_depth = walk->max_size = INT64_MAX;
    for (int option; (option = nc_next_option(args));) take_option(&s, option, args->value);
    if (is_on(&s, TYPE_LIST)) nc_rg_list_types(&walk->filter), nc_exit(0);
    walk->lists_files = is_on(&s, FILES);
    walk->follows_links = is_on(&s, FOLLOW);
    if (!s.has_patterns && !walk->lists_files) {
        if (!args->count--) nc_die("ripgrep requires at least one pattern to execute a search");
        NC_APPEND(s.patterns, nc_span_of(*args->operands++));
    }
    walk->has_set_names = s.names;
    rg->shows_names = s.names ? s.names == 'H' : args->count > 1 || is_on(&s, VIMGREP);
    settle_output(&s);
    settle_scan(&s);
    settle_filter(&s);
    rg->scan.regex = compile(&s);
    rg->group_count = 1 + (rg->replacement ? nc_regex_group_count(rg->scan.regex) : 0);
    rg->groups = nc_allocate(rg->group_count, sizeof *rg->groups);
    free(s.patterns.items);
    free(s.deferred.items);
}
