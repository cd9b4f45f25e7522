/* Builds a file system from a description that anyone may have written. It can only give a tree that the kernel's own
 * operations could keep sound, and reach only the donor's folders, with no more access than the donor has. */
#include "kernel/fs/host.h"
#include "kernel/fs/image.h"

enum { NAME_FLAGS = 31, FIRST_HOST_DEVICE = 3, OPEN_FLAGS = NC_O_READ | NC_O_WRITE | NC_O_APPEND | NC_LOCKS };
/* Keeps a forged amount far from overflow. */
#define MOST_USED (INT64_MAX / 4)

static bool got(nc_image_reader *image, bool has_memory) {
    image->lacks_memory |= !has_memory;
    return nc_wire_expect(&image->in, has_memory);
}

static void take_mounts(nc_image_reader *image, const nc_fs *donor) {
    nc_wire *in = &image->in;
    size_t count = nc_take_number(in, NC_MIN(in->rest.len, UINT16_MAX));
    image->mounts = (nc_mount **)nc_alloc(NULL, count * sizeof *image->mounts);
    if (!got(image, image->mounts != NULL)) return;
    nc_mount **link = &image->fs->mounts;
    for (size_t i = count; i-- > 0; link = &(*link)->next) {
        nacre_str path = nc_take_text(in);
        nc_mount saved = {.mode = (nacre_mount_mode)nc_take_number(in, NACRE_MOUNT_RW)};
        saved.is_sealed = nc_take_flag(in);
        saved.hidden_depth = nc_take_number(in, NC_PATH_MAX);
        saved.device = (uint32_t)(FIRST_HOST_DEVICE + i);
        if (!nc_wire_expect(in, path.len < NC_PATH_MAX && !nc_str_has(path, 0))) return;
        *link = image->mounts[i] = nc_mount_restore(image->fs, saved, path, donor);
        if (!got(image, *link != NULL)) return;
    }
    image->mount_count = count;
}

static nc_mount *take_mount(nc_image_reader *image) {
    nc_fs *fs = image->fs;
    size_t device = nc_take_number(&image->in, FIRST_HOST_DEVICE + image->mount_count - 1);
    if (device >= FIRST_HOST_DEVICE) return image->mounts[device - FIRST_HOST_DEVICE];
    if (device == NC_SEALED_MEMORY) return &fs->sealed;
    return device == fs->system.device ? &fs->system : &fs->memory;
}

/* Takes over the caller's hold on the node, which may be NULL for want of memory. */
static bool remember(nc_image_reader *image, nc_node *node) {
    bool has_room = node && nc_reserve(NULL, (void *)&image->nodes, &image->node_capacity, image->node_count + 1,
                                       sizeof *image->nodes);
    if (has_room)
        image->nodes[image->node_count++] = node;
    else
        nc_node_release(image->fs, node);
    return got(image, has_room);
}

/* Gives a node with no name, origin or content. */
static nc_node *take_new_node(nc_image_reader *image, nc_node *of_layout) {
    nc_wire *in = &image->in;
    nc_mount *mount = take_mount(image);
    bool is_charged = nc_take_flag(in);
    nc_stat stat = nc_take_stat(in);
    nacre_str target = NC_LIT("");
    if (stat.type == NC_TYPE_SYMLINK) {
        target = nc_take_text(in);
        stat.size = (int64_t)target.len;
        nc_wire_expect(in, nc_is_link_target(target));
    }
    if (!nc_wire_expect(in, !of_layout || stat.type == NC_TYPE_DIRECTORY)) return NULL;
    nc_node *node = of_layout ? nc_node_hold(of_layout) : nc_node_new(image->fs, mount, stat.type, 0, target);
    if (!remember(image, node)) return NULL;
    node->stat = stat;
    node->mount = mount;
    node->mark = image->fs->last_mark = 1;
    node->charge = is_charged && !of_layout ? nc_node_cost(node) : 0;
    image->fs->used.bytes += (int64_t)node->charge;
    return node;
}

static void take_content(nc_image_reader *image, nc_node *node) {
    const nc_snapshot *snapshot = image->snapshot;
    if (node->stat.type != NC_TYPE_FILE || node->origin) return;
    if (nc_wire_expect(&image->in, image->contents_taken < snapshot->count) &&
        got(image, nc_content_share(&node->content, &snapshot->contents[image->contents_taken++])))
        image->fs->used.bytes += (int64_t)node->content.charge;
}

static void descend_origin(nc_image_reader *image, nc_node *node, nc_origin *parent, nacre_str name) {
    char text[NC_NAME_MAX + 1] = {0};
    if (!nc_wire_expect(&image->in, nc_is_name(name))) return;
    nc_origin *origin = nc_origin_new(image->fs, node->mount, parent, memcpy(text, name.ptr, name.len));
    nc_origin_release(image->fs, node->origin);
    node->origin = origin;
    got(image, origin != NULL);
}

static uint64_t take_origin(nc_image_reader *image, nc_node *node, const nc_node *directory, nacre_str name) {
    nc_wire *in = &image->in;
    uint64_t kind = nc_take_number(in, NC_ORIGIN_BY_PATH);
    if (kind == NC_ORIGIN_NONE || !nc_wire_expect(in, node->mount->device >= FIRST_HOST_DEVICE)) return NC_ORIGIN_NONE;
    if (kind == NC_ORIGIN_BY_PATH) {
        nacre_str rest = nc_take_text(in);
        got(image, (node->origin = nc_origin_new(image->fs, node->mount, NULL, ".")) != NULL);
        while (!in->is_bad && rest.len && nc_str_split(&name, &rest, '/'))
            descend_origin(image, node, node->origin, name);
    } else if (nc_wire_expect(in, directory->origin && directory->mount == node->mount)) {
        descend_origin(image, node, directory->origin, name);
    }
    if (node->origin && nc_is_directory(node)) node->source = &nc_host_source;
    return kind;
}

static bool is_sound(const nc_fs *fs, const nc_node *node, const nc_node *directory, uint64_t flags, uint64_t origin) {
    if (node->entries) return node->mount == &fs->system && (flags & NC_NAME_FIXED); /* /usr and /dev */
    if (nc_writes_through(node) && !node->origin) return false;
    if (flags & NC_NAME_FIXED) return nc_is_directory(node) && (directory == fs->root || directory->names->is_fixed);
    if (node->mount != directory->mount || node->mount == &fs->system) return false;
    if (!(flags & NC_NAME_KEPT)) return origin == NC_ORIGIN_IN_PLACE;
    return !nc_writes_through(node) && (node->origin || node->stat.type <= NC_TYPE_PIPE);
}

static nc_node *take_named_node(nc_image_reader *image, nc_node *directory, nacre_str name, uint64_t flags,
                                nc_node *of_layout) {
    nc_node *node = take_new_node(image, of_layout);
    if (!node) return NULL;
    uint64_t origin = take_origin(image, node, directory, name);
    if (!nc_wire_expect(&image->in, is_sound(image->fs, node, directory, flags, origin))) return NULL;
    take_content(image, node);
    node->is_kept = flags & NC_NAME_KEPT;
    if (node->is_kept && !nc_is_directory(node)) node->stat.links = 1;
    return node;
}

static nc_node *take_hard_link(nc_image_reader *image, const nc_node *directory, size_t number) {
    nc_node *node = image->nodes[number];
    bool may_link = node->is_kept && !nc_is_directory(node) && node->mount == directory->mount;
    if (!nc_wire_expect(&image->in, may_link && node->stat.links < NC_LINKS_MAX)) return NULL;
    node->stat.links++;
    return node;
}

static void add_entry(nc_image_reader *image, nc_node *directory, nacre_str name, uint64_t flags, nc_node *node) {
    nc_fs *fs = image->fs;
    nc_entry *entry = nc_entry_get(fs, directory, name);
    if (!got(image, entry != NULL)) return;
    entry->is_kept = flags & NC_NAME_KEPT;
    entry->is_counted = flags & NC_NAME_COUNTED;
    entry->covers = flags & NC_NAME_COVERS;
    entry->is_fixed = flags & NC_NAME_FIXED;
    entry->charge = flags & NC_NAME_CHARGED ? nc_entry_cost(name) : 0;
    fs->used.bytes += (int64_t)entry->charge;
    fs->used.count += entry->is_counted;
    if (node) nc_entry_attach(entry, node);
    /* The root's attributes alone are not stored. */
    if (node && directory == fs->root) directory->stat.links += nc_is_directory(node);
}

/* Returns the node that it names, or NULL. */
static nc_node *take_entry(nc_image_reader *image, nc_node *directory, nacre_str name) {
    nc_wire *in = &image->in;
    uint64_t flags = nc_take_number(in, NAME_FLAGS), kind = nc_take_number(in, NC_NODE_FIRST + image->node_count - 1);
    bool is_kept = flags & NC_NAME_KEPT, is_fixed = flags & NC_NAME_FIXED;
    nc_wire_expect(in, is_kept ? directory->is_kept : (flags & ~(uint64_t)NC_NAME_COVERS) == 0);
    nc_wire_expect(in, kind == NC_NODE_NEW || (is_kept && !is_fixed && !nc_writes_through(directory)));
    if (!nc_wire_expect(in, nc_is_name(name) && kind != NC_NODE_BY_PATH)) return NULL;
    nc_branch *last = nc_tree_last(directory->entries); /* Names come in order, so a search is seldom needed. */
    nc_branch *present = last && nc_str_cmp(name, last->key) <= 0 ? nc_tree_find(directory->entries, name) : NULL;
    if (present) {
        nc_node *node = NC_CONTAINER(present, nc_entry, branch)->node;
        bool is_layout = node && !node->mark && nc_is_directory(node) && !node->source;
        return nc_wire_expect(in, is_layout && is_fixed) ? take_named_node(image, directory, name, flags, node) : NULL;
    }
    nc_node *node = NULL;
    if (kind == NC_NODE_NEW)
        node = take_named_node(image, directory, name, flags, NULL);
    else if (kind >= NC_NODE_FIRST)
        node = take_hard_link(image, directory, kind - NC_NODE_FIRST);
    if (!in->is_bad) add_entry(image, directory, name, flags, node);
    return node;
}

static void take_entries(nc_image_reader *image) {
    for (nc_node *at = image->fs->root; at;) {
        nacre_str name = nc_take_text(&image->in);
        nc_node *node = name.len ? take_entry(image, at, name) : NULL;
        if (image->in.is_bad) return;
        if (!name.len)
            at = nc_parent_of(at);
        else if (node && nc_is_directory(node))
            at = node;
    }
}

void nc_image_read(nc_image_reader *image, nc_kernel *kernel, const nc_fs *donor) {
    nc_wire *in = &image->in;
    if (!nc_take_flag(in)) return;
    nc_fs *fs = image->fs = kernel->fs = nc_fs_new(kernel, nc_take_signed(in));
    if (!got(image, fs != NULL)) return;
    uint64_t last_inode = nc_take_number(in, MOST_USED);
    fs->last_inode = NC_MAX(fs->last_inode, last_inode);
    fs->most_bytes = nc_take_amount(in);
    fs->used_on_host.bytes = (int64_t)nc_take_number(in, MOST_USED);
    fs->used_on_host.count = (int64_t)nc_take_number(in, MOST_USED);
    fs->used = fs->used_on_host;
    take_mounts(image, donor);
    take_entries(image);
    got(image, nc_changes_take(fs, in));
}

static nc_node *take_by_path(nc_image_reader *image) {
    nacre_str path = nc_take_text(&image->in);
    if (!nc_wire_expect(&image->in, path.len < NC_PATH_MAX && !nc_str_has(path, 0))) return NULL;
    nc_place place;
    int64_t problem = nc_walk_to_node(&place, image->fs, path, NC_FOLLOW_NEVER);
    nc_node *node = !problem && place.node->mount == &image->fs->system ? nc_node_hold(place.node) : NULL;
    nc_place_release(image->fs, &place);
    nc_host_let_go(image->fs);
    if (!got(image, problem != -NC_ENOMEM)) return NULL;
    /* It has no number, so it is held apart from those that do. */
    nc_node_release(image->fs, image->found);
    return image->found = node;
}

static nc_node *take_removed(nc_image_reader *image) {
    nc_node *node = take_new_node(image, NULL);
    if (!node) return NULL;
    bool is_plain = node->stat.type == NC_TYPE_FILE || nc_is_directory(node);
    if (!nc_wire_expect(&image->in, is_plain && node->mount == &image->fs->memory)) return NULL;
    node->is_kept = true;
    take_content(image, node);
    return node;
}

nc_node *nc_image_take_node(nc_image_reader *image) {
    uint64_t kind = nc_take_number(&image->in, image->fs ? NC_NODE_FIRST + image->node_count - 1 : NC_NODE_NONE);
    if (kind == NC_NODE_NONE) return NULL;
    if (kind >= NC_NODE_FIRST) return image->nodes[kind - NC_NODE_FIRST];
    return kind == NC_NODE_NEW ? take_removed(image) : take_by_path(image);
}

nc_file *nc_image_take_file(nc_image_reader *image) {
    nc_node *node = nc_image_take_node(image);
    uint32_t flags = (uint32_t)nc_take_number(&image->in, OPEN_FLAGS);
    nc_wire_expect(&image->in, !(flags & ~(uint32_t)OPEN_FLAGS));
    int64_t position = nc_take_amount(&image->in);
    nc_file *file = NULL;
    if (node && !image->in.is_bad) got(image, nc_fs_reopen(&file, image->fs, node, flags, position) != -NC_ENOMEM);
    return file;
}

/* What was borrowed from the host goes, unless a session holds it. */
void nc_image_finish(nc_image_reader *image) {
    nc_fs *fs = image->fs;
    for (size_t i = 0; i < image->node_count; i++) nc_node_release(fs, image->nodes[i]);
    nc_node_release(fs, image->found);
    nc_free(NULL, (void *)image->nodes);
    nc_free(NULL, (void *)image->mounts);
    if (!fs) return;
    fs->most_bytes = NC_MAX(fs->most_bytes, fs->used.bytes);
    nc_fs_doubt_host(fs);
}
