#include "serve/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"

enum { BACKLOG = 4096 };

static nacre_status resolve(struct addrinfo **out, const char *address, nacre_error *err) {
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    nacre_str name = colon ? (nacre_str){address, (size_t)(colon - address)} : NC_LIT("127.0.0.1");
    bool is_bracketed = name.len > 2 && name.ptr[0] == '[' && name.ptr[name.len - 1] == ']';
    char host[NI_MAXHOST];
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX || name.len == 0 ||
        name.len >= sizeof host || (!is_bracketed && nc_str_has(name, ':')))
        return nc_fail(err, NACRE_ECONFIG, "cannot listen on \"%.100s\": expected PORT, HOST:PORT or [IPV6]:PORT",
                       address);
    (void)snprintf(host, sizeof host, "%.*s", (int)name.len - 2 * is_bracketed, name.ptr + is_bracketed);
    int problem =
        getaddrinfo(host, port, &(struct addrinfo){.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, out);
    return problem ? nc_fail(err, NACRE_ECONFIG, "cannot listen on %.100s: %s", address, gai_strerror(problem))
                   : NACRE_OK;
}

nacre_status nc_listen(int *out, const char *address, nacre_error *err) {
    struct addrinfo *found = NULL;
    nacre_status status = resolve(&found, address, err);
    if (status != NACRE_OK) return status;
    int on = 1, fd = *out = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Accepted sockets inherit TCP_NODELAY. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, BACKLOG) != 0) {
        status = nc_fail(err, NACRE_ESYSTEM, "cannot listen on %.100s: %s", address, strerror(errno));
        if (fd >= 0) close(fd);
        *out = -1;
    }
    freeaddrinfo(found);
    return status;
}

static bool name_ipv4(char out[NC_ADDRESS_MAX], const uint8_t bytes[4], uint16_t port) {
    (void)snprintf(out, NC_ADDRESS_MAX, "%u.%u.%u.%u:%u", bytes[0], bytes[1], bytes[2], bytes[3], ntohs(port));
    return bytes[0] == IN_LOOPBACKNET;
}

bool nc_socket_name(char out[NC_ADDRESS_MAX], int fd) {
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } address = {0};
    char text[INET6_ADDRSTRLEN] = "";
    *out = 0;
    if (getsockname(fd, &address.any, &(socklen_t){sizeof address}) != 0) return false;
    if (address.any.sa_family == AF_INET) return name_ipv4(out, (uint8_t *)&address.v4.sin_addr, address.v4.sin_port);
    const struct in6_addr *v6 = &address.v6.sin6_addr;
    if (IN6_IS_ADDR_V4MAPPED(v6)) return name_ipv4(out, v6->s6_addr + 12, address.v6.sin6_port);
    inet_ntop(AF_INET6, v6, text, sizeof text);
    (void)snprintf(out, NC_ADDRESS_MAX, "[%s]:%u", text, ntohs(address.v6.sin6_port));
    return IN6_IS_ADDR_LOOPBACK(v6);
}

size_t nc_make_room_for_connections(size_t wanted) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return wanted;
    struct rlimit raised = {NC_MIN(files.rlim_max, 2 * wanted + 1024), files.rlim_max};
    if (raised.rlim_cur > files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
    return NC_MIN(wanted, files.rlim_cur / 2);
}
