/* Random operations, applied both to a sandbox and to a scratch folder with Linux's own calls. Every result, every
 * error and the final trees must agree. Paths start one folder down and have one ".." at most, and links have none,
 * so that Linux's side cannot leave its folder. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "files.h"
#include "kernel/fs/host.h"

enum { SEEDS = 40, OPERATIONS = 500, SLOTS = 4, LARGEST_TRANSFER = 70000 };
typedef enum { MEMORY, OVERLAY, WRITE_THROUGH } backing;

typedef struct {
    files box;
    uint64_t random;
    int top; /* Linux's counterpart of /workspace */
    int theirs[SLOTS];
    int64_t ours[SLOTS];
    char row[64];
} duel;

static uint32_t pick(duel *game, uint32_t bound) { return check_random(&game->random, bound); }
static int64_t theirs(int64_t result) { return result < 0 ? nc_host_error() : result; }

static void agree(int64_t ours, int64_t linux_result) {
    CHECK_STR(nacre_cstr(files_error_name(ours)), files_error_name(linux_result));
}

/* Paths start in p/, and climb once at most. What a link can lead to is at or beneath the link's own folder. */
static void make_path(duel *game, char path[64], const char *start, bool may_climb) {
    static const char *const names[] = {"a", "b", "c", "a", "b", "c", "a", "b", "d", "."};
    int length = snprintf(path, 64, "%s", start);
    for (uint32_t i = 0, count = 1 + pick(game, 7) / 3; i < count; i++) {
        bool climbs = may_climb && i > 0 && i + 1 == count && pick(game, 12) == 0;
        length += snprintf(path + length, 8, "%s%s", i ? "/" : "", climbs ? ".." : names[pick(game, NC_COUNT(names))]);
    }
    if (pick(game, 12) == 0) (void)snprintf(path + length, 2, "/");
}

static void compare_stat(const nc_stat *ours, const struct stat *info) {
    uint32_t type = S_ISDIR(info->st_mode) ? NC_TYPE_DIRECTORY : NC_TYPE_FILE;
    CHECK_INT(ours->type, S_ISLNK(info->st_mode) ? NC_TYPE_SYMLINK : type);
    CHECK_INT(ours->mode, info->st_mode & 07777);
    if (S_ISDIR(info->st_mode)) return;
    CHECK_INT(ours->size, info->st_size);
    CHECK_INT(ours->links, info->st_nlink);
}

static void close_slot(duel *game, uint32_t slot) {
    if (game->theirs[slot] < 0) return;
    close(game->theirs[slot]);
    SYS(&game->box, close, arg_fd(&game->box, game->ours[slot]));
    game->theirs[slot] = -1;
}

static void play_open(duel *game, const char *path, uint32_t mode) {
    static const struct {
        uint32_t ours, one_in;
        int theirs;
    } options[] = {{NC_O_CREATE, 2, O_CREAT},
                   {NC_O_EXCLUSIVE, 6, O_EXCL},
                   {NC_O_TRUNCATE, 5, O_TRUNC},
                   {NC_O_APPEND, 5, O_APPEND},
                   {NC_O_NOFOLLOW, 8, O_NOFOLLOW}};
    uint32_t access = pick(game, 3), flags = access + 1, slot = pick(game, SLOTS);
    int linux_flags = (int)access;
    for (size_t i = 0; i < NC_COUNT(options); i++) {
        if (pick(game, options[i].one_in)) continue;
        flags |= options[i].ours;
        linux_flags |= options[i].theirs;
    }
    if (!(flags & NC_O_CREATE) && pick(game, 8) == 0) flags |= NC_O_DIRECTORY, linux_flags |= O_DIRECTORY;
    check_row("%s: open %s, flags %#x", game->row, path, flags);
    close_slot(game, slot);
    game->ours[slot] = SYS(&game->box, open, arg_text(path), arg_number(flags), arg_number(mode));
    game->theirs[slot] = (int)theirs(openat(game->top, path, linux_flags, mode));
    agree(game->ours[slot], game->theirs[slot]);
}

static void play_descriptor(duel *game) {
    static char data[LARGEST_TRANSFER], expected[LARGEST_TRANSFER];
    uint32_t slot = pick(game, SLOTS), what = pick(game, 6);
    int fd = game->theirs[slot];
    if (fd < 0) return;
    files *box = &game->box;
    nc_arg file = arg_fd(box, game->ours[slot]);
    size_t size = 1 + pick(game, pick(game, 8) ? 40 : LARGEST_TRANSFER);
    int64_t place = pick(game, pick(game, 4) ? 60 : 200000), offset = pick(game, 2) ? -1 : place, ours;
    check_row("%s: descriptor operation %u, size %zu, at %d or %d", game->row, what, size, (int)offset, (int)place);
    struct stat info = {0};
    nc_stat stat = {0};
    CHECK(fstat(fd, &info) == 0);
    CHECK_INT(SYS(box, fstat, file, arg_out(&stat, sizeof stat)), 0);
    compare_stat(&stat, &info);
    if (what < 2) {
        memset(data, 'a' + (int)pick(game, 26), size);
        ours = SYS(box, write, file, {.text = {data, size}}, arg_number(offset));
        CHECK_INT(ours, theirs(offset < 0 ? write(fd, data, size) : pwrite(fd, data, size, offset)));
    } else if (what < 4) {
        ours = SYS(box, read, file, arg_out(data, size), arg_number(offset));
        CHECK_INT(ours, theirs(offset < 0 ? read(fd, expected, size) : pread(fd, expected, size, offset)));
        CHECK(ours < 0 || memcmp(data, expected, (size_t)ours) == 0);
    } else if (what == 4) {
        agree(SYS(box, truncate, file, arg_number(place)), theirs(ftruncate(fd, place)));
    } else if (S_ISREG(info.st_mode)) {
        int whence = (int)pick(game, 3);
        ours = SYS(box, seek, file, arg_number(place - 20), arg_number(whence));
        CHECK_INT(ours, theirs(lseek(fd, place - 20, whence)));
    }
}

static void play_stat(duel *game, const char *path) {
    bool follows = pick(game, 2);
    nc_stat stat = {0};
    struct stat info = {0};
    int64_t ours =
        SYS(&game->box, stat, arg_text(path), arg_number(follows ? 0 : NC_O_NOFOLLOW), arg_out(&stat, sizeof stat));
    agree(ours, theirs(fstatat(game->top, path, &info, follows ? 0 : AT_SYMLINK_NOFOLLOW)));
    if (ours == 0) compare_stat(&stat, &info);
}

/* Linux's versions differ on which comes first: a slash after a file, or a target above the source. */
static void play_rename(duel *game, const char *from, const char *to) {
    int64_t ours = SYS(&game->box, rename, arg_text(from), arg_text(to));
    struct stat info = {0};
    /* An rw mount will not move a folder up unless it can read all the links inside. */
    if (ours == -NC_EACCES && nc_writes_through(game->box.kernel->fs->workspace) &&
        fstatat(game->top, from, &info, 0) == 0 && S_ISDIR(info.st_mode))
        return;
    int64_t expected = theirs(renameat(game->top, from, game->top, to));
    bool has_slash = from[strlen(from) - 1] == '/' || to[strlen(to) - 1] == '/';
    if (!has_slash || ours != -NC_ENOTDIR || expected != -NC_ENOTEMPTY) agree(ours, expected);
}

static void play(duel *game) {
    static const uint32_t modes[] = {0755, 0755, 0755, 0755, 0755, 0700, 0700, 0777, 0644, 0555, 0311, 0};
    char path[64], other[64], target[64];
    make_path(game, path, "p/", true);
    make_path(game, other, "p/", true);
    make_path(game, target, "", false);
    files *box = &game->box;
    nc_arg first = arg_text(path), second = arg_text(other);
    uint32_t what = pick(game, 22), mode = modes[pick(game, NC_COUNT(modes))];
    int top = game->top;
    check_row("%s: operation %u on %s and %s, target %s, mode %o", game->row, what, path, other, target, mode);
    switch (what) {
    case 0 ... 2: agree(SYS(box, mkdir, first, arg_number(mode)), theirs(mkdirat(top, path, mode))); break;
    case 3: agree(SYS(box, remove, first, arg_number(0)), theirs(unlinkat(top, path, 0))); break;
    case 4:
        agree(SYS(box, remove, first, arg_number(NC_O_DIRECTORY)), theirs(unlinkat(top, path, AT_REMOVEDIR)));
        break;
    case 5 ... 8: play_rename(game, path, other); break;
    case 9: agree(SYS(box, link, first, second), theirs(linkat(top, path, top, other, 0))); break;
    case 10: agree(SYS(box, symlink, arg_text(target), first), theirs(symlinkat(target, top, path))); break;
    case 11:
        if (!strstr(path, "..") && strcmp(path, "p/.") != 0)
            agree(SYS(box, chmod, first, arg_number(mode)), theirs(fchmodat(top, path, mode, 0)));
        break;
    case 12 ... 13: play_stat(game, path); break;
    case 14 ... 16: play_open(game, path, mode); break;
    default: play_descriptor(game);
    }
}

static int is_listed(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static void compare_file(duel *game, const char *path) {
    nacre_bytes ours;
    CHECK_OK(nacre_file_read(&ours, game->box.sandbox, nacre_cstr(path), &check_error));
    int fd = openat(game->top, path, O_RDONLY);
    char *expected = malloc(ours.len + 1);
    bool is_equal = fd >= 0 && expected && read(fd, expected, ours.len + 1) == (ssize_t)ours.len &&
                    memcmp(expected, ours.ptr, ours.len) == 0;
    if (fd >= 0) close(fd);
    free(expected);
    nacre_bytes_free(&ours);
    CHECK(is_equal);
}

static void compare_trees(duel *game, const char *path) {
    check_row("%s: the final %s", game->row, path);
    nc_stat stat = {0};
    struct stat info = {0};
    CHECK_INT(SYS(&game->box, stat, arg_text(path), arg_number(NC_O_NOFOLLOW), arg_out(&stat, sizeof stat)), 0);
    CHECK(fstatat(game->top, path, &info, AT_SYMLINK_NOFOLLOW) == 0);
    compare_stat(&stat, &info);
    if (S_ISLNK(info.st_mode)) return;
    agree(SYS(&game->box, chmod, arg_text(path), arg_number(0700)), theirs(fchmodat(game->top, path, 0700, 0)));
    if (S_ISREG(info.st_mode)) {
        compare_file(game, path);
        return;
    }
    struct dirent **entries;
    int count = scandirat(game->top, path, &entries, is_listed, alphasort);
    char names[64] = "", child[256];
    for (int i = 0; i < count; i++) {
        (void)snprintf(&names[2 * i], 3, "%c ", entries[i]->d_name[0]);
        free(entries[i]);
    }
    free((void *)entries);
    CHECK_STR(files_names(&game->box, path), names);
    for (const char *name = names; *name; name += 2) {
        (void)snprintf(child, sizeof child, "%.250s/%c", path, *name);
        compare_trees(game, child);
    }
}

static const struct {
    const char *name, *text;
} start[] = {{"p", NULL},        {"p/a", NULL}, {"p/a/a", NULL},  {"p/a/a/b", "deep"}, {"p/a/b", "one"},
             {"p/a/c", "->a/b"}, {"p/b", NULL}, {"p/b/a", "two"}, {"p/b/c", NULL},     {"p/c", "three"}};

static void fill(const char *folder) {
    for (size_t i = 0; i < NC_COUNT(start); i++) scratch_put(folder, start[i].name, start[i].text);
}

static void check_untouched(const char *folder) {
    char fresh[256];
    scratch_make(fresh);
    fill(fresh);
    duel game = {files_open(NULL), .top = open(fresh, O_RDONLY), .row = "the host beneath an overlay"};
    files_mount(&game.box, folder, "/workspace", NACRE_MOUNT_OVERLAY);
    compare_trees(&game, "p");
    close(game.top);
    files_close(&game.box);
    scratch_remove(fresh);
}

static void run_seed(backing kind, uint64_t seed) {
    char reference[256], mounted[256];
    scratch_make(reference);
    scratch_make(mounted);
    duel game = {files_open(NULL), seed, open(reference, O_RDONLY), {-1, -1, -1, -1}};
    CHECK(chmod(reference, 0755) == 0 && chmod(mounted, 0755) == 0);
    SYS(&game.box, umask, arg_number(0));
    if (kind == MEMORY) {
        scratch_put(reference, "p", NULL);
        CHECK_INT(SYS(&game.box, mkdir, arg_text("p"), arg_number(0755)), 0);
    } else {
        fill(reference);
        fill(mounted);
        files_mount(&game.box, mounted, "/workspace", kind == OVERLAY ? NACRE_MOUNT_OVERLAY : NACRE_MOUNT_RW);
        game.box.kernel->fs->avoids_openat2 = seed % 2;
    }
    for (int i = 0; i < OPERATIONS; i++) {
        (void)snprintf(game.row, sizeof game.row, "seed %d, step %d", (int)seed, i);
        play(&game);
        if (i % 8 == 0) agree(SYS(&game.box, chmod, arg_text("p"), arg_number(0755)), fchmodat(game.top, "p", 0755, 0));
    }
    for (uint32_t slot = 0; slot < SLOTS; slot++) close_slot(&game, slot);
    compare_trees(&game, "p");
    close(game.top);
    files_close(&game.box);
    if (kind == OVERLAY) check_untouched(mounted);
    scratch_remove(reference);
    scratch_remove(mounted);
}

/* Root gives up its powers, so that Linux treats it as the ordinary owner that the sandbox's user is. */
static void run_seeds(backing kind) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {{0}};
    CHECK(syscall(SYS_capset, &header, none) == 0);
    umask(0);
    const char *wanted = getenv("SEEDS");
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : SEEDS); seed++) run_seed(kind, seed);
}

TEST(memory_agrees_with_linux) { run_seeds(MEMORY); }
TEST(an_overlay_agrees_with_linux) { run_seeds(OVERLAY); }
TEST(an_rw_mount_agrees_with_linux) { run_seeds(WRITE_THROUGH); }
