/* Starting a host program with nothing of this process but what it is given. */
#ifndef NC_TOOLS_PROGRAM_H
#define NC_TOOLS_PROGRAM_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    const char **argv, **env; /* each ends with NULL */
    const char *folder;       /* absolute: where it runs, and where a relative argv[0] starts */
} nc_program;

/* Finds the file to run. A name without a slash is looked for in the program's own PATH. */
nacre_status nc_program_find(char path[PATH_MAX], const nc_program *program, nacre_error *err);

/* Starts it as the leader of a new session and process group, with `streams` as its only descriptors and every signal
 * at its default. It is killed if the calling thread ends. That thread must have every signal blocked. */
nacre_status nc_program_start(pid_t *out, const nc_program *program, const int streams[3], nacre_error *err);

#endif
