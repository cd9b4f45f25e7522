/* The descriptors are shared with other processes, so they are never made non-blocking. Ticks interrupt instead. */
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/controls.h"
#include "base/utf8.h"
#include "cli/cli.h"
#include "cli/signals.h"

static struct {
    int64_t deadline, patience;
    int error;
    bool was_given_up;
    bool is_mid_line[NACRE_STDERR + 1];
} output = {.deadline = NC_NEVER};

void nc_output_open(void) {
    struct pollfd streams[] = {{STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}};
    if (poll(streams, NC_COUNT(streams), 0) <= 0) return;
    /* Read-only, so that writing to it is still an error. */
    for (size_t i = 0; i < NC_COUNT(streams); i++)
        if ((streams[i].revents & POLLNVAL) && open("/dev/null", O_RDONLY) < 0) _exit(NC_EXIT_OWN_ERROR);
}

void nc_output_limit(int64_t deadline, int64_t patience_ns) {
    bool is_new = deadline != output.deadline && deadline != NC_NEVER;
    output.deadline = deadline;
    output.patience = patience_ns;
    if (is_new) nc_signals_tick_after(deadline - nc_now());
}

static bool should_give_up(int64_t last_progress) {
    int64_t now = nc_now();
    return (nc_signal_caught() || now >= output.deadline) && now - last_progress >= output.patience;
}

/* Like most programs, this one carries on without its standard error. */
static bool fail(nacre_stream stream) {
    if (!output.error && (stream == NACRE_STDOUT || errno == EPIPE)) output.error = errno;
    return false;
}

bool nc_output_write(nacre_stream stream, nacre_str data) {
    if (data.len) output.is_mid_line[stream] = data.ptr[data.len - 1] != '\n';
    for (int64_t last_progress = nc_now(); data.len;) {
        ssize_t written = write((int)stream, data.ptr, data.len);
        if (written > 0) {
            data = nc_str_from(data, (size_t)written);
            last_progress = nc_now();
        } else if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){(int)stream, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return fail(stream);
        }
        if (data.len && should_give_up(last_progress)) {
            output.was_given_up = true;
            return false;
        }
    }
    return true;
}

bool nc_output_line(nacre_stream stream, nacre_str text) {
    bool has_newline = text.len && text.ptr[text.len - 1] == '\n';
    return nc_output_write(stream, text) && (has_newline || nc_output_write(stream, NC_LIT("\n")));
}

void nc_output_end_line(void) {
    if (output.is_mid_line[NACRE_STDERR] || (output.is_mid_line[NACRE_STDOUT] && isatty(STDOUT_FILENO))) {
        nc_output_write(NACRE_STDERR, NC_LIT("\n"));
        output.is_mid_line[NACRE_STDOUT] = false;
    }
}

void nc_output_note_echo(void) { output.is_mid_line[NACRE_STDERR] = false; }

void nc_add_escaped(nc_buf *out, nacre_str text, bool keeps_lines) {
    for (size_t len; text.len; text = nc_str_from(text, NC_MAX(len, 1))) {
        uint32_t point = 0;
        len = nc_utf8_decode(&point, text);
        if (len && (!nc_is_control(point) || (keeps_lines && (point == '\n' || point == '\t'))))
            nc_buf_add(out, (nacre_str){text.ptr, len});
        else if (len > 1)
            nc_buf_addf(out, point > 0xFFFF ? "\\u{%x}" : "\\u%04x", point);
        else if (text.ptr[0] == '\n')
            nc_buf_adds(out, "\\n");
        else
            nc_buf_addf(out, "\\x%02x", (unsigned char)text.ptr[0]);
    }
}

void nc_say(const char *format, ...) {
    char message[2048];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    nc_buf line = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&line, "nacre: ");
    nc_add_escaped(&line, nacre_cstr(message), false);
    nc_buf_addc(&line, '\n');
    if (output.is_mid_line[NACRE_STDERR] || isatty(STDERR_FILENO)) nc_output_end_line();
    nc_output_write(NACRE_STDERR, line.status == NACRE_OK ? nc_buf_str(&line) : NC_LIT("nacre: out of memory\n"));
    nc_buf_dispose(&line);
}

int nc_output_finish(nc_buf *text, int status) {
    if (text->status == NACRE_OK)
        nc_output_write(NACRE_STDOUT, nc_buf_str(text));
    else
        status = nc_complain("out of memory");
    nc_buf_dispose(text);
    return status;
}

bool nc_output_is_broken(void) { return output.error != 0; }

int nc_output_settle(int status) {
    int error = output.error;
    bool was_given_up = output.was_given_up;
    output.error = 0;
    output.was_given_up = false;
    if (nc_signal_caught()) return NC_EXIT_SIGNAL + nc_signal_caught();
    if (error == EPIPE) return NC_EXIT_SIGNAL + SIGPIPE;
    if (error) return nc_complain("cannot write to standard output: %s", strerror(error));
    if (!was_given_up || status == NC_EXIT_LIMIT) return status;
    nc_say("some output is lost, because nothing read it in time (limit wall_ms)");
    return NC_EXIT_LIMIT;
}
