#include "common/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/message.h"
#include "common/output.h"

/* Small input touches little memory, and large input is read in pieces that still fit in the processor's cache. */
enum { FIRST_SIZE = 8 << 10, FULL_SIZE = 128 << 10, SLACK = 16 };

void nc_reader_init(nc_reader *in, int fd) {
    nc_stat status = {0};
    nc_sys(NC_SYS_FSTAT, fd, nc_bytes(&status, sizeof status));
    *in = (nc_reader){.fd = fd, .is_file = status.type == NC_TYPE_FILE, .was_terminated = true, .name = "-"};
    in->capacity =
        in->is_file && status.size >= FIRST_SIZE ? (size_t)NC_MIN(status.size, FULL_SIZE - 1) + 1 : FIRST_SIZE;
    in->at = in->end = in->start = nc_resize(NULL, in->capacity + SLACK, 1);
}

bool nc_reader_try_open(nc_reader *in, const char *path) {
    int fd = nc_equal(path, "-") ? 0 : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    nc_reader_init(in, fd);
    in->name = path;
    return true;
}

bool nc_reader_open(nc_reader *in, const char *path) {
    return nc_reader_try_open(in, path) || nc_fail_errno("%s", nc_quote_if_needed(path));
}

bool nc_reader_close(nc_reader *in) {
    if (in->is_file && in->at < in->end) nc_sys(NC_SYS_SEEK, in->fd, in->at - in->end, NC_SEEK_CURRENT);
    if (in->fd != 0) close(in->fd);
    free(in->start);
    in->at = in->end = in->start = NULL;
    in->is_over = true;
    if (!in->error) return true;
    errno = in->error;
    return nc_fail_errno("%s", nc_quote_if_needed(in->name));
}

static void make_room(nc_reader *in) {
    size_t kept = (size_t)(in->end - in->at);
    bool was_full = in->end == in->start + in->capacity;
    if (in->at != in->start) memmove(in->start, in->at, kept);
    if (was_full && (in->capacity < FULL_SIZE || kept > in->capacity / 2)) {
        uint64_t capacity = in->capacity < FULL_SIZE ? FULL_SIZE : (uint64_t)in->capacity * 3 / 2;
        in->start = nc_resize(in->start, capacity + SLACK, 1);
        in->capacity = (size_t)capacity;
    }
    in->at = in->start;
    in->end = in->start + kept;
}

bool nc_reader_fill(nc_reader *in) {
    if (in->is_over) return false;
    if (!in->is_file) nc_flush();
    make_room(in);
    int64_t count = nc_sys(NC_SYS_READ, in->fd, nc_bytes(in->end, (size_t)(in->start + in->capacity - in->end)), -1);
    if (count < 0) in->error = (int)-count;
    if (count > 0) in->end += count;
    in->is_over = count <= 0;
    return count > 0;
}

static bool take_unterminated(nc_reader *in, nc_span *line, char delimiter) {
    if (in->at == in->end) return false;
    *line = (nc_span){in->at, (size_t)(in->end - in->at)};
    *in->end = delimiter;
    in->at = in->end;
    in->was_terminated = false;
    return true;
}

bool nc_read_line_slowly(nc_reader *in, nc_span *line, char delimiter) {
    for (const char *stop = NULL;;) {
        size_t searched = (size_t)(in->end - in->at);
        if (!nc_reader_fill(in)) return take_unterminated(in, line, delimiter);
        if (!(stop = nc_find_byte(in->at + searched, in->end, delimiter))) continue;
        *line = (nc_span){in->at, (size_t)(stop - in->at)};
        in->at += line->len + 1;
        return true;
    }
}

bool nc_read_lines(nc_reader *in, nc_span *lines, char delimiter) {
    size_t searched = 0;
    while (!nc_find_byte(in->at + searched, in->end, delimiter)) {
        searched = (size_t)(in->end - in->at);
        if (!nc_reader_fill(in)) return take_unterminated(in, lines, delimiter);
    }
    char *stop = in->end;
    while (stop[-1] != delimiter) stop--;
    *lines = (nc_span){in->at, (size_t)(stop - in->at)};
    in->at = stop;
    return true;
}

bool nc_read_chunk(nc_reader *in, nc_span *chunk) {
    if (in->at == in->end && !nc_reader_fill(in)) return false;
    *chunk = (nc_span){in->at, (size_t)(in->end - in->at)};
    in->at = in->end;
    return true;
}

/* Growing by steps would need more than twice the file's size at the last one. */
static void make_room_for_file(nc_reader *in) {
    nc_stat status = {0};
    nc_sys(NC_SYS_FSTAT, in->fd, nc_bytes(&status, sizeof status));
    ptrdiff_t at = in->at - in->start, end = in->end - in->start;
    int64_t needed = status.size - nc_sys(NC_SYS_SEEK, in->fd, 0, NC_SEEK_CURRENT) + end + 1;
    if (needed <= (int64_t)in->capacity) return;
    in->start = nc_resize(in->start, (uint64_t)needed + SLACK, 1);
    in->capacity = (size_t)needed;
    in->at = in->start + at;
    in->end = in->start + end;
}

nc_span nc_read_rest(nc_reader *in) {
    if (in->is_file) make_room_for_file(in);
    while (nc_reader_fill(in)) continue;
    nc_span rest = {in->at, (size_t)(in->end - in->at)};
    *in->end = 0;
    in->at = in->end;
    return rest;
}
