/* The roster as bytes. A field that is empty or zero is left out. */
#include <inttypes.h>

#include "serve/roster.h"
#include "workspace/sealed.h"

static const char *const kinds[] = {"session", "run", "ended", "output", "message"};

static const struct {
    const char *name;
    size_t offset, length; /* of text; 0 for a number */
} fields[] = {
    {"key", offsetof(nc_slot, key), NC_SLOT_KEY_DIGITS},
    {"until_ms", offsetof(nc_slot, until_ms)},
    {"value", offsetof(nc_slot, value)},
    {"holder", offsetof(nc_slot, holder), NC_HOLDER_DIGITS},
    {"held_until_ms", offsetof(nc_slot, held_until_ms)},
    {"saved", offsetof(nc_slot, saved), sizeof(nc_parcel_name) - 1},
    {"suspended", offsetof(nc_slot, suspended), sizeof(nc_parcel_name) - 1},
    {"claim", offsetof(nc_slot, claim), NC_SLOT_KEY_DIGITS},
    {"claim_until_ms", offsetof(nc_slot, claim_until_ms)},
};

static void format_slot(nc_buf *out, const nc_slot *slot) {
    nc_buf_addf(out, "{\"kind\":\"%s\"", kinds[slot->kind]);
    for (size_t i = 0; i < NC_COUNT(fields); i++) {
        const char *field = (const char *)slot + fields[i].offset;
        int64_t number = 0;
        if (!fields[i].length) memcpy(&number, field, sizeof number);
        if (number) nc_buf_addf(out, ",\"%s\":%" PRId64, fields[i].name, NC_MIN(number, NC_SEALED_MAX));
        if (fields[i].length && *field) nc_buf_addf(out, ",\"%s\":\"%s\"", fields[i].name, field);
    }
    nc_buf_addc(out, '}');
}

void nc_roster_format(nc_buf *out, const nc_roster *roster) {
    nc_buf_addf(out, "{\"version\":1,\"serial\":%" PRId64 ",\"slots\":[", roster->serial % NC_SEALED_MAX);
    for (size_t i = 0; i < roster->count; i++) {
        if (i) nc_buf_addc(out, ',');
        format_slot(out, &roster->slots[i]);
    }
    nc_buf_adds(out, "]}");
    nc_seal(out);
}

static bool is_hex(nacre_str text) {
    for (size_t i = 0; i < text.len; i++)
        if (!nc_str_has(NC_LIT("0123456789abcdef"), text.ptr[i])) return false;
    return true;
}

bool nc_is_parcel_name(nacre_str name) {
    return name.len == sizeof(nc_parcel_name) - 1 && is_hex((nacre_str){name.ptr, NC_HOLDER_DIGITS}) &&
           name.ptr[NC_HOLDER_DIGITS] == '-' && is_hex(nc_str_from(name, NC_HOLDER_DIGITS + 1));
}

static bool parse_slot(nc_slot *out, const nc_json *json) {
    bool ok = true;
    nacre_str kind = nc_sealed_text(&ok, json, "kind");
    while (out->kind < NC_COUNT(kinds) && !nc_str_is(kind, kinds[out->kind])) out->kind++;
    size_t known = 1;
    for (size_t i = 0; ok && i < NC_COUNT(fields); i++) {
        char *field = (char *)out + fields[i].offset;
        if (!nc_json_get(json, fields[i].name)) continue;
        known++;
        if (!fields[i].length) {
            memcpy(field, &(int64_t){nc_sealed_number(&ok, json, fields[i].name)}, sizeof(int64_t));
            continue;
        }
        nacre_str text = nc_sealed_text(&ok, json, fields[i].name);
        ok = ok && text.len == fields[i].length &&
             (text.len > NC_SLOT_KEY_DIGITS ? nc_is_parcel_name(text) : is_hex(text));
        if (ok) memcpy(field, text.ptr, text.len);
    }
    return ok && out->kind < NC_COUNT(kinds) && known == json->object.count && *out->key.digits &&
           (!*out->claim.digits || *out->suspended.text);
}

static nacre_status parse_members(nc_roster *out, const nc_json *root) {
    bool ok = true;
    out->serial = nc_sealed_number(&ok, root, "serial");
    const nc_json *slots = nc_sealed_member(&ok, root, "slots", NC_JSON_ARRAY);
    if (!ok || slots->array.count > NC_ROSTER_MAX / NC_SLOT_KEY_DIGITS) return NACRE_EINVAL;
    out->slots = nc_alloc(NULL, (out->capacity = slots->array.count + 1) * sizeof *out->slots);
    if (!out->slots) return NACRE_ENOMEM;
    for (; out->count < slots->array.count; out->count++)
        if (!parse_slot(&out->slots[out->count], &slots->array.items[out->count])) return NACRE_EINVAL;
    return NACRE_OK;
}

nacre_status nc_roster_parse(nc_roster *out, nacre_str data, const char *store, nacre_error *err) {
    nc_arena arena = nc_arena_make(NULL);
    nc_json root;
    nacre_status status = nc_unseal(&root, &arena, data, store, NC_ROSTER_KEY, err);
    if (status == NACRE_OK && (status = parse_members(out, &root)) != NACRE_OK)
        status = status == NACRE_ENOMEM ? nc_out_of_memory(err) : nc_sealed_damage(store, NC_ROSTER_KEY, err);
    nc_arena_dispose(&arena);
    return status;
}
