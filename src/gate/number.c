#include "gate/number.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRACTION_PLACES = 350, /* the last digit of a double's shortest text is never further down */
    SAFE_EXPONENT = 300,
    DOUBLE_TEXT_SIZE = 48,
    STEPS_PER_CONVERSION = 512,
    HUGE_EXPONENT = 1000000000
};

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static int64_t read_exponent(const char *at, const char *end) {
    bool negative = false;
    int64_t value = 0;
    for (; at < end; at++) {
        negative |= *at == '-';
        if (is_digit(*at) && value < HUGE_EXPONENT) value = value * 10 + (*at - '0');
    }
    return negative ? -value : value;
}

nc_number nc_number_read(nacre_str text) {
    const char *end = text.ptr + text.len, *at = text.ptr, *point = NULL, *first = NULL, *last = NULL;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.') point = at;
        if (*at < '1' || *at > '9') continue;
        if (!first) first = at;
        last = at;
    }
    if (!first) return (nc_number){.digits = ""};
    if (!point) point = at;
    bool is_split = first < point && point < last;
    int64_t count = last - first + !is_split;
    return (nc_number){.digits = first,
                       .count = count,
                       .exponent = read_exponent(at, end) + (point - last) - (last < point),
                       .point = is_split ? point - first : count,
                       .negative = text.ptr[0] == '-'};
}

/* Counts from the most significant digit. Beyond the digits there are zeros. */
static int digit_at(const nc_number *number, int64_t index) {
    return index >= 0 && index < number->count ? number->digits[index + (index >= number->point)] - '0' : 0;
}

/* How many digits precede the decimal point. */
static int64_t magnitude(const nc_number *number) { return number->count + number->exponent; }
static int digit_for_power(const nc_number *number, int64_t power) {
    return digit_at(number, magnitude(number) - 1 - power);
}
static int sign(const nc_number *number) { return number->negative ? -1 : number->count > 0; }

int nc_number_cmp(nacre_str a, nacre_str b) {
    nc_number x = nc_number_read(a), y = nc_number_read(b);
    if (sign(&x) != sign(&y)) return sign(&x) - sign(&y);
    if (magnitude(&x) != magnitude(&y)) return magnitude(&x) < magnitude(&y) ? -sign(&x) : sign(&x);
    for (int64_t i = 0; i < NC_MAX(x.count, y.count); i++) {
        int difference = digit_at(&x, i) - digit_at(&y, i);
        if (difference) return difference * sign(&x);
    }
    return 0;
}

int64_t nc_number_to_count(nacre_str text) {
    nc_number number = nc_number_read(text);
    int64_t count = 0;
    for (int64_t i = 0; i < magnitude(&number); i++)
        if (__builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, digit_at(&number, i), &count))
            return INT64_MAX;
    return count;
}

bool nc_number_is_multiple(nacre_str text, nacre_str divisor) {
    nc_number number = nc_number_read(text), unit = nc_number_read(divisor);
    uint64_t modulus = 0, remainder = 0;
    for (int64_t i = 0; i < unit.count; i++) modulus = modulus * 10 + (uint64_t)digit_at(&unit, i);
    if (number.count == 0) return true;
    if (modulus == 0 || number.exponent < unit.exponent) return false;
    /* Zeros only add twos and fives, and the modulus has fewer than 64 of either. */
    int64_t zeros = NC_MIN(number.exponent - unit.exponent, 64);
    for (int64_t i = 0; i < number.count + zeros; i++)
        remainder = (remainder * 10 + (uint64_t)digit_at(&number, i)) % modulus;
    return remainder == 0;
}

void nc_number_write_canonical(nc_buf *out, nacre_str text) {
    nc_number number = nc_number_read(text);
    nc_buf_addc(out, number.negative ? '-' : '+');
    nc_buf_add(out, (nacre_str){(const char *)&number.exponent, sizeof number.exponent});
    for (int64_t i = 0; i < number.count; i++) nc_buf_addc(out, (char)('0' + digit_at(&number, i)));
    nc_buf_addc(out, ';');
}

/* strtod is given no decimal point, because the locale chooses that. */
static double to_double(const nc_number *number) {
    char text[NC_NUMBER_MAX_LENGTH + DOUBLE_TEXT_SIZE];
    for (int64_t i = 0; i < number->count; i++) text[i] = (char)('0' + digit_at(number, i));
    (void)snprintf(text + number->count, DOUBLE_TEXT_SIZE, "e%" PRId64, number->exponent);
    return strtod(text, NULL);
}

/* Rounds a positive double to so many digits, which are kept in `text`. */
static nc_number from_double(char text[DOUBLE_TEXT_SIZE], double value, int digits) {
    (void)snprintf(text, DOUBLE_TEXT_SIZE, "%.*e", digits - 1, value);
    const char *rest = text + 1;
    while (*rest && !is_digit(*rest) && *rest != 'e') rest++;
    if (rest > text + 1) {
        memmove(text + 2, rest, strlen(rest) + 1);
        text[1] = '.';
    }
    return nc_number_read(nacre_cstr(text));
}

static bool round_to_double(nc_number *number, char text[DOUBLE_TEXT_SIZE]) {
    double value = to_double(number);
    if (value == 0 || value > DBL_MAX) return false;
    bool negative = number->negative;
    for (int digits = value < DBL_MIN ? 1 : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        *number = from_double(text, value, digits);
        if (to_double(number) == value) break;
    }
    number->negative = negative;
    return true;
}

/* Every whole number of this size is a double, so it reads the same with or without a point. */
static bool is_small_integer(const nc_number *number) { return number->exponent >= 0 && magnitude(number) <= DBL_DIG; }

static bool rewrite(nacre_str *text, const nc_number *number, nc_work *work) {
    char *start = nc_work_take(work, DOUBLE_TEXT_SIZE), *at = start;
    if (!start) return false;
    if (number->negative) *at++ = '-';
    int64_t size = magnitude(number);
    if (is_small_integer(number) || (number->exponent < 0 && size > -6)) {
        for (int64_t power = NC_MAX(size - 1, 0); power >= NC_MIN(number->exponent, 0); power--) {
            if (power == -1) *at++ = '.';
            *at++ = (char)('0' + digit_for_power(number, power));
        }
    } else {
        for (int64_t i = 0; i < number->count; i++) {
            if (i == 1) *at++ = '.';
            *at++ = (char)('0' + digit_at(number, i));
        }
        at += snprintf(at, DOUBLE_TEXT_SIZE / 2, "e%+d", (int)size - 1);
    }
    *text = (nacre_str){start, (size_t)(at - start)};
    return true;
}

bool nc_number_normalize(nacre_str *text, nc_work *work) {
    if (text->len > NC_NUMBER_MAX_LENGTH || !nc_work_spend(work, text->len)) return false;
    size_t whole = text->ptr[0] == '-';
    while (whole < text->len && is_digit(text->ptr[whole])) whole++;
    if (whole == text->len && !nc_str_is(*text, "-0")) return true;
    nc_number number = nc_number_read(*text);
    char rounded[DOUBLE_TEXT_SIZE];
    bool survives = number.count <= DBL_DIG && llabs(magnitude(&number)) < SAFE_EXPONENT;
    if (!survives && !(nc_work_spend(work, STEPS_PER_CONVERSION) && round_to_double(&number, rounded))) return false;
    return rewrite(text, &number, work);
}

bool nc_balance_can_hold(nacre_str cap) {
    nc_number number = nc_number_read(cap);
    return !number.negative && number.exponent >= -FRACTION_PLACES && magnitude(&number) <= NC_NUMBER_MAX_LENGTH;
}

bool nc_balance_init(nc_balance *out, nc_arena *arena, nacre_str cap) {
    nc_number number = nc_number_read(cap);
    out->count = FRACTION_PLACES + NC_MAX(magnitude(&number), 1);
    out->digits = nc_arena_alloc(arena, (size_t)out->count, 1);
    if (out->digits) nc_balance_set(out, cap);
    return out->digits != NULL;
}

void nc_balance_set(nc_balance *balance, nacre_str amount) {
    nc_number number = nc_number_read(amount);
    memset(balance->digits, 0, (size_t)balance->count);
    for (int64_t power = number.exponent; power < magnitude(&number); power++)
        balance->digits[FRACTION_PLACES + power] = (uint8_t)digit_for_power(&number, power);
}

bool nc_balance_covers(const nc_balance *balance, nacre_str amount) {
    nc_number number = nc_number_read(amount);
    int64_t places = balance->count - FRACTION_PLACES;
    if (magnitude(&number) > places || number.exponent < -FRACTION_PLACES) return false;
    for (int64_t power = places - 1; power >= number.exponent; power--) {
        int difference = balance->digits[FRACTION_PLACES + power] - digit_for_power(&number, power);
        if (difference) return difference > 0;
    }
    return true;
}

void nc_balance_take(nc_balance *balance, nacre_str amount) {
    nc_number number = nc_number_read(amount);
    int borrow = 0;
    for (int64_t power = number.exponent; borrow || power < magnitude(&number); power++) {
        int digit = balance->digits[FRACTION_PLACES + power] - digit_for_power(&number, power) - borrow;
        borrow = digit < 0;
        balance->digits[FRACTION_PLACES + power] = (uint8_t)(digit + 10 * borrow);
    }
}

void nc_balance_write(nc_buf *out, const nc_balance *balance) {
    int64_t high = balance->count - 1, low = 0;
    while (high > FRACTION_PLACES && !balance->digits[high]) high--;
    while (low < FRACTION_PLACES && !balance->digits[low]) low++;
    for (int64_t i = high; i >= low; i--) {
        if (i == FRACTION_PLACES - 1) nc_buf_addc(out, '.');
        nc_buf_addc(out, (char)('0' + balance->digits[i]));
    }
}
