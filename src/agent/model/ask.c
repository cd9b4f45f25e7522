/* Requests to a provider. Whatever is not a whole, well-ended reply is an error and never an answer. */
#include <stdlib.h>

#include "agent/model/wire.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "net/sse.h"

enum { ATTEMPTS = 4, LARGEST_REPLY = 16 << 20, LARGEST_STREAM = 256 << 20, LONGEST_DETAIL = 300 };
#define FIRST_PAUSE_NS (500 * NC_MS)
#define LONGEST_PAUSE_NS (120 * NC_SECOND)
#define REQUEST_NS (120 * NC_SECOND)

typedef struct {
    nc_draft draft;
    nc_sse events;
    size_t shown, received;
    bool is_shown;
} listener;

static nacre_status send_request(nc_http_response *out, const nc_model *model, nc_arena *arena, nacre_str path,
                                 nacre_str body_type, nc_http_request request, nacre_error *err) {
    const nc_wire *wire = model->provider->wire;
    nc_http_header headers[3];
    if (body_type.len) headers[request.header_count++] = (nc_http_header){NC_LIT("Content-Type"), body_type};
    if (model->key.len)
        headers[request.header_count++] =
            (nc_http_header){nacre_cstr(wire->key_header), nc_format(arena, "%s%t", wire->key_prefix, model->key)};
    if (wire->version.name.len) headers[request.header_count++] = wire->version;
    nc_url url;
    nacre_status status = nc_url_parse(&url, nc_format(arena, "%t%t", model->url, path), NULL, err);
    request.method = body_type.len ? "POST" : "GET";
    request.url = &url;
    request.headers = headers;
    request.max_bytes = LARGEST_REPLY;
    if (status == NACRE_OK) status = nc_http_send(out, &model->agent->http, &request, err);
    nc_url_dispose(&url);
    return status;
}

/* A provider may quote the key that it was sent. */
static nacre_str detail_of(const nc_model *model, nc_arena *arena, const nc_json *answer, nacre_str otherwise) {
    static const char *const paths[] = {"error.message", "0.error.message", "error", "message"};
    nacre_str detail = {0};
    for (size_t i = 0; i < NC_COUNT(paths) && !detail.len; i++) detail = nc_text_at(answer, paths[i]);
    detail = nc_copy(arena, nc_trim(detail.len ? detail : otherwise));
    for (char *at; model->key.len >= 4 && (at = strstr(detail.ptr, model->key.ptr));)
        memset(at, *at == '*' ? '#' : '*', model->key.len);
    return nc_copy(arena, nc_utf8_prefix(detail, LONGEST_DETAIL));
}

static nacre_str explain_status(const nc_model *model, nc_arena *arena, const nc_http_response *response) {
    nacre_str body = nc_buf_str(&response->body), detail = detail_of(model, arena, nc_parse(arena, body), body);
    const char *variable = model->provider->key_variable;
    bool is_key = variable && (response->status == 401 || nc_mentions(detail, "API key"));
    return nc_format(arena, "status %d%s%s%s: %t", (int64_t)response->status, is_key ? " (check " : "",
                     is_key ? variable : "", is_key ? ")" : "", detail);
}

nacre_status nc_model_request(const nc_json **out, const nc_model *model, nc_arena *arena, nacre_str path,
                              nacre_str body_type, nacre_str body, nacre_error *err) {
    nc_http_response response = {0};
    nc_http_request request = {.body = body,
                               .deadline = nc_now() + REQUEST_NS / (body_type.len ? 1 : 12),
                               .is_cancelled = nc_agent_is_stopped,
                               .user = model->agent};
    nacre_status status = send_request(&response, model, arena, path, body_type, request, err);
    *out = status == NACRE_OK && response.status == 200 ? nc_parse(arena, nc_buf_str(&response.body)) : NULL;
    if (status == NACRE_OK && !*out)
        status = nc_fail(err, response.status == 404 ? NACRE_ENOTFOUND : NACRE_ESYSTEM, "%s: %s", model->provider->name,
                         explain_status(model, arena, &response).ptr);
    nc_http_response_dispose(&response);
    return status;
}

static void take_event(listener *self, nacre_str text) {
    nc_draft *draft = &self->draft;
    nc_arena scratch = {0};
    const nc_json *event = nc_parse(&scratch, text), *error = nc_json_get(event, "error");
    if (nc_str_is(nc_trim(text), "[DONE]")) {
        draft->is_complete = true;
    } else if (!event || (error && error->type != NC_JSON_NULL)) {
        draft->problem =
            nc_format(draft->arena, "%s%t",
                      event ? "" : "the reply is not JSON: ", detail_of(draft->model, &scratch, event, text));
        draft->is_passing = true;
    } else {
        draft->model->provider->wire->read(draft, event);
    }
    nc_arena_dispose(&scratch);
    nc_front *front = draft->model->agent->front;
    if (self->is_shown && front->on_text && draft->text.len > self->shown && !draft->problem.len)
        front->on_text(front, nc_str_from(nc_buf_str(&draft->text), self->shown));
    self->shown = draft->text.len;
}

static bool is_stream(const nc_http_response *response) {
    return response->status == 200 &&
           nc_str_starts(nc_http_header_value(response, "content-type"), NC_LIT("text/event-stream"));
}

static bool on_data(nc_http_response *response, void *user) {
    listener *self = user;
    if (!is_stream(response)) return true;
    for (nacre_str rest = nc_buf_str(&response->body); !self->draft.problem.len && nc_sse_next(&self->events, &rest);)
        if (self->events.data.len) take_event(self, nc_buf_str(&self->events.data));
    self->received += response->body.len;
    nc_buf_truncate(&response->body, 0);
    if (self->events.status != NACRE_OK || self->received > LARGEST_STREAM)
        self->draft.problem = NC_LIT("the reply is too large");
    return !self->draft.problem.len;
}

static bool is_cancelled(void *user) { return nc_agent_is_stopped(((listener *)user)->draft.model->agent); }

/* A member of the settings' "options" replaces ours. */
static nacre_str write_body(nc_arena *arena, const nc_model *model, const nc_prompt *prompt) {
    nc_buf body = nc_new_text();
    nc_buf_addc(&body, '{');
    model->provider->wire->write(&body, arena, model, prompt);
    nc_buf_addc(&body, '}');
    const nc_json *options = model->agent->settings.options,
                  *ours = options ? nc_parse(arena, nc_buf_str(&body)) : NULL;
    if (!ours) return nc_keep(arena, &body);
    nc_buf_truncate(&body, 0);
    for (const nc_json *from = options; from; from = from == ours ? NULL : ours)
        for (const nc_json_member *member = from->object.members;
             member && member < from->object.members + from->object.count; member++)
            if (member->value.type != NC_JSON_NULL && (from == options || !nc_json_find(options, member->key)))
                nc_write(&body, "%s%T:%J", body.len ? "," : "{", member->key, &member->value);
    nc_buf_addc(&body, '}');
    return nc_keep(arena, &body);
}

static void finish(nc_message *out, nc_draft *draft, size_t sent) {
    nc_arena *arena = draft->arena;
    nc_buf native = nc_new_text(), calls = native;
    draft->model->provider->wire->finish(&native, &calls, draft);
    *out = (nc_message){NC_ROLE_MODEL, nc_copy(arena, nc_buf_str(&draft->text)), .origin = draft->model->full_name,
                        .native = nc_keep(arena, &native), .tokens = draft->input_tokens + draft->output_tokens};
    if (calls.len) out->calls = nc_parse(arena, nc_format(arena, "[%t]", nc_keep(arena, &calls)));
    if (out->tokens <= 0)
        out->tokens = (int64_t)(sent + out->native.len) / 4; /* so that the turn's limit still holds */
    if (!out->calls && !nc_trim(out->text).len) draft->problem = NC_LIT("the reply is empty"), draft->is_passing = true;
}

static int64_t asked_pause(const nc_http_response *response) {
    const char *ms = nc_http_header_value(response, "retry-after-ms").ptr,
               *after = nc_http_header_value(response, "retry-after").ptr;
    struct tm date = {0};
    double seconds = ms ? strtod(ms, NULL) / 1000 : after ? strtod(after, NULL) : 0;
    if (!ms && after && strptime(after, "%a, %d %b %Y %T GMT", &date)) seconds = difftime(timegm(&date), time(NULL));
    return seconds > 0 ? (int64_t)(NC_MIN(seconds, 1e6) * 1e9) : 0;
}

typedef struct {
    nacre_str problem; /* empty if there is an answer */
    bool is_passing, is_refused;
    int64_t pause_ns;
} outcome;

static outcome try_once(nc_message *out, const nc_model *model, nc_arena *arena, const nc_prompt *prompt,
                        int64_t deadline) {
    nc_buf empty = nc_new_text();
    listener self = {{model, arena, empty, empty, empty}, nc_sse_make(LARGEST_REPLY), .is_shown = prompt->is_shown};
    nc_draft *draft = &self.draft;
    nc_http_request request = {.body = write_body(arena, model, prompt),
                               .deadline = deadline,
                               .on_data = on_data,
                               .is_cancelled = is_cancelled,
                               .user = &self};
    nc_http_response response = {0};
    nacre_error err;
    nacre_status status = send_request(&response, model, arena, model->provider->wire->path(arena, model),
                                       NC_LIT("application/json"), request, &err);
    int code = response.status;
    if (status == NACRE_OK && code == 200 && !is_stream(&response)) take_event(&self, nc_buf_str(&response.body));
    if (status == NACRE_OK && code == 200 && !draft->problem.len && draft->is_complete)
        finish(out, draft, request.body.len);
    outcome result = {draft->problem, draft->is_passing, code >= 400 && code < 500 && code != 429,
                      asked_pause(&response)};
    if (status != NACRE_OK) {
        result = (outcome){nc_copy(arena, nacre_cstr(err.message)), status == NACRE_ESYSTEM};
    } else if (code != 200) {
        result.problem = explain_status(model, arena, &response);
        result.is_passing = code == 408 || code == 409 || code == 429 || code >= 500;
    } else if (!draft->problem.len && !draft->is_complete) {
        result = (outcome){NC_LIT("the reply was cut short"), true};
    }
    for (size_t i = 0; i < draft->part_count; i++)
        nc_buf_dispose(&draft->parts[i].text), nc_buf_dispose(&draft->parts[i].signature);
    nc_buf_dispose(&draft->text), nc_buf_dispose(&draft->reasoning), nc_buf_dispose(&draft->extras);
    nc_sse_dispose(&self.events);
    nc_http_response_dispose(&response);
    return result;
}

static bool mentions_any(nacre_str text, const char *const *phrases) {
    while (*phrases && !nc_mentions(text, *phrases)) phrases++;
    return *phrases != NULL;
}

nacre_status nc_model_ask(nc_message *out, nc_model *model, nc_arena *arena, const nc_prompt *prompt, int64_t deadline,
                          nacre_error *err) {
    static const char *const no_tools[] = {"not support tool",
                                           "support tool use",
                                           "tool calling is not",
                                           "tools is not supported",
                                           "not support function",
                                           "tools param requires",
                                           NULL};
    static const char *const too_long[] = {
        "context length",     "context_length",    "context window",    "context size",
        "prompt is too long", "input token count", "reduce the length", NULL};
    nc_agent *agent = model->agent;
    for (int attempt = 1;; attempt++) {
        nc_prompt sent = model->is_fenced ? nc_fenced_prompt(arena, prompt) : *prompt;
        outcome result = try_once(out, model, arena, &sent, deadline);
        if (!result.problem.len && model->is_fenced && prompt->tool == NC_RUN_OFFERED) nc_fenced_read(out, arena);
        if (!result.problem.len) return NACRE_OK;
        if (result.is_refused && !model->is_fenced && mentions_any(result.problem, no_tools)) {
            model->is_fenced = true;
            nc_db_set(&agent->db, nc_format(arena, "fenced %t", model->full_name), NC_NUMBER(1));
            continue;
        }
        nc_error_set(err, "%s: %s", model->provider->name, result.problem.ptr);
        if (nc_agent_is_stopped(agent)) return NACRE_ESTATE;
        if (result.is_refused && mentions_any(result.problem, too_long)) return NACRE_ELIMIT;
        int64_t pause = result.pause_ns ? result.pause_ns : FIRST_PAUSE_NS << (attempt - 1);
        if (!result.is_passing || attempt >= ATTEMPTS || pause > NC_MIN(LONGEST_PAUSE_NS, deadline - nc_now()))
            return NACRE_ESYSTEM;
        nc_agent_note(agent, nc_format(arena, "%s; trying again", err->message));
        if (!nc_agent_pause(agent, pause)) return NACRE_ESTATE;
    }
}
