/* grep, egrep and fgrep: their options, and the files that they search. */
#include "search/grep.h"

#include <strings.h>

#include "common/glob.h"
#include "common/walk.h"

enum {
    BINARY_FILES = NC_LONG,
    COLOR,
    EXCLUDE,
    EXCLUDE_DIR,
    EXCLUDE_FROM,
    GROUP_SEPARATOR,
    INCLUDE,
    LABEL,
    LINE_BUFFERED,
    NO_GROUP_SEPARATOR,
    NO_IGNORE_CASE
};

static const nc_option options[] = {
    {'E', "extended-regexp"},
    {'F', "fixed-strings"},
    {'F', "fixed-regexp"},
    {'G', "basic-regexp"},
    {'P', "perl-regexp"},
    {'e', "regexp", NC_VALUE},
    {'f', "file", NC_VALUE},
    {'i', "ignore-case"},
    {'y'},
    {NO_IGNORE_CASE, "no-ignore-case"},
    {'w', "word-regexp"},
    {'x', "line-regexp"},
    {'z', "null-data"},
    {'s', "no-messages"},
    {'v', "invert-match"},
    {'V'},
    {'m', "max-count", NC_VALUE},
    {'b', "byte-offset"},
    {'n', "line-number"},
    {LINE_BUFFERED, "line-buffered"},
    {'H', "with-filename"},
    {'h', "no-filename"},
    {LABEL, "label", NC_VALUE},
    {'o', "only-matching"},
    {'q', "quiet"},
    {'q', "silent"},
    {BINARY_FILES, "binary-files", NC_VALUE},
    {'a', "text"},
    {'I'},
    {'d', "directories", NC_VALUE},
    {'D', "devices", NC_VALUE},
    {'r', "recursive"},
    {'R', "dereference-recursive"},
    {INCLUDE, "include", NC_VALUE},
    {EXCLUDE, "exclude", NC_VALUE},
    {EXCLUDE_FROM, "exclude-from", NC_VALUE},
    {EXCLUDE_DIR, "exclude-dir", NC_VALUE},
    {'L', "files-without-match"},
    {'l', "files-with-matches"},
    {'c', "count"},
    {'T', "initial-tab"},
    {'Z', "null"},
    {'B', "before-context", NC_VALUE},
    {'A', "after-context", NC_VALUE},
    {'C', "context", NC_VALUE},
    {NC_DIGITS},
    {GROUP_SEPARATOR, "group-separator", NC_VALUE},
    {NO_GROUP_SEPARATOR, "no-group-separator"},
    {COLOR, "color", NC_OPTIONAL},
    {COLOR, "colour", NC_OPTIONAL},
    {'U', "binary"},
    {'u', "unix-byte-offsets"},
    {0},
};

typedef struct {
    const char *glob;
    bool includes;
} filter;
typedef NC_LIST(filter) filters;

/* The patterns from `first` on came from this file, or from an argument if it is NULL. */
typedef struct {
    const char *path;
    size_t first;
} origin;

typedef struct {
    nc_grep grep;
    int matcher; /* its letter, or 0 */
    unsigned flags;
    nc_patterns patterns;
    NC_LIST(origin) origins;
    int64_t context;
    int names; /* 'H', 'h' or 0 */
    bool counts, is_quiet, wants_colors;
    enum { READ, RECURSE, SKIP } folders;
    enum { READ_IF_NAMED, READ_ALL, SKIP_ALL } devices;
    nc_follow follow;
    filters files, excluded_folders;
    const char *label;
    struct stat output; /* st_mode is 0 unless an input could feed on it */
} settings;

static void add_argument(settings *s, const char *text) {
    NC_APPEND(s->origins, (origin){NULL, s->patterns.count});
    nc_patterns_add_lines(&s->patterns, nc_span_of(text));
    if (!*text || text[strlen(text) - 1] == '\n') NC_APPEND(s->patterns, nc_span_of(""));
}

static void add_lines_of(nc_patterns *lines, const char *path) {
    nc_span text;
    if (!(text.ptr = nc_read_file(&text.len, path))) nc_die_errno("%s", path);
    nc_patterns_add_lines(lines, text);
}

static void exclude_from(settings *s, const char *path) {
    nc_patterns lines = {0};
    add_lines_of(&lines, path);
    for (size_t i = 0; i < lines.count; i++)
        NC_APPEND(s->files, (filter){nc_duplicate(lines.items[i].ptr, lines.items[i].len)});
    free(lines.items);
}

static void exclude_folder(settings *s, char *glob) {
    for (size_t len = strlen(glob); len > 1 && glob[len - 1] == '/';) glob[--len] = 0;
    NC_APPEND(s->excluded_folders, (filter){glob});
}

static int64_t context_length(const char *text) {
    int64_t length;
    if ((!nc_parse_integer(&length, text) && errno != EOVERFLOW) || length < 0)
        nc_die("%s: invalid context length argument", text);
    return length;
}

static int64_t max_count(const char *text) {
    int64_t count;
    if (!nc_parse_integer(&count, text) && errno != EOVERFLOW) nc_die("invalid max count");
    return count < 0 ? INT64_MAX : count;
}

static int index_of(const char *word, const char *const *words, const char *complaint) {
    for (int i = 0; words[i]; i++)
        if (nc_equal(word, words[i])) return i;
    nc_die("%s", complaint);
}

static bool wants_colors(const char *when) {
    static const char *const words[] = {"always", "yes", "force", "never", "no", "none", "auto", "tty", "if-tty"};
    for (size_t i = 0; when && i < NC_COUNT(words); i++)
        if (strcasecmp(when, words[i]) == 0) return i < 3;
    if (when) nc_serve_help("--help");
    return false;
}

static void take_option(settings *s, int option, char *value) {
    static const char *const binary_types[] = {"binary", "text", "without-match", NULL};
    static const char *const folder_actions[] = {"read", "recurse", "skip", NULL};
    static const char *const device_actions[] = {"read", "skip", NULL};
    nc_grep *grep = &s->grep;
    switch (option) {
    case 'E':
    case 'F':
    case 'G':
    case 'P':
        if (s->matcher && s->matcher != option) nc_die("conflicting matchers specified");
        s->matcher = option;
        break;
    case 'e': add_argument(s, value); break;
    case 'f':
        NC_APPEND(s->origins, (origin){value, s->patterns.count});
        add_lines_of(&s->patterns, value);
        break;
    case 'i':
    case 'y': s->flags |= NC_REGEX_ICASE; break;
    case NO_IGNORE_CASE: s->flags &= ~NC_REGEX_ICASE; break;
    case 'w': s->flags |= NC_REGEX_WORDS; break;
    case 'x': s->flags |= NC_REGEX_WHOLE; break;
    case 'z': grep->scan.delimiter = '\0'; break;
    case 's': grep->is_silent = true; break;
    case 'v': grep->scan.inverts = true; break;
    case 'V': nc_serve_help("--version"); break;
    case 'm': grep->scan.most = max_count(value); break;
    case 'b': grep->shows_offsets = true; break;
    case 'n': grep->scan.numbers_lines = true; break;
    case LINE_BUFFERED: grep->flushes = true; break;
    case 'H':
    case 'h': s->names = option; break;
    case LABEL: s->label = value; break;
    case 'o': grep->shows_only_matches = true; break;
    case 'q': s->is_quiet = true; break;
    case BINARY_FILES: grep->binary_files = index_of(value, binary_types, "unknown binary-files type"); break;
    case 'a': grep->binary_files = NC_GREP_TEXT; break;
    case 'I': grep->binary_files = NC_GREP_WITHOUT_MATCH; break;
    case 'd': s->folders = nc_choose("--directories", value, folder_actions); break;
    case 'D': s->devices = READ_ALL + index_of(value, device_actions, "unknown devices method"); break;
    case 'R': s->follow = NC_FOLLOW_ALL, s->folders = RECURSE; break;
    case 'r': s->folders = RECURSE; break;
    case INCLUDE:
    case EXCLUDE: NC_APPEND(s->files, (filter){value, option == INCLUDE}); break;
    case EXCLUDE_FROM: exclude_from(s, value); break;
    case EXCLUDE_DIR: exclude_folder(s, value); break;
    case 'L': grep->output = NC_GREP_NOT_MATCHING; break;
    case 'l': grep->output = NC_GREP_MATCHING; break;
    case 'c': s->counts = true; break;
    case 'T': grep->aligns = true; break;
    case 'Z': grep->ends_names_with_nul = true; break;
    case 'B': grep->scan.before = context_length(value); break;
    case 'A': grep->scan.after = context_length(value); break;
    case 'C':
    case NC_DIGITS: s->context = context_length(value); break;
    case GROUP_SEPARATOR:
    case NO_GROUP_SEPARATOR: grep->group_separator = value; break;
    case COLOR: s->wants_colors = wants_colors(value); break;
    case 'u': nc_warn("warning: --unix-byte-offsets (-u) is obsolete"); break;
    default: break; /* -U: files are always read as they are */
    }
}

/* Settles the options that depend on one another. */
static void settle(settings *s) {
    nc_grep *grep = &s->grep;
    nc_scan *scan = &grep->scan;
    if (s->is_quiet) grep->output = NC_GREP_QUIET;
    if (s->counts && grep->output == NC_GREP_LINES) grep->output = NC_GREP_COUNT;
    if (scan->before < 0 && scan->after < 0 && s->context < 0) grep->group_separator = NULL;
    scan->before = NC_MAX(scan->before < 0 ? s->context : scan->before, 0);
    scan->after = NC_MAX(scan->after < 0 ? s->context : scan->after, 0);
    if (grep->output != NC_GREP_LINES) scan->before = scan->after = scan->numbers_lines = 0;
    if (grep->output > NC_GREP_COUNT) scan->most = NC_MIN(scan->most, 1);
    if (s->wants_colors) nc_grep_load_colors(grep);
    grep->is_utf8 = !nc_locale_flags();
    if (grep->output != NC_GREP_LINES || scan->most <= 1 || fstat(1, &s->output) != 0) s->output.st_mode = 0;
}

static _Noreturn void refuse_pattern(const settings *s, const nc_regex_report *report) {
    const origin *from = &s->origins.items[s->origins.count - 1];
    while (from->first > report->pattern) from--;
    if (from->path) nc_die("%s:%zu: %s", from->path, report->pattern - from->first + 1, report->error);
    nc_die("%s", report->error);
}

static nc_regex *compile(const settings *s) {
    unsigned flags = s->flags | nc_locale_flags() | (s->grep.scan.delimiter ? NC_REGEX_LINES : 0);
    flags |= s->matcher == 'E' ? NC_REGEX_EXTENDED : s->matcher == 'F' ? NC_REGEX_FIXED : NC_REGEX_BASIC;
    if (s->matcher == 'P' && s->patterns.count > 1) nc_die("the -P option only supports a single pattern");
    nc_regex_report report;
    nc_regex *regex = (s->matcher == 'P' ? nc_regex_compile_perl : nc_regex_compile_list)(
        s->patterns.items, s->patterns.count, flags | NC_REGEX_GREP, &report);
    if (!regex) refuse_pattern(s, &report);
    if (report.warning) nc_warn("warning: %s", report.warning);
    return regex;
}

/* An operand matches if any part of it that follows a slash does. */
static bool matches(const char *glob, const char *name) {
    for (const char *part = name; part; part = (part = strchr(part, '/')) ? part + 1 : NULL)
        if (nc_glob_matches(glob, part, 0)) return true;
    return false;
}

/* The last filter that matches decides. If none does, the name gets the opposite of the first. */
static bool is_excluded(const filters *list, const char *name) {
    for (size_t i = list->count; i--;)
        if (matches(list->items[i].glob, name)) return !list->items[i].includes;
    return list->count && list->items[0].includes;
}

static bool is_output(const settings *s, const nc_reader *in) {
    struct stat status;
    return S_ISREG(s->output.st_mode) && in->is_file && fstat(in->fd, &status) == 0 &&
           status.st_ino == s->output.st_ino && status.st_dev == s->output.st_dev;
}

static void search_file(settings *s, const char *path, const char *name) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) {
        nc_grep_fail(&s->grep, name);
    } else if (is_output(s, &in)) {
        if (!s->grep.is_silent) nc_warn("%s: input file is also the output", name);
        s->grep.has_failed = true;
        nc_reader_close(&in);
    } else {
        nc_grep_search(&s->grep, &in, name);
    }
}

static bool wants_entry(const settings *s, const nc_walk *walk) {
    if (is_excluded(&s->files, walk->name)) return false;
    if (walk->type == NC_TYPE_FILE) return true;
    if (walk->type == NC_TYPE_SYMLINK) return s->follow == NC_FOLLOW_ALL;
    return s->devices == READ_ALL || (s->devices == READ_IF_NAMED && s->follow == NC_FOLLOW_ALL);
}

/* Names are shown without their first `hidden` bytes. */
static void search_tree(settings *s, const char *root, size_t hidden) {
    s->grep.shows_names = s->names != 'h';
    for (nc_walk walk = {.root = root, .follow = s->follow}; nc_walk_next(&walk);) {
        const char *name = walk.path + (walk.depth ? hidden : 0);
        switch (walk.event) {
        case NC_WALK_ENTER: walk.skip = walk.depth && is_excluded(&s->excluded_folders, walk.name); break;
        case NC_WALK_FILE:
            if (wants_entry(s, &walk)) search_file(s, walk.path, name);
            break;
        case NC_WALK_MISSING:
        case NC_WALK_UNREADABLE: nc_grep_fail(&s->grep, name); break;
        case NC_WALK_LOOP:
            if (!s->grep.is_silent) nc_warn("%s: warning: recursive directory loop", name);
            break;
        case NC_WALK_LEAVE: break;
        }
    }
}

static void search_operand(settings *s, const char *path) {
    struct stat status = {.st_mode = S_IFREG};
    bool is_stdin = nc_equal(path, "-");
    bool needs_type = s->folders != READ || s->devices == SKIP_ALL || s->files.count || s->excluded_folders.count;
    if (!is_stdin && needs_type && stat(path, &status) != 0) {
        nc_grep_fail(&s->grep, path);
    } else if (is_stdin) {
        search_file(s, path, s->label);
    } else if (!S_ISDIR(status.st_mode)) {
        if (!is_excluded(&s->files, path) && (S_ISREG(status.st_mode) || s->devices != SKIP_ALL))
            search_file(s, path, path);
    } else if (s->folders != SKIP && !is_excluded(&s->excluded_folders, path)) {
        s->folders == RECURSE ? search_tree(s, path, 0) : search_file(s, path, path);
    }
}

static int run(nc_args *args, int matcher) {
    nc_program = "grep";
    static settings s;
    s = (settings){
        .grep = {.scan = {.delimiter = '\n', .before = -1, .after = -1, .most = INT64_MAX}, .group_separator = "--"},
        .matcher = matcher,
        .context = -1,
        .follow = NC_FOLLOW_ROOT,
        .label = "(standard input)"};
    for (int option; (option = nc_next_option(args));) take_option(&s, option, args->value);
    if (!s.origins.count && !args->count) {
        nc_eprintf("Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information.\n");
        return 2;
    }
    if (!s.origins.count) add_argument(&s, *args->operands++), args->count--;
    settle(&s);
    bool matches_all = s.patterns.count == 1 && !s.patterns.items[0].len && !(s.flags & ~NC_REGEX_ICASE);
    bool selects_nothing = !s.grep.scan.most || (s.grep.scan.inverts ? matches_all : !s.patterns.count);
    if (selects_nothing && s.grep.output != NC_GREP_NOT_MATCHING) return 1;
    s.grep.scan.regex = compile(&s);
    if (!args->count && s.folders == RECURSE) {
        search_tree(&s, ".", 2);
    } else {
        nc_default_to_stdin(args);
    }
    for (int i = 0; i < args->count; i++) {
        s.grep.shows_names = s.names ? s.names == 'H' : args->count > 1;
        search_operand(&s, args->operands[i]);
    }
    return s.grep.has_failed ? 2 : !s.grep.has_selected;
}

static int grep_main(nc_args *args) { return run(args, 0); }
static int egrep_main(nc_args *args) { return run(args, 'E'); }
static int fgrep_main(nc_args *args) { return run(args, 'F'); }

static const char usage[] =
    "[OPTION]... PATTERNS [FILE]...\n"
    "Print the lines of each FILE that match any of PATTERNS, which are one to a line.\n\n"
    "  -G, -E, -F, -P     patterns are basic (the default), extended, fixed strings, or Perl's\n"
    "  -e PATTERNS        add patterns; -f FILE reads them from a file\n"
    "  -i, -v, -w, -x     ignore case; select the other lines; match whole words; match whole lines\n"
    "  -c, -l, -L, -q     print only counts; names with a match; names without one; nothing\n"
    "  -o                 print only the matches\n"
    "  -m NUM             stop after NUM selected lines\n"
    "  -n, -b, -H, -h     show line numbers; byte offsets; file names; no file names\n"
    "  -A, -B, -C NUM     show NUM lines after, before or around each selected line\n"
    "  -r, -R             search folders; -R follows every symbolic link\n"
    "  -d ACTION          read, recurse or skip folders; -D reads or skips devices\n"
    "  -a, -I             treat binary files as text; as having no match\n"
    "  -z, -Z             lines end in NUL; file names end in NUL\n"
    "  -s, -T             say nothing of unreadable files; line up with a tab\n"
    "  --include=GLOB, --exclude=GLOB, --exclude-from=FILE, --exclude-dir=GLOB\n"
    "  --binary-files=TYPE, --color[=WHEN], --label=NAME, --line-buffered\n"
    "  --group-separator=TEXT, --no-group-separator, --no-ignore-case\n\n"
    "The exit status is 0 if a line was selected, 1 if none was, and 2 after an error.\n";

NC_COMMAND("grep", grep_main, options, usage, .failure = 2);
NC_COMMAND("egrep", egrep_main, options, usage, .failure = 2);
NC_COMMAND("fgrep", fgrep_main, options, usage, .failure = 2);
