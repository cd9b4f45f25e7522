/* Many changes at once. They are first played through on paper, so that once they begin nothing refuses one. */
#include "base/arena.h"
#include "kernel/fs/host.h"

/* What a path is charged beside its content: a node, an entry and a note of the change. */
enum { NOTE_COST = 128, PRIVATE_FOLDER = 0700 };

/* What will be at a path. */
typedef struct {
    nc_branch branch;
    nacre_entry_kind kind;
    bool is_new;   /* so nothing that is there now lies beneath it */
    int64_t depth; /* of its folder in an rw mount, or -1 */
} intent;

typedef struct {
    nc_fs *fs;
    const nc_batch *batch;
    nc_arena arena;
    nc_branch *intents;
    nc_usage growth;
    bool has_additions;
} plan;

static nacre_entry_kind kind_of(const nc_node *node) {
    return node ? (nacre_entry_kind)(node->stat.type - NC_TYPE_FILE) : NACRE_ENTRY_REMOVED;
}

static intent *intent_at(const plan *self, nacre_str path) {
    nc_branch *branch = nc_tree_find(self->intents, path);
    return branch ? NC_CONTAINER(branch, intent, branch) : NULL;
}

static int64_t find(nc_place *out, nc_fs *fs, const nc_batch *batch, nacre_str path) {
    char whole[NC_PATH_MAX];
    nacre_str folder = batch->folder.len ? batch->folder : NC_LIT(".");
    char *end = mempcpy(whole, folder.ptr, folder.len);
    if (path.len) *end++ = '/';
    if (path.len) end = mempcpy(end, path.ptr, path.len);
    return nc_walk(out, fs, (nacre_str){whole, (size_t)(end - whole)}, NC_FOLLOW_NEVER);
}

static int64_t check_form(const nc_batch *batch, const nacre_entry *entry) {
    if (entry->path.len + NC_MAX(batch->folder.len, 1) + 1 >= NC_PATH_MAX) return -NC_ENAMETOOLONG;
    bool is_sound = entry->path.len && (unsigned)entry->kind <= NACRE_ENTRY_REMOVED && entry->mode <= NC_MODE_BITS;
    for (nacre_str rest = entry->path, name; is_sound && nc_str_split(&name, &rest, '/');) is_sound = nc_is_name(name);
    if (entry->kind == NACRE_ENTRY_LINK) is_sound &= nc_is_link_target(entry->data);
    if (entry->source)
        is_sound &= entry->kind == NACRE_ENTRY_FILE && entry->sha256 && entry->size >= 0 && !batch->is_in_run;
    return is_sound ? 0 : -NC_EBADENTRY;
}

static int64_t check_emptied(plan *self, nc_node *directory, nacre_str path) {
    char inner[NC_PATH_MAX + NC_NAME_MAX + 1], *name = mempcpy(inner, path.ptr, path.len);
    *name++ = '/';
    nc_listing listing = {0};
    nc_item item;
    int64_t found;
    while ((found = nc_listing_peek(&item, self->fs, &listing, directory)) > 0) {
        memcpy(name, item.name.ptr, item.name.len);
        if (!intent_at(self, (nacre_str){inner, path.len + 1 + item.name.len})) break;
        nc_listing_pass(&listing, item.name);
    }
    nc_listing_reset(&listing);
    return found > 0 ? -NC_ENOTEMPTY : found;
}

static int64_t check_removal(plan *self, const nc_place *place, nacre_str path) {
    const nc_node *node = place->node;
    if (!node) return 0;
    if (place->entry->is_fixed) return -NC_EBUSY;
    self->growth.count -= place->entry->is_counted;
    if (node->users == 1 && node->stat.links == 1) self->growth.bytes -= (int64_t)(node->content.charge + node->charge);
    return nc_is_directory(node) ? check_emptied(self, place->node, path) : 0;
}

/* An entry is about one path, so such a file parts from its other names, as it does in an rw mount. */
static bool has_other_names(const nc_node *node) {
    return node->stat.type == NC_TYPE_FILE && node->is_kept && node->stat.links > 1 && !nc_writes_through(node);
}

/* `node` is what the entry replaces, or NULL. */
static int64_t check_addition(plan *self, const nacre_entry *entry, const nc_node *node) {
    if (node && (node->stat.type > NC_TYPE_SYMLINK || kind_of(node) != entry->kind)) return -NC_EEXIST;
    self->growth.count += !node;
    if (node && has_other_names(node)) node = NULL;
    int64_t cost = entry->kind != NACRE_ENTRY_FILE
                       ? (int64_t)entry->data.len
                       : nc_content_cost(entry->source ? entry->size : (int64_t)entry->data.len);
    if (!node) cost = nc_add_capped(cost, (int64_t)(sizeof(nc_node) + nc_entry_cost(entry->path) + NOTE_COST));
    if (node) self->growth.bytes -= (int64_t)node->content.charge;
    self->growth.bytes += NC_MIN(cost, INT64_MAX / 2 - NC_MAX(self->growth.bytes, 0));
    return 0;
}

static int64_t check_place(plan *self, const nacre_entry *entry, const nc_place *place, bool was_removed) {
    const nc_node *node = was_removed ? NULL : place->node, *keeper = node ? node : place->directory;
    if (keeper && nc_is_read_only(keeper)) return -NC_EROFS;
    if (keeper && entry->source && nc_writes_through(keeper)) return -NC_EBADENTRY;
    return entry->kind == NACRE_ENTRY_REMOVED ? check_removal(self, place, entry->path)
                                              : check_addition(self, entry, node);
}

/* A place beneath a new folder has no directory yet. */
static int64_t depth_on_host(const nc_place *place, const intent *above) {
    if (place->directory) return nc_writes_through(place->directory) ? (int64_t)nc_host_depth(place->directory) : -1;
    return above && above->depth >= 0 ? above->depth + 1 : -1;
}

static int64_t check_entry(plan *self, const nacre_entry *entry) {
    int64_t problem = check_form(self->batch, entry);
    if (problem) return problem;
    const char *slash = memrchr(entry->path.ptr, '/', entry->path.len);
    const intent *above =
        slash ? intent_at(self, (nacre_str){entry->path.ptr, (size_t)(slash - entry->path.ptr)}) : NULL;
    intent *mine = intent_at(self, entry->path);
    bool removes = entry->kind == NACRE_ENTRY_REMOVED;
    if (removes ? mine || self->has_additions : mine && mine->kind != NACRE_ENTRY_REMOVED) return -NC_EEXIST;
    if (above && above->kind != NACRE_ENTRY_FOLDER) return -NC_ENOTDIR;
    self->has_additions |= !removes;
    nc_place place = {0};
    if (!above || !above->is_new) problem = find(&place, self->fs, self->batch, entry->path);
    if (!problem) problem = check_place(self, entry, &place, mine != NULL);
    bool is_new = mine || !place.node;
    int64_t depth = depth_on_host(&place, above);
    if (!problem && entry->kind == NACRE_ENTRY_LINK && depth >= 0 && nc_host_leads_out(entry->data, (size_t)depth))
        problem = -NC_EBADENTRY;
    nc_place_release(self->fs, &place);
    if (problem) return problem;
    if (!mine) {
        if ((mine = nc_arena_alloc(&self->arena, 1, sizeof *mine)) == NULL) return -NC_ENOMEM;
        mine->branch.key = entry->path;
        nc_tree_insert(&self->intents, &mine->branch);
    }
    mine->kind = entry->kind;
    mine->is_new = is_new;
    mine->depth = depth;
    return 0;
}

static int64_t check_all(size_t *culprit, nc_fs *fs, const nc_batch *batch) {
    nc_place top;
    int64_t problem = find(&top, fs, batch, NC_LIT(""));
    if (!problem && (!top.node || !nc_is_directory(top.node))) problem = top.node ? -NC_ENOTDIR : -NC_ENOENT;
    if (!problem && nc_is_read_only(top.node)) problem = -NC_EROFS;
    nc_place_release(fs, &top);
    plan self = {fs, batch};
    for (size_t i = 0; !problem && i < batch->count; i++)
        if ((problem = check_entry(&self, &batch->entries[i])) != 0) *culprit = i;
    nc_arena_dispose(&self.arena);
    nc_usage needed = {NC_MAX(self.growth.bytes, 0), NC_MAX(self.growth.count, 0)};
    if (!problem && (problem = nc_fs_charge(fs, needed.bytes, needed.count)) == 0)
        nc_fs_refund(fs, needed.bytes, needed.count);
    return problem;
}

static int64_t change_place(nc_fs *fs, nc_place *place, const nacre_entry *entry) {
    if (entry->kind == NACRE_ENTRY_FOLDER) return place->node ? 0 : nc_fs_mkdir(fs, place, PRIVATE_FOLDER);
    if (entry->kind == NACRE_ENTRY_LINK) return nc_fs_symlink(fs, place, entry->data);
    int64_t problem = nc_fs_write_place(fs, place, entry->source ? NC_LIT("") : entry->data);
    return problem || !entry->source ? problem : nc_content_defer(fs, &place->node->content, entry);
}

static int64_t make_change(nc_fs *fs, const nc_batch *batch, const nacre_entry *entry) {
    nc_place place;
    bool removes = entry->kind == NACRE_ENTRY_REMOVED;
    int64_t problem = find(&place, fs, batch, entry->path);
    if (!problem && place.node && (removes || entry->kind == NACRE_ENTRY_LINK || has_other_names(place.node))) {
        problem = nc_is_directory(place.node) ? nc_fs_rmdir(fs, &place) : nc_fs_unlink(fs, &place);
        nc_place_release(fs, &place);
        place = (nc_place){0};
        if (!problem && !removes) problem = find(&place, fs, batch, entry->path);
    }
    if (!problem && !removes) problem = change_place(fs, &place, entry);
    nc_place_release(fs, &place);
    nc_changes_settle(fs, !problem);
    return problem;
}

static int64_t set_attributes(nc_fs *fs, const nc_batch *batch, const nacre_entry *entry) {
    if (entry->kind == NACRE_ENTRY_REMOVED) return 0;
    nc_place place;
    int64_t problem = find(&place, fs, batch, entry->path);
    if (!problem && !place.node) problem = -NC_ENOENT;
    if (!problem && entry->kind != NACRE_ENTRY_LINK) problem = nc_fs_chmod(fs, place.node, entry->mode);
    if (!problem) problem = nc_fs_utimes(fs, place.node, entry->mtime_ns, entry->mtime_ns);
    nc_place_release(fs, &place);
    return problem;
}

/* The quotas are lifted meanwhile: the plan has met them, and is not exact to the byte. */
static int64_t make_all(size_t *culprit, nc_fs *fs, const nc_batch *batch) {
    int64_t *limits = fs->kernel->limits, megabytes = limits[NC_LIMIT_FILES_MB], count = limits[NC_LIMIT_FILE_COUNT];
    int64_t problem = 0;
    limits[NC_LIMIT_FILES_MB] = limits[NC_LIMIT_FILE_COUNT] = NACRE_UNLIMITED;
    for (size_t i = 0; !problem && i < batch->count; i++)
        problem = make_change(fs, batch, &batch->entries[ *culprit = i]);
    for (size_t i = batch->count; !problem && i-- > 0;)
        problem = set_attributes(fs, batch, &batch->entries[ *culprit = i]);
    limits[NC_LIMIT_FILES_MB] = megabytes;
    limits[NC_LIMIT_FILE_COUNT] = count;
    return problem;
}

static void record(nc_buf *out, const nc_batch *batch) {
    nc_put_text(out, batch->folder);
    nc_put_number(out, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const nacre_entry *entry = &batch->entries[i];
        nc_put_number(out, entry->source ? UINT32_MAX : (uint32_t)entry->kind); /* so that it is refused again */
        nc_put_number(out, entry->mode);
        nc_put_signed(out, entry->mtime_ns);
        nc_put_text(out, entry->path);
        nc_put_text(out, entry->data);
    }
}

int64_t nc_fs_apply(size_t *culprit, nc_fs *fs, const nc_batch *batch) {
    fs->is_unrecorded = false;
    nc_buf *journal = nc_journal_add(nc_fs_door(fs), NC_JOURNAL_BATCH);
    if (journal) record(journal, batch);
    *culprit = batch->count;
    fs->acts_for_script = batch->is_in_run;
    fs->follows_no_link = true;
    int64_t problem = check_all(culprit, fs, batch);
    if (!problem) problem = make_all(culprit, fs, batch);
    fs->follows_no_link = false;
    return problem;
}

int64_t nc_fs_replay_batch(nc_fs *fs, nc_wire *in) {
    nc_batch batch = {.folder = nc_take_text(in), .is_in_run = true};
    batch.count = nc_take_number(in, in->rest.len / 5);
    nacre_entry *entries = nc_alloc(NULL, (batch.count + 1) * sizeof *entries);
    if (!entries) return -NC_ENOMEM;
    for (size_t i = 0; i < batch.count; i++) {
        entries[i].kind = (nacre_entry_kind)nc_take_number(in, UINT32_MAX);
        entries[i].mode = (uint32_t)nc_take_number(in, UINT32_MAX);
        entries[i].mtime_ns = nc_take_signed(in);
        entries[i].path = nc_take_text(in);
        entries[i].data = nc_take_text(in);
    }
    batch.entries = entries;
    size_t culprit;
    bool is_sound = nc_wire_expect(in, batch.folder.len < NC_PATH_MAX && !nc_str_has(batch.folder, 0));
    int64_t result = is_sound ? nc_fs_apply(&culprit, fs, &batch) : 0;
    nc_free(NULL, entries);
    return result;
}
