/* Reading requests, with llhttp at its strictest. */
#include <strings.h>

#include "base/error.h"
#include "serve/connection.h"

static const char *const header_names[NC_HEADER_COUNT] = {
    [NC_HEADER_HOST] = "Host",
    [NC_HEADER_ORIGIN] = "Origin",
    [NC_HEADER_AUTHORIZATION] = "Authorization",
    [NC_HEADER_CONTENT_TYPE] = "Content-Type",
    [NC_HEADER_CONTENT_ENCODING] = "Content-Encoding",
    [NC_HEADER_EXPECT] = "Expect",
    [NC_HEADER_SESSION] = "Mcp-Session-Id",
    [NC_HEADER_VERSION] = "MCP-Protocol-Version",
    [NC_HEADER_METHOD] = "Mcp-Method",
    [NC_HEADER_NAME] = "Mcp-Name",
};

static nc_connection *connection_of(llhttp_t *parser) { return NC_CONTAINER(parser, nc_connection, parser); }

static int give_up(nc_connection *connection, int status, const char *why) {
    nc_connection_give_up(connection, status, why);
    return -1;
}

static bool is_word(nacre_str text, const char *word) {
    return text.len == strlen(word) && strncasecmp(text.ptr, word, text.len) == 0;
}

/* Trailers come here too. They are dropped, as they must not pass for headers that have been checked. */
static int on_head_text(llhttp_t *parser, const char *text, size_t len) {
    nc_connection *connection = connection_of(parser);
    if (connection->phase != NC_IN_HEAD) return 0;
    nc_buf_add(&connection->head, (nacre_str){text, len});
    return connection->head.status == NACRE_OK ? 0 : give_up(connection, 431, "the request's head is too long");
}

static int on_target_end(llhttp_t *parser) {
    nc_connection *connection = connection_of(parser);
    connection->mark = connection->target_len = connection->head.len;
    return 0;
}

static int on_name_end(llhttp_t *parser) {
    nc_connection *connection = connection_of(parser);
    nacre_str name = nc_str_from(nc_buf_str(&connection->head), connection->mark);
    nc_header header = 0;
    while (header < NC_HEADER_COUNT && !is_word(name, header_names[header])) header++;
    connection->reading = header;
    connection->mark = connection->head.len;
    if (header == NC_HEADER_COUNT || !connection->headers[header].at) return 0;
    return give_up(connection, 400, "a header that may be given once is repeated");
}

static int on_value_end(llhttp_t *parser) {
    nc_connection *connection = connection_of(parser);
    size_t end = connection->head.len;
    while (end > connection->mark && nc_str_has(NC_LIT(" \t"), connection->head.ptr[end - 1])) end--;
    if (connection->reading != NC_HEADER_COUNT) {
        connection->headers[connection->reading].at = (uint32_t)connection->mark;
        connection->headers[connection->reading].len = (uint32_t)(end - connection->mark);
    }
    connection->mark = connection->head.len;
    return 0;
}

static int refuse_body(nc_connection *connection, bool is_too_long) {
    if (is_too_long) return give_up(connection, 413, "the request's body is too long");
    return give_up(connection, 429, "too many large requests are under way; try again soon");
}

static int on_head_end(llhttp_t *parser) {
    nc_connection *connection = connection_of(parser);
    if (parser->http_major != 1) return give_up(connection, 505, "this server speaks HTTP/1.1");
    connection->has_pending_body = parser->content_length > 0 || parser->flags & F_TRANSFER_ENCODING;
    connection->must_close = parser->http_minor == 0 || !llhttp_should_keep_alive(parser);
    connection->httpd->options.on_head(connection, connection->httpd->options.user);
    if (connection->phase != NC_IN_BODY) return connection->has_pending_body ? -1 : 0;
    if (parser->content_length > connection->body.ceiling) return refuse_body(connection, true);
    if (parser->http_minor > 0 && is_word(nc_connection_header(connection, NC_HEADER_EXPECT), "100-continue"))
        nc_buf_adds(&connection->out, "HTTP/1.1 100 Continue\r\n\r\n");
    return 0;
}

static int on_body_text(llhttp_t *parser, const char *text, size_t len) {
    nc_connection *connection = connection_of(parser);
    nc_buf *body = &connection->body;
    bool is_too_long = len > body->ceiling - body->len;
    nc_buf_add(body, (nacre_str){text, len});
    return body->status == NACRE_OK ? 0 : refuse_body(connection, is_too_long);
}

static int on_end(llhttp_t *parser) {
    nc_connection *connection = connection_of(parser);
    if (connection->phase != NC_IN_BODY) return HPE_PAUSED;
    nc_buf body = connection->body;
    connection->body = (nc_buf){0};
    connection->has_pending_body = false;
    connection->phase = NC_WORKING;
    connection->deadline = NC_NEVER;
    connection->httpd->options.on_body(connection->owner, body);
    return HPE_PAUSED;
}

void nc_request_reset(nc_connection *connection) {
    static const llhttp_settings_t settings = {
        .on_url = on_head_text,
        .on_url_complete = on_target_end,
        .on_header_field = on_head_text,
        .on_header_field_complete = on_name_end,
        .on_header_value = on_head_text,
        .on_header_value_complete = on_value_end,
        .on_headers_complete = on_head_end,
        .on_body = on_body_text,
        .on_message_complete = on_end,
    };
    llhttp_init(&connection->parser, HTTP_REQUEST, &settings);
    nc_buf_truncate(&connection->head, 0);
    memset(connection->headers, 0, sizeof connection->headers);
    connection->mark = connection->target_len = 0;
    connection->is_streaming = false;
    connection->phase = NC_AWAITING;
}

void nc_request_parse(nc_connection *connection, nacre_str *input) {
    llhttp_t *parser = &connection->parser;
    if (connection->phase == NC_AWAITING) {
        connection->phase = NC_IN_HEAD;
        connection->deadline = nc_add_capped(connection->httpd->now, connection->httpd->options.patience_ns);
    }
    llhttp_errno_t problem = llhttp_execute(parser, input->ptr, input->len);
    *input =
        nc_str_from(*input, problem == HPE_PAUSED ? (size_t)(llhttp_get_error_pos(parser) - input->ptr) : input->len);
    if (problem == HPE_OK || problem == HPE_PAUSED) return;
    connection->must_close = true;
    if (connection->phase == NC_RESPONDED) return;
    nacre_error why;
    nc_error_set(&why, "the request is not valid HTTP/1.1: %s", llhttp_get_error_reason(parser));
    nc_connection_give_up(connection, 400, why.message);
}

void nc_connection_take_body(nc_connection *connection, nc_buf empty, void *owner) {
    connection->body = empty;
    connection->owner = owner;
    connection->phase = NC_IN_BODY;
    connection->was_admitted = true;
}

void nc_connection_vouch(nc_connection *connection, bool is_cheap) { connection->is_vouched_for = is_cheap; }

void nc_connection_end(nc_connection *connection) { connection->must_close = true; }

nacre_str nc_connection_method(const nc_connection *connection) {
    return nacre_cstr(llhttp_method_name(connection->parser.method));
}

nacre_str nc_connection_path(const nc_connection *connection) {
    nacre_str target = {nc_buf_str(&connection->head).ptr, connection->target_len}, path;
    nc_str_split(&path, &target, '?');
    return path;
}

nacre_str nc_connection_header(const nc_connection *connection, nc_header header) {
    uint32_t at = connection->headers[header].at;
    return at ? (nacre_str){connection->head.ptr + at, connection->headers[header].len} : (nacre_str){0};
}
