#include "agent/link/link.h"

#include <llhttp.h>
#include <stdlib.h>
#include <strings.h>

#include "agent/text.h"
#include "base/clock.h"
#include "net/head.h"

enum { MOST_IDLE = 4, PIECE = 16 << 10 };
/* Routers forget a quiet connection, and tell neither end. */
#define LONGEST_IDLE_NS (60 * NC_SECOND)

struct nc_idle_channel {
    nc_channel channel;
    int64_t since;
    nc_idle_channel *next;
    char origin[];
};

typedef struct {
    llhttp_t parser;
    const nc_http_request *request;
    nc_http_response *response;
    nc_buf line; /* of the header that is being read */
    bool is_complete, is_satisfied, can_be_reused;
} reader;

static nc_channel take_out(nc_idle_channel **place) {
    nc_idle_channel *idle = *place;
    nc_channel channel = idle->channel;
    *place = idle->next;
    free(idle);
    return channel;
}

/* Closes on the way those that are old or too many, and those that the server has closed or spoken on. */
static bool take_idle(nc_channel *out, nc_link *link, const nc_url *url) {
    size_t kept = 0;
    out->fd = -1;
    for (nc_idle_channel **place = &link->idle; *place;) {
        if (kept == MOST_IDLE || nc_now() - (*place)->since > LONGEST_IDLE_NS ||
            poll(&(struct pollfd){(*place)->channel.fd, POLLIN}, 1, 0) != 0)
            nc_channel_close((nc_channel[]){take_out(place)});
        else if (out->fd < 0 && nc_str_is(nc_url_origin(url), (*place)->origin))
            *out = take_out(place);
        else
            place = &(*place)->next, kept++;
    }
    return out->fd >= 0;
}

static void keep_idle(nc_link *link, nc_channel channel, const nc_url *url) {
    nc_idle_channel *idle = calloc(1, sizeof *idle + url->path_at + 1);
    nc_must(idle);
    idle->channel = channel, idle->since = nc_now(), idle->next = link->idle;
    memcpy(idle->origin, url->text.ptr, url->path_at);
    link->idle = idle;
}

void nc_link_dispose(nc_link *link) {
    while (link->idle) nc_channel_close((nc_channel[]){take_out(&link->idle)});
    nc_http_client_dispose(&link->fallback);
}

static int on_piece(llhttp_t *parser, const char *at, size_t len) {
    reader *self = parser->data;
    nc_buf_add(&self->line, (nacre_str){at, len});
    return self->line.status == NACRE_OK ? HPE_OK : HPE_USER;
}

static int on_name_end(llhttp_t *parser) { return on_piece(parser, ":", 1); }

static int on_line_end(llhttp_t *parser) {
    reader *self = parser->data;
    nc_head_read_line(self->response, nc_buf_str(&self->line));
    nc_buf_truncate(&self->line, 0);
    return self->response->head.status == NACRE_OK ? HPE_OK : -1;
}

static int on_status_end(llhttp_t *parser) {
    nc_buf_addf(&((reader *)parser->data)->line, "HTTP/1.1 %d", parser->status_code);
    return on_line_end(parser);
}

static int on_body(llhttp_t *parser, const char *at, size_t len) {
    reader *self = parser->data;
    const nc_http_request *request = self->request;
    if (parser->status_code < 200) return llhttp_set_error_reason(parser, "an interim answer has a body"), HPE_USER;
    nc_buf_add(&self->response->body, (nacre_str){at, len});
    if (self->response->body.status != NACRE_OK) return HPE_USER;
    self->is_satisfied = request->on_data && !request->on_data(self->response, request->user);
    return self->is_satisfied ? HPE_USER : HPE_OK;
}

static int on_end(llhttp_t *parser) {
    reader *self = parser->data;
    self->is_complete = parser->status_code >= 200;
    self->can_be_reused = self->is_complete && llhttp_should_keep_alive(parser);
    return self->is_complete ? HPE_PAUSED : HPE_OK;
}

static nacre_status explain(const reader *self, bool has_closed, nacre_error *err) {
    const char *host = self->request->url->host;
    if (self->response->body.status != NACRE_OK)
        return nc_fail(err, NACRE_ELIMIT, "the response from %s is larger than %zu bytes", host,
                       self->request->max_bytes);
    if (self->line.status != NACRE_OK || self->response->head.status != NACRE_OK)
        return nc_fail(err, NACRE_ELIMIT, "the headers from %s are larger than 256 KiB", host);
    if (has_closed) return nc_fail(err, NACRE_ESYSTEM, "the connection to %s closed before the answer's end", host);
    return nc_fail(err, NACRE_ESYSTEM, "the answer from %s is not HTTP: %s", host,
                   llhttp_get_error_reason(&self->parser));
}

static nacre_status read_response(reader *self, nc_channel *channel, nacre_error *err) {
    static const llhttp_settings_t callbacks = {.on_status_complete = on_status_end,
                                                .on_header_field = on_piece,
                                                .on_header_field_complete = on_name_end,
                                                .on_header_value = on_piece,
                                                .on_header_value_complete = on_line_end,
                                                .on_body = on_body,
                                                .on_message_complete = on_end};
    llhttp_init(&self->parser, HTTP_RESPONSE, &callbacks);
    llhttp_set_lenient_optional_cr_before_lf(&self->parser, true);
    self->parser.data = self;
    for (char piece[PIECE];;) {
        size_t len = sizeof piece;
        nacre_status status = nc_channel_read(piece, &len, channel, self->request, err);
        if (status != NACRE_OK) return status;
        /* A body that only the connection's end delimits could be cut short by anyone. An error's is worth having. */
        if (channel->is_cut && self->parser.status_code < 400) return explain(self, true, err);
        llhttp_errno_t result = len ? llhttp_execute(&self->parser, piece, len) : llhttp_finish(&self->parser);
        self->can_be_reused &= len && llhttp_get_error_pos(&self->parser) == piece + len;
        if (self->is_complete || self->is_satisfied) return NACRE_OK;
        if (result != HPE_OK || !len) return explain(self, !len, err);
    }
}

static const nc_http_header *find_header(const nc_http_request *request, const char *name) {
    for (size_t i = 0; i < request->header_count; i++) {
        nacre_str given = request->headers[i].name;
        if (given.len == strlen(name) && strncasecmp(given.ptr, name, given.len) == 0) return &request->headers[i];
    }
    return NULL;
}

static void add_unless_given(nc_buf *text, const nc_http_request *request, const char *name, nacre_str value) {
    if (!find_header(request, name)) nc_write(text, "%s: %t\r\n", name, value);
}

static nacre_status write_request(nacre_str *out, nc_arena *arena, const nc_http_request *request, nacre_error *err) {
    /* This checks the headers. Its list is in libcurl's own notation. */
    nacre_status status = nc_head_write(&(nc_curl_list *){NULL}, arena, request, err);
    nacre_str origin = nc_url_origin(request->url);
    nc_buf text = nc_new_text();
    nc_write(&text, "%s %t HTTP/1.1\r\n", request->method, nc_str_from(nc_buf_str(&request->url->text), origin.len));
    add_unless_given(&text, request, "Host",
                     nc_str_from(origin, strlen(request->url->is_secure ? "https://" : "http://")));
    add_unless_given(&text, request, "User-Agent", NC_LIT("nacre/" NACRE_VERSION));
    add_unless_given(&text, request, "Accept", NC_LIT("*/*"));
    add_unless_given(&text, request, "Accept-Encoding", NC_LIT("identity"));
    for (size_t i = 0; i < request->header_count; i++)
        nc_write(&text, "%t: %t\r\n", request->headers[i].name, nc_trim(request->headers[i].value));
    if (strcmp(request->method, "GET") != 0) nc_write(&text, "Content-Length: %d\r\n", (int64_t)request->body.len);
    nc_write(&text, "\r\n%t", request->body);
    *out = nc_keep(arena, &text);
    return status;
}

static nacre_status exchange(nc_http_response *out, nc_link *link, const nc_http_request *request, nacre_str unsent,
                             nacre_error *err) {
    nc_channel channel;
    nacre_status status = take_idle(&channel, link, request->url) ? NACRE_OK : nc_channel_open(&channel, request, err);
    if (status != NACRE_OK) return status;
    reader self = {.request = request, .response = out, .line = nc_buf_make(NULL, NC_HTTP_HEAD_MAX)};
    status = nc_channel_write(&channel, &unsent, request, err);
    out->was_sent = true;
    /* A server that stopped reading may have said why. */
    if (status == NACRE_OK) status = read_response(&self, &channel, err);
    if (status == NACRE_OK && self.can_be_reused && !unsent.len)
        keep_idle(link, channel, request->url);
    else
        nc_channel_close(&channel);
    nc_buf_dispose(&self.line);
    return status;
}

static bool is_this_machine(const char *host) {
    return strcmp(host, "localhost") == 0 || strcmp(host, "127.0.0.1") == 0 || strcmp(host, "[::1]") == 0;
}

nacre_status nc_link_send(nc_http_response *out, nc_link *link, const nc_http_request *request, nacre_error *err) {
    const nc_http_header *framing = find_header(request, "Content-Length");
    *out = (nc_http_response){0};
    if (framing || (framing = find_header(request, "Transfer-Encoding")))
        return nc_fail(err, NACRE_EINVAL, "the header %.*s cannot be set", NC_FMT(framing->name));
    const char *proxy = is_this_machine(request->url->host) ? NULL : link->proxy;
    if (proxy || (request->url->is_secure && !nc_channel_has_tls())) {
        link->fallback.reaches_anywhere = true;
        link->fallback.proxy = proxy;
        link->fallback.ca_file = getenv("SSL_CERT_FILE");
        return nc_http_send(out, &link->fallback, request, err);
    }
    *out =
        (nc_http_response){.head = nc_buf_make(NULL, NC_HTTP_HEAD_MAX), .body = nc_buf_make(NULL, request->max_bytes)};
    nc_arena arena = {0};
    nacre_str text;
    nacre_status status = write_request(&text, &arena, request, err);
    if (status == NACRE_OK) status = nc_request_check(request, err);
    if (status == NACRE_OK) status = exchange(out, link, request, text, err);
    nc_arena_dispose(&arena);
    return status;
}
