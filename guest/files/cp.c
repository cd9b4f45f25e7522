/* cp: copy files. There are no owners, extended attributes or holes to preserve. */
#include "files/copy.h"

enum { ATTRIBUTES_ONLY = NC_LONG, NO_PRESERVE, PRESERVE, PARENTS, REFLINK, REMOVE_DESTINATION, SPARSE, COPY_CONTENTS };

static const nc_option options[] = {NC_TARGET_OPTIONS,
                                    {'a', "archive"},
                                    {ATTRIBUTES_ONLY, "attributes-only"},
                                    {COPY_CONTENTS, "copy-contents"},
                                    {'d'},
                                    {'f', "force"},
                                    {'i', "interactive"},
                                    {'H'},
                                    {'l', "link"},
                                    {'L', "dereference"},
                                    {'n', "no-clobber"},
                                    {'P', "no-dereference"},
                                    {'p'},
                                    {PRESERVE, "preserve", NC_OPTIONAL},
                                    {NO_PRESERVE, "no-preserve", NC_VALUE},
                                    {PARENTS, "parents"},
                                    {'r', "recursive"},
                                    {'R'},
                                    {REFLINK, "reflink", NC_OPTIONAL},
                                    {REMOVE_DESTINATION, "remove-destination"},
                                    {SPARSE, "sparse", NC_VALUE},
                                    {NC_OPTION_STRIP_SLASHES, "strip-trailing-slashes"},
                                    {'s', "symbolic-link"},
                                    {'u', "update"},
                                    {'x', "one-file-system"},
                                    {'Z', "context", NC_UNSUPPORTED},
                                    {0}};

static nc_copying how;
static bool makes_parents;

static void choose_attributes(char *list, bool keeps) {
    static const char *const names[] = {"mode", "timestamps", "ownership", "links", "context", "xattr", "all", NULL};
    enum { MODE, TIMESTAMPS, LINKS = 3, ALL = 6 };
    for (char *name; (name = strsep(&list, ","));) {
        int which = nc_choose(keeps ? "--preserve" : "--no-preserve", name, names);
        if (which == MODE || which == ALL) how.keeps_mode = keeps, how.resets_mode = !keeps;
        if (which == TIMESTAMPS || which == ALL) how.keeps_times = keeps;
        if (which == LINKS || which == ALL) how.keeps_links = keeps;
    }
}

static void read_options(nc_args *args) {
    static const char *const times[] = {"auto", "always", "never", NULL};
    int follow = -1;
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'a': how.is_recursive = how.keeps_mode = how.keeps_times = true; __attribute__((fallthrough));
        case 'd': how.keeps_links = true; __attribute__((fallthrough));
        case 'P': follow = NC_FOLLOW_NONE; break;
        case 'H': follow = NC_FOLLOW_ROOT; break;
        case 'L': follow = NC_FOLLOW_ALL; break;
        case 'f': how.forces = true; break;
        case 'l':
        case 's':
            if (how.method == (option == 'l' ? NC_COPY_AS_SYMLINK : NC_COPY_AS_LINK))
                nc_die_usage("cannot make both hard and symbolic links");
            how.method = option == 'l' ? NC_COPY_AS_LINK : NC_COPY_AS_SYMLINK;
            break;
        case 'p':
        case PRESERVE: choose_attributes(args->value ? args->value : (char[]){"mode,timestamps"}, true); break;
        case NO_PRESERVE: choose_attributes(args->value, false); break;
        case 'r':
        case 'R': how.is_recursive = true; break;
        case 'x': how.stays_on_device = true; break;
        case ATTRIBUTES_ONLY: how.method = NC_COPY_NO_DATA; break;
        case PARENTS: makes_parents = true; break;
        case REMOVE_DESTINATION: how.removes_first = true; break;
        case SPARSE: nc_choose("--sparse", args->value, times); break;
        case REFLINK:
            if (!args->value || nc_choose("--reflink", args->value, times) == 1)
                nc_die("cannot clone files in this sandbox; use --reflink=auto");
            break;
        default: nc_take_target_option(&how.targets, option, args->value);
        }
    }
    if (follow < 0) follow = how.is_recursive && how.method != NC_COPY_AS_LINK ? NC_FOLLOW_NONE : NC_FOLLOW_ALL;
    how.follow = (nc_follow)follow;
}

static bool make_parent(const char *from, const char *to, struct stat *status) {
    if (stat(from, status) != 0) return nc_fail_errno("failed to get attributes of %s", nc_quote(from));
    if (nc_is_folder(to)) return true;
    if (errno == ENOTDIR) return nc_fail("%s exists but is not a directory", nc_quote(to));
    if (mkdir(to, how.resets_mode ? 0777 : status->st_mode | S_IRWXU) != 0)
        return nc_fail_errno("cannot make directory %s", nc_quote(to));
    if (how.targets.is_verbose) nc_printf("%s -> %s\n", from, to);
    return true;
}

/* Makes the source's folders from `start` on, copies it, and gives them their attributes on the way back. */
static void copy_with_parents(char *source, char *start) {
    char *slash = strchr(start + strspn(start, "/"), '/');
    if (slash) *slash = 0;
    char *to = nc_join_path(how.targets.folder, source + strspn(source, "/"));
    struct stat status;
    if (!slash) {
        nc_copy_tree(&how, source, to);
    } else if (make_parent(source, to, &status)) {
        *slash = '/';
        copy_with_parents(source, slash);
        nc_copy_attributes(&how, to, &status);
    }
    free(to);
}

static bool is_repeated(const char *source) {
    static nc_file_map seen;
    struct stat status;
    if (how.targets.backup || lstat(source, &status) != 0 || S_ISDIR(status.st_mode)) return false;
    const char **earlier = nc_file_map_at(&seen, &status);
    if (!*earlier || !nc_same_entry(*earlier, source)) return *earlier = source, false;
    nc_warn("warning: source file %s specified more than once", nc_quote(source));
    return true;
}

static int cp_main(nc_args *args) {
    read_options(args);
    nc_settle_targets(&how.targets, args);
    if (makes_parents && !how.targets.folder) nc_die_usage("with --parents, the destination must be a directory");
    for (int i = 0; i < args->count; i++) {
        char *source = args->operands[i];
        if (args->count > 1 && is_repeated(source)) continue;
        if (makes_parents) {
            nc_strip_slashes(source);
            copy_with_parents(source, source);
            continue;
        }
        char *to = nc_target_for(&how.targets, source);
        nc_copy_tree(&how, source, to);
        free(to);
    }
    return nc_status;
}

static const char usage[] =
    "[OPTION]... SOURCE... DEST\n"
    "Copy SOURCE to DEST, or each SOURCE into the directory DEST.\n"
    "  -a, --archive               the same as -dR --preserve=all\n"
    "      --attributes-only       copy no data\n"
    "  -d                          the same as -P --preserve=links\n"
    "  -f, --force                 remove a file that cannot be opened, and try again\n"
    "  -i, --interactive           ask before overwriting\n"
    "  -H, -L, -P                  follow links among the operands, everywhere, or nowhere\n"
    "  -l, --link                  make hard links instead\n"
    "  -n, --no-clobber            overwrite nothing\n"
    "  -p, --preserve[=LIST]       keep mode and timestamps, or those of mode, timestamps, links, all\n"
    "      --no-preserve=LIST      do not keep those\n"
    "      --parents               put the whole name of SOURCE under DEST\n"
    "  -r, -R, --recursive         copy directories\n"
    "      --remove-destination    remove a file before writing in its place\n"
    "  -s, --symbolic-link         make symbolic links instead\n"
    "  -u, --update                overwrite only older files\n"
    "  -x, --one-file-system       stay out of other mounts\n" NC_TARGET_USAGE;

NC_COMMAND("cp", cp_main, options, usage);
