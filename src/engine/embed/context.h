/* All that translated guest code and the engine know of each other. */
#ifndef NC_ENGINE_CONTEXT_H
#define NC_ENGINE_CONTEXT_H

#include <stddef.h>
#include <stdint.h>

/* It lies directly before wasm2c's instance, so guest code reaches it without a load. No guest can write to it. */
typedef struct w2c_nacre {
    int64_t fuel;
    uintptr_t stack_limit; /* below this, the native stack is not yet paid for */
    uintptr_t stack_floor; /* below this, it may never go */
    uint8_t *memory;
    size_t memory_size;
    void *table;
} nc_context;

/* One translated module. */
typedef struct {
    size_t instance_size, table_bytes;
    uint32_t stack_size;  /* the guest's own stack is the start of its memory */
    uint32_t memory_size; /* before it has run */
    size_t stack_pointer_offset, memory_offset;
    void (*instantiate)(void *instance, nc_context *context);
    void (*initialize)(void *instance);
    uint32_t (*entry)(void *instance, uint32_t what, uint32_t a, uint32_t b);
} nc_code;

/* The imports that are not inlined. They run on the guest's fiber. */
void nc_guest_pause(nc_context *context);
uint64_t nc_guest_syscall(nc_context *context, uint32_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
void nc_guest_copy(nc_context *context, uint32_t to, uint32_t from, uint32_t size);
void nc_guest_fill(nc_context *context, uint32_t to, uint32_t byte, uint32_t size);

static inline __attribute__((always_inline)) uintptr_t nc_stack_pointer(void) {
    uintptr_t pointer;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
#else
#error "Nacre runs on x86-64 and arm64"
#endif
    return pointer;
}

#endif
