/* What a request's head decides. No body is read for a client that has no good token. */
#include <strings.h>

#include "mcp/rpc.h"
#include "serve/exchange.h"

/* How many requests a tenant may have beyond its runs: bodies still arriving, cancellations and answers. */
enum { SPARE_REQUESTS = 256 };

static bool starts_in_any_case(nacre_str text, const char *prefix) {
    return text.len >= strlen(prefix) && strncasecmp(text.ptr, prefix, strlen(prefix)) == 0;
}

static bool admit(nc_pass *pass, nc_server *server, nc_connection *connection) {
    nacre_str token = nc_connection_header(connection, NC_HEADER_AUTHORIZATION);
    if (!starts_in_any_case(token, "Bearer ")) {
        nc_connection_add_header(connection, NC_CHALLENGE);
        nc_connection_refuse(connection, 401, "send Authorization: Bearer TOKEN, with a token from nacre token mint");
        return false;
    }
    for (token = nc_str_from(token, strlen("Bearer")); nc_str_starts(token, NC_LIT(" "));)
        token = nc_str_from(token, 1);
    nacre_error why;
    nacre_status status = nc_ledger_admit(pass, server->ledger, token, &why);
    nc_connection_vouch(connection, pass->was_known);
    if (status == NACRE_OK) return true;
    nc_connection_end(connection);
    switch (status) {
    case NACRE_EINVAL:
        nc_connection_add_header(connection, NC_BAD_TOKEN_CHALLENGE);
        nc_connection_refuse(connection, 401, why.message);
        break;
    case NACRE_ECONFIG: nc_connection_refuse(connection, 403, why.message); break;
    case NACRE_ELIMIT: nc_connection_refuse(connection, 429, why.message); break;
    default: nc_connection_refuse(connection, 503, why.message);
    }
    return false;
}

static bool is_plain_json(const nc_connection *connection) {
    static const char json[] = "application/json";
    nacre_str type = nc_connection_header(connection, NC_HEADER_CONTENT_TYPE);
    nacre_str encoding = nc_connection_header(connection, NC_HEADER_CONTENT_ENCODING);
    return starts_in_any_case(type, json) &&
           (type.len == strlen(json) || nc_str_has(NC_LIT("; "), type.ptr[strlen(json)])) &&
           (!encoding.ptr || nc_str_is(encoding, "identity"));
}

static void refuse_method(nc_connection *connection, const char *allowed) {
    nc_connection_add_header(connection, "Allow: %s", allowed);
    nc_connection_refuse(connection, 405, "this path does not take that method");
}

static void answer_preflight(nc_connection *connection) {
    nc_connection_add_header(connection, "Access-Control-Allow-Methods: POST, DELETE");
    nc_connection_add_header(connection, "Access-Control-Allow-Headers: Authorization, Content-Type, "
                                         "MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id");
    nc_connection_add_header(connection, "Access-Control-Max-Age: 600");
    nc_connection_respond(connection, 204, NULL, NC_LIT(""));
}

/* Returns true for a message that should be read. */
static bool take_or_answer(nc_client **client, const nc_server *server, nc_connection *connection,
                           const nc_pass *pass) {
    bool is_post = nc_str_is(nc_connection_method(connection), "POST");
    nacre_str session = nc_connection_header(connection, NC_HEADER_SESSION);
    if (nc_str_is(nc_connection_header(connection, NC_HEADER_VERSION), NC_MCP_MODERN)) session = (nacre_str){0};
    bool can_end = session.ptr && !nc_pass_is_shared(pass); /* Another replica would not know. */
    if (!is_post && !(can_end && nc_str_is(nc_connection_method(connection), "DELETE"))) {
        refuse_method(connection, can_end ? "POST, DELETE" : "POST");
    } else if (session.ptr && (*client = nc_client_find(pass, session)) == NULL) {
        nc_connection_refuse(connection, 404, "there is no such session; begin again with initialize");
    } else if (!is_post) {
        nc_client_dismiss(pass, *client);
        nc_connection_respond(connection, 204, NULL, NC_LIT(""));
    } else if (!is_plain_json(connection)) {
        nc_connection_refuse(connection, 415, "send Content-Type: application/json, and do not compress the body");
    } else if (pass->load->requests >= (size_t)server->options.tenant_runs + SPARE_REQUESTS) {
        nc_connection_refuse(connection, 429, "this tenant has too many requests under way; try again soon");
    } else {
        return true;
    }
    return false;
}

static void serve_mcp(nc_server *server, nc_connection *connection) {
    nc_pass pass;
    nc_client *client = NULL;
    if (!admit(&pass, server, connection)) return;
    if (take_or_answer(&client, server, connection, &pass)) {
        nc_exchange_begin(server, connection, pass, client);
        return;
    }
    nc_client_release(client);
    nc_pass_release(&pass);
}

static void serve_health(const nc_server *server, nc_connection *connection) {
    nc_connection_respond(connection, server->is_draining ? 503 : 200, "application/json",
                          nacre_cstr(server->is_draining ? "{\"status\":\"draining\"}\n" : "{\"status\":\"ok\"}\n"));
}

static void serve_metrics(const nc_server *server, nc_connection *connection) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_metrics_write(&text, &server->metrics, server->httpd, nc_ledger_census(server->ledger), server->run_count,
                     server->memory.used);
    if (text.status == NACRE_OK)
        nc_connection_respond(connection, 200, "text/plain; version=0.0.4; charset=utf-8", nc_buf_str(&text));
    else
        nc_connection_refuse(connection, 503, "out of memory");
    nc_buf_dispose(&text);
}

void nc_route(nc_connection *connection, void *user) {
    nc_server *server = user;
    if (!nc_site_admits(&server->site, connection)) return;
    nacre_str path = nc_connection_path(connection), method = nc_connection_method(connection);
    bool is_mcp = nc_str_is(path, "/mcp"), is_health = nc_str_is(path, "/health");
    if (is_mcp && nc_str_is(method, "OPTIONS"))
        answer_preflight(connection);
    else if (is_mcp)
        serve_mcp(server, connection);
    else if (!is_health && !nc_str_is(path, "/metrics"))
        nc_connection_refuse(connection, 404, "the paths are /mcp, /health and /metrics");
    else if (!nc_str_is(method, "GET") && !nc_str_is(method, "HEAD"))
        refuse_method(connection, "GET, HEAD");
    else
        (is_health ? serve_health : serve_metrics)(server, connection);
}
