/* A counted allocator. All that the host holds for a guest is drawn from one, so that a limit bounds it. */
#ifndef NC_BASE_HEAP_H
#define NC_BASE_HEAP_H

#include "base/str.h"

typedef struct {
    size_t used, peak, limit;
    bool exceeded;  /* the limit has refused something since this was last cleared */
    size_t fail_in; /* for tests: if not zero, that many allocations from now, one fails */
} nc_heap;

static inline nc_heap nc_heap_make(size_t limit) { return (nc_heap){.limit = limit}; }

/* Count memory that is held elsewhere. Everywhere here, a NULL heap counts nothing. */
bool nc_heap_charge(nc_heap *heap, size_t size);
void nc_heap_refund(nc_heap *heap, size_t size);

/* These return NULL when the limit or the system refuses. nc_alloc zeroes; nc_realloc does not. */
void *nc_alloc(nc_heap *heap, size_t size);
void *nc_realloc(nc_heap *heap, void *block, size_t size);
void nc_free(nc_heap *heap, void *block);
/* Stops counting a block, which from then on belongs to the NULL heap. Accepts NULL. */
void nc_disown(nc_heap *heap, void *block);

/* Makes room for `count` items in the growing array whose pointer is at `items`. New room is not zeroed. */
bool nc_reserve(nc_heap *heap, void *items, size_t *capacity, size_t count, size_t item_size);

#endif
