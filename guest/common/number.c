#include "common/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/message.h"

static const char units[] = "KMGTPEZY";

static bool refuse(int error) {
    errno = error;
    return false;
}

bool nc_parse_integer(int64_t *out, const char *text) {
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (end == text || *end) return refuse(EINVAL);
    return errno != ERANGE || refuse(EOVERFLOW);
}

static bool scale(int64_t *number, int64_t factor) {
    bool fits = *number <= INT64_MAX / factor;
    *number = fits ? *number * factor : INT64_MAX;
    return fits;
}

bool nc_parse_size(int64_t *out, const char *text) {
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    bool fits = errno != ERANGE;
    if (!*text || strchr(text, '-')) return refuse(EINVAL);
    if (end == text) *out = 1;
    const char *unit = *end ? strchr(units, strchr("kmgt", *end) ? toupper(*end) : *end) : NULL;
    if (nc_equal(end, "b")) {
        fits &= scale(out, 512);
    } else if (unit && (!end[1] || nc_equal(end + 1, "iB") || nc_equal(end + 1, "B"))) {
        for (; unit >= units; unit--) fits &= scale(out, end[1] == 'B' ? 1000 : 1024);
    } else if (*end) {
        return refuse(EINVAL);
    }
    return fits || refuse(EOVERFLOW);
}

bool nc_parse_duration(int64_t *nanoseconds, const char *text) {
    static const char suffixes[] = "smhd";
    static const double seconds[] = {1, 60, 3600, 86400};
    char *end;
    double value = strtod(text, &end);
    const char *suffix = *end ? strchr(suffixes, *end) : suffixes;
    if (end == text || !(value >= 0) || !suffix || (*end && end[1])) return refuse(EINVAL);
    value *= seconds[suffix - suffixes] * 1e9;
    *nanoseconds = value >= 4e18 ? (int64_t)4e18 : (int64_t)__builtin_ceil(value);
    return true;
}

static int64_t check_argument(bool is_parsed, int64_t value, bool is_in_range, const char *text, const char *what) {
    if (is_parsed && is_in_range) return value;
    if (!is_parsed && errno == EINVAL) nc_die("%s: %s", what, nc_quote_value(text));
    errno = is_parsed && value < INT32_MAX / 2 && value > INT32_MIN / 2 ? ERANGE : EOVERFLOW;
    nc_die_errno("%s: %s", what, nc_quote_value(text));
}

int64_t nc_integer_argument(const char *text, int64_t least, int64_t most, const char *what) {
    int64_t value;
    bool is_parsed = nc_parse_integer(&value, text);
    if (least >= 0 && strchr(text, '-')) is_parsed = refuse(EINVAL);
    return check_argument(is_parsed, value, value >= least && value <= most, text, what);
}

int64_t nc_size_argument(const char *text, int64_t least, int64_t most, const char *what) {
    int64_t value;
    bool is_parsed = nc_parse_size(&value, text);
    return check_argument(is_parsed, value, value >= least && value <= most, text, what);
}

char *nc_format_digits(char *end, uint64_t number) {
    do *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

char *nc_format_size(char out[NC_NUMBER_MAX], uint64_t size, unsigned base) {
    uint64_t unit = 1;
    int power = 0;
    for (; size / unit + (size % unit != 0) >= base; power++) unit *= base;
    uint64_t whole = size / unit, rest = size % unit;
    uint64_t tenths = whole < 10 ? whole * 10 + (rest * 10 + unit - 1) / unit : 100;
    char suffix[2] = {!power ? 0 : power == 1 && base == 1000 ? 'k' : units[power - 1]};
    if (power && tenths < 100)
        (void)snprintf(out, NC_NUMBER_MAX, "%d.%d%s", (int)(tenths / 10), (int)(tenths % 10), suffix);
    else
        (void)snprintf(out, NC_NUMBER_MAX, "%d%s", (int)whole + (rest != 0), suffix);
    return out;
}
