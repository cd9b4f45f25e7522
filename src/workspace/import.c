/* A host's folder as a revision. No link is followed, and a file that changes meanwhile is an error. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "tools/read.h"
#include "workspace/workspace.h"

enum { READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, MOST_ENTRIES = 1 << 22 };

typedef struct {
    nacre_workspace *workspace;
    int top;
    nc_revision tree;
    nc_buf path;
} scan;

static nacre_status cannot_read(nacre_str path, nacre_error *err) {
    return nc_fail(err, NACRE_ESYSTEM, "cannot read \"%.*s\": %s", NC_FMT(path), strerror(errno));
}

/* Step by step, so that a folder which has been swapped for a link leads nowhere. */
static int open_beneath(int top, nacre_str path, int flags) {
    int at = top;
    for (nacre_str part; at >= 0 && nc_str_split(&part, &path, '/');) {
        char name[NAME_MAX + 1] = {0};
        errno = ENAMETOOLONG; /* NTFS and FUSE can list longer names. */
        int next = part.len > NAME_MAX
                       ? -1
                       : openat(at, memcpy(name, part.ptr, part.len), path.ptr ? READ_FLAGS | O_DIRECTORY : flags);
        int why = errno;
        if (at != top) close(at);
        errno = why;
        at = next;
    }
    return at;
}

static nacre_status read_file(nacre_bytes *out, const nc_record *record, void *context, nacre_error *err) {
    nc_buf data = nc_buf_make(NULL, (size_t)record->blob.size);
    int fd = open_beneath(((scan *)context)->top, record->path, READ_FLAGS);
    if (fd < 0) return cannot_read(record->path, err);
    struct stat info;
    nacre_status status =
        fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? nc_read_all(&data, fd, record->path.ptr, err) : NACRE_ELIMIT;
    close(fd);
    nc_hash hash = nc_hash_is_none(&record->blob.hash) ? record->blob.hash : nc_hash_of(nc_buf_str(&data));
    if (status == NACRE_OK && (int64_t)data.len == record->blob.size && nc_hash_eq(&hash, &record->blob.hash))
        return nc_buf_release(out, &data, err);
    nc_buf_dispose(&data);
    if (status != NACRE_OK && status != NACRE_ELIMIT) return status;
    return nc_fail(err, NACRE_ESTATE, "\"%.*s\" changed while it was being read; try again", NC_FMT(record->path));
}

static nacre_status add_entry(scan *self, int folder, const char *name, nacre_error *err) {
    char target[NC_TARGET_MAX + 1];
    struct stat info;
    nc_record record = {nc_buf_str(&self->path)};
    if (self->path.status != NACRE_OK || self->tree.count == MOST_ENTRIES)
        return nc_fail(err, NACRE_ELIMIT, "the folder is too deep or too large, at \"%.*s\"", NC_FMT(record.path));
    ssize_t length = fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW);
    if (length == 0 && S_ISLNK(info.st_mode)) length = readlinkat(folder, name, target, sizeof target);
    if (length < 0) return cannot_read(record.path, err);
    record.kind = S_ISDIR(info.st_mode)   ? NACRE_ENTRY_FOLDER
                  : S_ISLNK(info.st_mode) ? NACRE_ENTRY_LINK
                                          : NACRE_ENTRY_FILE;
    record.target = (nacre_str){target, (size_t)length};
    record.blob.size = S_ISREG(info.st_mode) ? info.st_size : 0;
    record.mode = info.st_mode & ALLPERMS;
    const int64_t furthest = INT64_MAX / NC_SECOND - 1;
    record.mtime = NC_MAX(-furthest, NC_MIN(info.st_mtime, furthest)) * NC_SECOND + info.st_mtim.tv_nsec;
    nc_progress_report(&self->workspace->progress, "finding entries", (int64_t)self->tree.count, 0);
    return nc_revision_add(&self->tree, &record, err);
}

static nacre_status add_folder(scan *self, nacre_str path, nacre_error *err) {
    int fd = open_beneath(self->top, path.len ? path : NC_LIT("."), READ_FLAGS | O_DIRECTORY);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    nacre_status status = stream ? NACRE_OK : cannot_read(path, err);
    for (const struct dirent *entry; status == NACRE_OK && (errno = 0, entry = readdir(stream)) != NULL;) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        nc_buf_truncate(&self->path, 0);
        nc_buf_addf(&self->path, "%s%s%s", path.ptr, path.len ? "/" : "", entry->d_name);
        status = add_entry(self, fd, entry->d_name, err);
    }
    if (status == NACRE_OK && errno) status = cannot_read(path, err);
    if (stream) closedir(stream);
    if (!stream && fd >= 0) close(fd);
    return status;
}

static int by_path(const void *a, const void *b) {
    return nc_path_cmp(((const nc_record *)a)->path, ((const nc_record *)b)->path);
}

/* Only what will be published is read, and only if it is within the limits. */
static nacre_status keep_chosen(scan *self, nacre_error *err) {
    nc_revision *tree = &self->tree;
    const nc_workspace_settings *settings = &self->workspace->settings;
    nc_filter filter = {settings->filter.include, settings->filter.exclude, settings->gitignore ? read_file : NULL,
                        self, self->workspace->base};
    if (tree->count) qsort(tree->records, tree->count, sizeof(nc_record), by_path);
    nacre_status status = nc_revision_check(tree, (nc_tree_limits){NACRE_UNLIMITED, NACRE_UNLIMITED}, err);
    if (status == NACRE_OK) status = nc_filter_choose(tree, &filter, err);
    size_t kept = 0;
    for (size_t i = 0; i < tree->count; i++)
        if (tree->records[i].is_chosen) tree->records[kept++] = tree->records[i];
    tree->count = kept;
    return status == NACRE_OK ? nc_revision_check(tree, settings->limits, err) : status;
}

static nacre_status hash_file(nc_jobs *jobs, size_t index, nacre_error *err) {
    scan *self = jobs->context;
    nc_record *record = &self->tree.records[index];
    if (record->kind != NACRE_ENTRY_FILE) return NACRE_OK;
    struct stat info;
    if (record->blob.size == 0 && fstatat(self->top, record->path.ptr, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISREG(info.st_mode))
        return nc_fail(err, NACRE_EINVAL, "\"%.*s\" is not a file, a folder or a link; exclude it",
                       NC_FMT(record->path));
    nacre_bytes data = {0};
    nacre_status status = read_file(&data, record, self, err);
    record->blob.hash = nc_hash_of((nacre_str){data.ptr, data.len});
    nacre_bytes_free(&data);
    return status;
}

nacre_status nc_workspace_import(nc_hash *out, nacre_workspace *self, const char *folder, nacre_str name,
                                 nacre_error *err) {
    scan found = {self, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                  .path = nc_buf_make(NULL, NC_RECORD_PATH_MAX)};
    nacre_status status = found.top < 0 ? cannot_read(nacre_cstr(folder), err) : add_folder(&found, NC_LIT(""), err);
    for (size_t i = 0; status == NACRE_OK && i < found.tree.count; i++)
        if (found.tree.records[i].kind == NACRE_ENTRY_FOLDER)
            status = add_folder(&found, found.tree.records[i].path, err);
    if (status == NACRE_OK) status = nc_workspace_enter(self, (nc_opening){0}, err);
    if (status == NACRE_OK) status = keep_chosen(&found, err);
    self->settings.gitignore = false; /* That is done. */
    nc_jobs jobs = {hash_file, &found, found.tree.count, .progress = &self->progress, .what = "hashing entries"};
    if (status == NACRE_OK) status = nc_jobs_run(&jobs, err);
    nc_offer offer = {&found.tree, read_file, &found, self->base->marks, name};
    if (status == NACRE_OK) status = nc_workspace_publish(out, self, &offer, err);
    if (found.top >= 0) close(found.top);
    nc_buf_dispose(&found.path);
    nc_revision_dispose(&found.tree);
    return status;
}
