/* A response's head is kept as its reason phrase and then each name and value, all ending in a NUL. */
#include "net/head.h"

#include <stdlib.h>
#include <strings.h>

static bool is_token(nacre_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] <= ' ' || text.ptr[i] > '~' || strchr("\"(),/:;<=>?@[\\]{}", text.ptr[i])) return false;
    return text.len > 0;
}

static bool has_control(nacre_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (((unsigned char)text.ptr[i] < ' ' && text.ptr[i] != '\t') || text.ptr[i] == 0x7f) return true;
    return false;
}

static nacre_str trim(nacre_str text) {
    while (text.len && (unsigned char)text.ptr[text.len - 1] <= ' ') text.len--;
    while (text.len && (unsigned char)text.ptr[0] <= ' ') text = nc_str_from(text, 1);
    return text;
}

static bool prepend(nc_curl_list **list, nc_arena *arena, nacre_str name, nacre_str separator, nacre_str value) {
    nc_curl_list *item = nc_arena_alloc(arena, 1, sizeof *item + name.len + separator.len + value.len + 1);
    if (!item) return false;
    char *text = (char *)(item + 1), *end = mempcpy(mempcpy(text, name.ptr, name.len), separator.ptr, separator.len);
    if (value.len) memcpy(end, value.ptr, value.len);
    *item = (nc_curl_list){text, *list};
    *list = item;
    return true;
}

nacre_status nc_head_write(nc_curl_list **out, nc_arena *arena, const nc_http_request *request, nacre_error *err) {
    bool has_type = false;
    size_t size = 0;
    /* To libcurl, "Name:" removes a header of its own, and "Name;" sends an empty one. */
    bool ok = prepend(out, arena, NC_LIT("Expect"), NC_LIT(":"), NC_LIT(""));
    for (size_t i = request->header_count; ok && i-- > 0;) {
        nacre_str name = request->headers[i].name, value = request->headers[i].value;
        if ((size += name.len + value.len + 4) > NC_HTTP_HEAD_MAX)
            return nc_fail(err, NACRE_EINVAL, "the headers are larger than 256 KiB");
        if (!is_token(name)) return nc_fail(err, NACRE_EINVAL, "\"%.*s\" is not a header's name", NC_FMT(name));
        if (has_control(value))
            return nc_fail(err, NACRE_EINVAL, "the header %.*s has a control character", NC_FMT(name));
        has_type |= name.len == 12 && strncasecmp(name.ptr, "content-type", 12) == 0;
        value = trim(value);
        ok = prepend(out, arena, name, value.len ? NC_LIT(": ") : NC_LIT(";"), value);
    }
    if (ok && !has_type) ok = prepend(out, arena, NC_LIT("Content-Type"), NC_LIT(":"), NC_LIT(""));
    return ok ? NACRE_OK : nc_out_of_memory(err);
}

static void add_field(nc_buf *head, nacre_str text, bool is_name) {
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        nc_buf_addc(head, (char)(!byte ? ' ' : is_name && byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte));
    }
    nc_buf_addc(head, 0);
}

static void read_status(nc_http_response *response, nacre_str line) {
    nacre_str version, code = {0};
    nc_str_split(&version, &line, ' ');
    nc_str_split(&code, &line, ' ');
    response->status = 0;
    for (size_t i = 0; i < NC_MIN(code.len, 3) && code.ptr[i] >= '0' && code.ptr[i] <= '9'; i++)
        response->status = response->status * 10 + code.ptr[i] - '0';
    nc_buf_truncate(&response->head, 0);
    add_field(&response->head, line, false);
}

void nc_head_read_line(nc_http_response *response, nacre_str line) {
    nacre_str value = trim(line), name;
    if (response->status < 200 && nc_str_starts(line, NC_LIT("HTTP/"))) {
        read_status(response, value);
    } else if (value.len == 0 || response->head.len == 0) {
        return;
    } else if (value.ptr != line.ptr) { /* a folded line continues the last value */
        response->head.ptr[response->head.len - 1] = ' ';
        add_field(&response->head, value, false);
    } else if (nc_str_split(&name, &value, ':') && is_token(name)) {
        add_field(&response->head, name, true);
        add_field(&response->head, trim(value), false);
    }
}

bool nc_http_next_header(nc_http_header *out, const nc_http_response *response, size_t *at) {
    if (*at == 0) *at = nc_http_reason(response).len + 1;
    if (*at >= response->head.len || response->head.status != NACRE_OK) return false;
    out->name = nacre_cstr(response->head.ptr + *at);
    out->value = nacre_cstr(out->name.ptr + out->name.len + 1);
    *at += out->name.len + out->value.len + 2;
    return true;
}

nacre_str nc_http_header_value(const nc_http_response *response, const char *name) {
    nc_http_header header;
    for (size_t at = 0; nc_http_next_header(&header, response, &at);)
        if (nc_str_is(header.name, name)) return header.value;
    return (nacre_str){0};
}
