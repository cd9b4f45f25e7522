#include "mcp/client.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define ABOUT "the MCP server %s "

static const int64_t first_retry_ns = NC_SECOND / 2, last_retry_ns = 30 * NC_SECOND;
static const int64_t relist_gap_ns = 20 * NC_MS, relist_wait_ns = 2 * NC_SECOND;

void nc_mcp_log(const nc_mcp_server *server, const char *format, ...) {
    if (!server->host->on_log) return;
    char line[2 * sizeof(nacre_error)];
    int len = snprintf(line, sizeof line, ABOUT, server->name.ptr);
    va_list values;
    va_start(values, format);
    vsnprintf(line + len, sizeof line - (size_t)len, format, values);
    va_end(values);
    server->host->on_log(nacre_cstr(line));
}

static void on_change(void *user) {
    nc_mcp_client *self = user;
    pthread_mutex_lock(&self->lock);
    self->changes++;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static bool is_closing(void *user) { return ((nc_mcp_client *)user)->is_closing; }

static nc_mcp_exchange limits_of(nc_mcp_client *self) {
    return (nc_mcp_exchange){
        .deadline = nc_add_capped(nc_now(), self->server->startup_ns), .is_cancelled = is_closing, .user = self};
}

/* Some older servers exit when their first message is not `initialize`. They get a second start, with no probe. */
static nc_mcp_link *open_link(nc_mcp_client *self, const nc_mcp_exchange *limits, nacre_error *why) {
    nc_mcp_link base = {.server = self->server, .on_change = on_change, .user = self}, *link;
    for (bool may_probe = !self->is_legacy || !self->server->program.argv;; may_probe = false) {
        if ((self->server->program.argv ? nc_mcp_open_stdio : nc_mcp_open_http)(&link, &base, why)) return NULL;
        if (nc_mcp_greet(link, limits, may_probe, why)) break;
        bool has_died = link->is_broken;
        link->transport->close(link);
        if (!has_died || !may_probe || nc_mcp_should_give_up(limits)) return NULL;
    }
    self->is_legacy = !link->is_modern;
    if (link->announces_changes) link->transport->listen(link);
    return link;
}

/* This and the next three are called under the lock, and those that are slow let go of it meanwhile. */
static void keep_catalog(nc_mcp_client *self, nc_mcp_catalog *catalog) {
    if (!catalog) return;
    catalog->is_reviewed = self->catalog && self->catalog->version == catalog->version && self->catalog->is_reviewed;
    nc_mcp_catalog_release(self->catalog);
    self->catalog = catalog;
}

static void drop_link(nc_mcp_client *self) {
    nc_mcp_link *link = self->link;
    self->link = NULL;
    while (self->users) nc_cond_wait(&self->changed, &self->lock, NC_NEVER);
    pthread_mutex_unlock(&self->lock);
    if (link) link->transport->close(link);
    pthread_mutex_lock(&self->lock);
}

static void reconnect(nc_mcp_client *self) {
    drop_link(self);
    uint64_t changes = self->changes;
    pthread_mutex_unlock(&self->lock);
    nacre_error why = {""};
    nc_mcp_exchange limits = limits_of(self);
    nc_mcp_link *link = open_link(self, &limits, &why);
    nc_mcp_catalog *catalog = link ? nc_mcp_catalog_fetch(link, &limits, nc_mcp_handle_call, &why) : NULL;
    if (link && !catalog) link->transport->close(link);
    if (!catalog && !self->is_closing && strcmp(why.message, self->trouble.message) != 0)
        nc_mcp_log(self->server, "%s", why.message);
    pthread_mutex_lock(&self->lock);
    keep_catalog(self, catalog);
    self->link = catalog ? link : NULL;
    self->trouble = catalog ? (nacre_error){""} : why;
    self->retry_ns = catalog ? 0 : NC_MIN(NC_MAX(2 * self->retry_ns, first_retry_ns), last_retry_ns);
    self->retry_at = nc_now() + self->retry_ns;
    self->changes_met = changes;
    self->wants_link = false;
    self->attempts++;
}

/* The gap keeps a server that announces a change with every list from taking a whole core. */
static void relist(nc_mcp_client *self) {
    uint64_t changes = self->changes;
    pthread_mutex_unlock(&self->lock);
    nacre_error why;
    int64_t began = nc_now();
    nc_mcp_exchange limits = limits_of(self);
    nc_mcp_catalog *catalog = nc_mcp_catalog_fetch(self->link, &limits, nc_mcp_handle_call, &why);
    if (!catalog && !self->is_closing) nc_mcp_log(self->server, "%s; its earlier tools stay", why.message);
    pthread_mutex_lock(&self->lock);
    keep_catalog(self, catalog);
    self->changes_met = changes;
    self->relist_at = nc_now() + NC_MAX(relist_gap_ns, nc_now() - began);
}

static bool is_connected(const nc_mcp_client *self) { return self->link && !self->link->is_broken; }
static bool is_behind(const nc_mcp_client *self) { return is_connected(self) && self->changes != self->changes_met; }

static void *keep(void *argument) {
    nc_mcp_client *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->is_closing) {
        if (self->wants_link) {
            reconnect(self);
        } else if (is_behind(self) && nc_now() >= self->relist_at) {
            relist(self);
        } else {
            nc_cond_wait(&self->changed, &self->lock, is_behind(self) ? self->relist_at : NC_NEVER);
            continue;
        }
        pthread_cond_broadcast(&self->changed);
    }
    drop_link(self);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static nc_mcp_client *own_client(const nc_mcp_server *server) {
    nc_mcp_client *client = server->client;
    return client && client->owner == getpid() ? client : NULL;
}

nc_mcp_client *nc_mcp_client_of(nc_mcp_server *server) {
    nc_mcp_client *current = server->client;
    if (current && current->owner == getpid()) return current;
    nc_mcp_client *made = nc_alloc(NULL, sizeof *made);
    if (!made) return NULL;
    *made = (nc_mcp_client){server, getpid(), current, .lock = PTHREAD_MUTEX_INITIALIZER};
    nc_cond_init(&made->changed);
    if (atomic_compare_exchange_strong(&server->client, &current, made)) return made;
    nc_free(NULL, made);
    return current;
}

/* Under the lock. Returns false if no attempt is under way or due. */
static bool want_link(nc_mcp_client *self) {
    if (self->wants_link || nc_now() < self->retry_at) return self->wants_link;
    if (!self->has_keeper && !(self->has_keeper = nc_mcp_start_thread(&self->keeper, keep, self)))
        return nc_fail(&self->trouble, false, "did not start: the host is out of threads");
    pthread_cond_broadcast(&self->changed);
    return self->wants_link = true;
}

bool nc_mcp_borrow(nc_mcp_loan *out, nc_mcp_client *self, const nc_mcp_exchange *limits, nacre_error *why) {
    pthread_mutex_lock(&self->lock);
    if (!is_connected(self) && want_link(self))
        for (uint64_t attempts = self->attempts; attempts == self->attempts && !nc_mcp_should_give_up(limits);)
            nc_cond_wait(&self->changed, &self->lock, nc_now() + NC_MCP_CANCEL_CHECK_NS);
    bool is_lent = self->link != NULL && !self->wants_link;
    if (is_lent) {
        *out = (nc_mcp_loan){self->link, self->catalog};
        self->catalog->references++;
        self->users++;
    } else {
        nc_error_set(why, "%s", *self->trouble.message ? self->trouble.message : "is still starting");
    }
    pthread_mutex_unlock(&self->lock);
    return is_lent;
}

void nc_mcp_give_back(nc_mcp_client *self, nc_mcp_loan loan, const nc_mcp_exchange *limits) {
    nc_mcp_catalog_release(loan.catalog);
    pthread_mutex_lock(&self->lock);
    if (--self->users == 0 && !self->link) pthread_cond_broadcast(&self->changed);
    uint64_t changes = self->changes;
    int64_t until = nc_now() + relist_wait_ns;
    while (is_connected(self) && self->changes_met < changes && nc_now() < until && !nc_mcp_should_give_up(limits))
        nc_cond_wait(&self->changed, &self->lock, nc_now() + NC_MCP_CANCEL_CHECK_NS);
    pthread_mutex_unlock(&self->lock);
}

void nc_mcp_servers_start(nacre_host *host) {
    for (int is_waiting = 0; is_waiting < 2; is_waiting++) {
        for (size_t i = 0; i < host->server_count; i++) {
            nc_mcp_client *self = nc_mcp_client_of(&host->servers[i]);
            if (!self) continue;
            pthread_mutex_lock(&self->lock);
            while (!self->attempts && want_link(self) && is_waiting)
                nc_cond_wait(&self->changed, &self->lock, NC_NEVER);
            pthread_mutex_unlock(&self->lock);
        }
    }
}

typedef struct {
    const nc_mcp_server *server;
    bool is_logged;
} review;

static void on_refusal(nacre_str problem, void *user) {
    const review *self = user;
    if (self->is_logged) nc_mcp_log(self->server, "has a tool that cannot be used: %s", problem.ptr);
}

/* Gives the catalog, or else the trouble if there is any, and sets going whatever is due. */
static nc_mcp_catalog *look(nc_mcp_client *self, nacre_error *trouble) {
    pthread_mutex_lock(&self->lock);
    nc_mcp_catalog *catalog = self->catalog;
    *trouble = self->trouble;
    if (catalog) catalog->references++;
    if (!catalog) want_link(self);
    if (catalog && nc_now() >= catalog->stale_at) {
        catalog->stale_at = nc_now() + last_retry_ns;
        self->changes++;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return catalog;
}

static nacre_status update(nacre_sandbox *sandbox, nc_mcp_server *server, nacre_error *err) {
    nc_mcp_client *self = nc_mcp_client_of(server);
    if (!self) return nc_out_of_memory(err);
    nacre_error trouble;
    nc_mcp_catalog *catalog = look(self, &trouble);
    if (!catalog && !*trouble.message) return NACRE_OK; /* after a fork(), until it has started again */
    review seen = {server, catalog && !atomic_exchange(&catalog->is_reviewed, true)};
    nacre_tool_set set = {sizeof set, server->name, .on_refusal = on_refusal, .user = &seen};
    if (catalog) {
        set.version = catalog->version;
        set.tools = catalog->tools;
        set.count = catalog->count;
    } else {
        nc_error_set(&trouble, ABOUT "%s", server->name.ptr, trouble.message);
        set.outage = nacre_cstr(trouble.message);
        set.version = nc_mcp_hash(set.outage);
    }
    nacre_status status = nacre_sandbox_set_tools(sandbox, &set, err);
    nc_mcp_catalog_release(catalog);
    return status;
}

nacre_status nacre_host_sandbox_update(nacre_sandbox *sandbox, nacre_host *host, nacre_error *err) {
    nacre_status status = NACRE_OK;
    for (size_t i = 0; host && status == NACRE_OK && i < host->server_count; i++)
        status = update(sandbox, &host->servers[i], err);
    return status;
}

nacre_status nc_mcp_servers_check(const nacre_host *host, nacre_error *err) {
    for (const nc_mcp_server *server = host->servers; server && server < host->servers + host->server_count; server++) {
        nc_mcp_client *self = own_client(server);
        nacre_error trouble = {""};
        if (self) {
            pthread_mutex_lock(&self->lock);
            trouble = self->trouble;
            pthread_mutex_unlock(&self->lock);
        }
        if (*trouble.message)
            return nc_document_fail(&host->config, server->source, err, "the server %s", trouble.message);
    }
    return NACRE_OK;
}

nc_mcp_stock nc_mcp_servers_stock(const nacre_host *host) {
    nc_mcp_stock stock = {0};
    for (size_t i = 0; i < host->server_count; i++) {
        nc_mcp_client *self = own_client(&host->servers[i]);
        if (!self) continue;
        pthread_mutex_lock(&self->lock);
        if (self->catalog)
            stock = (nc_mcp_stock){stock.count + self->catalog->count, stock.version * 31 + self->catalog->version};
        pthread_mutex_unlock(&self->lock);
    }
    return stock;
}

bool nc_mcp_servers_dispatch(nacre_host *host, nacre_call *call) {
    void *user = nacre_call_user(call);
    if ((uintptr_t)user - (uintptr_t)host->servers >= host->server_count * sizeof *host->servers) return false;
    nc_mcp_handle_call(call, user);
    return true;
}

/* All are told before any is waited for, so that their graces overlap. */
void nc_mcp_servers_stop(nacre_host *host) {
    for (size_t i = 0; i < host->server_count; i++) {
        nc_workers_stop(&host->servers[i].workers);
        nc_mcp_client *self = own_client(&host->servers[i]);
        if (!self) continue;
        self->is_closing = true;
        on_change(self);
    }
    for (size_t i = 0; i < host->server_count; i++) {
        nc_mcp_client *self = own_client(&host->servers[i]);
        if (self && self->has_keeper) pthread_join(self->keeper, NULL);
        if (self) self->has_keeper = false;
    }
}

void nc_mcp_servers_dispose(nacre_host *host) {
    nc_mcp_servers_stop(host);
    for (size_t i = 0; i < host->server_count; i++) {
        nc_mcp_server *server = &host->servers[i];
        if (own_client(server)) nc_mcp_catalog_release(server->client->catalog);
        for (nc_mcp_client *client = server->client, *next; client; client = next) {
            next = client->inherited;
            nc_free(NULL, client);
        }
        nc_workers_dispose(&server->workers);
        nc_http_client_dispose(&server->http);
        nc_url_dispose(&server->url);
    }
}

void nc_mcp_servers_kill(const nacre_host *host) {
    for (size_t i = 0; i < host->server_count; i++) {
        int group = host->servers[i].process_group;
        if (group && own_client(&host->servers[i])) kill(-group, SIGKILL);
    }
}
