/* Wakes one sleeping thread. It needs no descriptor and no lock, so a signal handler may ring it. */
#ifndef NC_ENGINE_BELL_H
#define NC_ENGINE_BELL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef atomic_uint nc_bell;

void nc_bell_ring(nc_bell *bell);
/* Returns whether it has rung since the last call. */
bool nc_bell_take(nc_bell *bell);
/* Returns when it has rung, the time has passed or a signal came. */
void nc_bell_wait(nc_bell *bell, int64_t timeout_ns);

#endif
