#include "agent/schedule.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { DAY = 86400, LONGEST_INTERVAL = 3660 * DAY };

nacre_status nc_zone_check(nacre_str name, nacre_error *err) {
    if (nc_str_is(name, "UTC")) return NACRE_OK;
    char path[PATH_MAX], magic[4] = {0};
    (void)snprintf(path, sizeof path, "%s/%.*s", getenv("TZDIR") ? getenv("TZDIR") : "/usr/share/zoneinfo",
                   NC_FMT(name));
    int fd = nc_str_has(name, '.') || nc_str_has(name, 0) || nc_str_starts(name, NC_LIT("/"))
                 ? -1
                 : open(path, O_RDONLY | O_CLOEXEC);
    bool is_zone = fd >= 0 && read(fd, magic, sizeof magic) > 0 && memcmp(magic, "TZif", sizeof magic) == 0;
    if (fd >= 0) close(fd);
    if (is_zone) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "this machine has no time zone \"%.*s\"; use a name such as Europe/Oslo",
                   NC_FMT(name));
}

nacre_str nc_zone_of_machine(nc_arena *arena) {
    char link[PATH_MAX] = {0};
    const char *name = getenv("TZ");
    if (!name && readlink("/etc/localtime", link, sizeof link - 1) > 0) name = link;
    if (name && strstr(name, "zoneinfo/")) name = strstr(name, "zoneinfo/") + strlen("zoneinfo/");
    nacre_str zone = nacre_cstr(name ? name + (*name == ':') : "");
    return nc_zone_check(zone, NULL) == NACRE_OK ? nc_copy(arena, zone) : NC_LIT("UTC");
}

/* Once TZ exists, glibc changes one pointer and frees nothing, so other threads may read the environment meanwhile. */
void nc_zone_use(const char *name) {
    setenv("TZ", name, true);
    tzset();
}

nacre_str nc_time_text(nc_arena *arena, const char *format, int64_t time) {
    char text[128];
    struct tm fields;
    size_t len = localtime_r(&(time_t){time}, &fields) ? strftime(text, sizeof text, format, &fields) : 0;
    return nc_copy(arena, (nacre_str){text, len});
}

nacre_status nc_interval_parse(int64_t *seconds, const char *text, nacre_error *err) {
    static const char units[] = "smhd";
    static const int64_t lengths[] = {1, 60, 3600, DAY};
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] && !text[digits + 1] ? strchr(units, text[digits]) : NULL;
    *seconds = unit && digits < 10 ? strtoll(text, NULL, 10) * lengths[unit - units] : 0;
    if (*seconds > 0 && *seconds <= LONGEST_INTERVAL) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "\"%.80s\" is not an interval such as 90s, 5m, 2h or 1d", text);
}

static int64_t offset_at(int64_t time) {
    struct tm fields;
    return localtime_r(&(time_t){time}, &fields) ? fields.tm_gmtoff : 0;
}

/* A time that the clocks show twice is the first. One that they skip is as long after the change as it would have been.
 */
static int64_t from_wall(int64_t wall) {
    int64_t early = wall - offset_at(wall - DAY), late = wall - offset_at(wall + DAY);
    return early + offset_at(early) != wall && late + offset_at(late) == wall ? late : early;
}

static nacre_status parse_moment(int64_t *out, const char *text, nacre_error *err) {
    struct tm fields = {0};
    const char *rest = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &fields) : NULL;
    rest = rest && (*rest == 'T' || *rest == ' ') ? strptime(rest + 1, "%H:%M", &fields) : NULL;
    if (rest && *rest == ':') rest = strptime(rest + 1, "%S", &fields);
    if (rest && *rest == '.') rest += 1 + strspn(rest + 1, "0123456789");
    bool has_offset = rest && *rest;
    if (has_offset) rest = strptime(rest, "%z", &fields);
    int64_t offset = fields.tm_gmtoff;
    int day = fields.tm_mday;
    int64_t wall = timegm(&fields);
    if (!rest || *rest || fields.tm_mday != day)
        return nc_fail(err, NACRE_EINVAL, "\"%.80s\" is not a time such as 2030-01-31T09:00, with or without an offset",
                       text);
    *out = has_offset ? wall - offset : from_wall(wall);
    return NACRE_OK;
}

static nacre_status next_in_zone(int64_t *out, const nc_schedule *schedule, int64_t last, int64_t now,
                                 nacre_error *err) {
    if (nc_str_is(schedule->kind, "cron")) return nc_crontab_next(out, schedule->text.ptr, now, err);
    bool is_once = nc_str_is(schedule->kind, "at");
    int64_t seconds;
    nacre_status status = (is_once ? parse_moment : nc_interval_parse)(&seconds, schedule->text.ptr, err);
    if (status != NACRE_OK) return status;
    *out = is_once ? (seconds > now ? seconds : 0) : last + (NC_MAX(now - last, 0) / seconds + 1) * seconds;
    return NACRE_OK;
}

nacre_status nc_schedule_next(int64_t *out, const nc_schedule *schedule, int64_t last, int64_t now, nacre_error *err) {
    nacre_status status = nc_zone_check(schedule->zone, err);
    if (status != NACRE_OK) return status;
    if (nc_str_has(schedule->text, 0)) return nc_fail(err, NACRE_EINVAL, "a schedule cannot hold NUL");
    char own_zone[PATH_MAX];
    (void)snprintf(own_zone, sizeof own_zone, "%s", getenv("TZ") ? getenv("TZ") : "UTC");
    nc_zone_use(schedule->zone.ptr);
    status = next_in_zone(out, schedule, last, now, err);
    nc_zone_use(own_zone);
    return status;
}
