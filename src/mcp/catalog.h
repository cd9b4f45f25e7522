/* A server's tools at one time, under the names that scripts use. */
#ifndef NC_MCP_CATALOG_H
#define NC_MCP_CATALOG_H

#include "mcp/link.h"

typedef struct {
    nacre_str name;          /* the server's own */
    const nc_json *mirrored; /* its input schema, if that has arguments to repeat in headers */
} nc_mcp_origin;

typedef struct {
    atomic_size_t references;
    nc_arena arena;
    uint64_t version;        /* the same for the same tools */
    int64_t stale_at;        /* under the client's lock */
    atomic_bool is_reviewed; /* the tools that a sandbox refuses have been logged */
    size_t count;
    nacre_tool *tools;
    nc_mcp_origin *origins; /* of each */
    uint32_t *slots;        /* a hash table of indexes, counted from 1 */
    size_t slot_count;
} nc_mcp_catalog;

/* Asks for every page. Returns NULL if that fails. */
nc_mcp_catalog *nc_mcp_catalog_fetch(nc_mcp_link *link, const nc_mcp_exchange *limits, nacre_tool_fn handler,
                                     nacre_error *why);
void nc_mcp_catalog_release(nc_mcp_catalog *catalog); /* Accepts NULL. */
const nc_mcp_origin *nc_mcp_catalog_find(const nc_mcp_catalog *catalog, nacre_str name);

#endif
