/* Reading what a program has left. Sizes and counts are checked before any byte is read. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "exec/folder.h"
#include "tools/read.h"

enum { DEEPEST = 128, LONGEST_PATH = PATH_MAX - sizeof "/workspace/", BLOCK_SIZE = 512 };

typedef struct {
    nc_exec_quota used, most;
    nc_buf path;
    nacre_error *err;

    /* These are NULL in a walk that only measures. */
    const nc_exec_tree *before;
    bool *stays; /* for each of its entries, whether something of that kind is still there */
    nc_exec_tree *changed;
} walk;

static nacre_status refuse(const walk *self, const char *why) {
    return nc_fail(self->err, NACRE_EINVAL, "\"%.*s\" %s", NC_FMT(nc_buf_str(&self->path)), why);
}

/* While the program runs, what was listed may be gone or replaced. */
static nacre_status cannot_read(const walk *self) {
    if (!self->before && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return NACRE_OK;
    return nc_fail(self->err, NACRE_ESYSTEM, "cannot read \"%.*s\": %s", NC_FMT(nc_buf_str(&self->path)),
                   strerror(errno));
}

/* ".." may only lead: after a name, which could be a link, nobody can tell from the text where it goes. */
static bool points_out(nacre_str target, int depth) {
    if (nc_str_starts(target, NC_LIT("/"))) return true;
    for (nacre_str part; nc_str_split(&part, &target, '/');) {
        if (nc_str_is(part, "..") && depth-- == 0) return true;
        if (part.len && !nc_str_is(part, "..") && !nc_str_is(part, ".")) depth = 0;
    }
    return false;
}

static nacre_status read_file(nc_buf *out, walk *self, int folder, const char *name, const struct stat *listed) {
    if (!(listed->st_mode & S_IRUSR) && !nc_exec_folder_unlock(folder, name, listed->st_mode | S_IRUSR))
        return cannot_read(self);
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) return cannot_read(self);
    struct stat opened;
    nacre_status status = fstat(fd, &opened) == 0 && S_ISREG(opened.st_mode) && opened.st_ino == listed->st_ino
                              ? nc_read_all(out, fd, self->path.ptr, self->err)
                              : refuse(self, "changed while it was being read");
    close(fd);
    return status;
}

static nacre_status read_link(nc_buf *out, walk *self, int folder, const char *name) {
    char target[PATH_MAX];
    ssize_t len = readlinkat(folder, name, target, sizeof target);
    if (len < 0) return cannot_read(self);
    nc_buf_add(out, (nacre_str){target, (size_t)len});
    return out->status == NACRE_OK ? NACRE_OK : refuse(self, "changed while it was being read");
}

static nacre_status note(walk *self, nc_exec_entry entry, int depth) {
    const nc_exec_entry *old = nc_exec_tree_find(self->before, entry.path);
    if (old && old->kind == entry.kind) {
        bool is_same = nc_str_eq(old->data, entry.data);
        self->stays[old - self->before->entries] = is_same || entry.kind != NACRE_ENTRY_LINK;
        if (is_same && (entry.kind == NACRE_ENTRY_LINK || nc_exec_folder_mode(old) == entry.mode)) return NACRE_OK;
    }
    if (entry.kind == NACRE_ENTRY_LINK && points_out(entry.data, depth))
        return refuse(self, "is a link that may lead out of the workspace");
    return nc_exec_tree_add(self->changed, entry) ? NACRE_OK : nc_out_of_memory(self->err);
}

static nacre_status compare(walk *self, int folder, const char *name, const struct stat *info, int depth) {
    int64_t seconds = NC_MIN(NC_MAX(info->st_mtim.tv_sec, 0), INT64_MAX / NC_SECOND - 1);
    nc_exec_entry entry = {nc_buf_str(&self->path), NACRE_ENTRY_FOLDER, info->st_mode & ACCESSPERMS,
                           seconds * NC_SECOND + info->st_mtim.tv_nsec};
    nc_buf data = nc_buf_make(NULL, (size_t)info->st_size);
    nacre_status status = NACRE_OK;
    if (S_ISREG(info->st_mode)) {
        entry.kind = NACRE_ENTRY_FILE;
        status = read_file(&data, self, folder, name, info);
    } else if (S_ISLNK(info->st_mode)) {
        entry.kind = NACRE_ENTRY_LINK;
        status = read_link(&data, self, folder, name);
    } else if (!S_ISDIR(info->st_mode)) {
        status = refuse(self, "is a pipe, socket or device, which a workspace cannot hold");
    } else if ((info->st_mode & S_IRWXU) != S_IRWXU && !nc_exec_folder_unlock(folder, name, S_IRWXU)) {
        status = cannot_read(self);
    }
    entry.data = nc_buf_str(&data);
    if (status == NACRE_OK) status = note(self, entry, depth);
    nc_buf_dispose(&data);
    return status;
}

static nacre_status walk_folder(walk *self, int parent, const char *name, int depth);

static nacre_status walk_entry(walk *self, int folder, const char *name, int depth) {
    struct stat info;
    nc_buf_addf(&self->path, "%s%s", depth ? "/" : "", name);
    if (self->path.status != NACRE_OK) return refuse(self, "holds a path that is too long");
    if (fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) != 0) return cannot_read(self);
    /* Space can be reserved past a file's end. Half of it counts, which forgives the rounding to blocks. */
    int64_t reserved = self->before || info.st_blocks < 1024 ? 0 : info.st_blocks / 2 * BLOCK_SIZE;
    int64_t size = S_ISDIR(info.st_mode) ? 0 : NC_MAX(info.st_size, reserved);
    nacre_status status = nc_exec_quota_add(&self->used, self->most, size, self->err);
    if (status == NACRE_OK && self->before) status = compare(self, folder, name, &info, depth);
    return status == NACRE_OK && S_ISDIR(info.st_mode) ? walk_folder(self, folder, name, depth + 1) : status;
}

static nacre_status walk_folder(walk *self, int parent, const char *name, int depth) {
    if (depth > DEEPEST) return refuse(self, "is more than 128 folders deep");
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        nacre_status status = cannot_read(self);
        if (fd >= 0) close(fd);
        return status;
    }
    nacre_status status = NACRE_OK;
    for (size_t len = self->path.len; status == NACRE_OK; nc_buf_truncate(&self->path, len)) {
        errno = 0;
        const struct dirent *item = readdir(listing);
        if (!item && errno) status = cannot_read(self);
        if (!item) break;
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
            status = walk_entry(self, fd, item->d_name, depth);
    }
    closedir(listing);
    return status;
}

static nacre_status walk_top(walk *self, int folder) {
    self->path = nc_buf_make(NULL, LONGEST_PATH);
    nacre_status status = walk_folder(self, folder, ".", 0);
    nc_buf_dispose(&self->path);
    return status;
}

nacre_status nc_exec_folder_measure(int folder, nc_exec_quota most, nacre_error *err) {
    return walk_top(&(walk){.most = most, .err = err}, folder);
}

static bool put_removals_first(nc_exec_tree *changes, const nc_exec_tree *before, const bool *stays) {
    size_t written = changes->count;
    nc_exec_tree_sort(changes);
    for (size_t i = 0; i < before->count; i++)
        if (!stays[i] && !nc_exec_tree_add(changes, (nc_exec_entry){before->entries[i].path, NACRE_ENTRY_REMOVED}))
            return false;
    /* Turned round twice, the others keep their order. */
    for (size_t start = 0, pass = 0; pass < 2; pass++, start = changes->count - written) {
        for (size_t low = start, high = changes->count; low + 1 < high; low++, high--) {
            nc_exec_entry entry = changes->entries[low];
            changes->entries[low] = changes->entries[high - 1];
            changes->entries[high - 1] = entry;
        }
    }
    return true;
}

nacre_status nc_exec_folder_compare(nc_exec_tree *changes, int folder, const nc_exec_tree *before, nc_exec_quota most,
                                    nacre_error *err) {
    bool *stays = nc_alloc(NULL, before->count + 1);
    if (!stays) return nc_out_of_memory(err);
    fchmod(folder, S_IRWXU);
    nacre_status status =
        walk_top(&(walk){.most = most, .err = err, .before = before, .stays = stays, .changed = changes}, folder);
    if (status == NACRE_OK && !put_removals_first(changes, before, stays)) status = nc_out_of_memory(err);
    nc_free(NULL, stays);
    return status;
}
