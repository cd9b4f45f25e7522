/* Reading without copying. What a reader returns points into its buffer, may be changed in place, and lasts until the
 * next read. It may hold any bytes, and lines may be of any length. */
#ifndef NC_COMMON_INPUT_H
#define NC_COMMON_INPUT_H

#include "common/buffer.h"

typedef struct {
    char *at, *end; /* read but not yet taken. One byte at `end` may be written, and eight may be read. */
    char *start;
    size_t capacity;
    int fd;
    int error; /* the errno of a failed read, which otherwise looks like the end */
    bool is_over, is_file;
    bool was_terminated; /* whether the last line had its delimiter */
    const char *name;    /* as given to nc_reader_open() */
} nc_reader;

void nc_reader_init(nc_reader *in, int fd);
/* "-" is standard input. On failure it sets errno and prints nothing. */
bool nc_reader_try_open(nc_reader *in, const char *path);
/* The same, but on failure it reports "PATH: why" through nc_fail_errno(). */
bool nc_reader_open(nc_reader *in, const char *path);
/* Gives unread input back to a file that can seek, frees the buffer, and closes any descriptor but 0. If `error` is
 * set it reports "NAME: why" and returns false; clear `error` first to word that yourself. */
bool nc_reader_close(nc_reader *in);

/* Reads more, keeping what is not yet taken (which may move). Returns false at the end. */
bool nc_reader_fill(nc_reader *in);
bool nc_read_line_slowly(nc_reader *in, nc_span *line, char delimiter);

/* Takes a line, without its delimiter. That still follows it in memory, even after a last line that had none. */
static inline bool nc_read_line(nc_reader *in, nc_span *line, char delimiter) {
    const char *stop = nc_find_byte(in->at, in->end, delimiter);
    if (!stop) return nc_read_line_slowly(in, line, delimiter);
    *line = (nc_span){in->at, (size_t)(stop - in->at)};
    in->at += line->len + 1;
    return true;
}
/* Takes all the whole lines at hand, at least one, with their delimiters. If the input's last line has none, it comes
 * alone, with `was_terminated` false, and a delimiter follows it in memory. */
bool nc_read_lines(nc_reader *in, nc_span *lines, char delimiter);
/* Takes whatever is at hand, at least one byte. To put some back, move `at` back. */
bool nc_read_chunk(nc_reader *in, nc_span *chunk);
/* Takes all the rest, and puts a NUL after it. */
nc_span nc_read_rest(nc_reader *in);
/* Returns -1 at the end. */
static inline int nc_read_byte(nc_reader *in) {
    return in->at < in->end || nc_reader_fill(in) ? (unsigned char)*in->at++ : -1;
}

#endif
