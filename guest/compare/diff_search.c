/* Which lines change. Many answers are equally short, and people compare ours with GNU diff's, so the rules for lines
 * that are left out of the search, for ties and for where a run of changes comes to rest all give what it gives. */
#include <limits.h>

#include "compare/diff.h"

/* Before the search */

/* A lone line is in one file only, so it must change. A frequent one, such as a blank line, would match by accident. */
enum { KEPT, LONE, FREQUENT };

static int rough_square_root(int number) {
    int root = 1;
    while (number >>= 2) root *= 2;
    return root;
}

/* Keeps frequent lines near an edge of a run: until three lone lines in a row, or one that is eight lines in. */
static void keep_edge(char *edge, int step, int length) {
    for (int depth = 0, streak = 0; depth < length && streak < 3; depth++, edge += step) {
        if (*edge == LONE && depth >= 8) return;
        streak = *edge == LONE ? streak + 1 : 0;
        if (*edge == FREQUENT) *edge = KEPT;
    }
}

/* A run begins and ends with a lone line. Its frequent lines stay out only where they are few and far between. */
static void settle_run(char *run, int length) {
    int frequent = 0;
    for (int i = 0; i < length; i++) frequent += run[i] == FREQUENT;
    int longest = frequent * 4 > length ? 0 : rough_square_root(length / 4);
    for (int i = 0; i < length; i++) {
        int streak = 0;
        while (run[i + streak] == FREQUENT) streak++;
        if (streak > longest) memset(run + i, KEPT, (size_t)streak);
        i += streak;
    }
    keep_edge(run, 1, length);
    keep_edge(run + length - 1, -1, length);
}

static char *classify(const diff_sequence *side, const diff_sequence *other, int id_count) {
    char *kinds = nc_allocate(side->count + 1, 1);
    if (nc_diff.is_minimal) return kinds;
    int *matches = nc_allocate(id_count, sizeof *matches), many = 5 * rough_square_root(side->count / 64);
    for (int i = 0; i < other->count; i++) matches[other->ids[i]]++;
    for (int i = 0; i < side->count; i++) {
        int count = matches[side->ids[i]];
        kinds[i] = !count ? LONE : count > many ? FREQUENT : KEPT;
    }
    free(matches);
    for (int i = 0; i < side->count;) {
        int end = i + 1;
        for (int j = end; kinds[i] == LONE && kinds[j] != KEPT; j++)
            if (kinds[j] == LONE) end = j + 1;
        if (kinds[i] == LONE) settle_run(kinds + i, end - i);
        if (kinds[i] == FREQUENT) kinds[i] = KEPT;
        i = end;
    }
    return kinds;
}

/* The search: Myers, "An O(ND) Difference Algorithm and Its Variations", in linear space. */

typedef struct {
    int *ids[2], *places[2]; /* of the lines that take part */
    bool *changed[2];
    int *ahead, *behind; /* by diagonal, x - y: the furthest x from the start, and from the end */
    int patience;
} search;

typedef struct {
    int x, y;
} point;

typedef struct {
    point from, to;
    bool must_be_shortest;
} box;

typedef struct {
    int low, high;
} diagonals;

/* Takes in one more diagonal each way, or steps back from a side of the box. `unreached` fences the range in. */
static diagonals widen(diagonals range, const box *b, int *furthest, int unreached) {
    range.low += range.low > b->from.x - b->to.y ? (furthest[range.low - 2] = unreached, -1) : 1;
    range.high += range.high < b->to.x - b->from.y ? (furthest[range.high + 2] = unreached, 1) : -1;
    return range;
}

static bool is_within(diagonals range, int k) { return range.low <= k && k <= range.high; }

static void cut(box halves[2], const box *b, point at, bool is_first_exact, bool is_second_exact) {
    halves[0] = (box){b->from, at, is_first_exact};
    halves[1] = (box){at, b->to, is_second_exact};
}

/* When the shortest answer would take too long, cuts at the point that has got furthest from its end. */
static void cut_at_best_guess(box halves[2], const search *s, const box *b, diagonals ahead, diagonals behind) {
    point front = {-1, 0}, back = {INT_MAX, 0};
    for (int k = ahead.high; k >= ahead.low; k -= 2) {
        int x = NC_MIN(NC_MIN(s->ahead[k], b->to.x), b->to.y + k);
        if (2 * x - k > front.x + front.y) front = (point){x, x - k};
    }
    for (int k = behind.high; k >= behind.low; k -= 2) {
        int x = NC_MAX(NC_MAX(s->behind[k], b->from.x), b->from.y + k);
        if (2 * x - k < back.x + back.y) back = (point){x, x - k};
    }
    bool leads = b->to.x + b->to.y - back.x - back.y < front.x + front.y - b->from.x - b->from.y;
    cut(halves, b, leads ? front : back, leads, !leads);
}

static void bisect(box halves[2], const search *s, const box *b) {
    const int *old = s->ids[0], *new = s->ids[1];
    const point from = b->from, to = b->to;
    int *const forward = s->ahead, *const backward = s->behind;
    diagonals ahead = {from.x - from.y, from.x - from.y}, behind = {to.x - to.y, to.x - to.y};
    bool meets_going_forward = (ahead.low - behind.low) & 1;
    forward[ahead.low] = from.x, backward[behind.low] = to.x;
    for (int cost = 0; b->must_be_shortest || cost < s->patience; cost++) {
        ahead = widen(ahead, b, forward, -1);
        for (int k = ahead.high; k >= ahead.low; k -= 2) {
            int x = NC_MAX(forward[k - 1] + 1, forward[k + 1]);
            while (x < to.x && x - k < to.y && old[x] == new[x - k]) x++;
            forward[k] = x;
            if (meets_going_forward && is_within(behind, k) && backward[k] <= x)
                return cut(halves, b, (point){x, x - k}, true, true);
        }
        behind = widen(behind, b, backward, INT_MAX);
        for (int k = behind.high; k >= behind.low; k -= 2) {
            int x = NC_MIN(backward[k - 1], backward[k + 1] - 1);
            while (x > from.x && x - k > from.y && old[x - 1] == new[x - k - 1]) x--;
            backward[k] = x;
            if (!meets_going_forward && is_within(ahead, k) && x <= forward[k])
                return cut(halves, b, (point){x, x - k}, true, true);
        }
    }
    cut_at_best_guess(halves, s, b, ahead, behind);
}

static void solve(const search *s, box whole) {
    const int *old = s->ids[0], *new = s->ids[1];
    NC_LIST(box) waiting = {0};
    NC_APPEND(waiting, whole);
    while (waiting.count) {
        box b = waiting.items[--waiting.count], halves[2];
        while (b.from.x < b.to.x && b.from.y < b.to.y && old[b.from.x] == new[b.from.y]) b.from.x++, b.from.y++;
        while (b.from.x < b.to.x && b.from.y < b.to.y && old[b.to.x - 1] == new[b.to.y - 1]) b.to.x--, b.to.y--;
        if (b.from.x == b.to.x || b.from.y == b.to.y) {
            for (int x = b.from.x; x < b.to.x; x++) s->changed[0][s->places[0][x]] = true;
            for (int y = b.from.y; y < b.to.y; y++) s->changed[1][s->places[1][y]] = true;
            continue;
        }
        bisect(halves, s, &b);
        NC_APPEND(waiting, halves[1]);
        NC_APPEND(waiting, halves[0]);
    }
    free(waiting.items);
}

/* After the search */

/* Changed lines between two unchanged ones. It may be empty, so the groups of the two files pair off. */
typedef struct {
    const diff_sequence *side;
    int start, end;
} group;

static void take_in_neighbours(group *g) {
    while (g->side->changed[g->start - 1]) g->start--;
    while (g->side->changed[g->end]) g->end++;
}

static void go_to_next(group *g) {
    g->start = ++g->end;
    take_in_neighbours(g);
}

static void go_to_previous(group *g) {
    g->end = --g->start;
    take_in_neighbours(g);
}

static bool slide_up(group *g, group *partner) {
    if (!g->start || g->side->ids[g->start - 1] != g->side->ids[g->end - 1]) return false;
    g->side->changed[--g->start] = true, g->side->changed[--g->end] = false;
    take_in_neighbours(g);
    go_to_previous(partner);
    return true;
}

static bool slide_down(group *g, group *partner) {
    if (g->end == g->side->count || g->side->ids[g->start] != g->side->ids[g->end]) return false;
    g->side->changed[g->start++] = false, g->side->changed[g->end++] = true;
    take_in_neighbours(g);
    go_to_next(partner);
    return true;
}

/* Joins a group with those that it can slide into. It rests as late as it can, but opposite a change if it can. */
static void settle_group(group *g, group *partner) {
    int size, opposite_end;
    do {
        size = g->end - g->start;
        while (slide_up(g, partner)) {
        }
        opposite_end = -1;
        do {
            if (partner->end > partner->start) opposite_end = g->end;
        } while (slide_down(g, partner));
    } while (size != g->end - g->start);
    while (opposite_end >= 0 && g->end > opposite_end) slide_up(g, partner);
}

static void settle_groups(const diff_sequence *side, const diff_sequence *other) {
    group g = {side}, partner = {other};
    take_in_neighbours(&g), take_in_neighbours(&partner);
    for (;; go_to_next(&g), go_to_next(&partner)) {
        if (g.end > g.start) settle_group(&g, &partner);
        if (g.end == side->count) return;
    }
}

/* Returns how many lines take part. */
static int choose_lines(search *s, const diff_sequence sides[2], int side, int id_count) {
    char *kinds = classify(&sides[side], &sides[!side], id_count);
    int count = 0;
    s->ids[side] = nc_allocate(sides[side].count + 1, 2 * sizeof(int));
    s->places[side] = s->ids[side] + sides[side].count;
    s->changed[side] = sides[side].changed;
    for (int i = 0; i < sides[side].count; i++) {
        s->changed[side][i] = kinds[i] != KEPT;
        if (kinds[i] == KEPT) s->ids[side][count] = sides[side].ids[i], s->places[side][count++] = i;
    }
    free(kinds);
    return count;
}

void nc_diff_search(const diff_sequence sides[2], int id_count) {
    search s;
    point end = {choose_lines(&s, sides, 0, id_count), choose_lines(&s, sides, 1, id_count)};
    int diagonal_count = end.x + end.y + 3, *furthest = nc_allocate(diagonal_count, 2 * sizeof(int));
    s.ahead = furthest + end.y + 1, s.behind = s.ahead + diagonal_count;
    s.patience = NC_MAX(4096, 2 * rough_square_root(diagonal_count));
    solve(&s, (box){{0, 0}, end, nc_diff.is_minimal});
    free(furthest), free(s.ids[0]), free(s.ids[1]);
    settle_groups(&sides[0], &sides[1]);
    settle_groups(&sides[1], &sides[0]);
}
