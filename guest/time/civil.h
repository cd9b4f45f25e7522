/* Time zones, the calendar, and times as text. Offsets are in seconds east of Greenwich. */
#ifndef NC_TIME_CIVIL_H
#define NC_TIME_CIVIL_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { NC_MINUTE = 60, NC_HOUR = 3600, NC_DAY = 86400 };

/* zone.c. A zone is read on first use and lasts as long as the process. */

typedef struct nc_zone nc_zone;

typedef struct {
    int offset;
    bool is_dst;
    const char *name; /* "CEST" */
} nc_period;

/* The zone for a value of TZ: an IANA name or a POSIX rule. NULL gives UTC. As in glibc, what is neither gives UTC
 * under the name of its first letters. */
const nc_zone *nc_zone_of(const char *tz);
/* nc_zone_of(getenv("TZ")) */
const nc_zone *nc_local_zone(void);
nc_period nc_zone_at(const nc_zone *zone, int64_t time);

/* calendar.c */

static inline int64_t nc_floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline bool nc_is_leap_year(int64_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }
/* Days from 1970 to the first of a month, which counts from 0 and may lie outside the year. */
int64_t nc_days_to_month(int64_t year, int64_t month);
int64_t nc_year_of_day(int64_t days);
/* The time that the fields, which may be out of range, would be in UTC. */
int64_t nc_wall_seconds(const struct tm *fields);
/* localtime_r() and mktime() in a given zone. They return false if the year would not fit. */
bool nc_time_split(struct tm *out, const nc_zone *zone, int64_t time);
bool nc_time_join(int64_t *out, const nc_zone *zone, struct tm *fields);

/* format.c */

/* Formats as GNU date does, with its flags, widths, %N, %q and %:z. If `nanoseconds` is negative it follows glibc's
 * strftime(), which lacks the last three. Writes and returns as snprintf() does. */
size_t nc_time_format(char *out, size_t capacity, const char *format, const struct tm *fields, long nanoseconds);
extern const char *const nc_month_names[12], *const nc_day_names[7];

/* resolve.c */

/* Reads what date -d does: "2024-03-01 12:00 UTC", "last friday", "3 days ago", "@1700000000". */
bool nc_time_parse(struct timespec *out, const char *text, struct timespec now, const nc_zone *zone);

/* libc.c has these as well, which WASI's headers leave out. */
void tzset(void);
extern char *tzname[2];

#endif
