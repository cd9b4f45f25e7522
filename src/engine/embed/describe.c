/* Compiled once with each guest, after imports.h. scripts/translate.py defines GUEST and the sizes. */
#define PASTE(a, b, c) a##b##c
#define NAME(prefix, guest, suffix) PASTE(prefix, guest, suffix)

typedef NAME(w2c_, GUEST, ) guest_instance;

static void instantiate(void *instance, nc_context *context) { NAME(wasm2c_, GUEST, _instantiate)(instance, context); }
static void initialize(void *instance) { NAME(w2c_, GUEST, _0x5Finitialize)(instance); }
static uint32_t entry(void *instance, uint32_t what, uint32_t a, uint32_t b) {
    return NAME(w2c_, GUEST, _entry)(instance, what, a, b);
}

const nc_code NAME(nc_code_, GUEST, ) = {
    .instance_size = sizeof(guest_instance),
    .table_bytes = TABLE_SIZE * sizeof(wasm_rt_funcref_t),
    .stack_size = STACK_SIZE,
    .memory_size = MEMORY_SIZE,
    .stack_pointer_offset = offsetof(guest_instance, w2c_0x5F_stack_pointer),
    .memory_offset = offsetof(guest_instance, w2c_memory),
    .instantiate = instantiate,
    .initialize = initialize,
    .entry = entry,
};
