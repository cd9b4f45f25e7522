/* The names that the server answers to, and the pages that may call it. They keep out a web page whose own name has
 * been pointed at this address. */
#ifndef NC_SERVE_SITE_H
#define NC_SERVE_SITE_H

#include "net/url.h"
#include "serve/httpd.h"

typedef struct {
    nc_host_pattern *hosts;
    size_t host_count;
    nc_buf origins; /* a line each */
} nc_site;

/* Each list ends in NULL. Dispose of the site whether or not this fails. */
nacre_status nc_site_init(nc_site *site, const char *const *hosts, const char *const *origins, nacre_error *err);
void nc_site_dispose(nc_site *site);

/* Returns false once it has refused the request. For a listed origin, it lets the page read the response. */
bool nc_site_admits(const nc_site *site, nc_connection *connection);

#endif
