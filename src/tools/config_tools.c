/* The "tools" section of a configuration. The core judges names and schemas, when a sandbox is given them. */
#include "tools/command.h"
#include "tools/host.h"

static nacre_status expect_c_string(const nacre_host *host, const nc_json *value, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, value, NC_JSON_STRING, err);
    if (status != NACRE_OK || !nc_str_has(value->text, 0)) return status;
    return nc_document_fail(&host->config, value, err, "a program cannot be given NUL; remove it");
}

static nacre_status load_argv(nc_host_tool *tool, nacre_error *err) {
    nacre_host *host = tool->host;
    const nc_json *command = nc_json_get(tool->source, "command");
    if (!command) return nc_document_fail(&host->config, tool->source, err, "add \"command\": [PROGRAM, ARGUMENT...]");
    if (command->type != NC_JSON_ARRAY || command->array.count == 0)
        return nc_document_fail(&host->config, command, err,
                                "expected a list of the program and each argument, like [\"python3\", \"tool.py\"]");
    const char **argv = nc_arena_alloc(&host->arena, command->array.count + 1, sizeof *argv);
    if (!argv) return nc_out_of_memory(err);
    for (uint32_t i = 0; i < command->array.count; i++) {
        nacre_status status = expect_c_string(host, &command->array.items[i], err);
        if (status != NACRE_OK) return status;
        if ((argv[i] = nc_arena_copy(&host->arena, command->array.items[i].text).ptr) == NULL)
            return nc_out_of_memory(err);
    }
    tool->program.argv = argv;
    return argv[0][0] ? NACRE_OK : nc_document_fail(&host->config, command, err, "the program's name is empty");
}

/* Written anew, because the file may have comments and trailing commas. */
static nacre_status load_schema(nacre_str *out, const nc_host_tool *tool, const char *key, nacre_error *err) {
    const nc_json *schema = nc_json_get(tool->source, key);
    if (!schema) return NACRE_OK;
    bool is_boolean = schema->type == NC_JSON_TRUE || schema->type == NC_JSON_FALSE;
    nacre_status status = is_boolean ? NACRE_OK : nc_document_expect(&tool->host->config, schema, NC_JSON_OBJECT, err);
    if (status != NACRE_OK) return status;
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_json_write(&text, schema, NULL);
    *out = nc_config_keep(tool->host, &text);
    return out->ptr ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status load_tool(nc_host_tool *tool, nacre_host *host, const nc_json_member *member, nacre_error *err) {
    static const char *const keys[] = {"command", "description", "input_schema", "output_schema", "env"};
    *tool = (nc_host_tool){
        host, &member->value, {sizeof(nacre_tool), member->key}, nc_command_call, {.folder = host->folder}};
    const nc_json *description = nc_json_get(tool->source, "description");
    nacre_status status = nc_document_keys(&host->config, tool->source, keys, NC_COUNT(keys), err);
    if (status == NACRE_OK && description) status = nc_document_expect(&host->config, description, NC_JSON_STRING, err);
    if (status == NACRE_OK && description) tool->definition.description = description->text;
    if (status == NACRE_OK) status = load_argv(tool, err);
    if (status == NACRE_OK) status = nc_config_env(&tool->program.env, host, nc_json_get(tool->source, "env"), err);
    if (status == NACRE_OK) status = load_schema(&tool->definition.input_schema, tool, "input_schema", err);
    if (status == NACRE_OK) status = load_schema(&tool->definition.output_schema, tool, "output_schema", err);
    return status;
}

nacre_status nc_config_load_tools(nacre_host *host, const nc_json *section, nacre_error *err) {
    nacre_status status = nc_document_expect(&host->config, section, NC_JSON_OBJECT, err);
    if (status != NACRE_OK || section->object.count == 0) return status;
    host->tools = nc_arena_alloc(&host->arena, section->object.count, sizeof *host->tools);
    if (!host->tools) return nc_out_of_memory(err);
    host->tool_count = section->object.count;
    for (size_t i = 0; status == NACRE_OK && i < host->tool_count; i++)
        status = load_tool(&host->tools[i], host, &section->object.members[i], err);
    return status;
}
