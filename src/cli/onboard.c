/* nacre onboard, and nacre status. */
#include <unistd.h>

#include "agent/box.h"
#include "agent/gateway/gateway.h"
#include "agent/jobs.h"
#include "agent/model/model.h"
#include "agent/scripts.h"
#include "cli/cli.h"
#include "cli/companion.h"
#include "tools/state.h"

static const char heartbeat[] =
    "# Heartbeat\n\n<!-- With \"heartbeat\": \"30m\" in agent.json, the gateway goes through what you list here. -->\n";

/* Gives the provider's usual model if it has a key or, for Ollama, the first that it has. Otherwise "". */
static nacre_str offer_of(nc_agent *agent, const nc_provider *provider) {
    nc_arena *arena = &agent->arena;
    nc_model model;
    const nc_json *tags;
    nacre_str name = nc_format(arena, "%s/%s", provider->name, provider->usual_model ? provider->usual_model : "any");
    if (nc_model_open(&model, agent, arena, name, NULL) != NACRE_OK) return NC_LIT("");
    /* A server of the user's own has models of its own. */
    if (provider->usual_model && strcmp(provider->name, "openai") == 0 && !nc_str_is(model.url, provider->url) &&
        nc_model_get(&tags, &model, arena, NC_LIT("/models"), NULL) == NACRE_OK && nc_text_at(tags, "data.0.id").len &&
        !nc_mentions(nc_format(arena, "%J", tags), provider->usual_model))
        return nc_format(arena, "openai/%t", nc_text_at(tags, "data.0.id"));
    if (provider->usual_model) return model.key.len ? name : NC_LIT("");
    nc_model_get(&tags, &model, arena, NC_LIT("/../api/tags"), NULL);
    NC_EACH (item, nc_at(tags, "models", NC_JSON_ARRAY)) {
        name = nc_format(arena, "%s/%t", provider->name, nc_text_at(item, "name"));
        if (!nc_mentions(name, "embed")) return name;
    }
    return NC_LIT("");
}

static nacre_status write_file(const char *path, nacre_str text, nacre_error *err) {
    int folder = -1;
    nacre_status status = nc_state_begin(&folder, path, err);
    if (status == NACRE_OK) status = nc_state_replace(folder, path, text, err);
    if (folder >= 0) close(folder);
    return status;
}

static nacre_status write_settings(nc_companion *self) {
    nc_agent *agent = &self->agent;
    const nc_settings *settings = &agent->settings;
    nacre_status status = nc_model_open(&(nc_model){0}, agent, &agent->arena, settings->model, &self->err);
    if (status != NACRE_OK) return status;
    nacre_str text =
        nc_format(&agent->arena, "{\n  \"version\": 1,\n  \"model\": %T,\n  \"timezone\": %T,\n  \"allow\": []\n}\n",
                  settings->model, settings->zone);
    const char *checklist = nc_format(&agent->arena, "%t/HEARTBEAT.md", agent->home).ptr;
    if (access(checklist, F_OK) != 0) status = write_file(checklist, nacre_cstr(heartbeat), &self->err);
    return status == NACRE_OK ? write_file(agent->settings_path.ptr, text, &self->err) : status;
}

static nacre_status onboard(nc_companion *self) {
    nc_agent *agent = &self->agent;
    nc_arena *arena = &agent->arena;
    if (self->operand_count || (agent->has_settings_file && nc_json_get(self->flags, "model")))
        return nc_fail(&self->err, NACRE_EINVAL, "to change the settings, edit %s", agent->settings_path.ptr);
    for (const nc_provider *provider = nc_providers; provider->name; provider++) {
        nacre_str offer = offer_of(agent, provider);
        if (offer.len) nc_companion_show(self, nc_format(arena, "Found %s, which has %t\n", provider->name, offer));
        if (!agent->settings.model.len) agent->settings.model = offer;
    }
    if (agent->has_settings_file)
        return nc_companion_show(self, nc_format(arena, "Kept %t as it is.\n", agent->settings_path)), NACRE_OK;
    if (!agent->settings.model.len)
        return nc_fail(&self->err, NACRE_ECONFIG,
                       "no API key and no Ollama was found; set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, "
                       "OPENROUTER_API_KEY, DEEPSEEK_API_KEY or GROQ_API_KEY, or start Ollama");
    nacre_status status = write_settings(self);
    if (status == NACRE_OK)
        nc_companion_show(
            self,
            nc_format(arena, "Wrote %t, for %t. Keys are not copied into it.\nNext: nacre status, then nacre agent\n",
                      agent->settings_path, agent->settings.model));
    return status;
}

int nc_onboard_command(char **words) {
    static const nc_companion_command command = {
        "onboard",
        "Usage: nacre onboard [--model PROVIDER/NAME]\n\n"
        "Looks for API keys and a local Ollama, and writes the agent's settings if there are none.\n",
        " model= ", onboard};
    return nc_companion_run(&command, words);
}

static void report(nc_companion *self, const char *what, nacre_status status, nacre_str state) {
    nc_buf_addf(&self->out, "%-10s", what);
    nc_companion_show(self, status ? nc_format(&self->agent.arena, "problem: %s\n", self->err.message)
                                   : nc_format(&self->agent.arena, "%t\n", state));
    if (status != NACRE_OK) self->status = 1;
}

/* Listing the models tries the key, and costs nothing. */
static void report_model(nc_companion *self) {
    nc_agent *agent = &self->agent;
    nc_model model;
    nacre_status status = nc_model_open(&model, agent, &agent->arena, agent->settings.model, &self->err);
    if (status == NACRE_OK) status = nc_model_check(&model, &agent->arena, &self->err);
    report(self, "model", status, agent->settings.model);
}

static void report_tools(nc_companion *self) {
    nc_box box = {&self->agent};
    const nc_json *tools = NULL;
    nacre_status status = nc_box_open(&box, &self->err);
    if (status == NACRE_OK) status = nacre_host_check(self->agent.host, &self->err);
    if (status == NACRE_OK) status = nc_granted_list(&tools, &self->agent.arena, box.sandbox, &self->err);
    report(self, "tools", status,
           nc_format(&self->agent.arena, "%d granted", (int64_t)(tools ? tools->array.count : 0)));
    nc_box_close(&box);
}

static void report_telegram(nc_companion *self) {
    nc_arena *arena = &self->agent.arena;
    nc_gateway gateway = {.agent = &self->agent};
    nc_bot_reply reply = {0};
    nacre_status status = nc_bot_open(&gateway, &self->err);
    if (status == NACRE_OK && gateway.token.len)
        status = nc_bot_call(&reply, &gateway, arena, "getMe", NC_LIT("{}"), 10, NULL, &self->err);
    report(self, "telegram", status,
           gateway.token.len ? nc_format(arena, "@%t, %spaired", nc_text_at(reply.result, "username"),
                                         nc_bot_owner(&self->agent) ? "" : "not ")
                             : NC_LIT("no token"));
}

static nacre_status check_all(nc_companion *self) {
    nc_agent *agent = &self->agent;
    if (self->operand_count) return nc_fail(&self->err, NACRE_EINVAL, "nacre status takes no operand");
    int64_t jobs = 0, scripts = 0;
    for (const nc_job *job = nc_jobs_list(agent, &agent->arena); job->id; job++) jobs += job->is_enabled && job->next;
    for (const nc_script *script = nc_scripts_list(agent, &agent->arena); script->name.len; script++) scripts++;
    report(self, "settings", NACRE_OK,
           nc_format(&agent->arena, "%t%s", agent->settings_path, agent->has_settings_file ? "" : " (absent)"));
    report(self, "state", nc_db_end(&agent->db, &self->err),
           nc_format(&agent->arena, "%t: %d jobs, %d saved scripts", agent->home, jobs, scripts));
    report(self, "timezone", NACRE_OK, agent->settings.zone);
    report_model(self);
    report_tools(self);
    report_telegram(self);
    report(self, "gateway", NACRE_OK, nc_agent_has_gateway(agent) ? NC_LIT("running") : NC_LIT("not running"));
    return NACRE_OK;
}

int nc_status_command(char **words) {
    static const nc_companion_command command = {
        "status",
        "Usage: nacre status [--model PROVIDER/NAME]\n\n"
        "Checks the agent's settings, state, key, tools and bot. It exits with 1 if one has a problem.\n",
        " model= ", check_all};
    return nc_companion_run(&command, words);
}
