/* column's tables, laid out as util-linux 2.38 does. */
#ifndef NC_TEXT_COLUMN_H
#define NC_TEXT_COLUMN_H

#include "text/text.h"

enum {
    NC_COLUMN_HIDDEN = 1,
    NC_COLUMN_RIGHT = 2,
    NC_COLUMN_TRUNCATE = 4,
    NC_COLUMN_WRAP = 8,
    NC_COLUMN_NO_EXTREME = 16,
    NC_COLUMN_TREE = 32
};

typedef struct {
    const char *name; /* or NULL */
    size_t field;     /* of each row */
    unsigned flags;
} nc_table_column;

typedef struct nc_table_row {
    NC_LIST(nc_span) cells;
    struct nc_table_row *parent, *child, *sibling; /* the first child, and the next sibling */
} nc_table_row;

/* By the time it is printed, it has no hidden columns, and `first` leads to every row. */
typedef struct {
    NC_LIST(nc_table_column) columns;
    nc_table_row *first;
    const char *name, *gap;
    size_t width, page_height; /* a height of 0 prints the heading once */
    bool has_heading;
} nc_table;

static inline nc_span nc_table_cell(const nc_table_row *row, const nc_table_column *column) {
    return column->field < row->cells.count ? row->cells.items[column->field] : (nc_span){"", 0};
}

void nc_table_print(const nc_table *table);
void nc_table_print_json(const nc_table *table);

#endif
