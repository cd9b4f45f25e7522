/* The caller's view of a sandbox's files, and its mounts. */
#include <inttypes.h>

#include "kernel/fs/fs.h"
#include "sandbox/sandbox.h"

#define WORKSPACE "/workspace"

static nacre_status explain(int64_t problem, const nc_fs *fs, const char *verb, nacre_str path, nacre_error *err) {
    static const struct {
        int error;
        nacre_status status;
        const char *why;
    } reasons[] = {
        {NC_ENOENT, NACRE_ENOTFOUND, "there is no such file or folder"},
        {NC_ENOTDIR, NACRE_ENOTFOUND, "part of the path is not a folder"},
        {NC_EISDIR, NACRE_EINVAL, "it is a folder"},
        {NC_EINVAL, NACRE_EINVAL, "it is not a regular file"},
        {NC_ENOTEMPTY, NACRE_EINVAL, "the folder is not empty"},
        {NC_EEXIST, NACRE_EINVAL, "something of another kind is there, or it is given twice or out of order"},
        {NC_EBADENTRY, NACRE_EINVAL, "its path, kind, mode, target or source cannot be used"},
        {NC_EROFS, NACRE_EINVAL, "it is read-only; use /workspace, /tmp or a mount that is not ro"},
        {NC_EBUSY, NACRE_EINVAL, "it is in use, or a folder is mounted at or beneath it"},
        {NC_ELOOP, NACRE_EINVAL, "too many symbolic links"},
        {NC_ENAMETOOLONG, NACRE_EINVAL, "the path, or a name in it, is too long"},
        {NC_EFBIG, NACRE_ELIMIT, "with its holes it is larger than the limit files_mb"},
        {NC_EMFILE, NACRE_ELIMIT, "too many of the host's files are open"},
        {NC_ENOSPC, NACRE_ESYSTEM, "the host's disk is full"},
        {NC_EACCES, NACRE_ESYSTEM, "the host denies permission"},
        {NC_EPERM, NACRE_ESYSTEM, "the host denies permission"},
    };
    if (problem >= 0) return NACRE_OK;
    if (problem == -NC_ENOMEM) return nc_out_of_memory(err);
    if (problem == -NC_ENOSPC && fs->refused_by != NC_LIMIT_COUNT)
        return nc_fail(err, NACRE_ELIMIT, "cannot %s \"%.*s\": it would pass the limit %s, which is %" PRId64, verb,
                       NC_FMT(path), nc_limit_names[fs->refused_by], fs->kernel->limits[fs->refused_by]);
    if (problem == -NC_EIO && *fs->source_failure.message)
        return nc_fail(err, NACRE_ESYSTEM, "cannot %s \"%.*s\": %.320s", verb, NC_FMT(path),
                       fs->source_failure.message);
    for (size_t i = 0; i < NC_COUNT(reasons); i++)
        if (reasons[i].error == -problem)
            return nc_fail(err, reasons[i].status, "cannot %s \"%.*s\": %s", verb, NC_FMT(path), reasons[i].why);
    return nc_fail(err, NACRE_ESYSTEM, "cannot %s \"%.*s\": the host's file system failed", verb, NC_FMT(path));
}

static nacre_status begin(nc_fs **out, nacre_sandbox *sandbox, nacre_str path, nacre_error *err) {
    if (path.len >= NC_PATH_MAX || nc_str_has(path, 0))
        return nc_fail(err, NACRE_EINVAL, "a path must be shorter than %d bytes and have no NUL", NC_PATH_MAX);
    return nc_fs_begin(out, &sandbox->kernel, NULL) == 0 ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status hand_over(nacre_bytes *out, nc_buf *data, nacre_status status, nacre_error *err) {
    if (status == NACRE_OK) return nc_buf_release(out, data, err);
    nc_buf_dispose(data);
    *out = (nacre_bytes){0};
    return status;
}

nacre_status nacre_file_read(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str path, nacre_error *err) {
    nc_buf data = nc_buf_make(NULL, SIZE_MAX);
    nc_fs *fs;
    nacre_status status = begin(&fs, sandbox, path, err);
    if (status == NACRE_OK) status = explain(nc_fs_end(fs, nc_fs_read_whole(&data, fs, path)), fs, "read", path, err);
    return hand_over(out, &data, status, err);
}

nacre_status nacre_file_write(nacre_sandbox *sandbox, nacre_str path, nacre_str data, nacre_error *err) {
    nc_fs *fs;
    nacre_status status = begin(&fs, sandbox, path, err);
    if (status != NACRE_OK) return status;
    return explain(nc_fs_end(fs, nc_fs_write_whole(fs, path, data)), fs, "write", path, err);
}

nacre_status nacre_file_remove(nacre_sandbox *sandbox, nacre_str path, nacre_error *err) {
    nc_fs *fs;
    nacre_status status = begin(&fs, sandbox, path, err);
    if (status != NACRE_OK) return status;
    return explain(nc_fs_end(fs, nc_fs_remove_path(fs, path)), fs, "remove", path, err);
}

static int64_t list_file(nc_fs *fs, const nc_visitor *visitor, nc_node *directory, nc_item item, nacre_str path,
                         size_t depth) {
    (void)fs, (void)directory, (void)depth;
    nc_buf *paths = visitor->context;
    if (item.type == NC_TYPE_FILE) nc_buf_add(paths, (nacre_str){path.ptr, path.len + 1});
    return paths->status == NACRE_OK ? 0 : -NC_ENOMEM;
}

nacre_status nacre_file_list(nacre_bytes *out, nacre_sandbox *sandbox, nacre_str folder, nacre_error *err) {
    nc_buf paths = nc_buf_make(NULL, SIZE_MAX);
    nc_fs *fs;
    nacre_status status = begin(&fs, sandbox, folder, err);
    if (status != NACRE_OK) return hand_over(out, &paths, status, err);
    nc_place place;
    int64_t problem = nc_walk_to_node(&place, fs, folder.len ? folder : NC_LIT("."), NC_FOLLOW);
    if (!problem && !nc_is_directory(place.node)) problem = -NC_ENOTDIR;
    if (!problem) problem = nc_visit(fs, place.node, &(nc_visitor){list_file, &paths, .skips_unreadable = true});
    nc_place_release(fs, &place);
    return hand_over(out, &paths, explain(nc_fs_end(fs, problem), fs, "list", folder, err), err);
}

typedef struct {
    nacre_status (*visit)(const nacre_entry *entry, void *user, nacre_error *err);
    void *user;
    nacre_error *err;
    const nc_mount *only;
    nacre_status status;
    int64_t room; /* A script can make files of any size out of holes and links, for nothing. */
} tree_walk;

static int64_t show_node(nc_fs *fs, tree_walk *walk, nc_node *node, nacre_str path) {
    nc_stat stat;
    int64_t problem = nc_node_stat(&stat, fs, node);
    if (problem || stat.type > NC_TYPE_SYMLINK || (walk->only && node->mount != walk->only))
        return problem ? problem : 1;
    nacre_entry entry = {(nacre_entry_kind)(stat.type - NC_TYPE_FILE), stat.mode, path, stat.mtime, NC_LIT("")};
    if (entry.kind == NACRE_ENTRY_LINK) entry.data = nc_link_target(node);
    if (entry.kind == NACRE_ENTRY_FILE) entry.size = stat.size;
    if (entry.kind == NACRE_ENTRY_FILE && !node->origin) {
        if ((walk->room -= entry.size) < 0) return -NC_EFBIG;
        entry.sha256 = nc_content_digest(&node->content);
    }
    return (walk->status = walk->visit(&entry, walk->user, walk->err)) == NACRE_OK ? 0 : -NC_ECANCELED;
}

static int64_t show_item(nc_fs *fs, const nc_visitor *visitor, nc_node *directory, nc_item item, nacre_str path,
                         size_t depth) {
    (void)depth;
    nc_entry *entry;
    int64_t result = nc_entry_find(&entry, fs, directory, path.ptr + path.len - item.name.len);
    if (!entry) return result;
    result = show_node(fs, visitor->context, entry->node, path);
    nc_node_release(fs, entry->node);
    return result;
}

nacre_status nacre_tree_walk(nacre_sandbox *sandbox, nacre_str folder, bool enters_mounts,
                             nacre_status (*visit)(const nacre_entry *entry, void *user, nacre_error *err), void *user,
                             nacre_error *err) {
    nc_fs *fs;
    nacre_status status = begin(&fs, sandbox, folder, err);
    if (status != NACRE_OK) return status;
    nc_place place;
    tree_walk walk = {visit, user, err};
    walk.room = NC_MAX(fs->most_bytes, nc_scale_capped(fs->kernel->limits[NC_LIMIT_FILES_MB], 1 << 20));
    fs->follows_no_link = true;
    int64_t problem = nc_walk_to_node(&place, fs, folder.len ? folder : NC_LIT("."), NC_FOLLOW_NEVER);
    fs->follows_no_link = false;
    if (!problem && !nc_is_directory(place.node)) problem = -NC_ENOTDIR;
    if (!problem && !enters_mounts && (walk.only = place.node->mount)->path)
        walk.status = nc_fail(err, NACRE_ECONFIG, "a folder of the host's is mounted at %.200s", walk.only->path);
    else if (!problem)
        problem = nc_visit(fs, place.node, &(nc_visitor){show_item, &walk, .sees_directories = true});
    nc_place_release(fs, &place);
    nc_fs_end(fs, 0);
    return walk.status != NACRE_OK ? walk.status : explain(problem, fs, "list", folder, err);
}

nacre_status nacre_tree_apply(nacre_sandbox *sandbox, nacre_str folder, const nacre_entry *entries, size_t count,
                              nacre_error *err) {
    nc_fs *fs;
    nacre_status status = begin(&fs, sandbox, folder, err);
    if (status != NACRE_OK) return status;
    size_t culprit;
    int64_t problem = nc_fs_end(fs, nc_fs_apply(&culprit, fs, &(nc_batch){folder, entries, count, sandbox->running}));
    return explain(problem, fs, "write", culprit < count ? entries[culprit].path : folder, err);
}

static void write_changes(nc_buf *out, const nc_fs *fs, bool that_exist) {
    const nacre_str prefix = NC_LIT(WORKSPACE "/");
    size_t start = out->len;
    bool exists;
    for (nacre_str path = NC_LIT(""); fs && nc_changes_next(fs, &path, &exists);) {
        if (exists != that_exist) continue;
        if (out->len > start) nc_buf_addc(out, ',');
        nc_json_write_string(out, nc_str_starts(path, prefix) ? nc_str_from(path, prefix.len) : path);
    }
}

nacre_status nacre_sandbox_changes(nacre_bytes *out, nacre_sandbox *sandbox, nacre_error *err) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&json, "{\"written\":[");
    write_changes(&json, sandbox->kernel.fs, true);
    nc_buf_adds(&json, "],\"removed\":[");
    write_changes(&json, sandbox->kernel.fs, false);
    nc_buf_adds(&json, "]}");
    return nc_buf_release(out, &json, err);
}

/* A relative `host` starts at the folder of `policy_file`, if there is one. */
static nacre_status mount(nacre_sandbox *sandbox, nacre_str policy_file, nacre_str host, nacre_str path,
                          nacre_mount_mode mode, nacre_error *err) {
    if (host.len == 0 || host.len >= NC_PATH_MAX || nc_str_has(host, 0))
        return nc_fail(err, NACRE_ECONFIG, "a mount needs the path of a folder on the host");
    while (policy_file.len && policy_file.ptr[policy_file.len - 1] != '/') policy_file.len--;
    nc_arena arena = nc_arena_make(NULL);
    const char *base = nc_arena_copy(&arena, policy_file).ptr, *folder = nc_arena_copy(&arena, host).ptr;
    nc_fs *fs;
    nacre_status status = base && folder ? begin(&fs, sandbox, NC_LIT(""), err) : nc_out_of_memory(err);
    if (status == NACRE_OK) {
        status = nc_fs_mount(fs, *base ? base : NULL, folder, path, mode, err);
        nc_fs_end(fs, 0);
    }
    nc_arena_dispose(&arena);
    return status;
}

nacre_status nacre_sandbox_mount(nacre_sandbox *sandbox, nacre_str host, nacre_str path, nacre_mount_mode mode,
                                 nacre_error *err) {
    nacre_status status = nc_sandbox_check_idle(sandbox, err);
    if (status != NACRE_OK) return status;
    if (sandbox->is_child) return nc_fail(err, NACRE_ECONFIG, "a child cannot mount the host's folders");
    if ((unsigned)mode > NACRE_MOUNT_RW) return nc_fail(err, NACRE_ECONFIG, "unknown mount mode %d", mode);
    return mount(sandbox, NC_LIT(""), host, path, mode, err);
}

static const char *const mount_keys[] = {"host", "path", "mode"};

static nacre_status check_mount(const nc_document *policy, const nc_json *item, nacre_error *err) {
    nacre_status status = nc_document_keys(policy, item, mount_keys, NC_COUNT(mount_keys), err);
    for (uint32_t i = 0; status == NACRE_OK && i < item->object.count; i++)
        status = nc_document_expect(policy, &item->object.members[i].value, NC_JSON_STRING, err);
    if (status == NACRE_OK && !nc_json_get(item, "host"))
        return nc_document_fail(policy, item, err, "a mount needs \"host\", the folder to show");
    return status;
}

static nacre_str text_or(const nc_json *item, const char *key, nacre_str otherwise) {
    const nc_json *value = nc_json_get(item, key);
    return value ? value->text : otherwise;
}

static nacre_str path_of(const nc_json *item) { return text_or(item, "path", NC_LIT(WORKSPACE)); }

static nacre_status load_mount(nacre_sandbox *sandbox, const nc_json *item, nacre_error *err) {
    static const char *const modes[] = {
        [NACRE_MOUNT_OVERLAY] = "overlay", [NACRE_MOUNT_RO] = "ro", [NACRE_MOUNT_RW] = "rw"};
    const nc_document *policy = &sandbox->policy;
    nacre_str word = text_or(item, "mode", NC_LIT("overlay"));
    nacre_error problem;
    for (size_t mode = 0; mode < NC_COUNT(modes); mode++) {
        if (!nc_str_is(word, modes[mode])) continue;
        nacre_status status = mount(sandbox, policy->name, text_or(item, "host", NC_LIT("")), path_of(item),
                                    (nacre_mount_mode)mode, &problem);
        if (status == NACRE_ECONFIG) return nc_document_fail(policy, item, err, "%s", problem.message);
        return status == NACRE_OK ? status : nc_out_of_memory(err);
    }
    nc_explain_unknown(&problem, "mode", word, modes, NC_COUNT(modes));
    return nc_document_fail(policy, nc_json_get(item, "mode"), err, "%s", problem.message);
}

/* Shorter paths go first, so that nested mounts can be listed in any order. */
nacre_status nc_mounts_load(nacre_sandbox *sandbox, const nc_json *mounts, nacre_error *err) {
    nacre_status status = nc_document_expect(&sandbox->policy, mounts, NC_JSON_ARRAY, err);
    for (uint32_t i = 0; status == NACRE_OK && i < mounts->array.count; i++)
        status = check_mount(&sandbox->policy, &mounts->array.items[i], err);
    for (size_t length = 0, next; status == NACRE_OK && length != SIZE_MAX; length = next) {
        next = SIZE_MAX;
        for (uint32_t i = 0; status == NACRE_OK && i < mounts->array.count; i++) {
            const nc_json *item = &mounts->array.items[i];
            if (path_of(item).len == length) status = load_mount(sandbox, item, err);
            if (path_of(item).len > length) next = NC_MIN(next, path_of(item).len);
        }
    }
    return status;
}
