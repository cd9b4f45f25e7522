#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "agent/link/link.h"
#include "agent/text.h"
#include "base/clock.h"
#include "net/address.h"
#include "workspace/jobs.h"

enum { CHECK_MS = 100, MOST_ADDRESSES = 16 };
#define STAGGER_NS (250 * NC_MS)
#define CONNECT_NS (30 * NC_SECOND)

/* A signal ends the wait at once, so the checks can be far apart. */
nacre_status nc_await(struct pollfd *fds, size_t count, int64_t enough, const nc_http_request *request,
                      nacre_error *err) {
    for (;;) {
        nacre_status status = nc_request_check(request, err);
        if (status != NACRE_OK) return status;
        int64_t left = NC_MAX(NC_MIN(request->deadline, enough) - nc_now(), 0);
        int ready = poll(fds, count, (int)NC_MIN(left / NC_MS + 1, CHECK_MS));
        if (ready > 0 || (ready == 0 && nc_now() >= enough)) return NACRE_OK;
        if (ready < 0 && errno != EINTR) return nc_fail(err, NACRE_ESYSTEM, "cannot wait: %s", strerror(errno));
    }
}

/* getaddrinfo() cannot be interrupted, so it gets a thread, and whichever of the two is done last frees this. */
typedef struct {
    char name[NC_HOST_MAX], port[8];
    struct addrinfo *found;
    atomic_int result, users;
    int done;
} lookup;

static void release(lookup *self) {
    if (--self->users) return;
    if (self->found) freeaddrinfo(self->found);
    if (self->done >= 0) close(self->done);
    free(self);
}

static int resolve(lookup *self, int flags) {
    struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    return self->result = getaddrinfo(self->name, self->port, &hints, &self->found);
}

static void *resolve_apart(void *self) {
    resolve(self, 0);
    eventfd_write(((lookup *)self)->done, 1);
    release(self);
    return NULL;
}

static nacre_status find_addresses(lookup *self, const nc_http_request *request, nacre_error *err) {
    const char *host = request->url->host;
    bool is_bracketed = host[0] == '[';
    memcpy(self->name, host + is_bracketed, strlen(host) - (is_bracketed ? 2 : 0));
    (void)snprintf(self->port, sizeof self->port, "%u", request->url->port);
    if (resolve(self, AI_NUMERICHOST) == 0) return NACRE_OK;
    pthread_t thread;
    self->users++;
    if ((self->done = eventfd(0, EFD_CLOEXEC)) < 0 || !nc_thread_start(&thread, resolve_apart, self)) {
        self->users--;
        return nc_fail(err, NACRE_ESYSTEM, "cannot start to look up %s", host);
    }
    pthread_detach(thread);
    nacre_status status = nc_await(&(struct pollfd){self->done, POLLIN}, 1, INT64_MAX, request, err);
    if (status != NACRE_OK || self->result == 0) return status;
    return nc_fail(err, NACRE_ESYSTEM, "cannot look up %s: %s", host, gai_strerror(self->result));
}

typedef struct {
    struct pollfd tries[MOST_ADDRESSES];
    size_t count, open;
    int cause;             /* of the last failure */
    const char *objection; /* to the last address that was refused */
} race;

static void enter(race *self, const struct addrinfo *address, bool is_guarded) {
    const char *objection = is_guarded ? nc_address_objection(address->ai_addr) : NULL;
    if (objection) {
        self->objection = objection;
        return;
    }
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS)) {
        self->tries[self->count++] = (struct pollfd){fd, POLLOUT};
        self->open++;
        return;
    }
    self->cause = errno;
    if (fd >= 0) close(fd);
}

/* Takes out those that have failed, and one that has connected, which it returns. */
static int take_winner(race *self) {
    for (struct pollfd *each = self->tries; each < self->tries + self->count; each++) {
        int fd = each->fd;
        if (fd < 0 || !each->revents) continue;
        each->fd = -1, self->open--;
        if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &self->cause, &(socklen_t){sizeof(int)}) == 0 && !self->cause)
            return fd;
        close(fd);
    }
    return -1;
}

/* The next address gets its try while the earlier ones go on, since a broken IPv6 route gives no answer at all. */
static nacre_status connect_to_any(int *out, const struct addrinfo *next, const nc_http_request *request,
                                   bool is_guarded, nacre_error *err) {
    race self = {0};
    nacre_status status = NACRE_OK;
    for (int64_t end = nc_now() + CONNECT_NS;
         status == NACRE_OK && *out < 0 && (next || self.open) && nc_now() < end;) {
        if (next) enter(&self, next, is_guarded), next = self.count < MOST_ADDRESSES ? next->ai_next : NULL;
        if (!self.open) continue;
        status = nc_await(self.tries, self.count, next ? nc_now() + STAGGER_NS : end, request, err);
        if (status == NACRE_OK) *out = take_winner(&self);
    }
    for (size_t i = 0; i < self.count; i++)
        if (self.tries[i].fd >= 0) close(self.tries[i].fd);
    if (status != NACRE_OK || *out >= 0) return status;
    if (self.objection && !self.count) return nc_address_refuse(request->url, self.objection, err);
    return nc_fail(err, NACRE_ESYSTEM, "cannot connect to %s:%u: %s", request->url->host, request->url->port,
                   strerror(self.open ? ETIMEDOUT : self.cause));
}

nacre_status nc_dial(int *out, const nc_http_request *request, bool is_guarded, nacre_error *err) {
    lookup *addresses = calloc(1, sizeof *addresses);
    nc_must(addresses);
    addresses->users = 1;
    addresses->done = *out = -1;
    nacre_status status = find_addresses(addresses, request, err);
    if (status == NACRE_OK) status = connect_to_any(out, addresses->found, request, is_guarded, err);
    release(addresses);
    if (status == NACRE_OK) setsockopt(*out, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return status;
}
