/* When jobs run. Times are seconds since 1970, and zones are the system's IANA ones. */
#ifndef NC_AGENT_SCHEDULE_H
#define NC_AGENT_SCHEDULE_H

#include "agent/text.h"

nacre_status nc_zone_check(nacre_str name, nacre_error *err);
/* TZ, or else what /etc/localtime links to, or else UTC. */
nacre_str nc_zone_of_machine(nc_arena *arena);
/* Makes it the process's zone. Call it once before there is a second thread. */
void nc_zone_use(const char *name);
/* In the process's zone, by strftime(). */
nacre_str nc_time_text(nc_arena *arena, const char *format, int64_t time);
#define NC_TIME_FORMAT "%Y-%m-%d %H:%M:%S %Z"

/* Reads "90s", "5m", "2h" or "1d". */
nacre_status nc_interval_parse(int64_t *seconds, const char *text, nacre_error *err);

typedef struct {
    nacre_str kind; /* cron, every or at */
    nacre_str text, zone;
} nc_schedule;

/* Gives the first time after `now`, or 0 if there is none. An interval counts from `last`, the time that it was last
 * due or else `now`. Fails if the schedule makes no sense. */
nacre_status nc_schedule_next(int64_t *out, const nc_schedule *schedule, int64_t last, int64_t now, nacre_error *err);

/* crontab.c: five fields, or a name such as @daily, in the process's zone. */
nacre_status nc_crontab_next(int64_t *out, const char *expression, int64_t now, nacre_error *err);

#endif
