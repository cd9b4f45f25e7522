/* The index as bytes: a line of JSON, and a line with that line's SHA-256. */
#include <inttypes.h>

#include "base/json.h"
#include "workspace/index.h"

enum { VERSION = 1, MOST_DIGITS = 18, MOST_HOLDS = 1 << 13 };

static const char *name_of(const nc_object_key *key) { return key->text + sizeof NC_DATA; }

static void format_revision(nc_buf *out, const nc_listed *revision) {
    nc_object_key key = nc_object_key_of(revision->head.object);
    nc_buf_addf(out,
                "{\"id\":\"%s\",\"object\":\"%s\",\"offset\":%" PRIu32 ",\"size\":%" PRId64 ",\"time_ms\":%" PRId64
                ",\"entries\":%" PRId64 ",\"bytes\":%" PRId64 ",\"name\":\"%s\",\"refused\":%s}",
                nc_hash_hex(&revision->head.hash).digits, name_of(&key), revision->head.offset, revision->head.size,
                revision->time_ms, revision->entries, revision->bytes, revision->name,
                revision->is_refused ? "true" : "false");
}

static void format_hold(nc_buf *out, const nc_hold *hold) {
    nc_object_key key = nc_object_key_of(hold->from);
    nc_buf_addf(out, "{\"from\":\"%s\",\"until_ms\":%" PRId64 ",\"lease_until_ms\":%" PRId64 ",\"revisions\":[",
                name_of(&key), hold->until_ms, hold->lease_until_ms);
    for (size_t i = 0, written = 0; i < NC_HELD; i++)
        if (!nc_hash_is_none(&hold->revisions[i]))
            nc_buf_addf(out, "%s\"%s\"", written++ ? "," : "", nc_hash_hex(&hold->revisions[i]).digits);
    nc_buf_adds(out, "]}");
}

void nc_index_format(nc_buf *out, const nc_index *index) {
    nc_buf_addf(out,
                "{\"version\":%d,\"serial\":%" PRId64 ",\"keep\":%" PRId64 ",\"dropped\":%" PRId64
                ",\"current\":\"%s\",\"revisions\":[",
                VERSION, index->serial, index->keep, index->dropped,
                nc_hash_is_none(&index->current) ? "" : nc_hash_hex(&index->current).digits);
    for (size_t i = 0; i < index->count; i++) {
        if (i) nc_buf_addc(out, ',');
        format_revision(out, &index->revisions[i]);
    }
    nc_buf_adds(out, "],\"holds\":[");
    for (size_t i = 0; i < index->hold_count; i++) {
        if (i) nc_buf_addc(out, ',');
        format_hold(out, &index->holds[i]);
    }
    nc_buf_adds(out, "]}");
    if (index->hold_count > MOST_HOLDS) out->status = NACRE_ELIMIT;
    nc_hash sum = nc_hash_of(nc_buf_str(out));
    nc_buf_addf(out, "\n%s\n", nc_hash_hex(&sum).digits);
}

/* These clear `*is_sound` at any fault, so read freely and check once. */
static const nc_json *member(bool *is_sound, const nc_json *object, const char *key, nc_json_type type) {
    static const nc_json nothing = {0};
    const nc_json *value = nc_json_get(object, key);
    *is_sound &= value && value->type == type;
    return value && value->type == type ? value : &nothing;
}

static int64_t number(bool *is_sound, const nc_json *object, const char *key) {
    nacre_str digits = member(is_sound, object, key, NC_JSON_NUMBER)->text;
    int64_t value = 0;
    for (size_t i = 0; i < digits.len && *is_sound; i++) {
        *is_sound = i < MOST_DIGITS && digits.ptr[i] >= '0' && digits.ptr[i] <= '9';
        if (*is_sound) value = value * 10 + digits.ptr[i] - '0';
    }
    return value;
}

static nacre_str text(bool *is_sound, const nc_json *object, const char *key) {
    return member(is_sound, object, key, NC_JSON_STRING)->text;
}

static bool parse_revision(nc_listed *out, const nc_json *json) {
    bool ok = true;
    int64_t offset = number(&ok, json, "offset");
    *out = (nc_listed){{.size = number(&ok, json, "size"), .offset = (uint32_t)offset}};
    out->time_ms = number(&ok, json, "time_ms");
    out->entries = number(&ok, json, "entries");
    out->bytes = number(&ok, json, "bytes");
    nacre_str name = text(&ok, json, "name"), id = text(&ok, json, "id"), object = text(&ok, json, "object");
    const nc_json *refused = nc_json_get(json, "refused");
    if (!ok || !refused || offset > NC_PACK_MAX || (name.len && !nc_is_revision_name(name))) return false;
    if (name.len) memcpy(out->name, name.ptr, name.len);
    out->is_refused = refused->type == NC_JSON_TRUE;
    return nc_hash_parse(&out->head.hash, id) && nc_object_parse(&out->head.object, object) &&
           nc_blob_is_sound(&out->head);
}

static bool parse_hold(nc_hold *out, const nc_json *json) {
    bool ok = true;
    out->until_ms = number(&ok, json, "until_ms");
    out->lease_until_ms = number(&ok, json, "lease_until_ms");
    const nc_json *ids = member(&ok, json, "revisions", NC_JSON_ARRAY);
    for (uint32_t i = 0; ok && i < ids->array.count; i++)
        ok = i < NC_HELD && ids->array.items[i].type == NC_JSON_STRING &&
             nc_hash_parse(&out->revisions[i], ids->array.items[i].text);
    nacre_str from = text(&ok, json, "from");
    return ok && nc_object_parse(&out->from, from);
}

static nacre_status parse_members(nc_index *out, const nc_json *root) {
    bool ok = true;
    out->serial = number(&ok, root, "serial");
    out->keep = number(&ok, root, "keep");
    out->dropped = number(&ok, root, "dropped");
    nacre_str current = text(&ok, root, "current");
    const nc_json *revisions = member(&ok, root, "revisions", NC_JSON_ARRAY);
    const nc_json *holds = member(&ok, root, "holds", NC_JSON_ARRAY);
    if (!ok || holds->array.count > MOST_HOLDS) return NACRE_EINVAL;
    out->revisions = nc_alloc(NULL, (out->capacity = revisions->array.count + 1) * sizeof *out->revisions);
    out->holds = nc_alloc(NULL, (out->hold_capacity = holds->array.count + 1) * sizeof *out->holds);
    if (!out->revisions || !out->holds) return NACRE_ENOMEM;
    for (; ok && out->count < revisions->array.count; out->count++)
        ok = parse_revision(&out->revisions[out->count], &revisions->array.items[out->count]);
    for (; ok && out->hold_count < holds->array.count; out->hold_count++)
        ok = parse_hold(&out->holds[out->hold_count], &holds->array.items[out->hold_count]);
    if (ok && current.len) ok = nc_hash_parse(&out->current, current) && nc_index_find(out, &out->current);
    return ok ? NACRE_OK : NACRE_EINVAL;
}

nacre_status nc_index_parse(nc_index *out, nacre_str data, const char *store, nacre_error *err) {
    nacre_str line = {0}, digits = {0};
    nc_str_split(&line, &data, '\n');
    nc_str_split(&digits, &data, '\n');
    nc_arena arena = nc_arena_make(NULL);
    nc_json root;
    nc_hash given, sum = nc_hash_of(line);
    nacre_status status = nc_hash_parse(&given, digits) && nc_hash_eq(&given, &sum) && data.len == 0
                              ? nc_json_parse(&root, &(nc_json_reader){&arena}, line)
                              : NACRE_EINVAL;
    bool has_version = status == NACRE_OK;
    int64_t version = has_version ? number(&has_version, &root, "version") : 0;
    if (status == NACRE_OK) status = version == VERSION ? parse_members(out, &root) : NACRE_EINVAL;
    nc_arena_dispose(&arena);
    if (status == NACRE_OK) return status;
    if (status == NACRE_ENOMEM) return nc_out_of_memory(err);
    if (has_version && version > VERSION)
        return nc_fail(err, NACRE_EINVAL, "%s has format %" PRId64 ", which needs a later Nacre than " NACRE_VERSION,
                       store, version);
    return nc_fail(err, NACRE_EINVAL, "%s/" NC_INDEX_KEY " is damaged, or is not the index of a workspace", store);
}
