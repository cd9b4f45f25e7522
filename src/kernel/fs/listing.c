/* Reading directories in name order: the kept entries as they are now, merged with one snapshot of the source. */
#include "base/sort.h"
#include "kernel/fs/fs.h"

enum { STEPS_PER_ITEM = 48 };

void nc_listing_reset(nc_listing *listing) {
    nc_free(listing->snapshot.heap, listing->order);
    nc_buf_dispose(&listing->snapshot);
    *listing = (nc_listing){0};
}

int64_t nc_listing_add(nc_fs *fs, nc_listing *listing, uint32_t type, nacre_str name) {
    if (!nc_meter_spend(fs->meter, STEPS_PER_ITEM)) return -NC_ECANCELED;
    nc_buf *snapshot = &listing->snapshot;
    if (!nc_reserve(snapshot->heap, (void *)&listing->order, &listing->capacity, listing->count + 1, sizeof(uint32_t)))
        return -NC_ENOMEM;
    listing->order[listing->count++] = (uint32_t)snapshot->len;
    nc_buf_addc(snapshot, (char)type);
    nc_buf_add(snapshot, name);
    nc_buf_addc(snapshot, 0);
    return snapshot->status == NACRE_OK ? 0 : -NC_ENOMEM;
}

static int by_name(uint32_t a, uint32_t b, void *snapshot) {
    return strcmp((const char *)snapshot + a + 1, (const char *)snapshot + b + 1);
}

static int64_t replay_listing(nc_fs *fs, nc_listing *listing, nc_wire *past) {
    int64_t problem = 0;
    for (nacre_str rest = nc_take_text(past), record; !problem && rest.len && nc_str_split(&record, &rest, 0);) {
        bool has_type = record.len && record.ptr[0] >= NC_TYPE_FILE && record.ptr[0] <= NC_TYPE_DEVICE;
        if (!nc_wire_expect(past, has_type && nc_is_name(nc_str_from(record, 1)))) return -NC_EIO;
        problem = nc_listing_add(fs, listing, (uint32_t)record.ptr[0], nc_str_from(record, 1));
    }
    return problem;
}

static int64_t list_source(nc_fs *fs, nc_listing *listing, nc_node *directory) {
    nc_journal *door = directory->source->is_outside ? nc_fs_door(fs) : NULL;
    int64_t problem = NC_DOOR(door, 0, directory->source->list(listing, fs, directory));
    if (problem) return problem;
    if (nc_replays(door)) return replay_listing(fs, listing, &door->past);
    nc_door_buffer(door, &listing->snapshot);
    return 0;
}

static int64_t take_snapshot(nc_fs *fs, nc_listing *listing, nc_node *directory) {
    listing->snapshot = nc_buf_make(nc_fs_scratch(fs), UINT32_MAX);
    int64_t problem = list_source(fs, listing, directory);
    if (!problem && !nc_sort(listing->order, listing->count, by_name, listing->snapshot.ptr, fs->meter))
        problem = -NC_ECANCELED;
    listing->has_snapshot = true;
    if (problem) nc_listing_reset(listing);
    return problem;
}

static bool peek_snapshot(nc_item *out, nc_listing *listing, nacre_str last) {
    for (; listing->next < listing->count; listing->next++) {
        const char *record = listing->snapshot.ptr + listing->order[listing->next];
        *out = (nc_item){(uint32_t)record[0], nacre_cstr(record + 1)};
        if (nc_str_cmp(out->name, last) > 0) return true;
    }
    return false;
}

int64_t nc_listing_peek(nc_item *out, nc_fs *fs, nc_listing *listing, nc_node *directory) {
    if (!directory->names && directory != fs->root) return 0;
    int64_t problem = directory->source && !listing->has_snapshot ? take_snapshot(fs, listing, directory) : 0;
    if (problem) return problem;
    while (nc_meter_spend(fs->meter, STEPS_PER_ITEM)) {
        nacre_str last = {listing->last, listing->last_len};
        bool has_item = peek_snapshot(out, listing, last);
        nc_branch *branch = nc_tree_after(directory->entries, last);
        if (!branch || (has_item && nc_str_cmp(out->name, branch->key) < 0)) return has_item;
        const nc_entry *entry = NC_CONTAINER(branch, nc_entry, branch);
        if (entry->is_kept && entry->node) {
            *out = (nc_item){entry->node->stat.type, branch->key};
            return 1;
        }
        if (!entry->is_kept && has_item && nc_str_eq(out->name, branch->key)) return 1;
        nc_listing_pass(listing, branch->key);
    }
    return -NC_ECANCELED;
}

void nc_listing_pass(nc_listing *listing, nacre_str name) {
    if (name.len) memcpy(listing->last, name.ptr, name.len);
    listing->last_len = name.len;
}

typedef struct {
    nc_node *directory;
    nc_listing listing;
    size_t path_length;
} level;

typedef struct {
    level *levels;
    size_t depth, capacity;
    nc_buf path;
} descent;

/* Takes over the caller's hold on the directory. */
static int64_t go_down(nc_fs *fs, descent *way, nc_node *directory) {
    if (!nc_reserve(way->path.heap, (void *)&way->levels, &way->capacity, way->depth + 1, sizeof(level))) {
        nc_node_release(fs, directory);
        return -NC_ENOMEM;
    }
    way->levels[way->depth++] = (level){directory, .path_length = way->path.len};
    return 0;
}

static void go_up(nc_fs *fs, descent *way) {
    level *last = &way->levels[--way->depth];
    nc_listing_reset(&last->listing);
    nc_node_release(fs, last->directory);
}

static int64_t enter(nc_fs *fs, descent *way, nc_node *directory, nacre_str name) {
    char copy[NC_NAME_MAX + 1];
    memcpy(copy, name.ptr, name.len + 1);
    nc_entry *entry;
    int64_t problem = nc_entry_find(&entry, fs, directory, copy);
    if (!entry) return problem;
    if (!nc_is_directory(entry->node)) { /* The host has changed it since the snapshot. */
        nc_node_release(fs, entry->node);
        return 0;
    }
    nc_buf_addc(&way->path, '/');
    return go_down(fs, way, entry->node);
}

static int64_t step(nc_fs *fs, descent *way, const nc_visitor *visitor) {
    level *here = &way->levels[way->depth - 1];
    nc_item item = {0};
    int64_t found = nc_listing_peek(&item, fs, &here->listing, here->directory);
    if (found <= 0) {
        go_up(fs, way);
        return found;
    }
    nc_listing_pass(&here->listing, item.name);
    nc_buf_truncate(&way->path, here->path_length);
    nc_buf_add(&way->path, item.name);
    if (way->path.status != NACRE_OK) return -NC_ENOMEM;
    int64_t result = 0;
    if (item.type != NC_TYPE_DIRECTORY || visitor->sees_directories)
        result = visitor->visit(fs, visitor, here->directory, item, nc_buf_str(&way->path), way->depth - 1);
    return item.type == NC_TYPE_DIRECTORY && result == 0 ? enter(fs, way, here->directory, item.name)
                                                         : NC_MIN(result, 0);
}

int64_t nc_visit(nc_fs *fs, nc_node *top, const nc_visitor *visitor) {
    descent way = {.path = nc_buf_make(nc_fs_scratch(fs), SIZE_MAX)};
    int64_t problem = go_down(fs, &way, nc_node_hold(top));
    while (!problem && way.depth) {
        problem = step(fs, &way, visitor);
        if (problem == -NC_EACCES && visitor->skips_unreadable) problem = 0;
    }
    while (way.depth) go_up(fs, &way);
    nc_free(way.path.heap, way.levels);
    nc_buf_dispose(&way.path);
    return problem;
}
