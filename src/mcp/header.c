#include "mcp/header.h"

#include <strings.h>

#include "base/base64.h"
#include "mcp/rpc.h"

#define OPENING "=?base64?"
#define CLOSING "?="
#define MARK "x-mcp-header"

static bool is_plain(nacre_str value) {
    for (size_t i = 0; i < value.len; i++) {
        unsigned char byte = (unsigned char)value.ptr[i];
        if (byte < ' ' || byte > '~' || (byte == ' ' && (i == 0 || i + 1 == value.len))) return false;
    }
    return !nc_str_starts(value, NC_LIT(OPENING)) || !nc_str_is(nc_str_from(value, value.len - 2), CLOSING);
}

static void add_encoded(nc_buf *out, nacre_str value) {
    nc_buf_adds(out, OPENING);
    nc_base64_encode(out, value);
    nc_buf_adds(out, CLOSING);
}

void nc_mcp_header_encode(nc_buf *out, nacre_str value) { (is_plain(value) ? nc_buf_add : add_encoded)(out, value); }

bool nc_mcp_header_says(nacre_str header, nacre_str value) {
    if (!header.ptr) return false;
    if (is_plain(value) && nc_str_eq(header, value)) return true;
    nc_buf encoded = nc_buf_make(NULL, header.len);
    add_encoded(&encoded, value);
    bool is_same = encoded.status == NACRE_OK && nc_str_eq(nc_buf_str(&encoded), header);
    nc_buf_dispose(&encoded);
    return is_same;
}

bool nc_mcp_header_is_name(nacre_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] <= ' ' || text.ptr[i] > '~' || strchr("\"(),/:;<=>?@[\\]{}", text.ptr[i])) return false;
    return text.len > 0;
}

typedef struct {
    nacre_str names[NC_MCP_MOST_MIRRORS];
    size_t count;
} marks;

static const char *check_mark(marks *seen, const nc_json *schema, bool is_reachable) {
    nacre_str name = nc_rpc_text(schema, MARK), type = nc_rpc_text(schema, "type");
    if (!is_reachable) return MARK " is on something else than a plain property";
    if (!nc_mcp_header_is_name(name)) return MARK " is not the name of a header";
    if (!nc_str_is(type, "string") && !nc_str_is(type, "integer") && !nc_str_is(type, "boolean"))
        return MARK " is on a property that is not a string, an integer or a boolean";
    for (size_t i = 0; i < seen->count; i++)
        if (seen->names[i].len == name.len && strncasecmp(seen->names[i].ptr, name.ptr, name.len) == 0)
            return MARK " names one header twice";
    if (seen->count == NC_MCP_MOST_MIRRORS) return MARK " names too many headers";
    seen->names[seen->count++] = name;
    return NULL;
}

static bool is_data(nacre_str key) {
    return nc_str_is(key, "default") || nc_str_is(key, "const") || nc_str_is(key, "enum") || nc_str_is(key, "examples");
}

/* `is_reachable`: only `properties` lead here. */
static const char *check_schema(marks *seen, const nc_json *schema, bool is_root, bool is_reachable) {
    const char *problem = nc_json_get(schema, MARK) ? check_mark(seen, schema, is_reachable && !is_root) : NULL;
    for (uint32_t i = 0; !problem && schema->type == NC_JSON_ARRAY && i < schema->array.count; i++)
        problem = check_schema(seen, &schema->array.items[i], false, false);
    for (uint32_t i = 0; !problem && schema->type == NC_JSON_OBJECT && i < schema->object.count; i++) {
        const nc_json_member *member = &schema->object.members[i];
        bool has_properties = nc_str_is(member->key, "properties") && member->value.type == NC_JSON_OBJECT;
        if (!has_properties && !is_data(member->key)) problem = check_schema(seen, &member->value, false, false);
        for (uint32_t k = 0; !problem && has_properties && k < member->value.object.count; k++)
            problem = check_schema(seen, &member->value.object.members[k].value, false, is_reachable);
    }
    return problem;
}

const char *nc_mcp_check_mirrors(bool *has_any, const nc_json *schema) {
    marks seen = {0};
    const char *problem = schema ? check_schema(&seen, schema, true, true) : NULL;
    *has_any = seen.count > 0;
    return problem;
}

static bool make_header(nc_http_header *out, nc_arena *arena, nacre_str name, const nc_json *value) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&text, "Mcp-Param-");
    nc_buf_add(&text, name);
    size_t len = text.len;
    if (value->type == NC_JSON_STRING)
        nc_mcp_header_encode(&text, value->text);
    else
        nc_json_write(&text, value, NULL);
    nacre_str kept = text.status == NACRE_OK ? nc_arena_copy(arena, nc_buf_str(&text)) : (nacre_str){0};
    if (kept.ptr) *out = (nc_http_header){{kept.ptr, len}, nc_str_from(kept, len)};
    nc_buf_dispose(&text);
    return kept.ptr != NULL;
}

bool nc_mcp_mirror(nc_http_header out[NC_MCP_MOST_MIRRORS], size_t *count, nc_arena *arena, const nc_json *schema,
                   const nc_json *arguments) {
    const nc_json *properties = nc_rpc_member(schema, "properties", NC_JSON_OBJECT);
    for (uint32_t i = 0; properties && i < properties->object.count; i++) {
        const nc_json_member *property = &properties->object.members[i];
        const nc_json *value = nc_json_find(arguments, property->key);
        nacre_str name = nc_rpc_text(&property->value, MARK);
        if (!value || value->type == NC_JSON_NULL || value->type == NC_JSON_ARRAY) continue;
        bool ok = value->type == NC_JSON_OBJECT ? nc_mcp_mirror(out, count, arena, &property->value, value)
                                                : !name.ptr || make_header(&out[(*count)++], arena, name, value);
        if (!ok) return false;
    }
    return true;
}
