/* Output as events. A secret may be written in pieces, so when there are secrets an unfinished line is held back. */
#include "sandbox/sandbox.h"

enum { MOST_HELD = 1 << 20 };

static bool emit(nacre_sandbox *sandbox, nacre_stream stream, const nc_buf *data) {
    sandbox->event = (nacre_event){NACRE_EVENT_OUTPUT, .stream = stream, .data = nc_buf_str(data)};
    return true;
}

/* Only the last `fresh` bytes can have a newline. */
static size_t ready_length(const nc_buf *held, size_t fresh) {
    const char *end = fresh ? memrchr(held->ptr + held->len - fresh, '\n', fresh) : NULL;
    return end ? (size_t)(end - held->ptr) + 1 : held->len > MOST_HELD ? held->len : 0;
}

static bool release(nacre_sandbox *sandbox, nacre_stream stream, size_t len) {
    nc_buf *held = &sandbox->held_output[stream - NACRE_STDOUT], *clean = &sandbox->clean_output;
    if (len == 0) return false;
    nc_buf_truncate(clean, 0);
    nc_secrets_scrub(clean, sandbox->secrets, (nacre_str){held->ptr, len});
    memmove(held->ptr, held->ptr + len, held->len - len);
    nc_buf_truncate(held, held->len - len);
    if (clean->status != NACRE_OK) nc_run_out_of_memory(&sandbox->kernel);
    return clean->status == NACRE_OK && emit(sandbox, stream, clean);
}

bool nc_output_next(nacre_sandbox *sandbox, bool is_due) {
    nc_console *console = &sandbox->kernel.run.console;
    if (!sandbox->secrets) {
        sandbox->output_taken = console->unsent.len > 0;
        return sandbox->output_taken && emit(sandbox, console->unsent_stream, &console->unsent);
    }
    if (console->unsent.len) {
        nc_buf *held = &sandbox->held_output[console->unsent_stream - NACRE_STDOUT];
        size_t before = held->len;
        nc_buf_add(held, nc_buf_str(&console->unsent));
        nc_buf_truncate(&console->unsent, 0);
        if (held->status != NACRE_OK) nc_run_out_of_memory(&sandbox->kernel);
        if (release(sandbox, console->unsent_stream, ready_length(held, held->len - before))) return true;
    }
    return is_due && (release(sandbox, NACRE_STDOUT, sandbox->held_output[0].len) ||
                      release(sandbox, NACRE_STDERR, sandbox->held_output[1].len));
}

void nc_output_forget(nacre_sandbox *sandbox) {
    nc_buf_dispose(&sandbox->held_output[0]);
    nc_buf_dispose(&sandbox->held_output[1]);
    nc_buf_dispose(&sandbox->clean_output);
}
