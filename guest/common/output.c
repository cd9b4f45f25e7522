#include "common/output.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/message.h"
#include "common/number.h"

enum { FIRST_SIZE = 4 << 10, FULL_SIZE = 64 << 10 };

nc_writer nc_stdout = {.fd = 1};

static void send(const nc_writer *out, const char *bytes, size_t len) {
    int64_t result = nc_write_all(out->fd, bytes, len);
    if (result == 0) return;
    errno = (int)-result;
    if (out->name) nc_die_errno("error writing %s", nc_quote(out->name));
    nc_die_errno("write error");
}

void nc_writer_flush(nc_writer *out) {
    size_t len = (size_t)(out->at - out->start);
    out->at = out->start; /* first, because reporting a failure flushes too */
    if (len) send(out, out->start, len);
}

void nc_writer_close(nc_writer *out) {
    nc_writer_flush(out);
    close(out->fd);
    free(out->start);
    *out = (nc_writer){.fd = -1};
}

void nc_writer_make_room(nc_writer *out, size_t room) {
    nc_writer_flush(out);
    size_t size = (size_t)(out->end - out->start);
    if (size >= FULL_SIZE && size >= room) return;
    size = NC_MAX(room, size ? NC_MIN(size * 4, (size_t)FULL_SIZE) : FIRST_SIZE);
    free(out->start);
    out->at = out->start = out->end = NULL;
    out->at = out->start = nc_resize(NULL, size, 1);
    out->end = out->start + size;
}

void nc_write_slowly(nc_writer *out, const char *bytes, size_t len) {
    if (len >= FIRST_SIZE) {
        nc_writer_flush(out);
        send(out, bytes, len);
        return;
    }
    nc_writer_make_room(out, len);
    out->at = mempcpy(out->at, bytes, len);
}

static void write_formatted(nc_writer *out, const char *format, va_list args) {
    static nc_buffer text;
    text.len = 0;
    nc_buffer_addv(&text, format, args);
    nc_write(out, text.ptr, text.len);
}

void nc_writef(nc_writer *out, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_formatted(out, format, args);
    va_end(args);
}

void nc_printf(const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_formatted(&nc_stdout, format, args);
    va_end(args);
}

void nc_puts(const char *text) { nc_put(text, strlen(text)); }

void nc_put_line(const char *text, char terminator) {
    nc_puts(text);
    nc_putc(terminator);
}

void nc_put_repeated(char byte, size_t count) {
    while (count--) nc_putc(byte);
}

void nc_put_number(uint64_t number, int width) {
    char digits[NC_NUMBER_MAX], *end = digits + sizeof digits, *start = nc_format_digits(end, number);
    if (width > end - start) nc_put_repeated(' ', (size_t)(width - (end - start)));
    nc_put(start, (size_t)(end - start));
}
