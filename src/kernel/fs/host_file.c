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

int64_t nc_host_file_reserve(nc_host_file **out, nc_fs *fs, nc_node *node, uint32_t flags) {
    nc_host_file *slot;
    int64_t problem = find_slot(&slot, fs);
    if (problem) return problem;
    *slot = (nc_host_file){-1, host_flags(flags), node, node->stat.inode, node->mount};
    *out = slot;
    return 0;
}

/* Once it has lost its name, another file may have that. */
static int64_t ensure_open(nc_fs *fs, nc_host_file *file) {
    if (file->fd >= 0) return 0;
    int64_t fd = file->node->names ? nc_host_open_regular(fs, file->node->origin, file->flags) : -NC_EIO;
    if (fd >= 0) file->fd = (int)fd;
    return NC_MIN(fd, 0);
}

static int64_t give_unless(int64_t problem, nc_host_file **out, nc_host_file *file) {
    if (problem)
        file->mount = NULL;
    else
        *out = file;
    return problem;
}

int64_t nc_host_file_open(nc_host_file **out, nc_fs *fs, nc_node *node, uint32_t flags) {
    nc_host_file *file;
    int64_t problem = nc_host_file_reserve(&file, fs, node, flags);
    return problem ? problem : give_unless(NC_ON_HOST(fs, ensure_open(fs, file)), out, file);
}

static int64_t examine(nc_stat *out, const nc_host_file *file) {
    struct stat info;
    if (file->fd < 0 || fstat(file->fd, &info) != 0) return -NC_EIO;
    *out = nc_host_facts(file->mount, &info);
    return 0;
}

static int64_t create_on_host(nc_fs *fs, nc_host_file *file, const nc_place *place, uint32_t mode) {
    int64_t directory = nc_host_directory(fs, place->directory->origin);
    if (directory < 0) return directory;
    file->fd = openat((int)directory, place->name, file->flags | O_CREAT | O_EXCL | O_CLOEXEC, mode & PLAIN_BITS);
    return file->fd < 0 ? nc_host_error() : 0;
}

static int64_t create(nc_fs *fs, nc_host_file *file, const nc_place *place, uint32_t mode) {
    int64_t problem = nc_host_charge_name(fs, NC_TYPE_FILE);
    if (problem) return problem;
    nc_stat facts = {0};
    if ((problem = NC_ON_HOST(fs, create_on_host(fs, file, place, mode))) != 0)
        nc_host_refund_name(fs, NC_TYPE_FILE);
    else if (NC_HOST_FACTS(fs, &facts, examine(&facts, file)) == 0)
        nc_host_describe(file->node, &facts);
    file->inode = file->node->stat.inode;
    return problem;
}

int64_t nc_host_file_create(nc_host_file **out, nc_fs *fs, nc_place *place, uint32_t flags, uint32_t mode) {
    nc_node *node = place->node = nc_node_new(fs, place->directory->mount, NC_TYPE_FILE, mode, NC_LIT(""));
    if (node) node->origin = nc_origin_new(fs, node->mount, place->directory->origin, place->name);
    nc_entry *entry = node && node->origin ? nc_entry_get(fs, place->directory, nacre_cstr(place->name)) : NULL;
    if (!entry) return -NC_ENOMEM;
    nc_entry_attach(entry, node);
    nc_host_file *file;
    int64_t problem = nc_host_file_reserve(&file, fs, node, flags);
    if (!problem) problem = give_unless(create(fs, file, place, mode), out, file);
    if (!problem) place->entry = entry;
    return problem;
}

/* Returns 0 for a file that still has a name. */
static int64_t size_if_removed(const nc_host_file *file) {
    nc_stat facts = {0};
    return examine(&facts, file) == 0 && facts.links == 0 ? facts.size : 0;
}

void nc_host_file_close(nc_fs *fs, nc_host_file *file) {
    if (!file) return;
    int64_t freed = file->mount->mode == NACRE_MOUNT_RW ? NC_HOST_SIZE(fs, INT64_MAX, size_if_removed(file)) : 0;
    if (file->fd >= 0) close(file->fd);
    file->mount = NULL;
    if (freed > 0) refund_unless_open(fs, file->inode, freed);
}

static int64_t open_and_examine(nc_stat *out, nc_fs *fs, nc_host_file *file) {
    int64_t problem = ensure_open(fs, file);
    return problem ? problem : examine(out, file);
}

int64_t nc_host_file_refresh(nc_fs *fs, nc_host_file *file) {
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL)) return -NC_ECANCELED;
    nc_stat facts = {0};
    int64_t problem = NC_HOST_FACTS(fs, &facts, open_and_examine(&facts, fs, file));
    if (problem) return problem;
    nc_host_describe(file->node, &facts);
    file->node->checked_in = fs->operation;
    return 0;
}

static int64_t or_error(ssize_t result) { return result < 0 ? nc_host_error() : result; }

static int64_t open_and_read(nc_fs *fs, nc_host_file *file, nc_span out, int64_t offset) {
    int64_t problem = ensure_open(fs, file);
    return problem ? problem : or_error(TEMP_FAILURE_RETRY(pread(file->fd, out.ptr, out.len, offset)));
}

int64_t nc_host_file_read(nc_fs *fs, nc_host_file *file, nc_span out, int64_t offset) {
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL)) return -NC_ECANCELED;
    int64_t got = NC_HOST_SIZE(fs, out.len, open_and_read(fs, file, out, offset));
    if (got > 0) nc_door_bytes(nc_fs_door(fs), out.ptr, (size_t)got);
    return got;
}

/* Linux clears the setuid and setgid bits of a file that is written, except for root. */
static int64_t prepare_growth(nc_fs *fs, const nc_host_file *file, int64_t end) {
    const nc_stat *stat = &file->node->stat;
    int64_t problem = 0;
    if (stat->mode & (S_ISUID | S_ISGID)) problem = NC_ON_HOST(fs, or_error(fchmod(file->fd, stat->mode & PLAIN_BITS)));
    return problem ? problem : charge(fs, NC_MAX(end - stat->size, 0), 0);
}

int64_t nc_host_file_write(nc_fs *fs, nc_host_file *file, nacre_str data, int64_t offset) {
    if (!nc_meter_spend(fs->meter, NC_STEPS_PER_HOST_CALL + data.len / BYTES_PER_STEP)) return -NC_ECANCELED;
    int64_t size = file->node->stat.size, end = offset + (int64_t)data.len;
    int64_t problem = prepare_growth(fs, file, end);
    if (problem) return problem;
    int64_t written =
        NC_HOST_SIZE(fs, data.len, or_error(TEMP_FAILURE_RETRY(pwrite(file->fd, data.ptr, data.len, offset))));
    refund(fs, NC_MAX(end, size) - (written > 0 ? NC_MAX(offset + written, size) : size), 0);
    return written;
}

int64_t nc_host_file_resize(nc_fs *fs, nc_host_file *file, int64_t size) {
    int64_t problem = prepare_growth(fs, file, size), growth = size - file->node->stat.size;
    if (problem) return problem;
    problem = NC_ON_HOST(fs, or_error(TEMP_FAILURE_RETRY(ftruncate(file->fd, size))));
    refund(fs, NC_MAX(problem ? growth : -growth, 0), 0);
    nc_meter_spend(fs->meter, NC_SLICE_STEPS);
    return problem;
}
