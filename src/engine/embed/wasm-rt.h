/* What wasm2c's output asks of an embedder, under the names that it uses. Only the features that scripts/wasm.py
 * lets through are here. Build with -DNC_BOUNDS_CHECKS to check each access instead of relying on guard pages. */
#ifndef NC_ENGINE_WASM_RT_H
#define NC_ENGINE_WASM_RT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef NC_BOUNDS_CHECKS
#define WASM_RT_MEMCHECK_GUARD_PAGES 0
#else
#define WASM_RT_MEMCHECK_GUARD_PAGES 1
#endif

/* On x86-64 the segment register GS holds the memory's base. The engine sets it at every switch to a fiber, and
 * memories never move, so wasm2c's own reads and writes of it are dropped. */
#if defined(__x86_64__) && WASM_RT_MEMCHECK_GUARD_PAGES
#define WASM_RT_USE_SEGUE 1
#else
#define WASM_RT_USE_SEGUE 0
#endif
#define wasm_rt_fsgsbase_inst_supported false
#define wasm_rt_syscall_get_segue_base() ((void *)0)
#define wasm_rt_syscall_set_segue_base(base) ((void)(base))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define wasm_rt_memcpy __builtin_memcpy
#define wasm_rt_unreachable __builtin_unreachable
#define wasm_rt_is_initialized() true

typedef enum {
    WASM_RT_TRAP_NONE,
    WASM_RT_TRAP_OOB,
    WASM_RT_TRAP_INT_OVERFLOW,
    WASM_RT_TRAP_DIV_BY_ZERO,
    WASM_RT_TRAP_INVALID_CONVERSION,
    WASM_RT_TRAP_UNREACHABLE,
    WASM_RT_TRAP_CALL_INDIRECT,
    WASM_RT_TRAP_EXHAUSTION
} wasm_rt_trap_t;

enum { WASM_RT_I32, WASM_RT_I64, WASM_RT_F32, WASM_RT_F64 };

typedef const char *wasm_rt_func_type_t;
typedef void (*wasm_rt_function_ptr_t)(void);
typedef void *wasm_rt_externref_t;
typedef struct {
    void *fn;
} wasm_rt_tailcallee_t;

typedef struct {
    wasm_rt_func_type_t func_type;
    wasm_rt_function_ptr_t func;
    wasm_rt_tailcallee_t func_tailcallee;
    void *module_instance;
} wasm_rt_funcref_t;

#define wasm_rt_funcref_null_value ((wasm_rt_funcref_t){0})
#define wasm_rt_externref_null_value ((wasm_rt_externref_t)0)

typedef struct {
    uint8_t *data;
    uint64_t pages, size;
} wasm_rt_memory_t;

typedef struct {
    wasm_rt_funcref_t *data;
    uint32_t size;
} wasm_rt_funcref_table_t;

typedef struct {
    wasm_rt_externref_t *data;
    uint32_t size;
} wasm_rt_externref_table_t;

_Noreturn void wasm_rt_trap(wasm_rt_trap_t trap);

struct w2c_nacre;
uint64_t nc_guest_grow(struct w2c_nacre *context, uint64_t pages);

#endif
