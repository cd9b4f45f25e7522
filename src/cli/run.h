/* One run, joined to this process's standard streams and signals. */
#ifndef NC_CLI_RUN_H
#define NC_CLI_RUN_H

#include "cli/language.h"
#include "cli/options.h"
#include "cli/resume.h"

/* `script` gives the language, code, name and arguments. Reports the result, and returns the exit status. */
int nc_run_attached(const nc_options *options, nacre_run_options script, bool is_interactive);
/* The same for the run that is suspended in the sandbox. */
int nc_run_resumed(const nc_options *options, const nc_resumption *resumption);

/* Reads commands from the terminal and runs each in the one sandbox. */
int nc_interact(const nc_options *options, const nc_language *language);

#endif
