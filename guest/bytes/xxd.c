/* xxd: make a hex dump, or turn one back. It follows Vim's, whose options are single letters that may be spelt out. */
#include <ctype.h>
#include <stdio.h>

#include "common/command.h"

enum { COLUMNS_MAX = 256, LINE_MAX_LEN = 32 + COLUMNS_MAX * 10 };

static char style; /* 0, 'b', 'e', 'i' or 'p' */
static bool skips_zeros, capitalizes, is_decimal, reverts, seeks_relative;
static int64_t columns = -1, group = -1, limit = -1, seek, shown_offset;
static const char *digits = "0123456789abcdef", *variable;

static int next_byte(nc_reader *in) { return limit && (limit -= limit > 0, true) ? nc_read_byte(in) : -1; }

static void put_hex(int byte) { nc_put((char[]){digits[byte >> 4], digits[byte & 15]}, 2); }

static void dump_plain(nc_reader *in) {
    int64_t column = 0;
    for (int byte; (byte = next_byte(in)) >= 0;) {
        put_hex(byte);
        if (++column == columns) nc_putc('\n'), column = 0;
    }
    if (column || !columns) nc_putc('\n');
}

static void dump_include(nc_reader *in) {
    char *name = variable ? nc_format("%s%s", isdigit((unsigned char)*variable) ? "__" : "", variable) : NULL;
    for (char *at = name; at && *at; at++)
        *at = !isalnum((unsigned char)*at) ? '_' : capitalizes ? (char)toupper(*at) : *at;
    if (name) nc_printf("unsigned char %s[] = {\n", name);
    int64_t count = 0;
    for (int byte; (byte = next_byte(in)) >= 0; count++) {
        nc_puts(count % columns ? ", " : count ? ",\n  " : "  ");
        nc_puts(digits[10] == 'A' ? "0X" : "0x"), put_hex(byte);
    }
    if (count) nc_putc('\n');
    if (name) nc_printf("};\nunsigned int %s_%s = %lld;\n", name, capitalizes ? "LEN" : "len", count);
}

static void put_line(int64_t address, const unsigned char *bytes, int count) {
    char *line = nc_writer_reserve(&nc_stdout, LINE_MAX_LEN);
    uint64_t shown = (uint64_t)address + (uint64_t)shown_offset;
    int start = 10, size = (int)group, byte_width = style == 'b' ? 8 : 2, group_width = byte_width * size + 1;
    if (is_decimal || shown >> 32) {
        start = snprintf(line, 32, is_decimal ? "%08lld: " : "%08llx: ", (long long)shown);
    } else {
        for (int i = 0; i < 8; i++) line[i] = "0123456789abcdef"[shown >> (28 - 4 * i) & 15];
        line[8] = ':', line[9] = ' ';
    }
    int text = start + (group_width * (int)columns - 1) / size + 2;
    memset(line + start, ' ', text - start + count);
    for (int i = 0; i < count; i++) {
        int place = style == 'e' ? i ^ (size - 1) : i, byte = bytes[i];
        char *at = line + start + place * byte_width + place / size;
        for (int bit = 0; style == 'b' && bit < 8; bit++) at[bit] = (char)('0' + (byte >> (7 - bit) & 1));
        if (style != 'b') at[0] = digits[byte >> 4], at[1] = digits[byte & 15];
        line[text + i] = isprint(byte) ? (char)byte : '.';
    }
    line[text + count] = '\n';
    nc_stdout.at += text + count + 1;
}

/* Stands for `count` lines of zeros that end at `address`. A single one is shown as it is. */
static void put_hidden(int64_t count, int64_t address) {
    static const unsigned char zeros[COLUMNS_MAX];
    if (count == 1) put_line(address - columns, zeros, (int)columns);
    if (count > 1) nc_puts("*\n");
}

static void dump_lines(nc_reader *in, int64_t address) {
    int64_t hidden = -1;
    for (;; address += columns) {
        unsigned char bytes[COLUMNS_MAX];
        int count = 0, any = !skips_zeros;
        for (int byte; count < columns && (byte = next_byte(in)) >= 0; any |= byte)
            bytes[count++] = (unsigned char)byte;
        if (!count) break;
        any |= count < columns;
        if (any) put_hidden(hidden, address), hidden = -1;
        if (any || !++hidden) put_line(address, bytes, count);
    }
    if (hidden > 0) put_hidden(hidden - 1, address - columns), put_hidden(1, address);
}

/* Reverting */

static int hex_value(char c) {
    return isdigit((unsigned char)c) ? c - '0' : isxdigit((unsigned char)c) ? (c | 32) - 'a' + 10 : -1;
}

static void move_output(int64_t *position, int64_t wanted) {
    if (wanted == *position) return;
    nc_flush();
    if (wanted >= 0 && lseek(nc_stdout.fd, wanted - *position, SEEK_CUR) >= 0) *position = wanted;
    if (wanted < *position) nc_warn("Sorry, cannot seek backwards."), nc_exit(5);
    for (; *position < wanted; ++*position) nc_putc(0);
}

static void revert_plain(nc_reader *in) {
    int64_t position = 0;
    move_output(&position, seek);
    for (int c, high = -1; (c = nc_read_byte(in)) >= 0;) {
        if (isspace(c)) continue;
        int low = hex_value((char)c);
        if (high >= 0 && low >= 0) nc_putc((char)(high << 4 | low));
        high = high >= 0 ? -1 : low;
    }
}

/* A line's bytes end after `columns` of them, or at two characters in a row that are not digits. */
static void revert_lines(nc_reader *in) {
    int64_t position = 0;
    for (nc_span line; nc_read_line(in, &line, '\n');) {
        const char *at = line.ptr, *end = at + line.len;
        uint64_t address = 0;
        while (at < end && hex_value(*at) < 0) at++;
        for (; hex_value(*at) >= 0; at++) address = address << 4 | (unsigned)hex_value(*at);
        while (at < end && hex_value(*at) < 0) at++;
        for (int count = 0; count < columns && at + 1 < end;) {
            int high = hex_value(at[0]), low = hex_value(at[1]);
            if (high < 0 && low < 0) break;
            at += high < 0 || low < 0 ? 1 : 2;
            if (high < 0 || low < 0) continue;
            move_output(&position, (int64_t)(address + (uint64_t)seek + (uint64_t)count++));
            nc_putc((char)(high << 4 | low)), position++;
        }
    }
}

/* Options */

static _Noreturn void refuse(const char *word) { nc_die_usage("invalid option or operand '%s'", word); }

/* The value follows the letter, unless that begins the option's `name`. */
static const char *value_of(nc_args *args, const char *word, const char *name) {
    if (word[1] && !nc_starts_with(word, name)) return word + 1;
    if (args->next == args->argc) nc_die_usage("option requires an argument -- '%c'", *word);
    return args->argv[args->next++];
}

static int64_t number_of(nc_args *args, const char *word, const char *name) {
    const char *text = value_of(args, word, name);
    if (*word == 's') text += seeks_relative = *text == '+';
    char *end;
    int64_t number = strtoll(text, &end, 0);
    if (end == text || *end) nc_die_usage("invalid number '%s'", text);
    return number;
}

static void take_option(nc_args *args, const char *whole) {
    const char *word = whole + 1 + (whole[1] == '-');
    nc_serve_help(*word == 'h' ? "--help" : *word == 'v' ? "--version" : NULL);
    switch (*word) {
    case 'a': skips_zeros = !skips_zeros; break;
    case 'b':
    case 'e':
    case 'i':
    case 'p': style = *word; break;
    case 'C': capitalizes = true; break;
    case 'c':
        capitalizes |= nc_equal(word, "capitalize");
        if (!nc_equal(word, "capitalize")) columns = number_of(args, word, "cols");
        break;
    case 'd': is_decimal = true; break;
    case 'E': nc_die_usage("option '-E' is not supported in this sandbox");
    case 'g': group = number_of(args, word, "group"); break;
    case 'l': limit = number_of(args, word, "len"); break;
    case 'n': variable = value_of(args, word, "name"); break;
    case 'o': shown_offset = number_of(args, word, "offset"); break;
    case 'r': reverts = true; break;
    case 's': seek = number_of(args, word, word[1] == 'k' ? "skip" : "seek"); break;
    case 'u': digits = "0123456789ABCDEF"; break;
    default: refuse(whole);
    }
}

static void settle_layout(void) {
    if (columns == -1 || (!columns && style != 'p'))
        columns = style == 'p' ? 30 : style == 'i' ? 12 : style == 'b' ? 6 : 16;
    if (columns < 0 || (columns > COLUMNS_MAX && style != 'p' && style != 'i'))
        nc_die("invalid number of columns (max. %d).", COLUMNS_MAX);
    if (group < 0) group = style == 'b' ? 1 : style == 'e' ? 4 : 2;
    if (style == 'e' && (group & (group - 1))) nc_die("number of octets per group must be a power of 2 with -e.");
    if (!group || group > columns) group = columns;
}

/* Returns the address that it got to. */
static int64_t seek_input(nc_reader *in) {
    int64_t address = lseek(in->fd, seek, seeks_relative ? SEEK_CUR : seek < 0 ? SEEK_END : SEEK_SET);
    if (address >= 0) return address;
    for (address = 0; address < seek && nc_read_byte(in) >= 0;) address++;
    if (address != seek) nc_warn("Sorry, cannot seek."), nc_exit(4);
    return address;
}

static int xxd_main(nc_args *args) {
    while (args->next < args->argc && args->argv[args->next][0] == '-' && args->argv[args->next][1]) {
        const char *word = args->argv[args->next++];
        if (nc_equal(word, "--")) break;
        take_option(args, word);
    }
    settle_layout();
    char **files = args->argv + args->next;
    if (args->argc - args->next > 2) refuse(files[2]);
    nc_reader in;
    if (!nc_reader_open(&in, files[0] ? files[0] : "-")) return 2;
    if (!variable && in.fd) variable = in.name;
    if (files[0] && files[1] && !nc_equal(files[1], "-") &&
        (nc_stdout.fd = open(files[1], O_WRONLY | O_CREAT | (reverts ? 0 : O_TRUNC), 0666)) < 0)
        return nc_warn_errno("%s", files[1]), 3;
    if (reverts && style && style != 'p') return nc_warn("Sorry, cannot revert this type of hexdump"), 255;
    int64_t address = !reverts && (seek || seeks_relative) ? seek_input(&in) : 0;
    if (reverts || style == 'p' || style == 'i')
        (reverts ? style ? revert_plain : revert_lines : style == 'p' ? dump_plain : dump_include)(&in);
    else
        dump_lines(&in, address);
    return nc_reader_close(&in) ? 0 : 2;
}

static const char usage[] = "[OPTION]... [INFILE [OUTFILE]]\n"
                            "Make a hex dump, or turn one back.\n"
                            "  -p          plain digits             -r          turn a dump back into bytes\n"
                            "  -b          bits                     -e          little-endian groups\n"
                            "  -i          a C array; see -n NAME and -C (capitals)\n"
                            "  -c COUNT    bytes on a line          -g COUNT    bytes in a group\n"
                            "  -s OFFSET   start there              -l COUNT    stop after that many\n"
                            "  -o OFFSET   add to the addresses     -d          decimal addresses\n"
                            "  -u          capital digits           -a          write * for lines of zeros\n";

NC_COMMAND("xxd", xxd_main, NULL, usage, .version = "xxd (Nacre, compatible with Vim's)");
