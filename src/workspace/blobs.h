/* Blobs are the bytes of files, pages and revisions, known by their hashes. They lie in objects, small ones packed
 * together. An object is named after its writer and never written again, so deleting one cannot race with a writer
 * that has the same bytes. */
#ifndef NC_WORKSPACE_BLOBS_H
#define NC_WORKSPACE_BLOBS_H

#include "base/sha256.h"
#include "workspace/jobs.h"
#include "workspace/store.h"

#define NC_DATA "data"
#define NC_BLOB_MAX (INT64_C(4) << 30)
enum { NC_PACK_MAX = 1 << 20, NC_CACHED_PACKS = 8, NC_UPLOAD_BATCH = 64 };

typedef struct {
    uint8_t bytes[NC_SHA256_SIZE];
} nc_hash; /* all zeros stand for none */

typedef struct {
    uint64_t writer;
    uint32_t number;
} nc_object;

typedef struct {
    nc_hash hash;
    int64_t size;
    nc_object object; /* none if the blob is empty */
    uint32_t offset;
} nc_blob;

typedef struct {
    char text[sizeof NC_DATA "/0123456789abcdef-01234567"];
} nc_object_key;

nc_hash nc_hash_of(nacre_str data);
nc_digest nc_hash_hex(const nc_hash *hash);
bool nc_hash_parse(nc_hash *out, nacre_str digits);
static inline bool nc_hash_eq(const nc_hash *a, const nc_hash *b) { return memcmp(a, b, sizeof *a) == 0; }
static inline bool nc_hash_is_none(const nc_hash *hash) { return nc_hash_eq(hash, &(nc_hash){0}); }
bool nc_hex_parse(uint64_t *out, nacre_str digits); /* at most 16, in lower case */

nc_object_key nc_object_key_of(nc_object object);
/* Reads the key's last name. */
bool nc_object_parse(nc_object *out, nacre_str name);
int nc_object_cmp(const void *a, const void *b);
bool nc_blob_is_sound(const nc_blob *blob);

/* Blobs by hash and size. Zeroed, it is empty. */
typedef struct {
    nc_blob *slots;
    size_t count, capacity;
    uint64_t seed;
} nc_blob_set;

const nc_blob *nc_blob_find(const nc_blob_set *set, const nc_blob *like);
/* Leaves out an empty blob, and one that is there already. Returns false without memory. */
bool nc_blob_add(nc_blob_set *set, const nc_blob *blob);
void nc_blob_set_dispose(nc_blob_set *set);

/* ---- blob_read.c. What does not match its hash gives NACRE_EINVAL, as does a missing object. ---- */

typedef struct {
    nc_store *store;
    pthread_mutex_t lock;
    struct {
        nc_object object;
        nc_buf data;
    } packs[NC_CACHED_PACKS];
    size_t oldest;
} nc_blob_cache;

/* Fills `out` with the blob's bytes, and keeps its pack for its neighbours. Any thread. `should_stop` may be NULL; if
 * it is not, the caller's stack may be small. */
nacre_status nc_blob_read(char *out, nc_blob_cache *cache, const nc_blob *blob, bool (*should_stop)(void *user),
                          void *user, nacre_error *err);
void nc_blob_cache_dispose(nc_blob_cache *cache);

typedef struct {
    const nc_blob *blobs;
    size_t count;
    /* Gets each blob once, on any thread. May be NULL. */
    nacre_status (*take)(size_t index, nacre_str data, void *context, nacre_error *err);
    void *context;
    const nc_progress *progress;
} nc_blob_batch;

/* Reads each object that the blobs lie in once. */
nacre_status nc_blobs_read(nc_store *store, const nc_blob_batch *batch, nacre_error *err);

/* ---- blob_write.c ---- */

/* Set `store` and `next`, and zero the rest. */
typedef struct {
    nc_store *store;
    nc_object next;
    struct {
        nc_object object;
        nc_buf data;
    } pack, ready[NC_UPLOAD_BATCH];
    size_t ready_count, ready_bytes;
} nc_blob_writer;

/* Gives the blob, whose hash and size are set, its place. It is stored by nc_blobs_flush() at the latest. */
nacre_status nc_blob_write(nc_blob *blob, nc_blob_writer *writer, nacre_str data, nacre_error *err);
/* What follows goes into another pack. */
nacre_status nc_blobs_end_pack(nc_blob_writer *writer, nacre_error *err);
nacre_status nc_blobs_flush(nc_blob_writer *writer, nacre_error *err);
void nc_blob_writer_dispose(nc_blob_writer *writer);

#endif
