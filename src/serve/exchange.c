/* The server's thread owns an exchange, but for the time that it is a job. Then it may only stop it and take its mail.
 */
#include "serve/exchange.h"

#include "base/clock.h"
#include "mcp/rpc.h"

enum {
    /* A longer message is parsed as part of its job, in its tenant's time. */
    LONGEST_READ_AT_ONCE = 32 << 10,
    BODIES_OF_A_TENANT = 8 * NC_MCP_LARGEST_MESSAGE
};

typedef enum { GOING, FORSAKEN, EXPIRED, SHUT_DOWN } stop_reason;

struct nc_exchange {
    nc_job job;
    nc_server *server;
    nc_exchange *next, **link; /* in the server's `running` */
    nc_connection *connection; /* NULL once the client has gone */
    nc_pass pass;
    nc_client *client;
    bool is_new_client, is_streaming;
    int64_t began;
    _Atomic stop_reason stop;

    /* These are the job's while it lasts. */
    nc_arena arena;
    nc_mcp_headers headers;
    nc_buf body;
    bool is_received, needs_work;
    nc_mcp_request *request;
    nc_buf response;
    int status; /* 0 until there is a response */

    /* Under the server's mail lock. */
    nc_exchange *next_mail;
    nc_buf asides; /* messages before the response, a line each */
    bool has_mail, is_done;
};

static void dispose(nc_exchange *exchange) {
    nc_mcp_request_free(exchange->request);
    nc_buf_dispose(&exchange->body);
    nc_buf_dispose(&exchange->response);
    nc_buf_dispose(&exchange->asides);
    nc_arena_dispose(&exchange->arena);
    nc_client_release(exchange->client);
    exchange->pass.load->requests--;
    nc_pass_release(&exchange->pass);
    nc_free(NULL, exchange);
}

/* ---- On any thread ---- */

static void post(nc_exchange *exchange, nacre_str aside, bool is_done) {
    nc_server *server = exchange->server;
    pthread_mutex_lock(&server->mail_lock);
    bool was_empty = !server->mail;
    if (aside.len) {
        nc_buf_add(&exchange->asides, aside);
        nc_buf_addc(&exchange->asides, '\n');
    }
    exchange->is_done = is_done;
    if (!exchange->has_mail) {
        exchange->has_mail = true;
        exchange->next_mail = server->mail;
        server->mail = exchange;
    }
    pthread_mutex_unlock(&server->mail_lock);
    if (was_empty) nc_httpd_interrupt(server->httpd);
}

/* The response waits until the job is done, so that a client's next request never finds this one still counted. */
static void on_send(nacre_str message, int status, void *user) {
    nc_exchange *exchange = user;
    if (status == 0) {
        post(exchange, message, false);
        return;
    }
    exchange->status = status;
    nc_buf_add(&exchange->response, message);
}

static void on_wake(void *user) {
    nc_exchange *exchange = user;
    nc_scheduler_wake(exchange->server->scheduler, &exchange->job);
}

static void stop(nc_exchange *exchange, stop_reason reason) {
    atomic_compare_exchange_strong(&exchange->stop, &(stop_reason){GOING}, reason);
    on_wake(exchange);
}

static void receive(nc_exchange *exchange) {
    nc_mcp_channel channel = {.peer = exchange->client ? exchange->client->peer : NULL,
                              .headers = &exchange->headers,
                              .send = on_send,
                              .wake = on_wake,
                              .user = exchange};
    nc_pass_direct(&channel, &exchange->pass);
    if (exchange->client && nc_pass_is_shared(&exchange->pass)) channel.peer_name = nacre_cstr(exchange->client->id);
    exchange->is_received = true;
    exchange->request = nc_mcp_receive(&channel, nc_buf_str(&exchange->body));
    exchange->needs_work = exchange->request != NULL;
}

static void refuse(nc_exchange *exchange, int status, const char *why) {
    if (exchange->request) {
        nc_mcp_refuse(exchange->request, why); /* It says nothing if the client has cancelled. */
    } else {
        nc_buf_truncate(&exchange->response, 0);
        nc_rpc_begin_error(&exchange->response, NC_LIT(""), NC_RPC_INTERNAL_ERROR, why);
        nc_buf_adds(&exchange->response, "}}");
    }
    if (exchange->response.len) exchange->status = status;
}

static int64_t break_off(nc_exchange *exchange) {
    if (exchange->stop == EXPIRED)
        refuse(exchange, 401, "the token expired, which cancelled the run; calls that it had made stand");
    else
        refuse(exchange, 503, "the server shut down and cancelled the run; calls that it had made stand");
    nc_mcp_request_free(exchange->request);
    exchange->request = NULL;
    return NC_MCP_DONE;
}

/* No run outlives its token. */
static int64_t step(nc_job *job, int64_t slice_ns) {
    nc_exchange *exchange = NC_CONTAINER(job, nc_exchange, job);
    if (!exchange->is_received) receive(exchange);
    if (!exchange->request) return NC_MCP_DONE;
    int64_t left = nc_scale_capped(exchange->pass.expires, NC_SECOND) - nc_clock_ns(CLOCK_REALTIME);
    if (left <= 0) stop(exchange, EXPIRED);
    if (exchange->stop != GOING) return break_off(exchange);
    int64_t wait = nc_mcp_step(exchange->request, slice_ns);
    return NC_MIN(wait, left);
}

static void on_done(nc_job *job) { post(NC_CONTAINER(job, nc_exchange, job), NC_LIT(""), true); }

/* ---- On the server's thread ---- */

static nacre_str keep_header(bool *is_kept, nc_exchange *exchange, nc_header header) {
    nacre_str value = nc_connection_header(exchange->connection, header);
    if (!value.ptr) return value;
    value = nc_arena_copy(&exchange->arena, value);
    *is_kept &= value.ptr != NULL;
    return value;
}

/* Whether a message is `initialize` is not known until it is read, so any that may be gets a client. */
void nc_exchange_begin(nc_server *server, nc_connection *connection, nc_pass pass, nc_client *client) {
    nc_exchange *exchange = nc_alloc(NULL, sizeof *exchange);
    if (!exchange) {
        nc_client_release(client);
        nc_pass_release(&pass);
        nc_connection_refuse(connection, 503, "out of memory");
        return;
    }
    nc_buf empty = nc_buf_make(NULL, SIZE_MAX);
    *exchange = (nc_exchange){{&pass.load->share, step, on_done},
                              server,
                              .connection = connection,
                              .pass = pass,
                              .client = client,
                              .response = empty,
                              .asides = empty};
    pass.load->requests++;
    bool is_ready = true;
    exchange->headers = (nc_mcp_headers){keep_header(&is_ready, exchange, NC_HEADER_VERSION),
                                         keep_header(&is_ready, exchange, NC_HEADER_METHOD),
                                         keep_header(&is_ready, exchange, NC_HEADER_NAME)};
    exchange->is_new_client = !client && !nc_str_is(exchange->headers.version, NC_MCP_MODERN);
    if (!is_ready || (exchange->is_new_client && (exchange->client = nc_client_new()) == NULL)) {
        nc_connection_refuse(connection, 503, "out of memory");
        dispose(exchange);
        return;
    }
    pass.load->bodies.limit = BODIES_OF_A_TENANT;
    nc_connection_take_body(connection, nc_buf_make(&pass.load->bodies, NC_MCP_LARGEST_MESSAGE), exchange);
}

static void enrol(nc_exchange *exchange) {
    if (nc_client_enrol(&exchange->pass, exchange->client))
        nc_connection_add_header(exchange->connection, "Mcp-Session-Id: %s", exchange->client->id);
    else
        refuse(exchange, 429, "all of this tenant's sessions are busy; try again soon");
}

static void respond(nc_exchange *exchange) {
    nc_connection *connection = exchange->connection;
    if (exchange->is_new_client && nc_mcp_peer_is_initialized(exchange->client->peer)) enrol(exchange);
    if (exchange->status == 401 && !exchange->is_streaming)
        nc_connection_add_header(connection, NC_BAD_TOKEN_CHALLENGE);
    if (exchange->response.status != NACRE_OK && !exchange->is_streaming)
        nc_connection_refuse(connection, 503, "out of memory");
    else if (exchange->is_streaming || (exchange->needs_work && !exchange->status)) /* The second was cancelled. */
        nc_connection_stream(connection, nc_buf_str(&exchange->response), true);
    else if (exchange->response.len)
        nc_connection_respond(connection, exchange->status, "application/json", nc_buf_str(&exchange->response));
    else
        nc_connection_respond(connection, 202, NULL, NC_LIT(""));
}

static bool has_room_or_refuse(nc_exchange *exchange) {
    nc_server *server = exchange->server;
    nc_load *load = exchange->pass.load;
    if (server->is_draining)
        refuse(exchange, 503, "the server is shutting down; nothing was run");
    else if (load->runs >= (size_t)server->options.tenant_runs)
        refuse(exchange, 429, "this tenant has too many runs under way; nothing was run, so try again soon");
    else if (server->run_count >= (size_t)server->options.runs)
        refuse(exchange, 429, "the server has too many runs under way; nothing was run, so try again soon");
    else
        return true;
    return false;
}

static void launch(nc_exchange *exchange) {
    nc_server *server = exchange->server;
    exchange->pass.load->runs++;
    server->run_count++;
    exchange->began = nc_now();
    exchange->link = &server->running;
    if ((exchange->next = server->running) != NULL) exchange->next->link = &exchange->next;
    server->running = exchange;
    nc_scheduler_add(server->scheduler, &exchange->job);
}

static void land(nc_exchange *exchange) {
    nc_server *server = exchange->server;
    if ((*exchange->link = exchange->next) != NULL) exchange->next->link = exchange->link;
    exchange->pass.load->runs--;
    server->run_count--;
    nc_metrics_note_duration(&server->metrics, nc_now() - exchange->began);
}

/* Cancellations and answers are short and need no job, so they get through however busy the server is. */
void nc_exchange_take_body(void *owner, nc_buf body) {
    nc_exchange *exchange = owner;
    exchange->body = body;
    if (body.len <= LONGEST_READ_AT_ONCE) receive(exchange);
    if ((!exchange->is_received || exchange->needs_work) && has_room_or_refuse(exchange)) {
        launch(exchange);
    } else if (exchange->asides.len) {
        post(exchange, NC_LIT(""), true);
    } else {
        respond(exchange);
        dispose(exchange);
    }
}

/* Before 2026-07-28 a lost connection is no cancellation, where the client has a session in which to send one. */
void nc_exchange_lose_client(void *owner) {
    nc_exchange *exchange = owner;
    exchange->connection = NULL;
    if (!exchange->link && !exchange->is_received)
        dispose(exchange);
    else if (!exchange->client || exchange->is_new_client)
        stop(exchange, FORSAKEN);
}

static void deliver(nc_exchange *exchange) {
    pthread_mutex_lock(&exchange->server->mail_lock);
    nc_buf asides = exchange->asides;
    bool is_done = exchange->is_done;
    exchange->asides = nc_buf_make(NULL, SIZE_MAX);
    exchange->has_mail = false;
    pthread_mutex_unlock(&exchange->server->mail_lock);
    if (asides.len && exchange->connection) {
        exchange->is_streaming = true;
        nc_connection_stream(exchange->connection, nc_buf_str(&asides), false);
    } else if (asides.len) {
        stop(exchange, FORSAKEN); /* It asks a question that nobody will see. */
    }
    nc_buf_dispose(&asides);
    if (!is_done) return;
    if (exchange->link) land(exchange);
    if (exchange->connection) respond(exchange);
    dispose(exchange);
}

void nc_exchanges_deliver(nc_server *server) {
    pthread_mutex_lock(&server->mail_lock);
    nc_exchange *exchange = server->mail;
    server->mail = NULL;
    pthread_mutex_unlock(&server->mail_lock);
    for (nc_exchange *next; exchange; exchange = next) {
        next = exchange->next_mail;
        deliver(exchange);
    }
}

void nc_exchanges_cancel(nc_server *server) {
    for (nc_exchange *exchange = server->running; exchange; exchange = exchange->next) stop(exchange, SHUT_DOWN);
}
