/* One request to a provider, and what to make of its failure. */
#ifndef NC_AGENT_REQUEST_H
#define NC_AGENT_REQUEST_H

#include "agent/model/wire.h"

enum { NC_LARGEST_REPLY = 16 << 20 };

typedef struct {
    nacre_str problem; /* empty if there is none */
    bool is_passing;   /* it may be gone at another try */
    bool is_refusal;   /* the request itself is at fault */
    int64_t pause_ns;  /* that the provider asked for, or 0 */
} nc_fault;

/* Fills in the request's method, address and headers. With a `body_type` it is a POST. Any status but 200 is a fault.
 * Dispose of the response in every case. */
nc_fault nc_model_send(nc_http_response *out, const nc_model *model, nc_arena *arena, nacre_str path,
                       nacre_str body_type, nc_http_request request);
/* For an error that comes under status 200, or text that should have been JSON. */
nc_fault nc_fault_within(const nc_model *model, nc_arena *arena, const nc_json *event, nacre_str text);
/* Waits and succeeds if there is to be another try. Otherwise it fails with the fault. */
nacre_status nc_fault_outwait(const nc_model *model, nc_arena *arena, const nc_fault *fault, int attempt,
                              int64_t deadline, nacre_error *err);

/* reply.c */
nc_fault nc_reply_fetch(nc_message *out, const nc_model *model, nc_arena *arena, const nc_prompt *prompt,
                        int64_t deadline);
#define NC_EMPTY_REPLY "the reply is empty"

#endif
