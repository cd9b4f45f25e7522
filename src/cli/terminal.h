/* The terminal on standard input and standard error. */
#ifndef NC_CLI_TERMINAL_H
#define NC_CLI_TERMINAL_H

#include "base/str.h"

/* Gives each key as it is pressed, without echo or signals. Returns false if the terminal cannot edit a line. */
bool nc_terminal_make_raw(void);
/* Undoes that, if it was done. A signal handler may call it. */
void nc_terminal_restore(void);
size_t nc_terminal_columns(void);

#endif
