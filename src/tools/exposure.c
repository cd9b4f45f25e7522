#include "tools/exposure.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/secrets.h"
#include "tools/state.h"

bool nc_exposure_replace(nc_buf *out, const nacre_host *host, nacre_str text) {
    nc_secrets *secrets = NULL;
    for (size_t i = 0; i < host->secret_count; i++)
        if (nc_secrets_add(&secrets, host->secrets[i].value, NULL) == NACRE_ENOMEM) out->status = NACRE_ENOMEM;
    bool has_secret = out->status != NACRE_OK || nc_secrets_replace(out, secrets, text);
    nc_secrets_free(secrets);
    return has_secret;
}

/* A path that does not exist yet is where its nearest ancestor is. `folder` is a real path. Sets `*status`
 * if there is no telling. */
static bool is_inside(nacre_status *status, const char *path, const char *folder, nacre_error *err) {
    char start[PATH_MAX], real[PATH_MAX];
    (void)snprintf(start, sizeof start, "%s%s", *path == '/' ? "" : "./", path);
    while (!realpath(*start ? start : "/", real)) {
        char *slash = strrchr(start, '/');
        if (errno == ENOMEM) *status = nc_out_of_memory(err);
        if (!slash || *status != NACRE_OK) return false;
        *slash = 0;
    }
    size_t len = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(real, folder, len) == 0 && (real[len] == '/' || !real[len]);
}

static nacre_status check_state(const char *folder, bool is_writable, nacre_error *err) {
    static const struct {
        const char *name;
        bool is_secret;
    } kept[] = {{"secrets", true}, {"resume.key", true}, {"token.key", true}, {"approvals.json"}, {"claims"}};
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(kept); i++) {
        nc_buf path = nc_buf_make(NULL, SIZE_MAX);
        if (nc_state_path(&path, kept[i].name, NULL) == NACRE_ENOMEM) status = nc_out_of_memory(err);
        if (path.len && (is_writable || (kept[i].is_secret && access(path.ptr, F_OK) == 0)) &&
            is_inside(&status, path.ptr, folder, err))
            status = nc_fail(err, NACRE_ECONFIG, "scripts could %s %s; mount another folder, or move NACRE_HOME",
                             is_writable ? "write" : "read", path.ptr);
        nc_buf_dispose(&path);
    }
    return status;
}

nacre_status nc_exposure_check_mount(const nacre_host *host, const char *folder, bool is_writable, nacre_error *err) {
    char real[PATH_MAX], path[PATH_MAX];
    if (!realpath(folder, real)) /* If the folder is missing, the mount itself will fail and say so. */
        return errno == ENOENT || errno == ENOTDIR || errno == EACCES
                   ? NACRE_OK
                   : nc_fail(err, NACRE_ESYSTEM, "cannot tell where %s leads: %s", folder, strerror(errno));
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < host->secret_count; i++) {
        const nc_json *file = nc_json_get(host->secrets[i].source, "file");
        if (!file) continue;
        (void)snprintf(path, sizeof path, "%s/%.*s", file->text.ptr[0] == '/' ? "" : host->folder, (int)file->text.len,
                       file->text.ptr);
        if (is_inside(&status, path, real, err))
            return nc_fail(err, NACRE_ECONFIG, "scripts could read the secret \"%.*s\"; move %.*s out of the folder",
                           NC_FMT(host->secrets[i].name), NC_FMT(file->text));
    }
    return status == NACRE_OK ? check_state(real, is_writable, err) : status;
}

/* What is malformed is left for the sandbox to refuse. */
nacre_status nc_exposure_check_config(nacre_host *host, nacre_error *err) {
    const nc_json *mounts = nc_json_get(&host->config.root, "mounts");
    for (uint32_t i = 0; mounts && mounts->type == NC_JSON_ARRAY && i < mounts->array.count; i++) {
        const nc_json *mount = &mounts->array.items[i], *given = nc_json_get(mount, "host"),
                      *mode = nc_json_get(mount, "mode");
        const char *folder;
        nacre_error problem;
        nacre_status status = given ? nc_config_path(&folder, host, given, NULL) : NACRE_ECONFIG;
        if (status == NACRE_ENOMEM) return nc_out_of_memory(err);
        bool is_writable = mode && mode->type == NC_JSON_STRING && nc_str_is(mode->text, "rw");
        if (status == NACRE_OK && nc_exposure_check_mount(host, folder, is_writable, &problem) != NACRE_OK)
            return nc_document_fail(&host->config, given, err, "%s", problem.message);
    }
    return NACRE_OK;
}
