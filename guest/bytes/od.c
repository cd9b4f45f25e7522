/* od: dump files in octal and other forms. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "bytes/blocks.h"

enum { ENDIAN = NC_LONG, TRADITIONAL, FIELD_MAX = 40, WIDTH_MAX = 1 << 24 };

static const nc_option options[] = {{'A', "address-radix", NC_VALUE},
                                    {'j', "skip-bytes", NC_VALUE},
                                    {'N', "read-bytes", NC_VALUE},
                                    {'S', NULL, NC_VALUE},
                                    {'S', "strings", NC_OPTIONAL},
                                    {'t', "format", NC_VALUE},
                                    {'v', "output-duplicates"},
                                    {'w', "width", NC_OPTIONAL},
                                    {ENDIAN, "endian", NC_VALUE},
                                    {TRADITIONAL, "traditional", NC_UNSUPPORTED},
                                    {'a'},
                                    {'b'},
                                    {'B'},
                                    {'c'},
                                    {'d'},
                                    {'D'},
                                    {'e'},
                                    {'f'},
                                    {'F'},
                                    {'h'},
                                    {'H'},
                                    {'i'},
                                    {'I'},
                                    {'l'},
                                    {'L'},
                                    {'o'},
                                    {'O'},
                                    {'s'},
                                    {'x'},
                                    {'X'},
                                    {0}};

static const char shorthands[] = "abBcdDefFhHiIlLoOsxX";
static const char *const shorthand_types[] = {"a",  "o1", "o2", "c",  "u2", "u4", "f8", "f4", "f8", "x2",
                                              "x4", "d4", "d8", "d8", "d8", "o2", "o4", "d2", "x2", "x4"};

typedef struct {
    char kind;
    int size, width;
    bool has_text;
} format;

static NC_LIST(format) formats;
static char radix = 'o';
static bool is_big_endian, shows_repeats;

static int field_width(char kind, int size) {
    int order = __builtin_ctz((unsigned)size);
    switch (kind) {
    case 'd': return (int[]){4, 6, 11, 20}[order];
    case 'u': return (int[]){3, 5, 10, 20}[order];
    case 'x': return 2 * size;
    case 'f': return size == 4 ? 15 : 24;
    default: return (8 * size + 2) / 3;
    }
}

static int take_size(const char **at, char kind, const char *whole) {
    if (kind == 'a' || kind == 'c') return 1;
    const char *letters = kind == 'f' ? "..FDL" : "CSIL",
               *letter = isalpha((unsigned char)**at) ? strchr(letters, **at) : NULL;
    long size = letter ? 1 << (letter - letters) : kind == 'f' ? 8 : 4;
    if (letter)
        ++*at;
    else if (isdigit((unsigned char)**at))
        size = strtol(*at, (char **)at, 10);
    if (size == 8 || size == 4 || (kind != 'f' && (size == 1 || size == 2))) return (int)size;
    nc_die("invalid type string %s;\nthis system doesn't provide a %ld-byte %s type", nc_quote_value(whole), size,
           kind == 'f' ? "floating point" : "integral");
}

static void add_formats(const char *text) {
    for (const char *at = text; *at;) {
        format f = {*at++};
        if (!strchr("acdfoux", f.kind))
            nc_die("invalid character '%c' in type string %s", f.kind, nc_quote_value(text));
        f.size = take_size(&at, f.kind, text);
        f.width = field_width(f.kind, f.size);
        at += f.has_text = *at == 'z';
        NC_APPEND(formats, f);
    }
}

/* These write a field so that it ends at `end`, and return its start. */

static char *format_digits(char *end, uint64_t value, int bits, int least) {
    for (; value || least > 0; value >>= bits, least--) *--end = "0123456789abcdef"[value & ((1U << bits) - 1)];
    return end;
}

static char *format_text(char *end, const char *text, size_t len) { return memcpy(end - len, text, len); }

static char *format_character(char *end, unsigned char c, bool is_named) {
    static const char names[] =
        "nulsohstxetxeotenqackbel bs ht nl vt ff cr so sidledc1dc2dc3dc4naksynetbcan emsubesc fs gs rs us sp";
    if (is_named && ((c &= 127) <= ' ' || c == 127)) return format_text(end, c == 127 ? "del" : names + 3 * c, 3);
    if (isprint(c)) return format_text(end, (char *)&c, 1);
    if (!c || (c >= '\a' && c <= '\r')) return format_text(end, (char[]){'\\', c ? "abtnvfr"[c - '\a'] : '0'}, 2);
    return format_digits(end, c, 3, 3);
}

/* The fewest digits that read back as the same number. */
static char *format_real(char *end, uint64_t bits, int size) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } as = {bits};
    double value = size == 4 ? as.narrow : as.wide;
    char text[FIELD_MAX];
    for (int digits = fabs(value) < (size == 4 ? FLT_MIN : DBL_MIN) ? 1
                      : size == 4                                   ? FLT_DIG
                                                                    : DBL_DIG;
         digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if ((size == 4 ? strtof(text, NULL) : strtod(text, NULL)) == value) break;
    }
    return format_text(end, text, strlen(text));
}

static char *format_field(char *end, const format *f, const unsigned char *bytes) {
    uint64_t value = 0;
    for (int i = 0; i < f->size; i++) value = value << 8 | bytes[is_big_endian ? i : f->size - 1 - i];
    if (f->kind == 'o' || f->kind == 'x') return format_digits(end, value, f->kind == 'o' ? 3 : 4, f->width);
    if (f->kind == 'a' || f->kind == 'c') return format_character(end, *bytes, f->kind == 'a');
    if (f->kind == 'f') return format_real(end, value, f->size);
    uint64_t sign = (uint64_t)1 << (8 * f->size - 1);
    if (f->kind == 'u' || !(value & sign)) return nc_format_digits(end, value);
    return format_text(nc_format_digits(end, 2 * sign - value), "-", 1);
}

static void put_address(int64_t address) {
    if (radix == 'd') nc_printf("%07lld", address);
    if (radix == 'd' || radix == 'n') return;
    char text[FIELD_MAX], *end = text + sizeof text;
    char *start = format_digits(end, (uint64_t)address, radix == 'o' ? 3 : 4, radix == 'o' ? 7 : 6);
    nc_put(start, (size_t)(end - start));
}

/* Every row of a block is `row_width` wide, with the spare columns spread between its fields. */
static void put_row(const format *f, const unsigned char *block, int len, int block_size, int64_t row_width) {
    int64_t fields = block_size / f->size, used = (len + f->size - 1) / f->size, spare = row_width - fields * f->width;
    for (int64_t i = 0, left = spare; i < used; i++) {
        char text[FIELD_MAX], *end = text + sizeof text, *start = format_field(end, f, block + i * f->size);
        int64_t padding = spare == fields ? 1 : left - spare * (fields - 1 - i) / fields;
        for (int64_t gap = padding + f->width - (end - start); gap > 0; gap--) nc_putc(' ');
        nc_put(start, (size_t)(end - start));
        left -= padding;
    }
    if (f->has_text) {
        int64_t blank = (block_size - len) / f->size;
        nc_put_repeated(' ', (size_t)(blank * f->width + spare * blank / fields));
        nc_puts("  >");
        for (int i = 0; i < len; i++) nc_putc(isprint(block[i]) ? (char)block[i] : '.');
        nc_putc('<');
    }
    nc_putc('\n');
}

static void dump(nc_blocks *in, int64_t address, int block_size) {
    unsigned char *block = nc_allocate(2, block_size), *previous = block + block_size;
    int64_t row_width = 0;
    for (size_t i = 0; i < formats.count; i++)
        row_width = NC_MAX(row_width, (formats.items[i].width + 1LL) * (block_size / formats.items[i].size));
    int repeats = -1;
    for (int len; (len = (int)nc_blocks_read(in, block, block_size)); address += len) {
        repeats = repeats >= 0 && !shows_repeats && len == block_size && !memcmp(block, previous, len)
                      ? NC_MIN(repeats + 1, 2)
                      : 0;
        if (repeats == 1) nc_puts("*\n");
        if (repeats) continue;
        if (len < block_size) memset(block + len, 0, block_size - len);
        nc_copy_bytes((char *)previous, (char *)block, block_size);
        for (size_t i = 0; i < formats.count; i++) {
            if (!i) put_address(address);
            if (i && radix != 'n') nc_put_repeated(' ', radix == 'x' ? 6 : 7);
            put_row(&formats.items[i], block, len, block_size, row_width);
        }
    }
    if (radix != 'n' && (in->has_opened || !nc_status)) put_address(address), nc_putc('\n');
    free(block);
}

static void dump_strings(nc_blocks *in, int64_t address, int64_t least) {
    nc_buffer text = {0};
    for (unsigned char c; nc_blocks_read(in, &c, 1); address++) {
        if (!c && (int64_t)text.len >= least) {
            put_address(address - text.len);
            nc_printf("%s%s\n", radix == 'n' ? "" : " ", nc_buffer_string(&text));
        }
        if (isprint(c)) nc_buffer_addc(&text, (char)c);
        if (!isprint(c)) text.len = 0;
    }
}

static int64_t count_from(const char *text, int option) {
    int64_t count;
    if (!nc_parse_byte_count(&count, text)) nc_die("invalid -%c argument %s", option, nc_quote(text));
    return count;
}

/* With only the traditional options, a last operand such as +20 or 0x10 says where to start. */
static void take_offset_operand(nc_args *args, int64_t *skip) {
    const char *word = args->count == 1 || args->count == 2 ? args->operands[args->count - 1] : "";
    if (*word != '+' && (args->count != 2 || !isdigit((unsigned char)*word))) return;
    char *end;
    int64_t offset = strtoll(word, &end, strchr(word, '.') ? 10 : strpbrk(word, "xX") ? 16 : 8);
    end += *end == '.';
    if (end == word || (*end && !nc_equal(end, "b")) || offset > INT64_MAX / 512) return;
    *skip = offset * (*end ? 512 : 1);
    args->operands[--args->count] = NULL;
}

static int choose_block_size(int64_t asked) {
    int unit = 1;
    for (size_t i = 0; i < formats.count; i++) unit = NC_MAX(unit, formats.items[i].size);
    if (asked > WIDTH_MAX) nc_die("-w argument '%lld' too large", asked);
    if (asked > 0 && asked % unit == 0) return (int)asked;
    nc_warn("warning: invalid width %lld; using %d instead", asked, unit);
    return unit;
}

static int od_main(nc_args *args) {
    int64_t skip = 0, limit = INT64_MAX, width = 16, least_string = -1;
    bool is_traditional = true;
    for (int option; (option = nc_next_option(args));) {
        const char *value = args->value, *shorthand = option < NC_LONG ? strchr(shorthands, option) : NULL;
        is_traditional &= shorthand || option == ENDIAN;
        if (shorthand || option == 't') add_formats(shorthand ? shorthand_types[shorthand - shorthands] : value);
        if (option == 'A' && (!(radix = *value) || !strchr("doxn", radix)))
            nc_die("invalid output address radix '%c'; it must be one character from [doxn]", radix);
        if (option == 'j') skip = count_from(value, option);
        if (option == 'N') limit = count_from(value, option);
        if (option == 'S') least_string = value ? count_from(value, option) : 3;
        if (option == 'v') shows_repeats = true;
        if (option == 'w') width = value ? count_from(value, option) : 32;
        if (option == ENDIAN) is_big_endian = !nc_choose("--endian", value, (const char *[]){"big", "little", NULL});
    }
    if (least_string >= 0 && formats.count) nc_die("no type may be specified when dumping strings");
    if (is_traditional) take_offset_operand(args, &skip);
    if (!formats.count) add_formats("o2");
    nc_default_to_stdin(args);
    nc_blocks in = {args->operands, limit};
    if (nc_blocks_read(&in, NULL, skip) < skip)
        return in.has_opened ? !nc_fail("cannot skip past end of combined input") : 1;
    if (least_string >= 0)
        dump_strings(&in, skip, least_string);
    else
        dump(&in, skip, choose_block_size(width));
    nc_blocks_close(&in);
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Dump files, as octal words by default.\n"
                            "  -t, --format=TYPE          a (names), c (characters), or d, u, o, x or f and a size, "
                            "such as x1; z adds the text\n"
                            "  -a -b -c -d -f -i -l -o -s -x   short for a, o1, c, u2, f4, d4, d8, o2, d2 and x2\n"
                            "  -A, --address-radix=RADIX  d, o, x or n (none)\n"
                            "  -j, --skip-bytes=BYTES     start there\n"
                            "  -N, --read-bytes=BYTES     dump no more\n"
                            "  -S, --strings[=BYTES]      show only strings of that length that end in NUL\n"
                            "  -v, --output-duplicates    do not write * for repeated lines\n"
                            "  -w, --width[=BYTES]        bytes on a line\n"
                            "      --endian=big|little\n";

NC_COMMAND("od", od_main, options, usage);
