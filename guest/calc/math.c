/* bc's math library. Each function brings its argument near zero, sums a series with digits to spare, and truncates. */
#include <stdlib.h>

#include "calc/decimal.h"

enum { SPARE_DIGITS = 25, KEPT_SPARE_DIGITS = 10 };

static decimal *times(decimal *a, decimal *b, int64_t scale) { return with_scale(multiply(a, b), scale); }
static int64_t whole_digits(const decimal *x) { return NC_MAX(digit_count(x) - x->scale, 0); }
static bool is_below_hundredth(const decimal *x) { return is_zero(x) || digit_count(x) - x->scale <= -2; }
static decimal *one(void) { return decimal_of(1); }

/* Rounds away the digits that may be wrong, or a result such as 1 could be truncated to .999. */
static decimal *finish(decimal *x, int64_t scale) {
    decimal *half = move_point(decimal_of(x->is_negative ? -5 : 5), scale + KEPT_SPARE_DIGITS + 1);
    return with_scale(add(x, half), scale);
}

/* x + x*step/3 + x*step^2/5 + ... */
static decimal *odd_series(decimal *x, decimal *step, int64_t scale) {
    decimal *sum = share(x);
    for (int64_t n = 3; !is_zero(x); n += 2) {
        x = times(x, share(step), scale);
        sum = add(sum, divide(share(x), decimal_of(n), scale));
    }
    drop(x), drop(step);
    return sum;
}

/* The angle is halved by atan x = 2 atan(x / (1 + sqrt(1 + x^2))). */
static decimal *arctangent_to(decimal *x, int64_t scale) {
    int64_t factor = 1;
    for (; !is_below_hundredth(x); factor *= 2) {
        decimal *root = square_root(add(multiply(share(x), share(x)), one()), scale);
        x = divide(x, add(root, one()), scale);
    }
    return multiply(odd_series(x, negate(times(share(x), share(x), scale)), scale), decimal_of(factor));
}

decimal *arctangent(decimal *x, int64_t scale) { return finish(arctangent_to(x, scale + SPARE_DIGITS), scale); }

/* Sums term * (1 - x^2/(n+1)(n+2) + ...), with n 1 for the sine and 0 for the cosine. */
static decimal *wave(decimal *x, int64_t n, int64_t scale) {
    int64_t wide = scale + SPARE_DIGITS + whole_digits(x);
    if (llabs(to_integer(x)) > 6) x = modulo(x, multiply(arctangent_to(one(), wide), decimal_of(8)), 0);
    decimal *term = n ? share(x) : one(), *sum = share(term), *step = negate(times(share(x), x, wide));
    for (; !is_zero(term); n += 2) {
        term = divide(multiply(term, share(step)), decimal_of((n + 1) * (n + 2)), wide);
        sum = add(sum, share(term));
    }
    drop(term), drop(step);
    return finish(sum, scale);
}

decimal *sine(decimal *x, int64_t scale) { return wave(x, 1, scale); }
decimal *cosine(decimal *x, int64_t scale) { return wave(x, 0, scale); }

/* Roots bring x near 1, where ln x = 2 atanh((x - 1) / (x + 1)). For x <= 0, GNU's answer is 1 - 10^scale. */
decimal *logarithm(decimal *x, int64_t scale) {
    if (is_zero(x) || x->is_negative) return drop(x), with_scale(subtract(one(), move_point(one(), -scale)), scale);
    int64_t wide = scale + SPARE_DIGITS + NC_MAX(x->scale - digit_count(x), 0), factor = 2;
    decimal *ratio;
    for (;; factor *= 2, drop(ratio), x = square_root(x, wide))
        if (is_below_hundredth(ratio = divide(subtract(share(x), one()), add(share(x), one()), wide))) break;
    drop(x);
    return finish(multiply(odd_series(ratio, times(share(ratio), share(ratio), wide), wide), decimal_of(factor)),
                  scale);
}

/* The digits before the point of e^|x|, or a little more. */
static int64_t growth(const decimal *x) { return NC_MIN(llabs(to_integer(x)), INT32_MAX) * 44 / 100 + 1; }

decimal *exponential(decimal *x, int64_t scale) {
    if (x->is_negative && to_integer(x) < -3 * (scale + 1)) return drop(x), with_scale(decimal_of(0), scale);
    int64_t wide = scale + SPARE_DIGITS + whole_digits(x) + (x->is_negative ? 0 : growth(x)), halvings = 0;
    for (; !is_below_hundredth(x); halvings++) x = divide(x, decimal_of(2), wide);
    decimal *term = one(), *sum = one();
    for (int64_t n = 1; !is_zero(term); n++) {
        term = divide(multiply(term, share(x)), decimal_of(n), wide);
        sum = add(sum, share(term));
    }
    drop(term), drop(x);
    while (halvings--) sum = times(share(sum), sum, wide);
    return finish(sum, scale);
}

decimal *bessel(int64_t order, decimal *x, int64_t scale) {
    int64_t n = llabs(order), wide = scale + SPARE_DIGITS + 2 * growth(x);
    decimal *half = multiply(x, move_point(decimal_of(5), 1)), *term = decimal_of(order < 0 && n % 2 ? -1 : 1);
    for (int64_t k = 1; k <= n && !is_zero(term); k++) term = divide(multiply(term, share(half)), decimal_of(k), wide);
    decimal *sum = share(term), *step = negate(times(share(half), half, wide));
    for (int64_t k = 1; !is_zero(term); k++) {
        term = divide(multiply(term, share(step)), decimal_of(k * (k + n)), wide);
        sum = add(sum, share(term));
    }
    drop(term), drop(step);
    return finish(sum, scale);
}
