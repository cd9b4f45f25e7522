/* Nacre's host library: configuration files, and the tools that they define. Unlike libnacre, it starts processes.
 * The conventions of nacre.h hold here too. */
#ifndef NACRE_HOST_H
#define NACRE_HOST_H

#include "nacre.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A loaded configuration, and what serves its tools. Any number of sandboxes, on any threads, may share one.
 * It runs up to 64 programs at once; further calls wait their turn. */
typedef struct nacre_host nacre_host;

typedef struct {
    size_t size;
    /* The configuration file. Messages name it, and relative paths start at its folder, or else at the working one. */
    nacre_str config_file;
    /* The configuration as JSON text. If its pointer is NULL, `config_file` is read instead. */
    nacre_str config;
} nacre_host_options;

/* Reads the configuration and checks its "tools". Starts no thread and no process. `options` may be NULL. */
nacre_status nacre_host_new(nacre_host **out, const nacre_host_options *options, nacre_error *err);

/* Kills and reaps the programs that still run, and fails their calls. Free the host's sandboxes first. Accepts NULL. */
void nacre_host_free(nacre_host *host);

/* Makes a sandbox that knows the configuration's tools, and has the rest of the configuration as its policy. */
nacre_status nacre_host_sandbox_new(nacre_sandbox **out, nacre_host *host, nacre_error *err);

/* For the event API; nacre_run() does this by itself. If the call is to one of the host's tools, takes it, to answer
 * it from another thread, and returns true. Otherwise the call is still yours. Never blocks. `host` may be NULL. */
bool nacre_host_dispatch(nacre_host *host, nacre_call *call);

/* Fails, with NACRE_ECONFIG, if a command tool's program is missing or cannot be run. Starts nothing. */
nacre_status nacre_host_check(const nacre_host *host, nacre_error *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
