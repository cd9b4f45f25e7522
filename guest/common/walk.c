#include "common/walk.h"

#include <errno.h>
#include <stdlib.h>

#include "posix/posix.h"

/* A folder that has been entered. Its entries are read at once, so no descriptor stays open however deep the tree. */
struct nc_walk_level {
    nc_buffer entries;
    const char *current;
    size_t path_len, name_at;
    struct stat status;
    bool has_status;
};

static size_t without_trailing_slashes(const char *path, size_t len) {
    while (len > 1 && path[len - 1] == '/') len--;
    return len;
}

static size_t last_name_start(const char *path, size_t len) {
    len = without_trailing_slashes(path, len);
    if (len == 1) return 0;
    while (len && path[len - 1] != '/') len--;
    return len;
}

char *nc_base_name(const char *path) {
    size_t len = without_trailing_slashes(path, strlen(path)), start = last_name_start(path, len);
    return nc_duplicate(path + start, len - start);
}

char *nc_dir_name(const char *path) {
    size_t start = last_name_start(path, strlen(path));
    if (!start) return nc_duplicate(*path == '/' ? "/" : ".", 1);
    return nc_duplicate(path, without_trailing_slashes(path, start));
}

char *nc_join_path(const char *folder, const char *name) {
    nc_buffer path = {0};
    nc_buffer_adds(&path, folder);
    if (path.len && path.ptr[path.len - 1] != '/') nc_buffer_addc(&path, '/');
    nc_buffer_adds(&path, name);
    return nc_buffer_string(&path);
}

bool nc_list_folder(nc_buffer *entries, const char *path) {
    int64_t fd = nc_posix_result(nc_sys(NC_SYS_OPEN, nc_text(path), NC_O_READ | NC_O_DIRECTORY)), count;
    if (fd < 0) return false;
    do {
        char *to = nc_buffer_reserve(entries, 1024);
        count = nc_posix_result(nc_sys(NC_SYS_READDIR, fd, nc_bytes(to, entries->capacity - entries->len)));
        if (count > 0) entries->len += (size_t)count;
    } while (count > 0);
    nc_sys(NC_SYS_CLOSE, fd);
    return count == 0;
}

static bool follows(const nc_walk *walk) {
    return walk->follow == NC_FOLLOW_ALL || (walk->follow == NC_FOLLOW_ROOT && walk->depth == 0);
}

const struct stat *nc_walk_stat(nc_walk *walk) {
    if (walk->has_status) return &walk->status;
    walk->has_status = follows(walk) && stat(walk->path, &walk->status) == 0;
    if (!walk->has_status && (!follows(walk) || errno == ENOENT))
        walk->has_status = lstat(walk->path, &walk->status) == 0;
    return walk->has_status ? &walk->status : NULL;
}

static int type_of(mode_t mode) {
    if (S_ISREG(mode)) return NC_TYPE_FILE;
    if (S_ISDIR(mode)) return NC_TYPE_DIRECTORY;
    if (S_ISLNK(mode)) return NC_TYPE_SYMLINK;
    return S_ISFIFO(mode) ? NC_TYPE_PIPE : NC_TYPE_DEVICE;
}

static bool is_own_ancestor(nc_walk *walk) {
    for (size_t i = 0; walk->has_status && i < walk->levels.count; i++) {
        const struct nc_walk_level *level = &walk->levels.items[i];
        if (level->status.st_ino != walk->status.st_ino || level->status.st_dev != walk->status.st_dev) continue;
        walk->loop_len = level->path_len;
        return true;
    }
    return false;
}

static void locate(nc_walk *walk, size_t name_at) {
    walk->path = nc_buffer_string(&walk->text);
    walk->name = walk->path + name_at;
    walk->depth = walk->levels.count;
}

/* `type` is 0 if it is not known. */
static nc_walk_event arrive(nc_walk *walk, size_t name_at, int type) {
    locate(walk, name_at);
    walk->has_status = walk->skip = false;
    walk->type = type;
    if (!type || (follows(walk) && (type == NC_TYPE_SYMLINK || type == NC_TYPE_DIRECTORY))) {
        if (!nc_walk_stat(walk)) return NC_WALK_MISSING;
        walk->type = type_of(walk->status.st_mode);
    }
    if (walk->type != NC_TYPE_DIRECTORY) return NC_WALK_FILE;
    return is_own_ancestor(walk) ? NC_WALK_LOOP : NC_WALK_ENTER;
}

static bool descend(nc_walk *walk) {
    struct nc_walk_level level = {.path_len = walk->text.len,
                                  .name_at = (size_t)(walk->name - walk->path),
                                  .status = walk->has_status ? walk->status : (struct stat){0},
                                  .has_status = walk->has_status};
    if (!nc_list_folder(&level.entries, walk->path)) {
        free(level.entries.ptr);
        return false;
    }
    NC_APPEND(walk->levels, level);
    return true;
}

static nc_walk_event advance(nc_walk *walk) {
    struct nc_walk_level *level = &walk->levels.items[walk->levels.count - 1];
    walk->text.len = level->path_len;
    if ((level->current = nc_next_entry(&level->entries, level->current))) {
        if (walk->text.ptr[walk->text.len - 1] != '/') nc_buffer_addc(&walk->text, '/');
        size_t name_at = walk->text.len;
        nc_buffer_adds(&walk->text, level->current);
        return arrive(walk, name_at, level->current[-1]);
    }
    free(level->entries.ptr);
    walk->levels.count--;
    locate(walk, level->name_at);
    walk->type = NC_TYPE_DIRECTORY;
    walk->status = level->status;
    walk->has_status = level->has_status;
    return NC_WALK_LEAVE;
}

bool nc_walk_next(nc_walk *walk) {
    if (!walk->path) {
        nc_buffer_adds(&walk->text, walk->root);
        walk->event = arrive(walk, last_name_start(walk->root, walk->text.len), 0);
    } else if (walk->event == NC_WALK_ENTER && !walk->skip && !descend(walk)) {
        walk->event = NC_WALK_UNREADABLE;
    } else if (walk->levels.count) {
        walk->event = advance(walk);
    } else {
        free(walk->text.ptr);
        free(walk->levels.items);
        *walk = (nc_walk){0};
        return false;
    }
    return true;
}
