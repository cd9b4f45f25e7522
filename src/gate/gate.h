/* The gate decides every tool call. Anything short of a clear yes is a refusal. */
#ifndef NC_GATE_H
#define NC_GATE_H

#include "base/document.h"
#include "base/sha256.h"
#include "gate/names.h"
#include "kernel/abi.h"

typedef struct nc_gate nc_gate;

typedef struct {
    nacre_str name, description; /* each followed by a NUL */
    nacre_tool_fn handler;
    void *user;
    const struct nc_schema *input, *output; /* NULL if not given */
    const struct nc_set *set;               /* or NULL */
} nc_tool;

/* A call must pass a gate and all its ancestors, so a child can only narrow. Level 0 is the gate itself. */
enum { NC_GATE_LEVELS = 64 };

nc_gate *nc_gate_new(void);
void nc_gate_free(nc_gate *gate); /* Gives up one owner's share. Accepts NULL. */

/* For a fork: the same gate, with one more owner. Owners may be on different threads, and while there are several,
 * none can add tools or grants. */
nacre_status nc_gate_share(nc_gate **out, nc_gate *gate, nacre_error *err);
/* A gate with its parent's tools and marks, and no grants yet. It is one of the parent's owners. */
nacre_status nc_gate_new_child(nc_gate **out, nc_gate *parent, nacre_error *err);

/* These read a policy's lists, the second at most once. The document's contents must last as long as the gate, as
 * they do in its arena. */
nacre_status nc_gate_load(nc_gate *gate, const nc_document *policy, const nc_json *grants, nacre_error *err);
nacre_status nc_gate_load_guards(nc_gate *gate, const nc_document *policy, const nc_json *guards, nacre_error *err);
nc_arena *nc_gate_arena(nc_gate *gate);
nacre_status nc_gate_allow(nc_gate *gate, nacre_str pattern, nacre_error *err);
nacre_status nc_gate_add_tool(nc_gate *gate, const nacre_tool *tool, nacre_error *err);
bool nc_gate_has_set(const nc_gate *gate, const nacre_tool_set *set);
/* May exchange the caller's share of the gate for a share of another. */
nacre_status nc_gate_set_tools(nc_gate **gate, const nacre_tool_set *set, nacre_error *err);
/* Once the tools are added: fails if a guard that is not optional matches none of them. */
nacre_status nc_gate_check(nc_gate *gate, nacre_error *err);

/* Appends, as JSON, the grants, guards and used budgets of the gate and its ancestors, and the marks. */
void nc_gate_write(nc_buf *out, const nc_gate *gate);
/* Makes what was written the ancestors of a new gate, whose tools may be added before or after. Unless `has_grants`,
 * a gate with no grants passes all that they do. The text is not trusted. After a failure, free the gate. */
nacre_status nc_gate_read(nc_gate *gate, nacre_str json, bool has_grants, nacre_error *err);
/* The names of the tools that have been called, and `more` unless it is empty, as a JSON list. Reading adds to them. */
void nc_gate_write_marks(nc_buf *out, const nc_gate *gate, nacre_str more);
nacre_status nc_gate_read_marks(nc_gate *gate, const nc_json *marks, nacre_error *err);

/* Whether it, or an ancestor, has a guard that asks. */
bool nc_gate_can_ask(const nc_gate *gate);
/* Whether the tool is defined, granted or not. No guest may learn this. */
bool nc_gate_knows(const nc_gate *gate, nacre_str name);
/* The tools that some grant names, in name order. Start with `*cursor` at 0; NULL follows the last. */
const nc_tool *nc_gate_next_granted(nc_gate *gate, size_t *cursor);
const nc_tool *nc_gate_find_granted(nc_gate *gate, nacre_str name);
/* Appends one item of nacre_sandbox_tools(). */
void nc_tool_write_json(nc_buf *out, const nc_tool *tool);
/* Appends the tool's TypeScript declaration. */
void nc_tool_write_declaration(nc_buf *out, const nc_tool *tool);

typedef struct {
    nacre_str tool, args; /* untrusted */
    int64_t now;          /* monotonic, in ns */
    bool charge;          /* if false, only say what would happen */
    nc_heap *heap;
    nc_meter *meter;
    bool is_filled;            /* `args` came from a decision, so no default is added */
    const nc_digest *approved; /* if this is the call's fingerprint, guards that ask are satisfied */
    bool defers_mark;          /* see tally.h */
    const uint32_t *paid;      /* for a call under way, its `grants`: these need no budget now */
} nc_request;

typedef struct {
    nc_tool_code code;
    const nc_tool *tool; /* if it is granted */
    int64_t grant;       /* the index of the grant that allows the call or else came closest, or -1 */
    nc_buf text;         /* the arguments as checked, or else why the call is refused */
    int64_t guard;       /* the index of the guard that denies or asks, or -1 */
    uint32_t level;      /* whose guard that is, or else whose grant */

    /* If only approval is lacking, the code is NC_TOOL_REJECTED, `text` is the arguments, and these are set. */
    bool asks;
    nc_digest fingerprint;
    nc_buf selectors; /* see consent.h */

    uint32_t level_count, grants[NC_GATE_LEVELS]; /* of an allowed call, the grant at each level */
} nc_decision;

void nc_decision_dispose(nc_decision *decision);

/* The caller disposes of `out`. On NACRE_ENOMEM, or NACRE_ELIMIT from the meter, nothing was charged. */
nacre_status nc_gate_decide(nc_decision *out, nc_gate *gate, const nc_request *request);

#endif
