/* Host work whose amount a guest chooses spends from a meter, so that it counts as the guest's and can be stopped. */
#ifndef NC_BASE_METER_H
#define NC_BASE_METER_H

#include "base/str.h"

/* One step is a few nanoseconds: a turn of a loop, or NC_BYTES_PER_STEP bytes copied or compared. */
enum { NC_BYTES_PER_STEP = 32 };

typedef struct nc_meter {
    int64_t left;
    bool (*refill)(struct nc_meter *meter); /* returns false, and keeps doing so, once the work must stop */
} nc_meter;

/* Returns false if the work must stop. A NULL meter never stops. */
static inline bool nc_meter_spend(nc_meter *meter, size_t steps) {
    if (!meter) return true;
    meter->left -= (int64_t)steps;
    return meter->left >= 0 || meter->refill(meter);
}

static inline bool nc_meter_spend_bytes(nc_meter *meter, size_t bytes) {
    return nc_meter_spend(meter, 1 + bytes / NC_BYTES_PER_STEP);
}

/* memcpy in metered pieces. Returns false, with the copy unfinished, if the work must stop. */
static inline bool nc_meter_copy(nc_meter *meter, void *to, const void *from, size_t size) {
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = NC_MIN(size - done, (size_t)1 << 18);
        if (!nc_meter_spend_bytes(meter, piece)) return false;
        memcpy((char *)to + done, (const char *)from + done, piece);
    }
    return true;
}

#endif
