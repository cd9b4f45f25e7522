#include "base/utf8.h"

size_t nc_utf8_decode(uint32_t *code_point, nacre_str text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.len == 0) return 0;
    uint32_t value = (unsigned char)text.ptr[0];
    *code_point = value;
    if (value < 0x80) return 1;
    size_t len = 2 + (size_t)(value >= 0xE0) + (size_t)(value >= 0xF0);
    if (value < 0xC0 || value > 0xF4 || len > text.len) return 0;
    value &= 0x7FU >> len;
    for (size_t i = 1; i < len; i++) {
        if (!nc_utf8_continues(text.ptr[i])) return 0;
        value = value << 6 | (text.ptr[i] & 0x3F);
    }
    if (value < smallest[len] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return 0;
    *code_point = value;
    return len;
}

size_t nc_utf8_encode(char out[4], uint32_t code_point) {
    static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t len = 1 + (size_t)(code_point >= 0x80) + (size_t)(code_point >= 0x800) + (size_t)(code_point >= 0x10000);
    for (size_t i = len - 1; i > 0; i--, code_point >>= 6) out[i] = (char)(0x80 | (code_point & 0x3F));
    out[0] = (char)(lead[len] | code_point);
    return len;
}

static size_t valid_length(nacre_str text) {
    uint32_t code_point;
    size_t at = 0, len;
    while ((len = nc_utf8_decode(&code_point, nc_str_from(text, at))) != 0) at += len;
    return at;
}

bool nc_utf8_valid(nacre_str text) { return valid_length(text) == text.len; }

nacre_str nc_utf8_prefix(nacre_str text, size_t len) {
    if (text.len <= len) return text;
    for (int back = 0; back < 3 && len > 0 && nc_utf8_continues(text.ptr[len]); back++) len--;
    return (nacre_str){text.ptr, len};
}

void nc_utf8_add_repaired(nc_buf *out, nacre_str text) {
    for (;;) {
        size_t len = valid_length(text);
        nc_buf_add(out, (nacre_str){text.ptr, len});
        if (len == text.len) return;
        nc_buf_add(out, NC_LIT(NC_REPLACEMENT));
        text = nc_str_from(text, len + 1);
    }
}
