/* nice and stdbuf. Processes share the processor evenly, and commands write what they have before they wait for
 * input, so both only check their options and run the command. */
#include "common/command.h"

static const nc_option nice_options[] = {{'n', "adjustment", NC_VALUE}, {NC_DIGITS}, {0}};
static const nc_option stdbuf_options[] = {
    {'i', "input", NC_VALUE}, {'o', "output", NC_VALUE}, {'e', "error", NC_VALUE}, {0}};

static int run(const nc_args *args) {
    nc_expect_operands(args, 1, -1);
    execvp(args->operands[0], args->operands);
    nc_warn_errno("failed to run command %s", nc_quote_value(args->operands[0]));
    return errno == ENOENT ? 127 : 126;
}

static int nice_main(nc_args *args) {
    while (nc_next_option(args)) nc_integer_argument(args->value, INT64_MIN, INT64_MAX, "invalid adjustment");
    if (args->argc > 1) return run(args);
    nc_puts("0\n");
    return 0;
}

static int stdbuf_main(nc_args *args) {
    bool has_mode = false;
    for (int option; (option = nc_next_option(args)); has_mode = true) {
        size_t digits = strspn(args->value, "0123456789");
        bool is_size = digits && !args->value[digits + strspn(args->value + digits, "kKMGTiB")];
        if (!is_size && (option == 'i' || !nc_equal(args->value, "L")))
            nc_die("invalid mode %s", nc_quote_value(args->value));
    }
    if (args->count && !has_mode) nc_die_usage("you must specify a buffering mode option");
    return run(args);
}

static const char nice_usage[] =
    "[-n N] [COMMAND [ARG]...]\nRun COMMAND. There are no priorities here, so N changes nothing.\n";
static const char stdbuf_usage[] =
    "[-i MODE] [-o MODE] [-e MODE] COMMAND [ARG]...\n"
    "Run COMMAND. MODE (L, 0 or a size) changes nothing: commands write before they wait for input.\n";

NC_COMMAND("nice", nice_main, nice_options, nice_usage, .failure = 125, .stops_at_operand = true);
NC_COMMAND("stdbuf", stdbuf_main, stdbuf_options, stdbuf_usage, .failure = 125, .stops_at_operand = true);
