/* The one way out of a confined program that has no network: an HTTP proxy that reaches only what scripts may.
 *
 * The program's namespace has a loopback of its own. Its launcher listens there, and hands that socket to us over a
 * Unix one. */
#ifndef NC_AGENT_PROXY_H
#define NC_AGENT_PROXY_H

#include "agent/link/link.h"

#define NC_PROXY_URL "http://127.0.0.1:3128"
/* python3 -I -c NC_PROXY_LAUNCHER PATH PROGRAM ARGUMENT... */
#define NC_PROXY_LAUNCHER                                                        \
    "import array, os, socket, sys\n"                                            \
    "port, door = socket.socket(), socket.socket(socket.AF_UNIX)\n"              \
    "port.bind(('127.0.0.1', 3128)); port.listen(); door.connect(sys.argv[1])\n" \
    "fds = array.array('i', [port.fileno()])\n"                                  \
    "door.sendmsg([b'.'], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, fds)])\n"      \
    "os.execv('/bin/sh', ['sh', '-c', 'exec \"$@\"', 'sh', *sys.argv[2:]])\n"

typedef struct nc_proxy nc_proxy;

/* Of the rules it reads `allowed`. Close the proxy whether or not this fails. */
nacre_status nc_proxy_open(nc_proxy **out, const nc_http_client *rules, nacre_error *err);
/* The Unix socket, which the program must be shown. */
const char *nc_proxy_path(const nc_proxy *proxy);
/* Takes what has come, without waiting. Call it often while the program runs. */
void nc_proxy_attend(nc_proxy *proxy);
/* Ends every connection. If one was refused its address, it says so in `refusal`, which may be NULL. */
void nc_proxy_close(nc_proxy *proxy, nacre_error *refusal);

#endif
