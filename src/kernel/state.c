/* A whole kernel: copied for a fork or a child, written to a save, and read from one. */
#include "base/error.h"
#include "kernel/fs/image.h"
#include "kernel/journal.h"

/* A century, in ns. It keeps a forged clock far from overflow. */
#define LONGEST_LIFE (INT64_C(100) * 365 * 24 * 3600 * NC_SECOND)

/* A limit that the kernel was given stays if it is narrower, and none can be raised past these again. */
static void narrow_limits(nc_kernel *kernel, const int64_t limits[NC_LIMIT_COUNT]) {
    for (nc_limit limit = 0; limit < NC_LIMIT_COUNT; limit++) {
        int64_t given = kernel->limits_given & 1U << limit ? kernel->limits[limit] : NACRE_UNLIMITED;
        kernel->ceilings[limit] = limits[limit];
        nc_kernel_set_limit(kernel, limit, given);
    }
}

/* Puts `env` before the variables that the kernel was given, which replace those of the same name. */
static bool inherit_env(nc_kernel *kernel, nacre_str env) {
    nc_buf given = kernel->env;
    kernel->env = nc_buf_make(NULL, given.ceiling);
    nc_buf_add(&kernel->env, env);
    nacre_status status = kernel->env.status;
    for (nacre_str rest = nc_buf_str(&given), entry, name; !status && nc_str_split(&entry, &rest, 0) && entry.len;)
        if (nc_str_split(&name, &entry, '=')) status = nc_kernel_set_env(kernel, name, entry);
    nc_buf_dispose(&given);
    return status == NACRE_OK;
}

nacre_status nc_kernel_copy(nc_kernel *copy, nc_kernel *kernel, const nc_view *view, nacre_error *err) {
    narrow_limits(copy, kernel->limits);
    if (!view) memcpy(copy->ceilings, kernel->ceilings, sizeof copy->ceilings);
    copy->programs = kernel->programs;
    copy->booted_at = kernel->booted_at;
    if (!inherit_env(copy, nc_buf_str(&kernel->env))) return nc_out_of_memory(err);
    nc_snapshot snapshot;
    nacre_status status = nc_snapshot_take(&snapshot, kernel, view, err);
    if (status == NACRE_OK) status = nc_snapshot_restore(copy, &snapshot, kernel->fs, err);
    nc_snapshot_dispose(&snapshot);
    return status;
}

nacre_status nc_kernel_write(nc_buf *out, nc_kernel *kernel, bool has_run, nacre_error *err) {
    nc_put_number(out, NC_LIMIT_COUNT);
    for (nc_limit limit = 0; limit < NC_LIMIT_COUNT; limit++) {
        nc_put_text(out, nacre_cstr(nc_limit_names[limit]));
        nc_put_number(out, (uint64_t)kernel->limits[limit]);
    }
    nc_put_text(out, nc_buf_str(&kernel->env));
    int64_t now = has_run ? kernel->run.budget.paused_at : nc_now();
    nc_put_number(out, (uint64_t)NC_MIN(now - kernel->booted_at, LONGEST_LIFE));
    if (has_run) return nc_journal_write(out, kernel, err);
    nc_snapshot snapshot;
    nacre_status status = nc_snapshot_take(&snapshot, kernel, NULL, err);
    if (status == NACRE_OK) status = nc_snapshot_write(out, &snapshot, err);
    nc_snapshot_dispose(&snapshot);
    return status;
}

/* A limit that this build does not know is a restriction that it could not keep. */
static void take_limits(nc_kernel *kernel, nc_wire *in) {
    int64_t limits[NC_LIMIT_COUNT];
    memcpy(limits, nc_limit_defaults, sizeof limits);
    for (uint64_t left = nc_take_number(in, NC_LIMIT_COUNT); left > 0; left--) {
        nc_limit limit = nc_limit_find(nc_take_text(in));
        if (nc_wire_expect(in, limit < NC_LIMIT_COUNT)) limits[limit] = nc_take_amount(in);
    }
    narrow_limits(kernel, limits);
}

static nacre_str take_env(nc_wire *in) {
    nacre_str env = nc_take_text(in);
    bool is_sound = env.len <= NC_ARG_MAX && (env.len == 0 || env.ptr[env.len - 1] == 0);
    for (nacre_str rest = env, entry; is_sound && rest.len && nc_str_split(&entry, &rest, 0);)
        is_sound = nc_str_has(entry, '=');
    return nc_wire_expect(in, is_sound) ? env : NC_LIT("");
}

/* The run must see the variables that it had, now and in any later replay. */
static nacre_status take_run(nc_kernel *kernel, nc_snapshot *start, nacre_str env, nc_wire *in, bool is_masked,
                             nacre_error *err) {
    nc_buf_truncate(&kernel->env, 0);
    nc_buf_add(&kernel->env, env);
    return kernel->env.status ? nc_out_of_memory(err) : nc_journal_replay(kernel, start, in, is_masked, err);
}

nacre_status nc_kernel_read(nc_kernel *kernel, nacre_str saved, nc_saved_as kind, nacre_error *err) {
    nc_wire in = {saved};
    nc_fs *donor = kernel->fs;
    kernel->fs = NULL;
    take_limits(kernel, &in);
    nacre_str env = take_env(&in);
    int64_t uptime = (int64_t)nc_take_number(&in, LONGEST_LIFE);
    nc_snapshot snapshot;
    nacre_status status = nc_snapshot_read(&snapshot, &in) ? NACRE_OK : nc_out_of_memory(err);
    if (status == NACRE_OK) status = in.is_bad ? nc_malformed(err) : nc_snapshot_restore(kernel, &snapshot, donor, err);
    kernel->booted_at = nc_now() - uptime;
    if (status == NACRE_OK && kind.has_run) {
        status = nc_fs_check_mounts(kernel->fs, donor, err);
        if (status == NACRE_OK) status = take_run(kernel, &snapshot, env, &in, kind.is_masked, err);
    } else if (status == NACRE_OK && in.rest.len) {
        status = nc_malformed(err);
    } else if (status == NACRE_OK) {
        status = inherit_env(kernel, env) ? nc_fs_add_mounts(kernel, donor, err) : nc_out_of_memory(err);
    }
    nc_snapshot_dispose(&snapshot);
    nc_fs_free(donor);
    return status;
}
