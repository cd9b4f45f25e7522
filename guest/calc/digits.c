/* Decimals to and from text, in any base. */
#include <stdlib.h>

#include "calc/decimal.h"
#include "common/number.h"

static int digit_value(char digit, int base) { return NC_MIN(digit <= '9' ? digit - '0' : digit - 'A' + 10, base - 1); }

static decimal *parse_integer(nc_span text, int base) {
    decimal *x = new_decimal(base == 10 ? text.len / LIMB_DIGITS + 1 : 0, 0);
    for (size_t i = 0; i < text.len; i++) {
        if (base == 10) {
            uint32_t *limb = &x->limbs[(text.len - 1 - i) / LIMB_DIGITS];
            *limb = *limb * 10 + digit_value(text.ptr[i], base);
        } else {
            x = add(multiply(x, decimal_of(base)), decimal_of(digit_value(text.ptr[i], base)));
        }
    }
    return trim(x);
}

decimal *parse_decimal(nc_span text, int base) {
    while (text.len && *text.ptr == '0') text.ptr++, text.len--;
    const char *point = memchr(text.ptr, '.', text.len);
    nc_span whole = {text.ptr, point ? (size_t)(point - text.ptr) : text.len};
    if (text.len - whole.len <= 1) return parse_integer(whole, whole.len == 1 ? 36 : base);
    nc_span fraction = {text.ptr + whole.len + 1, text.len - whole.len - 1};
    decimal *part = parse_integer(fraction, base);
    part =
        base == 10 ? move_point(part, fraction.len) : divide(part, power(decimal_of(base), fraction.len), fraction.len);
    return add(parse_integer(whole, base), part);
}

static void add_padded(nc_buffer *out, uint64_t number, int width) {
    char text[NC_NUMBER_MAX], *end = text + sizeof text, *start = nc_format_digits(end, number);
    while (end - start < width) *--start = '0';
    nc_buffer_add(out, start, end - start);
}

static void add_in_base_ten(nc_buffer *out, const decimal *x) {
    if (x->scale > digit_count(x)) nc_buffer_repeat(out, '0', (size_t)NC_MIN(x->scale - digit_count(x), INT32_MAX));
    for (size_t i = x->count; i--;) add_padded(out, x->limbs[i], i + 1 == x->count ? 0 : LIMB_DIGITS);
    if (!x->scale) return;
    char *point = nc_buffer_reserve(out, 1) - x->scale;
    memmove(point + 1, point, (size_t)x->scale);
    *point = '.', out->len++;
}

/* Above base 16, a digit is a decimal number. */
static void add_digit(nc_buffer *out, int64_t digit, int64_t base, bool is_spaced) {
    if (base <= 16) {
        nc_buffer_addc(out, "0123456789ABCDEF"[digit]);
        return;
    }
    int width = 0;
    for (int64_t largest = base - 1; largest; largest /= 10) width++;
    if (is_spaced) nc_buffer_addc(out, ' ');
    add_padded(out, digit, width);
}

/* Each division gives as many digits as fit in a limb. */
static void add_whole(nc_buffer *out, decimal *whole, int64_t base) {
    int64_t chunk = base;
    while (chunk * base < LIMB_BASE) chunk *= base;
    NC_LIST(uint32_t) digits = {0};
    while (!is_zero(whole)) {
        decimal *next = divide(share(whole), decimal_of(chunk), 0);
        decimal *rest = subtract(whole, multiply(share(next), decimal_of(chunk)));
        int64_t left = to_integer(rest);
        for (int64_t unit = 1; unit < chunk && (left || !is_zero(next)); unit *= base, left /= base)
            NC_APPEND(digits, left % base);
        drop(rest), whole = next;
    }
    while (digits.count) add_digit(out, digits.items[--digits.count], base, true);
    drop(whole), free(digits.items);
}

/* It stops once a digit is worth less than the last decimal place. */
static void add_fraction(nc_buffer *out, decimal *fraction, int64_t base) {
    decimal *unit = decimal_of(1);
    for (bool is_first = true; digit_count(unit) <= fraction->scale; is_first = false) {
        if (is_first) nc_buffer_addc(out, '.');
        fraction = multiply(fraction, decimal_of(base));
        int64_t digit = to_integer(fraction);
        add_digit(out, digit, base, !is_first);
        fraction = subtract(fraction, decimal_of(digit));
        unit = multiply(unit, decimal_of(base));
    }
    drop(unit), drop(fraction);
}

void add_decimal(nc_buffer *out, const decimal *x, int64_t base) {
    if (x->is_negative) nc_buffer_addc(out, '-');
    if (is_zero(x)) {
        nc_buffer_addc(out, '0');
    } else if (base == 10) {
        add_in_base_ten(out, x);
    } else {
        decimal *size = x->is_negative ? negate(share(x)) : share(x), *whole = with_scale(share(size), 0);
        add_whole(out, share(whole), base);
        add_fraction(out, subtract(size, whole), base);
    }
}
