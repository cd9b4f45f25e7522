/* An open file, pipe end or standard stream, shared by the descriptors that refer to it. */
#ifndef NC_KERNEL_FILE_H
#define NC_KERNEL_FILE_H

#include "base/str.h"
#include "kernel/abi.h"

typedef struct nc_kernel nc_kernel;
typedef struct nc_file nc_file;
typedef struct nc_node nc_node;
typedef struct nc_pipe nc_pipe;

typedef struct {
    char *ptr;
    size_t len;
} nc_span;

/* Besides minus an error, a system call may give one of these. It has then had no effect, and is made again. */
#define NC_BLOCKED INT64_MIN          /* once anything has changed */
#define NC_NEEDS_HOST (INT64_MIN + 1) /* once the library's caller has taken an event */

/* An offset of -1 means the file's own position. What is NULL fails in the usual way, or is always ready. */
typedef struct {
    int64_t (*read)(nc_kernel *kernel, nc_file *file, nc_span out, int64_t offset);
    int64_t (*write)(nc_kernel *kernel, nc_file *file, nacre_str data, int64_t offset);
    bool (*ready)(nc_kernel *kernel, nc_file *file, uint32_t direction);
    int64_t (*seek)(nc_kernel *kernel, nc_file *file, int64_t offset, int whence);
    int64_t (*stat)(nc_kernel *kernel, nc_file *file, nc_stat *out); /* if NULL, it is a pipe */
    int64_t (*truncate)(nc_kernel *kernel, nc_file *file, int64_t size);
    int64_t (*readdir)(nc_kernel *kernel, nc_file *file, nc_span out);
    void (*close)(nc_kernel *kernel, nc_file *file);
} nc_file_ops;

struct nc_file {
    const nc_file_ops *ops;
    size_t references;
    uint32_t flags; /* NC_O_READ, NC_O_WRITE, NC_O_APPEND and NC_LOCKS */
};
enum { NC_LOCKS = NC_LOCK_SHARED | NC_LOCK_EXCLUSIVE };

static inline void nc_file_release(nc_kernel *kernel, nc_file *file) {
    if (--file->references == 0 && file->ops->close) file->ops->close(kernel, file);
}

/* Gives the read end and the write end, each with one reference. Returns false if there is no memory. */
bool nc_pipe_open(nc_file *ends[2], nc_kernel *kernel);
/* It does not wait for the other end. */
int64_t nc_pipe_open_named(nc_file **out, nc_kernel *kernel, nc_node *node, uint32_t flags);
/* Whether the file is one end of a named pipe whose other is closed. If so it tells how often that has been opened. */
bool nc_pipe_lacks_peer(uint64_t *peers_so_far, nc_file *file);

#endif
