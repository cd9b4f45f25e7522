#include "gate/location.h"

#include <arpa/inet.h>

enum { LONGEST_HOST = 253, LARGEST_PORT = 65535 };

typedef struct {
    size_t scheme;
    nacre_str host, path, query; /* the query runs from its ? or # to the end */
    uint32_t port;
} url;

/* Other schemes give the authority other meanings, or let the query override it. */
static const struct {
    const char *prefix;
    uint32_t port;
} schemes[] = {{"https://", 443}, {"http://", 80}, {"wss://", 443}, {"ws://", 80}, {"ftp://", 21}};

static char lower(char byte) { return byte >= 'A' && byte <= 'Z' ? (char)(byte | 0x20) : byte; }
static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
static bool is_one_of(char byte, const char *set) { return byte && strchr(set, byte); }

static bool same_but_for_case(nacre_str a, nacre_str b) {
    for (size_t i = 0; a.len == b.len && i < a.len; i++)
        if (lower(a.ptr[i]) != lower(b.ptr[i])) return false;
    return a.len == b.len;
}

static nacre_str before_any(nacre_str text, const char *set) {
    size_t len = 0;
    while (len < text.len && !is_one_of(text.ptr[len], set)) len++;
    return (nacre_str){text.ptr, len};
}

static bool is_control(int byte) { return (unsigned char)byte < ' ' || byte == 0x7F; }

/* Parsers drop, trim or stop at these. */
static bool has_hidden_text(nacre_str text) {
    if (text.len == 0 || text.len > NC_LOCATION_MAX || text.ptr[0] == ' ' || text.ptr[text.len - 1] == ' ') return true;
    for (size_t i = 0; i < text.len; i++)
        if (is_control(text.ptr[i])) return true;
    return false;
}

static bool read_address(void *out, int family, nacre_str text) {
    char copy[INET6_ADDRSTRLEN] = "";
    if (text.len >= sizeof copy || nc_str_has(text, 0)) return false;
    memcpy(copy, text.ptr, text.len);
    return inet_pton(family, copy, out) == 1;
}

static bool read_ipv6(struct in6_addr *out, nacre_str host) {
    return host.len > 2 && host.ptr[0] == '[' && host.ptr[host.len - 1] == ']' &&
           read_address(out, AF_INET6, (nacre_str){host.ptr + 1, host.len - 2}) && !IN6_IS_ADDR_V4MAPPED(out) &&
           !IN6_IS_ADDR_V4COMPAT(out);
}

static bool is_plain_host(nacre_str host) {
    struct in6_addr address;
    if (host.len == 0 || host.len > LONGEST_HOST) return false;
    if (host.ptr[0] == '[') return read_ipv6(&address, host);
    nacre_str label = host;
    for (nacre_str rest = host; nc_str_split(&label, &rest, '.');) {
        if (label.len == 0) return false;
        for (size_t i = 0; i < label.len; i++) {
            char byte = lower(label.ptr[i]);
            if (!(byte >= 'a' && byte <= 'z') && !is_digit(byte) && byte != '-' && byte != '_') return false;
        }
    }
    /* 127.1, 0x7f000001 and 0177.0.0.1 are addresses to some parsers. Only the usual spelling is clear. */
    size_t digits = 0;
    while (digits < label.len && is_digit(label.ptr[digits])) digits++;
    bool ends_in_number = digits == label.len || (digits == 1 && label.ptr[0] == '0' && lower(label.ptr[1]) == 'x');
    return !ends_in_number || read_address(&address, AF_INET, host);
}

static bool same_host(nacre_str a, nacre_str b) {
    struct in6_addr first, second;
    if (read_ipv6(&first, a) && read_ipv6(&second, b)) return IN6_ARE_ADDR_EQUAL(&first, &second);
    return same_but_for_case(a, b);
}

static bool read_authority(url *out, nacre_str authority) {
    size_t digits = authority.len;
    while (digits > 0 && is_digit(authority.ptr[digits - 1])) digits--;
    out->host = authority;
    if (digits > 0 && digits < authority.len && authority.ptr[digits - 1] == ':') {
        out->host.len = digits - 1;
        out->port = 0;
        for (; digits < authority.len && out->port <= LARGEST_PORT; digits++)
            out->port = out->port * 10 + (uint32_t)(authority.ptr[digits] - '0');
    }
    return out->port <= LARGEST_PORT && is_plain_host(out->host);
}

static bool read_url(url *out, nacre_str text) {
    if (has_hidden_text(text)) return false;
    for (size_t i = 0; i < NC_COUNT(schemes); i++) {
        nacre_str prefix = nacre_cstr(schemes[i].prefix);
        if (!same_but_for_case(prefix, (nacre_str){text.ptr, NC_MIN(text.len, prefix.len)})) continue;
        nacre_str rest = nc_str_from(text, prefix.len), authority = before_any(rest, "/?#");
        rest = nc_str_from(rest, authority.len);
        *out = (url){.scheme = i, .port = schemes[i].port, .path = before_any(rest, "?#")};
        out->query = nc_str_from(rest, out->path.len);
        if (out->path.len == 0) out->path = NC_LIT("/");
        return read_authority(out, authority);
    }
    return false;
}

bool nc_host_pattern_is_valid(nacre_str pattern) {
    if (!nc_str_starts(pattern, NC_LIT("*."))) return is_plain_host(pattern);
    struct in_addr address;
    nacre_str domain = nc_str_from(pattern, 2);
    return is_plain_host(domain) && domain.ptr[0] != '[' && !read_address(&address, AF_INET, domain);
}

nc_truth nc_host_matches(nacre_str pattern, nacre_str text) {
    url parsed;
    if (!read_url(&parsed, text)) return NC_UNDECIDED;
    if (pattern.ptr[0] != '*') return nc_truth_of(same_host(pattern, parsed.host));
    nacre_str suffix = nc_str_from(pattern, 1);
    return nc_truth_of(parsed.host.len > suffix.len &&
                       same_but_for_case(suffix, nc_str_from(parsed.host, parsed.host.len - suffix.len)));
}

static int hex_digit(char byte) {
    return is_digit(byte) ? byte - '0' : lower(byte) >= 'a' && lower(byte) <= 'f' ? lower(byte) - 'a' + 10 : -1;
}

/* The byte that two hexadecimal digits at `at` stand for, or -1. */
static int hex_byte(nacre_str text, size_t at) {
    if (at + 2 > text.len || hex_digit(text.ptr[at]) < 0 || hex_digit(text.ptr[at + 1]) < 0) return -1;
    return hex_digit(text.ptr[at]) * 16 + hex_digit(text.ptr[at + 1]);
}

/* Moves past one byte or one percent escape. */
static char take_decoded(nacre_str *text) {
    int escaped = text->ptr[0] == '%' ? hex_byte(*text, 1) : -1;
    char byte = escaped < 0 ? text->ptr[0] : (char)escaped;
    *text = nc_str_from(*text, escaped < 0 ? 1 : 3);
    return byte;
}

static bool has_disguised_structure(nacre_str path) {
    if (nc_str_has(path, '\\') || nc_str_starts(path, NC_LIT("//"))) return true;
    for (size_t i = 0; i + 1 < path.len; i++) {
        if (path.ptr[i] != '%') continue;
        int byte = hex_byte(path, i + 1);
        if (byte < 0) {
            /* %u002e is a dot to some servers, and %%32e one when decoded twice. */
            if (path.ptr[i + 1] == '%' || (lower(path.ptr[i + 1]) == 'u' && hex_byte(path, i + 2) >= 0)) return true;
            if (hex_digit(path.ptr[i + 1]) >= 0 && i + 2 < path.len && path.ptr[i + 2] == '%') return true;
        } else if (is_control(byte) || is_one_of((char)byte, "./\\") || byte == 0xC0 || byte == 0xC1 ||
                   (byte == '%' &&
                    (hex_byte(path, i + 3) >= 0 || nc_str_starts(nc_str_from(path, i + 3), NC_LIT("%"))))) {
            return true;
        }
    }
    return false;
}

/* The part of a segment that every reader keeps: some stop at ; ? # or :, and some trim dots and spaces. */
static nacre_str stem(nacre_str segment) {
    size_t len = 0;
    for (nacre_str rest = segment; rest.len;) {
        char byte = take_decoded(&rest);
        if (is_one_of(byte, ";?#:")) break;
        if (byte != '.' && byte != ' ') len = segment.len - rest.len;
    }
    return (nacre_str){segment.ptr, len};
}

/* Whether decoding, case folding or Unicode normalisation might make two segments one. */
static bool could_be_same(nacre_str a, nacre_str b) {
    for (a = stem(a), b = stem(b); a.len && b.len;) {
        char x = take_decoded(&a), y = take_decoded(&b);
        if ((x | y) & 0x80) return true;
        if (lower(x) != lower(y)) return false;
    }
    nacre_str rest = a.len ? a : b;
    return rest.len == 0 || (take_decoded(&rest) & 0x80);
}

/* Skips "." and empty segments. */
static bool next_segment(nacre_str *segment, nacre_str *rest) {
    while (nc_str_split(segment, rest, '/'))
        if (segment->len && !nc_str_is(*segment, ".")) return true;
    return false;
}

/* "..", or what some reader takes for it or for nothing: "..;", ".. ", ";x". */
static bool may_climb(nacre_str segment) { return stem(segment).len == 0 && !is_one_of(segment.ptr[0], "#?:"); }

static bool never_climbs(nacre_str path) {
    for (nacre_str segment; next_segment(&segment, &path);)
        if (may_climb(segment)) return false;
    return true;
}

/* A path that leaves the folder is undecided even if it returns: with links, where it went is not known. */
static nc_truth stays_inside(nacre_str path) {
    size_t depth = 0;
    for (nacre_str segment; next_segment(&segment, &path);) {
        if (!may_climb(segment))
            depth++;
        else if (!nc_str_is(segment, "..") || depth-- == 0)
            return NC_UNDECIDED;
    }
    return NC_YES;
}

static nc_truth path_is_under(nacre_str root, nacre_str path) {
    if (has_disguised_structure(path) || (root.ptr[0] == '/') != (path.ptr[0] == '/')) return NC_UNDECIDED;
    /* A home folder, a drive or a scheme: not relative after all. */
    if (path.ptr[0] == '~' || nc_str_has(before_any(path, "/"), ':')) return NC_UNDECIDED;
    nacre_str rest = path, wanted, segment;
    nc_truth truth = NC_YES;
    while (truth != NC_NO && next_segment(&wanted, &root)) {
        if (!next_segment(&segment, &rest))
            truth = NC_NO;
        else if (!nc_str_eq(segment, wanted))
            truth = could_be_same(segment, wanted) ? NC_UNDECIDED : NC_NO;
    }
    if (truth == NC_YES) return stays_inside(rest);
    return never_climbs(path) ? truth : NC_UNDECIDED;
}

bool nc_root_is_valid(nacre_str root) {
    url parsed;
    nacre_str path = root;
    if (read_url(&parsed, root)) path = parsed.path;
    return !nc_str_has(root, '*') && nc_is_under(root, root) == NC_YES && never_climbs(path) &&
           before_any(root, "?#").len == root.len;
}

static bool has_text(nacre_str text, const char *part) {
    return text.len && memmem(text.ptr, text.len, part, strlen(part));
}

nc_truth nc_is_under(nacre_str root, nacre_str location) {
    url base, target;
    bool root_is_url = read_url(&base, root);
    if (has_hidden_text(location)) return NC_UNDECIDED;
    if (!read_url(&target, location)) return root_is_url ? NC_UNDECIDED : path_is_under(root, location);
    if (!root_is_url) {
        /* The handler may take the whole text for a file's path, in which the query is just more segments. */
        if (has_text(target.query, "..")) return NC_UNDECIDED;
    } else if (!same_host(base.host, target.host)) {
        return NC_NO;
    }
    nc_truth truth = path_is_under(root_is_url ? base.path : root, target.path);
    /* Servers differ on empty segments, and on whether another scheme or port is another site. */
    bool is_doubtful =
        has_text(target.path, "//") || (root_is_url && (base.scheme != target.scheme || base.port != target.port));
    return is_doubtful ? NC_MIN(truth, NC_UNDECIDED) : truth;
}
