#include "serve/roster.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "workspace/index.h"
#include "workspace/sealed.h"

enum { MOST_ENDED = 64, CONTENTION_SECONDS = 60, LISTING_MAX = 64 << 20 };

nc_slot *nc_roster_find(const nc_roster *roster, nc_slot_kind kind, const nc_slot_key *key) {
    for (size_t i = 0; i < roster->count; i++)
        if (roster->slots[i].kind == kind && strcmp(roster->slots[i].key.digits, key->digits) == 0)
            return &roster->slots[i];
    return NULL;
}

size_t nc_roster_count(const nc_roster *roster, nc_slot_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < roster->count; i++) count += roster->slots[i].kind == kind;
    return count;
}

nc_slot *nc_roster_add(nc_roster *roster, nc_slot_kind kind, const nc_slot_key *key) {
    if (!nc_reserve(NULL, (void *)&roster->slots, &roster->capacity, roster->count + 1, sizeof(nc_slot))) return NULL;
    roster->slots[roster->count] = (nc_slot){kind, *key};
    return &roster->slots[roster->count++];
}

void nc_roster_remove(nc_roster *roster, nc_slot *slot) {
    memmove(slot, slot + 1, (size_t)(roster->slots + --roster->count - slot) * sizeof *slot);
}

void nc_roster_trim(nc_roster *roster, nc_slot_kind kind, size_t most) {
    size_t left = nc_roster_count(roster, kind), kept = 0;
    for (size_t i = 0; i < roster->count; i++)
        if (roster->slots[i].kind != kind || left-- <= most) roster->slots[kept++] = roster->slots[i];
    roster->count = kept;
}

void nc_slot_end(nc_slot *slot) { *slot = (nc_slot){NC_SLOT_ENDED, slot->key}; }

/* A time that is further off than any holder asks for comes from a wrong clock, and must not block for ever. */
bool nc_slot_is_held(const nc_roster *roster, const nc_slot *slot) {
    int64_t left = slot->held_until_ms - roster->version.seen_ms;
    return *slot->holder && left > 0 && left <= NC_LONGEST_HOLD_MS;
}

/* Returns true if anything has. A session's `value` stays, for its next holder to learn of the run that it lost. */
static bool expire(nc_roster *roster) {
    int64_t now = roster->version.seen_ms;
    size_t kept = 0, before = roster->count;
    bool has_expired = false;
    for (size_t i = 0; i < before; i++) {
        nc_slot slot = roster->slots[i];
        bool is_free = slot.kind != NC_SLOT_ENDED && !nc_slot_is_held(roster, &slot),
             is_over = is_free && slot.until_ms <= now;
        if (is_free && *slot.claim.digits && slot.claim_until_ms <= now) {
            *slot.claim.digits = *slot.suspended.text = 0;
            has_expired = true;
        }
        if (is_over && slot.kind == NC_SLOT_SESSION) nc_slot_end(&slot);
        if (!is_over || slot.kind == NC_SLOT_ENDED) roster->slots[kept++] = slot;
        has_expired |= is_over;
    }
    roster->count = kept;
    return has_expired;
}

/* ---- Parcels ---- */

typedef struct {
    char text[sizeof NC_PARCELS + sizeof(nc_parcel_name)];
} parcel_key;

static const char *key_of(parcel_key *out, const char *name) {
    (void)snprintf(out->text, sizeof out->text, NC_PARCELS "/%s", name);
    return out->text;
}

nacre_status nc_parcel_write(nc_parcel_name *out, nc_store *store, const char *holder, nacre_str data,
                             nacre_error *err) {
    nc_hash sum = nc_hash_of(data);
    (void)snprintf(out->text, sizeof out->text, "%.16s-%s", holder, nc_hash_hex(&sum).digits);
    return nc_store_put(store, key_of(&(parcel_key){""}, out->text), data, NULL, err);
}

nacre_status nc_parcel_read(nc_buf *out, nc_store *store, const nc_parcel_name *name, nacre_error *err) {
    parcel_key key;
    nacre_status status = nc_store_get(out, NULL, store, key_of(&key, name->text), NULL, err);
    if (status != NACRE_OK) return status == NACRE_ENOTFOUND ? NACRE_EINVAL : status;
    nc_hash sum = nc_hash_of(nc_buf_str(out));
    bool is_whole = strcmp(name->text + NC_HOLDER_DIGITS + 1, nc_hash_hex(&sum).digits) == 0;
    return is_whole ? NACRE_OK : nc_sealed_damage(store->name, key.text, err);
}

nacre_status nc_parcel_delete(nc_store *store, const char *name, nacre_error *err) {
    return nc_store_delete(store, key_of(&(parcel_key){""}, name), err);
}

static int by_text(const void *a, const void *b) { return strcmp(a, b); }

/* The parcels that it names, and perhaps the holders, as a sorted array of nc_parcel_name. */
static nc_buf list_names(const nc_roster *roster, bool has_holders) {
    nc_buf names = nc_buf_make(NULL, SIZE_MAX);
    for (size_t i = 0; i < roster->count; i++) {
        nc_parcel_name own[] = {roster->slots[i].saved, roster->slots[i].suspended, {""}};
        if (has_holders) memcpy(own[2].text, roster->slots[i].holder, sizeof roster->slots[i].holder);
        for (size_t j = 0; j < NC_COUNT(own); j++)
            if (*own[j].text) nc_buf_add(&names, (nacre_str){own[j].text, sizeof own[j]});
    }
    if (names.len) qsort(names.ptr, names.len / sizeof(nc_parcel_name), sizeof(nc_parcel_name), by_text);
    return names;
}

/* If the list is not whole, it may be in it. */
static bool is_listed(const nc_buf *names, const char *name) {
    return names->status != NACRE_OK || (names->len && bsearch(name, names->ptr, names->len / sizeof(nc_parcel_name),
                                                               sizeof(nc_parcel_name), by_text));
}

/* What cannot be deleted now is left to a sweep. */
static void delete_dropped(nc_store *store, const nc_buf *before, const nc_roster *roster) {
    nc_buf after = list_names(roster, false);
    for (size_t at = 0; at < before->len; at += sizeof(nc_parcel_name))
        if (!is_listed(&after, before->ptr + at) && nc_parcel_delete(store, before->ptr + at, NULL)) break;
    nc_buf_dispose(&after);
}

/* ---- Changing it ---- */

static nacre_status read_roster(nc_roster *out, nc_store *store, nacre_error *err) {
    nc_buf data = nc_buf_make(NULL, NC_ROSTER_MAX);
    nacre_status status = nc_store_get(&data, &out->version, store, NC_ROSTER_KEY, NULL, err);
    if (status == NACRE_OK) status = nc_roster_parse(out, nc_buf_str(&data), store->name, err);
    nc_buf_dispose(&data);
    return status == NACRE_ENOTFOUND ? NACRE_OK : status;
}

static nacre_status write_roster(nc_roster *roster, nc_store *store, nacre_error *err) {
    nc_roster_trim(roster, NC_SLOT_ENDED, MOST_ENDED);
    roster->serial++;
    nc_buf data = nc_buf_make(NULL, NC_ROSTER_MAX);
    nc_roster_format(&data, roster);
    nacre_status status = data.status == NACRE_ELIMIT
                              ? nc_fail(err, NACRE_ELIMIT, "%s/" NC_ROSTER_KEY " is full", store->name)
                          : data.status ? nc_out_of_memory(err)
                                        : nc_store_put(store, NC_ROSTER_KEY, nc_buf_str(&data), &roster->version, err);
    nc_buf_dispose(&data);
    return status;
}

static nacre_status update(nc_store *store, bool must_expire, nc_roster_change *change, void *context,
                           nacre_error *err) {
    int64_t deadline = nc_now() + CONTENTION_SECONDS * NC_SECOND;
    for (int attempt = 0, failures = 0;; attempt++) {
        nc_roster roster = {0};
        nacre_status status = read_roster(&roster, store, err);
        nc_buf before = list_names(&roster, false);
        roster.is_changed = expire(&roster) && must_expire;
        if (status == NACRE_OK) status = change(&roster, context, err);
        bool writes = status == NACRE_OK && roster.is_changed;
        if (writes && (status = write_roster(&roster, store, err)) == NACRE_OK) delete_dropped(store, &before, &roster);
        nc_buf_dispose(&before);
        nc_free(NULL, roster.slots);
        /* A write that failed may yet have happened, which reading again settles. */
        if (!writes || (status != NACRE_ESTALE && (status != NACRE_ESYSTEM || ++failures > 1))) return status;
        if (nc_now() > deadline) return NACRE_ESYSTEM;
        nc_back_off(attempt, store->kind->is_remote ? 10 : 2, 250, NULL);
    }
}

nacre_status nc_roster_update(nc_store *store, nc_roster_change *change, void *context, nacre_error *err) {
    nc_waiting_begin();
    nacre_status status = update(store, false, change, context, err);
    nc_waiting_end();
    return status;
}

typedef struct {
    nc_buf needed;
    int64_t next_ms;
} survey;

static nacre_status take_stock(nc_roster *roster, void *context, nacre_error *err) {
    (void)err;
    survey *self = context;
    self->next_ms = NC_NEVER;
    for (const nc_slot *slot = roster->slots; slot && slot < roster->slots + roster->count; slot++) {
        if (slot->kind != NC_SLOT_ENDED)
            self->next_ms = NC_MIN(self->next_ms, NC_MAX(slot->until_ms, slot->held_until_ms));
        if (*slot->claim.digits) self->next_ms = NC_MIN(self->next_ms, slot->claim_until_ms);
    }
    nc_buf_dispose(&self->needed);
    self->needed = list_names(roster, true);
    return NACRE_OK;
}

/* Parcels are listed before the roster is read. One that is in the list was written by a holder; if the roster names
 * neither it nor that holder, it never will. */
nacre_status nc_roster_sweep(int64_t *next_ms, nc_store *store, nacre_error *err) {
    nc_buf names = nc_buf_make(NULL, LISTING_MAX);
    survey found = {.next_ms = NC_NEVER};
    nacre_status status = nc_store_list(&names, store, NC_PARCELS, err);
    if (status == NACRE_OK) status = update(store, true, take_stock, &found, err);
    for (nacre_str rest = nc_buf_str(&names), name; status == NACRE_OK && nc_str_split(&name, &rest, 0);) {
        char holder[NC_HOLDER_DIGITS + 1] = "";
        if (!nc_is_parcel_name(name)) continue;
        memcpy(holder, name.ptr, NC_HOLDER_DIGITS);
        if (!is_listed(&found.needed, name.ptr) && !is_listed(&found.needed, holder))
            status = nc_parcel_delete(store, name.ptr, err);
    }
    *next_ms = NC_MIN(*next_ms, found.next_ms);
    nc_buf_dispose(&found.needed);
    nc_buf_dispose(&names);
    return status;
}
