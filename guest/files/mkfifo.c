/* mkfifo: make named pipes. */
#include "files/files.h"

static const nc_option options[] = {{'m', "mode", NC_VALUE}, {'Z', "context", NC_UNSUPPORTED}, {0}};

static int mkfifo_main(nc_args *args) {
    const char *change = NULL;
    while (nc_next_option(args)) change = args->value;
    nc_expect_operands(args, 1, -1);
    mode_t mode = 0666;
    if (change && !nc_change_mode(&mode, change, nc_umask())) nc_die("invalid mode");
    if (mode & 07000) nc_die("mode must specify only file permission bits");
    if (change) umask(0);
    for (char **path = args->operands; *path; path++)
        if (mkfifo(*path, mode) != 0) nc_fail_errno("cannot create fifo %s", nc_quote(*path));
    return nc_status;
}

static const char usage[] = "[OPTION]... NAME...\n"
                            "Create named pipes.\n"
                            "  -m, --mode=MODE  set their mode, as chmod does\n";

NC_COMMAND("mkfifo", mkfifo_main, options, usage);
