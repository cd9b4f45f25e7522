/* Keeps the start and the end of a stream, in bounded memory. */
#ifndef NC_KERNEL_CAPTURE_H
#define NC_KERNEL_CAPTURE_H

#include "base/buf.h"

typedef struct {
    nc_buf kept;    /* the first half of the limit, then at least as much of the latest bytes */
    uint64_t total; /* kept or not */
} nc_capture;

void nc_capture_add(nc_capture *capture, nacre_str data, size_t limit);

/* Leaves at most `share` bytes, no more than the limit, with a mark where the middle was. Returns true if it cut. */
bool nc_capture_cut(nc_capture *capture, size_t share);

#endif
