/* agent.json. */
#include "agent/agent.h"
#include "agent/schedule.h"

typedef struct {
    nc_arena *arena;
    const nc_document *document;
    nacre_error *err;
    nacre_status status; /* once it is set, nothing more is read */
} reader;

static const nc_json *take(reader *in, const nc_json *object, const char *key, nc_json_type type) {
    const nc_json *value = in->status ? NULL : nc_json_get(object, key);
    if (value) in->status = nc_document_expect(in->document, value, type, in->err);
    return in->status ? NULL : value;
}

static void expect_keys(reader *in, const nc_json *object, const char *const *keys, size_t count) {
    if (object && !in->status) in->status = nc_document_keys(in->document, object, keys, count, in->err);
}

static void refuse(reader *in, const nc_json *value, const char *why) {
    if (!in->status) in->status = nc_document_fail(in->document, value, in->err, "%s", why);
}

static nacre_str take_text(reader *in, const nc_json *object, const char *key, const char *usual) {
    const nc_json *value = take(in, object, key, NC_JSON_STRING);
    if (value && (!value->text.len || nc_str_has(value->text, 0))) refuse(in, value, "expected text that is not empty");
    return nc_copy(in->arena, value ? value->text : nacre_cstr(usual));
}

static nacre_str take_path(reader *in, const nc_json *object, const char *key) {
    nacre_str path = take_text(in, object, key, ""), folder = in->document->name;
    while (folder.len && folder.ptr[folder.len - 1] != '/') folder.len--;
    return !path.len || path.ptr[0] == '/' ? path : nc_format(in->arena, "%t%t", folder, path);
}

static int64_t take_count(reader *in, const nc_json *object, const char *key, int64_t usual) {
    const nc_json *value = take(in, object, key, NC_JSON_NUMBER);
    if (value) in->status = nc_document_count(&usual, in->document, value, in->err);
    return usual;
}

static bool take_switch(reader *in, const nc_json *object, const char *key) {
    const nc_json *value = take(in, object, key, NC_JSON_TRUE);
    return !value || value->type == NC_JSON_TRUE;
}

/* "TOOL" and "TOOL for HOST" stand for grants. */
static void write_allowance(nc_buf *out, reader *in, const nc_json *item) {
    static const char *const keys[] = {"tool", "where"};
    if (item->type != NC_JSON_STRING) {
        expect_keys(in, item, keys, NC_COUNT(keys));
        nc_write(out, "%J", item);
        return;
    }
    nacre_str rest = item->text, tool;
    nc_str_split(&tool, &rest, ' ');
    if (!rest.ptr)
        nc_write(out, "{\"tool\":%T}", tool);
    else if (nc_str_starts(rest, NC_LIT("for ")))
        nc_write(out, "{\"tool\":%T,\"where\":{\"url\":{\"host\":%T}}}", tool, nc_str_from(rest, 4));
    else
        refuse(in, item, "expected \"TOOL\", \"TOOL for HOST\" or {\"tool\": ..., \"where\": ...}");
}

static const nc_json *take_allowances(reader *in, const nc_json *list) {
    nc_buf all = nc_new_text();
    NC_EACH (item, list) {
        nc_buf grant = nc_new_text();
        write_allowance(&grant, in, item);
        nacre_str text = nc_keep(in->arena, &grant), policy = nc_format(in->arena, "{\"grants\":[%t]}", text);
        nacre_sandbox *judge = NULL;
        nacre_error problem;
        if (nacre_sandbox_new(&judge, &(nacre_options){sizeof(nacre_options), policy}, &problem))
            refuse(in, item, problem.message);
        nacre_sandbox_free(judge);
        nc_write(&all, "%s%t", all.len ? "," : "", text);
    }
    return nc_parse(in->arena, nc_format(in->arena, "[%t]", nc_keep(in->arena, &all)));
}

static int64_t take_seconds(reader *in, const nc_json *object, const char *key, const char *usual) {
    nacre_str text = take_text(in, object, key, usual);
    int64_t seconds = 0;
    nacre_error problem;
    if (text.len && nc_interval_parse(&seconds, text.ptr, &problem))
        refuse(in, nc_json_get(object, key), problem.message);
    return seconds;
}

static void take_limits(nc_settings *out, reader *in, const nc_json *limits) {
    static const char *const keys[] = {"model_calls", "reply_tokens", "turn_tokens", "turn_ms"};
    expect_keys(in, limits, keys, NC_COUNT(keys));
    out->model_calls = take_count(in, limits, "model_calls", 20);
    out->reply_tokens = take_count(in, limits, "reply_tokens", 8192);
    out->turn_tokens = take_count(in, limits, "turn_tokens", 1000000);
    out->turn_ms = take_count(in, limits, "turn_ms", 600000);
}

static void take_clean_up(nc_settings *out, reader *in, const nc_json *ages) {
    static const char *const keys[] = {"uploads", "scripts", "jobs"};
    expect_keys(in, ages, keys, NC_COUNT(keys));
    out->clean_up.uploads = take_seconds(in, ages, "uploads", "");
    out->clean_up.scripts = take_seconds(in, ages, "scripts", "");
    out->clean_up.jobs = take_seconds(in, ages, "jobs", "");
}

static void take_telegram(nc_settings *out, reader *in, const nc_json *telegram) {
    static const char *const keys[] = {"users", "url"};
    expect_keys(in, telegram, keys, NC_COUNT(keys));
    out->telegram_url = take_text(in, telegram, "url", "https://api.telegram.org");
    NC_EACH (user, out->users = take(in, telegram, "users", NC_JSON_ARRAY))
        if (user->type != NC_JSON_NUMBER) refuse(in, user, "expected a user's number; names can change hands");
}

static void take_transcriber(nc_settings *out, reader *in, const nc_json *root) {
    out->transcription_model = take_text(in, root, "transcription_model", "");
    out->transcription_url = take_text(in, root, "transcription_url", "");
    if (out->transcription_url.len && out->transcription_model.len)
        refuse(in, nc_json_get(root, "transcription_url"), "give either this or transcription_model");
}

static void take_connection(nc_settings *out, reader *in, const nc_json *root) {
    out->proxy = take_text(in, root, "proxy", "");
    if (out->proxy.len && !strstr(out->proxy.ptr, "://"))
        refuse(in, nc_json_get(root, "proxy"), "expected a URL, like \"http://proxy.example.com:3128\"");
    out->headers = take(in, root, "headers", NC_JSON_OBJECT);
    for (uint32_t i = 0; out->headers && i < out->headers->object.count; i++)
        if (out->headers->object.members[i].value.type != NC_JSON_STRING)
            refuse(in, &out->headers->object.members[i].value, "expected a string");
}

nacre_status nc_settings_load(nc_settings *out, nc_arena *arena, nacre_str path, nacre_str text, nacre_error *err) {
    static const char *const keys[] = {"version",
                                       "model",
                                       "timezone",
                                       "config",
                                       "allow",
                                       "limits",
                                       "heartbeat",
                                       "audit",
                                       "stream",
                                       "options",
                                       "tool_calls",
                                       "context_tokens",
                                       "telegram",
                                       "transcription_model",
                                       "proxy",
                                       "headers",
                                       "renew_after",
                                       "clean_up",
                                       "transcription_url"};
    reader in = {arena, &out->document, err, nc_document_parse(&out->document, arena, path, text, err)};
    const nc_json *root = &out->document.root;
    if (take_count(&in, root, "version", 1) != 1) refuse(&in, root, "this file is from a later version of Nacre");
    expect_keys(&in, root, keys, NC_COUNT(keys));
    out->model = take_text(&in, root, "model", "");
    take_transcriber(out, &in, root);
    out->config = take_path(&in, root, "config");
    out->audit = take_path(&in, root, "audit");
    out->allow = take_allowances(&in, take(&in, root, "allow", NC_JSON_ARRAY));
    out->options = take(&in, root, "options", NC_JSON_OBJECT);
    out->streams = take_switch(&in, root, "stream");
    out->has_tool_calls = take_switch(&in, root, "tool_calls");
    out->context_tokens = take_count(&in, root, "context_tokens", 0);
    take_connection(out, &in, root);
    take_limits(out, &in, take(&in, root, "limits", NC_JSON_OBJECT));
    take_telegram(out, &in, take(&in, root, "telegram", NC_JSON_OBJECT));
    take_clean_up(out, &in, take(&in, root, "clean_up", NC_JSON_OBJECT));
    nacre_error problem;
    out->zone = take_text(&in, root, "timezone", nc_zone_of_machine(arena).ptr);
    if (!in.status && nc_zone_check(out->zone, &problem)) refuse(&in, nc_json_get(root, "timezone"), problem.message);
    out->heartbeat_seconds = take_seconds(&in, root, "heartbeat", "");
    out->renewal_seconds = take_seconds(&in, root, "renew_after", "2m");
    return in.status;
}
