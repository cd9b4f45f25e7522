/* For a model without tool calls: a fenced block of code in its reply stands for a call of `run`. */
#include "agent/model/wire.h"

static const char instructions[] =
    "\n\nYou have no function calls. To use `run`, end your reply with one fenced block marked js or sh; its result "
    "comes as "
    "the next message. Every such block is run, so mark code that is only for showing as text.";

static nacre_str as_text(nc_arena *arena, const nc_message *message) {
    if (message->role == NC_ROLE_RESULT) return nc_format(arena, "The result of the code:\n%t", message->text);
    if (!message->calls || nc_mentions(message->text, "```")) return message->text;
    nacre_str text = nc_text_at(message->calls, "0.arguments");
    const nc_json *arguments = nc_parse(arena, text);
    if (!nc_json_get(arguments, "code")) return nc_format(arena, "%t\nRunning %t", message->text, text);
    return nc_format(arena, "%t\n```%s\n%t\n```", message->text,
                     nc_str_is(nc_text_at(arguments, "language"), "sh") ? "sh" : "js", nc_text_at(arguments, "code"));
}

/* Many such models also need the roles to alternate. */
nc_prompt nc_fenced_prompt(nc_arena *arena, const nc_prompt *prompt) {
    nc_message *messages = nc_must(nc_arena_alloc(arena, prompt->count, sizeof *messages));
    nc_prompt plain = {prompt->system, messages, 0, NC_RUN_ABSENT, prompt->is_shown};
    if (prompt->tool == NC_RUN_OFFERED) plain.system = nc_format(arena, "%t%s", prompt->system, instructions);
    for (const nc_message *given = prompt->messages; given < prompt->messages + prompt->count; given++) {
        nc_message message = {given->role == NC_ROLE_MODEL ? NC_ROLE_MODEL : NC_ROLE_USER, as_text(arena, given)};
        if (plain.count && messages[plain.count - 1].role == message.role)
            message.text = nc_format(arena, "%t\n\n%t", messages[--plain.count].text, message.text);
        messages[plain.count++] = message;
    }
    return plain;
}

static const char *language_of(nacre_str mark) {
    static const char *const names[][2] = {{"js", "js"}, {"javascript", "js"}, {"ts", "js"},   {"typescript", "js"},
                                           {"sh", "sh"}, {"bash", "sh"},       {"shell", "sh"}};
    for (size_t i = 0; i < NC_COUNT(names); i++)
        if (nc_str_is(nc_trim(mark), names[i][0])) return names[i][1];
    return NULL;
}

void nc_fenced_read(nc_message *reply, nc_arena *arena) {
    const char *language = NULL, *code = NULL;
    size_t fence = 0;
    reply->native = NC_LIT("");
    for (nacre_str rest = reply->text, line; nc_str_split(&line, &rest, '\n');) {
        nacre_str bare = nc_trim(line);
        size_t ticks = bare.len ? strspn(bare.ptr, "`") : 0;
        if (!fence && ticks >= 3) {
            fence = ticks, language = language_of(nc_str_from(bare, ticks)), code = rest.ptr;
        } else if (fence && ticks >= fence && ticks == bare.len) {
            fence = 0;
            if (!language) continue;
            nc_buf call = nc_new_text();
            nacre_str source = {code, (size_t)(line.ptr - code)};
            nc_add_call(&call, nc_new_call_id(arena), NC_LIT("run"),
                        nc_format(arena, "{\"code\":%T,\"language\":%S}", source, language));
            reply->calls = nc_parse(arena, nc_format(arena, "[%t]", nc_keep(arena, &call)));
            /* What follows was written without knowing the result. */
            reply->text = nc_copy(arena, (nacre_str){reply->text.ptr, (size_t)(line.ptr + line.len - reply->text.ptr)});
            return;
        }
    }
}
