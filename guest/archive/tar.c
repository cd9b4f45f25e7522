/* tar: make, list and extract archives. */
#include "archive/tar.h"
#include "common/walk.h"
#include "posix/posix.h"
#include "time/civil.h"

enum {
    ANCHORED = NC_LONG,
    NO_ANCHORED,
    WILDCARDS,
    NO_WILDCARDS,
    IGNORE_CASE,
    NO_IGNORE_CASE,
    MATCH_SLASH,
    NO_MATCH_SLASH,
    RECURSION,
    NO_RECURSION,
    CLAMP_MTIME,
    EXCLUDE,
    EXCLUDE_BACKUPS,
    EXCLUDE_VCS,
    FULL_TIME,
    GROUP,
    IGNORE_FAILED_READ,
    KEEP_NEWER,
    MTIME,
    NO_SAME_PERMISSIONS,
    NULL_NAMES,
    NUMERIC_OWNER,
    OVERWRITE,
    OWNER,
    POSIX,
    REMOVE_FILES,
    SKIP_OLD,
    SORT,
    STRIP,
    TRANSFORM,
    UTC,
    ALREADY_SO,
    REFUSED
};

static const nc_option options[] = {{'c', "create"},
                                    {'d', "diff"},
                                    {'d', "compare"},
                                    {'r', "append"},
                                    {'t', "list"},
                                    {'u', "update"},
                                    {'x', "extract"},
                                    {'x', "get"},
                                    {'a', "auto-compress"},
                                    {'b', "blocking-factor", NC_VALUE},
                                    {'C', "directory", NC_VALUE},
                                    {'f', "file", NC_VALUE},
                                    {'h', "dereference"},
                                    {'H', "format", NC_VALUE},
                                    {'i', "ignore-zeros"},
                                    {'k', "keep-old-files"},
                                    {'m', "touch"},
                                    {'o', "no-same-owner"},
                                    {'O', "to-stdout"},
                                    {'p', "preserve-permissions"},
                                    {'p', "same-permissions"},
                                    {'P', "absolute-names"},
                                    {'T', "files-from", NC_VALUE},
                                    {'v', "verbose"},
                                    {'X', "exclude-from", NC_VALUE},
                                    {'z', "gzip"},
                                    {'z', "gunzip"},
                                    {'z', "ungzip"},
                                    {ANCHORED, "anchored"},
                                    {NO_ANCHORED, "no-anchored"},
                                    {WILDCARDS, "wildcards"},
                                    {NO_WILDCARDS, "no-wildcards"},
                                    {IGNORE_CASE, "ignore-case"},
                                    {NO_IGNORE_CASE, "no-ignore-case"},
                                    {MATCH_SLASH, "wildcards-match-slash"},
                                    {NO_MATCH_SLASH, "no-wildcards-match-slash"},
                                    {RECURSION, "recursion"},
                                    {NO_RECURSION, "no-recursion"},
                                    {CLAMP_MTIME, "clamp-mtime"},
                                    {EXCLUDE, "exclude", NC_VALUE},
                                    {EXCLUDE_BACKUPS, "exclude-backups"},
                                    {EXCLUDE_VCS, "exclude-vcs"},
                                    {FULL_TIME, "full-time"},
                                    {GROUP, "group", NC_VALUE},
                                    {IGNORE_FAILED_READ, "ignore-failed-read"},
                                    {KEEP_NEWER, "keep-newer-files"},
                                    {MTIME, "mtime", NC_VALUE},
                                    {NO_SAME_PERMISSIONS, "no-same-permissions"},
                                    {NULL_NAMES, "null"},
                                    {NUMERIC_OWNER, "numeric-owner"},
                                    {OVERWRITE, "overwrite"},
                                    {OWNER, "owner", NC_VALUE},
                                    {POSIX, "posix"},
                                    {REMOVE_FILES, "remove-files"},
                                    {SKIP_OLD, "skip-old-files"},
                                    {SORT, "sort", NC_VALUE},
                                    {STRIP, "strip-components", NC_VALUE},
                                    {TRANSFORM, "transform", NC_VALUE},
                                    {TRANSFORM, "xform", NC_VALUE},
                                    {UTC, "utc"},
                                    {ALREADY_SO, "force-local"},
                                    {ALREADY_SO, "no-acls"},
                                    {ALREADY_SO, "no-selinux"},
                                    {ALREADY_SO, "no-xattrs"},
                                    {ALREADY_SO, "verbatim-files-from"},
                                    {'A', "concatenate", NC_UNSUPPORTED},
                                    {'g', "listed-incremental", NC_UNSUPPORTED},
                                    {'I', "use-compress-program", NC_UNSUPPORTED},
                                    {'j', "bzip2", NC_UNSUPPORTED},
                                    {'J', "xz", NC_UNSUPPORTED},
                                    {'N', "newer", NC_UNSUPPORTED},
                                    {'S', "sparse", NC_UNSUPPORTED},
                                    {'W', "verify", NC_UNSUPPORTED},
                                    {'Z', "compress", NC_UNSUPPORTED},
                                    {REFUSED, "delete", NC_UNSUPPORTED},
                                    {REFUSED, "mode", NC_UNSUPPORTED},
                                    {REFUSED, "one-top-level", NC_UNSUPPORTED},
                                    {REFUSED, "totals", NC_UNSUPPORTED},
                                    {REFUSED, "warning", NC_UNSUPPORTED},
                                    {REFUSED, "zstd", NC_UNSUPPORTED},
                                    {0}};

tar_settings nc_tar = {.archive = "-", .record_blocks = 20};
int nc_tar_status;

static tar_matching matching = {-1, -1};
static char name_terminator = '\n';
static bool chooses_by_suffix, has_name_list;
/* Options since the last operand that can only affect a later one. */
static NC_LIST(char *) idle_options;

void nc_tar_cannot(const char *action, const char *name) {
    nc_warn_errno("%s: Cannot %s", nc_tar_quote(name), action);
    nc_tar_status = TAR_FAILURE;
}

void nc_tar_give_up(void) {
    nc_tar_finish_extracting();
    nc_die("Error is not recoverable: exiting now");
}

void nc_tar_enter(const char *folder) {
    static const char *current;
    static char *home;
    if (folder == current) return;
    if (!home) home = getcwd(NULL, 0);
    if (!home || chdir(home) != 0 || (folder && chdir(folder) != 0))
        nc_tar_cannot("open", folder ? folder : "."), nc_tar_give_up();
    current = folder;
}

static _Noreturn void refuse(const char *message) {
    nc_warn("%s", message);
    nc_eprintf("Try 'tar --help' or 'tar --usage' for more information.\n");
    nc_exit(TAR_FAILURE);
}

static void add_name(const char *text) {
    size_t len = strlen(text);
    while (len > 1 && text[len - 1] == '/') len--;
    NC_APPEND(nc_tar.names, (tar_name){nc_duplicate(text, len), matching, nc_tar.folder, nc_tar.exclusions.count});
    idle_options.count = 0;
}

static void add_exclusion(const char *text) { NC_APPEND(nc_tar.exclusions, (tar_name){text, matching}); }

static void add_exclusions(const char *words) {
    for (char *word = strtok(nc_format("%s", words), " "); word; word = strtok(NULL, " ")) add_exclusion(word);
}

static void add_lines(const char *path, char terminator, void (*add)(const char *)) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) nc_tar_cannot("stat", path), nc_tar_give_up();
    for (nc_span line; nc_read_line(&in, &line, terminator);)
        if (line.len) add(nc_duplicate(line.ptr, line.len));
    if (!nc_reader_close(&in)) nc_tar_give_up();
}

static int count_from(const char *text, int64_t least, const char *complaint) {
    int64_t count;
    if (!nc_parse_integer(&count, text) || count < least || count > 1 << 20)
        refuse(nc_format("%s: %s", text, complaint));
    return (int)count;
}

/* NAME, ID or NAME:ID. The only names with ids here are root and the one user. */
static tar_owner owner_from(const char *text) {
    const char *colon = strchr(text, ':');
    int64_t id;
    if (colon)
        return (tar_owner){nc_duplicate(text, (size_t)(colon - text)),
                           nc_integer_argument(colon + 1, 0, UINT32_MAX, "Invalid owner or group ID")};
    if (nc_parse_integer(&id, text) && id >= 0)
        return (tar_owner){!id ? "root" : id == NC_USER_ID ? NC_USER_NAME : "", id};
    return (tar_owner){text, nc_equal(text, "root") ? 0 : NC_USER_ID};
}

static int64_t time_from(const char *text) {
    struct stat status;
    struct timespec now, time;
    if (*text == '/' || *text == '.') {
        if (stat(text, &status) != 0) nc_tar_cannot("stat", text), refuse("Date sample file not found");
        return status.st_mtim.tv_sec;
    }
    clock_gettime(CLOCK_REALTIME, &now);
    if (!nc_time_parse(&time, text, now, nc_local_zone()))
        refuse(nc_format("Unknown date format %s", nc_quote_value(text)));
    return time.tv_sec;
}

static tar_format format_from(const char *text) {
    if (nc_equal(text, "gnu") || nc_equal(text, "oldgnu")) return TAR_GNU;
    if (nc_equal(text, "pax") || nc_equal(text, "posix")) return TAR_PAX;
    if (!nc_equal(text, "ustar")) refuse(nc_format("%s: Invalid archive format", text));
    return TAR_USTAR;
}

/* Returns whether it was one of those that affect only later names. */
static bool take_positional_option(int option, const char *value) {
    switch (option) {
    case 'C': nc_tar.folder = nc_tar.folder && *value != '/' ? nc_join_path(nc_tar.folder, value) : value; break;
    case 'X': add_lines(value, '\n', add_exclusion); break;
    case EXCLUDE: add_exclusion(value); break;
    case EXCLUDE_BACKUPS: add_exclusions(".#* *~ #*#"); break;
    case EXCLUDE_VCS:
        add_exclusions(
            "CVS .cvsignore RCS SCCS .svn .git .gitignore .gitattributes .gitmodules .arch-ids {arch} =RELEASE-ID "
            "=meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs");
        break;
    case ANCHORED:
    case NO_ANCHORED: matching.is_anchored = option == ANCHORED; break;
    case WILDCARDS:
    case NO_WILDCARDS: matching.has_wildcards = option == WILDCARDS; break;
    case IGNORE_CASE:
    case NO_IGNORE_CASE: matching.ignores_case = option == IGNORE_CASE; break;
    case MATCH_SLASH:
    case NO_MATCH_SLASH: matching.stops_at_slash = option == NO_MATCH_SLASH; break;
    case RECURSION:
    case NO_RECURSION: matching.is_shallow = option == NO_RECURSION; break;
    case NULL_NAMES: name_terminator = 0; break;
    default: return false;
    }
    return true;
}

static void take_option(int option, const char *value) {
    tar_settings *t = &nc_tar;
    switch (option) {
    case 'a': chooses_by_suffix = true; break;
    case 'b': t->record_blocks = count_from(value, 1, "Invalid blocking factor"); break;
    case 'f': t->archive = value; break;
    case 'h': t->follows_links = true; break;
    case 'H': t->format = format_from(value); break;
    case 'i': t->ignores_zeros = true; break;
    case 'k': t->overwriting = TAR_KEEP_OLD; break;
    case 'm': t->touches = true; break;
    case 'o':
    case ALREADY_SO: break;
    case 'O': t->to_stdout = true; break;
    case 'p':
    case NO_SAME_PERMISSIONS: t->keeps_modes = option == 'p'; break;
    case 'P': t->keeps_absolute = true; break;
    case 'T': has_name_list = true, add_lines(value, name_terminator, add_name); break;
    case 'v': t->verbosity++; break;
    case 'z': t->compresses = true; break;
    case CLAMP_MTIME: t->clamps_time = true; break;
    case FULL_TIME: t->has_full_times = true; break;
    case GROUP:
    case OWNER: t->owners[option == GROUP] = owner_from(value); break;
    case IGNORE_FAILED_READ: t->ignores_failed_reads = true; break;
    case KEEP_NEWER: t->overwriting = TAR_KEEP_NEWER; break;
    case MTIME: t->has_fixed_time = true, t->fixed_time = time_from(value); break;
    case NUMERIC_OWNER: t->has_numeric_owners = true; break;
    case OVERWRITE: t->overwriting = TAR_REPLACE; break;
    case POSIX: t->format = TAR_PAX; break;
    case REMOVE_FILES: t->removes_files = true; break;
    case SKIP_OLD: t->overwriting = TAR_SKIP_OLD; break;
    case SORT: nc_choose("--sort", value, (const char *[]){"none", "name", NULL}); break;
    case STRIP: t->strip = count_from(value, 0, "Invalid number of elements"); break;
    case TRANSFORM: nc_tar_add_transform(value); break;
    case UTC: t->verbosity = 2, setenv("TZ", "UTC", 1); break;
    default:
        if (t->operation && t->operation != option)
            refuse("You may not specify more than one '-Acdtrux', '--delete' or  '--test-label' option");
        t->operation = option;
    }
}

/* A first word with no dash is a run of options, whose values are the words after it. */
static void expand_old_options(nc_args *args) {
    if (args->argc < 2 || args->argv[1][0] == '-') return;
    NC_LIST(char *) words = {0};
    NC_APPEND(words, args->argv[0]);
    int next = 2;
    for (const char *letter = args->argv[1]; *letter; letter++) {
        NC_APPEND(words, nc_format("-%c", *letter));
        if (!strchr("bCfHTX", *letter)) continue;
        if (next == args->argc) refuse(nc_format("Old option '%c' requires an argument.", *letter));
        NC_APPEND(words, args->argv[next++]);
    }
    while (next <= args->argc) NC_APPEND(words, args->argv[next++]);
    args->argv = words.items, args->argc = (int)words.count - 1;
}

static char *spelling_of(int option, const char *value) {
    const nc_option *row = options;
    while (row->id != option) row++;
    char *name = option == 'C' ? "-C" : nc_format("--%s", row->name);
    return value ? nc_format("%s %s", name, nc_quote_value(value)) : name;
}

static void read_arguments(nc_args *args) {
    expand_old_options(args);
    for (int option, taken = 0;;) {
        option = nc_next_option(args);
        while (taken < args->count) add_name(args->operands[taken++]);
        if (!option) return;
        if (take_positional_option(option, args->value))
            NC_APPEND(idle_options, spelling_of(option, args->value));
        else
            take_option(option, args->value);
    }
}

static bool has_suffix(const char *suffixes) {
    const char *dot = strrchr(nc_tar.archive, '.');
    return dot && strstr(suffixes, nc_format("%s ", dot));
}

static void create(void) {
    if (nc_tar.operation == 'c' && !nc_tar.names.count && !has_name_list)
        refuse("Cowardly refusing to create an empty archive");
    if (chooses_by_suffix && has_suffix(".bz2 .tbz .tbz2 .tz2 .xz .txz .zst .tzst .lz .lzma .tlz .lzo .Z .taZ "))
        refuse("only gzip compression is supported in this sandbox");
    nc_tar.compresses |= chooses_by_suffix && has_suffix(".gz .tgz .taz ");
    nc_tar_create();
    if (!idle_options.count || !nc_tar.names.count) return;
    nc_warn("The following options were used after any non-optional arguments in archive create or update mode.  These "
            "options are positional and affect only arguments that follow them.  Please, rearrange them properly.");
    for (size_t i = 0; i < idle_options.count; i++) nc_warn("%s has no effect", idle_options.items[i]);
    nc_tar_status = TAR_FAILURE;
}

static void read_archive(void) {
    nc_tar.verbosity += nc_tar.operation == 't';
    nc_tar_open_input();
    for (tar_member m; nc_tar_read_header(&m);) {
        bool is_chosen = nc_tar_is_chosen(m.name);
        if (is_chosen && nc_tar.operation != 'x') nc_tar_relative(m.name, false), nc_tar_show(&m, m.name);
        if (is_chosen && nc_tar.operation != 't')
            (nc_tar.operation == 'x' ? nc_tar_extract : nc_tar_compare)(&m);
        else
            nc_tar_read_data(m.size, NULL, NULL);
    }
    nc_tar_finish_extracting();
    nc_tar_close_input();
    nc_tar_report_unfound();
}

static int tar_main(nc_args *args) {
    nc_failure = 64; /* what GNU's gives for an option that it cannot parse */
    read_arguments(args);
    nc_failure = TAR_FAILURE;
    if (!nc_tar.operation) refuse("You must specify one of the '-Acdtrux', '--delete' or '--test-label' options");
    (strchr("cru", nc_tar.operation) ? create : read_archive)();
    if (nc_tar_status == TAR_FAILURE) nc_warn("Exiting with failure status due to previous errors");
    return nc_tar_status;
}

static const char usage[] =
    "{-c|-x|-t|-r|-u|-d} [OPTION]... [FILE]...\n"
    "Create, extract, list, append to, update or compare an archive. gzip is recognised when reading.\n"
    "  -f, --file=ARCHIVE         in place of standard input or output\n"
    "  -z, --gzip                 compress; -a decides by ARCHIVE's suffix\n"
    "  -v, --verbose              list the files; see --full-time, --numeric-owner, --utc\n"
    "  -C, --directory=DIR        go to DIR, for the FILEs that follow\n"
    "  -T, --files-from=FILE      read names from FILE; after --null they end in NUL\n"
    "      --exclude=PATTERN      leave out what matches; see -X FILE, --exclude-vcs, --exclude-backups\n"
    "      --[no-]wildcards, --[no-]anchored, --[no-]ignore-case, --[no-]wildcards-match-slash, --[no-]recursion\n"
    "      --transform=s/A/B/     change names\n"
    "  -P, --absolute-names       keep a leading / or ..\n"
    "Creating:\n"
    "  -h, --dereference          follow symbolic links\n"
    "  -H, --format=FORMAT        gnu, ustar or pax\n"
    "      --owner=NAME, --group=NAME, --mtime=DATE, --clamp-mtime, --sort=name, -b BLOCKS\n"
    "      --remove-files, --ignore-failed-read\n"
    "Extracting:\n"
    "      --strip-components=N   drop N folders from each name\n"
    "  -O, --to-stdout            write the contents to standard output\n"
    "  -k, --keep-old-files       fail rather than replace a file; see --skip-old-files, --keep-newer-files\n"
    "  -p, --preserve-permissions ignore the umask\n"
    "  -m, --touch                do not restore times\n"
    "  -i, --ignore-zeros         read on past the end, for archives that were joined\n";

NC_COMMAND("tar", tar_main, options, usage, .failure = TAR_FAILURE);
