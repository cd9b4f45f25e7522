/* Chat Completions: OpenAI, OpenRouter, DeepSeek, Groq, Ollama and whatever imitates them. */
#include "agent/model/wire.h"

static bool is_from(const nc_model *model, const char *provider) {
    return strcmp(model->provider->name, provider) == 0;
}

static nacre_str path(nc_arena *arena, const nc_model *model) {
    (void)arena, (void)model;
    return NC_LIT("/chat/completions");
}

static void write_call(nc_buf *out, nc_arena *arena, nacre_str id, nacre_str name, nacre_str arguments) {
    nc_write(out, "{\"id\":%T,\"type\":\"function\",\"function\":{\"name\":%T,\"arguments\":%T}", id, name,
             nc_object_or_empty(arena, arguments));
}

static void write_foreign_reply(nc_buf *out, nc_arena *arena, const nc_model *model, const nc_message *message) {
    nc_write(out, "{\"role\":\"assistant\",\"content\":%T", message->text);
    NC_EACH (call, message->calls) {
        nc_buf_adds(out, call == message->calls->array.items ? ",\"tool_calls\":[" : "},");
        write_call(out, arena, nc_text_at(call, "id"), nc_text_at(call, "name"), nc_text_at(call, "arguments"));
    }
    /* DeepSeek refuses a call that has no reasoning. */
    if (message->calls) nc_buf_adds(out, is_from(model, "deepseek") ? "}],\"reasoning_content\":\"\"" : "}]");
    nc_buf_addc(out, '}');
}

static void write_request(nc_buf *out, nc_arena *arena, const nc_model *model, const nc_prompt *prompt) {
    const nc_settings *settings = &model->agent->settings;
    nc_write(out, "\"model\":%T,\"messages\":[{\"role\":\"system\",\"content\":%T}", model->name, prompt->system);
    for (const nc_message *message = prompt->messages; message < prompt->messages + prompt->count; message++) {
        nc_buf_addc(out, ',');
        if (message->role == NC_ROLE_USER)
            nc_write(out, "{\"role\":\"user\",\"content\":%T}", message->text);
        else if (message->role == NC_ROLE_RESULT)
            nc_write(out, "{\"role\":\"tool\",\"tool_call_id\":%T,\"content\":%T}", nc_text_at(message->calls, "0.id"),
                     message->text);
        else if (nc_is_native(message, model))
            nc_buf_add(out, message->native);
        else
            write_foreign_reply(out, arena, model, message);
    }
    /* OpenAI's reasoning models take only the newer name, and its imitators often only the older. */
    bool is_openai =
        is_from(model, "openai") && (nc_str_is(model->url, model->provider->url) || nc_mentions(model->name, "gpt-"));
    nc_write(out, "],\"%s\":%d", is_openai ? "max_completion_tokens" : "max_tokens", settings->reply_tokens);
    if (settings->streams) nc_buf_adds(out, ",\"stream\":true,\"stream_options\":{\"include_usage\":true}");
    if (prompt->tool == NC_RUN_ABSENT) return;
    nc_write(
        out,
        ",\"tools\":[{\"type\":\"function\",\"function\":{\"name\":\"run\",\"description\":%S,\"parameters\":%s}}]",
        NC_RUN_DESCRIPTION, NC_RUN_SCHEMA);
    if (prompt->tool == NC_RUN_FORBIDDEN) nc_buf_adds(out, ",\"tool_choice\":\"none\"");
}

/* Some servers leave out the index, or give every call the same. A new id is always a new call. */
static nc_part *part_for(nc_draft *draft, const nc_json *call) {
    nacre_str id = nc_text_at(call, "id");
    for (size_t i = 0; id.len && i < draft->part_count; i++)
        if (nc_str_eq(draft->parts[i].id, id)) return &draft->parts[i];
    int64_t next = (int64_t)draft->part_count;
    if (!id.len && nc_json_get(call, "index")) return nc_draft_part(draft, nc_number_at(call, "index"));
    return nc_draft_part(draft, id.len || !next || nc_text_at(call, "function.name").len ? next : next - 1);
}

static void read_call(nc_draft *draft, const nc_json *call) {
    nc_part *part = part_for(draft, call);
    if (!part) return;
    const nc_json *arguments = nc_at(call, "function.arguments", NC_JSON_OBJECT),
                  *extra = nc_json_get(call, "extra_content");
    if (!part->id.len) part->id = nc_copy(draft->arena, nc_text_at(call, "id"));
    if (!part->name.len) part->name = nc_copy(draft->arena, nc_text_at(call, "function.name"));
    if (arguments) nc_write(&part->text, "%J", arguments);
    nc_buf_add(&part->text, nc_text_at(call, "function.arguments"));
    if (extra) part->whole = nc_format(draft->arena, ",\"extra_content\":%J", extra);
}

static void read_event(nc_draft *draft, const nc_json *event) {
    const nc_json *said = nc_at(event, "choices.0.delta", NC_JSON_OBJECT),
                  *usage = nc_at(event, "usage", NC_JSON_OBJECT);
    if (!said) said = nc_at(event, "choices.0.message", NC_JSON_OBJECT);
    if (!usage) usage = nc_at(event, "x_groq.usage", NC_JSON_OBJECT);
    nc_buf_add(&draft->text, nc_text_at(said, "content"));
    nc_buf_add(&draft->text, nc_text_at(said, "refusal"));
    nc_buf_add(&draft->reasoning, nc_text_at(said, "reasoning_content"));
    NC_EACH (detail, nc_at(said, "reasoning_details", NC_JSON_ARRAY))
        nc_write(&draft->extras, "%s%J", draft->extras.len ? "," : "", detail);
    NC_EACH (call, nc_at(said, "tool_calls", NC_JSON_ARRAY)) read_call(draft, call);
    if (usage) draft->input_tokens = nc_number_at(usage, "prompt_tokens");
    if (usage) draft->output_tokens = nc_number_at(usage, "completion_tokens");
    draft->is_complete |= nc_at(event, "choices.0.message", NC_JSON_OBJECT) != NULL;
    nc_draft_stop(draft, nc_text_at(event, "choices.0.finish_reason"), " stop tool_calls function_call eos ");
}

static void finish(nc_buf *native, nc_buf *calls, nc_draft *draft) {
    nc_write(native, "{\"role\":\"assistant\",\"content\":%T", nc_buf_str(&draft->text));
    for (nc_part *part = draft->parts; part < draft->parts + draft->part_count; part++) {
        if (!part->name.len && !part->text.len) continue;
        if (!part->id.len) part->id = nc_new_call_id(draft->arena);
        nc_buf_adds(native, calls->len ? "," : ",\"tool_calls\":[");
        write_call(native, draft->arena, part->id, part->name, nc_buf_str(&part->text));
        nc_write(native, "%t}", part->whole);
        nc_add_call(calls, part->id, part->name, nc_buf_str(&part->text));
    }
    if (calls->len) nc_buf_addc(native, ']');
    if (draft->reasoning.len || is_from(draft->model, "deepseek"))
        nc_write(native, ",\"reasoning_content\":%T", nc_buf_str(&draft->reasoning));
    if (draft->extras.len) nc_write(native, ",\"reasoning_details\":[%t]", nc_buf_str(&draft->extras));
    nc_buf_addc(native, '}');
}

const nc_wire nc_openai_wire = {"Authorization", "Bearer ", {{0}}, path, write_request, read_event, finish};
