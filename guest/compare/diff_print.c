/* diff's normal, context, unified, ed and RCS output. */
#include <ctype.h>
#include <time.h>

#include "compare/diff.h"

enum { FUNCTION_NAME_MAX = 40 };

void nc_diff_use_ink(diff_ink ink) {
    static const char *const codes[] = {"31", "32", "1", "36", "0"};
    static diff_ink current = DIFF_INK_NONE;
    if (nc_diff.has_color && ink != current) nc_printf("\033[%sm", codes[ink]);
    current = ink;
}

void nc_diff_put_name(const char *name) {
    nc_buffer quoted = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        const char *controls = "\a\b\t\n\v\f\r\"\\", *control = strchr(controls, *at);
        if (control)
            nc_buffer_addf(&quoted, "\\%c", "abtnvfr\"\\"[control - controls]);
        else
            nc_buffer_addf(&quoted, *at < ' ' || *at > 127 ? "\\%03o" : "%c", *at);
    }
    bool is_plain = quoted.len == strlen(name) && !strchr(name, ' ');
    nc_printf(is_plain ? "%s" : "\"%s\"", nc_buffer_string(&quoted));
    free(quoted.ptr);
}

void nc_diff_put_text(nc_span line) {
    if (!nc_diff.expands_tabs) return nc_put(line.ptr, line.len);
    for (size_t i = 0, column = 0; i < line.len; i++) {
        char c = line.ptr[i];
        size_t width = c == '\t' ? nc_diff.tab_size - column % nc_diff.tab_size : !!isprint((unsigned char)c);
        if (c == '\b' && !column) continue;
        nc_put_repeated(c == '\t' ? ' ' : c, c == '\t' ? width : 1);
        column = c == '\r' ? 0 : c == '\b' ? column - 1 : column + width;
    }
}

static void put_line(char mark, nc_span line, diff_ink ink) {
    nc_diff_use_ink(ink);
    bool is_trimmed = nc_diff.trims_empty_lines && line.ptr[0] == '\n', is_unified = nc_diff.style == DIFF_UNIFIED;
    if (mark != ' ' || !(is_trimmed || (is_unified && nc_diff.has_initial_tab))) nc_putc(mark);
    if (!is_trimmed && (nc_diff.has_initial_tab || !is_unified)) nc_putc(nc_diff.has_initial_tab ? '\t' : ' ');
    nc_diff_put_text(nc_without_newline(line));
    nc_diff_use_ink(DIFF_INK_NONE);
    nc_puts(nc_has_newline(line) ? "\n" : "\n\\ No newline at end of file\n");
}

static void put_lines(char mark, const diff_file *file, int start, int end, diff_ink ink) {
    for (int i = start; i < end; i++) put_line(mark, file->content.lines[i], ink);
}

static bool touches(const diff_change *change, int side) { return change->end[side] > change->start[side]; }
static char action_of(const diff_change *change) { return !touches(change, 0) ? 'a' : touches(change, 1) ? 'c' : 'd'; }

static void put_range(const diff_change *range, int side) {
    if (range->end[side] - range->start[side] > 1) nc_put_number(range->start[side] + 1, 0), nc_putc(',');
    nc_put_number(range->end[side], 0);
}

static void end_heading(void) {
    nc_diff_use_ink(DIFF_INK_NONE);
    nc_putc('\n');
}

static void print_normal(const diff_file files[2], const diff_change *change) {
    nc_diff_use_ink(DIFF_INK_RANGE);
    put_range(change, 0), nc_putc(action_of(change)), put_range(change, 1);
    end_heading();
    put_lines('<', &files[0], change->start[0], change->end[0], DIFF_INK_OLD);
    if (action_of(change) == 'c') nc_puts("---\n");
    put_lines('>', &files[1], change->start[1], change->end[1], DIFF_INK_NEW);
}

static void print_ed(const diff_file files[2], const diff_change *change) {
    put_range(change, 0), nc_putc(action_of(change)), nc_putc('\n');
    for (int i = change->start[1]; i < change->end[1]; i++) {
        nc_span line = nc_without_newline(files[1].content.lines[i]);
        bool is_last = i + 1 == change->end[1];
        if (nc_same_text(line, nc_span_of("."))) {
            nc_puts(is_last ? "..\n.\ns/.//\n" : "..\n.\ns/.//\na\n");
        } else {
            nc_diff_put_text(line);
            nc_puts(is_last ? "\n.\n" : "\n");
        }
    }
}

static void print_rcs(const diff_file files[2], const diff_change *change) {
    if (touches(change, 0)) nc_printf("d%d %d\n", change->start[0] + 1, change->end[0] - change->start[0]);
    if (touches(change, 1)) nc_printf("a%d %d\n", change->end[0], change->end[1] - change->start[1]);
    for (int i = change->start[1]; i < change->end[1]; i++) nc_diff_put_text(files[1].content.lines[i]);
}

/* Changes that are near enough to be shown together, and the lines that are shown. */
typedef struct {
    const diff_change *first, *last;
    diff_change range;
    nc_span function;
} hunk;

static void print_header(const diff_file *file, int side) {
    nc_diff_use_ink(DIFF_INK_HEADER);
    nc_puts(nc_diff.style == DIFF_UNIFIED ? side ? "+++ " : "--- " : side ? "--- " : "*** ");
    if (nc_diff.labels[side]) {
        nc_puts(nc_diff.labels[side]);
    } else {
        char date[64], zone[16];
        const struct tm *time = localtime(&file->status.st_mtim.tv_sec);
        (void)strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", time);
        (void)strftime(zone, sizeof zone, "%z", time);
        nc_diff_put_name(file->name);
        nc_printf("\t%s.%09ld %s", date, file->status.st_mtim.tv_nsec, zone);
    }
    end_heading();
}

static void put_function(nc_span line) {
    if (!line.ptr) return;
    while (line.len && isspace((unsigned char)*line.ptr)) line.ptr++, line.len--;
    line.len = NC_MIN(line.len, FUNCTION_NAME_MAX);
    while (line.len && isspace((unsigned char)line.ptr[line.len - 1])) line.len--;
    nc_putc(' '), nc_put(line.ptr, line.len);
}

static void print_unified(const diff_file files[2], const hunk *h) {
    nc_diff_use_ink(DIFF_INK_RANGE);
    for (int side = 0; side < 2; side++) {
        int count = h->range.end[side] - h->range.start[side];
        nc_puts(side ? " +" : "@@ -"), nc_put_number(h->range.start[side] + (count > 0), 0);
        if (count != 1) nc_putc(','), nc_put_number(count, 0);
    }
    nc_puts(" @@");
    nc_diff_use_ink(DIFF_INK_NONE);
    put_function(h->function), nc_putc('\n');
    int at = h->range.start[0];
    for (const diff_change *change = h->first; change <= h->last; at = change++->end[0]) {
        put_lines(' ', &files[0], at, change->start[0], DIFF_INK_NONE);
        put_lines('-', &files[0], change->start[0], change->end[0], DIFF_INK_OLD);
        put_lines('+', &files[1], change->start[1], change->end[1], DIFF_INK_NEW);
    }
    put_lines(' ', &files[0], at, h->range.end[0], DIFF_INK_NONE);
}

static void print_context_side(const diff_file *file, const hunk *h, int side) {
    nc_diff_use_ink(DIFF_INK_RANGE);
    nc_puts(side ? "--- " : "*** "), put_range(&h->range, side), nc_puts(side ? " ----" : " ****");
    end_heading();
    bool has_changes = false;
    for (const diff_change *change = h->first; change <= h->last; change++) has_changes |= touches(change, side);
    if (!has_changes) return;
    diff_ink ink = side ? DIFF_INK_NEW : DIFF_INK_OLD;
    int at = h->range.start[side];
    for (const diff_change *change = h->first; change <= h->last; at = change++->end[side]) {
        put_lines(' ', file, at, change->start[side], ink);
        put_lines(touches(change, !side) ? '!' : "-+"[side], file, change->start[side], change->end[side], ink);
    }
    put_lines(' ', file, at, h->range.end[side], ink);
}

static void print_context(const diff_file files[2], const hunk *h) {
    nc_puts("***************"), put_function(h->function), nc_putc('\n');
    print_context_side(&files[0], h, 0);
    print_context_side(&files[1], h, 1);
}

/* Starts the hunk at `first`. Returns whether it has anything that is not ignored. */
static bool gather(hunk *h, const diff_file files[2], const diff_change *first, const diff_change *end) {
    int context = nc_diff.context;
    bool is_shown = !first->is_ignored;
    for (h->first = h->last = first; h->last + 1 < end; is_shown |= !(++h->last)->is_ignored) {
        const diff_change *next = h->last + 1;
        if (next->start[0] - h->last->end[0] >= (next->is_ignored ? context : 2 * context + 1)) break;
    }
    for (int side = 0; side < 2; side++) {
        h->range.start[side] = NC_MAX(first->start[side] - context, 0);
        h->range.end[side] = NC_MIN(h->last->end[side] + context, files[side].content.count);
    }
    return is_shown;
}

static void print_hunks(const diff_file files[2], const diff_changes *changes) {
    print_header(&files[0], 0), print_header(&files[1], 1);
    hunk h = {0};
    int searched = 0;
    for (const diff_change *next = changes->items, *end = next + changes->count; next < end; next = h.last + 1) {
        if (!gather(&h, files, next, end)) continue;
        for (const nc_span *lines = files[0].content.lines; searched < h.range.start[0]; searched++)
            if (nc_diff_matches(&nc_diff.functions, lines[searched])) h.function = lines[searched];
        (nc_diff.style == DIFF_UNIFIED ? print_unified : print_context)(files, &h);
    }
}

void nc_diff_print(const diff_file files[2], const diff_changes *changes) {
    diff_style style = nc_diff.style;
    if (style == DIFF_COLUMNS) return nc_diff_print_columns(files, changes);
    if (style == DIFF_MERGED) return nc_diff_print_merged(files, changes);
    if (style == DIFF_UNIFIED || style == DIFF_CONTEXT) return print_hunks(files, changes);
    for (size_t i = 0; i < changes->count; i++) {
        const diff_change *change = &changes->items[style == DIFF_ED ? changes->count - 1 - i : i];
        if (!change->is_ignored)
            (style == DIFF_ED ? print_ed : style == DIFF_RCS ? print_rcs : print_normal)(files, change);
    }
}
