/* Comes before every file that wasm2c writes, and binds the guest's imports to the engine. They are macros over
 * wasm2c's `instance` parameter, so that burning fuel is one instruction and a branch. */
#include "context.h"
#include "module.h"

#define NC_CONTEXT ((nc_context *)(void *)instance - 1)

/* This calling convention spares the many callers from keeping registers free for a rare event. */
static __attribute__((noinline, cold, preserve_most, unused)) void nc_pause(nc_context *context) {
    nc_guest_pause(context);
}

/* Returns true if the fuel has run out. Left to itself, clang takes four instructions for this. */
static inline __attribute__((always_inline)) bool nc_burn(nc_context *context) {
#if defined(__x86_64__)
    bool is_negative;
    __asm__("subq $1, %0" : "+m"(context->fuel), "=@ccs"(is_negative));
    return is_negative;
#else
    return --context->fuel < 0;
#endif
}

#define w2c_nacre_tick(module) (UNLIKELY(nc_burn(NC_CONTEXT)) ? nc_pause(NC_CONTEXT) : (void)0)
#define w2c_nacre_jump w2c_nacre_tick
#define w2c_nacre_enter(module)                                                                                     \
    (UNLIKELY(nc_burn(NC_CONTEXT)) || UNLIKELY(nc_stack_pointer() < NC_CONTEXT->stack_limit) ? nc_pause(NC_CONTEXT) \
                                                                                             : (void)0)
#define w2c_nacre_stack_left(module) ((uint32_t)(nc_stack_pointer() - NC_CONTEXT->stack_floor))
#define w2c_nacre_copy(module, ...) nc_guest_copy(NC_CONTEXT, __VA_ARGS__)
#define w2c_nacre_fill(module, ...) nc_guest_fill(NC_CONTEXT, __VA_ARGS__)
#define w2c_nacre_syscall(module, ...) nc_guest_syscall(NC_CONTEXT, __VA_ARGS__)

/* The engine owns the memory and the table, and has made both before it instantiates. */
#define wasm_rt_allocate_memory(memory, ...) ((void)0)
#define wasm_rt_grow_memory(memory, pages) nc_guest_grow(NC_CONTEXT, pages)
#define wasm_rt_free_memory(memory) ((void)0)
#define wasm_rt_allocate_funcref_table(funcs, count, most) \
    (*(funcs) = (wasm_rt_funcref_table_t){NC_CONTEXT->table, count})
#define wasm_rt_free_funcref_table(funcs) ((void)0)
