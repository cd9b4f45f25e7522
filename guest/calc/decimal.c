#include "calc/decimal.h"

#include <stdlib.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the analyser does not follow counts of references

enum { KARATSUBA_LIMBS = 48 };

static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};

decimal *new_decimal(uint64_t count, int64_t scale) {
    decimal *x = nc_allocate(count + sizeof *x / sizeof *x->limbs, sizeof *x->limbs);
    x->references = 1, x->count = (uint32_t)count, x->scale = scale;
    return x;
}

decimal *trim(decimal *x) {
    while (x->count && !x->limbs[x->count - 1]) x->count--;
    x->is_negative &= x->count != 0;
    return x;
}

void drop(decimal *x) {
    if (x && !--x->references) free(x);
}

decimal *decimal_of(int64_t integer) {
    decimal *x = new_decimal(3, 0);
    x->is_negative = integer < 0;
    uint64_t size = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    for (size_t i = 0; size; size /= LIMB_BASE) x->limbs[i++] = size % LIMB_BASE;
    return trim(x);
}

/* A copy of up to `count` limbs from `first` on, as an integer, after `zeros` empty limbs and with one to spare. */
static decimal *slice(const decimal *x, uint64_t first, uint64_t count, uint64_t zeros) {
    first = NC_MIN(first, x->count), count = NC_MIN(count, x->count - first);
    decimal *part = new_decimal(zeros + count + 1, 0);
    nc_copy_bytes((char *)(part->limbs + zeros), (const char *)(x->limbs + first), count * sizeof *x->limbs);
    return part;
}

static decimal *unshared(decimal *x) {
    if (x->references == 1) return x;
    decimal *copy = slice(x, 0, x->count, 0);
    copy->scale = x->scale, copy->is_negative = x->is_negative;
    drop(x);
    return trim(copy);
}

/* The top limb has room for the carry. */
static void multiply_limbs(decimal *x, uint32_t factor) {
    uint64_t carry = 0;
    for (size_t i = 0; i < x->count; i++, carry /= LIMB_BASE) {
        carry += (uint64_t)x->limbs[i] * factor;
        x->limbs[i] = carry % LIMB_BASE;
    }
}

static void divide_limbs(decimal *x, uint32_t divisor) {
    uint64_t rest = 0;
    for (size_t i = x->count; i--; rest %= divisor) {
        rest = rest * LIMB_BASE + x->limbs[i];
        x->limbs[i] = (uint32_t)(rest / divisor);
    }
}

int64_t digit_count(const decimal *x) {
    if (is_zero(x)) return 0;
    int top = 1;
    while (top < LIMB_DIGITS && x->limbs[x->count - 1] >= tens[top]) top++;
    return (int64_t)(x->count - 1) * LIMB_DIGITS + top;
}

decimal *with_scale(decimal *x, int64_t scale) {
    if (scale == x->scale) return x;
    uint64_t places = llabs(scale - x->scale), limbs = places / LIMB_DIGITS;
    bool grows = scale > x->scale;
    decimal *result = slice(x, grows ? 0 : limbs, x->count, grows && x->count ? limbs : 0);
    (grows ? multiply_limbs : divide_limbs)(result, tens[places % LIMB_DIGITS]);
    result->scale = scale, result->is_negative = x->is_negative;
    drop(x);
    return trim(result);
}

decimal *move_point(decimal *x, int64_t places) {
    x = unshared(x);
    x->scale += places;
    return x->scale < 0 ? with_scale(x, 0) : x;
}

decimal *negate(decimal *x) {
    x = unshared(x);
    x->is_negative = !x->is_negative;
    return trim(x);
}

int64_t to_integer(const decimal *x) {
    decimal *whole = with_scale(share(x), 0);
    int64_t size = whole->count > 2 ? INT64_MAX : 0;
    for (size_t i = whole->count; whole->count <= 2 && i--;) size = size * LIMB_BASE + whole->limbs[i];
    drop(whole);
    return x->is_negative ? -size : size;
}

static int compare_limbs(const decimal *a, const decimal *b) {
    if (a->count != b->count) return a->count < b->count ? -1 : 1;
    for (size_t i = a->count; i--;)
        if (a->limbs[i] != b->limbs[i]) return a->limbs[i] < b->limbs[i] ? -1 : 1;
    return 0;
}

int compare(const decimal *a, const decimal *b) {
    if (a->is_negative != b->is_negative) return a->is_negative ? -1 : 1;
    int64_t scale = NC_MAX(a->scale, b->scale);
    decimal *left = with_scale(share(a), scale), *right = with_scale(share(b), scale);
    int order = a->is_negative ? compare_limbs(right, left) : compare_limbs(left, right);
    drop(left), drop(right);
    return order;
}

decimal *add(decimal *a, decimal *b) {
    int64_t scale = NC_MAX(a->scale, b->scale);
    a = with_scale(a, scale), b = with_scale(b, scale);
    const decimal *large = compare_limbs(a, b) >= 0 ? a : b, *small = large == a ? b : a;
    decimal *sum = new_decimal(large->count + 1, scale);
    int32_t sign = a->is_negative == b->is_negative ? 1 : -1, carry = 0;
    for (size_t i = 0; i < large->count; i++) {
        int32_t limb = (int32_t)large->limbs[i] + (i < small->count ? sign * (int32_t)small->limbs[i] : 0) + carry;
        carry = (limb >= LIMB_BASE) - (limb < 0);
        sum->limbs[i] = limb - carry * LIMB_BASE;
    }
    sum->limbs[large->count] = carry, sum->is_negative = large->is_negative;
    drop(a), drop(b);
    return trim(sum);
}

decimal *subtract(decimal *a, decimal *b) { return add(a, negate(b)); }

static decimal *multiply_by_rows(const decimal *a, const decimal *b) {
    decimal *product = new_decimal((uint64_t)a->count + b->count, 0);
    for (size_t i = 0; i < a->count; i++) {
        uint64_t carry = 0, factor = a->limbs[i];
        uint32_t *out = product->limbs + i;
        for (const uint32_t *in = b->limbs, *end = in + b->count; in < end; carry /= LIMB_BASE) {
            carry += factor * *in++ + *out;
            *out++ = carry % LIMB_BASE;
        }
        *out = (uint32_t)carry;
    }
    return product;
}

static decimal *shift_limbs(decimal *x, size_t count) {
    decimal *shifted = trim(slice(x, 0, x->count, count));
    drop(x);
    return shifted;
}

/* Karatsuba's three products for four. */
static decimal *multiply_by_halves(const decimal *a, const decimal *b) {
    size_t half = NC_MAX(a->count, b->count) / 2;
    decimal *a0 = trim(slice(a, 0, half, 0)), *a1 = trim(slice(a, half, a->count, 0));
    decimal *b0 = trim(slice(b, 0, half, 0)), *b1 = trim(slice(b, half, b->count, 0));
    decimal *low = multiply(share(a0), share(b0)), *high = multiply(share(a1), share(b1));
    decimal *middle = subtract(multiply(add(a0, a1), add(b0, b1)), add(share(low), share(high)));
    return add(low, shift_limbs(add(middle, shift_limbs(high, half)), half));
}

decimal *multiply(decimal *a, decimal *b) {
    decimal *product = NC_MIN(a->count, b->count) >= KARATSUBA_LIMBS ? multiply_by_halves(a, b)
                       : a->count < b->count                         ? multiply_by_rows(a, b)
                                                                     : multiply_by_rows(b, a);
    product->scale = a->scale + b->scale, product->is_negative = a->is_negative != b->is_negative;
    drop(a), drop(b);
    return trim(product);
}

decimal *power(decimal *base, uint64_t exponent) {
    decimal *result = decimal_of(1);
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) result = multiply(result, share(base));
        if (exponent > 1) base = multiply(share(base), base);
    }
    drop(base);
    return result;
}

/* Adds `factor` times the divisor to the `count + 1` limbs at `rest`, the last of which may go negative. */
static void add_multiple(uint32_t *rest, const uint32_t *divisor, size_t count, int64_t factor) {
    int64_t carry = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t limb = rest[i] + factor * divisor[i] + carry;
        carry = limb / LIMB_BASE - (limb % LIMB_BASE < 0);
        rest[i] = (uint32_t)(limb - carry * LIMB_BASE);
    }
    rest[count] += (uint32_t)carry;
}

/* Knuth's algorithm D, on the integers. */
static decimal *divide_long(const decimal *a, const decimal *b) {
    size_t count = b->count;
    if (a->count < count) return decimal_of(0);
    decimal *rest = slice(a, 0, a->count, 0), *divisor = slice(b, 0, count, 0);
    uint32_t factor = LIMB_BASE / (b->limbs[count - 1] + 1);
    multiply_limbs(rest, factor), multiply_limbs(divisor, factor);
    decimal *quotient = new_decimal(a->count - count + 1, 0);
    for (size_t i = quotient->count; i--;) {
        uint32_t *window = rest->limbs + i;
        uint64_t guess = ((uint64_t)window[count] * LIMB_BASE + window[count - 1]) / divisor->limbs[count - 1];
        guess = NC_MIN(guess, LIMB_BASE - 1);
        add_multiple(window, divisor->limbs, count, -(int64_t)guess);
        for (; (int32_t)window[count] < 0; guess--) add_multiple(window, divisor->limbs, count, 1);
        quotient->limbs[i] = (uint32_t)guess;
    }
    drop(rest), drop(divisor);
    return quotient;
}

decimal *divide(decimal *a, decimal *b, int64_t scale) {
    a = with_scale(a, scale + b->scale);
    decimal *quotient = b->count == 1 ? slice(a, 0, a->count, 0) : divide_long(a, b);
    if (b->count == 1) divide_limbs(quotient, b->limbs[0]);
    quotient->scale = scale, quotient->is_negative = a->is_negative != b->is_negative;
    drop(a), drop(b);
    return trim(quotient);
}

decimal *modulo(decimal *a, decimal *b, int64_t scale) {
    decimal *quotient = divide(share(a), share(b), scale);
    return subtract(a, multiply(quotient, b));
}

/* Newton's method from above, starting from the root of the upper half of the digits. */
static decimal *integer_root(decimal *n) {
    int64_t digits = digit_count(n), dropped = digits / 4;
    decimal *root = digits < 8 ? decimal_of(10000) : integer_root(with_scale(move_point(share(n), 2 * dropped), 0));
    if (digits >= 8) root = move_point(add(root, decimal_of(1)), -dropped);
    for (;;) {
        decimal *next = divide(add(divide(share(n), share(root), 0), share(root)), decimal_of(2), 0);
        if (compare(next, root) >= 0) return drop(next), drop(n), root;
        drop(root), root = next;
    }
}

decimal *square_root(decimal *x, int64_t scale) {
    decimal *n = move_point(with_scale(x, 2 * scale), -2 * scale);
    return move_point(is_zero(n) ? n : integer_root(n), scale);
}

// NOLINTEND(clang-analyzer-unix.Malloc)
