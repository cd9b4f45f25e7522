/* The listening socket, and the names of addresses. */
#ifndef NC_SERVE_LISTENER_H
#define NC_SERVE_LISTENER_H

#include "serve/httpd.h"

/* `address` is as for nc_httpd_new(). The socket does not block. */
nacre_status nc_listen(int *out, const char *address, nacre_error *err);
/* Writes the socket's own end as HOST:PORT, and returns whether that is a loopback address. */
bool nc_socket_name(char out[NC_ADDRESS_MAX], int fd);
/* Returns how many connections, up to `wanted`, leave descriptors for all else. Raises the limit if it may. */
size_t nc_make_room_for_connections(size_t wanted);

#endif
