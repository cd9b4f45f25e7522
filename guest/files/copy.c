/* Copying a tree, for cp and for mv between mounts. */
#include "files/copy.h"

typedef struct {
    nc_copying *how;
    const char *to;
    nc_walk walk;
    struct stat top; /* the outermost target folder, which must not be met again as a source */
    dev_t device;
    NC_LIST(bool) is_new; /* for each folder that is open */
} tree_copy;

bool nc_copy_attributes(const nc_copying *how, const char *to, const struct stat *source) {
    struct timespec times[] = {source->st_atim, source->st_mtim};
    bool is_link = S_ISLNK(source->st_mode);
    if (how->keeps_times && utimensat(AT_FDCWD, to, times, is_link ? AT_SYMLINK_NOFOLLOW : 0) != 0)
        return nc_fail_errno("preserving times for %s", nc_quote(to));
    if (how->keeps_mode && !is_link && chmod(to, source->st_mode) != 0)
        return nc_fail_errno("preserving permissions for %s", nc_quote(to));
    return true;
}

static bool remove_target(const nc_copying *how, nc_transfer *transfer) {
    if (unlink(transfer->to) != 0) return nc_fail_errno("cannot remove %s", nc_quote(transfer->to));
    if (how->targets.is_verbose) nc_printf("removed %s\n", nc_quote(transfer->to));
    transfer->target_exists = false;
    return true;
}

static int open_target(const nc_copying *how, nc_transfer *transfer) {
    if (transfer->target_exists) {
        int fd = open(transfer->to, O_WRONLY | (how->method == NC_COPY_DATA ? O_TRUNC : 0));
        if (fd >= 0 || (how->forces && !remove_target(how, transfer))) return fd;
    }
    int fd = transfer->target_exists ? -1
                                     : open(transfer->to, O_WRONLY | O_CREAT | O_EXCL,
                                            how->resets_mode ? 0666 : transfer->source.st_mode & 0777);
    if (fd >= 0) return fd;
    if (errno == EEXIST) return nc_fail("not writing through dangling symlink %s", nc_quote(transfer->to)), -1;
    if (errno == EISDIR) errno = ENOTDIR;
    return nc_fail_errno("cannot create regular file %s", nc_quote(transfer->to)), -1;
}

static bool copy_data(const nc_copying *how, nc_transfer *transfer) {
    int from = open(transfer->from, O_RDONLY);
    if (from < 0) return nc_fail_errno("cannot open %s for reading", nc_quote(transfer->from));
    nc_reader in;
    nc_reader_init(&in, from);
    int to = open_target(how, transfer);
    bool is_copied = to >= 0;
    for (nc_span chunk; is_copied && how->method == NC_COPY_DATA && nc_read_chunk(&in, &chunk);)
        if ((errno = (int)-nc_write_all(to, chunk.ptr, chunk.len)))
            is_copied = nc_fail_errno("error writing %s", nc_quote(transfer->to));
    if ((errno = in.error)) is_copied = nc_fail_errno("error reading %s", nc_quote(transfer->from));
    in.error = 0;
    nc_reader_close(&in);
    if (to >= 0 && close(to) != 0) is_copied = nc_fail_errno("failed to close %s", nc_quote(transfer->to));
    return is_copied;
}

static bool copy_symlink(const nc_transfer *transfer) {
    char *target = nc_link_target(transfer->from);
    if (!target) return nc_fail_errno("cannot read symbolic link %s", nc_quote(transfer->from));
    bool is_made =
        symlink(target, transfer->to) == 0 || nc_fail_errno("cannot create symbolic link %s", nc_quote(transfer->to));
    free(target);
    return is_made;
}

static bool link_to(const char *existing, bool follows, const char *to) {
    char *real = follows ? realpath(existing, NULL) : NULL;
    bool is_made = link(real ? real : existing, to) == 0 ||
                   nc_fail_errno("cannot create hard link %s to %s", nc_quote(to), nc_quote(existing));
    free(real);
    return is_made;
}

static bool symlink_to_source(const nc_transfer *transfer) {
    char *folder = nc_dir_name(transfer->to);
    struct stat here, there;
    bool is_elsewhere = stat(".", &here) == 0 && stat(folder, &there) == 0 && !nc_same_file(&here, &there);
    free(folder);
    if (*transfer->from != '/' && is_elsewhere)
        return nc_fail("%s: can make relative symbolic links only in current directory",
                       nc_quote_if_needed(transfer->to));
    return symlink(transfer->from, transfer->to) == 0 ||
           nc_fail_errno("cannot create symbolic link %s to %s", nc_quote(transfer->to), nc_quote(transfer->from));
}

static bool copy_file(nc_copying *how, nc_transfer *transfer) {
    bool is_link = S_ISLNK(transfer->source.st_mode), makes_link = how->method >= NC_COPY_AS_LINK;
    bool is_pipe = S_ISFIFO(transfer->source.st_mode) && (how->is_recursive || how->is_move);
    const char **earlier =
        how->keeps_links && transfer->source.st_nlink > 1 ? nc_file_map_at(&how->copies, &transfer->source) : NULL;
    bool is_known = earlier && *earlier && !nc_equal(*earlier, transfer->to);
    if (transfer->target_exists &&
        (how->removes_first || (makes_link ? how->forces : is_link || is_pipe || is_known)) &&
        !remove_target(how, transfer))
        return false;
    nc_announce(&how->targets, transfer, how->is_move ? "copied " : "");
    if (how->method == NC_COPY_AS_LINK) return link_to(transfer->from, !is_link, transfer->to);
    if (how->method == NC_COPY_AS_SYMLINK) return symlink_to_source(transfer);
    if (is_known) return link_to(*earlier, false, transfer->to);
    if (is_pipe && mkfifo(transfer->to, transfer->source.st_mode & 0777) != 0)
        return nc_fail_errno("cannot create fifo %s", nc_quote(transfer->to));
    if (!is_pipe && !(is_link ? copy_symlink(transfer) : copy_data(how, transfer))) return false;
    if (earlier) *earlier = nc_format("%s", transfer->to);
    return nc_copy_attributes(how, transfer->to, &transfer->source);
}

static bool would_destroy_source(const nc_copying *how, const nc_transfer *transfer) {
    struct stat source = transfer->source, target = transfer->target;
    if (S_ISLNK(source.st_mode) && !S_ISLNK(target.st_mode) && !how->targets.backup) stat(transfer->from, &source);
    if (S_ISLNK(target.st_mode) && !S_ISLNK(source.st_mode)) return false; /* the link itself will be replaced */
    if (!nc_same_file(&source, &target)) return false;
    if (how->method == NC_COPY_AS_LINK) return false;
    return !how->targets.backup || nc_same_entry(transfer->from, transfer->to);
}

static nc_verdict examine_target(nc_copying *how, nc_transfer *transfer) {
    mode_t mode = transfer->source.st_mode;
    bool writes_through = !S_ISLNK(mode) && !S_ISDIR(mode) && how->method < NC_COPY_AS_LINK && !how->targets.backup &&
                          !how->removes_first;
    transfer->target_exists = (writes_through ? stat : lstat)(transfer->to, &transfer->target) == 0;
    if (!transfer->target_exists) {
        if (errno == ENOENT) return NC_PROCEED;
        return nc_fail_errno("cannot stat %s", nc_quote(transfer->to)), NC_REFUSED;
    }
    if (how->targets.when_present != NC_KEEP && would_destroy_source(how, transfer))
        return nc_fail("%s and %s are the same file", nc_quote(transfer->from), nc_quote(transfer->to)), NC_REFUSED;
    if (!S_ISDIR(mode) && nc_same_file(&transfer->source, &transfer->target) && !how->targets.backup) return NC_SKIP;
    return nc_clear_the_way(&how->targets, transfer);
}

static bool enter_folder(tree_copy *copy, nc_transfer *transfer) {
    const nc_copying *how = copy->how;
    if (!transfer->target_exists) {
        if (mkdir(transfer->to, how->resets_mode ? 0777 : (transfer->source.st_mode & 01777) | S_IRWXU) != 0)
            return nc_fail_errno("cannot create directory %s", nc_quote(transfer->to));
        if (how->is_move && how->targets.is_verbose) nc_printf("created directory %s\n", nc_quote(transfer->to));
        if (!how->is_move) nc_announce(&how->targets, transfer, "");
    }
    if (transfer->is_operand) stat(transfer->to, &copy->top), copy->device = transfer->source.st_dev;
    copy->walk.skip = how->stays_on_device && transfer->source.st_dev != copy->device;
    if (!copy->walk.skip) NC_APPEND(copy->is_new, !transfer->target_exists);
    return true;
}

static bool leave_folder(tree_copy *copy, const nc_transfer *transfer) {
    bool is_new = copy->is_new.count && copy->is_new.items[--copy->is_new.count];
    mode_t mode = transfer->source.st_mode;
    if (is_new && (mode & S_IRWXU) != S_IRWXU && !copy->how->resets_mode)
        chmod(transfer->to, mode & 01777 & ~nc_umask());
    return nc_copy_attributes(copy->how, transfer->to, &transfer->source);
}

static bool arrive(tree_copy *copy, nc_transfer *transfer) {
    bool is_folder = copy->walk.event == NC_WALK_ENTER;
    copy->walk.skip = true;
    if (is_folder && !copy->how->is_recursive)
        return nc_fail("-r not specified; omitting directory %s", nc_quote(transfer->from));
    if (is_folder && !transfer->is_operand && nc_same_file(&transfer->source, &copy->top))
        return nc_fail("cannot copy a directory, %s, into itself, %s", nc_quote(copy->walk.root), nc_quote(copy->to));
    nc_verdict verdict = examine_target(copy->how, transfer);
    if (verdict != NC_PROCEED) return verdict == NC_SKIP;
    if (is_folder) return enter_folder(copy, transfer);
    if (!copy_file(copy->how, transfer)) return nc_restore_backup(transfer), false;
    nc_note_created(&copy->how->targets, transfer);
    return true;
}

static bool visit(tree_copy *copy, const char *to) {
    nc_walk *walk = &copy->walk;
    if (walk->event == NC_WALK_LOOP) return nc_fail("cannot copy cyclic symbolic link %s", nc_quote(walk->path));
    bool is_readable = walk->event != NC_WALK_UNREADABLE || nc_fail_errno("cannot access %s", nc_quote(walk->path));
    const struct stat *status = nc_walk_stat(walk);
    bool follows = walk->follow == NC_FOLLOW_ALL || (walk->follow == NC_FOLLOW_ROOT && !walk->depth);
    if (status && follows && S_ISLNK(status->st_mode)) status = NULL, errno = ENOENT;
    if (!status) return walk->skip = true, nc_fail_errno("cannot stat %s", nc_quote(walk->path));
    nc_transfer transfer = {walk->path, to, *status, .is_operand = !walk->depth};
    if (walk->event == NC_WALK_LEAVE || !is_readable) return leave_folder(copy, &transfer) && is_readable;
    return arrive(copy, &transfer);
}

bool nc_copy_tree(nc_copying *how, const char *from, const char *to) {
    tree_copy copy = {how, to, {.root = from, .follow = how->follow}};
    bool is_complete = true;
    while (nc_walk_next(&copy.walk)) {
        const char *below = copy.walk.path + strlen(from);
        char *path = copy.walk.depth ? nc_join_path(to, below + (*below == '/')) : NULL;
        is_complete &= visit(&copy, path ? path : to);
        free(path);
    }
    free(copy.is_new.items);
    return is_complete;
}
