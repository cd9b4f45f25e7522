/* The C library's functions for local time, which in WASI know only UTC. */
#include <errno.h>
#include <stdlib.h>

#include "time/civil.h"

char *tzname[2] = {"UTC", "UTC"};

const nc_zone *nc_local_zone(void) { return nc_zone_of(getenv("TZ")); }

void tzset(void) {
    const nc_zone *zone = nc_local_zone();
    int64_t now = time(NULL);
    tzname[0] = tzname[1] = (char *)nc_zone_at(zone, now).name;
    for (int quarter = 0; quarter < 4; quarter++) {
        nc_period period = nc_zone_at(zone, now + quarter * 91 * NC_DAY);
        tzname[period.is_dst] = (char *)period.name;
    }
}

struct tm *localtime_r(const time_t *restrict time, struct tm *restrict out) {
    if (nc_time_split(out, nc_local_zone(), *time)) return out;
    errno = EOVERFLOW;
    return NULL;
}

struct tm *localtime(const time_t *time) {
    static struct tm fields;
    return localtime_r(time, &fields);
}

time_t mktime(struct tm *fields) {
    int64_t time;
    if (nc_time_join(&time, nc_local_zone(), fields)) return time;
    errno = EOVERFLOW;
    return -1;
}

size_t strftime(char *restrict out, size_t capacity, const char *restrict format, const struct tm *restrict fields) {
    struct tm named = *fields;
    if (!named.tm_zone) {
        tzset();
        named.tm_zone = named.tm_isdst < 0 ? "" : tzname[named.tm_isdst > 0];
    }
    size_t size = nc_time_format(out, capacity, format, &named, -1);
    return size < capacity ? size : 0;
}
