#include "agent/turn.h"

#include "agent/action.h"
#include "agent/model/wire.h"
#include "agent/prompt.h"
#include "base/clock.h"

/* The origins of a call that no model wrote. A failure of the first goes to the model. */
#define BY_REQUEST "saved"
#define BY_NAME "named"

enum { RETRIES = 3, MOST_STARTS = 4, LONGEST_FAILURE = 2000 };

typedef struct {
    nc_agent *agent;
    nc_box box;
    nc_arena arena; /* for one step */
    nc_session session;
    const nc_answer *answer;
    bool was_interrupted, has_compacted, is_over;
} turn;

void nc_turn_abandon(nc_agent *agent, int64_t id) {
    nc_arena arena = {0};
    bool was_waiting =
        *nc_select(&agent->db, &arena, "DELETE FROM questions WHERE session = ? RETURNING 1", NC_NUMBER(id));
    nacre_str text =
        was_waiting
            ? NC_LIT("The run was dropped at a call that the user did not approve. Earlier calls had their effects.")
            : NC_LIT("The run was stopped or never began. It may have had effects.");
    nc_session session = nc_session_load(agent, &arena, id);
    for (const nc_json *call; (call = nc_session_open_call(&session)); session = nc_session_load(agent, &arena, id))
        nc_session_add_result(agent, id, call, (nc_message){.text = text, .has_failed = true});
    nc_change(&agent->db, "UPDATE sessions SET starts = 0 WHERE id = ?", NC_NUMBER(id));
    nc_arena_dispose(&arena);
}

static void open_turn(nc_agent *agent, int64_t session, nacre_str request) {
    nc_turn_abandon(agent, session);
    nc_session_add(agent, session, &(nc_message){NC_ROLE_USER, request});
    nc_change(&agent->db, "UPDATE sessions SET starts = 1 WHERE id = ?", NC_NUMBER(session));
}

static void add_script_call(nc_agent *agent, nc_arena *arena, int64_t session, const nc_script *script,
                            nacre_str origin) {
    nc_buf call = nc_new_text();
    nc_add_call(&call, nc_new_call_id(arena), NC_LIT("run"),
                nc_format(arena, "{\"script\":%T,\"version\":%d,\"inputs\":%t}", script->name, script->version,
                          script->inputs));
    nc_session_add(agent, session,
                   &(nc_message){NC_ROLE_MODEL,
                                 .calls = nc_parse(arena, nc_format(arena, "[%t]", nc_keep(arena, &call))),
                                 .origin = origin});
}

void nc_turn_begin(nc_agent *agent, int64_t session, nacre_str request) {
    nc_arena arena = {0};
    nc_script script;
    open_turn(agent, session, request);
    if (nc_script_find_for(&script, agent, &arena, request))
        add_script_call(agent, &arena, session, &script, NC_LIT(BY_REQUEST));
    nc_arena_dispose(&arena);
}

void nc_turn_begin_script(nc_agent *agent, int64_t session, nacre_str name, int64_t version, nacre_str inputs) {
    nc_arena arena = {0};
    open_turn(agent, session, nc_format(&arena, "Run the saved script %t.", name));
    add_script_call(agent, &arena, session, &(nc_script){name, version, .inputs = inputs}, NC_LIT(BY_NAME));
    nc_arena_dispose(&arena);
}

/* `last` is the reply that answers, or a notice of failure. */
static nacre_status end(turn *self, const nc_message *last, nacre_error *err) {
    nc_agent *agent = self->agent;
    bool has_failed = last->role == NC_ROLE_NOTICE;
    self->is_over = true;
    nc_db_begin(&agent->db);
    nc_turn_abandon(agent, self->session.id);
    nc_session_add(agent, self->session.id, last);
    /* A model that explains why the job's script failed has not done the job. */
    bool is_undone = has_failed || (self->session.count && self->session.messages[self->session.count - 1].has_failed);
    nc_change(&agent->db, "UPDATE jobs SET outcome = ? WHERE id = ?",
              NC_TEXT(is_undone ? NC_LIT("failed") : NC_LIT("ok")), NC_NUMBER(self->session.job));
    if (agent->front->on_end) agent->front->on_end(agent->front, self->session.id, has_failed, last->text);
    return nc_db_end(&agent->db, err);
}

static nacre_status fail(turn *self, const char *what, nacre_str detail, nacre_error *err) {
    nacre_str text = nc_format(&self->arena, "%s%t", what, nc_abridge(&self->arena, nc_trim(detail), LONGEST_FAILURE));
    return end(self, &(nc_message){NC_ROLE_NOTICE, text}, err);
}

static bool has_succeeded(const nc_session *session) {
    for (size_t i = session->turn; i < session->count; i++)
        if (session->messages[i].role == NC_ROLE_RESULT && !session->messages[i].has_failed) return true;
    return false;
}

static nacre_str request_of(turn *self) {
    return nc_script_request(&self->arena, self->session.messages[self->session.turn].text);
}

/* A request stands for a script only if it was no reply to a question, and the script alone served it: no run that
 * worked came before, and none at all comes after. */
static nacre_str request_served(turn *self) {
    const nc_session *session = &self->session;
    nacre_str before = session->turn ? nc_trim(session->messages[session->turn - 1].text) : NC_LIT("");
    bool is_reply = before.len && before.ptr[before.len - 1] == '?';
    return session->job == NC_HEARTBEAT_JOB || is_reply || has_succeeded(session) ? NC_LIT("") : request_of(self);
}

static void keep_question(turn *self, const nc_action *action) {
    nc_agent *agent = self->agent;
    nacre_str token = nc_new_call_id(&self->arena);
    nc_change(&agent->db, "INSERT INTO questions VALUES (?, ?, ?, ?)", NC_TEXT(token), NC_NUMBER(self->session.id),
              NC_TEXT(nc_format(&self->arena, "%J", action->pending)), NC_BYTES(action->save));
    agent->front->on_question(agent->front, self->session.id, token, action->pending);
    self->is_over = true;
}

static nacre_status act(turn *self, const nc_json *call, nacre_error *err) {
    nc_agent *agent = self->agent;
    nc_action action = {NC_LIT("The agent was restarted during this run, which may have had effects."), true};
    nacre_error problem;
    if (self->box.was_rejected) return fail(self, "a call was rejected, so nothing more was run", NC_LIT(""), err);
    if (!self->was_interrupted &&
        nc_action_take(&action, &self->box, &self->arena, call, self->answer, &problem) != NACRE_OK)
        return fail(self, "", nacre_cstr(problem.message), err);
    nc_db_begin(&agent->db);
    if (has_succeeded(&self->session)) nc_script_unbind(agent, request_of(self));
    if (action.started.len) nc_script_count_use(agent, action.started);
    if (action.to_save.name.len) {
        action.to_save.request = request_served(self);
        nc_script_save(agent, &action.to_save);
    }
    if (action.pending)
        keep_question(self, &action);
    else
        nc_session_add_result(
            agent, self->session.id, call,
            (nc_message){.text = action.text, .has_failed = action.has_failed, .was_rejected = self->box.was_rejected});
    return nc_db_end(&agent->db, err);
}

/* Returns the limit that the turn has reached, or NULL. */
static const char *limit_reached(const turn *self) {
    int64_t calls = 0, tokens = 0;
    for (size_t i = self->session.turn; i < self->session.count; i++) {
        calls += self->session.messages[i].tokens > 0;
        tokens += self->session.messages[i].tokens;
    }
    const nc_settings *settings = &self->agent->settings;
    return calls >= settings->model_calls    ? "model_calls"
           : tokens >= settings->turn_tokens ? "turn_tokens"
           : nc_now() >= self->box.deadline  ? "turn_ms"
                                             : NULL;
}

/* Returns whether the session has changed. */
static bool compact(turn *self, nc_model *model) {
    nacre_error problem;
    if (self->has_compacted || !self->session.turn) return false;
    self->has_compacted = true;
    nc_agent_note(self->agent, NC_LIT("summarising the conversation so far"));
    if (nc_compact(model, &self->arena, &self->session, self->box.deadline, &problem) == NACRE_OK) return true;
    nc_agent_note(self->agent, nc_format(&self->arena, "there is no summary: %s", problem.message));
    return false;
}

static nacre_status ask(turn *self, nacre_error *err) {
    nc_agent *agent = self->agent;
    nc_model model;
    nc_prompt prompt;
    nc_message reply;
    nacre_error problem;
    if (limit_reached(self)) return fail(self, "the turn reached its limit ", nacre_cstr(limit_reached(self)), err);
    nacre_status status = nc_model_open(&model, agent, &self->arena, agent->settings.model, &problem);
    if (status == NACRE_OK)
        status = nc_prompt_make(&prompt, &self->box, &self->arena, &model, &self->session, &problem);
    if (status == NACRE_OK && self->session.turn && nc_prompt_is_crowded(&prompt, &model, &self->arena) &&
        compact(self, &model))
        return NACRE_OK;
    if (status == NACRE_OK) status = nc_model_ask(&reply, &model, &self->arena, &prompt, self->box.deadline, &problem);
    if (status != NACRE_OK && (nc_agent_is_stopped(agent) || (status == NACRE_ELIMIT && compact(self, &model))))
        return NACRE_OK;
    if (status != NACRE_OK) return fail(self, "", nacre_cstr(problem.message), err);
    if (!reply.calls) return end(self, &reply, err);
    nc_session_add(agent, self->session.id, &reply);
    return nc_db_end(&agent->db, err);
}

static nacre_status step(turn *self, nacre_error *err) {
    const nc_session *session = &self->session;
    const nc_message *last = &session->messages[session->count - 1];
    size_t failures = 0;
    for (size_t i = session->turn; i < session->count; i++) {
        failures += session->messages[i].has_failed;
        self->box.was_rejected |= session->messages[i].was_rejected;
    }
    if (failures > RETRIES) return fail(self, "the script failed four times. The last time:\n", last->text, err);
    const nc_json *call = nc_session_open_call(session);
    if (call) return act(self, call, err);
    nacre_str origin = last->role == NC_ROLE_RESULT && session->count > 1 ? last[-1].origin : NC_LIT("");
    if (!nc_str_is(origin, BY_REQUEST) && !nc_str_is(origin, BY_NAME)) return ask(self, err);
    if (!last->has_failed) return end(self, &(nc_message){NC_ROLE_MODEL, last->text}, err);
    return nc_str_is(origin, BY_NAME) || last->was_rejected ? fail(self, "the script failed:\n", last->text, err)
                                                            : ask(self, err);
}

nacre_status nc_turn_run(nc_agent *agent, int64_t id, const nc_answer *answer, nacre_error *err) {
    turn self = {agent, {agent, id, .deadline = nc_agent_deadline(agent)}, .answer = answer};
    nc_change(&agent->db, "UPDATE sessions SET starts = iif(?, 2, starts + 1) WHERE id = ? AND starts > 0",
              NC_NUMBER(answer != NULL), NC_NUMBER(id));
    nacre_status status = NACRE_OK;
    for (bool is_first = true; status == NACRE_OK && !self.is_over && !nc_agent_is_stopped(agent); is_first = false) {
        self.session = nc_session_load(agent, &self.arena, id);
        if ((status = nc_db_end(&agent->db, err)) != NACRE_OK || !self.session.starts) break;
        self.was_interrupted = is_first && self.session.starts > 2;
        if (!self.session.count || self.session.starts > MOST_STARTS)
            status = fail(&self, "the turn was interrupted again and again, and is given up", NC_LIT(""), err);
        else
            status = step(&self, err);
        self.answer = NULL;
        nc_arena_dispose(&self.arena);
    }
    nc_arena_dispose(&self.arena);
    nc_box_close(&self.box);
    return status;
}
