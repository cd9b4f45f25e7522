/* Workspaces for a server's runs, which come and go side by side. A run checks the current revision out, and hands the
 * workspace back when it ends. Between a session's runs its sandbox holds only a draft: the changes that have not been
 * published. Any thread may use the pool, and all these functions may wait for the store. */
#ifndef NC_WORKSPACE_CHECKOUT_H
#define NC_WORKSPACE_CHECKOUT_H

#include "nacre_host.h"
#include "workspace/store.h"

/* Keeps open the workspaces that were used last, so that a run usually begins with one read of the index. */
typedef struct nc_checkouts nc_checkouts;

/* As for nacre_workspace_open(), with a sandbox like those that will use it. Touches nothing in the store. */
nacre_status nc_checkouts_new(nc_checkouts **out, nacre_sandbox *like, nacre_str url, nacre_str settings,
                              nacre_error *err);
/* From a few seconds on, requests to a server fail, so that one that is silent cannot hold up the end. */
void nc_checkouts_hurry(nc_checkouts *pool);
/* Free the sandboxes first. Accepts NULL. */
void nc_checkouts_free(nc_checkouts *pool);
nc_store *nc_checkouts_store(const nc_checkouts *pool);
int64_t nc_checkouts_lease_ms(const nc_checkouts *pool);
bool nc_checkouts_publish(const nc_checkouts *pool);
/* Closes those that have been idle since before that time. */
void nc_checkouts_trim(nc_checkouts *pool, int64_t before);

/* Gives the sandbox the tenant's revision and its marks, with the draft on top. If another has published over a part of
 * the draft, all of it is dropped, and `*is_draft_lost` is set. `draft` is empty for a new sandbox, and is not trusted.
 * Hand the workspace back even after a failure. */
nacre_status nc_checkout(nacre_workspace **out, bool *is_draft_lost, nc_checkouts *pool, nacre_str tenant,
                         nacre_sandbox *sandbox, nacre_str draft, nacre_error *err);
/* In place of that, for a sandbox that has all its files from the save of a suspended run. */
nacre_status nc_checkout_again(nacre_workspace **out, nc_checkouts *pool, nacre_str tenant, nacre_sandbox *sandbox,
                               nacre_error *err);
/* Whether a script has failed to read one of its files since the checkout. */
bool nc_checkout_has_misread(const nacre_workspace *workspace);
/* Empties the files that the next checkout will fill again, and appends what that needs to know of the rest. Without
 * `keeps_changes`, the draft is empty. */
nacre_status nc_checkout_strip(nc_buf *draft, nacre_workspace *workspace, bool keeps_changes, nacre_error *err);
/* Strip or free its sandbox first. Accepts a NULL workspace. */
void nc_checkout_hand_back(nc_checkouts *pool, nacre_workspace *workspace);

#endif
