/* The Gregorian calendar, for all time. */
#include <limits.h>

#include "time/civil.h"

static const int64_t FARTHEST = (int64_t)1 << 56; /* beyond any year that an int holds */

int64_t nc_days_to_month(int64_t year, int64_t month) {
    /* Years that begin in March end in their leap day. */
    int64_t years = nc_floor_divide(month - 2, 12);
    month -= 2 + years * 12;
    year += years;
    return year * 365 + nc_floor_divide(year, 4) - nc_floor_divide(year, 100) + nc_floor_divide(year, 400) +
           (153 * month + 2) / 5 - 719468;
}

int64_t nc_year_of_day(int64_t days) {
    int64_t year = 1970 + nc_floor_divide(days * 400, 146097);
    return year - (days < nc_days_to_month(year, 0)) + (days >= nc_days_to_month(year + 1, 0));
}

int64_t nc_wall_seconds(const struct tm *fields) {
    int64_t days = nc_days_to_month(fields->tm_year + (int64_t)1900, fields->tm_mon) + fields->tm_mday - 1;
    return ((days * 24 + fields->tm_hour) * 60 + fields->tm_min) * 60 + fields->tm_sec;
}

bool nc_time_split(struct tm *out, const nc_zone *zone, int64_t time) {
    if (time < -FARTHEST || time > FARTHEST) return false;
    nc_period period = nc_zone_at(zone, time);
    int64_t days = nc_floor_divide(time + period.offset, NC_DAY), year = nc_year_of_day(days);
    if (year - 1900 < INT_MIN || year - 1900 > INT_MAX) return false;
    int clock = (int)(time + period.offset - days * NC_DAY), day = (int)(days - nc_days_to_month(year, 0));
    int month = day / 31 + (days >= nc_days_to_month(year, day / 31 + 1));
    *out = (struct tm){.tm_sec = clock % 60,
                       .tm_min = clock / 60 % 60,
                       .tm_hour = clock / NC_HOUR,
                       .tm_mday = (int)(days - nc_days_to_month(year, month)) + 1,
                       .tm_mon = month,
                       .tm_year = (int)(year - 1900),
                       .tm_wday = (int)((days % 7 + 11) % 7),
                       .tm_yday = day,
                       .tm_isdst = period.is_dst,
                       .tm_gmtoff = period.offset,
                       .tm_zone = period.name};
    return true;
}

/* The caller says that a time is daylight time, or not, and the zone disagrees. The nearest period of that kind tells
 * what offset was meant. */
static int offset_meant(const nc_zone *zone, int64_t time, bool is_dst) {
    const int64_t stride = 7 * NC_DAY - NC_HOUR, reach = 2652 * NC_DAY; /* half the longest known wait for one */
    for (int64_t distance = stride; distance < reach; distance += stride) {
        for (int direction = -1; direction <= 1; direction += 2) {
            nc_period near = nc_zone_at(zone, time + distance * direction);
            if (near.is_dst == is_dst) return near.offset;
        }
    }
    return nc_zone_at(zone, time).offset + (is_dst ? NC_HOUR : -NC_HOUR);
}

bool nc_time_join(int64_t *out, const nc_zone *zone, struct tm *fields) {
    int64_t wall = nc_wall_seconds(fields);
    /* Guessing from UTC settles a time that occurs twice as glibc does. */
    nc_period guess = nc_zone_at(zone, wall - nc_zone_at(zone, wall).offset);
    nc_period found = nc_zone_at(zone, wall - guess.offset);
    int offset = guess.offset;
    if (found.offset != guess.offset) {
        /* The clocks skipped this time. Unless told otherwise, read it as standard time. */
        bool is_other_meant =
            guess.is_dst == found.is_dst ? found.offset < guess.offset : found.is_dst == (fields->tm_isdst > 0);
        if (is_other_meant) offset = found.offset;
    } else if (fields->tm_isdst >= 0 && found.is_dst != (fields->tm_isdst > 0)) {
        offset = offset_meant(zone, wall - offset, !found.is_dst);
    }
    *out = wall - offset;
    return nc_time_split(fields, zone, *out);
}
