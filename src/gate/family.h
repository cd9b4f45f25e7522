/* What a gate shares with its ancestors and descendants, which may be on other threads: the marks, and the lock over
 * them and over every budget. The lock is never held while a guest's arguments are searched. */
#ifndef NC_GATE_FAMILY_H
#define NC_GATE_FAMILY_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "kernel/fs/tree.h"

typedef struct {
    pthread_mutex_t lock;
    nc_arena names;
    nacre_str *marks;  /* the tools that have been called; the list only grows */
    nc_branch *marked; /* the same, to be searched */
    atomic_size_t mark_count;
    size_t mark_capacity;
} nc_family;

/* Under the lock. Returns false if there is no memory. */
bool nc_family_mark(nc_family *family, nacre_str tool);

#endif
