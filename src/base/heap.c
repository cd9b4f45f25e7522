#include "base/heap.h"

#include <stdlib.h>

typedef union {
    size_t size; /* with this header */
    max_align_t alignment;
} header;

bool nc_heap_charge(nc_heap *heap, size_t size) {
    if (!heap) return true;
    if (heap->fail_in && --heap->fail_in == 0) return false;
    if (heap->used > heap->limit || size > heap->limit - heap->used) {
        heap->exceeded = true;
        return false;
    }
    heap->used += size;
    heap->peak = NC_MAX(heap->peak, heap->used);
    return true;
}

void nc_heap_refund(nc_heap *heap, size_t size) {
    if (heap) heap->used -= size;
}

void *nc_realloc(nc_heap *heap, void *block, size_t size) {
    header *old = block ? (header *)block - 1 : NULL;
    size_t old_size = old ? old->size : 0;
    size_t new_size = NC_MIN(size, PTRDIFF_MAX - sizeof(header)) + sizeof(header);
    size_t growth = new_size > old_size ? new_size - old_size : 0;
    if (growth && !nc_heap_charge(heap, growth)) return NULL;
    header *moved = realloc(old, new_size);
    if (!moved) {
        nc_heap_refund(heap, growth);
        return NULL;
    }
    if (!growth) nc_heap_refund(heap, old_size - new_size);
    moved->size = new_size;
    return moved + 1;
}

void *nc_alloc(nc_heap *heap, size_t size) {
    void *block = nc_realloc(heap, NULL, size);
    return block ? memset(block, 0, size) : NULL;
}

void nc_disown(nc_heap *heap, void *block) {
    if (block) nc_heap_refund(heap, ((header *)block - 1)->size);
}

void nc_free(nc_heap *heap, void *block) {
    nc_disown(heap, block);
    if (block) free((header *)block - 1);
}

bool nc_reserve(nc_heap *heap, void *items, size_t *capacity, size_t count, size_t item_size) {
    if (count <= *capacity) return true;
    size_t grown = NC_MAX(count, *capacity + *capacity / 2 + 4), bytes;
    if (__builtin_mul_overflow(grown, item_size, &bytes)) return false;
    void *block;
    memcpy((void *)&block, items, sizeof block);
    block = nc_realloc(heap, block, bytes);
    if (!block) return false;
    memcpy(items, (const void *)&block, sizeof block);
    *capacity = grown;
    return true;
}
