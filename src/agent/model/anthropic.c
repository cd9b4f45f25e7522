/* Anthropic's Messages API. */
#include "agent/model/wire.h"

static nacre_str path(nc_arena *arena, const nc_model *model) {
    (void)arena, (void)model;
    return NC_LIT("/v1/messages");
}

static void write_use(nc_buf *out, nc_arena *arena, nacre_str id, nacre_str name, nacre_str arguments) {
    nc_write(out, "{\"type\":\"tool_use\",\"id\":%T,\"name\":%T,\"input\":%t}", id, name,
             nc_object_or_empty(arena, arguments));
}

static void write_blocks(nc_buf *out, nc_arena *arena, const nc_model *model, const nc_message *message) {
    size_t start = out->len;
    if (message->role == NC_ROLE_RESULT) {
        nc_write(out, "{\"type\":\"tool_result\",\"tool_use_id\":%T,\"content\":%T,\"is_error\":%s}",
                 nc_text_at(message->calls, "0.id"), message->text, message->has_failed ? "true" : "false");
    } else if (nc_is_native(message, model)) {
        nc_buf_add(out, message->native);
    } else {
        if (nc_trim(message->text).len) nc_write(out, "{\"type\":\"text\",\"text\":%T}", message->text);
        NC_EACH (call, message->calls) {
            nc_buf_adds(out, out->len > start ? "," : "");
            write_use(out, arena, nc_text_at(call, "id"), nc_text_at(call, "name"), nc_text_at(call, "arguments"));
        }
    }
}

static void write_request(nc_buf *out, nc_arena *arena, const nc_model *model, const nc_prompt *prompt) {
    const nc_settings *settings = &model->agent->settings;
    nc_write(out, "\"model\":%T,\"max_tokens\":%d,\"stream\":%s,\"system\":%T,\"messages\":[", model->name,
             settings->reply_tokens, settings->streams ? "true" : "false", prompt->system);
    for (size_t i = 0; i < prompt->count; i++) {
        bool is_model = prompt->messages[i].role == NC_ROLE_MODEL;
        if (i && is_model == (prompt->messages[i - 1].role == NC_ROLE_MODEL))
            nc_buf_addc(out, ',');
        else
            nc_write(out, "%s{\"role\":%S,\"content\":[", i ? "]}," : "", is_model ? "assistant" : "user");
        write_blocks(out, arena, model, &prompt->messages[i]);
    }
    nc_buf_adds(out, "]}]");
    if (prompt->tool == NC_RUN_ABSENT) return;
    nc_write(out, ",\"tools\":[{\"name\":\"run\",\"description\":%S,\"input_schema\":%s}]", NC_RUN_DESCRIPTION,
             NC_RUN_SCHEMA);
    if (prompt->tool == NC_RUN_FORBIDDEN) nc_buf_adds(out, ",\"tool_choice\":{\"type\":\"none\"}");
}

/* A block and a delta to one name their pieces alike. */
static void add_pieces(nc_draft *draft, nc_part *part, const nc_json *from) {
    nc_buf_add(&draft->text, nc_text_at(from, "text"));
    nc_write(&part->text, "%t%t%t", nc_text_at(from, "text"), nc_text_at(from, "thinking"),
             nc_text_at(from, "partial_json"));
    nc_buf_add(&part->signature, nc_text_at(from, "signature"));
}

static void start_block(nc_draft *draft, int64_t index, const nc_json *block) {
    nc_part *part = nc_draft_part(draft, index);
    if (!part) return;
    const nc_json *input = nc_json_get(block, "input");
    part->type = nc_copy(draft->arena, nc_text_at(block, "type"));
    part->id = nc_copy(draft->arena, nc_text_at(block, "id"));
    part->name = nc_copy(draft->arena, nc_text_at(block, "name"));
    part->whole = nc_format(draft->arena, "%J", input && nc_str_is(part->type, "tool_use") ? input : block);
    add_pieces(draft, part, block);
}

static void read_usage(nc_draft *draft, const nc_json *usage) {
    int64_t input = nc_number_at(usage, "input_tokens") + nc_number_at(usage, "cache_read_input_tokens") +
                    nc_number_at(usage, "cache_creation_input_tokens");
    draft->input_tokens = NC_MAX(draft->input_tokens, input);
    draft->output_tokens = NC_MAX(draft->output_tokens, nc_number_at(usage, "output_tokens"));
}

static void read_event(nc_draft *draft, const nc_json *event) {
    static const char good[] = " end_turn tool_use stop_sequence ";
    const nc_json *block = nc_at(event, "content_block", NC_JSON_OBJECT);
    nc_part *part;
    if (block) start_block(draft, nc_number_at(event, "index"), block);
    if (nc_str_is(nc_text_at(event, "type"), "content_block_delta") &&
        (part = nc_draft_part(draft, nc_number_at(event, "index"))))
        add_pieces(draft, part, nc_json_get(event, "delta"));
    NC_EACH (whole, nc_at(event, "content", NC_JSON_ARRAY)) start_block(draft, (int64_t)draft->part_count, whole);
    read_usage(draft, nc_at(event, "message.usage", NC_JSON_OBJECT));
    read_usage(draft, nc_json_get(event, "usage"));
    nc_draft_stop(draft, nc_text_at(event, "delta.stop_reason"), good);
    nc_draft_stop(draft, nc_text_at(event, "stop_reason"), good);
}

static void finish(nc_buf *native, nc_buf *calls, nc_draft *draft) {
    for (const nc_part *part = draft->parts; part < draft->parts + draft->part_count; part++) {
        nacre_str text = nc_buf_str(&part->text), arguments = text.len ? text : part->whole;
        if (!part->type.len || (nc_str_is(part->type, "text") && !nc_trim(text).len)) continue;
        nc_buf_adds(native, native->len ? "," : "");
        if (nc_str_is(part->type, "text")) {
            nc_write(native, "{\"type\":\"text\",\"text\":%T}", text);
        } else if (nc_str_is(part->type, "thinking")) {
            nc_write(native, "{\"type\":\"thinking\",\"thinking\":%T,\"signature\":%T}", text,
                     nc_buf_str(&part->signature));
        } else if (nc_str_is(part->type, "tool_use")) {
            write_use(native, draft->arena, part->id, part->name, arguments);
            nc_add_call(calls, part->id, part->name, arguments);
        } else {
            nc_buf_add(native, part->whole);
        }
    }
}

const nc_wire nc_anthropic_wire = {
    "x-api-key", "", {{"anthropic-version", 17}, {"2023-06-01", 10}}, path, write_request, read_event, finish};
