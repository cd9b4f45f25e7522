#include "tool/call.h"

const nc_json *nc_tool_parse(nacre_str text, const char **problem) {
    static nc_arena arena;
    nc_json *value = nc_allocate(1, sizeof *value);
    nc_json_reader reader = {.arena = &arena, .problem = "memory exhausted"};
    if (nc_json_parse(value, &reader, text) == NACRE_OK) return value;
    if (problem) *problem = nc_format("%s at byte %zu", reader.problem, reader.problem_offset);
    free(value);
    return NULL;
}

const char *nc_tool_text(const nc_json *object, const char *key) {
    const nc_json *found = nc_json_get(object, key);
    return found && found->type == NC_JSON_STRING ? nc_duplicate(found->text.ptr, found->text.len) : "";
}

const nc_json *nc_tool_query(int what, const char *name) {
    size_t size;
    const char *text = nc_sys_fetch(&size, NC_SYS_TOOL_QUERY, (int64_t[]){what, nc_text(name)}, 2);
    if (!text && errno != ENOENT) nc_die_errno("cannot read the list of tools");
    return text ? nc_tool_parse((nacre_str){text, size}, NULL) : NULL;
}

static size_t checked(int64_t result, const char *name) {
    if (result >= 0) return (size_t)result;
    errno = (int)-result;
    nc_die_errno("%s", name);
}

nc_tool_code nc_tool_call(nacre_str *reply, const char *name, nacre_str arguments) {
    checked(nc_sys(NC_SYS_TOOL_CALL, nc_text(name), nc_bytes(arguments.ptr, arguments.len)), name);
    checked(nc_sys(NC_SYS_POLL, 0, -1, NC_WAKE_REPLY), name);
    nc_reply_head head = {0};
    nc_buffer text = {0};
    do {
        size_t room = head.size ? head.size - text.len : 1024;
        int64_t into = nc_bytes(nc_buffer_reserve(&text, room), room);
        text.len += checked(nc_sys(NC_SYS_TOOL_REPLY, nc_bytes(&head, sizeof head), into), name);
    } while (text.len < head.size);
    *reply = (nacre_str){nc_buffer_string(&text), text.len};
    return head.code;
}
