/* nacre cron. */
#include <stdlib.h>

#include "agent/jobs.h"
#include "agent/transcript.h"
#include "cli/cli.h"
#include "cli/companion.h"

static void show_job(nc_companion *self, const nc_job *job) {
    nc_arena *arena = &self->agent.arena;
    if (nc_json_get(self->flags, "json")) {
        nc_job_write(&self->out, arena, job);
        return;
    }
    nacre_str state = !job->next        ? NC_LIT("done")
                      : job->is_enabled ? nc_time_text(arena, "next " NC_TIME_FORMAT, job->next)
                                        : NC_LIT("disabled");
    nc_companion_show(self, nc_format(arena, "%d  %t  (%t %t, %t%s)  %t%s%t", job->id, job->name, job->schedule.kind,
                                      job->schedule.text, job->schedule.zone, job->delivers ? "" : ", not delivered",
                                      state, job->outcome.len ? ", last " : "", job->outcome));
}

static nacre_status add(nc_companion *self) {
    nc_arena *arena = &self->agent.arena;
    nc_json *inputs = (nc_json *)nc_json_get(self->flags, "inputs");
    const nc_json *parsed = inputs ? nc_parse(arena, inputs->text) : NULL;
    if (parsed) *inputs = *parsed;
    nc_job job;
    nacre_status status = nc_job_add(&job, &self->agent, arena, self->flags, &self->err);
    if (status == NACRE_OK) show_job(self, &job), nc_buf_addc(&self->out, '\n');
    return status;
}

static void list(nc_companion *self) {
    bool is_json = nc_json_get(self->flags, "json");
    nc_buf_adds(&self->out, is_json ? "[" : "");
    for (const nc_job *job = nc_jobs_list(&self->agent, &self->agent.arena); job->id; job++) {
        show_job(self, job);
        nc_buf_adds(&self->out, !is_json ? "\n" : job[1].id ? "," : "");
    }
    nc_buf_adds(&self->out, is_json ? "]\n" : "");
}

static nacre_status run_now(nc_companion *self, int64_t id) {
    nc_job job;
    nacre_status status = nc_job_find(&job, &self->agent, &self->agent.arena, id, &self->err);
    if (status != NACRE_OK) return status;
    nc_db_begin(&self->agent.db);
    return nc_companion_turn(self, nc_job_begin(&self->agent, &job, NC_TERMINAL));
}

static nacre_status manage(nc_companion *self) {
    if (nc_companion_is(self, "add", 0) && !nc_json_get(self->flags, "model")) return add(self);
    const char *own_flag = nc_companion_is(self, "run", 1) ? "model" : "json";
    char *end = "";
    int64_t id = self->operand_count == 2 ? strtoll(self->operands[1], &end, 10) : 0;
    if (self->flags->object.count == (nc_json_get(self->flags, own_flag) != NULL) && !*end) {
        if (nc_companion_is(self, "list", 0)) return list(self), NACRE_OK;
        if (nc_companion_is(self, "run", 1)) return run_now(self, id);
        if (nc_companion_is(self, "remove", 1)) return nc_job_remove(&self->agent, id, &self->err);
        if (nc_companion_is(self, "enable", 1) || nc_companion_is(self, "disable", 1))
            return nc_job_enable(&self->agent, id, self->operands[0][0] == 'e', &self->err);
    }
    return nc_fail(&self->err, NACRE_EINVAL,
                   "expected add, list, or run, enable, disable or remove with a job's number; see nacre cron --help");
}

int nc_cron_command(char **words) {
    static const nc_companion_command command = {
        "cron",
        "Usage: nacre cron add (--cron 'MIN HOUR DAY MONTH WEEKDAY' | --every 30m | --at 2030-01-31T09:00)\n"
        "                      (--message TEXT | --script NAME [--inputs JSON]) [--name NAME] [--timezone ZONE]\n"
        "                      [--no-deliver] [--json]\n"
        "       nacre cron list [--json]\n"
        "       nacre cron run ID [--model PROVIDER/NAME]\n"
        "       nacre cron (enable | disable | remove) ID\n\n"
        "Manages the jobs that nacre gateway runs. `run` runs one now, here.\n"
        "With --no-deliver, only a job's failures and questions are sent.\n",
        " cron= every= at= message= script= inputs= name= timezone= model= json no-deliver ", manage};
    return nc_companion_run(&command, words);
}
