/* What the ledger's files share. */
#ifndef NC_SERVE_TENANT_H
#define NC_SERVE_TENANT_H

#include <pthread.h>

#include "base/sha256.h"
#include "serve/budgets.h"
#include "serve/ledger.h"

typedef struct nc_tenant {
    char name[NC_TOKEN_NAME_MAX + 1]; /* first, as the key of a search */
    struct nc_tenant *next;
    nacre_host *host;
    nc_load load;
    nc_shelf shelf; /* its store is NULL if there is no depot */
    nc_mcp_tenant *sessions;
    struct nc_account *accounts; /* each before its parent */
    nc_client *clients;
    size_t client_count;
} nc_tenant;

/* One block of a token, as a sandbox that never runs. The next block's is its child, and a session's is its fork. So
 * the gate puts every call to each block's policy, and charges each block's budgets. */
typedef struct nc_account {
    nc_digest key; /* first, as the key of a search */
    struct nc_account *next, *parent, *root;
    nc_tenant *tenant;
    uint64_t serial; /* the scope of its sessions, if they are in memory */
    pthread_mutex_t lock;
    nacre_sandbox *sandbox; /* under the lock */
    size_t holders;         /* passes and children */
    size_t descendants;     /* of a root */
    size_t pins;            /* of a root: the passes, and the accounts that must not be forgotten, in its tree */
    _Atomic int64_t expires;
    int64_t idle_since;
    bool has_memory; /* of budgets or marks, which only a depot would keep if it were made anew */

    /* With a depot: */
    nc_treasurer treasurer;
    pthread_mutex_t turn;            /* of a root: held while a call in its tree is decided and recorded */
    _Atomic int64_t recorded_expiry; /* the last that nc_budgets_renew() has seen to */
} nc_account;

/* clients.c. Dismisses those that have been idle since before that time. */
void nc_clients_sweep(nc_tenant *tenant, int64_t before);

#endif
