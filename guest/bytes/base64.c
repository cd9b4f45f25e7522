/* base64, base32 and basenc: RFC 4648's encodings. */

#include "common/command.h"

enum { NOT_A_DIGIT = 0xFF, BATCH = 3 * 5 * 1024 };

/* A group of `bytes` is written as `digits`, each of `bits`. */
typedef struct {
    int bits, bytes, digits;
    const char *alphabet;
} encoding;

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
static const encoding encodings[] = {
    {6, 3, 4, LETTERS "abcdefghijklmnopqrstuvwxyz0123456789+/"},
    {6, 3, 4, LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"},
    {5, 5, 8, LETTERS "234567"},
    {5, 5, 8, "0123456789" LETTERS},
    {4, 1, 2, "0123456789ABCDEF"},
    {1, 1, 8, "01"},
};

enum { BASE64 = NC_LONG, BASE64_URL, BASE32, BASE32_HEX, BASE16, BASE2, REFUSED };

#define COMMON_OPTIONS \
    {'d', "decode"}, {'i', "ignore-garbage"}, { 'w', "wrap", NC_VALUE }
static const nc_option options[] = {COMMON_OPTIONS, {0}};
static const nc_option basenc_options[] = {COMMON_OPTIONS,
                                           {BASE64, "base64"},
                                           {BASE64_URL, "base64url"},
                                           {BASE32, "base32"},
                                           {BASE32_HEX, "base32hex"},
                                           {BASE16, "base16"},
                                           {BASE2, "base2msbf"},
                                           {REFUSED, "base2lsbf", NC_UNSUPPORTED},
                                           {REFUSED, "z85", NC_UNSUPPORTED},
                                           {0}};

static size_t encode_base64_groups(char *to, const unsigned char *from, size_t count, const char *alphabet) {
    for (size_t i = 0; i < count; i++, from += 3, to += 4) {
        uint32_t group = (uint32_t)from[0] << 16 | (uint32_t)from[1] << 8 | from[2];
        to[0] = alphabet[group >> 18], to[1] = alphabet[group >> 12 & 63];
        to[2] = alphabet[group >> 6 & 63], to[3] = alphabet[group & 63];
    }
    return count;
}

/* Pads the last group. Returns the number of digits. */
static size_t encode_bytes(char *to, const unsigned char *from, size_t len, const encoding *e) {
    size_t groups = e->bits == 6 ? encode_base64_groups(to, from, len / 3, e->alphabet) : 0, count = groups * 4;
    uint32_t pending = 0, mask = (1U << e->bits) - 1;
    int bits = 0;
    for (size_t i = groups * 3; i < len; i++)
        for (pending = pending << 8 | from[i], bits += 8; bits >= e->bits;)
            to[count++] = e->alphabet[pending >> (bits -= e->bits) & mask];
    if (bits) to[count++] = e->alphabet[pending << (e->bits - bits) & mask];
    while (count % e->digits) to[count++] = '=';
    return count;
}

static void encode(nc_reader *in, const encoding *e, int64_t width) {
    char *digits = nc_resize(NULL, BATCH / e->bytes, e->digits);
    int64_t column = 0;
    for (bool has_more = true; has_more || in->at < in->end;) {
        if (in->end - in->at < e->bytes && (has_more = nc_reader_fill(in))) continue;
        size_t len = NC_MIN((size_t)(in->end - in->at), BATCH);
        if (has_more) len -= len % e->bytes;
        size_t count = encode_bytes(digits, (unsigned char *)in->at, len, e);
        in->at += len;
        for (size_t done = 0, run; done < count; done += run) {
            run = width ? (size_t)NC_MIN((int64_t)(count - done), width - column) : count;
            nc_put(digits + done, run);
            if (width && (column += run) == width) nc_putc('\n'), column = 0;
        }
    }
    if (column) nc_putc('\n');
    free(digits);
}

typedef struct {
    const encoding *encoding;
    unsigned char values[256];
    bool ignores_garbage, is_padding;
    uint32_t pending;
    int bits, place; /* in the group */
} decoder;

/* Takes whole groups of plain digits, for speed. */
static const unsigned char *decode_base64_groups(const decoder *d, const unsigned char *at, const unsigned char *end) {
    char *to = nc_writer_reserve(&nc_stdout, (size_t)(end - at));
    for (const unsigned char *values = d->values; end - at >= 4; at += 4, to += 3) {
        uint32_t a = values[at[0]], b = values[at[1]], c = values[at[2]], last = values[at[3]];
        if ((a | b | c | last) == NOT_A_DIGIT) break;
        to[0] = (char)(a << 2 | b >> 4), to[1] = (char)(b << 4 | c >> 2), to[2] = (char)(c << 6 | last);
    }
    nc_stdout.at = to;
    return at;
}

static void decode_character(decoder *d, unsigned char c) {
    const encoding *e = d->encoding;
    if (c == '=' && e->bytes > 1) {
        if (!d->place || (!d->is_padding && d->bits >= e->bits)) nc_die("invalid input");
        d->is_padding = true;
    } else if (d->values[c] == NOT_A_DIGIT) {
        if (c == '\n' || d->ignores_garbage) return;
        nc_die("invalid input");
    } else {
        if (d->is_padding) nc_die("invalid input");
        d->pending = d->pending << e->bits | d->values[c];
        if ((d->bits += e->bits) >= 8) nc_putc((char)(d->pending >> (d->bits -= 8)));
    }
    if (++d->place == e->digits) d->place = d->bits = 0, d->is_padding = false;
}

static void decode(nc_reader *in, const encoding *e, bool ignores_garbage) {
    decoder d = {e, .ignores_garbage = ignores_garbage};
    memset(d.values, NOT_A_DIGIT, sizeof d.values);
    for (int i = 0; i < 1 << e->bits; i++) d.values[(unsigned char)e->alphabet[i]] = (unsigned char)i;
    for (nc_span chunk; nc_read_chunk(in, &chunk);) {
        for (const unsigned char *at = (const unsigned char *)chunk.ptr, *end = at + chunk.len; at < end;) {
            if (e->bits == 6 && !d.place) at = decode_base64_groups(&d, at, at + NC_MIN(end - at, 1024));
            if (at < end) decode_character(&d, *at++);
        }
    }
    if (d.place) nc_die("invalid input");
}

static int base_main(nc_args *args) {
    int chosen = nc_equal(nc_program, "base64") ? BASE64 : nc_equal(nc_program, "base32") ? BASE32 : 0;
    bool decodes = false, ignores_garbage = false;
    int64_t width = 76;
    for (int option; (option = nc_next_option(args));) {
        if (option == 'd') decodes = true;
        if (option == 'i') ignores_garbage = true;
        if (option == 'w' && (!nc_parse_integer(&width, args->value) || width < 0))
            nc_die("invalid wrap size: %s", nc_quote_value(args->value));
        if (option >= BASE64) chosen = option;
    }
    if (!chosen) nc_die_usage("missing encoding type");
    nc_expect_operands(args, 0, 1);
    nc_default_to_stdin(args);
    nc_reader in;
    if (!nc_reader_open(&in, args->operands[0])) return 1;
    if (decodes)
        decode(&in, &encodings[chosen - BASE64], ignores_garbage);
    else
        encode(&in, &encodings[chosen - BASE64], width);
    if (in.error) errno = in.error, nc_die_errno("read error");
    return 0;
}

#define USAGE                                                                            \
    "[OPTION]... [FILE]\n"                                                               \
    "Encode FILE or standard input as text, or decode it.\n"                             \
    "  -d, --decode           decode\n"                                                  \
    "  -i, --ignore-garbage   when decoding, pass over characters that are not digits\n" \
    "  -w, --wrap=COLUMNS     break lines there (76); 0 is never\n"

NC_COMMAND("base64", base_main, options, USAGE);
NC_COMMAND("base32", base_main, options, USAGE);
NC_COMMAND("basenc", base_main, basenc_options,
           USAGE "  --base64, --base64url, --base32, --base32hex, --base16, --base2msbf\n");
