/* Values. Each is 64 bits: a double, or a tag and a pointer within the bits of a NaN that arithmetic never makes.
 *
 * A function borrows its arguments and gives its caller a reference to its result, unless it says otherwise. */
#ifndef NC_AWK_VALUE_H
#define NC_AWK_VALUE_H

#include <stdlib.h>

#include "common/buffer.h"
#include "common/unicode.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef uint64_t value;

enum {
    TAG_ABSENT = 0xFFFC0000, /* no value at all */
    TAG_UNTYPED,             /* never used, so it may yet become an array */
    TAG_UNASSIGNED,
    TAG_BOOL,
    TAG_PATTERN, /* a regex constant where a regex is expected */
    /* The rest point to something that begins with a count of references. */
    TAG_STRING,
    TAG_INPUT, /* a string that counts as a number if it looks like one */
    TAG_REGEX, /* the text of @/.../ */
    TAG_ARRAY,
    TAG_UNDECIDED, /* an untyped argument: an array that caller and callee share, should either use it as one */
    TAG_ITERATOR
};
#define ABSENT ((value)TAG_ABSENT << 32)
#define UNTYPED ((value)TAG_UNTYPED << 32)
#define UNASSIGNED ((value)TAG_UNASSIGNED << 32)

typedef enum { WIDTH_UNKNOWN, WIDTH_BYTES, WIDTH_MIXED } string_width;

/* Its one holder may change it. A NUL follows the text. */
typedef struct {
    uint32_t references, len, capacity;
    uint8_t width; /* a string_width */
    char text[];
} string;

typedef struct array array;
typedef struct pattern pattern;

ALWAYS_INLINE uint32_t tag_of(value v) { return (uint32_t)(v >> 32); }
ALWAYS_INLINE void *pointer_of(value v) { return (void *)(uintptr_t)(uint32_t)v; }
ALWAYS_INLINE string *string_in(value v) { return pointer_of(v); }
ALWAYS_INLINE value tagged(uint32_t tag, const void *pointer) { return (value)tag << 32 | (uintptr_t)pointer; }
ALWAYS_INLINE bool is_number(value v) { return v < ABSENT; }
ALWAYS_INLINE bool has_text(value v) { return tag_of(v) - TAG_STRING <= TAG_REGEX - TAG_STRING; }
ALWAYS_INLINE bool is_counted(value v) { return tag_of(v) >= TAG_STRING; }
ALWAYS_INLINE nc_span span_in(const string *s) { return (nc_span){s->text, s->len}; }

typedef union {
    value bits;
    double number;
} number_bits;
ALWAYS_INLINE value from_number(double number) { return (number_bits){.number = number}.bits; }
ALWAYS_INLINE double number_in(value v) { return (number_bits){.bits = v}.number; }

void destroy(value v);
ALWAYS_INLINE value retain(value v) {
    if (is_counted(v)) ++*(uint32_t *)pointer_of(v);
    return v;
}
ALWAYS_INLINE void release(value v) {
    if (is_counted(v) && !--*(uint32_t *)pointer_of(v)) destroy(v);
}
ALWAYS_INLINE void release_string(string *s) {
    if (!--s->references) free(s);
}
/* Takes over the reference to `v`. */
ALWAYS_INLINE void assign(value *place, value v) {
    value old = *place;
    *place = v;
    release(old);
}

/* Its text is left to be filled in. */
__attribute__((returns_nonnull)) string *new_string(size_t len);
string *copy_string(const char *text, size_t len);
static inline value from_text(const char *text, size_t len) { return tagged(TAG_STRING, copy_string(text, len)); }
static inline value from_input(const char *text, size_t len) { return tagged(TAG_INPUT, copy_string(text, len)); }
static inline value from_c_string(const char *text) { return from_text(text, strlen(text)); }
static inline value from_buffer(const nc_buffer *buffer) { return from_text(buffer->ptr, buffer->len); }

/* Makes `*s` a copy of the text, in the same memory if nothing else holds it. */
ALWAYS_INLINE string *refill_string(string **s, const char *text, size_t len) {
    string *target = *s;
    if (UNLIKELY(target->references > 1 || target->capacity < len)) {
        release_string(target);
        target = *s = new_string(len);
    }
    target->len = len, target->width = WIDTH_UNKNOWN, target->text[len] = 0;
    nc_copy_bytes(target->text, text, len);
    return target;
}

/* Both are "", and live for ever. The second is the value of a field past the last. */
extern string *empty_string, *missing_field;
static inline string *share_string(string *s) { return s->references++, s; }

double convert_to_number(value v);
ALWAYS_INLINE double to_number(value v) { return LIKELY(is_number(v)) ? number_in(v) : convert_to_number(v); }
/* Saturates, and takes NaN for 0. */
static inline int64_t to_integer(value v) {
    double number = to_number(v);
    return number >= 0x1p62   ? INT64_C(1) << 62
           : number > -0x1p62 ? (int64_t)number
           : number < 0       ? -(INT64_C(1) << 62)
                              : 0;
}

string *convert_to_string(value v);
/* By CONVFMT. */
ALWAYS_INLINE string *to_string(value v) { return has_text(v) ? share_string(string_in(v)) : convert_to_string(v); }
/* Converts the value where it lies, and lends the result. */
ALWAYS_INLINE string *as_string(value *v) {
    if (UNLIKELY(!has_text(*v))) *v = tagged(TAG_STRING, convert_to_string(*v));
    return string_in(*v);
}

/* Whether it compares as a number, and if so as which. */
bool is_numeric(value v, double *number);
bool is_true(value v);
/* -1, 0 or 1, or UNORDERED for a NaN. */
enum { UNORDERED = 2 };
int compare_values(value a, value b);
/* Heeds IGNORECASE. */
int compare_text(nc_span a, nc_span b);

/* These take over the references to the parts. */
value concatenate(value *parts, size_t count);
void append(value *place, value *parts, size_t count);

/* Characters. With -b, and in the C locale, each byte is one. */
extern bool text_is_bytes, ignores_case;
static inline size_t char_size(const char *at, const char *end) {
    uint32_t character;
    return text_is_bytes ? 1 : nc_decode_char(&character, at, end);
}
static inline size_t count_chars(const char *text, size_t len) {
    return text_is_bytes ? len : nc_char_count(text, len);
}
/* Stops at `end`. */
const char *skip_chars(const char *at, const char *end, uint64_t count);
string *change_case(nc_span text, bool to_upper);

/* number.c */
/* Reads the number that the text begins with, after any blanks, and returns 0 if there is none. */
double parse_number(const char *at, const char *end, const char **stop);
/* The same, but it may be octal or hexadecimal. `at` has a NUL after it somewhere. */
double parse_any_base(const char *at, const char *end, const char **stop);
extern bool data_has_bases; /* --non-decimal-data */
/* As an integer if it is one, and otherwise by `format`, which is the value of CONVFMT or OFMT. */
void add_number(nc_buffer *out, double number, value format);
/* As printf's %f or %g would for a finite number that is not negative. */
void add_fixed(nc_buffer *out, double number, int precision);
void add_general(nc_buffer *out, double number, int precision);
const char *name_of_non_finite(double number, bool in_capitals);
double raise_to(double base, double exponent);

/* format.c: args[0] is the format. */
void add_formatted(nc_buffer *out, value *args, size_t count);

/* message.c: each says where in the program and in the input it happened. */
_Noreturn void fatal(const char *format, ...) NC_PRINTF(1);
void warning(const char *format, ...) NC_PRINTF(1);

#endif
