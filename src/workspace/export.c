/* A revision as a host's folder. It is built under another name, where only this user can reach it, and links are made
 * last, so nothing is ever written through one. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/state.h"
#include "workspace/workspace.h"

enum { OPEN_FOLDERS = 16 };

typedef struct {
    const nc_revision *tree;
    int top;
    nc_blob *blobs;
    size_t *owners; /* the record of each */
} draft;

static nacre_status cannot_write(nacre_str path, nacre_error *err) {
    return nc_fail(err, NACRE_ESYSTEM, "cannot write \"%.*s\": %s", NC_FMT(path), strerror(errno));
}

/* A ".." after a name could pass through another link, and end up anywhere. */
static bool stays_inside(const nc_record *link) {
    size_t depth = 0;
    for (size_t i = 0; i < link->path.len; i++) depth += link->path.ptr[i] == '/';
    for (nacre_str rest = link->target, name; nc_str_split(&name, &rest, '/');) {
        if (nc_str_is(name, "..") && depth-- == 0) return false;
        if (name.len && !nc_str_is(name, "..") && !nc_str_is(name, ".")) depth = 0;
    }
    return *link->target.ptr != '/';
}

static nacre_status write_file(size_t index, nacre_str data, void *context, nacre_error *err) {
    const draft *self = context;
    nacre_str path = self->tree->records[self->owners[index]].path;
    int fd = openat(self->top, path.ptr, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    nacre_status status = fd >= 0 && nc_state_write(fd, data) ? NACRE_OK : cannot_write(path, err);
    return fd >= 0 && close(fd) != 0 && status == NACRE_OK ? cannot_write(path, err) : status;
}

/* Set-user-ID and its like are dropped, and so is others' right to write. */
static bool finish_entry(int top, const nc_record *record) {
    struct timespec time = {record->mtime / NC_SECOND, record->mtime % NC_SECOND};
    if (time.tv_nsec < 0) time = (struct timespec){time.tv_sec - 1, time.tv_nsec + NC_SECOND};
    return (record->kind == NACRE_ENTRY_LINK ? symlinkat(record->target.ptr, top, record->path.ptr)
                                             : fchmodat(top, record->path.ptr, record->mode & 0775, 0)) == 0 &&
           utimensat(top, record->path.ptr, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW) == 0;
}

static nacre_status fill(draft *self, nacre_workspace *workspace, nacre_error *err) {
    const nc_revision *tree = self->tree;
    nc_blob_batch batch = {self->blobs, 0, write_file, self, &workspace->progress};
    for (size_t i = 0; i < tree->count; i++) {
        const nc_record *record = &tree->records[i];
        if (!record->is_chosen) continue;
        if (record->kind == NACRE_ENTRY_LINK && !stays_inside(record))
            return nc_fail(err, NACRE_EINVAL, "the link \"%.*s\" may lead out of the folder, to \"%.*s\"; exclude it",
                           NC_FMT(record->path), NC_FMT(record->target));
        if (record->kind == NACRE_ENTRY_FOLDER && mkdirat(self->top, record->path.ptr, 0700) != 0)
            return cannot_write(record->path, err);
        if (record->kind != NACRE_ENTRY_FILE) continue;
        self->owners[batch.count] = i;
        self->blobs[batch.count++] = record->blob;
    }
    nacre_status status = nc_blobs_read(workspace->store, &batch, err);
    for (size_t i = tree->count; status == NACRE_OK && i-- > 0;)
        if (tree->records[i].is_chosen && !finish_entry(self->top, &tree->records[i]))
            status = cannot_write(tree->records[i].path, err);
    return status;
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

nacre_status nc_workspace_export(nacre_workspace *self, const char *folder, nacre_error *err) {
    char path[PATH_MAX];
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/') length--;
    if (snprintf(path, sizeof path, "%.*s.XXXXXX", (int)length, folder) >= (int)sizeof path)
        return nc_fail(err, NACRE_EINVAL, "the folder's path is too long");
    if (!mkdtemp(path)) return cannot_write(nacre_cstr(folder), err);
    const nc_revision *tree = &self->loaded;
    draft new = {tree, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                 nc_alloc(NULL, (tree->count + 1) * sizeof(nc_blob)),
                 nc_alloc(NULL, (tree->count + 1) * sizeof(size_t))};
    nacre_status status = new.top < 0                 ? cannot_write(nacre_cstr(path), err)
                          : !new.blobs || !new.owners ? nc_out_of_memory(err)
                                                      : fill(&new, self, err);
    if (status == NACRE_OK && rename(path, folder) != 0)
        status =
            nc_fail(err, NACRE_ESYSTEM, "cannot make %.300s: %s; name a new or empty folder", folder, strerror(errno));
    if (status != NACRE_OK) nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    if (new.top >= 0) close(new.top);
    nc_free(NULL, new.blobs);
    nc_free(NULL, new.owners);
    return status;
}
