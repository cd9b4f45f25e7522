#ifndef NC_CLI_INCOMPLETE_H
#define NC_CLI_INCOMPLETE_H

#include "cli/language.h"

/* True if the code fails to parse only because it ends too soon. None of it is run. */
bool nc_code_is_incomplete(const nc_language *language, nacre_str code);

#endif
