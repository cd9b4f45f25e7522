#include "agent/jobs.h"

#include <time.h>

#include "agent/gateway/gateway.h"
#include "agent/scripts.h"
#include "agent/turn.h"
#include "base/utf8.h"

#define COLUMNS "id, name, kind, schedule, zone, message, script, version, inputs, next, enabled, outcome, delivers"
#define DUE "SELECT " COLUMNS " FROM jobs WHERE enabled AND next BETWEEN 1 AND ? ORDER BY next LIMIT 1"
#define LAST_HEARTBEAT NC_LIT("heartbeat")

enum { MOST_JOBS = 1000, LONGEST_NAME = 60, MOST_WAITING = 3, MOST_DONE = 20 };

static nc_job job_of(const nc_cell *row) {
    return (nc_job){row[0].number, row[1].text,   {row[2].text, row[3].text, row[4].text},
                    row[5].text,   row[6].text,   row[7].number,
                    row[8].text,   row[9].number, row[10].number,
                    row[11].text,  row[12].number};
}

static nacre_status read_schedule(nc_job *job, nc_agent *agent, nc_arena *arena, const nc_json *given,
                                  nacre_error *err) {
    static const char *const kinds[] = {"cron", "every", "at"};
    int count = 0;
    nacre_str zone =
        nc_json_get(given, "timezone") ? nc_copy(arena, nc_text_at(given, "timezone")) : agent->settings.zone;
    for (size_t i = 0; i < NC_COUNT(kinds); i++)
        if (nc_json_get(given, kinds[i]))
            count++,
                job->schedule = (nc_schedule){nacre_cstr(kinds[i]), nc_copy(arena, nc_text_at(given, kinds[i])), zone};
    if (count != 1) return nc_fail(err, NACRE_EINVAL, "give exactly one of cron, every and at");
    nacre_status status = nc_schedule_next(&job->next, &job->schedule, time(NULL), time(NULL), err);
    if (status != NACRE_OK || job->next) return status;
    return nc_fail(err, NACRE_EINVAL, "that time has passed; it is now %s",
                   nc_time_text(arena, NC_TIME_FORMAT, time(NULL)).ptr);
}

nacre_status nc_job_add(nc_job *out, nc_agent *agent, nc_arena *arena, const nc_json *given, nacre_error *err) {
    const nc_json *inputs = nc_json_get(given, "inputs");
    nc_job job = {.name = nc_text_at(given, "name"),
                  .message = nc_trim(nc_text_at(given, "message")),
                  .script = nc_text_at(given, "script"),
                  .delivers = !nc_at(given, "deliver", NC_JSON_FALSE) && !nc_json_get(given, "no-deliver")};
    nc_script script = {0};
    if (!job.message.len == !job.script.len)
        return nc_fail(err, NACRE_EINVAL, "give either a message or a saved script");
    if (inputs && (inputs->type != NC_JSON_OBJECT || !job.script.len))
        return nc_fail(err, NACRE_EINVAL, "inputs are a JSON object, for a saved script");
    nacre_status status = read_schedule(&job, agent, arena, given, err);
    if (status == NACRE_OK && job.script.len) status = nc_script_find(&script, agent, arena, job.script, 0, err);
    if (status != NACRE_OK) return status;
    nacre_str name = nc_utf8_prefix(job.name.len ? job.name : job.script.len ? job.script : job.message, LONGEST_NAME);
    nc_cell *row = *nc_select(
        &agent->db, arena,
        "INSERT INTO jobs (name, kind, schedule, zone, message, script, version, inputs, next, delivers)"
        " SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ? WHERE (SELECT count(*) FROM jobs WHERE next > 0) < ? RETURNING " COLUMNS,
        NC_TEXT(name), NC_TEXT(job.schedule.kind), NC_TEXT(job.schedule.text), NC_TEXT(job.schedule.zone),
        NC_TEXT(job.message), NC_TEXT(job.script), NC_NUMBER(script.version),
        NC_TEXT(inputs ? nc_format(arena, "%J", inputs) : NC_LIT("{}")), NC_NUMBER(job.next), NC_NUMBER(job.delivers),
        NC_NUMBER(MOST_JOBS));
    if ((status = nc_db_end(&agent->db, err)) != NACRE_OK) return status;
    if (!row) return nc_fail(err, NACRE_ELIMIT, "there are 1,000 jobs already; remove some");
    *out = job_of(row);
    return NACRE_OK;
}

nacre_status nc_job_find(nc_job *out, nc_agent *agent, nc_arena *arena, int64_t id, nacre_error *err) {
    nc_cell *row = *nc_select(&agent->db, arena, "SELECT " COLUMNS " FROM jobs WHERE id = ?", NC_NUMBER(id));
    if (!row)
        return nc_db_end(&agent->db, err) ? NACRE_ESYSTEM
                                          : nc_fail(err, NACRE_ENOTFOUND, "there is no job %lld", (long long)id);
    *out = job_of(row);
    return NACRE_OK;
}

nc_job *nc_jobs_list(nc_agent *agent, nc_arena *arena) {
    nc_cell **rows = nc_select(&agent->db, arena, "SELECT " COLUMNS " FROM jobs ORDER BY id");
    size_t count = 0;
    while (rows[count]) count++;
    nc_job *jobs = nc_must(nc_arena_alloc(arena, count + 1, sizeof *jobs));
    for (size_t i = 0; i < count; i++) jobs[i] = job_of(rows[i]);
    return jobs;
}

nacre_status nc_job_remove(nc_agent *agent, int64_t id, nacre_error *err) {
    nc_arena arena = {0};
    nc_job job;
    nacre_status status = nc_job_find(&job, agent, &arena, id, err);
    nc_arena_dispose(&arena);
    nc_change(&agent->db, "DELETE FROM jobs WHERE id = ?", NC_NUMBER(id));
    return status ? status : nc_db_end(&agent->db, err);
}

/* A repeating job does not make up for the time that it was off. */
nacre_status nc_job_enable(nc_agent *agent, int64_t id, bool is_enabled, nacre_error *err) {
    nc_arena arena = {0};
    nc_job job;
    nc_db_begin(&agent->db);
    nacre_status status = nc_job_find(&job, agent, &arena, id, err);
    if (status == NACRE_OK && is_enabled && !job.is_enabled && !nc_str_is(job.schedule.kind, "at") &&
        job.next <= time(NULL))
        status = nc_schedule_next(&job.next, &job.schedule, job.next, time(NULL), err);
    if (status == NACRE_OK)
        nc_change(&agent->db, "UPDATE jobs SET enabled = ?, next = ?, disabled = ? WHERE id = ?", NC_NUMBER(is_enabled),
                  NC_NUMBER(job.next), NC_NUMBER(is_enabled ? 0 : time(NULL)), NC_NUMBER(id));
    nc_arena_dispose(&arena);
    return nc_db_end(&agent->db, err) ? NACRE_ESYSTEM : status;
}

void nc_job_write(nc_buf *out, nc_arena *arena, const nc_job *job) {
    nc_write(out, "{\"id\":%d,\"name\":%T,%T:%T,\"timezone\":%T,", job->id, job->name, job->schedule.kind,
             job->schedule.text, job->schedule.zone);
    if (job->script.len)
        nc_write(out, "\"script\":%T,\"version\":%d,\"inputs\":%t", job->script, job->version, job->inputs);
    else
        nc_write(out, "\"message\":%T", job->message);
    nc_write(out, ",\"enabled\":%s,\"deliver\":%s,\"outcome\":%T,\"next\":", job->is_enabled ? "true" : "false",
             job->delivers ? "true" : "false", job->outcome);
    nc_write(out, job->next ? "%T}" : "null}", nc_time_text(arena, "%Y-%m-%dT%H:%M:%S%z", job->next));
}

/* Each holds a saved sandbox, so a job that asks and is never answered would fill the disk. */
static void drop_old_questions(nc_agent *agent, int64_t job) {
    nc_arena arena = {0};
    nc_cell **row = nc_select(&agent->db, &arena,
                              "SELECT id FROM questions JOIN sessions ON id = session WHERE job = ?"
                              " ORDER BY id DESC LIMIT -1 OFFSET ?",
                              NC_NUMBER(job), NC_NUMBER(MOST_WAITING - 1));
    for (; *row; row++) nc_turn_abandon(agent, (*row)[0].number);
    nc_arena_dispose(&arena);
}

int64_t nc_job_begin(nc_agent *agent, const nc_job *job, nacre_str place) {
    drop_old_questions(agent, job->id);
    int64_t session = nc_session_new(agent, place, job->name, job->id);
    if (job->script.len)
        nc_turn_begin_script(agent, session, job->script, job->version, job->inputs);
    else
        nc_turn_begin(agent, session, job->message);
    return session;
}

bool nc_job_ends_silently(nc_agent *agent, nc_arena *arena, int64_t id) {
    return *nc_select(&agent->db, arena, "SELECT 1 FROM jobs WHERE id = ? AND NOT delivers AND outcome = 'ok'",
                      NC_NUMBER(id));
}

static bool is_heartbeat_due(nc_agent *agent, nc_arena *arena) {
    int64_t interval = agent->settings.heartbeat_seconds;
    return interval && nc_db_get(&agent->db, arena, LAST_HEARTBEAT).number + interval <= time(NULL);
}

bool nc_jobs_are_due(nc_agent *agent) {
    nc_arena arena = {0};
    bool is_due = *nc_select(&agent->db, &arena, DUE, NC_NUMBER(time(NULL))) || is_heartbeat_due(agent, &arena);
    nc_arena_dispose(&arena);
    return is_due;
}

static nacre_str without_comments(nc_arena *arena, nacre_str text) {
    nc_buf kept = nc_new_text();
    for (const char *at = text.ptr, *start, *end; at; at = end ? end + strlen("-->") : NULL) {
        end = (start = strstr(at, "<!--")) ? strstr(start, "-->") : NULL;
        nc_buf_add(&kept, (nacre_str){at, start ? (size_t)(start - at) : strlen(at)});
    }
    return nc_keep(arena, &kept);
}

/* Headings, comments, blank lines, and items that are empty or ticked ask for nothing. */
static bool has_work(nc_arena *arena, nacre_str text) {
    text = without_comments(arena, text);
    for (nacre_str line; nc_str_split(&line, &text, '\n');) {
        const char *item = line.ptr + strspn(line.ptr, "-*+ \t");
        if (*item != '#' && strncasecmp(item, "[x]", 3) != 0 && strspn(line.ptr, "-*+[] \t\r") < line.len) return true;
    }
    return false;
}

static nacre_status begin_heartbeat(nc_agent *agent, nc_arena *arena, nacre_error *err) {
    nacre_str text;
    nc_db_set(&agent->db, LAST_HEARTBEAT, NC_NUMBER(time(NULL)));
    nacre_status status = nc_agent_read(&text, agent, arena, "HEARTBEAT.md", err);
    if (has_work(arena, text))
        nc_job_begin(agent, &(nc_job){NC_HEARTBEAT_JOB, NC_LIT("Heartbeat"), .message = text}, NC_OWNER);
    return status;
}

/* However many times it was missed, it runs once. */
static nacre_status begin_job(nc_agent *agent, nc_job job, nacre_error *err) {
    nacre_status status = nc_schedule_next(&job.next, &job.schedule, job.next, time(NULL), err);
    nc_change(&agent->db, "UPDATE jobs SET next = ?, enabled = ? WHERE id = ?", NC_NUMBER(job.next),
              NC_NUMBER(status == NACRE_OK), NC_NUMBER(job.id));
    nc_change(&agent->db,
              "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE next = 0 AND id != ? ORDER BY id DESC LIMIT -1 "
              "OFFSET ?)",
              NC_NUMBER(job.id), NC_NUMBER(MOST_DONE));
    nc_job_begin(agent, &job, NC_OWNER);
    if (status == NACRE_OK) return status;
    nc_error_set(err, "job %lld is disabled: %s", (long long)job.id, err->message);
    nc_outbox_post(agent, NC_OWNER, nacre_cstr(err->message), false, NC_LIT(""));
    return NACRE_OK;
}

nacre_status nc_jobs_begin_due(nc_agent *agent, nacre_error *err) {
    nc_arena arena = {0};
    nc_db_begin(&agent->db);
    nc_cell *row = *nc_select(&agent->db, &arena, DUE, NC_NUMBER(time(NULL)));
    nacre_status status = row ? begin_job(agent, job_of(row), err) : NACRE_OK;
    if (status == NACRE_OK && is_heartbeat_due(agent, &arena)) status = begin_heartbeat(agent, &arena, err);
    nc_arena_dispose(&arena);
    return nc_db_end(&agent->db, err) ? NACRE_ESYSTEM : status;
}
