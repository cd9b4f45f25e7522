#ifndef NC_SANDBOX_RESULT_H
#define NC_SANDBOX_RESULT_H

#include "base/arena.h"
#include "base/buf.h"

struct nacre_result {
    nacre_run_status status;
    int exit_code;
    bool truncated, state_lost, error_is_printed;
    nc_buf output[2], value, error_kind, error_message;
    nacre_str shown_value;
    nacre_failure error;
    nacre_call_record *calls;
    size_t call_count, output_limit;
    nacre_usage usage;
    nc_arena arena;
};

#endif
