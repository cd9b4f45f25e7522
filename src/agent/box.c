#include "agent/box.h"

#include <limits.h>
#include <stdlib.h>

#include "agent/transcript.h"
#include "base/clock.h"
#include "tools/host.h"

#define SLICE_NS (10 * NC_MS)

static bool is_within(const char *path, const char *folder) {
    size_t len = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, len) == 0 && (path[len] == '/' || !path[len]);
}

static nacre_status check_mount(nc_agent *agent, const nc_json *mount, nacre_error *err) {
    const char *given;
    char folder[PATH_MAX], settings[PATH_MAX] = "", config[PATH_MAX] = "";
    const nc_json *path = nc_json_get(mount, "host");
    /* The core reports a mount that is malformed or missing. */
    if (!path || nc_config_path(&given, agent->host, path, NULL) || !realpath(given, folder)) return NACRE_OK;
    bool has_settings = realpath(agent->settings_path.ptr, settings) && is_within(settings, folder);
    bool can_write_config = nc_str_is(nc_text_at(mount, "mode"), "rw") &&
                            realpath(agent->settings.config.ptr, config) && is_within(config, folder);
    if (!has_settings && !can_write_config && !is_within(agent->home.ptr, folder) &&
        !is_within(folder, agent->home.ptr))
        return NACRE_OK;
    return nc_document_fail(&agent->host->config, path, err,
                            "scripts could reach the agent's own state or settings there; mount another folder");
}

/* A script that could write the configuration could give itself any command as a tool. */
static nacre_status check_apart(nc_agent *agent, nacre_str path, nacre_error *err) {
    char real[PATH_MAX], files[PATH_MAX];
    if (!realpath(path.ptr, real) || !realpath(nc_format(&agent->arena, "%t/files", agent->home).ptr, files) ||
        !is_within(real, files))
        return NACRE_OK;
    return nc_fail(err, NACRE_ECONFIG, "scripts could change %s, since it is among their files; move it", path.ptr);
}

static nacre_status open_host(nc_agent *agent, nacre_error *err) {
    const nc_settings *settings = &agent->settings;
    if (check_apart(agent, settings->config, err) || check_apart(agent, agent->settings_path, err))
        return NACRE_ECONFIG;
    nacre_host_options options = {.size = sizeof options,
                                  .config_file = settings->config.len ? settings->config : (nacre_str){0}};
    nacre_status status = nacre_host_new(&agent->host, &options, err);
    if (status != NACRE_OK) return status;
    NC_EACH (mount, nc_at(&agent->host->config.root, "mounts", NC_JSON_ARRAY))
        if (status == NACRE_OK) status = check_mount(agent, mount, err);
    if (status == NACRE_OK && settings->audit.len) status = nacre_audit_file_open(&agent->audit, settings->audit, err);
    if (status == NACRE_OK) status = check_apart(agent, settings->audit, err);
    if (status != NACRE_OK) nacre_audit_file_close(agent->audit), agent->audit = NULL;
    if (status != NACRE_OK) nacre_host_free(agent->host), agent->host = NULL;
    return status;
}

static bool on_event(nacre_str json, void *user) {
    nc_box *box = user;
    nc_arena arena = {0};
    const nc_json *event = nc_parse(&arena, json);
    box->was_rejected |= nc_str_is(nc_text_at(event, "verdict"), "reject");
    nc_arena_dispose(&arena);
    return !box->agent->audit || nacre_audit_file_write(json, box->agent->audit);
}

nacre_status nc_box_restore_marks(nc_box *box, nc_arena *arena, nacre_sandbox *sandbox, nacre_error *err) {
    nc_db *db = &box->agent->db;
    nc_buf marks = nc_new_text();
    for (nc_cell **row = nc_select(db, arena, "SELECT tool FROM marks WHERE session = ?", NC_NUMBER(box->session));
         *row; row++) {
        nc_write(&marks, "%s%T", marks.len ? "," : "", (*row)[0].text);
        box->has_read_outside |= nc_tool_reads_outside((*row)[0].text);
    }
    nacre_str json = nc_format(arena, "{\"marks\":[%t]}", nc_keep(arena, &marks));
    return nc_db_end(db, err) ? NACRE_ESYSTEM : nacre_sandbox_set_provenance(sandbox, json, err);
}

nacre_status nc_box_new_base(nacre_sandbox **out, nc_box *box, nacre_error *err) {
    nc_agent *agent = box->agent;
    nc_arena arena = {0};
    nacre_status status = agent->host ? NACRE_OK : open_host(agent, err);
    *out = NULL;
    if (status == NACRE_OK) status = nacre_host_sandbox_new(out, agent->host, err);
    if (status == NACRE_OK && !nc_json_get(&agent->host->config.root, "grants"))
        status = nacre_sandbox_allow(*out, NC_LIT("**"), err);
    /* A long transcription needs more than a run usually has. */
    if (status == NACRE_OK && !nc_json_get(nc_json_get(&agent->host->config.root, "limits"), "wall_ms"))
        status = nacre_sandbox_set_limit(*out, NC_LIT("wall_ms"), agent->settings.turn_ms, err);
    for (const nc_agent_tool *tool = nc_agent_tools; status == NACRE_OK && tool->name; tool++)
        status = nacre_sandbox_add_tool(*out,
                                        &(nacre_tool){sizeof(nacre_tool), nacre_cstr(tool->name),
                                                      nacre_cstr(tool->description), nacre_cstr(tool->schema),
                                                      .user = (void *)tool},
                                        err);
    if (status == NACRE_OK)
        status = nacre_sandbox_mount(*out, nc_format(&arena, "%t/files", agent->home), NC_LIT("/workspace"),
                                     NACRE_MOUNT_RW, err);
    if (status == NACRE_OK) status = nacre_sandbox_set_env(*out, NC_LIT("TZ"), agent->settings.zone, err);
    if (status == NACRE_OK) status = nc_credentials_protect(agent, *out, err);
    if (status == NACRE_OK)
        status =
            nacre_sandbox_audit(*out, &(nacre_audit_options){sizeof(nacre_audit_options), on_event, .user = box}, err);
    if (status == NACRE_OK) status = nacre_sandbox_validate(*out, err);
    if (status != NACRE_OK) nacre_sandbox_free(*out), *out = NULL;
    nc_arena_dispose(&arena);
    return status;
}

nacre_status nc_box_open(nc_box *box, nacre_error *err) {
    if (box->sandbox) {
        nacre_status status = box->has_new_secret ? nc_credentials_protect(box->agent, box->sandbox, err) : NACRE_OK;
        box->has_new_secret = status != NACRE_OK;
        return status;
    }
    nc_arena arena = {0};
    nacre_sandbox *base;
    nacre_child_options options = {sizeof options};
    nacre_status status = nc_box_new_base(&base, box, err);
    if (status == NACRE_OK) status = nc_box_restore_marks(box, &arena, base, err);
    if (status == NACRE_OK) status = nc_asking_policy(&options.policy, box, &arena, base, err);
    if (status == NACRE_OK) status = nacre_sandbox_child(&box->sandbox, base, &options, err);
    nacre_sandbox_free(base);
    nc_arena_dispose(&arena);
    return status;
}

void nc_box_close(nc_box *box) {
    nacre_sandbox_free(box->sandbox);
    box->sandbox = NULL;
}

/* A script that catches a rejection must not reach its end another way. The mark is stored before the call, so that no
 * kill can leave its result without it. */
static nacre_status admit(nc_box *box, nacre_str tool, nacre_error *err) {
    if (box->was_rejected)
        return nc_fail(err, NACRE_ESTATE, "this call was not made, since an earlier one was rejected");
    nc_session_mark(box->agent, box->session, tool);
    return nc_db_end(&box->agent->db, err);
}

static void serve_call(nc_box *box, nacre_call *call) {
    nacre_error err;
    if (admit(box, nacre_call_tool(call), &err) != NACRE_OK) {
        nacre_call_fail(call, nacre_cstr(err.message));
        return;
    }
    nc_arena arena = {0};
    nc_agent_note(box->agent, nc_format(&arena, "calling %t", nacre_call_tool(call)));
    const nc_agent_tool *tool = nacre_call_user(call);
    if (!nacre_host_dispatch(box->agent->host, call)) {
        nc_buf result = nc_new_text();
        nacre_status status = tool->serve(&result, box, &arena, nc_parse(&arena, nacre_call_args(call)), &err);
        if (nc_db_end(&box->agent->db, &err) || status)
            nacre_call_fail(call, nacre_cstr(err.message));
        else
            nacre_call_return(call, result.len ? nc_buf_str(&result) : NC_LIT("null"));
        nc_buf_dispose(&result);
    }
    nc_arena_dispose(&arena);
}

static void seek_approval(nc_box *box, nacre_approval *approval, const nc_answer *answer) {
    nc_agent *agent = box->agent;
    nacre_approvals store = {sizeof store, .owner = agent->settings_path};
    nacre_error err;
    nacre_status status = NACRE_OK;
    bool is_answered = false;
    int64_t began = nc_now();
    if (answer && (uint64_t)answer->call == nacre_approval_id(approval)) {
        status = nacre_approvals_answer(&store, approval, &answer->decision, &err);
    } else if (box->was_rejected) {
        nacre_approval_answer(
            approval, &(nacre_decision){sizeof(nacre_decision), .reason = NC_LIT("an earlier call was rejected")},
            NULL);
    } else if (agent->front->on_approval) {
        agent->front->on_approval(agent->front, approval);
    } else {
        status = nacre_approvals_recall(&is_answered, &store, approval, &err);
        nacre_decision decision = {sizeof decision, agent->front->on_question ? NACRE_SUSPEND : NACRE_REJECT,
                                   .reason = NC_LIT("there is nobody to ask")};
        if (!is_answered) nacre_approval_answer(approval, &decision, NULL);
    }
    if (status != NACRE_OK) nc_agent_note(agent, nacre_cstr(err.message));
    box->deadline = nc_add_capped(box->deadline, nc_now() - began);
}

nacre_status nc_box_run(nacre_result **out, nc_box *box, nacre_sandbox *sandbox, nacre_run_options options,
                        const nc_answer *answer, nacre_error *err) {
    options.size = sizeof options;
    options.approval_events = true;
    options.saveable = box->agent->front->on_question != NULL;
    box->running = sandbox;
    *out = NULL;
    nacre_status status = nacre_run_start(sandbox, &options, err);
    for (const nacre_event *event; status == NACRE_OK && !*out;) {
        if (nc_agent_is_stopped(box->agent) || nc_now() >= box->deadline) nacre_sandbox_cancel(sandbox);
        if ((status = nacre_run_next(&event, sandbox, SLICE_NS, err)) != NACRE_OK) break;
        if (event->type == NACRE_EVENT_CALL) serve_call(box, event->call);
        if (event->type == NACRE_EVENT_APPROVAL) seek_approval(box, event->approval, answer);
        if (event->type == NACRE_EVENT_WAIT) nacre_run_wait(sandbox, NC_MIN(event->timeout_ns, SLICE_NS));
        if (event->type == NACRE_EVENT_DONE) *out = event->result;
    }
    return status;
}
