/* Borrowed bytes, and buffers that grow. Allocation cannot fail: the kernel ends a process that passes its limit. */
#ifndef NC_COMMON_BUFFER_H
#define NC_COMMON_BUFFER_H

#include <stdarg.h>

#include "runtime/sys.h"

#define NC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define NC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
    const char *ptr;
    size_t len;
} nc_span;

static inline nc_span nc_span_of(const char *text) { return (nc_span){text, strlen(text)}; }
static inline bool nc_equal(const char *a, const char *b) { return strcmp(a, b) == 0; }
static inline bool nc_starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }
/* Orders by bytes, as memcmp() does, but eight at a time. */
int nc_span_compare(nc_span a, nc_span b);

/* memchr(), eight bytes at a time. */
static inline const char *nc_find_byte(const char *at, const char *end, char byte) {
    const uint64_t ones = 0x0101010101010101, pattern = ones * (unsigned char)byte;
    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word ^= pattern;
        if ((word = (word - ones) & ~word & ones << 7)) return at + (__builtin_ctzll(word) >> 3);
    }
    for (; at < end; at++)
        if (*at == byte) return at;
    return NULL;
}
size_t nc_count_byte(const char *at, const char *end, char byte);

/* memcpy() for runs that are often short, where a call into the engine would cost more than the copy. */
static inline void nc_copy_bytes(char *to, const char *from, size_t size) {
    if (size > 64) {
        memcpy(to, from, size);
    } else if (size >= 16) {
        if (size > 32) memcpy(to + 16, from + 16, 16), memcpy(to + size - 32, from + size - 32, 16);
        memcpy(to, from, 16), memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from, 8), memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4), memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0], to[size / 2] = from[size / 2], to[size - 1] = from[size - 1];
    }
}

/* realloc() for `count` items. A size that no memory could hold ends the process with "memory exhausted". */
__attribute__((returns_nonnull)) void *nc_resize(void *items, uint64_t count, size_t item_size);
/* Zeroed. */
__attribute__((returns_nonnull)) void *nc_allocate(uint64_t count, size_t item_size);
/* These return new strings. */
__attribute__((returns_nonnull)) char *nc_duplicate(const char *text, size_t len);
__attribute__((returns_nonnull)) char *nc_format(const char *format, ...) NC_PRINTF(1);

/* A growing array: NC_LIST(char *) names = {0}; NC_APPEND(names, name); */
#define NC_LIST(type)           \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
#define NC_APPEND(list, ...)                                                                         \
    do {                                                                                             \
        if ((list).count == (list).capacity)                                                         \
            (list).items = (__typeof__((list).items))nc_resize(                                      \
                (void *)(list).items, (list).capacity = (list).count * 2 + 8, sizeof *(list).items); \
        (list).items[(list).count++] = __VA_ARGS__;                                                  \
    } while (0)

/* Starts as {0}. Set `len` to shorten it, and free(ptr) to be rid of it. */
typedef struct {
    char *ptr;
    size_t len, capacity;
} nc_buffer;

void nc_buffer_grow(nc_buffer *buffer, size_t room);
/* Returns the end of the buffer, with more than `room` bytes free there. */
static inline char *nc_buffer_reserve(nc_buffer *buffer, size_t room) {
    if (buffer->capacity - buffer->len <= room) nc_buffer_grow(buffer, room);
    return buffer->ptr + buffer->len;
}
static inline void nc_buffer_add(nc_buffer *buffer, const char *bytes, size_t len) {
    nc_copy_bytes(nc_buffer_reserve(buffer, len), bytes, len);
    buffer->len += len;
}
static inline void nc_buffer_addc(nc_buffer *buffer, char byte) { *nc_buffer_reserve(buffer, 1) = byte, buffer->len++; }
void nc_buffer_adds(nc_buffer *buffer, const char *text);
void nc_buffer_repeat(nc_buffer *buffer, char byte, size_t count);
void nc_buffer_addf(nc_buffer *buffer, const char *format, ...) NC_PRINTF(2);
void nc_buffer_addv(nc_buffer *buffer, const char *format, va_list args);
/* Puts a NUL after the contents, and returns them. */
static inline char *nc_buffer_string(nc_buffer *buffer) { return *nc_buffer_reserve(buffer, 0) = 0, buffer->ptr; }

#endif
