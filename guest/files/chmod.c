/* chmod: change modes. */
#include "files/files.h"

enum { PRESERVE_ROOT = NC_LONG, NO_PRESERVE_ROOT, REFERENCE };

/* The letters without names are modes that look like options, as in chmod -x. */
static const nc_option options[] = {{'c', "changes"},
                                    {'f', "silent"},
                                    {'f', "quiet"},
                                    {'v', "verbose"},
                                    {NO_PRESERVE_ROOT, "no-preserve-root"},
                                    {PRESERVE_ROOT, "preserve-root"},
                                    {REFERENCE, "reference", NC_VALUE},
                                    {'R', "recursive"},
                                    {'r', NULL, NC_OPTIONAL},
                                    {'w', NULL, NC_OPTIONAL},
                                    {'x', NULL, NC_OPTIONAL},
                                    {'X', NULL, NC_OPTIONAL},
                                    {'s', NULL, NC_OPTIONAL},
                                    {'t', NULL, NC_OPTIONAL},
                                    {'u', NULL, NC_OPTIONAL},
                                    {'g', NULL, NC_OPTIONAL},
                                    {'o', NULL, NC_OPTIONAL},
                                    {'a', NULL, NC_OPTIONAL},
                                    {NC_DIGITS},
                                    {0}};

static const char *change;
static bool is_quiet, is_recursive, preserves_root, came_as_option;
static int verbosity;

static void complain(const char *what, const char *path) {
    if (!is_quiet) nc_warn_errno("%s %s", what, nc_quote(path));
    nc_status = 1;
}

static void describe(const char *path, mode_t before, mode_t after) {
    if (verbosity != 'v' && !(verbosity == 'c' && before != after)) return;
    nc_printf("mode of %s %s %04o (%s)", nc_quote(path), before == after ? "retained as" : "changed from",
              before & 07777, nc_mode_text(before) + 1);
    if (before != after) nc_printf(" to %04o (%s)", after & 07777, nc_mode_text(after) + 1);
    nc_putc('\n');
}

static void change_mode(const char *path, mode_t before) {
    mode_t after = before, unmasked = before;
    nc_change_mode(&after, change, nc_umask());
    if (chmod(path, after) != 0) {
        complain("changing permissions of", path);
        return;
    }
    describe(path, before, after);
    if (!came_as_option || !nc_change_mode(&unmasked, change, 0) || !(after & ~unmasked)) return;
    const char *actual = nc_format("%s", nc_mode_text(after) + 1);
    nc_fail("%s: new permissions are %s, not %s", nc_quote_if_needed(path), actual, nc_mode_text(unmasked) + 1);
}

static void visit(nc_walk *walk) {
    const struct stat *status = walk->event == NC_WALK_UNREADABLE ? NULL : nc_walk_stat(walk);
    struct stat root;
    if (!status) {
        complain(walk->event == NC_WALK_UNREADABLE ? "cannot read directory" : "cannot access", walk->path);
        if (verbosity == 'v') nc_printf("%s could not be accessed\n", nc_quote(walk->path));
    } else if (S_ISLNK(status->st_mode) && !walk->depth) {
        if (!is_quiet) nc_warn("cannot operate on dangling symlink %s", nc_quote(walk->path));
        nc_status = 1;
    } else if (S_ISLNK(status->st_mode)) {
        if (verbosity == 'v')
            nc_printf("neither symbolic link %s nor referent has been changed\n", nc_quote(walk->path));
    } else if (is_recursive && preserves_root && stat("/", &root) == 0 && nc_same_file(&root, status)) {
        nc_warn("it is dangerous to operate recursively on %s", nc_quote(walk->path));
        nc_die("use --no-preserve-root to override this failsafe");
    } else {
        change_mode(walk->path, status->st_mode);
    }
    walk->skip = !is_recursive;
}

static void read_options(nc_args *args) {
    struct stat reference;
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'c':
        case 'v': verbosity = option; break;
        case 'f': is_quiet = true; break;
        case 'R': is_recursive = true; break;
        case PRESERVE_ROOT:
        case NO_PRESERVE_ROOT: preserves_root = option == PRESERVE_ROOT; break;
        case REFERENCE:
            if (stat(args->value, &reference) != 0)
                nc_die_errno("failed to get attributes of %s", nc_quote(args->value));
            change = nc_format("=%o", reference.st_mode & 07777);
            break;
        default:
            change = nc_format("%s%s%s", change ? change : "", change ? "," : "", args->argv[args->next - 1]);
            came_as_option = true;
        }
    }
}

static int chmod_main(nc_args *args) {
    read_options(args);
    int first = !change;
    nc_expect_operands(args, first + 1, -1);
    if (first) change = args->operands[0];
    if (!nc_change_mode(&(mode_t){0}, change, 0)) nc_die_usage("invalid mode: %s", nc_quote_value(change));
    for (int i = first; i < args->count; i++)
        for (nc_walk walk = {args->operands[i], NC_FOLLOW_ROOT}; nc_walk_next(&walk);)
            if (walk.event != NC_WALK_LEAVE) visit(&walk);
    return nc_status;
}

static const char usage[] = "[OPTION]... MODE[,MODE]... FILE...\n"
                            "Change each FILE's mode. MODE is octal, or [ugoa]*([-+=]([rwxXst]*|[ugo]))+.\n"
                            "  -c, --changes          name each file that changes\n"
                            "  -f, --silent, --quiet  report no errors\n"
                            "  -v, --verbose          name every file\n"
                            "      --preserve-root    refuse to work recursively on '/'\n"
                            "      --reference=RFILE  use RFILE's mode, in place of MODE\n"
                            "  -R, --recursive        change the contents of directories too\n";

NC_COMMAND("chmod", chmod_main, options, usage);
