#include "gate/gate.h"

#include "base/utf8.h"

typedef struct {
    nacre_str pattern;
    int64_t calls_left;
} grant;

struct nc_gate {
    nc_arena arena;
    nc_tool **tools; /* in name order */
    grant *grants;
    size_t tool_count, tool_capacity, grant_count, grant_capacity;
};

nc_gate *nc_gate_new(void) { return nc_alloc(NULL, sizeof(nc_gate)); }

void nc_gate_free(nc_gate *gate) {
    if (!gate) return;
    nc_arena_dispose(&gate->arena);
    nc_free(NULL, gate->tools);
    nc_free(NULL, gate->grants);
    nc_free(NULL, gate);
}

static nacre_status add_grant(nc_gate *gate, nacre_str pattern, int64_t calls, nacre_error *err) {
    if (nc_str_has(pattern, '*') && !nc_str_is(pattern, "**"))
        return nc_fail(err, NACRE_ECONFIG, "the only pattern so far is **");
    pattern = nc_arena_copy(&gate->arena, pattern);
    if (!pattern.ptr || !nc_reserve(NULL, &gate->grants, &gate->grant_capacity, gate->grant_count + 1, sizeof(grant)))
        return nc_out_of_memory(err);
    gate->grants[gate->grant_count++] = (grant){pattern, calls};
    return NACRE_OK;
}

nacre_status nc_gate_allow(nc_gate *gate, nacre_str pattern, nacre_error *err) {
    return add_grant(gate, pattern, NACRE_UNLIMITED, err);
}

nacre_status nc_gate_load(nc_gate *gate, const nc_document *policy, const nc_json *grants, nacre_error *err) {
    static const char *const keys[] = {"tool", "max_calls"};
    nacre_status status = nc_document_expect(policy, grants, NC_JSON_ARRAY, err);
    for (uint32_t i = 0; status == NACRE_OK && i < grants->array.count; i++) {
        const nc_json *item = &grants->array.items[i], *tool = nc_json_get(item, "tool"),
                      *most = nc_json_get(item, "max_calls");
        int64_t calls = NACRE_UNLIMITED;
        status = nc_document_keys(policy, item, keys, NC_COUNT(keys), err);
        if (status == NACRE_OK && !tool) status = nc_document_fail(policy, item, err, "a grant needs a \"tool\"");
        if (status == NACRE_OK) status = nc_document_expect(policy, tool, NC_JSON_STRING, err);
        if (status == NACRE_OK && most) status = nc_document_count(&calls, policy, most, err);
        if (status == NACRE_OK) status = add_grant(gate, tool->text, calls, err);
    }
    return status;
}

nacre_status nc_gate_add_tool(nc_gate *gate, const nacre_tool *tool, nacre_error *err) {
    if (tool->input_schema.len) return nc_fail(err, NACRE_ECONFIG, "schemas are not checked yet");
    nc_tool *copy = nc_arena_alloc(&gate->arena, 1, sizeof *copy);
    if (!copy || !nc_reserve(NULL, &gate->tools, &gate->tool_capacity, gate->tool_count + 1, sizeof copy))
        return nc_out_of_memory(err);
    *copy = (nc_tool){nc_arena_copy(&gate->arena, tool->name), nc_arena_copy(&gate->arena, tool->description),
                      tool->handler, tool->user};
    if (!copy->name.ptr || !copy->description.ptr) return nc_out_of_memory(err);
    size_t at = gate->tool_count++;
    for (; at > 0 && nc_str_cmp(gate->tools[at - 1]->name, copy->name) > 0; at--) gate->tools[at] = gate->tools[at - 1];
    gate->tools[at] = copy;
    return NACRE_OK;
}

static bool names(const grant *rule, const nc_tool *tool) {
    return nc_str_is(rule->pattern, "**") || nc_str_eq(rule->pattern, tool->name);
}

const nc_tool *nc_gate_next_granted(nc_gate *gate, size_t *cursor) {
    while (*cursor < gate->tool_count) {
        const nc_tool *tool = gate->tools[(*cursor)++];
        for (size_t i = 0; i < gate->grant_count; i++)
            if (names(&gate->grants[i], tool)) return tool;
    }
    return NULL;
}

const nc_tool *nc_gate_find_granted(nc_gate *gate, nacre_str name) {
    size_t cursor = 0;
    const nc_tool *tool;
    while ((tool = nc_gate_next_granted(gate, &cursor)) != NULL && !nc_str_eq(tool->name, name)) continue;
    return tool;
}

void nc_tool_write_declaration(nc_buf *out, const nc_tool *tool) {
    nc_buf_addf(out, "declare function %s(args?: object): Promise<unknown>;", tool->name.ptr);
}

void nc_tool_write_json(nc_buf *out, const nc_tool *tool) {
    nc_buf_adds(out, "{\"name\":");
    nc_json_write_string(out, tool->name);
    nc_buf_adds(out, ",\"description\":");
    nc_json_write_string(out, tool->description);
    nc_buf_adds(out, "}");
}

static nacre_status refuse(nc_decision *out, nc_tool_code code, const char *why) {
    out->code = code;
    nc_buf_adds(&out->text, why);
    return out->text.status;
}

static nacre_status decide(nc_decision *out, nc_gate *gate, const nc_request *request, nc_arena *scratch) {
    if (!out->tool) return refuse(out, NC_TOOL_UNKNOWN, "there is no such tool");
    nc_json args;
    nc_json_reader reader = {.arena = scratch, .meter = request->meter};
    nacre_status status = nc_json_parse(&args, &reader, request->args);
    if (status != NACRE_OK)
        return status == NACRE_EINVAL ? refuse(out, NC_TOOL_INVALID_ARGUMENTS, reader.problem) : status;
    if (args.type != NC_JSON_OBJECT) return refuse(out, NC_TOOL_INVALID_ARGUMENTS, "the arguments must be one object");
    for (size_t i = 0; i < gate->grant_count; i++) {
        if (!names(&gate->grants[i], out->tool) || gate->grants[i].calls_left == 0) continue;
        nc_json_write(&out->text, &args, request->meter);
        if (out->text.status != NACRE_OK) return out->text.status;
        gate->grants[i].calls_left -= request->charge;
        out->grant = (int64_t)i;
        out->code = NC_TOOL_OK;
        return NACRE_OK;
    }
    return refuse(out, NC_TOOL_BUDGET, "max_calls is used up");
}

nacre_status nc_gate_decide(nc_decision *out, nc_gate *gate, const nc_request *request) {
    *out = (nc_decision){NC_TOOL_DENIED, nc_gate_find_granted(gate, request->tool), -1,
                         nc_buf_make(request->heap, SIZE_MAX)};
    nc_arena scratch = nc_arena_make(request->heap);
    nacre_status status = decide(out, gate, request, &scratch);
    nc_arena_dispose(&scratch);
    return status;
}
