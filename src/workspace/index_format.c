/* The index as bytes. */
#include <inttypes.h>

#include "workspace/index.h"
#include "workspace/sealed.h"

enum { VERSION = 1, MOST_HOLDS = 1 << 13 };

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
    nc_seal(out);
}

static bool parse_revision(nc_listed *out, const nc_json *json) {
    bool ok = true;
    int64_t offset = nc_sealed_number(&ok, json, "offset");
    *out = (nc_listed){{.size = nc_sealed_number(&ok, json, "size"), .offset = (uint32_t)offset}};
    out->time_ms = nc_sealed_number(&ok, json, "time_ms");
    out->entries = nc_sealed_number(&ok, json, "entries");
    out->bytes = nc_sealed_number(&ok, json, "bytes");
    nacre_str name = nc_sealed_text(&ok, json, "name"), id = nc_sealed_text(&ok, json, "id"),
              object = nc_sealed_text(&ok, json, "object");
    const nc_json *refused = nc_json_get(json, "refused");
    if (!ok || !refused || offset > NC_PACK_MAX || (name.len && !nc_is_revision_name(name))) return false;
    if (name.len) memcpy(out->name, name.ptr, name.len);
    out->is_refused = refused->type == NC_JSON_TRUE;
    return nc_hash_parse(&out->head.hash, id) && nc_object_parse(&out->head.object, object) &&
           nc_blob_is_sound(&out->head);
}

static bool parse_hold(nc_hold *out, const nc_json *json) {
    bool ok = true;
    out->until_ms = nc_sealed_number(&ok, json, "until_ms");
    out->lease_until_ms = nc_sealed_number(&ok, json, "lease_until_ms");
    const nc_json *ids = nc_sealed_member(&ok, json, "revisions", NC_JSON_ARRAY);
    for (uint32_t i = 0; ok && i < ids->array.count; i++)
        ok = i < NC_HELD && ids->array.items[i].type == NC_JSON_STRING &&
             nc_hash_parse(&out->revisions[i], ids->array.items[i].text);
    nacre_str from = nc_sealed_text(&ok, json, "from");
    return ok && nc_object_parse(&out->from, from);
}

static nacre_status parse_members(nc_index *out, const nc_json *root) {
    bool ok = true;
    out->serial = nc_sealed_number(&ok, root, "serial");
    out->keep = nc_sealed_number(&ok, root, "keep");
    out->dropped = nc_sealed_number(&ok, root, "dropped");
    nacre_str current = nc_sealed_text(&ok, root, "current");
    const nc_json *revisions = nc_sealed_member(&ok, root, "revisions", NC_JSON_ARRAY);
    const nc_json *holds = nc_sealed_member(&ok, root, "holds", NC_JSON_ARRAY);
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
    nc_arena arena = nc_arena_make(NULL);
    nc_json root;
    nacre_status status = nc_unseal(&root, &arena, data, store, NC_INDEX_KEY, err);
    if (status == NACRE_OK && (status = parse_members(out, &root)) != NACRE_OK)
        status = status == NACRE_ENOMEM ? nc_out_of_memory(err) : nc_sealed_damage(store, NC_INDEX_KEY, err);
    nc_arena_dispose(&arena);
    return status;
}
