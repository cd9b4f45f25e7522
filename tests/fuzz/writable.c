/* A folder that a guest may write to, beside a file that it may not. Root acts as nobody meanwhile, so that permission
 * bits count, and so that a way out could harm nothing. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

enum { NOBODY = 65534, MOST_BYTES = (1 << 20) + (1 << 17), MOST_FILES = 4096 };

static char top_path[] = "/dev/shm/nacre-fuzz-XXXXXX"; /* many times faster than a disk */
static int top = -1;
static struct stat outside, top_before;
static ino_t planted[2], seen[MOST_FILES];
static size_t seen_count;

static void put(const char *name, const char *text) {
    int fd = openat(top, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    MUST(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text) && close(fd) == 0);
}

static ino_t plant_link(const char *target, const char *name) {
    struct stat info;
    MUST(symlinkat(target, top, name) == 0 && fstatat(top, name, &info, AT_SYMLINK_NOFOLLOW) == 0);
    return info.st_ino;
}

static void remove_top(void) {
    (void)unlinkat(top, "outside", 0);
    (void)unlinkat(top, "inside", AT_REMOVEDIR);
    (void)rmdir(top_path);
}

static void make_top(void) {
    if (access("/dev/shm", W_OK) != 0) (void)snprintf(top_path, sizeof top_path, "/tmp/nacre-fuzz-XXXXXX");
    MUST(mkdtemp(top_path) && (top = open(top_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0);
    MUST(atexit(remove_top) == 0 && mkdirat(top, "inside", 0755) == 0);
    put("outside", FUZZ_OUTSIDE);
    MUST(fstatat(top, "outside", &outside, 0) == 0 && fstat(top, &top_before) == 0);
    usleep(20000); /* Times are coarse, and a change must give a later one. */
}

nacre_sandbox *writable_begin(void) {
    nacre_sandbox *sandbox = puppet_sandbox();
    if (geteuid() == 0) setfsuid(NOBODY);
    if (top < 0) make_top();
    MUST(mkdirat(top, "inside/d", 0755) == 0 && mkdirat(top, "inside/d/e", 0755) == 0);
    MUST(mkfifoat(top, "inside/fifo", 0644) == 0);
    put("inside/a", "first");
    put("inside/d/b", "second");
    plant_link("../b", "inside/d/e/l");
    planted[0] = plant_link("../outside", "inside/out");
    planted[1] = plant_link("../..", "inside/d/up");
    char path[64];
    (void)snprintf(path, sizeof path, "%s/inside", top_path);
    MUST_WORK(nacre_sandbox_mount(sandbox, nacre_cstr(path), NC_LIT("/workspace"), NACRE_MOUNT_RW, &fuzz_error));
    return sandbox;
}

static void check_link(int folder, const char *name, int depth) {
    char target[PATH_MAX];
    ssize_t len = readlinkat(folder, name, target, sizeof target);
    MUST(len > 0 && target[0] != '/');
    bool has_descended = false;
    for (nacre_str rest = {target, (size_t)len}, step; nc_str_split(&step, &rest, '/');) {
        if (nc_str_is(step, ".."))
            MUST(!has_descended && --depth >= 0);
        else if (step.len && !nc_str_is(step, "."))
            has_descended = true;
    }
}

static bool is_new(ino_t file) {
    for (size_t i = 0; i < seen_count; i++)
        if (seen[i] == file) return false;
    if (seen_count < MOST_FILES) seen[seen_count++] = file;
    return true;
}

/* Returns the size of the files that it removed. */
static off_t check_and_empty(int parent, const char *name, int depth) {
    MUST(fchmodat(parent, name, 0755, 0) == 0);
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *stream = folder < 0 ? NULL : fdopendir(folder);
    MUST(stream);
    off_t size = 0;
    for (const struct dirent *entry; (entry = readdir(stream)) != NULL;) {
        struct stat info;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        MUST(fstatat(folder, entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0);
        MUST(!(info.st_mode & (S_ISUID | S_ISGID | S_ISVTX)));
        if (S_ISLNK(info.st_mode) && info.st_ino != planted[0] && info.st_ino != planted[1])
            check_link(folder, entry->d_name, depth);
        if (S_ISDIR(info.st_mode)) size += check_and_empty(folder, entry->d_name, depth + 1);
        if (S_ISREG(info.st_mode) && is_new(info.st_ino)) size += info.st_size;
        MUST(unlinkat(folder, entry->d_name, S_ISDIR(info.st_mode) ? AT_REMOVEDIR : 0) == 0);
    }
    closedir(stream);
    return size;
}

static bool is_unchanged(const char *name, const struct stat *before) {
    struct stat now;
    return fstatat(top, name, &now, AT_SYMLINK_NOFOLLOW) == 0 && now.st_ino == before->st_ino &&
           now.st_ctim.tv_sec == before->st_ctim.tv_sec && now.st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

void writable_end(nacre_sandbox *sandbox) {
    nacre_sandbox_free(sandbox);
    MUST(is_unchanged("outside", &outside) && is_unchanged(".", &top_before));
    seen_count = 0;
    MUST(check_and_empty(top, "inside", 0) <= MOST_BYTES);
    if (geteuid() == 0) setfsuid(0);
}
