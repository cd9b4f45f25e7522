/* nacre mcp: the MCP server on standard input and output. The main thread reads, and each request has a thread. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/options.h"
#include "cli/output.h"
#include "mcp/rpc.h"
#include "mcp/server.h"
#include "mcp/servers.h"
#include "mcp/wait.h"

enum { MOST_REQUESTS = 64, MOST_SESSIONS = 32, SWEEP_MS = 5000, BLOCK = 1 << 16, THREAD_STACK = 2 << 20 };
static const int64_t approval_ns = 3600 * NC_SECOND;
/* For requests that were piped in: how long they may go on after the end of input. */
static const int64_t last_words_ns = 5 * NC_SECOND;

static const nc_usage usage = {
    "mcp", NULL,
    "Usage: nacre mcp [OPTION...]\n\n"
    "Serves the Model Context Protocol on standard input and output, with the tools run and find_tools.\n"
    "Scripts can call the granted tools, which may be those of other MCP servers.\n",
    .serves = true};

typedef struct {
    const nc_options *options;
    nc_checkouts *workspaces;
    nc_mcp_channel channel;
    pthread_mutex_t sandbox_lock, output_lock, lock;
    pthread_cond_t changed;
    _Atomic uint64_t tools_version; /* as last announced */
    size_t busy;                    /* under `lock` */
} connection;

typedef struct {
    connection *owner;
    nc_mcp_request *request;
} job;

static nacre_status new_sandbox(nacre_sandbox **out, void *user, nacre_error *err) {
    connection *self = user;
    pthread_mutex_lock(&self->sandbox_lock);
    nacre_status status = nacre_host_sandbox_update(self->options->sandbox, self->options->host, err);
    if (status == NACRE_OK) status = nacre_sandbox_fork(out, self->options->sandbox, err);
    pthread_mutex_unlock(&self->sandbox_lock);
    return status;
}

static void send_line(nacre_str message, int status, void *user) {
    (void)status;
    connection *self = user;
    pthread_mutex_lock(&self->output_lock);
    nc_output_line(NACRE_STDOUT, message);
    pthread_mutex_unlock(&self->output_lock);
}

static void announce_changes(connection *self) {
    uint64_t version = nc_mcp_servers_stock(self->options->host).version;
    if (atomic_exchange(&self->tools_version, version) != version) nc_mcp_announce(&self->channel);
}

static bool count_request(connection *self, int change) {
    pthread_mutex_lock(&self->lock);
    bool has_room = change < 0 || self->busy < MOST_REQUESTS;
    if (has_room) self->busy += (size_t)change;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return has_room;
}

static void *work(void *argument) {
    job taken = *(job *)argument;
    nc_free(NULL, argument);
    nc_mcp_finish(taken.request);
    nc_mcp_request_free(taken.request);
    announce_changes(taken.owner);
    count_request(taken.owner, -1);
    return NULL;
}

/* The program's own signals are for the main thread. Faults are the guests'. */
static bool start_thread(job *given) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    static const int blocked[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    sigset_t set, before;
    sigemptyset(&set);
    for (size_t i = 0; i < NC_COUNT(blocked); i++) sigaddset(&set, blocked[i]);
    pthread_sigmask(SIG_BLOCK, &set, &before);
    bool has_started = pthread_create(&(pthread_t){0}, &attributes, work, given) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}

static void hand_off(connection *self, nc_mcp_request *request) {
    job *given = nc_alloc(NULL, sizeof *given);
    if (given && count_request(self, 1)) {
        *given = (job){self, request};
        if (start_thread(given)) return;
        count_request(self, -1);
    }
    nc_free(NULL, given);
    nc_mcp_refuse(request, "too many requests are under way; wait for one to end");
    nc_mcp_request_free(request);
}

static void take_line(connection *self, const nc_rpc_lines *lines) {
    if (lines->line.status == NACRE_OK) {
        nc_mcp_request *request = nc_mcp_receive(&self->channel, nc_buf_str(&lines->line));
        if (request) hand_off(self, request);
        return;
    }
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nacre_str id = {lines->skimmer.id, lines->skimmer.has_method ? lines->skimmer.id_len : 0};
    nc_rpc_begin_error(&out, id, NC_RPC_INVALID_REQUEST, "a message can have at most 8 MiB");
    nc_buf_adds(&out, "}}");
    if (out.status == NACRE_OK) send_line(nc_buf_str(&out), 0, self);
    nc_buf_dispose(&out);
}

static int read_messages(connection *self) {
    nc_rpc_lines lines = {nc_buf_make(NULL, NC_MCP_LARGEST_MESSAGE)};
    char block[BLOCK];
    int error = 0;
    for (ssize_t got = -1; got != 0 && !error && !nc_output_is_broken();) {
        nc_mcp_tenant_sweep(self->channel.tenant);
        announce_changes(self);
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, SWEEP_MS) <= 0) continue;
        got = read(STDIN_FILENO, block, sizeof block);
        if (got < 0 && errno != EINTR && errno != EAGAIN) error = errno;
        nacre_str rest = got == 0 ? NC_LIT("\n") : (nacre_str){block, (size_t)NC_MAX(got, 0)};
        while (nc_rpc_next_line(&lines, &rest)) take_line(self, &lines);
    }
    nc_buf_dispose(&lines.line);
    return error ? nc_complain("cannot read standard input: %s", strerror(error)) : 0;
}

static void wait_for_requests(connection *self, int64_t deadline) {
    pthread_mutex_lock(&self->lock);
    while (self->busy && nc_now() < deadline) nc_cond_wait(&self->changed, &self->lock, deadline);
    pthread_mutex_unlock(&self->lock);
}

static int converse(connection *self) {
    int status = read_messages(self);
    nc_mcp_peer_hang_up(self->channel.peer);
    if (!nc_output_is_broken()) wait_for_requests(self, nc_now() + last_words_ns);
    nc_mcp_peer_cancel_all(self->channel.peer);
    nc_checkouts_hurry(self->workspaces);
    wait_for_requests(self, NC_NEVER);
    return status;
}

static int serve(const nc_options *options, const void *context) {
    (void)context;
    if (options->operands[0])
        return nc_complain("nacre mcp takes no operand; did you mean --config %s?", options->operands[0]);
    if (options->json || options->trace_id) return nc_complain("nacre mcp takes neither --json nor --trace-id");
    connection self = {options, .sandbox_lock = PTHREAD_MUTEX_INITIALIZER, .output_lock = PTHREAD_MUTEX_INITIALIZER,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    int status = nc_options_open_checkouts(&self.workspaces, options);
    if (status != 0) return status;
    nc_cond_init(&self.changed);
    nacre_approvals store = {sizeof store, .owner = nacre_cstr(options->owner)};
    nc_mcp_tenant_options tenant = {new_sandbox,
                                    .user = &self,
                                    .host = options->host,
                                    .approvals = *options->owner ? &store : NULL,
                                    .max_sessions = MOST_SESSIONS,
                                    .session_idle_ns = NC_NEVER,
                                    .approval_ns = approval_ns,
                                    .workspaces = self.workspaces};
    self.channel = (nc_mcp_channel){nc_mcp_tenant_new(&tenant), nc_mcp_peer_new(), .send = send_line, .user = &self,
                                    .announces = options->host->server_count > 0};
    self.tools_version = nc_mcp_servers_stock(options->host).version;
    status = self.channel.tenant && self.channel.peer ? converse(&self) : nc_complain("out of memory");
    nc_mcp_tenant_free(self.channel.tenant);
    nc_mcp_peer_free(self.channel.peer);
    nc_checkouts_free(self.workspaces);
    pthread_cond_destroy(&self.changed);
    return status;
}

int nc_mcp_command(char **words) { return nc_options_run(&usage, words, serve, NULL); }
