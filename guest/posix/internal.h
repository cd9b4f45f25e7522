/* Shared by the files of this folder. */
#ifndef NC_POSIX_INTERNAL_H
#define NC_POSIX_INTERNAL_H

#include "posix/posix.h"

#define NC_CALL(...) ((int)nc_posix_result(nc_sys(__VA_ARGS__)))
#define NC_SECOND 1000000000LL

static inline int nc_posix_fail(int error) {
    errno = error;
    return -1;
}

/* Returns a path that still names the descriptor's file, or NULL with errno set. */
const char *nc_descriptor_path(int fd);

#endif
