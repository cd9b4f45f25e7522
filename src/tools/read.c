#include "tools/read.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/error.h"

static nacre_status cannot_read(const char *name, nacre_error *err) {
    nacre_status status = errno == ENOENT ? NACRE_ENOTFOUND : NACRE_ESYSTEM;
    return nc_fail(err, status, "cannot read %s: %s", name, strerror(errno));
}

nacre_status nc_read_all(nc_buf *out, int fd, const char *name, nacre_error *err) {
    char block[1 << 14];
    for (ssize_t got; out->status == NACRE_OK && (got = read(fd, block, sizeof block)) != 0;) {
        if (got > 0)
            nc_buf_add(out, (nacre_str){block, (size_t)got});
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){fd, POLLIN}, 1, -1);
        else if (errno != EINTR)
            return cannot_read(name, err);
    }
    if (out->status == NACRE_ELIMIT)
        return nc_fail(err, NACRE_ELIMIT, "cannot read %s: it is over %zu MiB", name, out->ceiling >> 20);
    return out->status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

nacre_status nc_read_file(nc_buf *out, const char *path, nacre_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) return cannot_read(path, err);
    nacre_status status = nc_read_all(out, fd, path, err);
    close(fd);
    return status;
}
