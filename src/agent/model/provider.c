/* Where each provider is, and what it knows of its models. */
#include <stdlib.h>
#include <time.h>

#include "agent/model/wire.h"

enum { GUESSED_CONTEXT = 32000, OLLAMA_CONTEXT = 4096, DEEPEST_SEARCH = 4 };

const nc_provider nc_providers[] = {{"anthropic", &nc_anthropic_wire, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL",
                                     "https://api.anthropic.com", "claude-sonnet-4-6"},
                                    {"openai", &nc_openai_wire, "OPENAI_API_KEY", "OPENAI_BASE_URL",
                                     "https://api.openai.com/v1", "gpt-5-mini", "whisper-1"},
                                    {"gemini", &nc_gemini_wire, "GEMINI_API_KEY", "GEMINI_BASE_URL",
                                     "https://generativelanguage.googleapis.com", "gemini-flash-latest"},
                                    {"openrouter", &nc_openai_wire, "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL",
                                     "https://openrouter.ai/api/v1", "openrouter/auto"},
                                    {"deepseek", &nc_openai_wire, "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL",
                                     "https://api.deepseek.com", "deepseek-v4-flash"},
                                    {"groq", &nc_openai_wire, "GROQ_API_KEY", "GROQ_BASE_URL",
                                     "https://api.groq.com/openai/v1", "openai/gpt-oss-120b", "whisper-large-v3"},
                                    {"ollama", &nc_openai_wire, NULL, "OLLAMA_HOST", "http://localhost:11434"},
                                    {0}};

static bool is_ollama(const nc_model *model) { return !model->provider->key_variable; }

/* OLLAMA_HOST may lack its scheme and port. */
static nacre_str url_of(nc_arena *arena, const nc_model *model) {
    const char *given = getenv(model->provider->url_variable);
    nacre_str url = nacre_cstr(given && *given ? given : model->provider->url);
    while (url.len && url.ptr[url.len - 1] == '/') url.len--;
    if (!is_ollama(model)) return nc_copy(arena, url);
    if (strstr(url.ptr, "://")) return nc_format(arena, "%t/v1", url);
    return nc_format(arena, "http://%t%s/v1", url, nc_str_has(url, ':') ? "" : ":11434");
}

static nacre_status refuse_provider(nacre_str name, nacre_error *err) {
    const char *names[NC_COUNT(nc_providers) - 1];
    for (size_t i = 0; i < NC_COUNT(names); i++) names[i] = nc_providers[i].name;
    nc_explain_unknown(err, "provider", name, names, NC_COUNT(names));
    return NACRE_ECONFIG;
}

nacre_status nc_model_open(nc_model *out, nc_agent *agent, nc_arena *arena, nacre_str full_name, nacre_error *err) {
    if (!full_name.len)
        return nc_fail(err, NACRE_ECONFIG, "no model is chosen; run nacre onboard, or give --model PROVIDER/NAME");
    nacre_str name = full_name, prefix;
    nc_str_split(&prefix, &name, '/');
    if (!name.len) return nc_fail(err, NACRE_ECONFIG, "a model is PROVIDER/NAME, such as openai/%.*s", NC_FMT(prefix));
    const nc_provider *provider = nc_providers;
    while (provider->name && !nc_str_is(prefix, provider->name)) provider++;
    if (!provider->name) return refuse_provider(prefix, err);
    *out = (nc_model){agent, provider, nc_copy(arena, full_name), nc_copy(arena, name)};
    out->url = url_of(arena, out);
    out->is_fenced = !agent->settings.has_tool_calls ||
                     nc_db_get(&agent->db, arena, nc_format(arena, "fenced %t", full_name)).number;
    nacre_status status = nc_agent_credential(&out->key, arena, provider->key_variable, provider->name, err);
    /* A server of the user's own may need no key. */
    if (status != NACRE_OK || out->key.len || !nc_str_is(out->url, provider->url)) return status;
    return nc_fail(err, NACRE_ECONFIG, "there is no key for %s; set %s, or run: nacre secret set %s", provider->name,
                   provider->key_variable, provider->name);
}

/* The smallest context size that the description has, under any provider's name for it; or 0. */
static int64_t find_context(const nc_json *value, int depth) {
    static const char *const keys[] = {"context_window",  "context_length", "max_input_tokens",
                                       "inputTokenLimit", "max_model_len",  "n_ctx"};
    int64_t least = 0;
    bool is_object = value && value->type == NC_JSON_OBJECT, is_list = value && value->type == NC_JSON_ARRAY;
    for (size_t i = 0; is_object && i < NC_COUNT(keys) && least <= 0; i++) least = nc_number_at(value, keys[i]);
    for (uint32_t i = 0; depth < DEEPEST_SEARCH && i < (is_object ? value->object.count
                                                        : is_list ? value->array.count
                                                                  : 0);
         i++) {
        int64_t found = find_context(is_object ? &value->object.members[i].value : &value->array.items[i], depth + 1);
        if (found > 0 && (least <= 0 || found < least)) least = found;
    }
    return NC_MAX(least, 0);
}

static bool is_openrouter(const nc_model *model) { return strcmp(model->provider->name, "openrouter") == 0; }

static nacre_str models_path(const nc_model *model) {
    const nc_wire *wire = model->provider->wire;
    return nacre_cstr(wire == &nc_anthropic_wire ? "/v1/models"
                      : wire == &nc_gemini_wire  ? "/v1beta/models"
                                                 : "/models");
}

nacre_status nc_model_check(const nc_model *model, nc_arena *arena, nacre_error *err) {
    const nc_json *answer;
    /* OpenRouter lists its models to anyone, and a server of the user's own may not list them at all. */
    nacre_str path = is_openrouter(model) ? NC_LIT("/key") : models_path(model);
    nacre_status status = nc_model_request(&answer, model, arena, path, NC_LIT(""), NC_LIT(""), err);
    return status == NACRE_ENOTFOUND ? NACRE_OK : status;
}

static int64_t ask_context(const nc_model *model, nc_arena *arena) {
    const nc_wire *wire = model->provider->wire;
    nacre_str path = is_ollama(model) ? NC_LIT("/../api/ps")
                                      : nc_format(arena, "%t/%t%s", models_path(model), model->name,
                                                  is_openrouter(model) ? "/endpoints" : "");
    const nc_json *answer = NULL;
    nc_model_request(&answer, model, arena, path, NC_LIT(""), NC_LIT(""), NULL);
    int64_t found = find_context(answer, 0);
    if (found || wire != &nc_openai_wire || is_ollama(model)) return found;
    /* Some servers only list their models. */
    nc_model_request(&answer, model, arena, models_path(model), NC_LIT(""), NC_LIT(""), NULL);
    const nc_json *list = nc_at(answer, "data", NC_JSON_ARRAY);
    NC_EACH (item, list)
        if (list->array.count == 1 || nc_str_eq(nc_text_at(item, "id"), model->name)) found = find_context(item, 0);
    return found;
}

int64_t nc_model_context_tokens(const nc_model *model, nc_arena *arena) {
    nc_agent *agent = model->agent;
    if (agent->settings.context_tokens) return agent->settings.context_tokens;
    /* It is asked for again each day, and Ollama's each time, as that depends on how the model was loaded. */
    nacre_str fact = nc_format(arena, "context %t", model->full_name),
              today = nc_format(arena, " %d", (int64_t)time(NULL) / 86400);
    nc_cell known = nc_db_get(&agent->db, arena, fact);
    int64_t tokens = known.number;
    if (is_ollama(model) || !nc_mentions(known.text, today.ptr)) {
        tokens = ask_context(model, arena);
        nc_db_set(&agent->db, fact, NC_TEXT(nc_format(arena, "%d%t", tokens, today)));
    }
    return tokens ? tokens : is_ollama(model) ? OLLAMA_CONTEXT : GUESSED_CONTEXT;
}
