/* head: the start of files. */
#include "text/text.h"

static const nc_option options[] = {{'c', "bytes", NC_VALUE}, {'n', "lines", NC_VALUE}, {'q', "quiet"}, {'q', "silent"},
                                    {'v', "verbose"},         {'z', "zero-terminated"}, {NC_DIGITS},    {0}};

static nc_amount amount = {10, false, '\n'};
static bool omits_end;
static int header_choice;

static void set_amount(const char *text, bool in_bytes) {
    omits_end = *text == '-';
    amount.in_bytes = in_bytes;
    amount.count =
        nc_count_argument(text + omits_end, in_bytes ? "invalid number of bytes" : "invalid number of lines");
}

/* The old form: -5, -5c, -2kq. */
static void read_old_option(const char *word) {
    size_t digits = strspn(word, "0123456789");
    char unit[2] = "";
    bool in_bytes = false;
    for (const char *at = word + digits; *at; at++) {
        if (!strchr("cbkmlqvz", *at)) nc_die_usage("invalid trailing option -- %c", *at);
        if (strchr("cbkm", *at)) in_bytes = true, unit[0] = *at == 'c' ? 0 : *at;
        if (*at == 'l') in_bytes = false;
        if (*at == 'q' || *at == 'v') header_choice = (unsigned char)*at;
        if (*at == 'z') amount.delimiter = 0;
    }
    set_amount(nc_format("%.*s%s", (int)digits, word, unit), in_bytes);
}

static void print_start(const char *path, bool has_header) {
    nc_reader in;
    if (!nc_try_input(&in, path)) return;
    if (has_header) nc_put_header(path);
    (omits_end ? nc_keep_last : nc_take_first)(&in, amount, true);
    nc_close_saying(&in, "error reading", nc_input_label(path));
}

static int head_main(nc_args *args) {
    if (args->argc > 1 && args->argv[1][0] == '-' && nc_is_digit(args->argv[1][1]))
        read_old_option(args->argv[args->next++] + 1);
    for (int option; (option = nc_next_option(args));) {
        if (option == 'c' || option == 'n') set_amount(args->value, option == 'c');
        if (option == 'q' || option == 'v') header_choice = option;
        if (option == 'z') amount.delimiter = 0;
        if (option == NC_DIGITS) nc_die_usage("invalid trailing option -- %c", *args->value);
    }
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++)
        print_start(args->operands[i], header_choice ? header_choice == 'v' : args->count > 1);
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Print the first 10 lines of each FILE, under its name if there are several.\n"
                            "  -c, --bytes=[-]NUM     the first NUM bytes; with -, all but the last NUM\n"
                            "  -n, --lines=[-]NUM     the first NUM lines; with -, all but the last NUM\n"
                            "  -q, --quiet, --silent  never print names\n"
                            "  -v, --verbose          always print names\n"
                            "  -z, --zero-terminated  lines end in NUL\n"
                            "NUM may end in b (512), K (1024), KB (1000), M, MB, G and so on.\n";

NC_COMMAND("head", head_main, options, usage);
