/* Judging a client's message, and choosing who answers it. */
#include "mcp/header.h"
#include "mcp/tenant.h"
#include "mcp/vault.h"

#define CAPABILITIES "\"capabilities\":{\"tools\":{\"listChanged\":%s}}"
#define INSTRUCTIONS                                                                                               \
    "\"instructions\":\"Use `run` to compute, to work on files, and to call tools from code: one script can make " \
    "many calls and return only what matters. `find_tools` gives the tools' declarations.\""

static const char *announces(const nc_mcp_request *request) { return request->channel.announces ? "true" : "false"; }

static void initialize(nc_mcp_request *request) {
    const nc_json *params = request->message.params;
    nacre_str wanted = nc_rpc_text(params, "protocolVersion");
    if (!wanted.ptr) {
        nc_mcp_send_error(request, NC_RPC_INVALID_PARAMS, "initialize needs a string \"protocolVersion\"");
        return;
    }
    const char *version = nc_mcp_legacy_version(wanted);
    if (request->channel.peer)
        nc_mcp_peer_initialize(request->channel.peer, nc_mcp_can_elicit(nc_json_get(params, "capabilities")));
    nc_buf out = nc_mcp_begin_result(request, "complete");
    nc_buf_addf(&out, "\"protocolVersion\":\"%s\",\"serverInfo\":" NC_MCP_IDENTITY "," CAPABILITIES "," INSTRUCTIONS,
                version ? version : NC_MCP_LEGACY, announces(request));
    nc_mcp_send_result(request, &out);
}

static void ping(nc_mcp_request *request) {
    nc_buf out = nc_mcp_begin_result(request, "complete");
    nc_mcp_send_result(request, &out);
}

static void discover(nc_mcp_request *request) {
    nc_buf out = nc_mcp_begin_result(request, "complete");
    nc_buf_addf(&out,
                "\"supportedVersions\":[\"" NC_MCP_MODERN "\"]," CAPABILITIES "," INSTRUCTIONS
                ",\"ttlMs\":3600000,\"cacheScope\":\"public\"",
                announces(request));
    nc_mcp_send_result(request, &out);
}

/* A stream on which nothing can come is acknowledged as empty, and closed. */
static void listen(nc_mcp_request *request) {
    nacre_str id = request->message.id;
    const nc_json *wanted = nc_json_get(request->message.params, "notifications");
    bool stays_open = request->channel.announces && nc_rpc_member(wanted, "toolsListChanged", NC_JSON_TRUE);
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&out,
                "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/subscriptions/acknowledged\",\"params\":{"
                "\"_meta\":{\"" NC_MCP_META "subscriptionId\":%s},\"notifications\":{%s}}}",
                id.ptr, stays_open ? "\"toolsListChanged\":true" : "");
    nc_mcp_send_aside(request, &out);
    if (stays_open && nc_mcp_peer_subscribe(request->channel.peer, id)) return;
    nc_buf_addf(&out,
                "{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"resultType\":\"complete\","
                "\"_meta\":{\"" NC_MCP_META "subscriptionId\":%s}",
                id.ptr, id.ptr);
    nc_mcp_send_result(request, &out);
}

static void list_tools(nc_mcp_request *request) { request->work = nc_mcp_list_tools; }

static int64_t refuse_call(nc_mcp_request *request, int64_t slice_ns) {
    (void)slice_ns;
    nacre_str name = nc_rpc_text(request->message.params, "name");
    if (nc_str_is(name, "run") || nc_str_is(name, "find_tools"))
        return nc_mcp_send_error(request, NC_RPC_INVALID_PARAMS, "\"arguments\" must be an object");
    return nc_mcp_send_error(request, NC_RPC_INVALID_PARAMS,
                             "unknown tool \"%.*s\"; there are run and find_tools, and scripts call the others",
                             NC_FMT(name));
}

static void call_tool(nc_mcp_request *request) {
    static const nc_json none = {.type = NC_JSON_OBJECT};
    nacre_str name = nc_rpc_text(request->message.params, "name");
    const nc_json *arguments = nc_json_get(request->message.params, "arguments");
    request->arguments = arguments && arguments->type != NC_JSON_NULL ? arguments : &none;
    request->work = request->arguments->type != NC_JSON_OBJECT ? refuse_call
                    : nc_str_is(name, "run")                   ? nc_mcp_run_code
                    : nc_str_is(name, "find_tools")            ? nc_mcp_find_tools
                                                               : refuse_call;
}

static const struct {
    const char *name;
    void (*begin)(nc_mcp_request *request); /* answers, or sets `work` */
    bool is_modern, is_legacy;
} methods[] = {
    {"tools/call", call_tool, true, true},      {"tools/list", list_tools, true, true},
    {"server/discover", discover, true, false}, {"subscriptions/listen", listen, true, false},
    {"initialize", initialize, false, true},    {"ping", ping, false, true},
};

/* A proxy may have routed by the headers, so they must say what the body does. */
static int check_headers(const nc_mcp_request *request, nacre_str version, nacre_error *why) {
    const nc_mcp_headers *headers = request->channel.headers;
    const char *wrong = NULL;
    if (nc_str_is(request->message.method, "tools/call") &&
        !nc_mcp_header_says(headers->name, nc_rpc_text(request->message.params, "name")))
        wrong = "Mcp-Name";
    if (!headers->method.ptr || !nc_str_eq(headers->method, request->message.method)) wrong = "Mcp-Method";
    if (!headers->version.ptr || !nc_str_eq(headers->version, version)) wrong = "MCP-Protocol-Version";
    return wrong ? nc_fail(why, NC_RPC_HEADER_MISMATCH, "the header %s is missing or differs from the body", wrong) : 0;
}

static int admit_modern(nc_mcp_request *request, const nc_json *meta, nacre_error *why) {
    nacre_str version = nc_rpc_text(meta, NC_MCP_META "protocolVersion");
    const nc_json *capabilities = nc_rpc_member(meta, NC_MCP_META "clientCapabilities", NC_JSON_OBJECT);
    request->is_modern = true;
    request->can_elicit = nc_mcp_can_elicit(capabilities);
    int code = version.ptr && request->channel.headers ? check_headers(request, version, why) : 0;
    if (code) return code;
    if (version.ptr && !nc_str_is(version, NC_MCP_MODERN))
        return nc_fail(why, NC_RPC_UNSUPPORTED_VERSION, "Unsupported protocol version");
    if (version.ptr && capabilities) return 0;
    return nc_fail(why, NC_RPC_INVALID_PARAMS,
                   "params._meta needs \"" NC_MCP_META "protocolVersion\" and \"" NC_MCP_META
                   "clientCapabilities\"; a client of an older revision must begin with initialize");
}

/* Settles the request's revision. Returns 0 or an error's code. */
static int admit(nc_mcp_request *request, nacre_error *why) {
    const nc_mcp_channel *channel = &request->channel;
    const nc_json *meta = nc_json_get(request->message.params, "_meta");
    nacre_str method = request->message.method, announced = channel->headers ? channel->headers->version : NC_LIT("");
    if (nc_json_get(meta, NC_MCP_META "protocolVersion") || nc_str_is(announced, NC_MCP_MODERN))
        return admit_modern(request, meta, why);
    if (nc_str_is(method, "initialize")) return 0;
    if (announced.len && !nc_mcp_legacy_version(announced))
        return nc_fail(why, NC_RPC_UNSUPPORTED_VERSION, "Unsupported protocol version");
    bool is_initialized = channel->peer && nc_mcp_peer_is_initialized(channel->peer);
    request->can_elicit = is_initialized && nc_mcp_peer_can_elicit(channel->peer);
    return is_initialized || announced.len || nc_str_is(method, "ping") ? 0 : admit_modern(request, meta, why);
}

static void begin(nc_mcp_request *request) {
    for (size_t i = 0; i < NC_COUNT(methods); i++) {
        if (!nc_str_is(request->message.method, methods[i].name)) continue;
        if (!(request->is_modern ? methods[i].is_modern : methods[i].is_legacy)) break;
        methods[i].begin(request);
        return;
    }
    nc_mcp_send_error(request, NC_RPC_NO_METHOD, "Method not found: %.*s", NC_FMT(request->message.method));
}

/* It is for a request that another process may have. */
static int64_t relay(nc_mcp_request *request, int64_t slice_ns) {
    enum { HTTP_ACCEPTED = 202 };
    (void)slice_ns;
    bool is_answer = request->message.kind == NC_RPC_RESPONSE;
    nc_buf id = nc_buf_make(NULL, NC_RPC_ID_MAX);
    if (is_answer)
        nc_buf_add(&id, request->answered);
    else
        nc_json_write(&id, nc_json_get(request->message.params, "requestId"), NULL);
    nacre_error err;
    nc_mcp_answer answer = is_answer ? nc_mcp_read_answer(request->message.result) : NC_MCP_UNANSWERED;
    if (id.status != NACRE_OK ||
        request->channel.tenant->options.vault->relay(request, nc_buf_str(&id), answer, &err) == NACRE_OK)
        request->channel.send(NC_LIT(""), HTTP_ACCEPTED, request->channel.user);
    else
        nc_mcp_refuse(request, err.message);
    nc_buf_dispose(&id);
    return NC_MCP_DONE;
}

static void take(nc_mcp_request *request, nacre_str text) {
    nc_mcp_peer *peer = request->channel.peer;
    nacre_error why;
    int code = nc_rpc_parse(&request->message, text, &why);
    if (request->message.kind != NC_RPC_REQUEST) {
        if (code) request->message.result = NULL;
        if (peer && !nc_mcp_peer_hear(peer, &request->message) && !code && request->channel.peer_name.len)
            request->work = relay;
        request->answered = request->message.id;
        request->message.id.len = 0; /* It names one of our requests, not one of the client's. */
        if (code && request->channel.headers) nc_mcp_send_error(request, code, "%s", why.message);
        return;
    }
    if (!code) code = admit(request, &why);
    if (!code && peer && !nc_mcp_peer_add(peer, request))
        code = nc_fail(&why, NC_RPC_INVALID_REQUEST, "a request with this id is still under way");
    if (code)
        nc_mcp_send_error(request, code, "%s", why.message);
    else
        begin(request);
}

nc_mcp_request *nc_mcp_receive(const nc_mcp_channel *channel, nacre_str message) {
    nc_mcp_request *request = nc_alloc(NULL, sizeof *request);
    if (!request) {
        nc_mcp_send_error(&(nc_mcp_request){*channel}, NC_RPC_INTERNAL_ERROR, "out of memory");
        return NULL;
    }
    request->channel = *channel;
    pthread_mutex_init(&request->lock, NULL);
    nc_cond_init(&request->woken);
    take(request, message);
    request->channel.headers = NULL;
    if (request->work) return request;
    nc_mcp_request_free(request);
    return NULL;
}
