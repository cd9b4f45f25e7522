#ifndef NC_SANDBOX_RESULT_H
#define NC_SANDBOX_RESULT_H

#include "base/arena.h"
#include "base/buf.h"

struct nacre_result {
    nacre_run_status status;
    int exit_code;
    bool truncated, state_lost, error_is_printed;
    nc_buf output[2], value, pending, error_kind, error_message;
    nacre_str shown_value;
    nacre_failure error;
    nacre_call_record *calls;
    size_t call_count, output_limit;
    nacre_usage usage;
    nc_arena arena;
};

extern const char *const nc_status_names[], *const nc_outcome_names[];
/* Appends `before`, and then the time to a microsecond. */
void nc_add_milliseconds(nc_buf *out, const char *before, double value);

#endif
