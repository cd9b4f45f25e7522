#include "tools/state.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

#define PATIENCE_NS (5 * NC_SECOND)

nacre_status nc_state_path(nc_buf *out, const char *name, nacre_error *err) {
    static const char *const places[][2] = {
        {"NACRE_HOME", ""}, {"XDG_STATE_HOME", "/nacre"}, {"HOME", "/.local/state/nacre"}};
    for (size_t i = 0; i < NC_COUNT(places); i++) {
        const char *base = getenv(places[i][0]);
        if (!base || (i == 0 ? !*base : *base != '/')) continue;
        nc_buf_addf(out, "%s%s/%s", base, places[i][1], name);
        return out->status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
    }
    return nc_fail(err, NACRE_ECONFIG, "there is no home folder for %s; set NACRE_HOME", name);
}

bool nc_state_lock(int fd, int operation) {
    for (int64_t until = nc_now() + PATIENCE_NS; flock(fd, operation | LOCK_NB) != 0; usleep(200))
        if ((errno != EWOULDBLOCK && errno != EINTR) || nc_now() > until) return false;
    return true;
}

bool nc_state_write(int fd, nacre_str data) {
    for (int64_t until = nc_now() + PATIENCE_NS; data.len;) {
        ssize_t written = write(fd, data.ptr, data.len);
        if (written >= 0)
            data = nc_str_from(data, (size_t)written);
        else if ((errno != EAGAIN && errno != EINTR) || nc_now() > until)
            return false;
        else
            (void)poll(&(struct pollfd){fd, POLLOUT}, 1, 100);
    }
    return true;
}

nacre_status nc_state_begin(int *folder, const char *path, nacre_error *err) {
    char above[PATH_MAX] = ".";
    const char *last = strrchr(path, '/');
    *folder = -1;
    if (strlen(path) >= sizeof above) return nc_fail(err, NACRE_ECONFIG, "the path %.100s... is too long", path);
    for (const char *slash = strchr(path, '/'); last && slash; slash = strchr(slash + 1, '/')) {
        (void)snprintf(above, sizeof above, "%.*s", (int)(slash - path) + 1, path);
        (void)mkdir(above, 0700); /* If this matters, opening will fail. */
    }
    *folder = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*folder >= 0 && nc_state_lock(*folder, LOCK_EX)) return NACRE_OK;
    nc_error_set(err, "cannot change %s: %s", path, strerror(errno));
    if (*folder >= 0) close(*folder);
    *folder = -1;
    return NACRE_ESYSTEM;
}

nacre_status nc_state_replace(int folder, const char *path, nacre_str data, nacre_error *err) {
    char draft[PATH_MAX + 8];
    (void)snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    bool is_done = fd >= 0 && nc_state_write(fd, data) && fsync(fd) == 0 && rename(draft, path) == 0;
    if (!is_done) nc_error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0 && !is_done) unlink(draft);
    if (fd >= 0) close(fd);
    if (is_done) (void)fsync(folder);
    return is_done ? NACRE_OK : NACRE_ESYSTEM;
}
