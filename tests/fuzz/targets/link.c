/* A server's answer to the agent's own client, through a channel with no socket. It is the same in whatever pieces it
 * comes, and a connection that is cut gives no success that a proper end would not. */
#include "agent/link/link.h"

#include "fuzz.h"

enum { LARGEST_BODY = 200 };

static struct {
    nacre_str rest;
    size_t piece_size;
    bool cuts;
} server;

bool nc_channel_has_tls(void) { return true; }
void nc_channel_close(nc_channel *channel) { *channel = (nc_channel){-1}; }

nacre_status nc_channel_open(nc_channel *out, const nc_http_request *request, nacre_error *err) {
    (void)request, (void)err;
    *out = (nc_channel){-1};
    return NACRE_OK;
}

nacre_status nc_channel_write(nc_channel *channel, nacre_str *data, const nc_http_request *request, nacre_error *err) {
    (void)channel, (void)request, (void)err;
    data->len = 0;
    return NACRE_OK;
}

nacre_status nc_channel_read(char *out, size_t *len, nc_channel *channel, const nc_http_request *request,
                             nacre_error *err) {
    (void)request, (void)err;
    *len = NC_MIN(NC_MIN(*len, server.piece_size), server.rest.len);
    if (*len) memcpy(out, server.rest.ptr, *len);
    server.rest = nc_str_from(server.rest, *len);
    channel->is_cut = server.cuts && !*len;
    return NACRE_OK;
}

/* Gives all that a caller could see of a success, and nothing for a failure. */
static nc_buf ask(nacre_str answer, size_t piece_size, bool cuts) {
    server.rest = answer, server.piece_size = piece_size, server.cuts = cuts;
    nc_buf seen = nc_buf_make(NULL, SIZE_MAX);
    nc_link link = {0};
    nc_url url;
    nc_http_response response;
    MUST_WORK(nc_url_parse(&url, NC_LIT("http://localhost/"), NULL, &fuzz_error));
    nc_http_request request = {"GET", &url, .deadline = INT64_MAX, .max_bytes = LARGEST_BODY};
    if (nc_link_send(&response, &link, &request, &fuzz_error) == NACRE_OK) {
        MUST(response.status >= 200 && response.status <= 999 && response.body.len <= LARGEST_BODY);
        nc_buf_addf(&seen, "%d", response.status);
        nc_http_header header;
        for (size_t at = 0; nc_http_next_header(&header, &response, &at);)
            nc_json_write_string(&seen, header.name), nc_json_write_string(&seen, header.value);
        nc_buf_add(&seen, nc_buf_str(&response.body));
    }
    nc_http_response_dispose(&response);
    nc_url_dispose(&url);
    nc_link_dispose(&link);
    return seen;
}

FUZZ(link) {
    nc_buf whole = ask(input, SIZE_MAX, false), pieces = ask(input, 1 + input.len % 3, false);
    nc_buf cut = ask(input, SIZE_MAX, true);
    MUST(nc_str_eq(nc_buf_str(&whole), nc_buf_str(&pieces)));
    MUST(!cut.len || nc_str_eq(nc_buf_str(&whole), nc_buf_str(&cut)));
    nc_buf_dispose(&whole);
    nc_buf_dispose(&pieces);
    nc_buf_dispose(&cut);
}
