/* Turns a guest's access to its guard pages into a trap, and passes every other fault on.
 *
 * Hosts install handlers over ours and take them away again, so ours is put back on top whenever it is not there.
 * Each handler that we displace gets an entry point of its own, which passes faults to that handler alone. If the
 * host later restores one of ours, it therefore restores the right chain beneath it too, and no loop can form. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/vm.h"

#ifdef NC_BOUNDS_CHECKS

static nacre_status check_handler(nacre_error *err) {
    (void)err;
    return NACRE_OK;
}

static void unblock_faults(void) {}

#else

enum { SLOTS = 8 };

typedef void (*handler_fn)(int, siginfo_t *, void *);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction displaced[SLOTS];
static size_t slots_used;

static void lock_slots(void) { pthread_mutex_lock(&lock); }
static void unlock_slots(void) { pthread_mutex_unlock(&lock); }
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(lock_slots, unlock_slots, unlock_slots); }

static void pass_on(const struct sigaction *next, int number, siginfo_t *info, void *context) {
    bool was_sent = info->si_code <= 0;
    if (next->sa_handler == SIG_IGN && was_sent) return;
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
        (void)signal(number, SIG_DFL);
        if (was_sent) (void)raise(number); /* A real fault happens again by itself, with its own address. */
        return;
    }
    if (next->sa_flags & SA_RESETHAND) (void)signal(number, SIG_DFL);
    sigset_t blocked = next->sa_mask, before;
    if (!(next->sa_flags & SA_NODEFER)) sigaddset(&blocked, number);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(number, info, context);
    else
        next->sa_handler(number);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void on_fault(size_t slot, int number, siginfo_t *info, void *context) {
    const nc_vm *vm = nc_running;
    if (vm && info->si_code > 0 && (uintptr_t)info->si_addr - (uintptr_t)vm->context.memory < NC_RESERVATION) {
        nc_redirect(context, nc_guest_faulted);
        return;
    }
    /* A handler that was put over ours in mid-run, such as Python's faulthandler, restores ours and raises the
     * signal again, without the address. Return, and the access faults once more, this time to us. */
    if (vm && info->si_code == SI_TKILL && info->si_pid == getpid()) return;
    pass_on(&displaced[slot], number, info, context);
}

#define ENTRY_POINT(slot) \
    static void on_fault_##slot(int number, siginfo_t *info, void *context) { on_fault(slot, number, info, context); }
ENTRY_POINT(0)
ENTRY_POINT(1)
ENTRY_POINT(2)
ENTRY_POINT(3)
ENTRY_POINT(4)
ENTRY_POINT(5)
ENTRY_POINT(6)
ENTRY_POINT(7)
static const handler_fn entry_points[SLOTS] = {on_fault_0, on_fault_1, on_fault_2, on_fault_3,
                                               on_fault_4, on_fault_5, on_fault_6, on_fault_7};

/* Returns the slot of the handler that is installed, or SLOTS if it is not ours. */
static size_t installed_slot(struct sigaction *current) {
    sigaction(SIGSEGV, NULL, current);
    size_t slot = 0;
    while (slot < SLOTS && current->sa_sigaction != entry_points[slot]) slot++;
    return slot;
}

/* The caller holds the lock. */
static bool install(void) {
    struct sigaction current;
    size_t slot = installed_slot(&current);
    if (slot == SLOTS) {
        for (slot = 0; slot < slots_used && displaced[slot].sa_sigaction != current.sa_sigaction;) slot++;
        if (slot == SLOTS) return false;
        if (slot == slots_used) displaced[slots_used++] = current;
    }
    struct sigaction ours = {.sa_sigaction = entry_points[slot], .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    return sigaction(SIGSEGV, &ours, NULL) == 0;
}

static nacre_status check_handler(nacre_error *err) {
    struct sigaction current;
    /* A host that saves and restores handlers with signal() loses the flag. */
    if (installed_slot(&current) < SLOTS && (current.sa_flags & SA_SIGINFO)) return NACRE_OK;
    lock_slots();
    bool installed = install();
    unlock_slots();
    if (installed) return NACRE_OK;
    return nc_fail(err, NACRE_ESYSTEM, "cannot handle SIGSEGV: it was taken over by more than %d handlers", SLOTS);
}

/* A fault while the signal is blocked kills the process, and worker threads often block every signal. */
static void unblock_faults(void) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

#endif

nacre_status nc_engine_enter(nc_engine_stay *stay, nacre_error *err) {
    static _Thread_local bool has_entered;
    if (!has_entered) unblock_faults();
    has_entered = true;
    stay->host_segment = nc_segment_get();
    return check_handler(err);
}

void nc_engine_leave(const nc_engine_stay *stay) { nc_segment_set(stay->host_segment); }
