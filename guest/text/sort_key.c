/* Finding sort's keys in a line, and writing each as bytes that compare as it should. */
#include <math.h>

#include "text/sort.h"

/* The end of `count` more fields. With a separator, that is just past the last one's. */
static inline const char *skip_fields(const char *at, const char *end, size_t count, int separator) {
    for (; count && at < end; count--) {
        const char *stop = separator < 0 ? nc_skip_field(at, end) : nc_find_byte(at, end, (char)separator);
        at = !stop ? end : stop + (separator >= 0);
    }
    return at;
}

static const char *advance(const char *at, const char *end, bool skips_blanks, size_t count) {
    if (skips_blanks) at = nc_skip_blanks(at, end);
    return at + NC_MIN(count, (size_t)(end - at));
}

static nc_span find_key(const nc_sort_key *key, nc_span line, int separator) {
    const char *end = line.ptr + line.len, *field = skip_fields(line.ptr, end, key->start_field, separator);
    const char *start = advance(field, end, key->flags & NC_KEY_START_BLANKS, key->start_byte), *stop;
    if (key->end_field == SIZE_MAX) return nc_span_between(start, end);
    if (key->end_field >= key->start_field)
        field = skip_fields(field, end, key->end_field - key->start_field, separator);
    else
        field = skip_fields(line.ptr, end, key->end_field, separator);
    if (key->end_byte)
        stop = advance(field, end, key->flags & NC_KEY_END_BLANKS, key->end_byte);
    else if (!(stop = separator < 0 ? nc_skip_field(field, end) : nc_find_byte(field, end, (char)separator)))
        stop = end;
    return nc_span_between(start, NC_MAX(start, stop));
}

/* Applies -d, -f and -i. The result lasts until the next call. */
static nc_span filter(nc_span text, unsigned flags) {
    static nc_buffer kept;
    char *to = nc_buffer_reserve(&kept, text.len);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        *to = flags & NC_KEY_FOLD ? nc_upper(c) : c;
        to += flags & NC_KEY_DICTIONARY ? nc_is_letter(c) || nc_is_digit(c) || nc_parts_fields(c)
                                        : !(flags & NC_KEY_PRINTABLE) || (c >= ' ' && c < 0x7F);
    }
    return nc_span_between(kept.ptr, to);
}

static void invert(char *at, const char *end) {
    for (; at < end; at++) *at = (char)~*at;
}

static char *put_big_endian(char *to, uint64_t value) {
    value = __builtin_bswap64(value);
    memcpy(to, &value, sizeof value);
    return to + sizeof value;
}

/* It ends in a 0, so the bytes 0 and 1 become 1 1 and 1 2. */
static char *put_text(char *to, nc_span text) {
    const char *at = text.ptr, *end = at + text.len;
    for (; end - at >= 8; at += 8, to += 8) {
        uint64_t word = nc_word_at(at);
        if ((word - NC_EACH_BYTE(2)) & ~word & NC_EACH_BYTE(0x80)) break;
        memcpy(to, &word, 8);
    }
    for (; at < end; at++) {
        bool is_low = (unsigned char)*at < 2;
        if (is_low) *to++ = 1;
        *to++ = (char)(*at + is_low);
    }
    *to = 0;
    return to + 1;
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && nc_is_digit(*at)) at++;
    return at;
}

/* How many digits there are, in the upper half of a byte's range, and then the digits in pairs. */
static char *put_whole(char *to, const char *at, const char *end) {
    size_t len = (size_t)(end - at);
    *to++ = (char)(0x80 + NC_MIN(len, 0x7F));
    if (len >= 0x7F) to = put_big_endian(to, len);
    if (len & 1) *to++ = (char)(*at++ - '0');
    for (; at < end; at += 2) *to++ = (char)((at[0] - '0') * 10 + at[1] - '0');
    return to;
}

/* -n and -h, exact at any length. A negative number is the inverse of its magnitude. */
static char *put_decimal(char *to, nc_span text, bool has_unit) {
    static const char units[] = "KMGTPEZY";
    const char *end = text.ptr + text.len, *at = nc_skip_blanks(text.ptr, end);
    bool is_negative = at < end && *at == '-';
    for (at += is_negative; at < end && *at == '0';) at++;
    const char *point = skip_digits(at, end), *fraction = point + (point < end && *point == '.');
    const char *stop = skip_digits(fraction, end), *last = stop;
    while (last > fraction && last[-1] == '0') last--;
    bool is_zero = at == point && last == fraction;
    char *start = to;
    if (has_unit) {
        const char *unit = stop < end && *stop && !is_zero ? strchr(units, *stop == 'k' ? 'K' : *stop) : NULL;
        *to++ = (char)(0x80 + (unit ? unit - units + 1 : 0));
    }
    to = put_whole(to, at, point);
    for (; fraction < last; fraction += 2)
        *to++ = (char)(1 + (fraction[0] - '0') * 10 + (fraction + 1 < last ? fraction[1] - '0' : 0));
    *to++ = 0;
    if (is_negative && !is_zero) invert(start, to);
    return to;
}

/* -g: what is no number, then NaNs, then numbers. */
static char *put_general(char *to, nc_span text) {
    static nc_buffer copy;
    char *end;
    nc_buffer_set(&copy, text);
    long double value = nc_extended(strtold(nc_buffer_string(&copy), &end));
    *to++ = (char)(end == copy.ptr ? 0 : isnan(value) ? 1 + (*nc_skip_blanks(copy.ptr, end) == '-') : 3);
    if (to[-1] != 3) return to;
    uint64_t halves[2] = {0}, sign = UINT64_C(1) << 63;
    if (value != 0) memcpy(halves, &value, sizeof halves);
    uint64_t flip = halves[1] & sign ? UINT64_MAX : 0;
    return put_big_endian(put_big_endian(to, halves[1] ^ (flip | sign)), halves[0] ^ flip);
}

static char *put_month(char *to, nc_span text) {
    static const char names[] = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";
    const char *end = text.ptr + text.len, *at = nc_skip_blanks(text.ptr, end);
    *to = 0;
    for (int month = 0; month < 12 && end - at >= 3 && !*to; month++)
        if (nc_compare_folded((nc_span){at, 3}, (nc_span){names + month * 3, 3}) == 0) *to = (char)(month + 1);
    return to + 1;
}

/* In a version, ~ comes before the end of a run of text, and letters before all other bytes. */
enum { TILDE = 1, END_OF_RUN, FIRST_LETTER, FIRST_OTHER = FIRST_LETTER + 52 };

static char version_rank(unsigned char c) {
    if (c == '~') return TILDE;
    if (nc_is_letter(c)) return (char)(FIRST_LETTER + (c >= 'a' ? c - 'a' + 26 : c - 'A'));
    return (char)(FIRST_OTHER + c - (c > '9' ? 10 : 0) - (c > 'Z' ? 26 : 0) - (c > 'z' ? 26 : 0));
}

static char *put_version_runs(char *to, const char *at, const char *end) {
    do {
        while (at < end && !nc_is_digit(*at)) *to++ = version_rank((unsigned char)*at++);
        *to++ = END_OF_RUN;
        while (at < end && *at == '0') at++;
        const char *digits = at;
        to = put_whole(to, digits, at = skip_digits(at, end));
    } while (at < end);
    *to = END_OF_RUN;
    return to + 1;
}

/* Where a file's extensions begin: (\.[A-Za-z~][A-Za-z0-9~]*)*$ */
static const char *find_extensions(const char *start, const char *end) {
    for (const char *at = end; at > start; at--) {
        if (at[-1] == '.' && at < end && !nc_is_digit(*at))
            end = at - 1;
        else if (!nc_is_letter(at[-1]) && !nc_is_digit(at[-1]) && at[-1] != '~')
            break;
    }
    return end;
}

/* -V: nothing, ".", "..", hidden names and the rest; each without its extensions, and then with them. */
static char *put_version(char *to, nc_span text) {
    const char *end = text.ptr + text.len;
    bool is_dots = text.len <= 2 && !memcmp(text.ptr, "..", text.len);
    *to++ = (char)(is_dots ? text.len : *text.ptr == '.' ? 3 : 4);
    return put_version_runs(put_version_runs(to, text.ptr, find_extensions(text.ptr, end)), text.ptr, end);
}

static uint64_t hash(uint64_t state, nc_span text) {
    for (size_t i = 0; i <= text.len; i++) {
        state = (state + (i < text.len ? (unsigned char)text.ptr[i] : 256)) * 0x9E3779B97F4A7C15;
        state ^= state >> 32;
    }
    return state;
}

void nc_sort_add_keys(nc_buffer *out, const nc_sort_order *order, nc_span line) {
    for (const nc_sort_key *key = order->keys.items; key < order->keys.items + order->keys.count; key++) {
        unsigned flags = key->flags;
        nc_span text = find_key(key, line, order->separator);
        if (flags & (NC_KEY_DICTIONARY | NC_KEY_FOLD | NC_KEY_PRINTABLE)) text = filter(text, flags);
        char *start = nc_buffer_reserve(out, text.len * (flags & NC_KEY_VERSION ? 4 : 2) + 32), *to;
        if (flags & (NC_KEY_NUMERIC | NC_KEY_HUMAN))
            to = put_decimal(start, text, flags & NC_KEY_HUMAN);
        else if (flags & NC_KEY_GENERAL)
            to = put_general(start, text);
        else if (flags & NC_KEY_MONTH)
            to = put_month(start, text);
        else if (flags & NC_KEY_RANDOM)
            to = put_text(put_big_endian(start, hash(order->salt, text)), text);
        else
            to = flags & NC_KEY_VERSION ? put_version(start, text) : put_text(start, text);
        if (!(flags & NC_KEY_REVERSE) == order->is_descending) invert(start, to);
        out->len += (size_t)(to - start);
    }
}
