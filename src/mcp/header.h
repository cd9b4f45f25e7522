/* Values of a request's body that streamable HTTP repeats in its headers. */
#ifndef NC_MCP_HEADER_H
#define NC_MCP_HEADER_H

#include "base/json.h"
#include "net/http.h"

/* Appends the value as it is if a header can carry that, or else as =?base64?…?=. */
void nc_mcp_header_encode(nc_buf *out, nacre_str value);
/* True if the header is there and stands for the value, in either form. */
bool nc_mcp_header_says(nacre_str header, nacre_str value);
bool nc_mcp_header_is_name(nacre_str text);

enum { NC_MCP_MOST_MIRRORS = 64 };

/* Checks the x-mcp-header annotations of a tool's input schema. Returns what is wrong, or NULL. */
const char *nc_mcp_check_mirrors(bool *has_any, const nc_json *schema);
/* Gives the Mcp-Param headers for a schema that has passed. Returns false if there is no memory. */
bool nc_mcp_mirror(nc_http_header out[NC_MCP_MOST_MIRRORS], size_t *count, nc_arena *arena, const nc_json *schema,
                   const nc_json *arguments);

#endif
