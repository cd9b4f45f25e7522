/* Making an archive, or adding to one. */
#include "archive/tar.h"
#include "common/walk.h"
#include "posix/posix.h"

typedef struct {
    char *name;
    dev_t device;
    ino_t inode;
    int64_t time;
} known_file;

typedef struct {
    char *path;
    const char *folder;
} stored_file;

/* Files with several names, what --update found in the archive, and what --remove-files will remove. */
static NC_LIST(known_file) linked, archived;
static NC_LIST(stored_file) stored;

static void cannot_read(const char *action, const char *path) {
    if (!nc_tar.ignores_failed_reads) return nc_tar_cannot(action, path);
    nc_warn_errno("%s: Warning: Cannot %s", nc_tar_quote(path), action);
}

static const char *earlier_name(const struct stat *status, const char *name) {
    if (status->st_nlink < 2 || S_ISDIR(status->st_mode)) return NULL;
    for (const known_file *file = linked.items; file < linked.items + linked.count; file++)
        if (file->inode == status->st_ino && file->device == status->st_dev) return file->name;
    NC_APPEND(linked, (known_file){nc_tar_transform(name, 'h'), status->st_dev, status->st_ino});
    return NULL;
}

static bool is_up_to_date(const tar_member *m) {
    for (const known_file *file = archived.items; file < archived.items + archived.count; file++)
        if (file->time >= m->time.tv_sec && nc_equal(file->name, m->name)) return true;
    return false;
}

/* Returns false if the file did not hold what its header promised. */
static bool copy_data(int fd, const char *path, int64_t size) {
    nc_reader in;
    nc_reader_init(&in, fd);
    for (nc_span chunk; size && nc_read_chunk(&in, &chunk); size -= chunk.len)
        nc_tar_write(chunk.ptr, chunk.len = (size_t)NC_MIN(size, (int64_t)chunk.len));
    bool is_whole = !size;
    if (in.error) errno = in.error, in.error = 0, cannot_read("read", path);
    if (size) nc_warn("%s: File shrank by %lld bytes; padding with zeros", nc_tar_quote(path), size);
    if (size) nc_tar_status = NC_MAX(nc_tar_status, TAR_DIFFERENT);
    while (size--) nc_tar_write("", 1);
    nc_tar_pad(TAR_BLOCK);
    nc_reader_close(&in);
    return is_whole;
}

static tar_member describe(const char *name, const struct stat *status) {
    tar_member m = {.mode = status->st_mode & 07777, .time = {status->st_mtim.tv_sec}};
    m.type = S_ISDIR(status->st_mode) ? TAR_FOLDER : S_ISLNK(status->st_mode) ? TAR_SYMLINK : TAR_FILE;
    if (S_ISFIFO(status->st_mode)) m.type = TAR_FIFO;
    char *changed = nc_tar_transform(name, 'r');
    m.name = nc_format("%s%s", changed,
                       m.type == TAR_FOLDER && !(*changed && changed[strlen(changed) - 1] == '/') ? "/" : "");
    free(changed);
    if (nc_tar.has_fixed_time && (!nc_tar.clamps_time || m.time.tv_sec > nc_tar.fixed_time))
        m.time.tv_sec = nc_tar.fixed_time;
    for (int i = 0; i < 2; i++) {
        m.owners[i] = nc_tar.owners[i].name ? nc_tar.owners[i] : (tar_owner){NC_USER_NAME, NC_USER_ID};
        if (nc_tar.has_numeric_owners) m.owners[i].name = "";
    }
    return m;
}

static bool store(tar_member *m, const char *path, const struct stat *status) {
    static char target[NC_PATH_MAX];
    int fd = m->type == TAR_FILE ? open(path, O_RDONLY) : -1;
    if (m->type == TAR_FILE && fd < 0) return cannot_read("open", path), false;
    ssize_t len = m->type == TAR_SYMLINK ? readlink(path, target, sizeof target - 1) : 0;
    if (len < 0) return cannot_read("readlink", path), false;
    target[len] = 0;
    const char *earlier = earlier_name(status, nc_tar_relative(path, false));
    if (m->type == TAR_FILE && (status->st_nlink > 1 || nc_tar.names.count > 1)) nc_tar_relative(path, true);
    if (earlier) m->type = TAR_HARD_LINK;
    m->link = earlier ? nc_format("%s", earlier) : len ? nc_tar_transform(target, 's') : nc_format("%s", "");
    m->size = m->type == TAR_FILE ? status->st_size : 0;
    char *shown = nc_format("%s%s", path, m->type == TAR_FOLDER && path[strlen(path) - 1] != '/' ? "/" : "");
    bool is_stored = nc_tar_write_header(m);
    if (is_stored) nc_tar_show(m, shown);
    free(shown);
    if (is_stored && m->type == TAR_FILE) return copy_data(fd, path, m->size);
    if (fd >= 0) close(fd);
    return is_stored;
}

static void add_file(const char *path, const struct stat *status, const char *folder) {
    if (nc_tar_is_output(status)) return nc_warn("%s: file is the archive; not dumped", nc_tar_quote(path));
    if (S_ISCHR(status->st_mode)) return errno = ENOTSUP, cannot_read("archive", path);
    tar_member m = describe(nc_tar_relative(path, false), status);
    if (!is_up_to_date(&m) && store(&m, path, status) && nc_tar.removes_files)
        NC_APPEND(stored, (stored_file){nc_format("%s", path), folder});
    free(m.name), free(m.link);
}

static void add_tree(const tar_name *operand) {
    nc_tar_enter(operand->folder);
    for (nc_walk walk = {.root = operand->text, .follow = nc_tar.follows_links ? NC_FOLLOW_ALL : NC_FOLLOW_NONE};
         nc_walk_next(&walk);) {
        if (walk.event == NC_WALK_LEAVE) continue;
        int error = walk.event == NC_WALK_LOOP ? ELOOP : errno;
        walk.skip = nc_tar_is_excluded(walk.path, operand->exclusions);
        if (walk.skip) continue;
        errno = error;
        const struct stat *status =
            walk.event == NC_WALK_FILE || walk.event == NC_WALK_ENTER ? nc_walk_stat(&walk) : NULL;
        if (status) add_file(walk.path, status, operand->folder);
        if (!status) cannot_read(walk.event == NC_WALK_UNREADABLE ? "open" : "stat", walk.path);
        walk.skip = operand->matching.is_shallow;
    }
}

/* Returns where the members end. Adding to an archive that is damaged could overwrite some of them. */
static int64_t read_existing(void) {
    if (nc_equal(nc_tar.archive, "-")) nc_die_usage("Options '-Aru' are incompatible with '-f -'");
    if (nc_tar.compresses) nc_die_usage("Cannot update compressed archives");
    if (access(nc_tar.archive, F_OK) != 0) return -1;
    nc_tar_open_input();
    if (nc_tar.compresses) nc_warn("Cannot update compressed archives"), nc_tar_give_up();
    int64_t end = 0;
    for (tar_member m; nc_tar_read_header(&m); end = nc_tar_position()) {
        if (nc_tar.operation == 'u') NC_APPEND(archived, (known_file){nc_format("%s", m.name), .time = m.time.tv_sec});
        nc_tar_read_data(m.size, NULL, NULL);
    }
    if (nc_tar_status) nc_tar_give_up();
    nc_tar_close_input();
    return end;
}

void nc_tar_create(void) {
    nc_tar_open_output(nc_tar.operation == 'c' ? -1 : read_existing());
    for (size_t i = 0; i < nc_tar.names.count; i++) add_tree(&nc_tar.names.items[i]);
    nc_tar_close_output();
    while (stored.count--) {
        const stored_file *file = &stored.items[stored.count];
        nc_tar_enter(file->folder);
        if (unlink(file->path) != 0 && (errno != EISDIR || rmdir(file->path) != 0))
            nc_tar_cannot(errno == ENOTEMPTY ? "rmdir" : "unlink", file->path);
    }
}
