/* Heads and pages as bytes. Numbers are little-endian, and text ends in a NUL. */
#include <endian.h>

#include "workspace/revision.h"

#define MAGIC "nacre revision 1\n"
enum { HEAD_MAX = 16 << 20, PAGES_MAX = 256 << 20, PAGE_MAX = 1 << 16, FULL_PAGE = 1 << 15, BOUNDARY_BITS = 7 };
static const char kind_letters[] = {[NACRE_ENTRY_FILE] = 'f', [NACRE_ENTRY_FOLDER] = 'd', [NACRE_ENTRY_LINK] = 'l'};

static void put_number(nc_buf *out, uint64_t number, size_t size) {
    number = htole64(number);
    nc_buf_add(out, (nacre_str){(const char *)&number, size});
}

static void put_hash(nc_buf *out, const nc_hash *hash) {
    nc_buf_add(out, (nacre_str){(const char *)hash, sizeof *hash});
}

static void put_text(nc_buf *out, nacre_str text) {
    nc_buf_add(out, text);
    nc_buf_addc(out, 0);
}

static void put_blob(nc_buf *out, const nc_blob *blob) {
    put_hash(out, &blob->hash);
    put_number(out, (uint64_t)blob->size, 8);
    put_number(out, blob->object.writer, 8);
    put_number(out, blob->object.number, 4);
    put_number(out, blob->offset, 4);
}

static void put_record(nc_buf *out, const nc_record *record) {
    nc_buf_addc(out, kind_letters[record->kind]);
    put_number(out, record->mode, 2);
    put_number(out, (uint64_t)record->mtime, 8);
    put_text(out, record->path);
    if (record->kind == NACRE_ENTRY_FILE) put_blob(out, &record->blob);
    if (record->kind == NACRE_ENTRY_LINK) put_text(out, record->target);
}

/* Reading past the end leaves the input's pointer NULL. */
static void take_bytes(void *out, nacre_str *in, size_t size) {
    if (in->ptr && in->len >= size) memcpy(out, in->ptr, size);
    *in = in->ptr && in->len >= size ? nc_str_from(*in, size) : (nacre_str){0};
}

static uint64_t take_number(nacre_str *in, size_t size) {
    uint64_t number = 0;
    take_bytes(&number, in, size);
    return le64toh(number);
}

static nacre_str take_text(nacre_str *in) {
    nacre_str text = NC_LIT("");
    nc_str_split(&text, in, 0);
    return text;
}

static bool take_blob(nc_blob *out, nacre_str *in) {
    take_bytes(&out->hash, in, sizeof out->hash);
    out->size = (int64_t)take_number(in, 8);
    out->object.writer = take_number(in, 8);
    out->object.number = (uint32_t)take_number(in, 4);
    out->offset = (uint32_t)take_number(in, 4);
    return in->ptr && nc_blob_is_sound(out);
}

bool nc_page_next(nc_record *out, nacre_str *page) {
    nacre_str in = *page;
    const char *letter = memchr(kind_letters, (int)take_number(&in, 1), sizeof kind_letters);
    if (!letter) return false;
    *out = (nc_record){.kind = (nacre_entry_kind)(letter - kind_letters), .target = NC_LIT("")};
    out->mode = (uint32_t)take_number(&in, 2);
    out->mtime = (int64_t)take_number(&in, 8);
    out->path = take_text(&in);
    if (out->kind == NACRE_ENTRY_LINK) out->target = take_text(&in);
    if ((out->kind == NACRE_ENTRY_FILE && !take_blob(&out->blob, &in)) || !in.ptr || out->mode > 07777) return false;
    *page = in;
    return true;
}

static nacre_status malformed(const nc_revision *revision, nacre_error *err) {
    return nc_fail(err, NACRE_EINVAL, "revision %.12s is malformed", nc_hash_hex(&revision->head.hash).digits);
}

static nacre_status take_head(size_t index, nacre_str data, void *context, nacre_error *err) {
    (void)index;
    nc_revision *out = context;
    if (!nc_str_starts(data, NC_LIT(MAGIC))) return malformed(out, err);
    nacre_str in = nc_str_from(data, strlen(MAGIC));
    take_bytes(&out->parent, &in, sizeof out->parent);
    out->time = (int64_t)take_number(&in, 8);
    take_number(&in, 8);
    out->marks = nc_arena_copy(&out->arena, take_text(&in));
    int64_t total = 0;
    for (size_t capacity = 0; in.len; total += out->pages[out->page_count++].size) {
        if (!nc_reserve(NULL, (void *)&out->pages, &capacity, out->page_count + 1, sizeof *out->pages))
            return nc_out_of_memory(err);
        nc_blob *page = &out->pages[out->page_count];
        if (!take_blob(page, &in) || page->size == 0 || page->size > PAGE_MAX) return malformed(out, err);
    }
    if (!in.ptr || total > PAGES_MAX) return malformed(out, err);
    return out->marks.ptr ? NACRE_OK : nc_out_of_memory(err);
}

nacre_status nc_revision_read_head(nc_revision *out, nc_store *store, const nc_blob *head, nacre_error *err) {
    *out = (nc_revision){.head = *head};
    if (head->size > HEAD_MAX) return malformed(out, err);
    return nc_blobs_read(store, &(nc_blob_batch){head, 1, take_head, out}, err);
}

static nacre_status take_page(size_t index, nacre_str data, void *rooms, nacre_error *err) {
    (void)err;
    memcpy(((char **)rooms)[index], data.ptr, data.len);
    return NACRE_OK;
}

static nacre_status take_records(nc_revision *out, nacre_str page, nc_tree_limits limits, nacre_error *err) {
    for (nc_record record; nc_page_next(&record, &page); out->records[out->count++] = record) {
        if ((int64_t)out->count >= limits.entries)
            return nc_fail(err, NACRE_ELIMIT, "the revision has more than max_entries, which is %zu", out->count);
        if (!nc_reserve(NULL, (void *)&out->records, &out->capacity, out->count + 1, sizeof record))
            return nc_out_of_memory(err);
    }
    return page.len ? malformed(out, err) : NACRE_OK;
}

nacre_status nc_revision_read(nc_revision *out, nc_store *store, const nc_blob *head, nc_tree_limits limits,
                              nacre_error *err) {
    nacre_status status = nc_revision_read_head(out, store, head, err);
    if (status != NACRE_OK) return status;
    char **rooms = (char **)nc_arena_alloc(&out->arena, out->page_count + 1, sizeof *rooms);
    if (!rooms) return nc_out_of_memory(err);
    for (size_t i = 0; i < out->page_count; i++)
        if ((rooms[i] = nc_arena_take(&out->arena, (size_t)out->pages[i].size)) == NULL) return nc_out_of_memory(err);
    status = nc_blobs_read(store, &(nc_blob_batch){out->pages, out->page_count, take_page, (void *)rooms}, err);
    for (size_t i = 0; status == NACRE_OK && i < out->page_count; i++)
        status = take_records(out, (nacre_str){rooms[i], (size_t)out->pages[i].size}, limits, err);
    if (status != NACRE_OK) return status;
    if ((status = nc_revision_check(out, limits, err)) == NACRE_EINVAL && err)
        nc_error_set(err, "revision %.12s is malformed: %.400s", nc_hash_hex(&head->hash).digits, err->message);
    return status == NACRE_OK ? nc_revision_gather(out, err) : status;
}

/* Pages end where the paths say, so a change, even in a huge folder, leaves all the other pages as they were. */
static bool ends_page(nacre_str path) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < path.len; i++) hash = (hash ^ (uint8_t)path.ptr[i]) * 0x100000001B3U;
    return (hash ^ hash >> 29) * 0x9E3779B97F4A7C15U >> (64 - BOUNDARY_BITS) == 0;
}

static nacre_status write_blob(nc_blob *out, nc_blob_writer *writer, const nc_blob_set *stored, const nc_buf *data,
                               nacre_error *err) {
    if (data->status == NACRE_ELIMIT) return nc_fail(err, NACRE_ELIMIT, "the tree is too large for a revision");
    if (data->status != NACRE_OK) return nc_out_of_memory(err);
    *out = (nc_blob){nc_hash_of(nc_buf_str(data)), (int64_t)data->len};
    const nc_blob *known = nc_blob_find(stored, out);
    if (known) *out = *known;
    return known ? NACRE_OK : nc_blob_write(out, writer, nc_buf_str(data), err);
}

nacre_status nc_revision_write(nc_revision *revision, nc_blob_writer *writer, const nc_blob_set *stored,
                               nacre_error *err) {
    nc_buf page = nc_buf_make(NULL, PAGE_MAX), head = nc_buf_make(NULL, HEAD_MAX);
    nc_buf_adds(&head, MAGIC);
    put_hash(&head, &revision->parent);
    put_number(&head, (uint64_t)revision->time, 8);
    put_number(&head, writer->next.writer, 8);
    put_text(&head, revision->marks);
    nacre_status status = NACRE_OK;
    revision->page_count = 0;
    for (size_t i = 0, capacity = 0, total = 0; status == NACRE_OK && i < revision->count; i++) {
        put_record(&page, &revision->records[i]);
        if (i + 1 < revision->count && page.len < FULL_PAGE && !ends_page(revision->records[i].path)) continue;
        if ((total += page.len) > PAGES_MAX) page.status = NACRE_ELIMIT;
        if (!nc_reserve(NULL, (void *)&revision->pages, &capacity, revision->page_count + 1, sizeof(nc_blob)))
            page.status = NACRE_ENOMEM;
        nc_blob blob;
        if ((status = write_blob(&blob, writer, stored, &page, err)) != NACRE_OK) break;
        revision->pages[revision->page_count++] = blob;
        put_blob(&head, &blob);
        nc_buf_truncate(&page, 0);
    }
    if (status == NACRE_OK) status = write_blob(&revision->head, writer, stored, &head, err);
    nc_buf_dispose(&page);
    nc_buf_dispose(&head);
    return status;
}
