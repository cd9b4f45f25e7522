/* Signed requests to S3, shared by s3.c and s3_request.c. */
#ifndef NC_WORKSPACE_S3_H
#define NC_WORKSPACE_S3_H

#include "base/arena.h"
#include "net/http.h"
#include "workspace/store.h"

typedef struct {
    nc_store store;
    nc_http_client client;
    nc_arena arena;
    const char *bucket_url; /* with no slash at its end */
    const char *prefix;     /* empty, or ends in a slash */
    const char *region, *key_id, *secret, *token;
    int attempts;
    _Atomic int64_t skew_ms; /* of the server's clock from ours, once it has complained */
} nc_s3;

typedef struct {
    const char *method;
    const char *key;   /* NULL for the bucket */
    const char *query; /* in canonical form, or NULL */
    nacre_str body;
    nc_http_header condition; /* if it has a name */
    size_t max_bytes;
    const atomic_bool *cancel;
    const nc_store *store; /* nc_s3_send() sets this and the next */
    bool was_repeated;     /* an attempt whose answer is unknown may have taken effect */
} nc_s3_request;

/* Tries again after failures that may pass. Any status from the server is NACRE_OK. Always dispose of `out`. */
nacre_status nc_s3_send(nc_http_response *out, nc_s3 *s3, nc_s3_request *request, nacre_error *err);
/* The server's time, or ours if it gave none. */
int64_t nc_s3_time_ms(const nc_http_response *response);
/* Appends text with all but unreserved characters, and perhaps slashes, percent-encoded. */
void nc_s3_escape(nc_buf *out, const char *text, bool keeps_slashes);
/* Gives the text of the next <tag>, and moves past it. Its pointer is NULL if there is none. */
nacre_str nc_s3_element(nacre_str *xml, const char *tag);
static inline bool nc_s3_code_is(const nc_http_response *response, const char *code) {
    nacre_str xml = nc_buf_str(&response->body);
    return response->body.ptr && nc_str_is(nc_s3_element(&xml, "Code"), code);
}

#endif
