/* The sandbox of one turn. Every run of every front is made here, so none can miss the gate. */
#ifndef NC_AGENT_BOX_H
#define NC_AGENT_BOX_H

#include "agent/agent.h"

typedef struct {
    nc_agent *agent;
    int64_t session;        /* whose marks it has, or 0 */
    nacre_sandbox *sandbox; /* made on first use */
    nacre_sandbox *running;
    bool was_rejected; /* a call was, since the turn began */
    bool has_new_secret;
    bool has_read_outside; /* by its session's marks */
    int64_t deadline;      /* which moves on while a person is asked */
} nc_box;

/* The user's decision on the first pending call of a save. */
typedef struct {
    nacre_str save;
    int64_t call;
    nacre_decision decision;
} nc_answer;

nacre_status nc_box_open(nc_box *box, nacre_error *err);
void nc_box_close(nc_box *box);
/* A sandbox with the user's configuration, the agent's tools and its files, but without the guards that ask. */
nacre_status nc_box_new_base(nacre_sandbox **out, nc_box *box, nacre_error *err);
nacre_status nc_box_restore_marks(nc_box *box, nc_arena *arena, nacre_sandbox *sandbox, nacre_error *err);
/* Runs to the end, or until suspended. `answer` is for resuming, and may be NULL. */
nacre_status nc_box_run(nacre_result **out, nc_box *box, nacre_sandbox *sandbox, nacre_run_options options,
                        const nc_answer *answer, nacre_error *err);

/* guards.c: the policy that makes a sandbox ask first. */
nacre_status nc_asking_policy(nacre_str *out, const nc_box *box, nc_arena *arena, nacre_sandbox *base,
                              nacre_error *err);
/* Whether its results may hold a stranger's words. */
bool nc_tool_reads_outside(nacre_str name);
nacre_status nc_granted_list(const nc_json **out, nc_arena *arena, nacre_sandbox *sandbox, nacre_error *err);

/* tools.c */

typedef struct {
    const char *name, *description, *schema;
    enum { NC_ASKS, NC_ASKS_AFTER_OUTSIDE, NC_NEVER_ASKS } caution;
    /* Appends the JSON result. */
    nacre_status (*serve)(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err);
    bool reads_outside;
} nc_agent_tool;

/* It ends with a row that has no name. */
extern const nc_agent_tool nc_agent_tools[];

/* credentials.c */

/* Between runs: gives the host the secrets that were asked for and are now stored, and has the sandbox scrub those and
 * the providers' keys. */
nacre_status nc_credentials_protect(nc_agent *agent, nacre_sandbox *sandbox, nacre_error *err);
nacre_status nc_credentials_ask(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err);

/* media.c */
nacre_status nc_media_pdf_text(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err);
nacre_status nc_media_transcribe(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err);

/* memory.c */
nacre_status nc_memory_remember(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err);
nacre_status nc_memory_forget(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err);

#endif
