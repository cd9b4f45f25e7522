/* Counts for Prometheus. Anyone who can reach the server can read them, so none names a tenant or a tool. */
#ifndef NC_SERVE_METRICS_H
#define NC_SERVE_METRICS_H

#include <stdatomic.h>

#include "serve/httpd.h"
#include "serve/ledger.h"

enum { NC_DURATION_BUCKETS = 14 };

typedef struct {
    _Atomic uint64_t runs[NACRE_RUN_SUSPENDED + 1], calls[NACRE_OUTCOME_UNKNOWN + 1], cpu_ns;
    /* The rest is the server's thread's. */
    uint64_t durations[NC_DURATION_BUCKETS], duration_ns;
} nc_metrics;

/* Any thread may call this one. */
void nc_metrics_note_result(const nacre_result *result, void *metrics);
void nc_metrics_note_duration(nc_metrics *metrics, int64_t ns);
void nc_metrics_write(nc_buf *out, const nc_metrics *metrics, const nc_httpd *httpd, nc_census census, size_t running,
                      int64_t memory);

#endif
