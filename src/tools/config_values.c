/* Kinds of value that several sections of a configuration have. */
#include "tools/host.h"

nacre_str nc_config_keep(nacre_host *host, nc_buf *text) {
    nacre_str kept = text->status == NACRE_OK ? nc_arena_copy(&host->arena, nc_buf_str(text)) : (nacre_str){0};
    nc_buf_dispose(text);
    return kept;
}

nacre_status nc_config_text(const char **out, nacre_host *host, const nc_json *value, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, value, NC_JSON_STRING, err);
    if (status != NACRE_OK) return status;
    if (value->text.len == 0 || nc_str_has(value->text, 0))
        return nc_document_fail(&host->config, value, err, "expected text that is not empty and has no NUL");
    *out = nc_arena_copy(&host->arena, value->text).ptr;
    return *out ? NACRE_OK : nc_out_of_memory(err);
}

nacre_status nc_config_path(const char **out, nacre_host *host, const nc_json *value, nacre_error *err) {
    nacre_status status = nc_config_text(out, host, value, err);
    if (status != NACRE_OK || **out == '/') return status;
    nc_buf path = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&path, "%s/%s", host->folder, *out);
    *out = nc_config_keep(host, &path).ptr;
    return *out ? NACRE_OK : nc_out_of_memory(err);
}

nacre_status nc_config_hosts(const nc_host_pattern **out, size_t *count, nacre_host *host, const nc_json *list,
                             nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, list, NC_JSON_ARRAY, err);
    if (status != NACRE_OK || list->array.count == 0) return status;
    nc_host_pattern *patterns = nc_arena_alloc(&host->arena, list->array.count, sizeof *patterns);
    if (!patterns) return nc_out_of_memory(err);
    for (uint32_t i = 0; i < list->array.count; i++) {
        const nc_json *item = &list->array.items[i];
        if (item->type != NC_JSON_STRING || !nc_host_pattern_parse(&patterns[i], item->text))
            return nc_document_fail(&host->config, item, err,
                                    "expected a host, like \"example.com\", \"*.example.com\" or \"localhost:8080\"");
    }
    *out = patterns;
    *count = list->array.count;
    return NACRE_OK;
}
