/* Sessions and suspended runs in the store: what vault.c and lodging.c share. */
#ifndef NC_SERVE_VAULT_H
#define NC_SERVE_VAULT_H

#include "mcp/vault.h"
#include "serve/roster.h"
#include "serve/tenant.h"

/* A slot's `value`: how its last run ended, if that left nothing. */
enum { NC_WAS_KEPT, NC_WAS_FORSAKEN, NC_WAS_CUT_OFF, NC_HAD_EXPIRED };

/* One request's hold on a slot. */
typedef struct {
    nc_shelf *shelf;
    const nc_mcp_tenant_options *options;
    nc_slot_kind kind;
    nc_slot_key key;
    nc_slot_key claim; /* of the run that it resumes or suspends, or empty */
    char holder[NC_HOLDER_DIGITS + 1];
    bool is_held;

    nc_parcel_name parcel; /* that it has found, or is about to name */
    int64_t value;         /* likewise */
    int64_t renew_at, listen_at;
} nc_lodging;

/* The key of all those parts together. */
nc_slot_key nc_slot_key_of(const nacre_str *parts, size_t count);
nc_lodging nc_lodging_make(const nc_mcp_request *request, nc_slot_kind kind);

/* Takes the slot with its key, which is made if need be, or else the one with its claim. Gives NACRE_ENOTFOUND if none
 * has that claim, NACRE_ELOCKED if another holds it, and NACRE_ELIMIT if there is no room. */
nacre_status nc_lodging_take(nc_lodging *self, nacre_error *err);
/* These give NACRE_ENOTFOUND if the slot has been taken over. */
nacre_status nc_lodging_renew(nc_lodging *self, nacre_error *err);
nacre_status nc_lodging_use_claim(nc_lodging *self, nacre_error *err);
/* Stores the bytes and lets go. With a claim, they are a suspended run, and NACRE_ELOCKED says that too many are. */
nacre_status nc_lodging_fill(nc_lodging *self, nacre_str data, nacre_error *err);
/* Lets go, if it holds the slot. With `has_run`, the next holder learns that a run was lost. */
void nc_lodging_leave(nc_lodging *self, bool has_run);

extern const nc_mcp_vault nc_vault;

#endif
