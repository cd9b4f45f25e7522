/* Every other thread blocks all signals, so the handlers only ever interrupt the main thread. */
#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "mcp/servers.h"

enum { TICK_US = 50000 };
/* timeout(1) and others send one signal twice, to the process and to its group. That should not cost the result. */
enum { TICKS_BEFORE_FORCE = 4 };

static _Atomic(nacre_host *) guarded;
static _Atomic(nacre_sandbox *) watched;
static volatile sig_atomic_t watched_bell, keeps_session, caught, is_repeated, ticks;

static _Noreturn void exit_at_once(int number) {
    if (guarded) nc_workers_kill(&guarded->workers);
    if (guarded) nc_mcp_servers_kill(guarded);
    nc_terminal_restore();
    _exit(NC_EXIT_SIGNAL + number);
}

static void on_tick(int number) {
    (void)number;
    if (caught && ticks < TICKS_BEFORE_FORCE) ticks++;
    if (is_repeated && ticks == TICKS_BEFORE_FORCE) exit_at_once(caught);
}

static void on_stop(int number) {
    if (!watched && number == SIGINT && keeps_session) return;
    if (!watched && !caught) exit_at_once(number);
    int interrupted_errno = errno;
    if (caught) is_repeated = true;
    if (!caught) nc_signals_tick_after(0);
    if (!caught || number != SIGINT) caught = number;
    if (watched) {
        nacre_sandbox_cancel(watched);
        (void)eventfd_write(watched_bell, 1);
    }
    errno = interrupted_errno;
}

void nc_signals_install(void) {
    /* No SA_RESTART, so that a blocked write comes back. SA_ONSTACK, because a fiber's stack may be nearly full. */
    struct sigaction action = {.sa_handler = on_stop, .sa_flags = SA_ONSTACK}, inherited;
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < NC_COUNT(handled); i++) sigaddset(&action.sa_mask, handled[i]);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL);
    action.sa_handler = on_tick;
    sigaction(SIGALRM, &action, NULL);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL); /* If it were left ignored, tools' exit statuses would be lost. */
}

void nc_signals_guard(nacre_host *host) { guarded = host; }

void nc_signals_free_host(nacre_host *host) {
    if (host) nc_workers_stop(&host->workers);
    if (host) nc_mcp_servers_stop(host);
    guarded = NULL;
    nacre_host_free(host);
}

void nc_signals_watch(nacre_sandbox *sandbox, int bell) {
    watched_bell = bell;
    watched = sandbox;
}

void nc_signals_keep_session(void) { keeps_session = true; }

int nc_signal_caught(void) { return caught; }

void nc_signals_reset(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    is_repeated = caught = ticks = 0;
}

void nc_signals_tick_after(int64_t delay_ns) {
    int64_t delay_us = NC_MAX(delay_ns / 1000, TICK_US);
    struct itimerval timer = {.it_interval.tv_usec = TICK_US, .it_value = {delay_us / 1000000, delay_us % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}
