/* Strings, conversions and comparisons. */
#include "awk/value.h"

#include <ctype.h>
#include <wctype.h>

#include "awk/array.h"
#include "awk/variables.h"
#include "common/message.h"

enum { LONGEST_STRING = 0x7F000000, STRING_OVERHEAD = offsetof(string, text) + 1 };

string *empty_string, *missing_field;
bool text_is_bytes, ignores_case;

__attribute__((constructor(101))) static void make_empty_strings(void) {
    empty_string = new_string(0);
    missing_field = new_string(0);
}

/* The allocator's blocks are 4 more than a multiple of 8, and this asks for all of one. */
static size_t capacity_for(uint64_t len) {
    if (len > LONGEST_STRING) nc_die("memory exhausted");
    return (((size_t)len + STRING_OVERHEAD + 3) & ~(size_t)7) + 4 - STRING_OVERHEAD;
}

string *new_string(size_t len) {
    size_t capacity = capacity_for(len);
    string *s = malloc(capacity + STRING_OVERHEAD);
    s->references = 1, s->len = len, s->capacity = capacity, s->width = WIDTH_UNKNOWN;
    s->text[len] = 0;
    return s;
}

string *copy_string(const char *text, size_t len) {
    string *s = new_string(len);
    nc_copy_bytes(s->text, text, len);
    return s;
}

void destroy(value v) {
    if (has_text(v)) {
        free(pointer_of(v));
    } else if (tag_of(v) == TAG_ITERATOR) {
        free_iterator(pointer_of(v));
    } else {
        free_array(pointer_of(v));
    }
}

static inline double read_data(const string *s, const char **stop) {
    return (data_has_bases ? parse_any_base : parse_number)(s->text, s->text + s->len, stop);
}

double convert_to_number(value v) {
    const char *stop;
    if (has_text(v)) return read_data(string_in(v), &stop);
    return tag_of(v) == TAG_BOOL ? (uint32_t)v : 0;
}

string *convert_to_string(value v) {
    if (!is_number(v) && tag_of(v) != TAG_BOOL) return share_string(empty_string);
    static nc_buffer text;
    text.len = 0;
    add_number(&text, to_number(v), globals[VAR_CONVFMT]);
    return copy_string(text.ptr, text.len);
}

bool is_numeric(value v, double *number) {
    if (!has_text(v)) return *number = to_number(v), true;
    if (tag_of(v) != TAG_INPUT) return false;
    const string *s = string_in(v);
    const char *stop, *end = s->text + s->len;
    if (s->text[0] > '9') return false;
    *number = read_data(s, &stop);
    if (stop == s->text) return false;
    while (stop < end && isspace((unsigned char)*stop)) stop++;
    return stop == end;
}

bool is_true(value v) {
    double number;
    return is_numeric(v, &number) ? number != 0 : string_in(v)->len != 0;
}

int compare_text(nc_span a, nc_span b) {
    if (LIKELY(!ignores_case)) return nc_span_compare(a, b);
    string *left = change_case(a, false), *right = change_case(b, false);
    int order = nc_span_compare(span_in(left), span_in(right));
    free(left), free(right);
    return order;
}

int compare_values(value a, value b) {
    double x, y;
    if (tag_of(b) != TAG_STRING && is_numeric(a, &x) && is_numeric(b, &y))
        return x < y ? -1 : x > y ? 1 : x == y ? 0 : UNORDERED;
    string *left = to_string(a), *right = to_string(b);
    int order = compare_text(span_in(left), span_in(right));
    release_string(left), release_string(right);
    return (order > 0) - (order < 0);
}

static inline uint64_t total_length(value *parts, size_t count) {
    uint64_t len = 0;
    for (size_t i = 0; i < count; i++) len += as_string(&parts[i])->len;
    return len;
}

static inline void move_parts(char *to, const value *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        string *part = string_in(parts[i]);
        nc_copy_bytes(to, part->text, part->len);
        to += part->len;
        release_string(part);
    }
    *to = 0;
}

value concatenate(value *parts, size_t count) {
    string *result = new_string(NC_MIN(total_length(parts, count), LONGEST_STRING + 1));
    move_parts(result->text, parts, count);
    return tagged(TAG_STRING, result);
}

void append(value *place, value *parts, size_t count) {
    string *s = as_string(place);
    uint64_t len = s->len + total_length(parts, count);
    if (s->references > 1) {
        string *shared = s;
        s = new_string(NC_MIN(len, LONGEST_STRING + 1));
        nc_copy_bytes(s->text, shared->text, s->len = shared->len);
        shared->references--;
    } else if (s->capacity < len) {
        s->capacity = capacity_for(len + len / 4 + 16);
        s = nc_resize(s, s->capacity + STRING_OVERHEAD, 1);
    }
    move_parts(s->text + s->len, parts, count);
    s->len = (uint32_t)len, s->width = WIDTH_UNKNOWN;
    *place = tagged(TAG_STRING, s);
}

const char *skip_chars(const char *at, const char *end, uint64_t count) {
    for (; count && at < end; count--) at += char_size(at, end);
    return at;
}

static string *change_case_of_bytes(nc_span text, bool to_upper) {
    string *result = new_string(text.len);
    unsigned first = to_upper ? 'a' : 'A';
    for (size_t i = 0; i < text.len; i++)
        result->text[i] = (char)(text.ptr[i] ^ ((unsigned char)text.ptr[i] - first < 26) << 5);
    return result;
}

string *change_case(nc_span text, bool to_upper) {
    if (text_is_bytes || nc_is_ascii(text.ptr, text.len)) return change_case_of_bytes(text, to_upper);
    static nc_buffer changed;
    changed.len = 0;
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        uint32_t c;
        at += nc_decode_char(&c, at, end);
        /* The C library gives ß a capital, and glibc does not. */
        if (c < NC_BAD_BYTE && c != 0xDF) c = to_upper ? towupper(c) : towlower(c);
        nc_buffer_add_char(&changed, c);
    }
    return copy_string(changed.ptr, changed.len);
}
