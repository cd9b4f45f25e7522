/* Runs a guest at build time. It is linked once for each guest, with -DCODE=nc_code_NAME.
 *
 *   imager DATA prepare ASSETS          prints the memory's size and then the start image
 *   imager DATA compile NAME SOURCE     prints what the guest makes of SOURCE
 *
 * The guest sees no clock and no randomness, so the same module always gives the same bytes. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/engine.h"
#include "kernel/abi.h"
#include "kernel/assets.h"

extern const nc_code CODE;

static nacre_str assets, startup[NC_STARTUP_SCRIPT + 1];

static _Noreturn void die(const char *what, const char *why) {
    (void)fprintf(stderr, "imager: %s: %s\n", what, why);
    exit(1);
}

static nacre_str read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *bytes = size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size + 1) : NULL;
    if (!bytes || fread(bytes, 1, (size_t)size, file) != (size_t)size || fclose(file) != 0) die(path, "cannot read it");
    return (nacre_str){bytes, (size_t)size};
}

static nacre_str buffer_at(const nc_vm *vm, uint64_t arg) {
    nacre_str buffer = {nc_vm_bytes(vm, (uint32_t)arg, (uint32_t)(arg >> 32)), arg >> 32};
    if (!buffer.ptr) die("the guest", "passed a bad buffer");
    return buffer;
}

static int64_t give(nacre_str out, nacre_str data) {
    if (!data.ptr) return -NC_ENOENT;
    memcpy((char *)out.ptr, data.ptr, NC_MIN(out.len, data.len));
    return (int64_t)data.len;
}

static int64_t print(nacre_str data, FILE *stream) {
    if (fwrite(data.ptr, 1, data.len, stream) != data.len || fflush(stream) != 0) die("output", "cannot write it");
    return (int64_t)data.len;
}

static int64_t serve(const nc_vm *vm, uint32_t number, const uint64_t *args) {
    switch (number) {
    case NC_SYS_CLOCK:
    case NC_SYS_TAKE_SIGNALS: return 0;
    case NC_SYS_STARTUP: return give(buffer_at(vm, args[1]), startup[args[0] % NC_COUNT(startup)]);
    case NC_SYS_ASSET: return give(buffer_at(vm, args[1]), nc_asset_find(assets, buffer_at(vm, args[0])));
    case NC_SYS_WRITE: return print(buffer_at(vm, args[1]), args[0] == 1 ? stdout : stderr);
    default: die("the guest", "made a system call whose result cannot be part of an image");
    }
}

static void run(nc_vm *vm, uint32_t what) {
    nacre_error err;
    nc_engine_stay stay;
    if (nc_engine_enter(&stay, &err) != NACRE_OK || nc_vm_call(vm, what, 0, 0, &err) != NACRE_OK)
        die("the engine", err.message);
    int64_t fuel = INT64_MAX;
    nc_exit *exit;
    while ((exit = nc_vm_resume(vm, &fuel))->reason == NC_EXIT_SYSCALL)
        exit->result = serve(vm, exit->number, exit->args);
    if (exit->reason != NC_EXIT_RETURN || exit->result != 0) die("the guest", exit->trap ? exit->trap : "failed");
    nc_engine_leave(&stay);
}

static void print_image(const nc_vm *vm) {
    uint32_t size = (uint32_t)nc_vm_memory_size(vm);
    nacre_str image = {nc_vm_bytes(vm, CODE.stack_size, size - CODE.stack_size), size - CODE.stack_size};
    while (image.len && image.ptr[image.len - 1] == 0) image.len--;
    print((nacre_str){(const char *)&size, sizeof size}, stdout);
    print(image, stdout);
}

int main(int argc, char **argv) {
    bool prepares = argc == 4 && strcmp(argv[2], "prepare") == 0;
    if (!prepares && (argc != 5 || strcmp(argv[2], "compile") != 0)) die("usage", "see scripts/imager.c");
    if (prepares)
        assets = read_file(argv[3]);
    else
        startup[NC_STARTUP_SCRIPT] = read_file(argv[4]);
    startup[NC_STARTUP_ARGS] = nacre_cstr(argv[3]);
    static nc_guest guest = {.name = "guest", .code = &CODE};
    guest.image = read_file(argv[1]);
    guest.memory_size = CODE.memory_size;
    nc_vm *vm;
    nacre_error err;
    if (nc_vm_new(&vm, &guest, NULL, &err) != NACRE_OK) die("the engine", err.message);
    run(vm, NC_VM_INITIALIZE);
    run(vm, prepares ? NC_ENTRY_PREPARE : NC_ENTRY_COMPILE);
    if (prepares) print_image(vm);
    return 0;
}
