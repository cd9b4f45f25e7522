/* tool: call a granted tool from the shell. It has no authority of its own: every call passes the gate. */
#include "tool/tool.h"

static bool has_words(const char *text, char **queries) {
    for (; *queries; queries++) {
        char *rest = nc_duplicate(*queries, strlen(*queries));
        for (const char *word; (word = strsep(&rest, " \t*"));)
            if (!strcasestr(text, word)) return false;
    }
    return true;
}

static int list_tools(char **queries) {
    const nc_json *tools = nc_tool_query(NC_QUERY_ALL, "");
    for (uint32_t i = 0; tools && i < tools->array.count; i++) {
        const nc_json *tool = &tools->array.items[i];
        const char *name = nc_tool_text(tool, "name"), *description = nc_tool_text(tool, "description");
        if (!has_words(nc_format("%s %s", name, description), queries)) continue;
        nc_printf("%s%s%.*s\n", name, *description ? "\t" : "", (int)strcspn(description, "\n"), description);
    }
    return 0;
}

static int describe_tool(const char *name) {
    const nc_json *tool = nc_tool_query(NC_QUERY_ONE, name);
    if (!tool) return !nc_fail("%s: unknown_tool: `tool --list` shows the tools that there are", name);
    nc_printf("Usage: tool %s", name);
    const nc_json *properties = nc_json_get(nc_json_get(tool, "input_schema"), "properties");
    for (uint32_t i = 0; properties && properties->type == NC_JSON_OBJECT && i < properties->object.count; i++)
        nc_printf(" [--%.*s VALUE]", NC_FMT(properties->object.members[i].key));
    nc_printf("\n   or: tool %s --json OBJECT\n\n%s", name, nc_tool_text(tool, "declaration"));
    return 0;
}

static int call_tool(const char *name, char **words) {
    const nc_json *tool = nc_tool_query(NC_QUERY_ONE, name), *schema = nc_json_get(tool, "input_schema");
    nc_shape shape = {schema, schema};
    if (words[0] && nc_equal(words[0], "--help") && !nc_shape_property(shape, NC_LIT("help")).at)
        return describe_tool(name);
    /* An unknown tool goes to the gate too, which records the attempt and suggests a name. */
    nacre_str arguments = tool ? nc_tool_arguments(shape, words) : NC_LIT("{}");
    nacre_str reply;
    nc_tool_code code = nc_tool_call(&reply, name, arguments);
    if (code != NC_TOOL_OK) return !nc_fail("%s: %s: %s", name, nc_tool_code_name(code), reply.ptr);
    nc_put(reply.ptr, reply.len);
    if (!reply.len || reply.ptr[reply.len - 1] != '\n') nc_putc('\n');
    return 0;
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
