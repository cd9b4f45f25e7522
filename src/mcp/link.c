/* The client's side of the protocol, whatever carries it. */
#include "mcp/link.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/utf8.h"

enum { THREAD_STACK = 1 << 20, COMPLAINTS_LOGGED = 3, ESCAPE = 6 };
static const int64_t probe_ns = 3 * NC_SECOND, notice_ns = 2 * NC_SECOND;

bool nc_mcp_start_thread(pthread_t *out, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(out, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}

nc_buf nc_mcp_write_request(nc_mcp_link *link, nc_mcp_exchange *exchange) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    snprintf(exchange->id, sizeof exchange->id, "%" PRIu64, ++link->last_id);
    nc_buf_addf(&text, "{\"jsonrpc\":\"2.0\",\"id\":%s,\"method\":\"%s\",\"params\":{", exchange->id, exchange->method);
    nc_buf_add(&text, exchange->params);
    if (link->is_modern)
        nc_buf_addf(&text,
                    "%s\"_meta\":{\"" NC_MCP_META "protocolVersion\":\"" NC_MCP_MODERN "\",\"" NC_MCP_META
                    "clientInfo\":" NC_MCP_IDENTITY ",\"" NC_MCP_META "clientCapabilities\":{}}",
                    exchange->params.len ? "," : "");
    nc_buf_adds(&text, "}}");
    exchange->text = nc_buf_str(&text);
    return text;
}

nc_mcp_exchange nc_mcp_subscription(void) {
    return (nc_mcp_exchange){"subscriptions/listen", NC_LIT("\"notifications\":{\"toolsListChanged\":true}"),
                             .deadline = NC_NEVER};
}

static void tell(nc_mcp_link *link, nacre_str text) {
    nacre_error ignored;
    link->transport->send(NULL, link, &(nc_mcp_exchange){.deadline = nc_now() + notice_ns, .text = text}, &ignored);
}

/* The newest revision cancels over HTTP by hanging up, and the greetings may not be cancelled at all. */
static void cancel(nc_mcp_link *link, const nc_mcp_exchange *exchange) {
    char text[128];
    if (!nc_str_starts(nacre_cstr(exchange->method), NC_LIT("tools/"))) return;
    if (link->is_modern && !link->server->program.argv) return;
    snprintf(text, sizeof text,
             "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":%s}}",
             exchange->id);
    tell(link, nacre_cstr(text));
}

nc_mcp_outcome nc_mcp_ask(nc_rpc_message *reply, nc_mcp_link *link, nc_mcp_exchange exchange, nacre_error *why) {
    *reply = (nc_rpc_message){0};
    nc_buf text = nc_mcp_write_request(link, &exchange);
    nc_mcp_outcome outcome = text.status == NACRE_OK ? link->transport->send(reply, link, &exchange, why)
                                                     : nc_fail(why, NC_MCP_NOT_SENT, "was not asked: out of memory");
    nc_buf_dispose(&text);
    if (outcome == NC_MCP_GIVEN_UP) {
        nc_error_set(why, "did not answer %s in time", exchange.method);
        cancel(link, &exchange);
    }
    return outcome == NC_MCP_ANSWERED && !reply->result && !reply->error ? NC_MCP_LOST : outcome;
}

void nc_mcp_explain_error(nacre_error *why, const nc_mcp_link *link, const char *method, const nc_json *error) {
    const nc_json *code = nc_rpc_member(error, "code", NC_JSON_NUMBER);
    nacre_str message = link->server->has_secrets ? NC_LIT("") : nc_rpc_text(error, "message");
    nc_error_set(why, "answered %s with error %.*s%s%.*s", method, NC_FMT(code ? code->text : NC_LIT("?")),
                 message.len ? ": " : "", NC_FMT(message));
}

static void read_capabilities(nc_mcp_link *link, const nc_json *result) {
    const nc_json *tools = nc_json_get(nc_json_get(result, "capabilities"), "tools");
    link->has_tools = tools != NULL;
    link->announces_changes = nc_rpc_member(tools, "listChanged", NC_JSON_TRUE) != NULL;
}

static bool lists_modern(const nc_json *holder, const char *key) {
    const nc_json *versions = nc_rpc_member(holder, key, NC_JSON_ARRAY);
    for (uint32_t i = 0; versions && i < versions->array.count; i++) {
        const nc_json *version = &versions->array.items[i];
        if (version->type == NC_JSON_STRING && nc_str_is(version->text, NC_MCP_MODERN)) return true;
    }
    return false;
}

/* Sets `is_modern` to what it finds. */
static nc_mcp_outcome discover(nc_mcp_link *link, nc_mcp_exchange exchange, nacre_error *why) {
    nc_rpc_message reply;
    link->is_modern = true;
    link->version = NC_MCP_MODERN;
    exchange.method = "server/discover";
    nc_mcp_outcome outcome = nc_mcp_ask(&reply, link, exchange, why);
    if (nc_rpc_code(reply.error) == NC_RPC_UNSUPPORTED_VERSION &&
        lists_modern(nc_json_get(reply.error, "data"), "supported")) {
        nc_rpc_dispose(&reply); /* as while a fleet of servers is being upgraded */
        outcome = nc_mcp_ask(&reply, link, exchange, why);
    }
    link->is_modern = lists_modern(reply.result, "supportedVersions");
    if (link->is_modern)
        read_capabilities(link, reply.result);
    else
        link->version = NULL;
    nc_rpc_dispose(&reply);
    return outcome;
}

/* Sets `version` if it succeeds. */
static nc_mcp_outcome initialize(nc_mcp_link *link, nc_mcp_exchange exchange, nacre_error *why) {
    nc_rpc_message reply;
    exchange.method = "initialize";
    exchange.params =
        NC_LIT("\"protocolVersion\":\"" NC_MCP_LEGACY "\",\"capabilities\":{},\"clientInfo\":" NC_MCP_IDENTITY);
    nc_mcp_outcome outcome = nc_mcp_ask(&reply, link, exchange, why);
    link->version = nc_mcp_legacy_version(nc_rpc_text(reply.result, "protocolVersion"));
    read_capabilities(link, reply.result);
    if (reply.error) nc_mcp_explain_error(why, link, exchange.method, reply.error);
    if (reply.result && !link->version) nc_error_set(why, "speaks no revision of the protocol that Nacre does");
    if (link->version) tell(link, NC_LIT("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}"));
    nc_rpc_dispose(&reply);
    return outcome;
}

/* An older server may ignore the probe, and a newer one may only be slow to start. So after a silence, a refusal of
 * `initialize` earns a second probe. */
bool nc_mcp_greet(nc_mcp_link *link, const nc_mcp_exchange *limits, bool may_probe, nacre_error *why) {
    nc_mcp_exchange probe = *limits;
    int64_t now = nc_now();
    if (link->server->program.argv) probe.deadline = now + NC_MIN(probe_ns, (limits->deadline - now) / 2);
    nc_mcp_outcome outcome = may_probe ? discover(link, probe, why) : NC_MCP_GIVEN_UP;
    if (link->is_modern || outcome == NC_MCP_NOT_SENT || link->is_broken) return link->is_modern;
    bool is_heard = initialize(link, *limits, why) == NC_MCP_ANSWERED;
    if (is_heard && !link->version && outcome == NC_MCP_GIVEN_UP) discover(link, *limits, &(nacre_error){""});
    return link->version != NULL;
}

/* 1 for the first half of a pair, 2 for the second, or else 0. */
static int surrogate_at(const nc_buf *text, size_t at) {
    const char *escape = text->ptr + at;
    if (at + ESCAPE > text->len || escape[0] != '\\' || escape[1] != 'u' || (escape[2] | 32) != 'd') return 0;
    return !escape[3] ? 0 : strchr("89abAB", escape[3]) ? 1 : strchr("cdefCDEF", escape[3]) ? 2 : 0;
}

/* A server in JavaScript that cuts a string may cut a character. That should not cost the whole result. */
static nc_buf repair(nacre_str text) {
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_utf8_add_repaired(&out, text);
    for (size_t at = 0; at < out.len; at += out.ptr[at] == '\\' ? 2 : 1) {
        int half = surrogate_at(&out, at);
        if (half == 1 && surrogate_at(&out, at + ESCAPE) == 2)
            at += ESCAPE;
        else if (half)
            memcpy(out.ptr + at, "\\ufffd", ESCAPE);
    }
    return out;
}

static int parse_kindly(nc_rpc_message *out, nacre_str text, nacre_error *why) {
    int code = nc_rpc_parse(out, text, why);
    if (code != NC_RPC_PARSE_ERROR || !out->id.len) return code;
    nc_buf repaired = repair(text);
    if (repaired.status == NACRE_OK) {
        nc_rpc_dispose(out);
        code = nc_rpc_parse(out, nc_buf_str(&repaired), why);
    }
    nc_buf_dispose(&repaired);
    return code;
}

/* We declare no capabilities, so only a ping is a fair request. */
static void answer_request(nc_mcp_link *link, const nc_rpc_message *request) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    if (nc_str_is(request->method, "ping"))
        nc_buf_addf(&text, "{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{", request->id.ptr);
    else
        nc_rpc_begin_error(&text, request->id, NC_RPC_NO_METHOD, "Method not found");
    nc_buf_adds(&text, "}}");
    if (text.status == NACRE_OK) tell(link, nc_buf_str(&text));
    nc_buf_dispose(&text);
}

static void complain(nc_mcp_link *link, nacre_str noise) {
    unsigned count = link->complaints < COMPLAINTS_LOGGED ? ++link->complaints : 0;
    if (link->server->has_secrets) noise.len = 0;
    if (count)
        nc_mcp_log(link->server, "wrote something that is not an MCP message, which is ignored%s%s%.*s",
                   count == COMPLAINTS_LOGGED ? " (as more will be, silently)" : "", noise.len ? ": " : "",
                   NC_FMT(noise));
}

bool nc_mcp_hear(nc_rpc_message *out, nc_mcp_link *link, nacre_str text, nacre_error *why) {
    nacre_error problem;
    int code = parse_kindly(out, text, &problem);
    if (out->kind == NC_RPC_RESPONSE) {
        if (code) out->result = out->error = NULL;
        if (code) nc_error_set(why, "gave an answer that is malformed (%s)", problem.message);
        return true;
    }
    if (code)
        complain(link, text);
    else if (out->kind == NC_RPC_REQUEST && !link->is_modern)
        answer_request(link, out);
    /* The tools may have changed before a subscription began. */
    else if (nc_str_is(out->method, "notifications/tools/list_changed") ||
             nc_str_is(out->method, "notifications/subscriptions/acknowledged"))
        link->on_change(link->user);
    nc_rpc_dispose(out);
    *out = (nc_rpc_message){0};
    return false;
}
