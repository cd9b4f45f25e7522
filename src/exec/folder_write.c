/* Filling a program's folder, and removing it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "exec/folder.h"
#include "tools/state.h"

enum { DEEPEST_REMOVAL = 32, MOST_PASSES = 1 << 20, MOST_RETRIES = 100 };

static bool write_file(int folder, const char *name, nacre_str data) {
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) return false;
    bool is_written = nc_state_write(fd, data);
    return close(fd) == 0 && is_written;
}

static nacre_status cannot_write(const char *name, nacre_error *err) {
    return nc_fail(err, NACRE_ESYSTEM, "cannot write \"%.160s\" in the host's temporary folder: %s", name,
                   strerror(errno));
}

nacre_status nc_exec_folder_put(int folder, const char *name, nacre_str data, mode_t mode, nacre_error *err) {
    return write_file(folder, name, data) && fchmodat(folder, name, mode, 0) == 0 ? NACRE_OK : cannot_write(name, err);
}

static bool set_attributes(int folder, const nc_exec_entry *entry, uid_t owner) {
    int64_t mtime = NC_MAX(entry->mtime_ns, 0);
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {mtime / NC_SECOND, mtime % NC_SECOND}};
    const char *path = entry->path.ptr;
    return (owner == NC_EXEC_SAME_OWNER || fchownat(folder, path, owner, owner, AT_SYMLINK_NOFOLLOW) == 0) &&
           utimensat(folder, path, times, AT_SYMLINK_NOFOLLOW) == 0 &&
           (entry->kind == NACRE_ENTRY_LINK || fchmodat(folder, path, nc_exec_folder_mode(entry), 0) == 0);
}

/* Links are made after all else, so no path leads through one. A folder gets its mode after all that it holds. */
nacre_status nc_exec_folder_fill(int folder, const nc_exec_tree *tree, uid_t owner, nacre_error *err) {
    for (size_t i = 0; i < tree->count; i++) {
        const nc_exec_entry *entry = &tree->entries[i];
        if ((entry->kind == NACRE_ENTRY_FOLDER && mkdirat(folder, entry->path.ptr, S_IRWXU) != 0) ||
            (entry->kind == NACRE_ENTRY_FILE && !write_file(folder, entry->path.ptr, entry->data)))
            return cannot_write(entry->path.ptr, err);
    }
    for (size_t i = tree->count; i-- > 0;) {
        const nc_exec_entry *entry = &tree->entries[i];
        if ((entry->kind == NACRE_ENTRY_LINK && symlinkat(entry->data.ptr, folder, entry->path.ptr) != 0) ||
            !set_attributes(folder, entry, owner))
            return cannot_write(entry->path.ptr, err);
    }
    return owner == NC_EXEC_SAME_OWNER || fchown(folder, owner, owner) == 0 ? NACRE_OK : cannot_write(".", err);
}

/* Root has no need, and must not be led to another file by a link that takes this one's place. */
bool nc_exec_folder_unlock(int folder, const char *name, mode_t mode) {
    return geteuid() == 0 || fchmodat(folder, name, mode, 0) == 0;
}

typedef struct {
    int top;
    unsigned long lifted;
} removal;

/* What lies too deep is moved to the top, for a later pass, so that the stack and the descriptors are bounded.
 * Returns 0 or an errno. */
static int remove_entry(removal *self, int parent, const char *name, int depth) {
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return 0;
    if (errno != EISDIR) return errno;
    if (!nc_exec_folder_unlock(parent, name, S_IRWXU) && errno != EPERM) return errno;
    if (depth == DEEPEST_REMOVAL) {
        char lifted[32];
        (void)snprintf(lifted, sizeof lifted, "deep-%lu", self->lifted++);
        return renameat(parent, name, self->top, lifted) == 0 ? 0 : errno;
    }
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    int error = listing ? 0 : errno;
    if (depth == 0) self->top = fd;
    for (struct dirent *item; listing && !error && (item = readdir(listing)) != NULL;)
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
            error = remove_entry(self, fd, item->d_name, depth + 1);
    if (listing)
        closedir(listing);
    else if (fd >= 0)
        close(fd);
    return error || unlinkat(parent, name, AT_REMOVEDIR) == 0 ? error : errno;
}

/* A process that has been killed still finishes its system call, which may make one more file. */
nacre_status nc_exec_folder_remove(const char *path, nacre_error *err) {
    removal self = {-1};
    int error;
    for (unsigned long pass = 0, lifted = 0, retries = 0;; pass++, lifted = self.lifted) {
        error = remove_entry(&self, AT_FDCWD, path, 0);
        if (error != ENOTEMPTY || pass == MOST_PASSES || (self.lifted == lifted && retries++ == MOST_RETRIES)) break;
        if (self.lifted == lifted) poll(NULL, 0, 1);
    }
    return error ? nc_fail(err, NACRE_ESYSTEM, "cannot remove %s: %s", path, strerror(error)) : NACRE_OK;
}
