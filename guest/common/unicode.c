#include "common/unicode.h"

#include <wchar.h>

size_t nc_decode_multibyte(uint32_t *character, const char *at, const char *end) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first = (unsigned char)*at;
    size_t len = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
    *character = NC_BAD_BYTE + first;
    if (first < 0xC2 || first > 0xF4 || (size_t)(end - at) < len) return 1;
    uint32_t value = first & (0x7FU >> len);
    for (size_t i = 1; i < len; i++) {
        if ((at[i] & 0xC0) != 0x80) return 1;
        value = value << 6 | (at[i] & 0x3F);
    }
    if (value < least[len] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return 1;
    *character = value;
    return len;
}

size_t nc_encode_char(char out[4], uint32_t character) {
    if (character < 0x80 || character >= NC_BAD_BYTE) {
        out[0] = (char)character;
        return 1;
    }
    size_t len = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = len - 1; i; i--, character >>= 6) out[i] = (char)(0x80 | (character & 0x3F));
    out[0] = (char)(0xF00U >> len | character);
    return len;
}

void nc_buffer_add_char(nc_buffer *out, uint32_t character) {
    char *to = nc_buffer_reserve(out, 4);
    out->len += nc_encode_char(to, character);
}

static const char *skip_ascii(const char *at, const char *end) {
    for (uint64_t words[2]; end - at >= 16; at += 16) {
        memcpy(words, at, 16);
        if ((words[0] | words[1]) & 0x8080808080808080) break;
    }
    while (at < end && (unsigned char)*at < 0x80) at++;
    return at;
}

bool nc_is_ascii(const char *text, size_t len) { return skip_ascii(text, text + len) == text + len; }

bool nc_is_utf8(const char *text, size_t len) {
    uint32_t character = 0;
    for (const char *end = text + len; character < NC_BAD_BYTE && (text = skip_ascii(text, end)) < end;)
        text += nc_decode_multibyte(&character, text, end);
    return character < NC_BAD_BYTE;
}

size_t nc_char_count(const char *text, size_t len) {
    uint32_t character;
    for (const char *end = text + len; (text = skip_ascii(text, end)) < end;) {
        size_t size = nc_decode_multibyte(&character, text, end);
        text += size;
        len -= size - 1;
    }
    return len;
}

int nc_char_width(uint32_t character) {
    if (character < 0xA0) return character >= ' ' && character < 0x7F ? 1 : -1;
    if (character >= NC_BAD_BYTE || character == 0x2028 || character == 0x2029) return -1;
    return character == 0xAD ? 1 : wcwidth((wchar_t)character);
}

size_t nc_text_width(const char *text, size_t len) {
    size_t total = 0;
    for (const char *end = text + len; text < end;) {
        uint32_t character;
        text += nc_decode_char(&character, text, end);
        int width = nc_char_width(character);
        total += width >= 0 ? (size_t)width : character >= NC_BAD_BYTE;
    }
    return total;
}
