/* rmdir: remove empty folders. */
#include "files/files.h"

static const nc_option options[] = {{NC_LONG, "ignore-fail-on-non-empty"}, {'p', "parents"}, {'v', "verbose"}, {0}};

static bool ignores_full, is_verbose;

static bool remove_folder(const char *path, const char *kind) {
    if (is_verbose) nc_printf("rmdir: removing directory, %s\n", nc_quote(path));
    if (rmdir(path) == 0) return true;
    if (!ignores_full || errno != ENOTEMPTY) nc_fail_errno("failed to remove %s%s", kind, nc_quote(path));
    return false;
}

static int rmdir_main(nc_args *args) {
    bool removes_parents = false;
    for (int option; (option = nc_next_option(args));) {
        ignores_full |= option == NC_LONG;
        removes_parents |= option == 'p';
        is_verbose |= option == 'v';
    }
    nc_expect_operands(args, 1, -1);
    for (int i = 0; i < args->count; i++) {
        char *path = args->operands[i];
        for (const char *kind = ""; remove_folder(path, kind) && removes_parents; kind = "directory ") {
            nc_strip_slashes(path);
            if (!strchr(path, '/')) break;
            path = nc_dir_name(path);
        }
    }
    return nc_status;
}

static const char usage[] = "[OPTION]... DIRECTORY...\n"
                            "Remove each DIRECTORY, if it is empty.\n"
                            "      --ignore-fail-on-non-empty  say nothing of one that is not\n"
                            "  -p, --parents                   remove its parents too\n"
                            "  -v, --verbose                   name each directory\n";

NC_COMMAND("rmdir", rmdir_main, options, usage);
