#include "engine/bell.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

enum { QUIET, RUNG, SLEEPER };

void nc_bell_ring(nc_bell *bell) {
    if (atomic_exchange(bell, RUNG) != SLEEPER) return;
    int interrupted_errno = errno;
    syscall(SYS_futex, bell, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = interrupted_errno;
}

bool nc_bell_take(nc_bell *bell) { return atomic_load(bell) != QUIET && atomic_exchange(bell, QUIET) == RUNG; }

void nc_bell_wait(nc_bell *bell, int64_t timeout_ns) {
    unsigned seen = QUIET;
    if (timeout_ns <= 0 || (!atomic_compare_exchange_strong(bell, &seen, SLEEPER) && seen == RUNG)) return;
    struct timespec timeout = {timeout_ns / NC_SECOND, timeout_ns % NC_SECOND};
    syscall(SYS_futex, bell, FUTEX_WAIT_PRIVATE, SLEEPER, &timeout, NULL, 0);
}
