/* The pool, parking, and living with a host's signal handlers. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* Returns the wait status of a child that ran `scenario`. Forking also shows that the library works afterwards. */
static int in_child(int (*scenario)(void)) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        alarm(60); /* A loop of handlers would never end. */
        _exit(scenario());
    }
    int status = -1;
    CHECK_INT(waitpid(child, &status, 0), child);
    return status;
}

static sigjmp_buf recovery;
static struct sigaction before_host_handler;

static void fault_in_host(void) { *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1; }
static void recover(int number) { siglongjmp(recovery, number); }

/* As Python's faulthandler does. */
static void restore_and_raise(int number) {
    sigaction(number, &before_host_handler, NULL);
    (void)raise(number);
}

static void install_host_handler(void (*handler)(int)) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER}, &before_host_handler);
}

static int host_handler_gets_host_faults(void) {
    install_host_handler(recover);
    if (sigsetjmp(recovery, 1)) return rogue_exit_code("load_past_end") != CRASHED;
    if (rogue_exit_code("load_past_end") == CRASHED) fault_in_host();
    return 1;
}

static int handlers_come_and_go(void) {
    (void)signal(SIGSEGV, SIG_DFL);
    for (int round = 0; round < 50; round++) {
        if (round % 3 && rogue_exit_code("load_past_end") != CRASHED) return 1;
        install_host_handler(restore_and_raise);
        if (round % 5 && rogue_exit_code("load_past_end") != CRASHED) return 1;
        sigaction(SIGSEGV, &before_host_handler, NULL);
    }
    install_host_handler(restore_and_raise);
    if (rogue_exit_code("load_past_end") == CRASHED) fault_in_host();
    return 1;
}

static void *fault_with_signals_blocked(void *exit_code) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    *(int *)exit_code = rogue_exit_code("load_past_end");
    return NULL;
}

static int thread_blocks_signals(void) {
    pthread_t thread;
    int exit_code = 0;
    return pthread_create(&thread, NULL, fault_with_signals_blocked, &exit_code) || pthread_join(thread, NULL) ||
           exit_code != CRASHED;
}

TEST(the_hosts_own_faults_reach_the_hosts_handler) { CHECK_INT(in_child(host_handler_gets_host_faults), 0); }
TEST(a_thread_that_blocks_signals_survives_a_trap) { CHECK_INT(in_child(thread_blocks_signals), 0); }

TEST(handlers_that_come_and_go_form_no_loop) {
    int status = in_child(handlers_come_and_go);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static int address_space_runs_out(void) {
    setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30});
    nc_vm *vm;
    nacre_error err;
    nacre_status status = NACRE_OK;
    for (int spare = 0; spare < 100 && status == NACRE_OK; spare++)
        status = nc_vm_new(&vm, &nc_guest_rogue, NULL, &err);
    return status != NACRE_ESYSTEM || !strstr(err.message, "ulimit -v");
}

TEST(a_failed_reservation_is_a_clear_error) {
#ifdef NC_BOUNDS_CHECKS
    check_skip("this build reserves no guard pages");
#endif
    if (getenv("EMULATOR")) check_skip("an emulator keeps the limit on address space from us");
    CHECK_INT(in_child(address_space_runs_out), 0);
}
