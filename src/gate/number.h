/* Exact decimal arithmetic on the text of JSON numbers. Nothing here depends on the locale. */
#ifndef NC_GATE_NUMBER_H
#define NC_GATE_NUMBER_H

#include "gate/work.h"

enum { NC_NUMBER_MAX_LENGTH = 4096, NC_DIVISOR_MAX_DIGITS = 18 };

/* A view of the significant digits, which mean digits * 10^exponent. Zero has none, and no sign. */
typedef struct {
    const char *digits;
    int64_t count, exponent;
    int64_t point; /* how many digits precede a decimal point that lies among them; else `count` */
    bool negative;
} nc_number;

nc_number nc_number_read(nacre_str text);
int nc_number_cmp(nacre_str a, nacre_str b);
static inline bool nc_number_is_integer(nacre_str text) { return nc_number_read(text).exponent >= 0; }
/* For a whole number that is not negative. Stops at INT64_MAX. */
int64_t nc_number_to_count(nacre_str text);
/* `divisor` is above zero and has at most NC_DIVISOR_MAX_DIGITS significant digits. */
bool nc_number_is_multiple(nacre_str text, nacre_str divisor);
/* Appends a text that is the same for equal numbers. */
void nc_number_write_canonical(nc_buf *out, nacre_str text);

/* Rewrites a number so that a handler reads the value that we check. An integer written in full stays. Any other
 * becomes the shortest text of its nearest double, and a small whole one an integer. False if no double is near. */
bool nc_number_normalize(nacre_str *text, nc_work *work);

/* What is left of a cap, with a place for every digit that a normalised number can have. */
typedef struct {
    uint8_t *digits; /* least significant first */
    int64_t count;
} nc_balance;

bool nc_balance_can_hold(nacre_str cap);
bool nc_balance_init(nc_balance *out, nc_arena *arena, nacre_str cap);
/* To its cap, or to an amount that it can hold and covers. */
void nc_balance_set(nc_balance *balance, nacre_str amount);
/* Amounts are normalised and not negative. Only one that is covered may be taken. */
bool nc_balance_covers(const nc_balance *balance, nacre_str amount);
void nc_balance_take(nc_balance *balance, nacre_str amount);
void nc_balance_write(nc_buf *out, const nc_balance *balance);

#endif
