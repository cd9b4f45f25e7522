/* The inside of a vm, shared by the engine's files. */
#ifndef NC_ENGINE_VM_H
#define NC_ENGINE_VM_H

#include "engine/embed/wasm-rt.h"
#include "engine/engine.h"
#include "engine/fiber.h"

#define NC_WASM_PAGE ((size_t)1 << 16)
/* Half of what WebAssembly allows, so that a pointer which only moves forward must trap before it wraps. */
#define NC_LARGEST_MEMORY ((size_t)1 << 31)
/* Large heaps fault in and are freed many times faster as huge pages. */
enum { NC_HUGE_PAGES_FROM = 16 << 20, NC_HUGE_PAGE = 2 << 20 };

#ifdef NC_BOUNDS_CHECKS
#define NC_RESERVATION NC_LARGEST_MEMORY
#else
/* A 32-bit address, plus a 32-bit offset, plus the widest access. */
#define NC_RESERVATION (((size_t)2 << 32) + NC_WASM_PAGE)
#endif

/* What the guest wants when it leaves its fiber. The engine serves the last two itself. */
typedef enum { NC_WANTS_EXIT, NC_WANTS_STACK, NC_WANTS_PAGES } nc_wish;

struct nc_vm {
    const nc_guest *guest;
    nc_heap *heap;
    size_t charged;
    nc_fiber *fiber; /* NULL while idle */
    void *host_stack, *guest_stack;
    uint32_t call[3];
    nc_wish wish;
    nc_exit exit;
    nc_vm *next_pooled;
    nc_context context; /* last: wasm2c's instance follows it, and then the table */
};

static inline void *nc_vm_instance(const nc_vm *vm) { return (void *)(&vm->context + 1); }

static inline uint32_t *nc_vm_stack_pointer(const nc_vm *vm) {
    return (uint32_t *)((char *)nc_vm_instance(vm) + vm->guest->code->stack_pointer_offset);
}

/* The vm that this thread is running. Initial-exec, because a signal handler reads it. */
extern _Thread_local nc_vm *nc_running __attribute__((tls_model("initial-exec")));

/* memory.c. A vm from here is idle, equal to its image and charged to nobody. */
nc_vm *nc_vm_create(const nc_guest *guest);
void nc_vm_destroy(nc_vm *vm);
bool nc_vm_reset(nc_vm *vm);
bool nc_vm_resize(nc_vm *vm, size_t size);
/* Readies a stretch for writing, with one system call instead of a fault for each page. */
void nc_vm_populate(const nc_vm *vm, size_t start, size_t size);

/* pool.c */
size_t nc_pool_vms_in_use(void);
nc_vm *nc_pool_take_vm(const nc_guest *guest);
void nc_pool_give_vm(nc_vm *vm);
nc_fiber *nc_pool_take_fiber(void);
void nc_pool_give_fiber(nc_fiber *fiber);

/* on_fiber.c */
_Noreturn void nc_guest_main(void);
_Noreturn void nc_guest_faulted(void);

#endif
