/* What curl prints of a response besides its body. */
#include <ctype.h>

#include "web/curl.h"

void nc_curl_write_head(nc_writer *out, const nc_curl_response *response, const char *prefix) {
    nc_writef(out, "%sHTTP/1.1 %d %s\r\n", prefix, response->status, nc_tool_text(response->reply, "status_text"));
    const nc_json *headers = nc_json_get(response->reply, "headers");
    for (uint32_t i = 0; headers && headers->type == NC_JSON_OBJECT && i < headers->object.count; i++) {
        const nc_json_member *header = &headers->object.members[i];
        bool is_list = header->value.type == NC_JSON_ARRAY;
        for (uint32_t at = 0; at < (is_list ? header->value.array.count : 1); at++) {
            const nc_json *value = is_list ? &header->value.array.items[at] : &header->value;
            if (value->type != NC_JSON_STRING) continue;
            nc_writef(out, "%s%.*s: %.*s\r\n", prefix, NC_FMT(header->key), (int)value->text.len, value->text.ptr);
        }
    }
    nc_writef(out, "%s\r\n", prefix);
}

static const char *header_of(const nc_curl_response *response, char *name) {
    for (char *at = name; *at; at++) *at = (char)tolower((unsigned char)*at);
    return nc_tool_text(nc_json_get(response->reply, "headers"), name);
}

static void write_variable(const char *name, const nc_curl_response *response) {
    if (nc_equal(name, "http_code") || nc_equal(name, "response_code"))
        nc_printf("%03d", response->status);
    else if (nc_equal(name, "size_download"))
        nc_printf("%zu", response->body.len);
    else if (nc_equal(name, "time_total"))
        nc_printf("%.6f", response->seconds);
    else if (nc_equal(name, "exitcode"))
        nc_printf("%d", response->exit_code);
    else if (nc_equal(name, "url"))
        nc_puts(response->url);
    else if (nc_equal(name, "url_effective"))
        nc_puts(response->reply ? nc_tool_text(response->reply, "url") : response->url);
    else if (nc_equal(name, "content_type"))
        nc_puts(header_of(response, (char[]){"content-type"}));
    else
        nc_die("--write-out: %%{%s} is not supported; see curl --help", name);
}

void nc_curl_write_out(const char *format, const nc_curl_response *response) {
    for (const char *at = format; *at; at++) {
        bool is_header = nc_starts_with(at, "%header{");
        const char *name = is_header                  ? at + 8
                           : nc_starts_with(at, "%{") ? at + 2
                                                      : NULL,
                   *end = name ? strchr(name, '}') : NULL;
        if (end) {
            char *copy = nc_duplicate(name, (size_t)(end - name));
            if (is_header)
                nc_puts(header_of(response, copy));
            else
                write_variable(copy, response);
            at = end;
        } else if (*at == '\\' && at[1] && strchr("nrt", at[1])) {
            at++;
            nc_putc((char)(*at == 'n' ? '\n' : *at == 'r' ? '\r' : '\t'));
        } else {
            nc_putc(*at);
            at += nc_starts_with(at, "%%");
        }
    }
}
