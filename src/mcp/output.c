/* Long output: the model sees both ends, and the whole is left in a file. */
#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"
#include "mcp/tenant.h"
#include "mcp/vault.h"
#include "workspace/jobs.h"

#define STEM "output-"

enum { LONGEST_SHOWN = 16000, HEAD = 8000, TAIL = 4000, STORED_NUMBERS = 1000000000, PATH_SIZE = 48 };
static const int64_t kept_ns = 3600 * NC_SECOND;

static nacre_str path_of(char path[PATH_SIZE], uint64_t number) {
    snprintf(path, PATH_SIZE, "/tmp/" STEM "%" PRIu64 ".txt", number);
    return nacre_cstr(path);
}

void nc_mcp_output_release(nc_mcp_output *output) {
    if (!output || atomic_fetch_sub(&output->references, 1) > 1) return;
    nc_buf_dispose(&output->text);
    nc_free(NULL, output);
}

/* The run's sandbox is about to go, so the tenant takes the text. */
static nacre_status keep_in_tenant(const nc_mcp_run *run, uint64_t number, nc_buf *text, nacre_error *err) {
    nc_mcp_tenant *tenant = run->tenant;
    if (tenant->options.vault) return tenant->options.vault->keep_output(run->request, number, nc_buf_str(text), err);
    nc_mcp_output *output = nc_alloc(NULL, sizeof *output);
    if (!output) return nc_out_of_memory(err);
    *output = (nc_mcp_output){1, number, nc_now() + NC_MIN(kept_ns, tenant->options.session_idle_ns), *text,
                              run->session->scope};
    *text = nc_buf_make(NULL, 0);
    pthread_mutex_lock(&tenant->lock);
    nc_mcp_output *oldest = tenant->outputs[0];
    memmove(tenant->outputs, tenant->outputs + 1, sizeof tenant->outputs - sizeof *tenant->outputs);
    tenant->outputs[NC_MCP_KEPT_OUTPUTS - 1] = output;
    pthread_mutex_unlock(&tenant->lock);
    nc_mcp_output_release(oldest);
    return NACRE_OK;
}

static nacre_status keep_in_session(nc_mcp_session *session, uint64_t number, const nc_buf *text, nacre_error *err) {
    char path[PATH_SIZE];
    if (session->outputs[0]) nacre_file_remove(session->sandbox, path_of(path, session->outputs[0]), NULL);
    memmove(session->outputs, session->outputs + 1, sizeof session->outputs - sizeof *session->outputs);
    session->outputs[NC_MCP_KEPT_OUTPUTS - 1] = number;
    return nacre_file_write(session->sandbox, path_of(path, number), nc_buf_str(text), err);
}

void nc_mcp_output_place(nacre_sandbox *sandbox, uint64_t number, nacre_str text) {
    char path[PATH_SIZE];
    nacre_file_write(sandbox, path_of(path, number), text, NULL);
}

/* Copying them into every sandbox would slow all runs for the sake of a few. */
void nc_mcp_output_restore(nc_mcp_request *request, nacre_str code) {
    nc_mcp_tenant *tenant = request->channel.tenant;
    const nc_mcp_session *session = request->session;
    const nc_mcp_vault *vault = tenant->options.vault;
    if (!(vault || tenant->output_count) || !code.len || !memmem(code.ptr, code.len, STEM, strlen(STEM))) return;
    if (vault) {
        vault->restore_outputs(request);
        return;
    }
    nc_mcp_output *outputs[NC_MCP_KEPT_OUTPUTS];
    pthread_mutex_lock(&tenant->lock);
    for (size_t i = 0; i < NC_MCP_KEPT_OUTPUTS; i++)
        if ((outputs[i] = tenant->outputs[i]) != NULL) outputs[i]->references++;
    pthread_mutex_unlock(&tenant->lock);
    for (size_t i = NC_MCP_KEPT_OUTPUTS; i-- > 0;) {
        if (!outputs[i]) continue;
        if (nc_str_eq(nc_mcp_scope_text(&outputs[i]->scope), nc_mcp_scope_text(&session->scope)))
            nc_mcp_output_place(session->sandbox, outputs[i]->number, nc_buf_str(&outputs[i]->text));
        nc_mcp_output_release(outputs[i]);
    }
}

static void add_part(nc_buf *whole, const char *label, nacre_str part) {
    if (part.len == 0) return;
    if (whole->len && whole->ptr[whole->len - 1] != '\n') nc_buf_addc(whole, '\n');
    nc_buf_adds(whole, label);
    nc_buf_add(whole, part);
}

static void keep_and_mark(nc_buf *out, nc_mcp_run *run, const nacre_result *result) {
    nc_buf *whole = &run->out;
    add_part(whole, "", nacre_result_shown_value(result));
    add_part(whole, "[stderr]\n", nc_buf_str(&run->err));
    const nacre_failure *error = nacre_result_error(result);
    if (error && !nacre_result_error_printed(result)) add_part(whole, "[error] ", error->message);
    bool is_whole = whole->status == NACRE_OK && run->err.status == NACRE_OK, is_named = *run->session->name;
    size_t size = whole->len;
    uint64_t number =
        run->tenant->options.vault ? 1 + nc_random_number() % STORED_NUMBERS : ++run->tenant->output_count;
    char path[PATH_SIZE];
    nacre_error err;
    nacre_status status =
        is_named ? keep_in_session(run->session, number, whole, &err) : keep_in_tenant(run, number, whole, &err);
    if (status != NACRE_OK)
        nc_buf_addf(out, "\n[... output cut; it could not be kept in a file: %s ...]\n", err.message);
    else
        nc_buf_addf(out, "\n[... output cut; %s %zu bytes are in %s for the next run%s to read ...]\n",
                    is_whole ? "all" : "its first", size, path_of(path, number).ptr,
                    is_named ? " in this session" : "");
}

void nc_mcp_output_write(nc_buf *out, nc_mcp_run *run, const nacre_result *result) {
    nacre_bytes bytes;
    if (nacre_result_text(&bytes, result, NULL) != NACRE_OK) out->status = NACRE_ENOMEM;
    nacre_str text = {bytes.ptr, bytes.len};
    if (text.len > LONGEST_SHOWN) {
        nacre_str tail = nc_str_from(text, text.len - TAIL);
        while (nc_utf8_continues(*tail.ptr)) tail = nc_str_from(tail, 1);
        nc_buf_add(out, nc_utf8_prefix(text, HEAD));
        keep_and_mark(out, run, result);
        nc_buf_add(out, tail);
    } else {
        nc_buf_add(out, text);
        if (nacre_result_truncated(result)) keep_and_mark(out, run, result);
    }
    nacre_bytes_free(&bytes);
}
