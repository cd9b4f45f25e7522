/* Requests that are wrong but harmless, and the errors that Linux gives for them. */
#include "rogue.h"

#define FAILS(error, ...) EXPECT(nc_sys(__VA_ARGS__) == -NC_##error)

ACT(wrong_processes) {
    static int32_t map[NC_FD_MAX + 1] = {-1, 1, 77};
    int64_t rogue = nc_text("rogue"), args = nc_bytes("succeed", sizeof "succeed");
    char *volatile large = calloc(1, NC_ARG_MAX + 1);
    int64_t too_many = nc_bytes(large, NC_ARG_MAX + 1), long_name = nc_bytes(large, NC_NAME_MAX + 1);
    FAILS(E2BIG, NC_SYS_SPAWN, rogue, too_many);
    FAILS(EINVAL, NC_SYS_SPAWN, rogue, nc_text("unended"));
    FAILS(EINVAL, NC_SYS_SPAWN, rogue, args, nc_text("A=unended"));
    FAILS(ENOENT, NC_SYS_SPAWN, long_name, args);
    FAILS(ENOENT, NC_SYS_SPAWN, nc_text("rogue "), args);
    FAILS(EINVAL, NC_SYS_SPAWN, rogue, args, 0, nc_bytes(map, 3));
    FAILS(EINVAL, NC_SYS_SPAWN, rogue, args, 0, nc_bytes(map, sizeof map));
    FAILS(EBADF, NC_SYS_SPAWN, rogue, args, 0, nc_bytes(map, 3 * sizeof *map));
    FAILS(ECHILD, NC_SYS_WAIT, -1);
    int64_t child = nc_sys(NC_SYS_SPAWN, rogue, args, 0, nc_bytes(map, 2 * sizeof *map));
    EXPECT(nc_sys(NC_SYS_KILL, child, 0) == 0 && nc_sys(NC_SYS_POLL, 0, -1, NC_WAKE_CHILD) == NC_WAKE_CHILD);
    FAILS(ESRCH, NC_SYS_KILL, child, NC_SIGKILL);
    FAILS(ESRCH, NC_SYS_KILL, child + 1, NC_SIGKILL);
    EXPECT(nc_sys(NC_SYS_WAIT, child) == child << 16);
    EXPECT(nc_sys(NC_SYS_KILL, nc_sys(NC_SYS_GETPID), NC_SIGCHLD) == 0);
    return 0;
}

ACT(wrong_polls) {
    static nc_poll_fd list[NC_FD_MAX + 1] = {{99, NC_O_READ}};
    FAILS(EINVAL, NC_SYS_POLL, nc_bytes(list, 3), 0);
    FAILS(EINVAL, NC_SYS_POLL, nc_bytes(list, sizeof list), 0);
    FAILS(EINVAL, NC_SYS_POLL, 0, -2);
    EXPECT(nc_sys(NC_SYS_POLL, nc_bytes(list, sizeof *list), -1) == NC_WAKE_FD);
    list->fd = (int32_t)nc_sys(NC_SYS_OPEN, nc_text("/dev/null"), NC_O_READ);
    EXPECT(nc_sys(NC_SYS_POLL, nc_bytes(list, sizeof *list), -1) == NC_WAKE_FD && list->ready == NC_O_READ);
    FAILS(ENOENT, NC_SYS_ASSET, nc_text("shared/none"), 0);
    return 0;
}

ACT(wrong_files) {
    char buffer[NC_NAME_MAX + 1];
    int64_t name = nc_text("f"), folder = nc_sys(NC_SYS_OPEN, nc_text("."), NC_O_READ);
    int64_t fd = nc_sys(NC_SYS_OPEN, name, NC_O_WRITE | NC_O_CREATE, 0644);
    FAILS(EFBIG, NC_SYS_WRITE, fd, name, INT64_MAX);
    FAILS(EINVAL, NC_SYS_TRUNCATE, fd, -1);
    EXPECT(nc_sys(NC_SYS_SEEK, fd, INT64_MAX, NC_SEEK_SET) == INT64_MAX);
    FAILS(EINVAL, NC_SYS_SEEK, fd, 1, NC_SEEK_CURRENT);
    FAILS(ENOTDIR, NC_SYS_CHDIR, name);
    FAILS(ENOENT, NC_SYS_CHDIR, 0);
    FAILS(ENAMETOOLONG, NC_SYS_CHDIR, nc_bytes(memset(buffer, 'a', sizeof buffer), sizeof buffer));
    EXPECT(nc_sys(NC_SYS_MKDIR, nc_text("closed"), 0) == 0);
    FAILS(EACCES, NC_SYS_CHDIR, nc_text("closed"));
    FAILS(EINVAL, NC_SYS_READDIR, folder, nc_bytes(buffer, 1));
    FAILS(EINVAL, NC_SYS_SEEK, folder, 1, NC_SEEK_SET);
    EXPECT(nc_sys(NC_SYS_READDIR, folder, nc_bytes(buffer, sizeof "?closed")) == sizeof "?closed");
    EXPECT(nc_sys(NC_SYS_SEEK, folder, 0, NC_SEEK_CURRENT) == 0);
    EXPECT(nc_sys(NC_SYS_READDIR, folder, nc_bytes(buffer, sizeof buffer)) == sizeof "?f");
    EXPECT(nc_sys(NC_SYS_SEEK, folder, 0, NC_SEEK_SET) == 0);
    EXPECT(nc_sys(NC_SYS_READDIR, folder, nc_bytes(buffer, sizeof buffer)) == sizeof "?closed" + sizeof "?f");
    return 0;
}

ACT(wrong_meetings) {
    int64_t pipe = nc_text("q"), name = nc_text("lock");
    EXPECT(nc_sys(NC_SYS_MKFIFO, pipe, 0644) == 0);
    FAILS(EINVAL, NC_SYS_OPEN, pipe, 0);
    FAILS(ENXIO, NC_SYS_OPEN, pipe, NC_O_WRITE | NC_O_NONBLOCK);
    int64_t reader = nc_sys(NC_SYS_OPEN, pipe, NC_O_READ | NC_O_NONBLOCK);
    EXPECT(nc_sys(NC_SYS_OPEN, pipe, NC_O_WRITE | NC_O_NONBLOCK) > reader && nc_sys(NC_SYS_CLOSE, reader) == 0);
    FAILS(ENXIO, NC_SYS_OPEN, pipe, NC_O_WRITE | NC_O_NONBLOCK);

    int64_t one = nc_sys(NC_SYS_OPEN, name, NC_O_READ | NC_O_CREATE, 0644), two = nc_sys(NC_SYS_OPEN, name, NC_O_READ);
    int64_t other = nc_sys(NC_SYS_OPEN, nc_text("."), NC_O_READ);
    FAILS(EINVAL, NC_SYS_LOCK, one, NC_LOCK_SHARED | NC_LOCK_EXCLUSIVE);
    EXPECT(nc_sys(NC_SYS_LOCK, one, NC_LOCK_SHARED) == 0 && nc_sys(NC_SYS_LOCK, two, NC_LOCK_SHARED) == 0);
    EXPECT(nc_sys(NC_SYS_LOCK, other, NC_LOCK_EXCLUSIVE) == 0);
    FAILS(EAGAIN, NC_SYS_LOCK, one, NC_LOCK_EXCLUSIVE | NC_O_NONBLOCK);
    EXPECT(nc_sys(NC_SYS_LOCK, two, NC_LOCK_EXCLUSIVE) == 0 && nc_sys(NC_SYS_LOCK, two, 0) == 0);
    EXPECT(nc_sys(NC_SYS_LOCK, one, NC_LOCK_EXCLUSIVE | NC_O_NONBLOCK) == 0);
    return 0;
}

/* Each call works, or says that the run is stopping. */
#define WORKS(...)                             \
    do {                                       \
        result = nc_sys(__VA_ARGS__);          \
        if (result == -NC_ECANCELED) return 0; \
        EXPECT(result >= 0);                   \
    } while (0)

ACT(use_everything) {
    static char buffer[9000];
    int64_t result, data = nc_bytes(buffer, sizeof buffer), args = nc_bytes("succeed", sizeof "succeed");
    WORKS(NC_SYS_MKDIR, nc_text("d"), 0755);
    WORKS(NC_SYS_SYMLINK, nc_text("old/a"), nc_text("l"));
    WORKS(NC_SYS_OPEN, nc_text("l"), NC_O_READ | NC_O_WRITE);
    int64_t fd = result;
    WORKS(NC_SYS_READ, fd, data, -1);
    WORKS(NC_SYS_WRITE, fd, data, 70000);
    WORKS(NC_SYS_SEEK, fd, 0, NC_SEEK_END);
    WORKS(NC_SYS_TRUNCATE, fd, 2);
    WORKS(NC_SYS_FSTAT, fd, data);
    WORKS(NC_SYS_LOCK, fd, NC_LOCK_SHARED);
    WORKS(NC_SYS_LINK, nc_text("old/a"), nc_text("b"));
    WORKS(NC_SYS_RENAME, nc_text("old"), nc_text("d/new"));
    WORKS(NC_SYS_CHMOD, nc_text("b"), 0600);
    WORKS(NC_SYS_UTIMES, nc_text("d/new"), 0, NC_TIME_NOW, -1);
    WORKS(NC_SYS_UTIMES, nc_text("b"), 0, 1, NC_TIME_KEEP);
    WORKS(NC_SYS_STAT, nc_text("d/new/a"), 0, data);
    WORKS(NC_SYS_REALPATH, nc_text("d/new/../new"), data);
    static const char *const folders[] = {".", "/usr/bin", "/dev/fd", "/tools"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        WORKS(NC_SYS_OPEN, nc_text(folders[i]), NC_O_READ);
        WORKS(NC_SYS_READDIR, result, data);
    }
    WORKS(NC_SYS_STAT, nc_text("/usr/bin/rogue"), 0, data);
    WORKS(NC_SYS_REMOVE, nc_text("d/new/a"));
    WORKS(NC_SYS_REMOVE, nc_text("d/new"), NC_O_DIRECTORY);
    WORKS(NC_SYS_SPAWN, nc_text("rogue"), args, args);
    WORKS(NC_SYS_POLL, nc_bytes(memset(buffer, 0, 64), 64), 0);
    WORKS(NC_SYS_REPORT, NC_REPORT_RETURNED, nc_text("[1, 2]"));
    say("done");
    return 0;
}
