/* rand() and srand(), which give the numbers that gawk gives for the same seed: the additive generator of BSD's
 * random(), of degree 63, behind a Bays-Durham shuffle. */
#include <time.h>

#include "awk/builtins.h"

enum { DEGREE = 63, SHUFFLED = 512, WARM_UP = 10 * DEGREE, MODULUS = 0x7FFFFFFF };

static uint32_t state[DEGREE], shuffled[SHUFFLED], last, rear;
static int64_t seed = 1;
static bool is_seeded;

static uint32_t next_plain(void) {
    uint32_t front = rear + 1 == DEGREE ? 0 : rear + 1;
    state[front] += state[rear];
    return state[rear = front] >> 1;
}

static uint32_t next_shuffled(void) {
    uint32_t *slot = &shuffled[last % SHUFFLED];
    last = *slot;
    *slot = next_plain();
    return last;
}

/* Park and Miller's generator, by Schrage's method. */
static uint32_t next_seed(uint32_t previous) {
    int32_t x = previous ? (int32_t)previous : 123459876;
    x = 16807 * (x % 127773) - 2836 * (x / 127773);
    return x < 0 ? x + MODULUS : x;
}

static void start_from_seed(void) {
    state[rear = 0] = (uint32_t)seed;
    for (size_t i = 1; i < DEGREE; i++) state[i] = next_seed(state[i - 1]);
    for (size_t i = 0; i < SHUFFLED; i++) shuffled[i] = next_plain();
    last = next_plain();
    for (size_t i = 0; i < WARM_UP; i++) next_shuffled();
    is_seeded = true;
}

value do_rand(value *args, size_t count) {
    (void)args, (void)count;
    if (!is_seeded) start_from_seed();
    for (;;) {
        double low = next_shuffled(), high = next_shuffled(), number = 0.5 + (low / 0x1p31 + high) / 0x1p31 - 0.5;
        if (number < 1) return from_number(number);
    }
}

value do_srand(value *args, size_t count) {
    int64_t previous = seed;
    seed = count ? to_integer(args[0]) : time(NULL);
    is_seeded = false;
    return from_number((double)previous);
}
