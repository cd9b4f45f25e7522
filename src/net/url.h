/* http and https URLs, read strictly and written anew, so that we and libcurl cannot see different hosts in one. */
#ifndef NC_NET_URL_H
#define NC_NET_URL_H

#include "base/buf.h"

enum { NC_URL_MAX = 1 << 16, NC_HOST_MAX = 256 };

typedef struct {
    nc_buf text;            /* printable ASCII, with no fragment, dot segment or default port */
    size_t path_at;         /* the length of the origin */
    char host[NC_HOST_MAX]; /* in lower case; an IPv6 address keeps its brackets */
    unsigned port;
    bool is_secure;
} nc_url;

/* `text` may be relative if there is a `base`. Dispose of the URL whether or not this fails. */
nacre_status nc_url_parse(nc_url *out, nacre_str text, const nc_url *base, nacre_error *err);
static inline void nc_url_dispose(nc_url *url) { nc_buf_dispose(&url->text); }
static inline nacre_str nc_url_origin(const nc_url *url) { return (nacre_str){url->text.ptr, url->path_at}; }

/* A pattern is HOST or *.HOST, for its subdomains, and may end in :PORT. */
typedef struct {
    char host[NC_HOST_MAX];
    unsigned port; /* 0 for any */
    bool is_wildcard;
} nc_host_pattern;

bool nc_host_pattern_parse(nc_host_pattern *out, nacre_str text);
bool nc_url_matches(const nc_url *url, const nc_host_pattern *patterns, size_t count);

#endif
