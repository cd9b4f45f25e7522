/* An idle vm as the blocks of it that differ from the image. Its stack is dead, and is left out. */
#include "base/buf.h"
#include "base/error.h"
#include "engine/vm.h"

/* Larger memories stay as they are: RAM runs out long before they could fill the address space. */
enum { BLOCK = 256, SMALL_BLOCK = 32, LARGE_BLOCK = 4096, LARGEST_PARKED = 32 << 20 };

typedef struct {
    uint32_t address;
    char bytes[BLOCK];
} changed_block;

struct nc_parked {
    const nc_guest *guest;
    nc_heap *heap;
    size_t memory_size, count;
    changed_block blocks[];
};

static inline bool equals_image(const nc_vm *vm, size_t address, size_t size) {
    static const char zeros[LARGE_BLOCK];
    nacre_str image = vm->guest->image;
    size_t offset = NC_MIN(address - vm->guest->code->stack_size, image.len);
    size_t from_image = NC_MIN(image.len - offset, size);
    const uint8_t *block = vm->context.memory + address;
    if (from_image == 0) return memcmp(block, zeros, size) == 0;
    return memcmp(block, image.ptr + offset, from_image) == 0 &&
           memcmp(block + from_image, zeros, size - from_image) == 0;
}

nacre_str nc_vm_next_change(const nc_vm *vm, size_t *address) {
    size_t size = vm->context.memory_size, start = NC_MAX(*address, vm->guest->code->stack_size);
    while (start < size) {
        if (start % LARGE_BLOCK == 0 && equals_image(vm, start, LARGE_BLOCK))
            start += LARGE_BLOCK;
        else if (equals_image(vm, start, SMALL_BLOCK))
            start += SMALL_BLOCK;
        else
            break;
    }
    size_t end = start;
    while (end < size && !equals_image(vm, end, SMALL_BLOCK)) end += SMALL_BLOCK;
    *address = start;
    return (nacre_str){(const char *)vm->context.memory + start, end - start};
}

nc_parked *nc_vm_park(nc_vm *vm) {
    size_t size = vm->context.memory_size, start = vm->guest->code->stack_size, count = 0;
    if (size > LARGEST_PARKED) return NULL;
    for (size_t address = start; address < size; address += BLOCK) count += !equals_image(vm, address, BLOCK);
    nc_parked *parked = nc_alloc(NULL, sizeof *parked + count * sizeof(changed_block));
    if (!parked) return NULL;
    *parked = (nc_parked){.guest = vm->guest, .heap = vm->heap, .memory_size = size};
    for (size_t address = start; parked->count < count; address += BLOCK) {
        if (equals_image(vm, address, BLOCK)) continue;
        changed_block *block = &parked->blocks[parked->count++];
        block->address = (uint32_t)address;
        memcpy(block->bytes, vm->context.memory + address, BLOCK);
    }
    vm->charged -= size; /* The charge passes to `parked`. */
    nc_vm_free(vm);
    return parked;
}

nacre_status nc_vm_unpark(nc_vm **out, nc_parked *parked, nacre_error *err) {
    nc_vm *vm;
    *out = NULL;
    nacre_status status = nc_vm_new(&vm, parked->guest, NULL, err);
    if (status != NACRE_OK) return status;
    if (!nc_vm_grow(vm, parked->memory_size)) {
        nc_vm_free(vm);
        return nc_out_of_memory(err);
    }
    for (size_t i = 0; i < parked->count; i++)
        memcpy(vm->context.memory + parked->blocks[i].address, parked->blocks[i].bytes, BLOCK);
    vm->heap = parked->heap;
    nc_free(NULL, parked);
    *out = vm;
    return NACRE_OK;
}

void nc_parked_free(nc_parked *parked) {
    if (!parked) return;
    nc_heap_refund(parked->heap, parked->memory_size);
    nc_free(NULL, parked);
}
