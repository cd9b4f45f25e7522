/* From a path to a place. Every link, the host's too, is resolved here, among the sandbox's own names. */
#include "kernel/fs/fs.h"

enum { MOST_LINKS = 40 };

typedef struct {
    nacre_str rest[MOST_LINKS + 1]; /* of the path, and of each link that is being followed */
    size_t depth;
    nc_node *links[MOST_LINKS]; /* held, because `rest` points into them */
    size_t link_count;
} trail;

static void skip_slashes(nacre_str *text) {
    while (text->len && text->ptr[0] == '/') *text = nc_str_from(*text, 1);
}

static void move_to(nc_fs *fs, nc_place *place, nc_node *directory) {
    nc_node_hold(directory);
    nc_place_release(fs, place);
    place->directory = directory;
}

static void push(nc_fs *fs, nc_place *place, trail *way, nacre_str path) {
    move_to(fs, place, path.ptr[0] == '/' ? fs->root : place->directory);
    skip_slashes(&path);
    way->rest[way->depth++] = path;
}

/* The name is empty for a path that is all slashes. After the last name, the trail's depth is zero. */
static int64_t take_name(nc_place *place, trail *way) {
    nacre_str *rest = &way->rest[way->depth - 1];
    size_t length = 0;
    while (length < rest->len && rest->ptr[length] != '/') length++;
    if (length > NC_NAME_MAX) return -NC_ENAMETOOLONG;
    memcpy(place->name, rest->ptr, length);
    place->name[length] = 0;
    bool has_slash = length < rest->len;
    *rest = nc_str_from(*rest, length);
    skip_slashes(rest);
    if (rest->len == 0) way->depth--;
    if (way->depth == 0) place->has_slash |= has_slash;
    return 0;
}

static int64_t look_up(nc_fs *fs, nc_place *place) {
    nc_node *directory = place->directory;
    if (*place->name && !nc_permits(fs, directory, NC_MAY_SEARCH)) return -NC_EACCES;
    bool goes_up = strcmp(place->name, "..") == 0;
    if (goes_up || !*place->name || strcmp(place->name, ".") == 0) {
        if (!nc_meter_spend(fs->meter, 4)) return -NC_ECANCELED;
        place->node = nc_node_hold(goes_up && directory != fs->root ? nc_parent_of(directory) : directory);
        return place->node ? 0 : -NC_ENOENT;
    }
    int64_t problem = nc_entry_find(&place->entry, fs, directory, place->name);
    if (place->entry) place->node = place->entry->node;
    return problem;
}

static bool follows_last(nc_follow follow, bool has_slash) {
    return follow == NC_FOLLOW || follow == (has_slash ? NC_FOLLOW_BEFORE_SLASH : NC_FOLLOW_UNLESS_SLASH);
}

static int64_t follow_trail(nc_fs *fs, nc_place *place, trail *way, nc_follow follow) {
    for (;;) {
        int64_t problem = take_name(place, way);
        if (!problem) problem = look_up(fs, place);
        if (problem) return problem;
        nc_node *node = place->node;
        bool is_last = way->depth == 0;
        if (node && node->stat.type == NC_TYPE_SYMLINK && (!is_last || follows_last(follow, place->has_slash))) {
            if (way->link_count == MOST_LINKS || fs->follows_no_link) return -NC_ELOOP;
            if (!nc_meter_spend(fs->meter, (size_t)node->stat.size)) return -NC_ECANCELED;
            way->links[way->link_count++] = nc_node_hold(node);
            push(fs, place, way, nc_link_target(node));
            continue;
        }
        if (is_last) return 0;
        if (!node) return -NC_ENOENT;
        if (!nc_is_directory(node)) return -NC_ENOTDIR;
        move_to(fs, place, node);
    }
}

int64_t nc_walk(nc_place *out, nc_fs *fs, nacre_str path, nc_follow follow) {
    out->directory = nc_node_hold(fs->process && fs->process->folder ? fs->process->folder : fs->workspace);
    out->node = NULL;
    out->entry = NULL;
    out->has_slash = false;
    if (path.len == 0) return -NC_ENOENT;
    if (!nc_meter_spend(fs->meter, path.len / 2)) return -NC_ECANCELED;
    trail way;
    way.depth = way.link_count = 0;
    push(fs, out, &way, path);
    int64_t problem = follow_trail(fs, out, &way, follow);
    while (way.link_count) nc_node_release(fs, way.links[--way.link_count]);
    return problem;
}

int64_t nc_walk_to_node(nc_place *out, nc_fs *fs, nacre_str path, nc_follow follow) {
    int64_t problem = nc_walk(out, fs, path, follow);
    if (problem) return problem;
    if (!out->node) return -NC_ENOENT;
    return out->has_slash && !nc_is_directory(out->node) ? -NC_ENOTDIR : 0;
}

void nc_place_release(nc_fs *fs, nc_place *place) {
    nc_node_release(fs, place->node);
    nc_node_release(fs, place->directory);
    place->directory = place->node = NULL;
    place->entry = NULL;
}
