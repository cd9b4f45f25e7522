/* Reading and replacing whole files. A write that fails leaves everything as it was. */
#include <inttypes.h>
#include <stdio.h>

#include "kernel/fs/host.h"

enum { FILE_MODE = 0644, DIRECTORY_MODE = 0755, READ_SIZE = 1 << 16 };

static int64_t check_regular(const nc_node *node) {
    if (nc_is_directory(node)) return -NC_EISDIR;
    return node->stat.type == NC_TYPE_FILE ? 0 : -NC_EINVAL;
}

static int64_t read_to_end(nc_buf *out, nc_fs *fs, nc_file *file, size_t expected) {
    for (size_t size = expected + 1;; size = READ_SIZE) {
        size_t before = out->len;
        char *room = nc_buf_extend(out, size);
        if (!room) return out->status == NACRE_ELIMIT ? -NC_EFBIG : -NC_ENOMEM;
        int64_t got = nc_open_file_read(fs, file, (nc_span){room, size}, -1);
        nc_buf_truncate(out, before + (size_t)NC_MAX(got, 0));
        if (got <= 0 || (out->len == expected && (size_t)got < size)) return NC_MIN(got, 0);
    }
}

int64_t nc_fs_read_whole(nc_buf *out, nc_fs *fs, nacre_str path) {
    nc_place place;
    nc_file *file = NULL;
    nc_stat stat;
    int64_t problem = nc_walk_to_node(&place, fs, path, NC_FOLLOW);
    if (!problem) problem = check_regular(place.node);
    if (!problem) problem = nc_node_stat(&stat, fs, place.node);
    /* A script can make a file of any size out of holes, for nothing. */
    if (!problem && !place.node->origin && !place.node->content.is_free &&
        stat.size > NC_MAX(fs->most_bytes, nc_scale_capped(fs->kernel->limits[NC_LIMIT_FILES_MB], 1 << 20)))
        problem = -NC_EFBIG;
    if (!problem) problem = nc_fs_open(&file, fs, &place, NC_O_READ, 0);
    if (!problem) problem = read_to_end(out, fs, file, (size_t)stat.size);
    if (file) nc_file_release(fs->kernel, file);
    nc_place_release(fs, &place);
    return problem;
}

/* The old bytes do not count against the new, though they stay until those are all stored. */
static int64_t replace_kept(nc_fs *fs, nc_node *node, nacre_str data) {
    nc_content fresh = {0};
    int64_t credit = (int64_t)node->content.charge;
    int64_t problem = nc_change_note_write(fs, node);
    fs->used.bytes -= credit;
    if (!problem) problem = nc_content_write_all(fs, &fresh, data, 0);
    if (!problem) problem = nc_node_keep(fs, node);
    fs->used.bytes += credit;
    nc_content_discard(fs, problem ? &fresh : &node->content);
    if (problem) return problem;
    node->content = fresh;
    nc_origin_release(fs, node->origin);
    node->origin = NULL;
    node->is_noted = false;
    nc_node_touch(fs, node);
    return 0;
}

static int64_t create_with(nc_fs *fs, nc_place *place, nacre_str data, uint32_t mode) {
    nc_file *file;
    int64_t result = nc_fs_open(&file, fs, place, NC_O_WRITE | NC_O_CREATE | NC_O_EXCLUSIVE, mode);
    if (result) return result;
    while (data.len && (result = nc_open_file_write(fs, file, data, -1)) > 0) data = nc_str_from(data, (size_t)result);
    nc_stat ignored;
    nc_file_release(fs->kernel, file);
    place->node->checked_in = 0;
    nc_node_stat(&ignored, fs, place->node); /* so that its removal refunds its size */
    if (data.len == 0) return 0;
    nc_fs_unlink(fs, place);
    return result ? result : -NC_EIO;
}

static int64_t replace_on_host(nc_fs *fs, nc_place *place, nacre_str data) {
    nc_place temporary = {.directory = nc_node_hold(place->directory)};
    (void)snprintf(temporary.name, sizeof temporary.name, ".nacre-%" PRIx64, (uint64_t)nc_now());
    uint32_t mode = place->node->stat.mode;
    int64_t problem = create_with(fs, &temporary, data, mode);
    if (!problem) {
        problem = nc_fs_chmod(fs, temporary.node, mode); /* The host's umask has had its say. */
        if (!problem) problem = nc_fs_rename(fs, &temporary, place);
        if (problem) nc_fs_unlink(fs, &temporary);
    }
    nc_place_release(fs, &temporary);
    return problem;
}

int64_t nc_fs_write_place(nc_fs *fs, nc_place *place, nacre_str data) {
    if (place->has_slash) return -NC_EISDIR;
    if (!place->node) return create_with(fs, place, data, FILE_MODE);
    int64_t problem = check_regular(place->node);
    if (problem) return problem;
    if (nc_is_read_only(place->node)) return -NC_EROFS;
    return nc_writes_through(place->node) ? replace_on_host(fs, place, data) : replace_kept(fs, place->node, data);
}

/* Sets `made[n]` for each directory that it makes, where n is the length of its path. */
static int64_t make_parents(bool made[NC_PATH_MAX], nc_fs *fs, nacre_str path) {
    int64_t problem = 0;
    for (size_t length = 1; length < path.len && !problem; length++) {
        if (path.ptr[length] != '/') continue;
        nc_place place;
        problem = nc_walk(&place, fs, (nacre_str){path.ptr, length}, NC_FOLLOW_NEVER);
        if (!problem && !place.node) made[length] = (problem = nc_fs_mkdir(fs, &place, DIRECTORY_MODE)) == 0;
        nc_place_release(fs, &place);
    }
    return problem;
}

static void remove_parents(const bool made[NC_PATH_MAX], nc_fs *fs, nacre_str path) {
    for (size_t length = path.len; length-- > 0;) {
        if (!made[length]) continue;
        nc_place place;
        if (nc_walk(&place, fs, (nacre_str){path.ptr, length}, NC_FOLLOW_NEVER) == 0) nc_fs_rmdir(fs, &place);
        nc_place_release(fs, &place);
    }
}

static int64_t write_path(nc_fs *fs, nacre_str path, nacre_str data) {
    nc_place place;
    int64_t problem = nc_walk(&place, fs, path, NC_FOLLOW);
    if (!problem) problem = nc_fs_write_place(fs, &place, data);
    nc_place_release(fs, &place);
    return problem;
}

/* A run that is under way may see the change, so its journal gets it, and all that the host answers. */
static nc_buf *record_change(nc_fs *fs, nc_journal_entry entry, nacre_str path) {
    fs->is_unrecorded = false;
    nc_buf *record = nc_journal_add(nc_fs_door(fs), entry);
    if (record) nc_put_text(record, path);
    return record;
}

int64_t nc_fs_remove_path(nc_fs *fs, nacre_str path) {
    record_change(fs, NC_JOURNAL_REMOVE, path);
    nc_place place;
    int64_t problem = nc_walk_to_node(&place, fs, path, NC_FOLLOW_NEVER);
    if (!problem) problem = nc_is_directory(place.node) ? nc_fs_rmdir(fs, &place) : nc_fs_unlink(fs, &place);
    nc_place_release(fs, &place);
    return problem;
}

int64_t nc_fs_write_whole(nc_fs *fs, nacre_str path, nacre_str data) {
    nc_buf *record = record_change(fs, NC_JOURNAL_WRITE, path);
    if (record) nc_put_text(record, data);
    int64_t problem = write_path(fs, path, data);
    if (problem != -NC_ENOENT) return problem;
    bool made[NC_PATH_MAX] = {0};
    if ((problem = make_parents(made, fs, path)) == 0) problem = write_path(fs, path, data);
    if (problem) remove_parents(made, fs, path);
    return problem;
}
