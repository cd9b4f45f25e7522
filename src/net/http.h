/* One HTTP exchange, bounded in size and time. It follows no redirect, keeps no cookie, reads no proxy variable, always
 * verifies TLS, and never sends a POST or PATCH twice. */
#ifndef NC_NET_HTTP_H
#define NC_NET_HTTP_H

#include <stdatomic.h>

#include "base/error.h"
#include "net/url.h"

enum { NC_HTTP_IDLE_SESSIONS = 8 };

/* Zeroed, it is ready, and reaches only public addresses. Set it up before its first use; then any thread may use it.
 * It keeps connections for reuse, and works on in the child of a fork(). */
typedef struct {
    bool reaches_anywhere;          /* for addresses that the user configured, never for a script's */
    const nc_host_pattern *allowed; /* these may have any address */
    size_t allowed_count;
    const char *proxy, *ca_file; /* or NULL */
    _Atomic(struct nc_http_session *) idle[NC_HTTP_IDLE_SESSIONS];
} nc_http_client;

typedef struct {
    nacre_str name, value;
} nc_http_header;

/* Zeroed, it is empty. */
typedef struct {
    int status;
    bool was_sent; /* after a failure: the server may have acted on the request */
    nc_buf head;   /* see nc_http_next_header() */
    nc_buf body;   /* decompressed */
} nc_http_response;

typedef struct {
    const char *method;
    const nc_url *url;
    const nc_http_header *headers;
    size_t header_count;
    nacre_str body;
    int64_t deadline;    /* as nc_now() */
    size_t max_bytes;    /* of the response's body */
    bool keeps_encoding; /* neither ask for compression nor undo it */
    /* If set, is called whenever the body has grown, and may take from it. Returning false ends the exchange well. */
    bool (*on_data)(nc_http_response *response, void *user);
    /* If set, is asked every few milliseconds. */
    bool (*is_cancelled)(void *user);
    void *user;
} nc_http_request;

/* Any status from the server is NACRE_OK. Past the deadline or `max_bytes` it gives NACRE_ELIMIT, and after a cancel
 * NACRE_ESTATE. Dispose of the response in every case. Call it with SIGPIPE blocked or ignored. */
nacre_status nc_http_send(nc_http_response *out, nc_http_client *client, const nc_http_request *request,
                          nacre_error *err);
/* Fails in that way if the request is cancelled or late. */
nacre_status nc_request_check(const nc_http_request *request, nacre_error *err);
void nc_http_response_dispose(nc_http_response *response);
void nc_http_client_dispose(nc_http_client *client);

/* Steps through the headers, from `*at` = 0. Names are in lower case, and both parts are followed by a NUL. */
bool nc_http_next_header(nc_http_header *out, const nc_http_response *response, size_t *at);
/* The first value of a header that is named in lower case. Its pointer is NULL if there is none. */
nacre_str nc_http_header_value(const nc_http_response *response, const char *name);
static inline nacre_str nc_http_reason(const nc_http_response *response) { return nacre_cstr(response->head.ptr); }

#endif
