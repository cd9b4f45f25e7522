/* A stored session, or a stored run that is suspended. */
#ifndef NC_SERVE_PARCEL_H
#define NC_SERVE_PARCEL_H

#include "mcp/tenant.h"

typedef struct {
    uint64_t outputs[NC_MCP_KEPT_OUTPUTS];
    nacre_str draft;
    nacre_str out, err; /* what a suspended run has written */
    nacre_str save;
    int64_t notice, draft_lost; /* what a suspended run has yet to tell; the first is as a session's `value` */
} nc_parcel;

void nc_parcel_format(nc_buf *out, const nc_parcel *parcel);
/* The parts point into `data`. */
nacre_status nc_parcel_parse(nc_parcel *out, nacre_str data, const char *store, const char *key, nacre_error *err);

#endif
