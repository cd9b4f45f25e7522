/* The host's open files, of which a sandbox holds a bounded number, and what writing to them costs. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "kernel/fs/host.h"

enum { NAME_COST = 256, DIRECTORY_COST = 4096, BYTES_PER_STEP = 8, PLAIN_BITS = 0777 };

static int64_t charge(nc_fs *fs, int64_t bytes, int64_t count) {
    int64_t problem = nc_fs_charge(fs, bytes, count);
    if (problem) return problem;
    fs->used_on_host.bytes += bytes;
    fs->used_on_host.count += count;
    return 0;
}

static void refund(nc_fs *fs, int64_t bytes, int64_t count) {
    bytes = NC_MIN(bytes, fs->used_on_host.bytes);
    count = NC_MIN(count, fs->used_on_host.count);
    fs->used_on_host.bytes -= bytes;
    fs->used_on_host.count -= count;
    nc_fs_refund(fs, bytes, count);
}

static int64_t name_cost(uint32_t type) { return type == NC_TYPE_DIRECTORY ? DIRECTORY_COST : NAME_COST; }
int64_t nc_host_charge_name(nc_fs *fs, uint32_t type) { return charge(fs, name_cost(type), 1); }
void nc_host_refund_name(nc_fs *fs, uint32_t type) { refund(fs, name_cost(type), 1); }

/* A file without names takes up space until it is closed. */
static void refund_unless_open(nc_fs *fs, uint64_t inode, int64_t size) {
    for (size_t i = 0; fs->host_files && i < NC_HOST_FILES_MAX; i++)
        if (fs->host_files[i].mount && fs->host_files[i].inode == inode) return;
    refund(fs, size, 0);
}

void nc_host_refund_removed(nc_fs *fs, const nc_node *node) {
    nc_host_refund_name(fs, node->stat.type);
    if (node->stat.type == NC_TYPE_FILE && node->stat.links == 1)
        refund_unless_open(fs, node->stat.inode, node->stat.size);
}

static int64_t find_slot(nc_host_file **out, nc_fs *fs) {
    if (!fs->host_files) fs->host_files = nc_alloc(&fs->heap, NC_HOST_FILES_MAX * sizeof *fs->host_files);
    if (!fs->host_files) return -NC_ENOMEM;
    for (size_t i = 0; i < NC_HOST_FILES_MAX; i++) {
        *out = &fs->host_files[i];
        if (!(*out)->mount) return 0;
    }
    return -NC_EMFILE;
}

static int host_flags(uint32_t flags) {
    if (!(flags & NC_O_WRITE)) return O_RDONLY;
    return (flags & NC_O_READ ? O_RDWR : O_WRONLY) | (flags & NC_O_APPEND ? O_APPEND : 0);
}

int64_t nc_host_file_open(nc_host_file **out, nc_fs *fs, nc_node *node, uint32_t flags) {
    nc_host_file *slot;
    int64_t fd = find_slot(&slot, fs);
    if (fd == 0) fd = nc_host_open_regular(fs, node->origin, host_flags(flags));
    if (fd < 0) return fd;
    *slot = (nc_host_file){(int)fd, node->stat.inode, node->mount};
    *out = slot;
    return 0;
}

static int64_t create(nc_fs *fs, const nc_place *place, uint32_t flags, uint32_t mode) {
    int64_t directory = nc_host_directory(fs, place->directory->origin);
    int64_t problem = directory < 0 ? directory : nc_host_charge_name(fs, NC_TYPE_FILE);
    if (problem) return problem;
    int fd = openat((int)directory, place->name, host_flags(flags) | O_CREAT | O_EXCL | O_CLOEXEC, mode & PLAIN_BITS);
    if (fd >= 0) return fd;
    problem = nc_host_error();
    nc_host_refund_name(fs, NC_TYPE_FILE);
    return problem;
}

int64_t nc_host_file_create(nc_host_file **out, nc_fs *fs, nc_place *place, uint32_t flags, uint32_t mode) {
    nc_host_file *slot;
    int64_t problem = find_slot(&slot, fs);
    if (problem) return problem;
    nc_node *node = place->node = nc_node_new(fs, place->directory->mount, NC_TYPE_FILE, mode, NC_LIT(""));
    if (node) node->origin = nc_origin_new(fs, node->mount, place->directory->origin, place->name);
    nc_entry *entry = node && node->origin ? nc_entry_get(fs, place->directory, nacre_cstr(place->name)) : NULL;
    if (!entry) return -NC_ENOMEM;
    nc_entry_attach(entry, node);
    int64_t fd = create(fs, place, flags, mode);
    if (fd < 0) return fd;
    struct stat info;
    if (fstat((int)fd, &info) == 0) nc_host_describe(node, &info);
    *slot = (nc_host_file){(int)fd, node->stat.inode, node->mount};
    *out = slot;
    place->entry = entry;
    return 0;
}

void nc_host_file_close(nc_fs *fs, nc_host_file *file) {
    if (!file) return;
    struct stat info;
    bool was_removed = file->mount->mode == NACRE_MOUNT_RW && fstat(file->fd, &info) == 0 && info.st_nlink == 0;
    close(file->fd);
    file->mount = NULL;
    if (was_removed) refund_unless_open(fs, file->inode, info.st_size);
}

int64_t nc_host_file_refresh(nc_fs *fs, const nc_host_file *file, nc_node *node) {
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL)) return -NC_ECANCELED;
    struct stat info;
    if (fstat(file->fd, &info) != 0) return nc_host_error();
    nc_host_describe(node, &info);
    node->checked_in = fs->operation;
    return 0;
}

int64_t nc_host_file_read(nc_fs *fs, const nc_host_file *file, nc_span out, int64_t offset) {
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL)) return -NC_ECANCELED;
    ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, out.ptr, out.len, offset));
    return got < 0 ? nc_host_error() : got;
}

/* Linux clears the setuid and setgid bits of a file that is written, except for root. */
static int64_t prepare_growth(nc_fs *fs, const nc_host_file *file, const nc_node *node, int64_t end) {
    if ((node->stat.mode & (S_ISUID | S_ISGID)) && fchmod(file->fd, node->stat.mode & PLAIN_BITS) != 0)
        return nc_host_error();
    return charge(fs, NC_MAX(end - node->stat.size, 0), 0);
}

int64_t nc_host_file_write(nc_fs *fs, const nc_host_file *file, const nc_node *node, nacre_str data, int64_t offset) {
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL + data.len / BYTES_PER_STEP)) return -NC_ECANCELED;
    int64_t size = node->stat.size, end = offset + (int64_t)data.len;
    int64_t problem = prepare_growth(fs, file, node, end);
    if (problem) return problem;
    ssize_t written = TEMP_FAILURE_RETRY(pwrite(file->fd, data.ptr, data.len, offset));
    if (written < 0) problem = nc_host_error();
    refund(fs, NC_MAX(end, size) - (written > 0 ? NC_MAX(offset + written, size) : size), 0);
    return problem ? problem : written;
}

int64_t nc_host_file_resize(nc_fs *fs, const nc_host_file *file, const nc_node *node, int64_t size) {
    int64_t problem = prepare_growth(fs, file, node, size), growth = size - node->stat.size;
    if (problem) return problem;
    if (TEMP_FAILURE_RETRY(ftruncate(file->fd, size)) != 0) problem = nc_host_error();
    refund(fs, NC_MAX(problem ? growth : -growth, 0), 0);
    nc_meter_spend(fs->meter, NC_SLICE_STEPS);
    return problem;
}
