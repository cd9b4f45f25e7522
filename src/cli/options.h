/* The options that the commands share. */
#ifndef NC_CLI_OPTIONS_H
#define NC_CLI_OPTIONS_H

#include <limits.h>

#include "base/buf.h"
#include "cli/workspace_flags.h"
#include "nacre_host.h"
#include "workspace/checkout.h"

typedef struct {
    const char *command;
    const char *code_option; /* the option that gives a script, which ends the options; or NULL */
    const char *help;        /* what --help says before the options */
    bool resumes;
    bool serves; /* it runs the scripts that its clients send */
} nc_usage;

typedef struct {
    const char *url; /* or NULL */
    nc_workspace_flags flags;
    nacre_workspace *handle;
} nc_workspace_option;

typedef struct {
    bool json, help, capture_content;
    const char *config, *audit, *trace_id, *suspend;
    char owner[PATH_MAX]; /* of stored approvals: the configuration's real path, if it has one */
    char **operands;      /* ends with NULL */
    bool has_code;        /* the first operand is the value of `code_option` */
    struct nc_setting *settings;
    size_t setting_count;
    nacre_host *host;
    nacre_sandbox *sandbox;
    nacre_audit_file *audit_file; /* for commands that run scripts */
    nc_workspace_option *workspace;
} nc_options;

/* Reads the options, makes the sandbox that they describe, calls `command` and frees it all. Handles --help and
 * every mistake by itself. Returns the exit status. */
int nc_options_run(const nc_usage *usage, char **words, int (*command)(const nc_options *options, const void *context),
                   const void *context);

/* Makes another such sandbox, with budgets and marks of its own, and no audit. Free it whether or not this fails. */
nacre_status nc_options_new_sandbox(nacre_sandbox **out, const nc_options *options, nacre_error *err);

/* Opens the --workspace, if there is one. That comes after a save is loaded. Returns the exit status. */
int nc_options_open_workspace(const nc_options *options);
/* The same for a server. Gives NULL if there is none. */
int nc_options_open_checkouts(nc_checkouts **out, const nc_options *options);

/* Returns the pattern of an --allow, counted from 0, or NULL past the last. */
const char *nc_options_allowed(const nc_options *options, size_t index);
/* The same for the id of an --approve or a --reject. */
const char *nc_options_decided(bool *approves, const nc_options *options, size_t index);

#endif
