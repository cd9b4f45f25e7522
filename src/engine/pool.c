/* Spare vms and fibers, shared by the whole process. A vm is reset on its way in, so the pool holds no one's data. */
#include <pthread.h>
#include <stdatomic.h>

#include "engine/vm.h"

enum { SPARE_VMS = 32, SPARE_FIBERS = 32 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nc_vm *spare_vms;
static nc_fiber *spare_fibers;
static size_t spare_vm_count, spare_fiber_count;
static atomic_size_t vms_in_use;

static void lock_pool(void) { pthread_mutex_lock(&lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&lock); }

/* A child of fork() must not inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(lock_pool, unlock_pool, unlock_pool); }

size_t nc_pool_vms_in_use(void) { return atomic_load_explicit(&vms_in_use, memory_order_relaxed); }

/* The caller holds the lock. Takes the newest spare of `guest`, or with NULL the oldest of any. */
static nc_vm *unlink_spare(const nc_guest *guest) {
    nc_vm **link = &spare_vms;
    while (*link && (guest ? (*link)->guest != guest : (*link)->next_pooled != NULL)) link = &(*link)->next_pooled;
    nc_vm *vm = *link;
    if (!vm) return NULL;
    *link = vm->next_pooled;
    spare_vm_count--;
    return vm;
}

nc_vm *nc_pool_take_vm(const nc_guest *guest) {
    lock_pool();
    nc_vm *vm = unlink_spare(guest);
    unlock_pool();
    if (!vm) vm = nc_vm_create(guest);
    if (vm) atomic_fetch_add_explicit(&vms_in_use, 1, memory_order_relaxed);
    return vm;
}

void nc_pool_give_vm(nc_vm *vm) {
    atomic_fetch_sub_explicit(&vms_in_use, 1, memory_order_relaxed);
    if (nc_vm_reset(vm)) {
        lock_pool();
        vm->next_pooled = spare_vms;
        spare_vms = vm;
        vm = ++spare_vm_count > SPARE_VMS ? unlink_spare(NULL) : NULL;
        unlock_pool();
    }
    if (vm) nc_vm_destroy(vm);
}

nc_fiber *nc_pool_take_fiber(void) {
    lock_pool();
    nc_fiber *fiber = spare_fibers;
    if (fiber) {
        spare_fibers = fiber->next_pooled;
        spare_fiber_count--;
    }
    unlock_pool();
    return fiber ? fiber : nc_fiber_create();
}

void nc_pool_give_fiber(nc_fiber *fiber) {
    lock_pool();
    bool kept = spare_fiber_count < SPARE_FIBERS;
    if (kept) {
        fiber->next_pooled = spare_fibers;
        spare_fibers = fiber;
        spare_fiber_count++;
    }
    unlock_pool();
    if (!kept) nc_fiber_destroy(fiber);
}
