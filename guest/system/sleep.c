/* sleep: wait. */
#include "common/command.h"

static int sleep_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    nc_expect_operands(args, 1, -1);
    int64_t total = 0, part;
    for (int i = 0; i < args->count; i++) {
        if (nc_parse_duration(&part, args->operands[i]))
            total = NC_MIN(total + part, INT64_MAX / 2);
        else
            nc_fail("invalid time interval %s", nc_quote_value(args->operands[i]));
    }
    if (nc_status) {
        nc_eprintf("Try 'sleep --help' for more information.\n");
        return nc_status;
    }
    return nc_sys(NC_SYS_POLL, 0, total) < 0;
}

static const char usage[] = "NUMBER[SUFFIX]...\n"
                            "Wait for the sum of the times given. SUFFIX is s (the default), m, h or d.\n";

NC_COMMAND("sleep", sleep_main, NULL, usage);
