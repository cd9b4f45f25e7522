/* Merging and checking inputs that should already be sorted. */
#include "text/sort.h"

typedef struct {
    uint64_t rank; /* the first eight bytes of what it is ordered by, which settle most comparisons */
    nc_span line;
    nc_buffer keys;
    nc_reader *in; /* NULL once it has ended */
} cursor;

static void advance(cursor *c, const nc_sort_order *order) {
    if (!nc_read_line(c->in, &c->line, order->terminator)) {
        c->in = NULL;
        c->rank = UINT64_MAX;
        return;
    }
    nc_span lead = c->line;
    if (order->keys.count) {
        c->keys.len = 0;
        nc_sort_add_keys(&c->keys, order, c->line);
        lead = nc_buffer_span(&c->keys);
    }
    c->rank = __builtin_bswap64(nc_word_at(lead.ptr));
    if (lead.len < 8) c->rank &= ~(UINT64_MAX >> lead.len * 8);
    if (order->is_descending) c->rank = ~c->rank;
}

static int compare(const cursor *a, const cursor *b, const nc_sort_order *order) {
    int result = order->keys.count ? nc_span_compare(nc_buffer_span(&a->keys), nc_buffer_span(&b->keys)) : 0;
    if (!result && !order->is_stable) result = nc_span_compare(a->line, b->line);
    return order->is_descending ? -result : result;
}

static inline bool precedes(const cursor *a, const cursor *b, const nc_sort_order *order) {
    if (a->rank != b->rank) return a->rank < b->rank;
    if (!a->in || !b->in) return a->in != NULL;
    int result = compare(a, b, order);
    return result ? result < 0 : a < b;
}

/* Keeps a line beyond the next read. */
static void remember(cursor *copy, nc_buffer *text, const cursor *c) {
    nc_buffer_set(text, c->line);
    nc_buffer_set(&copy->keys, nc_buffer_span(&c->keys));
    copy->line = nc_buffer_span(text);
}

/* A tournament: node n holds the loser of the match between the winners of nodes 2n and 2n + 1, and the inputs are the
 * nodes from `count` on. This plays a cursor up from its leaf. It waits at a node whose other side is yet to come. */
static inline cursor *play(cursor **losers, size_t leaf, cursor *winner, const nc_sort_order *order) {
    for (size_t node = leaf / 2; node; node /= 2) {
        cursor *other = losers[node];
        if (!other) return losers[node] = winner;
        bool loses = precedes(other, winner, order);
        losers[node] = loses ? winner : other;
        winner = loses ? other : winner;
    }
    return winner;
}

void nc_sort_merge(const nc_sort_order *order, nc_reader *inputs, size_t count) {
    cursor *cursors = nc_allocate(count, sizeof *cursors), *winner = cursors, last = {0};
    cursor **losers = (cursor **)nc_allocate(count, sizeof *losers);
    nc_buffer last_text = {0};
    for (size_t i = 0; i < count; i++) {
        cursors[i].in = &inputs[i];
        advance(&cursors[i], order);
        winner = play(losers, count + i, &cursors[i], order);
    }
    while (winner->in) {
        if (!last_text.ptr || compare(&last, winner, order) != 0) {
            nc_put(winner->line.ptr, winner->line.len + 1);
            if (order->is_unique) remember(&last, &last_text, winner);
        }
        advance(winner, order);
        winner = play(losers, count + (size_t)(winner - cursors), winner, order);
    }
    free((void *)losers);
    free(cursors);
}

uint64_t nc_sort_check(nc_span *line, const nc_sort_order *order, nc_reader *in) {
    cursor next = {.in = in}, last = {0};
    nc_buffer last_text = {0};
    for (uint64_t number = 1; advance(&next, order), next.in; number++) {
        *line = next.line;
        if (number > 1 && compare(&last, &next, order) >= !order->is_unique) return number;
        remember(&last, &last_text, &next);
    }
    return 0;
}
