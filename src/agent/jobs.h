/* Scheduled jobs. The database is their only record, so any process may change them while the gateway runs. */
#ifndef NC_AGENT_JOBS_H
#define NC_AGENT_JOBS_H

#include "agent/agent.h"
#include "agent/schedule.h"

typedef struct {
    int64_t id;
    nacre_str name;
    nc_schedule schedule;
    nacre_str message, script; /* it has one of the two */
    int64_t version;
    nacre_str inputs; /* a JSON object */
    int64_t next;     /* 0 once a one-off has run */
    bool is_enabled;
    nacre_str outcome; /* of its last run */
    bool delivers;     /* its results; failures and questions always are */
} nc_job;

/* Takes {cron | every | at, message | script, name, timezone, inputs, deliver | no-deliver}. */
nacre_status nc_job_add(nc_job *out, nc_agent *agent, nc_arena *arena, const nc_json *given, nacre_error *err);
nacre_status nc_job_find(nc_job *out, nc_agent *agent, nc_arena *arena, int64_t id, nacre_error *err);
/* Then one whose id is 0. */
nc_job *nc_jobs_list(nc_agent *agent, nc_arena *arena);
nacre_status nc_job_remove(nc_agent *agent, int64_t id, nacre_error *err);
nacre_status nc_job_enable(nc_agent *agent, int64_t id, bool is_enabled, nacre_error *err);
void nc_job_write(nc_buf *out, nc_arena *arena, const nc_job *job);

/* Opens a turn for the job, and gives its session. */
int64_t nc_job_begin(nc_agent *agent, const nc_job *job, nacre_str place);
/* Whether the run that is ending went well, and its result is not to be sent. */
bool nc_job_ends_silently(nc_agent *agent, nc_arena *arena, int64_t id);
bool nc_jobs_are_due(nc_agent *agent);
/* In one transaction, opens a turn for a job or heartbeat that is due, and moves its time on. */
nacre_status nc_jobs_begin_due(nc_agent *agent, nacre_error *err);

#endif
