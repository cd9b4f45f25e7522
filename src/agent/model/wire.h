/* What differs between the providers' formats. */
#ifndef NC_AGENT_WIRE_H
#define NC_AGENT_WIRE_H

#include "agent/model/model.h"

#define NC_RUN_DESCRIPTION                                                                                        \
    "Runs JavaScript or bash in the sandbox, and gives what it prints or returns. Give `code`, or the name of a " \
    "saved `script`."
#define NC_RUN_SCHEMA                                                                                \
    "{\"type\":\"object\",\"properties\":{\"code\":{\"type\":\"string\"},"                           \
    "\"language\":{\"type\":\"string\",\"enum\":[\"js\",\"sh\"]},"                                   \
    "\"save\":{\"type\":\"object\",\"description\":\"Keeps the code if it works.\",\"properties\":{" \
    "\"name\":{\"type\":\"string\"},\"description\":{\"type\":\"string\"},"                          \
    "\"inputs\":{\"type\":\"object\",\"description\":\"The values of `inputs` for this run.\"}},"    \
    "\"required\":[\"name\",\"description\"]},"                                                      \
    "\"script\":{\"type\":\"string\"},\"inputs\":{\"type\":\"object\",\"description\":\"For a saved script.\"}}}"

enum { NC_MOST_PARTS = 64 };

/* A tool call, or for Anthropic any block, as its pieces arrive. */
typedef struct {
    nacre_str type, id, name, whole;
    nc_buf text, signature;
    int64_t index; /* as the server numbers it */
} nc_part;

typedef struct {
    const nc_model *model;
    nc_arena *arena;
    nc_buf text;
    nc_buf reasoning, extras; /* for the format's own use */
    const char *reasoning_key;
    nc_part parts[NC_MOST_PARTS];
    size_t part_count;
    int64_t input_tokens, output_tokens;
    bool is_complete;
    nacre_str problem; /* why it is no answer */
    bool is_passing;   /* the problem may be gone at another try */
} nc_draft;

typedef struct nc_wire {
    const char *key_header, *key_prefix;
    nc_http_header version; /* if it has a name */
    nacre_str (*path)(nc_arena *arena, const nc_model *model);
    /* Appends the members of the request. */
    void (*write)(nc_buf *out, nc_arena *arena, const nc_model *model, const nc_prompt *prompt);
    /* Takes an event of a stream, or a plain reply. */
    void (*read)(nc_draft *draft, const nc_json *event);
    /* Appends the reply's native form, and adds its calls with nc_add_call(). */
    void (*finish)(nc_buf *native, nc_buf *calls, nc_draft *draft);
} nc_wire;

extern const nc_wire nc_openai_wire, nc_anthropic_wire, nc_gemini_wire;

/* Returns NULL, and spoils the draft, if there are too many. */
nc_part *nc_draft_part(nc_draft *draft, int64_t index);
/* Ends the draft. It is an answer only if `reason` is among the `good`, each of which has a space on both sides. */
void nc_draft_stop(nc_draft *draft, nacre_str reason, const char *good);
void nc_add_call(nc_buf *calls, nacre_str id, nacre_str name, nacre_str arguments);
/* An id that every provider takes. */
nacre_str nc_new_call_id(nc_arena *arena);
/* The text if it is a JSON object, and else "{}": providers refuse to be sent their models' malformed arguments. */
nacre_str nc_object_or_empty(nc_arena *arena, nacre_str text);

static inline bool nc_is_native(const nc_message *message, const nc_model *model) {
    return message->native.len && nc_str_eq(message->origin, model->full_name);
}

/* fenced.c, for a model without tool calls. */
nc_prompt nc_fenced_prompt(nc_arena *arena, const nc_prompt *prompt);
void nc_fenced_read(nc_message *reply, nc_arena *arena);

#endif
