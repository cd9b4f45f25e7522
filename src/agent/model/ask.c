/* Asking until there is a reply: again after a passing fault, and differently after a refusal that says how. */
#include "agent/model/request.h"

static bool mentions_any(nacre_str text, const char *phrases) {
    for (nacre_str rest = nacre_cstr(phrases), phrase; nc_str_split(&phrase, &rest, '|');)
        for (size_t at = 0; at + phrase.len <= text.len; at++)
            if (strncasecmp(text.ptr + at, phrase.ptr, phrase.len) == 0) return true;
    return false;
}

/* Gives the first quirk that the refusal points to and that has not been tried, or 0. */
static unsigned find_quirk(const nc_model *model, const nc_fault *fault) {
    static const struct {
        unsigned quirk;
        const char *phrases;
        const nc_wire *wire; /* NULL for any */
    } signs[] = {{NC_QUIRK_FENCED,
                  "not support tool|support tool use|not support function|tool calling is not|tool calling` is not|"
                  "tools is not supported|tools are not supported|function calling is not|tool use is not|"
                  "tools param requires|enable-auto-tool-choice"},
                 {NC_QUIRK_NO_NATIVE, "signature|`thinking`|reasoning_content|reasoning_details|'reasoning'"},
                 {NC_QUIRK_NO_USAGE, "stream_options|include_usage", &nc_openai_wire},
                 {NC_QUIRK_OTHER_LIMIT, "max_tokens|max_completion_tokens", &nc_openai_wire},
                 {NC_QUIRK_NO_LIMIT, "max_tokens|max_completion_tokens|in the completion", &nc_openai_wire}};
    for (size_t i = 0; i < NC_COUNT(signs); i++)
        if (!(model->quirks & signs[i].quirk) && (!signs[i].wire || signs[i].wire == model->provider->wire) &&
            (fault->is_refusal || signs[i].quirk == NC_QUIRK_FENCED) && mentions_any(fault->problem, signs[i].phrases))
            return signs[i].quirk;
    return 0;
}

static bool is_too_long(const nc_fault *fault) {
    return fault->is_refusal &&
           mentions_any(fault->problem, "context length|context_length|context window|context size|context limit|"
                                        "prompt is too long|input token count|reduce the length|status 413");
}

/* Nine letters and digits, as the strictest provider demands, and unique in the prompt. */
static const nc_json *renumber(nc_arena *arena, const nc_json *calls, int64_t *count) {
    nc_buf renumbered = nc_new_text();
    NC_EACH (call, calls)
        nc_add_call(&renumbered, nc_format(arena, "call%d", 10000 + ++*count), nc_text_at(call, "name"),
                    nc_text_at(call, "arguments"));
    return nc_parse(arena, nc_format(arena, "[%t]", nc_keep(arena, &renumbered)));
}

/* Calls that this model does not get back in its own form get ids that any provider takes. Results follow their calls
 * in order. */
static nc_prompt adapt(nc_arena *arena, const nc_model *model, const nc_prompt *given, bool was_silent) {
    nc_message *messages = nc_must(nc_arena_alloc(arena, given->count + 1, sizeof *messages));
    nc_prompt prompt = *given;
    int64_t calls = 0, results = 0;
    for (size_t i = 0; i < prompt.count; i++) {
        nc_message *message = &messages[i];
        *message = given->messages[i];
        if (model->quirks & NC_QUIRK_NO_NATIVE) message->native = NC_LIT("");
        if (message->role != NC_ROLE_RESULT) results = calls;
        if (message->role == NC_ROLE_RESULT ? results < calls : message->calls && !nc_is_native(message, model))
            message->calls = renumber(arena, message->calls, message->role == NC_ROLE_RESULT ? &results : &calls);
    }
    /* A model that thinks that it has done would be as silent again. */
    if (was_silent) messages[prompt.count++] = (nc_message){NC_ROLE_USER, NC_LIT("(Your reply was empty. Go on.)")};
    prompt.messages = messages;
    return model->quirks & NC_QUIRK_FENCED ? nc_fenced_prompt(arena, &prompt) : prompt;
}

nacre_status nc_model_ask(nc_message *out, nc_model *model, nc_arena *arena, const nc_prompt *prompt, int64_t deadline,
                          nacre_error *err) {
    unsigned known = model->quirks;
    bool was_silent = false;
    for (int attempt = 1;;) {
        nc_prompt sent = adapt(arena, model, prompt, was_silent);
        nc_fault fault = nc_reply_fetch(out, model, arena, &sent, deadline);
        if (!fault.problem.len) break;
        unsigned quirk = find_quirk(model, &fault);
        model->quirks |= quirk;
        if (quirk) continue;
        was_silent |= nc_str_is(fault.problem, NC_EMPTY_REPLY);
        nacre_status status = nc_fault_outwait(model, arena, &fault, attempt++, deadline, err);
        if (status == NACRE_OK) continue;
        model->quirks = known;
        return status == NACRE_ESYSTEM && is_too_long(&fault) ? NACRE_ELIMIT : status;
    }
    if (model->quirks & NC_QUIRK_FENCED && prompt->tool == NC_RUN_OFFERED) nc_fenced_read(out, arena);
    if (model->quirks != known) nc_model_keep_quirks(model, arena, model->quirks & ~known);
    return NACRE_OK;
}
