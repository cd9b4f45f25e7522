/* Open files, directories and devices. */
#include "kernel/fs/host.h"

enum { COPY_SIZE = 1 << 16, STATUS_FLAGS = NC_O_READ | NC_O_WRITE | NC_O_APPEND | NC_LOCKS };

typedef struct {
    nc_file file;
    nc_heap *heap;
    nc_node *node;
    nc_host_file *host; /* used for as long as the node has an origin */
    int64_t position;
    nc_listing listing[]; /* one, for a directory */
} open_file;

static open_file *open_of(nc_file *file) { return NC_CONTAINER(file, open_file, file); }

static int64_t refresh(nc_fs *fs, const open_file *open) {
    return open->host && open->node->origin ? nc_host_file_refresh(fs, open->host) : 0;
}

static int64_t size_of(const nc_node *node) { return node->origin ? node->stat.size : node->content.size; }

static int64_t copy_bytes(nc_fs *fs, const open_file *open, nc_content *copy, int64_t size) {
    char *buffer = nc_realloc(nc_fs_scratch(fs), NULL, COPY_SIZE);
    int64_t result = buffer ? 0 : -NC_ENOMEM;
    while (result == 0 && copy->size < size) {
        result = nc_host_file_read(fs, open->host, (nc_span){buffer, NC_MIN(COPY_SIZE, size - copy->size)}, copy->size);
        if (result <= 0) break;
        result = nc_content_write_all(fs, copy, (nacre_str){buffer, (size_t)result}, copy->size);
    }
    nc_free(nc_fs_scratch(fs), buffer);
    return result;
}

/* An overlay takes a file's bytes, up to `size`, at its first change. Opening it for writing is not one. */
static int64_t copy_up(nc_fs *fs, const open_file *open, int64_t size) {
    nc_node *node = open->node;
    nc_content copy = {0};
    int64_t problem = size ? copy_bytes(fs, open, &copy, size) : 0;
    if (!problem) problem = nc_node_keep(fs, node);
    if (problem) {
        nc_content_discard(fs, &copy);
        return problem;
    }
    node->content = copy;
    nc_origin_release(fs, node->origin);
    node->origin = NULL;
    return 0;
}

static int64_t prepare_change(nc_fs *fs, const open_file *open, int64_t surviving_size) {
    nc_node *node = open->node;
    int64_t problem = node->is_noted ? 0 : nc_change_note_write(fs, node);
    if (!problem && surviving_size) problem = nc_content_fetch(fs, &node->content);
    if (problem || !node->origin) return problem;
    return nc_writes_through(node) ? refresh(fs, open) : copy_up(fs, open, surviving_size);
}

static int64_t finish_change(const nc_fs *fs, nc_node *node, int64_t result) {
    if (result < 0) return result;
    node->is_noted = fs->meter != NULL;
    nc_node_touch(fs, node);
    return result;
}

int64_t nc_open_file_read(nc_fs *fs, nc_file *file, nc_span out, int64_t offset) {
    open_file *open = open_of(file);
    int64_t at = offset < 0 ? open->position : offset;
    out.len = NC_MIN(out.len, (uint64_t)(INT64_MAX - at));
    int64_t problem = nc_content_fetch(fs, &open->node->content);
    if (problem) return problem;
    int64_t got = open->node->origin ? nc_host_file_read(fs, open->host, out, at)
                                     : (int64_t)nc_content_read(&open->node->content, out, at);
    if (got > 0 && offset < 0) open->position += got;
    return got;
}

int64_t nc_open_file_write(nc_fs *fs, nc_file *file, nacre_str data, int64_t offset) {
    open_file *open = open_of(file);
    nc_node *node = open->node;
    int64_t result = prepare_change(fs, open, INT64_MAX), at = offset < 0 ? open->position : offset;
    if (result) return result;
    if (file->flags & NC_O_APPEND) at = size_of(node);
    if (data.len > (uint64_t)(INT64_MAX - at)) return -NC_EFBIG;
    result =
        node->origin ? nc_host_file_write(fs, open->host, data, at) : nc_content_write(fs, &node->content, data, at);
    if (result > 0 && offset < 0) open->position = at + result;
    return finish_change(fs, node, result);
}

static int64_t resize(nc_fs *fs, const open_file *open, int64_t size) {
    nc_node *node = open->node;
    int64_t problem = prepare_change(fs, open, size);
    if (problem) return problem;
    if (node->origin) return finish_change(fs, node, nc_host_file_resize(fs, open->host, size));
    nc_changes_settle(fs, true); /* It may be stopped halfway. */
    return finish_change(fs, node, nc_content_resize(fs, &node->content, size));
}

static int64_t read_file(nc_kernel *kernel, nc_file *file, nc_span out, int64_t offset) {
    int64_t problem = nc_fs_begin_on_descriptor(kernel->fs);
    return problem ? problem : nc_fs_end(kernel->fs, nc_open_file_read(kernel->fs, file, out, offset));
}

static int64_t write_file(nc_kernel *kernel, nc_file *file, nacre_str data, int64_t offset) {
    int64_t problem = nc_fs_begin_on_descriptor(kernel->fs);
    return problem ? problem : nc_fs_end(kernel->fs, nc_open_file_write(kernel->fs, file, data, offset));
}

static int64_t truncate_file(nc_kernel *kernel, nc_file *file, int64_t size) {
    int64_t problem = nc_fs_begin_on_descriptor(kernel->fs);
    return problem ? problem : nc_fs_end(kernel->fs, resize(kernel->fs, open_of(file), size));
}

static int64_t stat_any(nc_kernel *kernel, nc_file *file, nc_stat *out) {
    nc_fs *fs = kernel->fs;
    const open_file *open = open_of(file);
    int64_t problem = nc_fs_begin_on_descriptor(fs);
    if (problem) return problem;
    if ((problem = refresh(fs, open)) == 0) problem = nc_node_stat(out, fs, open->node);
    if (open->host && nc_writes_through(open->node)) out->links = open->node->stat.links; /* The host knows best. */
    return nc_fs_end(fs, problem);
}

static int64_t seek_file(nc_kernel *kernel, nc_file *file, int64_t offset, int whence) {
    open_file *open = open_of(file);
    nc_stat stat = {0};
    int64_t problem = whence == NC_SEEK_END ? stat_any(kernel, file, &stat) : 0, position;
    if (problem) return problem;
    if (__builtin_add_overflow(whence == NC_SEEK_CURRENT ? open->position : stat.size, offset, &position) ||
        position < 0)
        return -NC_EINVAL;
    return open->position = position;
}

static void close_any(nc_kernel *kernel, nc_file *file) {
    open_file *open = open_of(file);
    if (file->ops->readdir) nc_listing_reset(open->listing);
    nc_host_file_close(kernel->fs, open->host);
    nc_node_release(kernel->fs, open->node);
    nc_free(open->heap, open);
}

static int64_t fill_with_entries(nc_fs *fs, open_file *open, nc_span out) {
    size_t used = 0;
    nc_item item;
    int64_t found;
    while ((found = nc_listing_peek(&item, fs, open->listing, open->node)) > 0) {
        if (item.name.len + 2 > out.len - used) return used ? (int64_t)used : -NC_EINVAL;
        out.ptr[used] = (char)item.type;
        memcpy(out.ptr + used + 1, item.name.ptr, item.name.len + 1);
        used += item.name.len + 2;
        nc_listing_pass(open->listing, item.name);
    }
    return used ? (int64_t)used : found;
}

static int64_t read_directory(nc_kernel *kernel, nc_file *file, nc_span out) {
    if (!(file->flags & NC_O_READ)) return -NC_EBADF;
    int64_t problem = nc_fs_begin_on_descriptor(kernel->fs);
    return problem ? problem : nc_fs_end(kernel->fs, fill_with_entries(kernel->fs, open_of(file), out));
}

/* A directory can only be rewound. */
static int64_t seek_directory(nc_kernel *kernel, nc_file *file, int64_t offset, int whence) {
    (void)kernel;
    if (offset != 0) return -NC_EINVAL;
    if (whence == NC_SEEK_SET) nc_listing_reset(open_of(file)->listing);
    return 0;
}

static int64_t read_device(nc_kernel *kernel, nc_file *file, nc_span out, int64_t offset) {
    (void)offset;
    nc_device device = open_of(file)->node->device;
    if (device == NC_DEVICE_NULL) return 0;
    if (device == NC_DEVICE_RANDOM) return nc_kernel_random(kernel, out);
    memset(out.ptr, 0, out.len);
    return (int64_t)out.len;
}

static int64_t write_device(nc_kernel *kernel, nc_file *file, nacre_str data, int64_t offset) {
    (void)kernel, (void)offset;
    return open_of(file)->node->device == NC_DEVICE_FULL ? -NC_ENOSPC : (int64_t)data.len;
}

static int64_t seek_device(nc_kernel *kernel, nc_file *file, int64_t offset, int whence) {
    (void)kernel, (void)file, (void)offset, (void)whence;
    return 0;
}

static const nc_file_ops *ops_for(const nc_node *node) {
    static const nc_file_ops regular = {read_file, write_file,    .seek = seek_file,
                                        stat_any,  truncate_file, .close = close_any};
    static const nc_file_ops directory = {.seek = seek_directory, stat_any, .readdir = read_directory, close_any};
    static const nc_file_ops device = {read_device, write_device, .seek = seek_device, stat_any, .close = close_any};
    if (!node || node->stat.type == NC_TYPE_FILE) return &regular;
    return nc_is_directory(node) ? &directory : &device;
}

static bool is_own_pipe(const nc_node *node) { return node && node->stat.type == NC_TYPE_PIPE && !node->origin; }

static int64_t check_existing(const nc_fs *fs, const nc_place *place, uint32_t flags) {
    const nc_node *node = place->node;
    bool writes = flags & (NC_O_WRITE | NC_O_TRUNCATE);
    if ((flags & NC_O_CREATE) && (flags & NC_O_EXCLUSIVE)) return -NC_EEXIST;
    if (nc_is_directory(node) ? writes || (flags & NC_O_CREATE) : place->has_slash || (flags & NC_O_DIRECTORY))
        return nc_is_directory(node) ? -NC_EISDIR : -NC_ENOTDIR;
    if (node->device != NC_ORDINARY) return 0;
    if (node->stat.type == NC_TYPE_SYMLINK) return -NC_ELOOP;
    if (node->stat.type != NC_TYPE_FILE && !nc_is_directory(node) && !is_own_pipe(node))
        return -NC_EACCES; /* one of the host's */
    if (writes && nc_is_read_only(node)) return -NC_EROFS;
    return nc_permits(fs, node, (flags & NC_O_READ ? NC_MAY_READ : 0) | (writes ? NC_MAY_WRITE : 0)) ? 0 : -NC_EACCES;
}

static int64_t check_open(const nc_fs *fs, const nc_place *place, uint32_t flags) {
    if ((flags & NC_O_CREATE) && place->has_slash && (place->entry || !place->node)) return -NC_EISDIR;
    if (place->node) return check_existing(fs, place, flags);
    return flags & NC_O_CREATE ? nc_check_new_name(fs, place) : -NC_ENOENT;
}

static int64_t create(nc_fs *fs, open_file *open, nc_place *place, uint32_t mode) {
    int64_t problem = nc_change_note(fs, place->directory, nacre_cstr(place->name), false, true);
    if (problem) return problem;
    problem = nc_writes_through(place->directory) ? nc_host_file_create(&open->host, fs, place, open->file.flags, mode)
                                                  : nc_create_kept(fs, place, NC_TYPE_FILE, mode, NC_LIT(""));
    if (problem) return problem;
    open->node = nc_node_hold(place->node);
    open->node->is_noted = fs->meter != NULL;
    return 0;
}

static int64_t attach(nc_fs *fs, open_file *open, nc_node *node, uint32_t flags) {
    open->node = nc_node_hold(node);
    if (node->stat.type != NC_TYPE_FILE) return 0;
    bool truncates = flags & NC_O_TRUNCATE;
    int64_t problem = 0;
    if (node->origin && nc_writes_through(node))
        problem = nc_host_file_open(&open->host, fs, node, flags | (truncates ? NC_O_WRITE : 0));
    else if (node->origin && !truncates)
        problem = nc_host_file_open(&open->host, fs, node, NC_O_READ);
    return problem || !truncates ? problem : resize(fs, open, 0);
}

static int64_t duplicate(nc_file **out, const nc_fs *fs, const nc_node *node, uint32_t flags) {
    nc_file *file = nc_layout_descriptor(fs, node);
    if (!file) return -NC_ENOENT;
    if (flags & (NC_O_READ | NC_O_WRITE) & ~file->flags) return -NC_EACCES;
    file->references++;
    *out = file;
    return 0;
}

static open_file *new_open_file(nc_heap *heap, const nc_node *node, uint32_t flags) {
    const nc_file_ops *ops = ops_for(node);
    open_file *open = nc_alloc(heap, sizeof *open + (ops->readdir ? sizeof(nc_listing) : 0));
    if (!open) return NULL;
    open->file = (nc_file){.ops = ops, .references = 1, .flags = flags & STATUS_FLAGS};
    open->heap = heap;
    return open;
}

static int64_t give_unless(int64_t problem, nc_file **out, nc_fs *fs, open_file *open) {
    if (problem)
        close_any(fs->kernel, &open->file);
    else
        *out = &open->file;
    return problem;
}

int64_t nc_fs_open(nc_file **out, nc_fs *fs, nc_place *place, uint32_t flags, uint32_t mode) {
    int64_t problem = check_open(fs, place, flags);
    if (problem) return problem;
    if (place->node && place->node->device == NC_DEVICE_DESCRIPTOR) return duplicate(out, fs, place->node, flags);
    if (is_own_pipe(place->node)) return nc_pipe_open_named(out, fs->kernel, place->node, flags);
    open_file *open = new_open_file(nc_fs_scratch(fs), place->node, flags);
    if (!open) return -NC_ENOMEM;
    problem = place->node ? attach(fs, open, place->node, flags) : create(fs, open, place, mode);
    return give_unless(problem, out, fs, open);
}

int64_t nc_fs_reopen(nc_file **out, nc_fs *fs, nc_node *node, uint32_t flags, int64_t position) {
    bool is_file = node->stat.type == NC_TYPE_FILE, is_device = node->device != NC_ORDINARY;
    if (!is_file && !is_device && !nc_is_directory(node)) return -NC_EACCES;
    if (!is_device && (!is_file || nc_is_read_only(node))) flags &= NC_O_READ | NC_LOCKS;
    open_file *open = new_open_file(&fs->kernel->heap, node, flags);
    if (!open) return -NC_ENOMEM;
    open->node = nc_node_hold(node);
    open->position = position;
    uint32_t host_flags = nc_writes_through(node) ? flags & ~(uint32_t)NC_LOCKS : NC_O_READ;
    int64_t problem = is_file && node->origin ? nc_host_file_reserve(&open->host, fs, node, host_flags) : 0;
    return give_unless(problem, out, fs, open);
}

nc_node *nc_open_file_node(int64_t *position, nc_file *file) {
    *position = open_of(file)->position;
    return open_of(file)->node;
}
