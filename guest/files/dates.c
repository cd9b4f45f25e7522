/* Times as text. They are in UTC, and only ISO dates and @SECONDS are read. */
#include "files/files.h"

struct timespec nc_current_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now;
}

void nc_add_time(nc_buffer *out, const char *format, struct timespec time) {
    const char *fraction = strstr(format, "%N");
    char *whole =
        fraction ? nc_format("%.*s%09ld%s", (int)(fraction - format), format, time.tv_nsec, fraction + 2) : NULL;
    size_t room = strlen(format) * 16 + 32;
    char *to = nc_buffer_reserve(out, room);
    out->len += strftime(to, room, whole ? whole : format, gmtime(&time.tv_sec));
    free(whole);
}

bool nc_read_time(struct timespec *out, const char *text, struct timespec now) {
    static const char *const formats[] = {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %T", "%Y-%m-%dT%T"};
    *out = (struct timespec){now.tv_sec};
    if (*text == '@') return nc_parse_integer(&out->tv_sec, text + 1);
    for (size_t i = 0; i < NC_COUNT(formats); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, formats[i], &parts);
        if (end && !*end) return out->tv_sec = timegm(&parts), true;
    }
    return false;
}

const char *nc_time_style_format(const char *style) {
    if (*style == '+') return style + 1;
    if (nc_equal(style, "full-iso")) return "%Y-%m-%d %H:%M:%S.%N %z";
    return nc_equal(style, "long-iso") ? "%Y-%m-%d %H:%M" : NULL;
}
