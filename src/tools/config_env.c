/* The environment of a host program, and other values of a configuration that may name secrets. */
#include <stdlib.h>

#include "tools/host.h"

/* All that a program inherits. Whatever else this process has may be a credential. */
static const char *const inherited[] = {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR"};
static const char default_path[] = "/usr/local/bin:/usr/bin:/bin";

nacre_status nc_config_expand(nacre_str *out, nacre_host *host, const nc_json *value, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, value, NC_JSON_STRING, err);
    if (status != NACRE_OK) return status;
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nacre_error problem;
    status = nc_secrets_expand(&text, host, value->text, NULL, &problem);
    *out = nc_config_keep(host, &text);
    if (!out->ptr) return nc_out_of_memory(err);
    if (status != NACRE_OK) return nc_document_fail(&host->config, value, err, "%s", problem.message);
    if (nc_str_has(*out, 0)) return nc_document_fail(&host->config, value, err, "this cannot have NUL; remove it");
    return NACRE_OK;
}

static nacre_status make_variable(const char **out, nacre_host *host, nacre_str name, nacre_str value,
                                  nacre_error *err) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&text, name);
    nc_buf_addc(&text, '=');
    nc_buf_add(&text, value);
    *out = nc_config_keep(host, &text).ptr;
    return *out ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status load_variable(const char **out, nacre_host *host, const nc_json_member *variable,
                                  nacre_error *err) {
    if (variable->key.len == 0 || nc_str_has(variable->key, '=') || nc_str_has(variable->key, 0))
        return nc_document_fail(&host->config, &variable->value, err, "a variable needs a name without \"=\" or NUL");
    nacre_str value;
    nacre_status status = nc_config_expand(&value, host, &variable->value, err);
    return status == NACRE_OK ? make_variable(out, host, variable->key, value, err) : status;
}

nacre_status nc_config_env(const char ***out, nacre_host *host, const nc_json *given, nacre_error *err) {
    nacre_status status = given ? nc_document_expect(&host->config, given, NC_JSON_OBJECT, err) : NACRE_OK;
    if (status != NACRE_OK) return status;
    size_t count = given ? given->object.count : 0;
    const char **env = *out = nc_arena_alloc(&host->arena, count + NC_COUNT(inherited) + 1, sizeof *env);
    if (!env) return nc_out_of_memory(err);
    for (size_t i = 0; status == NACRE_OK && i < count; i++)
        status = load_variable(env++, host, &given->object.members[i], err);
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(inherited); i++) {
        const char *value = getenv(inherited[i]);
        if (!value && strcmp(inherited[i], "PATH") == 0) value = default_path;
        if (value && !nc_json_get(given, inherited[i]))
            status = make_variable(env++, host, nacre_cstr(inherited[i]), nacre_cstr(value), err);
    }
    return status;
}
