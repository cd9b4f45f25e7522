/* The options that change a sandbox. Each reads its value as the command line writes it. */
#ifndef NC_CLI_SETTINGS_H
#define NC_CLI_SETTINGS_H

#include "nacre_host.h"

typedef nacre_status nc_setting_fn(nacre_sandbox *sandbox, const char *value, nacre_error *err);

nc_setting_fn nc_set_grant, nc_set_mount, nc_set_limit, nc_set_env;
/* Fails if the value of a --mount would expose a secret, or the stored approvals. */
nacre_status nc_check_mount(const nacre_host *host, const char *value, nacre_error *err);

#endif
