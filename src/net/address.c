/* The ranges are those of IANA's special-purpose address registries. */
#include "net/address.h"

#include <netdb.h>
#include <netinet/in.h>

#include "base/error.h"
#include "base/str.h"

typedef struct {
    uint8_t prefix[16];
    unsigned bits;
    const char *kind;
} range;

static const range ipv4_ranges[] = {
    {{0}, 8, "unspecified"},
    {{10}, 8, "private"},
    {{100, 64}, 10, "carrier-grade NAT"},
    {{127}, 8, "loopback"},
    {{168, 63, 129, 16}, 32, "cloud metadata"},
    {{169, 254}, 16, "link-local"},
    {{172, 16}, 12, "private"},
    {{192, 0, 0}, 24, "reserved"},
    {{192, 0, 2}, 24, "reserved"},
    {{192, 88, 99}, 24, "reserved"},
    {{192, 168}, 16, "private"},
    {{198, 18}, 15, "reserved"},
    {{198, 51, 100}, 24, "reserved"},
    {{203, 0, 113}, 24, "reserved"},
    {{224}, 4, "multicast"},
    {{240}, 4, "reserved"},
};

/* The first that matches decides. Only 2000::/3 is public. */
static const range ipv6_ranges[] = {
    {{0}, 128, "unspecified"},
    {{[15] = 1}, 128, "loopback"},
    {{0x20, 0x01}, 23, "reserved"}, /* Teredo tunnels among them */
    {{0x20, 0x01, 0x0d, 0xb8}, 32, "reserved"},
    {{0x20, 0x02}, 16, "reserved"}, /* 6to4 tunnels */
    {{0x3f, 0xff}, 20, "reserved"},
    {{0x20}, 3, NULL},
    {{0xfc}, 7, "private"},
    {{0xfe, 0x80}, 10, "link-local"},
    {{0xff}, 8, "multicast"},
    {{0}, 0, "reserved"},
};

/* These reach the IPv4 address in their last four bytes: mapped addresses, and NAT64. */
static const range ipv4_carriers[] = {{{[10] = 0xff, 0xff}, 96}, {{0x00, 0x64, 0xff, 0x9b}, 96}};

static const range *find(const range *ranges, size_t count, const uint8_t *address) {
    for (const range *each = ranges; each < ranges + count; each++) {
        unsigned whole = each->bits / 8, rest = each->bits % 8;
        if (memcmp(address, each->prefix, whole) != 0) continue;
        if (rest == 0 || (address[whole] ^ each->prefix[whole]) >> (8 - rest) == 0) return each;
    }
    return NULL;
}

static const char *judge_ipv4(const uint8_t *address) {
    const range *found = find(ipv4_ranges, NC_COUNT(ipv4_ranges), address);
    return found ? found->kind : NULL;
}

static const char *judge_ipv6(const uint8_t *address) {
    if (find(ipv4_carriers, NC_COUNT(ipv4_carriers), address)) return judge_ipv4(address + 12);
    const char *kind = find(ipv6_ranges, NC_COUNT(ipv6_ranges), address)->kind;
    bool is_isatap = (address[8] & ~3) == 0 && memcmp(address + 9, "\x00\x5e\xfe", 3) == 0;
    return !kind && is_isatap ? judge_ipv4(address + 12) : kind;
}

const char *nc_address_objection(const struct sockaddr *address) {
    const uint8_t *bytes = (const uint8_t *)address;
    if (address->sa_family == AF_INET) return judge_ipv4(bytes + offsetof(struct sockaddr_in, sin_addr));
    if (address->sa_family == AF_INET6) return judge_ipv6(bytes + offsetof(struct sockaddr_in6, sin6_addr));
    return "non-internet";
}

const char *nc_name_objection(const nc_url *url) {
    char name[NC_HOST_MAX] = {0};
    bool is_bracketed = url->host[0] == '[';
    memcpy(name, url->host + is_bracketed, strlen(url->host) - (is_bracketed ? 2 : 0));
    struct addrinfo *found;
    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) return "unknown";
    const char *objection = NULL;
    for (const struct addrinfo *each = found; each && !objection; each = each->ai_next)
        objection = nc_address_objection(each->ai_addr);
    freeaddrinfo(found);
    return objection;
}

nacre_status nc_address_refuse(const nc_url *url, const char *objection, nacre_error *err) {
    return nc_fail(err, NACRE_EINVAL,
                   "the address of %s is %s, and only public ones can be reached unless the configuration's "
                   "http.allow lists \"%s:%u\"",
                   url->host, objection, url->host, url->port);
}
