/* One try at a reply. Whatever is not a whole, well-ended reply is a fault and never an answer. */
#include "agent/model/request.h"
#include "base/clock.h"
#include "net/sse.h"

enum { LARGEST_STREAM = 256 << 20 };
/* For the usage, which follows a stream's last word. Some servers then leave the connection open. */
#define LINGER_NS NC_SECOND

typedef struct {
    nc_draft draft;
    nc_fault fault;
    nc_sse events;
    nc_http_response response;
    size_t shown, received;
    int64_t completed_at;
    bool is_shown, is_stream, was_announced;
} listener;

static bool is_spoilt(const listener *self) { return self->fault.problem.len || self->draft.problem.len; }

/* Some servers leave a model's reasoning in its text. */
static nacre_str without_reasoning(nacre_str text) {
    nacre_str start = NC_LIT("<think>"), end = NC_LIT("</think>"), bare = nc_trim(text);
    if (!nc_str_starts(bare, start)) return text;
    const char *found = memmem(text.ptr, text.len, end.ptr, end.len);
    nacre_str rest = found ? nc_str_from(text, (size_t)(found - text.ptr) + end.len) : NC_LIT("");
    while (rest.len && (unsigned char)*rest.ptr <= ' ') rest = nc_str_from(rest, 1);
    return rest;
}

static void show_news(listener *self) {
    nc_front *front = self->draft.model->agent->front;
    if (!self->is_shown || !front->on_text || is_spoilt(self)) return;
    nacre_str text = nc_buf_str(&self->draft.text);
    if (!self->draft.is_complete && nc_str_starts(NC_LIT("<think>"), nc_trim(text))) return;
    text = without_reasoning(text);
    if (text.len > self->shown) front->on_text(front, nc_str_from(text, self->shown));
    self->shown = text.len;
}

/* A list stands for its items. */
static void take_event(listener *self, nacre_str text) {
    nc_draft *draft = &self->draft;
    nc_arena scratch = {0};
    const nc_json *event = nc_parse(&scratch, text);
    bool is_list = event && event->type == NC_JSON_ARRAY, is_last = nc_str_is(nc_trim(text), "[DONE]");
    draft->is_complete |= is_last;
    for (size_t i = 0; !is_last && !is_spoilt(self) && i < (is_list ? event->array.count : 1); i++) {
        const nc_json *item = is_list ? &event->array.items[i] : event;
        self->fault = nc_fault_within(draft->model, draft->arena, item, text);
        if (!self->fault.problem.len) draft->model->provider->wire->read(draft, item);
    }
    nc_arena_dispose(&scratch);
    if (draft->is_complete && !self->completed_at) self->completed_at = nc_now();
    show_news(self);
}

static void take_stream(listener *self, nacre_str rest) {
    self->received += rest.len;
    while (!is_spoilt(self) && nc_sse_next(&self->events, &rest))
        if (nc_trim(nc_buf_str(&self->events.data)).len) take_event(self, nc_buf_str(&self->events.data));
    if (self->events.status != NACRE_OK || self->received > LARGEST_STREAM)
        self->fault.problem = NC_LIT("the reply is too large");
}

/* Servers answer in either form whichever was asked for, and under any content type. A stream begins with a field, a
 * comment or a BOM. */
static bool on_data(nc_http_response *response, void *user) {
    listener *self = user;
    nacre_str body = nc_buf_str(&response->body);
    self->is_stream |= response->status == 200 && nc_str_has(NC_LIT("deir:\xEF"), body.ptr[strspn(body.ptr, " \r\n")]);
    if (!self->is_stream) return true;
    take_stream(self, body);
    nc_buf_truncate(&response->body, 0);
    return !is_spoilt(self);
}

static bool is_cancelled(void *user) {
    listener *self = user;
    nc_front *front = self->draft.model->agent->front;
    if (self->response.was_sent && !self->was_announced && front->on_asked) front->on_asked(front);
    self->was_announced = self->response.was_sent;
    return front->is_stopped(front) || (self->completed_at && nc_now() - self->completed_at > LINGER_NS);
}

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
             member && member < from->object.members + from->object.count; member++) {
            /* A summary has no tools, and providers refuse options for them then. */
            bool is_moot = member->value.type == NC_JSON_NULL ||
                           (prompt->tool == NC_RUN_ABSENT && nc_mentions(nc_copy(arena, member->key), "tool"));
            if (!is_moot && (from == options || !nc_json_find(options, member->key)))
                nc_write(&body, "%s%T:%J", body.len ? "," : "{", member->key, &member->value);
        }
    nc_buf_addc(&body, '}');
    return nc_keep(arena, &body);
}

static nc_fault finish(nc_message *out, nc_draft *draft, size_t sent) {
    nc_arena *arena = draft->arena;
    nc_buf native = nc_new_text(), calls = native;
    draft->model->provider->wire->finish(&native, &calls, draft);
    *out = (nc_message){NC_ROLE_MODEL, nc_copy(arena, without_reasoning(nc_buf_str(&draft->text))),
                        .origin = draft->model->full_name, .native = nc_keep(arena, &native),
                        .tokens = draft->input_tokens + draft->output_tokens};
    if (calls.len) out->calls = nc_parse(arena, nc_format(arena, "[%t]", nc_keep(arena, &calls)));
    if (out->tokens <= 0) out->tokens = (int64_t)(sent + out->native.len) / 4; /* so that the limits still hold */
    return out->calls || nc_trim(out->text).len ? (nc_fault){0} : (nc_fault){NC_LIT(NC_EMPTY_REPLY), true};
}

nc_fault nc_reply_fetch(nc_message *out, const nc_model *model, nc_arena *arena, const nc_prompt *prompt,
                        int64_t deadline) {
    nc_buf empty = nc_new_text();
    listener self = {
        {model, arena, empty, empty, empty}, .events = nc_sse_make(NC_LARGEST_REPLY), .is_shown = prompt->is_shown};
    nc_draft *draft = &self.draft;
    nc_http_request request = {.body = write_body(arena, model, prompt),
                               .deadline = deadline,
                               .on_data = on_data,
                               .is_cancelled = is_cancelled,
                               .user = &self};
    nc_fault fault = nc_model_send(&self.response, model, arena, model->provider->wire->path(arena, model),
                                   NC_LIT("application/json"), request);
    if (!fault.problem.len && !self.is_stream) take_event(&self, nc_buf_str(&self.response.body));
    if (!fault.problem.len && self.is_stream && !draft->is_complete) take_stream(&self, NC_LIT("\n\n"));
    if (is_spoilt(&self))
        fault = self.fault.problem.len ? self.fault : (nc_fault){draft->problem, draft->is_passing};
    else if (draft->is_complete)
        fault = finish(out, draft, request.body.len);
    else if (!fault.problem.len)
        fault = (nc_fault){NC_LIT("the reply was cut short, or is not in this provider's format"), true};
    for (size_t i = 0; i < draft->part_count; i++)
        nc_buf_dispose(&draft->parts[i].text), nc_buf_dispose(&draft->parts[i].signature);
    nc_buf_dispose(&draft->text), nc_buf_dispose(&draft->reasoning), nc_buf_dispose(&draft->extras);
    nc_sse_dispose(&self.events);
    nc_http_response_dispose(&self.response);
    return fault;
}
