/* From the items of a date string to a time: the date and clock, then the weekday, then days and larger units on the
 * calendar, and last the smaller units in elapsed time. */
#include <ctype.h>
#include <string.h>

#include "time/phrase.h"

enum { BILLION = 1000000000, LONGEST_TZ = 255 };

/* Reads TZ="..." from the start of the text, if it is there. */
static const char *read_zone(const nc_zone **zone, const char *text) {
    char tz[LONGEST_TZ + 1];
    if (strncmp(text, "TZ=\"", 4) != 0) return text;
    const char *at = text + 4;
    size_t len = 0;
    for (; *at != '"'; at++) {
        if (*at == '\\' && *++at != '\\' && *at != '"') return text;
        if (!*at || len == LONGEST_TZ) return text;
        tz[len++] = *at;
    }
    tz[len] = 0;
    *zone = nc_zone_of(tz);
    return at + 1;
}

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static bool add(int *field, int64_t amount) { return !__builtin_add_overflow(*field, amount, field); }

static bool fill(struct tm *out, const nc_date_phrase *phrase) {
    int64_t century = phrase->year_digits != 2 || phrase->year < 0 ? 0 : phrase->year < 69 ? 2000 : 1900;
    int64_t hour = phrase->hour;
    if (phrase->meridian >= 0 && (hour < 1 || hour > 12)) return false;
    if (phrase->meridian >= 0) hour = hour % 12 + phrase->meridian;
    *out = (struct tm){.tm_year = (int)century - 1900, .tm_mon = -1, .tm_isdst = out->tm_isdst};
    return add(&out->tm_year, phrase->year) && add(&out->tm_mon, phrase->month) && add(&out->tm_mday, phrase->day) &&
           add(&out->tm_hour, hour) && add(&out->tm_min, phrase->minute) && add(&out->tm_sec, phrase->second);
}

static bool is_same_reading(const struct tm *a, const struct tm *b) {
    return a->tm_sec == b->tm_sec && a->tm_min == b->tm_min && a->tm_hour == b->tm_hour && a->tm_mday == b->tm_mday &&
           a->tm_mon == b->tm_mon && a->tm_year == b->tm_year;
}

static bool move_to_weekday(struct tm *fields, const nc_date_phrase *phrase) {
    int64_t days = phrase->weekday_ordinal - (phrase->weekday_ordinal > 0 && fields->tm_wday != phrase->weekday);
    fields->tm_isdst = -1;
    return !__builtin_mul_overflow(days, 7, &days) && add(&fields->tm_mday, days) &&
           add(&fields->tm_mday, (phrase->weekday - fields->tm_wday + 7) % 7);
}

static bool resolve(struct timespec *out, const nc_date_phrase *phrase, const nc_zone *zone, struct tm asked) {
    const nc_date_shift *shift = &phrase->shift;
    int64_t time;
    if (phrase->dates || phrase->weekdays || phrase->times) asked.tm_isdst = -1;
    if (phrase->local_zones) asked.tm_isdst = phrase->local_isdst;
    if (phrase->zones) zone = nc_zone_of(NULL), asked.tm_isdst = -1;
    if (!fill(&asked, phrase)) return false;
    struct tm fields = asked;
    if (!nc_time_join(&time, zone, &fields) || !is_same_reading(&fields, &asked)) return false;
    if (phrase->weekdays && !phrase->dates && !(move_to_weekday(&fields, phrase) && nc_time_join(&time, zone, &fields)))
        return false;
    if (shift->years || shift->months || shift->days) {
        asked.tm_year = fields.tm_year, asked.tm_mon = fields.tm_mon, asked.tm_mday = fields.tm_mday;
        if (!add(&asked.tm_year, shift->years) || !add(&asked.tm_mon, shift->months) ||
            !add(&asked.tm_mday, shift->days) || !nc_time_join(&time, zone, &asked))
            return false;
    }
    int64_t nanoseconds = phrase->nanoseconds + shift->nanoseconds, carry = nc_floor_divide(nanoseconds, BILLION);
    out->tv_nsec = (long)(nanoseconds - carry * BILLION);
    return !__builtin_add_overflow(time - phrase->offset + carry, shift->seconds, &out->tv_sec);
}

bool nc_time_parse(struct timespec *out, const char *text, struct timespec now, const nc_zone *zone) {
    nc_date_words words = {skip_spaces(read_zone(&zone, skip_spaces(text)))};
    struct tm today;
    if (!nc_time_split(&today, zone, now.tv_sec)) return false;
    for (int quarter = 3; quarter >= 0; quarter--) {
        nc_period period = nc_zone_at(zone, now.tv_sec + quarter * 90 * NC_DAY);
        words.local_names[period.is_dst] = period.name;
    }
    nc_date_phrase phrase = {
        .year = today.tm_year + (int64_t)1900, .month = today.tm_mon + 1, .day = today.tm_mday, .meridian = -1};
    if (!nc_read_date_phrase(&phrase, words)) return false;
    if (phrase.is_timestamp) {
        *out = (struct timespec){phrase.second, phrase.nanoseconds};
        return true;
    }
    if (phrase.has_shift && !phrase.times && !phrase.dates && !phrase.weekdays) {
        phrase.hour = today.tm_hour, phrase.minute = today.tm_min, phrase.second = today.tm_sec;
        phrase.nanoseconds = now.tv_nsec;
    }
    if (!*words.at) today.tm_isdst = -1;
    return resolve(out, &phrase, zone, today);
}
