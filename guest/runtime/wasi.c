/* WASI preview 1 over the kernel's system calls, as far as the C library needs it. Translating here, inside the
 * guest, keeps it out of the trusted code. */
#include <wasi/api.h>

#include "runtime/sys.h"

#define WASI(name) __imported_wasi_snapshot_preview1_##name

static int32_t error_of(int64_t result) { return result < 0 ? (int32_t)-result : 0; }

static int32_t transfer(uint32_t number, int32_t fd, const __wasi_ciovec_t *parts, size_t count, size_t *total) {
    *total = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].buf_len == 0) continue;
        int64_t result = nc_sys(number, fd, nc_bytes(parts[i].buf, parts[i].buf_len), -1);
        if (result < 0) return *total ? 0 : error_of(result);
        *total += (size_t)result;
        /* A second read could wait for input that the caller does not need. */
        if (number == NC_SYS_READ || (size_t)result < parts[i].buf_len) break;
    }
    return 0;
}

int32_t WASI(fd_read)(int32_t fd, const __wasi_ciovec_t *parts, size_t count, size_t *total) {
    return transfer(NC_SYS_READ, fd, parts, count, total);
}

int32_t WASI(fd_write)(int32_t fd, const __wasi_ciovec_t *parts, size_t count, size_t *total) {
    return transfer(NC_SYS_WRITE, fd, parts, count, total);
}

int32_t WASI(fd_close)(int32_t fd) { return error_of(nc_sys(NC_SYS_CLOSE, fd)); }

int32_t WASI(fd_seek)(int32_t fd, int64_t offset, int32_t whence, int64_t *position) {
    *position = nc_sys(NC_SYS_SEEK, fd, offset, whence);
    return error_of(*position);
}

int32_t WASI(fd_fdstat_get)(int32_t fd, __wasi_fdstat_t *out) {
    int64_t flags = nc_sys(NC_SYS_FD_FLAGS, fd, -1);
    if (flags < 0) return error_of(flags);
    *out = (__wasi_fdstat_t){
        .fs_filetype = __WASI_FILETYPE_UNKNOWN,
        .fs_flags = flags & NC_O_APPEND ? __WASI_FDFLAGS_APPEND : 0,
        .fs_rights_base =
            (flags & NC_O_READ ? __WASI_RIGHTS_FD_READ : 0) | (flags & NC_O_WRITE ? __WASI_RIGHTS_FD_WRITE : 0),
    };
    return 0;
}

/* There are no preopened folders: paths go to the kernel as they are. */
int32_t WASI(fd_prestat_get)(int32_t fd, void *out) {
    (void)fd, (void)out;
    return NC_EBADF;
}

int32_t WASI(fd_prestat_dir_name)(int32_t fd, char *out, size_t size) {
    (void)fd, (void)out, (void)size;
    return NC_EBADF;
}

int32_t WASI(clock_time_get)(int32_t clock, int64_t precision, int64_t *now) {
    (void)precision;
    *now = nc_sys(NC_SYS_CLOCK, clock < NC_CLOCK_CPU ? clock : NC_CLOCK_CPU);
    return error_of(*now);
}

int32_t WASI(random_get)(char *out, size_t size) {
    for (size_t done = 0; done < size;) {
        int64_t result = nc_sys(NC_SYS_RANDOM, nc_bytes(out + done, size - done));
        if (result < 0) return error_of(result);
        done += (size_t)result;
    }
    return 0;
}

_Noreturn void WASI(proc_exit)(int32_t code) {
    nc_sys(NC_SYS_EXIT, code);
    __builtin_trap();
}
