#include "base/buf.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

enum { SMALLEST_CAPACITY = 96 };

void nc_buf_dispose(nc_buf *buf) {
    nc_free(buf->heap, buf->ptr);
    *buf = nc_buf_make(buf->heap, buf->ceiling);
}

nc_buf nc_buf_disown(nc_buf *buf) {
    nc_buf moved = *buf;
    nc_disown(buf->heap, buf->ptr);
    moved.heap = NULL;
    *buf = nc_buf_make(buf->heap, buf->ceiling);
    return moved;
}

static __attribute__((noinline)) bool make_room(nc_buf *buf, size_t size) {
    if (size > NC_MIN(buf->ceiling, PTRDIFF_MAX) - buf->len)
        buf->status = NACRE_ELIMIT;
    else if (!nc_reserve(buf->heap, (void *)&buf->ptr, &buf->capacity, NC_MAX(buf->len + size + 1, SMALLEST_CAPACITY),
                         1))
        buf->status = NACRE_ENOMEM;
    return buf->status == NACRE_OK;
}

char *nc_buf_extend(nc_buf *buf, size_t size) {
    if (buf->status != NACRE_OK) return NULL;
    bool fits = size < buf->capacity - buf->len && size <= buf->ceiling - buf->len;
    if (!fits && !make_room(buf, size)) return NULL;
    buf->len += size;
    buf->ptr[buf->len] = 0;
    return buf->ptr + buf->len - size;
}

void nc_buf_add(nc_buf *buf, nacre_str text) {
    char *room = text.len ? nc_buf_extend(buf, text.len) : NULL;
    if (room) memcpy(room, text.ptr, text.len);
}

void nc_buf_addc(nc_buf *buf, char byte) {
    char *room = nc_buf_extend(buf, 1);
    if (room) *room = byte;
}

void nc_buf_addf(nc_buf *buf, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *room = nc_buf_extend(buf, (size_t)size); /* An encoding error is -1, which passes any ceiling. */
    if (!room) return;
    va_start(args, format);
    (void)vsnprintf(room, (size_t)size + 1, format, args);
    va_end(args);
}

void nc_buf_truncate(nc_buf *buf, size_t len) {
    if (len >= buf->len) return;
    buf->len = len;
    buf->ptr[len] = 0;
}

nacre_status nc_buf_release(nacre_bytes *out, nc_buf *buf, nacre_error *err) {
    assert(!buf->heap);
    *out = (nacre_bytes){0};
    if (!nc_buf_extend(buf, 0)) {
        nacre_status status = nc_buf_fail(buf, err, "the data is too large");
        nc_buf_dispose(buf);
        return status;
    }
    *out = (nacre_bytes){buf->ptr, buf->len};
    *buf = nc_buf_make(NULL, buf->ceiling);
    return NACRE_OK;
}
