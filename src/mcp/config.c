/* Reading "mcpServers", in the shape that MCP clients share. */
#include <strings.h>

#include "base/clock.h"
#include "base/utf8.h"
#include "mcp/header.h"
#include "mcp/rpc.h"
#include "mcp/servers.h"

enum { DEFAULT_STARTUP_MS = 20000, LONGEST_SERVER_NAME = 64, LONGEST_NAME = 176 };

void nc_mcp_add_name(nc_buf *out, nacre_str name) {
    name = nc_utf8_prefix(name, LONGEST_NAME);
    for (size_t i = 0; i < name.len; i++) {
        unsigned char c = (unsigned char)name.ptr[i];
        bool leaves_gap = c == '.' && (i == 0 || i + 1 == name.len || name.ptr[i - 1] == '.');
        nc_buf_addc(out, c <= ' ' || c == 0x7F || strchr("/*?[]{}|,", c) || leaves_gap ? '_' : (char)c);
    }
    if (!name.len) nc_buf_addc(out, '_');
}

static nacre_status load_argv(nc_mcp_server *server, const nc_json *command, nacre_error *err) {
    nacre_host *host = server->host;
    const nc_json *args = nc_json_get(server->source, "args");
    nacre_status status = args ? nc_document_expect(&host->config, args, NC_JSON_ARRAY, err) : NACRE_OK;
    if (status != NACRE_OK) return status;
    size_t count = args ? args->array.count : 0;
    const char **argv = server->program.argv = nc_arena_alloc(&host->arena, count + 2, sizeof *argv);
    if (!argv) return nc_out_of_memory(err);
    status = nc_config_text(argv, host, command, err);
    for (size_t i = 0; status == NACRE_OK && i < count; i++) {
        const nc_json *arg = &args->array.items[i];
        argv[i + 1] = "";
        if (arg->type != NC_JSON_STRING || arg->text.len) status = nc_config_text(&argv[i + 1], host, arg, err);
        if (status == NACRE_OK && strstr(argv[i + 1], NC_PLACEHOLDER))
            status = nc_document_fail(&host->config, arg, err, "anyone can read a command line; put it in \"env\"");
    }
    return status;
}

static nacre_status load_program(nc_mcp_server *server, const nc_json *command, nacre_error *err) {
    nacre_host *host = server->host;
    const nc_json *folder = nc_json_get(server->source, "cwd");
    server->program.folder = host->folder;
    nacre_status status = load_argv(server, command, err);
    if (status == NACRE_OK && folder) status = nc_config_path(&server->program.folder, host, folder, err);
    if (status == NACRE_OK) status = nc_config_env(&server->program.env, host, nc_json_get(server->source, "env"), err);
    for (size_t i = 0; status == NACRE_OK && server->program.env[i]; i++)
        server->has_secrets |= nc_secrets_occur(host, nacre_cstr(server->program.env[i]));
    return status;
}

static bool may_carry_secrets(const nacre_host *host, const nc_url *url) {
    bool is_loopback =
        strcmp(url->host, "localhost") == 0 || strcmp(url->host, "127.0.0.1") == 0 || strcmp(url->host, "[::1]") == 0;
    return url->is_secure || is_loopback || nc_url_matches(url, host->http.allowed, host->http.allowed_count);
}

static nacre_status load_header(nc_http_header *out, nc_mcp_server *server, const nc_json_member *header,
                                nacre_error *err) {
    static const char *const ours[] = {"accept",     "content-type", "content-length",       "last-event-id",
                                       "mcp-method", "mcp-name",     "mcp-protocol-version", "mcp-session-id"};
    nacre_host *host = server->host;
    out->name = header->key;
    nacre_status status = nc_config_expand(&out->value, host, &header->value, err);
    if (status != NACRE_OK) return status;
    server->has_secrets |= nc_secrets_occur(host, out->value);
    if (server->has_secrets && !may_carry_secrets(host, &server->url))
        return nc_document_fail(&host->config, &header->value, err,
                                "a secret is sent only over https, to localhost, or to a host in http.allow");
    if (!nc_mcp_header_is_name(out->name) || nc_str_has(out->value, '\n') || nc_str_has(out->value, '\r'))
        return nc_document_fail(&host->config, &header->value, err, "a header needs a plain name and one line");
    for (size_t i = 0; i < NC_COUNT(ours); i++)
        if (out->name.len == strlen(ours[i]) && strncasecmp(out->name.ptr, ours[i], out->name.len) == 0)
            return nc_document_fail(&host->config, &header->value, err, "the protocol sets this header; remove it");
    return NACRE_OK;
}

static nacre_status load_endpoint(nc_mcp_server *server, const nc_json *url, nacre_error *err) {
    nacre_host *host = server->host;
    const nc_json *given = nc_json_get(server->source, "headers");
    nacre_error problem;
    nacre_status status = nc_document_expect(&host->config, url, NC_JSON_STRING, err);
    if (status == NACRE_OK && memmem(url->text.ptr, url->text.len, NC_PLACEHOLDER, strlen(NC_PLACEHOLDER)))
        return nc_document_fail(&host->config, url, err, "a URL ends up in logs; put the secret in \"headers\"");
    if (status == NACRE_OK && nc_url_parse(&server->url, url->text, NULL, &problem) != NACRE_OK)
        return nc_document_fail(&host->config, url, err, "%s", problem.message);
    if (status == NACRE_OK && given) status = nc_document_expect(&host->config, given, NC_JSON_OBJECT, err);
    server->http.reaches_anywhere = true;
    server->http.proxy = host->http.proxy;
    server->http.ca_file = host->http.ca_file;
    if (status != NACRE_OK || !given || !given->object.count) return status;
    nc_http_header *headers = nc_arena_alloc(&host->arena, given->object.count, sizeof *headers);
    if (!headers) return nc_out_of_memory(err);
    server->headers = headers;
    for (; status == NACRE_OK && server->header_count < given->object.count; server->header_count++)
        status = load_header(headers++, server, &given->object.members[server->header_count], err);
    return status;
}

static nacre_status check_shape(const nc_document *config, const nc_json *source, nacre_error *err) {
    static const char *const local[] = {"type", "disabled", "startup_ms", "command", "args", "env", "cwd"};
    static const char *const remote[] = {"type", "disabled", "startup_ms", "url", "headers"};
    bool is_remote = nc_json_get(source, "url");
    nacre_status status = nc_document_expect(config, source, NC_JSON_OBJECT, err);
    if (status == NACRE_OK && is_remote == (nc_json_get(source, "command") != NULL))
        return nc_document_fail(config, source, err, "a server has either \"command\" or \"url\"");
    if (status == NACRE_OK)
        status = nc_document_keys(config, source, is_remote ? remote : local,
                                  is_remote ? NC_COUNT(remote) : NC_COUNT(local), err);
    const nc_json *type = nc_json_get(source, "type"), *disabled = nc_json_get(source, "disabled");
    if (status == NACRE_OK && disabled) status = nc_document_expect(config, disabled, NC_JSON_TRUE, err);
    if (status != NACRE_OK || !type) return status;
    nacre_str kind = nc_rpc_text(source, "type");
    bool is_http = nc_str_is(kind, "http") || nc_str_is(kind, "streamable-http") || nc_str_is(kind, "streamableHttp");
    if (is_remote ? is_http : nc_str_is(kind, "stdio")) return NACRE_OK;
    if (nc_str_is(kind, "sse"))
        return nc_document_fail(config, type, err,
                                "the old HTTP+SSE transport is not supported; give the server's streamable HTTP URL");
    return nc_document_fail(config, type, err, "expected \"%s\"", is_remote ? "http" : "stdio");
}

static nacre_status load_name(nc_mcp_server *server, nacre_str given, nacre_error *err) {
    nacre_host *host = server->host;
    if (given.len == 0 || given.len > LONGEST_SERVER_NAME)
        return nc_document_fail(&host->config, server->source, err, "a server's name has 1 to %d bytes",
                                LONGEST_SERVER_NAME);
    nc_buf name = nc_buf_make(NULL, SIZE_MAX);
    nc_mcp_add_name(&name, given);
    if (!(server->name = nc_config_keep(host, &name)).ptr) return nc_out_of_memory(err);
    for (const nc_mcp_server *other = host->servers; other < server; other++)
        if (nc_str_eq(other->name, server->name))
            return nc_document_fail(&host->config, server->source, err, "two servers would be called %s; rename one",
                                    server->name.ptr);
    return NACRE_OK;
}

static nacre_status load_startup(nc_mcp_server *server, nacre_error *err) {
    const nc_json *given = nc_json_get(server->source, "startup_ms");
    int64_t ms = given ? nc_rpc_count(given) : DEFAULT_STARTUP_MS;
    if (ms <= 0) return nc_document_fail(&server->host->config, given, err, "expected a whole number above 0");
    server->startup_ns = nc_scale_capped(ms, NC_MS);
    return NACRE_OK;
}

static nacre_status load_server(nacre_host *host, const nc_json_member *member, nacre_error *err) {
    const nc_json *source = &member->value, *url = nc_json_get(source, "url");
    nacre_status status = check_shape(&host->config, source, err);
    if (status != NACRE_OK || nc_rpc_member(source, "disabled", NC_JSON_TRUE)) return status;
    nc_mcp_server *server = &host->servers[host->server_count++];
    server->host = host;
    server->source = source;
    status = load_name(server, member->key, err);
    if (status == NACRE_OK) status = load_startup(server, err);
    if (status != NACRE_OK) return status;
    return url ? load_endpoint(server, url, err) : load_program(server, nc_json_get(source, "command"), err);
}

nacre_status nc_mcp_servers_load(nacre_host *host, const nc_json *section, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, section, NC_JSON_OBJECT, err);
    if (status != NACRE_OK || section->object.count == 0) return status;
    if (!(host->servers = nc_arena_alloc(&host->arena, section->object.count, sizeof *host->servers)))
        return nc_out_of_memory(err);
    for (uint32_t i = 0; status == NACRE_OK && i < section->object.count; i++)
        status = load_server(host, &section->object.members[i], err);
    return status;
}
