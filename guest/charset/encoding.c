/* The forms of Unicode are read and written here. For the others, the C library has the tables. */
#include <ctype.h>

#include "charset/charset.h"

enum { LAST = 0x10FFFF, MARK = 0xFEFF, HIGH_HALF = 0xD800, LOW_HALF = 0xDC00, PAST_HALVES = 0xE000 };

/* The first name of each is one that the C library knows. */
static const nc_encoding encodings[] = {
    {"UTF-8", 0, LAST},
    {"ASCII US-ASCII ANSI_X3.4-1968 ISO646-US US", 1, 0x7F},
    {"ISO-8859-1 LATIN1 L1 CP819", 1, 0xFF},
    {"UTF-16", 2, LAST, .has_mark = true},
    {"UTF-16LE", 2, LAST},
    {"UTF-16BE", 2, LAST, true},
    {"UTF-32", 4, LAST, .has_mark = true},
    {"UTF-32LE UCS-4LE WCHAR_T", 4, LAST},
    {"UTF-32BE UCS-4 UCS-4BE", 4, LAST, true},
    {"UNICODE", 2, 0xFFFF, .has_mark = true},
    {"UCS-2 UCS-2LE UNICODELITTLE", 2, 0xFFFF},
    {"UCS-2BE UNICODEBIG", 2, 0xFFFF, true},
};

static const char *const tabled[] = {"ISO-8859-2 LATIN2 L2",
                                     "ISO-8859-3 LATIN3 L3",
                                     "ISO-8859-4 LATIN4 L4",
                                     "ISO-8859-5 CYRILLIC",
                                     "ISO-8859-6 ARABIC",
                                     "ISO-8859-7 GREEK",
                                     "ISO-8859-8 HEBREW",
                                     "ISO-8859-9 LATIN5 L5",
                                     "ISO-8859-10 LATIN6 L6",
                                     "ISO-8859-11 TIS-620",
                                     "ISO-8859-13 LATIN7 L7",
                                     "ISO-8859-14 LATIN8 L8",
                                     "ISO-8859-15 LATIN9",
                                     "ISO-8859-16 LATIN10 L10",
                                     "CP1250 WINDOWS-1250",
                                     "CP1251 WINDOWS-1251",
                                     "CP1252 WINDOWS-1252 MS-ANSI",
                                     "CP1253 WINDOWS-1253",
                                     "CP1254 WINDOWS-1254",
                                     "CP1255 WINDOWS-1255",
                                     "CP1256 WINDOWS-1256",
                                     "CP1257 WINDOWS-1257",
                                     "CP1258 WINDOWS-1258",
                                     "KOI8-R",
                                     "KOI8-U",
                                     "CP437 IBM437 437",
                                     "CP850 IBM850 850",
                                     "CP866 IBM866 866",
                                     "IBM1047 CP1047",
                                     "EUC-JP",
                                     "SHIFT_JIS SJIS CP932",
                                     "GB18030",
                                     "GBK CP936",
                                     "GB2312 EUC-CN",
                                     "BIG5 CP950",
                                     "EUC-KR CP949"};

/* Case and punctuation make no difference. */
static bool is_among(const char *name, const char *names) {
    for (const char *at = name;; names++) {
        while (at && *at && !isalnum((unsigned char)*at)) at++;
        if (*names == ' ' || !*names) {
            if (at && !*at) return true;
            if (!*names) return false;
            at = name;
        } else if (at && isalnum((unsigned char)*names)) {
            at = toupper((unsigned char)*at) == *names ? at + 1 : NULL;
        }
    }
}

bool nc_encoding_find(nc_encoding *out, const char *name, bool is_for_output) {
    for (size_t i = 0; i < NC_COUNT(encodings); i++) {
        if (!is_among(*name ? name : "UTF-8", encodings[i].names)) continue;
        *out = encodings[i];
        out->keeps_ascii = out->unit < 2;
        return true;
    }
    for (size_t i = 0; i < NC_COUNT(tabled); i++) {
        if (!is_among(name, tabled[i])) continue;
        char *known = nc_duplicate(tabled[i], strcspn(tabled[i], " "));
        *out = (nc_encoding){tabled[i], 1, LAST, .lacks_controls = nc_starts_with(known, "CP125"),
                             .keeps_ascii = !nc_equal(known, "IBM1047")};
        out->tables = is_for_output ? iconv_open(known, "UTF-32LE") : iconv_open("UTF-32LE", known);
        free(known);
        return out->tables != (iconv_t)-1;
    }
    return false;
}

static void put_names(const char *names) {
    for (; *names; names++) *names == ' ' ? nc_puts("//\n") : nc_putc(*names);
    nc_puts("//\n");
}

void nc_encoding_list(void) {
    for (size_t i = 0; i < NC_COUNT(encodings); i++) put_names(encodings[i].names);
    for (size_t i = 0; i < NC_COUNT(tabled); i++) put_names(tabled[i]);
}

static bool is_missing_control(const nc_encoding *e, uint32_t c) { return e->lacks_controls && c >= 0x80 && c < 0xA0; }

static size_t read_from_tables(nc_encoding *e, uint32_t *character, const char *at, const char *end) {
    char *from = (char *)at, *to = (char *)character;
    size_t left = (size_t)(end - at), room = sizeof *character;
    iconv(e->tables, &from, &left, &to, &room);
    if (room) *character = errno == EINVAL ? NC_CHAR_CUT_SHORT : NC_CHAR_ILLEGAL;
    if (is_missing_control(e, *character)) *character = NC_CHAR_ILLEGAL;
    return room ? 1 : (size_t)(from - at);
}

static size_t read_utf8(uint32_t *character, const char *at, const char *end) {
    size_t len = nc_decode_char(character, at, end);
    if (*character < NC_BAD_BYTE) return len;
    uint32_t first = *character - NC_BAD_BYTE;
    size_t wanted = first < 0xC2 || first > 0xF4 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    while (len < wanted && at + len < end && (at[len] & 0xC0) == 0x80) len++;
    *character = len < wanted && at + len == end ? NC_CHAR_CUT_SHORT : NC_CHAR_ILLEGAL;
    return len;
}

static uint32_t unit_at(const nc_encoding *e, const char *at) {
    uint32_t value = 0;
    for (size_t i = 0; i < e->unit; i++) value = value << 8 | (unsigned char)at[e->is_big_endian ? i : e->unit - 1 - i];
    return value;
}

size_t nc_encoding_read(nc_encoding *e, uint32_t *character, const char *at, const char *end) {
    if (e->tables) return read_from_tables(e, character, at, end);
    if (!e->unit) return read_utf8(character, at, end);
    *character = NC_CHAR_CUT_SHORT;
    if ((size_t)(end - at) < e->unit) return 0;
    uint32_t value = unit_at(e, at);
    if (e->has_mark) {
        e->has_mark = false;
        e->is_big_endian = value == __builtin_bswap32(MARK) >> (4 - e->unit) * 8;
        if (e->is_big_endian || value == MARK) return *character = NC_CHAR_NONE, e->unit;
    }
    if (e->unit == 2 && e->highest == LAST && value >= HIGH_HALF && value < LOW_HALF) {
        if (end - at < 4) return 0;
        uint32_t low = unit_at(e, at + 2) - LOW_HALF;
        if (low < 0x400) return *character = 0x10000 + ((value - HIGH_HALF) << 10) + low, 4;
    }
    *character = value > e->highest || (value >= HIGH_HALF && value < PAST_HALVES) ? NC_CHAR_ILLEGAL : value;
    return e->unit;
}

static void add_unit(const nc_encoding *e, nc_buffer *out, uint32_t value) {
    for (size_t i = 0; i < e->unit; i++)
        nc_buffer_addc(out, (char)(value >> 8 * (e->is_big_endian ? e->unit - 1 - i : i)));
}

static bool write_from_tables(nc_encoding *e, nc_buffer *out, uint32_t character) {
    size_t left = sizeof character, room = 8;
    char *from = (char *)&character, *to = nc_buffer_reserve(out, room);
    if (is_missing_control(e, character) || iconv(e->tables, &from, &left, &to, &room) != 0) return false;
    out->len = (size_t)(to - out->ptr);
    return true;
}

bool nc_encoding_write(nc_encoding *e, nc_buffer *out, uint32_t character) {
    if (character > e->highest) return false;
    if (e->tables) return write_from_tables(e, out, character);
    if (e->has_mark) add_unit(e, out, MARK), e->has_mark = false;
    if (!e->unit)
        nc_buffer_add_char(out, character);
    else if (e->unit == 2 && character > 0xFFFF)
        add_unit(e, out, HIGH_HALF + ((character - 0x10000) >> 10)), add_unit(e, out, LOW_HALF + (character & 0x3FF));
    else
        add_unit(e, out, character);
    return true;
}
