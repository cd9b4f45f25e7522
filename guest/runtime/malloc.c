/* The guests' allocator. The C library's writes a marker at the very end of memory, which would make every start
 * image, and so every reset and fork, as large as the spare heap. This one touches nothing past what it has given
 * out. It never fails: the kernel ends a process rather than refuse it memory.
 *
 * A chunk is a word with its size and flags, then the caller's bytes. Small freed chunks wait, unmerged, in lists of
 * one size. Others are merged with free neighbours and kept in bins by size, with their size repeated at their end.
 * Everything from `top` on is unused, and the chunk before it is never free. */
#include <errno.h>
#include <stdlib.h>

#include "runtime/sys.h"

enum { HEAD = 4, GRAIN = 8, SMALLEST = 16, LARGEST_QUICK = 512, BIN_COUNT = 128, PAGE = 1 << 16, HUGE_PAGE = 1 << 21 };
enum { IS_FREE = 1, FOLLOWS_FREE = 2, LARGEST_REQUEST = 0x7FFF0000 };

typedef struct chunk {
    size_t head;
    struct chunk *next, *previous; /* while free */
} chunk;

extern char __heap_base[];

static chunk *quick[LARGEST_QUICK / GRAIN + 1], *bins[BIN_COUNT];
static uint32_t used_bins[BIN_COUNT / 32];
static size_t quick_bytes;
static char *top, *end, *untouched;

static size_t size_of(const chunk *c) { return c->head & ~(size_t)(GRAIN - 1); }
static chunk *after(chunk *c, size_t size) { return (chunk *)((char *)c + size); }
static chunk *chunk_of(void *block) { return (chunk *)((char *)block - HEAD); }

static size_t chunk_size(size_t request) {
    if (request > LARGEST_REQUEST) request = LARGEST_REQUEST;
    return request + HEAD < SMALLEST ? SMALLEST : (request + HEAD + GRAIN - 1) & ~(size_t)(GRAIN - 1);
}

/* Four bins for each power of two. */
static unsigned bin_of(size_t size) {
    unsigned power = 31 - (unsigned)__builtin_clz(size);
    return power * 4 + (size >> (power - 2) & 3);
}

static void add_to_bin(chunk *c, size_t size) {
    unsigned bin = bin_of(size);
    *c = (chunk){size | IS_FREE, bins[bin], NULL};
    if (c->next) c->next->previous = c;
    bins[bin] = c;
    used_bins[bin / 32] |= 1U << bin % 32;
    ((size_t *)after(c, size))[-1] = size;
    after(c, size)->head |= FOLLOWS_FREE;
}

static void take_from_bin(chunk *c) {
    unsigned bin = bin_of(size_of(c));
    *(c->previous ? &c->previous->next : &bins[bin]) = c->next;
    if (c->next) c->next->previous = c->previous;
    if (!bins[bin]) used_bins[bin / 32] &= ~(1U << bin % 32);
    after(c, size_of(c))->head &= ~(size_t)FOLLOWS_FREE;
}

static void release(chunk *c) {
    size_t size = size_of(c);
    if (c->head & FOLLOWS_FREE) {
        size_t before = ((size_t *)c)[-1];
        c = (chunk *)((char *)c - before);
        take_from_bin(c);
        size += before;
    }
    chunk *next = after(c, size);
    if ((char *)next == top) {
        top = (char *)c;
        return;
    }
    if (next->head & IS_FREE) {
        take_from_bin(next);
        size += size_of(next);
    }
    add_to_bin(c, size);
}

/* Makes a chunk that is in use, and has `room`, `size` long if the rest is worth keeping. */
static void *trim(chunk *c, size_t room, size_t size) {
    if (room - size < SMALLEST) size = room;
    c->head = size | (c->head & FOLLOWS_FREE);
    if (size < room) {
        after(c, size)->head = room - size;
        release(after(c, size));
    }
    return (char *)c + HEAD;
}

static chunk *find_free(size_t size) {
    unsigned bin = bin_of(size);
    int tries = 4;
    for (chunk *c = bins[bin]; c && tries--; c = c->next)
        if (size_of(c) >= size) return c;
    for (bin++; bin < BIN_COUNT; bin = (bin | 31) + 1) {
        uint32_t larger = used_bins[bin / 32] >> bin % 32;
        if (larger) return bins[bin + (unsigned)__builtin_ctz(larger)];
    }
    return NULL;
}

static void merge_quick_lists(void) {
    for (size_t i = 0; i < sizeof quick / sizeof *quick; i++) {
        for (chunk *c; (c = quick[i]) != NULL;) {
            quick[i] = c->next;
            release(c);
        }
    }
    quick_bytes = 0;
}

static void raise_top(size_t size) {
    if (size > (size_t)(end - top)) {
        /* In steps that grow with the memory, up to the host's huge pages. */
        size_t step = (size_t)end < 8 * HUGE_PAGE ? 2 * PAGE : HUGE_PAGE;
        uint64_t wanted = ((uint64_t)(uintptr_t)top + size + step - 1) / step * step;
        __builtin_wasm_memory_grow(0, (size_t)((wanted - (uintptr_t)end) / PAGE));
        end = (char *)(uintptr_t)wanted;
    }
    top += size;
    if (top > untouched) untouched = top;
}

static __attribute__((noinline)) void *allocate(size_t size) {
    if (!top) {
        top = untouched = __heap_base + HEAD;
        end = (char *)(__builtin_wasm_memory_size(0) * PAGE);
        if (end < top) end += PAGE, __builtin_wasm_memory_grow(0, 1);
    }
    chunk *c = find_free(size);
    if (!c && size > (size_t)(end - top) && quick_bytes > (size_t)(end - __heap_base) / 16) {
        merge_quick_lists();
        c = find_free(size);
    }
    if (c) {
        take_from_bin(c);
        return trim(c, size_of(c), size);
    }
    c = (chunk *)top;
    raise_top(size);
    c->head = size;
    return (char *)c + HEAD;
}

void *malloc(size_t request) {
    size_t size = chunk_size(request);
    chunk *c = size <= LARGEST_QUICK ? quick[size / GRAIN] : NULL;
    if (!c) return allocate(size);
    quick[size / GRAIN] = c->next;
    quick_bytes -= size;
    return (char *)c + HEAD;
}

void free(void *block) {
    if (!block) return;
    chunk *c = chunk_of(block);
    size_t size = size_of(c);
    if (size > LARGEST_QUICK) {
        release(c);
        return;
    }
    c->next = quick[size / GRAIN];
    quick[size / GRAIN] = c;
    quick_bytes += size;
}

size_t malloc_usable_size(void *block) { return block ? size_of(chunk_of(block)) - HEAD : 0; }

void *calloc(size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size)) size = LARGEST_REQUEST;
    const char *zero_from = untouched;
    char *block = malloc(size);
    if (block < zero_from)
        __builtin_memset(block, 0, (size_t)(zero_from - block) < size ? (size_t)(zero_from - block) : size);
    return block;
}

void *realloc(void *block, size_t request) {
    if (!block) return malloc(request);
    chunk *c = chunk_of(block), *next = after(c, size_of(c));
    size_t room = size_of(c), size = chunk_size(request);
    if (size <= room) return room <= LARGEST_QUICK ? block : trim(c, room, size);
    if ((char *)next == top) {
        raise_top(size - room);
        return trim(c, size, size);
    }
    if ((next->head & IS_FREE) && room + size_of(next) >= size) {
        take_from_bin(next);
        return trim(c, room + size_of(next), size);
    }
    void *moved = __builtin_memcpy(malloc(request), block, room - HEAD);
    free(block);
    return moved;
}

void *aligned_alloc(size_t alignment, size_t request) {
    if (alignment <= GRAIN) return malloc(request);
    size_t size = chunk_size(request);
    char *block = allocate(size + chunk_size(alignment) + SMALLEST);
    size_t skipped = SMALLEST + -((uintptr_t)block + SMALLEST) % alignment;
    chunk *front = chunk_of(block), *c = after(front, skipped);
    size_t room = size_of(front) - skipped;
    c->head = room;
    front->head -= room;
    release(front);
    return trim(c, room, size);
}

int posix_memalign(void **out, size_t alignment, size_t request) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) return EINVAL;
    *out = aligned_alloc(alignment, request);
    return 0;
}

/* The names that the C library uses for itself. */
void *__libc_malloc(size_t request) __attribute__((alias("malloc")));
void *__libc_calloc(size_t count, size_t item_size) __attribute__((alias("calloc")));
void __libc_free(void *block) __attribute__((alias("free")));
