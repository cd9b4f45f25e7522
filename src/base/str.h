/* Borrowed strings, and the small macros that every file uses. */
#ifndef NC_BASE_STR_H
#define NC_BASE_STR_H

#include "nacre.h"

#define NC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define NC_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer) - offsetof(type, member)))
#define NC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define NC_LIT(literal) ((nacre_str){"" literal, sizeof(literal) - 1})
/* Arguments for "%.*s". Long text is cut, so that it cannot crowd out the rest of a message. */
#define NC_FMT(str) (int)NC_MIN((str).len, 160), (str).len ? (str).ptr : ""

static inline bool nc_str_eq(nacre_str a, nacre_str b) {
    return a.len == b.len && (a.len == 0 || (*a.ptr == *b.ptr && memcmp(a.ptr, b.ptr, a.len) == 0));
}

static inline bool nc_str_is(nacre_str a, const char *b) { return nc_str_eq(a, nacre_cstr(b)); }

static inline bool nc_str_starts(nacre_str text, nacre_str prefix) {
    return text.len >= prefix.len && nc_str_eq((nacre_str){text.ptr, prefix.len}, prefix);
}

static inline bool nc_str_has(nacre_str text, char byte) { return text.len && memchr(text.ptr, byte, text.len); }

static inline nacre_str nc_str_from(nacre_str text, size_t start) {
    return start ? (nacre_str){text.ptr + start, text.len - start} : text;
}

/* Orders by bytes, which for UTF-8 is by code point. */
int nc_str_cmp(nacre_str a, nacre_str b);

/* Moves the text before the first `separator` into `part`. Returns false once `rest` is used up.
 * "a.b." has three parts and "" has one, unless its pointer is NULL. */
bool nc_str_split(nacre_str *part, nacre_str *rest, char separator);

/* Returns the name that `word` is most likely a misspelling of, or NULL. */
const char *nc_closest_name(nacre_str word, const char *const *names, size_t count);

#endif
