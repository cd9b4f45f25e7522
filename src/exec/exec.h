/* Running a native program on a provider, with a copy of some files. It needs no sandbox: the tool exec.run is one
 * caller, and the host's own confined helpers can be others. */
#ifndef NC_EXEC_EXEC_H
#define NC_EXEC_EXEC_H

#include "base/buf.h"
#include "exec/tree.h"
#include "tools/workers.h"

typedef struct nc_exec_provider nc_exec_provider;
extern const nc_exec_provider nc_exec_bubblewrap, nc_exec_docker, nc_exec_podman, nc_exec_local, nc_exec_daytona,
    nc_exec_modal;

/* Lists end with NULL, and may be NULL. A number may be NACRE_UNLIMITED. */
typedef struct {
    const nc_exec_provider *provider;
    const char *program; /* bwrap, docker, podman or python3, if that in PATH will not do */
    const char *image, *user;
    const char **paths; /* absolute: more of the host's files to show, read-only */
    const char **env;   /* NAME=VALUE */
    bool network, read_only;
    int64_t timeout_ms, output_bytes, memory_mb, processes, cpus;
} nc_exec_settings;

/* Bubblewrap, with no network. */
nc_exec_settings nc_exec_defaults(void);

typedef struct {
    const char **argv, **env;
    const char *cwd; /* a folder of `files`, or NULL */
    nacre_str input;
    const nc_exec_tree *files; /* sorted */
    nc_exec_quota most;        /* of the files, during and after */
    nc_worker *worker;         /* may be NULL */
    bool (*is_cancelled)(void *user);
    void *user;
} nc_exec_request;

typedef struct {
    int exit_code; /* 128 + the number of a signal that ended it; 127 if there is no such program */
    nc_buf output[2];
    nc_exec_tree changes; /* in the order of nc_exec_folder_compare() */
} nc_exec_result;

/* Blocks until the program and all that it started have ended, and everything is cleaned up. The calling thread must
 * have every signal blocked. Dispose of the result even after a failure, when it has the output so far. */
nacre_status nc_exec_run(nc_exec_result *out, const nc_exec_settings *settings, const nc_exec_request *request,
                         nacre_error *err);
void nc_exec_result_dispose(nc_exec_result *result);

/* Whether a shell can have a variable of this name. */
bool nc_exec_is_variable(nacre_str name);

#endif
