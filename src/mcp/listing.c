/* What the model is told: tools/list, and the tool `find_tools`. However many tools there are, both stay short. */
#include "base/document.h"
#include "mcp/search.h"
#include "mcp/tenant.h"

enum { DECLARATIONS_SHOWN = 10000, OVERVIEW_SHOWN = 2000, NAMES_SHOWN = 100, LONGEST_FINDING = 16000 };
enum { DEFAULT_LIMIT = 8, HIGHEST_LIMIT = 50, RUNNERS_UP = 20 };

#define ABOUT_RUN "Runs JavaScript or bash in a sandbox, and you see only what it prints or returns. "
#define ABOUT_MEMORY                                                                                                  \
    "Each run starts empty, unless it names a `session`: then files and variables last from run to run. The working " \
    "folder is /workspace. "
#define ABOUT_WORKSPACE                                                                                              \
    "The working folder is /workspace. What a successful run leaves there is kept for good, and all later runs see " \
    "it. "                                                                                                           \
    "Runs that write there must not overlap. Variables and other files last only among runs that name the same "     \
    "`session`. "
#define ABOUT_SNAPSHOT                                                                                                \
    "The working folder is /workspace, which has stored files. Changes and variables last only among runs that name " \
    "the "                                                                                                            \
    "same `session`. "
#define ABOUT_REACH "Nothing can be installed, and nothing outside is reached except by tools.\n"
#define FENCE "```ts\n"
#define RUN_SCHEMA                                                                                                \
    "{\"type\":\"object\",\"properties\":{\"code\":{\"type\":\"string\"},"                                        \
    "\"language\":{\"type\":\"string\",\"enum\":[\"js\",\"sh\"],\"default\":\"js\"},"                             \
    "\"session\":{\"type\":\"string\",\"description\":\"Any name. Runs with the same one share their state.\"}}," \
    "\"required\":[\"code\"],\"additionalProperties\":false}"
#define FIND_TOOLS                                                                                                    \
    "{\"name\":\"find_tools\",\"description\":\"Searches the tools that scripts can call, and gives the best "        \
    "matches as TypeScript declarations.\",\"inputSchema\":{\"type\":\"object\",\"properties\":{"                     \
    "\"query\":{\"type\":\"string\",\"description\":\"A few words, or tools' names. If empty, gives an overview.\"}," \
    "\"limit\":{\"type\":\"integer\",\"minimum\":1,\"maximum\":50,\"default\":8}},\"required\":[\"query\"]},"         \
    "\"annotations\":{\"readOnlyHint\":true,\"openWorldHint\":false}}"

/* The list lives in the request's arena. `prompt` may be NULL. */
static nacre_status load_tools(nc_json *out, nacre_bytes *prompt, nc_mcp_request *request, nacre_error *err) {
    nacre_sandbox *sandbox = NULL;
    nacre_bytes json = {0};
    nc_document tools;
    nacre_status status = nc_mcp_new_sandbox(&sandbox, request, err);
    if (status == NACRE_OK) status = nacre_sandbox_tools(&json, sandbox, err);
    if (status == NACRE_OK)
        status = nc_document_parse(&tools, &request->message.arena, NC_LIT(""), (nacre_str){json.ptr, json.len}, err);
    if (status == NACRE_OK && prompt) status = nacre_sandbox_describe(prompt, sandbox, err);
    if (status == NACRE_OK) *out = tools.root;
    nacre_bytes_free(&json);
    nacre_sandbox_free(sandbox);
    return status;
}

static nacre_str name_at(const nc_json *tools, uint32_t index) {
    return nc_rpc_text(&tools->array.items[index], "name");
}

/* Takes back what was added since `start` if that is more than `room`. */
static bool fits(nc_buf *out, size_t start, size_t room) {
    bool is_short = out->len - start <= room;
    if (!is_short) nc_buf_truncate(out, start);
    return is_short;
}

static bool add_declarations(nc_buf *out, const nc_json *tools) {
    size_t start = out->len;
    nc_buf_adds(out, FENCE);
    for (uint32_t i = 0; i < tools->array.count && out->len - start <= DECLARATIONS_SHOWN; i++) {
        nc_buf_add(out, nc_rpc_text(&tools->array.items[i], "declaration"));
        nc_buf_addc(out, '\n');
    }
    nc_buf_adds(out, "```");
    return fits(out, start, DECLARATIONS_SHOWN);
}

static bool add_names(nc_buf *out, const nc_json *tools, size_t room) {
    size_t start = out->len;
    for (uint32_t i = 0; i < tools->array.count && out->len - start <= room; i++) {
        nc_buf_adds(out, i ? ", " : "");
        nc_buf_add(out, name_at(tools, i));
    }
    return fits(out, start, room);
}

/* In name order, those with the same first segment are together. */
static void add_groups(nc_buf *out, const nc_json *tools, size_t room) {
    for (size_t start = out->len, first = 0, end; first < tools->array.count; first = end) {
        if (out->len - start > room) {
            nc_buf_addf(out, ", and %zu more", tools->array.count - first);
            return;
        }
        nacre_str name = name_at(tools, first), group;
        const char *dot = memchr(name.ptr, '.', name.len);
        group = (nacre_str){name.ptr, dot ? (size_t)(dot - name.ptr) + 1 : name.len};
        for (end = first + 1; dot && end < tools->array.count && nc_str_starts(name_at(tools, end), group);) end++;
        nc_buf_adds(out, first ? ", " : "");
        nc_buf_add(out, end - first > 1 ? group : name);
        if (end - first > 1) nc_buf_addf(out, "* (%zu)", end - first);
    }
}

static void add_overview(nc_buf *out, const nc_json *tools) {
    if (tools->array.count > NAMES_SHOWN || !add_names(out, tools, OVERVIEW_SHOWN))
        add_groups(out, tools, OVERVIEW_SHOWN / 2);
}

/* The sandbox's own prompt, but for its first line, which knows nothing of sessions. */
static void describe_run(nc_buf *out, const nc_checkouts *workspaces, const nc_json *tools, nacre_str prompt) {
    nc_str_split(&(nacre_str){0}, &prompt, '\n');
    const char *fence = memmem(prompt.ptr, prompt.len, FENCE, strlen(FENCE));
    size_t before = fence ? (size_t)(fence - prompt.ptr) : prompt.len;
    bool is_short = prompt.len - before <= DECLARATIONS_SHOWN;
    nc_buf_addf(out, ABOUT_RUN "%s" ABOUT_REACH,
                !workspaces                        ? ABOUT_MEMORY
                : nc_checkouts_publish(workspaces) ? ABOUT_WORKSPACE
                                                   : ABOUT_SNAPSHOT);
    nc_buf_add(out, (nacre_str){prompt.ptr, is_short ? prompt.len : before});
    if (is_short) return;
    nc_buf_addf(out, "Get a tool's declaration from find_tools before you call it. There are %u: ", tools->array.count);
    add_overview(out, tools);
}

int64_t nc_mcp_list_tools(nc_mcp_request *request, int64_t slice_ns) {
    (void)slice_ns;
    nc_json tools;
    nacre_error err;
    if (nc_rpc_text(request->message.params, "cursor").len)
        return nc_mcp_send_error(request, NC_RPC_INVALID_PARAMS, "unknown cursor; the list has one page");
    nacre_bytes prompt;
    if (load_tools(&tools, &prompt, request, &err) != NACRE_OK)
        return nc_mcp_send_error(request, NC_RPC_INTERNAL_ERROR, "%s", err.message);
    nc_buf about = nc_buf_make(NULL, SIZE_MAX), out = nc_mcp_begin_result(request, "complete");
    describe_run(&about, request->channel.tenant->options.workspaces, &tools, (nacre_str){prompt.ptr, prompt.len});
    nacre_bytes_free(&prompt);
    nc_buf_adds(&out, "\"tools\":[{\"name\":\"run\",\"description\":");
    nc_json_write_string(&out, nc_buf_str(&about));
    nc_buf_adds(&out, ",\"inputSchema\":" RUN_SCHEMA "}," FIND_TOOLS "]");
    if (request->is_modern) nc_buf_adds(&out, ",\"ttlMs\":60000,\"cacheScope\":\"private\"");
    if (about.status != NACRE_OK) out.status = about.status;
    nc_buf_dispose(&about);
    return nc_mcp_send_result(request, &out);
}

static void add_matches(nc_buf *out, const nc_mcp_match *matches, size_t count, size_t limit) {
    size_t shown = 0;
    for (; shown < NC_MIN(count, limit); shown++) {
        nacre_str declaration = nc_rpc_text(matches[shown].tool, "declaration");
        if (shown && out->len + declaration.len > LONGEST_FINDING) break;
        nc_buf_adds(out, shown ? "\n\n" : "");
        nc_buf_add(out, declaration);
    }
    size_t named = NC_MIN(count, shown + RUNNERS_UP);
    for (size_t i = shown; i < named; i++) {
        nc_buf_adds(out, i == shown ? "\n\n// Weaker matches: " : ", ");
        nc_buf_add(out, nc_rpc_text(matches[i].tool, "name"));
    }
    if (named < count) nc_buf_addf(out, ", and %zu more", count - named);
}

static void find(nc_buf *out, nc_arena *arena, const nc_json *tools, nacre_str query, size_t limit) {
    size_t count = 0;
    const nc_mcp_match *matches = nc_mcp_search(&count, arena, tools, query);
    if (!matches) {
        out->status = NACRE_ENOMEM;
    } else if (count) {
        add_matches(out, matches, count, limit);
    } else if (!tools->array.count) {
        nc_buf_adds(out, "No tool is granted.");
    } else if (query.len || !add_declarations(out, tools)) {
        nc_buf_addf(out, "%sThere are %u tools: ", query.len ? "Nothing matches. " : "", tools->array.count);
        if (query.len || !add_names(out, tools, LONGEST_FINDING)) add_overview(out, tools);
    }
}

/* Returns 0 if it is not a whole number above 0. */
static size_t read_limit(const nc_json *given) {
    if (!given || given->type == NC_JSON_NULL) return DEFAULT_LIMIT;
    int64_t limit = nc_rpc_count(given);
    return limit < 0 ? 0 : (size_t)NC_MIN(limit, HIGHEST_LIMIT);
}

int64_t nc_mcp_find_tools(nc_mcp_request *request, int64_t slice_ns) {
    (void)slice_ns;
    nacre_str query = nc_rpc_text(request->arguments, "query");
    size_t limit = read_limit(nc_json_get(request->arguments, "limit"));
    if (!query.ptr && nc_json_get(request->arguments, "query"))
        return nc_mcp_send_failure(request, "\"query\" must be a string");
    if (!limit) return nc_mcp_send_failure(request, "\"limit\" must be a whole number from 1 to %d", HIGHEST_LIMIT);
    nc_json tools;
    nacre_error err;
    if (load_tools(&tools, NULL, request, &err) != NACRE_OK) return nc_mcp_send_failure(request, "%s", err.message);
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    find(&text, &request->message.arena, &tools, query, limit);
    bool has_failed = text.status != NACRE_OK;
    nc_mcp_send_text(request, has_failed ? NC_LIT("out of memory") : nc_buf_str(&text), has_failed);
    nc_buf_dispose(&text);
    return NC_MCP_DONE;
}
