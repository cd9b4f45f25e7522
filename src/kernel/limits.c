#include "kernel/limits.h"

#include <inttypes.h>

#include "base/error.h"

const char *const nc_limit_names[NC_LIMIT_COUNT] = {
    [NC_LIMIT_CPU_MS] = "cpu_ms",
    [NC_LIMIT_WALL_MS] = "wall_ms",
    [NC_LIMIT_STEPS] = "steps",
    [NC_LIMIT_MEMORY_MB] = "memory_mb",
    [NC_LIMIT_FILES_MB] = "files_mb",
    [NC_LIMIT_FILE_COUNT] = "file_count",
    [NC_LIMIT_PROCESSES] = "processes",
    [NC_LIMIT_TOOL_CALLS] = "tool_calls",
    [NC_LIMIT_TOOL_MS] = "tool_ms",
    [NC_LIMIT_TOOL_RESULT_BYTES] = "tool_result_bytes",
    [NC_LIMIT_OUTPUT_BYTES] = "output_bytes",
};

const int64_t nc_limit_defaults[NC_LIMIT_COUNT] = {
    [NC_LIMIT_CPU_MS] = 10000,          [NC_LIMIT_WALL_MS] = 120000,
    [NC_LIMIT_STEPS] = NACRE_UNLIMITED, [NC_LIMIT_MEMORY_MB] = 256,
    [NC_LIMIT_FILES_MB] = 256,          [NC_LIMIT_FILE_COUNT] = 100000,
    [NC_LIMIT_PROCESSES] = 64,          [NC_LIMIT_TOOL_CALLS] = 1000,
    [NC_LIMIT_TOOL_MS] = 60000,         [NC_LIMIT_TOOL_RESULT_BYTES] = 16 << 20,
    [NC_LIMIT_OUTPUT_BYTES] = 1 << 20,
};

nc_limit nc_limit_find(nacre_str name) {
    nc_limit limit = 0;
    while (limit < NC_LIMIT_COUNT && !nc_str_is(name, nc_limit_names[limit])) limit++;
    return limit;
}

void nc_limit_explain(nacre_error *out, nc_limit limit, int64_t value) {
    static const struct {
        const char *verb, *unit;
    } phrases[NC_LIMIT_COUNT] = {
        [NC_LIMIT_CPU_MS] = {"used", "ms of CPU time"},
        [NC_LIMIT_WALL_MS] = {"took", "ms"},
        [NC_LIMIT_STEPS] = {"took", "steps"},
        [NC_LIMIT_MEMORY_MB] = {"needed", "MiB of memory"},
        [NC_LIMIT_FILES_MB] = {"needed", "MiB for files"},
        [NC_LIMIT_FILE_COUNT] = {"needed", "files"},
        [NC_LIMIT_PROCESSES] = {"needed", "processes at once"},
        [NC_LIMIT_TOOL_CALLS] = {"tried", "tool calls"},
    };
    nc_error_set(out, "the run %s more than %" PRId64 " %s (limit %s)", phrases[limit].verb, value, phrases[limit].unit,
                 nc_limit_names[limit]);
}
