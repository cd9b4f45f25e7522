/* sync. A write reaches the sandbox's files at once, so there is nothing to wait for. */
#include "files/files.h"

static const nc_option options[] = {{'d', "data"}, {'f', "file-system"}, {0}};

static int sync_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    for (int i = 0; i < args->count; i++)
        if (access(args->operands[i], F_OK) != 0) nc_fail_errno("error opening %s", nc_quote(args->operands[i]));
    return nc_status;
}

NC_COMMAND("sync", sync_main, options, "[-df] [FILE]...\nCheck that each FILE exists. Writes are never held back.\n");
