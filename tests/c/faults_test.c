/* Living with a host's handlers of SIGSEGV. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "rogue.h"

enum { CRASHED = 128 + SIGSEGV };

/* Returns the wait status of a child that ran `scenario`. Forking also shows that the library works afterwards. */
static int in_child(int (*scenario)(void)) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        alarm(60); /* A loop of handlers would never end. */
        exit(scenario());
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

static void trap_a_guest(void) { CHECK_INT(rogue_exit_code("load_past_end"), CRASHED); }

static struct {
    void *address;
    sigset_t blocked;
    int count;
} seen;

static void note(int number) {
    (void)number;
    pthread_sigmask(SIG_BLOCK, NULL, &seen.blocked);
    seen.count++;
}

static void make_writable(int number, siginfo_t *info, void *context) {
    (void)context;
    note(number);
    seen.address = info->si_addr;
    mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
}

/* As a collector with a write barrier does. */
static void repair_a_fault(void *unused) {
    (void)unused;
    struct sigaction handler = {.sa_sigaction = make_writable, .sa_flags = SA_SIGINFO};
    sigaddset(&handler.sa_mask, SIGUSR1);
    sigaction(SIGSEGV, &handler, NULL);
    trap_a_guest();
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 7;
    atomic_signal_fence(memory_order_seq_cst);
    CHECK(seen.count == 1 && seen.address == page && *page == 7);
    CHECK(sigismember(&seen.blocked, SIGUSR1) && sigismember(&seen.blocked, SIGSEGV));
    trap_a_guest();
    CHECK_INT(seen.count, 1);
}

static void handle_once(void *unused) {
    (void)unused;
    struct sigaction after;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESETHAND | SA_NODEFER}, NULL);
    trap_a_guest();
    CHECK_INT(raise(SIGSEGV), 0);
    sigaction(SIGSEGV, NULL, &after);
    CHECK(seen.count == 1 && !sigismember(&seen.blocked, SIGSEGV) && after.sa_handler == SIG_DFL);
    trap_a_guest();
}

static void ignore_what_is_sent(void *unused) {
    (void)unused;
    (void)signal(SIGSEGV, SIG_IGN);
    trap_a_guest();
    CHECK_INT(raise(SIGSEGV), 0);
    trap_a_guest();
}

/* signal() gives ours back without its flags. */
static void save_and_restore(void *unused) {
    (void)unused;
    for (int round = 0; round < 20; round++) {
        trap_a_guest();
        void (*ours)(int) = signal(SIGSEGV, note);
        if (round % 2) trap_a_guest();
        (void)signal(SIGSEGV, ours);
    }
    CHECK_INT(seen.count, 0);
}

TEST(a_hosts_handler_gets_the_address_and_its_mask) { check_in_child(repair_a_fault, NULL); }
TEST(a_handler_for_one_signal_gets_one) { check_in_child(handle_once, NULL); }
TEST(an_ignored_signal_stays_ignored) { check_in_child(ignore_what_is_sent, NULL); }
TEST(a_host_may_restore_our_handler_with_signal) { check_in_child(save_and_restore, NULL); }

static int send_with_no_handler(void) {
    (void)signal(SIGSEGV, SIG_DFL);
    return rogue_exit_code("load_past_end") != CRASHED || raise(SIGSEGV);
}

static int fault_while_ignoring(void) {
    (void)signal(SIGSEGV, SIG_IGN);
    if (rogue_exit_code("load_past_end") == CRASHED) fault_in_host();
    return 1;
}

TEST(what_would_end_the_host_still_does) {
    int sent = in_child(send_with_no_handler), ignored = in_child(fault_while_ignoring);
    CHECK(WIFSIGNALED(sent) && WTERMSIG(sent) == SIGSEGV && WIFSIGNALED(ignored) && WTERMSIG(ignored) == SIGSEGV);
}

static void install_ever_more(void *unused) {
    (void)unused;
    static char never_called[16];
    nacre_sandbox *sandbox = new_sandbox(NULL);
    nacre_result *result = NULL;
    size_t count = 0;
    do {
        nacre_result_free(result);
        (void)signal(SIGSEGV, (void (*)(int))(void *)&never_called[count++]);
    } while ((result = rogue_run(sandbox, "grow 1", &check_error)) != NULL && count < sizeof never_called);
    CHECK(!result && count > 4);
    CHECK_HAS(nacre_cstr(check_error.message), "more than 8 handlers");
    nacre_sandbox_free(sandbox);
}

TEST(too_many_handlers_are_a_clear_error) {
#ifdef NC_BOUNDS_CHECKS
    check_skip("this build needs no handler");
#endif
    check_in_child(install_ever_more, NULL);
}
