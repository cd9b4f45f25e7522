/* Tenants, and the accounts of their tokens. An account with budgets is never forgotten before its token expires,
 * unless they are in the store. */
#include <search.h>

#include "base/clock.h"
#include "base/error.h"
#include "serve/janitor.h"
#include "serve/vault.h"
#include "tools/host.h"

enum { MOST_DESCENDANTS = 1024, KNOWN_TOKENS = 4096 };

/* A token whose signatures have been checked. That takes longer than a small run. */
typedef struct {
    uint8_t hash[NC_SHA256_SIZE];
    nc_digest account;
    int64_t expires;
} known_token;

struct nc_ledger {
    nc_ledger_options options;
    nc_tenant *tenants;
    void *tenants_by_name, *accounts_by_key; /* trees, which no choice of keys can slow */
    size_t tenant_count, root_count;
    nc_janitor janitor;
    uint64_t last_serial;
    known_token known[KNOWN_TOKENS];
};

static int by_text(const void *a, const void *b) { return strcmp(a, b); }

static void *look_up(void *const *tree, const char *key) {
    void **node = (void **)tfind(key, tree, by_text);
    return node ? *node : NULL;
}

static nacre_status fork_account(nacre_sandbox **out, void *user, nacre_error *err) {
    nc_account *account = user;
    pthread_mutex_lock(&account->lock);
    nacre_status status = nacre_host_sandbox_update(account->sandbox, account->tenant->host, err);
    if (status == NACRE_OK) status = nacre_sandbox_fork(out, account->sandbox, err);
    pthread_mutex_unlock(&account->lock);
    if (status == NACRE_OK && account->tenant->shelf.store) nc_sandbox_set_treasurer(*out, &account->treasurer);
    return status;
}

nc_ledger *nc_ledger_new(const nc_ledger_options *options) {
    nc_ledger *ledger = nc_alloc(NULL, sizeof *ledger);
    if (!ledger) return NULL;
    ledger->options = *options;
    ledger->options.sessions.new_sandbox = fork_account;
    ledger->options.sessions.vault = options->depot ? &nc_vault : NULL;
    return ledger;
}

/* ---- Forgetting ---- */

static bool is_precious(const nc_account *account) { return account->has_memory && !account->tenant->shelf.store; }

static void close_account(nc_ledger *ledger, nc_account **link) {
    nc_account *account = *link;
    *link = account->next;
    tdelete(account, &ledger->accounts_by_key, by_text);
    account->root->pins -= is_precious(account);
    if (account->parent) {
        account->parent->holders--;
        account->root->descendants--;
    } else {
        ledger->root_count--;
    }
    nacre_sandbox_free(account->sandbox);
    pthread_mutex_destroy(&account->lock);
    pthread_mutex_destroy(&account->turn);
    nc_free(NULL, account);
}

/* All but its sessions. */
static void close_tenant(nc_ledger *ledger, nc_tenant **link) {
    nc_tenant *tenant = *link;
    *link = tenant->next;
    tdelete(tenant, &ledger->tenants_by_name, by_text);
    ledger->tenant_count--;
    nc_clients_sweep(tenant, NC_NEVER);
    while (tenant->accounts) close_account(ledger, &tenant->accounts);
    nc_store_free(tenant->shelf.store);
    nc_free(NULL, tenant);
}

static void sweep_accounts(nc_ledger *ledger, nc_tenant *tenant) {
    const nc_mcp_tenant_options *sessions = &ledger->options.sessions;
    int64_t date = nc_token_now(),
            sessionless_since = nc_now() - nc_add_capped(sessions->session_idle_ns, sessions->approval_ns);
    for (nc_account **link = &tenant->accounts; *link;) {
        const nc_account *account = *link;
        bool is_spent = account->expires <= date || (!is_precious(account) && account->idle_since < sessionless_since);
        if (is_spent && account->holders == 0)
            close_account(ledger, link);
        else
            link = &(*link)->next;
    }
}

void nc_ledger_sweep(nc_ledger *ledger, nc_scheduler *scheduler) {
    if (ledger->janitor.is_busy) return;
    for (nc_tenant **link = &ledger->tenants; *link;) {
        nc_tenant *tenant = *link;
        sweep_accounts(ledger, tenant);
        nc_clients_sweep(tenant, nc_now() - ledger->options.sessions.session_idle_ns);
        bool is_gone = !tenant->accounts && !tenant->clients;
        if (nc_janitor_assign(&ledger->janitor, tenant->sessions, is_gone) && is_gone)
            close_tenant(ledger, link);
        else
            link = &tenant->next;
    }
    nc_janitor_start(&ledger->janitor, scheduler);
}

nc_census nc_ledger_census(const nc_ledger *ledger) {
    return (nc_census){ledger->tenant_count, ledger->root_count, ledger->janitor.sessions_left};
}

void nc_ledger_free(nc_ledger *ledger) {
    if (!ledger) return;
    while (ledger->tenants) {
        nc_mcp_tenant_free(ledger->tenants->sessions);
        close_tenant(ledger, &ledger->tenants);
    }
    nc_janitor_dispose(&ledger->janitor);
    nc_free(NULL, ledger);
}

/* ---- Opening ---- */

static nc_tenant *open_tenant(nc_ledger *ledger, nacre_str name) {
    nc_tenant wanted = {.next = ledger->tenants, .host = ledger->options.sessions.host};
    memcpy(wanted.name, name.ptr, name.len);
    nc_tenant *tenant = look_up(&ledger->tenants_by_name, wanted.name);
    if (tenant || (tenant = nc_alloc(NULL, sizeof *tenant)) == NULL) return tenant;
    *tenant = wanted;
    nc_mcp_tenant_options sessions = ledger->options.sessions;
    sessions.name = nacre_cstr(tenant->name);
    if (!ledger->options.depot || nc_shelf_open(&tenant->shelf, ledger->options.depot, sessions.name, NULL) == NACRE_OK)
        tenant->sessions = nc_mcp_tenant_new(&sessions);
    if (tenant->sessions && tsearch(tenant, &ledger->tenants_by_name, by_text)) {
        ledger->tenant_count++;
        return ledger->tenants = tenant;
    }
    nc_mcp_tenant_free(tenant->sessions);
    nc_store_free(tenant->shelf.store);
    nc_free(NULL, tenant);
    return NULL;
}

static bool some_rule_has(const nc_json *rules, const char *key) {
    for (uint32_t i = 0; rules && rules->type == NC_JSON_ARRAY && i < rules->array.count; i++)
        if (nc_json_get(&rules->array.items[i], key)) return true;
    return false;
}

static bool has_memory(const nc_json *policy) {
    const nc_json *grants = nc_json_get(policy, "grants");
    return some_rule_has(grants, "max_calls") || some_rule_has(grants, "max_total") || some_rule_has(grants, "rate") ||
           some_rule_has(nc_json_get(policy, "guards"), "after");
}

/* The expiry is left out, so that a token can be renewed. Neither a name nor a key has a space. */
static nc_digest key_of(const nc_account *parent, const nc_claims *claims, nacre_str policy) {
    nacre_str parts[] = {nacre_cstr(parent ? parent->key.digits : ""), claims->tenant, claims->id, policy};
    nc_sha256 hash = nc_sha256_start();
    for (size_t i = 0; i < NC_COUNT(parts); i++) {
        nc_sha256_add(&hash, parts[i]);
        nc_sha256_add(&hash, NC_LIT(" "));
    }
    return nc_sha256_hex(&hash);
}

/* In these two, the longest idle makes way, of those that have no budget to lose. */
static bool make_room_for_root(nc_ledger *ledger) {
    if (ledger->root_count < ledger->options.max_tokens) return true;
    nc_account *oldest = NULL;
    for (nc_tenant *tenant = ledger->tenants; tenant; tenant = tenant->next)
        for (nc_account *account = tenant->accounts; account; account = account->next)
            if (!account->parent && !account->pins && (!oldest || account->idle_since < oldest->idle_since))
                oldest = account;
    if (!oldest) return false;
    nc_account **link = &oldest->tenant->accounts;
    while (*link != oldest) {
        if ((*link)->root == oldest)
            close_account(ledger, link);
        else
            link = &(*link)->next;
    }
    close_account(ledger, link);
    return true;
}

/* A holder can narrow a token without end, so those copies have a bound that touches no other token. */
static bool make_room_for_child(nc_ledger *ledger, const nc_account *parent) {
    if (parent->root->descendants < MOST_DESCENDANTS) return true;
    nc_account **oldest = NULL;
    for (nc_account **link = &parent->tenant->accounts; *link; link = &(*link)->next) {
        const nc_account *account = *link;
        if (account->root != parent->root || account == parent || account->holders || is_precious(account)) continue;
        if (!oldest || account->idle_since <= (*oldest)->idle_since) oldest = link;
    }
    if (oldest) close_account(ledger, oldest);
    return oldest != NULL;
}

static nacre_status derive(nacre_sandbox **out, nacre_sandbox *parent, nacre_str policy, nacre_error *err) {
    nacre_error problem;
    nacre_status status =
        nacre_sandbox_child(out, parent, &(nacre_child_options){sizeof(nacre_child_options), policy}, &problem);
    if (status == NACRE_OK) return status;
    if (status != NACRE_ECONFIG) return nc_fail(err, NACRE_ESYSTEM, "%s", problem.message);
    /* The suggestion could name a tool that the holder must not hear of. */
    char *suggestion = strstr(problem.message, "matches no tool; did you mean");
    if (suggestion) suggestion[strlen("matches no tool")] = 0;
    return nc_fail(err, status, "the token's policy does not fit this server: %s", problem.message);
}

static nacre_status make_sandbox(nc_account *account, const nc_ledger *ledger, const nc_claims *claims,
                                 nacre_str policy, nacre_error *err) {
    nc_account *parent = account->parent;
    nacre_status status;
    if (parent) {
        pthread_mutex_lock(&parent->lock);
        status = nacre_host_sandbox_update(parent->sandbox, parent->tenant->host, err) ? NACRE_ESYSTEM : NACRE_OK;
        if (status == NACRE_OK) status = derive(&account->sandbox, parent->sandbox, policy, err);
        pthread_mutex_unlock(&parent->lock);
        return status;
    }
    nacre_sandbox *root = NULL;
    status = ledger->options.new_root(&root, claims, ledger->options.user, err) ? NACRE_ESYSTEM : NACRE_OK;
    if (status == NACRE_OK) status = derive(&account->sandbox, root, policy, err);
    nacre_sandbox_free(root);
    return status;
}

static void enter(nc_ledger *ledger, nc_account *account, const nc_claims *claims) {
    nc_account *parent = account->parent;
    pthread_mutex_init(&account->lock, NULL);
    pthread_mutex_init(&account->turn, NULL);
    account->treasurer.settle = nc_budgets_settle;
    account->root = parent ? parent->root : account;
    account->serial = ++ledger->last_serial;
    account->idle_since = nc_now();
    account->has_memory = has_memory(&claims->policy) || (!parent && has_memory(ledger->options.policy));
    account->next = account->tenant->accounts;
    account->tenant->accounts = account;
    account->root->pins += is_precious(account);
    ledger->root_count += !parent;
    if (!parent) return;
    parent->holders++;
    parent->root->descendants++;
}

static nacre_status open_account(nc_account **out, nc_ledger *ledger, nc_account *parent, const nc_claims *claims,
                                 nacre_str policy, nacre_error *err) {
    nc_digest key = key_of(parent, claims, policy);
    if ((*out = look_up(&ledger->accounts_by_key, key.digits)) != NULL) return NACRE_OK;
    if (!(parent ? make_room_for_child(ledger, parent) : make_room_for_root(ledger)))
        return nc_fail(err, NACRE_ELIMIT, "too many tokens are in use; wait for some to expire");
    nc_tenant *tenant = parent ? parent->tenant : open_tenant(ledger, claims->tenant);
    nc_account *account = tenant ? nc_alloc(NULL, sizeof *account) : NULL;
    if (!account) return nc_out_of_memory(err);
    *account = (nc_account){key, .parent = parent, .tenant = tenant};
    nacre_status status = make_sandbox(account, ledger, claims, policy, err);
    if (status == NACRE_OK && !tsearch(account, &ledger->accounts_by_key, by_text)) status = nc_out_of_memory(err);
    if (status == NACRE_OK) {
        enter(ledger, *out = account, claims);
        return status;
    }
    nacre_sandbox_free(account->sandbox);
    nc_free(NULL, account);
    return status;
}

static nacre_status open_chain(nc_account **out, nc_ledger *ledger, const nc_token *token, nacre_error *err) {
    nacre_status status = NACRE_OK;
    int64_t expires = NC_TOKEN_LATEST;
    *out = NULL;
    for (const nc_claims *claims = token->blocks; status == NACRE_OK && claims < token->blocks + token->count;
         claims++) {
        nc_buf policy = nc_buf_make(NULL, SIZE_MAX);
        nc_json_write(&policy, &claims->policy, NULL);
        status =
            policy.status ? nc_out_of_memory(err) : open_account(out, ledger, *out, claims, nc_buf_str(&policy), err);
        nc_buf_dispose(&policy);
        expires = NC_MIN(expires, claims->expires);
        if (status == NACRE_OK) (*out)->expires = NC_MAX((*out)->expires, expires);
    }
    return status;
}

static nacre_status check_date(int64_t expires, nacre_error *err) {
    return nc_token_now() < expires ? NACRE_OK : nc_fail(err, NACRE_EINVAL, "the token has expired");
}

static nacre_status verify(nc_pass *out, nc_ledger *ledger, nacre_str text, nacre_error *err) {
    nc_token token;
    nacre_status status = nc_token_read(&token, text, ledger->options.issuers, ledger->options.issuer_count, err);
    if (status == NACRE_OK) status = check_date(out->expires = token.expires, err);
    if (status == NACRE_OK) status = open_chain(&out->account, ledger, &token, err);
    nc_token_dispose(&token);
    return status;
}

nacre_status nc_ledger_admit(nc_pass *out, nc_ledger *ledger, nacre_str token, nacre_error *err) {
    *out = (nc_pass){0};
    if (ledger->options.issuer_count == 0) return nc_fail(err, NACRE_EINVAL, "this server has no key");
    known_token seen;
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, token);
    nc_sha256_finish(seen.hash, &hash);
    known_token *known = &ledger->known[(seen.hash[0] << 8 | seen.hash[1]) % KNOWN_TOKENS];
    nc_pass pass = {.expires = known->expires};
    if (memcmp(known->hash, seen.hash, sizeof seen.hash) == 0)
        pass.account = look_up(&ledger->accounts_by_key, known->account.digits);
    /* An account that was made anew by a sooner token has yet to hear of this one's expiry. */
    bool is_known = pass.account && pass.account->expires >= pass.expires;
    nacre_status status = is_known ? check_date(pass.expires, err) : verify(&pass, ledger, token, err);
    if (status != NACRE_OK || !pass.account) return status;
    seen.account = pass.account->key;
    seen.expires = pass.expires;
    *known = seen;
    pass.account->holders++;
    pass.account->root->pins++;
    pass.load = &pass.account->tenant->load;
    pass.was_known = is_known;
    *out = pass;
    return NACRE_OK;
}

void nc_pass_release(nc_pass *pass) {
    pass->account->holders--;
    pass->account->root->pins--;
    pass->account->idle_since = pass->account->root->idle_since = nc_now();
    *pass = (nc_pass){0};
}

bool nc_pass_is_shared(const nc_pass *pass) { return pass->account->tenant->shelf.store != NULL; }

/* Sessions are the token's, not just the tenant's. Otherwise a narrow token could leave code for a wide one to run. */
void nc_pass_direct(nc_mcp_channel *channel, const nc_pass *pass) {
    channel->tenant = pass->account->tenant->sessions;
    channel->scope = nc_pass_is_shared(pass)
                         ? nacre_cstr(pass->account->key.digits)
                         : (nacre_str){(const char *)&pass->account->serial, sizeof pass->account->serial};
    channel->scope_user = pass->account;
}
