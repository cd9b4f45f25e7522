/* Approvals as buttons. A button carries only a choice and a token; the call that it answers is in the database. */
#include "agent/gateway/gateway.h"
#include "agent/turn.h"
#include "base/utf8.h"

enum { ONCE = 'o', THIS_CALL = 'c', THIS_HOST = 'h', REJECT = 'r', QUICK_SECONDS = 10 };

/* Empty unless the call has a URL. */
static nacre_str host_of(nc_arena *arena, const nc_json *call) {
    nc_url url;
    bool is_url = nc_url_parse(&url, nc_text_at(call, "args.url"), NULL, NULL) == NACRE_OK;
    nc_url_dispose(&url);
    return nc_copy(arena, is_url ? nacre_cstr(url.host) : NC_LIT(""));
}

/* Characters that show nothing, or that reorder others, could disguise a call. */
static bool is_hidden(uint32_t code) {
    return (code >= 0x7F && code <= 0xA0) || code == 0xAD || code == 0x61C || (code >= 0x2000 && code <= 0x200F) ||
           (code >= 0x2028 && code <= 0x202F) || (code >= 0x205F && code <= 0x206F) ||
           (code >= 0xFE00 && code <= 0xFE0F) || code == 0xFEFF || code >= 0xE0000;
}

static void add_visible(nc_buf *out, nacre_str text) {
    for (size_t len; text.len; text = nc_str_from(text, len)) {
        uint32_t code = (unsigned char)text.ptr[0];
        len = NC_MAX(nc_utf8_decode(&code, text), 1);
        if (is_hidden(code))
            nc_buf_addf(out, "\\u{%X}", code);
        else
            nc_buf_add(out, (nacre_str){text.ptr, len});
    }
}

static void add_button(nc_buf *out, nacre_str label, char choice, nacre_str token) {
    nc_write(out, "%s[{\"text\":%T,\"callback_data\":\"%t%t\"}]", out->len ? "," : "", label, (nacre_str){&choice, 1},
             token);
}

void nc_question_post(nc_front *front, int64_t id, nacre_str token, const nc_json *call) {
    nc_agent *agent = NC_CONTAINER(front, nc_gateway, front)->agent;
    nc_arena arena = {0};
    nc_session session = nc_session_load(agent, &arena, id);
    nacre_str host = host_of(&arena, call), method = nc_text_at(call, "args.method"), tool = nc_text_at(call, "tool");
    nc_buf text = nc_new_text(), rows = text;
    nc_write(&text, "%t%sThis call needs your approval:\n", session.title, session.title.len ? ": " : "");
    add_visible(&text, nc_format(&arena, "%t %J", tool, nc_json_get(call, "args")));
    add_button(&rows, NC_LIT("Allow once"), ONCE, token);
    add_button(&rows, NC_LIT("Always allow this exact call"), THIS_CALL, token);
    if (host.len)
        add_button(&rows, nc_format(&arena, "Always allow %t for %t", method.len ? method : tool, host), THIS_HOST,
                   token);
    add_button(&rows, NC_LIT("Reject"), REJECT, token);
    nc_outbox_post(agent, session.place, nc_keep(&arena, &text), false,
                   nc_format(&arena, "{\"inline_keyboard\":[%t]}", nc_keep(&arena, &rows)));
    nc_arena_dispose(&arena);
}

static bool read_choice(nacre_decision *out, nc_arena *arena, char choice, const nc_json *call) {
    *out = (nacre_decision){sizeof *out, choice == REJECT ? NACRE_REJECT : NACRE_APPROVE,
                            choice == THIS_CALL || choice == THIS_HOST ? NACRE_ALWAYS : NACRE_ONCE};
    if (choice == THIS_HOST) out->where = nc_format(arena, "{\"url\":{\"host\":%T}}", host_of(arena, call));
    return choice == ONCE || choice == THIS_CALL || choice == REJECT ||
           (choice == THIS_HOST && host_of(arena, call).len);
}

/* Nothing depends on these two, so a failure is let pass. */
static void acknowledge(nc_gateway *gateway, nc_arena *arena, const nc_json *press, const char *text) {
    nc_bot_reply reply;
    nacre_str json = nc_format(arena, "{\"callback_query_id\":%T,\"text\":%S}", nc_text_at(press, "id"), text);
    nc_bot_call(&reply, gateway, arena, "answerCallbackQuery", json, QUICK_SECONDS, NULL, NULL);
    json = nc_format(arena, "{\"chat_id\":%d,\"message_id\":%d}", nc_number_at(press, "from.id"),
                     nc_number_at(press, "message.message_id"));
    nc_bot_call(&reply, gateway, arena, "editMessageReplyMarkup", json, QUICK_SECONDS, NULL, NULL);
}

nacre_status nc_question_answer(nc_gateway *gateway, nc_arena *arena, const nc_json *press, nacre_error *err) {
    nc_agent *agent = gateway->agent;
    int64_t user = nc_number_at(press, "from.id");
    nacre_str data = nc_text_at(press, "data");
    if (!data.len || !nc_bot_serves(agent, user)) return nc_db_end(&agent->db, err);
    nc_cell *row = *nc_select(
        &agent->db, arena,
        "SELECT session, call, save FROM questions JOIN sessions ON id = session WHERE token = ? AND place IN (?, ?)",
        NC_TEXT(nc_str_from(data, 1)), NC_TEXT(nc_format(arena, "%d", user)),
        NC_TEXT(user == nc_bot_owner(agent) ? NC_OWNER : NC_LIT("")));
    const nc_json *call = row ? nc_parse(arena, row[1].text) : NULL;
    nc_answer answer = {.call = nc_number_at(call, "id")};
    bool counts = row && read_choice(&answer.decision, arena, data.ptr[0], call);
    if (counts) nc_change(&agent->db, "DELETE FROM questions WHERE session = ?", NC_NUMBER(row[0].number));
    nacre_status status = nc_db_end(&agent->db, err);
    if (status != NACRE_OK || (row && !counts)) return status;
    acknowledge(gateway, arena, press,
                !counts                                    ? "That is no longer waiting."
                : answer.decision.verdict == NACRE_APPROVE ? "Allowed."
                                                           : "Rejected.");
    if (!counts) return NACRE_OK;
    answer.save = row[2].text;
    return nc_gateway_turn(gateway, row[0].number, user, &answer, err);
}
