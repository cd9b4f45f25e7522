/* bc: GNU's calculator of arbitrary precision. As in GNU's, an error is reported and leaves the exit status 0. */
#include "calc/bc.h"

#include "common/command.h"

static const nc_option options[] = {{'l', "mathlib"},
                                    {'q', "quiet"},
                                    {'i', "interactive"},
                                    {'h'},
                                    {'v'},
                                    {'s', "standard", NC_UNSUPPORTED},
                                    {'w', "warn", NC_UNSUPPORTED},
                                    {0}};

static void take_options(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        if (option == 'l') load_math_library();
        if (option == 'h' || option == 'v') nc_serve_help(option == 'h' ? "--help" : "--version");
    }
}

static nc_args environment_arguments(void) {
    const char *text = getenv("BC_ENV_ARGS");
    NC_LIST(char *) words = {0};
    NC_APPEND(words, "bc");
    for (char *word = strtok(nc_format("%s", text ? text : ""), " \t"); word; word = strtok(NULL, " \t"))
        NC_APPEND(words, word);
    char **operands = (char **)nc_allocate(words.count + 1, sizeof *operands);
    return (nc_args){.argc = (int)words.count, .argv = words.items, .operands = operands, .next = 1};
}

static void run_files(char **paths) {
    for (nc_reader in; *paths; paths++) {
        if (!nc_reader_try_open(&in, *paths)) nc_eprintf("File %s is unavailable.\n", *paths), nc_exit(1);
        run_source(&in, *paths);
        if (!nc_reader_close(&in)) nc_exit(1);
    }
}

static int bc_main(nc_args *args) {
    nc_args first = environment_arguments();
    take_options(&first), take_options(args);
    const char *length = getenv("BC_LINE_LENGTH");
    long wanted = length ? strtol(length, NULL, 10) : line_length;
    if (wanted == 0 || wanted >= 3) line_length = (int)wanted;
    nc_reader_init(&standard_input, 0);
    run_files(first.operands), run_files(args->operands);
    run_source(&standard_input, "(standard_in)");
    return !nc_reader_close(&standard_input);
}

NC_COMMAND("bc", bc_main, options,
           "[OPTION]... [FILE]...\n"
           "Run the FILEs, and then standard input, in a calculator of arbitrary precision.\n\n"
           "  -l, --mathlib  set scale to 20, and define s(x), c(x), a(x), l(x), e(x) and j(n, x)\n"
           "  -q, --quiet    print no banner, as is the case anyway\n\n"
           "BC_LINE_LENGTH=0 keeps long numbers on one line.\n");
