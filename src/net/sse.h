/* Server-sent events, as the HTML standard reads them, from bytes that arrive in any pieces. */
#ifndef NC_NET_SSE_H
#define NC_NET_SSE_H

#include "base/buf.h"

typedef struct {
    nc_buf type, data;   /* of the event; `type` is empty if the stream gave none */
    nc_buf last_id;      /* as of the last blank line */
    int64_t retry_ms;    /* or -1 */
    nacre_status status; /* NACRE_ELIMIT once a line or an event is too large, or NACRE_ENOMEM; no event follows */
    nc_buf line, id;
    bool has_begun, follows_return, is_complete;
} nc_sse;

nc_sse nc_sse_make(size_t largest_event);
void nc_sse_dispose(nc_sse *sse);
/* Takes from `rest`. Returns true when an event is complete; it lasts until the next call. */
bool nc_sse_next(nc_sse *sse, nacre_str *rest);
/* For a new connection to the same stream: forgets all but `last_id` and `retry_ms`. */
void nc_sse_reconnect(nc_sse *sse);

#endif
