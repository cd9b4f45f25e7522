/* Connections and the loop. A connection is freed only between turns, and a response is sent only from settle(), so no
 * callback finds its connection gone beneath it. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "serve/connection.h"
#include "serve/listener.h"

#define TICK_NS (200 * NC_MS)
/* Longer than proxies usually keep a connection, so that they are the ones to close it. */
#define IDLE_NS (75 * NC_SECOND)
#define LINGER_NS (2 * NC_SECOND)
/* Of each turn. Checking a token's signatures takes from a tenth of a millisecond to two. */
#define STRANGERS_NS (NC_MS / 4)

enum {
    LONGEST_HEAD = 32 << 10,
    LARGEST_UNSENT = 16 << 20,
    KEPT_CAPACITY = 16 << 10,
    EVENTS_AT_ONCE = 128,
    ACCEPTS_AT_ONCE = 64
};

static bool watch(const nc_httpd *httpd, int operation, int fd, uint32_t events, void *subject) {
    return epoll_ctl(httpd->epoll, operation, fd, &(struct epoll_event){events, {subject}}) == 0;
}

static void unlist(nc_connection *connection) {
    *(connection->older ? &connection->older->newer : &connection->httpd->oldest) = connection->newer;
    *(connection->newer ? &connection->newer->older : &connection->httpd->newest) = connection->older;
}

static void list_as_newest(nc_connection *connection) {
    nc_httpd *httpd = connection->httpd;
    connection->older = httpd->newest;
    connection->newer = NULL;
    *(httpd->newest ? &httpd->newest->newer : &httpd->oldest) = connection;
    httpd->newest = connection;
}

static void leave_line(nc_connection *connection) {
    if (!connection->is_in_line) return;
    connection->is_in_line = false;
    *(connection->ahead ? &connection->ahead->behind : &connection->httpd->first_in_line) = connection->behind;
    *(connection->behind ? &connection->behind->ahead : &connection->httpd->last_in_line) = connection->ahead;
}

static void join_line(nc_connection *connection) {
    nc_httpd *httpd = connection->httpd;
    if (connection->is_in_line) return;
    connection->is_in_line = true;
    connection->ahead = httpd->last_in_line;
    connection->behind = NULL;
    *(httpd->last_in_line ? &httpd->last_in_line->behind : &httpd->first_in_line) = connection;
    httpd->last_in_line = connection;
}

/* The body goes first, as its heap may not outlive the owner. */
static void dismiss_owner(nc_connection *connection) {
    void *owner = connection->owner;
    connection->owner = NULL;
    nc_buf_dispose(&connection->body);
    connection->body = (nc_buf){0};
    if (owner) connection->httpd->options.on_gone(owner);
}

static void hang_up(nc_connection *connection) {
    nc_httpd *httpd = connection->httpd;
    dismiss_owner(connection);
    /* A tool's process that is just being started may hold a copy, so closing alone might leave it watched. */
    watch(httpd, EPOLL_CTL_DEL, connection->fd, 0, NULL);
    close(connection->fd);
    unlist(connection);
    leave_line(connection);
    connection->phase = NC_CLOSED;
    connection->older = httpd->closed;
    httpd->closed = connection;
    httpd->connection_count--;
}

static void free_closed(nc_httpd *httpd) {
    for (nc_connection *connection; (connection = httpd->closed) != NULL;) {
        httpd->closed = connection->older;
        nc_buf_dispose(&connection->unparsed);
        nc_buf_dispose(&connection->head);
        nc_buf_dispose(&connection->added_headers);
        nc_buf_dispose(&connection->out);
        nc_free(NULL, connection);
    }
}

void nc_connection_touch(nc_connection *connection) {
    if (connection->is_touched) return;
    connection->is_touched = true;
    connection->next_touched = connection->httpd->touched;
    connection->httpd->touched = connection;
}

void nc_connection_give_up(nc_connection *connection, int status, const char *why) {
    dismiss_owner(connection);
    connection->must_close = true;
    nc_connection_refuse(connection, status, why);
}

static bool is_reading(const nc_connection *connection) { return connection->phase <= NC_IN_BODY; }

/* Returns false if the connection is broken. */
static bool send_some(nc_connection *connection) {
    nc_buf *out = &connection->out;
    if (out->status != NACRE_OK) return false;
    if (out->len == 0) return true;
    ssize_t count = send(connection->fd, out->ptr + connection->sent, out->len - connection->sent, MSG_NOSIGNAL);
    if (count < 0) return errno == EAGAIN || errno == EINTR;
    if ((connection->sent += (size_t)count) < out->len) return true;
    connection->sent = 0;
    nc_buf_truncate(out, 0);
    if (out->capacity > KEPT_CAPACITY) nc_buf_dispose(out);
    return true;
}

static void parse(nc_connection *connection, nacre_str input) {
    nc_request_parse(connection, &input);
    if (!connection->must_close) nc_buf_add(&connection->unparsed, input);
    connection->must_close |= connection->unparsed.status != NACRE_OK;
    nc_connection_touch(connection);
}

static void end_response(nc_connection *connection) {
    nc_httpd *httpd = connection->httpd;
    if (connection->must_close) {
        shutdown(connection->fd, SHUT_WR);
        connection->phase = NC_LINGERING;
        connection->deadline = httpd->now + LINGER_NS;
        return;
    }
    nc_request_reset(connection);
    connection->deadline = httpd->now + IDLE_NS;
    unlist(connection);
    list_as_newest(connection);
    nc_buf ahead = connection->unparsed;
    connection->unparsed = nc_buf_make(NULL, NC_READ_SIZE);
    if (ahead.len) parse(connection, nc_buf_str(&ahead));
    nc_buf_dispose(&ahead);
}

static void rewatch(nc_connection *connection, uint32_t events) {
    if (events == connection->events) return;
    connection->events = events;
    if (!watch(connection->httpd, EPOLL_CTL_MOD, connection->fd, events, connection)) hang_up(connection);
}

/* Input stays watched during a request until some comes, which saves two system calls for most. */
static void settle_one(nc_connection *connection) {
    if (!send_some(connection)) {
        hang_up(connection);
        return;
    }
    if (connection->phase == NC_RESPONDED && connection->out.len == 0) end_response(connection);
    uint32_t input =
        is_reading(connection) || connection->phase == NC_LINGERING ? EPOLLIN : connection->events & EPOLLIN;
    if (!connection->is_touched) rewatch(connection, EPOLLRDHUP | input | (connection->out.len ? EPOLLOUT : 0));
}

static void settle(nc_httpd *httpd) {
    for (nc_connection *connection; (connection = httpd->touched) != NULL;) {
        httpd->touched = connection->next_touched;
        connection->is_touched = false;
        if (connection->phase != NC_CLOSED) settle_one(connection);
    }
    free_closed(httpd);
}

static void receive(nc_connection *connection) {
    char *input = connection->httpd->input;
    ssize_t count = recv(connection->fd, input, NC_READ_SIZE, 0);
    if (count > 0 && connection->phase != NC_LINGERING) parse(connection, (nacre_str){input, (size_t)count});
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) hang_up(connection);
}

static void receive_from_stranger(nc_connection *connection) {
    nc_httpd *httpd = connection->httpd;
    int64_t began = nc_now();
    receive(connection);
    httpd->strangers_ns += nc_now() - began;
}

/* One that waits in the line is not watched, or each turn would have to pass over it. */
static void meet_stranger(nc_connection *connection, uint32_t events) {
    nc_httpd *httpd = connection->httpd;
    if (events & (EPOLLHUP | EPOLLERR)) {
        hang_up(connection);
    } else if (httpd->first_in_line || httpd->strangers_ns >= STRANGERS_NS) {
        join_line(connection);
        rewatch(connection, 0);
    } else {
        receive_from_stranger(connection);
    }
}

static void serve_line(nc_httpd *httpd) {
    for (nc_connection *connection;
         httpd->strangers_ns < STRANGERS_NS && (connection = httpd->first_in_line) != NULL;) {
        leave_line(connection);
        nc_connection_touch(connection);
        if (is_reading(connection)) receive_from_stranger(connection);
    }
}

static void attend(nc_connection *connection, uint32_t events) {
    if (connection->phase == NC_CLOSED) return;
    if (events & EPOLLOUT) nc_connection_touch(connection);
    if (connection->phase <= NC_IN_HEAD && !connection->is_vouched_for) {
        if (events & ~(uint32_t)EPOLLOUT) meet_stranger(connection, events);
    } else if (is_reading(connection) || connection->phase == NC_LINGERING) {
        if (events & ~(uint32_t)EPOLLOUT) receive(connection);
    } else if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) {
        hang_up(connection);
    } else if (events & EPOLLIN) {
        rewatch(connection, connection->events & ~(uint32_t)EPOLLIN);
    }
}

/* So that clients which connect and say nothing cannot keep others out. Those that never had a token go first. */
static bool evict_one(nc_httpd *httpd) {
    nc_connection *choice = NULL;
    for (nc_connection *connection = httpd->oldest; connection; connection = connection->newer) {
        if (connection->owner || (choice && connection->was_admitted)) continue;
        choice = connection;
        if (!connection->was_admitted) break;
    }
    if (choice) hang_up(choice);
    return choice != NULL;
}

static void welcome(nc_httpd *httpd, int fd) {
    nc_connection *connection = nc_alloc(NULL, sizeof *connection);
    if (!connection || !watch(httpd, EPOLL_CTL_ADD, fd, EPOLLIN | EPOLLRDHUP, connection)) {
        nc_free(NULL, connection);
        close(fd);
        return;
    }
    *connection = (nc_connection){httpd,
                                  .fd = fd,
                                  .events = EPOLLIN | EPOLLRDHUP,
                                  .deadline = nc_add_capped(httpd->now, httpd->options.patience_ns),
                                  .unparsed = nc_buf_make(NULL, NC_READ_SIZE),
                                  .head = nc_buf_make(NULL, LONGEST_HEAD),
                                  .added_headers = nc_buf_make(NULL, LONGEST_HEAD),
                                  .out = nc_buf_make(NULL, LARGEST_UNSENT)};
    nc_request_reset(connection);
    bool has_room = httpd->connection_count < httpd->options.max_connections || evict_one(httpd);
    list_as_newest(connection);
    httpd->connection_count++;
    if (!has_room) nc_connection_give_up(connection, 429, "every connection is busy; try again soon");
}

static void listen_for(nc_httpd *httpd, uint32_t events) {
    if (watch(httpd, EPOLL_CTL_MOD, httpd->listener, events, &httpd->listener)) httpd->is_deaf = events == 0;
}

static void accept_some(nc_httpd *httpd) {
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int fd = accept4(httpd->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0) {
            welcome(httpd, fd);
            continue;
        }
        /* Without descriptors or memory the listener stays ready, so rest until the next tick instead of spinning. */
        bool is_short = errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM;
        if (is_short && !evict_one(httpd)) listen_for(httpd, 0);
        return;
    }
}

static void time_out(nc_connection *connection) {
    if (connection->phase == NC_IN_HEAD || connection->phase == NC_IN_BODY)
        nc_connection_give_up(connection, 408, "the request took too long to arrive");
    else if (connection->phase == NC_WORKING && connection->out.len == 0)
        nc_response_keep_alive(connection);
    else
        hang_up(connection);
}

static void tick(nc_httpd *httpd) {
    struct tm parts;
    httpd->next_tick = httpd->now + TICK_NS;
    if (gmtime_r(&(time_t){time(NULL)}, &parts))
        (void)strftime(httpd->date, sizeof httpd->date, "%a, %d %b %Y %T GMT", &parts);
    if (httpd->is_deaf) listen_for(httpd, EPOLLIN);
    for (nc_connection *connection = httpd->oldest, *next; connection; connection = next) {
        next = connection->newer;
        if (connection->deadline <= httpd->now) time_out(connection);
    }
}

void nc_httpd_turn(nc_httpd *httpd) {
    struct epoll_event events[EVENTS_AT_ONCE];
    settle(httpd);
    int count = epoll_wait(httpd->epoll, events, EVENTS_AT_ONCE, httpd->first_in_line ? 0 : (int)(TICK_NS / NC_MS));
    httpd->now = nc_now();
    httpd->strangers_ns = 0;
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr == &httpd->listener)
            accept_some(httpd);
        else if (events[i].data.ptr == &httpd->bell)
            (void)eventfd_read(httpd->bell, &(eventfd_t){0});
        else
            attend(events[i].data.ptr, events[i].events);
    }
    if (httpd->now >= httpd->next_tick) tick(httpd);
    settle(httpd);
    serve_line(httpd);
    settle(httpd);
}

nacre_status nc_httpd_new(nc_httpd **out, const char *address, const nc_httpd_options *options, nacre_error *err) {
    nc_httpd *httpd = *out = nc_alloc(NULL, sizeof *httpd);
    if (!httpd) return nc_out_of_memory(err);
    httpd->options = *options;
    httpd->options.max_connections = nc_make_room_for_connections(options->max_connections);
    httpd->epoll = httpd->listener = httpd->bell = -1;
    nacre_status status = nc_listen(&httpd->listener, address, err);
    if (status == NACRE_OK && ((httpd->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
                               (httpd->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0 ||
                               !watch(httpd, EPOLL_CTL_ADD, httpd->listener, EPOLLIN, &httpd->listener) ||
                               !watch(httpd, EPOLL_CTL_ADD, httpd->bell, EPOLLIN, &httpd->bell)))
        status = nc_fail(err, NACRE_ESYSTEM, "cannot wait for connections: %s", strerror(errno));
    if (status != NACRE_OK) {
        nc_httpd_free(httpd);
        *out = NULL;
        return status;
    }
    httpd->is_loopback = nc_socket_name(httpd->address, httpd->listener);
    httpd->now = nc_now();
    tick(httpd);
    return NACRE_OK;
}

void nc_httpd_free(nc_httpd *httpd) {
    if (!httpd) return;
    while (httpd->oldest) hang_up(httpd->oldest);
    free_closed(httpd);
    if (httpd->listener >= 0) close(httpd->listener);
    if (httpd->bell >= 0) close(httpd->bell);
    if (httpd->epoll >= 0) close(httpd->epoll);
    nc_free(NULL, httpd);
}

void nc_httpd_interrupt(nc_httpd *httpd) { (void)eventfd_write(httpd->bell, 1); }

void nc_httpd_wind_down(nc_httpd *httpd) { httpd->is_winding_down = true; }

bool nc_httpd_has_unsent(const nc_httpd *httpd) {
    const nc_connection *connection = httpd->oldest;
    while (connection && connection->out.len == 0) connection = connection->newer;
    return connection != NULL;
}

const char *nc_httpd_address(const nc_httpd *httpd) { return httpd->address; }

bool nc_httpd_is_loopback(const nc_httpd *httpd) { return httpd->is_loopback; }

size_t nc_httpd_connection_count(const nc_httpd *httpd) { return httpd->connection_count; }

uint64_t nc_httpd_response_count(const nc_httpd *httpd, int status) { return httpd->responses[status]; }

void nc_connection_local_address(char out[NC_ADDRESS_MAX], const nc_connection *connection) {
    nc_socket_name(out, connection->fd);
}
