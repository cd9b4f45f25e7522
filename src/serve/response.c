/* Writing responses. They go into the connection's buffer, which the server sends before it next waits. */
#include <stdarg.h>
#include <stdio.h>

#include "mcp/rpc.h"
#include "serve/connection.h"

#define QUIET_NS (15 * NC_SECOND)

static const char *reason_phrase(int status) {
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {{200, "OK"},
                   {202, "Accepted"},
                   {204, "No Content"},
                   {400, "Bad Request"},
                   {401, "Unauthorized"},
                   {403, "Forbidden"},
                   {404, "Not Found"},
                   {405, "Method Not Allowed"},
                   {408, "Request Timeout"},
                   {413, "Content Too Large"},
                   {415, "Unsupported Media Type"},
                   {429, "Too Many Requests"},
                   {431, "Request Header Fields Too Large"},
                   {503, "Service Unavailable"},
                   {505, "HTTP Version Not Supported"}};
    for (size_t i = 0; i < NC_COUNT(phrases); i++)
        if (phrases[i].status == status) return phrases[i].phrase;
    return "Error";
}

void nc_connection_add_header(nc_connection *connection, const char *format, ...) {
    char line[1024];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(line, sizeof line, format, values);
    va_end(values);
    nc_buf_adds(&connection->added_headers, line);
    nc_buf_adds(&connection->added_headers, "\r\n");
}

/* All but the length and the blank line. */
static void begin_head(nc_connection *connection, int status, const char *content_type) {
    nc_httpd *httpd = connection->httpd;
    nc_buf *out = &connection->out;
    httpd->responses[status]++;
    connection->must_close |= connection->has_pending_body || httpd->is_winding_down;
    nc_buf_addf(out, "HTTP/1.1 %d %s\r\nDate: %s\r\nCache-Control: no-store\r\n", status, reason_phrase(status),
                httpd->date);
    if (content_type) nc_buf_addf(out, "Content-Type: %s\r\nX-Content-Type-Options: nosniff\r\n", content_type);
    if (status == 429 || status == 503) nc_buf_adds(out, "Retry-After: 1\r\n");
    if (connection->must_close) nc_buf_adds(out, "Connection: close\r\n");
    nc_buf_add(out, nc_buf_str(&connection->added_headers));
    nc_buf_dispose(&connection->added_headers);
}

static void complete(nc_connection *connection) {
    connection->phase = NC_RESPONDED;
    connection->owner = NULL;
    connection->deadline = nc_add_capped(connection->httpd->now, connection->httpd->options.patience_ns);
    nc_connection_touch(connection);
}

void nc_connection_respond(nc_connection *connection, int status, const char *content_type, nacre_str body) {
    begin_head(connection, status, content_type);
    if (status != 204) nc_buf_addf(&connection->out, "Content-Length: %zu\r\n", body.len);
    nc_buf_adds(&connection->out, "\r\n");
    if (connection->parser.method != HTTP_HEAD) nc_buf_add(&connection->out, body);
    complete(connection);
}

void nc_connection_refuse(nc_connection *connection, int status, const char *why) {
    nc_buf body = nc_buf_make(NULL, SIZE_MAX);
    nc_rpc_begin_error(&body, NC_LIT(""),
                       status == 429 || status >= 500 ? NC_RPC_INTERNAL_ERROR : NC_RPC_INVALID_REQUEST, why);
    nc_buf_adds(&body, "}}");
    nc_connection_respond(connection, status, "application/json", nc_buf_str(&body));
    nc_buf_dispose(&body);
}

/* HTTP/1.0 has no chunks. There the end of the connection ends the stream. */
static bool is_chunked(const nc_connection *connection) { return connection->parser.http_minor > 0; }

static void add_event(nc_connection *connection, nacre_str start, nacre_str line) {
    if (is_chunked(connection)) nc_buf_addf(&connection->out, "%zx\r\n", start.len + line.len + 2);
    nc_buf_add(&connection->out, start);
    nc_buf_add(&connection->out, line);
    nc_buf_adds(&connection->out, is_chunked(connection) ? "\n\n\r\n" : "\n\n");
    connection->deadline = connection->httpd->now + QUIET_NS;
    nc_connection_touch(connection);
}

void nc_connection_stream(nc_connection *connection, nacre_str lines, bool is_last) {
    if (!connection->is_streaming) {
        begin_head(connection, 200, "text/event-stream");
        if (is_chunked(connection)) nc_buf_adds(&connection->out, "Transfer-Encoding: chunked\r\n");
        nc_buf_adds(&connection->out, "X-Accel-Buffering: no\r\n\r\n");
        connection->is_streaming = true;
    }
    for (nacre_str line; nc_str_split(&line, &lines, '\n');)
        if (line.len) add_event(connection, NC_LIT("event: message\ndata: "), line);
    if (is_last && is_chunked(connection)) nc_buf_adds(&connection->out, "0\r\n\r\n");
    if (is_last) complete(connection);
}

void nc_response_keep_alive(nc_connection *connection) { add_event(connection, NC_LIT(":"), NC_LIT("")); }
