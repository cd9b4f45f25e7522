/* du: add up sizes. A file takes whole blocks of 4 KiB, as on a disk. */
#include "common/glob.h"
#include "files/files.h"

enum { APPARENT_SIZE = NC_LONG, BLOCK_SIZE, FILES0_FROM, INODES, SI, TIME, TIME_STYLE, EXCLUDE };

static const nc_option options[] = {{'0', "null"},
                                    {'a', "all"},
                                    {APPARENT_SIZE, "apparent-size"},
                                    {'B', NULL, NC_VALUE},
                                    {BLOCK_SIZE, "block-size", NC_VALUE},
                                    {'b', "bytes"},
                                    {'c', "total"},
                                    {'D', "dereference-args"},
                                    {'d', "max-depth", NC_VALUE},
                                    {FILES0_FROM, "files0-from", NC_VALUE},
                                    {'H'},
                                    {'h', "human-readable"},
                                    {INODES, "inodes"},
                                    {'k'},
                                    {'L', "dereference"},
                                    {'l', "count-links"},
                                    {'m'},
                                    {'P', "no-dereference"},
                                    {'S', "separate-dirs"},
                                    {SI, "si"},
                                    {'s', "summarize"},
                                    {'t', "threshold", NC_VALUE},
                                    {TIME, "time", NC_OPTIONAL},
                                    {TIME_STYLE, "time-style", NC_VALUE},
                                    {'X', "exclude-from", NC_VALUE},
                                    {EXCLUDE, "exclude", NC_VALUE},
                                    {'x', "one-file-system"},
                                    {0}};

typedef struct {
    int64_t size;
    struct timespec time;
} usage_sum;

typedef struct {
    usage_sum own, all; /* without and with subfolders */
} folder_sum;

typedef NC_LIST(char *) word_list;

static struct {
    nc_size_style style;
    nc_follow follow;
    int64_t max_depth, threshold;
    bool shows_files, is_apparent, counts_inodes, counts_links, separates, stays_on_device, shows_total, has_many_roots;
    char terminator, time;
    const char *time_format;
    word_list excluded;
} how = {.max_depth = -1, .terminator = '\n', .time_format = "%Y-%m-%d %H:%M"};

static usage_sum total;

static void add(usage_sum *sum, usage_sum part) {
    sum->size += part.size;
    if (nc_compare_times(part.time, sum->time) > 0) sum->time = part.time;
}

static void show(usage_sum sum, const char *path) {
    static nc_buffer line;
    char size[NC_NUMBER_MAX + 4];
    line.len = 0;
    nc_buffer_addf(&line, "%s\t", nc_size_text(size, (uint64_t)sum.size, &how.style));
    if (how.time) nc_add_time(&line, how.time_format, sum.time), nc_buffer_addc(&line, '\t');
    nc_put(line.ptr, line.len);
    nc_put_line(path, how.terminator);
}

static void show_if_wanted(usage_sum sum, const nc_walk *walk) {
    if (how.max_depth >= 0 && (int64_t)walk->depth > how.max_depth) return;
    if (how.threshold < 0 ? sum.size <= -how.threshold : sum.size >= how.threshold) show(sum, walk->path);
}

static bool is_excluded(const char *path) {
    for (size_t i = 0; i < how.excluded.count; i++)
        for (const char *tail = path; tail; tail = strchr(tail, '/'), tail += !!tail)
            if (nc_glob_matches(how.excluded.items[i], tail, 0)) return true;
    return false;
}

static bool was_counted(const struct stat *status) {
    static nc_file_map seen;
    bool may_recur =
        how.has_many_roots || how.follow == NC_FOLLOW_ALL || (!S_ISDIR(status->st_mode) && status->st_nlink > 1);
    if (how.counts_links || !may_recur) return false;
    const char **mark = nc_file_map_at(&seen, status);
    return *mark ? true : (*mark = "", false);
}

static usage_sum measure(const struct stat *status) {
    return (usage_sum){how.counts_inodes ? 1
                       : how.is_apparent ? status->st_size
                                         : status->st_blocks * 512,
                       how.time == 'a'   ? status->st_atim
                       : how.time == 'c' ? status->st_ctim
                                         : status->st_mtim};
}

static const struct stat *status_to_count(nc_walk *walk) {
    static dev_t device;
    if (walk->event == NC_WALK_LOOP || is_excluded(walk->path)) return NULL;
    const struct stat *status = nc_walk_stat(walk);
    if (!status) return nc_fail_errno("cannot access %s", nc_quote(walk->path)), NULL;
    if (!walk->depth) device = status->st_dev;
    return (how.stays_on_device && status->st_dev != device) || was_counted(status) ? NULL : status;
}

static void add_up(const char *root) {
    static NC_LIST(folder_sum) open;
    for (nc_walk walk = {root, how.follow}; nc_walk_next(&walk);) {
        if (walk.event == NC_WALK_UNREADABLE) nc_fail_errno("cannot read directory %s", nc_quote(walk.path));
        if ((walk.event == NC_WALK_LEAVE || walk.event == NC_WALK_UNREADABLE) && open.count) {
            folder_sum folder = open.items[--open.count];
            show_if_wanted(how.separates ? folder.own : folder.all, &walk);
            if (open.count) add(&open.items[open.count - 1].all, folder.all);
            continue;
        }
        const struct stat *status = status_to_count(&walk);
        if ((walk.skip = !status)) continue;
        usage_sum sum = measure(status);
        add(&total, sum);
        if (walk.event == NC_WALK_ENTER) {
            NC_APPEND(open, (folder_sum){sum, sum});
            continue;
        }
        if (how.shows_files || !walk.depth) show_if_wanted(sum, &walk);
        if (open.count) add(&open.items[open.count - 1].all, sum), add(&open.items[open.count - 1].own, sum);
    }
}

static void read_list(word_list *list, const char *path, char delimiter) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) nc_die_errno("cannot open %s for reading", nc_quote(path));
    for (nc_span line; nc_read_line(&in, &line, delimiter);) NC_APPEND(*list, nc_duplicate(line.ptr, line.len));
    if (!nc_reader_close(&in)) nc_exit(1);
}

static void take_option(int option, char *value) {
    static const char *const times[] = {"atime", "access", "use", "ctime", "status", NULL};
    switch (option) {
    case '0': how.terminator = 0; break;
    case 'a': how.shows_files = true; break;
    case 'b': how.style = (nc_size_style){1}; __attribute__((fallthrough));
    case APPARENT_SIZE: how.is_apparent = true; break;
    case 'B':
    case BLOCK_SIZE: how.style = nc_parse_size_style(value, option == 'B' ? "-B" : "--block-size"); break;
    case 'h':
    case SI: how.style = (nc_size_style){1, option == SI ? 1000 : 1024}; break;
    case 'k':
    case 'm': how.style = (nc_size_style){option == 'k' ? 1 << 10 : 1 << 20}; break;
    case 'c': how.shows_total = true; break;
    case 'D':
    case 'H': how.follow = NC_FOLLOW_ROOT; break;
    case 'L': how.follow = NC_FOLLOW_ALL; break;
    case 'P': how.follow = NC_FOLLOW_NONE; break;
    case 'd':
        if (!nc_parse_integer(&how.max_depth, value) || how.max_depth < 0)
            nc_die_usage("invalid maximum depth %s", nc_quote_value(value));
        break;
    case 'l': how.counts_links = true; break;
    case 'S': how.separates = true; break;
    case 't':
        if (!nc_parse_size(&how.threshold, value + (*value == '-'))) nc_die("invalid -t argument '%s'", value);
        if (*value == '-') how.threshold = -how.threshold;
        break;
    case 'x': how.stays_on_device = true; break;
    case 'X': read_list(&how.excluded, value, '\n'); break;
    case EXCLUDE: NC_APPEND(how.excluded, value); break;
    case INODES: how.counts_inodes = true; break;
    case TIME: how.time = value ? "aaacc"[nc_choose("--time", value, times)] : 'm'; break;
    case TIME_STYLE:
        if (!(how.time_format = nc_equal(value, "iso") ? "%Y-%m-%d" : nc_time_style_format(value)))
            nc_die_usage("invalid argument %s for ‘time style’", nc_quote_value(value));
        break;
    default: break;
    }
}

static int du_main(nc_args *args) {
    const char *list = NULL;
    bool summarizes = false;
    nc_size_style_from_environment(&how.style, "DU_BLOCK_SIZE");
    for (int option; (option = nc_next_option(args));) {
        summarizes |= option == 's';
        if (option == FILES0_FROM) list = args->value;
        take_option(option, args->value);
    }
    if (summarizes && how.shows_files) nc_die_usage("cannot both summarize and show all entries");
    if (summarizes && how.max_depth > 0)
        nc_die_usage("warning: summarizing conflicts with --max-depth=%lld", how.max_depth);
    if (summarizes && how.max_depth == 0) nc_warn("warning: summarizing is the same as using --max-depth=0");
    if (summarizes) how.max_depth = 0;
    if (how.counts_inodes) how.style.unit = 1, how.style.suffix = NULL;
    if (list && args->count)
        nc_die_usage("extra operand %s\nfile operands cannot be combined with --files0-from",
                     nc_quote_value(args->operands[0]));
    static word_list roots;
    for (int i = 0; i < args->count; i++) NC_APPEND(roots, args->operands[i]);
    if (list) read_list(&roots, list, 0);
    if (!list && !roots.count) NC_APPEND(roots, ".");
    how.has_many_roots = roots.count > 1;
    for (size_t i = 0; i < roots.count; i++) {
        if (*roots.items[i])
            add_up(roots.items[i]);
        else
            nc_fail("invalid zero-length file name");
    }
    if (how.shows_total) show(total, "total");
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Print the space that each FILE takes, and each directory in it.\n"
                            "  -a, --all                 list files too\n"
                            "  -s, --summarize           list only the operands\n"
                            "  -d, --max-depth=N         list only N levels down\n"
                            "  -c, --total               end with a total\n"
                            "  -h, --human-readable      sizes such as 1.5M; --si uses powers of 1000\n"
                            "  -k, -m, -B, --block-size=SIZE  count in KiB (the default), MiB or SIZE\n"
                            "      --apparent-size       count lengths, not blocks; -b does so in bytes\n"
                            "      --inodes              count files\n"
                            "  -S, --separate-dirs       leave subdirectories out of a directory's size\n"
                            "  -t, --threshold=SIZE      list only what is as large, or with -SIZE as small\n"
                            "      --time[=WORD]         show the latest time; see also --time-style\n"
                            "      --exclude=PATTERN     skip matching files; -X FILE reads patterns\n"
                            "      --files0-from=FILE    read names, each ending in NUL\n"
                            "  -D, -H, -L, -P            follow links among the operands, everywhere, or nowhere\n"
                            "  -l, --count-links         count a file once for each hard link\n"
                            "  -x, --one-file-system     stay out of other mounts\n"
                            "  -0, --null                end each line with NUL\n";

NC_COMMAND("du", du_main, options, usage);
