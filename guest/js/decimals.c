/* Numbers of up to 15 digits, which is nearly all that scripts read and write, without QuickJS's big integers.
 * A double holds those digits and a small power of ten exactly, so one division rounds as the standard requires. And
 * no two such decimals share a double, so one that reads back right is the shortest, once its zeros are dropped. */
#include <math.h>
#include <string.h>

#include "js/decimals.h"

enum { EXACT_DIGITS = 15 };

static const double powers[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static const char *add_digits(uint64_t *number, const char *at) {
    for (; *at >= '0' && *at <= '9'; at++) *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

double nc_read_decimal(const char *text, const char **end) {
    uint64_t digits = 0;
    const char *start = text + (*text == '-'), *point = add_digits(&digits, start);
    const char *last = *point == '.' ? add_digits(&digits, point + 1) : point;
    if (point == start || last - start > EXACT_DIGITS || (*last | ' ') == 'e') {
        JSATODTempMem scratch;
        return js_atod(text, end, 10, 0, &scratch);
    }
    if (end) *end = last;
    double value = (double)(int64_t)digits / powers[last > point ? last - point - 1 : 0];
    return *text == '-' ? -value : value;
}

static size_t write_short(char *out, double value) {
    double size = fabs(value);
    if (!(size >= 1e-6 && size < powers[EXACT_DIGITS])) return 0;
    int places = EXACT_DIGITS;
    while (size >= powers[EXACT_DIGITS - places]) places--;
    double scaled = rint(size * powers[places]);
    if (scaled / powers[places] != size) return 0;
    uint64_t digits = (uint64_t)(int64_t)scaled;
    for (; places >= 4 && digits % 10000 == 0; places -= 4) digits /= 10000;
    for (; places > 0 && digits % 10 == 0; places--) digits /= 10;
    char text[NC_DECIMAL_SIZE], *end = text + sizeof text, *at = end;
    do {
        *--at = (char)('0' + digits % 10);
        digits /= 10;
        if (--places == 0) *--at = '.';
    } while (digits || places >= 0);
    if (value < 0) *--at = '-';
    memcpy(out, at, (size_t)(end - at));
    return (size_t)(end - at);
}

size_t nc_write_decimal(char out[NC_DECIMAL_SIZE], double value) {
    JSDTOATempMem scratch;
    size_t size = write_short(out, value);
    return size ? size : (size_t)js_dtoa(out, value, 10, 0, JS_DTOA_FORMAT_FREE, &scratch);
}
