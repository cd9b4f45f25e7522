/* The file system's life, the frame around each operation, and the quotas. */
#include "kernel/fs/host.h"

enum { OVERDRAFT = 1 << 16 };

nc_fs *nc_fs_new(nc_kernel *kernel, int64_t now) {
    nc_fs *fs = nc_alloc(NULL, sizeof *fs);
    if (!fs) return NULL;
    fs->kernel = kernel;
    fs->heap = nc_heap_make(SIZE_MAX);
    fs->system = (nc_mount){.mode = NACRE_MOUNT_RO, .device = 1};
    fs->memory = (nc_mount){.mode = NACRE_MOUNT_OVERLAY, .device = 2};
    fs->sealed = (nc_mount){.mode = NACRE_MOUNT_OVERLAY, .device = 2, .is_sealed = true};
    if (nc_layout_build(fs, now) == 0) return fs;
    nc_fs_free(fs);
    return NULL;
}

void nc_fs_free(nc_fs *fs) {
    if (!fs) return;
    fs->meter = NULL;
    if (fs->root) nc_node_empty(fs, fs->root);
    nc_node_release(fs, fs->root);
    nc_content_collect(fs);
    nc_changes_dispose(fs);
    nc_host_dispose(fs);
    nc_free(NULL, fs);
}

/* Garbage goes first: its quota has been given back, and is about to be used again. */
static int64_t begin(nc_fs *fs, nc_process *process, nc_meter *meter) {
    fs->operation++;
    fs->process = process;
    fs->meter = meter;
    fs->is_unrecorded = !meter;
    fs->refused_by = NC_LIMIT_COUNT;
    *fs->source_failure.message = 0;
    return nc_content_collect(fs) && nc_changes_sweep(fs) ? 0 : -NC_ECANCELED;
}

int64_t nc_fs_begin(nc_fs **out, nc_kernel *kernel, nc_process *process) {
    if (!kernel->fs) kernel->fs = nc_fs_new(kernel, nc_clock_ns(CLOCK_REALTIME));
    *out = kernel->fs;
    return *out ? begin(*out, process, process ? &kernel->run.budget.meter : NULL) : -NC_ENOMEM;
}

int64_t nc_fs_begin_on_descriptor(nc_fs *fs) { return begin(fs, NULL, &fs->kernel->run.budget.meter); }

int64_t nc_fs_end(nc_fs *fs, int64_t result) {
    nc_changes_settle(fs, result >= 0);
    nc_host_let_go(fs);
    nc_content_collect(fs);
    fs->is_unrecorded = fs->acts_for_script = false;
    return result;
}

int64_t nc_fs_now(const nc_fs *fs) { return nc_door_clock(nc_fs_door(fs), NC_CLOCK_REAL, nc_clock_ns(CLOCK_REALTIME)); }

static int64_t refuse(nc_fs *fs, nc_limit limit) {
    fs->refused_by = limit;
    if (fs->meter) {
        fs->kernel->run.hit_quota = true;
        fs->kernel->run.quota = limit;
    }
    return -NC_ENOSPC;
}

static int64_t byte_limit(const nc_fs *fs) { return nc_scale_capped(fs->kernel->limits[NC_LIMIT_FILES_MB], 1 << 20); }

int64_t nc_fs_charge(nc_fs *fs, int64_t bytes, int64_t count) {
    if (count && count > fs->kernel->limits[NC_LIMIT_FILE_COUNT] - fs->used.count)
        return refuse(fs, NC_LIMIT_FILE_COUNT);
    if (bytes && bytes > byte_limit(fs) - fs->used.bytes) return refuse(fs, NC_LIMIT_FILES_MB);
    fs->used.bytes += bytes;
    fs->used.count += count;
    if (bytes) fs->most_bytes = NC_MAX(fs->most_bytes, fs->used.bytes);
    return 0;
}

/* The limit may have been lowered to less than is stored. */
int64_t nc_fs_overdraw(nc_fs *fs, int64_t bytes) {
    if (bytes > nc_add_capped(NC_MAX(byte_limit(fs), fs->most_bytes), OVERDRAFT) - fs->used.bytes)
        return refuse(fs, NC_LIMIT_FILES_MB);
    fs->used.bytes += bytes;
    return 0;
}

void nc_fs_refund(nc_fs *fs, int64_t bytes, int64_t count) {
    fs->used.bytes -= bytes;
    fs->used.count -= count;
}
