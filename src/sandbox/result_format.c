/* A result as JSON for a program, and as text for a model. */
#include <inttypes.h>

#include "base/json.h"
#include "base/utf8.h"
#include "kernel/capture.h"
#include "sandbox/result.h"

enum { CALL_GROUPS_SHOWN = 20 };

const char *const nc_status_names[] = {"ok", "error", "limit", "cancelled", "suspended"};
const char *const nc_outcome_names[] = {"ok", "failed", "denied", "unknown"};

static const char *boolean(bool value) { return value ? "true" : "false"; }

static void add_string_member(nc_buf *out, const char *before, nacre_str text) {
    nc_buf_adds(out, before);
    nc_json_write_string(out, text);
}

/* Not with %f, whose decimal point depends on the host's locale. */
void nc_add_milliseconds(nc_buf *out, const char *before, double value) {
    uint64_t microseconds = (uint64_t)(value * 1000);
    nc_buf_addf(out, "%s%" PRIu64 ".%03" PRIu64, before, microseconds / 1000, microseconds % 1000);
}

static void add_error_json(nc_buf *out, const nacre_failure *error) {
    if (!error) {
        nc_buf_adds(out, "null");
        return;
    }
    add_string_member(out, "{\"kind\":", error->kind);
    add_string_member(out, ",\"message\":", error->message);
    if (error->line)
        nc_buf_addf(out, ",\"line\":%" PRIu32 "}", error->line);
    else
        nc_buf_adds(out, ",\"line\":null}");
}

nacre_status nacre_result_json(nacre_bytes *out, const nacre_result *result, nacre_error *err) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&json, "{\"status\":\"%s\",\"exit_code\":%d", nc_status_names[result->status], result->exit_code);
    add_string_member(&json, ",\"stdout\":", nacre_result_stdout(result));
    add_string_member(&json, ",\"stderr\":", nacre_result_stderr(result));
    nc_buf_addf(&json, ",\"has_value\":%s,\"value\":", boolean(result->value.len > 0));
    nc_buf_add(&json, result->value.len ? nacre_result_value(result) : NC_LIT("null"));
    nc_buf_addf(&json, ",\"truncated\":%s,\"state_lost\":%s,\"error\":", boolean(result->truncated),
                boolean(result->state_lost));
    add_error_json(&json, nacre_result_error(result));
    nc_buf_adds(&json, ",\"calls\":[");
    for (size_t i = 0; i < result->call_count; i++) {
        add_string_member(&json, i ? ",{\"tool\":" : "{\"tool\":", result->calls[i].tool);
        nc_buf_addf(&json, ",\"outcome\":\"%s\"}", nc_outcome_names[result->calls[i].outcome]);
    }
    nc_buf_adds(&json, "],\"pending\":");
    nc_buf_add(&json, nacre_result_pending(result));
    nc_add_milliseconds(&json, ",\"usage\":{\"cpu_ms\":", result->usage.cpu_ms);
    nc_add_milliseconds(&json, ",\"wall_ms\":", result->usage.wall_ms);
    nc_buf_addf(&json, ",\"memory_bytes\":%" PRIu64 ",\"steps\":%" PRIu64 "}}", result->usage.memory_bytes,
                result->usage.steps);
    return nc_buf_release(out, &json, err);
}

static void begin_line(nc_buf *text, const char *label) {
    if (text->len && text->ptr[text->len - 1] != '\n') nc_buf_addc(text, '\n');
    nc_buf_adds(text, label);
}

static void add_part(nc_buf *text, const char *label, nacre_str part) {
    if (part.len == 0) return;
    begin_line(text, label);
    nc_utf8_add_repaired(text, part);
}

static void add_shown_value(nc_buf *text, const nacre_result *result) {
    nc_capture value = {.kept = nc_buf_make(NULL, SIZE_MAX)};
    nc_capture_add(&value, result->shown_value, result->output_limit);
    nc_capture_cut(&value, result->output_limit);
    add_part(text, "", nc_buf_str(&value.kept));
    if (value.kept.status != NACRE_OK) text->status = value.kept.status;
    nc_buf_dispose(&value.kept);
}

static void add_failure(nc_buf *text, const nacre_result *result) {
    const nacre_failure *error = nacre_result_error(result);
    if (result->status == NACRE_RUN_SUSPENDED) {
        begin_line(text, "[suspended: a call waits for approval]");
    } else if (error && (!result->error_is_printed || result->truncated)) {
        add_part(text, "[error] ", error->kind);
        nc_buf_addf(text, ": %s", error->message.ptr);
        if (error->line) nc_buf_addf(text, " (line %" PRIu32 ")", error->line);
    } else if (!error && result->exit_code) {
        begin_line(text, "");
        nc_buf_addf(text, "[exit code %d]", result->exit_code);
    }
    if (result->state_lost) begin_line(text, "[variables from earlier runs are gone; files are kept]");
}

/* A model that is about to try again needs to know what has already happened. */
static void add_effects(nc_buf *text, const nacre_result *result) {
    size_t groups = 0;
    for (size_t i = 0, repeats; i < result->call_count; i += repeats) {
        const nacre_call_record *call = &result->calls[i];
        for (repeats = 1; i + repeats < result->call_count; repeats++)
            if (call[repeats].outcome != call->outcome || !nc_str_eq(call[repeats].tool, call->tool)) break;
        if (call->outcome == NACRE_OUTCOME_DENIED) continue;
        if (groups++ == CALL_GROUPS_SHOWN) {
            nc_buf_addf(text, ", and %zu more", result->call_count - i);
            return;
        }
        if (groups == 1) begin_line(text, "[calls already made] ");
        nc_buf_addf(text, "%s%s (%s)", groups > 1 ? ", " : "", call->tool.ptr, nc_outcome_names[call->outcome]);
        if (repeats > 1) nc_buf_addf(text, " x%zu", repeats);
    }
}

nacre_status nacre_result_text(nacre_bytes *out, const nacre_result *result, nacre_error *err) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    add_part(&text, "", nacre_result_stdout(result));
    add_shown_value(&text, result);
    add_part(&text, "[stderr]\n", nacre_result_stderr(result));
    add_failure(&text, result);
    if (result->status != NACRE_RUN_OK) add_effects(&text, result);
    if (text.len == 0) nc_buf_adds(&text, "(no output)");
    if (text.len && text.ptr[text.len - 1] == '\n') nc_buf_truncate(&text, text.len - 1);
    return nc_buf_release(out, &text, err);
}
