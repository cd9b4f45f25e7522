/* The contract between the kernel and its guests, included by both.
 *
 * A guest has one way out: syscall(number, a, b, c, d). It returns a value that is not negative, or minus an error.
 * A buffer or path is one argument: its address in the low half, its length in the high half. A buffer outside the
 * guest's memory or too small for its struct, or an unknown number, ends the process.
 * Reads, writes and random bytes move at most NC_IO_MAX at a time. */
#ifndef NC_KERNEL_ABI_H
#define NC_KERNEL_ABI_H

#include <stdint.h>

enum { NC_IO_MAX = 1 << 18, NC_PATH_MAX = 4096, NC_NAME_MAX = 255, NC_FD_MAX = 1024, NC_ARG_MAX = 1 << 21 };

/* Why the kernel calls a guest's export, entry(what, a, b). It returns an exit code. */
enum {
    NC_ENTRY_PREPARE, /* at build time, before the image is taken */
    NC_ENTRY_COMPILE, /* at build time: turn standard input into an asset on standard output */
    NC_ENTRY_RUN,     /* one run of a session; the memory is kept for the next */
    NC_ENTRY_MAIN,    /* a spawned program */
    NC_ENTRY_FORK     /* a copy of the caller of NC_SYS_FORK, with its a and b */
};

/* "-> size" means: copies as much as fits, and returns the size of the whole. */
enum {
    /* The run */
    NC_SYS_STARTUP, /* (NC_STARTUP_*, out) -> size */
    NC_SYS_ASSET,   /* (name, out) -> size */
    NC_SYS_REPORT,  /* (NC_REPORT_*, text, line); only a session may */
    NC_SYS_CLOCK,   /* (NC_CLOCK_*) -> nanoseconds */
    NC_SYS_RANDOM,  /* (out) -> bytes written */
    NC_SYS_POLL,    /* (nc_poll_fd[], timeout in ns or -1, NC_WAKE_* to wait for) -> NC_WAKE_* that hold, or 0 */

    /* Tools */
    NC_SYS_TOOL_CALL,  /* (name, JSON arguments, tag); exactly one reply will carry the tag */
    NC_SYS_TOOL_REPLY, /* (nc_reply_head out, out) -> bytes of the oldest reply, which goes once all are read */
    NC_SYS_TOOL_QUERY, /* (NC_QUERY_*, name, out) -> size */

    /* Descriptors */
    NC_SYS_READ,     /* (fd, out, offset or -1) -> bytes read */
    NC_SYS_WRITE,    /* (fd, data, offset or -1) -> bytes written */
    NC_SYS_SEEK,     /* (fd, offset, NC_SEEK_*) -> position */
    NC_SYS_CLOSE,    /* (fd) */
    NC_SYS_DUP,      /* (fd, target, NC_O_CLOEXEC | NC_DUP_LOWEST) -> new fd */
    NC_SYS_FD_FLAGS, /* (fd, NC_O_CLOEXEC | NC_O_NONBLOCK to set, or -1) -> NC_O_* before */
    NC_SYS_PIPE,     /* (int32_t[2] out, NC_O_CLOEXEC) */
    NC_SYS_FSTAT,    /* (fd, nc_stat out) */
    NC_SYS_TRUNCATE, /* (fd, size) */
    NC_SYS_READDIR,  /* (fd, out) -> bytes of whole entries in name order, each an NC_TYPE_* byte, a name and a NUL */

    /* Paths. A relative one starts at the process's working folder. */
    NC_SYS_OPEN,     /* (path, NC_O_*, mode) -> fd */
    NC_SYS_STAT,     /* (path, NC_O_NOFOLLOW, nc_stat out) */
    NC_SYS_MKDIR,    /* (path, mode) */
    NC_SYS_REMOVE,   /* (path, NC_O_DIRECTORY for rmdir) */
    NC_SYS_RENAME,   /* (from, to) */
    NC_SYS_LINK,     /* (existing, new) */
    NC_SYS_SYMLINK,  /* (target, new) */
    NC_SYS_READLINK, /* (path, out) -> size */
    NC_SYS_REALPATH, /* (path, out) -> size; "." gives the working folder */
    NC_SYS_CHMOD,    /* (path, mode) */
    NC_SYS_UTIMES,   /* (path, NC_O_NOFOLLOW, atime, mtime), each in ns or NC_TIME_* */
    NC_SYS_CHDIR,    /* (path) */
    NC_SYS_UMASK,    /* (mask or -1) -> the mask before */

    /* Processes. Arguments and environments are strings that each end in a NUL. */
    NC_SYS_EXIT,         /* (code) */
    NC_SYS_SPAWN,        /* (command, args, env, int32_t[]) -> pid. The child's descriptor i is the caller's array[i],
                            or closed for -1. With an empty array it gets all but those marked NC_O_CLOEXEC. */
    NC_SYS_EXEC,         /* (command, args, env); a session may not */
    NC_SYS_FORK,         /* (a, b) -> pid */
    NC_SYS_WAIT,         /* (pid or -1, NC_O_NONBLOCK) -> pid << 16 | signal << 8 | exit code, or 0 */
    NC_SYS_KILL,         /* (pid, signal or 0, NC_KILL_TREE) */
    NC_SYS_GETPID,       /* () -> pid */
    NC_SYS_SIGNAL,       /* (signal, NC_SIGNAL_*) -> the action before */
    NC_SYS_TAKE_SIGNALS, /* () -> a bit for each caught signal since the last call; NC_ECANCELED when stopping */

    /* Meeting through files */
    NC_SYS_MKFIFO, /* (path, mode); not in a folder of the host's that is written through */
    NC_SYS_LOCK,   /* (fd, NC_LOCK_* or 0 to unlock | NC_O_NONBLOCK); as flock(), among one run's processes */

    NC_SYS_COUNT
};

/* WASI's numbers, so that they are the guests' errno as they stand. */
enum {
    NC_E2BIG = 1,
    NC_EACCES = 2,
    NC_EAGAIN = 6,
    NC_EBADF = 8,
    NC_EBUSY = 10,
    NC_ECANCELED = 11, /* the run is being stopped: a session that returns soon keeps its memory */
    NC_ECHILD = 12,
    NC_EEXIST = 20,
    NC_EFBIG = 22,
    NC_EINTR = 27, /* a caught signal is waiting to be taken */
    NC_EINVAL = 28,
    NC_EIO = 29,
    NC_EISDIR = 31,
    NC_ELOOP = 32,
    NC_EMFILE = 33,
    NC_EMLINK = 34,
    NC_ENAMETOOLONG = 37,
    NC_ENOENT = 44,
    NC_ENOMEM = 48,
    NC_ENOSPC = 51,
    NC_ENOSYS = 52,
    NC_ENOTDIR = 54,
    NC_ENOTEMPTY = 55,
    NC_ENXIO = 60,
    NC_EPERM = 63,
    NC_EPIPE = 64,
    NC_EROFS = 69,
    NC_ESPIPE = 70,
    NC_ESRCH = 71,
    NC_EXDEV = 75
};

/* The commands are all that can be spawned, each followed by a space. */
enum { NC_STARTUP_ARGS, NC_STARTUP_ENV, NC_STARTUP_SCRIPT, NC_STARTUP_COMMANDS };
enum { NC_REPORT_RETURNED, NC_REPORT_LAST_VALUE, NC_REPORT_ERROR_KIND, NC_REPORT_ERROR_MESSAGE };
enum { NC_CLOCK_REAL, NC_CLOCK_MONOTONIC, NC_CLOCK_CPU };
enum { NC_SEEK_SET, NC_SEEK_CURRENT, NC_SEEK_END };

enum {
    NC_O_READ = 1 << 0,
    NC_O_WRITE = 1 << 1,
    NC_O_APPEND = 1 << 2,
    NC_O_CREATE = 1 << 3,
    NC_O_EXCLUSIVE = 1 << 4,
    NC_O_TRUNCATE = 1 << 5,
    NC_O_DIRECTORY = 1 << 6,
    NC_O_NOFOLLOW = 1 << 7,
    NC_O_CLOEXEC = 1 << 8,
    NC_O_NONBLOCK = 1 << 9, /* of one descriptor, unlike in POSIX, so that it cannot surprise another process */
    NC_DUP_LOWEST = 1 << 10 /* the lowest free descriptor from the target up */
};
enum { NC_LOCK_SHARED = 1 << 11, NC_LOCK_EXCLUSIVE = 1 << 12 };

enum { NC_TYPE_FILE = 1, NC_TYPE_DIRECTORY, NC_TYPE_SYMLINK, NC_TYPE_PIPE, NC_TYPE_DEVICE };
#define NC_RUN_INPUT_INODE UINT64_MAX /* tells the run's own standard input from other pipes */
#define NC_TIME_KEEP INT64_MIN
#define NC_TIME_NOW (INT64_MIN + 1)

typedef struct {
    uint32_t type, mode; /* NC_TYPE_*, and the twelve permission bits */
    uint32_t links, device;
    uint64_t inode;
    int64_t size, atime, mtime, ctime; /* times in ns since 1970 */
} nc_stat;

enum { NC_WAKE_FD = 1, NC_WAKE_REPLY = 2, NC_WAKE_CHILD = 4 };

typedef struct {
    int32_t fd;
    uint16_t wanted, ready; /* NC_O_READ and NC_O_WRITE: the call would not wait, though it may fail */
} nc_poll_fd;

/* Linux's numbers. By default every signal but NC_SIGCHLD, which is never sent, ends its process. */
enum { NC_SIGABRT = 6, NC_SIGKILL = 9, NC_SIGSEGV = 11, NC_SIGPIPE = 13, NC_SIGCHLD = 17, NC_SIGNAL_COUNT = 32 };
enum { NC_SIGNAL_DEFAULT, NC_SIGNAL_IGNORE, NC_SIGNAL_CATCH };
enum { NC_KILL_TREE = 1 };

enum {
    NC_QUERY_NAMES, /* of the granted tools, each followed by a newline */
    NC_QUERY_ALL,   /* as nacre_sandbox_tools() */
    NC_QUERY_ONE    /* one item of that, or NC_ENOENT */
};

typedef enum {
    NC_TOOL_OK,
    NC_TOOL_UNKNOWN,
    NC_TOOL_INVALID_ARGUMENTS,
    NC_TOOL_DENIED,
    NC_TOOL_BUDGET,
    NC_TOOL_RATE,
    NC_TOOL_REJECTED,
    NC_TOOL_FAILED,
    NC_TOOL_TOO_LARGE
} nc_tool_code;

static inline const char *nc_tool_code_name(nc_tool_code code) {
    static const char *const names[] = {"ok",       "unknown_tool", "invalid_arguments", "denied", "budget", "rate",
                                        "rejected", "failed",       "too_large"};
    return names[code];
}

/* The reply itself is valid JSON for NC_TOOL_OK, and otherwise a message. */
typedef struct {
    uint32_t tag, code, size;
} nc_reply_head;

#endif
