#ifndef NC_JS_DECIMALS_H
#define NC_JS_DECIMALS_H

#include <stddef.h>
#include <stdint.h>

#include "dtoa.h"

enum { NC_DECIMAL_SIZE = 32 };

/* `text` begins with a decimal number. Sets `*end` to what follows it, unless `end` is NULL. */
double nc_read_decimal(const char *text, const char **end);
/* As String(value), with no NUL. Returns the length. */
size_t nc_write_decimal(char out[NC_DECIMAL_SIZE], double value);

#endif
