/* What the model is told. Nothing that a script or a page could have written goes into the system prompt. */
#ifndef NC_AGENT_PROMPT_H
#define NC_AGENT_PROMPT_H

#include "agent/box.h"
#include "agent/transcript.h"

#define NC_NOTHING_TO_REPORT "HEARTBEAT_OK"

nacre_status nc_prompt_make(nc_prompt *out, nc_box *box, nc_arena *arena, const nc_model *model,
                            const nc_session *session, nacre_error *err);

/* compaction.c */

/* Roughly how many bytes a prompt may have. Below NC_SURELY_FITS there is no need to ask. */
size_t nc_prompt_room(const nc_model *model, nc_arena *arena);
enum { NC_SURELY_FITS = 3000 };
bool nc_prompt_is_crowded(const nc_prompt *prompt, const nc_model *model, nc_arena *arena);
/* Has the model summarise earlier turns. After a failure nothing has changed. */
nacre_status nc_compact(nc_model *model, nc_arena *arena, const nc_session *session, int64_t deadline,
                        nacre_error *err);

#endif
