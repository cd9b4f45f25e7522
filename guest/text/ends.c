/* The first and last lines or bytes of an input, for head and tail. */
#include "text/text.h"

const char *nc_input_label(const char *path) { return nc_equal(path, "-") ? "standard input" : path; }

void nc_put_header(const char *path) {
    static bool follows_another;
    nc_printf("%s==> %s <==\n", follows_another ? "\n" : "", nc_input_label(path));
    follows_another = true;
}

size_t nc_measure(nc_span chunk, nc_amount *amount) {
    const char *at = chunk.ptr, *end = at + chunk.len;
    if (amount->in_bytes || amount->count > 1024) {
        int64_t all = amount->in_bytes ? chunk.len : nc_count_byte(at, end, amount->delimiter);
        if (amount->in_bytes) chunk.len = (size_t)(all = NC_MIN(all, amount->count));
        if (amount->in_bytes || all < amount->count) return amount->count -= all, chunk.len;
    }
    for (; amount->count; amount->count--, at++)
        if (!(at = nc_find_byte(at, end, amount->delimiter))) return chunk.len;
    return (size_t)(at - chunk.ptr);
}

/* What follows in a pipe belongs to the next reader, so a count of bytes must not be overshot. */
static void take_exactly(nc_reader *in, size_t size) {
    nc_flush();
    ssize_t count = read(in->fd, in->start, size);
    if (count < 0) in->error = errno;
    in->is_over = count <= 0;
    in->at = in->start;
    in->end = in->start + NC_MAX(count, 0);
}

void nc_take_first(nc_reader *in, nc_amount amount, bool prints) {
    for (nc_span chunk; amount.count;) {
        if (amount.in_bytes && amount.count < (int64_t)in->capacity && in->at == in->end && !in->is_over)
            take_exactly(in, (size_t)amount.count);
        if (!nc_read_chunk(in, &chunk)) break;
        size_t len = nc_measure(chunk, &amount);
        if (prints) nc_put(chunk.ptr, len);
        in->at -= chunk.len - len;
    }
}

static void drop(nc_reader *in, size_t len, bool prints) {
    if (prints) nc_put(in->at, len);
    in->at += len;
}

static void keep_last_lines(nc_reader *in, nc_amount amount, bool prints) {
    int64_t whole_lines = 0;
    for (size_t counted = 0; nc_reader_fill(in); counted = (size_t)(in->end - in->at)) {
        whole_lines += nc_count_byte(in->at + counted, in->end, amount.delimiter);
        int64_t excess = whole_lines + (in->end[-1] != amount.delimiter) - amount.count;
        if (excess <= 0) continue;
        char *start = in->end;
        if (amount.count <= excess / 8) {
            for (int64_t i = 0; i < amount.count; i++) do
                    start--;
                while (start[-1] != amount.delimiter);
        } else {
            start =
                in->at + nc_measure(nc_span_between(in->at, in->end), &(nc_amount){excess, false, amount.delimiter});
        }
        whole_lines -= NC_MIN(excess, whole_lines);
        drop(in, (size_t)(start - in->at), prints);
    }
}

void nc_keep_last(nc_reader *in, nc_amount amount, bool prints) {
    if (!amount.in_bytes) {
        keep_last_lines(in, amount, prints);
        return;
    }
    while (nc_reader_fill(in))
        if (in->end - in->at > amount.count) drop(in, (size_t)(in->end - in->at - amount.count), prints);
}
