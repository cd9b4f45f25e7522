#include "base/clock.h"
#include "base/error.h"
#include "sandbox/replica.h"
#include "serve/exchange.h"
#include "tools/host.h"

#define SWEEP_NS NC_SECOND
/* timeout(1) and others send one signal twice. That should not cut the drain short. */
#define ECHO_NS (200 * NC_MS)
/* For clients to take the last responses. */
#define FAREWELL_NS (2 * NC_SECOND)

static nacre_status start(nc_server *server, nacre_error *err) {
    nc_server_options *options = &server->options;
    nc_mcp_tenant_options *sessions = &options->ledger.sessions;
    server->memory = (nc_mcp_memory){nc_sandbox_footprint, options->memory_mb << 20, options->tenant_memory_mb << 20};
    sessions->on_result = nc_metrics_note_result;
    sessions->user = &server->metrics;
    sessions->memory = &server->memory;
    nc_httpd_options http = {nc_route,
                             nc_exchange_take_body,
                             nc_exchange_lose_client,
                             server,
                             nc_scale_capped(options->client_ms, NC_MS),
                             (size_t)options->connections};
    nacre_status status = nc_site_init(&server->site, options->hosts, options->origins, err);
    if (status == NACRE_OK && sessions->workspaces)
        status =
            nc_depot_new(&server->depot, sessions->workspaces, sessions->session_idle_ns, sessions->host->on_log, err);
    options->ledger.depot = server->depot;
    if (status == NACRE_OK && (server->ledger = nc_ledger_new(&options->ledger)) == NULL)
        status = nc_out_of_memory(err);
    if (status == NACRE_OK) status = nc_scheduler_new(&server->scheduler, (size_t)options->threads, err);
    return status == NACRE_OK ? nc_httpd_new(&server->httpd, options->address, &http, err) : status;
}

nacre_status nc_server_new(nc_server **out, const nc_server_options *options, nacre_error *err) {
    nc_server *server = *out = nc_alloc(NULL, sizeof *server);
    if (!server) return nc_out_of_memory(err);
    server->options = *options;
    pthread_mutex_init(&server->mail_lock, NULL);
    nacre_status status = start(server, err);
    if (status == NACRE_OK) return status;
    nc_server_free(server);
    *out = NULL;
    return status;
}

void nc_server_free(nc_server *server) {
    if (!server) return;
    nc_scheduler_free(server->scheduler);
    nc_httpd_free(server->httpd);
    nc_ledger_free(server->ledger);
    nc_depot_free(server->depot);
    nc_site_dispose(&server->site);
    pthread_mutex_destroy(&server->mail_lock);
    nc_free(NULL, server);
}

const char *nc_server_address(const nc_server *server) { return nc_httpd_address(server->httpd); }

bool nc_server_is_loopback(const nc_server *server) { return nc_httpd_is_loopback(server->httpd); }

void nc_server_stop(nc_server *server) {
    int64_t now = nc_now();
    atomic_compare_exchange_strong(&server->first_stop, &(int64_t){0}, now);
    server->last_stop = now;
    nc_httpd_interrupt(server->httpd);
}

static void turn(nc_server *server) {
    nc_httpd_turn(server->httpd);
    nc_exchanges_deliver(server);
}

/* It goes on listening, for the health check and for answers to questions that runs have asked. */
static size_t drain(nc_server *server) {
    server->is_draining = true;
    nc_httpd_wind_down(server->httpd);
    int64_t deadline = nc_add_capped(server->first_stop, nc_scale_capped(server->options.drain_ms, NC_MS));
    while (server->run_count && nc_now() < deadline && server->last_stop < server->first_stop + ECHO_NS) turn(server);
    size_t cancelled = server->run_count;
    nc_exchanges_cancel(server);
    nc_checkouts_hurry(server->options.ledger.sessions.workspaces);
    while (server->run_count) turn(server);
    for (deadline = nc_now() + FAREWELL_NS; nc_httpd_has_unsent(server->httpd) && nc_now() < deadline;) turn(server);
    return cancelled;
}

size_t nc_server_run(nc_server *server) {
    for (int64_t next_sweep = 0; !server->first_stop; turn(server)) {
        if (nc_now() < next_sweep) continue;
        nc_ledger_sweep(server->ledger, server->scheduler);
        next_sweep = nc_now() + SWEEP_NS;
    }
    return drain(server);
}
