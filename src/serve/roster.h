/* A tenant's roster: the one object that says which sessions and suspended runs there are, who has each, and where its
 * bytes lie. Turns, claims and expiry all go through one conditional write, so clocks only decide when a holder is
 * given up on. They cannot make two succeed. */
#ifndef NC_SERVE_ROSTER_H
#define NC_SERVE_ROSTER_H

#include "base/sha256.h"
#include "workspace/store.h"

#define NC_ROSTER_KEY "server/roster"
#define NC_PARCELS "server/data"
enum { NC_SLOT_KEY_DIGITS = 32, NC_HOLDER_DIGITS = 16, NC_ROSTER_MAX = 16 << 20 };

typedef enum {
    NC_SLOT_SESSION,
    NC_SLOT_RUN,   /* a suspended run that has no session */
    NC_SLOT_ENDED, /* a session that has expired, so that a model can be told */
    NC_SLOT_OUTPUT,
    NC_SLOT_MESSAGE
} nc_slot_kind;

/* Names bytes that never change: their writer, a dash and their SHA-256. Empty for none. */
typedef struct {
    char text[NC_HOLDER_DIGITS + 1 + NC_SHA256_DIGITS + 1];
} nc_parcel_name;

typedef struct {
    char digits[NC_SLOT_KEY_DIGITS + 1];
} nc_slot_key;

/* Times are the store's. */
typedef struct {
    nc_slot_kind kind;
    nc_slot_key key;
    int64_t until_ms, value;
    char holder[NC_HOLDER_DIGITS + 1]; /* empty if there is none; what it is writing is not deleted */
    int64_t held_until_ms;
    nc_parcel_name saved, suspended;
    nc_slot_key claim; /* what resumes the suspended run; empty once that has been used */
    int64_t claim_until_ms;
} nc_slot;

typedef struct {
    nc_version version;
    int64_t serial;
    nc_slot *slots; /* the oldest first */
    size_t count, capacity;
    bool is_changed;
} nc_roster;

/* Reads the roster, leaves out what has expired, lets `change` edit it, and if that sets `is_changed`, writes it back
 * unless another has. Then it starts again, so `change` must see when its work is done already. Afterwards it deletes
 * the parcels that are no longer named. */
typedef nacre_status nc_roster_change(nc_roster *roster, void *context, nacre_error *err);
nacre_status nc_roster_update(nc_store *store, nc_roster_change *change, void *context, nacre_error *err);
/* Removes what has expired or was left half written, and lowers `*next_ms` to when there will be more. */
nacre_status nc_roster_sweep(int64_t *next_ms, nc_store *store, nacre_error *err);

nc_slot *nc_roster_find(const nc_roster *roster, nc_slot_kind kind, const nc_slot_key *key);
size_t nc_roster_count(const nc_roster *roster, nc_slot_kind kind);
/* These two move slots. The first returns NULL without memory. */
nc_slot *nc_roster_add(nc_roster *roster, nc_slot_kind kind, const nc_slot_key *key);
void nc_roster_remove(nc_roster *roster, nc_slot *slot);
/* Removes the oldest of that kind until `most` are left. */
void nc_roster_trim(nc_roster *roster, nc_slot_kind kind, size_t most);
void nc_slot_end(nc_slot *slot);
bool nc_slot_is_held(const nc_roster *roster, const nc_slot *slot);

/* A parcel is written only by the holder of a slot. Reading checks it, and gives NACRE_EINVAL if it is damaged or gone.
 */
nacre_status nc_parcel_write(nc_parcel_name *out, nc_store *store, const char *holder, nacre_str data,
                             nacre_error *err);
nacre_status nc_parcel_read(nc_buf *out, nc_store *store, const nc_parcel_name *name, nacre_error *err);
nacre_status nc_parcel_delete(nc_store *store, const char *name, nacre_error *err);

/* roster_format.c. Free the slots even after a failure. */
nacre_status nc_roster_parse(nc_roster *out, nacre_str data, const char *store, nacre_error *err);
void nc_roster_format(nc_buf *out, const nc_roster *roster);
bool nc_is_parcel_name(nacre_str name);

#endif
