/* The personal agent: its settings, its state, and whoever it is talking to. It has one thread. */
#ifndef NC_AGENT_H
#define NC_AGENT_H

#include "agent/db.h"
#include "agent/link/link.h"
#include "base/document.h"
#include "nacre_host.h"

/* agent.json. Text that was not given is "". */
typedef struct {
    nc_document document;
    nacre_str model, zone, config, audit, transcription_model, transcription_url, telegram_url, proxy;
    const nc_json *allow;   /* a list of {tool, where}, or NULL */
    const nc_json *options; /* more members for each request to the model, or NULL */
    const nc_json *headers; /* more headers for it, or NULL */
    const nc_json *users;   /* Telegram's numbers for them, or NULL */
    bool streams, has_tool_calls;
    int64_t context_tokens, heartbeat_seconds; /* or 0 */
    int64_t renewal_seconds;
    struct {
        int64_t uploads, scripts, jobs;
    } clean_up;                                              /* after how many seconds, or 0 for never */
    int64_t reply_tokens, model_calls, turn_tokens, turn_ms; /* limits */
} nc_settings;

/* The terminal or the gateway. Any function but `is_stopped` may be NULL. */
typedef struct nc_front {
    bool (*is_stopped)(struct nc_front *front); /* asked after a signal, and ten times a second at least */
    void (*on_text)(struct nc_front *front, nacre_str piece);
    void (*on_note)(struct nc_front *front, nacre_str line);
    /* Must answer. Without it the run is suspended, and `on_question` is called in the transaction that keeps it. */
    void (*on_approval)(struct nc_front *front, nacre_approval *approval);
    void (*on_question)(struct nc_front *front, int64_t session, nacre_str token, const nc_json *call);
    /* Called in the transaction that ends a turn. */
    void (*on_end)(struct nc_front *front, int64_t session, bool has_failed, nacre_str text);
    /* Reads a secret's value from the user and stores it. */
    nacre_status (*on_secret)(struct nc_front *front, nacre_str name, nacre_error *err);
    /* A request has gone to the model, so there is time to spare. */
    void (*on_asked)(struct nc_front *front);
} nc_front;

typedef struct {
    nc_arena arena;
    nacre_str home, settings_path; /* absolute */
    bool has_settings_file;
    nc_settings settings;
    nc_db db;
    int locks;
    nc_link link;
    nacre_host *host; /* made on first use */
    nacre_audit_file *audit;
    nc_front *front;
} nc_agent;

/* `agent` starts zeroed. Close it whether or not this fails. */
nacre_status nc_agent_open(nc_agent *agent, nacre_error *err);
void nc_agent_close(nc_agent *agent);
/* Keeps other processes from a session, or with 0 from being the gateway, until this one ends. */
bool nc_agent_claim(nc_agent *agent, int64_t session);
bool nc_agent_has_gateway(const nc_agent *agent);
/* Reads a file of the state folder. One that is absent is empty. */
nacre_status nc_agent_read(nacre_str *out, nc_agent *agent, nc_arena *arena, const char *name, nacre_error *err);
/* The variable's value, or else the stored secret's, or else "". */
nacre_status nc_agent_credential(nacre_str *out, nc_arena *arena, const char *variable, const char *secret,
                                 nacre_error *err);
/* When a turn that begins now has to end. */
int64_t nc_agent_deadline(const nc_agent *agent);
/* Returns false if the front stopped the wait. */
bool nc_agent_pause(nc_agent *agent, int64_t ns);
static inline bool nc_agent_is_stopped(void *agent) {
    return ((nc_agent *)agent)->front->is_stopped(((nc_agent *)agent)->front);
}
void nc_agent_note(nc_agent *agent, nacre_str line);

/* settings.c */
nacre_status nc_settings_load(nc_settings *out, nc_arena *arena, nacre_str path, nacre_str text, nacre_error *err);

#endif
