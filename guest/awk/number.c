/* Reading and writing numbers. The C library does both in software quadruple precision, so it gets only the rare cases
 * that these exact shortcuts cannot take. */
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "awk/value.h"
#include "common/number.h"

enum { MOST_DIGITS = 19 };

bool data_has_bases;

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline bool is_digit_at(const char *at, const char *end) { return at < end && (unsigned)*at - '0' < 10; }

static __attribute__((noinline)) double parse_slowly(const char *start, const char *end) {
    char *copy = nc_duplicate(start, end - start);
    double number = strtod(copy, NULL);
    free(copy);
    return number;
}

/* Only +inf, -inf, +nan and -nan are special, so that a name such as "nancy" is not. */
static __attribute__((noinline)) double parse_non_finite(const char *at, const char *end, const char **stop) {
    while (end > at && isspace((unsigned char)end[-1])) end--;
    if (end - at != 4 || (*at != '+' && *at != '-')) return 0;
    bool is_infinite = strncasecmp(at + 1, "inf", 3) == 0;
    if (!is_infinite && strncasecmp(at + 1, "nan", 3) != 0) return 0;
    *stop = end;
    return copysign(is_infinite ? INFINITY : NAN, *at == '-' ? -1 : 1);
}

static inline const char *parse_exponent(int *scale, const char *at, const char *end) {
    if (at == end || (*at | 0x20) != 'e') return at;
    const char *digit = at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-'));
    if (!is_digit_at(digit, end)) return at;
    int exponent = 0;
    for (; is_digit_at(digit, end); digit++) exponent = NC_MIN(exponent * 10 + *digit - '0', 100000);
    *scale += at[1] == '-' ? -exponent : exponent;
    return digit;
}

double parse_number(const char *at, const char *end, const char **stop) {
    *stop = at;
    while (at < end && (*at == ' ' || (unsigned)*at - '\t' < 5)) at++;
    const char *start = at;
    if (at < end && (*at == '-' || *at == '+')) at++;
    uint64_t digits = 0;
    int count = 0, scale = 0;
    for (; is_digit_at(at, end); at++, count++) digits = digits * 10 + (*at - '0');
    if (at < end && *at == '.')
        for (at++; is_digit_at(at, end); at++, count++, scale--) digits = digits * 10 + (*at - '0');
    if (!count) return end - start < 4 || *start > '-' ? 0 : parse_non_finite(start, end, stop);
    *stop = at = parse_exponent(&scale, at, end);
    if (count > MOST_DIGITS || digits >> 53 || abs(scale) >= (int)NC_COUNT(powers)) return parse_slowly(start, at);
    double number = (double)(int64_t)digits;
    if (scale) number = scale < 0 ? number / powers[-scale] : number * powers[scale];
    return *start == '-' ? -number : number;
}

double parse_any_base(const char *at, const char *end, const char **stop) {
    if (end - at < 2 || at[0] != '0') return parse_number(at, end, stop);
    if ((at[1] | 0x20) == 'x') return strtod(at, (char **)stop);
    const char *digit = at;
    double number = 0;
    for (; digit < end && *digit >= '0' && *digit <= '7'; digit++) number = number * 8 + (*digit - '0');
    if (digit < end && *digit && strchr("89.eE", *digit)) return parse_number(at, end, stop);
    *stop = digit;
    return number;
}

/* Rounds number * 10^scale to an integer, exactly and with ties to even. Returns false if that is not easy. */
static bool scale_and_round(uint64_t *out, double number, int scale) {
    if (abs(scale) > MOST_DIGITS || number >= 0x1p52 || (scale > 0 && number * powers[scale] >= 0x1p63)) return false;
    uint64_t unit = (uint64_t)powers[abs(scale)];
    if (scale < 0) {
        uint64_t whole = (uint64_t)number, rest = whole % unit;
        *out = whole / unit;
        *out += rest > unit / 2 || (rest == unit / 2 && (number > (double)whole || *out & 1));
        return true;
    }
    uint64_t bits = from_number(number), implied = UINT64_C(1) << 52;
    int shift = 1075 - (int)(bits >> 52);
    if (shift >= 128) return *out = 0, true;
    unsigned __int128 product = (unsigned __int128)(bits % implied + implied) * unit;
    unsigned __int128 half = (unsigned __int128)1 << (shift - 1), rest = product & (half * 2 - 1);
    *out = (uint64_t)(product >> shift);
    *out += rest > half || (rest == half && *out & 1);
    return true;
}

static void add_scaled(nc_buffer *out, uint64_t digits, int decimals) {
    char text[2 * NC_NUMBER_MAX], *end = text + sizeof text, *start = nc_format_digits(end, digits);
    while (end - start <= decimals) *--start = '0';
    nc_buffer_add(out, start, end - start - decimals);
    if (!decimals) return;
    nc_buffer_addc(out, '.');
    nc_buffer_add(out, end - decimals, decimals);
}

void add_fixed(nc_buffer *out, double number, int precision) {
    uint64_t digits;
    if (scale_and_round(&digits, number, precision)) {
        add_scaled(out, digits, precision);
    } else {
        nc_buffer_addf(out, "%.*f", precision, number);
    }
}

static bool add_general_quickly(nc_buffer *out, double number, int precision) {
    if (precision < 1 || precision > 15 || number < 1e-4 || number >= 1e15) return false;
    int exponent = number < 1e-3 ? -4 : number < 1e-2 ? -3 : number < 1e-1 ? -2 : -1;
    while (exponent >= -1 && number >= powers[exponent + 1]) exponent++;
    uint64_t digits;
    int decimals = precision - 1 - exponent;
    if (!scale_and_round(&digits, number, decimals)) return false;
    if (digits == (uint64_t)powers[precision]) digits /= 10, exponent++, decimals--;
    bool has_exponent = exponent >= precision;
    if (has_exponent) decimals = precision - 1;
    for (; decimals && digits % 10 == 0; decimals--) digits /= 10;
    add_scaled(out, digits, decimals);
    if (has_exponent) nc_buffer_add(out, (char[]){'e', '+', '0' + exponent / 10, '0' + exponent % 10}, 4);
    return true;
}

void add_general(nc_buffer *out, double number, int precision) {
    if (!add_general_quickly(out, number, precision)) nc_buffer_addf(out, "%.*g", precision, number);
}

const char *name_of_non_finite(double number, bool in_capitals) {
    static const char names[][5] = {"+inf", "-inf", "+nan", "-nan", "+INF", "-INF", "+NAN", "-NAN"};
    return names[in_capitals * 4 + (number != number) * 2 + (from_number(number) >> 63)];
}

static void add_by_format(nc_buffer *out, double number, value format) {
    static bool is_busy; /* a format of "%s" would ask for this again */
    if (is_busy || !has_text(format) || strcmp(string_in(format)->text, "%.6g") == 0) {
        if (number < 0) nc_buffer_addc(out, '-');
        add_general(out, fabs(number), 6);
        return;
    }
    value args[] = {format, from_number(number)};
    nc_buffer text = {0};
    is_busy = true;
    size_t len = out->len;
    add_formatted(&text, args, 2);
    is_busy = false;
    out->len = len;
    nc_buffer_add(out, text.ptr, text.len);
    free(text.ptr);
    release(args[1]);
}

void add_number(nc_buffer *out, double number, value format) {
    if (fabs(number) < 0x1p63 && (double)(int64_t)number == number) {
        char text[NC_NUMBER_MAX], *end = text + sizeof text, *start = nc_format_digits(end, (int64_t)fabs(number));
        if (number < 0) *--start = '-';
        nc_buffer_add(out, start, end - start);
    } else if (!isfinite(number)) {
        nc_buffer_adds(out, name_of_non_finite(number, false));
    } else if (fabs(number) >= 0x1p63) {
        nc_buffer_addf(out, "%.0f", number);
    } else {
        add_by_format(out, number, format);
    }
}

/* A whole exponent is done by squaring, because gawk's results differ from pow()'s in the last digit as this does. */
double raise_to(double base, double exponent) {
    if (!(fabs(exponent) < 0x1p63) || exponent != trunc(exponent)) return pow(base, exponent);
    double result = 1;
    for (uint64_t left = (uint64_t)fabs(exponent); left; left >>= 1, base *= base)
        if (left & 1) result *= base;
    return exponent < 0 ? 1 / result : result;
}
