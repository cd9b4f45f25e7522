/* A base and a reference, a line each. The gate and the HTTP client must see the same host and path. */
#include "net/url.h"

#include "fuzz.h"
#include "gate/location.h"

static void check_rewritten(const nc_url *url) {
    nacre_str text = nc_buf_str(&url->text);
    for (size_t i = 0; i < text.len; i++) MUST(text.ptr[i] > ' ' && text.ptr[i] <= '~' && text.ptr[i] != '\\');
    nc_url again;
    MUST_WORK(nc_url_parse(&again, text, NULL, &fuzz_error));
    MUST(nc_str_eq(nc_buf_str(&again.text), text) && strcmp(again.host, url->host) == 0 && again.port == url->port);
    nc_url_dispose(&again);
}

FUZZ(url) {
    nacre_str first = fuzz_line(&input), second = fuzz_line(&input);
    nc_url base, url = {0};
    nc_host_pattern pattern;
    nc_host_pattern_parse(&pattern, first);
    if (nc_url_parse(&base, first, NULL, &fuzz_error) == NACRE_OK &&
        nc_url_parse(&url, second, &base, &fuzz_error) == NACRE_OK) {
        check_rewritten(&base);
        check_rewritten(&url);
        nacre_str host = nacre_cstr(url.host);
        bool is_absolute = nc_str_starts(second, NC_LIT("http://")) || nc_str_starts(second, NC_LIT("https://"));
        if (is_absolute && nc_host_pattern_is_valid(host)) MUST(nc_host_matches(host, second) != NC_NO);
        /* What the gate is sure of must hold for the URL that is sent. */
        nc_truth before = is_absolute && nc_root_is_valid(first) ? nc_is_under(first, second) : NC_UNDECIDED;
        if (before != NC_UNDECIDED)
            MUST(nc_is_under(nc_buf_str(&base.text), nc_buf_str(&url.text)) != (before == NC_YES ? NC_NO : NC_YES));
    }
    nc_url_dispose(&base);
    nc_url_dispose(&url);
}
