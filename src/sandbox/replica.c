#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "gate/tally.h"
#include "kernel/fs/fs.h"
#include "sandbox/sandbox.h"

struct nc_hearing {
    nacre_sandbox *sandbox;
    nc_request request;
    nc_decision *decision;
    nc_tally tally;
    nacre_status status; /* the gate's */
    bool has_mark;       /* the tool's is among those recorded */
};

int64_t nc_sandbox_footprint(const nacre_sandbox *sandbox) {
    const nc_fs *fs = sandbox->kernel.fs;
    return (int64_t)sandbox->kernel.heap.used + (fs ? fs->used.bytes - fs->used_on_host.bytes : 0);
}

static bool is_mounted(const nc_fs *fs, const char *folder) {
    struct stat wanted, found;
    if (stat(*folder ? folder : "/", &wanted) != 0) return false;
    for (const nc_mount *mount = fs->mounts; mount; mount = mount->next)
        if (fstat(mount->fd, &found) == 0 && found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino)
            return true;
    return false;
}

static bool go_up(char *path) {
    char *slash = strrchr(path, '/');
    if (slash) *slash = 0;
    return slash != NULL;
}

bool nc_sandbox_reaches(const nacre_sandbox *sandbox, const char *path) {
    char start[PATH_MAX], real[PATH_MAX];
    if (!sandbox->kernel.fs) return false;
    (void)snprintf(start, sizeof start, "%s%s", *path == '/' ? "" : "./", path);
    while (!realpath(*start ? start : "/", real))
        if (!go_up(start)) return false;
    while (!is_mounted(sandbox->kernel.fs, real))
        if (!go_up(real)) return false;
    return true;
}

nacre_status nc_sandbox_read_marks(nacre_sandbox *sandbox, const nc_json *marks, nacre_error *err) {
    return nc_gate_read_marks(sandbox->gate, marks, err);
}

void nc_sandbox_write_marks(nc_buf *out, const nacre_sandbox *sandbox) {
    nc_gate_write_marks(out, sandbox->gate, NC_LIT(""));
}

void nc_sandbox_set_treasurer(nacre_sandbox *sandbox, nc_treasurer *treasurer) { sandbox->treasurer = treasurer; }

static bool is_allowed(const nc_hearing *hearing) {
    return hearing->request.charge && hearing->status == NACRE_OK && hearing->decision->code == NC_TOOL_OK;
}

nacre_status nc_hearing_decide(bool *is_changed, nc_hearing *hearing, const nc_json *marks, const nc_json *const *used,
                               nacre_error *err) {
    nc_gate *gate = hearing->sandbox->gate;
    *is_changed = hearing->has_mark = false;
    nacre_status status = marks ? nc_gate_read_marks(gate, marks, err) : NACRE_OK;
    if (status == NACRE_OK) status = nc_tally_read(&hearing->tally, used, err);
    if (status != NACRE_OK) return status;
    for (uint32_t i = 0; marks && i < marks->array.count; i++)
        hearing->has_mark |= nc_str_eq(marks->array.items[i].text, hearing->request.tool);
    nc_decision_dispose(hearing->decision);
    hearing->request.now = nc_now();
    hearing->status = nc_gate_decide(hearing->decision, gate, &hearing->request);
    *is_changed =
        is_allowed(hearing) && (!hearing->has_mark || nc_tally_is_charged(&hearing->tally, hearing->decision));
    return NACRE_OK;
}

void nc_hearing_write_marks(nc_buf *out, const nc_hearing *hearing) {
    nc_gate_write_marks(out, hearing->sandbox->gate, hearing->decision->tool->name);
}

void nc_hearing_write_used(nc_buf *out, const nc_hearing *hearing, size_t depth, const nc_json *before) {
    nc_tally_write(out, &hearing->tally, hearing->decision, (uint32_t)depth, before);
}

bool nc_hearing_is_over(void *hearing) {
    nc_kernel *kernel = &((nc_hearing *)hearing)->sandbox->kernel;
    nc_budget_check(kernel);
    return kernel->run.stopping;
}

static nacre_status refuse(nc_hearing *hearing, const char *why) {
    nc_decision *out = hearing->decision;
    nc_buf empty = nc_buf_make(NULL, SIZE_MAX);
    nc_decision_dispose(out);
    *out = (nc_decision){
        NC_TOOL_FAILED,    nc_gate_find_granted(hearing->sandbox->gate, hearing->request.tool), -1, empty, -1,
        .selectors = empty};
    nc_buf_addf(&out->text, "%.*s was not called: %s", NC_FMT(hearing->request.tool), why);
    return out->text.status;
}

/* The mark waits for the record, or a guard that allows a tool once would refuse a second try at recording it. */
nacre_status nc_calls_decide(nc_decision *out, nacre_sandbox *sandbox, const nc_request *request) {
    if (!sandbox->treasurer || !nc_tally_is_needed(sandbox->gate, request->tool))
        return nc_gate_decide(out, sandbox->gate, request);
    *out = (nc_decision){NC_TOOL_DENIED};
    nc_hearing hearing = {sandbox, *request, out};
    hearing.request.defers_mark = true;
    nacre_error why;
    bool has_memory = nc_tally_open(&hearing.tally, sandbox->gate, request->tool);
    if (has_memory && sandbox->treasurer->settle(sandbox->treasurer, &hearing, &why) != NACRE_OK)
        hearing.status = refuse(&hearing, why.message);
    else if (!has_memory || (is_allowed(&hearing) && !nc_tally_mark(&hearing.tally)))
        hearing.status = NACRE_ENOMEM;
    nc_tally_dispose(&hearing.tally);
    return hearing.status;
}
