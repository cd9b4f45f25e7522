/* The C library's versions of these take a byte at a time, and each turn of a loop burns fuel. These take eight. */
#include "runtime/sys.h"

#define ONES UINT64_C(0x0101010101010101)

static uint64_t word_at(const void *bytes) {
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* The lowest bit that is set lies in the first zero byte. */
static uint64_t zero_bytes(uint64_t word) { return (word - ONES) & ~word & ONES << 7; }
static size_t first_byte(uint64_t bits) { return (size_t)__builtin_ctzll(bits) / 8; }

int memcmp(const void *left, const void *right, size_t size) {
    const unsigned char *a = left, *b = right;
    for (; size >= 8; a += 8, b += 8, size -= 8) {
        uint64_t different = word_at(a) ^ word_at(b);
        if (different) return a[first_byte(different)] - b[first_byte(different)];
    }
    for (; size; a++, b++, size--)
        if (*a != *b) return *a - *b;
    return 0;
}

int bcmp(const void *left, const void *right, size_t size) __attribute__((alias("memcmp")));

/* Words are aligned here, because a caller may pass a size that reaches past the end of memory. */
void *memchr(const void *bytes, int wanted, size_t size) {
    if (size == 0) return NULL;
    size_t skew = (uintptr_t)bytes % 8;
    const char *at = (const char *)bytes - skew;
    uint64_t pattern = ONES * (unsigned char)wanted, left = (uint64_t)size + skew;
    uint64_t found = zero_bytes((word_at(at) ^ pattern) | ((UINT64_C(1) << 8 * skew) - 1));
    for (; !found; found = zero_bytes(word_at(at) ^ pattern)) {
        if (left <= 8) return NULL;
        left -= 8;
        at += 8;
    }
    return first_byte(found) < left ? (void *)(at + first_byte(found)) : NULL;
}

/* The C library has its strlen in one object with functions that we need, so the linker redirects to this one. */
size_t __wrap_strlen(const char *text) {
    size_t skew = (uintptr_t)text % 8;
    const char *at = text - skew;
    uint64_t found = zero_bytes(word_at(at) | ((UINT64_C(1) << 8 * skew) - 1));
    while (!found) found = zero_bytes(word_at(at += 8));
    return (size_t)(at - text) + first_byte(found);
}
