/* Times as text. They are in the zone that TZ names. */
#include "files/files.h"
#include "time/civil.h"

struct timespec nc_current_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now;
}

void nc_add_time(nc_buffer *out, const char *format, struct timespec time) {
    struct tm fields;
    if (!nc_time_split(&fields, nc_local_zone(), time.tv_sec)) {
        nc_buffer_addf(out, "%lld", time.tv_sec);
        return;
    }
    size_t size = 64, room;
    do {
        room = size + 1;
        size = nc_time_format(nc_buffer_reserve(out, room), room, format, &fields, time.tv_nsec);
    } while (size >= room);
    out->len += size;
}

bool nc_read_time(struct timespec *out, const char *text, struct timespec now) {
    return nc_time_parse(out, text, now, nc_local_zone());
}

const char *nc_time_style_format(const char *style) {
    if (*style == '+') return style + 1;
    if (nc_equal(style, "full-iso")) return "%Y-%m-%d %H:%M:%S.%N %z";
    return nc_equal(style, "long-iso") ? "%Y-%m-%d %H:%M" : NULL;
}
