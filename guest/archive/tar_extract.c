/* Extracting. An archive must not be able to write outside the folder: names lose a leading slash and may not have
 * "..", and symbolic links that could lead out are made last, so that nothing is written through them. */
#include "archive/tar.h"

/* A folder's mode and time, or a link, that waits for the end. */
typedef struct {
    char *path, *link;
    mode_t mode;
    struct timespec time;
    ino_t placeholder;
} delayed;

static NC_LIST(delayed) waiting;

static bool has_dot_dot(const char *name) {
    for (const char *at = name; (at = strstr(at, "..")); at += 2)
        if ((at == name || at[-1] == '/') && strchr("/", at[2])) return true;
    return false;
}

/* Returns a new string, or NULL if nothing is left of the name. */
static char *local_name(const char *name, bool is_link) {
    name = nc_tar_relative(name, is_link);
    for (int i = 0; i < nc_tar.strip; i++) {
        name += strspn(name, "/"), name += strcspn(name, "/"), name += strspn(name, "/");
        if (!*name) return NULL;
    }
    size_t len = strlen(name);
    while (len > 1 && name[len - 1] == '/') len--;
    char *trimmed = nc_duplicate(name, len), *changed = nc_tar_transform(trimmed, is_link ? 'h' : 'r');
    free(trimmed);
    return changed;
}

static void make_parents(char *path) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') *slash = 0, mkdir(path, 0777);
}

static void set_time(const char *path, struct timespec time) {
    if (!nc_tar.touches)
        utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_NOW}, time}, AT_SYMLINK_NOFOLLOW);
}

static mode_t mode_of(const tar_member *m) {
    mode_t mask = umask(0);
    umask(mask);
    return nc_tar.keeps_modes ? m->mode : m->mode & 0777 & ~mask;
}

static void delay(const char *path, const char *link, const tar_member *m) {
    struct stat status = {0};
    char *here = getcwd(NULL, 0);
    lstat(path, &status);
    NC_APPEND(waiting, (delayed){*path == '/' ? nc_format("%s", path) : nc_format("%s/%s", here, path),
                                 link ? nc_format("%s", link) : NULL, mode_of(m), m->time, status.st_ino});
    free(here);
}

/* Returns false if what is there is to stay. */
static bool make_way(const tar_member *m, char *path) {
    struct stat status;
    if (lstat(path, &status) != 0) return make_parents(path), true;
    if (m->type == TAR_FOLDER && S_ISDIR(status.st_mode)) return nc_tar.overwriting == TAR_REPLACE;
    if (nc_tar.overwriting == TAR_KEEP_OLD) return true; /* so that creating it fails */
    if (nc_tar.overwriting == TAR_SKIP_OLD) {
        if (nc_tar.verbosity) nc_warn("%s: skipping existing file", nc_tar_quote(path));
        return false;
    }
    if (nc_tar.overwriting == TAR_KEEP_NEWER && status.st_mtim.tv_sec >= m->time.tv_sec)
        return nc_warn("Current %s is newer or same age", nc_quote_value(path)), false;
    (S_ISDIR(status.st_mode) ? rmdir : unlink)(path);
    return true;
}

static void write_bytes(nc_span bytes, void *out) { nc_write(out, bytes.ptr, bytes.len); }

/* Returns whether it took the member's data. */
static bool make_file(const tar_member *m, const char *path) {
    nc_writer out = {.fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600), .name = path};
    if (out.fd < 0) return nc_tar_cannot("open", path), false;
    nc_tar_read_data(m->size, write_bytes, &out);
    nc_writer_close(&out);
    chmod(path, mode_of(m)), set_time(path, m->time);
    return true;
}

static void make_pipe(const tar_member *m, const char *path) {
    if (mkfifo(path, 0600) != 0) return nc_tar_cannot("mkfifo", path);
    chmod(path, mode_of(m)), set_time(path, m->time);
}

static void make_folder(const tar_member *m, const char *path) {
    struct stat status;
    if (mkdir(path, 0700) != 0 && (errno != EEXIST || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode)))
        return nc_tar_cannot("mkdir", path);
    delay(path, NULL, m);
}

static void cannot_link(const char *kind, const char *target, const char *path) {
    int error = errno;
    char *action = nc_format("%s to %s", kind, nc_quote_value(target));
    errno = error, nc_tar_cannot(action, path);
    free(action);
}

static void make_symlink(const char *target, const char *path, struct timespec time) {
    if (symlink(target, path) != 0) return cannot_link("create symlink", target, path);
    set_time(path, time);
}

static void make_symlink_safely(const tar_member *m, const char *path) {
    char *target = nc_tar_transform(m->link, 's');
    int fd;
    if (nc_tar.keeps_absolute || (*target != '/' && !has_dot_dot(target)))
        make_symlink(target, path, m->time);
    else if ((fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0)) < 0)
        nc_tar_cannot("open", path);
    else
        close(fd), delay(path, target, m);
    free(target);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return lstat(a, &first) == 0 && lstat(b, &second) == 0 && first.st_ino == second.st_ino &&
           first.st_dev == second.st_dev;
}

static void make_hard_link(const tar_member *m, char *path) {
    char *target = local_name(m->link, true);
    if (!target)
        target = nc_format("%s", m->link), errno = ENOENT, cannot_link("hard link", target, path);
    else if (!is_same_file(target, path) && make_way(m, path) && link(target, path) != 0)
        cannot_link("hard link", target, path);
    free(target);
}

static bool make(const tar_member *m, char *path) {
    bool is_special = m->type == TAR_CHARACTER_DEVICE || m->type == TAR_BLOCK_DEVICE;
    if (nc_tar.to_stdout) return nc_tar_read_data(m->size, write_bytes, &nc_stdout), true;
    if (is_special) return errno = EPERM, nc_tar_cannot("mknod", path), false;
    if (m->type == TAR_HARD_LINK) return make_hard_link(m, path), false;
    if (!make_way(m, path)) return false;
    if (m->type == TAR_FOLDER) return make_folder(m, path), false;
    if (m->type == TAR_FIFO) return make_pipe(m, path), false;
    if (m->type == TAR_SYMLINK) return make_symlink_safely(m, path), false;
    if (m->type != TAR_FILE)
        nc_warn("%s: Unknown file type '%c', extracted as normal file", nc_tar_quote(path), m->type);
    return make_file(m, path);
}

void nc_tar_extract(const tar_member *m) {
    char *path = local_name(m->name, false);
    bool is_refused = !nc_tar.keeps_absolute && has_dot_dot(m->name);
    if (is_refused) nc_warn("%s: Member name contains '..'", nc_tar_quote(m->name)), nc_tar_status = TAR_FAILURE;
    bool is_wanted = path && *path && !is_refused;
    if (is_wanted) nc_tar_show(m, m->name);
    if (!is_wanted || !make(m, path)) nc_tar_read_data(m->size, NULL, NULL);
    free(path);
}

/* Links come first, because making them changes their folders' times. Then folders, the innermost first. */
void nc_tar_finish_extracting(void) {
    struct stat status;
    for (const delayed *d = waiting.items; d < waiting.items + waiting.count; d++) {
        if (!d->link || lstat(d->path, &status) != 0 || status.st_ino != d->placeholder || status.st_mode != S_IFREG)
            continue;
        unlink(d->path), make_symlink(d->link, d->path, d->time);
    }
    while (waiting.count) {
        const delayed *d = &waiting.items[--waiting.count];
        if (!d->link && lstat(d->path, &status) == 0 && status.st_ino == d->placeholder && S_ISDIR(status.st_mode))
            set_time(d->path, d->time), chmod(d->path, d->mode);
    }
}
