#ifndef NC_GATE_RULES_H
#define NC_GATE_RULES_H

#include "gate/gate.h"

/* Appends, for a model to read, the grants and guards that restrict the granted tools, here and in every ancestor.
 * It appends nothing if there are none, and never names a tool that is not granted. Secrets are not scrubbed. */
void nc_gate_write_rules(nc_buf *out, nc_gate *gate);

#endif
