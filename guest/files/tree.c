/* tree: draw folders, as tree 2.1 does. */
#include "common/glob.h"
#include "common/version.h"
#include "files/files.h"
#include "posix/posix.h"
#include "search/rg_filter.h"

enum {
    IGNORE_CASE = NC_LONG,
    MATCH_FOLDERS,
    META_FIRST,
    PRUNE,
    NO_REPORT,
    CHARSET,
    FILE_LIMIT,
    SI,
    DU,
    TIME_FORMAT,
    INODES,
    FOLDERS_FIRST,
    FILES_FIRST,
    SORT,
    GITIGNORE,
    OTHER,
    OPTION_COUNT
};

static const nc_option options[] = {{'a'},
                                    {'d'},
                                    {'l'},
                                    {'f'},
                                    {'x'},
                                    {'L', NULL, NC_VALUE},
                                    {'P', NULL, NC_VALUE},
                                    {'I', NULL, NC_VALUE},
                                    {IGNORE_CASE, "ignore-case"},
                                    {MATCH_FOLDERS, "matchdirs"},
                                    {META_FIRST, "metafirst"},
                                    {PRUNE, "prune"},
                                    {NO_REPORT, "noreport"},
                                    {CHARSET, "charset", NC_VALUE},
                                    {FILE_LIMIT, "filelimit", NC_VALUE},
                                    {'o', NULL, NC_VALUE},
                                    {'q'},
                                    {'N'},
                                    {'Q'},
                                    {'p'},
                                    {'u'},
                                    {'g'},
                                    {'s'},
                                    {'h'},
                                    {SI, "si"},
                                    {DU, "du"},
                                    {'D'},
                                    {TIME_FORMAT, "timefmt", NC_VALUE},
                                    {'F'},
                                    {INODES, "inodes"},
                                    {'v'},
                                    {'t'},
                                    {'c'},
                                    {'U'},
                                    {'r'},
                                    {FOLDERS_FIRST, "dirsfirst"},
                                    {FILES_FIRST, "filesfirst"},
                                    {SORT, "sort", NC_VALUE},
                                    {'i'},
                                    {'n'},
                                    {'J'},
                                    {GITIGNORE, "gitignore"},
                                    {OTHER, "fromfile", NC_UNSUPPORTED},
                                    {OTHER, "info", NC_UNSUPPORTED},
                                    {'C', NULL, NC_UNSUPPORTED},
                                    {'X', NULL, NC_UNSUPPORTED},
                                    {'H', NULL, NC_UNSUPPORTED},
                                    {'R', NULL, NC_UNSUPPORTED},
                                    {'A', NULL, NC_UNSUPPORTED},
                                    {'S', NULL, NC_UNSUPPORTED},
                                    {0}};

typedef struct node {
    char *path, *target;
    const char *name, *note;
    struct stat status, behind; /* the second is what a link leads to */
    struct node *parent;
    NC_LIST(struct node *) children;
    nc_rg_rules ignore_rules;
} node;

typedef NC_LIST(char *) pattern_list;

static bool has[OPTION_COUNT];
static pattern_list wanted, ignored;
static int64_t max_depth = INT64_MAX, file_limit;
static int order;
static const char *time_format;
static size_t folder_count, file_count;
static nc_file_map entered;
static nc_buffer indent;

static bool is_folder(const node *item) { return S_ISDIR(item->behind.st_mode); }

/* Reading */

static bool matches(const pattern_list *patterns, const node *item) {
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        char *name = nc_format("%s%s", item->name, is_folder(item) && strchr(pattern, '/') ? "/" : "");
        bool is_match = nc_glob_matches(pattern, name, has[IGNORE_CASE] ? NC_GLOB_CASEFOLD : 0);
        free(name);
        if (is_match) return true;
    }
    return false;
}

static node *make_node(char *path, const char *name) {
    node *item = nc_allocate(1, sizeof *item);
    item->path = path, item->name = name;
    lstat(path, &item->status);
    if (S_ISLNK(item->status.st_mode)) item->target = nc_link_target(path);
    if (!item->target || stat(path, &item->behind) != 0) item->behind = item->status;
    return item;
}

static int compare(const void *left, const void *right) {
    const node *a = *(node *const *)left, *b = *(node *const *)right;
    int result = (is_folder(b) - is_folder(a)) * (has[FOLDERS_FIRST] - has[FILES_FIRST]);
    if (result) return result;
    if (order == 'v') result = nc_compare_versions(nc_span_of(a->name), nc_span_of(b->name));
    if (order == 's') result = (a->status.st_size < b->status.st_size) - (a->status.st_size > b->status.st_size);
    if (order == 't') result = nc_compare_times(a->status.st_mtim, b->status.st_mtim);
    if (order == 'c') result = nc_compare_times(a->status.st_ctim, b->status.st_ctim);
    if (!result) result = strcmp(a->name, b->name);
    return has['r'] ? -result : result;
}

static void read_ignore_rules(node *folder) {
    char *path = nc_join_path(folder->path, ".gitignore");
    nc_reader in;
    if (nc_reader_try_open(&in, path)) {
        for (nc_span line; nc_read_line(&in, &line, '\n');) nc_rg_add_rule(&folder->ignore_rules, line, false);
        nc_reader_close(&in);
    }
    free(path);
}

/* The nearest .gitignore that has a matching rule decides. */
static bool is_ignored_by_git(const node *item) {
    nc_rg_verdict verdict = NC_RG_UNDECIDED;
    for (const node *folder = item->parent; folder && verdict == NC_RG_UNDECIDED; folder = folder->parent) {
        const char *below = item->path + strlen(folder->path);
        verdict = nc_rg_judge(&folder->ignore_rules, below + (*below == '/'), is_folder(item));
    }
    return verdict == NC_RG_IGNORED;
}

static bool is_listed(const node *item, bool takes_all) {
    if ((has['d'] && !is_folder(item)) || matches(&ignored, item) || is_ignored_by_git(item)) return false;
    return takes_all || !wanted.count || (is_folder(item) && (!item->target || has['l'])) || matches(&wanted, item);
}

static void read_children(node *folder) {
    nc_buffer names = {0};
    bool takes_all = has[MATCH_FOLDERS] && matches(&wanted, folder);
    *nc_file_map_at(&entered, &folder->behind) = "";
    if (has[GITIGNORE]) read_ignore_rules(folder);
    if (!nc_list_folder(&names, folder->path)) {
        folder->note = "error opening dir";
        if (errno != ENOTDIR) nc_status = 2;
    }
    for (const char *name = NULL; (name = nc_next_entry(&names, name));) {
        if (*name == '.' && !has['a']) continue;
        char *path = nc_join_path(folder->path, name);
        node *item = make_node(path, strrchr(path, '/') + 1);
        item->parent = folder;
        if (is_listed(item, takes_all))
            NC_APPEND(folder->children, item);
        else
            free(item->target), free(item), free(path);
    }
    free(names.ptr);
    if (!file_limit || (int64_t)folder->children.count <= file_limit) return;
    folder->note = nc_format("%zu entries exceeds filelimit, not opening dir", folder->children.count);
    folder->children.count = 0;
}

static bool may_enter(node *item, const node *parent) {
    if (!is_folder(item) || (item->target && !has['l']) || (has['x'] && item->behind.st_dev != parent->behind.st_dev))
        return false;
    if (item->target && *nc_file_map_at(&entered, &item->behind)) item->note = "recursive, not followed";
    return !item->note;
}

static void read_tree(node *folder, int64_t depth) {
    read_children(folder);
    size_t kept = 0;
    for (size_t i = 0; i < folder->children.count; i++) {
        node *item = folder->children.items[i];
        if ((depth < max_depth || has[DU]) && may_enter(item, folder)) read_tree(item, depth + 1);
        if (depth >= max_depth) item->children.count = 0;
        if (has[DU]) folder->status.st_size += item->status.st_size;
        bool is_pruned = has[PRUNE] && !has['d'] && is_folder(item) && !item->target && !item->children.count;
        if (!is_pruned || (has[MATCH_FOLDERS] && matches(&wanted, item))) folder->children.items[kept++] = item;
    }
    folder->children.count = kept;
    if (order != 'U' && kept) qsort((void *)folder->children.items, kept, sizeof(node *), compare);
}

/* Drawing */

static void put_name(const char *name, const struct stat *marked) {
    if (has['Q']) nc_putc('"');
    uint32_t character;
    for (const char *end = name + strlen(name), *next; name < end; name = next) {
        next = name + nc_decode_char(&character, name, end);
        if (has['N'] || nc_char_width(character) >= 0)
            nc_put(name, (size_t)(next - name));
        else
            nc_printf(has['q'] ? "?" : "\\%03o", character % NC_BAD_BYTE);
    }
    if (has['Q']) nc_putc('"');
    if (has['F'] && marked && !has['d']) nc_puts(nc_type_mark(marked->st_mode));
}

static void add_size(nc_buffer *out, int64_t size) {
    double base = has[SI] ? 1000 : 1024, value = (double)size;
    int power = 0;
    for (; value >= base; power++) value /= base;
    if (!has['h'] && !has[SI])
        nc_buffer_addf(out, " %11lld", size);
    else if (!power)
        nc_buffer_addf(out, " %4lld", size);
    else
        nc_buffer_addf(out, value >= 10 ? " %3.0f%c" : " %3.1f%c", value, (has[SI] ? " kMGTPE" : " KMGTPE")[power]);
}

static void add_date(nc_buffer *out, const struct stat *status) {
    struct timespec time = order == 'c' ? status->st_ctim : status->st_mtim;
    int64_t age = nc_current_time().tv_sec - time.tv_sec;
    nc_add_time(out, time_format ? time_format : age < 0 || age > 6 * 31 * 86400 ? "%b %e  %Y" : "%b %e %H:%M", time);
}

static bool shows_size(void) { return has['s'] || has['h'] || has[SI] || has[DU]; }

static void put_details(const node *item) {
    static nc_buffer text;
    text.len = 0;
    if (has[INODES]) nc_buffer_addf(&text, " %7llu", item->status.st_ino);
    if (has['p']) nc_buffer_addf(&text, " %s", nc_mode_text(item->status.st_mode));
    for (int i = has['u'] + has['g']; i > 0; i--) nc_buffer_addf(&text, " %-8s", NC_USER_NAME);
    if (shows_size()) add_size(&text, item->status.st_size);
    if (has['D'] || time_format) nc_buffer_addc(&text, ' '), add_date(&text, &item->status);
    if (text.len && item->status.st_mode) nc_printf("[%s]  ", nc_buffer_string(&text) + 1);
}

static void count(const node *item, bool is_root) {
    if (!is_folder(item))
        file_count += item->status.st_mode != 0;
    else if (!is_root || item->children.count || item->note)
        folder_count++;
}

/* `lines` are a branch and what goes below it, then the same for the last entry. */
static void draw(const node *item, const char *const lines[4], const char *const *branch) {
    count(item, !branch);
    if (has[META_FIRST]) put_details(item);
    if (branch) nc_put(indent.ptr, indent.len), nc_puts(branch[0]);
    if (!has[META_FIRST]) put_details(item);
    put_name(has['f'] ? item->path : item->name, item->target && branch ? NULL : &item->status);
    if (item->target && branch)
        nc_puts(" -> "), put_name(item->target, S_ISLNK(item->behind.st_mode) ? NULL : &item->behind);
    if (item->note) nc_printf("  [%s]", item->note);
    nc_putc('\n');
    size_t len = indent.len;
    if (branch) nc_buffer_adds(&indent, branch[1]);
    for (size_t i = 0; i < item->children.count; i++)
        draw(item->children.items[i], lines, lines + (i + 1 == item->children.count ? 2 : 0));
    indent.len = len;
}

static void put_json_field(const char *key, const char *text) {
    nc_printf(",\"%s\":\"", key);
    for (; *text; text++) {
        if (strchr("\"\\\n\t", *text))
            nc_printf("\\%c", *text == '\n' ? 'n' : *text == '\t' ? 't' : *text);
        else
            nc_printf((unsigned char)*text < ' ' ? "\\u%04x" : "%c", *text);
    }
    nc_putc('"');
}

static void start_json_line(size_t depth) {
    if (!has['i']) nc_putc('\n'), nc_put_repeated(' ', depth * 2);
}

static void put_json_fields(const node *item) {
    static nc_buffer date;
    nc_printf("{\"type\":\"%s\"", item->target ? "link" : is_folder(item) ? "directory" : "file");
    put_json_field("name", has['f'] ? item->path : item->name);
    if (item->target) put_json_field("target", item->target);
    if (has[INODES]) nc_printf(",\"inode\":%llu", item->status.st_ino);
    if (has['p'])
        nc_printf(",\"mode\":\"%04o\",\"prot\":\"%s\"", item->status.st_mode & 07777,
                  nc_mode_text(item->status.st_mode));
    if (has['u']) put_json_field("user", NC_USER_NAME);
    if (has['g']) put_json_field("group", NC_USER_NAME);
    if (shows_size()) nc_printf(",\"size\":%lld", item->status.st_size);
    if (has['D'] || time_format)
        date.len = 0, add_date(&date, &item->status), put_json_field("time", nc_buffer_string(&date));
    if (item->note) nc_printf(",\"contents\":[{\"error\": \"%s\"}]", item->note);
}

static void put_json(const node *item, size_t depth) {
    count(item, depth == 1);
    start_json_line(depth);
    put_json_fields(item);
    for (size_t i = 0; i < item->children.count; i++)
        nc_puts(i ? "," : ",\"contents\":["), put_json(item->children.items[i], depth + 1);
    if (item->children.count) start_json_line(depth), nc_putc(']');
    nc_putc('}');
}

static void report(int64_t size) {
    static nc_buffer text;
    if (has['J']) {
        start_json_line(0), nc_putc(','), start_json_line(1), nc_puts("{\"type\":\"report\"");
        if (has[DU]) nc_printf(",\"size\":%lld", size);
        nc_printf(has['d'] ? ",\"directories\":%zu}" : ",\"directories\":%zu,\"files\":%zu}", folder_count, file_count);
        return;
    }
    if (has[DU]) add_size(&text, size), nc_buffer_adds(&text, has['h'] || has[SI] ? " used in " : " bytes used in ");
    nc_printf("\n%s%zu director%s", nc_buffer_string(&text), folder_count, folder_count == 1 ? "y" : "ies");
    nc_printf(has['d'] ? "\n" : ", %zu file%s\n", file_count, file_count == 1 ? "" : "s");
}

static void add_patterns(pattern_list *list, char *text) {
    for (char *pattern; (pattern = strsep(&text, "|"));) NC_APPEND(*list, pattern);
}

static void take_option(int option, char *value) {
    static const char *const orders[] = {"name", "version", "size", "mtime", "ctime", "none", NULL};
    has[option] = option != CHARSET || !strcasestr(value, "utf");
    if (option < NC_LONG && strchr("vtcU", option)) order = option;
    if (option == SORT) order = (unsigned char)"nvstcU"[nc_choose("--sort", value, orders)];
    if (option == 'P' || option == 'I') add_patterns(option == 'P' ? &wanted : &ignored, value);
    if (option == 'L' && (!nc_parse_integer(&max_depth, value) || max_depth < 1))
        nc_die("Invalid level, must be greater than 0.");
    if (option == FILE_LIMIT) file_limit = nc_integer_argument(value, 0, INT64_MAX, "invalid file limit");
    if (option == TIME_FORMAT) time_format = value;
    if (option == 'o' && (nc_stdout.fd = open(value, O_WRONLY | O_CREAT | O_TRUNC, 0666)) < 0)
        nc_die("invalid filename '%s'", value);
}

static int tree_main(nc_args *args) {
    static const char *const styles[][4] = {
        {"├── ", "│\u00a0\u00a0 ", "└── ", "    "}, {"|-- ", "|   ", "`-- ", "    "}, {"", "", "", ""}};
    for (int option; (option = nc_next_option(args));) take_option(option, args->value);
    if (!args->count) args->operands[args->count++] = ".";
    int64_t size = 0;
    for (int i = 0; i < args->count; i++) {
        if (has['f']) nc_strip_slashes(args->operands[i]);
        node *root = make_node(args->operands[i], args->operands[i]);
        read_tree(root, 1);
        size += root->status.st_size;
        if (has['J'])
            nc_putc(i ? ',' : '['), put_json(root, 1);
        else
            draw(root, styles[has['i'] ? 2 : has[CHARSET]], NULL);
    }
    if (!has[NO_REPORT]) report(size);
    if (has[NO_REPORT] && has['J']) start_json_line(0);
    if (has['J']) start_json_line(0), nc_puts("]\n");
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [DIRECTORY]...\n"
    "Draw each DIRECTORY and what is in it.\n"
    "What:  -a hidden files too, -d only directories, -L DEPTH, -l follow links, -x stay in one mount,\n"
    "       -P PATTERN only these, -I PATTERN not these (a|b is either), --ignore-case, --matchdirs,\n"
    "       --prune no empty directories, --filelimit N, --gitignore\n"
    "With:  -f whole paths, -F marks, -p mode, -u user, -g group, -s -h --si size, --du total size,\n"
    "       -D --timefmt FORMAT date, --inodes, --metafirst, -Q quotes, -q -N control characters\n"
    "Order: -v version, -t -c time, -U none, --sort=WORD, -r reversed, --dirsfirst, --filesfirst\n"
    "Form:  -i no lines, --charset=ascii, -J JSON, --noreport, -o FILE\n";

NC_COMMAND("tree", tree_main, options, usage);
