/* The heads of requests and responses, for http.c. */
#ifndef NC_NET_HEAD_H
#define NC_NET_HEAD_H

#include "base/arena.h"
#include "net/curl.h"
#include "net/http.h"

enum { NC_HTTP_HEAD_MAX = 1 << 18 };

/* Gives the request's headers as libcurl takes them. One that could end its own line is an error. */
nacre_status nc_head_write(nc_curl_list **out, nc_arena *arena, const nc_http_request *request, nacre_error *err);
/* A status line starts the head anew. */
void nc_head_read_line(nc_http_response *response, nacre_str line);

#endif
