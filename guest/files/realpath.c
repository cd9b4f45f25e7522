/* realpath: print resolved names. */
#include "files/files.h"

enum { RELATIVE_TO = NC_LONG, RELATIVE_BASE };

static const nc_option options[] = {{'e', "canonicalize-existing"},
                                    {'m', "canonicalize-missing"},
                                    {'L', "logical"},
                                    {'P', "physical"},
                                    {'q', "quiet"},
                                    {RELATIVE_TO, "relative-to", NC_VALUE},
                                    {RELATIVE_BASE, "relative-base", NC_VALUE},
                                    {'s', "strip"},
                                    {'s', "no-symlinks"},
                                    {'z', "zero"},
                                    {0}};

static nc_existence existence = NC_LAST_MAY_BE_MISSING;
static int links = 'P';

static char *resolve(const char *path) {
    char *found = nc_canonical_path(path, existence, links == 'P');
    return found && links == 'L' ? nc_canonical_path(found, existence, true) : found;
}

static const char *resolve_folder(const char *path) {
    const char *found = path ? resolve(path) : NULL;
    if (path && (!found || (existence == NC_ALL_MUST_EXIST && !nc_is_folder(found))))
        nc_die_errno("%s", nc_quote_if_needed(path));
    return found;
}

static bool is_under(const char *path, const char *base) {
    if (!base || nc_equal(base, "/")) return true;
    return nc_starts_with(path, base) && (!path[strlen(base)] || path[strlen(base)] == '/');
}

static int realpath_main(nc_args *args) {
    const char *from = NULL, *base = NULL;
    bool is_quiet = false;
    char terminator = '\n';
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'e': existence = NC_ALL_MUST_EXIST; break;
        case 'm': existence = NC_ANY_MAY_BE_MISSING; break;
        case 'q': is_quiet = true; break;
        case 'z': terminator = 0; break;
        case RELATIVE_TO: from = args->value; break;
        case RELATIVE_BASE: base = args->value; break;
        default: links = option;
        }
    }
    nc_expect_operands(args, 1, -1);
    from = resolve_folder(from ? from : base);
    base = resolve_folder(base);
    for (int i = 0; i < args->count; i++) {
        const char *path = resolve(args->operands[i]);
        if (!path && !is_quiet) nc_warn_errno("%s", nc_quote_if_needed(args->operands[i]));
        if (path)
            nc_put_line(from && is_under(from, base) && is_under(path, base) ? nc_relative_path(path, from) : path,
                        terminator);
        else
            nc_status = 1;
    }
    return nc_status;
}

static const char usage[] = "[OPTION]... FILE...\n"
                            "Print each FILE's absolute name, with links resolved. All but the last part must exist.\n"
                            "  -e, --canonicalize-existing  every part must exist\n"
                            "  -m, --canonicalize-missing   no part need exist\n"
                            "  -L, --logical                resolve '..' before links\n"
                            "  -P, --physical               resolve links as they come (the default)\n"
                            "  -q, --quiet                  report no errors\n"
                            "      --relative-to=DIR        print names relative to DIR\n"
                            "      --relative-base=DIR      the same, but only for names under DIR\n"
                            "  -s, --strip, --no-symlinks   leave links as they are\n"
                            "  -z, --zero                   end each line with NUL\n";

NC_COMMAND("realpath", realpath_main, options, usage);
