/* Characters, numbers, quoting and backslash escapes. Strings that are returned are in the scratch arena. */
#ifndef SH_BASE_TEXT_H
#define SH_BASE_TEXT_H

#include "sh/base/memory.h"

static inline bool sh_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool sh_is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static inline bool sh_starts_name(char c) { return sh_is_letter(c) || c == '_'; }
static inline bool sh_continues_name(char c) { return sh_starts_name(c) || sh_is_digit(c); }
static inline bool sh_is_space(char c) { return c == ' ' || c == '\t' || c == '\n'; }
static inline bool sh_is_wide_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline bool sh_equal(const char *a, const char *b) { return *a == *b && strcmp(a, b) == 0; }
static inline bool sh_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
/* Unlike strchr(), false for NUL. */
static inline bool sh_is_one_of(char c, const char *set) {
    for (; *set; set++)
        if (*set == c) return true;
    return false;
}

/* The length of the name that `text` begins with. */
size_t sh_name_length(const char *text);
bool sh_is_name(const char *text);
bool sh_is_digits(const char *text);
/* A decimal integer, with an optional sign and blanks around it. */
bool sh_parse_integer(int64_t *out, const char *text);
/* The value of a digit in a base up to 36, or 99. */
int sh_digit_value(char c);

/* False when the locale variables name the C locale, in which every byte is a character. */
bool sh_is_utf8(void);
/* A byte that is not part of a character decodes to SH_RAW_BYTE plus its value. */
enum { SH_RAW_BYTE = 0x110000 };
size_t sh_decode_wide(uint32_t *code, const char *text);
static inline size_t sh_decode(uint32_t *code, const char *text) {
    *code = (unsigned char)*text;
    return *code < 0x80 ? 1 : sh_decode_wide(code, text);
}
static inline size_t sh_char_size(const char *text) {
    uint32_t code;
    return sh_decode(&code, text);
}
void sh_add_char(sh_text *out, uint32_t code);
size_t sh_char_count(const char *text);
/* Stops at the end of the text. */
const char *sh_skip_chars(const char *text, uint64_t count);

typedef enum { SH_UPPER, SH_LOWER, SH_TOGGLE } sh_case;
uint32_t sh_change_case(uint32_t code, sh_case change);
char *sh_text_in_case(const char *text, sh_case change);

bool sh_has_unprintable(const char *text);
const char *sh_quote_single(const char *text);
/* These four use $'...' for text with characters that cannot be printed. */
const char *sh_quote_always(const char *text);
const char *sh_quote_if_needed(const char *text);
const char *sh_quote_double(const char *text);
const char *sh_quote_backslash(const char *text);
const char *sh_quote_for_trace(const char *text);
bool sh_needs_quotes(const char *text);

/* Each place that reads backslash escapes has its own rules for octal, \c and quotes. */
typedef enum { SH_ESCAPE_DOLLAR, SH_ESCAPE_ECHO, SH_ESCAPE_FORMAT, SH_ESCAPE_ARGUMENT } sh_escapes;
/* Decodes the escape after a backslash and returns its end, or NULL for a \c that ends all output. */
const char *sh_add_escape(sh_text *out, const char *at, sh_escapes rules);
/* Returns false if \c ended the output. */
bool sh_add_unescaped(sh_text *out, const char *text, sh_escapes rules);

#endif
