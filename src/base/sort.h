#ifndef NC_BASE_SORT_H
#define NC_BASE_SORT_H

#include "base/meter.h"

typedef int (*nc_order_fn)(uint32_t a, uint32_t b, void *context);

/* Sorts indexes in place, in n log n comparisons whatever the input. Returns false if the meter stopped it. */
bool nc_sort(uint32_t *items, size_t count, nc_order_fn order, void *context, nc_meter *meter);

#endif
