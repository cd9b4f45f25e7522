/* The engine runs translated WebAssembly. Guest code runs on a fiber of its own and no other host code does: for a
 * system call, more memory or the end of its fuel, the guest leaves the fiber and nc_vm_resume() returns. So a
 * guest can be dropped at any such point, or go on in another thread. */
#ifndef NC_ENGINE_H
#define NC_ENGINE_H

#include "base/heap.h"
#include "base/meter.h"
#include "engine/embed/context.h"

/* A program: its code, and the image that every instance starts from. */
typedef struct {
    const char *name;
    const nc_code *code;
    nacre_str image;      /* the memory after the guest's stack; the rest is zero */
    size_t memory_size;   /* a whole number of WebAssembly pages */
    nacre_str assets;     /* read-only data that the guest can ask for */
    const char *commands; /* the names that it can be started under, each followed by a space */
    const char *digest;   /* of its code, image and assets: a memory fits only a guest with the same */
} nc_guest;

typedef struct nc_vm nc_vm;
typedef struct nc_parked nc_parked;

typedef enum {
    NC_EXIT_FUEL,
    NC_EXIT_SYSCALL,  /* `number` and `args`; set `result` before resuming */
    NC_EXIT_RETURN,   /* `result`; the vm is idle again */
    NC_EXIT_TRAP,     /* `trap` says why; the vm can only be freed */
    NC_EXIT_NO_MEMORY /* the heap's limit or the system refused; the vm can only be freed */
} nc_exit_reason;

typedef struct {
    nc_exit_reason reason;
    uint32_t number;
    uint64_t args[4];
    int64_t result;
    const char *trap;
} nc_exit;

/* A thread resumes guests only between these two. Entering checks that the fault handler is still ours. Keep
 * stays short, as another thread may replace it. */
typedef struct {
    uintptr_t host_segment;
} nc_engine_stay;
nacre_status nc_engine_enter(nc_engine_stay *stay, nacre_error *err);
void nc_engine_leave(const nc_engine_stay *stay);

/* Gives an idle vm whose memory equals the image. All that it ever holds is charged to `heap`.
 * Fails with NACRE_ENOMEM if the heap refuses, or NACRE_ESYSTEM. */
nacre_status nc_vm_new(nc_vm **out, const nc_guest *guest, nc_heap *heap, nacre_error *err);
/* Gives an idle copy of a vm that is in a system call. The copy's stack goes on below the original's frames.
 * NACRE_ELIMIT if the meter stopped it. */
nacre_status nc_vm_fork(nc_vm **out, const nc_vm *vm, nc_meter *meter, nacre_error *err);
void nc_vm_free(nc_vm *vm); /* Accepts NULL. */

/* Readies an idle vm to run the guest's `entry(what, a, b)`. NC_VM_INITIALIZE runs its constructors instead. */
#define NC_VM_INITIALIZE UINT32_MAX
nacre_status nc_vm_call(nc_vm *vm, uint32_t what, uint32_t a, uint32_t b, nacre_error *err);
/* Runs until the next exit, burning `*fuel`. That may end below zero by the cost of one bulk copy. */
nc_exit *nc_vm_resume(nc_vm *vm, int64_t *fuel);

/* Returns where the guest's bytes are, or NULL unless all of them lie inside its memory. */
void *nc_vm_bytes(const nc_vm *vm, uint32_t address, uint32_t size);
size_t nc_vm_memory_size(const nc_vm *vm);
/* Fails unless `size` is a whole number of pages that the memory can grow to, and the heap allows it. */
bool nc_vm_grow(nc_vm *vm, size_t size);
/* Gives the first stretch of an idle vm's memory, from `*address` on, that differs from the image, and sets
 * `*address` to its start. It is empty if there is none. The stack is dead, and is left out. */
nacre_str nc_vm_next_change(const nc_vm *vm, size_t *address);

/* Trades an idle vm for the parts of it that differ from the image, if so many are alive that this is worth its time.
 * nc_vm_park() frees the vm, unless it returns NULL; nc_vm_unpark() frees `parked` if it succeeds. Meanwhile the heap
 * stays charged for the whole memory. */
nc_parked *nc_vm_park(nc_vm *vm);
nacre_status nc_vm_unpark(nc_vm **out, nc_parked *parked, nacre_error *err);
void nc_parked_free(nc_parked *parked); /* Accepts NULL. */

#endif
