/* Resolving names, telling files apart, and asking before harm is done. */
#include "files/files.h"

char *nc_link_target(const char *path) {
    size_t len;
    return nc_sys_fetch(&len, NC_SYS_READLINK, (int64_t[]){nc_text(path)}, 1);
}

bool nc_is_folder(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return false;
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode);
}

void nc_strip_slashes(char *path) {
    for (size_t len = strlen(path); len > 1 && path[len - 1] == '/'; len--) path[len - 1] = 0;
}

static void drop_last_name(nc_buffer *path) {
    while (path->len && path->ptr[--path->len] != '/') continue;
}

/* Whether `path`, which is no link, will do when `rest` follows it. */
static bool may_go_on(const char *path, const char *rest, nc_existence existence) {
    if (existence == NC_ANY_MAY_BE_MISSING || (*rest ? nc_is_folder(path) : access(path, F_OK) == 0)) return true;
    return existence == NC_LAST_MAY_BE_MISSING && errno == ENOENT && !rest[strspn(rest, "/")];
}

/* Whether `rest` goes on to a name, which will be checked in its turn, before it ends or climbs. */
static bool leads_to_a_name(const char *rest) {
    while (*(rest += strspn(rest, "/")) == '.' && strcspn(rest, "/") == 1) rest++;
    return *rest && !(nc_starts_with(rest, "..") && strcspn(rest, "/") == 2);
}

static bool resolve(nc_buffer *done, char **pending, nc_existence existence, bool follows_links) {
    int links = 0;
    for (const char *at = *pending; *(at += strspn(at, "/"));) {
        const char *name = at;
        size_t len = strcspn(at, "/");
        at += len;
        if (len <= 2 && strncmp(name, "..", len) == 0) {
            if (len == 2) drop_last_name(done);
            continue;
        }
        nc_buffer_addc(done, '/');
        nc_buffer_add(done, name, len);
        char *target = follows_links && links++ < NC_PATH_MAX ? nc_link_target(nc_buffer_string(done)) : NULL;
        if (!target) {
            bool is_unchecked = !follows_links && existence == NC_LAST_MAY_BE_MISSING && leads_to_a_name(at);
            if (!is_unchecked && !may_go_on(nc_buffer_string(done), at, existence)) return false;
            continue;
        }
        drop_last_name(done);
        if (*target == '/') done->len = 0;
        char *longer = nc_format("%s%s", target, at);
        free(target), free(*pending);
        at = *pending = longer;
    }
    return true;
}

char *nc_canonical_path(const char *path, nc_existence existence, bool follows_links) {
    errno = ENOENT;
    char *pending = !*path ? NULL : *path == '/' ? nc_duplicate("", 0) : getcwd(NULL, 0);
    if (!pending) return NULL;
    nc_buffer done = {0};
    if (!nc_equal(pending, "/")) nc_buffer_adds(&done, pending);
    free(pending);
    pending = nc_duplicate(path, strlen(path));
    bool is_resolved = resolve(&done, &pending, existence, follows_links);
    free(pending);
    if (!done.len) nc_buffer_addc(&done, '/');
    if (is_resolved) return nc_buffer_string(&done);
    free(done.ptr);
    return NULL;
}

char *nc_relative_path(const char *path, const char *from) {
    size_t shared = 0;
    for (size_t i = 0;; i++) {
        if ((!path[i] || path[i] == '/') && (!from[i] || from[i] == '/')) shared = i;
        if (!path[i] || path[i] != from[i]) break;
    }
    nc_buffer out = {0};
    for (from += shared; *from; from++)
        if (*from == '/' && from[1]) nc_buffer_adds(&out, out.len ? "/.." : "..");
    path += shared;
    if (path[0] && path[1]) nc_buffer_adds(&out, path + !out.len);
    if (!out.len) nc_buffer_addc(&out, '.');
    return nc_buffer_string(&out);
}

bool nc_read_yes(void) {
    char first = 0;
    for (char byte; read(0, &byte, 1) == 1 && byte != '\n';) first = first ? first : byte;
    return first == 'y' || first == 'Y';
}

bool nc_confirm(const char *format, ...) {
    nc_buffer question = {0};
    va_list args;
    va_start(args, format);
    nc_buffer_addv(&question, format, args);
    va_end(args);
    nc_eprintf("%s: %s? ", nc_program, nc_buffer_string(&question));
    free(question.ptr);
    return nc_read_yes();
}

struct nc_file_slot {
    ino_t inode;
    dev_t device;
    const char *value;
    bool is_used;
};

static struct nc_file_slot *find_slot(const nc_file_map *map, ino_t inode, dev_t device) {
    for (size_t at = (size_t)(inode * 0x9E3779B97F4A7C15 >> 32);; at++) {
        struct nc_file_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->is_used || (slot->inode == inode && slot->device == device)) return slot;
    }
}

const char **nc_file_map_at(nc_file_map *map, const struct stat *status) {
    if (map->count * 2 >= map->capacity) {
        nc_file_map old = *map;
        map->capacity = old.capacity ? old.capacity * 2 : 16;
        map->slots = nc_allocate(map->capacity, sizeof *map->slots);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].is_used) *find_slot(map, old.slots[i].inode, old.slots[i].device) = old.slots[i];
        free(old.slots);
    }
    struct nc_file_slot *slot = find_slot(map, status->st_ino, status->st_dev);
    if (!slot->is_used) *slot = (struct nc_file_slot){status->st_ino, status->st_dev, NULL, true}, map->count++;
    return &slot->value;
}
