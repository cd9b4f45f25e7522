/* `run`, the model's one tool. */
#ifndef NC_AGENT_ACTION_H
#define NC_AGENT_ACTION_H

#include "agent/box.h"
#include "agent/scripts.h"

typedef struct {
    nacre_str text;
    bool has_failed;
    nacre_str started;      /* the name of a saved script, if one was */
    nc_script to_save;      /* if it has a name */
    nacre_str save;         /* if the run was suspended */
    const nc_json *pending; /* then, the call that it waits on */
} nc_action;

/* Carries out a call from the transcript, or with an `answer` goes on with it. A mistake in the call is a failed
 * action; an error is the agent's own. */
nacre_status nc_action_take(nc_action *out, nc_box *box, nc_arena *arena, const nc_json *call, const nc_answer *answer,
                            nacre_error *err);

#endif
