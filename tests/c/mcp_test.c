/* Event streams, message framing, sets of tools, and an MCP server from C. tests/mcp has the protocol. */
#include "check.h"
#include "mcp/rpc.h"
#include "nacre_host.h"
#include "net/sse.h"

TEST(events_are_the_same_in_pieces_of_any_size) {
    static const struct {
        const char *stream, *events;
    } rows[] = {
        {"data: a\n\n", "||a;"},
        {"\xEF\xBB\xBF"
         "data:a\r\ndata:  b\r\rdata\n\n",
         "||a\n b;||;"},
        {": ping\n\nevent: x\n\ndata: a\n\n", "||a;"},
        {"event: x\nid: 1\ndata: a:b\n\ndata: c\n\nid\ndata: d\n\n", "x|1|a:b;|1|c;||d;"},
        {"Data: a\ndata : b\n\ndata: unfinished\n", ""},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_str stream = nacre_cstr(rows[i].stream);
        for (size_t size = 1; size <= stream.len; size++) {
            check_row("%zu, in pieces of %zu", i, size);
            nc_sse sse = nc_sse_make(64);
            nc_buf seen = nc_buf_make(NULL, SIZE_MAX);
            for (size_t at = 0; at < stream.len; at += size)
                for (nacre_str rest = {stream.ptr + at, NC_MIN(size, stream.len - at)}; nc_sse_next(&sse, &rest);)
                    nc_buf_addf(&seen, "%s|%s|%s;", nc_buf_str(&sse.type).ptr, nc_buf_str(&sse.last_id).ptr,
                                nc_buf_str(&sse.data).ptr);
            CHECK_STR(nc_buf_str(&seen), rows[i].events);
            nc_buf_dispose(&seen);
            nc_sse_dispose(&sse);
        }
    }
}

TEST(an_event_is_bounded) {
    nc_sse sse = nc_sse_make(16);
    nacre_str rest = NC_LIT("retry: 250\nretry: 1x\ndata: 123456789\ndata: 123456789\n\ndata: a\n\n");
    CHECK(!nc_sse_next(&sse, &rest));
    CHECK_INT(sse.status, NACRE_ELIMIT);
    CHECK_INT(sse.retry_ms, 250);
    nc_sse_dispose(&sse);
}

TEST(a_line_that_is_too_long_gives_its_id_and_spares_the_next) {
    nacre_str stream = NC_LIT("{\"result\":{\"id\":1,\"a\":\"\\\"id\\\":2,\\\\\"},\"id\" : 34}\n \r\n{}\n");
    for (size_t size = 1; size <= stream.len; size++) {
        nc_rpc_lines lines = {nc_buf_make(NULL, 8)};
        nc_buf seen = nc_buf_make(NULL, SIZE_MAX);
        for (size_t at = 0; at < stream.len; at += size) {
            for (nacre_str rest = {stream.ptr + at, NC_MIN(size, stream.len - at)}; nc_rpc_next_line(&lines, &rest);) {
                nacre_str id = {lines.skimmer.id, lines.skimmer.id_len};
                nc_buf_add(&seen, lines.line.status == NACRE_OK ? nc_buf_str(&lines.line) : id);
                nc_buf_addc(&seen, ';');
            }
        }
        CHECK_STR(nc_buf_str(&seen), "34;{};");
        nc_buf_dispose(&seen);
        nc_buf_dispose(&lines.line);
    }
}

static void check_value(nacre_sandbox *sandbox, const char *code, const char *want) {
    nacre_result *result = run_js(sandbox, code);
    CHECK_STR(nacre_result_value(result), want);
    nacre_result_free(result);
}

static void give_name(nacre_call *call, void *user) { nacre_call_return(call, nacre_cstr(user)); }

static void offer(nacre_sandbox *sandbox, const char *set, const char *name, uint64_t version) {
    nacre_tool tool = {sizeof tool, nacre_cstr(name), .input_schema = NC_LIT("{\"maxProperties\":0}"),
                       .handler = give_name, .user = "1"};
    CHECK_OK(nacre_sandbox_set_tools(
        sandbox, &(nacre_tool_set){sizeof(nacre_tool_set), nacre_cstr(set), version, &tool, 1}, &check_error));
}

TEST(a_new_set_keeps_other_tools_grants_and_budgets) {
    nacre_sandbox *first = new_sandbox("{\"grants\":[{\"tool\":\"a.*\",\"max_calls\":2},{\"tool\":\"b.x\"}]}"), *fork;
    offer(first, "a", "a.old", 1);
    offer(first, "b", "b.x", 1);
    CHECK_OK(nacre_sandbox_fork(&fork, first, &check_error));
    offer(fork, "a", "a.same", 1);
    check_value(fork, "listTools()", "[\"a.old\",\"b.x\"]");
    offer(fork, "a", "a.new", 2);
    offer(fork, "c", "c.x", 1);
    CHECK_OK(nacre_sandbox_allow(fork, NC_LIT("c.*"), &check_error));
    check_value(first, "await a.old(), listTools()", "[\"a.old\",\"b.x\"]");
    nacre_sandbox_free(first);
    for (uint64_t version = 3; version < 6; version++) offer(fork, "a", "a.newer", version);
    check_value(fork, "listTools()", "[\"a.newer\",\"b.x\",\"c.x\"]");
    check_value(fork, "[await a.newer(), await a.newer().catch(e => e.code), await b.x({y: 1}).catch(e => e.code)]",
                "[1,\"budget\",\"invalid_arguments\"]");
    nacre_sandbox_free(fork);
}

TEST(a_host_calls_an_mcp_server) {
#define ANSWER(id, result) "read l; echo '{\\\"jsonrpc\\\":\\\"2.0\\\",\\\"id\\\":" #id ",\\\"result\\\":" result "}'; "
    static const char config[] =
        "{\"grants\":[{\"tool\":\"s.*\"}],\"mcpServers\":{\"s\":{\"command\":\"sh\",\"args\":[\"-c\",\""      /**/
        ANSWER(1, "{\\\"supportedVersions\\\":[\\\"2026-07-28\\\"],\\\"capabilities\\\":{\\\"tools\\\":{}}}") /**/
        ANSWER(2, "{\\\"tools\\\":[{\\\"name\\\":\\\"t\\\"}]}")                                               /**/
        ANSWER(3, "{\\\"structuredContent\\\":[42]}") "read l\"]}}}";
    nacre_host *host;
    nacre_sandbox *sandbox;
    CHECK_OK(nacre_host_new(&host, &(nacre_host_options){sizeof(nacre_host_options), .config = nacre_cstr(config)},
                            &check_error));
    CHECK_OK(nacre_host_sandbox_new(&sandbox, host, &check_error));
    CHECK_OK(nacre_host_check(host, &check_error));
    check_value(sandbox, "await s.t()", "[42]");
    nacre_sandbox_free(sandbox);
    nacre_host_free(host);
}
