/* column: a list in columns, or a table. */
#include <strings.h>

#include "text/column.h"

static const nc_option options[] = {{'c', "columns", NC_VALUE},
                                    {'x', "fillrows"},
                                    {'J', "json"},
                                    {'L', "keep-empty-lines"},
                                    {'o', "output-separator", NC_VALUE},
                                    {'c', "output-width", NC_VALUE},
                                    {'s', "separator", NC_VALUE},
                                    {'t', "table"},
                                    {'N', "table-columns", NC_VALUE},
                                    {'l', "table-columns-limit", NC_VALUE},
                                    {'H', "table-hide", NC_VALUE},
                                    {'n', "table-name", NC_VALUE},
                                    {'E', "table-noextreme", NC_VALUE},
                                    {'d', "table-noheadings"},
                                    {'O', "table-order", NC_VALUE},
                                    {'R', "table-right", NC_VALUE},
                                    {'T', "table-truncate", NC_VALUE},
                                    {'W', "table-wrap", NC_VALUE},
                                    {'L', "table-empty-lines"},
                                    {'e', "table-header-repeat"},
                                    {'r', "tree", NC_VALUE},
                                    {'i', "tree-id", NC_VALUE},
                                    {'p', "tree-parent", NC_VALUE},
                                    {'h'},
                                    {'V'},
                                    {0}};

/* Each option's value by its letter, and "" for one that takes none. */
static char *given[128];
static NC_LIST(nc_span) lines;
static NC_LIST(nc_table_row) rows;
static nc_table table;

/* A byte that is no character is shown as \xNN. */
static nc_span valid_copy(nc_span text) {
    if (nc_is_utf8(text.ptr, text.len)) return (nc_span){nc_duplicate(text.ptr, text.len), text.len};
    nc_buffer copy = {0};
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        uint32_t c;
        at += nc_decode_char(&c, at, end);
        c >= NC_BAD_BYTE ? nc_buffer_addf(&copy, "\\x%02x", c - NC_BAD_BYTE) : nc_buffer_add_char(&copy, c);
    }
    return nc_buffer_span(&copy);
}

static void read_lines(nc_reader *in) {
    for (nc_span line; nc_read_line(in, &line, '\n');) {
        size_t spaces = 0;
        while (spaces < line.len && nc_is_space(line.ptr[spaces])) spaces++;
        if (spaces < line.len || given['L']) NC_APPEND(lines, valid_copy(spaces < line.len ? line : (nc_span){""}));
    }
}

static void print_list(void) {
    size_t widest = 0;
    for (size_t i = 0; i < lines.count; i++)
        widest = NC_MAX(widest, nc_text_width(lines.items[i].ptr, lines.items[i].len));
    size_t pitch = (widest | 7) + 1, across = NC_MAX(table.width / pitch, 1),
           down = (lines.count + across - 1) / across;
    for (size_t row = 0; row < down; row++, nc_putc('\n')) {
        size_t reached = 0;
        for (size_t column = 0, i; column < across; column++) {
            if ((i = given['x'] ? row * across + column : column * down + row) >= lines.count) break;
            for (; reached < column * pitch; reached = (reached | 7) + 1) nc_putc('\t');
            nc_put_span(lines.items[i]);
            reached += nc_text_width(lines.items[i].ptr, lines.items[i].len);
        }
    }
}

/* Returns the first separator, or the end, and its length. */
static const char *find_separator(size_t *len, const char *at, const char *end) {
    const char *separators = given['s'] ? given['s'] : " \t";
    for (size_t all = strlen(separators); at < end; at += *len) {
        uint32_t character;
        *len = nc_decode_char(&character, at, end);
        if (*len == 1 ? memchr(separators, *at, all) : memmem(separators, all, at, *len)) return at;
    }
    *len = 0;
    return end;
}

/* Only the default separators count as one when they come together. */
static void add_row(nc_span line, size_t most_cells) {
    nc_table_row row = {0};
    size_t len = line.len;
    for (const char *at = line.ptr, *end = at + line.len, *stop; len; at = stop + len) {
        stop = find_separator(&len, at, end);
        if (stop == at && !given['s']) continue;
        if (row.cells.count + 1 == most_cells) stop = end, len = 0;
        NC_APPEND(row.cells, nc_span_between(at, stop));
    }
    while (table.columns.count < row.cells.count) {
        if (given['J'])
            nc_die("line %zu: for JSON the name of the column %zu is required", rows.count + 1,
                   table.columns.count + 1);
        size_t field = table.columns.count;
        NC_APPEND(table.columns, (nc_table_column){NULL, field});
    }
    NC_APPEND(rows, row);
}

/* By name or number. A number that is too large gives NULL. */
static nc_table_column *find_column(const char *word) {
    const char *end = word;
    uint64_t number = nc_take_number(&end);
    if (end > word && !*end) return number && number <= table.columns.count ? &table.columns.items[number - 1] : NULL;
    for (size_t i = 0; i < table.columns.count; i++)
        if (table.columns.items[i].name && strcasecmp(table.columns.items[i].name, word) == 0)
            return &table.columns.items[i];
    nc_die("undefined column name '%s'", word);
}

/* In a list, 0 is every column and - is those with no name. */
static void mark_columns(char *list, unsigned flag) {
    for (char *word; (word = strsep(&list, ","));) {
        bool is_all = nc_equal(word, "0"), is_unnamed = nc_equal(word, "-");
        nc_table_column *named = is_unnamed || !*word ? NULL : find_column(word);
        if (named) named->flags |= flag;
        for (size_t i = 0; i < table.columns.count; i++)
            if (is_all || (is_unnamed && !table.columns.items[i].name)) table.columns.items[i].flags |= flag;
    }
}

static bool is_within(const nc_table_row *row, const nc_table_row *ancestor) {
    while (row && row != ancestor) row = row->parent;
    return row != NULL;
}

static void find_parents(void) {
    nc_table_column *tree = find_column(given['r']), *id = find_column(given['i']), *parent = find_column(given['p']);
    if (!tree || !id || !parent) return;
    tree->flags |= NC_COLUMN_TREE;
    for (nc_table_row *row = rows.items; row < rows.items + rows.count; row++) {
        nc_span name = nc_table_cell(row, id);
        for (nc_table_row *child = rows.items; name.len && child < rows.items + rows.count; child++)
            if (nc_span_compare(name, nc_table_cell(child, parent)) == 0 && !is_within(row, child)) child->parent = row;
    }
}

static void link_rows(void) {
    for (size_t i = rows.count; i--;) {
        nc_table_row *row = &rows.items[i], **first = row->parent ? &row->parent->child : &table.first;
        row->sibling = *first;
        *first = row;
    }
}

/* Those that -O names come first, and the hidden ones go. */
static void arrange_columns(void) {
    __typeof__(table.columns) shown = {0};
    size_t next = 0;
    for (char *word; (word = strsep(&given['O'], ",")) || next < table.columns.count;) {
        nc_table_column *column = word ? find_column(word) : &table.columns.items[next++];
        if (!column || (column->flags & NC_COLUMN_HIDDEN)) continue;
        NC_APPEND(shown, *column);
        column->flags |= NC_COLUMN_HIDDEN;
    }
    table.columns = shown;
}

static size_t size_from(const char *text, size_t fallback, const char *what) {
    int64_t size;
    if (!text) return fallback;
    if (nc_parse_integer(&size, text) && size >= !what && size <= UINT32_MAX) return (size_t)size;
    if (what) nc_die("invalid %s argument: '%s'", what, text);
    return fallback;
}

static void print_table(void) {
    size_t most_cells = size_from(given['l'], SIZE_MAX, "columns limit"), named = 0;
    if (!most_cells) nc_die("columns limit must be greater than zero");
    table.has_heading = given['N'] && !given['d'];
    table.page_height = given['e'] ? size_from(getenv("LINES"), 24, NULL) : 0;
    for (char *name; (name = strsep(&given['N'], ","));)
        if (*name) NC_APPEND(table.columns, (nc_table_column){name, named++});
    for (size_t i = 0; i < lines.count; i++) add_row(lines.items[i], most_cells);
    if (!rows.count || !table.columns.count) return;
    for (int i = 0; i < 5; i++) mark_columns(given[(int)"HRTWE"[i]], 1U << i);
    for (size_t i = table.columns.count; !given['E'] && i--;)
        if (!((table.columns.items[i].flags |= NC_COLUMN_NO_EXTREME) & NC_COLUMN_HIDDEN)) break;
    if (given['r']) find_parents();
    link_rows();
    arrange_columns();
    (given['J'] ? nc_table_print_json : nc_table_print)(&table);
}

static int column_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        given[option & 0x7F] = args->value ? args->value : "";
        if (option == 'h' || option == 'V') nc_serve_help(option == 'h' ? "--help" : "--version");
    }
    bool is_table = given['t'] || given['J'] || given['r'];
    if (given['x'] && (given['t'] || given['J']))
        nc_die("mutually exclusive arguments: %s --fillrows", given['J'] ? "--json" : "--table");
    if (given['r'] && (!given['i'] || !given['p']))
        nc_die("options --tree-id and --tree-parent are required for tree formatting");
    for (const char *letter = "OnWHTERN"; *letter && !is_table; letter++)
        if (given[(int)*letter]) nc_die("option --table required for all --table-*");
    if (given['J'] && !given['N']) nc_die("option --table-columns required for --json");
    table.width = size_from(given['c'], size_from(getenv("COLUMNS"), 80, NULL), "columns");
    table.name = given['n'] ? given['n'] : "table";
    table.gap = given['o'] ? given['o'] : "  ";
    nc_each_input(args, read_lines);
    (is_table ? print_table : print_list)();
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [FILE]...\n"
    "Arrange lines in columns or, with -t, line up their fields. A LIST has names or numbers of columns.\n"
    "  -c, --output-width=N           80 or $COLUMNS if not given\n"
    "  -x, --fillrows                 fill rows before columns\n"
    "  -L, --keep-empty-lines\n"
    "  -t, --table\n"
    "  -s, --separator=CHARACTERS     what parts fields, in place of blanks\n"
    "  -o, --output-separator=TEXT    what parts columns, in place of two spaces\n"
    "  -N, --table-columns=NAMES      name the columns, and print a heading\n"
    "  -d, --table-noheadings\n"
    "  -e, --table-header-repeat      print the heading on each page\n"
    "  -l, --table-columns-limit=N    the Nth column takes the rest of the line\n"
    "  -O, --table-order=LIST         put these first\n"
    "  -H, --table-hide=LIST\n"
    "  -R, --table-right=LIST         align these on the right\n"
    "  -T, --table-truncate=LIST      cut these if the table is too wide\n"
    "  -W, --table-wrap=LIST          or wrap these\n"
    "  -E, --table-noextreme=LIST     or let unusually long cells of these run over\n"
    "  -J, --json                     print JSON; it needs -N\n"
    "  -n, --table-name=NAME          the key of the rows in JSON\n"
    "  -r, --tree=COLUMN              draw a tree in this column\n"
    "  -i, --tree-id=COLUMN, -p, --tree-parent=COLUMN  what links a row to its parent\n";

NC_COMMAND("column", column_main, options, usage);
