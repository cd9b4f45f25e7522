/* The index: the one object of a workspace that changes. It lists the revisions, and the holds of those who use them.
 * Since leases, publishing and retention all go through one conditional write, clocks only decide when a holder is
 * given up on. They cannot make two succeed. */
#ifndef NC_WORKSPACE_INDEX_H
#define NC_WORKSPACE_INDEX_H

#include "workspace/blobs.h"

#define NC_INDEX_KEY "index"
#define NC_LONGEST_HOLD_MS (INT64_C(48) * 3600 * 1000)
enum { NC_REVISION_NAME_MAX = 64, NC_HELD = 3 };

typedef struct {
    nc_blob head;
    int64_t time_ms, entries, bytes;
    char name[NC_REVISION_NAME_MAX + 1];
    bool is_refused; /* it has never been current */
} nc_listed;

/* Keeps revisions listed, and the objects that its holder is writing from being deleted. */
typedef struct {
    nc_object from; /* the holder, and the first number that it has not published */
    int64_t until_ms;
    int64_t lease_until_ms; /* 0 for no lease */
    nc_hash revisions[NC_HELD];
} nc_hold;

typedef struct {
    nc_version version;
    int64_t serial, keep;
    int64_t dropped; /* revisions and holds, since objects were last swept */
    nc_hash current;
    nc_listed *revisions; /* the oldest first */
    size_t count, capacity;
    nc_hold *holds;
    size_t hold_count, hold_capacity;
    bool is_changed;
} nc_index;

/* A workspace that does not exist has an empty index with no version. Dispose of it even after a failure. */
nacre_status nc_index_read(nc_index *out, nc_store *store, nacre_error *err);
void nc_index_dispose(nc_index *index);

/* Reads the index, lets `change` edit it, and if that sets `is_changed`, writes it back unless another has. Then it
 * starts again, so `change` must see when its work is done already. Holds that have run out are dropped, except that
 * of `holder`, and so are the revisions that retention does not keep. */
typedef nacre_status nc_index_change(nc_index *index, void *context, nacre_error *err);
nacre_status nc_index_update(nc_store *store, uint64_t holder, nc_index_change *change, void *context,
                             nacre_error *err);

nc_listed *nc_index_find(const nc_index *index, const nc_hash *id);
/* `text` is "current", a name, or at least six of an id's first digits. Gives NULL for the empty revision. */
nacre_status nc_index_resolve(nc_listed **out, const nc_index *index, nacre_str text, nacre_error *err);
/* A name moves from the revision that had it. */
void nc_index_name(nc_index *index, nc_listed *revision, const char *name);
bool nc_is_revision_name(nacre_str name);
nc_hold *nc_index_hold(const nc_index *index, uint64_t holder);
/* The hold of another that has a lease in force, or NULL. */
const nc_hold *nc_index_lessee(const nc_index *index, uint64_t holder);

/* index_format.c */
nacre_status nc_index_parse(nc_index *out, nacre_str data, const char *store, nacre_error *err);
void nc_index_format(nc_buf *out, const nc_index *index);

#endif
