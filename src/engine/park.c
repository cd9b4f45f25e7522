/* An idle vm as the blocks of it that differ from the image. Its stack is dead, and is left out. */
#include "base/buf.h"
#include "base/error.h"
#include "engine/vm.h"

enum { SMALL_BLOCK = 32, LARGE_BLOCK = 1024 };
enum { MANY_VMS = 256, LITTLE_GROWTH = 256 << 10, CROWD_OF_VMS = 2048, MOST_GROWTH = 32 << 20 };

typedef struct {
    uint32_t address, size; /* Its bytes follow. */
} change;

struct nc_parked {
    const nc_guest *guest;
    nc_heap *heap;
    size_t memory_size, size;
    char changes[];
};

static inline bool equals_image(const nc_vm *vm, size_t address, size_t size) {
    static const char zeros[LARGE_BLOCK];
    nacre_str image = vm->guest->image;
    size_t offset = NC_MIN(address - vm->guest->code->stack_size, image.len);
    size_t from_image = NC_MIN(image.len - offset, size);
    const uint8_t *block = vm->context.memory + address;
    if (from_image == 0) return memcmp(block, zeros, size) == 0;
    if (from_image == size) return memcmp(block, image.ptr + offset, size) == 0;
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

/* A memory that has hardly grown is mostly image, so parking it is quick and saves nine tenths of it. Others are parked
 * only to spare address space, which holds some thousands. RAM runs out long before the largest could fill that. */
static bool is_worth_parking(const nc_vm *vm) {
    size_t growth = vm->context.memory_size - vm->guest->memory_size, others = nc_pool_vms_in_use();
    return (others > MANY_VMS && growth <= LITTLE_GROWTH) || (others > CROWD_OF_VMS && growth <= MOST_GROWTH);
}

nc_parked *nc_vm_park(nc_vm *vm) {
    if (!is_worth_parking(vm)) return NULL;
    nc_buf changes = nc_buf_make(NULL, SIZE_MAX);
    nacre_str bytes;
    for (size_t at = 0; (bytes = nc_vm_next_change(vm, &at)).len; at += bytes.len) {
        nc_buf_add(&changes, (nacre_str){(const char *)&(change){(uint32_t)at, (uint32_t)bytes.len}, sizeof(change)});
        nc_buf_add(&changes, bytes);
    }
    nc_parked *parked = changes.status == NACRE_OK ? nc_realloc(NULL, NULL, sizeof *parked + changes.len) : NULL;
    if (parked) {
        *parked = (nc_parked){vm->guest, vm->heap, vm->context.memory_size, changes.len};
        memcpy(parked->changes, nc_buf_str(&changes).ptr, changes.len);
        vm->charged -= parked->memory_size; /* The charge passes to `parked`. */
        nc_vm_free(vm);
    }
    nc_buf_dispose(&changes);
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
    change next;
    for (size_t at = 0; at < parked->size; at += sizeof next + next.size) {
        memcpy(&next, parked->changes + at, sizeof next);
        memcpy(vm->context.memory + next.address, parked->changes + at + sizeof next, next.size);
    }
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
