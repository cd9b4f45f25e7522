/* iconv: text from one encoding to another. */
#include "charset/charset.h"

static const nc_option options[] = {{'f', "from-code", NC_VALUE},
                                    {'t', "to-code", NC_VALUE},
                                    {'l', "list"},
                                    {'c'},
                                    {'o', "output", NC_VALUE},
                                    {'s', "silent"},
                                    {NC_LONG, "verbose"},
                                    {'?', "usage"},
                                    {'V'},
                                    {0}};

static nc_encoding source, target;
static bool omits, ignores, transliterates;
static nc_buffer converted;

static bool write_spelling(uint32_t character) {
    static nc_buffer spelling;
    size_t before = converted.len;
    spelling.len = 0;
    bool fits = nc_transliterate(&spelling, character);
    for (size_t at = 0; fits && at < spelling.len;) {
        at += nc_decode_char(&character, spelling.ptr + at, spelling.ptr + spelling.len);
        fits = nc_encoding_write(&target, &converted, character);
    }
    if (!fits) converted.len = before;
    return fits || nc_encoding_write(&target, &converted, '?');
}

/* Stops at what is illegal, unless that is to be dropped, and at a character that is cut short. It returns which. */
static uint32_t convert_available(nc_encoding *from, nc_reader *in, bool *has_dropped) {
    bool keeps_ascii = from->keeps_ascii && target.keeps_ascii;
    while (in->at < in->end) {
        if (keeps_ascii && in->end - in->at >= 32 && (unsigned char)*in->at < 0x80 && nc_is_ascii(in->at, 32)) {
            nc_buffer_add(&converted, in->at, 32);
            in->at += 32;
            continue;
        }
        uint32_t c;
        size_t len = nc_encoding_read(from, &c, in->at, in->end);
        if (c == NC_CHAR_CUT_SHORT) return c;
        if (c == NC_CHAR_ILLEGAL || !(c == NC_CHAR_NONE || nc_encoding_write(&target, &converted, c) ||
                                      (transliterates && write_spelling(c)))) {
            if (!omits && !ignores) return NC_CHAR_ILLEGAL;
            *has_dropped = true;
        }
        in->at += len;
    }
    return NC_CHAR_NONE;
}

static bool convert(nc_reader *in, bool holds_output) {
    nc_encoding from = source;
    uint64_t position = 0;
    uint32_t stop = NC_CHAR_NONE;
    bool has_dropped = false;
    while (stop != NC_CHAR_ILLEGAL && nc_reader_fill(in)) {
        const char *start = in->at;
        stop = convert_available(&from, in, &has_dropped);
        position += (size_t)(in->at - start);
        if (!holds_output) nc_put(converted.ptr, converted.len), converted.len = 0;
    }
    if ((errno = in->error)) return nc_fail_errno("error while reading the input");
    if (stop == NC_CHAR_CUT_SHORT) return nc_fail("incomplete character or shift sequence at end of buffer");
    if (stop == NC_CHAR_ILLEGAL || (has_dropped && !omits))
        return nc_fail("illegal input sequence at position %llu", position);
    return nc_reader_close(in);
}

static void find_encodings(const char *from, const char *to) {
    char *from_name = nc_duplicate(from, strcspn(from, "/")), *to_name = nc_duplicate(to, strcspn(to, "/"));
    bool reads = nc_encoding_find(&source, from_name, false), writes = nc_encoding_find(&target, to_name, true);
    ignores = strcasestr(to, "IGNORE");
    transliterates = strcasestr(to, "TRANSLIT");
    free(from_name), free(to_name);
    if (reads && writes) return;
    if (reads || writes)
        nc_warn("conversion %s `%s' is not supported", reads ? "to" : "from", reads ? to : from);
    else
        nc_warn("conversions from `%s' and to `%s' are not supported", from, to);
    nc_eprintf("Try `iconv --help' or `iconv --usage' for more information.\n");
    nc_exit(1);
}

/* If the output is also an input, it must not be touched until all of that has been converted. */
static bool is_an_input(const nc_args *args, const char *output) {
    struct stat written, input;
    for (int i = 0; i < args->count && stat(output, &written) == 0; i++)
        if ((nc_equal(args->operands[i], "-") ? fstat(0, &input) : stat(args->operands[i], &input)) == 0 &&
            input.st_dev == written.st_dev && input.st_ino == written.st_ino)
            return true;
    return false;
}

static void open_output(const char *path) {
    if ((nc_stdout.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666)) < 0) nc_die_errno("cannot open output file");
}

static int iconv_main(nc_args *args) {
    const char *from = "", *to = "", *output = NULL;
    bool is_verbose = false;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'f') from = args->value;
        if (option == 't') to = args->value;
        if (option == 'o') output = nc_equal(args->value, "-") ? NULL : args->value;
        if (option == 'c') omits = true;
        if (option == NC_LONG) is_verbose = true;
        if (option == '?' || option == 'V') nc_serve_help(option == '?' ? "--help" : "--version");
        if (option == 'l') return nc_encoding_list(), 0;
    }
    nc_failure = 1;
    find_encodings(from, to);
    is_verbose &= args->count > 0;
    nc_default_to_stdin(args);
    bool is_in_place = output && is_an_input(args, output);
    if (output && !is_in_place) open_output(output);
    for (int i = 0; i < args->count; i++) {
        nc_reader in;
        if (is_verbose) nc_eprintf("%s:\n", args->operands[i]);
        if (!nc_reader_try_open(&in, args->operands[i]))
            nc_fail_errno("cannot open input file `%s'", args->operands[i]);
        else if (!convert(&in, is_in_place))
            break;
    }
    if (is_in_place && !nc_status) open_output(output), nc_put(converted.ptr, converted.len);
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Convert text from one encoding to another. Each is UTF-8 if not given.\n"
                            "  -f, --from-code=NAME\n"
                            "  -t, --to-code=NAME    with //TRANSLIT, respell what it lacks; with //IGNORE, drop it\n"
                            "  -c                    drop what cannot be converted, and do not fail\n"
                            "  -l, --list            list the encodings\n"
                            "  -o, --output=FILE     it may be one of the inputs\n"
                            "  -s, --silent          print no warnings; errors are still printed\n"
                            "      --verbose         name each FILE on standard error\n";

NC_COMMAND("iconv", iconv_main, options, usage, .failure = 64);
