/* tool: call a granted tool from the shell. It has no authority of its own: every call passes the gate. */
#include "tool/tool.h"

const nc_json *nc_tool_parse(nacre_str text, const char **problem) {
    static nc_arena arena;
    nc_json *value = nc_allocate(1, sizeof *value);
    nc_json_reader reader = {.arena = &arena, .problem = "memory exhausted"};
    if (nc_json_parse(value, &reader, text) == NACRE_OK) return value;
    if (problem) *problem = nc_format("%s at byte %zu", reader.problem, reader.problem_offset);
    free(value);
    return NULL;
}

/* Returns NULL if no such tool is granted. */
static const nc_json *query(int what, const char *name) {
    size_t size;
    const char *text = nc_sys_fetch(&size, NC_SYS_TOOL_QUERY, (int64_t[]){what, nc_text(name)}, 2);
    if (!text && errno != ENOENT) nc_die_errno("cannot read the list of tools");
    return text ? nc_tool_parse((nacre_str){text, size}, NULL) : NULL;
}

static const char *text_of(const nc_json *tool, const char *key) {
    const nc_json *found = nc_json_get(tool, key);
    return found && found->type == NC_JSON_STRING ? nc_duplicate(found->text.ptr, found->text.len) : "";
}

static bool has_words(const char *text, char **queries) {
    for (; *queries; queries++) {
        char *rest = nc_duplicate(*queries, strlen(*queries));
        for (const char *word; (word = strsep(&rest, " \t*"));)
            if (!strcasestr(text, word)) return false;
    }
    return true;
}

static int list_tools(char **queries) {
    const nc_json *tools = query(NC_QUERY_ALL, "");
    for (uint32_t i = 0; tools && i < tools->array.count; i++) {
        const nc_json *tool = &tools->array.items[i];
        const char *name = text_of(tool, "name"), *description = text_of(tool, "description");
        if (!has_words(nc_format("%s %s", name, description), queries)) continue;
        nc_printf("%s%s%.*s\n", name, *description ? "\t" : "", (int)strcspn(description, "\n"), description);
    }
    return 0;
}

static int describe_tool(const char *name) {
    const nc_json *tool = query(NC_QUERY_ONE, name);
    if (!tool) return !nc_fail("%s: unknown_tool: `tool --list` shows the tools that there are", name);
    nc_printf("Usage: tool %s", name);
    const nc_json *properties = nc_json_get(nc_json_get(tool, "input_schema"), "properties");
    for (uint32_t i = 0; properties && properties->type == NC_JSON_OBJECT && i < properties->object.count; i++)
        nc_printf(" [--%.*s VALUE]", NC_FMT(properties->object.members[i].key));
    nc_printf("\n   or: tool %s --json OBJECT\n\n%s", name, text_of(tool, "declaration"));
    return 0;
}

static int print_reply(const char *name) {
    nc_reply_head head = {0};
    nc_buffer reply = {0};
    do {
        int64_t got = nc_sys(NC_SYS_TOOL_REPLY, nc_bytes(&head, sizeof head),
                             nc_bytes(nc_buffer_reserve(&reply, NC_IO_MAX / 8), NC_IO_MAX / 8));
        if (got < 0) errno = (int)-got, nc_die_errno("%s", name);
        reply.len += (size_t)got;
    } while (reply.len < head.size);
    if (head.code != NC_TOOL_OK)
        return !nc_fail("%s: %s: %.*s", name, nc_tool_code_name(head.code), (int)reply.len, reply.ptr);
    nc_put(reply.ptr, reply.len);
    if (!reply.len || reply.ptr[reply.len - 1] != '\n') nc_putc('\n');
    return 0;
}

static int call_tool(const char *name, char **words) {
    const nc_json *tool = query(NC_QUERY_ONE, name), *schema = nc_json_get(tool, "input_schema");
    nc_shape shape = {schema, schema};
    if (words[0] && nc_equal(words[0], "--help") && !nc_shape_property(shape, NC_LIT("help")).at)
        return describe_tool(name);
    /* An unknown tool goes to the gate too, which records the attempt and suggests a name. */
    nacre_str arguments = tool ? nc_tool_arguments(shape, words) : NC_LIT("{}");
    int64_t status = nc_sys(NC_SYS_TOOL_CALL, nc_text(name), nc_bytes(arguments.ptr, arguments.len));
    if (status >= 0) status = nc_sys(NC_SYS_POLL, 0, -1, NC_WAKE_REPLY);
    if (status < 0) errno = (int)-status, nc_die_errno("%s", name);
    return print_reply(name);
}

static int tool_main(nc_args *args) {
    char **words = args->argv + 1;
    if (!words[0]) nc_die_usage("missing the name of a tool");
    if (nc_equal(words[0], "--list") || nc_equal(words[0], "-l")) return list_tools(words + 1);
    if (nc_equal(words[0], "--help") && words[1]) return describe_tool(words[1]);
    nc_serve_help(words[0]);
    if (nc_starts_with(words[0], "-")) nc_die_usage("unrecognized option %s", nc_quote(words[0]));
    return call_tool(words[0], words + 1);
}

NC_COMMAND("tool", tool_main, NULL,
           "NAME [--ARGUMENT VALUE]... [--json OBJECT]\n"
           "  or:  tool --list [QUERY]\n"
           "  or:  tool --help NAME\n"
           "Call a granted tool and print its result as JSON.\n\n"
           "The tool's schema gives each VALUE its type. Repeat an option to make a list, write\n"
           "--a.b VALUE to reach inside an object, and --FLAG or --no-FLAG for a boolean.\n"
           "With --json -, the OBJECT is read from standard input.\n\n"
           "Exit status: 0 if the call succeeded, 1 if it was refused or failed, 2 for bad usage.\n",
           .failure = 2, .version = "tool (Nacre)");
