#include "cli/companion.h"

#include <unistd.h>

#include "agent/turn.h"
#include "cli/approver.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/signals.h"

static nc_companion *companion_of(nc_front *front) { return NC_CONTAINER(front, nc_companion, front); }

static bool is_stopped(nc_front *front) { return (void)front, nc_signal_caught() || nc_output_is_broken(); }

/* A model's words may be a page's, so a terminal must not obey them. */
static void print(nacre_stream stream, nacre_str text, bool ends_line) {
    nc_buf safe = nc_new_text();
    if (isatty(stream)) nc_add_escaped(&safe, text, true);
    (ends_line ? nc_output_line : nc_output_write)(stream, safe.len ? nc_buf_str(&safe) : text);
    nc_buf_dispose(&safe);
}

static void end_stream(nc_companion *self) {
    if (self->has_streamed) nc_output_write(NACRE_STDOUT, NC_LIT("\n"));
    self->has_streamed = false;
}

static void on_text(nc_front *front, nacre_str piece) {
    nc_companion *self = companion_of(front);
    if (self->is_chatting) print(NACRE_STDOUT, piece, false), self->has_streamed = true;
}

static void on_note(nc_front *front, nacre_str line) {
    end_stream(companion_of(front));
    if (isatty(STDERR_FILENO)) nc_say("%s", line.ptr);
}

static void on_approval(nc_front *front, nacre_approval *approval) {
    nc_options options = {0};
    nacre_str owner = companion_of(front)->agent.settings_path;
    memcpy(options.owner, owner.ptr, NC_MIN(owner.len, sizeof options.owner - 1));
    nc_approver_answer(&options, approval, false);
}

static void on_end(nc_front *front, int64_t session, bool has_failed, nacre_str text) {
    (void)session;
    nc_companion *self = companion_of(front);
    bool was_shown = self->has_streamed;
    end_stream(self);
    self->status = has_failed;
    if (has_failed)
        print(NACRE_STDERR, nc_format(&self->agent.arena, "nacre: %t", text), true);
    else if (!was_shown)
        print(NACRE_STDOUT, text, true);
}

static nacre_status on_secret(nc_front *front, nacre_str name, nacre_error *err) {
    return (void)front, nc_secret_ask(name.ptr, err);
}

nacre_sandbox *nc_companion_catch_signals(void) {
    nacre_sandbox *idle = NULL;
    nacre_sandbox_new(&idle, NULL, NULL);
    nc_signals_watch(nc_must(idle), -1);
    return idle;
}

nacre_status nc_companion_turn(nc_companion *self, int64_t session) {
    nc_agent *agent = &self->agent;
    nacre_status status = nc_db_end(&agent->db, &self->err);
    if (status != NACRE_OK) return status;
    nacre_sandbox *idle = nc_companion_catch_signals();
    status = nc_turn_run(agent, session, NULL, &self->err);
    nc_signals_watch(NULL, -1);
    nacre_sandbox_free(idle);
    end_stream(self);
    if (nc_signal_caught()) self->status = NC_EXIT_SIGNAL + nc_signal_caught(), nc_say("stopped");
    return status;
}

static nacre_status read_flag(nc_buf *flags, nc_companion *self, const nc_companion_command *command, char ***words) {
    nc_arena *arena = &self->agent.arena;
    nacre_str value = nacre_cstr(strcmp(**words, "-m") == 0 ? "--message" : **words), word;
    nc_str_split(&word, &value, '=');
    nacre_str name = nc_str_from(word, word.ptr[1] == '-' ? 2 : 0);
    bool takes_value = strstr(command->flags, nc_format(arena, " %t= ", name).ptr);
    if (!takes_value && (value.ptr || !strstr(command->flags, nc_format(arena, " %t ", name).ptr)))
        return nc_fail(&self->err, NACRE_EINVAL, "unknown option \"%.100s\"; see nacre %s --help", **words,
                       command->name);
    if (takes_value && !value.ptr && !(value = nacre_cstr(*++*words)).ptr)
        return nc_fail(&self->err, NACRE_EINVAL, "--%.*s needs a value", NC_FMT(name));
    nc_write(flags, takes_value ? "%s%T:%T" : "%s%T:true", flags->len ? "," : "", name, value);
    return NACRE_OK;
}

static nacre_status read_words(nc_companion *self, const nc_companion_command *command, char **words) {
    nc_arena *arena = &self->agent.arena;
    nc_buf flags = nc_new_text();
    nacre_status status = NACRE_OK;
    for (self->operands = words; status == NACRE_OK && *words; words++) {
        if (**words == '-' && (*words)[1])
            status = read_flag(&flags, self, command, &words);
        else
            self->operands[self->operand_count++] = *words;
    }
    self->operands[self->operand_count] = NULL;
    self->flags = nc_parse(arena, nc_format(arena, "{%t}", nc_keep(arena, &flags)));
    return status == NACRE_OK && !self->flags ? nc_fail(&self->err, NACRE_EINVAL, "an option is given twice") : status;
}

int nc_companion_run(const nc_companion_command *command, char **words) {
    nc_companion self = {.agent.locks = -1, .out = nc_new_text()};
    self.front = (nc_front){is_stopped,  on_text,          on_note,
                            on_approval, .on_end = on_end, .on_secret = isatty(STDIN_FILENO) ? on_secret : NULL};
    self.agent.front = &self.front;
    if (*words &&
        (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0 || (words[1] && strcmp(words[1], "--help") == 0))) {
        nc_buf_adds(&self.out, command->help);
        return nc_output_finish(&self.out, 0);
    }
    nacre_status status = read_words(&self, command, words);
    if (status == NACRE_OK) status = nc_agent_open(&self.agent, &self.err);
    if (status == NACRE_OK) {
        if (nc_json_get(self.flags, "model"))
            self.agent.settings.model = nc_copy(&self.agent.arena, nc_text_at(self.flags, "model"));
        status = command->run(&self);
        if (nc_db_end(&self.agent.db, &self.err) != NACRE_OK) status = NACRE_ESYSTEM;
    }
    nc_agent_close(&self.agent);
    int exit_status = nc_output_finish(&self.out, self.status);
    return status == NACRE_OK ? exit_status : nc_complain("%s", self.err.message);
}

bool nc_companion_is(const nc_companion *self, const char *action, size_t count) {
    return self->operand_count == count + 1 && strcmp(self->operands[0], action) == 0;
}

void nc_companion_show(nc_companion *self, nacre_str text) { nc_add_escaped(&self->out, text, true); }
