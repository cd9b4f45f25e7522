/* Splits a configuration into the sections that the host library reads and the policy, which is the core's. */
#include <errno.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "tools/host.h"
#include "tools/read.h"

enum { LARGEST_CONFIG = 64 << 20 };

static const struct {
    const char *key;
    nacre_status (*load)(nacre_host *host, const nc_json *section, nacre_error *err);
} sections[] = {{"secrets", nc_config_load_secrets}, /* first, since the others may name them */
                {"tools", nc_config_load_tools},
                {"http", nc_config_load_http},
                {"exec", NULL /* with its tool */},
                {"mcpServers", NULL /* once all else is known */}};

/* Returns the length of the string, comment or single byte that `text`, which has been parsed, begins with. */
static size_t token_length(const char *text) {
    size_t len = 1;
    if (text[0] == '/') return text[1] == '/' ? strcspn(text, "\n") : (size_t)(strstr(text + 2, "*/") - text) + 2;
    if (text[0] != '"') return len;
    while (text[len] != '"') len += text[len] == '\\' ? 2 : 1;
    return len + 1;
}

/* Returns the length of the member that `text` begins with, and of the comma after it. */
static size_t member_length(const char *text) {
    size_t len = 0;
    for (int depth = 0; text[len]; len += token_length(text + len)) {
        if (depth == 0 && text[len] == '}') break;
        if (depth == 0 && text[len] == ',') return len + 1;
        depth += (text[len] == '{' || text[len] == '[') - (text[len] == '}' || text[len] == ']');
    }
    return len;
}

/* One space for each character, so that the core's messages give the file's own lines and columns. */
static void add_blanked(nc_buf *out, const char *text, size_t len) {
    for (size_t i = 0; i < len; i++)
        if (!nc_utf8_continues(text[i])) nc_buf_addc(out, text[i] == '\n' ? '\n' : ' ');
}

static nacre_status load_sections(nacre_host *host, nc_buf *policy, nacre_error *err) {
    const nc_document *config = &host->config;
    nacre_status status = nc_document_expect(config, &config->root, NC_JSON_OBJECT, err);
    for (size_t known = 0; status == NACRE_OK && known < NC_COUNT(sections); known++) {
        const nc_json *section = nc_json_get(&config->root, sections[known].key);
        if (section && sections[known].load) status = sections[known].load(host, section, err);
    }
    size_t copied = 0;
    for (uint32_t i = 0; status == NACRE_OK && i < config->root.object.count; i++) {
        const nc_json_member *member = &config->root.object.members[i];
        for (size_t known = 0; known < NC_COUNT(sections); known++) {
            if (!nc_str_is(member->key, sections[known].key)) continue;
            size_t len = member_length(config->source.ptr + member->offset);
            nc_buf_add(policy, (nacre_str){config->source.ptr + copied, member->offset - copied});
            add_blanked(policy, config->source.ptr + member->offset, len);
            copied = member->offset + len;
        }
    }
    nc_buf_add(policy, nc_str_from(config->source, copied));
    return status;
}

/* It is absolute, so that the tools do not move if the process changes its working folder. */
static nacre_status find_folder(nacre_host *host, nacre_str file, nacre_error *err) {
    while (file.len && file.ptr[file.len - 1] != '/') file.len--;
    const char *given = file.len ? nc_arena_copy(&host->arena, file).ptr : ".";
    char resolved[PATH_MAX];
    if (!given) return nc_out_of_memory(err);
    if (!realpath(given, resolved))
        return nc_fail(err, NACRE_ECONFIG, "cannot find the configuration's folder, %s: %s", given, strerror(errno));
    host->folder = nc_arena_copy(&host->arena, nacre_cstr(resolved)).ptr;
    return host->folder ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status load_text(nacre_host *host, nacre_str file, nacre_str text, nacre_error *err) {
    nc_buf policy = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = nc_document_parse(&host->config, &host->arena, file, text, err);
    if (status == NACRE_OK && nc_str_has(text, 0))
        status = nc_document_fail(&host->config, &host->config.root, err, "a comment contains NUL; remove it");
    if (status == NACRE_OK) status = find_folder(host, file, err);
    if (status == NACRE_OK) status = load_sections(host, &policy, err);
    host->policy = nc_arena_copy(&host->arena, nc_buf_str(&policy));
    if (status == NACRE_OK && (policy.status != NACRE_OK || !host->policy.ptr)) status = nc_out_of_memory(err);
    nc_buf_dispose(&policy);
    return status;
}

nacre_status nc_config_load(nacre_host *host, const nacre_host_options *options, nacre_error *err) {
    nacre_str file = options->config_file;
    if (nc_str_has(file, 0)) return nc_fail(err, NACRE_EINVAL, "the name of a configuration file cannot contain NUL");
    if (options->config.ptr) return load_text(host, file, options->config, err);
    if (!file.ptr) return NACRE_OK;
    if (file.len == 0) return nc_fail(err, NACRE_ECONFIG, "the name of the configuration file is empty");
    const char *path = nc_arena_copy(&host->arena, file).ptr;
    if (!path) return nc_out_of_memory(err);
    nc_buf text = nc_buf_make(NULL, LARGEST_CONFIG);
    nacre_status status = nc_read_file(&text, path, err);
    if (status == NACRE_OK)
        status = load_text(host, file, nc_buf_str(&text), err);
    else if (status != NACRE_ENOMEM)
        status = NACRE_ECONFIG;
    nc_buf_dispose(&text);
    return status;
}
