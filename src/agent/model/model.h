/* Asking a language model, whatever its provider. */
#ifndef NC_AGENT_MODEL_H
#define NC_AGENT_MODEL_H

#include "agent/agent.h"

/* The numbers are stored. A notice is for the user alone. */
typedef enum { NC_ROLE_USER, NC_ROLE_MODEL, NC_ROLE_RESULT, NC_ROLE_NOTICE } nc_role;

typedef struct {
    nc_role role;
    nacre_str text;
    /* A list of {id, name, arguments}, with the arguments as the text that the model wrote; or NULL. A result has the
     * one that it answers. */
    const nc_json *calls;
    nacre_str origin;              /* the model that wrote it */
    nacre_str native;              /* the message as that model must get it back, with its reasoning and signatures */
    bool has_failed, was_rejected; /* of a result; the second if a call in its run was */
    int64_t tokens;                /* sent and received for it */
    int64_t id;
} nc_message;

typedef struct {
    nacre_str system;
    const nc_message *messages;
    size_t count;
    enum { NC_RUN_OFFERED, NC_RUN_FORBIDDEN, NC_RUN_ABSENT } tool;
    bool is_shown; /* to the front, as it comes */
} nc_prompt;

typedef struct {
    const char *name;
    const struct nc_wire *wire;
    const char *key_variable, *url_variable, *url;
    const char *usual_model, *usual_transcriber; /* or NULL */
} nc_provider;

/* It ends with a row that has no name. */
extern const nc_provider nc_providers[];

/* What a server's refusals have shown. */
enum {
    NC_QUIRK_FENCED = 1,      /* the model has no tool calls, and writes code between fences instead */
    NC_QUIRK_NO_USAGE = 2,    /* it knows no stream_options */
    NC_QUIRK_OTHER_LIMIT = 4, /* it has the other name for the reply's limit */
    NC_QUIRK_NO_LIMIT = 8,    /* our limit is more than it has room for */
    NC_QUIRK_NO_NATIVE = 16   /* it refuses its own reasoning, as some do once anything before that has changed */
};

typedef struct {
    nc_agent *agent;
    const nc_provider *provider;
    nacre_str full_name, name, key, url;
    const nc_json *headers; /* more of them, or NULL */
    unsigned quirks;
} nc_model;

/* `full_name` is PROVIDER/NAME. Sends nothing. Its text lives in the arena. */
nacre_status nc_model_open(nc_model *out, nc_agent *agent, nc_arena *arena, nacre_str full_name, nacre_error *err);

/* Tries again where that may help. Gives NACRE_ELIMIT if the prompt is too long for the model, and NACRE_ESTATE if the
 * front stopped it. The reply lives in the arena. */
nacre_status nc_model_ask(nc_message *out, nc_model *model, nc_arena *arena, const nc_prompt *prompt, int64_t deadline,
                          nacre_error *err);

/* Notes new quirks for the rest of the day, but for those that depend on the prompt. */
void nc_model_keep_quirks(const nc_model *model, nc_arena *arena, unsigned quirks);

/* A request to the provider's API that gives JSON. With a `body_type` it is a POST, which is tried again. */
nacre_status nc_model_request(const nc_json **out, const nc_model *model, nc_arena *arena, nacre_str path,
                              nacre_str body_type, nacre_str body, int64_t deadline, nacre_error *err);
nacre_status nc_model_get(const nc_json **out, const nc_model *model, nc_arena *arena, nacre_str path,
                          nacre_error *err);
/* Fails if the provider cannot be reached, or refuses the key. */
nacre_status nc_model_check(const nc_model *model, nc_arena *arena, nacre_error *err);
/* From the settings, or else as the provider says, or else a guess. */
int64_t nc_model_context_tokens(const nc_model *model, nc_arena *arena);

/* transcribe.c. `name` is the file's, whose ending tells its format. `language` is a code such as nb, or empty. */
nacre_status nc_transcribe(nacre_str *out, nc_agent *agent, nc_arena *arena, nacre_str name, nacre_str audio,
                           nacre_str language, int64_t deadline, nacre_error *err);
bool nc_transcriber_takes(const nc_agent *agent, size_t bytes);

#endif
