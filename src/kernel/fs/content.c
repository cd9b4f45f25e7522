/* A file's bytes, in chunks of up to 64 KiB. What no chunk covers reads as zero. Growth copies one chunk at most.
 * A chunk counts its holders, and is only ever written by a sole one. */
#include <endian.h>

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

static void release_chunk(nc_fs *fs, chunk *data) {
    if (data && atomic_fetch_sub(&data->holders, 1) == 1) nc_free(&fs->heap, data);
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
    chunk *copy = nc_realloc(&fs->heap, NULL, sizeof *copy + capacity);
    if (!copy) {
        refund(fs, content, cost);
        return -NC_ENOMEM;
    }
    atomic_init(&copy->holders, 1);
    copy->capacity = (uint32_t)capacity;
    copy->length = old ? old->length : 0;
    if (old) memcpy(copy->bytes, old->bytes, old->length);
    part->chunk = copy;
    release_chunk(fs, old);
    return 0;
}

static int64_t add_piece(piece **out, nc_fs *fs, nc_content *content, int64_t offset, size_t length) {
    piece *part = nc_alloc(&fs->heap, sizeof *part);
    int64_t problem = part ? make_writable(fs, content, part, length) : -NC_ENOMEM;
    if (problem) {
        nc_free(&fs->heap, part);
        return problem;
    }
    part->key = htobe64((uint64_t)offset / CHUNK);
    part->branch.key = (nacre_str){(const char *)&part->key, sizeof part->key};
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
    for (size_t done = 0, size; done < data.len; done += size, offset += (int64_t)size) {
        size = NC_MIN(data.len - done, CHUNK - (size_t)offset % CHUNK);
        int64_t problem = write_piece(fs, content, (nacre_str){data.ptr + done, size}, offset);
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
static bool free_piece(nc_fs *fs, piece *part) {
    size_t steps = STEPS_PER_PIECE + part->chunk->capacity / BYTES_FREED_PER_STEP;
    release_chunk(fs, part->chunk);
    nc_free(&fs->heap, part);
    return nc_meter_spend(fs->meter, steps);
}

/* It shrinks from the end, so a file that the meter stops halfway is a shorter one and no more. */
int64_t nc_content_resize(nc_fs *fs, nc_content *content, int64_t size) {
    if (size == 0) nc_content_discard(fs, content);
    piece *last;
    while ((last = piece_of(nc_tree_last(content->pieces))) != NULL && start_of(last) >= size) {
        content->size = start_of(last);
        nc_tree_remove(&content->pieces, &last->branch);
        refund(fs, content, PIECE_COST + last->chunk->capacity);
        if (!free_piece(fs, last)) return -NC_ECANCELED;
    }
    if (last && size - start_of(last) < last->chunk->length) {
        int64_t problem = make_writable(fs, content, last, 0);
        if (problem) return problem;
        last->chunk->length = (uint32_t)(size - start_of(last));
    }
    content->size = size;
    return 0;
}

void nc_content_discard(nc_fs *fs, nc_content *content) {
    if (content->pieces) {
        nc_tree_last(content->pieces)->child[1] = fs->garbage;
        fs->garbage = content->pieces;
    }
    refund(fs, content, content->charge);
    content->pieces = NULL;
    content->size = 0;
}

bool nc_content_collect(nc_fs *fs) {
    while (fs->garbage)
        if (!free_piece(fs, piece_of(nc_tree_pop(&fs->garbage)))) return false;
    return true;
}
