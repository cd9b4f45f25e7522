/* Strict UTF-8: no overlong forms, no surrogates, nothing past U+10FFFF. */
#ifndef NC_BASE_UTF8_H
#define NC_BASE_UTF8_H

#include "base/buf.h"

#define NC_REPLACEMENT "\xEF\xBF\xBD"

/* Returns the length of the character that `text` begins with, or 0 if it begins with none. */
size_t nc_utf8_decode(uint32_t *code_point, nacre_str text);
size_t nc_utf8_encode(char out[4], uint32_t code_point);
bool nc_utf8_valid(nacre_str text);
static inline bool nc_utf8_continues(char byte) { return (byte & 0xC0) == 0x80; }
/* Returns at most `len` bytes, without splitting a character. */
nacre_str nc_utf8_prefix(nacre_str text, size_t len);
/* Appends `text` with U+FFFD for each byte that is not part of a character. */
void nc_utf8_add_repaired(nc_buf *out, nacre_str text);

#endif
