/* A server over streamable HTTP. Each message is a POST, whose answer is JSON or a stream of events. */
#include <strings.h>
#include <unistd.h>

#include "mcp/header.h"
#include "mcp/link.h"
#include "net/sse.h"

enum { OWN_HEADERS = 7, LONGEST_SESSION_ID = 1024, MOST_REDIRECTS = 3, MOST_FRUITLESS_RESUMES = 3 };
enum { BAD_REQUEST = 400, UNAUTHORIZED = 401, FORBIDDEN = 403, NOT_FOUND = 404, SERVER_ERROR = 500 };
static const int64_t shortest_pause_ns = 50 * NC_MS, usual_pause_ns = NC_SECOND, longest_pause_ns = 60 * NC_SECOND;

typedef struct {
    nc_mcp_link link;
    char session_id[LONGEST_SESSION_ID + 1]; /* set by `initialize`, before the link is shared */
    pthread_t listener;
    bool has_listener;
    atomic_bool is_closing;
    _Atomic int64_t ends_at; /* once its session is over: others under way may yet hear so, and be sent again */
} endpoint;

/* One message's journey, which may take several requests. */
typedef struct {
    endpoint *to;
    const nc_mcp_exchange *exchange;
    nc_rpc_message *reply;
    nacre_error *why;
    nc_sse events;
    bool is_answered, is_stream, was_sent;
    int status;
} trip;

static bool has_type(const nc_http_response *response, const char *type) {
    nacre_str given = nc_http_header_value(response, "content-type");
    return given.ptr && strncasecmp(given.ptr, type, strlen(type)) == 0;
}

/* An error that has no id is about the request that it came back on. */
static void hear(trip *self, nacre_str text) {
    nc_rpc_message message;
    if (!nc_mcp_hear(&message, &self->to->link, text, self->why)) return;
    self->is_answered =
        self->reply && (message.id.len ? nc_str_is(message.id, self->exchange->id) : message.error != NULL);
    if (self->is_answered)
        *self->reply = message;
    else
        nc_rpc_dispose(&message);
}

static bool on_data(nc_http_response *response, void *user) {
    trip *self = user;
    /* Nothing answers a notification or a response. A ping in its stream would be answered in turn, without end. */
    if (!*self->exchange->id) return false;
    if (!has_type(response, "text/event-stream")) return true;
    self->is_stream = true;
    nacre_str rest = nc_buf_str(&response->body);
    while (!self->is_answered && nc_sse_next(&self->events, &rest)) {
        nacre_str type = nc_buf_str(&self->events.type);
        if (self->events.data.len && (!type.len || nc_str_is(type, "message")))
            hear(self, nc_buf_str(&self->events.data));
    }
    nc_buf_truncate(&response->body, 0);
    return !self->is_answered && self->events.status == NACRE_OK;
}

static bool should_stop(void *user) {
    const trip *self = user;
    return nc_now() >= self->to->ends_at || nc_mcp_should_give_up(self->exchange);
}

static size_t fill_headers(nc_http_header *out, const trip *self, bool is_post, nacre_str tool) {
    const nc_mcp_link *link = &self->to->link;
    const nc_mcp_exchange *exchange = self->exchange;
    const nc_http_header own[OWN_HEADERS] = {
        {NC_LIT("Accept"), nacre_cstr(is_post ? "application/json, text/event-stream" : "text/event-stream")},
        {NC_LIT("Content-Type"), nacre_cstr(is_post ? "application/json" : NULL)},
        {NC_LIT("MCP-Protocol-Version"), nacre_cstr(link->version)},
        {NC_LIT("Mcp-Session-Id"), nacre_cstr(self->to->session_id)},
        {NC_LIT("Last-Event-ID"), is_post ? NC_LIT("") : nc_buf_str(&self->events.last_id)},
        {NC_LIT("Mcp-Method"), nacre_cstr(link->is_modern ? exchange->method : NULL)},
        {NC_LIT("Mcp-Name"), link->is_modern ? tool : NC_LIT("")}};
    size_t count = 0;
    for (size_t i = 0; i < OWN_HEADERS; i++)
        if (own[i].value.len) out[count++] = own[i];
    for (size_t i = 0; i < link->server->header_count; i++) out[count++] = link->server->headers[i];
    for (size_t i = 0; i < exchange->header_count; i++) out[count++] = exchange->headers[i];
    return count;
}

/* Only within the origin, since the headers may hold credentials. The server has not acted on such a request. */
static bool find_redirect(nc_url *out, const nc_http_response *response, const nc_url *from) {
    nacre_str location = nc_http_header_value(response, "location");
    nc_url next = {0};
    bool is_followed = (response->status == 307 || response->status == 308) && location.ptr &&
                       nc_url_parse(&next, location, from, NULL) == NACRE_OK &&
                       nc_str_eq(nc_url_origin(&next), nc_url_origin(from));
    nc_url_dispose(is_followed ? out : &next);
    if (is_followed) *out = next;
    return is_followed;
}

static nacre_status follow(nc_http_response *out, nc_http_request request, nc_http_client *client, nacre_error *err) {
    nc_url moved = {0};
    nacre_status status;
    for (int hops = 0; (status = nc_http_send(out, client, &request, err)) == NACRE_OK; hops++) {
        if (hops == MOST_REDIRECTS || !find_redirect(&moved, out, request.url)) break;
        request.url = &moved;
        nc_http_response_dispose(out);
    }
    nc_url_dispose(&moved);
    return status;
}

static void read_response(trip *self, const nc_http_response *response) {
    nacre_str id = nc_http_header_value(response, "mcp-session-id");
    const char *method = self->exchange->method;
    if (method && strcmp(method, "initialize") == 0 && id.len && id.len <= LONGEST_SESSION_ID)
        memcpy(self->to->session_id, id.ptr, id.len + 1);
    if (self->reply && response->body.len && has_type(response, "application/json"))
        hear(self, nc_buf_str(&response->body));
}

static nacre_status request(trip *self, const char *method) {
    nc_mcp_server *server = self->to->link.server;
    const nc_mcp_exchange *exchange = self->exchange;
    bool is_post = strcmp(method, "POST") == 0;
    nc_buf tool = nc_buf_make(NULL, SIZE_MAX);
    nc_mcp_header_encode(&tool, exchange->tool);
    nc_http_header *headers =
        nc_alloc(NULL, (OWN_HEADERS + server->header_count + exchange->header_count) * sizeof *headers);
    nc_http_request wanted = {method,
                              &server->url,
                              headers,
                              .body = is_post ? exchange->text : NC_LIT(""),
                              exchange->deadline,
                              NC_MCP_LARGEST_REPLY,
                              .on_data = on_data,
                              should_stop,
                              self};
    if (headers) wanted.header_count = fill_headers(headers, self, is_post, nc_buf_str(&tool));
    nc_http_response response = {0};
    nacre_error err;
    nc_sse_reconnect(&self->events);
    self->is_stream = false;
    nacre_status status =
        headers && tool.status == NACRE_OK ? follow(&response, wanted, &server->http, &err) : nc_out_of_memory(&err);
    self->status = response.status;
    self->was_sent |= response.was_sent;
    if (status == NACRE_OK)
        read_response(self, &response);
    else
        nc_error_set(self->why, "%s: %s", self->was_sent ? "did not answer" : "cannot be reached", err.message);
    nc_http_response_dispose(&response);
    nc_buf_dispose(&tool);
    nc_free(NULL, headers);
    return status;
}

/* Returns false if the trip must stop. */
static bool pause_for(trip *self, int64_t usual_ns) {
    int64_t asked = self->events.retry_ms < 0 ? usual_ns : nc_scale_capped(self->events.retry_ms, NC_MS);
    int64_t until = nc_now() + NC_MAX(shortest_pause_ns, NC_MIN(asked, longest_pause_ns));
    while (nc_now() < until && !should_stop(self)) usleep(NC_MCP_CANCEL_CHECK_NS / 1000);
    return !should_stop(self);
}

/* An older server may close a stream before the answer, which a GET then collects. Nothing is sent again. */
static void resume(trip *self) {
    for (int fruitless = 0; fruitless < MOST_FRUITLESS_RESUMES && !self->is_answered;) {
        if (self->events.status != NACRE_OK || !pause_for(self, usual_pause_ns)) return;
        fruitless = request(self, "GET") == NACRE_OK && self->is_stream ? 0 : fruitless + 1;
    }
}

/* The protocol says 404 for a session that has ended, and many servers say 400. An answer under the request's own id
 * may be the tool's, though, and then the request must not go again. */
static bool is_session_over(const trip *self) {
    if (!*self->to->session_id || (self->status != NOT_FOUND && self->status != BAD_REQUEST)) return false;
    if (!self->is_answered || !self->reply->id.len) return true;
    nacre_str message = nc_rpc_text(self->reply->error, "message");
    static const char *const phrases[] = {"No valid session ID", "Session not found", "Session terminated"};
    for (size_t i = 0; message.len && i < NC_COUNT(phrases); i++)
        if (memmem(message.ptr, message.len, phrases[i], strlen(phrases[i]))) return true;
    return false;
}

static nc_mcp_outcome explain_silence(const trip *self, nacre_status status) {
    if (nc_mcp_should_give_up(self->exchange)) return NC_MCP_GIVEN_UP;
    if (status != NACRE_OK) return self->was_sent ? NC_MCP_LOST : NC_MCP_NOT_SENT;
    if (self->events.status != NACRE_OK) return nc_fail(self->why, NC_MCP_LOST, "gave an answer of more than 64 MiB");
    if (self->is_stream || self->status < 300) return nc_fail(self->why, NC_MCP_LOST, "hung up without an answer");
    bool wants_login = self->status == UNAUTHORIZED || self->status == FORBIDDEN;
    return nc_fail(self->why, self->status >= SERVER_ERROR ? NC_MCP_LOST : NC_MCP_REFUSED,
                   "answered with HTTP status %d%s", self->status,
                   wants_login ? "; check the credentials in its \"headers\"" : "");
}

static nc_mcp_outcome travel(trip *self) {
    nc_mcp_link *link = &self->to->link;
    nacre_status status = request(self, "POST");
    if (!self->reply) return NC_MCP_ANSWERED;
    if (status == NACRE_OK && is_session_over(self)) {
        if (!atomic_exchange(&link->is_broken, true)) self->to->ends_at = nc_now() + 2 * usual_pause_ns;
        return nc_fail(self->why, NC_MCP_NOT_SENT, "does not know its own session (HTTP status %d)", self->status);
    }
    if (self->is_stream && !link->is_modern && self->events.last_id.len) resume(self);
    return self->is_answered ? NC_MCP_ANSWERED : explain_silence(self, status);
}

static nc_mcp_outcome send_message(nc_rpc_message *reply, nc_mcp_link *link, const nc_mcp_exchange *exchange,
                                   nacre_error *why) {
    trip self = {NC_CONTAINER(link, endpoint, link), exchange, reply, why, nc_sse_make(NC_MCP_LARGEST_REPLY)};
    nc_mcp_outcome outcome = travel(&self);
    nc_sse_dispose(&self.events);
    return outcome;
}

static bool is_closing(void *user) { return ((endpoint *)user)->is_closing; }

/* Returns false if the server will not stream. */
static bool listen_once(trip *self, nc_mcp_exchange *exchange) {
    nc_mcp_link *link = &self->to->link;
    nc_buf text = nc_mcp_write_request(link, exchange);
    if (text.status == NACRE_OK) request(self, link->is_modern ? "POST" : "GET");
    nc_buf_dispose(&text);
    return self->events.status == NACRE_OK && (self->is_stream || self->status < 300 || self->status >= SERVER_ERROR);
}

static void *keep_listening(void *argument) {
    nc_mcp_exchange exchange = nc_mcp_subscription();
    exchange.is_cancelled = is_closing;
    exchange.user = argument;
    trip self = {argument, &exchange, NULL, &(nacre_error){""}, nc_sse_make(NC_MCP_LARGEST_REPLY)};
    for (int64_t pause_ns = usual_pause_ns;; pause_ns = NC_MIN(2 * pause_ns, longest_pause_ns)) {
        int64_t began = nc_now();
        if (!listen_once(&self, &exchange)) break;
        if (nc_now() - began > longest_pause_ns) pause_ns = usual_pause_ns;
        if (!self.is_stream) self.events.retry_ms = -1;
        if (!pause_for(&self, pause_ns)) break;
    }
    nc_sse_dispose(&self.events);
    return NULL;
}

static void subscribe(nc_mcp_link *link) {
    endpoint *self = NC_CONTAINER(link, endpoint, link);
    self->has_listener = nc_mcp_start_thread(&self->listener, keep_listening, self);
}

static void close_link(nc_mcp_link *link) {
    endpoint *self = NC_CONTAINER(link, endpoint, link);
    self->is_closing = true;
    if (self->has_listener) pthread_join(self->listener, NULL);
    trip farewell = {self, &(nc_mcp_exchange){.deadline = nc_now() + usual_pause_ns}, NULL, &(nacre_error){""},
                     nc_sse_make(0)};
    if (*self->session_id && !link->is_broken) request(&farewell, "DELETE");
    nc_sse_dispose(&farewell.events);
    nc_free(NULL, self);
}

nacre_status nc_mcp_open_http(nc_mcp_link **out, const nc_mcp_link *base, nacre_error *why) {
    static const nc_mcp_transport transport = {send_message, subscribe, close_link};
    endpoint *self = nc_alloc(NULL, sizeof *self);
    if (!self) return nc_fail(why, NACRE_ENOMEM, "cannot be reached: out of memory");
    self->link = (nc_mcp_link){&transport, base->server, base->on_change, base->user};
    self->ends_at = NC_NEVER;
    *out = &self->link;
    return NACRE_OK;
}
