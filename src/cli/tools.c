/* nacre tools: what a script could call. */
#include "cli/cli.h"
#include "cli/granted.h"
#include "cli/options.h"
#include "cli/output.h"
#include "tools/host.h"

enum { WIDEST_NAME_COLUMN = 40 };

static const nc_usage usage = {
    "tools", NULL,
    "Usage: nacre tools [OPTION...] [NAME...]\n\n"
    "Lists the tools that are granted. Given names, describes those tools as a script's author sees them.\n"};

static void add_list(nc_buf *out, const nc_json *tools) {
    size_t width = 0;
    for (uint32_t i = 0; i < tools->array.count; i++)
        width = NC_MAX(width, NC_MIN(nc_member_text(&tools->array.items[i], "name").len, WIDEST_NAME_COLUMN));
    for (uint32_t i = 0; i < tools->array.count; i++) {
        nacre_str name = nc_member_text(&tools->array.items[i], "name"), summary = {0};
        nacre_str description = nc_member_text(&tools->array.items[i], "description");
        nc_str_split(&summary, &description, '\n');
        nc_add_escaped(out, name, false);
        if (summary.len) nc_buf_addf(out, "%*s  ", (int)(width - NC_MIN(width, name.len)), "");
        nc_add_escaped(out, summary, false);
        nc_buf_addc(out, '\n');
    }
}

static void add_declarations(nc_buf *out, const nc_json *tools) {
    for (uint32_t i = 0; i < tools->array.count; i++) {
        if (i) nc_buf_addc(out, '\n');
        nc_add_escaped(out, nc_member_text(&tools->array.items[i], "declaration"), true);
        if (out->len && out->ptr[out->len - 1] != '\n') nc_buf_addc(out, '\n');
    }
}

static nacre_status refuse_name(nc_arena *arena, const nc_json *tools, const char *name, nacre_error *err) {
    const char **names = nc_arena_alloc(arena, tools->array.count + 1, sizeof *names);
    if (!names) return nc_out_of_memory(err);
    for (uint32_t i = 0; i < tools->array.count; i++)
        if ((names[i] = nc_arena_copy(arena, nc_member_text(&tools->array.items[i], "name")).ptr) == NULL)
            return nc_out_of_memory(err);
    const char *likely = nc_closest_name(nacre_cstr(name), names, tools->array.count);
    if (likely) return nc_fail(err, NACRE_ENOTFOUND, "no tool \"%s\" is granted; did you mean \"%s\"?", name, likely);
    return nc_fail(err, NACRE_ENOTFOUND, "no tool \"%s\" is granted; with no name, this lists those that are", name);
}

/* Narrows the list to the names, in their order. */
static nacre_status choose(nc_json *tools, nc_arena *arena, char **names, nacre_error *err) {
    uint32_t count = 0;
    while (names[count]) count++;
    nc_json *chosen = nc_arena_alloc(arena, count, sizeof *chosen);
    if (!chosen) return nc_out_of_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = 0;
        while (at < tools->array.count && !nc_str_is(nc_member_text(&tools->array.items[at], "name"), names[i])) at++;
        if (at == tools->array.count) return refuse_name(arena, tools, names[i], err);
        chosen[i] = tools->array.items[at];
    }
    tools->array.items = chosen;
    tools->array.count = count;
    return NACRE_OK;
}

static int print_tools(const nc_options *options, const nc_json *tools) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    if (options->json) {
        nc_json_write(&text, tools, NULL);
        nc_buf_addc(&text, '\n');
    } else if (options->operands[0]) {
        add_declarations(&text, tools);
    } else if (tools->array.count) {
        add_list(&text, tools);
    } else if (options->host->server_count || options->host->tool_count > options->host->builtin_count) {
        nc_say("no tool is granted; add \"grants\" to the configuration, or use --allow PATTERN");
    } else {
        nc_say("no tool is defined; name a configuration that has \"tools\" with --config FILE");
    }
    return nc_output_finish(&text, 0);
}

static int list_tools(const nc_options *options, const void *context) {
    (void)context;
    nc_arena arena = nc_arena_make(NULL);
    nc_document tools;
    nacre_error err;
    nacre_status status = nc_granted_tools(&tools, &arena, options->sandbox, &err);
    if (status == NACRE_OK && options->operands[0]) status = choose(&tools.root, &arena, options->operands, &err);
    int exit_status = status == NACRE_OK ? print_tools(options, &tools.root) : nc_complain("%s", err.message);
    nc_arena_dispose(&arena);
    return exit_status;
}

int nc_tools_command(char **words) { return nc_options_run(&usage, words, list_tools, NULL); }
