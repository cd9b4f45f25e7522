#include "serve/metrics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/read.h"

/* In seconds. One more bucket has the rest. */
static const double bounds[NC_DURATION_BUCKETS - 1] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                                       0.1,    0.25,  1,      2.5,   10,   60};

void nc_metrics_note_result(const nacre_result *result, void *user) {
    nc_metrics *metrics = user;
    metrics->runs[nacre_result_status(result)]++;
    metrics->cpu_ns += (uint64_t)(nacre_result_usage(result)->cpu_ms * NC_MS);
    for (size_t i = 0; i < nacre_result_call_count(result); i++)
        metrics->calls[nacre_result_call(result, i)->outcome]++;
}

void nc_metrics_note_duration(nc_metrics *metrics, int64_t ns) {
    size_t bucket = 0;
    while (bucket < NC_COUNT(bounds) && (double)ns > bounds[bucket] * NC_SECOND) bucket++;
    metrics->durations[bucket]++;
    metrics->duration_ns += (uint64_t)ns;
}

static void introduce(nc_buf *out, const char *name, const char *type, const char *help) {
    nc_buf_addf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_one(nc_buf *out, const char *name, const char *type, const char *help, double value) {
    introduce(out, name, type, help);
    nc_buf_addf(out, "%s %.15g\n", name, value);
}

static void write_responses(nc_buf *out, const nc_httpd *httpd) {
    introduce(out, "nacre_http_responses_total", "counter", "Responses, by status code.");
    for (int status = 0; status < NC_HTTP_STATUS_END; status++)
        if (nc_httpd_response_count(httpd, status))
            nc_buf_addf(out, "nacre_http_responses_total{code=\"%d\"} %" PRIu64 "\n", status,
                        nc_httpd_response_count(httpd, status));
}

static void write_runs(nc_buf *out, const nc_metrics *metrics) {
    static const char *const statuses[] = {
        [NACRE_RUN_OK] = "ok", [NACRE_RUN_ERROR] = "error", [NACRE_RUN_LIMIT] = "limit"};
    static const char *const outcomes[] = {[NACRE_OUTCOME_OK] = "ok",
                                           [NACRE_OUTCOME_FAILED] = "failed",
                                           [NACRE_OUTCOME_DENIED] = "denied",
                                           [NACRE_OUTCOME_UNKNOWN] = "unknown"};
    introduce(out, "nacre_runs_total", "counter", "Runs that gave a result, by its status.");
    for (size_t i = 0; i < NC_COUNT(statuses); i++)
        nc_buf_addf(out, "nacre_runs_total{status=\"%s\"} %" PRIu64 "\n", statuses[i], (uint64_t)metrics->runs[i]);
    introduce(out, "nacre_tool_calls_total", "counter", "Tool calls of those runs, by outcome.");
    for (size_t i = 0; i < NC_COUNT(outcomes); i++)
        nc_buf_addf(out, "nacre_tool_calls_total{outcome=\"%s\"} %" PRIu64 "\n", outcomes[i],
                    (uint64_t)metrics->calls[i]);
    write_one(out, "nacre_run_cpu_seconds_total", "counter", "CPU time of those runs.",
              (double)metrics->cpu_ns / NC_SECOND);
}

static void write_durations(nc_buf *out, const nc_metrics *metrics) {
#define NAME "nacre_request_duration_seconds"
    introduce(out, NAME, "histogram", "From the arrival of a call or a listing to its response.");
    uint64_t count = 0;
    for (size_t i = 0; i < NC_COUNT(bounds); i++)
        nc_buf_addf(out, NAME "_bucket{le=\"%g\"} %" PRIu64 "\n", bounds[i], count += metrics->durations[i]);
    count += metrics->durations[NC_COUNT(bounds)];
    nc_buf_addf(out, NAME "_bucket{le=\"+Inf\"} %" PRIu64 "\n" NAME "_sum %.15g\n" NAME "_count %" PRIu64 "\n", count,
                (double)metrics->duration_ns / NC_SECOND, count);
#undef NAME
}

static void write_process(nc_buf *out) {
    write_one(out, "process_cpu_seconds_total", "counter", "CPU time of the server.",
              (double)nc_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / NC_SECOND);
    nc_buf pages = nc_buf_make(NULL, SIZE_MAX);
    const char *resident = nc_read_file(&pages, "/proc/self/statm", NULL) ? NULL : strchr(nc_buf_str(&pages).ptr, ' ');
    if (resident)
        write_one(out, "process_resident_memory_bytes", "gauge", "Resident memory of the server.",
                  strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE));
    nc_buf_dispose(&pages);
}

void nc_metrics_write(nc_buf *out, const nc_metrics *metrics, const nc_httpd *httpd, nc_census census, size_t running,
                      int64_t memory) {
    write_responses(out, httpd);
    write_runs(out, metrics);
    write_durations(out, metrics);
    write_one(out, "nacre_requests_running", "gauge", "Calls and listings under way.", (double)running);
    write_one(out, "nacre_connections", "gauge", "Open connections.", (double)nc_httpd_connection_count(httpd));
    write_one(out, "nacre_tenants", "gauge", "Tenants that are remembered.", (double)census.tenants);
    write_one(out, "nacre_tokens", "gauge", "Minted tokens that are remembered.", (double)census.tokens);
    write_one(out, "nacre_sessions", "gauge", "Sessions, suspended runs and kept outputs.", (double)census.sessions);
    write_one(out, "nacre_sandbox_memory_bytes", "gauge", "What counts against --max-memory-mb.", (double)memory);
    write_process(out);
}
