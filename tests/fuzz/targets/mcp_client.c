/* A server's messages, a line each: its greeting, its tools, and the result of a call. No connection is made. */
#include "fuzz.h"
#include "mcp/client.h"
#include "mcp/header.h"
#include "tools/host.h"

typedef struct {
    nc_mcp_link link;
    nacre_str unread;
} script;

static nc_mcp_outcome answer(nc_rpc_message *reply, nc_mcp_link *link, const nc_mcp_exchange *exchange,
                             nacre_error *why) {
    script *self = NC_CONTAINER(link, script, link);
    MUST(fuzz_is_json(exchange->text));
    while (reply && self->unread.len)
        if (nc_mcp_hear(reply, link, fuzz_line(&self->unread), why)) return NC_MCP_ANSWERED;
    return NC_MCP_LOST;
}

static void ignore(void *user) { (void)user; }

static void handle(nacre_call *call, void *link) {
    nc_rpc_message reply;
    nc_mcp_ask(&reply, link, (nc_mcp_exchange){"tools/call"}, &fuzz_error);
    nc_mcp_answer_call(call, reply.result);
    nc_rpc_dispose(&reply);
}

static void mirror(const nc_json *schema) {
    nc_arena arena = nc_arena_make(NULL);
    nc_http_header headers[NC_MCP_MOST_MIRRORS];
    MUST(nc_mcp_mirror(headers, &(size_t){0}, &arena, schema, nc_json_get(schema, "default")));
    nc_arena_dispose(&arena);
}

static void use(const nc_mcp_catalog *catalog, nc_mcp_link *link) {
    nacre_sandbox *sandbox;
    nacre_result *result;
    nacre_bytes listing;
    nacre_tool_set set = {sizeof set, link->server->name, .tools = catalog->tools, .count = catalog->count};
    nacre_tool tool = {sizeof tool, NC_LIT("t"), .handler = handle, .user = link};
    MUST(!nacre_sandbox_new(&sandbox, NULL, NULL) && !nacre_sandbox_allow(sandbox, NC_LIT("**"), NULL));
    MUST_WORK(nacre_sandbox_add_tool(sandbox, &tool, &fuzz_error));
    MUST_WORK(nacre_sandbox_set_tools(sandbox, &set, &fuzz_error));
    MUST_WORK(nacre_sandbox_tools(&listing, sandbox, &fuzz_error));
    fuzz_take_json(&listing);
    for (size_t i = 0; i < catalog->count; i++) {
        MUST(nc_mcp_catalog_find(catalog, catalog->tools[i].name) == &catalog->origins[i]);
        mirror(catalog->origins[i].mirrored);
    }
    nacre_run_options options = {sizeof options, .code = NC_LIT("TOOL_CALL 't '{}\nPOLL 0 -1 2\nTOOL_REPLY @12 @64")};
    MUST_WORK(nacre_run(&result, sandbox, &options, &fuzz_error));
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
}

FUZZ(mcp_client) {
    nacre_host host = {0};
    nc_mcp_server server = {.host = &host, .name = NC_LIT("s")};
    script self = {{&(nc_mcp_transport){answer}, &server, ignore}, input};
    nc_mcp_exchange limits = {.deadline = NC_NEVER};
    if (!nc_mcp_greet(&self.link, &limits, true, &fuzz_error)) return;
    nc_mcp_catalog *catalog = nc_mcp_catalog_fetch(&self.link, &limits, handle, &fuzz_error);
    if (catalog) use(catalog, &self.link);
    nc_mcp_catalog_release(catalog);
}
