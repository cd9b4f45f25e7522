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

/* Makes a sandbox that knows the configuration's tools, and has the rest of the configuration as its policy. The first
 * starts the MCP servers, and waits until each has listed its tools or failed. */
nacre_status nacre_host_sandbox_new(nacre_sandbox **out, nacre_host *host, nacre_error *err);

/* Between runs, gives a sandbox the tools that the MCP servers have now. It never waits, and is quick if nothing has
 * changed. `host` may be NULL. */
nacre_status nacre_host_sandbox_update(nacre_sandbox *sandbox, nacre_host *host, nacre_error *err);

/* For the event API; nacre_run() does this by itself. If the call is to one of the host's tools, takes it, to answer
 * it from another thread, and returns true. Otherwise the call is still yours. Never blocks. `host` may be NULL. */
bool nacre_host_dispatch(nacre_host *host, nacre_call *call);

/* Fails, with NACRE_ECONFIG, if a command tool's program is missing or cannot be run, or if an MCP server that has been
 * started is down. Starts nothing. */
nacre_status nacre_host_check(const nacre_host *host, nacre_error *err);

/* ---- The audit file ---- */

/* JSON Lines, in which each line has the hash of the one before. Threads and processes may share a file. */
typedef struct nacre_audit_file nacre_audit_file;

/* Opens it to append, making it with mode 0600 if need be. Fails if it does not end with a line of a chain. */
nacre_status nacre_audit_file_open(nacre_audit_file **out, nacre_str path, nacre_error *err);
void nacre_audit_file_close(nacre_audit_file *file); /* Accepts NULL. */
/* An `on_event` for nacre_sandbox_audit(), with the file as `user`. After one failure it always fails. */
bool nacre_audit_file_write(nacre_str json, void *file);
/* Gives that failure, if there has been one. */
nacre_status nacre_audit_file_status(nacre_audit_file *file, nacre_error *err);
/* Gives {"events": COUNT, "hash": OF_THE_LAST}, or NACRE_EINVAL with the first line that breaks the chain. */
nacre_status nacre_audit_file_verify(nacre_bytes *out, nacre_str path, nacre_error *err);

/* ---- The store of approvals ---- */

/* A file of NACRE_ALWAYS decisions, which processes may share. It is read at each use, so a revocation holds at once.
 */
typedef struct {
    size_t size;
    /* If empty, approvals.json in $NACRE_HOME, or else in $XDG_STATE_HOME/nacre or ~/.local/state/nacre. */
    nacre_str path;
    /* Whose tools the decisions are about, such as a configuration's path. Those of another owner do not apply. */
    nacre_str owner;
} nacre_approvals;

/* Answers the approval if a stored decision covers it. */
nacre_status nacre_approvals_recall(bool *answered, const nacre_approvals *store, nacre_approval *approval,
                                    nacre_error *err);
/* Like nacre_approval_answer(), but stores a NACRE_ALWAYS decision. If that fails, the call is rejected. */
nacre_status nacre_approvals_answer(const nacre_approvals *store, nacre_approval *approval,
                                    const nacre_decision *decision, nacre_error *err);
/* Gives a JSON array with {id, owner, decision} for each that has not expired, whatever its owner. */
nacre_status nacre_approvals_list(nacre_bytes *out, const nacre_approvals *store, nacre_error *err);
/* Gives NACRE_ENOTFOUND if no decision has the id. */
nacre_status nacre_approvals_revoke(const nacre_approvals *store, nacre_str id, nacre_error *err);

/* ---- Workspaces ---- */

/* Ties a sandbox's /workspace to revisions in a folder or in S3. Only the thread that may use the sandbox may use it.
 * These functions wait for the store, and so does a run when it first reads a file. */
typedef struct nacre_workspace nacre_workspace;

typedef struct {
    char id[65]; /* in hexadecimal; empty for none */
} nacre_revision;

/* Loads a revision, with its marks, into a sandbox whose /workspace has no files. One that was restored from a save
 * keeps its files, and goes on from the revision that they came from. `url` is a path or s3://BUCKET/PREFIX.
 * `settings` is empty, or a JSON object with any of "tenant", "revision", "publish", "lease", "lease_ms", "include",
 * "exclude", "gitignore", "keep", "max_entries" and "max_bytes". Gives NACRE_ELOCKED if another has the lease. */
nacre_status nacre_workspace_open(nacre_workspace **out, nacre_sandbox *sandbox, nacre_str url, nacre_str settings,
                                  nacre_error *err);

/* Publishes the files, if they or the marks have changed or `name` is not empty, and gives their revision. After
 * NACRE_ESTALE or NACRE_ELOCKED the current revision is untouched, and `out`, which may be NULL, is a named revision
 * that keeps the work. */
nacre_status nacre_workspace_commit(nacre_revision *out, nacre_workspace *workspace, nacre_str name, nacre_error *err);

/* For after each run: commits if the setting "publish" says so, which it never does for a cancelled or suspended run.
 * Its default, "manual", leaves that to the caller. */
nacre_status nacre_workspace_finish(nacre_revision *out, nacre_workspace *workspace, nacre_run_status run,
                                    nacre_error *err);

/* Gives up the lease, before or after the sandbox is freed. It and its forks can still read their files. Accepts NULL.
 */
void nacre_workspace_close(nacre_workspace *workspace);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
