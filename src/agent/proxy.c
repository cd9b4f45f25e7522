#include "agent/proxy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/text.h"
#include "exec/job.h"
#include "workspace/jobs.h"

enum { MOST_TUNNELS = 16, PIECE = 32 << 10 };

typedef struct {
    nc_proxy *proxy;
    nc_channel ends[2]; /* the program's and the server's */
    pthread_t thread;
    bool is_used;
    atomic_bool is_done;
    nacre_error refusal;
} tunnel;

struct nc_proxy {
    const nc_http_client *rules;
    struct sockaddr_un address;
    char folder[32];
    int door, launcher, port; /* the Unix socket, the connection to it, and the socket that came through that */
    atomic_bool is_closing;
    nacre_error refusal;
    tunnel tunnels[MOST_TUNNELS];
};

static bool is_closing(void *proxy) { return ((nc_proxy *)proxy)->is_closing; }

static bool give(nc_channel *to, nacre_str data, const nc_http_request *wait) {
    return nc_channel_write(to, &data, wait, NULL) == NACRE_OK && !data.len;
}

static void pump(tunnel *self, const nc_http_request *wait) {
    for (char piece[PIECE];;) {
        struct pollfd ends[] = {{self->ends[0].fd, POLLIN}, {self->ends[1].fd, POLLIN}};
        if (nc_await(ends, NC_COUNT(ends), INT64_MAX, wait, NULL) != NACRE_OK) return;
        for (size_t from = 0, len = sizeof piece; from < NC_COUNT(ends); from++, len = sizeof piece)
            if (ends[from].revents && (nc_channel_read(piece, &len, &self->ends[from], wait, NULL) || !len ||
                                       !give(&self->ends[!from], (nacre_str){piece, len}, wait)))
                return;
    }
}

/* Gives what has come once that holds a whole head, and otherwise "". */
static nacre_str read_head(char text[PIECE], nc_channel *from, const nc_http_request *wait) {
    for (size_t len = 0, more; (more = PIECE - len) && !nc_channel_read(text + len, &more, from, wait, NULL) && more;)
        if (memmem(text, len += more, "\r\n\r\n", 4)) return (nacre_str){text, len};
    return NC_LIT("");
}

static bool open_tunnel(tunnel *self, nc_url *url, nc_arena *arena, const nc_http_request *wait) {
    char head[PIECE];
    nacre_str onward;
    if (!nc_forward_read(url, &onward, arena, read_head(head, &self->ends[0], wait))) return false;
    const nc_http_client *rules = self->proxy->rules;
    nacre_error problem;
    nacre_status status =
        nc_dial(&self->ends[1].fd, wait, !nc_url_matches(url, rules->allowed, rules->allowed_count), &problem);
    if (status == NACRE_EINVAL) self->refusal = problem;
    if (status != NACRE_OK) return give(&self->ends[0], NC_LIT("HTTP/1.1 403 Not reached\r\n\r\n"), wait), false;
    if (onward.len) return give(&self->ends[1], onward, wait);
    return give(&self->ends[0], NC_LIT("HTTP/1.1 200 OK\r\n\r\n"), wait);
}

static void *serve_tunnel(void *user) {
    tunnel *self = user;
    nc_arena arena = {0};
    nc_url url = {0};
    nc_http_request wait = {.url = &url, .deadline = INT64_MAX, .is_cancelled = is_closing, .user = self->proxy};
    if (open_tunnel(self, &url, &arena, &wait)) pump(self, &wait);
    nc_url_dispose(&url);
    nc_arena_dispose(&arena);
    nc_channel_close(&self->ends[0]), nc_channel_close(&self->ends[1]);
    self->is_done = true;
    return NULL;
}

static void join(tunnel *self) {
    pthread_join(self->thread, NULL);
    if (self->refusal.message[0]) self->proxy->refusal = self->refusal;
    self->is_used = false;
}

/* Only the launcher's first word counts, and it speaks before any other program has started. */
static void meet_launcher(nc_proxy *self) {
    struct ucred peer;
    if (self->launcher < 0) self->launcher = accept4(self->door, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (getsockopt(self->launcher, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        peer.uid != (geteuid() ? geteuid() : NC_EXEC_NOBODY))
        return;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){(char[1]){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    const struct cmsghdr *sent =
        recvmsg(self->launcher, &message, MSG_CMSG_CLOEXEC) > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (!sent || sent->cmsg_level != SOL_SOCKET || sent->cmsg_type != SCM_RIGHTS) return;
    memcpy(&self->port, CMSG_DATA(sent), sizeof self->port);
    fcntl(self->port, F_SETFL, O_NONBLOCK);
}

void nc_proxy_attend(nc_proxy *self) {
    if (self->port < 0) meet_launcher(self);
    for (tunnel *each = self->tunnels; self->port >= 0 && each < self->tunnels + MOST_TUNNELS; each++) {
        if (each->is_used && each->is_done) join(each);
        if (each->is_used) continue;
        int fd = accept4(self->port, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) return;
        *each = (tunnel){self, {{fd}, {-1}}};
        if (!(each->is_used = nc_thread_start(&each->thread, serve_tunnel, each))) close(fd);
    }
}

/* Under root the program runs as nobody, who must be able to reach the socket. */
nacre_status nc_proxy_open(nc_proxy **out, const nc_http_client *rules, nacre_error *err) {
    nc_proxy *self = *out = malloc(sizeof *self);
    nc_must(self);
    *self = (nc_proxy){rules, {AF_UNIX}, "/tmp/nacre-proxy-XXXXXX", -1, -1, -1};
    char *path = self->address.sun_path;
    bool ok = mkdtemp(self->folder) && snprintf(path, sizeof self->address.sun_path, "%s/door", self->folder) > 0 &&
              (self->door = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) >= 0 &&
              bind(self->door, (struct sockaddr *)&self->address, sizeof self->address) == 0 &&
              chmod(path, S_IRUSR | S_IWUSR) == 0 && listen(self->door, 1) == 0 &&
              (geteuid() || (chown(path, NC_EXEC_NOBODY, 0) == 0 && chmod(self->folder, S_IRWXU | S_IXOTH) == 0));
    return ok ? NACRE_OK : nc_fail(err, NACRE_ESYSTEM, "cannot make a socket in /tmp: %s", strerror(errno));
}

const char *nc_proxy_path(const nc_proxy *self) { return self->address.sun_path; }

void nc_proxy_close(nc_proxy *self, nacre_error *refusal) {
    self->is_closing = true;
    for (tunnel *each = self->tunnels; each < self->tunnels + MOST_TUNNELS; each++)
        if (each->is_used) join(each);
    const int fds[] = {self->door, self->launcher, self->port};
    for (size_t i = 0; i < NC_COUNT(fds); i++)
        if (fds[i] >= 0) close(fds[i]);
    if (*nc_proxy_path(self)) unlink(nc_proxy_path(self)), rmdir(self->folder);
    if (refusal && self->refusal.message[0]) *refusal = self->refusal;
    free(self);
}
