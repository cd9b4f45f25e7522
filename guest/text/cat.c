/* cat: join files. */
#include "text/text.h"

static const nc_option options[] = {{'b', "number-nonblank"},
                                    {'n', "number"},
                                    {'s', "squeeze-blank"},
                                    {'v', "show-nonprinting"},
                                    {'E', "show-ends"},
                                    {'T', "show-tabs"},
                                    {'A', "show-all"},
                                    {'e'},
                                    {'t'},
                                    {'u'},
                                    {0}};

static bool numbers, skips_blank, squeezes, shows_controls, shows_ends, shows_tabs;

/* A line may go on in the next file. */
static bool is_in_line, follows_blank, holds_return;
static uint64_t line_number;

static void put_visibly(unsigned char byte) {
    if (byte >= 0x80) nc_put("M-", 2), byte -= 0x80;
    if (byte < ' ' || byte == 0x7F) nc_putc('^'), byte ^= 0x40;
    nc_putc((char)byte);
}

static void put_text(const char *at, const char *end) {
    if (!shows_controls && !shows_tabs) {
        nc_put_span(nc_span_between(at, end));
        return;
    }
    for (; at < end; at++) {
        if (*at == '\t' ? shows_tabs : shows_controls)
            put_visibly((unsigned char)*at);
        else
            nc_putc(*at);
    }
}

static void put_piece(const char *at, const char *end, bool ends_line) {
    if (!is_in_line) {
        bool is_blank = at == end;
        if (is_blank && follows_blank && squeezes) return;
        follows_blank = is_blank;
        if (numbers && !(is_blank && skips_blank)) nc_put_number(++line_number, 6), nc_putc('\t');
    }
    /* -E shows a carriage return only before a newline, which may not have been read yet. */
    if (at < end) {
        if (holds_return) nc_putc('\r');
        holds_return = shows_ends && !shows_controls && end[-1] == '\r';
        put_text(at, end - holds_return);
    }
    is_in_line = !ends_line;
    if (!ends_line) return;
    if (holds_return) nc_put("^M", 2), holds_return = false;
    if (shows_ends) nc_putc('$');
    nc_putc('\n');
}

static bool would_feed_itself(const nc_reader *in) {
    struct stat input, output;
    return in->is_file && fstat(1, &output) == 0 && fstat(in->fd, &input) == 0 && S_ISREG(output.st_mode) &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino && nc_position(in->fd) < input.st_size;
}

static void print_file(nc_reader *in) {
    nc_flush();
    if (would_feed_itself(in)) {
        nc_fail("%s: input file is output file", nc_quote_if_needed(in->name));
        return;
    }
    if (!numbers && !squeezes && !shows_controls && !shows_ends && !shows_tabs) nc_copy_rest(in);
    for (nc_span chunk; nc_read_chunk(in, &chunk);) {
        const char *at = chunk.ptr, *end = at + chunk.len;
        for (const char *stop; (stop = nc_find_byte(at, end, '\n')); at = stop + 1) put_piece(at, stop, true);
        if (at < end) put_piece(at, end, false);
    }
}

static int cat_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        numbers |= option == 'n' || option == 'b';
        skips_blank |= option == 'b';
        squeezes |= option == 's';
        shows_controls |= strchr("vAet", option) != NULL;
        shows_ends |= strchr("EAe", option) != NULL;
        shows_tabs |= strchr("TAt", option) != NULL;
    }
    nc_each_input(args, print_file);
    if (holds_return) nc_putc('\r');
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Print each FILE in turn. With no FILE, or for -, read standard input.\n"
                            "  -A, --show-all          -vET\n"
                            "  -b, --number-nonblank   number the lines that are not empty\n"
                            "  -e                      -vE\n"
                            "  -E, --show-ends         put $ at the end of each line\n"
                            "  -n, --number            number all lines\n"
                            "  -s, --squeeze-blank     print one empty line in place of several\n"
                            "  -t                      -vT\n"
                            "  -T, --show-tabs         show tabs as ^I\n"
                            "  -u                      print what is read without delay, as is always done\n"
                            "  -v, --show-nonprinting  show other controls with ^, and high bytes with M-\n";

NC_COMMAND("cat", cat_main, options, usage);
