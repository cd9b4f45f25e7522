/* POSIX's rules for a time zone, such as "CET-1CEST,M3.5.0,M10.5.0/3". */
#ifndef NC_TIME_RULE_H
#define NC_TIME_RULE_H

#include "time/civil.h"

typedef struct {
    char kind; /* 'M' for a weekday of a month, 'J' for a day from 1 that never counts 29 February, or 0 */
    int month, week, day, time;
} nc_yearly_change;

typedef struct {
    nc_period standard, daylight; /* `daylight.name` is NULL if there is none */
    nc_yearly_change start, end;
} nc_zone_rule;

/* Takes as much of the text as makes sense. */
nc_zone_rule nc_zone_rule_parse(const char *text);
nc_period nc_zone_rule_at(const nc_zone_rule *rule, int64_t time);

#endif
