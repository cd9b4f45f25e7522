/* Linear memories. One that is reused must equal the image in every byte: that is the wall between tenants.
 *
 *     | cold stack | hot stack | image | hot heap | cold heap, and whatever was grown | no access ...
 *
 * Short scripts touch only the hot parts, which are rewritten in place. The cold parts go back to the system,
 * which costs next to nothing where they were never touched. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/vm.h"

enum { HOT_STACK = 24 << 10, HOT_HEAP = 48 << 10, POPULATE_WRITE = 23 };

typedef struct {
    size_t start, end;
} range;

static range hot_range(const nc_guest *guest) {
    size_t page = (size_t)getpagesize(), stack = guest->code->stack_size;
    size_t start = stack - NC_MIN(stack, HOT_STACK), end = stack + guest->image.len + HOT_HEAP;
    return (range){start / page * page, NC_MIN((end + page - 1) / page * page, guest->memory_size)};
}

static bool discard(const nc_vm *vm, size_t start, size_t end) {
    return start == end || madvise(vm->context.memory + start, end - start, MADV_DONTNEED) == 0;
}

/* Older kernels refuse, and fault. */
void nc_vm_populate(const nc_vm *vm, size_t start, size_t size) {
    (void)madvise(vm->context.memory + start, size, POPULATE_WRITE);
}

static void load_image(nc_vm *vm) {
    const nc_guest *guest = vm->guest;
    memcpy(vm->context.memory + guest->code->stack_size, guest->image.ptr, guest->image.len);
    *nc_vm_stack_pointer(vm) = guest->code->stack_size;
}

bool nc_vm_resize(nc_vm *vm, size_t size) {
    nc_context *context = &vm->context;
    size_t low = NC_MIN(size, context->memory_size), high = NC_MAX(size, context->memory_size);
    int access = size == high ? PROT_READ | PROT_WRITE : PROT_NONE;
    if (low < high && mprotect(context->memory + low, high - low, access) != 0) return false;
    if (context->memory_size <= NC_HUGE_PAGES_FROM && size > NC_HUGE_PAGES_FROM)
        (void)madvise(context->memory + NC_HUGE_PAGES_FROM, NC_RESERVATION - NC_HUGE_PAGES_FROM, MADV_HUGEPAGE);
    context->memory_size = size;
    wasm_rt_memory_t *memory = (wasm_rt_memory_t *)((char *)nc_vm_instance(vm) + vm->guest->code->memory_offset);
    *memory = (wasm_rt_memory_t){.data = context->memory, .pages = size / NC_WASM_PAGE, .size = size};
    return true;
}

bool nc_vm_reset(nc_vm *vm) {
    const nc_guest *guest = vm->guest;
    range hot = hot_range(guest);
    size_t image_end = guest->code->stack_size + guest->image.len;
    if (!discard(vm, 0, hot.start) || !discard(vm, hot.end, vm->context.memory_size)) return false;
    memset(vm->context.memory + hot.start, 0, guest->code->stack_size - hot.start);
    load_image(vm);
    memset(vm->context.memory + image_end, 0, hot.end - image_end);
    return nc_vm_resize(vm, guest->memory_size);
}

nc_vm *nc_vm_create(const nc_guest *guest) {
    const nc_code *code = guest->code;
    nc_vm *vm = calloc(1, sizeof *vm + code->instance_size + code->table_bytes);
    if (!vm) return NULL;
    vm->guest = guest;
    vm->context.table = (char *)nc_vm_instance(vm) + code->instance_size;
    vm->context.memory = mmap(NULL, NC_RESERVATION, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (vm->context.memory == MAP_FAILED) {
        free(vm);
        return NULL;
    }
    (void)madvise(vm->context.memory, NC_HUGE_PAGES_FROM, MADV_NOHUGEPAGE);
    if (!nc_vm_resize(vm, guest->memory_size)) {
        nc_vm_destroy(vm);
        return NULL;
    }
    code->instantiate(nc_vm_instance(vm), &vm->context);
    nc_vm_populate(vm, code->stack_size, guest->image.len);
    load_image(vm);
    return vm;
}

void nc_vm_destroy(nc_vm *vm) {
    munmap(vm->context.memory, NC_RESERVATION);
    free(vm);
}
