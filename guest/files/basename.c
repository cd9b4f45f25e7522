/* basename and dirname: the two halves of a path. */
#include "files/files.h"

static const nc_option basename_options[] = {{'a', "multiple"}, {'s', "suffix", NC_VALUE}, {'z', "zero"}, {0}};
static const nc_option dirname_options[] = {{'z', "zero"}, {0}};

static int basename_main(nc_args *args) {
    const char *suffix = "";
    bool takes_many = false;
    char terminator = '\n';
    for (int option; (option = nc_next_option(args));) {
        if (option == 'z') terminator = 0;
        if (option == 's') suffix = args->value;
        takes_many |= option != 'z';
    }
    nc_expect_operands(args, 1, takes_many ? -1 : 2);
    if (!takes_many && args->count == 2) suffix = args->operands[--args->count];
    for (int i = 0; i < args->count; i++) {
        char *name = nc_base_name(args->operands[i]);
        size_t len = strlen(name), suffix_len = strlen(suffix);
        if (len > suffix_len && nc_equal(name + len - suffix_len, suffix)) name[len - suffix_len] = 0;
        nc_put_line(name, terminator);
    }
    return 0;
}

static int dirname_main(nc_args *args) {
    char terminator = '\n';
    while (nc_next_option(args)) terminator = 0;
    nc_expect_operands(args, 1, -1);
    for (int i = 0; i < args->count; i++) nc_put_line(nc_dir_name(args->operands[i]), terminator);
    return 0;
}

static const char basename_usage[] = "NAME [SUFFIX]\n"
                                     "  or:  basename OPTION... NAME...\n"
                                     "Print NAME without its leading directories, and without SUFFIX.\n"
                                     "  -a, --multiple       take every operand as a NAME\n"
                                     "  -s, --suffix=SUFFIX  remove SUFFIX; implies -a\n"
                                     "  -z, --zero           end each line with NUL\n";
static const char dirname_usage[] = "[OPTION] NAME...\n"
                                    "Print each NAME without its last part.\n"
                                    "  -z, --zero  end each line with NUL\n";

NC_COMMAND("basename", basename_main, basename_options, basename_usage, .stops_at_operand = true);
NC_COMMAND("dirname", dirname_main, dirname_options, dirname_usage);
