/* Checks of guest/runtime, which can only run inside a guest. */
#include <malloc.h>

#include "rogue.h"

enum { BLOCKS = 400 };

static bool is_all(const unsigned char *block, size_t size, unsigned char byte) {
    for (size_t i = 0; i < size; i += i < 64 || size - i < 128 ? 1 : 61)
        if (block[i] != byte) return false;
    return true;
}

ACT(churn_heap) {
    static unsigned char *blocks[BLOCKS];
    static size_t sizes[BLOCKS];
    uint64_t state = n;
    for (int round = 0; round < 30000; round++) {
        uint32_t i = next_random(&state, BLOCKS), how = next_random(&state, 4);
        size_t size = next_random(&state, 1U << next_random(&state, 17)), alignment = 8U << next_random(&state, 8);
        EXPECT(is_all(blocks[i], sizes[i], (unsigned char)i));
        if (how) free(blocks[i]);
        if (how == 0)
            blocks[i] = realloc(blocks[i], size); /* NOLINT(bugprone-suspicious-realloc-usage): it cannot fail */
        if (how == 0) EXPECT(is_all(blocks[i], size < sizes[i] ? size : sizes[i], (unsigned char)i));
        if (how == 1) blocks[i] = malloc(size);
        if (how == 2) EXPECT(is_all(blocks[i] = calloc(size, 1), size, 0));
        if (how == 3) EXPECT((uintptr_t)(blocks[i] = aligned_alloc(alignment, size)) % alignment == 0);
        EXPECT((uintptr_t)blocks[i] % 8 == 0 && malloc_usable_size(blocks[i]) >= size);
        memset(blocks[i], (int)i, sizes[i] = size);
    }
    /* Over 100 MB went through it, and about 1.5 MB are live. */
    EXPECT(memory_end() < 6 << 20);
    return 0;
}

ACT(scan_strings) {
    /* At the very end of memory, where reading one word too many would trap. */
    char *end = (char *)((__builtin_wasm_memory_grow(0, 1) + 1) << 16), other[40];
    for (size_t size = 1; size < sizeof other; size++) {
        for (size_t at = 0; at < size; at++) {
            char *volatile text = memset(end - size - 8, 0, size + 8);
            text = memset(text + 8, 0x81, size);
            memcpy(other, text, size);
            text[at] = 0;
            EXPECT(strlen(text) == at && memchr(text, 0, SIZE_MAX) == text + at && !memchr(text, 0, at));
            EXPECT(memcmp(text, other, size) < 0 && memcmp(other, text, size) > 0 && memcmp(text, other, at) == 0);
            EXPECT(!memchr(text, 1, size));
        }
    }
    return 0;
}

/* Copies are made in pieces, which must not show when the ranges overlap. */
ACT(move_overlapping) {
    enum { SIZE = 300000 };
    static unsigned char *volatile bytes;
    bytes = malloc(SIZE + n);
    for (size_t i = 0; i < SIZE; i++) bytes[i] = (unsigned char)(i % 251);
    memmove(bytes + n, bytes, SIZE);
    for (size_t i = 0; i < SIZE; i++) EXPECT(bytes[i + n] == i % 251);
    memmove(bytes, bytes + n, SIZE);
    for (size_t i = 0; i < SIZE; i++) EXPECT(bytes[i] == i % 251);
    return 0;
}
