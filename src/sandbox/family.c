/* Forks and children. */
#include "sandbox/sandbox.h"

static nacre_status copy(nacre_sandbox **out, nacre_sandbox *origin, const nacre_options *child, const nc_view *view,
                         nacre_error *err) {
    nacre_status status = nc_sandbox_derive(out, origin, child, err);
    if (status == NACRE_OK) status = nc_kernel_copy(&(*out)->kernel, &origin->kernel, view, err);
    if (status == NACRE_OK) return status;
    nacre_sandbox_free(*out);
    *out = NULL;
    return status;
}

nacre_status nacre_sandbox_fork(nacre_sandbox **out, nacre_sandbox *sandbox, nacre_error *err) {
    return copy(out, sandbox, NULL, NULL, err);
}

nacre_status nacre_sandbox_child(nacre_sandbox **out, nacre_sandbox *sandbox, const nacre_child_options *options,
                                 nacre_error *err) {
    *out = NULL;
    nacre_child_options settings;
    nacre_status status = nc_copy_options(&settings, sizeof settings, options, "nacre_child_options", err);
    if (status != NACRE_OK) return status;
    return copy(out, sandbox, &(nacre_options){sizeof(nacre_options), settings.policy},
                &(nc_view){settings.folder, settings.read_only}, err);
}
