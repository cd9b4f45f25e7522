#ifndef NC_KERNEL_LIMITS_H
#define NC_KERNEL_LIMITS_H

#include "base/str.h"

typedef enum {
    NC_LIMIT_CPU_MS,
    NC_LIMIT_WALL_MS,
    NC_LIMIT_STEPS,
    NC_LIMIT_MEMORY_MB,
    NC_LIMIT_FILES_MB,
    NC_LIMIT_FILE_COUNT,
    NC_LIMIT_PROCESSES,
    NC_LIMIT_TOOL_CALLS,
    NC_LIMIT_TOOL_MS,
    NC_LIMIT_TOOL_RESULT_BYTES,
    NC_LIMIT_OUTPUT_BYTES,
    NC_LIMIT_COUNT
} nc_limit;

extern const char *const nc_limit_names[NC_LIMIT_COUNT];
extern const int64_t nc_limit_defaults[NC_LIMIT_COUNT];

/* Returns NC_LIMIT_COUNT for an unknown name. */
nc_limit nc_limit_find(nacre_str name);

/* Says what a run did that passed the limit. */
void nc_limit_explain(nacre_error *out, nc_limit limit, int64_t value);

#endif
