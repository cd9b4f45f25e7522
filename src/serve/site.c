#include "serve/site.h"

#include "base/error.h"

static const char *const loopback_names[] = {"127.0.0.1", "localhost", "[::1]"};

static nacre_status add_origin(nc_site *site, const char *text, nacre_error *err) {
    nc_url url;
    bool is_origin = nc_url_parse(&url, nacre_cstr(text), NULL, NULL) == NACRE_OK && url.text.len == url.path_at + 1;
    if (is_origin) {
        nc_buf_add(&site->origins, nc_url_origin(&url));
        nc_buf_addc(&site->origins, '\n');
    }
    nc_url_dispose(&url);
    if (is_origin) return site->origins.status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
    return nc_fail(err, NACRE_ECONFIG, "\"%.100s\" is not an origin, such as https://app.example.com", text);
}

static nacre_status add_host(nc_site *site, size_t *capacity, const char *text, nacre_error *err) {
    if (!nc_reserve(NULL, (void *)&site->hosts, capacity, site->host_count + 1, sizeof *site->hosts))
        return nc_out_of_memory(err);
    if (nc_host_pattern_parse(&site->hosts[site->host_count++], nacre_cstr(text))) return NACRE_OK;
    return nc_fail(err, NACRE_ECONFIG, "\"%.100s\" is not a host, such as mcp.example.com or *.example.com", text);
}

nacre_status nc_site_init(nc_site *site, const char *const *hosts, const char *const *origins, nacre_error *err) {
    *site = (nc_site){.origins = nc_buf_make(NULL, SIZE_MAX)};
    size_t capacity = 0;
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(loopback_names); i++)
        status = add_host(site, &capacity, loopback_names[i], err);
    while (status == NACRE_OK && *hosts) status = add_host(site, &capacity, *hosts++, err);
    while (status == NACRE_OK && *origins) status = add_origin(site, *origins++, err);
    return status;
}

void nc_site_dispose(nc_site *site) {
    nc_free(NULL, site->hosts);
    nc_buf_dispose(&site->origins);
}

/* The address that was connected to is no name, so nobody can have pointed it here. */
static bool is_own(const nc_site *site, const nc_connection *connection, nacre_str header) {
    nc_host_pattern given, local;
    if (!nc_host_pattern_parse(&given, header) || given.is_wildcard) return false;
    nc_url url = {.port = given.port ? given.port : 80};
    memcpy(url.host, given.host, sizeof url.host);
    if (nc_url_matches(&url, site->hosts, site->host_count)) return true;
    char address[NC_ADDRESS_MAX];
    nc_connection_local_address(address, connection);
    return nc_host_pattern_parse(&local, nacre_cstr(address)) && strcmp(local.host, given.host) == 0;
}

static bool is_listed(const nc_site *site, nacre_str origin) {
    for (nacre_str rest = nc_buf_str(&site->origins), listed; nc_str_split(&listed, &rest, '\n');)
        if (listed.len && nc_str_eq(listed, origin)) return true;
    return false;
}

static bool is_same_origin(nacre_str origin, nacre_str host) {
    nacre_str scheme = nc_str_starts(origin, NC_LIT("https")) ? NC_LIT("https://") : NC_LIT("http://");
    return nc_str_starts(origin, scheme) && nc_str_eq(nc_str_from(origin, scheme.len), host);
}

static bool refuse(nc_connection *connection, int status, const char *why) {
    nc_connection_refuse(connection, status, why);
    return false;
}

bool nc_site_admits(const nc_site *site, nc_connection *connection) {
    nacre_str host = nc_connection_header(connection, NC_HEADER_HOST);
    nacre_str origin = nc_connection_header(connection, NC_HEADER_ORIGIN);
    if (!host.ptr) return refuse(connection, 400, "the request has no Host header");
    if (!is_own(site, connection, host))
        return refuse(connection, 403, "this server does not answer to that Host; its option --host adds a name");
    if (!origin.ptr || is_same_origin(origin, host)) return true;
    if (!is_listed(site, origin))
        return refuse(connection, 403, "this server takes no request from that Origin; its option --origin adds one");
    nc_connection_add_header(connection, "Access-Control-Allow-Origin: %.*s", (int)origin.len, origin.ptr);
    nc_connection_add_header(connection,
                             "Access-Control-Expose-Headers: Mcp-Session-Id, Retry-After, WWW-Authenticate");
    return true;
}
