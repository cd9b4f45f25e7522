/* A radix sort of byte strings. Each item carries seven of its bytes as a number, so the text is seldom touched. */
#include "text/sort.h"

/* The low byte of a rank says how many of its seven bytes are real, or that more follow. */
enum { STRIDE = 7, GOES_ON = 8, FEW = 40 };

/* Items that agree in their first `depth` bytes, and whose ranks are loaded from there. */
typedef struct {
    nc_sort_item *items;
    size_t count, depth;
} group;

typedef struct {
    NC_LIST(group) waiting;
    nc_sort_item *spare;
    const char *text;
} job;

static void load_ranks(group g, const char *text) {
    for (nc_sort_item *item = g.items; item < g.items + g.count; item++) {
        uint64_t word = __builtin_bswap64(nc_word_at(text + item->start + g.depth));
        size_t left = item->len - g.depth;
        item->rank = left > STRIDE ? (word & ~UINT64_C(0xFF)) | GOES_ON : (word & ~(UINT64_MAX >> left * 8)) | left;
    }
}

/* For items of one rank. */
static void go_deeper(job *j, group g) {
    if ((g.items->rank & 0xFF) != GOES_ON) return;
    g.depth += STRIDE;
    load_ranks(g, j->text);
    NC_APPEND(j->waiting, g);
}

static void sort_few(job *j, group g) {
    nc_sort_item *end = g.items + g.count;
    for (nc_sort_item *next = g.items + 1; next < end; next++) {
        nc_sort_item item = *next, *at = next;
        for (; at > g.items && at[-1].rank > item.rank; at--) *at = at[-1];
        *at = item;
    }
    for (nc_sort_item *first = g.items, *at; first < end; first = at) {
        for (at = first + 1; at < end && at->rank == first->rank;) at++;
        if (at - first > 1) go_deeper(j, (group){first, (size_t)(at - first), g.depth});
    }
}

/* Deals the items out by the highest eight bits in which their ranks differ. */
static void sort_many(job *j, group g) {
    uint64_t differences = 0;
#pragma clang loop unroll_count(4)
    for (size_t i = 1; i < g.count; i++) differences |= g.items[i].rank ^ g.items->rank;
    if (!differences) {
        go_deeper(j, g);
        return;
    }
    int shift = NC_MAX(56 - __builtin_clzll(differences), 0);
    unsigned varying = (unsigned)(differences >> shift), fixed = (unsigned)(g.items->rank >> shift) & 0xFF & ~varying;
    uint32_t places[256] = {0}, start = 0;
#pragma clang loop unroll_count(4)
    for (size_t i = 0; i < g.count; i++) places[g.items[i].rank >> shift & 0xFF]++;
    /* This counts through only the digits that can occur. */
    unsigned bits = 0;
    do {
        uint32_t size = places[fixed | bits];
        if (size > 1) NC_APPEND(j->waiting, (group){g.items + start, size, g.depth});
        places[fixed | bits] = start;
        start += size;
    } while ((bits = (bits - varying) & varying));
    nc_sort_item *spare = j->spare;
#pragma clang loop unroll_count(4)
    for (size_t i = 0; i < g.count; i++) spare[places[g.items[i].rank >> shift & 0xFF]++] = g.items[i];
    memcpy(g.items, spare, g.count * sizeof *g.items);
}

void nc_sort_items(nc_sort_item *items, size_t count, const char *text) {
    job j = {.spare = nc_resize(NULL, count, sizeof *items), .text = text};
    group all = {items, count, 0};
    load_ranks(all, text);
    NC_APPEND(j.waiting, all);
    while (j.waiting.count) {
        group g = j.waiting.items[--j.waiting.count];
        if (g.count <= FEW)
            sort_few(&j, g);
        else
            sort_many(&j, g);
    }
    free(j.waiting.items);
    free(j.spare);
}
