/* Ways for a secret to get out that the sandbox's own scrubbing cannot see. */
#ifndef NC_TOOLS_EXPOSURE_H
#define NC_TOOLS_EXPOSURE_H

#include "tools/host.h"

/* As nc_secrets_replace(), with the host's secrets: for text that is about to be cut, or sent elsewhere. */
bool nc_exposure_replace(nc_buf *out, const nacre_host *host, nacre_str text);

/* Fails if a mount of the folder would let scripts read a secret, or write their own approvals. */
nacre_status nc_exposure_check_mount(const nacre_host *host, const char *folder, bool is_writable, nacre_error *err);
/* The same for each of the configuration's mounts. */
nacre_status nc_exposure_check_config(nacre_host *host, nacre_error *err);

#endif
