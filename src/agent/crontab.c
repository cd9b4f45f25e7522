/* Cron expressions. When the clocks change, a job with a fixed hour runs once: at the change if its time is skipped,
 * and the first time if it comes twice. A job for every hour follows the clock. */
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "agent/schedule.h"

enum { MINUTE, HOUR, DAY, MONTH, WEEKDAY, FIELDS };
enum { MINUTES_A_DAY = 1440, LONGEST_WAIT_DAYS = 41 * 366, LARGEST_CHANGE_MINUTES = 180 };

static const struct {
    const char *title, *names;
    long least, most;
} kinds[FIELDS] = {{"minute", "", 0, 59},
                   {"hour", "", 0, 23},
                   {"day", "", 1, 31},
                   {"month", "janfebmaraprmayjunjulaugsepoctnovdec", 1, 12},
                   {"weekday", "sunmontuewedthufrisat", 0, 7}};

typedef struct {
    uint64_t bits[FIELDS];
    bool is_starred[FIELDS];
} crontab;

/* Gives -1 if there is no value. */
static long take_value(const char **at, int field) {
    for (const char *name = kinds[field].names; *name; name += 3)
        if (strncasecmp(*at, name, 3) == 0) return *at += 3, kinds[field].least + (name - kinds[field].names) / 3;
    size_t digits = strspn(*at, "0123456789");
    *at += digits;
    return digits && digits < 5 ? strtol(*at - digits, NULL, 10) : -1;
}

static bool take_range(uint64_t *bits, const char **at, int field) {
    long first = kinds[field].least, last = kinds[field].most, step = 1;
    if (**at == '*') {
        ++*at;
    } else {
        first = take_value(at, field);
        if (**at == '-')
            ++*at, last = take_value(at, field);
        else if (**at != '/')
            last = first;
    }
    if (**at == '/') ++*at, step = take_value(at, MINUTE);
    if (field == WEEKDAY && first > 0 && last == 0) last = 7; /* as in fri-sun */
    if (first < 0 || first < kinds[field].least || last > kinds[field].most || first > last || step < 1 ||
        step > kinds[field].most + (field <= HOUR))
        return false;
    for (; first <= last; first += step) *bits |= UINT64_C(1) << (field == WEEKDAY ? first % 7 : first);
    return true;
}

static nacre_status parse(crontab *out, const char *at, nacre_error *err) {
    static const char *const macros[][2] = {
        {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
        {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}};
    for (size_t i = 0; i < NC_COUNT(macros); i++)
        if (strcmp(at, macros[i][0]) == 0) at = macros[i][1];
    int field = 0;
    for (; *(at += strspn(at, " \t")) && field < FIELDS; field++) {
        const char *start = at;
        out->is_starred[field] = *at == '*';
        bool ok = take_range(&out->bits[field], &at, field);
        while (ok && *at == ',') at++, ok = take_range(&out->bits[field], &at, field);
        if (!ok || !strchr(" \t", *at))
            return nc_fail(err, NACRE_EINVAL, "\"%.*s\" is no %s; write values from %ld to %ld, with * , - and /",
                           (int)NC_MIN(strcspn(start, " \t"), 80), start, kinds[field].title, kinds[field].least,
                           kinds[field].most);
    }
    if (field == FIELDS && !*at) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "a cron expression has five fields: minute, hour, day, month and weekday");
}

static bool has(const crontab *table, int field, int64_t value) { return table->bits[field] >> value & 1; }

/* `wall` is what the clocks show, in minutes since 1970. If both are restricted, the day or the weekday will do. */
static bool matches_day(const crontab *table, int64_t wall) {
    struct tm date;
    if (!gmtime_r(&(time_t){wall * 60}, &date) || !has(table, MONTH, date.tm_mon + 1)) return false;
    bool day = has(table, DAY, date.tm_mday), weekday = has(table, WEEKDAY, date.tm_wday);
    return table->is_starred[DAY] || table->is_starred[WEEKDAY] ? day && weekday : day || weekday;
}

static bool matches(const crontab *table, int64_t wall) {
    return has(table, MINUTE, wall % 60) && has(table, HOUR, wall / 60 % 24) && matches_day(table, wall);
}

static int64_t wall_at(int64_t minute) {
    struct tm fields;
    return minute + (localtime_r(&(time_t){minute * 60}, &fields) ? fields.tm_gmtoff / 60 : 0);
}

nacre_status nc_crontab_next(int64_t *out, const char *expression, int64_t now, nacre_error *err) {
    crontab table = {0};
    nacre_status status = parse(&table, expression, err);
    if (status != NACRE_OK) return status;
    int64_t minute = now / 60, end = minute + (int64_t)LONGEST_WAIT_DAYS * MINUTES_A_DAY, latest = 0;
    for (int ago = 0; ago <= LARGEST_CHANGE_MINUTES; ago++) latest = NC_MAX(latest, wall_at(minute - ago));
    while (++minute < end) {
        int64_t wall = wall_at(minute);
        bool is_due = table.is_starred[HOUR] && matches(&table, wall);
        while (!table.is_starred[HOUR] && latest < wall) is_due |= matches(&table, ++latest);
        if (is_due) return *out = minute * 60, NACRE_OK;
        if (matches_day(&table, wall) || matches_day(&table, wall + MINUTES_A_DAY)) continue;
        minute += MINUTES_A_DAY / 2;
        latest = wall_at(minute);
    }
    return nc_fail(err, NACRE_EINVAL, "that day never comes in that month");
}
