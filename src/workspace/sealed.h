/* The form of every object that changes: a line of JSON that has a "version", and a line with that line's SHA-256. */
#ifndef NC_WORKSPACE_SEALED_H
#define NC_WORKSPACE_SEALED_H

#include "base/json.h"

#define NC_SEALED_MAX INT64_C(999999999999999999)

/* Ends the first line, which the buffer holds, and adds the second. */
void nc_seal(nc_buf *out);
/* Reads version 1. Gives NACRE_EINVAL for anything else, with a message that begins with `store` and `key`. */
nacre_status nc_unseal(nc_json *out, nc_arena *arena, nacre_str data, const char *store, const char *key,
                       nacre_error *err);
nacre_status nc_sealed_damage(const char *store, const char *key, nacre_error *err);

/* These clear `*is_sound` at any fault, so read freely and check once. A number is whole, from 0 to NC_SEALED_MAX. */
const nc_json *nc_sealed_member(bool *is_sound, const nc_json *object, const char *key, nc_json_type type);
int64_t nc_sealed_number(bool *is_sound, const nc_json *object, const char *key);
nacre_str nc_sealed_text(bool *is_sound, const nc_json *object, const char *key);

#endif
