#include "workspace/index.h"

#include <stdio.h>

#include "base/clock.h"

enum { INDEX_MAX = 4 << 20, DEFAULT_KEEP = 20, SHORTEST_ID = 6, CONTENTION_SECONDS = 60 };

nacre_status nc_index_read(nc_index *out, nc_store *store, nacre_error *err) {
    *out = (nc_index){.keep = DEFAULT_KEEP};
    nc_buf data = nc_buf_make(NULL, INDEX_MAX);
    nacre_status status = nc_store_get(&data, &out->version, store, NC_INDEX_KEY, NULL, err);
    if (status == NACRE_OK) status = nc_index_parse(out, nc_buf_str(&data), store->name, err);
    nc_buf_dispose(&data);
    return status == NACRE_ENOTFOUND ? NACRE_OK : status;
}

void nc_index_dispose(nc_index *index) {
    nc_free(NULL, index->revisions);
    nc_free(NULL, index->holds);
    *index = (nc_index){0};
}

nc_listed *nc_index_find(const nc_index *index, const nc_hash *id) {
    for (size_t i = index->count; i-- > 0;)
        if (nc_hash_eq(&index->revisions[i].head.hash, id)) return &index->revisions[i];
    return NULL;
}

static bool is_id_prefix(nacre_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (!memchr("0123456789abcdef", text.ptr[i], 16)) return false;
    return text.len >= SHORTEST_ID;
}

bool nc_is_revision_name(nacre_str name) {
    for (size_t i = 0; i < name.len; i++) {
        char byte = name.ptr[i], lower = (char)(byte | 0x20);
        if ((lower < 'a' || lower > 'z') && (byte < '0' || byte > '9') && (i == 0 || !memchr("._-", byte, 3)))
            return false;
    }
    return name.len && name.len <= NC_REVISION_NAME_MAX && !nc_str_is(name, "current") && !is_id_prefix(name);
}

nacre_status nc_index_resolve(nc_listed **out, const nc_index *index, nacre_str text, nacre_error *err) {
    *out = nc_str_is(text, "current") ? nc_index_find(index, &index->current) : NULL;
    if (nc_str_is(text, "current")) return NACRE_OK;
    for (nc_listed *each = index->revisions; text.len && each && each < index->revisions + index->count; each++) {
        if (is_id_prefix(text) ? !nc_str_starts(nacre_cstr(nc_hash_hex(&each->head.hash).digits), text)
                               : !nc_str_is(text, each->name))
            continue;
        if (*out) return nc_fail(err, NACRE_ECONFIG, "several revisions begin with %.*s; give more", NC_FMT(text));
        *out = each;
    }
    if (*out) return NACRE_OK;
    return nc_fail(err, NACRE_ENOTFOUND, "there is no revision \"%.*s\"; nacre workspace log lists them", NC_FMT(text));
}

void nc_index_name(nc_index *index, nc_listed *revision, const char *name) {
    if (!*name) return;
    for (size_t i = 0; i < index->count; i++)
        if (strcmp(index->revisions[i].name, name) == 0) *index->revisions[i].name = 0;
    (void)snprintf(revision->name, sizeof revision->name, "%s", name);
}

nc_hold *nc_index_hold(const nc_index *index, uint64_t holder) {
    for (size_t i = 0; i < index->hold_count; i++)
        if (index->holds[i].from.writer == holder) return &index->holds[i];
    return NULL;
}

/* A time that is further off than any holder asks for comes from a wrong clock, and must not block for ever. */
static bool is_in_force(const nc_index *index, int64_t until_ms) {
    return until_ms > index->version.seen_ms && until_ms - index->version.seen_ms <= NC_LONGEST_HOLD_MS;
}

const nc_hold *nc_index_lessee(const nc_index *index, uint64_t holder) {
    for (size_t i = 0; i < index->hold_count; i++)
        if (index->holds[i].from.writer != holder && is_in_force(index, index->holds[i].lease_until_ms))
            return &index->holds[i];
    return NULL;
}

static void drop_expired(nc_index *index, uint64_t holder) {
    size_t kept = 0;
    for (size_t i = 0; i < index->hold_count; i++)
        if (index->holds[i].from.writer == holder || is_in_force(index, index->holds[i].until_ms))
            index->holds[kept++] = index->holds[i];
    index->dropped += (int64_t)(index->hold_count - kept);
    index->hold_count = kept;
}

static bool is_needed(const nc_index *index, const nc_listed *revision) {
    for (size_t i = 0; i < index->hold_count; i++)
        for (size_t slot = 0; slot < NC_HELD; slot++)
            if (nc_hash_eq(&index->holds[i].revisions[slot], &revision->head.hash)) return true;
    return nc_hash_eq(&index->current, &revision->head.hash);
}

static void retain(nc_index *index) {
    int64_t newer = 0;
    for (size_t i = 0; i < index->count; i++) newer += !index->revisions[i].is_refused;
    size_t kept = 0;
    for (size_t i = 0; i < index->count; i++) {
        const nc_listed *revision = &index->revisions[i];
        bool is_recent = !revision->is_refused && newer-- <= index->keep;
        if (is_recent || *revision->name || is_needed(index, revision)) index->revisions[kept++] = *revision;
    }
    index->dropped += (int64_t)(index->count - kept);
    index->count = kept;
}

static nacre_status write_index(nc_index *index, nc_store *store, nacre_error *err) {
    retain(index);
    index->serial++;
    nc_buf data = nc_buf_make(NULL, INDEX_MAX);
    nc_index_format(&data, index);
    nacre_status status = data.status;
    if (status == NACRE_OK)
        status = nc_store_put(store, NC_INDEX_KEY, nc_buf_str(&data), &index->version, err);
    else if (status == NACRE_ELIMIT)
        nc_error_set(err, "the index of %s is full; drop revisions with nacre workspace gc", store->name);
    else
        status = nc_out_of_memory(err);
    nc_buf_dispose(&data);
    return status;
}

nacre_status nc_index_update(nc_store *store, uint64_t holder, nc_index_change *change, void *context,
                             nacre_error *err) {
    int64_t deadline = nc_now() + CONTENTION_SECONDS * NC_SECOND;
    for (int attempt = 0, failures = 0;; attempt++) {
        nc_index index;
        nacre_status status = nc_index_read(&index, store, err);
        if (status == NACRE_OK) drop_expired(&index, holder);
        if (status == NACRE_OK) status = change(&index, context, err);
        bool writes = status == NACRE_OK && index.is_changed;
        if (writes) status = write_index(&index, store, err);
        nc_index_dispose(&index);
        /* A write that failed may yet have happened, which reading again settles. */
        if (!writes || (status != NACRE_ESTALE && (status != NACRE_ESYSTEM || ++failures > 1))) return status;
        if (nc_now() > deadline) return NACRE_ESYSTEM;
        nc_back_off(attempt, store->kind->is_remote ? 10 : 2, 250, NULL);
    }
}
