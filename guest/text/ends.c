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

/* The start of the last `count` lines at hand, which `excess` lines precede. It looks from the nearer end. */
static const char *find_kept_lines(const nc_reader *in, nc_amount kept, int64_t excess) {
    const char *start = in->end;
    if (kept.count > excess / 8)
        return in->at + nc_measure(nc_span_between(in->at, in->end), &(nc_amount){excess, false, kept.delimiter});
    for (start -= kept.count > 0; kept.count; start--)
        if (start[-1] == kept.delimiter && !--kept.count) break;
    return start;
}

void nc_keep_last(nc_reader *in, nc_amount amount, bool prints) {
    int64_t whole_lines = 0;
    for (bool has_more = true; has_more;) {
        size_t counted = (size_t)(in->end - in->at);
        has_more = nc_reader_fill(in);
        if (in->at == in->end) return;
        if (!amount.in_bytes) whole_lines += nc_count_byte(in->at + counted, in->end, amount.delimiter);
        int64_t held = amount.in_bytes ? in->end - in->at : whole_lines + (in->end[-1] != amount.delimiter);
        int64_t excess = held - amount.count;
        /* The next read moves what is kept, so a large amount is trimmed seldom. */
        if (excess <= (has_more ? amount.count / 8 : 0)) continue;
        size_t len = (size_t)(amount.in_bytes ? excess : find_kept_lines(in, amount, excess) - in->at);
        if (prints) nc_put(in->at, len);
        in->at += len;
        whole_lines -= NC_MIN(excess, whole_lines);
    }
}
