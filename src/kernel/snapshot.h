/* A kernel between runs: its files and its idle interpreters. Forks, children and saves are all made from one.
 * It belongs to no kernel, and shares the files' contents with whoever else has them. */
#ifndef NC_KERNEL_SNAPSHOT_H
#define NC_KERNEL_SNAPSHOT_H

#include "kernel/kernel.h"
#include "kernel/wire.h"

typedef struct {
    nc_buf description;
    struct nc_content *contents; /* in the order that the description names them */
    size_t count, capacity;
} nc_snapshot;

/* Dispose of the snapshot even after a failure. With a view, it has no interpreters and no record of changes. */
nacre_status nc_snapshot_take(nc_snapshot *out, nc_kernel *kernel, const nc_view *view, nacre_error *err);
void nc_snapshot_dispose(nc_snapshot *snapshot);

/* Fills a kernel that has no files and has never run. The host's folders are those that `donor`, which may be NULL,
 * has at the same paths. The description is not trusted. */
nacre_status nc_snapshot_restore(nc_kernel *kernel, const nc_snapshot *snapshot, const nc_fs *donor, nacre_error *err);

/* It fails if a file's source does. */
nacre_status nc_snapshot_write(nc_buf *out, const nc_snapshot *snapshot, nacre_error *err);
/* Returns false without memory. */
bool nc_snapshot_read(nc_snapshot *out, nc_wire *in);

#define nc_malformed(err) nc_fail(err, NACRE_EINVAL, "the save is malformed: Nacre did not write it")

#endif
