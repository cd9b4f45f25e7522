/* Gemini's generateContent. Its parts come whole, so they go back just as they came. */
#include "agent/model/wire.h"

static nacre_str path(nc_arena *arena, const nc_model *model) {
    return nc_format(arena, "/v1beta/%s%t:%s", nc_str_has(model->name, '/') ? "" : "models/", model->name,
                     model->agent->settings.streams ? "streamGenerateContent?alt=sse" : "generateContent");
}

/* `asker` is the reply whose call a result answers. */
static void write_parts(nc_buf *out, nc_arena *arena, const nc_model *model, const nc_message *message,
                        const nc_message *asker) {
    size_t start = out->len;
    if (message->role == NC_ROLE_RESULT) {
        nacre_str id = nc_text_at(message->calls, "0.id");
        nc_write(out, "{\"functionResponse\":{\"name\":%T,\"response\":{%S:%T}", nc_text_at(message->calls, "0.name"),
                 message->has_failed ? "error" : "output", message->text);
        if (nc_is_native(asker, model) && !nc_str_starts(id, NC_LIT("nacre_"))) nc_write(out, ",\"id\":%T", id);
        nc_buf_adds(out, "}}");
    } else if (nc_is_native(message, model)) {
        nc_buf_add(out, message->native);
    } else {
        if (message->text.len) nc_write(out, "{\"text\":%T}", message->text);
        /* Google's documented signature for a call that Gemini did not write. */
        NC_EACH (call, message->calls)
            nc_write(out,
                     "%s{\"functionCall\":{\"name\":%T,\"args\":%t},\"thoughtSignature\":\"skip_thought_signature_"
                     "validator\"}",
                     out->len > start ? "," : "", nc_text_at(call, "name"),
                     nc_object_or_empty(arena, nc_text_at(call, "arguments")));
    }
}

static void write_request(nc_buf *out, nc_arena *arena, const nc_model *model, const nc_prompt *prompt) {
    nc_write(out, "\"systemInstruction\":{\"parts\":[{\"text\":%T}]},\"contents\":[", prompt->system);
    const nc_message *asker = prompt->messages;
    for (size_t i = 0; i < prompt->count; i++) {
        const nc_message *message = &prompt->messages[i];
        if (message->role == NC_ROLE_MODEL) asker = message;
        if (i && message->role == message[-1].role)
            nc_buf_addc(out, ',');
        else
            nc_write(out, "%s{\"role\":%S,\"parts\":[", i ? "]}," : "",
                     message->role == NC_ROLE_MODEL ? "model" : "user");
        write_parts(out, arena, model, message, asker);
    }
    nc_write(out, "]}],\"generationConfig\":{\"maxOutputTokens\":%d}", model->agent->settings.reply_tokens);
    if (prompt->tool == NC_RUN_ABSENT) return;
    nc_write(
        out,
        ",\"tools\":[{\"functionDeclarations\":[{\"name\":\"run\",\"description\":%S,\"parametersJsonSchema\":%s}]}]",
        NC_RUN_DESCRIPTION, NC_RUN_SCHEMA);
    if (prompt->tool == NC_RUN_FORBIDDEN)
        nc_buf_adds(out, ",\"toolConfig\":{\"functionCallingConfig\":{\"mode\":\"NONE\"}}");
}

static void read_part(nc_draft *draft, const nc_json *given) {
    const nc_json *call = nc_at(given, "functionCall", NC_JSON_OBJECT), *arguments = nc_json_get(call, "args");
    if (!call && !nc_text_at(given, "text").len && !nc_json_get(given, "thoughtSignature")) return;
    nc_write(&draft->extras, "%s%J", draft->extras.len ? "," : "", given);
    if (!nc_at(given, "thought", NC_JSON_TRUE)) nc_buf_add(&draft->text, nc_text_at(given, "text"));
    nc_part *part = call ? nc_draft_part(draft, (int64_t)draft->part_count) : NULL;
    if (!part) return;
    part->id =
        nc_text_at(call, "id").len ? nc_copy(draft->arena, nc_text_at(call, "id")) : nc_new_call_id(draft->arena);
    part->name = nc_copy(draft->arena, nc_text_at(call, "name"));
    part->whole = arguments ? nc_format(draft->arena, "%J", arguments) : NC_LIT("{}");
}

static void read_event(nc_draft *draft, const nc_json *event) {
    const nc_json *usage = nc_json_get(event, "usageMetadata");
    NC_EACH (part, nc_at(event, "candidates.0.content.parts", NC_JSON_ARRAY)) read_part(draft, part);
    if (usage) draft->input_tokens = nc_number_at(usage, "promptTokenCount");
    if (usage)
        draft->output_tokens = nc_number_at(usage, "candidatesTokenCount") + nc_number_at(usage, "thoughtsTokenCount");
    nc_draft_stop(draft, nc_text_at(event, "promptFeedback.blockReason"), "");
    nc_draft_stop(draft, nc_text_at(event, "candidates.0.finishReason"), " STOP ");
}

static void finish(nc_buf *native, nc_buf *calls, nc_draft *draft) {
    nc_buf_add(native, nc_buf_str(&draft->extras));
    for (const nc_part *part = draft->parts; part < draft->parts + draft->part_count; part++)
        nc_add_call(calls, part->id, part->name, part->whole);
}

const nc_wire nc_gemini_wire = {"x-goog-api-key", "", {{0}}, path, write_request, read_event, finish};
