/* Native stacks, and the machine's part in switching between them. */
#ifndef NC_ENGINE_FIBER_H
#define NC_ENGINE_FIBER_H

#include <stddef.h>
#include <stdint.h>

/* From the bottom: a guard, headroom, and the part that guest code may use. Guests check their depth on entering
 * any function that calls another. The headroom takes what runs below that: one leaf function, whose frame the
 * build bounds, the imports and the host's signal handlers. */
enum { NC_FIBER_GUARD = 1 << 16, NC_FIBER_HEADROOM = 1 << 18, NC_FIBER_SIZE = 1 << 23 };

typedef struct nc_fiber {
    char *base;
    struct nc_fiber *next_pooled;
} nc_fiber;

nc_fiber *nc_fiber_create(void);
void nc_fiber_destroy(nc_fiber *fiber);
/* Returns to the system the pages deeper than `kept` bytes. */
void nc_fiber_trim(nc_fiber *fiber, size_t kept);
/* Returns a stack pointer that starts `main` when it is switched to. */
void *nc_fiber_prepare(nc_fiber *fiber, void (*main)(void));
void nc_fiber_switch(void **from, void *to);

/* Makes a thread that a signal interrupted call `function` once the handler returns. */
void nc_redirect(void *signal_context, void (*function)(void));

/* The register through which guest code addresses its memory, where there is one. */
uintptr_t nc_segment_get(void);
void nc_segment_set(uintptr_t base);

#endif
