/* A server as a child process. One thread starts it, reads it and reaps it; whoever has a message writes what the pipe
 * will take, and that thread writes the rest. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/utf8.h"
#include "mcp/link.h"

enum { PIDFD_OPEN = 434, BLOCK = 1 << 16, COMPLAINT_KEPT = 300, MOST_QUEUED = 1024, EXIT_CHECK_MS = 100 };
enum { INPUT, OUTPUT, COMPLAINT, BELL, EXIT, WATCHED };
/* For each step of an end: after its input closes, and after SIGTERM. */
static const int64_t grace_ns = 500 * NC_MS;

typedef struct parcel {
    struct parcel *next;
    struct waiter *sender; /* or NULL */
    size_t len, written;
    char text[];
} parcel;

typedef struct waiter {
    struct waiter *next;
    const char *id;
    nc_rpc_message *reply;
    nacre_error *why;
    bool is_sent, is_answered; /* the first from its first byte on */
} waiter;

typedef struct {
    nc_mcp_link link;
    pthread_t thread;
    pid_t pid;
    int fds[WATCHED];
    nc_rpc_lines lines;
    nc_buf complaint; /* the end of its standard error */
    atomic_bool is_closing;

    pthread_mutex_t lock; /* over the rest, and fds[INPUT] */
    pthread_cond_t changed;
    parcel *outbox;
    size_t queued;
    waiter *waiters;
    bool has_started, has_ended;
    nacre_error end;
} child;

static void close_fd(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

static void drop_parcel(child *self, parcel **link) {
    parcel *dropped = *link;
    *link = dropped->next;
    self->queued--;
    nc_free(NULL, dropped);
}

static void flush(child *self) {
    for (parcel *first; (first = self->outbox) != NULL && self->fds[INPUT] >= 0;) {
        ssize_t written = write(self->fds[INPUT], first->text + first->written, first->len - first->written);
        if (written < 0 && errno != EAGAIN && errno != EINTR) self->link.is_broken = true;
        if (written <= 0) return;
        if (first->sender) first->sender->is_sent = true;
        first->written += (size_t)written;
        if (first->written == first->len) drop_parcel(self, &self->outbox);
    }
}

static bool post(child *self, nacre_str text, waiter *sender) {
    parcel *added = self->queued < MOST_QUEUED ? nc_realloc(NULL, NULL, sizeof *added + text.len + 1) : NULL;
    if (!added) return false;
    *added = (parcel){.sender = sender, .len = text.len + 1};
    memcpy(added->text, text.ptr, text.len);
    added->text[text.len] = '\n';
    parcel **link = &self->outbox;
    while (*link) link = &(*link)->next;
    *link = added;
    self->queued++;
    flush(self);
    if (self->outbox) (void)eventfd_write(self->fds[BELL], 1);
    return true;
}

/* A request that has not begun to go out never does. */
static void forget(child *self, waiter *gone) {
    waiter **link = &self->waiters;
    while (*link != gone) link = &(*link)->next;
    *link = gone->next;
    parcel **unsent = &self->outbox;
    while (*unsent && (*unsent)->sender != gone) unsent = &(*unsent)->next;
    if (*unsent) (*unsent)->sender = NULL;
    if (*unsent && !gone->is_sent) drop_parcel(self, unsent);
}

static nc_mcp_outcome await_reply(child *self, waiter *sender, const nc_mcp_exchange *exchange) {
    while (!sender->is_answered && !self->has_ended && !nc_mcp_should_give_up(exchange))
        nc_cond_wait(&self->changed, &self->lock, nc_now() + NC_MCP_CANCEL_CHECK_NS);
    if (sender->is_answered) return NC_MCP_ANSWERED;
    if (!self->has_ended) return NC_MCP_GIVEN_UP;
    *sender->why = self->end;
    return sender->is_sent ? NC_MCP_LOST : NC_MCP_NOT_SENT;
}

static nc_mcp_outcome send_message(nc_rpc_message *reply, nc_mcp_link *link, const nc_mcp_exchange *exchange,
                                   nacre_error *why) {
    child *self = NC_CONTAINER(link, child, link);
    nc_mcp_outcome outcome = NC_MCP_ANSWERED;
    pthread_mutex_lock(&self->lock);
    waiter sender = {self->waiters, exchange->id, reply, why};
    self->waiters = &sender;
    if (!post(self, exchange->text, *exchange->id ? &sender : NULL))
        outcome = nc_fail(why, NC_MCP_NOT_SENT, "is not reading its input");
    else if (*exchange->id)
        outcome = await_reply(self, &sender, exchange);
    forget(self, &sender);
    pthread_mutex_unlock(&self->lock);
    return outcome;
}

static void subscribe(nc_mcp_link *link) {
    if (!link->is_modern) return;
    nc_mcp_exchange exchange = nc_mcp_subscription();
    nc_buf text = nc_mcp_write_request(link, &exchange);
    *exchange.id = 0; /* Nobody waits for its end. */
    if (text.status == NACRE_OK) send_message(NULL, link, &exchange, NULL);
    nc_buf_dispose(&text);
}

static void deliver(child *self, nacre_str id, nc_rpc_message *message, const nacre_error *why) {
    pthread_mutex_lock(&self->lock);
    waiter *sender = self->waiters;
    while (sender && (sender->is_answered || !sender->is_sent || !nc_str_is(id, sender->id))) sender = sender->next;
    if (sender) {
        *sender->reply = *message;
        *sender->why = *why;
        sender->is_answered = true;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    if (!sender) nc_rpc_dispose(message);
}

static void take_line(child *self) {
    const nc_rpc_skimmer *skimmer = &self->lines.skimmer;
    nc_rpc_message message = {0};
    nacre_error why = {"gave an answer of more than 64 MiB"};
    if (self->lines.line.status == NACRE_OK) {
        if (nc_mcp_hear(&message, &self->link, nc_buf_str(&self->lines.line), &why))
            deliver(self, message.id, &message, &why);
    } else if (skimmer->has_answer) {
        deliver(self, (nacre_str){skimmer->id, skimmer->id_len}, &message, &why);
    } else {
        nc_mcp_log(self->link.server, "wrote a line of more than 64 MiB, which is ignored");
    }
}

static void keep_complaint(nc_buf *kept, nacre_str more) {
    nc_buf_add(kept, nc_str_from(more, more.len - NC_MIN(more.len, COMPLAINT_KEPT)));
    if (kept->len <= COMPLAINT_KEPT) return;
    memmove(kept->ptr, kept->ptr + kept->len - COMPLAINT_KEPT, COMPLAINT_KEPT);
    nc_buf_truncate(kept, COMPLAINT_KEPT);
}

/* The pipe must be ready. */
static ssize_t read_block(child *self, int which) {
    char block[BLOCK];
    ssize_t got = read(self->fds[which], block, sizeof block);
    if (got <= 0) close_fd(&self->fds[which]);
    nacre_str rest = {block, (size_t)NC_MAX(got, 0)};
    if (which == COMPLAINT) keep_complaint(&self->complaint, rest);
    while (which == OUTPUT && nc_rpc_next_line(&self->lines, &rest)) take_line(self);
    return got;
}

static void take_turn(child *self, int timeout_ms) {
    struct pollfd watched[WATCHED];
    pthread_mutex_lock(&self->lock);
    flush(self);
    for (int i = 0; i < WATCHED; i++) watched[i] = (struct pollfd){self->fds[i], i == INPUT ? POLLOUT : POLLIN};
    if (!self->outbox) watched[INPUT].fd = -1;
    pthread_mutex_unlock(&self->lock);
    if (poll(watched, WATCHED, timeout_ms) <= 0) return;
    if (watched[BELL].revents) (void)eventfd_read(self->fds[BELL], &(eventfd_t){0});
    for (int which = OUTPUT; which <= COMPLAINT; which++)
        if (watched[which].revents) read_block(self, which);
}

/* Leaves it unreaped, so that the number of its process group cannot be given to another. */
static bool has_exited(const child *self) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)self->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static bool await_exit(child *self) {
    for (int64_t until = nc_now() + grace_ns; !has_exited(self);) {
        if (nc_now() >= until) return false;
        take_turn(self, NC_MCP_CANCEL_CHECK_NS / NC_MS);
    }
    return true;
}

/* Takes what the pipe holds now, and no more: a process that has left the group could write for ever. */
static void drain(child *self, int which) {
    int left = 0;
    if (self->fds[which] < 0 || ioctl(self->fds[which], FIONREAD, &left) != 0) return;
    for (ssize_t got; left > 0 && (got = read_block(self, which)) > 0;) left -= (int)got;
}

static void explain_end(nacre_error *why, const child *self, bool was_ended, int status) {
    nacre_str words = self->link.server->has_secrets ? NC_LIT("") : nc_buf_str(&self->complaint);
    while (words.len && (unsigned char)words.ptr[words.len - 1] <= ' ') words.len--;
    while (words.len && nc_utf8_continues(*words.ptr)) words = nc_str_from(words, 1);
    if (was_ended || status < 0)
        nc_error_set(why, "closed its connection");
    else if (WIFSIGNALED(status))
        nc_error_set(why, "was killed by signal %d", WTERMSIG(status));
    else
        nc_error_set(why, "exited with status %d", WEXITSTATUS(status));
    if (words.len) nc_error_set(why, "%s (its last words: %.*s)", why->message, (int)words.len, words.ptr);
}

static void finish(child *self, nacre_error *why) {
    pthread_mutex_lock(&self->lock);
    close_fd(&self->fds[INPUT]);
    pthread_mutex_unlock(&self->lock);
    bool must_be_ended = !await_exit(self);
    if (must_be_ended && kill(-self->pid, SIGTERM) == 0) await_exit(self);
    kill(-self->pid, SIGKILL);
    self->link.server->process_group = 0;
    int status;
    if (waitpid(self->pid, &status, 0) < 0) status = -1;
    drain(self, OUTPUT);
    drain(self, COMPLAINT);
    explain_end(why, self, must_be_ended, status);
}

static nacre_status start(child *self, nacre_error *why) {
    int theirs[] = {-1, -1, -1};
    bool ok = (self->fds[BELL] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0;
    for (int which = INPUT, ends[2]; ok && which <= COMPLAINT && (ok = pipe2(ends, O_CLOEXEC) == 0); which++) {
        self->fds[which] = ends[which == INPUT];
        theirs[which] = ends[which != INPUT];
    }
    nacre_status status = ok && fcntl(self->fds[INPUT], F_SETFL, O_NONBLOCK) == 0
                              ? nc_program_start(&self->pid, &self->link.server->program, theirs, why)
                              : nc_fail(why, NACRE_ESYSTEM, "%s", strerror(errno));
    for (int which = INPUT; which <= COMPLAINT; which++) close_fd(&theirs[which]);
    if (status != NACRE_OK) return nc_fail(why, status, "did not start: %s", why->message);
    self->link.server->process_group = self->pid;
    self->fds[EXIT] = (int)syscall(PIDFD_OPEN, self->pid, 0);
    return NACRE_OK;
}

static void announce(child *self, bool *flag) {
    pthread_mutex_lock(&self->lock);
    *flag = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static void *supervise(void *argument) {
    child *self = argument;
    if (start(self, &self->end) == NACRE_OK) {
        announce(self, &self->has_started);
        while (!self->is_closing && !self->link.is_broken && self->fds[OUTPUT] >= 0 && !has_exited(self))
            take_turn(self, self->fds[EXIT] >= 0 ? -1 : EXIT_CHECK_MS);
        self->link.is_broken = true;
        finish(self, &self->end);
    }
    announce(self, &self->has_ended);
    return NULL;
}

static void free_child(child *self) {
    for (int i = 0; i < WATCHED; i++) close_fd(&self->fds[i]);
    while (self->outbox) drop_parcel(self, &self->outbox);
    nc_buf_dispose(&self->lines.line);
    nc_buf_dispose(&self->complaint);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    nc_free(NULL, self);
}

static void close_link(nc_mcp_link *link) {
    child *self = NC_CONTAINER(link, child, link);
    self->is_closing = true;
    if (self->has_started) (void)eventfd_write(self->fds[BELL], 1);
    pthread_join(self->thread, NULL);
    free_child(self);
}

nacre_status nc_mcp_open_stdio(nc_mcp_link **out, const nc_mcp_link *base, nacre_error *why) {
    static const nc_mcp_transport transport = {send_message, subscribe, close_link};
    child *self = nc_alloc(NULL, sizeof *self);
    if (!self) return nc_fail(why, NACRE_ENOMEM, "did not start: out of memory");
    *self = (child){{&transport, base->server, base->on_change, base->user},
                    .fds = {-1, -1, -1, -1, -1},
                    .lines = {nc_buf_make(NULL, NC_MCP_LARGEST_REPLY)},
                    .complaint = nc_buf_make(NULL, SIZE_MAX),
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    nc_cond_init(&self->changed);
    if (!nc_mcp_start_thread(&self->thread, supervise, self)) {
        free_child(self);
        return nc_fail(why, NACRE_ESYSTEM, "did not start: the host is out of threads");
    }
    pthread_mutex_lock(&self->lock);
    while (!self->has_started && !self->has_ended) nc_cond_wait(&self->changed, &self->lock, NC_NEVER);
    pthread_mutex_unlock(&self->lock);
    if (self->has_started) {
        *out = &self->link;
        return NACRE_OK;
    }
    *why = self->end;
    close_link(&self->link);
    return NACRE_ESYSTEM;
}
