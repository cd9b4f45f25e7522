/* rg, and the files that it searches. It behaves as ripgrep does when its output is not a terminal. */
#include "search/rg_options.h"

typedef struct {
    char *path;
    int64_t key, index;
    bool is_named;
} found_file;

typedef struct {
    nc_rg rg;
    nc_rg_walk_options walk;
    NC_LIST(found_file) to_sort;
    size_t file_count;
} search;

static void search_file(search *s, const char *path, bool is_named) {
    bool is_stdin = is_named && nc_equal(path, "-");
    const char *name = is_stdin ? "<stdin>" : path;
    nc_reader in;
    if (s->walk.lists_files) {
        nc_rg_print_name(&s->rg, name);
    } else if (nc_reader_try_open(&in, !is_named && nc_equal(path, "-") ? "./-" : path)) {
        nc_rg_search(&s->rg, &in, name, is_named);
    } else {
        nc_rg_fail(&s->rg, name);
    }
}

static int64_t sort_key(const search *s, const char *path) {
    struct stat status;
    if (s->walk.order <= NC_RG_BY_PATH || stat(path, &status) != 0) return 0;
    struct timespec time = s->walk.order == NC_RG_BY_MODIFIED   ? status.st_mtim
                           : s->walk.order == NC_RG_BY_ACCESSED ? status.st_atim
                                                                : status.st_ctim;
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int compare_files(const void *left, const void *right) {
    const found_file *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (int)(a->index - b->index);
}

/* A walk is in the order of paths already. */
static void take_file(search *s, const char *path, bool is_named) {
    int64_t index = (int64_t)s->file_count++, sign = s->walk.is_reversed ? -1 : 1;
    if (s->walk.order <= NC_RG_BY_PATH && !s->walk.is_reversed) {
        search_file(s, path, is_named);
    } else {
        NC_APPEND(s->to_sort, (found_file){nc_format("%s", path), sign * sort_key(s, path), sign * index, is_named});
    }
}

static bool wants_file(search *s, nc_walk *walk) {
    if (walk->type != NC_TYPE_FILE || !nc_rg_wants(&s->walk.filter, walk)) return false;
    const struct stat *status = s->walk.max_size < INT64_MAX ? nc_walk_stat(walk) : NULL;
    return !status || status->st_size <= s->walk.max_size;
}

/* Names are shown without their first `hidden` bytes. */
static void search_tree(search *s, const char *root, size_t hidden) {
    for (nc_walk walk = {.root = root, .follow = s->walk.follows_links ? NC_FOLLOW_ALL : NC_FOLLOW_ROOT};
         nc_walk_next(&walk);) {
        const char *name = walk.path + (walk.depth ? hidden : 0);
        if (walk.event == NC_WALK_ENTER) {
            if (!s->walk.has_set_names) s->rg.shows_names = true;
            walk.skip =
                (int64_t)walk.depth >= s->walk.max_depth || (walk.depth && !nc_rg_wants(&s->walk.filter, &walk));
            if (!walk.skip) nc_rg_enter(&s->walk.filter, &walk);
        } else if (walk.event == NC_WALK_FILE) {
            if (!walk.depth || wants_file(s, &walk)) take_file(s, name, !walk.depth);
        } else {
            if (walk.event == NC_WALK_LOOP) errno = ELOOP;
            if (walk.event != NC_WALK_LEAVE) nc_rg_fail(&s->rg, name);
            if (walk.event == NC_WALK_LEAVE || walk.event == NC_WALK_UNREADABLE) nc_rg_leave(&s->walk.filter, &walk);
        }
    }
}

/* A run that was given no input still has a pipe for it, which must not keep the folder from being searched. */
static bool search_input(search *s) {
    struct stat status;
    if (fstat(0, &status) != 0 || (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode))) return false;
    nc_reader in;
    nc_reader_init(&in, 0);
    if (!nc_reader_fill(&in) && status.st_ino == NC_RUN_INPUT_INODE) return nc_reader_close(&in), false;
    nc_rg_search(&s->rg, &in, "<stdin>", true);
    return true;
}

static void search_default(search *s) {
    if (!s->walk.lists_files && search_input(s)) return;
    search_tree(s, ".", 2);
    if (s->file_count || s->walk.lists_files) return;
    if (!s->rg.is_silent)
        nc_warn("No files were searched, which means ripgrep probably applied a filter you didn't expect.");
    s->rg.has_failed = true;
}

static void search_all(search *s, char **paths, int count) {
    if (!count) search_default(s);
    for (int i = 0; i < count; i++) nc_equal(paths[i], "-") ? take_file(s, "-", true) : search_tree(s, paths[i], 0);
    if (s->to_sort.count) qsort(s->to_sort.items, s->to_sort.count, sizeof *s->to_sort.items, compare_files);
    for (size_t i = 0; i < s->to_sort.count; i++)
        search_file(s, s->to_sort.items[i].path, s->to_sort.items[i].is_named);
}

static int rg_main(nc_args *args) {
    static search s;
    nc_rg_read_options(&s.rg, &s.walk, args);
    bool is_timed = s.rg.shows_stats || s.rg.output == NC_RG_JSON;
    uint64_t start = is_timed ? nc_rg_now() : 0;
    search_all(&s, args->operands, args->count);
    if (is_timed) nc_rg_print_stats(&s.rg, nc_rg_now() - start);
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

NC_COMMAND("rg", rg_main, nc_rg_options, usage, .failure = 2,
           .version = "ripgrep 13.0.0 (Nacre, compatible with ripgrep)");
