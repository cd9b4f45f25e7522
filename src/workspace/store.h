/* Bytes under keys, in a folder or in S3. Each write is whole and durable, and reads and lists see it at once.
 * A key is names joined by slashes, none of which begins with a dot. Any thread may use a store. */
#ifndef NC_WORKSPACE_STORE_H
#define NC_WORKSPACE_STORE_H

#include <stdatomic.h>

#include "base/buf.h"
#include "base/error.h"

enum { NC_KEY_MAX = 1024, NC_VERSION_MAX = 160 };

typedef struct nc_store nc_store;

/* What a conditional write expects to find. If `tag` is empty, it expects no object. */
typedef struct {
    char tag[NC_VERSION_MAX];
    int64_t seen_ms; /* when it was read, by the store's clock, so that machines need not agree on the time */
} nc_version;

typedef struct {
    nacre_status (*get)(nc_buf *out, nc_version *version, nc_store *store, const char *key, const atomic_bool *cancel,
                        nacre_error *err);
    nacre_status (*put)(nc_store *store, const char *key, nacre_str data, const nc_version *expected, nacre_error *err);
    nacre_status (*list)(nc_buf *out, nc_store *store, const char *folder, nacre_error *err);
    nacre_status (*remove)(nc_store *store, const char *key, nacre_error *err);
    void (*free)(nc_store *store);
    bool is_remote;
} nc_store_kind;

struct nc_store {
    const nc_store_kind *kind;
    char name[256]; /* for messages */
    atomic_bool is_proven;
    _Atomic int64_t deadline; /* as nc_now(), after which requests to a server fail; 0 for none */
};

/* `url` is a folder's path or s3://BUCKET/PREFIX. A `tenant`, if not empty, gets a part that no other can name.
 * Nothing is read or made yet. */
nacre_status nc_store_open(nc_store **out, nacre_str url, nacre_str tenant, nacre_error *err);
/* The same part of a store that is open, which must outlast it. They share their connections. */
nacre_status nc_store_part(nc_store **out, nc_store *whole, nacre_str tenant, nacre_error *err);
void nc_store_free(nc_store *store); /* Accepts NULL. */

/* Finds out now whether it can be reached, and honours conditions. */
nacre_status nc_store_prove(nc_store *store, nacre_error *err);
/* Fills an empty buffer, or gives NACRE_ENOTFOUND, or NACRE_ELIMIT past its ceiling. `version`, which is also set for a
 * missing object, and `cancel` may be NULL. */
nacre_status nc_store_get(nc_buf *out, nc_version *version, nc_store *store, const char *key, const atomic_bool *cancel,
                          nacre_error *err);
/* Unless `expected` is NULL, gives NACRE_ESTALE if the object is no longer that. A store that ignores conditions gives
 * NACRE_ECONFIG. When a reply is lost, finding these very bytes counts as success, so let them be the writer's own. If
 * others have written since then, or after NACRE_ESYSTEM, only what the object now says can tell. */
nacre_status nc_store_put(nc_store *store, const char *key, nacre_str data, const nc_version *expected,
                          nacre_error *err);
/* Appends the names of the objects directly in `folder`, which is "" or a key, each with a NUL, in any order. */
nacre_status nc_store_list(nc_buf *out, nc_store *store, const char *folder, nacre_error *err);
/* A missing object is no error. */
nacre_status nc_store_delete(nc_store *store, const char *key, nacre_error *err);

/* The object on which conditions are tried out. */
#define NC_PROBE_KEY "probe"

/* A tenant as one name of a key, and back. The second returns false if no tenant has that name. */
void nc_tenant_escape(nc_buf *out, nacre_str tenant);
bool nc_tenant_unescape(nc_buf *out, nacre_str name);

/* For store.c. `part` is empty, or a key and a slash. */
nacre_status nc_folder_open(nc_store **out, nacre_str path, const char *part, nacre_error *err);
nacre_status nc_s3_open(nc_store **out, nacre_str bucket_and_prefix, const char *part, nacre_error *err);

#endif
