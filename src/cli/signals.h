/* Signals. The first that asks the program to end cancels the run; a second, or one with no run, ends it at once. */
#ifndef NC_CLI_SIGNALS_H
#define NC_CLI_SIGNALS_H

#include "nacre_host.h"

void nc_signals_install(void);
/* Names the host whose programs an exit at once must kill. */
void nc_signals_guard(nacre_host *host);
/* Frees it, so that no moment is left in which a signal would miss its programs or find it half freed. */
void nc_signals_free_host(nacre_host *host);
/* Names the sandbox to cancel, or NULL, and a descriptor of eventfd() to ring after that. */
void nc_signals_watch(nacre_sandbox *sandbox, int bell);
/* From now on, SIGINT with no run is ignored. */
void nc_signals_keep_session(void);

/* The signal that has cancelled the run, or 0. */
int nc_signal_caught(void);
/* Forgets it, and stops the ticks. */
void nc_signals_reset(void);

/* After `delay_ns`, interrupts any blocked system call of the main thread several times a second. A caught signal
 * starts these ticks too. */
void nc_signals_tick_after(int64_t delay_ns);

#endif
