/* which: find commands along PATH, as Debian's does. */
#include "common/command.h"
#include "posix/posix.h"

static const nc_option options[] = {{'a', "all"}, {'s'}, {0}};

static int which_main(nc_args *args) {
    bool shows_all = false, is_silent = false;
    for (int option; (option = nc_next_option(args));) *(option == 'a' ? &shows_all : &is_silent) = true;
    for (int i = 0; i < args->count; i++) {
        const char *name = args->operands[i], *path = getenv("PATH");
        bool has_slash = strchr(name, '/'), is_found = false;
        if (has_slash) path = *name == '/' ? "/" : ".";
        if (!path) path = NC_DEFAULT_PATH;
        for (char *file; (shows_all || !is_found) && (file = nc_search_path(&path, name)); is_found = true)
            if (!is_silent) nc_put_line(has_slash ? name : file, '\n');
        nc_status |= !is_found;
    }
    return args->count ? nc_status : 1;
}

static const char usage[] = "[-as] COMMAND...\n"
                            "Print the file that each COMMAND would run.\n"
                            "  -a  print every match\n"
                            "  -s  print nothing\n";

NC_COMMAND("which", which_main, options, usage, .failure = 2, .stops_at_operand = true);
