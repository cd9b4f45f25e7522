/* The "exec" section of a configuration. A setting that the provider cannot honour is an error. */
#include <unistd.h>

#include "exec/job.h"
#include "exec/tool.h"
#include "tools/exposure.h"

enum { DEFAULT_CONCURRENCY = 4 };

const nc_json_member *nc_exec_variables(const char ***out, nc_arena *arena, const nc_json *object) {
    const char **list = *out = nc_arena_alloc(arena, object->object.count + 1, sizeof *list);
    for (uint32_t i = 0; list && i < object->object.count; i++) {
        const nc_json_member *member = &object->object.members[i];
        nacre_str name = member->key, value = member->value.text;
        if (!nc_exec_is_variable(name) || member->value.type != NC_JSON_STRING || nc_str_has(value, 0)) return member;
        char *text = nc_arena_alloc(arena, name.len + value.len + 2, 1);
        if (!text) *out = NULL;
        if (!text) break;
        list[i] = memcpy(text, name.ptr, name.len);
        text[name.len] = '=';
        if (value.len) memcpy(text + name.len + 1, value.ptr, value.len);
    }
    return NULL;
}

static nacre_status load_provider(nc_exec_settings *settings, const nc_document *config, const nc_json *name,
                                  nacre_error *err) {
    static const nc_exec_provider *const providers[] = {&nc_exec_bubblewrap, &nc_exec_docker,  &nc_exec_podman,
                                                        &nc_exec_local,      &nc_exec_daytona, &nc_exec_modal};
    const char *names[NC_COUNT(providers)];
    nacre_status status = nc_document_expect(config, name, NC_JSON_STRING, err);
    if (status != NACRE_OK) return status;
    for (size_t i = 0; i < NC_COUNT(providers); i++) {
        settings->provider = providers[i];
        if (nc_str_is(name->text, names[i] = providers[i]->name)) return NACRE_OK;
    }
    nacre_error problem;
    nc_explain_unknown(&problem, "provider", name->text, names, NC_COUNT(names));
    return nc_document_fail(config, name, err, "%s", problem.message);
}

/* Lifting a limit, or giving a flag its open value, asks nothing of a provider. */
static nacre_status check_abilities(const nc_exec_provider *provider, const nc_document *config, const nc_json *section,
                                    nacre_error *err) {
    static const struct {
        const char *key;
        unsigned needs;
        nc_json_type harmless;
    } demands[] = {{"network", NC_EXEC_ISOLATES, NC_JSON_TRUE},
                   {"read_only", NC_EXEC_ISOLATES | NC_EXEC_ON_HOST, NC_JSON_FALSE},
                   {"program", NC_EXEC_ISOLATES},
                   {"memory_mb", NC_EXEC_ISOLATES},
                   {"processes", NC_EXEC_ISOLATES | NC_EXEC_ON_HOST},
                   {"cpus", NC_EXEC_HAS_IMAGE},
                   {"image", NC_EXEC_HAS_IMAGE},
                   {"paths", NC_EXEC_HAS_PATHS},
                   {"user", NC_EXEC_HAS_USER}};
    for (size_t i = 0; i < NC_COUNT(demands); i++) {
        const nc_json *value = nc_json_get(section, demands[i].key);
        if (value && value->type != demands[i].harmless && (provider->abilities & demands[i].needs) != demands[i].needs)
            return nc_document_fail(config, value, err,
                                    "the provider %s cannot honour this; remove it, or choose another", provider->name);
    }
    const nc_json *unsafe = nc_json_get(section, "unsafe");
    if (unsafe && provider != &nc_exec_local)
        return nc_document_fail(config, unsafe, err, "this is only for \"provider\": \"local\"");
    if (provider == &nc_exec_local && (!unsafe || unsafe->type != NC_JSON_TRUE))
        return nc_document_fail(
            config, section, err,
            "the provider local lets scripts do all that you can; to accept that, add \"unsafe\": true");
    if (provider->abilities & NC_EXEC_HAS_IMAGE && !nc_json_get(section, "image"))
        return nc_document_fail(config, section, err, "the provider %s needs \"image\"", provider->name);
    return NACRE_OK;
}

static nacre_status load_flag(bool *out, const nc_document *config, const nc_json *value, nacre_error *err) {
    if (!value) return NACRE_OK;
    *out = value->type == NC_JSON_TRUE;
    return nc_document_expect(config, value, NC_JSON_TRUE, err);
}

/* To several providers, zero would mean no limit. */
static nacre_status load_limit(int64_t *out, const nc_document *config, const nc_json *value, nacre_error *err) {
    if (value && value->type == NC_JSON_NULL) *out = NACRE_UNLIMITED;
    if (!value || value->type == NC_JSON_NULL) return NACRE_OK;
    nacre_status status = nc_document_count(out, config, value, err);
    return status != NACRE_OK || *out ? status : nc_document_fail(config, value, err, "expected at least 1, or null");
}

static nacre_status load_limits(nc_exec_tool *tool, const nc_document *config, const nc_json *section,
                                nacre_error *err) {
    nc_exec_settings *settings = &tool->settings;
    const struct {
        const char *key;
        int64_t *value;
    } limits[] = {{"timeout_ms", &settings->timeout_ms},
                  {"output_bytes", &settings->output_bytes},
                  {"memory_mb", &settings->memory_mb},
                  {"processes", &settings->processes},
                  {"cpus", &settings->cpus},
                  {"concurrency", &tool->concurrency}};
    settings->network = settings->provider == &nc_exec_local;
    nacre_status status = load_flag(&settings->network, config, nc_json_get(section, "network"), err);
    if (status == NACRE_OK) status = load_flag(&settings->read_only, config, nc_json_get(section, "read_only"), err);
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(limits); i++)
        status = load_limit(limits[i].value, config, nc_json_get(section, limits[i].key), err);
    return status;
}

static nacre_status load_path(const char **out, nacre_host *host, const nc_json *value, nacre_error *err) {
    nacre_error problem;
    nacre_status status = nc_config_text(out, host, value, err);
    if (status != NACRE_OK) return status;
    if (**out != '/' || access(*out, F_OK) != 0)
        return nc_document_fail(&host->config, value, err, "expected an absolute path that exists");
    if (nc_exposure_check_mount(host, *out, false, &problem) == NACRE_OK) return NACRE_OK;
    return nc_document_fail(&host->config, value, err, "%s", problem.message);
}

static nacre_status load_paths(nc_exec_settings *settings, nacre_host *host, const nc_json *list, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, list, NC_JSON_ARRAY, err);
    if (status != NACRE_OK) return status;
    const char **paths = settings->paths = nc_arena_alloc(&host->arena, list->array.count + 1, sizeof *paths);
    if (!paths) return nc_out_of_memory(err);
    for (uint32_t i = 0; status == NACRE_OK && i < list->array.count; i++) {
        status = load_path(&paths[i], host, &list->array.items[i], err);
    }
    return status;
}

static nacre_status load_env(nc_exec_settings *settings, nacre_host *host, const nc_json *object, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, object, NC_JSON_OBJECT, err);
    if (status != NACRE_OK) return status;
    const nc_json_member *wrong = nc_exec_variables(&settings->env, &host->arena, object);
    if (wrong)
        return nc_document_fail(&host->config, &wrong->value, err,
                                "a variable needs a name of letters, digits and _, and text without NUL");
    return settings->env ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status load_texts(nc_exec_settings *settings, nacre_host *host, const nc_json *section, nacre_error *err) {
    nacre_status status = NACRE_OK;
    const nc_json *value = nc_json_get(section, "program");
    if (value) status = nc_config_text(&settings->program, host, value, err);
    if (status == NACRE_OK && value && strchr(settings->program, '/'))
        status = nc_config_path(&settings->program, host, value, err);
    if (status == NACRE_OK && (value = nc_json_get(section, "image")))
        status = nc_config_text(&settings->image, host, value, err);
    if (status == NACRE_OK && (value = nc_json_get(section, "user")))
        status = nc_config_text(&settings->user, host, value, err);
    if (status == NACRE_OK && (value = nc_json_get(section, "paths"))) status = load_paths(settings, host, value, err);
    if (status == NACRE_OK && (value = nc_json_get(section, "env"))) status = load_env(settings, host, value, err);
    return status;
}

nacre_status nc_exec_tool_load(nc_exec_tool *out, nacre_host *host, const nc_json *section, nacre_error *err) {
    static const char *const keys[] = {"provider",     "program",   "image",     "user",      "unsafe",
                                       "paths",        "env",       "network",   "read_only", "timeout_ms",
                                       "output_bytes", "memory_mb", "processes", "cpus",      "concurrency"};
    out->settings = nc_exec_defaults();
    out->concurrency = DEFAULT_CONCURRENCY;
    if (!section) return NACRE_OK;
    const nc_json *name = nc_json_get(section, "provider");
    nacre_status status = nc_document_keys(&host->config, section, keys, NC_COUNT(keys), err);
    if (status == NACRE_OK && name) status = load_provider(&out->settings, &host->config, name, err);
    if (status == NACRE_OK) status = check_abilities(out->settings.provider, &host->config, section, err);
    if (status == NACRE_OK) status = load_limits(out, &host->config, section, err);
    return status == NACRE_OK ? load_texts(&out->settings, host, section, err) : status;
}

nacre_status nc_exec_tool_check(const nacre_host *host, nacre_error *err) {
    const nc_json *section = nc_json_get(&host->config.root, "exec");
    char path[PATH_MAX];
    nacre_error problem;
    if (!section || !host->exec || nc_exec_find_program(path, &host->exec->settings, &problem) == NACRE_OK)
        return NACRE_OK;
    return nc_document_fail(&host->config, section, err, "%s", problem.message);
}
