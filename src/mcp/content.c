/* From a result's envelope to its data. */
#include "base/base64.h"
#include "mcp/client.h"

static void add_text(nc_buf *out, nacre_str text) {
    nc_arena arena = nc_arena_make(NULL);
    nc_json value;
    if (nc_json_parse(&value, &(nc_json_reader){&arena}, text) == NACRE_OK)
        nc_json_write(out, &value, NULL);
    else
        nc_json_write_string(out, text);
    nc_arena_dispose(&arena);
}

/* Servers' base64 may be wrapped, unpadded or in the alphabet of URLs. */
static bool add_bytes(nc_buf *out, nacre_str encoded) {
    nc_buf_adds(out, "{\"$bytes\":\"");
    size_t start = out->len;
    for (size_t i = 0; i < encoded.len; i++) {
        char c = encoded.ptr[i];
        if (c != '\n' && c != '\r') nc_buf_addc(out, c == '-' ? '+' : c == '_' ? '/' : c);
    }
    nc_buf_add(out, (nacre_str){"===", (start - out->len) % 4});
    bool is_sound = encoded.ptr && nc_base64_is_canonical(nc_str_from(nc_buf_str(out), start));
    nc_buf_adds(out, "\"}");
    return is_sound;
}

static bool add_block(nc_buf *out, const nc_json *block) {
    nacre_str type = nc_rpc_text(block, "type");
    const nc_json *holder = nc_str_is(type, "resource") ? nc_json_get(block, "resource") : block;
    if (nc_str_is(type, "image") || nc_str_is(type, "audio")) return add_bytes(out, nc_rpc_text(block, "data"));
    if (holder == block && !nc_str_is(type, "text")) {
        nc_json_write(out, block, NULL);
        return type.ptr != NULL;
    }
    nacre_str text = nc_rpc_text(holder, "text");
    if (text.ptr) add_text(out, text);
    return text.ptr || add_bytes(out, nc_rpc_text(holder, "blob"));
}

static bool add_blocks(nc_buf *out, const nc_json *blocks) {
    uint32_t count = blocks->array.count;
    if (count == 0) nc_buf_adds(out, "null");
    for (uint32_t i = 0; i < count; i++) {
        if (count > 1) nc_buf_addc(out, i ? ',' : '[');
        if (!add_block(out, &blocks->array.items[i])) return false;
    }
    if (count > 1) nc_buf_addc(out, ']');
    return true;
}

static void add_complaint(nc_buf *out, const nc_json *blocks, const nc_json *structured) {
    for (uint32_t i = 0; blocks && i < blocks->array.count; i++) {
        nacre_str text = nc_rpc_text(&blocks->array.items[i], "text");
        if (out->len && text.len) nc_buf_addc(out, '\n');
        nc_buf_add(out, text);
    }
    if (!out->len && structured) nc_json_write(out, structured, NULL);
    if (!out->len) nc_buf_adds(out, "the tool failed, and did not say why");
}

void nc_mcp_answer_call(nacre_call *call, const nc_json *result) {
    const nc_json *blocks = nc_rpc_member(result, "content", NC_JSON_ARRAY);
    const nc_json *structured = nc_json_get(result, "structuredContent");
    if (structured && structured->type == NC_JSON_NULL && blocks) structured = NULL;
    bool has_failed = nc_rpc_member(result, "isError", NC_JSON_TRUE);
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    if (has_failed) {
        add_complaint(&out, blocks, structured);
    } else if (structured) {
        nc_json_write(&out, structured, NULL);
    } else if ((has_failed = !blocks || !add_blocks(&out, blocks))) {
        nc_buf_dispose(&out);
        nc_buf_addf(&out, "%s ran, but the content of its result is malformed", nacre_call_tool(call).ptr);
    }
    if (out.status != NACRE_OK)
        nacre_call_fail(call, NC_LIT("the tool ran, but there is no memory for its result"));
    else
        (has_failed ? nacre_call_fail : nacre_call_return)(call, nc_buf_str(&out));
    nc_buf_dispose(&out);
}
