#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

enum { LARGEST_OPTIONS = 4096 };

void nc_error_set(nacre_error *err, const char *format, ...) {
    if (!err) return;
    nacre_error message; /* The arguments may quote the message that this one replaces. */
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message.message, sizeof message.message, format, args);
    va_end(args);
    *err = message;
}

nacre_status nc_copy_options(void *out, size_t size, const void *given, const char *type, nacre_error *err) {
    memset(out, 0, size);
    if (!given) return NACRE_OK;
    size_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size || given_size > LARGEST_OPTIONS || given_size % sizeof given_size)
        return nc_fail(err, NACRE_EINVAL, "set the size field of %s to sizeof(%s)", type, type);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return nc_fail(err, NACRE_EINVAL, "%s sets a field that Nacre " NACRE_VERSION " does not know", type);
    memcpy(out, given, NC_MIN(size, given_size));
    return NACRE_OK;
}
