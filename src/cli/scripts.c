/* nacre scripts. */
#include "agent/scripts.h"

#include <stdlib.h>

#include "agent/schedule.h"
#include "agent/turn.h"
#include "cli/cli.h"
#include "cli/companion.h"

static void list(nc_companion *self) {
    nc_arena *arena = &self->agent.arena;
    for (const nc_script *script = nc_scripts_list(&self->agent, arena); script->name.len; script++) {
        nacre_str last = nc_time_text(arena, script->uses ? "last %Y-%m-%d %H:%M" : "since %Y-%m-%d", script->used);
        nc_companion_show(self, nc_format(arena, "%t  version %d  (%d run%s, %t)  %t\n", script->name, script->version,
                                          script->uses, script->uses == 1 ? "" : "s", last, script->description));
    }
}

static void show(nc_companion *self, const nc_script *script) {
    nc_companion_show(self, nc_format(&self->agent.arena,
                                      "%t, version %d: %t\nlanguage: %t\ninputs: %t\ntools: %t\nrequest: %t\n\n%t\n",
                                      script->name, script->version, script->description, script->language,
                                      script->inputs, script->tools, script->request, nc_trim(script->code)));
}

static nacre_status run(nc_companion *self, const nc_script *script) {
    nc_agent *agent = &self->agent;
    const nc_json *inputs =
        nc_parse(&agent->arena, nc_json_get(self->flags, "inputs") ? nc_text_at(self->flags, "inputs") : NC_LIT("{}"));
    if (!inputs || inputs->type != NC_JSON_OBJECT)
        return nc_fail(&self->err, NACRE_EINVAL, "--inputs is a JSON object");
    nc_db_begin(&agent->db);
    int64_t session = nc_session_new(agent, NC_TERMINAL, script->name, 0);
    nc_turn_begin_script(agent, session, script->name, script->version, nc_format(&agent->arena, "%J", inputs));
    return nc_companion_turn(self, session);
}

static nacre_status manage(nc_companion *self) {
    bool has_no_flags = self->flags->object.count == 0, runs = nc_companion_is(self, "run", 1);
    if (has_no_flags && nc_companion_is(self, "list", 0)) return list(self), NACRE_OK;
    if (has_no_flags && nc_companion_is(self, "remove", 1))
        return nc_script_remove(&self->agent, nacre_cstr(self->operands[1]), &self->err);
    int64_t version =
        nc_json_get(self->flags, "version") ? strtoll(nc_text_at(self->flags, "version").ptr, NULL, 10) : 0;
    if ((!runs && (!nc_companion_is(self, "show", 1) || nc_json_get(self->flags, "inputs"))) ||
        (nc_json_get(self->flags, "version") && version < 1))
        return nc_fail(&self->err, NACRE_EINVAL,
                       "expected list, or show, run or remove with a name; see nacre scripts --help");
    nc_script script;
    nacre_status status =
        nc_script_find(&script, &self->agent, &self->agent.arena, nacre_cstr(self->operands[1]), version, &self->err);
    if (status == NACRE_OK && !runs) show(self, &script);
    return status == NACRE_OK && runs ? run(self, &script) : status;
}

int nc_scripts_command(char **words) {
    static const nc_companion_command command = {
        "scripts",
        "Usage: nacre scripts list\n"
        "       nacre scripts show NAME [--version N]\n"
        "       nacre scripts run NAME [--version N] [--inputs JSON]\n"
        "       nacre scripts remove NAME\n\n"
        "Manages the scripts that the agent has saved. Running one needs no model.\n",
        " version= inputs= ", manage};
    return nc_companion_run(&command, words);
}
