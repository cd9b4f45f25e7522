/* A store in a folder. An object is drafted, synced and renamed into place; a condition is checked under a lock.
 * No link inside the folder is followed. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sha256.h"
#include "tools/read.h"
#include "tools/state.h"
#include "workspace/jobs.h"
#include "workspace/store.h"

#define DRAFTS ".drafts"
enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC, DRAFT_LIFE_SECONDS = 3600, CONDITIONAL_MAX = 1 << 30 };

typedef struct {
    nc_store store;
    nc_buf path;    /* absolute, and ends in a slash */
    size_t trusted; /* the length of what the user wrote, in which links are followed */
} folder_store;

static folder_store *folder_of(nc_store *store) { return NC_CONTAINER(store, folder_store, store); }

static void shut(int fd) {
    int before = errno;
    if (fd >= 0) close(fd);
    errno = before;
}

static nacre_status failed(const nc_store *store, const char *verb, const char *key, nacre_error *err) {
    return nc_fail(err, NACRE_ESYSTEM, "cannot %s %s/%s: %s", verb, store->name, key, strerror(errno));
}

/* Goes down from `at`, which it closes. Only the workspace's own folder is private: those in it follow the umask. */
static int descend(int at, nacre_str path, int flags, bool makes) {
    char name[NAME_MAX + 1];
    for (nacre_str part; at >= 0 && nc_str_split(&part, &path, '/');) {
        if (part.len == 0) continue;
        (void)snprintf(name, sizeof name, "%.*s", (int)part.len, part.ptr);
        int next = openat(at, name, flags);
        if (next < 0 && errno == ENOENT && makes &&
            (mkdirat(at, name, flags & O_NOFOLLOW ? 0777 : 0700) == 0 || errno == EEXIST)) {
            int parent = openat(at, ".", FOLDER_FLAGS);
            if (parent >= 0 && fsync(parent) == 0) next = openat(at, name, flags);
            shut(parent);
        }
        shut(at);
        at = next;
    }
    return at;
}

static int open_folder(const folder_store *self, nacre_str inner, bool makes) {
    char top[PATH_MAX];
    nacre_str path = nc_buf_str(&self->path), trusted = {path.ptr, self->trusted};
    (void)snprintf(top, sizeof top, "%.*s", (int)trusted.len, trusted.ptr);
    int at = open(top, FOLDER_FLAGS);
    if (at < 0 && errno == ENOENT && makes) {
        shut(descend(open("/", FOLDER_FLAGS | O_PATH), trusted, FOLDER_FLAGS | O_PATH, true));
        int why = errno;
        if ((at = open(top, FOLDER_FLAGS)) < 0) errno = why;
    }
    at = descend(at, nc_str_from(path, trusted.len), FOLDER_FLAGS | O_NOFOLLOW, makes);
    return descend(at, inner, FOLDER_FLAGS | O_NOFOLLOW, makes);
}

static int open_parent(const char **name, nc_store *store, const char *key, bool makes) {
    const char *slash = strrchr(key, '/');
    *name = slash ? slash + 1 : key;
    return open_folder(folder_of(store), (nacre_str){key, (size_t)(*name - key)}, makes);
}

static nacre_status read_object(nc_buf *out, int fd, nc_store *store, const char *key, nacre_error *err) {
    struct stat info;
    if (fstat(fd, &info) != 0) return failed(store, "read", key, err);
    if (!S_ISREG(info.st_mode)) return nc_fail(err, NACRE_EINVAL, "%s/%s is not a regular file", store->name, key);
    return (uint64_t)info.st_size > out->ceiling ? NACRE_ELIMIT : nc_read_all(out, fd, key, err);
}

static nacre_status get(nc_buf *out, nc_version *version, nc_store *store, const char *key, const atomic_bool *cancel,
                        nacre_error *err) {
    (void)cancel;
    const char *name;
    int parent = open_parent(&name, store, key, false);
    int fd = parent < 0 ? -1 : openat(parent, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    shut(parent);
    nacre_status status = fd >= 0           ? read_object(out, fd, store, key, err)
                          : errno == ENOENT ? NACRE_ENOTFOUND
                                            : failed(store, "read", key, err);
    shut(fd);
    if (version) version->seen_ms = nc_clock_ns(CLOCK_REALTIME) / NC_MS;
    if (version && status == NACRE_OK) {
        nc_sha256 hash = nc_sha256_start();
        nc_sha256_add(&hash, nc_buf_str(out));
        memcpy(version->tag, nc_sha256_hex(&hash).digits, sizeof(nc_digest));
    }
    return status;
}

static nacre_status check_condition(nc_store *store, const char *key, const nc_version *expected, nacre_error *err) {
    nc_buf data = nc_buf_make(NULL, CONDITIONAL_MAX);
    nc_version found = {0};
    nacre_status status = get(&data, &found, store, key, NULL, err);
    nc_buf_dispose(&data);
    if (status != NACRE_OK && status != NACRE_ENOTFOUND) return status;
    return strcmp(found.tag, expected->tag) == 0 ? NACRE_OK : NACRE_ESTALE;
}

static nacre_status install(nc_store *store, const char *key, int drafts, const char *draft, const nc_version *expected,
                            nacre_error *err) {
    const char *name;
    int parent = open_parent(&name, store, key, true), lock = -1;
    nacre_status status = parent < 0 ? failed(store, "write", key, err) : NACRE_OK;
    if (status == NACRE_OK && expected) {
        lock = openat(parent, ".lock", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
        status = lock >= 0 && nc_state_lock(lock, LOCK_EX) ? check_condition(store, key, expected, err)
                                                           : failed(store, "lock", key, err);
    }
    if (status == NACRE_OK && (renameat(drafts, draft, parent, name) != 0 || fsync(parent) != 0))
        status = failed(store, "write", key, err);
    if (lock >= 0) flock(lock, LOCK_UN); /* Closing would not do it, if this process has forked meanwhile. */
    shut(lock);
    shut(parent);
    return status;
}

static nacre_status put(nc_store *store, const char *key, nacre_str data, const nc_version *expected,
                        nacre_error *err) {
    char draft[24];
    (void)snprintf(draft, sizeof draft, "%016" PRIx64, nc_random_number());
    int drafts = open_folder(folder_of(store), NC_LIT(DRAFTS), true);
    int fd = drafts < 0 ? -1 : openat(drafts, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    nacre_status status = fd >= 0 && nc_state_write(fd, data) && fsync(fd) == 0
                              ? install(store, key, drafts, draft, expected, err)
                              : failed(store, "write", key, err);
    if (fd >= 0 && status != NACRE_OK) unlinkat(drafts, draft, 0);
    shut(fd);
    shut(drafts);
    return status;
}

/* What a killed writer left. One that is only slow finds its draft gone, and fails. */
static void remove_old_drafts(nc_store *store) {
    int fd = open_folder(folder_of(store), NC_LIT(DRAFTS), false);
    DIR *drafts = fd < 0 ? NULL : fdopendir(fd);
    struct stat info;
    for (const struct dirent *entry; drafts && (entry = readdir(drafts)) != NULL;)
        if (fstatat(fd, entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode) &&
            info.st_mtime < time(NULL) - DRAFT_LIFE_SECONDS)
            unlinkat(fd, entry->d_name, 0);
    if (drafts)
        closedir(drafts);
    else
        shut(fd);
}

static nacre_status list(nc_buf *out, nc_store *store, const char *folder, nacre_error *err) {
    if (*folder) remove_old_drafts(store);
    int fd = open_folder(folder_of(store), nacre_cstr(folder), false);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream) {
        shut(fd);
        return errno == ENOENT ? NACRE_OK : failed(store, "list", folder, err);
    }
    for (const struct dirent *entry; (errno = 0, entry = readdir(stream)) != NULL;) {
        struct stat info = {.st_mode = DTTOIF(entry->d_type)};
        if (entry->d_type == DT_UNKNOWN) (void)fstatat(fd, entry->d_name, &info, AT_SYMLINK_NOFOLLOW);
        if (entry->d_name[0] != '.' && !S_ISDIR(info.st_mode))
            nc_buf_add(out, (nacre_str){entry->d_name, strlen(entry->d_name) + 1});
    }
    nacre_status status = errno ? failed(store, "list", folder, err) : NACRE_OK;
    closedir(stream);
    return status;
}

static nacre_status remove_object(nc_store *store, const char *key, nacre_error *err) {
    const char *name;
    int parent = open_parent(&name, store, key, false);
    bool is_gone = (parent >= 0 && unlinkat(parent, name, 0) == 0) || errno == ENOENT;
    shut(parent);
    return is_gone ? NACRE_OK : failed(store, "delete", key, err);
}

static void free_store(nc_store *store) {
    nc_buf_dispose(&folder_of(store)->path);
    nc_free(NULL, folder_of(store));
}

nacre_status nc_folder_open(nc_store **out, nacre_str path, const char *part, nacre_error *err) {
    static const nc_store_kind kind = {get, put, list, remove_object, free_store};
    char here[PATH_MAX] = "";
    if (path.ptr[0] != '/' && !getcwd(here, sizeof here))
        return nc_fail(err, NACRE_ESYSTEM, "cannot find the working folder: %s", strerror(errno));
    folder_store *self = nc_alloc(NULL, sizeof *self);
    if (!self) return nc_out_of_memory(err);
    *self = (folder_store){{&kind, .is_proven = true}, nc_buf_make(NULL, PATH_MAX - 1)};
    nc_buf_addf(&self->path, "%s/", here);
    nc_buf_add(&self->path, path);
    nc_buf_addc(&self->path, '/');
    self->trusted = self->path.len;
    nc_buf_adds(&self->path, part);
    if (self->path.status != NACRE_OK) {
        bool is_long = self->path.status == NACRE_ELIMIT;
        free_store(&self->store);
        return is_long ? nc_fail(err, NACRE_ECONFIG, "the path of the workspace is too long") : nc_out_of_memory(err);
    }
    *out = &self->store;
    return NACRE_OK;
}
