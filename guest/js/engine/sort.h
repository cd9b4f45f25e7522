/* Array.prototype.sort as a merge sort, which calls the comparator less than QuickJS's quicksort does. Like V8, it asks
 * only whether the later item goes first, so `a > b ? 1 : -1` orders ties alike. Below 64 items it makes the very same
 * calls. */

enum { NC_SORTED_WHOLE = 64, NC_SORTED_PART = 16 };

static bool nc_precedes(const ValueSlot *later, const ValueSlot *earlier, void *context) {
    return js_array_cmp_generic(later, earlier, context) < 0;
}

/* Puts in order the run that the items begin with, and returns its length. */
static size_t nc_take_run(ValueSlot *items, size_t count, void *context) {
    bool falls = nc_precedes(&items[1], &items[0], context);
    size_t length = 2;
    while (length < count && nc_precedes(&items[length], &items[length - 1], context) == falls) length++;
    for (size_t i = 0; falls && i < length / 2; i++) {
        ValueSlot item = items[i];
        items[i] = items[length - 1 - i];
        items[length - 1 - i] = item;
    }
    return length;
}

static void nc_sort_by_insertion(ValueSlot *items, size_t count, void *context) {
    for (size_t next = nc_take_run(items, count, context); next < count; next++) {
        ValueSlot item = items[next];
        size_t low = 0;
        for (size_t high = next; low < high;) {
            size_t middle = (low + high) / 2;
            if (nc_precedes(&item, &items[middle], context))
                high = middle;
            else
                low = middle + 1;
        }
        for (size_t i = next; i > low; i--) items[i] = items[i - 1];
        items[low] = item;
    }
}

static void nc_sort_by_merging(ValueSlot *items, size_t count, ValueSlot *spare, void *context) {
    if (count < NC_SORTED_PART) return nc_sort_by_insertion(items, count, context);
    size_t half = count / 2;
    nc_sort_by_merging(items, half, spare, context);
    nc_sort_by_merging(items + half, count - half, spare, context);
    if (!nc_precedes(&items[half], &items[half - 1], context)) return;
    const ValueSlot *left = memcpy(spare, items, half * sizeof *items), *right = items + half, *end = items + count;
    while (left < spare + half) *items++ = right < end && nc_precedes(right, left, context) ? *right++ : *left++;
}

static void nc_sort(ValueSlot *items, size_t count, void *context) {
    if (count < 2) return;
    if (count < NC_SORTED_WHOLE) return nc_sort_by_insertion(items, count, context);
    ValueSlot *spare = malloc(count / 2 * sizeof *items);
    nc_sort_by_merging(items, count, spare, context);
    free(spare);
}
