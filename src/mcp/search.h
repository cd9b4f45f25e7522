/* Ranking tools against a few words. */
#ifndef NC_MCP_SEARCH_H
#define NC_MCP_SEARCH_H

#include "base/json.h"

typedef struct {
    const nc_json *tool;
    double score;
} nc_mcp_match;

/* `tools` is as nacre_sandbox_tools() gives it. Returns those that match, best first, or NULL if there is no memory. */
nc_mcp_match *nc_mcp_search(size_t *count, nc_arena *arena, const nc_json *tools, nacre_str query);

#endif
