/* Text as under LC_ALL=C.UTF-8. For classes and case, use <wctype.h>. */
#ifndef NC_COMMON_UNICODE_H
#define NC_COMMON_UNICODE_H

#include "common/buffer.h"

/* A byte that begins no valid character decodes to this plus the byte, and encodes back to itself. */
enum { NC_BAD_BYTE = 0x110000 };

size_t nc_decode_multibyte(uint32_t *character, const char *at, const char *end);
/* Needs at < end. Returns the character's length, which is at least 1. */
static inline size_t nc_decode_char(uint32_t *character, const char *at, const char *end) {
    if ((unsigned char)*at >= 0x80) return nc_decode_multibyte(character, at, end);
    *character = (unsigned char)*at;
    return 1;
}
size_t nc_encode_char(char out[4], uint32_t character);
void nc_buffer_add_char(nc_buffer *out, uint32_t character);

bool nc_is_ascii(const char *text, size_t len);
bool nc_is_utf8(const char *text, size_t len);
/* A bad byte counts as one. */
size_t nc_char_count(const char *text, size_t len);
/* Columns on a terminal: 0, 1 or 2, or -1 for a control character or a bad byte. */
int nc_char_width(uint32_t character);
/* Control characters take no columns, and bad bytes one. */
size_t nc_text_width(const char *text, size_t len);

#endif
