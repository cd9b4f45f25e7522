/* The error convention: return a status, and leave the message with the caller. */
#ifndef NC_BASE_ERROR_H
#define NC_BASE_ERROR_H

#include "base/str.h"

void nc_error_set(nacre_error *err, const char *format, ...) NC_PRINTF(2);

/* A macro, so that compilers and analysers see which status comes back. */
#define nc_fail(err, status, ...) (nc_error_set(err, __VA_ARGS__), (status))
#define nc_out_of_memory(err) nc_fail(err, NACRE_ENOMEM, "out of memory")

/* Copies a caller's struct, which begins with its size, into ours. Fields that the caller lacks become zero.
 * A set field that we lack is an error: it may be a restriction that the caller counts on. */
nacre_status nc_copy_options(void *out, size_t size, const void *given, const char *type, nacre_error *err);

#endif
