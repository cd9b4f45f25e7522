#include "cli/approver.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/output.h"
#include "cli/signals.h"

/* The script shares the terminal. This ends any sequence that it left open, and undoes what could hide or disguise
 * the prompt: colours, character sets, insert mode and no wrapping. */
#define RESET "\x18\x1B\\\x1B[0m\x1B(B\x0F\x1B[4l\x1B[?7h"

#define CHOICES "Allow it? [y]es, [n]o, for this [r]un, [a]lways, or ? for more: "
#define MORE                                                                                           \
    "  y  once        r  until this run ends        a  always, until nacre approvals revoke\n"         \
    "r and a cover this exact call. Either may be followed by how long it holds (30m, 12h, 7d), and\n" \
    "then by a where for the calls that it covers:  a 7d {\"url\": {\"host\": \"api.example.com\"}}\n"

enum { LONGEST_ANSWER = 4096 };

/* Returns -1 if nobody is there. */
static int open_terminal(void) {
    if (!isatty(STDERR_FILENO)) return -1;
    return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

/* Returns false unless all of the call was shown. */
static bool show(const nacre_approval *approval) {
    const char *kind = getenv("TERM");
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_output_end_line();
    if (kind && strcmp(kind, "dumb") != 0) nc_buf_adds(&text, RESET);
    nc_buf_adds(&text, "nacre: this call needs approval:\n  ");
    nc_add_escaped(&text, nacre_approval_tool(approval), false);
    nc_buf_addc(&text, ' ');
    nc_add_escaped(&text, nacre_approval_args(approval), false);
    /* A long call scrolls its own beginning away. */
    if (nacre_approval_args(approval).len > LONGEST_ANSWER / 4) {
        nc_buf_addf(&text, "\n  (the %zu bytes above are the arguments of ", nacre_approval_args(approval).len);
        nc_add_escaped(&text, nacre_approval_tool(approval), false);
        nc_buf_addc(&text, ')');
    }
    bool is_shown = text.status == NACRE_OK && nc_output_line(NACRE_STDERR, nc_buf_str(&text));
    nc_buf_dispose(&text);
    return is_shown;
}

/* Returns false at the end of input or after a signal, whose ticks interrupt the wait. */
static bool read_line(nc_buf *line, int terminal) {
    nc_buf_dispose(line);
    for (char byte; !nc_signal_caught();) {
        ssize_t got = poll(&(struct pollfd){terminal, POLLIN}, 1, -1) < 0 ? -1 : read(terminal, &byte, 1);
        if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN)) break;
        if (got < 0) continue;
        if (byte == '\n' || byte == '\r') return line->status == NACRE_OK;
        nc_buf_addc(line, byte);
    }
    return false;
}

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t"); }

/* Moves past a duration, if one is there. */
static int64_t take_expiry(const char **text) {
    static const char units[] = "smhd";
    static const int64_t seconds[] = {1, 60, 3600, 86400};
    char *end;
    int64_t count = strtoll(*text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (count <= 0 || !unit) return 0;
    *text = skip_blanks(end + 1);
    return nc_scale_capped(count, 1000 * seconds[unit - units]);
}

static bool read_choice(nacre_decision *out, const char *line) {
    static const struct {
        const char *word;
        nacre_verdict verdict;
        nacre_scope scope;
    } choices[] = {{"no", NACRE_REJECT},
                   {"yes", NACRE_APPROVE},
                   {"run", NACRE_APPROVE, NACRE_THIS_RUN},
                   {"always", NACRE_APPROVE, NACRE_ALWAYS}};
    line = skip_blanks(line);
    size_t len = strcspn(line, " \t");
    for (size_t i = 0; i < NC_COUNT(choices); i++) {
        if ((len > 1 && len != strlen(choices[i].word)) || strncasecmp(line, choices[i].word, len) != 0) continue;
        const char *rest = skip_blanks(line + len);
        *out = (nacre_decision){sizeof *out, choices[i].verdict, choices[i].scope, .expiry_ms = take_expiry(&rest)};
        out->where = nacre_cstr(rest);
        return out->scope == NACRE_ONCE ? !*rest && !out->expiry_ms : !*rest || *rest == '{';
    }
    return false;
}

/* A mistyped `where` gets another try. */
static bool is_usable(const nacre_approval *approval, const nacre_decision *decision) {
    nacre_bytes record = {0};
    nacre_error err;
    nacre_status status =
        decision->scope == NACRE_ONCE ? NACRE_OK : nacre_approval_record(&record, approval, decision, &err);
    if (status != NACRE_OK) nc_say("%s", err.message);
    nacre_bytes_free(&record);
    return status == NACRE_OK;
}

/* The decision points into `line`. */
static nacre_decision ask(nc_buf *line, int terminal, const nacre_approval *approval) {
    if (!show(approval)) return (nacre_decision){sizeof(nacre_decision)};
    /* What was typed ahead, or what the script made the terminal send, is not an answer. */
    tcdrain(STDERR_FILENO);
    tcflush(terminal, TCIFLUSH);
    for (nacre_decision decision; nc_output_write(NACRE_STDERR, NC_LIT(CHOICES)) && read_line(line, terminal);) {
        nc_output_note_echo();
        if (!read_choice(&decision, nc_buf_str(line).ptr))
            nc_output_write(NACRE_STDERR, NC_LIT(MORE));
        else if (is_usable(approval, &decision))
            return decision;
    }
    nc_output_end_line();
    return (nacre_decision){sizeof(nacre_decision)};
}

void nc_approver_answer(const nc_options *options, nacre_approval *approval, bool was_pending) {
    nacre_approvals store = {sizeof store, .owner = nacre_cstr(options->owner)};
    nacre_decision decision = {sizeof decision, .reason = NC_LIT("there is no terminal to ask at")};
    nacre_error err;
    bool is_answered = false;
    if (*options->owner && nacre_approvals_recall(&is_answered, &store, approval, &err) != NACRE_OK)
        nc_say("stored approvals are not used: %s", err.message);
    if (is_answered) return;
    nc_buf line = nc_buf_make(NULL, LONGEST_ANSWER);
    int terminal = options->suspend ? -1 : open_terminal();
    if (options->suspend || was_pending) decision = (nacre_decision){sizeof decision, NACRE_SUSPEND};
    if (terminal >= 0) {
        decision = ask(&line, terminal, approval);
        close(terminal);
    }
    if (decision.scope == NACRE_ALWAYS && !*options->owner)
        nc_say("the configuration is not a file with a path, so this holds only until the program ends");
    nacre_status status = *options->owner ? nacre_approvals_answer(&store, approval, &decision, &err)
                                          : nacre_approval_answer(approval, &decision, &err);
    if (status != NACRE_OK) nc_say("%s", err.message);
    nc_buf_dispose(&line);
}
