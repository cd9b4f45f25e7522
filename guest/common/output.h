/* Buffered output, with no stdio in the way. A write that fails ends the command with GNU's "write error".
 * nc_stdout is flushed at exit, before a message, and before a read that might wait; flush it before you spawn. */
#ifndef NC_COMMON_OUTPUT_H
#define NC_COMMON_OUTPUT_H

#include "common/buffer.h"

/* Starts as {.fd = fd}. Its buffer starts small and grows with use. */
typedef struct {
    char *at, *end, *start;
    int fd;
    const char *name; /* if set, the message is "error writing NAME" */
} nc_writer;

extern nc_writer nc_stdout;

void nc_writer_flush(nc_writer *out);
/* Flushes, closes the descriptor and frees the buffer. */
void nc_writer_close(nc_writer *out);
void nc_writer_make_room(nc_writer *out, size_t room);
void nc_write_slowly(nc_writer *out, const char *bytes, size_t len);

/* Returns `out->at` with `room` bytes free there. Fill some, then move `out->at` past them. */
static inline char *nc_writer_reserve(nc_writer *out, size_t room) {
    if ((size_t)(out->end - out->at) < room) nc_writer_make_room(out, room);
    return out->at;
}
static inline void nc_write(nc_writer *out, const char *bytes, size_t len) {
    if ((size_t)(out->end - out->at) < len) {
        nc_write_slowly(out, bytes, len);
        return;
    }
    char *to = out->at;
    out->at += len;
    nc_copy_bytes(to, bytes, len);
}
static inline void nc_writec(nc_writer *out, char byte) {
    char *to = nc_writer_reserve(out, 1);
    out->at = to + 1;
    *to = byte;
}
void nc_writef(nc_writer *out, const char *format, ...) NC_PRINTF(2);

/* The same, on nc_stdout. */
static inline void nc_put(const char *bytes, size_t len) { nc_write(&nc_stdout, bytes, len); }
static inline void nc_putc(char byte) { nc_writec(&nc_stdout, byte); }
static inline void nc_flush(void) { nc_writer_flush(&nc_stdout); }
/* Adds no newline. */
void nc_puts(const char *text);
void nc_put_line(const char *text, char terminator);
void nc_put_repeated(char byte, size_t count);
/* As "%*llu", but fast. */
void nc_put_number(uint64_t number, int width);
void nc_printf(const char *format, ...) NC_PRINTF(1);

#endif
