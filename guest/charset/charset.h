/* Character encodings, a character at a time. */
#ifndef NC_CHARSET_CHARSET_H
#define NC_CHARSET_CHARSET_H

#include <iconv.h>

#include "common/command.h"

typedef struct {
    const char *names;
    unsigned unit; /* bytes in a code unit, or 0 for UTF-8 */
    uint32_t highest;
    bool is_big_endian;
    bool has_mark;  /* a byte order mark is still to be read or written */
    iconv_t tables; /* the C library's, for an encoding that is not a form of Unicode */
    bool lacks_controls, keeps_ascii;
} nc_encoding;

/* Returns false if it does not know the name, or cannot write that encoding. */
bool nc_encoding_find(nc_encoding *out, const char *name, bool is_for_output);
void nc_encoding_list(void);

/* What decoding may give in place of a character. */
enum { NC_CHAR_ILLEGAL = NC_BAD_BYTE, NC_CHAR_CUT_SHORT, NC_CHAR_NONE };
/* Returns the bytes that it took. */
size_t nc_encoding_read(nc_encoding *encoding, uint32_t *character, const char *at, const char *end);
/* Returns false if the encoding lacks the character. */
bool nc_encoding_write(nc_encoding *encoding, nc_buffer *out, uint32_t character);

/* Appends plainer UTF-8 that stands for a character. Returns false if there is none. */
bool nc_transliterate(nc_buffer *out, uint32_t character);

#endif
