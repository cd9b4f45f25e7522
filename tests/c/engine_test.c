/* The pool, parking and forking of vms. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "check.h"
#include "engine/vm.h"
#include "rogue.h"
#include "sandbox/sandbox.h"

enum { GROWTH = 20 << 20, CRASHED = 128 + SIGSEGV };

static void check_equals_image(const nc_vm *vm) {
    const uint8_t *memory = vm->context.memory;
    size_t start = vm->guest->code->stack_size, end = start + vm->guest->image.len, stray = 0;
    CHECK(memcmp(memory + start, vm->guest->image.ptr, end - start) == 0);
    for (size_t at = 0; at < vm->context.memory_size; at++) stray += (at < start || at >= end) && memory[at];
    CHECK_INT(stray, 0);
    CHECK_INT(*nc_vm_stack_pointer(vm), start);
}

static void check_reuse(const nc_guest *guest) {
    check_row("%s", guest->name);
    nc_vm *first, *second;
    CHECK_OK(nc_vm_new(&first, guest, NULL, &check_error));
    const uint8_t *memory = first->context.memory;
    CHECK(nc_vm_grow(first, guest->memory_size + GROWTH));
    memset(first->context.memory, 0xA5, first->context.memory_size);
    *nc_vm_stack_pointer(first) = 16;
    nc_vm_free(first);

    CHECK_OK(nc_vm_new(&second, guest, NULL, &check_error));
    CHECK(second->context.memory == memory);
    CHECK_INT(nc_vm_memory_size(second), guest->memory_size);
    CHECK(nc_vm_grow(second, guest->memory_size + GROWTH));
    check_equals_image(second);
    nc_vm_free(second);
}

TEST(a_pooled_memory_keeps_no_byte_of_its_last_user) {
    check_reuse(&nc_guest_rogue);
    for (const nc_guest *const *guest = nc_guests; *guest; guest++) check_reuse(*guest);
}

TEST(pages_that_the_last_user_grew_are_out_of_bounds_again) {
    CHECK_INT(rogue_exit_code("grow 100"), 0);
    CHECK_INT(rogue_exit_code("load_past_end 70000"), CRASHED);
}

TEST(a_memory_grows_only_by_whole_pages) {
    nc_vm *vm;
    CHECK_OK(nc_vm_new(&vm, &nc_guest_rogue, NULL, &check_error));
    size_t size = nc_vm_memory_size(vm);
    CHECK(!nc_vm_grow(vm, size + 1) && !nc_vm_grow(vm, size - NC_WASM_PAGE));
    CHECK_INT(nc_vm_memory_size(vm), size);
    nc_vm_free(vm);
}

TEST(a_fork_has_the_grown_pages_and_survives_a_wild_stack_pointer) {
    nc_vm *vm, *fork;
    size_t stack = nc_guest_rogue.code->stack_size, size = nc_guest_rogue.memory_size + GROWTH;
    CHECK_OK(nc_vm_new(&vm, &nc_guest_rogue, NULL, &check_error));
    CHECK(nc_vm_grow(vm, size));
    for (size_t at = stack; at < size; at += 4099) vm->context.memory[at] = (uint8_t)(at | 1);
    *nc_vm_stack_pointer(vm) = UINT32_MAX;
    CHECK_OK(nc_vm_fork(&fork, vm, NULL, &check_error));
    CHECK_INT(*nc_vm_stack_pointer(fork), stack);
    CHECK(memcmp(fork->context.memory + stack, vm->context.memory + stack, size - stack) == 0);
    nc_vm_free(fork);
    nc_vm_free(vm);
}

static void check_value(nacre_sandbox *sandbox, const char *code, const char *want) {
    nacre_result *result = run_js(sandbox, code);
    CHECK_STR(nacre_result_value(result), want);
    nacre_result_free(result);
}

TEST(a_crowded_engine_parks_idle_interpreters) {
    if (getenv("EMULATOR")) check_skip("an emulator needs memory for each page that is reserved");
    static nc_vm *crowd[2100];
    size_t count = 0;
    while (count < NC_COUNT(crowd)) CHECK_OK(nc_vm_new(&crowd[count++], &nc_guest_rogue, NULL, &check_error));
    nacre_sandbox *sandbox = new_sandbox(NULL);
    check_value(sandbox, "const rows = Array.from({length: 50000}, (_, i) => ({i})); rows.length", "50000");
    CHECK(sandbox->kernel.sessions[NACRE_JS]->parked && !sandbox->kernel.sessions[NACRE_JS]->vm);
    size_t charged = sandbox->kernel.heap.used;
    check_value(sandbox, "rows[49999].i", "49999");
    CHECK_INT(sandbox->kernel.heap.used, charged);
    nacre_sandbox_free(sandbox);
    while (count) nc_vm_free(crowd[--count]);
}

static void run_out_of_address_space(void *unused) {
    (void)unused;
    setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30});
    nc_vm *vm;
    nacre_error err;
    nacre_status status = NACRE_OK;
    for (int spare = 0; spare < 100 && status == NACRE_OK; spare++)
        status = nc_vm_new(&vm, &nc_guest_rogue, NULL, &err);
    CHECK(status == NACRE_ESYSTEM && strstr(err.message, "ulimit -v"));
}

TEST(a_failed_reservation_is_a_clear_error) {
#ifdef NC_BOUNDS_CHECKS
    check_skip("this build reserves no guard pages");
#endif
    if (getenv("EMULATOR")) check_skip("an emulator keeps the limit on address space from us");
    check_in_child(run_out_of_address_space, NULL);
}
