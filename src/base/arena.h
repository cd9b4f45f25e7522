/* Memory that is freed all at once. */
#ifndef NC_BASE_ARENA_H
#define NC_BASE_ARENA_H

#include "base/heap.h"

typedef struct {
    nc_heap *heap;
    struct nc_arena_block *blocks;
    char *next;
    size_t room, total;
} nc_arena;

static inline nc_arena nc_arena_make(nc_heap *heap) { return (nc_arena){.heap = heap}; }
void nc_arena_dispose(nc_arena *arena);

/* Returns bytes that are aligned for pointers and doubles but not zeroed, or NULL. */
void *nc_arena_take(nc_arena *arena, size_t size);
/* The same for `count` zeroed items. */
void *nc_arena_alloc(nc_arena *arena, size_t count, size_t size);
/* Returns a copy followed by a NUL. Its pointer is NULL on failure. */
nacre_str nc_arena_copy(nc_arena *arena, nacre_str text);

#endif
