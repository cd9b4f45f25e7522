/* HTTP/1.1 to the addresses that the user configured: the model's and Telegram's. The gateway holds such a connection
 * all day, and libcurl with the thirty libraries that it loads would be most of its memory. So this uses the system's
 * OpenSSL alone, and leaves to libcurl a proxy, and https where there is no OpenSSL. No script's request comes here. */
#ifndef NC_AGENT_LINK_H
#define NC_AGENT_LINK_H

#include <poll.h>

#include "base/arena.h"
#include "net/http.h"

typedef struct {
    int fd;
    void *tls;   /* or NULL */
    bool is_cut; /* a read found it ended by a reset, a fault, or without TLS's own goodbye */
} nc_channel;

typedef struct nc_idle_channel nc_idle_channel;

/* Zeroed, it is ready. It is for one thread, but a request's callbacks may make another request. */
typedef struct {
    nc_http_client fallback;
    const char *proxy; /* for hosts other than this machine; or NULL */
    nc_idle_channel *idle;
} nc_link;

/* As nc_http_send(), without compression. It is not for HEAD. */
nacre_status nc_link_send(nc_http_response *out, nc_link *link, const nc_http_request *request, nacre_error *err);
void nc_link_dispose(nc_link *link);

/* The rest take from a request only its URL, its deadline and `is_cancelled`, and fail as nc_http_send() does. */

/* dial.c. Any thread. */

/* Waits until one is ready or, which also succeeds, until `enough`. */
nacre_status nc_await(struct pollfd *fds, size_t count, int64_t enough, const nc_http_request *request,
                      nacre_error *err);
/* Gives a socket that does not block. With `is_guarded`, only a public address is connected to. */
nacre_status nc_dial(int *out, const nc_http_request *request, bool is_guarded, nacre_error *err);

/* forward.c. Gives where a request to a proxy leads, and what to send there: nothing for CONNECT, and otherwise the
 * request, as the only one on its connection. `url` starts zeroed; dispose of it in every case. */
bool nc_forward_read(nc_url *url, nacre_str *onward, nc_arena *arena, nacre_str head);

/* channel.c */

bool nc_channel_has_tls(void);
/* Connects, and for https verifies the server. Close the channel only if this succeeds. */
nacre_status nc_channel_open(nc_channel *out, const nc_http_request *request, nacre_error *err);
void nc_channel_close(nc_channel *channel);
/* Leaves in `data` what the other end did not take before it closed. */
nacre_status nc_channel_write(nc_channel *channel, nacre_str *data, const nc_http_request *request, nacre_error *err);
/* `len` is the room, and then what was read: 0 once the connection has ended, well or not. */
nacre_status nc_channel_read(char *out, size_t *len, nc_channel *channel, const nc_http_request *request,
                             nacre_error *err);

#endif
