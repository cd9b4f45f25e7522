/* A revision: every entry of a tree, in pages, and a head that lists the pages. docs/workspaces.md has the format. */
#ifndef NC_WORKSPACE_REVISION_H
#define NC_WORKSPACE_REVISION_H

#include "base/arena.h"
#include "workspace/blobs.h"

/* With "/workspace/" before it, a path must still be one that a sandbox takes. */
enum { NC_RECORD_PATH_MAX = 4080, NC_TARGET_MAX = 4095 };
#define NC_TOP UINT32_MAX

typedef struct {
    nacre_str path, target; /* each followed by a NUL */
    nc_blob blob;           /* of a file */
    int64_t mtime;
    nacre_entry_kind kind;
    uint32_t mode;
    uint32_t parent; /* its index, or NC_TOP */
    bool is_chosen;  /* by a filter */
    bool is_carried; /* from the revision before, which has its bytes */
} nc_record;

typedef struct {
    int64_t entries, bytes;
} nc_tree_limits;

/* Zeroed, it is the empty revision that every workspace begins with. */
typedef struct {
    nc_arena arena;
    nc_blob head; /* its hash is the revision's id */
    nc_hash parent;
    int64_t time, bytes;
    nacre_str marks; /* a JSON array, or empty */
    nc_blob *pages;
    size_t page_count;
    nc_record *records; /* in nc_path_cmp() order */
    size_t count, capacity;
    nc_blob_set blobs; /* of its pages and files */
} nc_revision;

void nc_revision_dispose(nc_revision *revision);
/* Byte order, but with the slash first, so that a folder is followed at once by what is in it. */
int nc_path_cmp(nacre_str a, nacre_str b);

/* Copies the record and its text. */
nacre_status nc_revision_add(nc_revision *revision, const nc_record *record, nacre_error *err);
/* Fails unless the records are a tree, in order, within the limits. Sets their parents, and the total of bytes. */
nacre_status nc_revision_check(nc_revision *revision, nc_tree_limits limits, nacre_error *err);
/* Fills `blobs`. */
nacre_status nc_revision_gather(nc_revision *revision, nacre_error *err);
const nc_record *nc_revision_find(const nc_revision *revision, nacre_str path);
bool nc_record_eq(const nc_record *a, const nc_record *b);

/* revision_format.c. Dispose of the revision even after a failure. The first reads no records. */
nacre_status nc_revision_read_head(nc_revision *out, nc_store *store, const nc_blob *head, nacre_error *err);
nacre_status nc_revision_read(nc_revision *out, nc_store *store, const nc_blob *head, nc_tree_limits limits,
                              nacre_error *err);
/* Takes one record off the front of a page. Returns false if there is none, or it is malformed. */
bool nc_page_next(nc_record *out, nacre_str *page);
/* Writes the pages that `stored` lacks, and the head. The files have their places already. */
nacre_status nc_revision_write(nc_revision *revision, nc_blob_writer *writer, const nc_blob_set *stored,
                               nacre_error *err);

#endif
