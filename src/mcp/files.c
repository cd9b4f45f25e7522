/* A run's /workspace, where that is a workspace. */
#include "mcp/tenant.h"
#include "tools/host.h"
#include "workspace/jobs.h"

/* A client is not told where the store is or what it said. */
void nc_mcp_blame_store(nc_mcp_tenant *tenant, nacre_status status, nacre_error *err) {
    const nc_mcp_tenant_options *options = &tenant->options;
    bool is_own = status == NACRE_ENOMEM || status == NACRE_ELIMIT || status == NACRE_EINVAL || status == NACRE_ECONFIG;
    if (is_own && !strstr(err->message, nc_checkouts_store(options->workspaces)->name)) return;
    int64_t second = nc_now() / NC_SECOND;
    if (atomic_exchange(&tenant->last_logged, second) != second && options->host->on_log)
        options->host->on_log(nacre_cstr(err->message));
    nc_error_set(err, "%s, and the server's log has the cause",
                 status == NACRE_EINVAL   ? "stored data is damaged"
                 : status == NACRE_ELIMIT ? "stored data is over a limit"
                                          : "the store cannot be used now");
}

static void hand_back(const nc_mcp_tenant *tenant, nc_mcp_session *session) {
    nc_waiting_begin();
    nc_checkout_hand_back(tenant->options.workspaces, session->workspace);
    nc_waiting_end();
    session->workspace = NULL;
}

nacre_status nc_mcp_files_check_out(nc_mcp_session *session, bool is_resumed, nacre_error *err) {
    const nc_mcp_tenant_options *options = &session->tenant->options;
    session->is_stripped = false;
    nc_waiting_begin();
    nacre_status status =
        is_resumed ? nc_checkout_again(&session->workspace, options->workspaces, options->name, session->sandbox, err)
                   : nc_checkout(&session->workspace, &session->is_draft_lost, options->workspaces, options->name,
                                 session->sandbox, nc_buf_str(&session->draft), err);
    if (status != NACRE_OK) hand_back(session->tenant, session);
    nc_waiting_end();
    if (status == NACRE_OK) return status;
    if (status == NACRE_ELOCKED)
        return nc_fail(err, status, "nothing was run: another writer has the lease on /workspace; try again soon");
    nc_mcp_blame_store(session->tenant, status, err);
    return nc_fail(err, status, "nothing was run, because /workspace could not be loaded: %.400s", err->message);
}

/* What cannot be stripped cannot be told from the next revision, so the session ends. */
static bool strip(nc_mcp_session *session, bool keeps_changes, nacre_error *err) {
    nc_buf_dispose(&session->draft);
    session->draft = nc_buf_make(NULL, SIZE_MAX);
    session->is_stripped = true;
    if (nc_checkout_strip(&session->draft, session->workspace, keeps_changes, err) == NACRE_OK) return true;
    nc_mcp_session_empty(session);
    return false;
}

static void explain_refusal(nc_buf *out, nacre_status status, const nacre_revision *kept) {
    nc_buf_addf(out,
                "\n[This run's changes under /workspace were not published: %s. Its tool calls stand. The next run has "
                "the current files, so make the changes again. The operator can find them as revision %.12s.]",
                status == NACRE_ESTALE ? "another writer published while it ran" : "another writer has the lease",
                kept->id);
}

bool nc_mcp_files_publish(nc_buf *out, nc_mcp_session *session, nacre_run_status run) {
    nacre_revision kept;
    nacre_error err;
    nc_waiting_begin();
    nacre_status status = nacre_workspace_finish(&kept, session->workspace, run, &err);
    bool is_refused = status == NACRE_ESTALE || status == NACRE_ELOCKED, is_sound = status == NACRE_OK;
    if (is_refused) {
        explain_refusal(out, status, &kept);
    } else if (status != NACRE_OK) {
        nc_mcp_blame_store(session->tenant, status, &err);
        nc_buf_addf(out, "\n[This run's changes under /workspace %s: %s. Its tool calls stand.]",
                    status == NACRE_ESYSTEM ? "may not have been published" : "were not published", err.message);
    }
    /* What a script made of a file that it could not read must not be published by a later run either. */
    if (*session->name && !strip(session, !is_refused && !nc_checkout_has_misread(session->workspace), &err)) {
        nc_buf_addf(out, "\n[The session could not be kept: %s.]", err.message);
        is_sound = false;
    }
    nc_waiting_end();
    return is_sound;
}

void nc_mcp_files_hand_back(nc_mcp_session *session) {
    if (!session->workspace) return;
    nacre_error err;
    if (!*session->name || session->tenant->options.vault)
        nc_mcp_session_empty(session);
    else if (session->sandbox && !session->is_stripped &&
             !strip(session, !nc_checkout_has_misread(session->workspace), &err))
        session->notice = "this session could not be kept, so it began again";
    hand_back(session->tenant, session);
}
