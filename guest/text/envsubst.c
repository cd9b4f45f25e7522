/* envsubst: put the values of environment variables into text. */
#include "text/text.h"

static const nc_option options[] = {{'v', "variables"}, {'h'}, {'V'}, {0}};

/* Finds the first $NAME or ${NAME}, and returns the whole of it. */
static bool find_reference(nc_span *whole, nc_span *name, const char *at, const char *end) {
    while ((at = nc_find_byte(at, end, '$'))) {
        const char *dollar = at++;
        bool has_braces = at < end && *at == '{';
        const char *start = at += has_braces;
        while (at < end && (nc_is_letter(*at) || *at == '_' || (at > start && nc_is_digit(*at)))) at++;
        if (at == start || (has_braces && (at == end || *at != '}'))) continue;
        *whole = nc_span_between(dollar, at + has_braces), *name = nc_span_between(start, at);
        return true;
    }
    return false;
}

static bool is_listed(nc_span wanted, const char *list) {
    const char *end = list + strlen(list);
    for (nc_span whole, name; find_reference(&whole, &name, list, end); list = whole.ptr + whole.len)
        if (nc_span_compare(name, wanted) == 0) return true;
    return false;
}

static void substitute(nc_span text, const char *list) {
    static nc_buffer key;
    const char *at = text.ptr, *end = at + text.len;
    for (nc_span whole, name; find_reference(&whole, &name, at, end); at = whole.ptr + whole.len) {
        nc_put_span(nc_span_between(at, whole.ptr));
        nc_buffer_set(&key, name);
        const char *value = getenv(nc_buffer_string(&key));
        nc_put_span(list && !is_listed(name, list) ? whole : nc_span_of(value ? value : ""));
    }
    nc_put_span(nc_span_between(at, end));
}

static int envsubst_main(nc_args *args) {
    bool lists = false;
    for (int option; (option = nc_next_option(args)); lists = true)
        if (option != 'v') nc_serve_help(option == 'h' ? "--help" : "--version");
    if (args->count > 1) nc_die("too many arguments");
    const char *list = args->operands[0];
    if (lists) {
        if (!list) nc_die("missing arguments");
        const char *end = list + strlen(list);
        for (nc_span whole, name; find_reference(&whole, &name, list, end); list = whole.ptr + whole.len)
            nc_put_span(name), nc_putc('\n');
        return 0;
    }
    nc_reader in;
    nc_reader_init(&in, 0);
    for (nc_span lines; nc_read_lines(&in, &lines, '\n');) substitute(lines, list);
    return !nc_close_saying(&in, "error while reading \"standard input\"", NULL);
}

static const char usage[] = "[OPTION] [LIST]\n"
                            "Copy standard input, replacing each $NAME and ${NAME} by its value in the environment.\n"
                            "With a LIST such as '$A $B', replace only those.\n"
                            "  -v, --variables  print the names in LIST instead\n";

NC_COMMAND("envsubst", envsubst_main, options, usage);
