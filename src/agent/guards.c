/* Every tool asks first, unless it is one of the agent's harmless ones or the settings allow the call. */
#include "agent/box.h"
#include "agent/transcript.h"

nacre_status nc_granted_list(const nc_json **out, nc_arena *arena, nacre_sandbox *sandbox, nacre_error *err) {
    nacre_bytes json;
    nacre_status status = nacre_sandbox_tools(&json, sandbox, err);
    *out = nc_parse(arena, nc_keep_bytes(arena, &json));
    return status;
}

/* Gives the tools that a pattern matches. The gate stays the only judge of that. */
static nacre_status match_pattern(const nc_json **out, nc_arena *arena, nacre_sandbox *base, nacre_str pattern,
                                  nacre_error *err) {
    nacre_sandbox *judge;
    nacre_child_options options = {sizeof options, nc_format(arena, "{\"grants\":[{\"tool\":%T}]}", pattern)};
    nacre_status status = nacre_sandbox_child(&judge, base, &options, err);
    if (status == NACRE_OK) status = nc_granted_list(out, arena, judge, err);
    nacre_sandbox_free(judge);
    return status;
}

static bool has_tool(const nc_json *tools, nacre_str name) {
    NC_EACH (tool, tools)
        if (nc_str_eq(nc_text_at(tool, "name"), name)) return true;
    return false;
}

/* Gives the nameless last row if it is not the agent's. */
static const nc_agent_tool *own_tool(nacre_str name) {
    const nc_agent_tool *own = nc_agent_tools;
    while (own->name && !nc_str_is(name, own->name)) own++;
    return own;
}

bool nc_tool_reads_outside(nacre_str name) { return !own_tool(name)->name || own_tool(name)->reads_outside; }

static void write_guards(nc_buf *out, const nc_box *box, nc_arena *arena, nacre_str name, const nc_json *tools,
                         const nc_json *const *matched) {
    const nc_agent_tool *own = own_tool(name);
    const nc_json *allow = box->agent->settings.allow;
    nc_buf allowed = nc_new_text();
    bool is_free = own->caution == NC_NEVER_ASKS;
    for (uint32_t i = 0; i < allow->array.count; i++) {
        if (!has_tool(matched[i], name)) continue;
        const nc_json *where = nc_json_get(&allow->array.items[i], "where");
        is_free |= !where;
        if (where) nc_write(&allowed, "%s%J", allowed.len ? "," : "", where);
    }
    nacre_str wheres = nc_keep(arena, &allowed);
    if (is_free) return;
    nacre_str guard =
        nc_format(arena, "{\"tool\":%T,\"then\":\"ask\",\"optional\":true%t", name,
                  wheres.len ? nc_format(arena, ",\"where\":{\"not\":{\"any_of\":[%t]}}", wheres) : NC_LIT(""));
    if (own->caution == NC_ASKS || box->has_read_outside) {
        nc_write(out, "%s%t}", out->len ? "," : "", guard);
        return;
    }
    nc_write(out, "%s%t,\"after\":\"" NC_CHAT_MARKS "\"}", out->len ? "," : "", guard);
    NC_EACH (tool, tools)
        if (nc_tool_reads_outside(nc_text_at(tool, "name")))
            nc_write(out, "%s%t,\"after\":%T}", out->len ? "," : "", guard, nc_text_at(tool, "name"));
}

nacre_status nc_asking_policy(nacre_str *out, const nc_box *box, nc_arena *arena, nacre_sandbox *base,
                              nacre_error *err) {
    const nc_json *allow = box->agent->settings.allow, *tools = NULL;
    const nc_json **matched = (const nc_json **)nc_must(nc_arena_alloc(arena, allow->array.count + 1, sizeof *matched));
    nacre_status status = nc_granted_list(&tools, arena, base, err);
    for (uint32_t i = 0; status == NACRE_OK && i < allow->array.count; i++)
        status = match_pattern(&matched[i], arena, base, nc_text_at(&allow->array.items[i], "tool"), err);
    if (status != NACRE_OK) return status;
    nc_buf guards = nc_new_text(), grants = guards;
    /* By name, so that a tool which appears later, as when a saved run is resumed, is not let in unguarded. */
    NC_EACH (tool, tools) {
        nc_write(&grants, "%s{\"tool\":%T}", grants.len ? "," : "", nc_text_at(tool, "name"));
        write_guards(&guards, box, arena, nc_text_at(tool, "name"), tools, matched);
    }
    *out = nc_format(arena, "{\"grants\":[%t],\"guards\":[%t]}", nc_keep(arena, &grants), nc_keep(arena, &guards));
    return NACRE_OK;
}
