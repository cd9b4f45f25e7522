/* One grant: its condition and its budgets. Judging changes nothing and charging cannot fail, so a call can be charged
 * to several grants or to none. */
#ifndef NC_GATE_GRANT_H
#define NC_GATE_GRANT_H

#include "gate/number.h"
#include "gate/where.h"
#include "kernel/abi.h"

typedef struct {
    nc_path path;
    const nc_json *cap;
    nc_balance left;
} nc_total;

/* The times of the latest `most` calls. The list grows to that size and is then a ring. */
typedef struct {
    nacre_str text; /* empty if there is no rate */
    int64_t period, *times;
    size_t most, count, capacity, oldest;
} nc_rate;

typedef struct nc_grant {
    nacre_str pattern;
    const nc_json *source; /* NULL if it is only a pattern */
    uint32_t index;
    nc_where where;
    int64_t max_calls, calls;
    nc_total *totals;
    size_t total_count;
    nc_rate rate;
    struct nc_grant *next_wild;
} nc_grant;

static inline nc_grant nc_grant_make(nacre_str pattern) {
    return (nc_grant){.pattern = pattern, .where.kind = NC_WHERE_ALL, .max_calls = NACRE_UNLIMITED};
}
nacre_status nc_grant_load(nc_grant *out, const nc_loader *loader, const nc_json *definition);
void nc_grant_dispose(nc_grant *grant);

static inline bool nc_grant_has_budget(const nc_grant *grant) {
    return grant->max_calls != NACRE_UNLIMITED || grant->total_count || grant->rate.text.len;
}

/* Whether its `where` holds. This and the next append the reason for a refusal to `why`, unless that is NULL. */
bool nc_grant_matches(const nc_grant *grant, const nc_json *args, nc_buf *why, nc_work *work);

/* The rest need the family's lock. This gives NC_TOOL_OK, _DENIED, _BUDGET or _RATE. */
nc_tool_code nc_grant_afford(const nc_grant *grant, const nc_json *args, int64_t now, nc_buf *why, nc_work *work);
/* Makes the room that a charge needs. */
bool nc_grant_prepare(nc_grant *grant);
/* For a prepared grant that has just allowed these arguments. */
void nc_grant_charge(nc_grant *grant, const nc_json *args, int64_t now);

/* state.c. What it has used up, as JSON. Reading is for a grant that is new or reset, and trusts nothing. */
void nc_grant_write_use(nc_buf *out, const nc_grant *grant);
nacre_status nc_grant_read_use(nc_grant *grant, const nc_loader *loader, const nc_json *use);
void nc_grant_reset(nc_grant *grant);

#endif
