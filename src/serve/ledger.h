/* All that the server remembers between requests: tokens' budgets, and tenants' sessions and suspended runs. With a
 * depot, it has only what can be made again from the store. Only the server's own thread may call it, and it never
 * waits. */
#ifndef NC_SERVE_LEDGER_H
#define NC_SERVE_LEDGER_H

#include "mcp/server.h"
#include "serve/depot.h"
#include "serve/scheduler.h"
#include "serve/token.h"

typedef struct nc_ledger nc_ledger;

typedef struct {
    const nc_public_key *issuers;
    size_t issuer_count;
    /* Makes a sandbox with the server's own policy, for one minted token, and sharing nothing with another's. */
    nacre_status (*new_root)(nacre_sandbox **out, const nc_claims *claims, void *user, nacre_error *err);
    void *user;
    const nc_json *policy;          /* the server's own */
    size_t max_tokens;              /* minted ones, remembered at once */
    nc_mcp_tenant_options sessions; /* without `new_sandbox`, `name` and `vault` */
    const nc_depot *depot;          /* or NULL */
} nc_ledger_options;

/* Returns NULL if there is no memory. What the options point to must outlast it. */
nc_ledger *nc_ledger_new(const nc_ledger_options *options);
/* Release everything first. Accepts NULL. */
void nc_ledger_free(nc_ledger *ledger);

typedef struct {
    size_t tenants, tokens, sessions;
} nc_census;

nc_census nc_ledger_census(const nc_ledger *ledger);
/* Forgets what has expired. Some of that is a job, so free the scheduler before the ledger. */
void nc_ledger_sweep(nc_ledger *ledger, nc_scheduler *scheduler);

/* ---- Tokens ---- */

/* What a tenant is using now. The ledger only holds it. */
typedef struct {
    nc_share share;
    nc_heap bodies;
    size_t requests, runs;
} nc_load;

/* Leave for one request to use a token's policy, budgets and sessions. */
typedef struct {
    struct nc_account *account;
    nc_load *load;
    int64_t expires; /* Unix seconds */
    bool was_known;  /* no signature had to be checked */
} nc_pass;

/* Gives NACRE_EINVAL for a token that is not good, NACRE_ECONFIG for one whose policy does not fit this server, and
 * NACRE_ELIMIT if too many are in use. */
nacre_status nc_ledger_admit(nc_pass *out, nc_ledger *ledger, nacre_str token, nacre_error *err);
void nc_pass_release(nc_pass *pass);
/* Whether other processes serve it too. */
bool nc_pass_is_shared(const nc_pass *pass);
/* Sets the channel's tenant and scope. */
void nc_pass_direct(nc_mcp_channel *channel, const nc_pass *pass);

/* ---- Clients of the revisions that begin with `initialize` ---- */

typedef struct nc_client {
    char id[NC_RANDOM_ID_DIGITS + 1]; /* its Mcp-Session-Id */
    nc_mcp_peer *peer;
    /* The rest is the ledger's. */
    struct nc_client *next;
    uint64_t owner; /* the serial of an account */
    size_t holders;
    int64_t idle_since;
} nc_client;

/* These two give one to release, or NULL. A new one cannot be found until it is enrolled, and then only by its token,
 * or a narrow one could answer a wide one's questions. Where passes are shared, one that another process enrolled is
 * found too.
 */
nc_client *nc_client_new(void);
nc_client *nc_client_find(const nc_pass *pass, nacre_str id);
/* At the tenant's bound the longest idle makes way. Returns false if none is idle. */
bool nc_client_enrol(const nc_pass *pass, nc_client *client);
void nc_client_dismiss(const nc_pass *pass, nc_client *client);
void nc_client_release(nc_client *client); /* Accepts NULL. */

#endif
