#include "kernel/kernel.h"

/* A write of up to ATOMIC bytes is never split, so that lines from two writers do not mix. */
enum { CAPACITY = 1 << 16, ATOMIC = 4096 };

typedef struct {
    nc_file reader, writer;
    size_t start, length;
    char ring[CAPACITY];
} pipe_state;

static bool readable(nc_kernel *kernel, nc_file *file) {
    (void)kernel;
    const pipe_state *pipe = NC_CONTAINER(file, pipe_state, reader);
    return pipe->length > 0 || pipe->writer.references == 0;
}

static bool writable(nc_kernel *kernel, nc_file *file) {
    (void)kernel;
    const pipe_state *pipe = NC_CONTAINER(file, pipe_state, writer);
    return CAPACITY - pipe->length >= ATOMIC || pipe->reader.references == 0;
}

static int64_t read_pipe(nc_kernel *kernel, nc_file *file, nc_span out, int64_t offset) {
    (void)offset;
    pipe_state *pipe = NC_CONTAINER(file, pipe_state, reader);
    if (!readable(kernel, file)) return NC_BLOCKED;
    size_t size = NC_MIN(out.len, pipe->length), first = NC_MIN(size, CAPACITY - pipe->start);
    memcpy(out.ptr, pipe->ring + pipe->start, first);
    memcpy(out.ptr + first, pipe->ring, size - first);
    pipe->length -= size;
    pipe->start = pipe->length ? (pipe->start + size) % CAPACITY : 0;
    return (int64_t)size;
}

static int64_t write_pipe(nc_kernel *kernel, nc_file *file, nacre_str data, int64_t offset) {
    (void)offset;
    pipe_state *pipe = NC_CONTAINER(file, pipe_state, writer);
    if (pipe->reader.references == 0) return -NC_EPIPE;
    if (!writable(kernel, file)) return NC_BLOCKED;
    size_t end = (pipe->start + pipe->length) % CAPACITY;
    size_t size = NC_MIN(data.len, CAPACITY - pipe->length), first = NC_MIN(size, CAPACITY - end);
    memcpy(pipe->ring + end, data.ptr, first);
    memcpy(pipe->ring, data.ptr + first, size - first);
    pipe->length += size;
    return (int64_t)size;
}

static void close_end(nc_kernel *kernel, nc_file *file) {
    pipe_state *pipe =
        file->flags & NC_O_READ ? NC_CONTAINER(file, pipe_state, reader) : NC_CONTAINER(file, pipe_state, writer);
    if (pipe->reader.references == 0 && pipe->writer.references == 0) nc_free(&kernel->heap, pipe);
}

bool nc_pipe_open(nc_file *ends[2], nc_kernel *kernel) {
    static const nc_file_ops reader_ops = {.read = read_pipe, .ready = readable, .close = close_end};
    static const nc_file_ops writer_ops = {.write = write_pipe, .ready = writable, .close = close_end};
    pipe_state *pipe = nc_realloc(&kernel->heap, NULL, sizeof *pipe);
    if (!pipe) return false;
    pipe->reader = (nc_file){&reader_ops, 1, NC_O_READ};
    pipe->writer = (nc_file){&writer_ops, 1, NC_O_WRITE};
    pipe->start = pipe->length = 0;
    ends[0] = &pipe->reader;
    ends[1] = &pipe->writer;
    return true;
}
