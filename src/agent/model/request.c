#include "agent/model/request.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/utf8.h"

enum { ATTEMPTS = 4, LONGEST_DETAIL = 400 };
#define FIRST_PAUSE_NS (500 * NC_MS)
#define LONGEST_PAUSE_NS (120 * NC_SECOND)
#define LOOK_UP_NS (10 * NC_SECOND)

/* A provider may quote the key that it was sent. OpenRouter adds what its own provider said. */
static nacre_str detail_of(const nc_model *model, nc_arena *arena, const nc_json *error, nacre_str otherwise) {
    static const char *const paths[] = {"message", "error", "detail"};
    nacre_str detail = {0}, raw = nc_text_at(error, "metadata.raw");
    for (size_t i = 0; i < NC_COUNT(paths) && !detail.len; i++) detail = nc_text_at(error, paths[i]);
    detail = nc_format(arena, "%t%s%t", nc_trim(detail.len ? detail : otherwise), raw.len ? ": " : "", nc_trim(raw));
    for (char *at = (char *)detail.ptr; model->key.len >= 4 && (at = strstr(at, model->key.ptr)); at += model->key.len)
        memset(at, '*', model->key.len);
    return nc_copy(arena, nc_utf8_prefix(detail, LONGEST_DETAIL));
}

static const nc_json *error_in(const nc_json *answer) {
    static const char *const paths[] = {"error", "0.error", "choices.0.error"};
    for (size_t i = 0; i < NC_COUNT(paths); i++)
        if (nc_at(answer, paths[i], NC_JSON_OBJECT)) return nc_at(answer, paths[i], NC_JSON_OBJECT);
    return answer;
}

static int64_t to_pause(double seconds) { return seconds > 0 ? (int64_t)(NC_MIN(seconds, 1e6) * 1e9) : 0; }

static nc_fault judge(nc_arena *arena, int64_t status, const nc_json *error, nacre_str problem) {
    nacre_str code = nc_text_at(error, "code");
    /* Groq refuses its own model's malformed call as if it were ours, and OpenAI reports a lack of money as a rate. */
    bool is_passing = status == 408 || status == 409 || status == 429 || status >= 498 ||
                      nc_str_is(code, "tool_use_failed") || nc_str_is(code, "output_parse_failed");
    nc_fault fault = {problem, is_passing && !nc_str_is(code, "insufficient_quota"), !is_passing && status >= 400};
    /* Gemini has no header for it. */
    NC_EACH (detail, nc_at(error, "details", NC_JSON_ARRAY))
        if (!fault.pause_ns)
            fault.pause_ns = to_pause(strtod(nc_copy(arena, nc_text_at(detail, "retryDelay")).ptr, NULL));
    return fault;
}

nc_fault nc_fault_within(const nc_model *model, nc_arena *arena, const nc_json *event, nacre_str text) {
    const nc_json *error = error_in(event);
    if (event && error == event && !nc_text_at(event, "error").len && !nc_str_is(nc_text_at(event, "object"), "error"))
        return (nc_fault){0};
    int64_t status = nc_number_at(error, "code");
    if (status < 400) status = nc_str_is(nc_text_at(error, "type"), "invalid_request_error") ? 400 : 500;
    return judge(arena, status, error,
                 nc_format(arena, "%s: %t", event ? "the reply is an error" : "the reply is not JSON",
                           detail_of(model, arena, error, text)));
}

static int64_t asked_pause(const nc_http_response *response) {
    const char *ms = nc_http_header_value(response, "retry-after-ms").ptr,
               *after = nc_http_header_value(response, "retry-after").ptr;
    struct tm date = {0};
    if (ms || !after) return ms ? to_pause(strtod(ms, NULL) / 1000) : 0;
    bool is_date = strptime(after, "%a, %d %b %Y %T GMT", &date);
    return to_pause(is_date ? difftime(timegm(&date), time(NULL)) : strtod(after, NULL));
}

static nc_fault fault_of(const nc_model *model, nc_arena *arena, const nc_http_response *response) {
    nacre_str body = nc_buf_str(&response->body);
    const nc_json *error = error_in(nc_parse(arena, body));
    nacre_str detail = detail_of(model, arena, error, body);
    const char *variable = model->provider->key_variable;
    bool is_key = variable && (response->status == 401 || nc_mentions(detail, "API key"));
    nc_fault fault = judge(arena, response->status, error,
                           nc_format(arena, "status %d%s%s%s: %t", (int64_t)response->status, is_key ? " (check " : "",
                                     is_key ? variable : "", is_key ? ")" : "", detail));
    int64_t pause = asked_pause(response);
    if (pause) fault.pause_ns = pause, fault.is_passing |= response->status == 402;
    return fault;
}

static void set_headers(nc_http_request *request, const nc_model *model, nc_arena *arena, nacre_str body_type) {
    const nc_wire *wire = model->provider->wire;
    const nc_json *more = model->headers;
    size_t count = 0, more_count = more ? more->object.count : 0;
    nc_http_header *headers = nc_must(nc_arena_alloc(arena, 3 + more_count, sizeof *headers));
    if (body_type.len) headers[count++] = (nc_http_header){NC_LIT("Content-Type"), body_type};
    if (model->key.len)
        headers[count++] =
            (nc_http_header){nacre_cstr(wire->key_header), nc_format(arena, "%s%t", wire->key_prefix, model->key)};
    if (wire->version.name.len) headers[count++] = wire->version;
    for (size_t i = 0; i < more_count; i++)
        headers[count++] = (nc_http_header){more->object.members[i].key, more->object.members[i].value.text};
    request->headers = headers;
    request->header_count = count;
}

nc_fault nc_model_send(nc_http_response *out, const nc_model *model, nc_arena *arena, nacre_str path,
                       nacre_str body_type, nc_http_request request) {
    nc_url url;
    nacre_error err;
    *out = (nc_http_response){0};
    nacre_status status = nc_url_parse(&url, nc_format(arena, "%t%t", model->url, path), NULL, &err);
    if (status != NACRE_OK) nc_error_set(&err, "check %s: %s", model->provider->url_variable, err.message);
    request.method = body_type.len ? "POST" : "GET";
    request.url = &url;
    request.max_bytes = NC_LARGEST_REPLY;
    set_headers(&request, model, arena, body_type);
    if (status == NACRE_OK) status = nc_link_send(out, &model->agent->link, &request, &err);
    nc_url_dispose(&url);
    if (status != NACRE_OK) return (nc_fault){nc_copy(arena, nacre_cstr(err.message)), status == NACRE_ESYSTEM};
    return out->status == 200 ? (nc_fault){0} : fault_of(model, arena, out);
}

nacre_status nc_fault_outwait(const nc_model *model, nc_arena *arena, const nc_fault *fault, int attempt,
                              int64_t deadline, nacre_error *err) {
    nacre_str message = nc_format(arena, "%s: %t", model->provider->name, fault->problem);
    nc_error_set(err, "%s", message.ptr);
    if (nc_agent_is_stopped(model->agent)) return NACRE_ESTATE;
    int64_t pause = fault->pause_ns ? fault->pause_ns : FIRST_PAUSE_NS << (attempt - 1);
    if (!fault->is_passing || attempt >= ATTEMPTS || pause > NC_MIN(LONGEST_PAUSE_NS, deadline - nc_now()))
        return NACRE_ESYSTEM;
    nc_agent_note(model->agent, nc_format(arena, "%t; trying again", message));
    return nc_agent_pause(model->agent, pause) ? NACRE_OK : NACRE_ESTATE;
}

nacre_status nc_model_request(const nc_json **out, const nc_model *model, nc_arena *arena, nacre_str path,
                              nacre_str body_type, nacre_str body, int64_t deadline, nacre_error *err) {
    nc_http_request request = {
        .body = body, .deadline = deadline, .is_cancelled = nc_agent_is_stopped, .user = model->agent};
    for (int attempt = 1;; attempt++) {
        nc_http_response response;
        nc_fault fault = nc_model_send(&response, model, arena, path, body_type, request);
        *out = fault.problem.len ? NULL : nc_parse(arena, nc_buf_str(&response.body));
        if (!fault.problem.len) fault = nc_fault_within(model, arena, *out, nc_buf_str(&response.body));
        bool is_absent = response.status == 404 || response.status == 405 || response.status == 501;
        nc_http_response_dispose(&response);
        if (!fault.problem.len) return NACRE_OK;
        fault.is_passing &= body_type.len > 0;
        nacre_status status = nc_fault_outwait(model, arena, &fault, attempt, request.deadline, err);
        if (status != NACRE_OK) return is_absent ? NACRE_ENOTFOUND : status;
    }
}

nacre_status nc_model_get(const nc_json **out, const nc_model *model, nc_arena *arena, nacre_str path,
                          nacre_error *err) {
    return nc_model_request(out, model, arena, path, NC_LIT(""), NC_LIT(""), nc_now() + LOOK_UP_NS, err);
}
