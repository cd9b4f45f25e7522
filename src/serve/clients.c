/* Mcp-Session-Ids. Being enrolled counts as one holder. */
#include "base/clock.h"
#include "serve/tenant.h"

enum { CLIENTS_OF_A_TENANT = 1024, RANDOM_DIGITS = 23 };

nc_client *nc_client_new(void) {
    nc_client *client = nc_alloc(NULL, sizeof *client);
    if (!client) return NULL;
    client->holders = 1;
    if ((client->peer = nc_mcp_peer_new()) != NULL) return client;
    nc_free(NULL, client);
    return NULL;
}

void nc_client_release(nc_client *client) {
    if (!client) return;
    client->idle_since = nc_now();
    if (--client->holders > 0) return;
    nc_mcp_peer_free(client->peer);
    nc_free(NULL, client);
}

static void strike_off(nc_tenant *tenant, nc_client **link) {
    nc_client *client = *link;
    *link = client->next;
    tenant->client_count--;
    nc_client_release(client);
}

static bool is_idle(const nc_client *client) { return client->holders == 1; }

static bool make_room(nc_tenant *tenant) {
    if (tenant->client_count < CLIENTS_OF_A_TENANT) return true;
    nc_client **oldest = NULL;
    for (nc_client **link = &tenant->clients; *link; link = &(*link)->next)
        if (is_idle(*link) && (!oldest || (*link)->idle_since <= (*oldest)->idle_since)) oldest = link;
    if (oldest) strike_off(tenant, oldest);
    return oldest != NULL;
}

static bool enter(const nc_pass *pass, nc_client *client) {
    nc_tenant *tenant = pass->account->tenant;
    if (!make_room(tenant)) return false;
    client->holders++;
    client->owner = pass->account->serial;
    client->next = tenant->clients;
    tenant->clients = client;
    tenant->client_count++;
    return true;
}

/* Between replicas an id says all that there is to know of its client: after the random digits, whether it can elicit,
 * and then a hash that ties it to its token. That needs no secret, as whoever has the token could make any client. */
static void complete_id(char id[NC_RANDOM_ID_DIGITS + 1], const nc_pass *pass, bool can_elicit) {
    id[RANDOM_DIGITS] = can_elicit ? '1' : '0';
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, nacre_cstr(pass->account->key.digits));
    nc_sha256_add(&hash, (nacre_str){id, RANDOM_DIGITS + 1});
    memcpy(id + RANDOM_DIGITS + 1, nc_sha256_hex(&hash).digits, NC_RANDOM_ID_DIGITS - RANDOM_DIGITS - 1);
}

bool nc_client_enrol(const nc_pass *pass, nc_client *client) {
    if (nc_random_id(client->id, NULL) != NACRE_OK) return false;
    if (nc_pass_is_shared(pass)) complete_id(client->id, pass, nc_mcp_peer_can_elicit(client->peer));
    return enter(pass, client);
}

static nc_client *adopt(const nc_pass *pass, nacre_str id) {
    nc_client *client = id.len == NC_RANDOM_ID_DIGITS ? nc_client_new() : NULL;
    if (!client) return NULL;
    bool can_elicit = id.ptr[RANDOM_DIGITS] == '1';
    memcpy(client->id, id.ptr, RANDOM_DIGITS);
    complete_id(client->id, pass, can_elicit);
    nc_mcp_peer_initialize(client->peer, can_elicit);
    if (nc_str_is(id, client->id) && enter(pass, client)) return client;
    nc_client_release(client);
    return NULL;
}

nc_client *nc_client_find(const nc_pass *pass, nacre_str id) {
    nc_client *client = pass->account->tenant->clients;
    while (client && (client->owner != pass->account->serial || !nc_str_is(id, client->id))) client = client->next;
    if (client) client->holders++;
    return client || !nc_pass_is_shared(pass) ? client : adopt(pass, id);
}

void nc_client_dismiss(const nc_pass *pass, nc_client *client) {
    nc_tenant *tenant = pass->account->tenant;
    nc_client **link = &tenant->clients;
    while (*link && *link != client) link = &(*link)->next;
    nc_mcp_peer_cancel_all(client->peer);
    if (*link) strike_off(tenant, link);
}

void nc_clients_sweep(nc_tenant *tenant, int64_t before) {
    for (nc_client **link = &tenant->clients; *link;) {
        if (is_idle(*link) && (*link)->idle_since <= before)
            strike_off(tenant, link);
        else
            link = &(*link)->next;
    }
}
