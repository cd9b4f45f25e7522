/* The "http" section of a configuration. */
#include <errno.h>
#include <unistd.h>

#include "tools/host.h"

static nacre_status load_allowed(nacre_host *host, const nc_json *list, nacre_error *err) {
    nc_http_client *client = &host->http;
    nacre_status status = nc_config_hosts(&client->allowed, &client->allowed_count, host, list, err);
    for (size_t i = 0; status == NACRE_OK && i < client->allowed_count; i++)
        if (!client->allowed[i].port)
            return nc_document_fail(&host->config, &list->array.items[i], err, "add the port, as in \"%.*s:443\"",
                                    NC_FMT(list->array.items[i].text));
    return status;
}

static nacre_status load_proxy(nacre_host *host, const nc_json *value, nacre_error *err) {
    nacre_status status = nc_config_text(&host->http.proxy, host, value, err);
    if (status != NACRE_OK || nc_str_starts(value->text, NC_LIT("http://")) ||
        nc_str_starts(value->text, NC_LIT("https://")))
        return status;
    return nc_document_fail(&host->config, value, err, "expected a URL, like \"http://proxy.example.com:3128\"");
}

static nacre_status load_ca_file(nacre_host *host, const nc_json *value, nacre_error *err) {
    nacre_status status = nc_config_path(&host->http.ca_file, host, value, err);
    if (status != NACRE_OK || access(host->http.ca_file, R_OK) == 0) return status;
    return nc_document_fail(&host->config, value, err, "cannot read %s: %s", host->http.ca_file, strerror(errno));
}

nacre_status nc_config_load_http(nacre_host *host, const nc_json *section, nacre_error *err) {
    static const char *const keys[] = {"allow", "proxy", "ca_file", "timeout_ms"};
    host->has_no_builtins = section->type == NC_JSON_FALSE;
    if (host->has_no_builtins) return NACRE_OK;
    nacre_status status = nc_document_keys(&host->config, section, keys, NC_COUNT(keys), err);
    const nc_json *value;
    if (status == NACRE_OK && (value = nc_json_get(section, "allow"))) status = load_allowed(host, value, err);
    if (status == NACRE_OK && (value = nc_json_get(section, "proxy"))) status = load_proxy(host, value, err);
    if (status == NACRE_OK && (value = nc_json_get(section, "ca_file"))) status = load_ca_file(host, value, err);
    if (status == NACRE_OK && (value = nc_json_get(section, "timeout_ms")))
        status = nc_document_count(&host->http_timeout_ms, &host->config, value, err);
    return status;
}
