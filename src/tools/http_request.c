/* The tool http.request. */
#include "base/base64.h"
#include "base/utf8.h"
#include "tools/builtin.h"
#include "tools/visit.h"

#define JSON(...) #__VA_ARGS__

/* clang-format off */
static const char input_schema[] = JSON({
    "type": "object", "required": ["url"], "additionalProperties": false,
    "properties": {
        "url": {"type": "string"},
        "method": {"enum": ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"], "default": "GET"},
        "headers": {"type": "object", "additionalProperties": {"type": "string"}, "maxProperties": 100},
        "body": {"description": "Text or bytes. Anything else is sent as JSON."},
        "auth": {
            "description": "Sends a secret as a bearer token or, with a username, as a basic password.",
            "type": "object", "required": ["secret"], "additionalProperties": false,
            "properties": {"secret": {"type": "string"}, "username": {"type": "string"}}},
        "redirect": {"enum": ["follow", "manual", "error"]},
        "timeout_ms": {"type": "integer", "minimum": 1}}});

static const char output_schema[] = JSON({
    "type": "object", "required": ["status", "status_text", "url", "headers", "body"],
    "properties": {
        "status": {"type": "integer"},
        "status_text": {"type": "string"},
        "url": {"type": "string"},
        "headers": {"type": "object", "additionalProperties": {"type": ["string", "array"]}},
        "body": {"type": "string", "description": "A Uint8Array if it is not UTF-8."}}});
/* clang-format on */

enum { MOST_HEADERS = 1000 };

/* Repeated headers are joined by commas, but cookies may have commas of their own. */
static void add_values(nc_buf *out, const nc_http_response *response, nacre_str name) {
    bool is_list = nc_str_is(name, "set-cookie");
    nc_buf joined = nc_buf_make(NULL, SIZE_MAX);
    nc_http_header header;
    for (size_t at = 0, count = 0; nc_http_next_header(&header, response, &at);) {
        if (!nc_str_eq(header.name, name)) continue;
        nc_buf_adds(&joined, count++ ? ", " : "");
        (is_list ? nc_json_write_string : nc_buf_add)(&joined, header.value);
    }
    nc_buf_adds(out, is_list ? "[" : "");
    (is_list ? nc_buf_add : nc_json_write_string)(out, nc_buf_str(&joined));
    nc_buf_adds(out, is_list ? "]" : "");
    if (joined.status != NACRE_OK) out->status = joined.status;
    nc_buf_dispose(&joined);
}

static nacre_status add_headers(nc_buf *out, const nc_http_response *response, nacre_error *err) {
    nc_http_header header;
    for (size_t at = 0, count = 0; nc_http_next_header(&header, response, &at); count++) {
        if (count == MOST_HEADERS) return nc_fail(err, NACRE_ELIMIT, "the response has more than 1,000 headers");
        if (nc_http_header_value(response, header.name.ptr).ptr != header.value.ptr) continue;
        nc_buf_adds(out, count ? "," : "");
        nc_json_write_string(out, header.name);
        nc_buf_addc(out, ':');
        add_values(out, response, header.name);
    }
    return NACRE_OK;
}

static nacre_status write_response(nc_buf *out, const nc_visit *visit, nacre_error *err) {
    const nc_http_response *response = &visit->response;
    nacre_str body = nc_buf_str(&response->body);
    nc_buf_addf(out, "{\"status\":%d,\"status_text\":", response->status);
    nc_json_write_string(out, nc_http_reason(response));
    nc_buf_adds(out, ",\"url\":");
    nc_json_write_string(out, nc_buf_str(&visit->url.text));
    nc_buf_adds(out, ",\"headers\":{");
    nacre_status status = add_headers(out, response, err);
    nc_buf_adds(out, "},\"body\":");
    if (nc_utf8_valid(body)) {
        nc_json_write_string(out, body);
    } else {
        nc_buf_adds(out, "{\"$bytes\":\"");
        nc_base64_encode(out, body);
        nc_buf_adds(out, "\"}");
    }
    nc_buf_addc(out, '}');
    return status;
}

static void serve(nc_worker *worker, nacre_call *call) { nc_visit_serve(worker, call, write_response); }

static void describe_secrets(nc_buf *out, const nacre_host *host) {
    size_t described = 0;
    for (size_t i = 0; i < host->secret_count; i++) {
        const nc_secret *secret = &host->secrets[i];
        if (!secret->host_count) continue;
        nc_buf_adds(out, described++ ? "; " : "\nName a secret in auth, or as " NC_PLACEHOLDER "NAME}} in a header: ");
        nc_buf_addf(out, "%.*s is for", NC_FMT(secret->name));
        const nc_json *hosts = nc_json_get(secret->source, "hosts");
        for (uint32_t at = 0; at < hosts->array.count; at++)
            nc_buf_addf(out, "%s %.*s", at ? "," : "", NC_FMT(hosts->array.items[at].text));
    }
    nc_buf_adds(out, described ? "." : "");
}

nacre_status nc_define_http_request(nc_host_tool *tool, nacre_error *err) {
    nc_buf description = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&description,
                "Makes an HTTP request, and gives the response whatever its status. fetch() and curl use it.");
    describe_secrets(&description, tool->host);
    tool->definition =
        (nacre_tool){sizeof(nacre_tool), NC_LIT("http.request"), nc_config_keep(tool->host, &description),
                     nacre_cstr(input_schema), nacre_cstr(output_schema)};
    tool->serve = serve;
    return tool->definition.description.ptr ? NACRE_OK : nc_out_of_memory(err);
}
