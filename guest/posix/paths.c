/* What can be done with a path. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#include "posix/internal.h"

enum { BLOCK_SIZE = 4096 };

static struct timespec to_timespec(int64_t time) {
    int64_t rest = time % NC_SECOND;
    return (struct timespec){time / NC_SECOND - (rest < 0), (long)(rest < 0 ? rest + NC_SECOND : rest)};
}

static int convert_status(struct stat *out, const nc_stat *status) {
    static const mode_t types[] = {0, S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFCHR};
    bool has_blocks = status->type == NC_TYPE_FILE || status->type == NC_TYPE_DIRECTORY;
    *out = (struct stat){
        .st_dev = status->device,
        .st_ino = status->inode,
        .st_nlink = status->links,
        .st_mode = types[status->type] | status->mode,
        .st_uid = NC_USER_ID,
        .st_gid = NC_USER_ID,
        .st_size = status->size,
        .st_blksize = BLOCK_SIZE,
        /* As on a disk, so that du and ls give the figures that people are used to. */
        .st_blocks = has_blocks ? (status->size + BLOCK_SIZE - 1) / BLOCK_SIZE * (BLOCK_SIZE / 512) : 0,
        .st_atim = to_timespec(status->atime),
        .st_mtim = to_timespec(status->mtime),
        .st_ctim = to_timespec(status->ctime),
    };
    return 0;
}

static int stat_path(const char *path, int flags, struct stat *out) {
    nc_stat status = {0};
    return NC_CALL(NC_SYS_STAT, nc_text(path), flags, nc_bytes(&status, sizeof status)) < 0
               ? -1
               : convert_status(out, &status);
}

int stat(const char *path, struct stat *out) { return stat_path(path, 0, out); }
int lstat(const char *path, struct stat *out) { return stat_path(path, NC_O_NOFOLLOW, out); }

int fstat(int fd, struct stat *out) {
    nc_stat status = {0};
    return NC_CALL(NC_SYS_FSTAT, fd, nc_bytes(&status, sizeof status)) < 0 ? -1 : convert_status(out, &status);
}

int access(const char *path, int wanted) {
    struct stat status;
    if (stat(path, &status) != 0) return -1;
    return wanted & ~(int)(status.st_mode >> 6) & (R_OK | W_OK | X_OK) ? nc_posix_fail(EACCES) : 0;
}

int mkdir(const char *path, mode_t mode) { return NC_CALL(NC_SYS_MKDIR, nc_text(path), mode & 07777); }
int mkfifo(const char *path, mode_t mode) { return NC_CALL(NC_SYS_MKFIFO, nc_text(path), mode & 07777); }
int unlink(const char *path) { return NC_CALL(NC_SYS_REMOVE, nc_text(path)); }
int rmdir(const char *path) { return NC_CALL(NC_SYS_REMOVE, nc_text(path), NC_O_DIRECTORY); }
int remove(const char *path) { return unlink(path) == 0 ? 0 : errno == EISDIR ? rmdir(path) : -1; }
int rename(const char *from, const char *to) { return NC_CALL(NC_SYS_RENAME, nc_text(from), nc_text(to)); }
int link(const char *existing, const char *path) { return NC_CALL(NC_SYS_LINK, nc_text(existing), nc_text(path)); }
int symlink(const char *target, const char *path) { return NC_CALL(NC_SYS_SYMLINK, nc_text(target), nc_text(path)); }
int chmod(const char *path, mode_t mode) { return NC_CALL(NC_SYS_CHMOD, nc_text(path), mode & 07777); }
int chdir(const char *path) { return NC_CALL(NC_SYS_CHDIR, nc_text(path)); }
mode_t umask(mode_t mask) { return (mode_t)nc_sys(NC_SYS_UMASK, mask & 0777); }

ssize_t readlink(const char *path, char *out, size_t size) {
    ssize_t whole = NC_CALL(NC_SYS_READLINK, nc_text(path), nc_bytes(out, size));
    return whole > (ssize_t)size ? (ssize_t)size : whole;
}

static char *resolve(const char *path, char *out, size_t size, int too_long) {
    size_t len;
    char *found = nc_sys_fetch(&len, NC_SYS_REALPATH, (int64_t[]){nc_text(path)}, 1);
    if (!found || !out) return found;
    if (len < size) memcpy(out, found, len + 1);
    free(found);
    if (len >= size) errno = too_long;
    return len < size ? out : NULL;
}

char *realpath(const char *path, char *out) { return resolve(path, out, NC_PATH_MAX, ENAMETOOLONG); }
char *getcwd(char *out, size_t size) { return resolve(".", out, size, ERANGE); }

int truncate(const char *path, off_t size) {
    int fd = open(path, O_WRONLY);
    if (fd < 0) return -1;
    int result = ftruncate(fd, size);
    close(fd);
    return result;
}

static int64_t from_timespec(const struct timespec *time) {
    if (!time || time->tv_nsec == UTIME_NOW) return NC_TIME_NOW;
    if (time->tv_nsec == UTIME_OMIT) return NC_TIME_KEEP;
    /* A time that cannot be stored becomes the nearest that can, as on Linux. */
    const int64_t most = INT64_MAX / NC_SECOND - 1;
    if (time->tv_sec > most || time->tv_sec < -most) return (time->tv_sec < 0 ? -most : most) * NC_SECOND;
    return time->tv_sec * NC_SECOND + time->tv_nsec;
}

/* The kernel resolves paths only from the working folder. */
static bool is_reachable(int folder, const char *path) {
    if (folder == AT_FDCWD || *path == '/') return true;
    errno = ENOTSUP;
    return false;
}

int utimensat(int folder, const char *path, const struct timespec times[2], int flags) {
    if (!is_reachable(folder, path)) return -1;
    return NC_CALL(NC_SYS_UTIMES, nc_text(path), flags & AT_SYMLINK_NOFOLLOW ? NC_O_NOFOLLOW : 0, from_timespec(times),
                   from_timespec(times ? times + 1 : NULL));
}

int fstatat(int folder, const char *path, struct stat *out, int flags) {
    return is_reachable(folder, path) ? stat_path(path, flags & AT_SYMLINK_NOFOLLOW ? NC_O_NOFOLLOW : 0, out) : -1;
}

int utimes(const char *path, const struct timeval times[2]) {
    struct timespec exact[2];
    for (int i = 0; times && i < 2; i++) exact[i] = (struct timespec){times[i].tv_sec, (long)times[i].tv_usec * 1000};
    return utimensat(AT_FDCWD, path, times ? exact : NULL, 0);
}

int utime(const char *path, const struct utimbuf *times) {
    return utimes(path, times ? (struct timeval[]){{times->actime}, {times->modtime}} : NULL);
}

int futimens(int fd, const struct timespec times[2]) {
    const char *path = nc_descriptor_path(fd);
    return path ? utimensat(AT_FDCWD, path, times, 0) : -1;
}

int fchmod(int fd, mode_t mode) {
    const char *path = nc_descriptor_path(fd);
    return path ? chmod(path, mode) : -1;
}

int fchdir(int fd) {
    const char *path = nc_descriptor_path(fd);
    return path ? chdir(path) : -1;
}

static int keep_owner(uid_t user, gid_t group) {
    bool is_same = (user == (uid_t)-1 || user == NC_USER_ID) && (group == (gid_t)-1 || group == NC_USER_ID);
    return is_same ? 0 : nc_posix_fail(EPERM);
}

int chown(const char *path, uid_t user, gid_t group) {
    return stat(path, &(struct stat){0}) ? -1 : keep_owner(user, group);
}
int lchown(const char *path, uid_t user, gid_t group) {
    return lstat(path, &(struct stat){0}) ? -1 : keep_owner(user, group);
}
int fchown(int fd, uid_t user, gid_t group) { return fstat(fd, &(struct stat){0}) ? -1 : keep_owner(user, group); }
