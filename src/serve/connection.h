/* What the HTTP server's files share. */
#ifndef NC_SERVE_CONNECTION_H
#define NC_SERVE_CONNECTION_H

#include <llhttp.h>

#include "base/clock.h"
#include "serve/httpd.h"

enum { NC_READ_SIZE = 1 << 16 };

typedef enum {
    NC_AWAITING, /* between requests */
    NC_IN_HEAD,
    NC_IN_BODY,
    NC_WORKING,   /* the owner has the request */
    NC_RESPONDED, /* some of the response may still be unsent */
    NC_LINGERING, /* reading and dropping, so that a reset does not destroy the response */
    NC_CLOSED
} nc_phase;

struct nc_connection {
    nc_httpd *httpd;
    nc_connection *older, *newer; /* by when they began to wait for a request */
    nc_connection *next_touched;
    nc_connection *ahead, *behind; /* in the line, while `is_in_line` */
    int fd;
    uint32_t events; /* that epoll watches for */
    nc_phase phase;
    int64_t deadline;
    bool is_in_line, is_vouched_for;
    bool is_touched, was_admitted, must_close, is_streaming;

    llhttp_t parser;
    nc_buf unparsed; /* requests that were sent ahead */
    nc_buf head;     /* the target, and the names and values of headers */
    size_t target_len, mark;
    nc_header reading; /* NC_HEADER_COUNT for one that is not kept */
    struct {
        uint32_t at, len; /* `at` is 0 if it is absent */
    } headers[NC_HEADER_COUNT];
    bool has_pending_body;
    nc_buf body;
    void *owner;

    nc_buf added_headers, out;
    size_t sent;
};

struct nc_httpd {
    nc_httpd_options options;
    int epoll, listener, bell;
    char address[NC_ADDRESS_MAX], date[32];
    bool is_loopback, is_winding_down, is_deaf;
    int64_t now, next_tick;
    nc_connection *oldest, *newest, *touched, *closed;
    nc_connection *first_in_line, *last_in_line; /* strangers whose input waits for a later turn */
    int64_t strangers_ns;                        /* spent on them in this turn */
    size_t connection_count;
    uint64_t responses[NC_HTTP_STATUS_END];
    char input[NC_READ_SIZE];
};

/* httpd.c. Has the connection looked at before the server next waits. */
void nc_connection_touch(nc_connection *connection);
/* Refuses a request that cannot be read to its end. */
void nc_connection_give_up(nc_connection *connection, int status, const char *why);

/* request.c. The first readies the connection for a request. The second takes from `input` up to a request's end. */
void nc_request_reset(nc_connection *connection);
void nc_request_parse(nc_connection *connection, nacre_str *input);

/* response.c. Keeps a quiet stream from being taken for dead. */
void nc_response_keep_alive(nc_connection *connection);

#endif
