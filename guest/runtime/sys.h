/* A guest's side of the system calls in kernel/abi.h. */
#ifndef NC_GUEST_SYS_H
#define NC_GUEST_SYS_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "kernel/abi.h"

#define NC_IMPORT(name) __attribute__((import_module("nacre"), import_name(name)))

NC_IMPORT("syscall") int64_t nc_syscall(uint32_t number, int64_t a, int64_t b, int64_t c, int64_t d);
/* Bytes left on the native stack, which the guest's own stack pointer says nothing about. */
NC_IMPORT("stack_left") uint32_t nc_native_stack_left(void);
/* See scripts/fuel.py. */
NC_IMPORT("jump") void nc_jumped(void);

/* nc_sys(NC_SYS_CLOSE, fd): arguments that are left out are zero. */
#define nc_sys(...) NC_SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0)
#define NC_SYS_PADDED(number, a, b, c, d, ...) nc_syscall(number, a, b, c, d)

static inline int64_t nc_bytes(const void *start, size_t size) {
    return (int64_t)((uint64_t)size << 32 | (uintptr_t)start);
}
static inline int64_t nc_text(const char *text) { return nc_bytes(text, strlen(text)); }

/* Recursive code checks this, so that running out of either stack is an error and not a crash. */
static inline bool nc_stack_is_low(uintptr_t stack_pointer) {
    return (intptr_t)stack_pointer < (48 << 10) || nc_native_stack_left() < (128 << 10);
}

/* Each guest defines this. `what` is an NC_ENTRY_*. */
int nc_entry(uint32_t what, uint32_t a, uint32_t b);

/* Makes a "-> size" system call whose last argument follows `args`. Returns its whole answer, followed by a NUL,
 * for the caller to free. On failure it returns NULL and sets errno. */
char *nc_sys_fetch(size_t *size, uint32_t number, const int64_t *args, size_t arg_count);
/* The same for NC_SYS_STARTUP. */
char *nc_startup(size_t *size, int what);
/* Returns the NC_STARTUP_ARGS or NC_STARTUP_ENV as an array that ends in NULL. One free() releases it all. */
char **nc_startup_strings(int *count, int what);

/* Returns 0 or minus an error. */
int64_t nc_write_all(int fd, const void *data, size_t size);

/* Blanks out a Markdown code fence around the script, so that lines keep their numbers. */
void nc_strip_fence(char *script, size_t size);

#endif
