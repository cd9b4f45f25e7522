/* The pure parts of the HTTP client. Nothing here opens a socket. */
#include <arpa/inet.h>

#include "check.h"
#include "net/address.h"
#include "net/head.h"

static nacre_str objection_to(const char *text) {
    struct sockaddr_in ipv4 = {.sin_family = AF_INET};
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6};
    bool is_ipv4 = inet_pton(AF_INET, text, &ipv4.sin_addr) == 1;
    CHECK(is_ipv4 || inet_pton(AF_INET6, text, &ipv6.sin6_addr) == 1);
    const char *objection = nc_address_objection(is_ipv4 ? (struct sockaddr *)&ipv4 : (struct sockaddr *)&ipv6);
    return nacre_cstr(objection ? objection : "public");
}

TEST(each_range_ends_where_it_should) {
    static const struct {
        const char *kind, *addresses;
    } rows[] = {
        {"public",
         "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 "
         "169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 "
         "223.255.255.255 2000:: 2001:200:: 2001:db9:: 2003:: 2606:4700::1 3fff:1000:: ::ffff:8.8.8.8 "
         "64:ff9b::8.8.8.8"},
        {"unspecified", "0.0.0.0 0.255.255.255 :: ::ffff:0.0.0.0"},
        {"loopback", "127.0.0.0 127.255.255.255 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1"},
        {"private", "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 fc00:: fdff::1 "
                    "::ffff:10.0.0.1 2606:4700::5efe:10.0.0.1 2606:4700::200:5efe:10.0.0.1"},
        {"carrier-grade NAT", "100.64.0.0 100.127.255.255"},
        {"link-local", "169.254.0.0 169.254.255.255 fe80:: febf::1 64:ff9b::169.254.1.1"},
        {"multicast", "224.0.0.0 239.255.255.255 ff02::1"},
        {"reserved", "192.0.0.1 192.0.2.1 192.88.99.1 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 240.0.0.0 "
                     "255.255.255.255 ::127.0.0.1 ::ffff:0:7f00:1 64:ff9b:1::1 100::1 1fff::1 2001::1 2001:1ff::1 "
                     "2001:db8::1 2002:7f00:1:: 3fff::1 4000:: fec0::1"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        for (nacre_str rest = nacre_cstr(rows[i].addresses), address; nc_str_split(&address, &rest, ' ');) {
            char text[64] = {0};
            memcpy(text, address.ptr, address.len);
            check_row("%s", text);
            CHECK_STR(objection_to(text), rows[i].kind);
        }
    }
    CHECK(nc_address_objection(&(struct sockaddr){.sa_family = AF_UNIX}));
}

TEST(references_resolve_and_are_written_anew) {
    static const char *const rows[][2] = {
        {"HTTP://Example.COM:80", "http://example.com/"},
        {"https://a:443?q#f", "https://a/?q"},
        {"https://[::1]:8/é x\\", "https://[::1]:8/%C3%A9%20x%5C"},
        {"https://a#@b", "https://a/"},
        {"//b:1/x", "https://b:1/x"},
        {"", "https://a/b/c/d?q"},
        {"?y", "https://a/b/c/d?y"},
        {"g", "https://a/b/c/g"},
        {"g/.", "https://a/b/c/g/"},
        {"/g//h", "https://a/g//h"},
        {"/", "https://a/"},
        {"..", "https://a/b/"},
        {"../../../g?x/../y", "https://a/g?x/../y"},
        {"/\\b", "https://a/%5Cb"},
    };
    nc_url base, url;
    CHECK_OK(nc_url_parse(&base, NC_LIT("https://a/b/c/d?q"), NULL, &check_error));
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i][0]);
        CHECK_OK(nc_url_parse(&url, nacre_cstr(rows[i][0]), &base, &check_error));
        CHECK_STR(nc_buf_str(&url.text), rows[i][1]);
        nc_url_dispose(&url);
    }
    nc_url_dispose(&base);
}

TEST(a_url_that_could_be_misread_is_refused) {
    static const char *const rows[] = {"",
                                       "a/b",
                                       "file:///a",
                                       "ftp://a",
                                       "http:a",
                                       "http://",
                                       "http:///a",
                                       "http://u@a",
                                       "http://a\\b",
                                       "http://a b",
                                       "http://%61",
                                       "http://é",
                                       "http://a:",
                                       "http://a:0",
                                       "http://a:65536",
                                       "http://a:+1",
                                       "http://[::1",
                                       "http://[a]",
                                       "http://[::1%25lo]",
                                       "http://[::1]a",
                                       "http://a/\r\n",
                                       " http://a"};
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nc_url url;
        check_row("%s", rows[i]);
        CHECK_INT(nc_url_parse(&url, nacre_cstr(rows[i]), NULL, NULL), NACRE_EINVAL);
        nc_url_dispose(&url);
    }
}

TEST(a_pattern_matches_whole_labels) {
    static const struct {
        const char *pattern, *url;
        bool matches;
    } rows[] = {{"a.com", "https://A.com:8", true},     {"a.com", "https://ba.com", false},
                {"a.com", "https://a.com.b", false},    {"a.com", "https://b.a.com", false},
                {"*.a.com", "https://c.b.a.com", true}, {"*.a.com", "https://a.com", false},
                {"*.a.com", "https://bba.com", false},  {"a.com:443", "https://a.com", true},
                {"a.com:443", "http://a.com", false},   {"[::1]:8", "http://[::1]:8", true}};
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nc_url url;
        nc_host_pattern pattern;
        check_row("%s %s", rows[i].pattern, rows[i].url);
        CHECK(nc_host_pattern_parse(&pattern, nacre_cstr(rows[i].pattern)));
        CHECK_OK(nc_url_parse(&url, nacre_cstr(rows[i].url), NULL, &check_error));
        CHECK_INT(nc_url_matches(&url, &pattern, 1), rows[i].matches);
        nc_url_dispose(&url);
    }
}

TEST(a_head_keeps_the_last_response_alone) {
    static const char *const lines[] = {"HTTP/1.1 103 Early Hints\r\n",
                                        "Link: early\r\n",
                                        "\r\n",
                                        "HTTP/2 404 \r\n",
                                        "X-Long: a\r\n",
                                        "\tb\r\n",
                                        "no colon\r\n",
                                        "Empty:\r\n",
                                        "HTTP/1.1 200 OK\r\n"};
    nc_http_response response = {.head = nc_buf_make(NULL, NC_HTTP_HEAD_MAX)};
    for (size_t i = 0; i < NC_COUNT(lines); i++) nc_head_read_line(&response, nacre_cstr(lines[i]));
    CHECK_INT(response.status, 404);
    CHECK_STR(nc_http_reason(&response), "");
    CHECK_STR(nc_http_header_value(&response, "x-long"), "a b");
    CHECK(nc_http_header_value(&response, "empty").ptr && !nc_http_header_value(&response, "link").ptr);
    nc_http_response_dispose(&response);
}
