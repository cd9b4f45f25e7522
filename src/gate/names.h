/* Tool names, and the patterns that match them. */
#ifndef NC_GATE_NAMES_H
#define NC_GATE_NAMES_H

#include "base/error.h"

enum { NC_TOOL_NAME_MAX = 256 };

/* These give NACRE_ECONFIG, with the likely fix. */
nacre_status nc_name_check(nacre_str name, nacre_error *err);
nacre_status nc_pattern_check(nacre_str pattern, nacre_error *err);

/* Takes at most the product of their lengths. */
bool nc_pattern_matches(nacre_str pattern, nacre_str name);

#endif
