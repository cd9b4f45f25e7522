/* Runs each numeric and memory instruction on its edge cases, for a comparison with another engine.
 *
 * With no script, it passes each instruction's index and a digest of its results to a system call. With a number, it
 * runs that one of the cases that may trap, and exits with 1 past the last. */
#include <math.h>
#include <stdlib.h>

#include "runtime/sys.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define BIT(n) (UINT64_C(1) << (n))

typedef int32_t i32;
typedef int64_t i64;
typedef float f32;
typedef double f64;

static const uint64_t integers[] = {0,
                                    1,
                                    2,
                                    7,
                                    31,
                                    32,
                                    33,
                                    63,
                                    64,
                                    65,
                                    0x7F,
                                    0x80,
                                    0x7FFF,
                                    0x8000,
                                    BIT(24) + 1,
                                    BIT(24) + 3,
                                    BIT(31) - 1,
                                    BIT(31),
                                    BIT(32) - 1,
                                    BIT(32),
                                    BIT(53) + 1,
                                    BIT(53) + BIT(29) + 1,
                                    BIT(63) - 1,
                                    BIT(63),
                                    BIT(63) + BIT(39) + 1,
                                    BIT(63) + 1025,
                                    0x0123456789ABCDEF,
                                    (uint64_t)-7,
                                    (uint64_t)-2,
                                    (uint64_t)-1};
static const double reals[] = {0,
                               0x1p-1074,
                               0x1p-1022,
                               0x1p-149,
                               0x1p-150,
                               0x1.0000000000001p-150,
                               0x1p-126,
                               0.1,
                               0x1.fffffffffffffp-2,
                               0.5,
                               0x1.fffffep-1,
                               1,
                               0x1.000001p0,
                               1.5,
                               2.5,
                               3,
                               0x1p23 - 0.5,
                               0x1p23 + 1,
                               0x1p31 - 128,
                               0x1p31 - 0.5,
                               0x1p31,
                               0x1p31 + 0.5,
                               0x1p31 + 1,
                               0x1p31 + 256,
                               0x1p32 - 256,
                               0x1p32 - 0.5,
                               0x1p32,
                               0x1p52 - 0.5,
                               0x1p52 + 1,
                               0x1p63 - 0x1p39,
                               0x1p63 - 1024,
                               0x1p63,
                               0x1p63 + 2048,
                               0x1p64 - 0x1p40,
                               0x1p64 - 2048,
                               0x1p64,
                               0x1.fffffep127,
                               0x1.ffffffp127,
                               0x1.fffffffffffffp1023,
                               INFINITY,
                               NAN};

enum { i32_COUNT = COUNT(integers), i64_COUNT = i32_COUNT, f64_COUNT = 2 * COUNT(reals) + 1, f32_COUNT = f64_COUNT };

static i64 i64_at(size_t i) { return (i64)integers[i]; }
static i32 i32_at(size_t i) { return (i32)integers[i]; }
/* Each with both signs, and then a signalling NaN. */
static f64 f64_at(size_t i) { return i == f64_COUNT - 1 ? __builtin_nans("5") : i % 2 ? -reals[i / 2] : reals[i / 2]; }
static f32 f32_at(size_t i) { return i == f32_COUNT - 1 ? __builtin_nansf("5") : (f32)f64_at(i); }

/* Which NaN arithmetic gives is left to the engine, except that it is a quiet one. */
static uint64_t bits_of(const void *result, size_t size, bool is_arithmetic_nan) {
    uint64_t bits = 0;
    memcpy(&bits, result, size);
    return is_arithmetic_nan ? bits & BIT(size == sizeof(f32) ? 22 : 51) : bits;
}

enum { ARITHMETIC = 1, MAY_TRAP = 2 };

typedef struct {
    uint64_t (*run)(size_t a, size_t b);
    size_t a_count, b_count;
    int kind;
} instruction;

// clang-format off
#define INTEGER(X, t) \
    X(t, t, clz, 1, 0) X(t, t, ctz, 1, 0) X(t, t, popcnt, 1, 0) X(t, t, extend8_s, 1, 0) X(t, t, extend16_s, 1, 0) \
    X(t, t, add, 2, 0) X(t, t, sub, 2, 0) X(t, t, mul, 2, 0) X(t, t, and, 2, 0) X(t, t, or, 2, 0) X(t, t, xor, 2, 0) \
    X(t, t, shl, 2, 0) X(t, t, shr_s, 2, 0) X(t, t, shr_u, 2, 0) X(t, t, rotl, 2, 0) X(t, t, rotr, 2, 0) \
    X(t, t, div_s, 2, MAY_TRAP) X(t, t, div_u, 2, MAY_TRAP) X(t, t, rem_s, 2, MAY_TRAP) X(t, t, rem_u, 2, MAY_TRAP) \
    X(t, f32, trunc_f32_s, 1, MAY_TRAP) X(t, f32, trunc_f32_u, 1, MAY_TRAP) X(t, f64, trunc_f64_s, 1, MAY_TRAP) \
    X(t, f64, trunc_f64_u, 1, MAY_TRAP) X(t, f32, trunc_sat_f32_s, 1, 0) X(t, f32, trunc_sat_f32_u, 1, 0) \
    X(t, f64, trunc_sat_f64_s, 1, 0) X(t, f64, trunc_sat_f64_u, 1, 0)
#define REAL(X, t) \
    X(t, t, abs, 1, 0) X(t, t, neg, 1, 0) X(t, t, copysign, 2, 0) X(t, t, ceil, 1, ARITHMETIC) \
    X(t, t, floor, 1, ARITHMETIC) X(t, t, trunc, 1, ARITHMETIC) X(t, t, nearest, 1, ARITHMETIC) \
    X(t, t, sqrt, 1, ARITHMETIC) X(t, t, add, 2, ARITHMETIC) X(t, t, sub, 2, ARITHMETIC) X(t, t, mul, 2, ARITHMETIC) \
    X(t, t, div, 2, ARITHMETIC) X(t, t, min, 2, ARITHMETIC) X(t, t, max, 2, ARITHMETIC) \
    X(t, i32, convert_i32_s, 1, 0) X(t, i32, convert_i32_u, 1, 0) X(t, i64, convert_i64_s, 1, 0) \
    X(t, i64, convert_i64_u, 1, 0)
#define OPERATIONS(X) \
    INTEGER(X, i32) INTEGER(X, i64) REAL(X, f32) REAL(X, f64) X(i32, i64, wrap_i64, 1, 0) \
    X(i64, i64, extend32_s, 1, 0) X(i64, i32, extend_i32_s, 1, 0) X(i64, i32, extend_i32_u, 1, 0) \
    X(f32, f64, demote_f64, 1, ARITHMETIC) X(f64, f32, promote_f32, 1, ARITHMETIC) \
    X(i32, f32, reinterpret_f32, 1, 0) X(i64, f64, reinterpret_f64, 1, 0) X(f32, i32, reinterpret_i32, 1, 0) \
    X(f64, i64, reinterpret_i64, 1, 0)

#define INTEGER_TESTS(X, t) \
    X(t, eqz, 1) X(t, eq, 2) X(t, ne, 2) X(t, lt_s, 2) X(t, lt_u, 2) X(t, gt_s, 2) X(t, gt_u, 2) X(t, le_s, 2) \
    X(t, le_u, 2) X(t, ge_s, 2) X(t, ge_u, 2)
#define REAL_TESTS(X, t) X(t, eq, 2) X(t, ne, 2) X(t, lt, 2) X(t, gt, 2) X(t, le, 2) X(t, ge, 2)
#define TESTS(X) INTEGER_TESTS(X, i32) INTEGER_TESTS(X, i64) REAL_TESTS(X, f32) REAL_TESTS(X, f64)

#define ACCESSES(X) \
    X(i32, load, store) X(i32, load8_s, store8) X(i32, load8_u, store16) X(i32, load16_s, store) \
    X(i32, load16_u, store8) X(i64, load, store) X(i64, load8_s, store8) X(i64, load8_u, store16) \
    X(i64, load16_s, store32) X(i64, load16_u, store) X(i64, load32_s, store16) X(i64, load32_u, store32) \
    X(f32, load, store) X(f64, load, store)
// clang-format on

#define GET_1 "local.get %1\n"
#define GET_2 GET_1 "local.get %2\n"
#define DEFINE(prefix, out, in, name, arity, kind)                                          \
    static uint64_t prefix##_##name(size_t a, size_t b) {                                   \
        out result;                                                                         \
        __asm__ volatile(GET_##arity #prefix "." #name "\nlocal.set %0"                     \
                         : "=r"(result)                                                     \
                         : "r"(in##_at(a)), "r"(in##_at(b)));                               \
        return bits_of(&result, sizeof result, (kind) == ARITHMETIC && isnan((f64)result)); \
    }
#define DEFINE_OPERATION(out, in, name, arity, kind) DEFINE(out, out, in, name, arity, kind)
#define DEFINE_TEST(in, name, arity) DEFINE(in, i32, in, name, arity, 0)
/* At every alignment, and with an offset. */
#define DEFINE_ACCESS(t, load, store)                                                     \
    static uint64_t t##_##load(size_t a, size_t b) {                                      \
        static char room[32];                                                             \
        t result;                                                                         \
        __asm__ volatile(GET_2 #t "." #store " 3\n" GET_1 #t "." #load " 3\nlocal.set %0" \
                         : "=r"(result)                                                   \
                         : "r"(room + b), "r"(t##_at(a))                                  \
                         : "memory");                                                     \
        return bits_of(&result, sizeof result, false);                                    \
    }
OPERATIONS(DEFINE_OPERATION)
TESTS(DEFINE_TEST)
ACCESSES(DEFINE_ACCESS)

/* Large ones are done in pieces, whose order matters when the ranges overlap. */
static const size_t sizes[] = {0, 1, 63, 64, 65, 4097, 65536, 65537, 140001};
static uint8_t bulk[300000];

static uint64_t copy_and_fill(size_t a, size_t b) {
    for (size_t i = 0; i < sizeof bulk; i += 97) bulk[i] = (uint8_t)(i + a);
    __builtin_memmove(bulk + sizes[a], bulk + 1, sizes[b]);
    __builtin_memmove(bulk, bulk + sizes[a], sizes[b]);
    __builtin_memset(bulk + sizes[b], (int)(0x1F0 + a), sizes[a]);
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof bulk; i += 8) sum = sum * 31 + bits_of(bulk + i, 8, false);
    return sum;
}

/* A switch of 256 cases is what scripts/tuning.py turns into a computed goto. */
// clang-format off
#define CASE(n) \
    case n: __asm__ volatile("# " #n); return (n) * b + a;
#define CASES_4(n) CASE(n##0) CASE(n##1) CASE(n##2) CASE(n##3)
#define CASES_16(n) \
    CASES_4(n) CASE(n##4) CASE(n##5) CASE(n##6) CASE(n##7) CASE(n##8) CASE(n##9) CASE(n##A) CASE(n##B) CASE(n##C) \
    CASE(n##D) CASE(n##E) CASE(n##F)
static uint64_t branch(size_t a, size_t b) {
    switch ((uint32_t)a - 2) {
        CASES_16(0x0) CASES_16(0x1) CASES_16(0x2) CASES_16(0x3) CASES_16(0x4) CASES_16(0x5) CASES_16(0x6)
        CASES_16(0x7) CASES_16(0x8) CASES_16(0x9) CASES_16(0xA) CASES_16(0xB) CASES_16(0xC) CASES_16(0xD)
        CASES_16(0xE) CASES_16(0xF)
    default: return 7;
    }
}
// clang-format on

#define OPERATION_ROW(out, in, name, arity, kind) {out##_##name, in##_COUNT, (arity) == 2 ? in##_COUNT : 1, kind},
#define TEST_ROW(in, name, arity) {in##_##name, in##_COUNT, (arity) == 2 ? in##_COUNT : 1},
#define ACCESS_ROW(t, load, store) {t##_##load, t##_COUNT, 8},
static const instruction instructions[] = {{copy_and_fill, COUNT(sizes), COUNT(sizes)},
                                           {branch, 260, 2},
                                           OPERATIONS(OPERATION_ROW) TESTS(TEST_ROW) ACCESSES(ACCESS_ROW)};

/* A conversion outside the range that all can hold, or a division of a few numbers by zero or by minus one. */
static bool may_trap(const instruction *row, size_t a, size_t b) {
    if (row->kind != MAY_TRAP) return false;
    return row->b_count == 1 ? !(f64_at(a) >= 0 && f64_at(a) < 0x1p30) : i32_at(b) == 0 || i32_at(b) == -1;
}

static bool is_chosen(const instruction *row, size_t a) {
    return row->b_count == 1 || integers[a] == 1 || integers[a] == BIT(31) || integers[a] == BIT(63);
}

int nc_entry(uint32_t what, uint32_t first, uint32_t second) {
    (void)first, (void)second;
    if (what == NC_ENTRY_PREPARE) return 0;
    char script[16] = "";
    nc_sys(NC_SYS_STARTUP, NC_STARTUP_SCRIPT, nc_bytes(script, sizeof script - 1));
    long skipped = strtol(script, NULL, 10);
    for (const instruction *row = instructions; row < instructions + COUNT(instructions); row++) {
        uint64_t digest = 0;
        for (size_t a = 0; a < row->a_count && (!*script || row->kind == MAY_TRAP); a++) {
            for (size_t b = 0; b < row->b_count; b++) {
                if (!*script && !may_trap(row, a, b))
                    digest = (digest ^ digest >> 29 ^ row->run(a, b)) * 0x9E3779B97F4A7C15U;
                if (*script && may_trap(row, a, b) && is_chosen(row, a) && skipped-- == 0)
                    return nc_sys(NC_SYS_GETPID, row - instructions, (int64_t)row->run(a, b)) < 0;
            }
        }
        if (!*script) nc_sys(NC_SYS_GETPID, row - instructions, (int64_t)digest);
    }
    return *script != 0;
}
