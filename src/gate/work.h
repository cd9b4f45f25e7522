/* The effort spent on one decision. Once it is halted it stays so, and the decision is void: callers may get any
 * answer from a halted check, so whoever acts on one looks at `halt` first. */
#ifndef NC_GATE_WORK_H
#define NC_GATE_WORK_H

#include "base/json.h"

typedef enum { NC_GOING, NC_HALT_METER, NC_HALT_MEMORY, NC_HALT_DEPTH } nc_halt;

typedef struct {
    nc_arena *arena;
    nc_meter *meter;
    nc_halt halt;
} nc_work;

static inline bool nc_never_refill(nc_meter *meter) {
    (void)meter;
    return false;
}

/* A meter that stops for good after so many steps. */
static inline nc_meter nc_allowance(int64_t steps) { return (nc_meter){steps, nc_never_refill}; }

/* Always returns false. */
static inline bool nc_work_halt(nc_work *work, nc_halt why) {
    if (work->halt == NC_GOING) work->halt = why;
    return false;
}

static inline bool nc_work_spend(nc_work *work, size_t steps) {
    return work->halt == NC_GOING && (nc_meter_spend(work->meter, steps) || nc_work_halt(work, NC_HALT_METER));
}

static inline bool nc_work_spend_bytes(nc_work *work, size_t bytes) {
    return nc_work_spend(work, 1 + bytes / NC_BYTES_PER_STEP);
}

/* Halts if writing to a buffer with no ceiling has failed. */
static inline void nc_work_check(nc_work *work, const nc_buf *buf) {
    if (buf->status != NACRE_OK) nc_work_halt(work, buf->status == NACRE_ELIMIT ? NC_HALT_METER : NC_HALT_MEMORY);
}

/* Returns memory that lasts as long as the arena and is not zeroed, or halts. */
static inline void *nc_work_take(nc_work *work, size_t size) {
    void *block = nc_work_spend_bytes(work, size) ? nc_arena_take(work->arena, size) : NULL;
    if (!block) nc_work_halt(work, NC_HALT_MEMORY);
    return block;
}

/* Returns zeroed memory for nc_work_free(), or halts. */
static inline void *nc_work_alloc(nc_work *work, size_t size) {
    void *block = nc_work_spend_bytes(work, size) ? nc_alloc(work->arena->heap, size) : NULL;
    if (!block) nc_work_halt(work, NC_HALT_MEMORY);
    return block;
}

static inline void nc_work_free(nc_work *work, void *block) { nc_free(work->arena->heap, block); }

#endif
