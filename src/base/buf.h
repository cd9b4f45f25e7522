/* A growing buffer with a ceiling. It remembers its first failure, so append freely and check once. */
#ifndef NC_BASE_BUF_H
#define NC_BASE_BUF_H

#include "base/heap.h"

typedef struct {
    char *ptr; /* NULL, or followed by a NUL */
    size_t len, capacity, ceiling;
    nc_heap *heap;
    nacre_status status; /* NACRE_ELIMIT past the ceiling, or NACRE_ENOMEM */
} nc_buf;

static inline nc_buf nc_buf_make(nc_heap *heap, size_t ceiling) { return (nc_buf){.heap = heap, .ceiling = ceiling}; }
static inline nacre_str nc_buf_str(const nc_buf *buf) { return (nacre_str){buf->ptr ? buf->ptr : "", buf->len}; }
/* Leaves the buffer empty and usable. */
void nc_buf_dispose(nc_buf *buf);
/* Moves the contents into a buffer that no heap counts. */
nc_buf nc_buf_disown(nc_buf *buf);

/* Lengthens the buffer and returns the new bytes, for the caller to fill, or NULL. */
char *nc_buf_extend(nc_buf *buf, size_t size);
void nc_buf_add(nc_buf *buf, nacre_str text);
void nc_buf_addc(nc_buf *buf, char byte);
void nc_buf_addf(nc_buf *buf, const char *format, ...) NC_PRINTF(2);
static inline void nc_buf_adds(nc_buf *buf, const char *text) { nc_buf_add(buf, nacre_cstr(text)); }
void nc_buf_truncate(nc_buf *buf, size_t len);

/* For a buffer that has failed: gives the message if it met its ceiling, and otherwise says that memory ran out. */
#define nc_buf_fail(buf, err, ...) \
    ((buf)->status == NACRE_ELIMIT ? nc_fail(err, NACRE_ELIMIT, __VA_ARGS__) : nc_out_of_memory(err))

/* Hands the contents of a buffer that has no heap to the library's caller, or reports why it failed. */
nacre_status nc_buf_release(nacre_bytes *out, nc_buf *buf, nacre_error *err);

#endif
