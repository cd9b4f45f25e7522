/* The gateway: Telegram, jobs and the heartbeat, one thing at a time. What it has received, opened or has yet to send
 * is in the database, so it may be killed at any moment. */
#ifndef NC_AGENT_GATEWAY_H
#define NC_AGENT_GATEWAY_H

#include "agent/box.h"

typedef struct {
    nc_front front;
    nc_agent *agent;
    bool (*must_end)(void);
    void (*log)(nacre_str line);
    void (*print)(nacre_str text); /* takes results when there is no Telegram */
    void (*renew)(void);           /* starts the program afresh in this process, and returns only if it cannot */
    bool is_renewed;
    bool pairs_anew;               /* forget who is paired */
    nacre_str token;               /* the bot's, or empty */
    char pairing_code[16];         /* empty once there is an owner */
    int64_t typing_in, type_after; /* the chat whose turn is running, or 0 */
    int64_t typed_at;              /* in this turn, or 0 */
    int64_t delivered;             /* a message that was sent, and could not yet be taken out of the outbox, or 0 */
    int64_t renew_at;              /* or 0 */
    int64_t started_at;            /* by the wall clock */
    int64_t send_after, poll_after, jobs_checked_at, clean_after;
} nc_gateway;

/* Serves until `must_end`. Set the members from `agent` to `pairs_anew`. */
nacre_status nc_gateway_serve(nc_gateway *gateway, nacre_error *err);
/* Runs a turn, and shows "typing" in the chat, unless that is 0. */
nacre_status nc_gateway_turn(nc_gateway *gateway, int64_t session, int64_t chat, const nc_answer *answer,
                             nacre_error *err);

/* telegram.c */

typedef struct {
    const nc_json *result;
    int status;       /* 0 if there was no answer */
    int64_t pause_ns; /* before another try */
} nc_bot_reply;

nacre_status nc_bot_open(nc_gateway *gateway, nacre_error *err);
/* `is_cancelled` gets the gateway, and may be NULL. */
nacre_status nc_bot_call(nc_bot_reply *out, nc_gateway *gateway, nc_arena *arena, const char *method, nacre_str json,
                         int64_t seconds, bool (*is_cancelled)(void *gateway), nacre_error *err);
nacre_status nc_bot_download(nacre_str *out, nc_gateway *gateway, nc_arena *arena, nacre_str file_id, nacre_error *err);
/* The first of the users who are served, or 0. */
int64_t nc_bot_owner(nc_agent *agent);
bool nc_bot_serves(nc_agent *agent, int64_t user);
#define NC_PAIRED_USER NC_LIT("telegram user")

/* outbox.c */

/* Queues text for a place, in as many messages as it takes. `buttons`, a keyboard or "", go with the last. */
void nc_outbox_post(nc_agent *agent, nacre_str place, nacre_str text, bool is_markdown, nacre_str buttons);
/* Sends in order, until one has to wait. */
nacre_status nc_outbox_flush(nc_gateway *gateway, nacre_error *err);

/* markup.c: from the Markdown that models write to Telegram's HTML. All else stays text. */
nacre_str nc_markdown_to_html(nc_arena *arena, nacre_str text);

/* inbox.c */

/* Waits for updates, until `is_cancelled`, and keeps them. */
nacre_status nc_inbox_fill(nc_gateway *gateway, int64_t seconds, bool (*is_cancelled)(void *gateway), nacre_error *err);
/* Handles the oldest update, if there is one. */
nacre_status nc_inbox_take(bool *had_one, nc_gateway *gateway, nacre_error *err);

/* Or it was made by another bot: either way, it has somebody else's words. */
static inline bool nc_message_is_forwarded(const nc_json *message) {
    return nc_json_get(message, "forward_origin") || nc_json_get(message, "forward_date") ||
           nc_json_get(message, "via_bot");
}

/* upload.c: what a message with a file asks of the model. The file goes into uploads/. */
nacre_status nc_upload_take(nacre_str *out, nc_gateway *gateway, nc_arena *arena, const nc_json *message,
                            nacre_error *err);

/* clean_up.c: removes what the settings say is too old, and logs each thing, or why it could not. */
void nc_clean_up(nc_gateway *gateway);

/* question.c */
void nc_question_post(nc_front *front, int64_t session, nacre_str token, const nc_json *call);
/* Takes over the transaction in which the update was removed. */
nacre_status nc_question_answer(nc_gateway *gateway, nc_arena *arena, const nc_json *press, nacre_error *err);

#endif
