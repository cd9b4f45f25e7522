/* The calls that were pending when nacre resume began. */
#ifndef NC_CLI_RESUME_H
#define NC_CLI_RESUME_H

#include "cli/options.h"

typedef struct nc_resumption nc_resumption;

/* Both accept NULL, for a run that was not resumed. The second answers if --approve or --reject names the call. */
bool nc_resumption_has(const nc_resumption *resumption, uint64_t id);
bool nc_resumption_answer(const nc_resumption *resumption, const nc_options *options, nacre_approval *approval);

#endif
