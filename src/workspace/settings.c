/* A workspace's settings, from JSON. */
#include <inttypes.h>

#include "base/document.h"
#include "workspace/workspace.h"

enum { DEFAULT_LEASE_MS = 15000, SHORTEST_LEASE_MS = 100, LONGEST_LEASE_MS = 3600000, MOST_KEPT = 10000 };

typedef struct {
    nc_document document;
    nc_arena *arena;
    nacre_status status;
    nacre_error *err;
} reader;

/* Gives NULL if it is absent, or anything has failed. */
static const nc_json *take(reader *in, const char *key, nc_json_type type) {
    const nc_json *value = in->status == NACRE_OK ? nc_json_get(&in->document.root, key) : NULL;
    if (value) in->status = nc_document_expect(&in->document, value, type, in->err);
    return in->status == NACRE_OK ? value : NULL;
}

static void take_text(nacre_str *out, reader *in, const char *key) {
    const nc_json *value = take(in, key, NC_JSON_STRING);
    if (value && value->text.len == 0) in->status = nc_document_fail(&in->document, value, in->err, "it is empty");
    if (value) *out = value->text;
}

static void take_flag(bool *out, reader *in, const char *key) {
    const nc_json *value = take(in, key, NC_JSON_TRUE);
    if (value) *out = value->type == NC_JSON_TRUE;
}

static void take_count(int64_t *out, reader *in, const char *key, int64_t least, int64_t most) {
    const nc_json *value = nc_json_get(&in->document.root, key);
    if (in->status != NACRE_OK || !value) return;
    if (value->type == NC_JSON_NULL && most == NACRE_UNLIMITED)
        *out = most;
    else if ((in->status = nc_document_count(out, &in->document, value, in->err)) == NACRE_OK &&
             (*out < least || *out > most))
        in->status = nc_document_fail(&in->document, value, in->err, "expected %" PRId64 " to %" PRId64, least, most);
}

static bool can_match(const nc_pattern *pattern) {
    for (nacre_str rest = pattern->text, name; nc_str_split(&name, &rest, '/');)
        if (name.len == 0 || nc_str_is(name, ".") || nc_str_is(name, "..")) return false;
    return !pattern->is_negated;
}

static void take_patterns(nc_patterns *out, nc_sha256 *hash, reader *in, const char *key) {
    const nc_json *list = take(in, key, NC_JSON_ARRAY);
    nc_sha256_add(hash, NC_LIT("\n"));
    if (!list) return;
    if (list->array.count == 0 && strcmp(key, "include") == 0)
        in->status = nc_document_fail(&in->document, list, in->err, "give a pattern, or leave it out to take all");
    if ((out->items = nc_arena_alloc(in->arena, list->array.count + 1, sizeof *out->items)) == NULL)
        in->status = nc_out_of_memory(in->err);
    for (; in->status == NACRE_OK && out->count < list->array.count; out->count++) {
        const nc_json *item = &list->array.items[out->count];
        if (item->type != NC_JSON_STRING || !nc_pattern_parse(&out->items[out->count], item->text) ||
            !can_match(&out->items[out->count])) {
            in->status = nc_document_fail(&in->document, item, in->err,
                                          "expected a pattern like *.csv, build/ or src/**/*.c, with no ! and no ..");
            break;
        }
        nc_sha256_add(hash, item->text);
        nc_sha256_add(hash, (nacre_str){"", 1});
    }
}

static void take_publish(nc_publish_when *out, reader *in) {
    static const char *const names[] = {"manual", "success", "always", "never"};
    const nc_json *value = take(in, "publish", NC_JSON_STRING);
    if (!value) return;
    while (*out < NC_COUNT(names) && !nc_str_is(value->text, names[*out])) ++*out;
    if (*out < NC_COUNT(names)) return;
    nacre_error problem;
    nc_explain_unknown(&problem, "choice", value->text, names, NC_COUNT(names));
    in->status = nc_document_fail(&in->document, value, in->err, "%s", problem.message);
}

nacre_status nc_workspace_settings_read(nc_workspace_settings *out, nacre_str json, nacre_error *err) {
    static const char *const keys[] = {"tenant",  "revision",  "publish", "lease",       "lease_ms", "include",
                                       "exclude", "gitignore", "keep",    "max_entries", "max_bytes"};
    *out = (nc_workspace_settings){.revision = NC_LIT("current"),
                                   .gitignore = true,
                                   .lease_ms = DEFAULT_LEASE_MS,
                                   .limits = {100000, INT64_C(1) << 30}};
    reader in = {.arena = &out->arena, .err = err};
    in.status = nc_document_parse(&in.document, in.arena, NC_LIT(""), json.len ? json : NC_LIT("{}"), err);
    if (in.status == NACRE_OK) in.status = nc_document_keys(&in.document, &in.document.root, keys, NC_COUNT(keys), err);
    out->json = in.document.source;
    take_text(&out->tenant, &in, "tenant");
    take_text(&out->revision, &in, "revision");
    take_publish(&out->publish, &in);
    take_flag(&out->lease, &in, "lease");
    take_flag(&out->gitignore, &in, "gitignore");
    take_count(&out->lease_ms, &in, "lease_ms", SHORTEST_LEASE_MS, LONGEST_LEASE_MS);
    take_count(&out->keep, &in, "keep", 1, MOST_KEPT);
    take_count(&out->limits.entries, &in, "max_entries", 0, NACRE_UNLIMITED);
    take_count(&out->limits.bytes, &in, "max_bytes", 0, NACRE_UNLIMITED);
    nc_sha256 hash = nc_sha256_start();
    take_patterns(&out->filter.include, &hash, &in, "include");
    take_patterns(&out->filter.exclude, &hash, &in, "exclude");
    nc_sha256_finish(out->filter_hash.bytes, &hash);
    if (in.status != NACRE_OK && err) nc_error_set(err, "workspace: %.480s", err->message);
    return in.status;
}
