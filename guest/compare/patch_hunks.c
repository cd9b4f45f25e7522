/* Finding where a hunk belongs, applying it, and writing it out again if it belongs nowhere. */
#include <ctype.h>

#include "compare/patch.h"

/* Context lines at the start (step 1) or the end (step -1) of a hunk. */
static int edge_context(const patch_hunk *hunk, int step) {
    int least = INT32_MAX;
    for (const patch_side *side = hunk->sides; side < hunk->sides + 2; side++) {
        int count = (int)side->lines.count, run = 0;
        while (run < count && side->lines.items[step > 0 ? run : count - 1 - run].is_context) run++;
        least = NC_MIN(least, run);
    }
    return least;
}

int nc_patch_context(const patch_hunk *hunk) { return NC_MAX(edge_context(hunk, 1), edge_context(hunk, -1)); }

static bool skip_blanks(nc_span *text) {
    size_t before = text->len;
    while (text->len && isblank((unsigned char)*text->ptr)) text->ptr++, text->len--;
    return text->len < before;
}

static bool is_similar(nc_span a, nc_span b) {
    for (a = nc_without_newline(a), b = nc_without_newline(b);; a.ptr++, a.len--, b.ptr++, b.len--) {
        bool gaps_agree = skip_blanks(&a) == skip_blanks(&b);
        if (!a.len || !b.len) return a.len == b.len;
        if (!gaps_agree || *a.ptr != *b.ptr) return false;
    }
}

/* `head` and `tail` are the lines at each end that need not match. */
static bool fits(const patch_target *t, const patch_side *side, int where, int head, int tail) {
    int end = (int)side->lines.count - tail;
    if (where < 1 || where - 1 + end > t->input.count) return false;
    for (int i = head; i < end; i++)
        if (!(t->ignores_space ? is_similar : nc_same_text)(t->input.lines[where - 1 + i], side->lines.items[i].text))
            return false;
    return true;
}

static int search_outwards(const patch_target *t, const patch_side *side, int guess, int earliest, int head, int tail) {
    int latest = t->input.count - ((int)side->lines.count - tail) + 1;
    for (int step = NC_MAX(0, guess - latest); guess + step <= latest || guess - step >= earliest; step++) {
        if (guess + step <= latest && fits(t, side, guess + step, head, tail)) return guess + step;
        if (step && guess - step >= earliest && fits(t, side, guess - step, head, tail)) return guess - step;
    }
    return 0;
}

/* A hunk with less context at one end than at the other was cut short by that end of the file, and fits only there
 * until the fuzz makes up the difference. */
int nc_patch_locate(patch_target *t, const patch_hunk *hunk, int fuzz) {
    const patch_side *side = &hunk->sides[t->from];
    int count = (int)side->lines.count, guess = side->first + t->offset, where;
    if (!count) return NC_MAX(guess, 0);
    int leading = edge_context(hunk, 1), context = nc_patch_context(hunk);
    int head = fuzz + leading - context, tail = fuzz + edge_context(hunk, -1) - context;
    int earliest = t->consumed + 1;
    if (head < 0 && side->first <= 1) {
        where =
            t->consumed <= leading && (tail >= 0 || count == t->input.count) && fits(t, side, 1, 0, NC_MAX(tail, 0));
    } else if (tail < 0) {
        where = t->input.count - count + 1;
        if (where < earliest || !fits(t, side, where, NC_MAX(head, 0), 0)) where = 0;
    } else {
        where = search_outwards(t, side, guess, earliest, NC_MAX(head, 0), tail);
    }
    if (where) t->offset += where - guess;
    return where;
}

static void emit(patch_target *t, nc_span line) {
    if (t->output.len && t->output.ptr[t->output.len - 1] != '\n') nc_buffer_addc(&t->output, '\n');
    nc_buffer_add(&t->output, line.ptr, line.len);
}

static void copy_until(patch_target *t, int count) {
    for (; t->consumed < NC_MIN(count, t->input.count); t->consumed++) emit(t, t->input.lines[t->consumed]);
}

static bool is_change(const patch_side *side, size_t at) {
    return at < side->lines.count && !side->lines.items[at].is_context;
}

/* Context comes from the file, not from the hunk, since it may have matched only loosely. */
bool nc_patch_apply(patch_target *t, const patch_hunk *hunk, int where) {
    const patch_side *old = &hunk->sides[t->from], *new = &hunk->sides[!t->from];
    if (t->consumed > where - 1 + edge_context(hunk, 1)) return false;
    for (size_t x = 0, y = 0; x < old->lines.count || y < new->lines.count; x++, y++) {
        if (is_change(old, x) || is_change(new, y)) copy_until(t, where - 1 + (int)x);
        for (; is_change(old, x); x++) t->consumed++;
        for (; is_change(new, y); y++) emit(t, new->lines.items[y].text);
    }
    t->growth += (int)new->lines.count - (int)old->lines.count;
    return true;
}

void nc_patch_finish(patch_target *t) { copy_until(t, t->input.count); }

static void add_marked(nc_buffer *out, const char *mark, nc_span text) {
    nc_buffer_adds(out, mark);
    nc_buffer_add(out, text.ptr, text.len);
    if (!nc_has_newline(text)) nc_buffer_adds(out, "\n\\ No newline at end of file\n");
}

static void add_unified(nc_buffer *out, const patch_side *sides[2], nc_span function, int shift) {
    for (int i = 0; i < 2; i++) {
        size_t count = sides[i]->lines.count;
        nc_buffer_addf(out, "%s%d", i ? " +" : "@@ -", sides[i]->first + shift - !count);
        if (count != 1) nc_buffer_addf(out, ",%zu", count);
    }
    nc_buffer_addf(out, " @@%.*s\n", (int)function.len, function.len ? function.ptr : "");
    for (size_t x = 0, y = 0; x < sides[0]->lines.count || y < sides[1]->lines.count; x++, y++) {
        while (is_change(sides[0], x)) add_marked(out, "-", sides[0]->lines.items[x++].text);
        while (is_change(sides[1], y)) add_marked(out, "+", sides[1]->lines.items[y++].text);
        if (x < sides[0]->lines.count) add_marked(out, " ", sides[0]->lines.items[x].text);
    }
}

static void add_context_side(nc_buffer *out, const patch_side *sides[2], int which, int shift, bool is_old_style) {
    const patch_side *side = sides[which], *other = sides[!which];
    int count = (int)side->lines.count, first = side->first + shift;
    nc_buffer_addf(out, "%s %d", which ? "---" : "***", count ? first : 0);
    if (count > 1) nc_buffer_addf(out, ",%d", first + count - 1);
    nc_buffer_adds(out, is_old_style ? which ? " -----\n" : "\n" : which ? " ----\n" : " ****\n");
    for (size_t x = 0, y = 0; x < side->lines.count; x++, y++) {
        const char *mark = is_change(other, y) && !is_old_style ? "! " : which ? "+ " : "- ";
        while (is_change(other, y)) y++;
        while (is_change(side, x)) add_marked(out, mark, side->lines.items[x++].text);
        if (x < side->lines.count) add_marked(out, "  ", side->lines.items[x].text);
    }
}

void nc_patch_add_reject(nc_buffer *out, const patch_target *t, const patch_hunk *hunk, patch_format format) {
    const patch_side *sides[2] = {&hunk->sides[t->from], &hunk->sides[!t->from]};
    if (format == PATCH_UNIFIED) return add_unified(out, sides, hunk->function, t->growth);
    nc_buffer_addf(out, "***************%.*s\n", (int)hunk->function.len, hunk->function.len ? hunk->function.ptr : "");
    for (int which = 0; which < 2; which++) add_context_side(out, sides, which, t->growth, format == PATCH_NORMAL);
}
