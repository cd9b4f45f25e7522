/* Sorting any amount of input, as blocks that fit the processor's cache, which are then merged.
 *
 * A line's record is what it is ordered by: its keys, its number in the block if the order is stable, and the line.
 * If there are keys, the record is preceded by the offset of the line in it. */
#include "text/sort.h"

enum { BLOCK_BYTES = 4 << 20, BLOCK_LINES = 1 << 17, SLACK = 16 };

static inline nc_span line_of(const nc_sorter *s, const nc_sort_item *item) {
    const char *record = s->records.ptr + item->start;
    uint32_t offset = 0;
    if (s->order->keys.count) memcpy(&offset, record - sizeof offset, sizeof offset);
    return (nc_span){record + offset, item->len - offset};
}

/* What -u compares. */
static nc_span identity_of(const nc_sorter *s, const nc_sort_item *item) {
    const char *record = s->records.ptr + item->start;
    if (!s->order->keys.count) return (nc_span){record, item->len};
    return nc_span_between(record, line_of(s, item).ptr - sizeof(uint32_t));
}

static void write_block(nc_sorter *s, nc_writer *out) {
    const nc_sort_order *order = s->order;
    size_t count = s->items.count;
    nc_sort_items(s->items.items, count, s->records.ptr);
    const nc_sort_item *last = NULL;
    for (size_t i = 0; i < count; i++) {
        const nc_sort_item *item = &s->items.items[order->is_descending ? count - 1 - i : i];
        if (order->is_unique && last && nc_span_compare(identity_of(s, last), identity_of(s, item)) == 0) continue;
        nc_span line = line_of(s, last = item);
        nc_write(out, line.ptr, line.len);
        nc_writec(out, order->terminator);
    }
    s->items.count = s->records.len = s->text_size = 0;
}

static nc_reader run_in_memory(nc_sorter *s) {
    char *text = nc_resize(NULL, s->text_size + SLACK, 1);
    nc_writer out = {text, text + s->text_size, text, -1};
    write_block(s, &out);
    size_t len = (size_t)(out.at - text);
    text = nc_resize(text, len + SLACK, 1);
    s->budget -= len;
    return (nc_reader){.at = text, .end = text + len, .start = text, .fd = -1, .is_over = true};
}

static nc_reader run_in_file(nc_sorter *s) {
    char *path = nc_format("%s/sortXXXXXX", s->folder);
    nc_writer out = {.fd = mkstemp(path), .name = path};
    if (out.fd < 0) nc_die_errno("cannot create temporary file in %s", nc_quote(s->folder));
    unlink(path);
    write_block(s, &out);
    nc_writer_flush(&out);
    free(out.start);
    free(path);
    lseek(out.fd, 0, SEEK_SET);
    nc_reader run;
    nc_reader_init(&run, out.fd);
    return run;
}

static void end_block(nc_sorter *s) {
    nc_reader run = (int64_t)s->text_size <= s->budget ? run_in_memory(s) : run_in_file(s);
    NC_APPEND(s->runs, run);
}

/* Returns where the record starts. */
static size_t add_keys(nc_sorter *s, nc_span line) {
    uint32_t offset = 0, number = __builtin_bswap32(s->items.count);
    nc_buffer_add(&s->records, (const char *)&offset, sizeof offset);
    size_t start = s->records.len;
    nc_sort_add_keys(&s->records, s->order, line);
    if (s->order->is_stable) nc_buffer_add(&s->records, (const char *)&number, sizeof number);
    offset = s->records.len - start;
    memcpy(s->records.ptr + start - sizeof offset, &offset, sizeof offset);
    return start;
}

void nc_sorter_add(nc_sorter *s, nc_reader *in) {
    for (nc_span line; nc_read_line(in, &line, s->order->terminator);) {
        if (s->records.len >= BLOCK_BYTES || s->items.count == BLOCK_LINES) end_block(s);
        size_t start = s->order->keys.count ? add_keys(s, line) : s->records.len;
        nc_copy_bytes(nc_buffer_reserve(&s->records, line.len + SLACK), line.ptr, line.len);
        s->records.len += line.len;
        s->text_size += line.len + 1;
        NC_APPEND(s->items, (nc_sort_item){0, start, s->records.len - start});
    }
}

void nc_sorter_print(nc_sorter *s) {
    if (!s->runs.count) {
        write_block(s, &nc_stdout);
        return;
    }
    end_block(s);
    nc_sort_merge(s->order, s->runs.items, s->runs.count);
    for (size_t i = 0; i < s->runs.count; i++)
        if (!nc_close_saying(&s->runs.items[i], "cannot read temporary file in", s->folder)) nc_exit(nc_failure);
}
