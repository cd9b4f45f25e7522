/* Printing column's tables, as text or as JSON. */
#include "text/column.h"

typedef struct {
    size_t width, least, widest;
    size_t usual; /* the widest cell that is not more than twice the mean */
    nc_span rest; /* what a wrapped cell has yet to print */
} layout;

static const nc_table *table;
static layout *layouts;
static size_t count, lines_printed;

/* Parents come before their children. */
static const nc_table_row *next_row(const nc_table_row *row) {
    if (row->child) return row->child;
    while (row && !row->sibling) row = row->parent;
    return row ? row->sibling : NULL;
}

/* A sequence that sets a colour takes no room. */
static size_t shown_width(nc_span text) {
    size_t width = nc_text_width(text.ptr, text.len);
    for (const char *at = text.ptr, *end = at + text.len; (at = nc_find_byte(at, end, '\033'));) {
        const char *start = ++at;
        if (at == end || *at != '[') continue;
        do at++;
        while (at < end && (nc_is_digit(*at) || *at == ';' || *at == ':'));
        if (at < end && *at == 'm') width -= (size_t)(at + 1 - start);
    }
    return width;
}

static size_t branch_width(const nc_table_row *row, const nc_table_column *column) {
    size_t width = 0;
    while ((column->flags & NC_COLUMN_TREE) && (row = row->parent)) width += 2;
    return width;
}

static size_t cell_width(const nc_table_row *row, const nc_table_column *column) {
    nc_span cell = nc_table_cell(row, column);
    return branch_width(row, column) + shown_width(cell);
}

static layout measure(const nc_table_column *column) {
    layout l = {.least = column->name ? NC_MAX(nc_text_width(column->name, strlen(column->name)), 1) : 1};
    uint64_t sum = 0, rows = 0;
    for (const nc_table_row *row = table->first; row; row = next_row(row), rows++) {
        size_t width = cell_width(row, column);
        l.widest = NC_MAX(l.widest, width);
        sum += width;
    }
    if (!l.widest && !column->name) l.least = 0;
    l.width = l.usual = NC_MAX(l.widest, l.least);
    if (!(column->flags & NC_COLUMN_NO_EXTREME) || !rows || sum < rows) return l;
    l.usual = l.least;
    for (const nc_table_row *row = table->first; row; row = next_row(row))
        if (cell_width(row, column) <= sum / rows * 2) l.usual = NC_MAX(l.usual, cell_width(row, column));
    return l;
}

/* A table that is too wide first gives up the room for its extreme cells, and then narrows what may be cut. */
static void fit(void) {
    size_t gaps = (count - 1) * nc_text_width(table->gap, strlen(table->gap)), total = gaps, least = gaps;
    for (size_t i = 0; i < count; i++) total += layouts[i].width, least += layouts[i].least;
    if (total <= table->width) return;
    for (size_t i = 0; i < count && least > table->width; i++, least--) layouts[i].least -= layouts[i].least > 0;
    for (size_t i = 0; i < count; i++)
        total -= layouts[i].width - layouts[i].usual, layouts[i].width = layouts[i].usual;
    for (layout *l = layouts; l < layouts + count && total < table->width; l++) {
        size_t more = l->widest > l->width ? NC_MIN(l->widest - l->width, table->width - total) : 0;
        l->width += more, total += more;
    }
    for (size_t before = 0; total != before;) {
        before = total;
        for (size_t i = 0; i < count && total > table->width; i++)
            if ((table->columns.items[i].flags & (NC_COLUMN_TRUNCATE | NC_COLUMN_WRAP)) &&
                layouts[i].width > NC_MAX(layouts[i].least, 1))
                layouts[i].width--, total--;
    }
}

/* The longest start that fits, but at least one character. */
static nc_span fitting_start(nc_span text, size_t width) {
    const char *at = text.ptr, *end = at + text.len;
    for (size_t used = 0, len; at < end; at += len) {
        uint32_t character;
        len = nc_decode_char(&character, at, end);
        if ((used += nc_text_width(at, len)) > width && at > text.ptr) break;
    }
    return nc_span_between(text.ptr, at);
}

static void put_branches(const nc_table_row *row, bool is_first_line) {
    NC_LIST(const char *) parts = {0};
    for (; row->parent; row = row->parent, is_first_line = false)
        NC_APPEND(parts, is_first_line ? (row->sibling ? "├─" : "└─") : row->sibling ? "│ " : "  ");
    while (parts.count) nc_puts(parts.items[--parts.count]);
    free((void *)parts.items);
}

static void end_line(void) { nc_putc('\n'), lines_printed++; }

/* `used` columns of the cell are already filled. */
static void put_cell(size_t index, size_t used) {
    layout *l = &layouts[index];
    unsigned flags = table->columns.items[index].flags;
    nc_span text = l->rest;
    if (flags & (NC_COLUMN_TRUNCATE | NC_COLUMN_WRAP)) text = fitting_start(text, l->width - NC_MIN(used, l->width));
    l->rest = (nc_span){text.ptr + text.len, flags & NC_COLUMN_TRUNCATE ? 0 : l->rest.len - text.len};
    used += shown_width(text);
    size_t spaces = l->width - NC_MIN(used, l->width);
    if ((flags & NC_COLUMN_RIGHT) && text.len) nc_put_repeated(' ', spaces), spaces = 0;
    nc_put_span(text);
    if (index + 1 == count) return;
    nc_put_repeated(' ', spaces);
    if (used <= l->width || (flags & NC_COLUMN_TRUNCATE)) {
        nc_puts(table->gap);
        return;
    }
    end_line();
    for (size_t i = 0; i <= index; i++) nc_put_repeated(' ', layouts[i].width), nc_puts(table->gap);
}

/* A null row is the heading. */
static void print_row(const nc_table_row *row) {
    const nc_table_column *columns = table->columns.items;
    for (size_t i = 0; i < count; i++)
        layouts[i].rest = row ? nc_table_cell(row, &columns[i]) : nc_span_of(columns[i].name ? columns[i].name : "");
    for (bool is_first = true, has_more = true; has_more; is_first = false) {
        has_more = false;
        for (size_t i = 0; i < count; i++) {
            size_t used = row ? branch_width(row, &columns[i]) : 0;
            if (used) put_branches(row, is_first);
            put_cell(i, used);
            has_more |= layouts[i].rest.len > 0;
        }
        end_line();
    }
}

void nc_table_print(const nc_table *printed) {
    table = printed;
    count = table->columns.count;
    layouts = nc_allocate(count, sizeof *layouts);
    for (size_t i = 0; i < count; i++) layouts[i] = measure(&table->columns.items[i]);
    if (count) fit();
    size_t next_heading = 0;
    for (const nc_table_row *row = table->first; row; row = next_row(row)) {
        if (table->has_heading && lines_printed >= next_heading) {
            print_row(NULL);
            next_heading = table->page_height ? lines_printed + table->page_height : SIZE_MAX;
        }
        print_row(row);
    }
}

static void put_json_string(nc_span text, bool lowers) {
    nc_putc('"');
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '"' || c == '\\' || (c >= '\b' && c <= '\r' && c != '\v'))
            nc_putc('\\'), nc_putc(c > '\r' ? c : "btn_fr"[c - '\b']);
        else if ((unsigned char)c < ' ')
            nc_printf("\\u%04x", c);
        else
            nc_putc(lowers && nc_is_letter(c) ? (char)(c | 32) : c);
    }
    nc_putc('"');
}

static void put_json_line(size_t depth, const char *text) {
    nc_putc('\n'), nc_put_repeated(' ', depth * 3), nc_puts(text);
}

static void put_json_name(size_t depth, const char *name) {
    put_json_line(depth, "");
    put_json_string(nc_span_of(name), true);
    nc_puts(": ");
}

static void put_json_cells(const nc_table_row *row, size_t depth) {
    for (size_t i = 0; i < table->columns.count; i++) {
        nc_span cell = nc_table_cell(row, &table->columns.items[i]);
        if (i) nc_putc(',');
        put_json_name(depth, table->columns.items[i].name);
        cell.len ? put_json_string(cell, false) : nc_puts("null");
    }
}

void nc_table_print_json(const nc_table *printed) {
    table = printed;
    nc_putc('{');
    put_json_name(1, table->name);
    nc_putc('[');
    size_t depth = 2;
    put_json_line(depth, "{");
    for (const nc_table_row *row = table->first; row; row = next_row(row)) {
        put_json_cells(row, depth + 1);
        if (row->child) {
            nc_putc(',');
            put_json_line(depth + 1, "\"children\": [");
            put_json_line(depth += 2, "{");
            continue;
        }
        const nc_table_row *ended = row;
        for (; ended && !ended->sibling; ended = ended->parent, depth -= 2)
            put_json_line(depth, "}"), put_json_line(depth - 1, "]");
        put_json_line(depth, ended ? "},{" : "}");
    }
    nc_putc('\n');
}
