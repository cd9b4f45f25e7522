/* A file's bytes, in chunks of up to 64 KiB. What no chunk covers reads as zero. Growth copies one chunk at most.
 *
 * Forks and snapshots, on any thread, share a file's whole tree of pieces until one of them changes it, and its chunks
 * for longer. Both count their holders and are only ever written by a sole one. So they belong to no heap. */
#include <endian.h>

#include "base/error.h"
#include "kernel/fs/fs.h"

enum { CHUNK = 1 << 16, MALLOC_OVERHEAD = 32, STEPS_PER_PIECE = 32, BYTES_FREED_PER_STEP = 64 };

typedef struct {
    atomic_size_t holders;
    uint32_t length, capacity;
    char bytes[];
} chunk;

typedef struct {
    nc_branch branch;
    uint64_t key; /* its index, big-endian so that the tree orders it */
    chunk *chunk;
} piece;

enum { PIECE_COST = sizeof(piece) + sizeof(chunk) + 2 * MALLOC_OVERHEAD };

static piece *piece_of(nc_branch *branch) { return branch ? NC_CONTAINER(branch, piece, branch) : NULL; }
static int64_t start_of(const piece *part) { return (int64_t)be64toh(part->key) * CHUNK; }

static piece *find(const nc_content *content, int64_t offset) {
    uint64_t key = htobe64((uint64_t)offset / CHUNK);
    return piece_of(nc_tree_find(content->pieces, (nacre_str){(const char *)&key, sizeof key}));
}

size_t nc_content_read(const nc_content *content, nc_span out, int64_t offset) {
    size_t total = offset < content->size ? NC_MIN(out.len, (uint64_t)(content->size - offset)) : 0;
    for (size_t done = 0, size; done < total; done += size, offset += (int64_t)size) {
        size_t at = (size_t)offset % CHUNK;
        size = NC_MIN(total - done, CHUNK - at);
        const piece *part = find(content, offset);
        size_t stored = part && part->chunk->length > at ? NC_MIN(size, part->chunk->length - at) : 0;
        if (stored) memcpy(out.ptr + done, part->chunk->bytes + at, stored);
        memset(out.ptr + done + stored, 0, size - stored);
    }
    return total;
}

static int64_t charge(nc_fs *fs, nc_content *content, size_t bytes) {
    if (content->is_free) return 0;
    int64_t problem = nc_fs_charge(fs, (int64_t)bytes, 0);
    if (!problem) content->charge += bytes;
    return problem;
}

static void refund(nc_fs *fs, nc_content *content, size_t bytes) {
    if (content->is_free) return;
    content->charge -= bytes;
    nc_fs_refund(fs, (int64_t)bytes, 0);
}

static void *allocate(nc_fs *fs, size_t size) {
    nc_heap *heap = fs ? &fs->heap : NULL;
    void *block = nc_realloc(heap, NULL, size);
    nc_disown(heap, block);
    return block;
}

static chunk *new_chunk(nc_fs *fs, nacre_str bytes, size_t capacity) {
    chunk *data = allocate(fs, sizeof *data + capacity);
    if (!data) return NULL;
    atomic_init(&data->holders, 1);
    data->capacity = (uint32_t)capacity;
    data->length = (uint32_t)bytes.len;
    memcpy(data->bytes, bytes.ptr, bytes.len);
    return data;
}

static void release_chunk(chunk *data) {
    if (data && atomic_fetch_sub(&data->holders, 1) == 1) nc_free(NULL, data);
}

static piece *new_piece(nc_fs *fs, int64_t offset) {
    piece *part = allocate(fs, sizeof *part);
    if (!part) return NULL;
    *part =
        (piece){.branch.key = {(const char *)&part->key, sizeof part->key}, .key = htobe64((uint64_t)offset / CHUNK)};
    return part;
}

/* Returns the pieces, unless others still have them. */
static nc_branch *let_go(nc_content *content) {
    bool is_last = !content->sharers || atomic_fetch_sub(content->sharers, 1) == 1;
    nc_branch *pieces = is_last ? content->pieces : NULL;
    if (is_last) nc_free(NULL, content->sharers);
    if (content->source) content->source->count_user(content->source, -1);
    content->source = NULL;
    content->sharers = NULL;
    content->pieces = NULL;
    return pieces;
}

static void throw_away(nc_fs *fs, nc_branch *pieces) {
    if (!pieces) return;
    nc_tree_last(pieces)->child[1] = fs->garbage;
    fs->garbage = pieces;
}

static int64_t copy_pieces(nc_branch **out, nc_fs *fs, nc_branch *branch) {
    if (!branch) return 0;
    if (!nc_meter_spend(fs->meter, STEPS_PER_PIECE)) return -NC_ECANCELED;
    piece *copy = new_piece(fs, start_of(piece_of(branch)));
    if (!copy) return -NC_ENOMEM;
    copy->chunk = piece_of(branch)->chunk;
    atomic_fetch_add(&copy->chunk->holders, 1);
    copy->branch.height = branch->height;
    *out = &copy->branch;
    int64_t problem = copy_pieces(&copy->branch.child[0], fs, branch->child[0]);
    return problem ? problem : copy_pieces(&copy->branch.child[1], fs, branch->child[1]);
}

static int64_t own_pieces(nc_fs *fs, nc_content *content) {
    if (!content->sharers || atomic_load(content->sharers) == 1) return 0;
    nc_branch *copy = NULL;
    int64_t problem = copy_pieces(&copy, fs, content->pieces);
    throw_away(fs, problem ? copy : let_go(content));
    if (!problem) content->pieces = copy;
    return problem;
}

/* Makes the piece's chunk its own, with room for `length` bytes. */
static int64_t make_writable(nc_fs *fs, nc_content *content, piece *part, size_t length) {
    chunk *old = part->chunk;
    size_t before = old ? old->capacity : 0;
    if (old && length <= before && atomic_load(&old->holders) == 1) return 0;
    size_t capacity = length <= before ? before : NC_MIN(NC_MAX(length, 2 * before), CHUNK);
    size_t cost = capacity - before + (old ? 0 : PIECE_COST);
    int64_t problem = charge(fs, content, cost);
    if (problem) return problem;
    chunk *copy = new_chunk(fs, old ? (nacre_str){old->bytes, old->length} : NC_LIT(""), capacity);
    if (!copy) {
        refund(fs, content, cost);
        return -NC_ENOMEM;
    }
    part->chunk = copy;
    release_chunk(old);
    return 0;
}

static int64_t add_piece(piece **out, nc_fs *fs, nc_content *content, int64_t offset, size_t length) {
    piece *part = new_piece(fs, offset);
    int64_t problem = part ? make_writable(fs, content, part, length) : -NC_ENOMEM;
    if (problem) {
        nc_free(NULL, part);
        return problem;
    }
    nc_tree_insert(&content->pieces, &part->branch);
    *out = part;
    return 0;
}

static int64_t write_piece(nc_fs *fs, nc_content *content, nacre_str data, int64_t offset) {
    size_t at = (size_t)offset % CHUNK, end = at + data.len;
    piece *part = find(content, offset);
    size_t fresh = end - (part ? NC_MIN(end, part->chunk->length) : 0); /* new pages cost more than the copy */
    if (!nc_meter_spend(fs->meter, STEPS_PER_PIECE + fresh / NC_BYTES_PER_STEP)) return -NC_ECANCELED;
    int64_t problem = part ? make_writable(fs, content, part, end) : add_piece(&part, fs, content, offset, end);
    if (problem) return problem;
    chunk *target = part->chunk;
    if (at > target->length) memset(target->bytes + target->length, 0, at - target->length);
    memcpy(target->bytes + at, data.ptr, data.len);
    target->length = NC_MAX(target->length, (uint32_t)end);
    content->size = NC_MAX(content->size, offset + (int64_t)data.len);
    return 0;
}

int64_t nc_content_write(nc_fs *fs, nc_content *content, nacre_str data, int64_t offset) {
    content->has_digest = false;
    int64_t problem = own_pieces(fs, content);
    if (problem) return problem;
    for (size_t done = 0, size; done < data.len; done += size, offset += (int64_t)size) {
        size = NC_MIN(data.len - done, CHUNK - (size_t)offset % CHUNK);
        problem = write_piece(fs, content, (nacre_str){data.ptr + done, size}, offset);
        if (problem) return done ? (int64_t)done : problem;
    }
    return (int64_t)data.len;
}

int64_t nc_content_write_all(nc_fs *fs, nc_content *content, nacre_str data, int64_t offset) {
    for (int64_t written; data.len; data = nc_str_from(data, (size_t)written), offset += written)
        if ((written = nc_content_write(fs, content, data, offset)) < 0) return written;
    return 0;
}

/* Returns false if the meter says to stop. */
static bool free_piece(nc_meter *meter, piece *part) {
    size_t steps = STEPS_PER_PIECE + part->chunk->capacity / BYTES_FREED_PER_STEP;
    release_chunk(part->chunk);
    nc_free(NULL, part);
    return nc_meter_spend(meter, steps);
}

/* It shrinks from the end, so a file that the meter stops halfway is a shorter one and no more. */
int64_t nc_content_resize(nc_fs *fs, nc_content *content, int64_t size) {
    if (size == 0) nc_content_discard(fs, content);
    content->has_digest = false;
    int64_t problem = own_pieces(fs, content);
    if (problem) return problem;
    piece *last;
    while ((last = piece_of(nc_tree_last(content->pieces))) != NULL && start_of(last) >= size) {
        content->size = start_of(last);
        nc_tree_remove(&content->pieces, &last->branch);
        refund(fs, content, PIECE_COST + last->chunk->capacity);
        if (!free_piece(fs->meter, last)) return -NC_ECANCELED;
    }
    if (last && size - start_of(last) < last->chunk->length) {
        if ((problem = make_writable(fs, content, last, 0)) != 0) return problem;
        last->chunk->length = (uint32_t)(size - start_of(last));
    }
    content->size = size;
    return 0;
}

void nc_content_discard(nc_fs *fs, nc_content *content) {
    throw_away(fs, let_go(content));
    refund(fs, content, content->charge);
    content->size = 0;
    content->has_digest = false;
}

bool nc_content_collect(nc_fs *fs) {
    while (fs->garbage)
        if (!free_piece(fs->meter, piece_of(nc_tree_pop(&fs->garbage)))) return false;
    return true;
}

static bool make_shareable(nc_content *content) {
    if (content->sharers) return true;
    content->sharers = allocate(NULL, sizeof *content->sharers);
    if (content->sharers) atomic_init(content->sharers, 1);
    return content->sharers != NULL;
}

bool nc_content_share(nc_content *out, nc_content *content) {
    if (content->pieces && !make_shareable(content)) return false;
    *out = *content;
    if (content->source) content->source->count_user(content->source, 1);
    if (content->pieces)
        atomic_fetch_add(content->sharers, 1);
    else
        out->sharers = NULL;
    return true;
}

void nc_content_drop(nc_content *content) {
    for (nc_branch *pieces = let_go(content); pieces;) free_piece(NULL, piece_of(nc_tree_pop(&pieces)));
}

int64_t nc_content_cost(int64_t size) { return nc_add_capped(size, (size / CHUNK + (size % CHUNK != 0)) * PIECE_COST); }

int64_t nc_content_defer(nc_fs *fs, nc_content *content, const nacre_entry *entry) {
    nc_content_discard(fs, content);
    int64_t problem = charge(fs, content, (size_t)nc_content_cost(entry->size));
    if (problem || entry->size == 0) return problem;
    content->size = entry->size;
    content->source = entry->source;
    content->has_digest = true;
    memcpy(content->digest, entry->sha256, sizeof content->digest);
    content->source->count_user(content->source, 1);
    return 0;
}

static bool run_has_stopped(void *kernel) {
    nc_budget_check(kernel);
    return ((nc_kernel *)kernel)->run.stopping;
}

/* Gives a content with the same bytes and no source. No steps are spent, so a run takes as many either way. */
static nacre_status fetch_copy(nc_content *out, const nc_content *content, nc_kernel *running, nacre_error *err) {
    size_t size = (size_t)content->size;
    char *bytes = nc_realloc(NULL, NULL, size);
    *out = (nc_content){.size = content->size};
    nacre_status status = bytes ? content->source->read(bytes, size, content->source, content->digest,
                                                        running ? run_has_stopped : NULL, running, err)
                                : nc_out_of_memory(err);
    for (size_t at = 0; status == NACRE_OK && at < size; at += CHUNK) {
        nacre_str data = {bytes + at, NC_MIN(size - at, CHUNK)};
        piece *part = new_piece(NULL, (int64_t)at);
        if (part && (part->chunk = new_chunk(NULL, data, data.len)) != NULL) {
            nc_tree_insert(&out->pieces, &part->branch);
        } else {
            nc_free(NULL, part);
            status = nc_out_of_memory(err);
        }
    }
    nc_free(NULL, bytes);
    if (status != NACRE_OK) nc_content_drop(out);
    return status;
}

int64_t nc_content_fetch(nc_fs *fs, nc_content *content) {
    if (!content->source) return 0;
    nc_content copy;
    nc_kernel *running = fs->meter ? fs->kernel : NULL;
    nacre_status status = fetch_copy(&copy, content, running, &fs->source_failure);
    if (status == NACRE_OK) {
        let_go(content);
        content->pieces = copy.pieces;
    }
    if (running && run_has_stopped(running)) return -NC_ECANCELED;
    return status == NACRE_OK ? 0 : status == NACRE_ENOMEM ? -NC_ENOMEM : -NC_EIO;
}

const uint8_t *nc_content_digest(nc_content *content) {
    if (content->has_digest) return content->digest;
    char block[1 << 14];
    nc_sha256 hash = nc_sha256_start();
    for (size_t got; (got = nc_content_read(content, (nc_span){block, sizeof block}, (int64_t)hash.length)) != 0;)
        nc_sha256_add(&hash, (nacre_str){block, got});
    nc_sha256_finish(content->digest, &hash);
    content->has_digest = true;
    return content->digest;
}

/* The spare room is written too, since the quota counts it, but only so much that a small save cannot ask for a lot. */
static void put_pieces(nc_buf *out, nc_branch *branch) {
    if (!branch) return;
    const chunk *data = piece_of(branch)->chunk;
    put_pieces(out, branch->child[0]);
    nc_put_text(out, (nacre_str){data->bytes, data->length});
    nc_put_number(out, NC_MIN(data->capacity - data->length, data->length));
    nc_put_number(out, (uint64_t)start_of(piece_of(branch)) / CHUNK);
    put_pieces(out, branch->child[1]);
}

nacre_status nc_content_put(nc_buf *out, const nc_content *content, nacre_error *err) {
    nc_content fetched = {0};
    nacre_status status = content->source ? fetch_copy(&fetched, content, NULL, err) : NACRE_OK;
    nc_put_number(out, (uint64_t)content->size);
    put_pieces(out, content->source ? fetched.pieces : content->pieces);
    nc_put_text(out, NC_LIT(""));
    nc_content_drop(&fetched);
    return status;
}

bool nc_content_take(nc_content *out, nc_wire *in) {
    *out = (nc_content){.size = nc_take_amount(in)};
    int64_t last = -1;
    for (nacre_str bytes; (bytes = nc_take_text(in)).len;) {
        size_t capacity = bytes.len + nc_take_number(in, bytes.len);
        int64_t start = (int64_t)nc_take_number(in, (uint64_t)out->size / CHUNK) * CHUNK;
        if (!nc_wire_expect(in, capacity <= CHUNK && start > last && (int64_t)bytes.len <= out->size - start)) break;
        piece *part = new_piece(NULL, last = start);
        if (!part || (part->chunk = new_chunk(NULL, bytes, capacity)) == NULL) {
            nc_free(NULL, part);
            return false;
        }
        nc_tree_insert(&out->pieces, &part->branch);
        out->charge += PIECE_COST + capacity;
    }
    return true;
}
