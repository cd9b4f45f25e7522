/* Values of a request's body that streamable HTTP repeats in its headers. */
#ifndef NC_MCP_HEADER_H
#define NC_MCP_HEADER_H

#include "base/buf.h"

/* Appends the value as it is if a header can carry that, or else as =?base64?…?=. */
void nc_mcp_header_encode(nc_buf *out, nacre_str value);
/* True if the header is there and stands for the value, in either form. */
bool nc_mcp_header_says(nacre_str header, nacre_str value);

#endif
