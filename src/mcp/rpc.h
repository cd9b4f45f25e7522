/* JSON-RPC as MCP uses it, for both sides. */
#ifndef NC_MCP_RPC_H
#define NC_MCP_RPC_H

#include "base/error.h"
#include "base/json.h"

#define NC_MCP_MODERN "2026-07-28" /* each request says who sends it */
#define NC_MCP_LEGACY "2025-11-25" /* the newest that begins with `initialize` */
#define NC_MCP_META "io.modelcontextprotocol/"
#define NC_MCP_IDENTITY "{\"name\":\"nacre\",\"version\":\"" NACRE_VERSION "\"}"

enum {
    NC_RPC_PARSE_ERROR = -32700,
    NC_RPC_INVALID_REQUEST = -32600,
    NC_RPC_NO_METHOD = -32601,
    NC_RPC_INVALID_PARAMS = -32602,
    NC_RPC_INTERNAL_ERROR = -32603,
    NC_RPC_HEADER_MISMATCH = -32020,
    NC_RPC_UNSUPPORTED_VERSION = -32022
};

enum { NC_RPC_ID_MAX = 256 };

typedef enum { NC_RPC_REQUEST, NC_RPC_NOTIFICATION, NC_RPC_RESPONSE } nc_rpc_kind;

typedef struct {
    nc_arena arena;
    nc_rpc_kind kind;
    nacre_str id; /* as JSON; empty if there is none */
    nacre_str method;
    const nc_json *params, *result, *error; /* objects, or NULL */
} nc_rpc_message;

/* Copies the text. Returns 0, or the error's code; even then `kind` and `id` are set if they can be made out.
 * Dispose of the message in every case. */
int nc_rpc_parse(nc_rpc_message *out, nacre_str text, nacre_error *why);
static inline void nc_rpc_dispose(nc_rpc_message *message) { nc_arena_dispose(&message->arena); }

/* Appends an error response up to the end of its message. The caller may add ,"data":… and must add }}. */
void nc_rpc_begin_error(nc_buf *out, nacre_str id, int code, const char *message);

/* The member if it has the type, or else NULL. */
const nc_json *nc_rpc_member(const nc_json *object, const char *key, nc_json_type type);
/* A string member. Its pointer is NULL if there is none. */
nacre_str nc_rpc_text(const nc_json *object, const char *key);
/* A number that is written as digits alone, at most INT64_MAX; or else -1. Accepts NULL. */
int64_t nc_rpc_count(const nc_json *value);
/* An error's code if it is negative, as the protocol's are, or else 0. */
int64_t nc_rpc_code(const nc_json *error);

uint64_t nc_mcp_hash(nacre_str text);

/* Our own copy of the name of a revision that begins with `initialize`, or NULL. */
const char *nc_mcp_legacy_version(nacre_str name);

/* Finds the id of a message that cannot be parsed or kept, so that whoever waits for it can be told. Zeroed, it is
 * ready. */
typedef struct {
    char token[NC_RPC_ID_MAX + 1], id[NC_RPC_ID_MAX];
    size_t token_len, id_len, depth;
    bool in_string, is_escaped, in_id, has_method, has_answer;
} nc_rpc_skimmer;

void nc_rpc_skim(nc_rpc_skimmer *skimmer, nacre_str text);

/* Splits a stream into messages, one to a line. */
typedef struct {
    nc_buf line;            /* its ceiling bounds a message; its status says that this one was not kept */
    nc_rpc_skimmer skimmer; /* of one that was not kept */
    bool is_complete;
} nc_rpc_lines;

/* Takes from `rest`. Returns true when a line that is not blank is complete; it lasts until the next call. */
bool nc_rpc_next_line(nc_rpc_lines *lines, nacre_str *rest);

#endif
