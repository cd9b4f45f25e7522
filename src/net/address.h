/* Which addresses a script may be connected to. */
#ifndef NC_NET_ADDRESS_H
#define NC_NET_ADDRESS_H

#include <sys/socket.h>

/* Returns NULL for an address on the public internet. Otherwise it says what the address is, such as "loopback". */
const char *nc_address_objection(const struct sockaddr *address);

#endif
