#include "time/rule.h"

#include <ctype.h>
#include <string.h>

static bool skip(const char **at, char wanted) { return **at == wanted && ++*at; }

static const char *read_name(const char **at) {
    const char *start = *at + (**at == '<'), *end = start;
    bool is_quoted = start != *at;
    while (isalpha((unsigned char)*end) || (is_quoted && (isdigit((unsigned char)*end) || *end == '+' || *end == '-')))
        end++;
    if (end - start < 3 || (is_quoted && *end != '>')) return NULL;
    *at = end + is_quoted;
    return strndup(start, (size_t)(end - start));
}

/* Returns -1 if there is none. */
static int read_number(const char **at, int most) {
    int value = -1;
    for (; isdigit((unsigned char)**at); ++*at) {
        value = (value < 0 ? 0 : value) * 10 + (**at - '0');
        if (value > most) value = most;
    }
    return value;
}

static bool read_clock(int *out, const char **at, int most_hours) {
    int sign = skip(at, '-') ? -1 : (skip(at, '+'), 1), hours = read_number(at, most_hours);
    if (hours < 0) return false;
    int minutes = skip(at, ':') ? read_number(at, 59) : 0, seconds = skip(at, ':') ? read_number(at, 59) : 0;
    *out = sign * (hours * NC_HOUR + (minutes > 0 ? minutes : 0) * NC_MINUTE + (seconds > 0 ? seconds : 0));
    return true;
}

static void read_change(nc_yearly_change *out, const char **at) {
    nc_yearly_change change = {.time = 2 * NC_HOUR};
    if (!skip(at, ',')) return;
    if (**at == 'M' || **at == 'J') change.kind = *(*at)++;
    if (change.kind == 'M' && ((change.month = read_number(at, 12)) < 1 || !skip(at, '.') ||
                               (change.week = read_number(at, 5)) < 1 || !skip(at, '.')))
        return;
    if ((change.day = read_number(at, change.kind == 'M' ? 6 : 365)) < 0) return;
    if (skip(at, '/')) read_clock(&change.time, at, 167);
    *out = change;
}

nc_zone_rule nc_zone_rule_parse(const char *text) {
    /* Without dates, daylight time is that of the United States. */
    nc_zone_rule rule = {.start = {'M', 3, 2, 0, 2 * NC_HOUR}, .end = {'M', 11, 1, 0, 2 * NC_HOUR}};
    const char *name = read_name(&text);
    int west;
    rule.standard.name = name ? name : "";
    if (!name || !read_clock(&west, &text, 24)) return rule;
    rule.standard.offset = -west;
    if (!(name = read_name(&text))) return rule;
    rule.daylight = (nc_period){read_clock(&west, &text, 24) ? -west : rule.standard.offset + NC_HOUR, true, name};
    read_change(&rule.start, &text);
    read_change(&rule.end, &text);
    return rule;
}

static int64_t day_of(const nc_yearly_change *change, int64_t year) {
    if (change->kind != 'M')
        return nc_days_to_month(year, 0) + change->day -
               (change->kind == 'J' && !(change->day >= 60 && nc_is_leap_year(year)));
    int64_t first = nc_days_to_month(year, change->month - 1);
    int64_t day = first + (change->day - (first + 4) % 7 + 14) % 7 + (change->week - 1) * 7;
    return day < nc_days_to_month(year, change->month) ? day : day - 7;
}

nc_period nc_zone_rule_at(const nc_zone_rule *rule, int64_t time) {
    if (!rule->daylight.name) return rule->standard;
    int64_t year = nc_year_of_day(nc_floor_divide(time + rule->standard.offset, NC_DAY));
    int64_t start = day_of(&rule->start, year) * NC_DAY + rule->start.time - rule->standard.offset;
    int64_t end = day_of(&rule->end, year) * NC_DAY + rule->end.time - rule->daylight.offset;
    bool is_dst = start > end ? time < end || time >= start : time >= start && time < end;
    return is_dst ? rule->daylight : rule->standard;
}
