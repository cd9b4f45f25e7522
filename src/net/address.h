/* Which addresses a script may be connected to. */
#ifndef NC_NET_ADDRESS_H
#define NC_NET_ADDRESS_H

#include <sys/socket.h>

#include "net/url.h"

/* Returns NULL for an address on the public internet. Otherwise it says what the address is, such as "loopback". */
const char *nc_address_objection(const struct sockaddr *address);
/* The same for every address that the host has now, or "unknown" if it has none. Whoever connects may get another. */
const char *nc_name_objection(const nc_url *url);
/* Fails, and says what would allow it. */
nacre_status nc_address_refuse(const nc_url *url, const char *objection, nacre_error *err);

#endif
