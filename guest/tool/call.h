/* Calling a tool from a command. */
#ifndef NC_TOOL_CALL_H
#define NC_TOOL_CALL_H

#include "base/json.h"
#include "common/command.h"

/* Returns NULL if the text is not JSON. `problem` may be NULL. */
const nc_json *nc_tool_parse(nacre_str text, const char **problem);
/* Returns a member that is a string, or else "". */
const char *nc_tool_text(const nc_json *object, const char *key);

/* `what` is an NC_QUERY_*. Returns NULL if no such tool is granted. */
const nc_json *nc_tool_query(int what, const char *name);
/* Waits for the reply, which is followed by a NUL. */
nc_tool_code nc_tool_call(nacre_str *reply, const char *name, nacre_str arguments);

#endif
