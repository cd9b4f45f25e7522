/* ls: list folders. */
#include "files/ls.h"

#include "common/glob.h"
#include "common/version.h"

enum {
    AUTHOR = NC_LONG,
    BLOCK_SIZE,
    COLOR,
    FILE_TYPE,
    FORMAT,
    FULL_TIME,
    FOLDERS_FIRST,
    SI,
    FOLLOW_TO_FOLDER,
    HIDE,
    HYPERLINK,
    INDICATOR_STYLE,
    SHOW_CONTROLS,
    QUOTING_STYLE,
    SORT,
    TIME,
    TIME_STYLE,
    ZERO
};

static const nc_option options[] = {{'a', "all"},
                                    {'A', "almost-all"},
                                    {AUTHOR, "author"},
                                    {'b', "escape"},
                                    {BLOCK_SIZE, "block-size", NC_VALUE},
                                    {'B', "ignore-backups"},
                                    {'c'},
                                    {'C'},
                                    {COLOR, "color", NC_OPTIONAL},
                                    {'d', "directory"},
                                    {'D', "dired", NC_UNSUPPORTED},
                                    {'f'},
                                    {'F', "classify", NC_LONG_OPTIONAL},
                                    {FILE_TYPE, "file-type"},
                                    {FORMAT, "format", NC_VALUE},
                                    {FULL_TIME, "full-time"},
                                    {'g'},
                                    {FOLDERS_FIRST, "group-directories-first"},
                                    {'G', "no-group"},
                                    {'h', "human-readable"},
                                    {SI, "si"},
                                    {'H', "dereference-command-line"},
                                    {FOLLOW_TO_FOLDER, "dereference-command-line-symlink-to-dir"},
                                    {HIDE, "hide", NC_VALUE},
                                    {HYPERLINK, "hyperlink", NC_UNSUPPORTED},
                                    {INDICATOR_STYLE, "indicator-style", NC_VALUE},
                                    {'i', "inode"},
                                    {'I', "ignore", NC_VALUE},
                                    {'k', "kibibytes"},
                                    {'l'},
                                    {'L', "dereference"},
                                    {'m'},
                                    {'n', "numeric-uid-gid"},
                                    {'N', "literal"},
                                    {'o'},
                                    {'p'},
                                    {'q', "hide-control-chars"},
                                    {SHOW_CONTROLS, "show-control-chars"},
                                    {'Q', "quote-name"},
                                    {QUOTING_STYLE, "quoting-style", NC_VALUE},
                                    {'r', "reverse"},
                                    {'R', "recursive"},
                                    {'s', "size"},
                                    {'S'},
                                    {SORT, "sort", NC_VALUE},
                                    {TIME, "time", NC_VALUE},
                                    {TIME_STYLE, "time-style", NC_VALUE},
                                    {'t'},
                                    {'T', "tabsize", NC_VALUE},
                                    {'u'},
                                    {'U'},
                                    {'v'},
                                    {'w', "width", NC_VALUE},
                                    {'x'},
                                    {'X'},
                                    {'Z', "context", NC_UNSUPPORTED},
                                    {ZERO, "zero"},
                                    {'1'},
                                    {0}};

typedef NC_LIST(nc_ls_entry) entry_list;
typedef NC_LIST(const char *) pattern_list;

static nc_ls_look look = {.format = '1',
                          .time = 'm',
                          .terminator = '\n',
                          .width = 80,
                          .tab_size = 8,
                          .old_time_format = "%b %e  %Y",
                          .recent_time_format = "%b %e %H:%M"};

static struct {
    int dots, order, follow; /* each the option that chose it, or 0 */
    bool is_reversed, is_recursive, lists_folders_as_files, puts_folders_first, needs_status, has_headings, has_printed;
    pattern_list ignored, hidden;
} how;

/* Choosing */

static bool matches_any(const pattern_list *patterns, const char *name) {
    for (size_t i = 0; i < patterns->count; i++)
        if (nc_glob_matches(patterns->items[i], name, NC_GLOB_PERIOD)) return true;
    return false;
}

static void complain(bool is_operand, const char *what, const char *path) {
    nc_fail_errno("%s %s", what, nc_quote(path));
    if (is_operand) nc_status = 2;
}

static void add_entry(entry_list *list, const char *folder, const char *name, int type) {
    static const mode_t modes[] = {0, S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFCHR};
    if ((!how.dots && (*name == '.' || matches_any(&how.hidden, name))) || matches_any(&how.ignored, name)) return;
    nc_ls_entry entry = {name, nc_join_path(folder, name), {.st_mode = modes[type]}};
    bool follows = how.follow == 'L';
    if ((how.needs_status || (follows && how.is_recursive)) &&
        (follows ? stat : lstat)(entry.path, &entry.status) != 0) {
        complain(false, "cannot access", nc_equal(folder, ".") ? name : entry.path);
        entry.is_unknown = true;
    }
    NC_APPEND(*list, entry);
}

static bool stat_operand(const char *path, struct stat *status) {
    if (how.follow == 'L' || how.follow == 'H') return stat(path, status) == 0;
    return (how.follow && stat(path, status) == 0 && S_ISDIR(status->st_mode)) || lstat(path, status) == 0;
}

/* Ordering */

static const char *extension_of(const char *name) { return strrchr(name, '.') ? strrchr(name, '.') : ""; }

static bool leads_to_folder(const nc_ls_entry *entry) {
    return S_ISDIR(entry->status.st_mode) || (S_ISLNK(entry->status.st_mode) && nc_is_folder(entry->path));
}

static int compare_keys(const nc_ls_entry *a, const nc_ls_entry *b) {
    switch (how.order) {
    case 'S': return (a->status.st_size < b->status.st_size) - (a->status.st_size > b->status.st_size);
    case 't': return nc_compare_times(nc_ls_time(&look, &b->status), nc_ls_time(&look, &a->status));
    case 'v': return nc_compare_versions(nc_span_of(a->name), nc_span_of(b->name));
    case 'X': return strcmp(extension_of(a->name), extension_of(b->name));
    case 'w': return (int)nc_text_width(a->name, strlen(a->name)) - (int)nc_text_width(b->name, strlen(b->name));
    default: return 0;
    }
}

static int compare(const void *left, const void *right) {
    const nc_ls_entry *a = left, *b = right;
    int order = how.puts_folders_first ? leads_to_folder(b) - leads_to_folder(a) : 0;
    if (order) return order;
    if (!(order = compare_keys(a, b))) order = strcmp(a->name, b->name);
    return how.is_reversed ? -order : order;
}

static void sort(entry_list *list) {
    size_t ordered = 1; /* the kernel gives names in order, which is most often the order wanted */
    while (ordered < list->count && compare(&list->items[ordered - 1], &list->items[ordered]) <= 0) ordered++;
    if (how.order != 'U' && ordered < list->count) qsort(list->items, list->count, sizeof *list->items, compare);
}

/* Listing */

typedef struct {
    char *path;
    size_t depth;
} pending_folder;

static NC_LIST(pending_folder) pending;

static void queue_folders(const entry_list *list, size_t depth) {
    for (size_t i = list->count; i--;) {
        const nc_ls_entry *entry = &list->items[i];
        if (S_ISDIR(entry->status.st_mode) && (!depth || (!nc_equal(entry->name, ".") && !nc_equal(entry->name, ".."))))
            NC_APPEND(pending, (pending_folder){nc_format("%s", entry->path), depth});
    }
}

static bool is_own_ancestor(pending_folder folder) {
    static NC_LIST(struct stat) ancestors;
    struct stat status = {0};
    stat(folder.path, &status);
    ancestors.count = NC_MIN(ancestors.count, folder.depth);
    for (size_t i = 0; i < ancestors.count; i++)
        if (nc_same_file(&ancestors.items[i], &status)) return true;
    NC_APPEND(ancestors, status);
    return false;
}

static void print_total(const entry_list *list) {
    char text[NC_NUMBER_MAX + 4];
    uint64_t total = 0;
    for (size_t i = 0; i < list->count; i++) total += (uint64_t)list->items[i].status.st_blocks * 512;
    nc_printf("total %s%c", nc_size_text(text, total, &look.block_style), look.terminator);
}

static void print_folder(pending_folder folder, const nc_buffer *names) {
    if (how.has_headings && how.has_printed) nc_putc('\n');
    if (how.has_headings) nc_ls_print_heading(&look, folder.path);
    how.has_printed = true;
    entry_list list = {0};
    if (how.dots == 'a')
        add_entry(&list, folder.path, ".", NC_TYPE_DIRECTORY), add_entry(&list, folder.path, "..", NC_TYPE_DIRECTORY);
    for (const char *name = NULL; (name = nc_next_entry(names, name));) add_entry(&list, folder.path, name, name[-1]);
    sort(&list);
    if (look.format == 'l' || look.shows_blocks) print_total(&list);
    nc_ls_print(&look, list.items, list.count, NULL, 0);
    if (how.is_recursive) queue_folders(&list, folder.depth + 1);
    for (size_t i = 0; i < list.count; i++) free(list.items[i].path);
    free(list.items);
}

static void list_folder(pending_folder folder) {
    nc_buffer names = {0};
    if (how.follow == 'L' && is_own_ancestor(folder)) {
        nc_warn("%s: not listing already-listed directory", nc_quote_if_needed(folder.path));
        nc_status = 2;
    } else if (nc_list_folder(&names, folder.path)) {
        print_folder(folder, &names);
    } else {
        complain(!folder.depth, "cannot open directory", folder.path);
    }
    free(names.ptr), free(folder.path);
}

static void list_operands(char **operands, int count) {
    entry_list files = {0}, folders = {0};
    for (int i = 0; i < count; i++) {
        nc_ls_entry entry = {operands[i], operands[i]};
        if (!stat_operand(entry.path, &entry.status))
            complain(true, "cannot access", entry.path);
        else if (S_ISDIR(entry.status.st_mode) && !how.lists_folders_as_files)
            NC_APPEND(folders, entry);
        else
            NC_APPEND(files, entry);
    }
    sort(&files), sort(&folders);
    nc_ls_print(&look, files.items, files.count, folders.items, folders.count);
    how.has_printed = files.count > 0;
    how.has_headings = count > 1 || how.is_recursive;
    queue_folders(&folders, 0);
    free(files.items), free(folders.items);
    while (pending.count) list_folder(pending.items[--pending.count]);
}

/* Options */

static bool is_always(const char *option, const char *when) {
    static const char *const times[] = {"always", "yes", "force", "never", "no", "none", "auto", "tty", "if-tty", NULL};
    return !when || nc_choose(option, when, times) < 3;
}

static void choose_time_style(char *style) {
    static const char *const styles[] = {"full-iso", "long-iso", "iso", "locale", NULL};
    if (nc_starts_with(style, "posix-")) style += strlen("posix-");
    if (*style == '+') {
        look.old_time_format = strsep(&style, "\n") + 1;
        look.recent_time_format = style ? style : look.old_time_format;
        return;
    }
    const char *name = styles[nc_choose("time style", style, styles)];
    if (nc_equal(name, "iso")) look.old_time_format = "%Y-%m-%d ", look.recent_time_format = "%m-%d %H:%M";
    if (strchr(name, '-')) look.old_time_format = look.recent_time_format = nc_time_style_format(name);
}

static bool take_look_option(int option, const char *value) {
    static const char *const formats[] = {"verbose", "long",     "commas",        "horizontal",
                                          "across",  "vertical", "single-column", NULL};
    static const char *const indicators[] = {"none", "slash", "file-type", "classify", NULL};
    static const char *const times[] = {"atime", "access", "use", "ctime", "status", "mtime", "modification", NULL};
    switch (option) {
    case '1': look.format = look.format == 'l' ? 'l' : '1'; break;
    case 'C':
    case 'l':
    case 'm':
    case 'x': look.format = (char)option; break;
    case FORMAT: look.format = "llmxxC1"[nc_choose("--format", value, formats)]; break;
    case 'g': look.format = 'l', look.hides_owner = true; break;
    case 'o': look.format = 'l', look.hides_group = true; break;
    case 'n': look.format = 'l', look.is_numeric = true; break;
    case 'G': look.hides_group = true; break;
    case AUTHOR: look.shows_author = true; break;
    case 'i': look.shows_inode = true; break;
    case 's': look.shows_blocks = true; break;
    case 'b': look.quoting = NC_QUOTE_ESCAPE; break;
    case 'N': look.quoting = NC_QUOTE_LITERAL; break;
    case 'Q': look.quoting = NC_QUOTE_C; break;
    case QUOTING_STYLE: look.quoting = (nc_quoting)nc_choose("--quoting-style", value, nc_quoting_names); break;
    case 'q':
    case SHOW_CONTROLS: look.hides_controls = option == 'q'; break;
    case 'F': look.indicator = is_always("--classify", value) ? 'F' : look.indicator; break;
    case 'p': look.indicator = 'p'; break;
    case FILE_TYPE: look.indicator = 'f'; break;
    case INDICATOR_STYLE: look.indicator = "\0pfF"[nc_choose("--indicator-style", value, indicators)]; break;
    case 'c': look.time = 'c'; break;
    case 'u': look.time = 'a'; break;
    case TIME: look.time = "aaaccmm"[nc_choose("--time", value, times)]; break;
    case 'h':
    case SI: look.block_style = look.size_style = (nc_size_style){1, option == SI ? 1000 : 1024}; break;
    case BLOCK_SIZE: look.block_style = look.size_style = nc_parse_size_style(value, "--block-size"); break;
    case 'k':
        look.block_style.unit = look.size_style.unit == 1 && !look.size_style.human_base ? 1024 : look.block_style.unit;
        break;
    case COLOR: look.has_colors = is_always("--color", value); break;
    case 'T': look.tab_size = (size_t)nc_integer_argument(value, 0, INT32_MAX, "invalid tab size"); break;
    case 'w': look.width = (size_t)nc_integer_argument(value, 0, INT32_MAX, "invalid line width"); break;
    case ZERO:
        look.terminator = 0, look.format = look.format == 'l' ? 'l' : '1';
        look.quoting = NC_QUOTE_LITERAL, look.has_colors = look.hides_controls = false;
        break;
    default: return false;
    }
    return true;
}

static void take_choice_option(int option, const char *value) {
    static const char *const orders[] = {"none", "time", "size", "extension", "version", "width", "name", NULL};
    switch (option) {
    case 'a':
    case 'A': how.dots = option; break;
    case 'B':
        NC_APPEND(how.ignored, "*~");
        NC_APPEND(how.ignored, ".*~");
        break;
    case 'I': NC_APPEND(how.ignored, value); break;
    case HIDE: NC_APPEND(how.hidden, value); break;
    case 'd': how.lists_folders_as_files = true; break;
    case 'f':
        how.dots = 'a', how.order = 'U';
        look.format = look.format == 'l' ? '1' : look.format, look.shows_blocks = look.has_colors = false;
        break;
    case 'H':
    case 'L':
    case FOLLOW_TO_FOLDER: how.follow = option; break;
    case 'r': how.is_reversed = true; break;
    case 'R': how.is_recursive = true; break;
    case FOLDERS_FIRST: how.puts_folders_first = true; break;
    case SORT: how.order = (unsigned char)"UtSXvwn"[nc_choose("--sort", value, orders)]; break;
    default: how.order = option;
    }
}

/* Returns NULL for an empty variable too. */
static char *setting(const char *variable) {
    char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static void read_environment(void) {
    const char *columns = setting("COLUMNS"), *quoting = setting("QUOTING_STYLE");
    int64_t width;
    if (columns && nc_parse_integer(&width, columns) && width >= 0) look.width = (size_t)NC_MIN(width, INT32_MAX);
    if (quoting) take_look_option(QUOTING_STYLE, quoting);
    look.size_style =
        nc_size_style_from_environment(&look.block_style, "LS_BLOCK_SIZE") ? look.block_style : (nc_size_style){1};
}

static int ls_main(nc_args *args) {
    char *time_style = setting("TIME_STYLE"), *terminal = setting("TERM");
    read_environment();
    for (int option; (option = nc_next_option(args));) {
        if (option == FULL_TIME) look.format = 'l';
        if (option == FULL_TIME || option == TIME_STYLE)
            time_style = args->value ? args->value : "full-iso";
        else if (!take_look_option(option, args->value))
            take_choice_option(option, args->value);
    }
    if (look.format == 'l' && time_style) choose_time_style(time_style);
    if (!setting("LS_COLORS") && !setting("COLORTERM") && (!terminal || nc_equal(terminal, "dumb")))
        look.has_colors = false;
    if (look.has_colors) look.tab_size = 0;
    if (!how.order && look.time != 'm' && look.format != 'l') how.order = 't';
    if (!how.follow && !how.lists_folders_as_files && look.indicator != 'F' && look.format != 'l')
        how.follow = FOLLOW_TO_FOLDER;
    how.needs_status = look.format == 'l' || look.shows_inode || look.shows_blocks || look.indicator ||
                       look.has_colors || how.order == 'S' || how.order == 't';
    if (!args->count) args->operands[args->count++] = ".";
    list_operands(args->operands, args->count);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [FILE]...\n"
    "List each FILE, or the contents of each directory, in name order.\n"
    "What:  -a all, -A all but . and .., -d directories themselves, -R recursively, -B not *~,\n"
    "       -I PATTERN or --hide=PATTERN leave out, -L follow links, -H follow operands\n"
    "Form:  -1 one a line, -l long, -g -o -G without owner or group, -n numeric ids, -C -x columns,\n"
    "       -m commas, -w COLS, -T COLS, --format=WORD, --zero, --color[=WHEN]\n"
    "With:  -i inode, -s blocks, -F -p --file-type marks, -h --si -k --block-size=SIZE sizes,\n"
    "       -c -u --time=WORD which time, --full-time --time-style=(full-iso|long-iso|iso|+FORMAT)\n"
    "Order: -t time, -S size, -X extension, -v version, -U -f none, --sort=WORD, -r reversed,\n"
    "       --group-directories-first\n"
    "Names: -b escaped, -Q quoted, -N literal, -q ? for control characters, --quoting-style=WORD\n";

NC_COMMAND("ls", ls_main, options, usage, .failure = 2);
