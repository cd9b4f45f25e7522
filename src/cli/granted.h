/* What a sandbox says of its tools, parsed. */
#ifndef NC_CLI_GRANTED_H
#define NC_CLI_GRANTED_H

#include "base/document.h"

/* Reads nacre_sandbox_tools() into the arena. */
nacre_status nc_granted_tools(nc_document *out, nc_arena *arena, nacre_sandbox *sandbox, nacre_error *err);

/* Returns a member that is a string or a number, or else "". */
nacre_str nc_member_text(const nc_json *object, const char *key);

#endif
