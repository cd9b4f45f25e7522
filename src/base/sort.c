/* Heapsort: no memory, no recursion and no bad case for a guest to aim at. */
#include "base/sort.h"

enum { STEPS_PER_SIFT = 64 };

static void sift(uint32_t *items, size_t at, size_t count, nc_order_fn order, void *context) {
    uint32_t item = items[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && order(items[child], items[child + 1], context) < 0) child++;
        if (order(item, items[child], context) >= 0) break;
        items[at] = items[child];
    }
    items[at] = item;
}

bool nc_sort(uint32_t *items, size_t count, nc_order_fn order, void *context, nc_meter *meter) {
    for (size_t start = count / 2; count > 1;) {
        if (start > 0) {
            start--;
        } else {
            uint32_t largest = items[0];
            items[0] = items[--count];
            items[count] = largest;
        }
        sift(items, start, count, order, context);
        if (!nc_meter_spend(meter, STEPS_PER_SIFT)) return false;
    }
    return true;
}
