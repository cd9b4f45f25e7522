/* nacre agent, and nacre gateway. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/gateway/gateway.h"
#include "agent/turn.h"
#include "cli/cli.h"
#include "cli/companion.h"
#include "cli/editor.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "tools/read.h"

enum { LONGEST_MESSAGE = 4 << 20 };

/* A conversation is made with its first message, so that --resume never finds an empty one. */
static nacre_status say(nc_companion *self, int64_t *session, nacre_str text) {
    nc_agent *agent = &self->agent;
    nc_db_begin(&agent->db);
    int64_t id = *session ? *session : nc_session_new(agent, NC_TERMINAL, NC_LIT(""), 0);
    nc_turn_begin(agent, id, text);
    nacre_status status = nc_db_end(&agent->db, &self->err);
    if (status != NACRE_OK) return status;
    nc_agent_claim(agent, *session = id);
    return nc_companion_turn(self, id);
}

static void chat(nc_companion *self, int64_t session) {
    static nc_editor editor;
    self->is_chatting = true;
    nc_signals_keep_session();
    nc_say("%s; Ctrl-C stops a turn, /new starts afresh, and Ctrl-D leaves", self->agent.settings.model.ptr);
    for (bool goes_on = true; goes_on;) {
        nc_buf line = nc_buf_make(NULL, LONGEST_MESSAGE);
        nc_line_outcome outcome = nc_editor_read(&line, &editor, "> ");
        nacre_str text = outcome == NC_LINE_READ ? nc_trim(nc_buf_str(&line)) : NC_LIT("");
        goes_on = outcome != NC_LINE_END && !nc_str_is(text, "/exit");
        if (nc_str_is(text, "/new"))
            session = 0, nc_say("this is a new conversation");
        else if (goes_on && text.len && say(self, &session, text) != NACRE_OK)
            nc_say("%s", self->err.message);
        nc_buf_dispose(&line);
        if (nc_output_is_broken() || (nc_signal_caught() && nc_signal_caught() != SIGINT)) break;
        nc_signals_reset();
        self->status = 0;
    }
    nc_output_end_line();
    nc_editor_dispose(&editor);
}

static nacre_status converse(nc_companion *self) {
    nc_agent *agent = &self->agent;
    if (self->operand_count) return nc_fail(&self->err, NACRE_EINVAL, "give the message with -m");
    int64_t session = nc_json_get(self->flags, "resume") ? nc_session_latest(agent, NC_TERMINAL) : 0;
    if (nc_json_get(self->flags, "resume") && !session)
        return nc_fail(&self->err, NACRE_ENOTFOUND, "there is no conversation to resume");
    if (session && !nc_agent_claim(agent, session))
        return nc_fail(&self->err, NACRE_ESTATE, "that conversation is open in another terminal");
    nacre_str text = nc_text_at(self->flags, "message");
    nacre_status status = NACRE_OK;
    if (!nc_json_get(self->flags, "message") && !isatty(STDIN_FILENO)) {
        nc_buf piped = nc_buf_make(NULL, LONGEST_MESSAGE);
        if ((status = nc_read_all(&piped, STDIN_FILENO, "standard input", &self->err)) == NACRE_OK)
            text = nc_keep(&agent->arena, &piped);
        nc_buf_dispose(&piped);
    } else if (!nc_json_get(self->flags, "message")) {
        if ((status = nc_model_open(&(nc_model){0}, agent, &agent->arena, agent->settings.model, &self->err)) ==
            NACRE_OK)
            chat(self, session);
        return status;
    }
    if (status == NACRE_OK && !nc_trim(text).len) return nc_fail(&self->err, NACRE_EINVAL, "the message is empty");
    return status == NACRE_OK ? say(self, &session, nc_trim(text)) : status;
}

int nc_agent_command(char **words) {
    static const nc_companion_command command = {
        "agent",
        "Usage: nacre agent [-m TEXT] [--model PROVIDER/NAME] [--resume]\n\n"
        "Chats with the agent. Given a message, with -m or on standard input, it prints the answer and ends.\n"
        "--resume goes on with the last conversation. To begin: nacre onboard\n",
        " message= model= resume ", converse};
    return nc_companion_run(&command, words);
}

static bool must_end(void) { return nc_signal_caught() != 0; }
static void log_line(nacre_str line) { nc_say("%s", line.ptr); }

static void print_result(nacre_str text) {
    nc_buf safe = nc_new_text();
    nc_add_escaped(&safe, text, true);
    nc_output_line(NACRE_STDOUT, nc_buf_str(&safe));
    nc_buf_dispose(&safe);
}

/* The variable also carries the process's name, which would become "exe". */
#define RENEWED "NACRE_RENEWED"
static char *renewal_words[] = {NULL, "gateway", NULL, NULL};

/* Those that it was started with, which the settings may name. */
static bool is_inherited[1024];

/* libcurl makes some descriptors without this flag, and each start would add to them. */
static void close_own_on_exec(void) {
    for (int fd = 0; fd < (int)NC_COUNT(is_inherited); fd++)
        if (!is_inherited[fd]) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

/* Signals are held back, so that one which comes now is taken after the start. */
static void renew(void) {
    char name[16] = {0};
    sigset_t stops, before;
    sigemptyset(&stops), sigaddset(&stops, SIGINT), sigaddset(&stops, SIGTERM), sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    close_own_on_exec();
    if (!must_end() && prctl(PR_GET_NAME, name) == 0 && setenv(RENEWED, name, true) == 0)
        execv("/proc/self/exe", renewal_words);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static nacre_status serve(nc_companion *self) {
    if (self->operand_count) return nc_fail(&self->err, NACRE_EINVAL, "nacre gateway takes no operand");
    nc_gateway gateway = {.agent = &self->agent,
                          .must_end = must_end,
                          .log = log_line,
                          .print = print_result,
                          .renew = renew,
                          .is_renewed = getenv(RENEWED),
                          .pairs_anew = nc_json_get(self->flags, "pair")};
    if (gateway.is_renewed) prctl(PR_SET_NAME, getenv(RENEWED));
    for (int fd = 0; fd < (int)NC_COUNT(is_inherited); fd++) is_inherited[fd] = fcntl(fd, F_GETFD) == 0;
    renewal_words[0] = program_invocation_name;
    if (nc_json_get(self->flags, "model"))
        renewal_words[2] = (char *)nc_format(&self->agent.arena, "--model=%t", self->agent.settings.model).ptr;
    nacre_sandbox *idle = nc_companion_catch_signals();
    nacre_status status = nc_gateway_serve(&gateway, &self->err);
    self->agent.front = &self->front;
    nc_signals_reset(); /* A signal is how it is meant to end. */
    nc_signals_watch(NULL, -1);
    nacre_sandbox_free(idle);
    return status;
}

int nc_gateway_command(char **words) {
    static const nc_companion_command command = {
        "gateway",
        "Usage: nacre gateway [--model PROVIDER/NAME] [--pair]\n\n"
        "Serves Telegram, scheduled jobs and the heartbeat, until a signal ends it.\n"
        "The bot's token is TELEGRAM_BOT_TOKEN, or the stored secret telegram.\n"
        "--pair stops serving the user who is paired, and shows a new code.\n",
        " model= pair ", serve};
    return nc_companion_run(&command, words);
}
