#include "tools/secrets.h"

#include <stdlib.h>

#include "tools/host.h"
#include "tools/read.h"
#include "tools/secret_store.h"

static nacre_status read_variable(nc_buf *out, const char *name, nacre_error *err) {
    const char *value = getenv(name);
    if (!value || !*value) return nc_fail(err, NACRE_ENOTFOUND, "the environment variable %s is not set", name);
    nc_buf_adds(out, value);
    return out->status == NACRE_OK ? NACRE_OK : nc_buf_fail(out, err, "the value of %s is too large", name);
}

static nacre_status read_value(nc_buf *out, nacre_host *host, const nc_secret *secret, nacre_error *err) {
    const nc_json *variable = nc_json_get(secret->source, "env"), *file = nc_json_get(secret->source, "file");
    if (variable && file)
        return nc_document_fail(&host->config, secret->source, err, "keep \"env\" or \"file\", not both");
    const char *place = NULL;
    nacre_status status = variable ? nc_config_text(&place, host, variable, err)
                          : file   ? nc_config_path(&place, host, file, err)
                                   : NACRE_OK;
    if (status != NACRE_OK) return status;
    nacre_error problem;
    status = variable ? read_variable(out, place, &problem)
             : file   ? nc_read_file(out, place, &problem)
                      : nc_secret_store_read(out, secret->name, &problem);
    return status == NACRE_OK ? status : nc_document_fail(&host->config, secret->source, err, "%s", problem.message);
}

static nacre_status load_secret(nc_secret *secret, nacre_host *host, const nc_json_member *member, nacre_error *err) {
    static const char *const keys[] = {"env", "file", "hosts"};
    *secret = (nc_secret){member->key, .source = &member->value};
    nacre_error problem;
    if (nc_secret_check_name(secret->name, &problem) != NACRE_OK)
        return nc_document_fail(&host->config, secret->source, err, "%s", problem.message);
    nacre_status status = nc_document_keys(&host->config, secret->source, keys, NC_COUNT(keys), err);
    const nc_json *hosts = nc_json_get(secret->source, "hosts");
    if (status == NACRE_OK && hosts) status = nc_config_hosts(&secret->hosts, &secret->host_count, host, hosts, err);
    nc_buf value = nc_buf_make(NULL, NC_SECRET_MAX);
    if (status == NACRE_OK) status = read_value(&value, host, secret, err);
    if (status == NACRE_OK && !(secret->value = nc_arena_copy(&host->arena, nc_secret_trim(nc_buf_str(&value)))).ptr)
        status = nc_out_of_memory(err);
    nc_buf_dispose(&value);
    return status;
}

nacre_status nc_config_load_secrets(nacre_host *host, const nc_json *section, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, section, NC_JSON_OBJECT, err);
    if (status != NACRE_OK || section->object.count == 0) return status;
    if (!(host->secrets = nc_arena_alloc(&host->arena, section->object.count, sizeof *host->secrets)))
        return nc_out_of_memory(err);
    for (size_t i = 0; status == NACRE_OK && i < section->object.count; i++)
        status = load_secret(&host->secrets[host->secret_count++], host, &section->object.members[i], err);
    return status;
}

nacre_status nc_secrets_protect(nacre_sandbox *sandbox, const nacre_host *host, nacre_error *err) {
    for (size_t i = 0; i < host->secret_count; i++) {
        nacre_error problem;
        nacre_status status = nacre_sandbox_scrub(sandbox, host->secrets[i].value, &problem);
        if (status == NACRE_ENOMEM) return nc_out_of_memory(err);
        if (status != NACRE_OK)
            return nc_document_fail(&host->config, host->secrets[i].source, err, "%s", problem.message);
    }
    return NACRE_OK;
}

nacre_status nc_secret_for(const nc_secret **out, const nacre_host *host, nacre_str name, const nc_url *url,
                           nacre_error *err) {
    size_t at = 0;
    while (at < host->secret_count && !nc_str_eq(host->secrets[at].name, name)) at++;
    if (at == host->secret_count) return nc_fail(err, NACRE_ENOTFOUND, "there is no secret \"%.*s\"", NC_FMT(name));
    const nc_secret *secret = &host->secrets[at];
    if (url && !nc_url_matches(url, secret->hosts, secret->host_count))
        return nc_fail(err, NACRE_EINVAL, "the secret \"%.*s\" may not be sent to %s", NC_FMT(name), url->host);
    if (url && !url->is_secure && !nc_url_matches(url, host->http.allowed, host->http.allowed_count))
        return nc_fail(err, NACRE_EINVAL, "the secret \"%.*s\" is sent only over https", NC_FMT(name));
    *out = secret;
    return NACRE_OK;
}

static const char *find(nacre_str text, nacre_str part) {
    return text.len && part.len ? memmem(text.ptr, text.len, part.ptr, part.len) : NULL;
}

nacre_status nc_secrets_expand(nc_buf *out, const nacre_host *host, nacre_str text, const nc_url *url,
                               nacre_error *err) {
    for (const char *start; (start = find(text, NC_LIT(NC_PLACEHOLDER)));) {
        nc_buf_add(out, (nacre_str){text.ptr, (size_t)(start - text.ptr)});
        text = nc_str_from(text, (size_t)(start - text.ptr) + strlen(NC_PLACEHOLDER));
        const char *end = find(text, NC_LIT("}}"));
        if (!end) return nc_fail(err, NACRE_EINVAL, "a placeholder is not closed; write " NC_PLACEHOLDER "NAME}}");
        const nc_secret *secret;
        nacre_status status = nc_secret_for(&secret, host, (nacre_str){text.ptr, (size_t)(end - text.ptr)}, url, err);
        if (status != NACRE_OK) return status;
        nc_buf_add(out, secret->value);
        text = nc_str_from(text, (size_t)(end - text.ptr) + 2);
    }
    nc_buf_add(out, text);
    return out->status == NACRE_OK ? NACRE_OK : nc_buf_fail(out, err, "a value is too large");
}

bool nc_secrets_occur(const nacre_host *host, nacre_str text) {
    for (size_t i = 0; i < host->secret_count; i++)
        if (find(text, host->secrets[i].value)) return true;
    return false;
}
