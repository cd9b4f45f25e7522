/* What nacre workspace can do. Each is given a workspace that has not been entered, and appends its output. */
#ifndef NC_CLI_WORKSPACE_ACTIONS_H
#define NC_CLI_WORKSPACE_ACTIONS_H

#include "workspace/workspace.h"

typedef struct {
    nacre_workspace *workspace;
    const char *operands[2]; /* after the URL; NULL if left out */
    const char *name, *drop;
    bool json;
    nc_buf out;
    bool has_found_damage;
} nc_workspace_task;

nacre_status nc_workspace_do_log(nc_workspace_task *task, nacre_error *err);
nacre_status nc_workspace_do_diff(nc_workspace_task *task, nacre_error *err);
nacre_status nc_workspace_do_verify(nc_workspace_task *task, nacre_error *err);
nacre_status nc_workspace_do_restore(nc_workspace_task *task, nacre_error *err);
nacre_status nc_workspace_do_import(nc_workspace_task *task, nacre_error *err);
nacre_status nc_workspace_do_export(nc_workspace_task *task, nacre_error *err);
nacre_status nc_workspace_do_gc(nc_workspace_task *task, nacre_error *err);

#endif
