#include "workspace/sealed.h"

#include <inttypes.h>

#include "workspace/blobs.h"

enum { VERSION = 1, MOST_DIGITS = 18 };

void nc_seal(nc_buf *out) {
    nc_hash sum = nc_hash_of(nc_buf_str(out));
    nc_buf_addf(out, "\n%s\n", nc_hash_hex(&sum).digits);
}

const nc_json *nc_sealed_member(bool *is_sound, const nc_json *object, const char *key, nc_json_type type) {
    static const nc_json nothing = {0};
    const nc_json *value = nc_json_get(object, key);
    *is_sound &= value && value->type == type;
    return value && value->type == type ? value : &nothing;
}

int64_t nc_sealed_number(bool *is_sound, const nc_json *object, const char *key) {
    nacre_str digits = nc_sealed_member(is_sound, object, key, NC_JSON_NUMBER)->text;
    int64_t value = 0;
    for (size_t i = 0; i < digits.len && *is_sound; i++) {
        *is_sound = i < MOST_DIGITS && digits.ptr[i] >= '0' && digits.ptr[i] <= '9';
        if (*is_sound) value = value * 10 + digits.ptr[i] - '0';
    }
    return value;
}

nacre_str nc_sealed_text(bool *is_sound, const nc_json *object, const char *key) {
    return nc_sealed_member(is_sound, object, key, NC_JSON_STRING)->text;
}

nacre_status nc_sealed_damage(const char *store, const char *key, nacre_error *err) {
    return nc_fail(err, NACRE_EINVAL, "%s/%s is damaged, or Nacre did not write it", store, key);
}

nacre_status nc_unseal(nc_json *out, nc_arena *arena, nacre_str data, const char *store, const char *key,
                       nacre_error *err) {
    nacre_str line = {0}, digits = {0};
    nc_str_split(&line, &data, '\n');
    nc_str_split(&digits, &data, '\n');
    nc_hash given, sum = nc_hash_of(line);
    nacre_status status = nc_hash_parse(&given, digits) && nc_hash_eq(&given, &sum) && data.len == 0
                              ? nc_json_parse(out, &(nc_json_reader){arena}, line)
                              : NACRE_EINVAL;
    if (status == NACRE_ENOMEM) return nc_out_of_memory(err);
    bool has_version = status == NACRE_OK;
    int64_t version = has_version ? nc_sealed_number(&has_version, out, "version") : 0;
    if (!has_version || version < VERSION) return nc_sealed_damage(store, key, err);
    if (version == VERSION) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "%s/%s has format %" PRId64 ", which needs a later Nacre than " NACRE_VERSION,
                   store, key, version);
}
