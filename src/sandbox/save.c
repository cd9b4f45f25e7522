/* Saving and loading: the policy and its decisions, the suspension if there is one, and the kernel. */
#include "sandbox/save.h"

#include "kernel/fs/fs.h"
#include "sandbox/sandbox.h"

/* A rule with a secret blotted out would be another rule. */
static nacre_status put_policy(nc_buf *out, const nacre_sandbox *sandbox, bool only_marks, nacre_error *err) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    if (only_marks)
        nc_gate_write_marks(&json, sandbox->gate, NC_LIT(""));
    else
        nc_gate_write(&json, sandbox->gate);
    size_t split = json.len;
    nc_consents_write(&json, sandbox->approvals.consents);
    int64_t found = json.status == NACRE_OK ? nc_secrets_mask(sandbox->secrets, json.ptr, json.len) : -1;
    if (found == 0) {
        nc_put_text(out, (nacre_str){json.ptr, split});
        nc_put_text(out, nc_str_from(nc_buf_str(&json), split));
    }
    nc_buf_dispose(&json);
    if (found <= 0) return found ? nc_out_of_memory(err) : NACRE_OK;
    return nc_fail(err, NACRE_ECONFIG, "cannot save: the grants or guards contain a secret's value; take it out");
}

static nacre_status put_body(unsigned *flags, nc_buf *save, nacre_sandbox *sandbox, bool only_marks, nacre_error *err) {
    nacre_status status = put_policy(save, sandbox, only_marks, err);
    if (status != NACRE_OK) return status;
    if (*sandbox->origin) nc_put_text(save, nacre_cstr(sandbox->origin));
    nc_put_number(save, sandbox->calls.last_id);
    if (sandbox->suspension.is_on) nc_suspension_put(save, sandbox);
    size_t start = save->len;
    if ((status = nc_kernel_write(save, &sandbox->kernel, sandbox->suspension.is_on, err)) != NACRE_OK) return status;
    int64_t found = save->status ? -1 : nc_secrets_mask(sandbox->secrets, save->ptr + start, save->len - start);
    *flags = (sandbox->suspension.is_on ? NC_SAVE_HAS_RUN : 0) | (*sandbox->origin ? NC_SAVE_HAS_ORIGIN : 0) |
             (found || nc_run_is_masked(&sandbox->kernel) ? NC_SAVE_MASKED : 0);
    return found < 0 ? nc_out_of_memory(err) : NACRE_OK;
}

static nacre_status make_save(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str key, bool only_marks,
                              nacre_error *err) {
    *out = (nacre_bytes){0};
    nc_sandbox_honour_cancel(sandbox);
    nacre_status status = sandbox->suspension.is_on ? NACRE_OK : nc_sandbox_check_idle(sandbox, err);
    if (status != NACRE_OK) return status;
    nc_buf save = nc_save_begin();
    unsigned flags;
    if ((status = put_body(&flags, &save, sandbox, only_marks, err)) != NACRE_OK) {
        nc_buf_dispose(&save);
        return status;
    }
    nc_save_seal(&save, flags, key);
    return nc_buf_release(out, &save, err);
}

nacre_status nacre_sandbox_save(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str key, nacre_error *err) {
    return make_save(out, sandbox, key, false, err);
}

nacre_status nc_sandbox_save_work(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err) {
    return make_save(out, sandbox, NC_LIT(""), true, err);
}

/* No decision that it brings may outlast the run that it was made for. */
static nacre_status take_marks(nacre_sandbox *sandbox, nc_arena *arena, nacre_str marks, bool has_run,
                               nacre_error *err) {
    for (const nc_consent *consent = sandbox->approvals.consents; consent; consent = consent->next)
        if (!has_run || !consent->is_for_run) return nc_malformed(err);
    nc_document document;
    nacre_status status = nc_document_parse(&document, arena, NC_LIT(""), marks, err);
    return status == NACRE_OK ? nc_gate_read_marks(sandbox->gate, &document.root, err) : status;
}

static nacre_status take_policy(nacre_sandbox *sandbox, nc_wire *in, bool only_marks, bool has_run, nacre_error *err) {
    nacre_str gate = nc_take_text(in), decisions = nc_take_text(in);
    nc_arena arena = nc_arena_make(NULL);
    nc_document document;
    nacre_error problem;
    nacre_status status = nc_document_parse(&document, &arena, NC_LIT(""), decisions, &problem);
    if (status == NACRE_OK) status = nc_consents_read(&sandbox->approvals.consents, &document.root, &problem);
    if (status == NACRE_OK && only_marks)
        status = take_marks(sandbox, &arena, gate, has_run, &problem);
    else if (status == NACRE_OK)
        status = nc_gate_read(sandbox->gate, gate, nc_json_get(&sandbox->policy.root, "grants") != NULL, &problem);
    nc_arena_dispose(&arena);
    if (status == NACRE_OK) return status;
    return nc_fail(err, status == NACRE_ECONFIG ? NACRE_EINVAL : status, "cannot restore the saved policy: %.400s",
                   problem.message);
}

static nacre_status take_body(nacre_sandbox *sandbox, nc_wire in, unsigned flags, bool only_marks, nacre_error *err) {
    nc_saved_as kind = {flags & NC_SAVE_HAS_RUN, flags & NC_SAVE_MASKED};
    nacre_status status = take_policy(sandbox, &in, only_marks, kind.has_run, err);
    nacre_str origin = flags & NC_SAVE_HAS_ORIGIN ? nc_take_text(&in) : NC_LIT("");
    if (nc_wire_expect(&in, origin.len <= NC_ORIGIN_MAX)) *(char *)mempcpy(sandbox->origin, origin.ptr, origin.len) = 0;
    sandbox->calls.last_id = nc_take_number(&in, INT64_MAX / 2);
    if (status == NACRE_OK && kind.has_run) status = nc_suspension_take(sandbox, &in, err);
    if (status == NACRE_OK) status = nc_kernel_read(&sandbox->kernel, in.rest, kind, err);
    sandbox->running = sandbox->suspension.is_on = status == NACRE_OK && kind.has_run;
    if (status != NACRE_OK) nc_calls_forget(sandbox);
    return status;
}

static nacre_status load(nacre_sandbox *sandbox, nacre_str save, nacre_str key, bool only_marks, nacre_error *err) {
    const nc_kernel *kernel = &sandbox->kernel;
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status != NACRE_OK) return status;
    if (kernel->last_pid || (kernel->fs && kernel->fs->used.bytes > kernel->fs->used_on_host.bytes))
        return nc_fail(err, NACRE_ESTATE, "only a new sandbox, with no files and no runs, can load a save");
    nacre_str body;
    unsigned flags;
    if ((status = nc_gate_check(sandbox->gate, err)) != NACRE_OK ||
        (status = nc_save_open(&body, &flags, save, key, err)) != NACRE_OK)
        return status;
    status = take_body(sandbox, (nc_wire){body}, flags, only_marks, err);
    sandbox->is_spoilt = status != NACRE_OK;
    return status;
}

nacre_status nacre_sandbox_load(nacre_sandbox *sandbox, nacre_str save, nacre_str key, nacre_error *err) {
    return load(sandbox, save, key, false, err);
}

nacre_status nc_sandbox_load_work(nacre_sandbox *sandbox, nacre_str save, nacre_error *err) {
    return load(sandbox, save, NC_LIT(""), true, err);
}

nacre_status nacre_sandbox_provenance(nacre_bytes *out, const nacre_sandbox *sandbox, nacre_error *err) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&json, "{\"marks\":");
    nc_gate_write_marks(&json, sandbox->gate, NC_LIT(""));
    nc_buf_adds(&json, ",\"origin\":");
    nc_json_write_string(&json, nacre_cstr(sandbox->origin));
    nc_buf_addc(&json, '}');
    return nc_buf_release(out, &json, err);
}

nacre_status nacre_sandbox_set_provenance(nacre_sandbox *sandbox, nacre_str json, nacre_error *err) {
    nc_arena arena = nc_arena_make(NULL);
    nc_document document;
    nacre_status status = nc_document_parse(&document, &arena, NC_LIT(""), json, err);
    if (status == NACRE_OK)
        status = nc_document_keys(&document, &document.root, (const char *[]){"marks", "origin"}, 2, err);
    const nc_json *marks = status == NACRE_OK ? nc_json_get(&document.root, "marks") : NULL;
    const nc_json *origin = status == NACRE_OK ? nc_json_get(&document.root, "origin") : NULL;
    if (origin && (origin->type != NC_JSON_STRING || origin->text.len > NC_ORIGIN_MAX))
        status = nc_document_fail(&document, origin, err, "expected text of at most %d bytes", NC_ORIGIN_MAX);
    if (status == NACRE_OK && marks) status = nc_gate_read_marks(sandbox->gate, marks, err);
    if (status == NACRE_OK && origin) *(char *)mempcpy(sandbox->origin, origin->text.ptr, origin->text.len) = 0;
    nc_arena_dispose(&arena);
    return status;
}
