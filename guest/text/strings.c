/* strings: the runs of printable characters in a file. */
#include "text/text.h"

static const nc_option options[] = {{'a', "all"},
                                    {'d', "data", NC_UNSUPPORTED},
                                    {'f', "print-file-name"},
                                    {'n', "bytes", NC_VALUE},
                                    {'t', "radix", NC_VALUE},
                                    {'w', "include-all-whitespace"},
                                    {'o'},
                                    {'T', "target", NC_UNSUPPORTED},
                                    {'e', "encoding", NC_VALUE},
                                    {'U', "unicode", NC_UNSUPPORTED},
                                    {'s', "output-separator", NC_VALUE},
                                    {'h'},
                                    {'v'},
                                    {'V'},
                                    {NC_DIGITS},
                                    {0}};

static const char *separator = "\n";
static size_t least = 4, unit = 1;
static char encoding = 's', radix;
static bool names_files, allows_all_space;

static inline uint32_t unit_at(const char *at) {
    uint32_t value = (unsigned char)*at;
    for (size_t i = 1; i < unit; i++)
        value = (encoding | 32) == 'b' ? value << 8 | (unsigned char)at[i]
                                       : value | (uint32_t)(unsigned char)at[i] << i * 8;
    return value;
}

static inline bool is_printable(uint32_t c) {
    return c - ' ' < 95 || c == '\t' || (allows_all_space && nc_is_space((int)c)) || (encoding == 'S' && c >= 0x80);
}

static void start_string(const char *name, uint64_t offset, const nc_buffer *start) {
    if (names_files) nc_printf("%s: ", name);
    if (radix) nc_printf(radix == 'd' ? "%7llu " : radix == 'o' ? "%7llo " : "%7llx ", offset);
    nc_put(start->ptr, start->len);
}

/* After a unit that cannot be printed, the search goes on from its second byte. */
static void scan(nc_reader *in, const char *name) {
    nc_buffer start = {0};
    for (uint64_t offset = 0; (size_t)(in->end - in->at) >= unit || nc_reader_fill(in);) {
        if ((size_t)(in->end - in->at) < unit) continue;
        uint32_t c = unit_at(in->at);
        size_t step = unit;
        if (!is_printable(c)) {
            if (start.len == least) nc_puts(separator);
            start.len = 0, step = 1;
        } else if (start.len == least) {
            nc_putc((char)c);
        } else {
            nc_buffer_addc(&start, (char)c);
            if (start.len == least) start_string(name, offset - (least - 1) * unit, &start);
        }
        in->at += step, offset += step;
    }
    if (start.len == least) nc_puts(separator);
    free(start.ptr);
}

static void scan_file(const char *path, const char *name) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) {
        errno == ENOENT ? nc_fail("'%s': No such file", path) : nc_fail_errno("%s", path);
        return;
    }
    scan(&in, name);
    if (in.error == EISDIR) nc_fail("Warning: '%s' is a directory", path), in.error = 0;
    nc_reader_close(&in);
}

static char letter_argument(const char *text, const char *letters, const char *what) {
    if (!*text || text[1] || !strchr(letters, *text)) nc_die_usage("invalid %s %s", what, nc_quote_value(text));
    return *text;
}

static void set_least(const char *text) {
    char *end;
    long number = strtol(text, &end, 0);
    if (*end) nc_die("invalid integer argument %s", text);
    if (number < 1) nc_die("invalid minimum string length %ld", number);
    least = (size_t)number;
}

static int strings_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        names_files |= option == 'f';
        allows_all_space |= option == 'w';
        if (option == 'n' || option == NC_DIGITS) set_least(args->value);
        if (option == 'o') radix = 'o';
        if (option == 't') radix = letter_argument(args->value, "odx", "radix");
        if (option == 'e') encoding = letter_argument(args->value, "sSblBL", "encoding");
        if (option == 's') separator = args->value;
        if (strchr("hvV", option)) nc_serve_help(option == 'h' ? "--help" : "--version");
    }
    unit = strchr("bl", encoding) ? 2 : strchr("BL", encoding) ? 4 : 1;
    if (!args->count) scan_file("-", "{standard input}");
    for (int i = 0; i < args->count; i++) scan_file(args->operands[i], args->operands[i]);
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Print each run of printable characters in the FILEs.\n"
                            "  -a, --all                     scan the whole file, as is always done\n"
                            "  -f, --print-file-name\n"
                            "  -n, --bytes=N                 the shortest run; 4 if not given\n"
                            "  -t, --radix=o|d|x             print each run's offset; -o is -t o\n"
                            "  -w, --include-all-whitespace  newlines and the like are printable too\n"
                            "  -e, --encoding=s|S|b|l|B|L    7-bit, 8-bit, or big- or little-endian 16- or 32-bit\n"
                            "  -s, --output-separator=TEXT   what follows each run, in place of a newline\n";

NC_COMMAND("strings", strings_main, options, usage);
