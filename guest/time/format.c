/* GNU's strftime() in the C locale: %[FLAG]...[WIDTH][E or O][:]...LETTER */
#include <ctype.h>
#include <string.h>

#include "time/civil.h"

enum { WIDEST = 1 << 26 };

const char *const nc_month_names[12] = {"January", "February", "March",     "April",   "May",      "June",
                                        "July",    "August",   "September", "October", "November", "December"};
const char *const nc_day_names[7] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

typedef struct {
    char *out;
    size_t capacity, size;
    const struct tm *fields;
    long nanoseconds;
} writer;

typedef struct {
    char pad; /* one of "_-0+", or 0 */
    bool is_upper, is_lower, swaps_case;
    int width; /* or -1 */
    int colons;
} style;

static void expand(writer *to, const char *format, style outer);

static void repeat(writer *to, char byte, int count) {
    for (; count > 0 && to->size < to->capacity; count--) to->out[to->size++] = byte;
    if (count > 0) to->size = to->size > SIZE_MAX / 2 ? to->size : to->size + (size_t)count;
}

static void pad_to_width(writer *to, style how, size_t size) {
    if (how.pad != '-' || to->nanoseconds < 0)
        repeat(to, how.pad == '0' || how.pad == '+' ? '0' : ' ', how.width - (int)size);
}

static void add_text(writer *to, style how, const char *text, size_t size) {
    pad_to_width(to, how, size);
    for (const unsigned char *at = (const unsigned char *)text; size--; at++)
        repeat(to, (char)(how.is_lower ? tolower(*at) : how.is_upper ? toupper(*at) : *at), 1);
}

static void add_name(writer *to, style how, const char *const *names, int count, int index, bool is_short) {
    const char *name = index >= 0 && index < count ? names[index] : "?";
    how.is_upper |= how.swaps_case;
    add_text(to, how, name, strnlen(name, is_short ? 3 : 9));
}

/* `how.colons` go between pairs of digits, from the right. */
static void add_digits(writer *to, style how, int digits, char sign, uint64_t value) {
    char text[32], *end = text + sizeof text, *at = end;
    for (int count = 0; value || count <= how.colons * 2; count++, value /= 10) {
        if (count && count % 2 == 0 && count <= how.colons * 2) *--at = ':';
        *--at = (char)('0' + value % 10);
    }
    bool is_glibc = to->nanoseconds < 0;
    if (is_glibc && how.pad == '-' && how.width > 0) how.pad = '_', digits = 0;
    if (how.width < 0 || (is_glibc && how.width < digits)) how.width = digits;
    int room = how.pad == '-' ? 0 : how.width - (sign != 0) - (int)(end - at);
    if (how.pad == '_') repeat(to, ' ', room);
    repeat(to, sign, sign != 0);
    if (how.pad != '_') repeat(to, '0', room);
    add_text(to, (style){0}, at, (size_t)(end - at));
}

static uint64_t magnitude(int64_t value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }

static void add_number(writer *to, style how, int digits, int64_t value) {
    add_digits(to, how, digits, value < 0 ? '-' : 0, magnitude(value));
}

static void add_spaced(writer *to, style how, int digits, int64_t value) {
    if (!how.pad) how.pad = '_';
    add_number(to, how, digits, value);
}

/* The + flag marks a year or century that is longer than usual. */
static void add_year(writer *to, style how, int digits, bool is_negative, int64_t value) {
    bool has_plus = how.pad == '+' && (value > (digits == 2 ? 99 : 9999) || how.width > digits);
    if (to->nanoseconds < 0 && digits == 4) digits = 1;
    add_digits(to, how, digits, is_negative ? '-' : has_plus ? '+' : 0, magnitude(value));
}

static void add_offset(writer *to, style how) {
    int offset = to->fields->tm_gmtoff, size = (int)magnitude(offset);
    int hours = size / NC_HOUR, minutes = size / 60 % 60, seconds = size % 60;
    const char *name = to->fields->tm_zone;
    char sign = offset < 0 || (!offset && name && *name == '-') ? '-' : '+';
    if (to->fields->tm_isdst < 0) return;
    if (how.colons == 3 && !minutes && !seconds) {
        how.colons = 0;
        add_digits(to, how, 3, sign, (uint64_t)hours);
        return;
    }
    if (how.colons == 3) how.colons = seconds ? 2 : 1;
    int value = how.colons == 2 ? hours * 10000 + minutes * 100 + seconds : hours * 100 + minutes;
    add_digits(to, how, (int[]){5, 6, 9}[how.colons], sign, (uint64_t)value);
}

/* The width is a number of decimals, and padding goes on the right. */
static void add_nanoseconds(writer *to, style how) {
    int width = how.width > 0 ? how.width : 9, digits = 9;
    long value = to->nanoseconds;
    for (; digits > width || (digits > 1 && value % 10 == 0); digits--) value /= 10;
    add_digits(to, (style){.width = -1}, digits, 0, (uint64_t)value);
    if (how.pad != '-') repeat(to, how.pad == '_' ? ' ' : '0', width - digits);
}

static void add_compound(writer *to, style how, const char *format, style inner) {
    writer counter = {.fields = to->fields, .nanoseconds = to->nanoseconds};
    inner.is_upper = how.is_upper;
    if (how.width > 0) expand(&counter, format, inner);
    pad_to_width(to, how, counter.size);
    expand(to, format, inner);
}

/* %F gives its padding to the year. */
static void add_iso_date(writer *to, style how) {
    style year = {how.pad, .width = how.width > 6 ? how.width - 6 : 0};
    if (!how.pad && how.width < 0) year = (style){'+', .width = 4};
    if (to->nanoseconds < 0)
        add_compound(to, how, "%Y-%m-%d", (style){.width = -1});
    else
        expand(to, "%Y-%m-%d", year);
}

/* A week belongs to the year of its Thursday. */
static int iso_week(int64_t *year, const struct tm *fields) {
    int64_t thursday = fields->tm_yday - (fields->tm_wday + (int64_t)6) % 7 + 3;
    if (thursday < 0)
        thursday += 365 + nc_is_leap_year(--*year);
    else if (thursday >= 365 + nc_is_leap_year(*year))
        thursday -= 365 + nc_is_leap_year((*year)++);
    return (int)(thursday / 7 + 1);
}

static bool add_numeric(writer *to, style how, char letter) {
    const struct tm *t = to->fields;
    int64_t year = t->tm_year + (int64_t)1900;
    int hour12 = t->tm_hour % 12 ? t->tm_hour % 12 : 12;
    if (letter == 'G' || letter == 'g') iso_week(&year, t);
    switch (letter) {
    case 'C': add_year(to, how, 2, year < 0, year / 100); break;
    case 'G':
    case 'Y': add_year(to, how, 4, year < 0, year); break;
    case 'g':
    case 'y': add_year(to, how, 2, false, year % 100); break;
    case 'd': add_number(to, how, 2, t->tm_mday); break;
    case 'e': add_spaced(to, how, 2, t->tm_mday); break;
    case 'H': add_number(to, how, 2, t->tm_hour); break;
    case 'I': add_number(to, how, 2, hour12); break;
    case 'j': add_number(to, how, 3, t->tm_yday + (int64_t)1); break;
    case 'k': add_spaced(to, how, 2, t->tm_hour); break;
    case 'l': add_spaced(to, how, 2, hour12); break;
    case 'M': add_number(to, how, 2, t->tm_min); break;
    case 'm': add_number(to, how, 2, t->tm_mon + (int64_t)1); break;
    case 'N': add_nanoseconds(to, how); break;
    case 'q': add_number(to, how, 1, t->tm_mon / 3 + 1); break;
    case 'S': add_number(to, how, 2, t->tm_sec); break;
    case 's': add_number(to, how, 1, nc_wall_seconds(t) - t->tm_gmtoff); break;
    case 'U': add_number(to, how, 2, ((int64_t)t->tm_yday - t->tm_wday + 7) / 7); break;
    case 'u': add_number(to, how, 1, (t->tm_wday + (int64_t)6) % 7 + 1); break;
    case 'V': add_number(to, how, 2, iso_week(&year, t)); break;
    case 'W': add_number(to, how, 2, (t->tm_yday - (t->tm_wday + (int64_t)6) % 7 + 7) / 7); break;
    case 'w': add_number(to, how, 1, t->tm_wday); break;
    case 'z': add_offset(to, how); break;
    default: return false;
    }
    return true;
}

static bool add_item(writer *to, style how, char letter) {
    const struct tm *t = to->fields;
    const style plain = {.width = -1};
    if (letter == 'P' || (how.swaps_case && (letter == 'p' || letter == 'Z'))) how.is_lower = true;
    switch (letter) {
    case 'A':
    case 'a': add_name(to, how, nc_day_names, 7, t->tm_wday, letter == 'a'); break;
    case 'B':
    case 'b':
    case 'h': add_name(to, how, nc_month_names, 12, t->tm_mon, letter != 'B'); break;
    case 'P':
    case 'p': add_text(to, how, t->tm_hour < 12 ? "AM" : "PM", 2); break;
    case 'Z': add_text(to, how, t->tm_zone, t->tm_zone ? strlen(t->tm_zone) : 0); break;
    case 'n': add_text(to, how, "\n", 1); break;
    case 't': add_text(to, how, "\t", 1); break;
    case '%': add_text(to, how, "%", 1); break;
    case 'c': add_compound(to, how, "%a %b %e %H:%M:%S %-Y", plain); break;
    case 'D': add_compound(to, how, "%m/%d/%y", to->nanoseconds < 0 ? plain : (style){how.pad, .width = -1}); break;
    case 'x': add_compound(to, how, "%m/%d/%y", plain); break;
    case 'F': add_iso_date(to, how); break;
    case 'R': add_compound(to, how, "%H:%M", plain); break;
    case 'r': add_compound(to, how, "%I:%M:%S %p", plain); break;
    case 'T':
    case 'X': add_compound(to, how, "%H:%M:%S", plain); break;
    default: return add_numeric(to, how, letter);
    }
    return true;
}

static const char *read_style(style *how, const char *at, bool is_glibc) {
    for (; *at == '_' || *at == '-' || *at == '0' || *at == '^' || *at == '#' || (*at == '+' && !is_glibc); at++) {
        if (*at == '^')
            how->is_upper = true;
        else if (*at == '#')
            how->swaps_case = true;
        else
            how->pad = *at;
    }
    for (; *at >= '0' && *at <= '9'; at++)
        how->width = how->width >= WIDEST / 10 ? WIDEST : (how->width < 0 ? 0 : how->width * 10) + (*at - '0');
    return at;
}

static bool is_allowed(char letter, char modifier, int colons, bool is_glibc) {
    if (!letter || colons > (letter == 'z' ? 3 : 0) || (is_glibc && (colons || strchr("Nq", letter)))) return false;
    return !modifier || !strchr(modifier == 'E' ? "%AaBbDdeFGgHhIjklMmNSUVWw" : "%AacDFXxY", letter);
}

/* A year takes its padding and width from `outer`, and everything takes its case. */
static void expand(writer *to, const char *format, style outer) {
    bool is_glibc = to->nanoseconds < 0;
    for (const char *at = format; *at;) {
        if (*at != '%') {
            repeat(to, *at++, 1);
            continue;
        }
        const char *start = at;
        style how = {.is_upper = outer.is_upper, .width = -1};
        if (at[1] == 'Y' || at[1] == 'y') how = outer;
        at = read_style(&how, at + 1, is_glibc);
        if (*at == '%' && at > start + 1 && !is_glibc) {
            add_text(to, how, start, (size_t)(at - start));
            continue;
        }
        char modifier = *at == 'E' || *at == 'O' ? *at++ : 0;
        while (at[how.colons] == ':') how.colons++;
        bool is_valid = is_allowed(at[how.colons], modifier, how.colons, is_glibc);
        if (is_valid && modifier && !is_glibc && strchr("CdeGgHIjklMmSUuVWwYy", *at)) {
            /* A locale's own digits would be text, which takes no padding as a number. */
            add_compound(to, how, (char[4]){'%', *at++}, (style){.width = -1});
        } else if (is_valid && add_item(to, how, at[how.colons])) {
            at += how.colons + 1;
        } else {
            at += *at != 0;
            add_text(to, how, start, (size_t)(at - start));
        }
    }
}

size_t nc_time_format(char *out, size_t capacity, const char *format, const struct tm *fields, long nanoseconds) {
    writer to = {out, capacity, 0, fields, nanoseconds};
    expand(&to, format, (style){.width = -1});
    if (capacity) out[to.size < capacity ? to.size : capacity - 1] = 0;
    return to.size;
}
