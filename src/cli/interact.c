/* An interactive session: each command is a run of its own in the one sandbox, with limits of its own. */
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/editor.h"
#include "cli/incomplete.h"
#include "cli/output.h"
#include "cli/run.h"
#include "cli/signals.h"

typedef struct {
    const nc_options *options;
    const nc_language *language;
    nc_editor editor;
    nc_buf code;
    int status; /* the last command's */
} session;

static nc_line_outcome read_command(session *self) {
    char prompt[16];
    (void)snprintf(prompt, sizeof prompt, "%s> ", self->language->name);
    nc_buf_dispose(&self->code);
    for (;;) {
        nc_line_outcome outcome = nc_editor_read(&self->code, &self->editor, self->code.len ? "... " : prompt);
        if (outcome != NC_LINE_READ) return outcome == NC_LINE_END && self->code.len ? NC_LINE_INTERRUPTED : outcome;
        nc_buf_addc(&self->code, '\n');
        if (self->code.status != NACRE_OK || !nc_code_is_incomplete(self->language, nc_buf_str(&self->code)))
            return NC_LINE_READ;
    }
}

static const char *skip_blanks(const char *text) { return text + strspn(text, " \t\n"); }

/* Within a sandbox `exit` ends only the run, so the session has to know the word. */
static bool asks_to_leave(session *self) {
    const char *rest = skip_blanks(self->code.ptr);
    if (self->language->id == NACRE_JS && *rest == '.') rest++;
    if (strncmp(rest, "exit", strlen("exit")) != 0) return false;
    const char *word_end = rest + strlen("exit"), *digits = skip_blanks(word_end);
    int status = 0;
    for (rest = digits; digits > word_end && *rest >= '0' && *rest <= '9'; rest++)
        status = (status * 10 + (*rest - '0')) % 256;
    if (*skip_blanks(rest)) return false;
    if (rest > digits) self->status = status;
    return true;
}

/* Returns false if the session must end. */
static bool run_command(session *self) {
    nacre_run_options script = {.language = self->language->id, .code = nc_buf_str(&self->code)};
    int status = nc_run_attached(self->options, script, true);
    bool must_end = nc_output_is_broken() || (nc_signal_caught() && nc_signal_caught() != SIGINT);
    self->status = nc_output_settle(status);
    if (must_end) return false;
    nc_signals_reset();
    nc_output_limit(NC_NEVER, 0);
    if (self->language->id == NACRE_JS) self->status = 0; /* as in Node; a shell leaves with its last status */
    return true;
}

int nc_interact(const nc_options *options, const nc_language *language) {
    session self = {options, language, .code = nc_buf_make(NULL, SIZE_MAX)};
    nc_signals_keep_session();
    nc_say("version " NACRE_VERSION "; Ctrl-C stops a command, and Ctrl-D or exit ends the session");
    for (nc_line_outcome outcome; (outcome = read_command(&self)) != NC_LINE_END;) {
        if (outcome == NC_LINE_INTERRUPTED) continue;
        if (self.code.status != NACRE_OK)
            nc_say("that is too long to type; put it in a file");
        else if (*skip_blanks(self.code.ptr) && (asks_to_leave(&self) || !run_command(&self)))
            break;
    }
    nc_output_end_line();
    nc_editor_dispose(&self.editor);
    nc_buf_dispose(&self.code);
    return self.status;
}
