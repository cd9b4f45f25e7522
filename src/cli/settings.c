#include "cli/settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/document.h"
#include "tools/exposure.h"

nacre_status nc_set_grant(nacre_sandbox *sandbox, const char *value, nacre_error *err) {
    return nacre_sandbox_allow(sandbox, nacre_cstr(value), err);
}

/* Gives the text after the last colon. Its pointer is NULL if there is no colon. */
static nacre_str last_field(nacre_str text) {
    const char *colon = memrchr(text.ptr, ':', text.len);
    return colon ? nc_str_from(text, (size_t)(colon - text.ptr) + 1) : (nacre_str){0};
}

/* Read from the right, so that HOST may have colons of its own. */
typedef struct {
    nacre_str host, guest;
    nacre_mount_mode mode;
} mount;

static nacre_status read_mount(mount *out, const char *value, nacre_error *err) {
    static const char *const modes[] = {
        [NACRE_MOUNT_OVERLAY] = "overlay", [NACRE_MOUNT_RO] = "ro", [NACRE_MOUNT_RW] = "rw"};
    nacre_str host = nacre_cstr(value), guest = NC_LIT("/workspace"), field = last_field(host);
    size_t mode = 0;
    while (mode < NC_COUNT(modes) && !nc_str_is(field, modes[mode])) mode++;
    if (mode < NC_COUNT(modes)) {
        host.len -= field.len + 1;
        field = last_field(host);
    } else if (field.ptr && field.ptr[0] != '/' && access(value, F_OK) != 0) {
        nc_explain_unknown(err, "mode", field, modes, NC_COUNT(modes));
        return nc_fail(err, NACRE_EINVAL, "%s (the form is HOST[:GUEST][:MODE], and GUEST begins with /)",
                       err->message);
    } else {
        mode = NACRE_MOUNT_OVERLAY;
    }
    if (field.ptr && field.ptr[0] == '/') {
        guest = field;
        host.len -= field.len + 1;
    }
    if (host.len == 0) return nc_fail(err, NACRE_EINVAL, "expected HOST[:GUEST][:MODE], where HOST is a folder");
    *out = (mount){host, guest, (nacre_mount_mode)mode};
    return NACRE_OK;
}

nacre_status nc_set_mount(nacre_sandbox *sandbox, const char *value, nacre_error *err) {
    mount given;
    nacre_status status = read_mount(&given, value, err);
    return status == NACRE_OK ? nacre_sandbox_mount(sandbox, given.host, given.guest, given.mode, err) : status;
}

nacre_status nc_check_mount(const nacre_host *host, const char *value, nacre_error *err) {
    mount given;
    char folder[PATH_MAX];
    nacre_status status = read_mount(&given, value, err);
    if (status != NACRE_OK) return status;
    (void)snprintf(folder, sizeof folder, "%.*s", (int)given.host.len, given.host.ptr);
    return nc_exposure_check_mount(host, folder, given.mode == NACRE_MOUNT_RW, err);
}

static nacre_status split_pair(nacre_str *name, nacre_str *value, const char *pair, nacre_error *err) {
    *value = nacre_cstr(pair);
    nc_str_split(name, value, '=');
    return value->ptr ? NACRE_OK : nc_fail(err, NACRE_EINVAL, "expected NAME=VALUE");
}

nacre_status nc_set_limit(nacre_sandbox *sandbox, const char *value, nacre_error *err) {
    nacre_str name, amount;
    nacre_status status = split_pair(&name, &amount, value, err);
    if (status != NACRE_OK) return status;
    if (nc_str_is(amount, "none")) return nacre_sandbox_set_limit(sandbox, name, NACRE_UNLIMITED, err);
    errno = 0;
    int64_t number = strtoll(amount.ptr, NULL, 10);
    if (amount.len == 0 || strspn(amount.ptr, "0123456789") < amount.len || errno)
        return nc_fail(err, NACRE_EINVAL, "expected a whole number with no sign or unit, or none to lift the limit");
    return nacre_sandbox_set_limit(sandbox, name, number, err);
}

nacre_status nc_set_env(nacre_sandbox *sandbox, const char *value, nacre_error *err) {
    nacre_str name, text;
    nacre_status status = split_pair(&name, &text, value, err);
    return status == NACRE_OK ? nacre_sandbox_set_env(sandbox, name, text, err) : status;
}
