/* Every kind of WebAssembly trap, and ways of never ending. */
#include <math.h>

#include "rogue.h"

static volatile int32_t zero, minus_one = -1, smallest = INT32_MIN;
static volatile double real;
static volatile uint64_t sink;

ACT(succeed) { return (int)n; }
ACT(load) { return *(volatile char *)n; }
ACT(store) { return *(volatile char *)n = 0; }
ACT(load_past_end) { return *(volatile char *)(memory_end() + n); }
ACT(load_across_end) { return (sink = *(volatile uint64_t *)(memory_end() - 4)) != 0; }
ACT(load_last_byte) { return *(volatile char *)(memory_end() - 1); }

/* The largest address with the largest offset, which together reach almost 8 GiB. */
ACT(load_farthest) {
    uint64_t value;
    __asm__ volatile("local.get %1\ni64.load 4294967295\nlocal.set %0" : "=r"(value) : "r"(minus_one));
    return (int)value;
}

ACT(copy_from_outside) { return *(char *)memmove((void *)1024, (void *)(memory_end() - 8), n); }
ACT(copy_to_outside) { return *(char *)memmove((void *)(memory_end() - 8), (void *)1024, n); }
ACT(fill_outside) { return *(char *)memset((void *)(memory_end() - 8), 0, n); }
ACT(divide_by_zero) { return minus_one / zero; }
ACT(remainder_by_zero) { return (int)(sink % (uint64_t)zero); }
ACT(overflow_division) { return smallest / minus_one; }
ACT(convert_nan) { return real = NAN, __builtin_wasm_trunc_s_i32_f64(real); }
ACT(convert_huge) { return real = 1e300, __builtin_wasm_trunc_s_i32_f64(real); }
ACT(reach_unreachable) { __builtin_trap(); }
ACT(call_index) { return ((int (*)(uint32_t))n)(0); }

ACT(call_wrong_type) {
    void *volatile function = (void *)succeed;
    return (int)((double (*)(double, double))function)(1, 2);
}

/* This one keeps nothing on the guest's own stack, so only the native stack grows. */
ACT(recurse_natively) {
    if (zero) return 0;
    int deeper = recurse_natively(n + 1);
    sink = n;
    return deeper;
}

ACT(recurse_in_memory) {
    volatile char frame[512] = {0};
    if (zero) return 0;
    return recurse_in_memory(frame[n % sizeof frame]) + frame[1];
}

ACT(spin) {
    for (;;) sink++;
}

ACT(count) {
    for (uint32_t i = 0; i < n; i++) sink++;
    return 0;
}

/* 2^64 calls, with no loop and little depth. */
ACT(branch) {
    if (n == 64) return 0;
    sink += (uint64_t)branch(n + 1);
    sink += (uint64_t)branch(n + 1);
    return 0;
}

ACT(fill_forever) {
    char *volatile block = malloc(n);
    for (;;) memset(block, 1, n);
}

ACT(touch_new_pages) {
    for (;;) {
        volatile char *block = (char *)(__builtin_wasm_memory_grow(0, 512) << 16);
        for (size_t at = 0; at < 512 << 16; at += 4096) block[at] = 1;
    }
}

ACT(grow) { return __builtin_wasm_memory_grow(0, n) == SIZE_MAX; }

/* Spins on the clock, so that a test can act while a guest runs, and then faults. */
ACT(fault_after_ms) {
    for (int64_t until = nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) + n * INT64_C(1000000);
         nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) < until;)
        sink++;
    return load_past_end(0);
}
