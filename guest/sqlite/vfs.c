/* SQLite's Unix files, with the two things that the sandbox lacks: locks, and shared memory for write-ahead logs.
 *
 * Each connection builds a private index of the log when it opens it. That stays true because a connection may write
 * to the log only while no other has the database open. */
#include <sqlite3.h>
#include <stdlib.h>

#include "sqlite/locks.h"

/* From SQLite's description of the index: its first two locks, and the header's byte that says it has been built. */
enum { WRITE_LOCK = 0, CHECKPOINT_LOCK = 1, IS_BUILT = 12 };

/* Follows the Unix layer's own part of a database's sqlite3_file. */
typedef struct {
    nc_lock lock;
    int asked_level; /* by SQLite's pager; writing to the log takes more */
    unsigned log_locks;
    char **regions;
    int region_count;
} database;

static sqlite3_vfs *unix_vfs;

static database *database_of(sqlite3_file *file) { return (database *)((char *)file + unix_vfs->szOsFile); }

static int settle(database *db, int asked_level, unsigned log_locks) {
    int result = nc_lock_set(&db->lock, log_locks ? SQLITE_LOCK_EXCLUSIVE : asked_level);
    if (result == SQLITE_OK) db->asked_level = asked_level, db->log_locks = log_locks;
    return result;
}

static int lock(sqlite3_file *file, int level) {
    database *db = database_of(file);
    return level > db->asked_level ? settle(db, level, db->log_locks) : SQLITE_OK;
}

static int unlock(sqlite3_file *file, int level) {
    database *db = database_of(file);
    return level < db->asked_level ? settle(db, level, db->log_locks) : SQLITE_OK;
}

static int check_reserved(sqlite3_file *file, int *is_reserved) {
    const database *db = database_of(file);
    *is_reserved = db->lock.level >= SQLITE_LOCK_RESERVED || nc_lock_of_others(&db->lock) >= SQLITE_LOCK_RESERVED;
    return SQLITE_OK;
}

static int map_index(sqlite3_file *file, int region, int size, int extends, void volatile **out) {
    database *db = database_of(file);
    while (extends && db->region_count <= region) {
        char **regions = (char **)realloc((void *)db->regions, (size_t)(db->region_count + 1) * sizeof *regions);
        if (!regions) return SQLITE_NOMEM;
        db->regions = regions;
        regions[db->region_count++] = calloc(1, (size_t)size);
    }
    *out = region < db->region_count ? db->regions[region] : NULL;
    return SQLITE_OK;
}

static int lock_index(sqlite3_file *file, int first, int count, int flags) {
    database *db = database_of(file);
    unsigned locks = ((1U << count) - 1) << first & (1U << WRITE_LOCK | 1U << CHECKPOINT_LOCK);
    if (flags & SQLITE_SHM_UNLOCK) return settle(db, db->asked_level, db->log_locks & ~locks);
    /* Building the index takes the same locks, but only reads. */
    if (!(flags & SQLITE_SHM_EXCLUSIVE) || !db->region_count || !db->regions[0][IS_BUILT]) return SQLITE_OK;
    return settle(db, db->asked_level, db->log_locks | locks);
}

static void order_memory(sqlite3_file *file) { (void)file; }

static int unmap_index(sqlite3_file *file, int deletes) {
    database *db = database_of(file);
    (void)deletes;
    while (db->region_count) free(db->regions[--db->region_count]);
    free((void *)db->regions);
    db->regions = NULL;
    return settle(db, db->asked_level, 0);
}

static int open_file(sqlite3_vfs *vfs, sqlite3_filename path, sqlite3_file *file, int flags, int *out_flags) {
    static sqlite3_io_methods methods;
    int result = unix_vfs->xOpen(unix_vfs, path, file, flags, out_flags);
    (void)vfs;
    if (result != SQLITE_OK || !path || !(flags & SQLITE_OPEN_MAIN_DB)) return result;
    database *db = database_of(file);
    *db = (database){0};
    if (!nc_lock_init(&db->lock, path)) return SQLITE_IOERR_FSTAT;
    methods = *file->pMethods;
    methods.xLock = lock, methods.xUnlock = unlock, methods.xCheckReservedLock = check_reserved;
    methods.xShmMap = map_index, methods.xShmLock = lock_index;
    methods.xShmBarrier = order_memory, methods.xShmUnmap = unmap_index;
    file->pMethods = &methods;
    return SQLITE_OK;
}

/* sqlite3_initialize() calls this; see config.h. */
int nc_sqlite_add_vfs(const char *unused) {
    static sqlite3_vfs vfs;
    (void)unused;
    unix_vfs = sqlite3_vfs_find("unix-none");
    vfs = *unix_vfs;
    vfs.zName = "nacre";
    vfs.szOsFile += sizeof(database);
    vfs.xOpen = open_file;
    return sqlite3_vfs_register(&vfs, 1);
}
