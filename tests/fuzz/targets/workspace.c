/* What a store holds. The first line is an index, and the second a pattern. The rest is a page of records, which
 * gets a head, and is then tried as a head itself. All are given good checksums. */
#include "workspace/filter.h"

#include "fuzz.h"
#include "workspace/index.h"

#define MAGIC "nacre revision 1\n"

typedef struct {
    nc_store store;
    nacre_str objects[2];
} memory;

static nacre_status get(nc_buf *out, nc_version *version, nc_store *store, const char *key, const atomic_bool *cancel,
                        nacre_error *err) {
    (void)version, (void)cancel, (void)err;
    nc_buf_add(out, NC_CONTAINER(store, memory, store)->objects[key[strlen(key) - 1] == '1']);
    return out->status;
}

static void read_index(nacre_str line) {
    nc_buf data = nc_buf_make(NULL, SIZE_MAX), again = data;
    nc_hash sum = nc_hash_of(line);
    nc_buf_add(&data, line);
    nc_buf_addf(&data, "\n%s\n", nc_hash_hex(&sum).digits);
    nc_index index = {0}, copy = {0};
    if (nc_index_parse(&index, nc_buf_str(&data), "store", &fuzz_error) == NACRE_OK) {
        nc_index_format(&again, &index);
        MUST_WORK(nc_index_parse(&copy, nc_buf_str(&again), "store", &fuzz_error));
        MUST(copy.count == index.count && copy.hold_count == index.hold_count);
    }
    nc_index_dispose(&index);
    nc_index_dispose(&copy);
    nc_buf_dispose(&data);
    nc_buf_dispose(&again);
}

static void check_path(const nc_revision *revision, const nc_record *record) {
    nacre_str rest = record->path;
    for (nacre_str name; nc_str_split(&name, &rest, '/');)
        MUST(name.len && !nc_str_is(name, ".") && !nc_str_is(name, ".."));
    const char *slash = memrchr(record->path.ptr, '/', record->path.len);
    const nc_record *parent =
        slash ? nc_revision_find(revision, (nacre_str){record->path.ptr, (size_t)(slash - record->path.ptr)}) : NULL;
    MUST(!slash || (parent && parent->kind == NACRE_ENTRY_FOLDER));
    MUST(nc_revision_find(revision, record->path) == record);
}

static void read_revision(nacre_str head, nacre_str page, nacre_str pattern_text) {
    memory from = {{&(nc_store_kind){get}}, {head, page}};
    nc_blob blob = {nc_hash_of(head), (int64_t)head.len, {1, 0}};
    nc_revision revision;
    nc_pattern pattern;
    if (nc_revision_read(&revision, &from.store, &blob, (nc_tree_limits){100, 1 << 20}, &fuzz_error) == NACRE_OK) {
        for (size_t i = 0; i < revision.count; i++) check_path(&revision, &revision.records[i]);
        nc_filter filter = {.exclude = {&pattern, nc_pattern_parse(&pattern, pattern_text)}};
        MUST_WORK(nc_filter_choose(&revision, &filter, &fuzz_error));
    }
    nc_revision_dispose(&revision);
}

FUZZ(workspace) {
    read_index(fuzz_line(&input));
    nacre_str pattern = fuzz_line(&input), page = input.len ? input : NC_LIT("");
    struct __attribute__((packed)) {
        char magic[sizeof MAGIC - 1], parent_time_writer_and_marks[NC_SHA256_SIZE + 8 + 8 + 1];
        nc_hash hash;
        uint64_t size, writer;
        uint32_t number, offset;
    } head = {.hash = nc_hash_of(page), page.len, 1, 1};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    read_revision((nacre_str){(const char *)&head, sizeof head}, page, pattern);
    read_revision(page, page, pattern);
}
