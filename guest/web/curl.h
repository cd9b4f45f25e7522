#ifndef NC_WEB_CURL_H
#define NC_WEB_CURL_H

#include "tool/call.h"

/* curl's exit statuses. */
enum {
    NC_CURL_USAGE = 2,
    NC_CURL_BAD_URL = 3,
    NC_CURL_HTTP_ERROR = 22,
    NC_CURL_CANNOT_WRITE = 23,
    NC_CURL_CANNOT_READ = 26,
    NC_CURL_TIMEOUT = 28
};

typedef struct {
    const char *method, *user;
    NC_LIST(const char *) headers;  /* as given to -H */
    NC_LIST(const char *) defaults; /* sent unless -H names them */
    nc_buffer body;
    bool has_body, has_form, is_upload, is_head, moves_data_to_query, follows;
    int64_t timeout_ms;
} nc_curl_request;

typedef enum { NC_DATA_LINES, NC_DATA_BINARY, NC_DATA_RAW, NC_DATA_ENCODED, NC_DATA_JSON } nc_curl_data;

/* These exit on a mistake. */
nc_span nc_curl_read(const char *path);
void nc_curl_add_data(nc_curl_request *request, nc_curl_data kind, const char *value);
void nc_curl_add_field(nc_curl_request *request, const char *value, bool is_literal);
/* Returns the arguments of http.request. */
nacre_str nc_curl_arguments(const nc_curl_request *request, const char *url);

typedef struct {
    const nc_json *reply; /* NULL after a failure */
    int status, exit_code;
    nacre_str body;
    const char *url;
    double seconds;
} nc_curl_response;

/* The status line and headers, each line after `prefix`. */
void nc_curl_write_head(nc_writer *out, const nc_curl_response *response, const char *prefix);
void nc_curl_write_out(const char *format, const nc_curl_response *response);

#endif
