/* Decimal numbers of any size: an integer, and how many of its digits lie after the point.
 *
 * A function takes over each `decimal *` that it is given, and only borrows a `const decimal *`. So expressions nest
 * without leaking, and share() keeps an operand for later. Whatever drops digits truncates. */
#ifndef NC_CALC_DECIMAL_H
#define NC_CALC_DECIMAL_H

#include "common/buffer.h"

enum { LIMB_DIGITS = 9, LIMB_BASE = 1000000000 };

typedef struct {
    uint32_t references, count; /* zero has no limbs, and is never negative */
    int64_t scale;
    bool is_negative;
    uint32_t limbs[]; /* the lowest first */
} decimal;

decimal *decimal_of(int64_t integer);
static inline decimal *share(const decimal *x) { return ((decimal *)x)->references++, (decimal *)x; }
/* Accepts NULL. */
void drop(decimal *x);

static inline bool is_zero(const decimal *x) { return !x->count; }
/* Of the integer, with no leading zeros. */
int64_t digit_count(const decimal *x);
int compare(const decimal *a, const decimal *b);
/* Of the part before the point. It saturates. */
int64_t to_integer(const decimal *x);

decimal *with_scale(decimal *x, int64_t scale);
/* Divides by a power of ten, exactly. */
decimal *move_point(decimal *x, int64_t places);
decimal *negate(decimal *x);
/* These are exact. */
decimal *add(decimal *a, decimal *b);
decimal *subtract(decimal *a, decimal *b);
decimal *multiply(decimal *a, decimal *b);
decimal *power(decimal *base, uint64_t exponent);
/* `b` is not zero. */
decimal *divide(decimal *a, decimal *b, int64_t scale);
decimal *modulo(decimal *a, decimal *b, int64_t scale);
/* `x` is not negative. */
decimal *square_root(decimal *x, int64_t scale);

/* digits.c */
/* The text is digits and capitals with at most one point. As in bc, a lone digit may be too large for the base, and in
 * a longer number such a digit counts as the largest. */
decimal *parse_decimal(nc_span text, int base);
/* As bc prints it, but on one line. */
void add_decimal(nc_buffer *out, const decimal *x, int64_t base);
/* For those two. Its limbs are zero, and trim() must follow once they are set. */
decimal *new_decimal(uint64_t count, int64_t scale);
decimal *trim(decimal *x);

/* math.c: bc -l */
decimal *sine(decimal *x, int64_t scale);
decimal *cosine(decimal *x, int64_t scale);
decimal *arctangent(decimal *x, int64_t scale);
decimal *logarithm(decimal *x, int64_t scale);
decimal *exponential(decimal *x, int64_t scale);
decimal *bessel(int64_t order, decimal *x, int64_t scale);

#endif
