#include "engine/vm.h"

#include <assert.h>

#include "base/error.h"

/* The native stack is paid for in these steps as the guest goes deeper. */
enum { STACK_STEP = 1 << 16 };
enum { FORK_PIECE = 1 << 18 };

_Thread_local nc_vm *nc_running __attribute__((tls_model("initial-exec")));

static bool charge(nc_vm *vm, size_t size) {
    if (!nc_heap_charge(vm->heap, size)) return false;
    vm->charged += size;
    return true;
}

static void refund(nc_vm *vm, size_t size) {
    nc_heap_refund(vm->heap, size);
    vm->charged -= size;
}

static nacre_status no_address_space(nacre_error *err) {
    return nc_fail(err, NACRE_ESYSTEM,
                   "cannot reserve address space for a guest (%zu GiB each, none of it real memory); "
                   "raise `ulimit -v` or vm.max_map_count",
                   NC_RESERVATION >> 30);
}

nacre_status nc_vm_new(nc_vm **out, const nc_guest *guest, nc_heap *heap, nacre_error *err) {
    *out = NULL;
    if (!nc_heap_charge(heap, guest->memory_size)) return nc_out_of_memory(err);
    nc_vm *vm = nc_pool_take_vm(guest);
    if (!vm) {
        nc_heap_refund(heap, guest->memory_size);
        return no_address_space(err);
    }
    vm->heap = heap;
    vm->charged = guest->memory_size;
    *out = vm;
    return NACRE_OK;
}

static void drop_fiber(nc_vm *vm) {
    if (!vm->fiber) return;
    size_t paid = (uintptr_t)vm->fiber->base + NC_FIBER_SIZE - vm->context.stack_limit;
    if (paid > STACK_STEP) nc_fiber_trim(vm->fiber, STACK_STEP);
    refund(vm, paid);
    nc_pool_give_fiber(vm->fiber);
    vm->fiber = NULL;
}

void nc_vm_free(nc_vm *vm) {
    if (!vm) return;
    drop_fiber(vm);
    refund(vm, vm->charged);
    nc_pool_give_vm(vm);
}

bool nc_vm_grow(nc_vm *vm, size_t size) {
    if (size < vm->context.memory_size || size % NC_WASM_PAGE) return false;
    size_t growth = size - vm->context.memory_size;
    if (!charge(vm, growth)) return false;
    if (size <= NC_LARGEST_MEMORY && nc_vm_resize(vm, size)) return true;
    refund(vm, growth);
    return false;
}

static bool copy_memory(const nc_vm *to, const nc_vm *from, size_t start, nc_meter *meter) {
    size_t grown = from->guest->memory_size;
    for (size_t at = start, end; at < from->context.memory_size; at = end) {
        end = at < grown ? grown : NC_MIN(at + FORK_PIECE, from->context.memory_size);
        if (at >= grown) nc_vm_populate(to, at, end - at);
        if (!nc_meter_copy(meter, to->context.memory + at, from->context.memory + at, end - at)) return false;
    }
    return true;
}

nacre_status nc_vm_fork(nc_vm **out, const nc_vm *vm, nc_meter *meter, nacre_error *err) {
    nacre_status status = nc_vm_new(out, vm->guest, vm->heap, err);
    if (status != NACRE_OK) return status;
    size_t size = vm->context.memory_size;
    size_t live = NC_MIN(*nc_vm_stack_pointer(vm), vm->guest->code->stack_size);
    *nc_vm_stack_pointer(*out) = (uint32_t)live;
    if (!nc_vm_grow(*out, size))
        status = nc_out_of_memory(err);
    else if (!copy_memory(*out, vm, live, meter))
        status = nc_fail(err, NACRE_ELIMIT, "the run was stopped");
    if (status == NACRE_OK) return status;
    nc_vm_free(*out);
    *out = NULL;
    return status;
}

nacre_status nc_vm_call(nc_vm *vm, uint32_t what, uint32_t a, uint32_t b, nacre_error *err) {
    assert(!vm->fiber);
    if (!charge(vm, STACK_STEP)) return nc_out_of_memory(err);
    vm->fiber = nc_pool_take_fiber();
    if (!vm->fiber) {
        refund(vm, STACK_STEP);
        return no_address_space(err);
    }
    uintptr_t base = (uintptr_t)vm->fiber->base;
    vm->context.stack_floor = base + NC_FIBER_GUARD + NC_FIBER_HEADROOM;
    vm->context.stack_limit = base + NC_FIBER_SIZE - STACK_STEP;
    vm->guest_stack = nc_fiber_prepare(vm->fiber, nc_guest_main);
    vm->call[0] = what;
    vm->call[1] = a;
    vm->call[2] = b;
    return NACRE_OK;
}

static bool grant_wish(nc_vm *vm) {
    if (vm->wish == NC_WANTS_PAGES) {
        vm->context.fuel -= 256; /* a system call of the host's */
        return nc_vm_grow(vm, vm->exit.args[0]);
    }
    if (!charge(vm, STACK_STEP)) return false;
    vm->context.stack_limit -= STACK_STEP;
    return true;
}

nc_exit *nc_vm_resume(nc_vm *vm, int64_t *fuel) {
    vm->context.fuel = *fuel;
    if (nc_segment_get() != (uintptr_t)vm->context.memory) nc_segment_set((uintptr_t)vm->context.memory);
    do {
        nc_running = vm;
        nc_fiber_switch(&vm->host_stack, vm->guest_stack);
        nc_running = NULL;
    } while (vm->wish != NC_WANTS_EXIT && grant_wish(vm));
    if (vm->wish != NC_WANTS_EXIT) vm->exit.reason = NC_EXIT_NO_MEMORY;
    if (vm->exit.reason == NC_EXIT_RETURN) drop_fiber(vm);
    *fuel = vm->context.fuel;
    return &vm->exit;
}

void *nc_vm_bytes(const nc_vm *vm, uint32_t address, uint32_t size) {
    return (uint64_t)address + size <= vm->context.memory_size ? vm->context.memory + address : NULL;
}

size_t nc_vm_memory_size(const nc_vm *vm) { return vm->context.memory_size; }
