/* id, whoami and groups. There is one user, in one group. */
#include "common/command.h"
#include "posix/posix.h"

static const nc_option options[] = {{'a'},
                                    {'g', "group"},
                                    {'G', "groups"},
                                    {'n', "name"},
                                    {'r', "real"},
                                    {'u', "user"},
                                    {'z', "zero"},
                                    {'Z', "context", NC_UNSUPPORTED},
                                    {0}};

static bool is_the_user(const char *name) {
    int64_t id;
    if (nc_equal(name, NC_USER_NAME) || (nc_parse_integer(&id, name) && id == NC_USER_ID)) return true;
    return nc_fail("%s: no such user", nc_quote_value(name));
}

static int id_main(nc_args *args) {
    int only = 0;
    bool is_name = false, is_real = false;
    char terminator = '\n';
    for (int option; (option = nc_next_option(args));) {
        if (strchr("ugG", option) && only && only != option) nc_die("cannot print \"only\" of more than one choice");
        if (strchr("ugG", option)) only = option;
        if (option == 'z') terminator = 0;
        is_name |= option == 'n', is_real |= option == 'r';
    }
    if (!only && (is_name || is_real)) nc_die("cannot print only names or real IDs in default format");
    if (!only && !terminator) nc_die("option --zero not permitted in default format");
    const char *id = nc_format("%d", NC_USER_ID), *both = nc_format("%s(%s)", id, NC_USER_NAME);
    const char *line = !only ? nc_format("uid=%s gid=%s groups=%s", both, both, both) : is_name ? NC_USER_NAME : id;
    for (int i = 0; i < NC_MAX(args->count, 1); i++)
        if (!args->count || is_the_user(args->operands[i])) nc_put_line(line, terminator);
    return nc_status;
}

static int whoami_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    nc_expect_operands(args, 0, 0);
    nc_put_line(NC_USER_NAME, '\n');
    return 0;
}

static int groups_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    if (!args->count) nc_put_line(NC_USER_NAME, '\n');
    for (int i = 0; i < args->count; i++)
        if (is_the_user(args->operands[i])) nc_printf("%s : %s\n", args->operands[i], NC_USER_NAME);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [USER]...\n"
    "Print the user and groups: -u only the user, -g the group, -G all groups, -n as names, -z ending in NUL.\n";

NC_COMMAND("id", id_main, options, usage);
NC_COMMAND("whoami", whoami_main, NULL, "\nPrint the user's name.\n");
NC_COMMAND("groups", groups_main, NULL, "[USER]...\nPrint the user's groups.\n");
