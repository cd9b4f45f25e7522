/* One call of a command tool: arguments on its standard input, the result on its standard output. */
#ifndef NC_TOOLS_COMMAND_H
#define NC_TOOLS_COMMAND_H

#include "tools/workers.h"

/* Answers the call. By then the program is reaped and the rest of its process group is killed. */
void nc_command_call(nc_worker *worker, nacre_call *call);

#endif
