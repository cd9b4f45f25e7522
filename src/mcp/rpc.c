#include "mcp/rpc.h"

#include "base/clock.h"

enum { KEPT_LINE_CAPACITY = 1 << 16 };

const nc_json *nc_rpc_member(const nc_json *object, const char *key, nc_json_type type) {
    const nc_json *value = nc_json_get(object, key);
    return value && value->type == type ? value : NULL;
}

nacre_str nc_rpc_text(const nc_json *object, const char *key) {
    const nc_json *value = nc_rpc_member(object, key, NC_JSON_STRING);
    return !value ? (nacre_str){0} : value->text.len ? value->text : NC_LIT("");
}

static int64_t read_digits(nacre_str text) {
    int64_t value = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] < '0' || text.ptr[i] > '9') return -1;
        value = nc_add_capped(nc_scale_capped(value, 10), text.ptr[i] - '0');
    }
    return value;
}

int64_t nc_rpc_count(const nc_json *value) {
    return value && value->type == NC_JSON_NUMBER ? read_digits(value->text) : -1;
}

int64_t nc_rpc_code(const nc_json *error) {
    const nc_json *code = nc_rpc_member(error, "code", NC_JSON_NUMBER);
    int64_t size = code && *code->text.ptr == '-' ? read_digits(nc_str_from(code->text, 1)) : 0;
    return size > 0 ? -size : 0;
}

uint64_t nc_mcp_hash(nacre_str text) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325); /* FNV-1a */
    for (size_t i = 0; i < text.len; i++) hash = (hash ^ (unsigned char)text.ptr[i]) * UINT64_C(0x100000001B3);
    return hash;
}

const char *nc_mcp_legacy_version(nacre_str name) {
    static const char *const versions[] = {NC_MCP_LEGACY, "2025-06-18", "2025-03-26", "2024-11-05"};
    for (size_t i = 0; i < NC_COUNT(versions); i++)
        if (nc_str_is(name, versions[i])) return versions[i];
    return NULL;
}

static bool is_id(const nc_json *value) {
    if (value->type == NC_JSON_STRING) return true;
    return value->type == NC_JSON_NUMBER && !nc_str_has(value->text, '.');
}

static bool token_is(const nc_rpc_skimmer *skimmer, const char *text) {
    return nc_str_is((nacre_str){skimmer->token, skimmer->token_len}, text);
}

static void end_key(nc_rpc_skimmer *skimmer) {
    skimmer->in_id = token_is(skimmer, "\"id\"");
    skimmer->has_method |= token_is(skimmer, "\"method\"");
    skimmer->has_answer |= token_is(skimmer, "\"result\"") || token_is(skimmer, "\"error\"");
    skimmer->token_len = 0;
}

static void end_value(nc_rpc_skimmer *skimmer) {
    nacre_str token = {skimmer->token, skimmer->token_len};
    nc_arena arena = nc_arena_make(NULL);
    nc_json value;
    if (skimmer->in_id && token.len <= NC_RPC_ID_MAX &&
        nc_json_parse(&value, &(nc_json_reader){&arena}, token) == NACRE_OK && is_id(&value))
        memcpy(skimmer->id, token.ptr, skimmer->id_len = token.len);
    nc_arena_dispose(&arena);
    skimmer->in_id = false;
    skimmer->token_len = 0;
}

/* Returns false if the byte is part of a key or a value. */
static bool skim_punctuation(nc_rpc_skimmer *skimmer, char byte) {
    bool closes = byte == '}' || byte == ']';
    if (skimmer->depth == 1 && byte == ':')
        end_key(skimmer);
    else if (skimmer->depth == 1 && (byte == ',' || closes))
        end_value(skimmer);
    if (byte == '{' || byte == '[') skimmer->depth++;
    if (closes && skimmer->depth) skimmer->depth--;
    return closes || byte == '{' || byte == '[' || byte == ':' || byte == ',' || (unsigned char)byte <= ' ';
}

void nc_rpc_skim(nc_rpc_skimmer *skimmer, nacre_str text) {
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        if (!skimmer->in_string && skim_punctuation(skimmer, byte)) continue;
        if (byte == '"' && !skimmer->is_escaped) skimmer->in_string = !skimmer->in_string;
        skimmer->is_escaped = skimmer->in_string && byte == '\\' && !skimmer->is_escaped;
        if (skimmer->depth == 1 && skimmer->token_len < sizeof skimmer->token)
            skimmer->token[skimmer->token_len++] = byte;
    }
}

static void salvage(nc_rpc_message *out, nacre_str text) {
    nc_rpc_skimmer skimmer = {0};
    nc_rpc_skim(&skimmer, text);
    out->id = nc_arena_copy(&out->arena, (nacre_str){skimmer.id, skimmer.id_len});
    if (!out->id.ptr) out->id.len = 0;
    out->kind = skimmer.has_answer && !skimmer.has_method ? NC_RPC_RESPONSE : NC_RPC_REQUEST;
}

static void read_id(nc_rpc_message *out, const nc_json *id) {
    nc_buf text = nc_buf_make(NULL, NC_RPC_ID_MAX);
    nc_json_write(&text, id, NULL);
    nacre_str copy = text.status == NACRE_OK ? nc_arena_copy(&out->arena, nc_buf_str(&text)) : (nacre_str){0};
    if (copy.ptr) out->id = copy;
    nc_buf_dispose(&text);
}

/* Returns what is wrong, or NULL. */
static const char *read_envelope(nc_rpc_message *out, const nc_json *root) {
    if (root->type != NC_JSON_OBJECT) return "a message is one JSON object; batches are not supported";
    const nc_json *id = nc_json_get(root, "id"), *method = nc_json_get(root, "method");
    if (id && is_id(id)) read_id(out, id);
    out->method = nc_rpc_text(root, "method");
    out->params = nc_rpc_member(root, "params", NC_JSON_OBJECT);
    out->result = nc_rpc_member(root, "result", NC_JSON_OBJECT);
    out->error = nc_rpc_member(root, "error", NC_JSON_OBJECT);
    if (!method && (nc_json_get(root, "result") || nc_json_get(root, "error"))) out->kind = NC_RPC_RESPONSE;
    if (!nc_str_is(nc_rpc_text(root, "jsonrpc"), "2.0")) return "\"jsonrpc\" must be \"2.0\"";
    if (out->kind == NC_RPC_RESPONSE)
        return !out->result == !out->error ? "a response has one object, \"result\" or \"error\"" : NULL;
    if (!out->method.ptr) return "\"method\" must be a string";
    if (id && !out->id.len) return "\"id\" must be an integer or a short string";
    const nc_json *params = nc_json_get(root, "params");
    if (params && params->type != NC_JSON_NULL && !out->params) return "\"params\" must be an object";
    if (!id) out->kind = NC_RPC_NOTIFICATION;
    return NULL;
}

int nc_rpc_parse(nc_rpc_message *out, nacre_str text, nacre_error *why) {
    *out = (nc_rpc_message){nc_arena_make(NULL)};
    nacre_str copy = nc_arena_copy(&out->arena, text);
    nc_json_reader reader = {&out->arena};
    nc_json root;
    nacre_status status = copy.ptr ? nc_json_parse(&root, &reader, copy) : NACRE_ENOMEM;
    if (status != NACRE_OK) salvage(out, text);
    if (status == NACRE_EINVAL)
        return nc_fail(why, NC_RPC_PARSE_ERROR, "not JSON that can be read: %s, at byte %zu", reader.problem,
                       reader.problem_offset);
    if (status != NACRE_OK) return nc_fail(why, NC_RPC_INTERNAL_ERROR, "out of memory");
    const char *problem = read_envelope(out, &root);
    return problem ? nc_fail(why, NC_RPC_INVALID_REQUEST, "%s", problem) : 0;
}

void nc_rpc_begin_error(nc_buf *out, nacre_str id, int code, const char *message) {
    nc_buf_adds(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    nc_buf_add(out, id.len ? id : NC_LIT("null"));
    nc_buf_addf(out, ",\"error\":{\"code\":%d,\"message\":", code);
    nc_json_write_string(out, nacre_cstr(message));
}

static void add_to_line(nc_rpc_lines *lines, nacre_str part) {
    if (lines->line.status == NACRE_OK) {
        size_t before = lines->line.len;
        nc_buf_add(&lines->line, part);
        if (lines->line.status == NACRE_OK) return;
        nc_rpc_skim(&lines->skimmer, (nacre_str){lines->line.ptr, before});
    }
    nc_rpc_skim(&lines->skimmer, part);
}

static void start_line(nc_rpc_lines *lines) {
    if (lines->line.status != NACRE_OK) lines->skimmer = (nc_rpc_skimmer){0};
    if (lines->line.status != NACRE_OK || lines->line.capacity > KEPT_LINE_CAPACITY) nc_buf_dispose(&lines->line);
    nc_buf_truncate(&lines->line, 0);
    lines->is_complete = false;
}

bool nc_rpc_next_line(nc_rpc_lines *lines, nacre_str *rest) {
    for (nacre_str part; rest->len && nc_str_split(&part, rest, '\n');) {
        if (lines->is_complete) start_line(lines);
        add_to_line(lines, part);
        lines->is_complete = rest->ptr != NULL;
        nacre_str line = nc_buf_str(&lines->line);
        if (lines->is_complete && (lines->line.status != NACRE_OK || strspn(line.ptr, " \t\r") < line.len)) return true;
    }
    return false;
}
