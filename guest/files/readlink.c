/* readlink: print a link's target, or a canonical name. */
#include "files/files.h"

static const nc_option options[] = {{'f', "canonicalize"},
                                    {'e', "canonicalize-existing"},
                                    {'m', "canonicalize-missing"},
                                    {'n', "no-newline"},
                                    {'q', "quiet"},
                                    {'s', "silent"},
                                    {'v', "verbose"},
                                    {'z', "zero"},
                                    {0}};

static int readlink_main(nc_args *args) {
    int existence = -1;
    bool is_verbose = false, is_terminated = true;
    char terminator = '\n';
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'e': existence = NC_ALL_MUST_EXIST; break;
        case 'f': existence = NC_LAST_MAY_BE_MISSING; break;
        case 'm': existence = NC_ANY_MAY_BE_MISSING; break;
        case 'n': is_terminated = false; break;
        case 'z': terminator = 0; break;
        default: is_verbose = option == 'v';
        }
    }
    nc_expect_operands(args, 1, -1);
    if (!is_terminated && args->count > 1) nc_warn("ignoring --no-newline with multiple arguments");
    for (int i = 0; i < args->count; i++) {
        const char *path = args->operands[i];
        char *found = existence < 0 ? nc_link_target(path) : nc_canonical_path(path, (nc_existence)existence, true);
        if (!found) {
            if (is_verbose) nc_warn_errno("%s", nc_quote_if_needed(path));
            nc_status = 1;
            continue;
        }
        nc_puts(found);
        if (is_terminated || args->count > 1) nc_putc(terminator);
    }
    return nc_status;
}

static const char usage[] = "[OPTION]... FILE...\n"
                            "Print a symbolic link's target, or a canonical file name.\n"
                            "  -f, --canonicalize           follow every link; all but the last part must exist\n"
                            "  -e, --canonicalize-existing  the same, but every part must exist\n"
                            "  -m, --canonicalize-missing   the same, but no part need exist\n"
                            "  -n, --no-newline             print no final newline\n"
                            "  -q, -s, --quiet, --silent    report no errors (the default)\n"
                            "  -v, --verbose                report errors\n"
                            "  -z, --zero                   end each line with NUL\n";

NC_COMMAND("readlink", readlink_main, options, usage);
