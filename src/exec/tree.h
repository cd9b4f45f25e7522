/* Files in memory, on their way between a sandbox and a program. */
#ifndef NC_EXEC_TREE_H
#define NC_EXEC_TREE_H

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    nacre_str path; /* relative, and followed by a NUL */
    nacre_entry_kind kind;
    uint32_t mode;
    int64_t mtime_ns;
    nacre_str data; /* a file's bytes or a link's target, followed by a NUL */
} nc_exec_entry;

/* Zeroed, it is empty. */
typedef struct {
    nc_arena arena;
    nc_exec_entry *entries;
    size_t count, capacity;
} nc_exec_tree;

/* Amounts of files, or limits on them. */
typedef struct {
    int64_t bytes, count;
} nc_exec_quota;

/* Copies the entry's path and data. Returns false without memory. */
bool nc_exec_tree_add(nc_exec_tree *tree, nc_exec_entry entry);
/* Puts it in order of path, so that a folder comes before what it holds. */
void nc_exec_tree_sort(nc_exec_tree *tree);
/* The tree must be sorted. Returns NULL if it lacks the path. */
nc_exec_entry *nc_exec_tree_find(const nc_exec_tree *tree, nacre_str path);
void nc_exec_tree_dispose(nc_exec_tree *tree);

/* Counts one more entry of that size. Past `most` it fails, and names the limit. */
nacre_status nc_exec_quota_add(nc_exec_quota *used, nc_exec_quota most, int64_t bytes, nacre_error *err);

#endif
