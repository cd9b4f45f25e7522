/* Conversations. A message is never changed or removed; compaction only adds a summary. */
#ifndef NC_AGENT_TRANSCRIPT_H
#define NC_AGENT_TRANSCRIPT_H

#include "agent/model/model.h"

#define NC_TERMINAL NC_LIT("terminal")
#define NC_OWNER NC_LIT("owner")
enum { NC_HEARTBEAT_JOB = -1 };

typedef struct {
    int64_t id, job, starts;
    nacre_str place, title, summary;
    nc_message *messages; /* those that the summary does not stand for, without notices */
    size_t count, turn;   /* `turn` is the index of the user's last message */
} nc_session;

int64_t nc_session_new(nc_agent *agent, nacre_str place, nacre_str title, int64_t job);
/* The newest that is no job's, or 0. */
int64_t nc_session_latest(nc_agent *agent, nacre_str place);
nc_session nc_session_load(nc_agent *agent, nc_arena *arena, int64_t id);

void nc_session_add(nc_agent *agent, int64_t session, const nc_message *message);
void nc_session_add_result(nc_agent *agent, int64_t session, const nc_json *call, nc_message result);
/* The last reply's first call that has no result, or NULL. */
const nc_json *nc_session_open_call(const nc_session *session);

/* A conversation keeps for good the marks behind guards' `after`, since what a tool gave stays in it, or in its
 * summary. A stranger's words that come in a message leave a mark too. */
void nc_session_mark(nc_agent *agent, int64_t session, nacre_str tool);
#define NC_CHAT_MARKS "chat.*"
#define NC_FORWARD_MARK NC_LIT("chat.forward")
#define NC_UPLOAD_MARK NC_LIT("chat.upload")

/* Appends, as a JSON list, the messages of all sessions that best match the words. `session` gets their marks. */
void nc_history_search(nc_buf *out, nc_agent *agent, int64_t session, nacre_str words, int64_t most);

#endif
