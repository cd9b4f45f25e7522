/* A turn: from a request to its answer. The transcript alone says what comes next, so a turn goes on after a restart,
 * and the terminal, Telegram, jobs and the heartbeat all take this one path. */
#ifndef NC_AGENT_TURN_H
#define NC_AGENT_TURN_H

#include "agent/box.h"
#include "agent/transcript.h"

/* These open a turn, in the caller's transaction, and give up one that is still open. */
void nc_turn_begin(nc_agent *agent, int64_t session, nacre_str request);
/* No model takes part in this one, even if the script fails. */
void nc_turn_begin_script(nc_agent *agent, int64_t session, nacre_str name, int64_t version, nacre_str inputs);
void nc_turn_abandon(nc_agent *agent, int64_t session);

/* Goes on until the turn ends, waits for approval, or is stopped. An error means that the state could not be read or
 * written; any other failure ends the turn. `answer` may be NULL. */
nacre_status nc_turn_run(nc_agent *agent, int64_t session, const nc_answer *answer, nacre_error *err);

#endif
