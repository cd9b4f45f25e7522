/* diff --side-by-side. */
#include "compare/diff.h"

enum { GUTTER = 3 };

static int half_width, right_start;

static void lay_out(void) {
    int unit = nc_diff.expands_tabs ? 1 : nc_diff.tab_size, width = nc_diff.width;
    int middle = (width + unit + GUTTER) / 2 / unit * unit;
    half_width = NC_MAX(0, NC_MIN(middle - GUTTER, width - middle));
    right_start = half_width ? middle : width;
}

static int next_tab_stop(int column) { return column + nc_diff.tab_size - column % nc_diff.tab_size; }

static int move_to(int column, int target) {
    for (; !nc_diff.expands_tabs && next_tab_stop(column) <= target; column = next_tab_stop(column)) nc_putc('\t');
    if (column < target) nc_put_repeated(' ', (size_t)(target - column));
    return target;
}

/* `wanted` is where the line has got to, and `reached` where the output has. They part once the line is cut. */
typedef struct {
    int wanted, reached;
} position;

static void put_tab(position *p) {
    int stop = next_tab_stop(p->wanted);
    if (p->wanted == p->reached && nc_diff.expands_tabs) p->reached = move_to(p->reached, NC_MIN(stop, half_width));
    if (p->wanted == p->reached && !nc_diff.expands_tabs && stop < half_width) p->reached = stop, nc_putc('\t');
    p->wanted = stop;
}

static void put_backspace(position *p) {
    if (!p->wanted || --p->wanted >= half_width) return;
    bool goes_back = p->reached > p->wanted;
    nc_put_repeated(goes_back ? '\b' : ' ', goes_back ? 1 : (size_t)(p->wanted - p->reached));
    p->reached = p->wanted;
}

/* Returns the columns that it used. */
static int put_half(nc_span line, int indent) {
    position p = {0};
    for (const char *at = line.ptr, *end = at + nc_without_newline(line).len, *next; at < end; at = next) {
        uint32_t c;
        next = at + nc_decode_char(&c, at, end);
        if (c == '\t') {
            put_tab(&p);
        } else if (c == '\b') {
            put_backspace(&p);
        } else if (c == '\r') {
            nc_putc('\r'), move_to(0, indent);
            p = (position){0};
        } else if (c >= NC_BAD_BYTE || !c || c == '\f' || c == '\v') {
            if (p.wanted < half_width) nc_putc(*at);
        } else if ((p.wanted += NC_MAX(nc_char_width(c), 0)) <= half_width) {
            p.reached = p.wanted;
            nc_put(at, (size_t)(next - at));
        }
    }
    return p.reached;
}

static void put_row(const nc_span *left, char mark, const nc_span *right) {
    bool left_ends = left && nc_has_newline(*left), right_ends = right && nc_has_newline(*right);
    nc_diff_use_ink(mark == '<' ? DIFF_INK_OLD : mark == '>' ? DIFF_INK_NEW : DIFF_INK_NONE);
    int column = left ? put_half(*left, 0) : 0;
    if (mark != ' ') {
        column = move_to(column, (half_width + right_start - 1) / 2) + 1;
        nc_putc(mark != '|' || left_ends == right_ends ? mark : left_ends ? '/' : '\\');
    }
    if (right && right->ptr[0] != '\n') put_half(*right, move_to(column, right_start));
    if (left_ends || right_ends) nc_putc('\n');
    nc_diff_use_ink(DIFF_INK_NONE);
}

/* `marks` are for rows with both lines, the left alone and the right alone. */
static void put_rows(const diff_file files[2], const int start[2], const int end[2], const char *marks) {
    for (int x = start[0], y = start[1]; x < end[0] || y < end[1]; x++, y++) {
        const nc_span *left = x < end[0] ? &files[0].content.lines[x] : NULL;
        const nc_span *right = y < end[1] ? &files[1].content.lines[y] : NULL;
        put_row(left, marks[!left ? 2 : !right], right);
    }
}

static void put_common(const diff_file files[2], const int start[2], const int end[2]) {
    if (!nc_diff.hides_common) put_rows(files, start, (int[]){end[0], nc_diff.is_left_only ? 0 : end[1]}, " ()");
}

void nc_diff_print_columns(const diff_file files[2], const diff_changes *changes) {
    const int *done = (int[]){0, 0};
    lay_out();
    for (size_t i = 0; i < changes->count; i++) {
        const diff_change *change = &changes->items[i];
        if (change->is_ignored) continue;
        put_common(files, done, change->start);
        put_rows(files, change->start, change->end, "|<>");
        done = change->end;
    }
    put_common(files, done, (int[]){files[0].content.count, files[1].content.count});
}
