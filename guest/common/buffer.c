#include "common/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"

int nc_span_compare(nc_span a, nc_span b) {
    size_t len = NC_MIN(a.len, b.len), at = 0;
    for (uint64_t x, y; len - at >= 8; at += 8) {
        memcpy(&x, a.ptr + at, 8), memcpy(&y, b.ptr + at, 8);
        if (x == y) continue;
        at += (size_t)__builtin_ctzll(x ^ y) >> 3;
        return (unsigned char)a.ptr[at] - (unsigned char)b.ptr[at];
    }
    for (; at < len; at++)
        if (a.ptr[at] != b.ptr[at]) return (unsigned char)a.ptr[at] - (unsigned char)b.ptr[at];
    return (a.len > b.len) - (a.len < b.len);
}

size_t nc_count_byte(const char *at, const char *end, char byte) {
    const uint64_t ones = 0x0101010101010101, low = ones * 0x7F, pattern = ones * (unsigned char)byte;
    size_t count = 0;
    for (; end - at >= 128; at += 128) {
        uint64_t others = 0, word;
#pragma clang loop unroll(full)
        for (int i = 0; i < 128; i += 8) {
            memcpy(&word, at + i, 8);
            word ^= pattern;
            others += (((word & low) + low) | word) >> 7 & ones;
        }
        count += 128 - (size_t)(others * ones >> 56);
    }
    for (; at < end; at++) count += *at == byte;
    return count;
}

void *nc_resize(void *items, uint64_t count, size_t item_size) {
    void *resized = count <= INT32_MAX && count * item_size <= INT32_MAX
                        ? realloc(items, (size_t)(count * item_size) + !count)
                        : NULL;
    if (!resized) nc_die("memory exhausted");
    return resized;
}

void *nc_allocate(uint64_t count, size_t item_size) {
    return memset(nc_resize(NULL, count, item_size), 0, (size_t)count * item_size);
}

char *nc_duplicate(const char *text, size_t len) {
    char *copy = nc_resize(NULL, (uint64_t)len + 1, 1);
    nc_copy_bytes(copy, text, len);
    copy[len] = 0;
    return copy;
}

char *nc_format(const char *format, ...) {
    nc_buffer text = {0};
    va_list args;
    va_start(args, format);
    nc_buffer_addv(&text, format, args);
    va_end(args);
    return nc_buffer_string(&text);
}

void nc_buffer_grow(nc_buffer *buffer, size_t room) {
    uint64_t capacity = NC_MAX((uint64_t)buffer->len + room + 16, (uint64_t)buffer->capacity * 3 / 2 + 48);
    buffer->ptr = nc_resize(buffer->ptr, capacity, 1);
    buffer->capacity = (size_t)capacity;
}

void nc_buffer_adds(nc_buffer *buffer, const char *text) { nc_buffer_add(buffer, text, strlen(text)); }

void nc_buffer_repeat(nc_buffer *buffer, char byte, size_t count) {
    memset(nc_buffer_reserve(buffer, count), byte, count);
    buffer->len += count;
}

void nc_buffer_addv(nc_buffer *buffer, const char *format, va_list args) {
    for (size_t room = 32;;) {
        char *to = nc_buffer_reserve(buffer, room);
        va_list copy;
        va_copy(copy, args);
        int len = vsnprintf(to, buffer->capacity - buffer->len, format, copy);
        va_end(copy);
        if (len < 0) nc_die("memory exhausted");
        if ((room = (size_t)len) >= buffer->capacity - buffer->len) continue;
        buffer->len += room;
        return;
    }
}

void nc_buffer_addf(nc_buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    nc_buffer_addv(buffer, format, args);
    va_end(args);
}
