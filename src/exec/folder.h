/* The host's folder in which a program works. Whatever is found there is hostile, so everything goes through
 * descriptors of folders and no link is followed. */
#ifndef NC_EXEC_FOLDER_H
#define NC_EXEC_FOLDER_H

#include <sys/stat.h>

#include "exec/tree.h"

#define NC_EXEC_SAME_OWNER ((uid_t) - 1)

/* The mode that an entry has there. A folder must be open to its owner, or it could not be measured. */
static inline mode_t nc_exec_folder_mode(const nc_exec_entry *entry) {
    return (entry->mode & ACCESSPERMS) | (entry->kind == NACRE_ENTRY_FOLDER ? S_IRUSR | S_IXUSR : 0);
}

/* Writes a sorted tree into an empty folder. Unless `owner` is NC_EXEC_SAME_OWNER, that user and group get it. */
nacre_status nc_exec_folder_fill(int folder, const nc_exec_tree *tree, uid_t owner, nacre_error *err);
/* Makes a new file. */
nacre_status nc_exec_folder_put(int folder, const char *name, nacre_str data, mode_t mode, nacre_error *err);

/* Fails if the folder, which a program may be changing, holds more than `most`. */
nacre_status nc_exec_folder_measure(int folder, nc_exec_quota most, nacre_error *err);

/* Once no program runs there: gives what differs from `before`. Removals come first, each before that of its folder,
 * and then the rest, each after its folder. A special file, or a new link that points out, is an error. */
nacre_status nc_exec_folder_compare(nc_exec_tree *changes, int folder, const nc_exec_tree *before, nc_exec_quota most,
                                    nacre_error *err);

/* Takes back the permissions that a program has denied its owner. Returns false with errno set. */
bool nc_exec_folder_unlock(int folder, const char *name, mode_t mode);

/* Removes it with all that it holds, whatever the depth and the permissions. */
nacre_status nc_exec_folder_remove(const char *path, nacre_error *err);

#endif
