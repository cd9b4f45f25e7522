/* paste: put lines side by side. */
#include "text/text.h"

static const nc_option options[] = {{'s', "serial"}, {'d', "delimiters", NC_VALUE}, {'z', "zero-terminated"}, {0}};

/* A NUL stands for no delimiter. */
static nc_buffer delimiters;
static char terminator = '\n';

static void read_delimiters(const char *list) {
    static const char letters[] = "0bfnrtv", meanings[] = "\0\b\f\n\r\t\v";
    for (const char *at = list; *at; at++) {
        bool is_escaped = *at == '\\';
        if (is_escaped && !*++at) nc_die("delimiter list ends with an unescaped backslash: %s", list);
        const char *letter = is_escaped ? strchr(letters, *at) : NULL;
        nc_buffer_addc(&delimiters, letter ? meanings[letter - letters] : *at);
    }
    if (!*list) nc_buffer_addc(&delimiters, 0);
}

static void put_delimiter(size_t index) {
    char delimiter = delimiters.ptr[delimiters.len > 1 ? index % delimiters.len : 0];
    if (delimiter) nc_putc(delimiter);
}

static void paste_serially(nc_reader *in) {
    size_t count = 0;
    for (nc_span line; nc_read_line(in, &line, terminator); count++) {
        if (count) put_delimiter(count - 1);
        nc_put_span(line);
    }
    nc_putc(terminator);
}

/* Returns false once every input has ended. */
static bool paste_row(nc_reader **columns, size_t count) {
    size_t delimited = 0;
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        nc_span line;
        if (!nc_read_line(columns[i], &line, terminator)) continue;
        while (delimited < i) put_delimiter(delimited++);
        nc_put_span(line);
        has_any = true;
    }
    if (!has_any) return false;
    while (delimited + 1 < count) put_delimiter(delimited++);
    nc_putc(terminator);
    return true;
}

static int paste_main(nc_args *args) {
    const char *list = "\t";
    bool is_serial = false;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'd') list = args->value;
        if (option == 's') is_serial = true;
        if (option == 'z') terminator = 0;
    }
    read_delimiters(list);
    if (is_serial) return nc_each_input(args, paste_serially);
    nc_default_to_stdin(args);
    size_t count = (size_t)args->count;
    nc_reader *inputs = nc_allocate(count, sizeof *inputs), *standard = NULL;
    nc_reader **columns = (nc_reader **)nc_allocate(count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        bool is_standard = nc_equal(args->operands[i], "-");
        columns[i] = is_standard && standard ? standard : &inputs[i];
        if (columns[i] == &inputs[i]) nc_open_input(columns[i], args->operands[i]);
        if (is_standard) standard = columns[i];
    }
    while (paste_row(columns, count)) continue;
    for (size_t i = 0; i < count; i++)
        if (columns[i] == &inputs[i]) nc_reader_close(columns[i]);
    free((void *)columns);
    free(inputs);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [FILE]...\n"
    "Print the first lines of all FILEs as one line, parted by tabs; then the second; and so on.\n"
    "  -d, --delimiters=LIST  use these bytes in turn; \\0 is none\n"
    "  -s, --serial           make one line of each FILE\n"
    "  -z, --zero-terminated  lines end in NUL\n";

NC_COMMAND("paste", paste_main, options, usage);
