/* A message leaves the outbox once Telegram has it. A kill between the two sends it twice, and never loses it. */
#include "agent/gateway/gateway.h"
#include "agent/transcript.h"
#include "base/clock.h"
#include "base/utf8.h"

/* Telegram takes 4,096 UTF-16 units. The rest is room to reopen a block of code. */
enum { LONGEST_PIECE = 4090, SEND_SECONDS = 30 };

/* Ends at a line break if one is in the second half, or else at a space, or else between characters. */
static size_t piece_length(nacre_str text) {
    size_t len = 0, line_end = 0, word_end = 0;
    for (size_t units = 0; len < text.len; len++) {
        if (!nc_utf8_continues(text.ptr[len]) &&
            (units += (unsigned char)text.ptr[len] >= 0xF0 ? 2 : 1) > LONGEST_PIECE)
            break;
        if (text.ptr[len] == '\n') line_end = len + 1;
        if (text.ptr[len] == ' ') word_end = len + 1;
    }
    return len == text.len ? len : line_end > len / 2 ? line_end : word_end > len / 2 ? word_end : len;
}

static bool ends_in_code(nacre_str text) {
    bool is_code = false;
    for (nacre_str line; nc_str_split(&line, &text, '\n');) is_code ^= nc_str_starts(nc_trim(line), NC_LIT("```"));
    return is_code;
}

void nc_outbox_post(nc_agent *agent, nacre_str place, nacre_str text, bool is_markdown, nacre_str buttons) {
    nc_arena arena = {0};
    nc_buf repaired = nc_new_text();
    nc_utf8_add_repaired(&repaired, nc_trim(text));
    text = nc_keep(&arena, &repaired);
    for (bool is_code = false; text.len;) {
        size_t len = piece_length(text);
        nacre_str piece = nc_format(&arena, "%s%t", is_code ? "```\n" : "", (nacre_str){text.ptr, len});
        text = nc_str_from(text, len);
        is_code = is_markdown && ends_in_code(piece);
        if (nc_trim(piece).len)
            nc_change(&agent->db, "INSERT INTO outbox (place, text, is_markdown, buttons) VALUES (?, ?, ?, ?)",
                      NC_TEXT(place), NC_TEXT(piece), NC_NUMBER(is_markdown), NC_TEXT(text.len ? NC_LIT("") : buttons));
    }
    nc_arena_dispose(&arena);
}

/* A preview would have Telegram fetch an address that a page may have dictated. */
static nacre_status send_message(nc_bot_reply *out, nc_gateway *gateway, nc_arena *arena, int64_t chat,
                                 const nc_cell *row, bool is_markdown, nacre_error *err) {
    nacre_str json = nc_format(
        arena, "{\"chat_id\":%d,\"text\":%T,\"link_preview_options\":{\"is_disabled\":true}%s%s%t}", chat,
        is_markdown ? nc_markdown_to_html(arena, row[2].text) : row[2].text,
        is_markdown ? ",\"parse_mode\":\"HTML\"" : "", row[4].text.len ? ",\"reply_markup\":" : "", row[4].text);
    return nc_bot_call(out, gateway, arena, "sendMessage", json, SEND_SECONDS, NULL, err);
}

/* Returns false if the message has to wait. */
static bool deliver(nc_gateway *gateway, nc_arena *arena, const nc_cell *row) {
    bool is_for_owner = nc_str_eq(row[1].text, NC_OWNER);
    if (!gateway->token.len) return gateway->print(row[2].text), true;
    int64_t chat = is_for_owner ? nc_bot_owner(gateway->agent) : row[1].number;
    if (!chat) return false;
    if (!nc_bot_serves(gateway->agent, chat)) return true;
    nc_bot_reply reply;
    nacre_error err;
    nacre_status status = send_message(&reply, gateway, arena, chat, row, row[3].number, &err);
    if (reply.status == 400 && row[3].number) status = send_message(&reply, gateway, arena, chat, row, false, &err);
    if (status == NACRE_OK) return true;
    bool is_hopeless = reply.status == 400 || reply.status == 403;
    gateway->log(
        nc_format(arena, "%s; %s", err.message, is_hopeless ? "the message is only in the history" : "trying again"));
    if (!is_hopeless) gateway->send_after = nc_now() + reply.pause_ns;
    return is_hopeless;
}

nacre_status nc_outbox_flush(nc_gateway *gateway, nacre_error *err) {
    nc_db *db = &gateway->agent->db;
    for (bool goes_on = true; goes_on && nc_now() >= gateway->send_after && !gateway->must_end();) {
        nc_arena arena = {0};
        nc_cell *row = *nc_select(
            db, &arena,
            "SELECT id, place, text, is_markdown, buttons FROM outbox WHERE ? OR place = ? ORDER BY id LIMIT 1",
            NC_NUMBER(gateway->token.len > 0), NC_TEXT(NC_OWNER));
        goes_on = row && (row[0].number == gateway->delivered || deliver(gateway, &arena, row));
        if (goes_on) nc_change(db, "DELETE FROM outbox WHERE id = ?", NC_NUMBER(gateway->delivered = row[0].number));
        nc_arena_dispose(&arena);
        if (nc_db_end(db, err)) return NACRE_ESYSTEM;
        if (goes_on) gateway->delivered = 0;
    }
    return nc_db_end(db, err);
}
