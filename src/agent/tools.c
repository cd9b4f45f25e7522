/* The agent's own tools. They are served on the run's thread, between its events. */
#include "agent/box.h"
#include "agent/jobs.h"
#include "agent/transcript.h"

static nacre_status search_history(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    nc_history_search(out, box->agent, box->session, nc_text_at(args, "query"), nc_number_at(args, "limit"));
    return nc_box_restore_marks(box, arena, box->running, err);
}

static nacre_status add_job(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    nc_job job;
    nacre_status status = nc_job_add(&job, box->agent, arena, args, err);
    if (status == NACRE_OK) nc_job_write(out, arena, &job);
    return status;
}

static nacre_status list_jobs(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    (void)args, (void)err;
    nc_buf_addc(out, '[');
    for (const nc_job *job = nc_jobs_list(box->agent, arena); job->id; job++) {
        nc_job_write(out, arena, job);
        nc_buf_adds(out, job[1].id ? "," : "");
    }
    nc_buf_addc(out, ']');
    return NACRE_OK;
}

static nacre_status remove_job(nc_buf *out, nc_box *box, nc_arena *arena, const nc_json *args, nacre_error *err) {
    (void)out, (void)arena;
    return nc_job_remove(box->agent, nc_number_at(args, "id"), err);
}

#define JSON(...) #__VA_ARGS__
#define OBJECT(required, ...) \
    "{\"type\":\"object\",\"additionalProperties\":false,\"required\":[" required "],\"properties\":" #__VA_ARGS__ "}"

/* clang-format off */
const nc_agent_tool nc_agent_tools[] = {
    {"memory.remember", "Keeps one lasting fact about the user, for every later conversation.",
     OBJECT(JSON("fact"), {"fact": {"type": "string", "maxLength": 1000}}), NC_ASKS_AFTER_OUTSIDE, nc_memory_remember},
    {"memory.forget", "Removes a fact, given exactly as it stands in the memory.",
     OBJECT(JSON("fact"), {"fact": {"type": "string"}}), NC_ASKS_AFTER_OUTSIDE, nc_memory_forget},
    {"memory.search", "Searches all earlier conversations for words. Gives {time, from, text}[].",
     OBJECT(JSON("query"), {"query": {"type": "string"}, "limit": {"type": "integer", "minimum": 1, "maximum": 50, "default": 10}}),
     NC_NEVER_ASKS, search_history},
    {"cron.add", "Schedules a message to you, or a saved script, whose result goes to the user. Give one of cron (five fields), "
                 "every (30m, 2h, 1d) and at (2030-01-31T09:00).",
     OBJECT("", {"name": {"type": "string"}, "cron": {"type": "string"}, "every": {"type": "string"}, "at": {"type": "string"},
                 "timezone": {"type": "string"}, "message": {"type": "string", "maxLength": 10000}, "script": {"type": "string"},
                 "inputs": {"type": "object"}, "deliver": {"type": "boolean", "description": "false sends only failures."}}),
     NC_ASKS, add_job},
    {"cron.list", "Lists the scheduled jobs.", OBJECT("", {}), NC_NEVER_ASKS, list_jobs},
    {"cron.remove", "Removes a job.", OBJECT(JSON("id"), {"id": {"type": "integer"}}), NC_ASKS, remove_job},
    {"secrets.ask", "Has the user store a missing API key, which you never see, for those hosts. Then name it in http.request.",
     OBJECT(JSON("name", "hosts"), {"name": {"type": "string"},
                                    "hosts": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 10}}),
     NC_ASKS, nc_credentials_ask},
    {"audio.transcribe", "Gives the words spoken in audio or video: a file, or a url, also of a page on a media site.",
     OBJECT("", {"path": {"type": "string"}, "url": {"type": "string"}, "language": {"type": "string", "pattern": "^[a-z]{2,3}$"}}), NC_ASKS, nc_media_transcribe, true},
    {"pdf.text", "Gives the text of a PDF file. A form feed ends each page.",
     OBJECT(JSON("path"), {"path": {"type": "string"}, "first_page": {"type": "integer", "minimum": 1, "maximum": 1000000},
                           "last_page": {"type": "integer", "minimum": 1, "maximum": 1000000}}),
     NC_NEVER_ASKS, nc_media_pdf_text, true},
    {0}};
/* clang-format on */
