/* Audit events. Without a sink these do nothing. docs/audit.md lists the fields. */
#ifndef NC_SANDBOX_AUDIT_H
#define NC_SANDBOX_AUDIT_H

#include "sandbox/approvals.h"

typedef struct {
    struct nc_audit_sink *sink;    /* shared with forks and children */
    uint64_t sandbox, parent, run; /* random; `parent` is 0 if there is none */
    nc_buf trace;                  /* JSON */
} nc_audit;

nacre_status nc_audit_inherit(nc_audit *audit, const nc_audit *origin, nacre_error *err);
void nc_audit_dispose(nc_audit *audit);
/* Names the run that is about to start. */
nacre_status nc_audit_prepare(nc_audit *audit, nacre_str trace_id, nacre_error *err);

void nc_audit_run_start(nacre_sandbox *sandbox, const nacre_run_options *options);
/* Returns false if the sink did not take it. */
bool nc_audit_decision(nacre_sandbox *sandbox, const nc_ticket *ticket, const nc_request *request,
                       const nc_decision *decision);
void nc_audit_approval(nacre_sandbox *sandbox, const nc_pending *pending, const nc_answer *answer);
void nc_audit_call(nacre_sandbox *sandbox, const nacre_call *call, nacre_outcome outcome);
void nc_audit_run_end(nacre_sandbox *sandbox, const nacre_result *result);

/* Appends the members code, grant, guard and level, each after a comma. */
void nc_decision_write_cause(nc_buf *out, const nc_decision *decision, nc_tool_code code);

#endif
