/* systime(), strftime() and mktime(). */
#include "awk/array.h"
#include "awk/builtins.h"
#include "awk/variables.h"
#include "time/civil.h"

/* A script may change ENVIRON["TZ"] as it runs. */
static const nc_zone *zone_for(bool is_utc) {
    if (is_utc) return nc_zone_of("GMT0");
    load_environ();
    value name = get_named(pointer_of(globals[VAR_ENVIRON]), "TZ");
    return nc_zone_of(has_text(name) ? string_in(name)->text : NULL);
}

value do_systime(value *args, size_t count) {
    (void)args, (void)count;
    return from_number((double)time(NULL));
}

value do_strftime(value *args, size_t count) {
    value chosen = count ? ABSENT : get_named(pointer_of(globals[VAR_PROCINFO]), "strftime");
    const char *format = count              ? as_string(&args[0])->text
                         : has_text(chosen) ? string_in(chosen)->text
                                            : DEFAULT_TIME_FORMAT;
    struct tm fields;
    if (!nc_time_split(&fields, zone_for(count > 2 && is_true(args[2])), count > 1 ? to_integer(args[1]) : time(NULL)))
        return from_c_string("");
    char text[128];
    size_t len = nc_time_format(text, sizeof text, format, &fields, -1);
    if (len < sizeof text) return from_text(text, len);
    string *whole = new_string(len);
    nc_time_format(whole->text, len + 1, format, &fields, -1);
    return tagged(TAG_STRING, whole);
}

value do_mktime(value *args, size_t count) {
    struct tm fields = {.tm_isdst = -1};
    int *parts[] = {&fields.tm_year, &fields.tm_mon, &fields.tm_mday, &fields.tm_hour,
                    &fields.tm_min,  &fields.tm_sec, &fields.tm_isdst};
    size_t found = 0;
    for (char *at = as_string(&args[0])->text, *stop; found < NC_COUNT(parts); at = stop) {
        long long number = strtoll(at, &stop, 10);
        if (stop == at) break;
        if (number < INT32_MIN + 1900 || number > INT32_MAX) return from_number(-1);
        *parts[found++] = (int)number;
    }
    fields.tm_year -= 1900, fields.tm_mon--;
    int64_t seconds;
    bool is_valid = found >= 6 && nc_time_join(&seconds, zone_for(count > 1 && is_true(args[1])), &fields);
    return from_number(is_valid ? (double)seconds : -1);
}
