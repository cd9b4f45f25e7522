/* V8 uses the methods and coefficients of Sun's fdlibm, and the order of each operation here decides the last bit.
 * Zeros, infinities and the ends of the range go to the C library, which agrees on them. */
#include "js/powers.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Each constant is split so that a multiple of its first part is exact. */
static const double ln2_high = 6.93147180369123816490e-01, ln2_low = 1.90821492927058770002e-10;

typedef union {
    double value;
    uint64_t bits;
} number;

static int32_t top_word(double x) { return (int32_t)((number){x}.bits >> 32); }
static double from_top_word(int32_t word) { return (number){.bits = (uint64_t)(uint32_t)word << 32}.value; }
static double shorten(double x) { return from_top_word(top_word(x)); }
static int exponent_of(double x) { return (top_word(x) >> 20) - 1023; }
static double two_to(int exponent) { return from_top_word((exponent + 1023) << 20); }
static bool is_ordinary(double x) { return x > 0x1p-1000 && x < 0x1p1000; }

/* For a small r, exp(r) is 1 + r + r * c / (2 - c), and this is c. */
static double exp_series(double r) {
    double t = r * r;
    return r - t * (1.66666666666666019037e-01 +
                    t * (-2.77777777770155933842e-03 +
                         t * (6.61375632143793436117e-05 +
                              t * (-1.65339022054652515390e-06 + t * 4.13813679705723846039e-08))));
}

double nc_exp(double x) {
    if (!(fabs(x) >= 0x1p-28 && fabs(x) < 700) || x == 1) return exp(x);
    if (top_word(fabs(x)) <= 0x3fd62e42) {
        double c = exp_series(x);
        return 1 - (x * c / (c - 2) - x);
    }
    int twos = (int)(1.44269504088896338700e+00 * x + copysign(0.5, x));
    double high = x - twos * ln2_high, low = twos * ln2_low, r = high - low, c = exp_series(r);
    return (1 - ((low - r * c / (2 - c)) - high)) * two_to(twos);
}

double nc_log(double x) {
    if (!is_ordinary(x) || x == 1) return log(x);
    int32_t fraction = top_word(x) & 0xfffff;
    int twos = exponent_of(x) + (fraction >= 0x6a09c);
    double f = x * two_to(-twos) - 1, high = twos * ln2_high, low = twos * ln2_low;
    if (((fraction + 2) & 0xfffff) < 3) return high - ((f * f * (0.5 - 0.33333333333333333 * f) - low) - f);
    double s = f / (2 + f), z = s * s, w = z * z, half_square = 0.5 * f * f;
    double even = w * (3.999999999940941908e-01 + w * (2.222219843214978396e-01 + w * 1.531383769920937332e-01));
    double odd = z * (6.666666666666735130e-01 +
                      w * (2.857142874366239149e-01 + w * (1.818357216161805012e-01 + w * 1.479819860511658591e-01)));
    if (fraction < 0x6147a || fraction > 0x6b851) return high - ((s * (f - (odd + even)) - low) - f);
    return high - ((half_square - (s * (half_square + (odd + even)) + low)) - f);
}

double nc_log10(double x) {
    if (!is_ordinary(x)) return log10(x);
    int twos = exponent_of(x) + (x < 1);
    double rest = twos * 3.69423907715893078616e-13 + 4.34294481903251816668e-01 * nc_log(x * two_to(-twos));
    return rest + twos * 3.01029995663611771306e-01;
}

/* Gives log2(x) as a short number and `low`. */
static double split_log2(double *low, double x) {
    int32_t fraction = top_word(x) & 0xfffff;
    int twos = exponent_of(x) + (fraction >= 0xbb67a);
    bool is_middle = fraction > 0x3988e && fraction < 0xbb67a;
    double centre = is_middle ? 1.5 : 1;
    double centre_high = is_middle ? 5.84962487220764160156e-01 : 0;
    double centre_low = is_middle ? 1.35003920212974897128e-08 : 0;
    x *= two_to(-twos);

    double inverse = 1 / (x + centre), s = (x - centre) * inverse, s_high = shorten(s);
    double sum_high = from_top_word(((top_word(x) >> 1) | 0x20000000) + 0x80000 + (is_middle << 18));
    double s_low = inverse * (((x - centre) - s_high * sum_high) - s_high * (x - (sum_high - centre)));
    double z = s * s;
    double tail = 2.72728123808534006489e-01 + z * (2.30660745775561754067e-01 + z * 2.06975017800338417784e-01);
    tail = 5.99999999999994648725e-01 + z * (4.28571428578550184252e-01 + z * (3.33333329818377432918e-01 + z * tail));
    tail = z * z * tail + s_low * (s_high + s);

    double series_high = shorten(3 + s_high * s_high + tail), series_low = tail - ((series_high - 3) - s_high * s_high);
    double u = s_high * series_high, v = s_low * series_high + series_low * s, product = shorten(u + v);
    double z_high = 9.61796700954437255859e-01 * product; /* 2 / (3 ln 2) */
    double z_low =
        -7.02846165095275826516e-09 * product + (v - (product - u)) * 9.61796693925975554329e-01 + centre_low;
    double high = shorten(z_high + z_low + centre_high + twos);
    *low = z_low - (((high - twos) - centre_high) - z_high);
    return high;
}

double nc_pow(double x, double y) {
    if (x < 0 && y == trunc(y) && fabs(y) < 0x1p31) return (int32_t)y % 2 ? -nc_pow(-x, y) : nc_pow(-x, y);
    if (!is_ordinary(x) || !(fabs(y) < 0x1p31)) return pow(x, y);
    if (y == 1) return x;
    if (y == -1) return 1 / x;
    if (y == 0.5) return sqrt(x);
    double log_low, log_high = split_log2(&log_low, x);
    double low = (y - shorten(y)) * log_high + y * log_low, high = shorten(y) * log_high, total = low + high;
    if (fabs(total) > 1021) return pow(x, y);
    int twos = top_word(fabs(total)) > 0x3fe00000 ? (int)round(total) : 0;
    high -= twos;
    double t = shorten(low + high), u = t * 6.93147182464599609375e-01;
    double v = (low - (t - high)) * 6.93147180559945286227e-01 + t * -1.90465429995776804525e-09;
    double r = u + v, error = v - (r - u), c = exp_series(r);
    /* fdlibm subtracts the error after dividing. */
    return (1 - (r * c / ((c - 2) - (error + r * error)) - r)) * two_to(twos);
}

static double norm_of(const double *values, int count) {
    double largest = 0, sum = 0, lost = 0;
    bool has_nan = false;
    for (int i = 0; i < count; i++) {
        largest = fmax(largest, fabs(values[i]));
        has_nan |= isnan(values[i]);
    }
    if (isinf(largest)) return largest;
    if (has_nan || largest == 0) return has_nan ? NAN : 0;
    for (int i = 0; i < count; i++) {
        double part = values[i] / largest, term = part * part - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return sqrt(sum) * largest;
}

JSValue nc_math_hypot(JSContext *ctx, JSValueConst self, int count, JSValueConst *args) {
    (void)self;
    double *values = js_malloc(ctx, ((size_t)count + 1) * sizeof *values);
    if (!values) return JS_EXCEPTION;
    int read = 0;
    while (read < count && JS_ToFloat64(ctx, &values[read], args[read]) == 0) read++;
    JSValue norm = read == count ? JS_NewFloat64(ctx, norm_of(values, count)) : JS_EXCEPTION;
    js_free(ctx, values);
    return norm;
}
