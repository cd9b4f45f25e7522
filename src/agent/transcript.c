#include "agent/transcript.h"

#include <time.h>

#include "agent/schedule.h"

enum { FAILED = 1, REJECTED = 2, MOST_WORDS = 32 };

int64_t nc_session_new(nc_agent *agent, nacre_str place, nacre_str title, int64_t job) {
    nc_arena arena = {0};
    nc_cell *row =
        *nc_select(&agent->db, &arena, "INSERT INTO sessions (place, title, job) VALUES (?, ?, ?) RETURNING id",
                   NC_TEXT(place), NC_TEXT(title), NC_NUMBER(job));
    int64_t id = row ? row[0].number : 0;
    nc_arena_dispose(&arena);
    return id;
}

int64_t nc_session_latest(nc_agent *agent, nacre_str place) {
    nc_arena arena = {0};
    nc_cell *row = *nc_select(
        &agent->db, &arena, "SELECT max(id) FROM sessions WHERE place = ? AND job = 0 AND title = ''", NC_TEXT(place));
    int64_t id = row ? row[0].number : 0;
    nc_arena_dispose(&arena);
    return id;
}

static nc_message message_of(nc_arena *arena, const nc_cell *row) {
    const nc_json *calls = nc_parse(arena, row[2].text);
    if (calls && (calls->type != NC_JSON_ARRAY || !calls->array.count)) calls = NULL;
    nc_role role = row[0].number == NC_ROLE_MODEL             ? NC_ROLE_MODEL
                   : row[0].number == NC_ROLE_RESULT && calls ? NC_ROLE_RESULT
                                                              : NC_ROLE_USER;
    return (nc_message){
        role,          row[1].text,  calls, row[3].text, row[4].text, row[5].number & FAILED, row[5].number & REJECTED,
        row[6].number, row[7].number};
}

nc_session nc_session_load(nc_agent *agent, nc_arena *arena, int64_t id) {
    nc_cell *head =
        *nc_select(&agent->db, arena,
                   "SELECT job, starts, place, title, summary, summarised FROM sessions WHERE id = ?", NC_NUMBER(id));
    if (!head) return (nc_session){id};
    nc_session session = {id, head[0].number, head[1].number, head[2].text, head[3].text, head[4].text};
    nc_cell **rows = nc_select(&agent->db, arena,
                               "SELECT role, text, calls, origin, native, failed, tokens, id FROM messages"
                               " WHERE session = ? AND id > ? AND role != ? ORDER BY id",
                               NC_NUMBER(id), NC_NUMBER(head[5].number), NC_NUMBER(NC_ROLE_NOTICE));
    while (rows[session.count]) session.count++;
    session.messages = nc_must(nc_arena_alloc(arena, session.count + 1, sizeof *session.messages));
    for (size_t i = 0; i < session.count; i++)
        if ((session.messages[i] = message_of(arena, rows[i])).role == NC_ROLE_USER) session.turn = i;
    return session;
}

void nc_session_add(nc_agent *agent, int64_t session, const nc_message *message) {
    nc_arena arena = {0};
    nacre_str calls = message->calls ? nc_format(&arena, "%J", message->calls) : NC_LIT("");
    nc_change(&agent->db,
              "INSERT INTO messages (session, time, role, text, calls, origin, native, failed, tokens) VALUES (?, ?, "
              "?, ?, ?, ?, ?, ?, ?)",
              NC_NUMBER(session), NC_NUMBER(time(NULL)), NC_NUMBER(message->role), NC_TEXT(message->text),
              NC_TEXT(calls), NC_TEXT(message->origin), NC_TEXT(message->native),
              NC_NUMBER(message->has_failed * FAILED + message->was_rejected * REJECTED), NC_NUMBER(message->tokens));
    nc_arena_dispose(&arena);
}

void nc_session_add_result(nc_agent *agent, int64_t session, const nc_json *call, nc_message result) {
    nc_arena arena = {0};
    result.role = NC_ROLE_RESULT;
    result.calls = nc_parse(
        &arena, nc_format(&arena, "[{\"id\":%T,\"name\":%T}]", nc_text_at(call, "id"), nc_text_at(call, "name")));
    nc_session_add(agent, session, &result);
    nc_arena_dispose(&arena);
}

const nc_json *nc_session_open_call(const nc_session *session) {
    size_t results = 0;
    while (results < session->count && session->messages[session->count - 1 - results].role == NC_ROLE_RESULT)
        results++;
    const nc_json *calls = results < session->count ? session->messages[session->count - 1 - results].calls : NULL;
    return calls && results < calls->array.count ? &calls->array.items[results] : NULL;
}

/* Each word is quoted, so that none is read as FTS5's syntax. */
static nacre_str as_query(nc_arena *arena, nacre_str words) {
    nc_buf query = nc_new_text();
    const char *at = nc_copy(arena, words).ptr;
    for (int count = 0; count < MOST_WORDS && *(at += strspn(at, "\" \t\r\n")); count++) {
        nacre_str word = {at, strcspn(at, "\" \t\r\n")};
        nc_write(&query, "%s\"%t\"", count ? " OR " : "", word);
        at += word.len;
    }
    return query.len ? nc_keep(arena, &query) : NC_LIT("\"\"");
}

void nc_session_mark(nc_agent *agent, int64_t session, nacre_str tool) {
    nc_change(&agent->db, "INSERT OR IGNORE INTO marks VALUES (?, ?)", NC_NUMBER(session), NC_TEXT(tool));
}

void nc_history_search(nc_buf *out, nc_agent *agent, int64_t session, nacre_str words, int64_t most) {
    nc_arena arena = {0};
    nc_cell **rows =
        nc_select(&agent->db, &arena,
                  "SELECT time, role, snippet(history, 0, '', '', '...', 64), session FROM history"
                  " JOIN messages ON messages.id = history.rowid JOIN sessions ON sessions.id = session"
                  " WHERE history MATCH ? AND (role = ? AND job = 0 OR role = ?) ORDER BY rank LIMIT ?",
                  NC_TEXT(as_query(&arena, words)), NC_NUMBER(NC_ROLE_USER), NC_NUMBER(NC_ROLE_MODEL), NC_NUMBER(most));
    nc_buf_addc(out, '[');
    for (nc_cell **row = rows; *row; row++)
        nc_write(out, "%s{\"time\":%T,\"from\":%S,\"text\":%T}", row > rows ? "," : "",
                 nc_time_text(&arena, NC_TIME_FORMAT, (*row)[0].number),
                 (*row)[1].number == NC_ROLE_USER ? "user" : "agent", (*row)[2].text);
    nc_buf_addc(out, ']');
    for (nc_cell **row = rows; *row; row++)
        nc_change(&agent->db, "INSERT OR IGNORE INTO marks SELECT ?, tool FROM marks WHERE session = ?",
                  NC_NUMBER(session), NC_NUMBER((*row)[3].number));
    nc_arena_dispose(&arena);
}
