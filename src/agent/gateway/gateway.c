#include "agent/gateway/gateway.h"

#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/jobs.h"
#include "agent/prompt.h"
#include "agent/turn.h"
#include "base/clock.h"
#include "tools/host.h"

enum { POLL_SECONDS = 50, TYPING_SECONDS = 4 };
#define JOB_CHECK_NS (250 * NC_MS)
#define TYPING_DELAY_NS (200 * NC_MS) /* so that a quick answer waits for no other request */
#define FAULT_PAUSE_NS (3 * NC_SECOND)
#define CLEAN_UP_NS (3600 * NC_SECOND)

static nc_gateway *gateway_of(nc_front *front) { return NC_CONTAINER(front, nc_gateway, front); }

/* It is asked all through a turn, so it also keeps "typing" shown. */
static bool is_stopped(nc_front *front) {
    nc_gateway *self = gateway_of(front);
    if (self->typing_in && self->token.len && nc_now() >= self->type_after && nc_now() >= self->send_after) {
        nc_arena arena = {0};
        nc_bot_reply reply;
        nc_bot_call(&reply, self, &arena, "sendChatAction",
                    nc_format(&arena, "{\"chat_id\":%d,\"action\":\"typing\"}", self->typing_in), 2, NULL, NULL);
        self->type_after = (self->typed_at = nc_now()) + TYPING_SECONDS * NC_SECOND;
        nc_arena_dispose(&arena);
    }
    return self->must_end();
}

static void on_asked(nc_front *front) {
    if (!gateway_of(front)->typed_at) gateway_of(front)->type_after = 0;
}

/* Models dress the word up. */
static bool reports_nothing(nacre_str text) {
    const char *dress = " \t\r\n*_`\".!", *word = text.ptr + strspn(text.ptr, dress);
    size_t len = strlen(NC_NOTHING_TO_REPORT);
    return strncmp(word, NC_NOTHING_TO_REPORT, len) == 0 && !word[len + strspn(word + len, dress)];
}

static void on_end(nc_front *front, int64_t id, bool has_failed, nacre_str text) {
    nc_agent *agent = gateway_of(front)->agent;
    nc_arena arena = {0};
    nc_session session = nc_session_load(agent, &arena, id);
    if (has_failed)
        text = nc_format(&arena, "%t%s%t", session.title, session.title.len ? " failed: " : "That failed: ", text);
    bool is_silent = session.job == NC_HEARTBEAT_JOB ? reports_nothing(nc_copy(&arena, text))
                                                     : nc_job_ends_silently(agent, &arena, session.job);
    if (!is_silent) nc_outbox_post(agent, session.place, text, !has_failed, NC_LIT(""));
    nc_arena_dispose(&arena);
}

static nacre_status offer_pairing(nc_gateway *self, nacre_error *err) {
    static const char letters[] = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
    unsigned char random[12];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return nc_fail(err, NACRE_ESYSTEM, "there is no randomness for a pairing code");
    for (size_t i = 0; i < sizeof random; i++) self->pairing_code[i] = letters[random[i] % strlen(letters)];
    self->log(nc_format(&self->agent->arena, "nobody is paired; send this to your bot: /start %s", self->pairing_code));
    return NACRE_OK;
}

nacre_status nc_gateway_turn(nc_gateway *self, int64_t session, int64_t chat, const nc_answer *answer,
                             nacre_error *err) {
    self->typing_in = chat;
    self->typed_at = 0;
    self->type_after = nc_now() + TYPING_DELAY_NS;
    nacre_status status = nc_turn_run(self->agent, session, answer, err);
    self->typing_in = 0;
    self->renew_at = nc_now() + self->agent->settings.renewal_seconds * NC_SECOND;
    return status;
}

/* Runs the oldest turn that is open and waits for nobody. */
static nacre_status run_open_turn(bool *had_one, nc_gateway *self, nacre_error *err) {
    nc_arena arena = {0};
    nc_cell *row = *nc_select(
        &self->agent->db, &arena,
        "SELECT id, place FROM sessions WHERE starts > 0 AND place != ? AND id NOT IN (SELECT session FROM questions)"
        " ORDER BY id LIMIT 1",
        NC_TEXT(NC_TERMINAL));
    *had_one = row != NULL;
    nacre_status status =
        row ? nc_gateway_turn(self, row[0].number, row[1].number, NULL, err) : nc_db_end(&self->agent->db, err);
    nc_arena_dispose(&arena);
    return status;
}

static bool is_unchanged(const nc_gateway *self, nacre_str path) {
    struct stat file;
    return stat(path.ptr, &file) == 0 && file.st_ctim.tv_sec * NC_SECOND + file.st_ctim.tv_nsec < self->started_at;
}

static bool is_renewal_due(const nc_gateway *self) { return self->renew_at && nc_now() >= self->renew_at; }

/* Turns leave behind libcurl, threads, interpreters and a grown heap, and only a new start gives all that back. Nothing
 * may be lost by it: neither a pairing code, a wait that Telegram asked for, nor the MCP servers' state. And a file
 * that is being edited must not take effect at some odd moment. */
static void renew(nc_gateway *self) {
    const nc_agent *agent = self->agent;
    self->renew_at = 0;
    if (!*self->pairing_code && !self->send_after && !self->delivered && !agent->host->server_count &&
        (agent->has_settings_file ? is_unchanged(self, agent->settings_path)
                                  : access(agent->settings_path.ptr, F_OK)) &&
        (!agent->settings.config.len || is_unchanged(self, agent->settings.config)))
        self->renew();
}

static bool has_other_work(void *user) {
    nc_gateway *self = user;
    if (self->must_end() || is_renewal_due(self) || (self->send_after && nc_now() >= self->send_after)) return true;
    if (nc_now() - self->jobs_checked_at < JOB_CHECK_NS) return false;
    self->jobs_checked_at = nc_now();
    return nc_jobs_are_due(self->agent);
}

/* Does one thing. Jobs and updates take turns, so that neither can starve the other. */
static nacre_status work(nc_gateway *self, nacre_error *err) {
    bool had_one = false;
    if (nc_now() >= self->clean_after) nc_clean_up(self), self->clean_after = nc_now() + CLEAN_UP_NS;
    if (nc_now() >= self->send_after) self->send_after = 0;
    nacre_status status = nc_outbox_flush(self, err);
    if (status == NACRE_OK) status = run_open_turn(&had_one, self, err);
    if (status == NACRE_OK && !had_one && self->token.len) status = nc_inbox_take(&had_one, self, err);
    if (status != NACRE_OK || had_one) return status;
    bool is_due = nc_jobs_are_due(self->agent);
    if (is_due && (status = nc_jobs_begin_due(self->agent, err)) != NACRE_OK) return status;
    if (is_due && (status = run_open_turn(&had_one, self, err)) == NACRE_OK) status = nc_outbox_flush(self, err);
    if (status != NACRE_OK) return status;
    if (is_renewal_due(self) && nc_now() >= self->poll_after) renew(self);
    if (self->token.len && nc_now() >= self->poll_after) {
        status = nc_inbox_fill(self, is_due ? 0 : POLL_SECONDS, is_due ? NULL : has_other_work, err);
        if (status != NACRE_OK && status != NACRE_ECONFIG) self->log(nacre_cstr(err->message));
        return status == NACRE_ECONFIG ? status : NACRE_OK;
    }
    if (!is_due) nc_agent_pause(self->agent, JOB_CHECK_NS / 2);
    return NACRE_OK;
}

nacre_status nc_gateway_serve(nc_gateway *self, nacre_error *err) {
    nc_agent *agent = self->agent;
    self->started_at = nc_clock_ns(CLOCK_REALTIME);
    if (!nc_agent_claim(agent, 0))
        return nc_fail(err, NACRE_ESTATE, "a gateway is already running for %s", agent->home.ptr);
    if (self->pairs_anew) nc_db_set(&agent->db, NC_PAIRED_USER, NC_NUMBER(0));
    nacre_status status = nc_db_end(&agent->db, err) ? NACRE_ESYSTEM : nc_bot_open(self, err);
    self->front = (nc_front){is_stopped, .on_question = self->token.len ? nc_question_post : NULL, .on_end = on_end,
                             .on_asked = on_asked};
    agent->front = &self->front;
    nc_box box = {agent};
    if (status == NACRE_OK) status = nc_box_open(&box, err);
    nc_box_close(&box);
    if (status == NACRE_OK && self->token.len && (self->pairs_anew || !nc_bot_owner(agent)))
        status = offer_pairing(self, err);
    if (status != NACRE_OK) return status;
    if (!self->is_renewed)
        self->log(
            self->token.len
                ? NC_LIT("the gateway is running")
                : NC_LIT(
                      "the gateway is running without Telegram: results are printed, and nobody can approve a call"));
    while (!self->must_end() && (status = work(self, err)) != NACRE_ECONFIG) {
        if (status == NACRE_OK) continue;
        self->log(nacre_cstr(err->message));
        nc_agent_pause(agent, FAULT_PAUSE_NS);
    }
    return status == NACRE_ECONFIG ? status : NACRE_OK;
}
