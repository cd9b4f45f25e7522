#include "sandbox/result.h"

#include "sandbox/sandbox.h"

enum { EXIT_SUSPENDED = 75 };

/* Returns false if there is no memory. */
static bool scrub(nc_buf *text, const nc_secrets *secrets, void (*how)(nc_buf *, const nc_secrets *, nacre_str)) {
    if (!secrets) return true;
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    how(&clean, secrets, nc_buf_str(text));
    nc_buf_dispose(text);
    *text = clean;
    return clean.status == NACRE_OK;
}

/* The two streams share the limit. One that needs less than half leaves the rest to the other. */
static void take_output(nacre_result *result, nc_capture captured[2]) {
    size_t limit = result->output_limit;
    size_t for_stdout = NC_MIN(captured[0].total, limit - NC_MIN(captured[1].total, limit / 2));
    for (int i = 0; i < 2; i++) {
        result->truncated |= nc_capture_cut(&captured[i], i ? limit - for_stdout : for_stdout);
        result->output[i] = nc_buf_disown(&captured[i].kept);
    }
}

static bool take_calls(nacre_result *result, const nc_calls *calls) {
    if (calls->record_count == 0) return true;
    result->calls = nc_arena_take(&result->arena, calls->record_count * sizeof *result->calls);
    if (!result->calls) return false;
    for (size_t i = 0; i < calls->record_count; i++) {
        nacre_call_record record = calls->records[i];
        bool repeats = i > 0 && record.tool.ptr == calls->records[i - 1].tool.ptr;
        record.tool = repeats ? result->calls[i - 1].tool : nc_arena_copy(&result->arena, record.tool);
        if (!record.tool.ptr) return false;
        result->calls[result->call_count++] = record;
    }
    return true;
}

static bool take_value(nacre_result *result, nc_run *run, const nc_secrets *secrets) {
    result->shown_value = NC_LIT("");
    if (run->stopping || run->error_kind.len || result->status == NACRE_RUN_SUSPENDED) return true;
    result->value = nc_buf_disown(&run->value);
    if (!scrub(&result->value, secrets, nc_secrets_scrub_json)) return false;
    nacre_str json = nc_buf_str(&result->value);
    if (!run->value_is_returned && run->console.captured[0].total + run->console.captured[1].total > 0) return true;
    result->shown_value = json;
    if (json.ptr[0] != '"') return true;
    nc_json string;
    if (nc_json_parse(&string, &(nc_json_reader){.arena = &result->arena}, json) != NACRE_OK) return false;
    result->shown_value = nc_arena_copy(&result->arena, string.text);
    return result->shown_value.ptr != NULL;
}

static bool copy_output(nacre_result *result, const nc_capture captured[2]) {
    nc_capture copies[2];
    for (int i = 0; i < 2; i++) {
        copies[i] = (nc_capture){nc_buf_make(NULL, SIZE_MAX), captured[i].total};
        nc_buf_add(&copies[i].kept, nc_buf_str(&captured[i].kept));
    }
    take_output(result, copies);
    return result->output[0].status == NACRE_OK && result->output[1].status == NACRE_OK;
}

static bool take_texts(nacre_result *result, nc_run *run, const nc_secrets *secrets) {
    if (result->status == NACRE_RUN_SUSPENDED) {
        if (!copy_output(result, run->console.captured)) return false;
    } else {
        take_output(result, run->console.captured);
        result->error_kind = nc_buf_disown(&run->error_kind);
        result->error_message = nc_buf_disown(&run->error_message);
    }
    nc_buf *texts[] = {&result->output[0], &result->output[1], &result->error_kind, &result->error_message};
    for (size_t i = 0; i < NC_COUNT(texts); i++)
        if (!scrub(texts[i], secrets, nc_secrets_scrub)) return false;
    return true;
}

static bool take_pending(nacre_result *result, const nacre_sandbox *sandbox) {
    if (result->status != NACRE_RUN_SUSPENDED) return true;
    result->exit_code = EXIT_SUSPENDED;
    result->call_count = nc_suspension_drop_waiting(result->calls, result->call_count, &sandbox->suspension);
    result->pending = nc_buf_make(NULL, SIZE_MAX);
    nc_suspension_write_pending(&result->pending, sandbox);
    return result->pending.status == NACRE_OK;
}

nacre_result *nc_result_new(nacre_sandbox *sandbox, bool state_lost) {
    nc_kernel *kernel = &sandbox->kernel;
    nc_run *run = &kernel->run;
    nacre_result *result = nc_alloc(NULL, sizeof *result);
    if (!result) return NULL;
    result->status = sandbox->suspension.is_on ? NACRE_RUN_SUSPENDED : run->status;
    result->exit_code = run->exit_code;
    result->state_lost = state_lost;
    result->output_limit = (size_t)kernel->limits[NC_LIMIT_OUTPUT_BYTES];
    if (!take_calls(result, &sandbox->calls) || !take_value(result, run, sandbox->secrets) ||
        !take_texts(result, run, sandbox->secrets) || !take_pending(result, sandbox)) {
        nacre_result_free(result);
        return NULL;
    }
    result->error =
        (nacre_failure){nc_buf_str(&result->error_kind), nc_buf_str(&result->error_message), run->error_line};
    result->error_is_printed = run->error_is_printed;
    result->usage = (nacre_usage){
        .cpu_ms = (double)run->budget.cpu_ns / NC_MS,
        .wall_ms = (double)(nc_now() - run->budget.started_at) / NC_MS,
        .memory_bytes = kernel->heap.peak,
        .steps = (uint64_t)nc_budget_steps(kernel),
    };
    return result;
}

void nacre_result_free(nacre_result *result) {
    if (!result) return;
    nc_buf_dispose(&result->output[0]);
    nc_buf_dispose(&result->output[1]);
    nc_buf_dispose(&result->value);
    nc_buf_dispose(&result->pending);
    nc_buf_dispose(&result->error_kind);
    nc_buf_dispose(&result->error_message);
    nc_arena_dispose(&result->arena);
    nc_free(NULL, result);
}

nacre_run_status nacre_result_status(const nacre_result *result) { return result->status; }
int nacre_result_exit_code(const nacre_result *result) { return result->exit_code; }
nacre_str nacre_result_stdout(const nacre_result *result) { return nc_buf_str(&result->output[0]); }
nacre_str nacre_result_stderr(const nacre_result *result) { return nc_buf_str(&result->output[1]); }
bool nacre_result_truncated(const nacre_result *result) { return result->truncated; }
nacre_str nacre_result_value(const nacre_result *result) { return nc_buf_str(&result->value); }
nacre_str nacre_result_shown_value(const nacre_result *result) { return result->shown_value; }
const nacre_failure *nacre_result_error(const nacre_result *result) {
    return result->error.kind.len ? &result->error : NULL;
}
bool nacre_result_error_printed(const nacre_result *result) { return result->error_is_printed; }
bool nacre_result_state_lost(const nacre_result *result) { return result->state_lost; }
size_t nacre_result_call_count(const nacre_result *result) { return result->call_count; }
nacre_str nacre_result_pending(const nacre_result *result) {
    return result->pending.len ? nc_buf_str(&result->pending) : NC_LIT("[]");
}
const nacre_usage *nacre_result_usage(const nacre_result *result) { return &result->usage; }

const nacre_call_record *nacre_result_call(const nacre_result *result, size_t index) {
    return index < result->call_count ? &result->calls[index] : NULL;
}
