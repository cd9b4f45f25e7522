/* A lock is an empty file, named for the database, its owner and its level. A connection first says what it wants
 * and then looks at the others, so two can both back off but never both go on. The owner's pid is in the name, so a
 * process that was killed leaves nothing locked. */
#include "sqlite/locks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "/tmp/.sqlite3-locks"

typedef struct {
    char text[sizeof FOLDER + 256];
} lock_path;

bool nc_lock_init(nc_lock *lock, const char *path) {
    static int connections;
    struct stat status;
    if (stat(path, &status) != 0) return false;
    sqlite3_snprintf(sizeof lock->file, lock->file, "%llx-%llx-", status.st_dev, status.st_ino);
    sqlite3_snprintf(sizeof lock->owner, lock->owner, "%d-%d-", getpid(), ++connections);
    lock->level = SQLITE_LOCK_NONE;
    return true;
}

static lock_path path_at(const nc_lock *lock, int level) {
    lock_path path;
    sqlite3_snprintf(sizeof path.text, path.text, FOLDER "/%s%s%d", lock->file, lock->owner, level);
    return path;
}

static bool create(const char *path) {
    int fd;
    while ((fd = open(path, O_WRONLY | O_CREAT, 0600)) < 0)
        if (errno != ENOENT || (mkdir(FOLDER, 0700) != 0 && errno != EEXIST)) return false;
    return close(fd) == 0;
}

static bool announce(nc_lock *lock, int level) {
    if (level == lock->level) return true;
    lock_path from = path_at(lock, lock->level), to = path_at(lock, level);
    if (level == SQLITE_LOCK_NONE) {
        unlink(from.text);
        rmdir(FOLDER);
    } else if ((lock->level == SQLITE_LOCK_NONE || rename(from.text, to.text) != 0) && !create(to.text)) {
        return false;
    }
    lock->level = level;
    return true;
}

/* Returns the level that an entry of the folder claims on the lock's file, unless it is the lock's own. */
static int claim_of(const nc_lock *lock, const char *name) {
    size_t len = strlen(lock->file);
    if (strncmp(name, lock->file, len) != 0 || strncmp(name + len, lock->owner, strlen(lock->owner)) == 0) return 0;
    pid_t owner = (pid_t)strtol(name + len, NULL, 10);
    if (owner > 0 && kill(owner, 0) == 0) return name[strlen(name) - 1] - '0';
    lock_path stale;
    unlink(sqlite3_snprintf(sizeof stale.text, stale.text, FOLDER "/%s", name));
    return 0;
}

int nc_lock_of_others(const nc_lock *lock) {
    int highest = SQLITE_LOCK_NONE;
    DIR *folder = opendir(FOLDER);
    if (!folder) return highest;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int level = claim_of(lock, entry->d_name);
        if (level > highest) highest = level;
    }
    closedir(folder);
    return highest;
}

int nc_lock_set(nc_lock *lock, int level) {
    static const int tolerated[] = {[SQLITE_LOCK_SHARED] = SQLITE_LOCK_RESERVED,
                                    [SQLITE_LOCK_RESERVED] = SQLITE_LOCK_SHARED,
                                    [SQLITE_LOCK_EXCLUSIVE] = SQLITE_LOCK_NONE};
    int before = lock->level;
    if (!announce(lock, level)) return SQLITE_IOERR_LOCK;
    if (level <= before || nc_lock_of_others(lock) <= tolerated[level]) return SQLITE_OK;
    return announce(lock, before) ? SQLITE_BUSY : SQLITE_IOERR_LOCK;
}
