/* The files' part of a snapshot: the mounts, the tree, the record of changes, and what sessions hold in the tree. */
#ifndef NC_FS_IMAGE_H
#define NC_FS_IMAGE_H

#include "kernel/fs/fs.h"
#include "kernel/snapshot.h"

enum { NC_NAME_KEPT = 1, NC_NAME_COUNTED = 2, NC_NAME_COVERS = 4, NC_NAME_FIXED = 8, NC_NAME_CHARGED = 16 };
/* What a name or a session refers to. A node that was written before is NC_NODE_FIRST plus its number. */
enum { NC_NODE_NONE, NC_NODE_NEW, NC_NODE_BY_PATH, NC_NODE_FIRST };
enum { NC_ORIGIN_NONE, NC_ORIGIN_IN_PLACE, NC_ORIGIN_BY_PATH };
/* Mounts go by their device numbers, but for this one. */
enum { NC_SEALED_MEMORY };

/* image_write.c. A lack of memory shows in the description's status. */
typedef struct {
    nc_snapshot *out;
    nc_fs *fs;
    uint64_t first_mark;
    bool seals;
} nc_image_writer;

nacre_status nc_image_write(nc_image_writer *image, nc_kernel *kernel, const nc_view *view, nacre_error *err);
void nc_image_put_node(nc_image_writer *image, nc_node *node); /* Accepts NULL. */
void nc_image_put_file(nc_image_writer *image, nc_file *file);

/* image_read.c. A lack of memory also fails the reader. */
typedef struct {
    const nc_snapshot *snapshot;
    nc_wire in;
    bool lacks_memory;
    nc_fs *fs;
    nc_mount **mounts; /* the host's, by device number */
    nc_node **nodes;   /* held until the end */
    nc_node *found;    /* the last that was found by its path */
    size_t mount_count, node_count, node_capacity, contents_taken;
} nc_image_reader;

/* Sets `kernel->fs`, if there were files. nc_image_finish() must follow. */
void nc_image_read(nc_image_reader *image, nc_kernel *kernel, const nc_fs *donor);
/* These give NULL for what cannot be had again. The file has one reference, and the node none of the caller's. */
nc_node *nc_image_take_node(nc_image_reader *image);
nc_file *nc_image_take_file(nc_image_reader *image);
void nc_image_finish(nc_image_reader *image);

#endif
