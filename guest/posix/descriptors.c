/* Opening files, and what can be done with a descriptor. */
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "posix/internal.h"

static const struct {
    int posix, kernel;
} open_flags[] = {
    {O_RDONLY, NC_O_READ},     {O_WRONLY, NC_O_WRITE},      {O_APPEND, NC_O_APPEND},       {O_CREAT, NC_O_CREATE},
    {O_EXCL, NC_O_EXCLUSIVE},  {O_TRUNC, NC_O_TRUNCATE},    {O_DIRECTORY, NC_O_DIRECTORY}, {O_NOFOLLOW, NC_O_NOFOLLOW},
    {O_CLOEXEC, NC_O_CLOEXEC}, {O_NONBLOCK, NC_O_NONBLOCK},
};
enum { FLAG_COUNT = sizeof open_flags / sizeof *open_flags, REMEMBERED_PATHS = 64 };

/* The kernel changes modes and times by path alone, so the path that each descriptor was opened by is kept. */
static char *paths[REMEMBERED_PATHS];

static int kernel_flags(int flags) {
    int result = 0;
    for (int i = 0; i < FLAG_COUNT; i++) result |= flags & open_flags[i].posix ? open_flags[i].kernel : 0;
    return result;
}

const char *nc_descriptor_path(int fd) {
    struct stat opened, named;
    if (fstat(fd, &opened) != 0) return NULL;
    const char *path = fd < REMEMBERED_PATHS ? paths[fd] : NULL;
    if (path && stat(path, &named) == 0 && named.st_ino == opened.st_ino && named.st_dev == opened.st_dev) return path;
    errno = ENOTSUP;
    return NULL;
}

int open(const char *path, int flags, ...) {
    va_list args;
    va_start(args, flags);
    int mode = flags & O_CREAT ? va_arg(args, int) & 07777 : 0;
    va_end(args);
    int fd = NC_CALL(NC_SYS_OPEN, nc_text(path), kernel_flags(flags), mode);
    if (fd >= 0 && fd < REMEMBERED_PATHS) {
        free(paths[fd]);
        paths[fd] = strdup(path);
    }
    return fd;
}

int creat(const char *path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }
int close(int fd) { return NC_CALL(NC_SYS_CLOSE, fd); }
int dup(int fd) { return NC_CALL(NC_SYS_DUP, fd, 0, NC_DUP_LOWEST); }
int dup2(int fd, int target) { return NC_CALL(NC_SYS_DUP, fd, target); }
int pipe2(int fds[2], int flags) { return NC_CALL(NC_SYS_PIPE, nc_bytes(fds, 2 * sizeof *fds), kernel_flags(flags)); }
int pipe(int fds[2]) { return pipe2(fds, 0); }
int ftruncate(int fd, off_t size) { return NC_CALL(NC_SYS_TRUNCATE, fd, size); }
int fsync(int fd) { return NC_CALL(NC_SYS_FD_FLAGS, fd, -1) < 0 ? -1 : 0; }
int fdatasync(int fd) { return fsync(fd); }

/* fopen() and freopen() call these two. */
int __wasilibc_open_nomode(const char *path, int flags) { return open(path, flags, 0666); }
int __wasilibc_fd_renumber(int fd, int target) { return dup2(fd, target) < 0 ? -1 : close(fd); }

ssize_t read(int fd, void *out, size_t size) { return NC_CALL(NC_SYS_READ, fd, nc_bytes(out, size), -1); }

/* Callers expect a write to a file to be whole, though the kernel takes at most NC_IO_MAX at a time. */
static ssize_t write_at(int fd, const char *data, size_t size, int64_t offset) {
    size_t done = 0;
    do {
        int64_t position = offset < 0 ? -1 : offset + (int64_t)done;
        ssize_t count = NC_CALL(NC_SYS_WRITE, fd, nc_bytes(data + done, size - done), position);
        if (count < 0) return done ? (ssize_t)done : -1;
        done += (size_t)count;
    } while (done < size);
    return (ssize_t)done;
}

ssize_t write(int fd, const void *data, size_t size) { return write_at(fd, data, size, -1); }

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset) {
    return offset < 0 ? nc_posix_fail(EINVAL) : write_at(fd, data, size, offset);
}

ssize_t pread(int fd, void *out, size_t size, off_t offset) {
    if (offset < 0) return nc_posix_fail(EINVAL);
    size_t done = 0;
    for (ssize_t count = NC_IO_MAX; count == NC_IO_MAX && done < size; done += (size_t)count) {
        count = NC_CALL(NC_SYS_READ, fd, nc_bytes((char *)out + done, size - done), offset + (off_t)done);
        if (count < 0) return done ? (ssize_t)done : -1;
    }
    return (ssize_t)done;
}

static int set_flag(int fd, int before, int flag, bool is_set) {
    int flags = (before & (NC_O_CLOEXEC | NC_O_NONBLOCK) & ~flag) | (is_set ? flag : 0);
    return NC_CALL(NC_SYS_FD_FLAGS, fd, flags) < 0 ? -1 : 0;
}

static int status_flags(int flags) {
    int result = 0;
    for (int i = 0; i < FLAG_COUNT; i++) result |= flags & open_flags[i].kernel ? open_flags[i].posix : 0;
    return result & (O_RDWR | O_APPEND | O_NONBLOCK);
}

int fcntl(int fd, int command, ...) {
    va_list args;
    va_start(args, command);
    int value = command == F_GETFD || command == F_GETFL ? 0 : va_arg(args, int);
    va_end(args);
    int flags = NC_CALL(NC_SYS_FD_FLAGS, fd, -1);
    if (flags < 0) return -1;
    switch (command) {
    case F_DUPFD: return NC_CALL(NC_SYS_DUP, fd, value, NC_DUP_LOWEST);
    case F_DUPFD_CLOEXEC: return NC_CALL(NC_SYS_DUP, fd, value, NC_DUP_LOWEST | NC_O_CLOEXEC);
    case F_GETFD: return flags & NC_O_CLOEXEC ? FD_CLOEXEC : 0;
    case F_SETFD: return set_flag(fd, flags, NC_O_CLOEXEC, value & FD_CLOEXEC);
    case F_GETFL: return status_flags(flags);
    case F_SETFL:
        if ((value ^ status_flags(flags)) & O_APPEND) return nc_posix_fail(ENOTSUP);
        return set_flag(fd, flags, NC_O_NONBLOCK, value & O_NONBLOCK);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW: return nc_posix_fail(ENOLCK);
    default: return nc_posix_fail(EINVAL);
    }
}

/* Nothing is a terminal. */
int ioctl(int fd, int request, ...) {
    (void)request;
    return NC_CALL(NC_SYS_FD_FLAGS, fd, -1) < 0 ? -1 : nc_posix_fail(ENOTTY);
}

int poll(struct pollfd fds[], nfds_t count, int timeout_ms) {
    nc_poll_fd *list = malloc((count + 1) * sizeof *list);
    size_t used = 0;
    for (nfds_t i = 0; i < count; i++) {
        int wanted = (fds[i].events & POLLIN ? NC_O_READ : 0) | (fds[i].events & POLLOUT ? NC_O_WRITE : 0);
        if (fds[i].fd >= 0) list[used++] = (nc_poll_fd){fds[i].fd, (uint16_t)wanted};
    }
    int64_t timeout = timeout_ms < 0 ? -1 : timeout_ms * 1000000LL;
    int ready = NC_CALL(NC_SYS_POLL, nc_bytes(list, used * sizeof *list), timeout, NC_WAKE_FD) < 0 ? -1 : 0;
    for (nfds_t i = 0, next = 0; ready >= 0 && i < count; i++) {
        int state = fds[i].fd >= 0 && next < used ? list[next++].ready : 0;
        fds[i].revents = (short)((state & NC_O_READ ? POLLIN : 0) | (state & NC_O_WRITE ? POLLOUT : 0));
        ready += state != 0;
    }
    free(list);
    return ready;
}
