/* The gate decides every tool call. Anything short of a clear yes is a refusal. */
#ifndef NC_GATE_H
#define NC_GATE_H

#include "base/document.h"
#include "gate/names.h"
#include "kernel/abi.h"

typedef struct nc_gate nc_gate;

typedef struct {
    nacre_str name, description; /* each followed by a NUL */
    nacre_tool_fn handler;
    void *user;
    const struct nc_schema *input, *output; /* NULL if not given */
} nc_tool;

nc_gate *nc_gate_new(void);
void nc_gate_free(nc_gate *gate); /* Accepts NULL. */

/* `grants` is the policy's list. The document must outlive the gate. */
nacre_status nc_gate_load(nc_gate *gate, const nc_document *policy, const nc_json *grants, nacre_error *err);
nacre_status nc_gate_allow(nc_gate *gate, nacre_str pattern, nacre_error *err);
nacre_status nc_gate_add_tool(nc_gate *gate, const nacre_tool *tool, nacre_error *err);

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
} nc_request;

typedef struct {
    nc_tool_code code;
    const nc_tool *tool; /* if it is granted */
    int64_t grant;       /* the index of the grant that allows the call or else came closest, or -1 */
    nc_buf text;         /* the arguments as checked, or else why the call is refused */
} nc_decision;

/* The caller disposes of `out->text`. On NACRE_ENOMEM, or NACRE_ELIMIT from the meter, nothing was charged. */
nacre_status nc_gate_decide(nc_decision *out, nc_gate *gate, const nc_request *request);

#endif
