/* The program's commands. Each takes the words after its name and returns the exit status. */
#ifndef NC_CLI_H
#define NC_CLI_H

#include "cli/language.h"

enum { NC_EXIT_REFUSED = 1, NC_EXIT_LIMIT = 124, NC_EXIT_OWN_ERROR = 125, NC_EXIT_SIGNAL = 128 };

int nc_script_command(const nc_language *language, char **words);
int nc_resume_command(char **words);
int nc_serve_command(char **words);
int nc_token_command(char **words);
int nc_tools_command(char **words);
int nc_check_command(char **words);
int nc_approvals_command(char **words);
int nc_mcp_command(char **words);
int nc_secret_command(char **words);
int nc_agent_command(char **words);
int nc_onboard_command(char **words);
int nc_status_command(char **words);
int nc_gateway_command(char **words);
int nc_cron_command(char **words);
int nc_scripts_command(char **words);

/* Reads a secret's value, unseen at a terminal, and stores it. */
nacre_status nc_secret_ask(const char *name, nacre_error *err);
int nc_workspace_command(char **words);

#endif
