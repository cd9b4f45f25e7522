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

/* What is learnt of a model holds for its address, and for the day. */
static nacre_str today(nc_arena *arena) { return nc_format(arena, " %d", (int64_t)time(NULL) / 86400); }

static nacre_str fact_name(const nc_model *model, nc_arena *arena, const char *what) {
    return nc_format(arena, "%s %t %t", what, model->full_name, model->url);
}

/* Gives -1 if it is not known. */
static int64_t recall(const nc_model *model, nc_arena *arena, const char *what) {
    nc_cell known = nc_db_get(&model->agent->db, arena, fact_name(model, arena, what));
    return nc_mentions(known.text, today(arena).ptr) ? known.number : -1;
}

static void learn(const nc_model *model, nc_arena *arena, const char *what, int64_t value) {
    nc_db_set(&model->agent->db, fact_name(model, arena, what), NC_TEXT(nc_format(arena, "%d%t", value, today(arena))));
}

void nc_model_keep_quirks(const nc_model *model, nc_arena *arena, unsigned quirks) {
    if (quirks & NC_QUIRK_NO_LIMIT) quirks &= ~NC_QUIRK_OTHER_LIMIT;
    quirks &= NC_QUIRK_FENCED | NC_QUIRK_NO_USAGE | NC_QUIRK_OTHER_LIMIT;
    if (quirks) learn(model, arena, "quirks", quirks | NC_MAX(recall(model, arena, "quirks"), 0));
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
    if (nc_str_eq(full_name, agent->settings.model)) out->headers = agent->settings.headers;
    out->quirks =
        (unsigned)NC_MAX(recall(out, arena, "quirks"), 0) | (agent->settings.has_tool_calls ? 0 : NC_QUIRK_FENCED);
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
    nacre_status status = nc_model_get(&answer, model, arena, path, err);
    return status == NACRE_ENOTFOUND ? NACRE_OK : status;
}

static int64_t ask_context(const nc_model *model, nc_arena *arena) {
    const nc_wire *wire = model->provider->wire;
    nacre_str path = is_ollama(model) ? NC_LIT("/../api/ps")
                                      : nc_format(arena, "%t/%t%s", models_path(model), model->name,
                                                  is_openrouter(model) ? "/endpoints" : "");
    const nc_json *answer = NULL;
    nc_model_get(&answer, model, arena, path, NULL);
    int64_t found = is_ollama(model) ? 0 : find_context(answer, 0);
    NC_EACH (loaded, nc_at(answer, "models", NC_JSON_ARRAY)) {
        nacre_str name = nc_text_at(loaded, "name");
        if (nc_str_eq(name, model->name) || nc_str_eq(name, nc_format(arena, "%t:latest", model->name)))
            found = find_context(loaded, 0);
    }
    if (found || wire != &nc_openai_wire || is_ollama(model)) return found;
    /* Some servers only list their models. */
    nc_model_get(&answer, model, arena, models_path(model), NULL);
    const nc_json *list = nc_at(answer, "data", NC_JSON_ARRAY);
    NC_EACH (item, list)
        if (list->array.count == 1 || nc_str_eq(nc_text_at(item, "id"), model->name)) found = find_context(item, 0);
    return found;
}

/* OpenAI and DeepSeek do not say. These are the least of each family, and the first that fits counts. */
static int64_t usual_context(const nc_model *model) {
    static const struct {
        const char *start;
        int64_t tokens;
    } families[] = {{"openai/gpt-5-chat", 128000}, {"openai/gpt-5", 272000}, {"openai/gpt-4.1", 1000000},
                    {"openai/gpt-4o", 128000},     {"openai/o3", 200000},    {"openai/o4", 200000},
                    {"deepseek/", 128000},         {"anthropic/", 200000},   {"ollama/", OLLAMA_CONTEXT}};
    for (size_t i = 0; i < NC_COUNT(families); i++)
        if (nc_str_starts(model->full_name, nacre_cstr(families[i].start))) return families[i].tokens;
    return GUESSED_CONTEXT;
}

int64_t nc_model_context_tokens(const nc_model *model, nc_arena *arena) {
    if (model->agent->settings.context_tokens) return model->agent->settings.context_tokens;
    /* Ollama's depends on how the model was loaded. */
    int64_t tokens = is_ollama(model) ? ask_context(model, arena) : recall(model, arena, "context");
    if (tokens < 0) learn(model, arena, "context", tokens = ask_context(model, arena));
    return tokens ? tokens : usual_context(model);
}
