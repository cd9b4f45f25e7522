/* What a client sends to nacre serve, with no socket. The requests are the same in whatever pieces they come. */
#include "fuzz.h"
#include "serve/connection.h"

static void on_head(nc_connection *connection, void *seen) {
    nc_json_write_string(seen, nc_connection_path(connection));
    for (nc_header header = 0; header < NC_HEADER_COUNT; header++)
        nc_json_write_string(seen, nc_connection_header(connection, header));
    if (nc_str_is(nc_connection_method(connection), "POST"))
        nc_connection_take_body(connection, nc_buf_make(NULL, 100), connection);
    else
        nc_connection_refuse(connection, 405, "no");
}

static void on_body(void *owner, nc_buf body) {
    nc_connection *connection = owner;
    nc_json_write_string(connection->httpd->options.user, nc_buf_str(&body));
    nc_connection_respond(connection, 200, NULL, nc_buf_str(&body));
    nc_buf_dispose(&body);
}

static void on_gone(void *owner) { (void)owner; }

static nc_buf read_requests(nacre_str stream, size_t piece_size) {
    static nc_httpd httpd;
    nc_buf seen = nc_buf_make(NULL, SIZE_MAX);
    httpd.options = (nc_httpd_options){on_head, on_body, on_gone, &seen};
    nc_connection connection = {&httpd, .is_touched = true, .head = nc_buf_make(NULL, 512), .out = seen};
    nc_request_reset(&connection);
    while (stream.len && !(connection.phase == NC_RESPONDED && connection.must_close)) {
        if (connection.phase == NC_RESPONDED) nc_request_reset(&connection);
        nacre_str piece = {stream.ptr, NC_MIN(stream.len, piece_size)};
        size_t given = piece.len;
        nc_request_parse(&connection, &piece);
        stream = nc_str_from(stream, given - piece.len);
    }
    httpd.options.user = NULL;
    nc_buf_dispose(&connection.head);
    nc_buf_dispose(&connection.body);
    nc_buf_dispose(&connection.out);
    return seen;
}

FUZZ(request) {
    nc_buf whole = read_requests(input, SIZE_MAX), pieces = read_requests(input, 1 + input.len % 3);
    MUST(nc_str_eq(nc_buf_str(&whole), nc_buf_str(&pieces)));
    nc_buf_dispose(&whole);
    nc_buf_dispose(&pieces);
}
