/* rg: its options, and the files that it searches. It behaves as ripgrep does when its output is not a terminal. */
#include "search/rg.h"

#include "search/rg_filter.h"

/* Each of these options sets one switch. The next id up is the option that clears it. */
enum {
    BINARY = NC_LONG,
    COLUMN = BINARY + 2,
    DOTALL = COLUMN + 2,
    FIXED = DOTALL + 2,
    FOLLOW = FIXED + 2,
    GLOB_FOLDS = FOLLOW + 2,
    HEADING = GLOB_FOLDS + 2,
    HIDDEN = HEADING + 2,
    IGNORE_FOLDS = HIDDEN + 2,
    JSON = IGNORE_FOLDS + 2,
    LINE_BUFFERED = JSON + 2,
    MULTILINE = LINE_BUFFERED + 2,
    NO_DOT = MULTILINE + 2,
    NO_EXCLUDE = NO_DOT + 2,
    NO_FILES = NO_EXCLUDE + 2,
    NO_GLOBAL = NO_FILES + 2,
    NO_IGNORE = NO_GLOBAL + 2,
    NO_IGNORE_MESSAGES = NO_IGNORE + 2,
    NO_MESSAGES = NO_IGNORE_MESSAGES + 2,
    NO_PARENT = NO_MESSAGES + 2,
    NO_REQUIRE_GIT = NO_PARENT + 2,
    NO_UNICODE = NO_REQUIRE_GIT + 2,
    NO_VCS = NO_UNICODE + 2,
    PREVIEW = NO_VCS + 2,
    STATS = PREVIEW + 2,
    TEXT = STATS + 2,
    TRIM = TEXT + 2,
    COUNT_MATCHES = TRIM + 2,
    FILES = COUNT_MATCHES + 2,
    INCLUDE_ZERO = FILES + 2,
    NULL_DATA = INCLUDE_ZERO + 2,
    PASSTHRU = NULL_DATA + 2,
    TYPE_LIST = PASSTHRU + 2,
    VIMGREP = TYPE_LIST + 2,
    END_OF_SWITCHES = VIMGREP + 2
};

enum {
    AUTO_ENGINE = END_OF_SWITCHES,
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

static const nc_option options[] = {{'A', "after-context", NC_VALUE},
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
                                    {TEXT + 1, "no-text"},
                                    {'F', "fixed-strings"},
                                    {FIXED + 1, "no-fixed-strings"},
                                    {'L', "follow"},
                                    {FOLLOW + 1, "no-follow"},
                                    {'U', "multiline"},
                                    {MULTILINE + 1, "no-multiline"},
                                    {'.', "hidden"},
                                    {HIDDEN + 1, "no-hidden"},
                                    {BINARY, "binary"},
                                    {BINARY + 1, "no-binary"},
                                    {COLUMN, "column"},
                                    {COLUMN + 1, "no-column"},
                                    {DOTALL, "multiline-dotall"},
                                    {DOTALL + 1, "no-multiline-dotall"},
                                    {GLOB_FOLDS, "glob-case-insensitive"},
                                    {HEADING, "heading"},
                                    {HEADING + 1, "no-heading"},
                                    {IGNORE_FOLDS, "ignore-file-case-insensitive"},
                                    {JSON, "json"},
                                    {JSON + 1, "no-json"},
                                    {LINE_BUFFERED, "line-buffered"},
                                    {LINE_BUFFERED + 1, "block-buffered"},
                                    {NO_DOT, "no-ignore-dot"},
                                    {NO_EXCLUDE, "no-ignore-exclude"},
                                    {NO_FILES, "no-ignore-files"},
                                    {NO_GLOBAL, "no-ignore-global"},
                                    {NO_IGNORE, "no-ignore"},
                                    {NO_IGNORE + 1, "ignore"},
                                    {NO_IGNORE_MESSAGES, "no-ignore-messages"},
                                    {NO_MESSAGES, "no-messages"},
                                    {NO_MESSAGES + 1, "messages"},
                                    {NO_PARENT, "no-ignore-parent"},
                                    {NO_REQUIRE_GIT, "no-require-git"},
                                    {NO_REQUIRE_GIT + 1, "require-git"},
                                    {NO_UNICODE, "no-unicode"},
                                    {NO_UNICODE, "no-pcre2-unicode"},
                                    {NO_UNICODE + 1, "unicode"},
                                    {NO_VCS, "no-ignore-vcs"},
                                    {NO_VCS + 1, "ignore-vcs"},
                                    {PREVIEW, "max-columns-preview"},
                                    {STATS, "stats"},
                                    {STATS + 1, "no-stats"},
                                    {TRIM, "trim"},
                                    {TRIM + 1, "no-trim"},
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
                                    {0}};

typedef enum { BY_NOTHING, BY_PATH, BY_MODIFIED, BY_ACCESSED, BY_CREATED } order;

/* An option that can be applied only once all are known. */
typedef struct {
    int option;
    const char *value;
} deferred;

typedef struct {
    char *path;
    int64_t key, index;
    bool is_named;
} found_file;

typedef struct {
    nc_rg rg;
    nc_rg_filter filter;
    bool switches[(END_OF_SWITCHES - NC_LONG) / 2];
    nc_patterns patterns;
    bool has_patterns, counts, is_quiet, is_reversed;
    int casing, bounds, names, numbers, listing; /* the last option of each kind, or 0 */
    int unrestricted;
    enum { DEFAULT_ENGINE, PCRE, EITHER } engine;
    int64_t context, max_depth, max_size;
    order order;
    NC_LIST(deferred) deferred;
    NC_LIST(found_file) to_sort;
    size_t file_count;
} settings;

static bool is_on(const settings *s, int id) { return s->switches[(id - NC_LONG) / 2]; }
static void flip(settings *s, int id) { s->switches[(id - NC_LONG) / 2] = (id - NC_LONG) % 2 == 0; }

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
    case 'v': s->rg.scan.inverts = true; break;
    case 'm': s->rg.scan.most = count_of(value); break;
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
    case 'd': s->max_depth = count_of(value); break;
    case MAX_FILESIZE: s->max_size = nc_size_argument(value, 0, INT64_MAX, "invalid size"); break;
    case SORT:
    case SORT_REVERSED:
        s->order = value ? choose("--sort", value, orders) : BY_PATH;
        s->is_reversed = option == SORT_REVERSED && s->order;
        break;
    case TYPE_ADD:
        if (!nc_rg_define_type(&s->filter, value))
            nc_die("invalid definition (format is type:glob, e.g., html:*.html)");
        break;
    case TYPE_CLEAR: nc_rg_clear_type(&s->filter, value); break;
    case 'j':
    case TUNING: break; /* these never change what is found */
    default: NC_APPEND(s->deferred, (deferred){option, value});
    }
}

static void take_option(settings *s, int option, char *value) {
    static const char *const whens[] = {"never", "auto", "always", "ansi", NULL};
    nc_rg *rg = &s->rg;
    switch (option) {
    case 'A': rg->scan.after = count_of(value); break;
    case 'B': rg->scan.before = count_of(value); break;
    case 'C': s->context = count_of(value); break;
    case 'b': rg->shows_offsets = true; break;
    case 'c': s->counts = true, flip(s, COUNT_MATCHES + 1); break;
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
    default: option >= NC_LONG &&option < END_OF_SWITCHES ? flip(s, option) : take_search_option(s, option, value);
    }
}

static void settle_output(settings *s) {
    nc_rg *rg = &s->rg;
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
    nc_rg *rg = &s->rg;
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
    nc_rg_filter *filter = &s->filter;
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
    nc_rg_filter *filter = &s->filter;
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

static void search_file(settings *s, const char *path, bool is_named) {
    bool is_stdin = is_named && nc_equal(path, "-");
    const char *name = is_stdin ? "<stdin>" : path;
    nc_reader in;
    if (is_on(s, FILES)) {
        nc_rg_print_name(&s->rg, name);
    } else if (nc_reader_try_open(&in, !is_named && nc_equal(path, "-") ? "./-" : path)) {
        nc_rg_search(&s->rg, &in, name, is_named);
    } else {
        nc_rg_fail(&s->rg, name);
    }
}

static int64_t sort_key(const settings *s, const char *path) {
    struct stat status;
    if (s->order <= BY_PATH || stat(path, &status) != 0) return 0;
    struct timespec time = s->order == BY_MODIFIED   ? status.st_mtim
                           : s->order == BY_ACCESSED ? status.st_atim
                                                     : status.st_ctim;
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int compare_files(const void *left, const void *right) {
    const found_file *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (int)(a->index - b->index);
}

/* A walk is in the order of paths already. */
static void take_file(settings *s, const char *path, bool is_named) {
    int64_t index = (int64_t)s->file_count++, sign = s->is_reversed ? -1 : 1;
    if (s->order <= BY_PATH && !s->is_reversed) {
        search_file(s, path, is_named);
    } else {
        NC_APPEND(s->to_sort, (found_file){nc_format("%s", path), sign * sort_key(s, path), sign * index, is_named});
    }
}

static bool wants_file(settings *s, nc_walk *walk) {
    if (walk->type != NC_TYPE_FILE || !nc_rg_wants(&s->filter, walk)) return false;
    const struct stat *status = s->max_size < INT64_MAX ? nc_walk_stat(walk) : NULL;
    return !status || status->st_size <= s->max_size;
}

/* Names are shown without their first `hidden` bytes. */
static void search_tree(settings *s, const char *root, size_t hidden) {
    for (nc_walk walk = {.root = root, .follow = is_on(s, FOLLOW) ? NC_FOLLOW_ALL : NC_FOLLOW_ROOT};
         nc_walk_next(&walk);) {
        const char *name = walk.path + (walk.depth ? hidden : 0);
        if (walk.event == NC_WALK_ENTER) {
            if (!s->names) s->rg.shows_names = true;
            walk.skip = (int64_t)walk.depth >= s->max_depth || (walk.depth && !nc_rg_wants(&s->filter, &walk));
            if (!walk.skip) nc_rg_enter(&s->filter, &walk);
        } else if (walk.event == NC_WALK_FILE) {
            if (!walk.depth || wants_file(s, &walk)) take_file(s, name, !walk.depth);
        } else {
            if (walk.event == NC_WALK_LOOP) errno = ELOOP;
            if (walk.event != NC_WALK_LEAVE) nc_rg_fail(&s->rg, name);
            if (walk.event == NC_WALK_LEAVE || walk.event == NC_WALK_UNREADABLE) nc_rg_leave(&s->filter, &walk);
        }
    }
}

static bool has_input(void) {
    struct stat status;
    return fstat(0, &status) == 0 && (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode));
}

static void search_default(settings *s) {
    if (!is_on(s, FILES) && has_input()) {
        take_file(s, "-", true);
        return;
    }
    search_tree(s, ".", 2);
    if (s->file_count || is_on(s, FILES)) return;
    if (!s->rg.is_silent)
        nc_warn("No files were searched, which means ripgrep probably applied a filter you didn't expect.");
    s->rg.has_failed = true;
}

static void search_all(settings *s, char **paths, int count) {
    s->rg.shows_names = s->names ? s->names == 'H' : count > 1 || is_on(s, VIMGREP);
    if (!count) search_default(s);
    for (int i = 0; i < count; i++) nc_equal(paths[i], "-") ? take_file(s, "-", true) : search_tree(s, paths[i], 0);
    if (s->to_sort.count) qsort(s->to_sort.items, s->to_sort.count, sizeof *s->to_sort.items, compare_files);
    for (size_t i = 0; i < s->to_sort.count; i++)
        search_file(s, s->to_sort.items[i].path, s->to_sort.items[i].is_named);
}

static int rg_main(nc_args *args) {
    static settings s;
    s.rg = (nc_rg){.scan = {.before = -1, .after = -1, .most = INT64_MAX},
                   .group_separator = "--",
                   .field_separators = {"-", ":"}};
    s.max_depth = s.max_size = INT64_MAX;
    for (int option; (option = nc_next_option(args));) take_option(&s, option, args->value);
    if (is_on(&s, TYPE_LIST)) return nc_rg_list_types(&s.filter), 0;
    if (!s.has_patterns && !is_on(&s, FILES)) {
        if (!args->count--) nc_die("ripgrep requires at least one pattern to execute a search");
        NC_APPEND(s.patterns, nc_span_of(*args->operands++));
    }
    settle_output(&s);
    settle_scan(&s);
    settle_filter(&s);
    s.rg.scan.regex = compile(&s);
    uint64_t start = s.rg.shows_stats || is_on(&s, JSON) ? nc_rg_now() : 0;
    search_all(&s, args->operands, args->count);
    if (s.rg.shows_stats || is_on(&s, JSON)) nc_rg_print_stats(&s.rg, nc_rg_now() - start);
    return s.rg.has_failed ? 2 : !s.rg.has_selected;
}

static const char usage[] =
    "[OPTION]... PATTERN [PATH]...\n"
    "Search files and folders for PATTERN, leaving out hidden, ignored and binary files.\n"
    "With no PATH, search standard input if it is a pipe or a file, and otherwise this folder.\n\n"
    "  -e PATTERN, -f FILE   add patterns; -F takes them literally, and -P as PCRE2 does\n"
    "  -i, -S, -s            ignore case; do so unless there is a capital; respect it\n"
    "  -v, -w, -x            select the other lines; match whole words; match whole lines\n"
    "  -U                    let matches span lines; --multiline-dotall lets . match a newline\n"
    "  -g GLOB, --iglob GLOB search only matching files, or with !GLOB all others\n"
    "  -t TYPE, -T TYPE      search only, or never, that type; see --type-list and --type-add\n"
    "  -u, -uu, -uuu         add ignored files (--no-ignore); and hidden (--hidden); and binary (--binary)\n"
    "  -a, -L, -d NUM        treat binary files as text; follow links; descend only NUM levels\n"
    "  -c, -l, -q            print only counts; names with a match; nothing\n"
    "  -o, -r TEXT           print only the matches; replace them, with $1 and $name for groups\n"
    "  -n, -b, -H, -I, -0    show line numbers; byte offsets; file names; no file names; NUL after names\n"
    "  -A, -B, -C NUM        show NUM lines after, before or around each selected line\n"
    "  -m NUM, -M NUM        stop after NUM lines in each file; omit lines longer than NUM\n"
    "  --files, --files-without-match, --count-matches, --include-zero, --json, --stats, --vimgrep\n"
    "  --column, --heading, --passthru, --trim, --color WHEN, --sort KEY, --sortr KEY, --max-filesize SIZE\n"
    "  --ignore-file FILE, --no-ignore-{dot,vcs,parent,global,exclude}, --no-require-git, --no-messages\n";

NC_COMMAND("rg", rg_main, options, usage, .failure = 2, .version = "ripgrep 13.0.0 (Nacre, compatible with ripgrep)");
