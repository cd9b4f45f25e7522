/* From curl's options to the arguments of http.request. */
#include <ctype.h>
#include <strings.h>

#include "base/base64.h"
#include "base/utf8.h"
#include "web/curl.h"

#define PLACEHOLDER "{{secret:"

nc_span nc_curl_read(const char *path) {
    nc_reader *in = nc_allocate(1, sizeof *in);
    nc_span all = nc_reader_try_open(in, path) ? nc_read_rest(in) : (nc_span){0};
    if (all.ptr && !in->error) return all;
    nc_warn("(%d) cannot read %s: %s", NC_CURL_CANNOT_READ, nc_quote(path), strerror(in->error ? in->error : errno));
    nc_exit(NC_CURL_CANNOT_READ);
}

static void add_encoded(nc_buffer *out, const char *value) {
    const char *equals = strchr(value, '='), *mark = equals ? equals : strchr(value, '@');
    if (mark && mark > value) nc_buffer_addf(out, "%.*s=", (int)(mark - value), value);
    nc_span text = mark && !equals ? nc_curl_read(mark + 1) : nc_span_of(mark ? mark + 1 : value);
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (byte == ' ' || isalnum(byte) || (byte && strchr("-._~", byte)))
            nc_buffer_addc(out, (char)(byte == ' ' ? '+' : byte));
        else
            nc_buffer_addf(out, "%%%02X", byte);
    }
}

void nc_curl_add_data(nc_curl_request *request, nc_curl_data kind, const char *value) {
    nc_buffer *body = &request->body;
    if (request->has_form || request->is_upload) nc_die_usage("use only one of --data, --form and --upload-file");
    if (request->has_body && kind != NC_DATA_JSON) nc_buffer_addc(body, '&');
    request->has_body = true;
    if (kind == NC_DATA_JSON) NC_APPEND(request->defaults, "Accept: application/json");
    if (kind == NC_DATA_JSON) NC_APPEND(request->defaults, "Content-Type: application/json");
    bool is_file = *value == '@' && kind != NC_DATA_RAW && kind != NC_DATA_ENCODED;
    nc_span text = is_file ? nc_curl_read(value + 1) : nc_span_of(value);
    if (kind == NC_DATA_ENCODED) add_encoded(body, value);
    for (size_t i = 0; kind != NC_DATA_ENCODED && i < text.len; i++)
        if (!is_file || kind != NC_DATA_LINES || !strchr("\r\n", text.ptr[i])) nc_buffer_addc(body, text.ptr[i]);
}

static const char *boundary(void) {
    static const char *text;
    uint64_t random = 0;
    if (!text && nc_sys(NC_SYS_RANDOM, nc_bytes(&random, sizeof random)) < 0) nc_die("there is no randomness");
    return text ? text : (text = nc_format("------------------------%016llx", (unsigned long long)random));
}

static void add_parameter(nc_buffer *out, const char *name, const char *value) {
    nc_buffer_addf(out, "; %s=\"", name);
    for (; *value; value++) nc_buffer_addf(out, strchr("\"\r\n", *value) ? "%%%02X" : "%c", *value);
    nc_buffer_addc(out, '"');
}

static const char *type_of(const char *path) {
    static const char *const types[][2] = {
        {".gif", "image/gif"},  {".jpg", "image/jpeg"},      {".jpeg", "image/jpeg"},
        {".png", "image/png"},  {".svg", "image/svg+xml"},   {".txt", "text/plain"},
        {".html", "text/html"}, {".pdf", "application/pdf"}, {".xml", "application/xml"}};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < NC_COUNT(types); i++)
        if (!strcasecmp(ending, types[i][0])) return types[i][1];
    return "application/octet-stream";
}

/* Cuts ";NAME=VALUE" out of the text, and returns the value. */
static const char *take_parameter(char *text, const char *start) {
    char *at = strstr(text, start);
    if (!at) return NULL;
    const char *value = at + strlen(start), *end = strchrnul(value, ';'),
               *taken = nc_duplicate(value, (size_t)(end - value));
    memmove(at, end, strlen(end) + 1);
    return taken;
}

void nc_curl_add_field(nc_curl_request *request, const char *value, bool is_literal) {
    char *name = nc_duplicate(value, strlen(value)), *content = strchr(name, '=');
    if (!content) nc_die_usage("a form field is NAME=VALUE or NAME=@FILE");
    if (request->has_body && !request->has_form) nc_die_usage("use only one of --data, --form and --upload-file");
    *content++ = 0;
    const char *type = is_literal ? NULL : take_parameter(content, ";type=");
    const char *file_name = is_literal ? NULL : take_parameter(content, ";filename=");
    bool is_file = !is_literal && (*content == '@' || *content == '<');
    if (is_file && *content == '@' && !file_name)
        file_name = strrchr(content, '/') ? strrchr(content, '/') + 1 : content + 1;
    if (file_name && !type) type = type_of(file_name);
    nc_span text = is_file ? nc_curl_read(content + 1) : nc_span_of(content);
    nc_buffer *body = &request->body;
    /* Each field takes the place of the two dashes that closed the form. */
    if (request->has_form)
        body->len -= strlen("--\r\n");
    else
        nc_buffer_addf(body, "--%s", boundary());
    nc_buffer_addf(body, "\r\nContent-Disposition: form-data");
    add_parameter(body, "name", name);
    if (file_name) add_parameter(body, "filename", file_name);
    nc_buffer_addf(body, "%s%s\r\n\r\n", type ? "\r\nContent-Type: " : "", type ? type : "");
    nc_buffer_add(body, text.ptr, text.len);
    nc_buffer_addf(body, "\r\n--%s--\r\n", boundary());
    request->has_body = request->has_form = true;
}

typedef NC_LIST(const char *) lines;

static size_t name_length(const char *line) { return strcspn(line, ":;"); }

static bool has_header(const char *const *headers, size_t count, const char *line) {
    for (size_t i = 0; i < count; i++)
        if (name_length(headers[i]) == name_length(line) && !strncasecmp(headers[i], line, name_length(line)))
            return true;
    return false;
}

static void add_default(lines *headers, const char *line) {
    if (!has_header(headers->items, headers->count, line)) NC_APPEND(*headers, line);
}

static const char *value_of(const char *line) {
    line += name_length(line);
    return *line ? line + 1 + strspn(line + 1, " \t") : line;
}

/* "Name:" removes a header and "Name;" sends it empty. Repeated ones are joined. */
static void add_headers(nc_buf *out, const lines *headers) {
    size_t written = 0;
    for (size_t i = 0; i < headers->count; i++) {
        const char *line = headers->items[i], *value = value_of(line);
        if (!line[name_length(line)]) nc_die_usage("the header %s has no colon", nc_quote(line));
        if (has_header(headers->items, i, line) || (!*value && line[name_length(line)] == ':')) continue;
        for (size_t later = i + 1; later < headers->count; later++)
            if (has_header(&headers->items[later], 1, line))
                value = nc_format("%s%s %s", value, strncasecmp(line, "cookie:", 7) ? "," : ";",
                                  value_of(headers->items[later]));
        nc_buf_adds(out, written++ ? "," : "");
        nc_json_write_string(out, (nacre_str){line, name_length(line)});
        nc_buf_addc(out, ':');
        nc_json_write_string(out, nacre_cstr(value));
    }
}

/* A password that is a placeholder has to be encoded by the host. */
static void add_user(nc_buf *out, lines *headers, const char *user) {
    const char *secret = strstr(user, ":" PLACEHOLDER), *name = secret ? secret + strlen(":" PLACEHOLDER) : NULL;
    if (name && nc_equal(strchrnul(name, '}'), "}}")) {
        nc_buf_adds(out, ",\"auth\":{\"username\":");
        nc_json_write_string(out, (nacre_str){user, (size_t)(secret - user)});
        nc_buf_adds(out, ",\"secret\":");
        nc_json_write_string(out, (nacre_str){name, strlen(name) - 2});
        nc_buf_addc(out, '}');
        return;
    }
    if (strstr(user, PLACEHOLDER) || !strchr(user, ':'))
        nc_die_usage("--user is NAME:PASSWORD or NAME:" PLACEHOLDER "NAME}}");
    nc_buf header = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&header, "Authorization: Basic ");
    nc_base64_encode(&header, nacre_cstr(user));
    add_default(headers, header.ptr);
}

static void add_body(nc_buf *out, nacre_str body) {
    bool is_text = nc_utf8_valid(body);
    nc_buf_adds(out, is_text ? ",\"body\":" : ",\"body\":{\"$bytes\":\"");
    (is_text ? nc_json_write_string : nc_base64_encode)(out, body);
    nc_buf_adds(out, is_text ? "" : "\"}");
}

nacre_str nc_curl_arguments(const nc_curl_request *request, const char *url) {
    nacre_str body = {request->body.len ? request->body.ptr : "", request->body.len};
    bool sends_body = request->has_body && !request->moves_data_to_query;
    if (request->has_body && !sends_body)
        url =
            nc_format("%.*s%c%.*s", (int)strcspn(url, "#"), url, strchr(url, '?') ? '&' : '?', (int)body.len, body.ptr);
    const char *usual = request->is_head ? "HEAD" : request->is_upload ? "PUT" : sends_body ? "POST" : "GET";
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&out, "{\"method\":");
    nc_json_write_string(&out, nacre_cstr(request->method ? request->method : usual));
    nc_buf_adds(&out, ",\"url\":");
    nc_json_write_string(&out, nacre_cstr(url));
    lines headers = {0};
    for (size_t i = 0; i < request->headers.count; i++) NC_APPEND(headers, request->headers.items[i]);
    for (size_t i = 0; i < request->defaults.count; i++) add_default(&headers, request->defaults.items[i]);
    if (request->has_form)
        add_default(&headers, nc_format("Content-Type: multipart/form-data; boundary=%s", boundary()));
    if (sends_body && !request->is_upload) add_default(&headers, "Content-Type: application/x-www-form-urlencoded");
    if (request->user) add_user(&out, &headers, request->user);
    nc_buf_adds(&out, ",\"headers\":{");
    add_headers(&out, &headers);
    nc_buf_addc(&out, '}');
    if (sends_body) add_body(&out, body);
    if (request->timeout_ms) nc_buf_addf(&out, ",\"timeout_ms\":%lld", (long long)request->timeout_ms);
    nc_buf_adds(&out, request->follows ? "}" : ",\"redirect\":\"manual\"}");
    if (out.status != NACRE_OK) nc_die("memory exhausted");
    return nc_buf_str(&out);
}
