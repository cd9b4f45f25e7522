/* An HTTP/1.1 server on llhttp and epoll. One thread does all of its work, and never waits for a client. */
#ifndef NC_SERVE_HTTPD_H
#define NC_SERVE_HTTPD_H

#include "base/buf.h"

enum { NC_HTTP_STATUS_END = 600, NC_ADDRESS_MAX = 64 };

typedef struct nc_httpd nc_httpd;
typedef struct nc_connection nc_connection;

typedef struct {
    /* A request's head has come. Either respond, or call nc_connection_take_body(). */
    void (*on_head)(nc_connection *connection, void *user);
    /* The body is now the owner's. Respond, now or later. */
    void (*on_body)(void *owner, nc_buf body);
    /* The client has gone, or been refused here, before its response was complete. Forget the connection. */
    void (*on_gone)(void *owner);
    void *user;
    int64_t patience_ns; /* for a whole request to arrive, and for a response to be taken */
    size_t max_connections;
} nc_httpd_options;

/* `address` is PORT, on 127.0.0.1, or HOST:PORT. */
nacre_status nc_httpd_new(nc_httpd **out, const char *address, const nc_httpd_options *options, nacre_error *err);
void nc_httpd_free(nc_httpd *httpd); /* Accepts NULL. */
/* As in a URL, with the port that was chosen. */
const char *nc_httpd_address(const nc_httpd *httpd);
bool nc_httpd_is_loopback(const nc_httpd *httpd);

/* Writes what has been responded, waits a fraction of a second at most for something to happen, and deals with it. */
void nc_httpd_turn(nc_httpd *httpd);
/* Ends that wait. Any thread, or a signal handler, may call it. */
void nc_httpd_interrupt(nc_httpd *httpd);
/* From now on, each response closes its connection. */
void nc_httpd_wind_down(nc_httpd *httpd);
bool nc_httpd_has_unsent(const nc_httpd *httpd);

size_t nc_httpd_connection_count(const nc_httpd *httpd);
uint64_t nc_httpd_response_count(const nc_httpd *httpd, int status);

/* ---- Requests ---- */

/* The headers that are kept. A request that repeats one is refused. */
typedef enum {
    NC_HEADER_HOST,
    NC_HEADER_ORIGIN,
    NC_HEADER_AUTHORIZATION,
    NC_HEADER_CONTENT_TYPE,
    NC_HEADER_CONTENT_ENCODING,
    NC_HEADER_EXPECT,
    NC_HEADER_SESSION,
    NC_HEADER_VERSION,
    NC_HEADER_METHOD,
    NC_HEADER_NAME,
    NC_HEADER_COUNT
} nc_header;

/* These last until on_head returns. The pointer of an absent header is NULL. */
nacre_str nc_connection_method(const nc_connection *connection);
nacre_str nc_connection_path(const nc_connection *connection);
nacre_str nc_connection_header(const nc_connection *connection, nc_header header);
/* The address that the client connected to, as HOST:PORT. */
void nc_connection_local_address(char out[NC_ADDRESS_MAX], const nc_connection *connection);

/* Says whether this request was cheap to admit. Until one is, and after one is not, the connection is a stranger's, and
 * strangers together get only a short part of each turn. */
void nc_connection_vouch(nc_connection *connection, bool is_cheap);
/* Ends the connection after the coming response, whatever else has been sent on it. */
void nc_connection_end(nc_connection *connection);
/* Reads the body into this empty buffer. One past its ceiling gets a 413, and one that its heap refuses a 429. */
void nc_connection_take_body(nc_connection *connection, nc_buf empty, void *owner);

/* ---- Responses. Once one is complete, forget the connection. ---- */

/* Adds a header to the coming response. It must be printable ASCII. */
void nc_connection_add_header(nc_connection *connection, const char *format, ...) NC_PRINTF(2);
void nc_connection_respond(nc_connection *connection, int status, const char *content_type, nacre_str body);
/* Responds with a JSON-RPC error that has no id. */
void nc_connection_refuse(nc_connection *connection, int status, const char *why);
/* In place of those: sends each line as a server-sent event. */
void nc_connection_stream(nc_connection *connection, nacre_str lines, bool is_last);

#endif
