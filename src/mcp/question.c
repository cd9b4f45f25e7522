/* An approval as an elicitation. The answer comes only from the protocol's own fields, never from a tool's arguments,
 * so the model cannot give it. */
#include "base/controls.h"
#include "base/utf8.h"
#include "mcp/request.h"

enum { LONGEST_CALL_SHOWN = 1 << 18 };

/* The form has a field, because a client may accept one that has none without showing it. */
#define FORM                                                                                              \
    "{\"type\":\"object\",\"properties\":{\"scope\":{\"type\":\"string\",\"title\":\"Allow\","            \
    "\"enum\":[\"once\",\"run\"],\"enumNames\":[\"This call only\",\"Every call of this tool until this " \
    "script ends\"],\"default\":\"once\"}}}"

bool nc_mcp_can_elicit(const nc_json *capabilities) {
    const nc_json *modes = nc_rpc_member(capabilities, "elicitation", NC_JSON_OBJECT);
    return modes && (nc_json_get(modes, "form") || !nc_json_get(modes, "url"));
}

static void add_visible(nc_buf *out, nacre_str text) {
    for (size_t len; text.len; text = nc_str_from(text, len)) {
        uint32_t c = 0;
        len = nc_utf8_decode(&c, text);
        if (len && !nc_is_control(c))
            nc_buf_add(out, (nacre_str){text.ptr, len});
        else
            nc_buf_addf(out, "\\u{%X}", c);
        len = NC_MAX(len, 1);
    }
}

bool nc_mcp_write_question(nc_buf *out, nacre_str tool, nacre_str args) {
    nc_buf text = nc_buf_make(NULL, LONGEST_CALL_SHOWN);
    nc_buf_adds(&text, "A script wants to call ");
    add_visible(&text, tool);
    nc_buf_adds(&text, " with these arguments. Allow it?\n\n");
    add_visible(&text, args);
    nc_buf_adds(out, "\"method\":\"elicitation/create\",\"params\":{\"mode\":\"form\",\"message\":");
    nc_json_write_string(out, nc_buf_str(&text));
    nc_buf_adds(out, ",\"requestedSchema\":" FORM "}");
    bool is_whole = text.status == NACRE_OK && out->status == NACRE_OK;
    nc_buf_dispose(&text);
    return is_whole;
}

nc_mcp_answer nc_mcp_read_answer(const nc_json *result) {
    nacre_str action = nc_rpc_text(result, "action");
    if (nc_str_is(action, "decline")) return NC_MCP_DECLINED;
    if (nc_str_is(action, "cancel")) return NC_MCP_DISMISSED;
    if (!nc_str_is(action, "accept")) return NC_MCP_UNREADABLE;
    const nc_json *content = nc_json_get(result, "content");
    nacre_str scope = nc_json_get(content, "scope") ? nc_rpc_text(content, "scope") : NC_LIT("once");
    if (nc_str_is(scope, "run")) return NC_MCP_ALLOWED_FOR_RUN;
    return nc_str_is(scope, "once") ? NC_MCP_ALLOWED_ONCE : NC_MCP_UNREADABLE;
}

void nc_mcp_decide(nacre_approval *approval, nc_mcp_answer answer) {
    static const char *const reasons[] = {
        [NC_MCP_DECLINED] = "the user declined",
        [NC_MCP_DISMISSED] = "the user dismissed the question",
        [NC_MCP_UNREADABLE] = "the MCP client gave no answer that could be read",
        [NC_MCP_TIMED_OUT] = "the user did not answer in time",
        [NC_MCP_HUNG_UP] = "the MCP client has gone",
        [NC_MCP_CANNOT_ASK] = "this MCP client does not support elicitation, so the user cannot be asked",
        [NC_MCP_TOO_LONG_TO_SHOW] = "its arguments are too long to show to the user",
        [NC_MCP_TOO_MANY_WAITING] = "too many runs are already waiting for the user",
        [NC_MCP_CANNOT_STORE] = "the run could not be stored while the user is asked",
    };
    nacre_decision decision = {sizeof decision, .reason = nacre_cstr(reasons[answer])};
    if (answer == NC_MCP_ALLOWED_ONCE) decision.verdict = NACRE_APPROVE;
    if (answer == NC_MCP_ALLOWED_FOR_RUN)
        decision = (nacre_decision){sizeof decision, NACRE_APPROVE, NACRE_THIS_RUN, NC_LIT("{}")};
    nacre_approval_answer(approval, &decision, NULL);
}
