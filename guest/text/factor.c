/* factor: the prime factors of numbers below 2^127. */
#include "text/text.h"

typedef unsigned __int128 wide;

static const unsigned char witnesses[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71};
enum { TRIAL_LIMIT = 1000, BATCH = 64 };

static wide factors[127];
static size_t factor_count;

/* Arithmetic modulo an odd number, on residues that are scaled by 2^128 (Montgomery's form). */
typedef struct {
    wide modulus, inverse, one;
} ring;

static wide high_product(wide a, wide b) {
    wide a0 = (uint64_t)a, a1 = a >> 64, b0 = (uint64_t)b, b1 = b >> 64;
    wide first = a1 * b0 + (a0 * b0 >> 64), second = a0 * b1 + (uint64_t)first;
    return a1 * b1 + (first >> 64) + (second >> 64);
}

static wide multiply(const ring *r, wide a, wide b) {
    wide high = high_product(a, b), excess = high_product(a * b * r->inverse, r->modulus);
    return high - excess + (high < excess ? r->modulus : 0);
}

static ring ring_of(wide modulus) {
    ring r = {modulus, modulus, -modulus % modulus};
    while (r.inverse * modulus != 1) r.inverse *= 2 - r.inverse * modulus;
    return r;
}

static wide add(const ring *r, wide a, wide b) { return a + b - (a + b >= r->modulus ? r->modulus : 0); }

/* Miller and Rabin's test. These witnesses are known to be enough up to 2^81. */
static bool is_prime(const ring *r) {
    wide odd = r->modulus - 1, base = 0;
    int halvings = 0;
    for (; !(odd & 1); odd >>= 1) halvings++;
    for (size_t i = 0, reached = 0; i < sizeof witnesses; i++) {
        for (; reached < witnesses[i]; reached++) base = add(r, base, r->one);
        wide power = r->one;
        for (wide bits = odd, square = base; bits; bits >>= 1, square = multiply(r, square, square))
            if (bits & 1) power = multiply(r, power, square);
        bool passes = power == r->one;
        for (int j = 0; j < halvings; j++, power = multiply(r, power, power)) passes |= power == r->modulus - r->one;
        if (!passes) return false;
    }
    return true;
}

static wide common_divisor(wide a, wide b) {
    for (wide rest; b; a = b, b = rest) rest = a % b;
    return a;
}

/* Pollard's rho, with Brent's search for the cycle. */
static wide find_divisor(const ring *r) {
    for (unsigned shift = 1, batch = BATCH;; shift++, batch = NC_MAX(batch / 4, 1)) {
        wide fixed = 2, moving = 2, product = r->one, divisor = 1;
        for (uint64_t step = 1; divisor == 1; step++) {
            moving = add(r, multiply(r, moving, moving), shift);
            product = multiply(r, product, moving > fixed ? moving - fixed : fixed - moving);
            if (step % batch == 0) divisor = common_divisor(r->modulus, product);
            if (!(step & (step - 1))) fixed = moving;
        }
        if (divisor != r->modulus) return divisor;
    }
}

static void add_factor(wide prime) {
    size_t at = factor_count++;
    for (; at && factors[at - 1] > prime; at--) factors[at] = factors[at - 1];
    factors[at] = prime;
}

/* For a number with no small factor. */
static void factor_large(wide number) {
    ring r = ring_of(number);
    if (is_prime(&r)) {
        add_factor(number);
        return;
    }
    wide divisor = find_divisor(&r);
    factor_large(divisor), factor_large(number / divisor);
}

static void factor(wide number) {
    uint32_t divisor = 2;
    for (; divisor < TRIAL_LIMIT && divisor * divisor <= number; divisor += 1 + (divisor & 1))
        while (number >> 64 ? number % divisor == 0 : (uint64_t)number % divisor == 0)
            add_factor(divisor), number /= divisor;
    if (number >= divisor * divisor)
        factor_large(number);
    else if (number > 1)
        add_factor(number);
}

static void put_wide(wide number) {
    if (number >> 64)
        put_wide(number / 10), nc_putc((char)('0' + number % 10));
    else
        nc_put_number((uint64_t)number, 0);
}

static bool print_factors(const char *text) {
    const wide highest = ~(wide)0 >> 1;
    const char *at = text + strspn(text, " ");
    at += *at == '+';
    if (!*at || at[strspn(at, "0123456789")])
        return nc_fail("%s is not a valid positive integer", nc_quote_value(text));
    wide number = 0;
    for (; *at; at++)
        if (number > highest / 10 || (number = number * 10 + (unsigned)(*at - '0')) > highest)
            return nc_fail("%s is too large", nc_quote_value(text));
    factor_count = 0;
    factor(number);
    put_wide(number), nc_putc(':');
    for (size_t i = 0; i < factor_count; i++) nc_putc(' '), put_wide(factors[i]);
    nc_putc('\n');
    return true;
}

static int factor_main(nc_args *args) {
    nc_next_option(args);
    for (int i = 0; i < args->count; i++) print_factors(args->operands[i]);
    if (args->count) return nc_status;
    nc_reader in;
    nc_reader_init(&in, 0);
    for (nc_span line; nc_read_line(&in, &line, '\n');) {
        char *rest = (char *)line.ptr;
        rest[line.len] = 0;
        for (const char *word; (word = strsep(&rest, " \t"));)
            if (*word) print_factors(word);
    }
    nc_reader_close(&in);
    return nc_status;
}

NC_COMMAND("factor", factor_main, NULL,
           "[NUMBER]...\nPrint the prime factors of each NUMBER, or of those on standard input.\n");
