/* The tool exec.run, and the "exec" section of a configuration. */
#ifndef NC_EXEC_TOOL_H
#define NC_EXEC_TOOL_H

#include "exec/exec.h"
#include "tools/host.h"

typedef struct nc_exec_tool {
    nc_exec_settings settings;
    int64_t concurrency; /* each call holds a copy of the files, so the others wait without one */
    _Atomic int64_t running;
} nc_exec_tool;

/* settings.c. `section` may be NULL. */
nacre_status nc_exec_tool_load(nc_exec_tool *out, nacre_host *host, const nc_json *section, nacre_error *err);
/* Fails if the configuration has the section, and the provider's program is missing. */
nacre_status nc_exec_tool_check(const nacre_host *host, nacre_error *err);
/* Makes NAME=VALUE of each member, or gives the member that cannot be a variable. The list is NULL without memory. */
const nc_json_member *nc_exec_variables(const char ***out, nc_arena *arena, const nc_json *object);

/* files.c. A sandbox's /workspace, as a call took it and gives it back. */
typedef struct {
    nc_exec_tree files;
    nc_exec_quota most;
    bool is_read_only;
    bool may_be_torn; /* the host failed while the changes were being applied */
} nc_exec_copy;

nacre_status nc_exec_take(nc_exec_copy *out, nacre_call *call, nacre_error *err);
/* Applies all of the changes or none. It fails if a script has changed one of those paths since the copy was taken. */
nacre_status nc_exec_give_back(nacre_call *call, nc_exec_copy *copy, const nc_exec_tree *changes, nacre_error *err);

#endif
