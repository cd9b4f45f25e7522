/* SQLite's lock levels between the processes of a sandbox, whose kernel has no file locks. */
#ifndef NC_SQLITE_LOCKS_H
#define NC_SQLITE_LOCKS_H

#include <stdbool.h>

/* One connection's hold on one database file. */
typedef struct {
    char file[40], owner[24];
    int level; /* SQLITE_LOCK_* */
} nc_lock;

bool nc_lock_init(nc_lock *lock, const char *path);
/* Raises or lowers the level. Returns SQLITE_OK, SQLITE_BUSY or SQLITE_IOERR_LOCK. */
int nc_lock_set(nc_lock *lock, int level);
/* The highest level that another connection has on the file. */
int nc_lock_of_others(const nc_lock *lock);

#endif
