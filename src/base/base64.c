#include "base/base64.h"

static int digit_of(char letter) {
    if (letter >= 'A' && letter <= 'Z') return letter - 'A';
    if (letter >= 'a' && letter <= 'z') return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9') return letter - '0' + 52;
    return letter == '+' ? 62 : letter == '/' ? 63 : -1;
}

static size_t count_digits(nacre_str text) {
    size_t count = text.len;
    while (count && count + 2 > text.len && text.ptr[count - 1] == '=') count--;
    return count;
}

bool nc_base64_is_canonical(nacre_str text) {
    size_t count = count_digits(text);
    int last = 0;
    for (size_t i = 0; i < count && last >= 0; i++) last = digit_of(text.ptr[i]);
    return text.len % 4 == 0 && last >= 0 && last % (1 << 2 * (text.len - count)) == 0;
}

void nc_base64_encode(nc_buf *out, nacre_str data) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *to = nc_buf_extend(out, (data.len + 2) / 3 * 4);
    for (size_t at = 0; to && at < data.len; at += 3) {
        size_t count = NC_MIN(data.len - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++) bits = bits << 8 | (i < count ? (uint8_t)data.ptr[at + i] : 0);
        for (size_t i = 0; i < 4; i++) *to++ = i <= count ? alphabet[bits >> (18 - 6 * i) & 63] : '=';
    }
}

void nc_base64_decode(nc_buf *out, nacre_str text) {
    size_t count = count_digits(text);
    char *to = nc_buf_extend(out, count * 3 / 4);
    uint32_t bits = 0;
    for (size_t i = 0; to && i < count; i++) {
        bits = bits << 6 | (uint32_t)digit_of(text.ptr[i]);
        if (i % 4) *to++ = (char)(bits >> (6 - 2 * (i % 4)));
    }
}
