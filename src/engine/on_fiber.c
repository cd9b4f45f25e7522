/* The only host code that runs on a guest's fiber. It holds no resource, so a fiber can be abandoned at any switch.
 * Sanitizers do not know these stacks, so the build leaves this file uninstrumented. */
#include "engine/vm.h"

enum { BULK_PIECE = 1 << 16, FREE_OF_CHARGE = 64 };

static nc_vm *vm_of(nc_context *context) { return NC_CONTAINER(context, nc_vm, context); }

static void ask(nc_vm *vm, nc_wish wish) {
    vm->wish = wish;
    nc_fiber_switch(&vm->guest_stack, vm->host_stack);
}

static void leave(nc_vm *vm, nc_exit_reason reason) {
    vm->exit.reason = reason;
    ask(vm, NC_WANTS_EXIT);
}

void nc_guest_main(void) {
    nc_vm *vm = nc_running;
    const nc_code *code = vm->guest->code;
    uint32_t result = 0;
    if (vm->call[0] == NC_VM_INITIALIZE)
        code->initialize(nc_vm_instance(vm));
    else
        result = code->entry(nc_vm_instance(vm), vm->call[0], vm->call[1], vm->call[2]);
    vm->exit.result = result;
    for (;;) leave(vm, NC_EXIT_RETURN);
}

/* Not inlined: the fiber may have moved to another thread since a caller last read a thread-local. */
__attribute__((noinline)) void wasm_rt_trap(wasm_rt_trap_t trap) {
    static const char *const reasons[] = {
        [WASM_RT_TRAP_OOB] = "memory access out of bounds",
        [WASM_RT_TRAP_INT_OVERFLOW] = "integer overflow",
        [WASM_RT_TRAP_DIV_BY_ZERO] = "integer division by zero",
        [WASM_RT_TRAP_INVALID_CONVERSION] = "invalid conversion to an integer",
        [WASM_RT_TRAP_UNREACHABLE] = "unreachable code was reached",
        [WASM_RT_TRAP_CALL_INDIRECT] = "invalid indirect call",
        [WASM_RT_TRAP_EXHAUSTION] = "call stack exhausted",
    };
    nc_vm *vm = nc_running;
    /* The guest's own stack overflows by wrapping below address 0. */
    bool overflowed = trap == WASM_RT_TRAP_OOB && *nc_vm_stack_pointer(vm) > NC_LARGEST_MEMORY;
    vm->exit.trap = reasons[overflowed ? WASM_RT_TRAP_EXHAUSTION : trap];
    for (;;) leave(vm, NC_EXIT_TRAP);
}

void nc_guest_faulted(void) { wasm_rt_trap(WASM_RT_TRAP_OOB); }

void nc_guest_pause(nc_context *context) {
    while (nc_stack_pointer() < context->stack_limit) {
        if (context->stack_limit == context->stack_floor) wasm_rt_trap(WASM_RT_TRAP_EXHAUSTION);
        ask(vm_of(context), NC_WANTS_STACK);
    }
    if (context->fuel < 0) leave(vm_of(context), NC_EXIT_FUEL);
}

uint64_t nc_guest_syscall(nc_context *context, uint32_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    nc_vm *vm = vm_of(context);
    vm->exit = (nc_exit){.number = number, .args = {a, b, c, d}};
    leave(vm, NC_EXIT_SYSCALL);
    return (uint64_t)vm->exit.result;
}

static void check_range(const nc_context *context, uint32_t start, uint32_t size) {
    if ((uint64_t)start + size > context->memory_size) wasm_rt_trap(WASM_RT_TRAP_OOB);
}

static void burn(nc_context *context, uint32_t bytes) {
    context->fuel -= bytes / NC_BYTES_PER_STEP;
    if (context->fuel < 0) leave(vm_of(context), NC_EXIT_FUEL);
}

/* One store can make the system clear a huge page, and a slice of such stores would last for seconds. So each is
 * touched here, where it is paid for. */
static void touch_huge_pages(nc_context *context, size_t from) {
    from = (NC_MAX(from, NC_HUGE_PAGES_FROM) + NC_HUGE_PAGE - 1) / NC_HUGE_PAGE * NC_HUGE_PAGE;
    for (size_t at = from; at < context->memory_size; at += NC_HUGE_PAGE) {
        *(volatile uint8_t *)(context->memory + at) = 0;
        burn(context, NC_HUGE_PAGE / 8);
    }
}

uint64_t nc_guest_grow(nc_context *context, uint64_t pages) {
    uint64_t before = context->memory_size / NC_WASM_PAGE;
    if (pages == 0) return before;
    vm_of(context)->exit.args[0] = (before + pages) * NC_WASM_PAGE;
    ask(vm_of(context), NC_WANTS_PAGES);
    touch_huge_pages(context, before * NC_WASM_PAGE);
    return before;
}

static __attribute__((noinline)) void copy_in_pieces(nc_context *context, uint32_t to, uint32_t from, uint32_t size) {
    for (uint32_t done = 0, piece; done < size; done += piece) {
        piece = NC_MIN(size - done, BULK_PIECE);
        /* When the ranges overlap, take the pieces in the order that reads each byte before it is replaced. */
        uint32_t offset = to <= from ? done : size - done - piece;
        memmove(context->memory + to + offset, context->memory + from + offset, piece);
        burn(context, piece);
    }
}

void nc_guest_copy(nc_context *context, uint32_t to, uint32_t from, uint32_t size) {
    check_range(context, NC_MAX(to, from), size);
    if (size <= FREE_OF_CHARGE)
        memmove(context->memory + to, context->memory + from, size);
    else
        copy_in_pieces(context, to, from, size);
}

void nc_guest_fill(nc_context *context, uint32_t to, uint32_t byte, uint32_t size) {
    check_range(context, to, size);
    for (uint32_t done = 0, piece; done < size; done += piece) {
        piece = NC_MIN(size - done, BULK_PIECE);
        memset(context->memory + to + done, (int)(byte & 0xFF), piece);
        burn(context, piece);
    }
}
