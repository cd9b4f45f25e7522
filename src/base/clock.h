#ifndef NC_BASE_CLOCK_H
#define NC_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NC_NEVER INT64_MAX
#define NC_MS INT64_C(1000000)
#define NC_SECOND (1000 * NC_MS)

static inline int64_t nc_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NC_SECOND + now.tv_nsec;
}

static inline int64_t nc_now(void) { return nc_clock_ns(CLOCK_MONOTONIC); }

/* For amounts that are not negative. They stop at INT64_MAX, which is both NC_NEVER and NACRE_UNLIMITED. */
static inline int64_t nc_add_capped(int64_t a, int64_t b) { return b > INT64_MAX - a ? INT64_MAX : a + b; }
static inline int64_t nc_scale_capped(int64_t a, int64_t unit) { return a > INT64_MAX / unit ? INT64_MAX : a * unit; }

#endif
