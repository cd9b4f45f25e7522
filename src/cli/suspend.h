/* --suspend, and the key and claims that Nacre keeps for its user. Each function reports its own failure. */
#ifndef NC_CLI_SUSPEND_H
#define NC_CLI_SUSPEND_H

#include "cli/options.h"

/* Finds out, before the run has any effect, whether it could be saved there. */
bool nc_suspend_prepare(const char *path);
/* Saves the suspended run to --suspend, or else over the file that it was resumed from, and says what waits. */
bool nc_suspend(const nc_options *options, const nacre_result *result);

/* Appends the key that signs saves. If there is none, `makes` says whether to make one. */
bool nc_suspend_key(nc_buf *out, bool makes);
/* Succeeds once for each id, whoever else is trying. */
bool nc_suspend_claim(nacre_str id);

/* Says which calls wait, given their JSON. */
void nc_suspend_list(nacre_str pending);

#endif
