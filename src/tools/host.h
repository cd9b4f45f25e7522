/* A loaded configuration. After loading, only its workers change. */
#ifndef NC_TOOLS_HOST_H
#define NC_TOOLS_HOST_H

#include "base/document.h"
#include "nacre_host.h"
#include "tools/program.h"
#include "tools/workers.h"

typedef struct {
    nacre_host *host;
    const nc_json *source; /* where the configuration defines it */
    nacre_tool definition; /* without a handler */
    nc_program program;
} nc_host_tool;

struct nacre_host {
    nc_arena arena;
    nc_document config;
    nacre_str policy; /* the configuration, with spaces in place of the sections that are read here */
    const char *folder;
    nc_host_tool *tools;
    size_t tool_count;
    nc_workers workers;
};

/* Fills in all of the host but its workers. */
nacre_status nc_config_load(nacre_host *host, const nacre_host_options *options, nacre_error *err);
/* Reads the "tools" section. */
nacre_status nc_config_load_tools(nacre_host *host, const nc_json *section, nacre_error *err);

#endif
