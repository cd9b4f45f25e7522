#include <stdio.h>
#include <time.h>

#include "agent/schedule.h"
#include "check.h"

static int64_t from_utc(const char *text) {
    struct tm fields = {0};
    CHECK(strptime(text, "%Y-%m-%d %H:%M", &fields));
    return timegm(&fields);
}

/* In 2030 Oslo's clocks go from 02:00 to 03:00 on 31 March, and from 03:00 to 02:00 on 27 October, both at 01:00 UTC.
 */
TEST(the_next_times_are_right) {
    static const struct {
        const char *kind, *text, *zone, *now, *times[3];
    } rows[] = {
        {"cron", "0 9 * * *", "Europe/Oslo", "2030-03-30 00:00", {"2030-03-30 08:00", "2030-03-31 07:00"}},
        {"cron", "30 2 * * *", "Europe/Oslo", "2030-03-30 12:00", {"2030-03-31 01:00", "2030-04-01 00:30"}},
        {"cron", "30 2 31 3 *", "Europe/Oslo", "2029-06-01 00:00", {"2030-03-31 01:00", "2031-03-31 00:30"}},
        {"cron", "30 2 * * *", "Europe/Oslo", "2030-10-26 12:00", {"2030-10-27 00:30", "2030-10-28 01:30"}},
        {"cron", "30 2 * * *", "Europe/Oslo", "2030-10-27 01:10", {"2030-10-28 01:30"}},
        {"cron",
         "30 * * * *",
         "Europe/Oslo",
         "2030-10-27 00:00",
         {"2030-10-27 00:30", "2030-10-27 01:30", "2030-10-27 02:30"}},
        {"cron", "@daily", "America/Santiago", "2030-09-07 12:00", {"2030-09-08 04:00", "2030-09-09 03:00"}},
        {"cron",
         "0 0 13 * fri",
         "UTC",
         "2030-01-10 00:00",
         {"2030-01-11 00:00", "2030-01-13 00:00", "2030-01-18 00:00"}},
        {"cron", "0 0 */10 * 7", "UTC", "2030-01-01 00:00", {"2030-03-31 00:00"}},
        {"cron", "0 0 29 FEB *", "UTC", "2096-03-01 00:00", {"2104-02-29 00:00"}},
        {"cron",
         "5/50 9-17/8 * * sat-sun",
         "Asia/Kolkata",
         "2030-01-01 00:00",
         {"2030-01-05 03:35", "2030-01-05 04:25", "2030-01-05 11:35"}},
        {"cron", "*/60 */24 * * *", "UTC", "2030-01-01 00:00", {"2030-01-02 00:00"}},
        {"every", "1d", "Europe/Oslo", "2030-03-30 12:00", {"2030-03-31 12:00", "2030-04-01 12:00"}},
        {"at", "2030-03-31T02:30", "Europe/Oslo", "2030-01-01 00:00", {"2030-03-31 01:30", "1970-01-01 00:00"}},
        {"at", "2030-03-31T09:00", "Europe/Oslo", "2030-01-01 00:00", {"2030-03-31 07:00"}},
        {"at", "2030-10-27 02:30:00", "Europe/Oslo", "2030-01-01 00:00", {"2030-10-27 00:30"}},
        {"at", "2030-06-01T09:00:00.000Z", "Europe/Oslo", "2030-01-01 00:00", {"2030-06-01 09:00"}},
        {"at", "2030-06-01T09:00-05:30", "UTC", "2030-01-01 00:00", {"2030-06-01 14:30"}},
    };
    if (nc_zone_check(NC_LIT("Europe/Oslo"), NULL) != NACRE_OK) check_skip("this machine has no time zones");
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nc_schedule schedule = {nacre_cstr(rows[i].kind), nacre_cstr(rows[i].text), nacre_cstr(rows[i].zone)};
        int64_t time = from_utc(rows[i].now);
        for (size_t step = 0; step < NC_COUNT(rows[i].times) && rows[i].times[step]; step++) {
            check_row("%s, %s", rows[i].text, rows[i].times[step]);
            CHECK_OK(nc_schedule_next(&time, &schedule, time, time, &check_error));
            CHECK_INT(time, from_utc(rows[i].times[step]));
        }
    }
}

static int64_t wall_at(int64_t time) {
    struct tm fields;
    return time + localtime_r(&time, &fields)->tm_gmtoff;
}

/* The rule said another way: each day's time is due at the first moment that the clocks have reached it. The years have
 * changes of half an hour and two hours, at midnight, in Ramadan, and a day that Samoa skipped. */
TEST(a_fixed_time_runs_once_in_every_zone) {
    static const char *const zones[] = {"America/New_York", "Australia/Lord_Howe", "America/Havana",  "America/Nuuk",
                                        "Antarctica/Troll", "Africa/Casablanca",   "Pacific/Chatham", "Pacific/Apia"};
    if (nc_zone_check(NC_LIT("America/Nuuk"), NULL) != NACRE_OK) check_skip("this machine has no time zones");
    for (size_t row = 0; row < NC_COUNT(zones) * 20; row++) {
        const char *zone = zones[row / 20];
        int minute = (int)(23 * 60 + row % 10 * 30) % 1440, is_weekly = row % 20 >= 10;
        char text[32];
        (void)snprintf(text, sizeof text, "%d %d * * %s", minute % 60, minute / 60, is_weekly ? "sun" : "*");
        check_row("%s in %s", text, zone);
        nc_zone_use(zone);
        int64_t first = from_utc(strstr(zone, "Apia") ? "2011-03-01 00:00" : "2025-02-01 00:00"), now = 0;
        for (int64_t day = first; day < first + INT64_C(330) * 86400; day += 86400) {
            int64_t wall = day + (int64_t)minute * 60, due = wall - INT64_C(15) * 3600, next;
            if (is_weekly && day / 86400 % 7 != 3) continue;
            while (wall_at(due) < wall) due += 900;
            if (now && due > now) {
                CHECK_OK(nc_crontab_next(&next, text, now, &check_error));
                CHECK_INT(next, due);
            }
            now = due;
        }
    }
}

TEST(an_interval_keeps_its_beat_over_a_gap) {
    int64_t next;
    CHECK_OK(nc_schedule_next(&next, &(nc_schedule){NC_LIT("every"), NC_LIT("100s"), NC_LIT("UTC")}, 1000, 1350,
                              &check_error));
    CHECK_INT(next, 1400);
}

TEST(nonsense_is_refused) {
    static const char *const rows[][2] = {{"cron", ""},
                                          {"cron", "* * * *"},
                                          {"cron", "* * * * * *"},
                                          {"cron", "*/0 * * * *"},
                                          {"cron", "5-1 * * * *"},
                                          {"cron", "1, * * * *"},
                                          {"cron", "* 24 * * *"},
                                          {"cron", "* * 0 * *"},
                                          {"cron", "* * 31 4 *"},
                                          {"cron", "* * * * 8"},
                                          {"cron", "* * * * monday"},
                                          {"cron", "@reboot"},
                                          {"every", "5"},
                                          {"every", "m"},
                                          {"every", "1h30m"},
                                          {"every", "99999999999d"},
                                          {"at", "2030-02-30T09:00"},
                                          {"at", "2030-01-01"},
                                          {"at", "2030-01-01T09:00 soon"}};
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        int64_t next;
        check_row("%s", rows[i][1]);
        nc_schedule schedule = {nacre_cstr(rows[i][0]), nacre_cstr(rows[i][1]), NC_LIT("UTC")};
        CHECK_INT(nc_schedule_next(&next, &schedule, 0, from_utc("2029-01-01 00:00"), NULL), NACRE_EINVAL);
    }
}
