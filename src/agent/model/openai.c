/* Chat Completions: OpenAI, OpenRouter, DeepSeek, Groq, Ollama and whatever imitates them. */
#include "agent/model/wire.h"

enum { LONGEST_NAMES = 1000 }; /* of all the members of a block of reasoning */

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
    /* DeepSeek refuses a reply that has no reasoning. */
    nc_write(out, "%s%s}", message->calls ? "}]" : "", is_from(model, "deepseek") ? ",\"reasoning_content\":\"\"" : "");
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
    bool is_newer = is_openai == !(model->quirks & NC_QUIRK_OTHER_LIMIT);
    nc_buf_addc(out, ']');
    if (!(model->quirks & NC_QUIRK_NO_LIMIT))
        nc_write(out, ",\"%s\":%d", is_newer ? "max_completion_tokens" : "max_tokens", settings->reply_tokens);
    if (settings->streams) nc_buf_adds(out, ",\"stream\":true");
    if (settings->streams && !(model->quirks & NC_QUIRK_NO_USAGE))
        nc_buf_adds(out, ",\"stream_options\":{\"include_usage\":true}");
    if (prompt->tool == NC_RUN_ABSENT) return;
    nc_write(
        out,
        ",\"tools\":[{\"type\":\"function\",\"function\":{\"name\":\"run\",\"description\":%S,\"parameters\":%s}}]",
        NC_RUN_DESCRIPTION, NC_RUN_SCHEMA);
    if (prompt->tool == NC_RUN_FORBIDDEN) nc_buf_adds(out, ",\"tool_choice\":\"none\"");
}

static bool is_json(nacre_str text) { return nc_json_parse(&(nc_json){0}, &(nc_json_reader){0}, text) == NACRE_OK; }

/* Finds the call that a piece belongs to. Servers count from any number or not at all, give every call the same index
 * or the same id, and may repeat the id or the name in every piece. */
static nc_part *continued_part(nc_draft *draft, const nc_json *call) {
    nacre_str id = nc_text_at(call, "id");
    bool has_index = nc_at(call, "index", NC_JSON_NUMBER);
    bool has_arguments =
        nc_text_at(call, "function.arguments").len || nc_at(call, "function.arguments", NC_JSON_OBJECT);
    for (size_t i = draft->part_count; i > 0; i--) {
        nc_part *part = &draft->parts[i - 1];
        bool has_other_id = id.len && part->id.len && !nc_str_eq(id, part->id);
        if (has_index ? part->index != nc_number_at(call, "index") : has_other_id) continue;
        bool is_another = nc_text_at(call, "function.name").len && part->name.len &&
                          (has_other_id || (!id.len && has_arguments && is_json(nc_buf_str(&part->text))));
        return is_another ? NULL : part;
    }
    return NULL;
}

static void read_call(nc_draft *draft, const nc_json *call, bool is_whole) {
    nc_part *part = is_whole ? NULL : continued_part(draft, call);
    if (!part && !(part = nc_draft_part(draft, (int64_t)draft->part_count))) return;
    if (nc_at(call, "index", NC_JSON_NUMBER)) part->index = nc_number_at(call, "index");
    const nc_json *arguments = nc_at(call, "function.arguments", NC_JSON_OBJECT),
                  *extra = nc_json_get(call, "extra_content");
    if (!part->id.len) part->id = nc_copy(draft->arena, nc_text_at(call, "id"));
    if (!part->name.len) part->name = nc_copy(draft->arena, nc_text_at(call, "function.name"));
    if (arguments) nc_write(&part->text, "%J", arguments);
    nc_buf_add(&part->text, nc_text_at(call, "function.arguments"));
    if (extra) part->whole = nc_format(draft->arena, ",\"extra_content\":%J", extra);
}

static void read_said(nc_draft *draft, const nc_json *said, bool is_whole) {
    static const char *const reasoning_keys[] = {"reasoning_content", "reasoning"};
    nc_write(&draft->text, "%t%t", nc_text_at(said, "content"), nc_text_at(said, "refusal"));
    NC_EACH (piece, nc_at(said, "content", NC_JSON_ARRAY)) nc_buf_add(&draft->text, nc_text_at(piece, "text"));
    for (size_t i = 0; !draft->reasoning_key && i < NC_COUNT(reasoning_keys); i++)
        if (nc_text_at(said, reasoning_keys[i]).len) draft->reasoning_key = reasoning_keys[i];
    if (draft->reasoning_key) nc_buf_add(&draft->reasoning, nc_text_at(said, draft->reasoning_key));
    NC_EACH (detail, nc_at(said, "reasoning_details", NC_JSON_ARRAY))
        nc_write(&draft->extras, "%s%J", draft->extras.len ? "," : "", detail);
    NC_EACH (call, nc_at(said, "tool_calls", NC_JSON_ARRAY)) read_call(draft, call, is_whole);
}

static void read_event(nc_draft *draft, const nc_json *event) {
    const nc_json *delta = nc_at(event, "choices.0.delta", NC_JSON_OBJECT),
                  *whole = nc_at(event, "choices.0.message", NC_JSON_OBJECT),
                  *usage = nc_at(event, "usage", NC_JSON_OBJECT);
    if (!usage) usage = nc_at(event, "x_groq.usage", NC_JSON_OBJECT);
    bool is_whole = whole && !(delta && delta->object.count);
    /* A stream may end with all that it has said. */
    if (!is_whole || !(draft->text.len || draft->part_count)) read_said(draft, is_whole ? whole : delta, is_whole);
    if (usage) draft->input_tokens = nc_number_at(usage, "prompt_tokens");
    if (usage)
        draft->output_tokens =
            NC_MAX(nc_number_at(usage, "completion_tokens"), nc_number_at(usage, "total_tokens") - draft->input_tokens);
    draft->is_complete |= is_whole;
    nc_draft_stop(draft, nc_text_at(event, "choices.0.finish_reason"),
                  " stop tool_calls tool_call tool_use function_call eos eos_token end_turn stop_sequence complete ");
}

/* The member whose text comes in pieces, or NULL. */
static const char *streamed_key(const nc_json *detail) {
    nacre_str type = nc_text_at(detail, "type");
    return nc_str_is(type, "reasoning.text") ? "text" : nc_str_is(type, "reasoning.summary") ? "summary" : NULL;
}

/* Of each other member, the last value that says something counts. */
static void write_joined(nc_buf *out, nc_arena *arena, const nc_json *first, const nc_json *last) {
    const char *key = streamed_key(first);
    nc_buf text = nc_new_text(), seen = text;
    for (const nc_json *piece = first; piece <= last; piece++) nc_buf_add(&text, nc_text_at(piece, key));
    nc_write(out, "{%S:%T", key, nc_keep(arena, &text));
    nc_write(&seen, "\n%S", key);
    for (ptrdiff_t at = last - first; at >= 0; at--)
        for (uint32_t i = 0; i < first[at].object.count; i++) {
            const nc_json_member *member = &first[at].object.members[i];
            nacre_str name = nc_format(arena, "\n%T", member->key);
            if (seen.len > LONGEST_NAMES || member->value.type == NC_JSON_NULL ||
                (member->value.type == NC_JSON_STRING && !member->value.text.len) ||
                strstr(nc_buf_str(&seen).ptr, name.ptr))
                continue;
            nc_buf_add(&seen, name);
            nc_write(out, ",%T:%J", member->key, &member->value);
        }
    nc_buf_addc(out, '}');
    nc_buf_dispose(&seen);
}

/* OpenRouter streams a block of reasoning in pieces, and the signature is of the whole. */
static void write_details(nc_buf *out, nc_arena *arena, nacre_str pieces) {
    const nc_json *list = nc_parse(arena, nc_format(arena, "[%t]", pieces)), *first = NULL;
    nc_buf_adds(out, ",\"reasoning_details\":[");
    NC_EACH (piece, list) {
        if (!first) first = piece;
        if (streamed_key(piece) && piece + 1 < list->array.items + list->array.count &&
            nc_str_eq(nc_text_at(piece, "type"), nc_text_at(piece + 1, "type")) &&
            nc_number_at(piece, "index") == nc_number_at(piece + 1, "index") && !nc_text_at(piece, "signature").len)
            continue;
        nc_buf_adds(out, first == list->array.items ? "" : ",");
        if (first == piece)
            nc_write(out, "%J", piece);
        else
            write_joined(out, arena, first, piece);
        first = NULL;
    }
    nc_buf_addc(out, ']');
}

/* It goes back under the name that it came with, but to Groq, which refuses it. */
static void write_reasoning(nc_buf *out, nc_draft *draft) {
    const char *key = is_from(draft->model, "deepseek") ? "reasoning_content" : draft->reasoning_key;
    if (draft->extras.len)
        write_details(out, draft->arena, nc_buf_str(&draft->extras));
    else if (key && !is_from(draft->model, "groq"))
        nc_write(out, ",%S:%T", key, nc_buf_str(&draft->reasoning));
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
    write_reasoning(native, draft);
    nc_buf_addc(native, '}');
}

const nc_wire nc_openai_wire = {"Authorization", "Bearer ", {{0}}, path, write_request, read_event, finish};
