/* A stream of events. They are the same in whatever pieces it comes. */
#include "net/sse.h"

#include "fuzz.h"

static nc_buf read_events(nacre_str stream, size_t piece_size) {
    nc_buf seen = nc_buf_make(NULL, SIZE_MAX);
    nc_sse sse = nc_sse_make(200);
    while (stream.len) {
        nacre_str piece = {stream.ptr, NC_MIN(stream.len, piece_size)};
        stream = nc_str_from(stream, piece.len);
        while (nc_sse_next(&sse, &piece)) {
            nc_json_write_string(&seen, nc_buf_str(&sse.type));
            nc_json_write_string(&seen, nc_buf_str(&sse.data));
            nc_json_write_string(&seen, nc_buf_str(&sse.last_id));
        }
    }
    nc_sse_dispose(&sse);
    return seen;
}

FUZZ(sse) {
    nc_buf whole = read_events(input, SIZE_MAX), pieces = read_events(input, 1 + input.len % 3);
    MUST(nc_str_eq(nc_buf_str(&whole), nc_buf_str(&pieces)));
    nc_buf_dispose(&whole);
    nc_buf_dispose(&pieces);
}
