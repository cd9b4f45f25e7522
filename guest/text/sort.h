/* sort turns each line's keys into bytes that order as the keys do. All else compares only bytes. */
#ifndef NC_TEXT_SORT_H
#define NC_TEXT_SORT_H

#include "text/text.h"

/* In the order of NC_KEY_LETTERS. */
enum {
    NC_KEY_DICTIONARY = 1 << 0,
    NC_KEY_FOLD = 1 << 1,
    NC_KEY_GENERAL = 1 << 2,
    NC_KEY_HUMAN = 1 << 3,
    NC_KEY_PRINTABLE = 1 << 4,
    NC_KEY_MONTH = 1 << 5,
    NC_KEY_NUMERIC = 1 << 6,
    NC_KEY_RANDOM = 1 << 7,
    NC_KEY_VERSION = 1 << 8,
    NC_KEY_REVERSE = 1 << 9,
    NC_KEY_START_BLANKS = 1 << 10,
    NC_KEY_END_BLANKS = 1 << 11
};
#define NC_KEY_LETTERS "dfghiMnRVrb"

/* Fields and the start count from 0. An end field of SIZE_MAX is the line's end, and an end byte of 0 the field's. */
typedef struct {
    size_t start_field, start_byte, end_field, end_byte;
    unsigned flags;
} nc_sort_key;

/* Lines go by their keys, and then by their own bytes or, if `is_stable`, as they came. With no keys, `is_stable` is
 * false. `is_descending` turns all of that round, and is never set with `is_stable`. */
typedef struct {
    NC_LIST(nc_sort_key) keys;
    int separator; /* or -1 for blanks */
    char terminator;
    bool is_stable, is_unique, is_descending;
    uint64_t salt;
} nc_sort_order;

/* Appends the line's keys. Those of one line are never a proper prefix of another's. */
void nc_sort_add_keys(nc_buffer *out, const nc_sort_order *order, nc_span line);

typedef struct {
    uint64_t rank; /* scratch */
    uint32_t start, len;
} nc_sort_item;

/* Orders items by their bytes in `text`, past whose end eight bytes must be readable. */
void nc_sort_items(nc_sort_item *items, size_t count, const char *text);

/* Prints the lines of sorted inputs in order. Equal lines come from the earlier input first. */
void nc_sort_merge(const nc_sort_order *order, nc_reader *inputs, size_t count);
/* Returns the number of the first line that is out of order, and the line; or 0. */
uint64_t nc_sort_check(nc_span *line, const nc_sort_order *order, nc_reader *in);

/* Lines are sorted a block at a time into runs of plain text, so a large input takes little more than its own size.
 * Runs past `budget` bytes go to files in `folder`. */
typedef struct {
    const nc_sort_order *order;
    int64_t budget;
    const char *folder;

    nc_buffer records;
    NC_LIST(nc_sort_item) items;
    size_t text_size;
    NC_LIST(nc_reader) runs;
} nc_sorter;

void nc_sorter_add(nc_sorter *sorter, nc_reader *in);
void nc_sorter_print(nc_sorter *sorter);

#endif
