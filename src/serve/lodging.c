/* Taking, keeping and giving up a slot of the roster. Each change may be tried again after it has taken effect. */
#include <inttypes.h>
#include <stdio.h>

#include "mcp/tenant.h"
#include "serve/vault.h"
#include "workspace/jobs.h"

enum { RENEWALS = 4, OUTPUT_MS = 3600 * 1000 };

nc_slot_key nc_slot_key_of(const nacre_str *parts, size_t count) {
    nc_sha256 hash = nc_sha256_start();
    for (size_t i = 0; i < count; i++) {
        char size[24];
        nc_sha256_add(&hash, (nacre_str){size, (size_t)snprintf(size, sizeof size, "%zu:", parts[i].len)});
        nc_sha256_add(&hash, parts[i]);
    }
    nc_slot_key key = {""};
    memcpy(key.digits, nc_sha256_hex(&hash).digits, NC_SLOT_KEY_DIGITS);
    return key;
}

nc_lodging nc_lodging_make(const nc_mcp_request *request, nc_slot_kind kind) {
    const nc_account *account = request->channel.scope_user;
    nc_lodging self = {&account->tenant->shelf, &request->channel.tenant->options, kind};
    (void)snprintf(self.holder, sizeof self.holder, "%016" PRIx64, nc_random_number());
    return self;
}

static int64_t lease_ms(const nc_lodging *self) { return nc_checkouts_lease_ms(self->options->workspaces); }

/* A server tells the time in whole seconds. */
static int64_t from_now(const nc_lodging *self, const nc_roster *roster, int64_t ms) {
    return roster->version.seen_ms + (self->shelf->store->kind->is_remote ? 1000 : 0) + ms;
}

static nc_slot *find_own(const nc_lodging *self, const nc_roster *roster) {
    for (size_t i = 0; i < roster->count; i++)
        if (strcmp(roster->slots[i].holder, self->holder) == 0) return &roster->slots[i];
    return NULL;
}

static nacre_status taken_over(nacre_error *err) {
    return nc_fail(err, NACRE_ENOTFOUND, "this server lost touch with the store, and another took the session over");
}

static nacre_status apply(nc_lodging *self, nc_roster_change *change, nacre_error *err) {
    int64_t began = nc_now();
    nc_waiting_begin();
    nacre_status status = nc_shelf_remind(self->shelf, err);
    if (status == NACRE_OK) status = nc_roster_update(self->shelf->store, change, self, err);
    nc_waiting_end();
    self->renew_at = (status == NACRE_OK ? began : nc_now()) + lease_ms(self) * NC_MS / RENEWALS;
    return status;
}

static bool make_room(const nc_lodging *self, nc_roster *roster) {
    for (size_t count = nc_roster_count(roster, NC_SLOT_SESSION); count >= self->options->max_sessions; count--) {
        nc_slot *oldest = NULL;
        for (nc_slot *slot = roster->slots; slot < roster->slots + roster->count; slot++)
            if (slot->kind == NC_SLOT_SESSION && !nc_slot_is_held(roster, slot) && !*slot->claim.digits &&
                (!oldest || slot->until_ms < oldest->until_ms))
                oldest = slot;
        if (!oldest) return false;
        nc_slot_end(oldest);
    }
    return true;
}

/* Nothing renews a hold while a parcel is uploaded, so a slot of any kind must outlast it. */
static void put_off(const nc_lodging *self, const nc_roster *roster, nc_slot *slot) {
    slot->until_ms = from_now(self, roster, self->options->session_idle_ns / NC_MS);
}

static nacre_status add_slot(nc_slot **out, const nc_lodging *self, nc_roster *roster, nacre_error *err) {
    bool is_session = self->kind == NC_SLOT_SESSION;
    if (is_session && !make_room(self, roster))
        return nc_fail(err, NACRE_ELIMIT, "all %zu sessions are busy; try again soon", self->options->max_sessions);
    nc_slot *ended = is_session ? nc_roster_find(roster, NC_SLOT_ENDED, &self->key) : NULL;
    if (ended) nc_roster_remove(roster, ended);
    if ((*out = nc_roster_add(roster, self->kind, &self->key)) == NULL) return nc_out_of_memory(err);
    (*out)->value = ended ? NC_HAD_EXPIRED : NC_WAS_KEPT;
    put_off(self, roster, *out);
    return NACRE_OK;
}

static nc_slot *find_wanted(const nc_lodging *self, const nc_roster *roster) {
    if (!*self->claim.digits)
        return self->kind == NC_SLOT_SESSION ? nc_roster_find(roster, self->kind, &self->key) : NULL;
    for (size_t i = 0; i < roster->count; i++)
        if (strcmp(roster->slots[i].claim.digits, self->claim.digits) == 0) return &roster->slots[i];
    return NULL;
}

/* The slot's own time is not put off yet, or one that cannot be loaded would never expire. A client need never come
 * back with an answer: one that sends the session new code has moved on. */
static nacre_status take(nc_roster *roster, void *context, nacre_error *err) {
    nc_lodging *self = context;
    if (find_own(self, roster)) return NACRE_OK;
    nc_slot *slot = find_wanted(self, roster);
    if (!slot && *self->claim.digits) return nc_fail(err, NACRE_ENOTFOUND, "no run waits under that claim");
    if (slot && nc_slot_is_held(roster, slot)) return nc_fail(err, NACRE_ELOCKED, "another server has the session");
    nacre_status status = slot ? NACRE_OK : add_slot(&slot, self, roster, err);
    if (status != NACRE_OK) return status;
    if (*slot->holder && !*slot->claim.digits) slot->value = NC_WAS_CUT_OFF;
    if (!*self->claim.digits) *slot->claim.digits = *slot->suspended.text = 0;
    self->parcel = *self->claim.digits ? slot->suspended : slot->saved;
    if (self->kind != NC_SLOT_OUTPUT) self->value = *self->claim.digits ? NC_WAS_KEPT : slot->value;
    memcpy(slot->holder, self->holder, sizeof slot->holder);
    slot->held_until_ms = from_now(self, roster, lease_ms(self));
    roster->is_changed = true;
    return NACRE_OK;
}

nacre_status nc_lodging_take(nc_lodging *self, nacre_error *err) {
    nacre_status status = apply(self, take, err);
    self->is_held = status == NACRE_OK;
    return status;
}

static nacre_status renew(nc_roster *roster, void *context, nacre_error *err) {
    const nc_lodging *self = context;
    nc_slot *slot = find_own(self, roster);
    if (!slot) return taken_over(err);
    slot->held_until_ms = from_now(self, roster, lease_ms(self));
    put_off(self, roster, slot);
    roster->is_changed = true;
    return NACRE_OK;
}

nacre_status nc_lodging_renew(nc_lodging *self, nacre_error *err) {
    nacre_status status = apply(self, renew, err);
    self->is_held &= status != NACRE_ENOTFOUND;
    return status;
}

/* Only the holder takes a claim away from a slot that is held, and a slot whose hold has lapsed loses it only by
 * expiry. So a claim that is gone counts as this one's only if this one has tried to write that. */
static nacre_status use_claim(nc_roster *roster, void *context, nacre_error *err) {
    nc_lodging *self = context;
    nc_slot *slot = find_own(self, roster);
    if (!slot || (!*slot->claim.digits && slot->value != NC_WAS_CUT_OFF)) return taken_over(err);
    *slot->claim.digits = *slot->suspended.text = 0;
    slot->value = NC_WAS_CUT_OFF;
    return renew(roster, context, err);
}

nacre_status nc_lodging_use_claim(nc_lodging *self, nacre_error *err) {
    nacre_status status = apply(self, use_claim, err);
    *self->claim.digits = 0;
    return status;
}

static void let_go(nc_roster *roster, nc_slot *slot) {
    *slot->holder = 0;
    slot->held_until_ms = 0;
    roster->is_changed = true;
}

static size_t count_suspended(const nc_roster *roster) {
    size_t count = 0;
    for (size_t i = 0; i < roster->count; i++) count += *roster->slots[i].claim.digits != 0;
    return count;
}

static bool is_named(const nc_roster *roster, const nc_parcel_name *parcel) {
    for (size_t i = 0; i < roster->count; i++)
        if (strcmp(roster->slots[i].saved.text, parcel->text) == 0 ||
            strcmp(roster->slots[i].suspended.text, parcel->text) == 0)
            return true;
    return false;
}

static nacre_status fill(nc_roster *roster, void *context, nacre_error *err) {
    const nc_lodging *self = context;
    const nc_mcp_tenant_options *options = self->options;
    nc_slot *slot = find_own(self, roster);
    if (!slot) return is_named(roster, &self->parcel) ? NACRE_OK : taken_over(err);
    int64_t idle_ms = options->session_idle_ns / NC_MS;
    if (*self->claim.digits) {
        if (count_suspended(roster) >= options->max_sessions) return nc_fail(err, NACRE_ELOCKED, "too many runs wait");
        slot->suspended = self->parcel;
        slot->claim = self->claim;
        slot->claim_until_ms = from_now(self, roster, options->approval_ns / NC_MS);
        slot->until_ms = slot->claim_until_ms + (slot->kind == NC_SLOT_SESSION ? idle_ms : 0);
        slot->value = NC_WAS_FORSAKEN; /* unless it is resumed */
    } else {
        slot->saved = self->parcel;
        slot->until_ms = from_now(self, roster, slot->kind == NC_SLOT_OUTPUT ? NC_MIN(idle_ms, OUTPUT_MS) : idle_ms);
        slot->value = slot->kind == NC_SLOT_OUTPUT ? self->value : NC_WAS_KEPT;
    }
    let_go(roster, slot);
    if (self->kind == NC_SLOT_OUTPUT) nc_roster_trim(roster, NC_SLOT_OUTPUT, NC_MCP_KEPT_OUTPUTS);
    return NACRE_OK;
}

nacre_status nc_lodging_fill(nc_lodging *self, nacre_str data, nacre_error *err) {
    nacre_status status = nc_parcel_write(&self->parcel, self->shelf->store, self->holder, data, err);
    if (status == NACRE_OK) status = apply(self, fill, err);
    /* After any other failure the roster may name it, so that is left to a sweep. */
    if (status == NACRE_ELOCKED || status == NACRE_ENOTFOUND)
        nc_parcel_delete(self->shelf->store, self->parcel.text, NULL);
    self->is_held &= status != NACRE_OK && status != NACRE_ENOTFOUND;
    return status;
}

static nacre_status leave(nc_roster *roster, void *context, nacre_error *err) {
    (void)err;
    const nc_lodging *self = context;
    nc_slot *slot = find_own(self, roster);
    if (!slot) return NACRE_OK;
    let_go(roster, slot);
    if (self->value == NC_WAS_CUT_OFF) slot->value = self->value;
    if (slot->kind != NC_SLOT_SESSION && !*slot->claim.digits) nc_roster_remove(roster, slot);
    return NACRE_OK;
}

/* If this fails, the hold runs out. */
void nc_lodging_leave(nc_lodging *self, bool has_run) {
    self->value = has_run ? NC_WAS_CUT_OFF : NC_WAS_KEPT;
    if (self->is_held) nc_roster_update(self->shelf->store, leave, self, NULL);
    self->is_held = false;
}
