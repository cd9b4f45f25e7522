/* hexdump and hd, as in util-linux. Every display is a list of format strings, like those that -e takes. */
#include <ctype.h>

#include "bytes/blocks.h"

enum { BLOCK_MAX = 1 << 24 };

static const nc_option options[] = {{'b', "one-byte-octal"},
                                    {'c', "one-byte-char"},
                                    {'C', "canonical"},
                                    {'d', "two-bytes-decimal"},
                                    {'e', "format", NC_VALUE},
                                    {'f', "format-file", NC_VALUE},
                                    {'h'},
                                    {'L', "color", NC_UNSUPPORTED},
                                    {'n', "length", NC_VALUE},
                                    {'o', "two-bytes-octal"},
                                    {'s', "skip", NC_VALUE},
                                    {'v', "no-squeezing"},
                                    {'V'},
                                    {'x', "two-bytes-hex"},
                                    {'X', "one-byte-hex"},
                                    {0}};

typedef enum {
    TEXT,
    ADDRESS,
    LAST_ADDRESS,
    SIGNED,
    UNSIGNED,
    REAL,
    CHARACTER,
    STRING,
    ESCAPED,
    PRINTABLE,
    NAMED
} piece_kind;

/* Some text, and then at most one conversion. */
typedef struct {
    nc_span text;
    piece_kind kind;
    char *format; /* for printf() */
    int width, size;
} piece;

/* COUNT/SIZE "pieces" */
typedef struct {
    int count, size;
    bool has_count, is_final;
    NC_LIST(piece) pieces;
} unit;

typedef NC_LIST(unit) unit_list;

static NC_LIST(unit_list) displays;
static const char *source; /* that is being parsed */

static _Noreturn void refuse(void) { nc_die("bad format {%s}", source); }

static int take_count(const char **at) {
    long long count = strtoll(*at, (char **)at, 10);
    if (count < 0 || count > BLOCK_MAX) refuse();
    return (int)count;
}

static char *take_quoted(const char **at) {
    nc_buffer text = {0};
    if (**at != '"') refuse();
    for (++*at; **at != '"'; ++*at) {
        if (!**at) refuse();
        const char *letters = "abtnvfr", *letter = **at == '\\' && (*at)[1] ? strchr(letters, *++*at) : NULL;
        nc_buffer_addc(&text, letter ? (char)('\a' + (letter - letters)) : **at);
    }
    ++*at;
    return nc_buffer_string(&text);
}

/* `sizes` has a bit for each that is allowed. */
static int checked_size(int given, int usual, int sizes, const char *conversion) {
    if (given && (given > 8 || (given & (given - 1)) || !(given & sizes)))
        nc_die("bad byte count for conversion character %s", conversion);
    return given ? given : usual;
}

/* Reads what follows the flags. Returns printf()'s conversion for it. */
static const char *take_conversion(piece *p, const char **at, int size, int precision) {
    char *name = nc_duplicate(*at, strnlen(*at, **at != '_' ? 1 : tolower((*at)[1]) == 'a' ? 3 : 2));
    *at += strlen(name);
    if (*name && strchr("diouxX", *name)) {
        p->kind = strchr("di", *name) ? SIGNED : UNSIGNED, p->size = checked_size(size, 4, 15, name);
        return nc_format("ll%s", name);
    }
    if (*name && strchr("eEfgG", *name)) return p->kind = REAL, p->size = checked_size(size, 8, 12, name), name;
    if (*name == 's' && !size && precision < 0) nc_die("%%s requires a precision or a byte count");
    if (*name == 's') return p->kind = STRING, p->size = size ? size : precision, "s";
    if (strlen(name) == 3 && strchr("dox", name[2]))
        return p->kind = name[1] == 'a' ? ADDRESS : LAST_ADDRESS, nc_format("ll%c", name[2]);
    p->kind = nc_equal(name, "c")    ? CHARACTER
              : nc_equal(name, "_p") ? PRINTABLE
              : nc_equal(name, "_c") ? ESCAPED
              : nc_equal(name, "_u") ? NAMED
                                     : TEXT;
    if (p->kind == TEXT) nc_die("bad conversion character %%%s", name);
    p->size = checked_size(size, 1, 1, name);
    return p->kind == ESCAPED || p->kind == NAMED ? "s" : "c";
}

static void add_pieces(unit *u, const char *at) {
    int given_size = u->size;
    for (u->size = 0; *at;) {
        piece p = {{at, strcspn(at, "%")}};
        const char *start = at += p.text.len;
        if (*at) {
            at += 1 + strspn(at + 1, "#-+ 0");
            if (isdigit((unsigned char)*at)) p.width = take_count(&at);
            int precision = *at == '.' && isdigit((unsigned char)*++at) ? take_count(&at) : -1, len = (int)(at - start);
            const char *conversion = take_conversion(&p, &at, given_size, precision);
            p.format = nc_format("%.*s%s", len, start, conversion);
        }
        if (given_size && u->size && p.size) nc_die("byte count with multiple conversion characters");
        if ((u->size += p.size) > BLOCK_MAX) refuse();
        u->is_final |= p.kind == LAST_ADDRESS;
        NC_APPEND(u->pieces, p);
    }
}

static void add_display(const char *at) {
    unit_list units = {0};
    for (source = at; *(at += strspn(at, " \t\n"));) {
        unit u = {1, .has_count = isdigit((unsigned char)*at)};
        if (u.has_count) u.count = take_count(&at);
        if (*(at += strspn(at, " \t\n")) == '/') at++, u.size = take_count(&at);
        at += strspn(at, " \t\n");
        add_pieces(&u, take_quoted(&at));
        NC_APPEND(units, u);
    }
    NC_APPEND(displays, units);
}

static void add_standard(int letter) {
    static const char letters[] = "bcdoxX";
    static const char *const rows[] = {"16/1 \"%03o \"",   "16/1 \"%3_c \"",  "8/2 \"  %05u \"", "8/2 \" %06o \"",
                                       "8/2 \"   %04x \"", "16/1 \" %02x \"", "8/2 \"%04x \""};
    add_display(letter == 'C' ? "\"%08.8_Ax\n\"" : "\"%07.7_Ax\n\"");
    if (letter != 'C')
        return add_display(nc_format("\"%%07.7_ax \" %s \"\n\"", rows[strchr(letters, letter) - letters]));
    add_display("\"%08.8_ax  \" 8/1 \"%02x \" \"  \" 8/1 \"%02x \"");
    add_display("\"  |\" 16/1 \"%_p\" \"|\n\"");
}

static void add_from_file(const char *path) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) nc_die_errno("can't read %s", path);
    for (nc_span line; nc_read_line(&in, &line, '\n');)
        if (line.ptr[strspn(line.ptr, " \t")] != '#') add_display(nc_duplicate(line.ptr, line.len));
    if (!nc_reader_close(&in)) nc_exit(1);
}

static int size_of(const unit_list *units) {
    int64_t size = 0;
    for (size_t i = 0; i < units->count; i++) size += (int64_t)units->items[i].count * units->items[i].size;
    if (size > BLOCK_MAX) nc_die("a format takes more than %d bytes at a time", BLOCK_MAX);
    return (int)size;
}

/* A display's last unit repeats to the end of the block, unless it has a count. Returns the block's size. */
static int fit_displays(void) {
    int block_size = 0;
    for (size_t i = 0; i < displays.count; i++) block_size = NC_MAX(block_size, size_of(&displays.items[i]));
    for (size_t i = 0; i < displays.count; i++) {
        unit_list *units = &displays.items[i];
        unit *last = units->count ? &units->items[units->count - 1] : NULL;
        if (last && last->size && !last->has_count) last->count += (block_size - size_of(units)) / last->size;
    }
    return block_size;
}

static void put_byte_name(const piece *p, unsigned char c) {
    static const char names[][4] = {"nul", "soh", "stx", "etx", "eot", "enq", "ack", "bel", "bs",  "ht",  "lf",
                                    "vt",  "ff",  "cr",  "so",  "si",  "dle", "dc1", "dc2", "dc3", "dc4", "nak",
                                    "syn", "etb", "can", "em",  "sub", "esc", "fs",  "gs",  "rs",  "us"};
    char text[4] = {(char)c};
    if (p->kind == NAMED && (c < ' ' || c == 127))
        memcpy(text, c == 127 ? "del" : names[c], sizeof text);
    else if (p->kind == NAMED && c > 127)
        text[0] = "0123456789abcdef"[c >> 4], text[1] = "0123456789abcdef"[c & 15];
    else if (!c || (c >= '\a' && c <= '\r'))
        text[0] = '\\', text[1] = c ? "abtnvfr"[c - '\a'] : '0';
    else if (!isprint(c))
        text[0] = (char)('0' + (c >> 6)), text[1] = (char)('0' + (c >> 3 & 7)), text[2] = (char)('0' + (c & 7));
    nc_printf(p->format, text);
}

static void put_value(const piece *p, const unsigned char *bytes, int64_t address) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } as = {0};
    for (int i = NC_MIN(p->size, 8); i--;) as.bits = as.bits << 8 | bytes[i];
    int unused = (64 - 8 * p->size) & 63, byte = p->kind != PRINTABLE || isprint((int)as.bits) ? (int)as.bits : '.';
    switch (p->kind) {
    case TEXT: break;
    case ADDRESS:
    case LAST_ADDRESS: nc_printf(p->format, address); break;
    case SIGNED: nc_printf(p->format, (int64_t)(as.bits << unused) >> unused); break;
    case REAL: nc_printf(p->format, p->size == 4 ? as.narrow : as.wide); break;
    case STRING: nc_printf(p->format, (const char *)bytes); break;
    case ESCAPED:
    case NAMED: put_byte_name(p, *bytes); break;
    /* The commonest two do without printf(). */
    case UNSIGNED:
        if (p->size > 1 || memcmp(p->format, "%02llx", 6) != 0) return nc_printf(p->format, as.bits);
        return nc_put((char[]){"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]}, 2);
    default: p->width ? nc_printf(p->format, byte) : nc_putc((char)byte);
    }
}

/* Fields past `len` are blank. The last of several repeats drops the space at its end. */
static void put_display(const unit_list *units, const unsigned char *block, int len, int block_size, int64_t address) {
    int at = 0;
    for (const unit *u = units->items; u < units->items + units->count && !u->is_final; u++) {
        for (int left = u->count; left--;) {
            for (const piece *p = u->pieces.items, *end = p + u->pieces.count; p < end; at += p++->size) {
                bool is_trimmed =
                    p->kind == TEXT && !left && u->count > 1 && isspace((unsigned char)p->text.ptr[p->text.len - 1]);
                nc_put(p->text.ptr, p->text.len - is_trimmed);
                if (at >= len && len < block_size)
                    nc_put_repeated(' ', (size_t)p->width);
                else
                    put_value(p, block + at, address + at);
            }
        }
    }
}

static void put_final(int64_t address) {
    const unit *last = NULL;
    for (size_t i = 0; i < displays.count; i++)
        for (size_t j = 0; j < displays.items[i].count; j++)
            if (displays.items[i].items[j].is_final) last = &displays.items[i].items[j];
    for (size_t i = 0; last && address && i < last->pieces.count; i++) {
        const piece *p = &last->pieces.items[i];
        nc_put(p->text.ptr, p->text.len);
        if (p->kind == ADDRESS || p->kind == LAST_ADDRESS) nc_printf(p->format, address);
    }
}

static void dump(nc_blocks *in, int64_t address, bool shows_repeats) {
    int block_size = fit_displays(), repeats = -1;
    unsigned char *block = nc_allocate(2, block_size + 1), *previous = block + block_size + 1;
    for (int len; (len = (int)nc_blocks_read(in, block, block_size)); address += len) {
        repeats = repeats >= 0 && !shows_repeats && len == block_size && !memcmp(block, previous, len)
                      ? NC_MIN(repeats + 1, 2)
                      : 0;
        if (repeats == 1) nc_puts("*\n");
        if (repeats) continue;
        if (len < block_size) memset(block + len, 0, block_size - len);
        nc_copy_bytes((char *)previous, (char *)block, block_size);
        for (size_t i = 0; i < displays.count; i++) put_display(&displays.items[i], block, len, block_size, address);
    }
    put_final(address);
    free(block);
}

static int hexdump_main(nc_args *args) {
    int64_t skip = 0, limit = INT64_MAX;
    bool shows_repeats = false;
    if (nc_equal(nc_program, "hd")) add_standard('C');
    for (int option; (option = nc_next_option(args));) {
        nc_serve_help(option == 'h' ? "--help" : option == 'V' ? "--version" : NULL);
        if (strchr("bcCdoxX", option)) add_standard(option);
        if (option == 'e') add_display(args->value);
        if (option == 'f') add_from_file(args->value);
        if (option == 'v') shows_repeats = true;
        if ((option == 'n' || option == 's') && !nc_parse_byte_count(option == 'n' ? &limit : &skip, args->value))
            nc_die("failed to parse %s: '%s': Invalid argument", option == 'n' ? "length" : "offset", args->value);
    }
    if (!displays.count) add_standard(0);
    nc_default_to_stdin(args);
    nc_blocks in = {args->operands, limit};
    dump(&in, nc_blocks_read(&in, NULL, skip), shows_repeats);
    nc_blocks_close(&in);
    if (nc_status && !in.has_opened) nc_warn("all input file arguments failed");
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Dump files, as hexadecimal words by default.\n"
                            "  -C, --canonical       hexadecimal bytes and their text\n"
                            "  -b, -c, -X            bytes in octal, as characters, in hexadecimal\n"
                            "  -d, -o, -x            words in decimal, octal, hexadecimal\n"
                            "  -e, --format=FORMAT   such as '16/1 \"%02x \" \"\\n\"'; -f FILE reads them\n"
                            "  -n, --length=BYTES    dump no more\n"
                            "  -s, --skip=BYTES      start there\n"
                            "  -v, --no-squeezing    do not write * for repeated lines\n";

#define VERSION "hexdump (Nacre, compatible with util-linux)"
NC_COMMAND("hexdump", hexdump_main, options, usage, .version = VERSION);
NC_COMMAND("hd", hexdump_main, options, usage, .version = VERSION);
