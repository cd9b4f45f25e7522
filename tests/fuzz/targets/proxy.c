/* What a confined program sends to its proxy. The host that is dialled is the one that the rules were asked about. */
#include "agent/link/link.h"
#include "agent/text.h"
#include "fuzz.h"

FUZZ(proxy) {
    nc_arena arena = {0};
    nc_url url = {0}, again = {0};
    nacre_str onward;
    if (nc_forward_read(&url, &onward, &arena, input)) {
        nc_host_pattern dialled;
        MUST(nc_host_pattern_parse(&dialled, nc_format(&arena, "%s:%d", url.host, (int64_t)url.port)));
        MUST(!dialled.is_wildcard && nc_url_matches(&url, &dialled, 1));
        MUST_WORK(nc_url_parse(&again, nc_buf_str(&url.text), NULL, &fuzz_error));
        MUST(nc_url_matches(&again, &dialled, 1));
        MUST(nc_str_starts(input, NC_LIT("CONNECT ")) == !onward.len);
        MUST(!onward.len || ((const char *)memchr(onward.ptr, ' ', onward.len))[1] == '/');
    }
    nc_url_dispose(&url);
    nc_url_dispose(&again);
    nc_arena_dispose(&arena);
}
