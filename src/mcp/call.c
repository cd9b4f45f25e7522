/* One call of a server's tool. It is sent again only if the server cannot have acted on it, or asks for that. */
#include "mcp/client.h"
#include "mcp/header.h"

enum { MOST_ROUNDS = 64 };

typedef struct {
    nacre_call *call;
    const nc_worker *worker;
    nc_mcp_server *server;
    nc_mcp_exchange exchange;
    nc_arena arena;
    nc_http_header headers[NC_MCP_MOST_MIRRORS];
    nc_rpc_message reply;
    nacre_error why;
} errand;

static bool is_cancelled(void *user) {
    const errand *self = user;
    return *self->worker->closing || nacre_call_cancelled(self->call);
}

static bool mirror_arguments(errand *self, const nc_json *schema) {
    nc_json arguments;
    self->exchange.headers = self->headers;
    self->exchange.header_count = 0;
    return !schema ||
           (nc_json_parse(&arguments, &(nc_json_reader){&self->arena}, nacre_call_args(self->call)) == NACRE_OK &&
            nc_mcp_mirror(self->headers, &self->exchange.header_count, &self->arena, schema, &arguments));
}

/* Replaces the reply, and gives back the state in it, if any. */
static nc_mcp_outcome ask_once(errand *self, nc_mcp_link *link) {
    const nc_json *state = nc_rpc_member(self->reply.result, "requestState", NC_JSON_STRING);
    nc_buf params = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&params, "\"name\":");
    nc_json_write_string(&params, self->exchange.tool);
    nc_buf_adds(&params, ",\"arguments\":");
    nc_buf_add(&params, nacre_call_args(self->call));
    if (state) nc_buf_adds(&params, ",\"requestState\":");
    if (state) nc_json_write(&params, state, NULL);
    nc_rpc_dispose(&self->reply);
    self->reply = (nc_rpc_message){0};
    self->exchange.params = nc_buf_str(&params);
    nc_mcp_outcome outcome = params.status == NACRE_OK
                                 ? nc_mcp_ask(&self->reply, link, self->exchange, &self->why)
                                 : nc_fail(&self->why, NC_MCP_REFUSED, "was not asked: out of memory");
    nc_buf_dispose(&params);
    return outcome;
}

static nc_mcp_outcome converse(errand *self, nc_mcp_link *link) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        nc_mcp_outcome outcome = ask_once(self, link);
        if (outcome != NC_MCP_ANSWERED) return round && outcome == NC_MCP_NOT_SENT ? NC_MCP_LOST : outcome;
        const nc_json *result = self->reply.result, *wanted = nc_rpc_member(result, "inputRequests", NC_JSON_OBJECT);
        nacre_str type = nc_rpc_text(result, "resultType");
        if (!nc_json_get(result, "resultType") || nc_str_is(type, "complete")) return outcome;
        if (!nc_str_is(type, "input_required"))
            return nc_fail(&self->why, NC_MCP_LOST, "gave an unknown type of result");
        if ((wanted && wanted->object.count) || !nc_rpc_text(result, "requestState").ptr)
            return nc_fail(&self->why, NC_MCP_LOST, "wants input from a user or a model, which Nacre does not give");
    }
    return nc_fail(&self->why, NC_MCP_LOST, "asked for the call again %d times", MOST_ROUNDS);
}

/* Sets `may_retry` if the server has not acted, and something has changed that could make the difference. */
static nc_mcp_outcome attempt(bool *may_retry, errand *self, nc_mcp_client *client) {
    nc_mcp_loan loan;
    *may_retry = false;
    if (!nc_mcp_borrow(&loan, client, &self->exchange, &self->why)) return NC_MCP_NOT_SENT;
    const nc_mcp_origin *origin = nc_mcp_catalog_find(loan.catalog, nacre_call_tool(self->call));
    nc_mcp_outcome outcome = nc_fail(&self->why, NC_MCP_REFUSED, "no longer has this tool");
    if (origin) {
        self->exchange.tool = origin->name;
        outcome = mirror_arguments(self, origin->mirrored)
                      ? converse(self, loan.link)
                      : nc_fail(&self->why, NC_MCP_REFUSED, "was not asked: out of memory");
    }
    bool is_outdated = loan.link->is_modern && nc_rpc_code(self->reply.error) == NC_RPC_HEADER_MISMATCH;
    if (is_outdated) loan.link->on_change(client);
    *may_retry = is_outdated || (outcome == NC_MCP_NOT_SENT && loan.link->is_broken);
    nc_mcp_give_back(client, loan, &self->exchange);
    return outcome;
}

static void fail(errand *self, nc_mcp_outcome outcome) {
    nc_buf message = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&message, "%s: the MCP server %s ", nacre_call_tool(self->call).ptr, self->server->name.ptr);
    if (outcome == NC_MCP_ANSWERED) {
        const nc_json *code = nc_rpc_member(self->reply.error, "code", NC_JSON_NUMBER);
        nc_buf_addf(&message, "gave error %.*s: ", NC_FMT(code ? code->text : NC_LIT("?")));
        nc_buf_add(&message, nc_rpc_text(self->reply.error, "message"));
    } else {
        nc_buf_adds(&message, self->why.message);
        nc_buf_adds(&message,
                    outcome >= NC_MCP_LOST ? "; the call may have had its effect" : "; the call was not made");
    }
    nacre_call_fail(self->call, nc_buf_str(&message));
    nc_buf_dispose(&message);
}

static void serve(nc_worker *worker, nacre_call *call) {
    errand self = {call, worker, nacre_call_user(call), .why = {"was not asked: out of memory"}};
    self.exchange = (nc_mcp_exchange){"tools/call", .deadline = NC_NEVER, .is_cancelled = is_cancelled, .user = &self};
    nc_mcp_client *client = nc_mcp_client_of(self.server);
    bool may_retry = false;
    nc_mcp_outcome outcome = client ? attempt(&may_retry, &self, client) : NC_MCP_NOT_SENT;
    if (may_retry && !is_cancelled(&self)) outcome = attempt(&may_retry, &self, client);
    if (outcome == NC_MCP_ANSWERED && self.reply.result)
        nc_mcp_answer_call(call, self.reply.result);
    else
        fail(&self, outcome);
    nc_rpc_dispose(&self.reply);
    nc_arena_dispose(&self.arena);
}

void nc_mcp_handle_call(nacre_call *call, void *user) {
    nc_mcp_server *server = user;
    nc_workers_submit(&server->workers, serve, call);
}
