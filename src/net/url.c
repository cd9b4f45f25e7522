#include "net/url.h"

#include <arpa/inet.h>
#include <strings.h>

#include "base/error.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* The length of the start of `text` whose bytes are all in `set`, or all outside it. */
static size_t span(nacre_str text, const char *set, bool is_inside) {
    size_t len = 0;
    while (len < text.len && (text.ptr[len] && strchr(set, text.ptr[len])) == is_inside) len++;
    return len;
}

static nacre_str take(nacre_str *text, size_t len) {
    nacre_str taken = {text->ptr, len};
    *text = nc_str_from(*text, len);
    return taken;
}

static bool is_ipv6(const char *bracketed, size_t len) {
    char bare[NC_HOST_MAX] = {0};
    struct in6_addr address;
    if (len < 2 || bracketed[len - 1] != ']') return false;
    memcpy(bare, bracketed + 1, len - 2);
    return strlen(bare) == len - 2 && inet_pton(AF_INET6, bare, &address) == 1;
}

/* Leaves the port alone if there is none. */
static bool parse_authority(char host[NC_HOST_MAX], unsigned *port, nacre_str text) {
    bool is_bracketed = nc_str_starts(text, NC_LIT("["));
    size_t len = is_bracketed ? NC_MIN(span(text, "]", false) + 1, text.len) : span(text, LETTERS DIGITS "-._", true);
    if (len == 0 || len >= NC_HOST_MAX || (is_bracketed && !is_ipv6(text.ptr, len))) return false;
    for (size_t i = 0; i < len; i++)
        host[i] = (char)(text.ptr[i] | (text.ptr[i] >= 'A' && text.ptr[i] <= 'Z' ? 0x20 : 0));
    host[len] = 0;
    if (len == text.len) return true;
    nacre_str digits = nc_str_from(text, len + 1);
    if (text.ptr[len] != ':' || digits.len > 5 || span(digits, DIGITS, true) < digits.len) return false;
    *port = 0;
    for (size_t i = 0; i < digits.len; i++) *port = *port * 10 + (unsigned)(digits.ptr[i] - '0');
    return *port >= 1 && *port <= 65535;
}

static void add_escaped(nc_buf *out, nacre_str text) {
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (byte > '~' || strchr(" \"<>\\`{}", byte))
            nc_buf_addf(out, "%%%02X", byte);
        else
            nc_buf_addc(out, (char)byte);
    }
}

static void drop_last_segment(nc_url *url) {
    const char *path = nc_buf_str(&url->text).ptr + url->path_at, *slash = strrchr(path, '/');
    if (slash) nc_buf_truncate(&url->text, url->path_at + (size_t)(slash - path));
}

/* Appends a slash and each of the segments. */
static void add_segments(nc_url *url, nacre_str segments) {
    for (nacre_str segment; url->text.status == NACRE_OK && nc_str_split(&segment, &segments, '/');) {
        bool is_dots = nc_str_is(segment, ".") || nc_str_is(segment, "..");
        if (nc_str_is(segment, "..")) drop_last_segment(url);
        if (!is_dots || !segments.ptr) nc_buf_addc(&url->text, '/');
        if (!is_dots) add_escaped(&url->text, segment);
    }
}

/* `rest` begins after the two slashes. */
static nacre_status take_origin(nc_url *url, nacre_str *rest, nacre_error *err) {
    nacre_str authority = take(rest, span(*rest, "/?", false));
    unsigned usual_port = url->port = url->is_secure ? 443 : 80;
    if (nc_str_has(authority, '@'))
        return nc_fail(err, NACRE_EINVAL, "a URL cannot hold a user name or password; use a header");
    if (!parse_authority(url->host, &url->port, authority))
        return nc_fail(err, NACRE_EINVAL, "\"%.*s\" is not a host and port; write a name in ASCII", NC_FMT(authority));
    nc_buf_addf(&url->text, "%s://%s", url->is_secure ? "https" : "http", url->host);
    if (url->port != usual_port) nc_buf_addf(&url->text, ":%u", url->port);
    url->path_at = url->text.len;
    return NACRE_OK;
}

/* Gives as much of the base as the reference keeps. */
static void inherit(nc_url *url, const nc_url *base, nacre_str reference) {
    nc_buf text = url->text;
    *url = *base;
    url->text = text;
    nacre_str kept = nc_buf_str(&base->text);
    if (reference.len) kept.len = reference.ptr[0] == '/' ? base->path_at : span(kept, "?", false);
    nc_buf_add(&url->text, kept);
    if (url->text.status == NACRE_OK && reference.len && reference.ptr[0] != '?') drop_last_segment(url);
}

static nacre_status take_start(nc_url *url, nacre_str *rest, const nc_url *base, nacre_error *err) {
    size_t scheme = span(*rest, LETTERS DIGITS "+-.", true);
    if (base && (scheme == 0 || scheme == rest->len || rest->ptr[scheme] != ':')) {
        url->is_secure = base->is_secure;
        if (!nc_str_starts(*rest, NC_LIT("//"))) return inherit(url, base, *rest), NACRE_OK;
        take(rest, 2);
        return take_origin(url, rest, err);
    }
    url->is_secure = rest->len >= 8 && strncasecmp(rest->ptr, "https://", 8) == 0;
    if (!url->is_secure && (rest->len < 7 || strncasecmp(rest->ptr, "http://", 7) != 0))
        return nc_fail(err, NACRE_EINVAL, "\"%.*s\" does not begin with http:// or https://", NC_FMT(*rest));
    take(rest, 7 + url->is_secure);
    return take_origin(url, rest, err);
}

nacre_status nc_url_parse(nc_url *out, nacre_str text, const nc_url *base, nacre_error *err) {
    *out = (nc_url){nc_buf_make(NULL, NC_URL_MAX)};
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.ptr[i] < ' ')
            return nc_fail(err, NACRE_EINVAL, "a URL cannot hold a control character");
    text.len = span(text, "#", false);
    nacre_status status = take_start(out, &text, base, err);
    if (status != NACRE_OK) return status;
    nacre_str path = take(&text, span(text, "?", false));
    if (path.len) add_segments(out, nc_str_from(path, path.ptr[0] == '/'));
    if (out->text.len == out->path_at) nc_buf_addc(&out->text, '/');
    add_escaped(&out->text, text);
    if (out->text.status == NACRE_ELIMIT) return nc_fail(err, NACRE_EINVAL, "the URL is longer than 64 KiB");
    return out->text.status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

bool nc_host_pattern_parse(nc_host_pattern *out, nacre_str text) {
    *out = (nc_host_pattern){.is_wildcard = nc_str_starts(text, NC_LIT("*."))};
    return parse_authority(out->host, &out->port, nc_str_from(text, out->is_wildcard ? 2 : 0));
}

static bool host_matches(const char *host, const nc_host_pattern *pattern) {
    if (!pattern->is_wildcard) return strcmp(host, pattern->host) == 0;
    size_t len = strlen(host), suffix = strlen(pattern->host);
    return len > suffix + 1 && host[len - suffix - 1] == '.' && strcmp(host + len - suffix, pattern->host) == 0;
}

bool nc_url_matches(const nc_url *url, const nc_host_pattern *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (host_matches(url->host, &patterns[i]) && (!patterns[i].port || patterns[i].port == url->port)) return true;
    return false;
}
