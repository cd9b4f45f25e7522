/* chown and chgrp. One user owns every file, so they succeed only in leaving it so. */
#include "files/files.h"
#include "posix/posix.h"

static const nc_option options[] = {{'R', "recursive"},
                                    {'h', "no-dereference"},
                                    {'f', "silent"},
                                    {'f', "quiet"},
                                    {'c', "changes"},
                                    {'v', "verbose", NC_UNSUPPORTED},
                                    {0}};

bool nc_is_own_name(const char *name, const char *kind) {
    if (!*name || nc_equal(name, NC_USER_NAME)) return true;
    if (!name[strspn(name, "0123456789")]) return strtoll(name, NULL, 10) == NC_USER_ID;
    if (!nc_equal(name, "root")) nc_die("invalid %s: %s", kind, nc_quote_value(name));
    return false;
}

static int change(nc_args *args, bool is_group) {
    bool is_silent = false, follows = true;
    for (int option; (option = nc_next_option(args));) {
        is_silent |= option == 'f';
        follows &= option != 'h' && option != 'R';
    }
    nc_expect_operands(args, 2, -1);
    char *group = args->operands[0];
    bool is_allowed = is_group || nc_is_own_name(strsep(&group, ":"), "user");
    if (group && !nc_is_own_name(group, "group")) is_allowed = false;
    for (int i = 1; i < args->count; i++) {
        struct stat status;
        const char *path = args->operands[i];
        bool exists = (follows ? stat(path, &status) : lstat(path, &status)) == 0;
        if (exists && is_allowed) continue;
        nc_status = 1;
        if (is_silent) continue;
        if (exists)
            nc_warn("changing %s of %s: %s", is_group ? "group" : "ownership", nc_quote(path), strerror(EPERM));
        else
            nc_warn_errno("cannot access %s", nc_quote(path));
    }
    return nc_status;
}

static int chown_main(nc_args *args) { return change(args, false); }
static int chgrp_main(nc_args *args) { return change(args, true); }

static const char chown_usage[] =
    "[-cfhR] [OWNER][:GROUP] FILE...\nGive files to the one user, who has them already.\n";
static const char chgrp_usage[] = "[-cfhR] GROUP FILE...\nGive files to the one group, which has them already.\n";

NC_COMMAND("chown", chown_main, options, chown_usage);
NC_COMMAND("chgrp", chgrp_main, options, chgrp_usage);
