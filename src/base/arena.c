#include "base/arena.h"

/* Under a sanitizer each object gets a block of its own, so that overruns show. */
#ifdef __SANITIZE_ADDRESS__
enum { SMALLEST_BLOCK = 0, LARGEST_BLOCK = 1 };
#else
enum { SMALLEST_BLOCK = 960, LARGEST_BLOCK = 1 << 18 };
#endif
enum { ALIGNMENT = 8 };

struct nc_arena_block {
    struct nc_arena_block *next;
    char bytes[];
};

static void *take_new_block(nc_arena *arena, size_t size) {
    size_t usual = NC_MIN(arena->total + SMALLEST_BLOCK, LARGEST_BLOCK);
    bool alone = size >= usual / 2;
    size_t capacity = alone ? size : usual;
    struct nc_arena_block *block = nc_realloc(arena->heap, NULL, sizeof *block + capacity);
    if (!block) return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->total += capacity;
    if (!alone) {
        arena->next = block->bytes + size;
        arena->room = capacity - size;
    }
    return block->bytes;
}

void *nc_arena_take(nc_arena *arena, size_t size) {
    if (size > PTRDIFF_MAX) return NULL;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena->room || !arena->next) return take_new_block(arena, size);
    arena->next += size;
    arena->room -= size;
    return arena->next - size;
}

void *nc_arena_alloc(nc_arena *arena, size_t count, size_t size) {
    size_t bytes;
    void *items = __builtin_mul_overflow(count, size, &bytes) ? NULL : nc_arena_take(arena, bytes);
    return items ? memset(items, 0, bytes) : NULL;
}

nacre_str nc_arena_copy(nc_arena *arena, nacre_str text) {
    char *copy = nc_arena_take(arena, text.len + 1);
    if (!copy) return (nacre_str){0};
    if (text.len) memcpy(copy, text.ptr, text.len);
    copy[text.len] = 0;
    return (nacre_str){copy, text.len};
}

void nc_arena_dispose(nc_arena *arena) {
    for (struct nc_arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        nc_free(arena->heap, block);
    }
    *arena = nc_arena_make(arena->heap);
}
