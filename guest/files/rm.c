/* rm and unlink: remove files. */
#include "files/copy.h"

enum { INTERACTIVE = NC_LONG, ONE_FILE_SYSTEM, PRESERVE_ROOT, NO_PRESERVE_ROOT };

static const nc_option options[] = {{'f', "force"},
                                    {'i'},
                                    {'I'},
                                    {INTERACTIVE, "interactive", NC_OPTIONAL},
                                    {ONE_FILE_SYSTEM, "one-file-system"},
                                    {NO_PRESERVE_ROOT, "no-preserve-root"},
                                    {PRESERVE_ROOT, "preserve-root"},
                                    {'r', "recursive"},
                                    {'R'},
                                    {'d', "dir"},
                                    {'v', "verbose"},
                                    {0}};

static bool is_empty(const char *path) {
    nc_buffer entries = {0};
    bool result = nc_list_folder(&entries, path) && !entries.len;
    free(entries.ptr);
    return result;
}

static bool refuse(const nc_walk *walk, const nc_removal *how) {
    if (how->ignores_missing && (errno == ENOENT || errno == ENOTDIR)) return true;
    return nc_fail_errno("cannot remove %s", nc_quote(walk->path));
}

static bool remove_one(nc_walk *walk, const nc_removal *how) {
    bool is_folder = walk->type == NC_TYPE_DIRECTORY;
    const struct stat *status = how->asks ? nc_walk_stat(walk) : NULL;
    if (status && !nc_confirm("remove %s %s", nc_type_text(status), nc_quote(walk->path))) return true;
    if ((is_folder ? rmdir : unlink)(walk->path) != 0) {
        if (walk->event == NC_WALK_UNREADABLE && errno == ENOTEMPTY) errno = EACCES;
        return refuse(walk, how);
    }
    if (how->is_verbose) nc_printf("removed %s%s\n", is_folder ? "directory " : "", nc_quote(walk->path));
    return true;
}

static bool is_protected(nc_walk *walk, const nc_removal *how) {
    char *name = nc_base_name(walk->path);
    bool is_dots = nc_equal(name, ".") || nc_equal(name, "..");
    free(name);
    if (is_dots) return !nc_fail("refusing to remove '.' or '..' directory: skipping %s", nc_quote(walk->path));
    struct stat root;
    if (how->may_remove_root || stat("/", &root) != 0 || !nc_same_file(&root, nc_walk_stat(walk))) return false;
    nc_fail("it is dangerous to operate recursively on %s%s", nc_quote(walk->path),
            nc_equal(walk->path, "/") ? "" : " (same as '/')");
    return !nc_fail("use --no-preserve-root to override this failsafe");
}

static bool enter(nc_walk *walk, const nc_removal *how, dev_t *device) {
    walk->skip = true;
    if (!how->is_recursive && !(how->removes_empty && is_empty(walk->path))) {
        errno = how->removes_empty ? ENOTEMPTY : EISDIR;
        return refuse(walk, how);
    }
    if (!walk->depth && is_protected(walk, how)) return false;
    const struct stat *status = how->stays_on_device ? nc_walk_stat(walk) : NULL;
    if (status && !walk->depth) *device = status->st_dev;
    if (status && status->st_dev != *device)
        return nc_fail("skipping %s, since it's on a different device", nc_quote(walk->path));
    walk->skip = how->asks && !is_empty(walk->path) && !nc_confirm("descend into directory %s", nc_quote(walk->path));
    return !walk->skip;
}

bool nc_remove_tree(const char *path, const nc_removal *how) {
    size_t kept_depth = 0; /* folders above this depth hold something that stays, so they are not even tried */
    bool is_done = true;
    dev_t device = 0;
    for (nc_walk walk = {.root = path}; nc_walk_next(&walk);) {
        bool is_gone;
        switch (walk.event) {
        case NC_WALK_ENTER: is_gone = enter(&walk, how, &device); break;
        case NC_WALK_LEAVE: is_gone = walk.depth >= kept_depth && remove_one(&walk, how); break;
        case NC_WALK_FILE:
        case NC_WALK_UNREADABLE: is_gone = remove_one(&walk, how); break;
        default: is_gone = refuse(&walk, how);
        }
        if (!is_gone) kept_depth = walk.depth, is_done = false;
    }
    return is_done;
}

static int rm_main(nc_args *args) {
    static const char *const times[] = {"never", "no", "none", "once", "always", "yes", NULL};
    nc_removal how = {0};
    bool asks_once = false;
    for (int option; (option = nc_next_option(args));) {
        if (option == INTERACTIVE)
            option = args->value ? "nnnIii"[nc_choose("--interactive", args->value, times)] : 'i';
        switch (option) {
        case 'd': how.removes_empty = true; break;
        case 'r':
        case 'R': how.is_recursive = true; break;
        case 'v': how.is_verbose = true; break;
        case ONE_FILE_SYSTEM: how.stays_on_device = true; break;
        case PRESERVE_ROOT:
        case NO_PRESERVE_ROOT: how.may_remove_root = option == NO_PRESERVE_ROOT; break;
        default:
            how.asks = option == 'i';
            asks_once = option == 'I';
            if (option != 'n') how.ignores_missing = option == 'f';
        }
    }
    nc_expect_operands(args, !how.ignores_missing, -1);
    if (asks_once && (how.is_recursive || args->count > 3) &&
        !nc_confirm("remove %d argument%s%s", args->count, args->count == 1 ? "" : "s",
                    how.is_recursive ? " recursively" : ""))
        return 0;
    for (int i = 0; i < args->count; i++) nc_remove_tree(args->operands[i], &how);
    return nc_status;
}

static int unlink_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    nc_expect_operands(args, 1, 1);
    if (unlink(args->operands[0]) != 0) nc_die_errno("cannot unlink %s", nc_quote(args->operands[0]));
    return 0;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Remove each FILE.\n"
                            "  -f, --force               ignore missing files, and never ask\n"
                            "  -i                        ask before each removal\n"
                            "  -I                        ask once, if recursive or for more than three files\n"
                            "      --interactive[=WHEN]  ask never, once or always\n"
                            "      --one-file-system     stay out of other mounts\n"
                            "      --no-preserve-root    do not treat '/' specially\n"
                            "  -r, -R, --recursive       remove directories and their contents\n"
                            "  -d, --dir                 remove empty directories\n"
                            "  -v, --verbose             name each file removed\n";

NC_COMMAND("rm", rm_main, options, usage);
NC_COMMAND("unlink", unlink_main, NULL, "FILE\nRemove FILE.\n");
