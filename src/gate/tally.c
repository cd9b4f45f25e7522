#include "gate/tally.h"

#include "gate/catalog.h"

bool nc_tally_is_needed(const nc_gate *gate, nacre_str tool) {
    const nc_entry *entry = nc_catalog_find(gate, tool);
    if (entry && !entry->is_recorded) return true;
    for (; entry; entry = entry->above) {
        for (const nc_grant_link *link = entry->first; link; link = link->next)
            if (nc_grant_has_budget(link->grant)) return true;
        for (size_t i = 0; i < entry->guard_count; i++)
            if (entry->guards[i]->after.len) return true;
    }
    return false;
}

static void set_key(struct nc_tally_row *row, nacre_str text) {
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, text);
    memcpy(row->key, nc_sha256_hex(&hash).digits, NC_TALLY_KEY_DIGITS);
}

static bool add_row(nc_tally *tally, nc_grant *grant, uint32_t depth) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_json_write(&text, grant->source, NULL);
    struct nc_tally_row row = {grant, depth};
    set_key(&row, nc_buf_str(&text));
    for (size_t i = 0; i < tally->count; i++) /* The same grant twice is two budgets. */
        if (tally->rows[i].depth == depth && strcmp(tally->rows[i].key, row.key) == 0)
            set_key(&row, nacre_cstr(row.key));
    bool has_room = text.status == NACRE_OK &&
                    nc_reserve(NULL, (void *)&tally->rows, &tally->capacity, tally->count + 1, sizeof row);
    if (has_room) tally->rows[tally->count++] = row;
    nc_buf_dispose(&text);
    return has_room;
}

bool nc_tally_open(nc_tally *out, nc_gate *gate, nacre_str tool) {
    *out = (nc_tally){nc_catalog_find(gate, tool), gate};
    for (const nc_entry *entry = out->entry; entry; entry = entry->above, gate = gate->parent)
        for (const nc_grant_link *link = entry->first; link; link = link->next)
            if (nc_grant_has_budget(link->grant) && !add_row(out, link->grant, gate->depth)) return false;
    return true;
}

void nc_tally_dispose(nc_tally *tally) { nc_free(NULL, tally->rows); }

nacre_status nc_tally_read(nc_tally *tally, const nc_json *const *used, nacre_error *err) {
    nacre_status status = NACRE_OK;
    pthread_mutex_lock(&tally->gate->family->lock);
    for (size_t i = 0; status == NACRE_OK && i < tally->count; i++) {
        const nc_json *level = used[tally->rows[i].depth], *use = nc_json_get(level, tally->rows[i].key);
        nc_grant_reset(tally->rows[i].grant);
        if (use)
            status =
                nc_grant_read_use(tally->rows[i].grant, &(nc_loader){NULL, &(nc_document){.root = *level}, err}, use);
    }
    pthread_mutex_unlock(&tally->gate->family->lock);
    return status;
}

static const struct nc_tally_row *charged_at(const nc_tally *tally, const nc_decision *decision, uint32_t depth) {
    for (size_t i = 0; i < tally->count; i++)
        if (tally->rows[i].depth == depth &&
            tally->rows[i].grant->index == decision->grants[tally->gate->depth - depth])
            return &tally->rows[i];
    return NULL;
}

bool nc_tally_is_charged(const nc_tally *tally, const nc_decision *decision) {
    for (uint32_t depth = 0; depth <= tally->gate->depth; depth++)
        if (charged_at(tally, decision, depth)) return true;
    return false;
}

void nc_tally_write(nc_buf *out, const nc_tally *tally, const nc_decision *decision, uint32_t depth,
                    const nc_json *before) {
    const struct nc_tally_row *row = charged_at(tally, decision, depth);
    nc_buf_addc(out, '{');
    size_t start = out->len;
    if (row) {
        nc_buf_addf(out, "\"%s\":", row->key);
        pthread_mutex_lock(&tally->gate->family->lock);
        nc_grant_write_use(out, row->grant);
        pthread_mutex_unlock(&tally->gate->family->lock);
    }
    for (uint32_t i = 0; before && i < before->object.count; i++) {
        const nc_json_member *member = &before->object.members[i];
        if (row && nc_str_is(member->key, row->key)) continue;
        if (out->len > start) nc_buf_addc(out, ',');
        nc_json_write_string(out, member->key);
        nc_buf_addc(out, ':');
        nc_json_write(out, &member->value, NULL);
    }
    nc_buf_addc(out, '}');
}

bool nc_tally_mark(nc_tally *tally) {
    nc_family *family = tally->gate->family;
    pthread_mutex_lock(&family->lock);
    bool is_marked = nc_family_mark(family, tally->entry->tool.name);
    pthread_mutex_unlock(&family->lock);
    tally->entry->is_recorded = is_marked;
    return is_marked;
}
