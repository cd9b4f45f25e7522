/* Keys from the terminal. A byte is read only when it is needed, so what was typed ahead stays for a script. */
#ifndef NC_CLI_KEYS_H
#define NC_CLI_KEYS_H

#include "base/str.h"

#define NC_CONTROL(letter) ((letter) - '@')

/* Other keys are their code points, and arrows and the like are the control keys that do the same. */
enum { NC_KEY_CLOSED = -1, NC_KEY_UNKNOWN = -2, NC_KEY_DELETE = -3, NC_KEY_WORD_LEFT = -4, NC_KEY_WORD_RIGHT = -5 };

int32_t nc_key_read(void);
/* Returns the next byte, NC_KEY_CLOSED, or NC_KEY_UNKNOWN if none comes within the time. -1 waits for ever. */
int nc_key_read_byte(int timeout_ms);

#endif
