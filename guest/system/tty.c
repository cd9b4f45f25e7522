/* tty: say that there is no terminal. */
#include "common/command.h"

static const nc_option options[] = {{'s', "silent"}, {'s', "quiet"}, {0}};

static int tty_main(nc_args *args) {
    bool is_silent = false;
    while (nc_next_option(args)) is_silent = true;
    nc_expect_operands(args, 0, 0);
    if (!is_silent) nc_puts("not a tty\n");
    return 1;
}

NC_COMMAND("tty", tty_main, options, "[-s]\nFail, as the sandbox has no terminal.\n", .failure = 2);
