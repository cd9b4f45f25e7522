/* Pipes. One with a name lasts, with what it holds, only while an end of it is open. */
#include "kernel/fs/fs.h"

/* A write of up to ATOMIC bytes is never split, so that lines from two writers do not mix. */
enum { CAPACITY = 1 << 16, ATOMIC = 4096, BOTH = NC_O_READ | NC_O_WRITE };

struct nc_pipe {
    nc_file ends[BOTH];      /* by their flags, less one */
    uint64_t openings[BOTH]; /* the same, of a named one */
    nc_node *node;
    size_t start, length;
    char ring[CAPACITY];
};

static nc_pipe *pipe_of(nc_file *file) { return NC_CONTAINER(file - (file->flags - 1), nc_pipe, ends); }

static bool is_open_to(const nc_pipe *pipe, uint32_t direction) {
    return pipe->ends[direction - 1].references || pipe->ends[BOTH - 1].references;
}

static bool is_ready(nc_kernel *kernel, nc_file *file, uint32_t direction) {
    (void)kernel;
    const nc_pipe *pipe = pipe_of(file);
    if (direction == NC_O_READ) return pipe->length > 0 || !is_open_to(pipe, NC_O_WRITE);
    return CAPACITY - pipe->length >= ATOMIC || !is_open_to(pipe, NC_O_READ);
}

static int64_t read_pipe(nc_kernel *kernel, nc_file *file, nc_span out, int64_t offset) {
    (void)offset;
    nc_pipe *pipe = pipe_of(file);
    if (!is_ready(kernel, file, NC_O_READ)) return NC_BLOCKED;
    size_t size = NC_MIN(out.len, pipe->length), first = NC_MIN(size, CAPACITY - pipe->start);
    memcpy(out.ptr, pipe->ring + pipe->start, first);
    memcpy(out.ptr + first, pipe->ring, size - first);
    pipe->length -= size;
    pipe->start = pipe->length ? (pipe->start + size) % CAPACITY : 0;
    return (int64_t)size;
}

static int64_t write_pipe(nc_kernel *kernel, nc_file *file, nacre_str data, int64_t offset) {
    (void)offset;
    nc_pipe *pipe = pipe_of(file);
    if (!is_open_to(pipe, NC_O_READ)) return -NC_EPIPE;
    if (!is_ready(kernel, file, NC_O_WRITE)) return NC_BLOCKED;
    size_t end = (pipe->start + pipe->length) % CAPACITY;
    size_t size = NC_MIN(data.len, CAPACITY - pipe->length), first = NC_MIN(size, CAPACITY - end);
    memcpy(pipe->ring + end, data.ptr, first);
    memcpy(pipe->ring, data.ptr + first, size - first);
    pipe->length += size;
    return (int64_t)size;
}

static int64_t stat_named(nc_kernel *kernel, nc_file *file, nc_stat *out) {
    return nc_node_stat(out, kernel->fs, pipe_of(file)->node);
}

static void close_end(nc_kernel *kernel, nc_file *file) {
    nc_pipe *pipe = pipe_of(file);
    if (is_open_to(pipe, NC_O_READ) || is_open_to(pipe, NC_O_WRITE)) return;
    if (pipe->node) pipe->node->pipe = NULL;
    nc_node_release(kernel->fs, pipe->node);
    nc_free(&kernel->heap, pipe);
}

static nc_pipe *new_pipe(nc_kernel *kernel, nc_node *node) {
    static const nc_file_ops plain = {read_pipe, write_pipe, is_ready, .close = close_end},
                             named = {read_pipe, write_pipe, is_ready, .stat = stat_named, .close = close_end};
    nc_pipe *pipe = nc_realloc(&kernel->heap, NULL, sizeof *pipe);
    if (!pipe) return NULL;
    memset(pipe, 0, offsetof(nc_pipe, ring));
    for (uint32_t flags = 1; flags <= BOTH; flags++)
        pipe->ends[flags - 1] = (nc_file){node ? &named : &plain, 0, flags};
    pipe->node = nc_node_hold(node);
    return pipe;
}

static nc_file *open_end(nc_pipe *pipe, uint32_t flags) {
    pipe->openings[flags - 1]++;
    pipe->ends[flags - 1].references++;
    return &pipe->ends[flags - 1];
}

bool nc_pipe_open(nc_file *ends[2], nc_kernel *kernel) {
    nc_pipe *pipe = new_pipe(kernel, NULL);
    if (!pipe) return false;
    ends[0] = open_end(pipe, NC_O_READ);
    ends[1] = open_end(pipe, NC_O_WRITE);
    return true;
}

int64_t nc_pipe_open_named(nc_file **out, nc_kernel *kernel, nc_node *node, uint32_t flags) {
    if (!(flags & BOTH)) return -NC_EINVAL;
    if ((flags & (BOTH | NC_O_NONBLOCK)) == (NC_O_WRITE | NC_O_NONBLOCK) &&
        !(node->pipe && is_open_to(node->pipe, NC_O_READ)))
        return -NC_ENXIO;
    if (!node->pipe && (node->pipe = new_pipe(kernel, node)) == NULL) return -NC_ENOMEM;
    *out = open_end(node->pipe, flags & BOTH);
    return 0;
}

bool nc_pipe_lacks_peer(uint64_t *peers_so_far, nc_file *file) {
    if (file->ops->stat != stat_named || file->flags == BOTH) return false;
    const nc_pipe *pipe = pipe_of(file);
    uint32_t other = BOTH - file->flags;
    *peers_so_far = pipe->openings[other - 1] + pipe->openings[BOTH - 1];
    return !is_open_to(pipe, other);
}
