/* Which regular files scripts have written or removed, by path. An operation makes its notes before it acts, so that
 * nothing can happen without a record. Whatever the library's caller touches is forgotten. */
#include "kernel/fs/fs.h"

enum { MALLOC_OVERHEAD = 32, STEPS_PER_NOTE = 128 };

typedef struct nc_change {
    nc_branch branch;
    struct nc_change *next; /* of the pending or the void ones */
    bool existed;           /* before any script touched it */
    bool exists, will_exist;
    bool is_settled, is_pending;
    char path[];
} nc_change;

static nc_change *change_of(nc_branch *branch) { return branch ? NC_CONTAINER(branch, nc_change, branch) : NULL; }
static int64_t cost_of(nacre_str path) { return (int64_t)(sizeof(nc_change) + MALLOC_OVERHEAD + path.len); }

static bool is_scripts(const nc_fs *fs) { return fs->meter || fs->acts_for_script; }

/* Its cost has been charged. */
static int64_t insert(nc_change **out, nc_fs *fs, nacre_str path, bool existed) {
    nc_change *change = nc_alloc(&fs->heap, sizeof *change + path.len);
    if (!change) {
        nc_fs_refund(fs, cost_of(path), 0);
        return -NC_ENOMEM;
    }
    memcpy(change->path, path.ptr, path.len);
    change->branch.key = (nacre_str){change->path, path.len};
    change->existed = existed;
    nc_tree_insert(&fs->changes, &change->branch);
    *out = change;
    return 0;
}

static int64_t add(nc_change **out, nc_fs *fs, nacre_str path, bool existed) {
    int64_t problem = existed ? nc_fs_overdraw(fs, cost_of(path)) : nc_fs_charge(fs, cost_of(path), 0);
    return problem ? problem : insert(out, fs, path, existed);
}

static int64_t note(nc_fs *fs, nacre_str path, bool existed, bool will_exist) {
    if (!nc_meter_spend(fs->meter, STEPS_PER_NOTE + path.len / 2)) return -NC_ECANCELED;
    nc_change *change = change_of(nc_tree_find(fs->changes, path));
    if (!change && !is_scripts(fs)) return 0;
    int64_t problem = change ? 0 : add(&change, fs, path, existed);
    if (problem) return problem;
    change->will_exist = will_exist;
    if (change->is_pending) return 0;
    change->is_pending = true;
    change->next = fs->pending;
    fs->pending = change;
    return 0;
}

int64_t nc_change_note(nc_fs *fs, const nc_node *directory, nacre_str name, bool existed, bool will_exist) {
    nc_buf path = nc_buf_make(nc_fs_scratch(fs), SIZE_MAX);
    int64_t problem = nc_node_path(&path, fs, directory, name);
    if (!problem) problem = note(fs, nc_buf_str(&path), existed, will_exist);
    nc_buf_dispose(&path);
    return problem == -NC_ENOENT ? 0 : problem; /* No path leads there any more. */
}

int64_t nc_change_note_write(nc_fs *fs, nc_node *file) {
    int64_t problem = 0;
    for (const nc_entry *name = file->names; name && !problem; name = name->next_name)
        problem = nc_change_note(fs, name->directory, name->branch.key, true, true);
    return problem;
}

/* The context is the two directories' paths, old and new. */
static int64_t note_moved_file(nc_fs *fs, const nc_visitor *visitor, nc_node *directory, nc_item item, nacre_str path,
                               size_t depth) {
    (void)directory, (void)depth;
    int64_t problem = 0;
    for (int is_new = 0; is_new < 2 && item.type == NC_TYPE_FILE && !problem; is_new++) {
        nc_buf *whole = (nc_buf *)visitor->context + is_new;
        size_t length = whole->len;
        nc_buf_addc(whole, '/');
        nc_buf_add(whole, path);
        problem = whole->status == NACRE_OK ? note(fs, nc_buf_str(whole), !is_new, is_new) : -NC_ENOMEM;
        nc_buf_truncate(whole, length);
    }
    return problem;
}

static int64_t note_moved_directory(nc_fs *fs, const nc_place *from, const nc_place *to) {
    nc_buf empty = nc_buf_make(nc_fs_scratch(fs), SIZE_MAX), paths[2] = {empty, empty};
    int64_t problem = nc_node_path(&paths[0], fs, from->directory, nacre_cstr(from->name));
    if (!problem) problem = nc_node_path(&paths[1], fs, to->directory, nacre_cstr(to->name));
    if (!problem) problem = nc_visit(fs, from->node, &(nc_visitor){note_moved_file, paths, .skips_unreadable = true});
    nc_buf_dispose(&paths[0]);
    nc_buf_dispose(&paths[1]);
    return problem;
}

int64_t nc_change_note_move(nc_fs *fs, const nc_place *from, const nc_place *to) {
    if (nc_is_directory(from->node)) return note_moved_directory(fs, from, to);
    bool moves_file = from->node->stat.type == NC_TYPE_FILE;
    bool replaces_file = to->node && to->node->stat.type == NC_TYPE_FILE;
    int64_t problem = moves_file ? nc_change_note(fs, from->directory, nacre_cstr(from->name), true, false) : 0;
    if (problem || (!moves_file && !replaces_file)) return problem;
    return nc_change_note(fs, to->directory, nacre_cstr(to->name), replaces_file, moves_file);
}

void nc_changes_settle(nc_fs *fs, bool happened) {
    for (nc_change *change; (change = fs->pending) != NULL;) {
        fs->pending = change->next;
        change->is_pending = false;
        if (happened) {
            change->exists = change->will_exist;
            change->is_settled = is_scripts(fs) && (change->existed || change->exists);
        }
        if (change->is_settled) continue;
        change->next = fs->void_changes;
        fs->void_changes = change;
    }
    nc_changes_sweep(fs);
}

bool nc_changes_sweep(nc_fs *fs) {
    for (nc_change *change; (change = fs->void_changes) != NULL;) {
        if (!nc_meter_spend(fs->meter, STEPS_PER_NOTE + change->branch.key.len / 2)) return false;
        fs->void_changes = change->next;
        nc_tree_remove(&fs->changes, &change->branch);
        nc_fs_refund(fs, cost_of(change->branch.key), 0);
        nc_free(&fs->heap, change);
    }
    return true;
}

bool nc_changes_next(const nc_fs *fs, nacre_str *path, bool *exists) {
    const nc_change *change = change_of(nc_tree_after(fs->changes, *path));
    while (change && !change->is_settled) change = change_of(nc_tree_after(fs->changes, change->branch.key));
    if (!change) return false;
    *path = change->branch.key;
    *exists = change->exists;
    return true;
}

static void put_branch(nc_buf *out, nc_branch *branch) {
    if (!branch) return;
    const nc_change *change = change_of(branch);
    put_branch(out, branch->child[0]);
    if (change->is_settled) {
        nc_put_text(out, branch->key);
        nc_put_number(out, (uint64_t)change->existed << 1 | change->exists);
    }
    put_branch(out, branch->child[1]);
}

void nc_changes_put(nc_buf *out, const nc_fs *fs) { put_branch(out, fs->changes); }

/* Callers act on these paths, so each must be one that a script could have written. */
static bool is_plain_path(nacre_str path) {
    if (path.ptr[0] != '/') return false;
    for (nacre_str rest = nc_str_from(path, 1), name; nc_str_split(&name, &rest, '/');)
        if (!nc_is_name(name)) return false;
    return true;
}

bool nc_changes_take(nc_fs *fs, nc_wire *in) {
    for (nacre_str last = NC_LIT(""), path; (path = nc_take_text(in)).len; last = path) {
        uint64_t flags = nc_take_number(in, 3);
        if (!nc_wire_expect(in, nc_str_cmp(last, path) < 0 && is_plain_path(path))) break;
        nc_change *change;
        fs->used.bytes += cost_of(path);
        if (insert(&change, fs, path, flags >> 1) != 0) return false;
        change->exists = flags & 1;
        change->is_settled = true;
    }
    return true;
}

void nc_changes_dispose(nc_fs *fs) {
    while (fs->changes) nc_free(&fs->heap, change_of(nc_tree_pop(&fs->changes)));
}
