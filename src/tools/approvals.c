/* The store is {"version": 1, "approvals": [{"id": ID, "owner": TEXT, "decision": RECORD}]}. A store that cannot be
 * read approves nothing, and is never overwritten. */
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/document.h"
#include "base/sha256.h"
#include "nacre_host.h"
#include "tools/read.h"
#include "tools/state.h"

enum { LARGEST_STORE = 64 << 20, ID_DIGITS = 12 };

typedef struct {
    nacre_approvals options;
    nc_arena arena;
    nc_buf path, text;
    int folder;       /* locked, or -1 */
    nc_json *entries; /* those that have not expired */
    size_t count;
} store;

static nacre_str text_of(const nc_json *entry, const char *key) { return nc_json_get(entry, key)->text; }

static nacre_status check_entry(const nc_document *document, const nc_json *entry, nacre_error *err) {
    static const char *const keys[] = {"id", "owner", "decision"};
    nacre_status status = nc_document_keys(document, entry, keys, NC_COUNT(keys), err);
    for (size_t i = 0; status == NACRE_OK && i < NC_COUNT(keys); i++) {
        const nc_json *member = nc_json_get(entry, keys[i]);
        if (!member) return nc_document_fail(document, entry, err, "\"%s\" is missing", keys[i]);
        status = nc_document_expect(document, member, i + 1 < NC_COUNT(keys) ? NC_JSON_STRING : NC_JSON_OBJECT, err);
    }
    return status;
}

/* The document's source ends in a NUL, so the number is followed by something that is no digit. */
static bool has_expired(const nc_json *entry) {
    const nc_json *expires = nc_json_get(nc_json_get(entry, "decision"), "expires");
    return expires && expires->type == NC_JSON_NUMBER &&
           strtoll(expires->text.ptr, NULL, 10) <= nc_clock_ns(CLOCK_REALTIME) / NC_MS;
}

static nacre_status parse(store *self, nacre_error *err) {
    static const char *const keys[] = {"version", "approvals"};
    nc_document document;
    nacre_status status =
        nc_document_parse(&document, &self->arena, nc_buf_str(&self->path), nc_buf_str(&self->text), err);
    if (status != NACRE_OK) return status;
    const nc_json *version = nc_json_get(&document.root, "version"), *list = nc_json_get(&document.root, "approvals");
    if (!version || version->type != NC_JSON_NUMBER || !nc_str_is(version->text, "1") || !list ||
        list->type != NC_JSON_ARRAY)
        return nc_document_fail(
            &document, &document.root, err,
            "this is not a store of approvals in version 1, which is the one that this Nacre reads");
    status = nc_document_keys(&document, &document.root, keys, NC_COUNT(keys), err);
    for (uint32_t i = 0; status == NACRE_OK && i < list->array.count; i++)
        status = check_entry(&document, &list->array.items[i], err);
    self->entries = list->array.items;
    for (uint32_t i = 0; status == NACRE_OK && i < list->array.count; i++)
        if (!has_expired(&list->array.items[i])) self->entries[self->count++] = list->array.items[i];
    return status;
}

/* Whatever this gives, close_store() must follow. */
static nacre_status open_store(store *self, const nacre_approvals *options, bool to_change, nacre_error *err) {
    *self = (store){.path = nc_buf_make(NULL, SIZE_MAX), .text = nc_buf_make(NULL, LARGEST_STORE), .folder = -1};
    nacre_status status = nc_copy_options(&self->options, sizeof self->options, options, "nacre_approvals", err);
    if (status != NACRE_OK) return status;
    if (nc_str_has(self->options.path, 0)) return nc_fail(err, NACRE_EINVAL, "a store's path cannot contain NUL");
    nc_buf_add(&self->path, self->options.path);
    if (!self->options.path.len) status = nc_state_path(&self->path, "approvals.json", err);
    if (self->path.status != NACRE_OK) return nc_out_of_memory(err);
    if (status == NACRE_OK && to_change) status = nc_state_begin(&self->folder, self->path.ptr, err);
    if (status == NACRE_OK) status = nc_read_file(&self->text, self->path.ptr, err);
    if (status == NACRE_ENOTFOUND) return NACRE_OK;
    return status == NACRE_OK && self->text.len ? parse(self, err) : status;
}

static nacre_status close_store(store *self, nacre_status status) {
    if (self->folder >= 0) close(self->folder);
    nc_arena_dispose(&self->arena);
    nc_buf_dispose(&self->path);
    nc_buf_dispose(&self->text);
    return status;
}

/* Writes the entries back, without any that has the id, and with `added` if it is not empty. */
static nacre_status rewrite(const store *self, nacre_str dropped, nacre_str added, nacre_error *err) {
    nc_buf text = nc_buf_make(NULL, LARGEST_STORE);
    const char *separator = "\n";
    nc_buf_adds(&text, "{\"version\": 1, \"approvals\": [");
    for (size_t i = 0; i < self->count; i++) {
        if (nc_str_eq(text_of(&self->entries[i], "id"), dropped)) continue;
        nc_buf_adds(&text, separator);
        nc_json_write(&text, &self->entries[i], NULL);
        separator = ",\n";
    }
    if (added.len) nc_buf_adds(&text, separator);
    nc_buf_add(&text, added);
    nc_buf_adds(&text, "\n]}\n");
    nacre_status status = text.status == NACRE_OK
                              ? nc_state_replace(self->folder, self->path.ptr, nc_buf_str(&text), err)
                              : nc_buf_fail(&text, err, "%s would be too large", self->path.ptr);
    nc_buf_dispose(&text);
    return status;
}

/* An owner is compared as it was stored, which is with U+FFFD for what is not UTF-8. Such an owner matches nothing. */
static void add_records(nc_buf *out, const store *self) {
    nc_buf_addc(out, '[');
    for (size_t i = 0; i < self->count; i++) {
        if (!nc_str_eq(text_of(&self->entries[i], "owner"), self->options.owner)) continue;
        if (out->len > 1) nc_buf_addc(out, ',');
        nc_json_write(out, nc_json_get(&self->entries[i], "decision"), NULL);
    }
    nc_buf_addc(out, ']');
}

nacre_status nacre_approvals_recall(bool *answered, const nacre_approvals *options, nacre_approval *approval,
                                    nacre_error *err) {
    store self;
    nc_buf records = nc_buf_make(NULL, SIZE_MAX);
    nacre_error problem;
    *answered = false;
    nacre_status status = open_store(&self, options, false, err);
    if (status != NACRE_OK) return close_store(&self, status);
    add_records(&records, &self);
    status = records.status == NACRE_OK ? nacre_approval_recall(answered, approval, nc_buf_str(&records), &problem)
                                        : nc_out_of_memory(&problem);
    if (status != NACRE_OK) nc_error_set(err, "%s: %s", self.path.ptr, problem.message);
    nc_buf_dispose(&records);
    return close_store(&self, status);
}

static nacre_status add_entry(const store *self, nacre_str record, nacre_error *err) {
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, self->options.owner);
    nc_sha256_add(&hash, record);
    nc_digest digest = nc_sha256_hex(&hash);
    nc_buf entry = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&entry, "{\"id\":\"%.*s\",\"owner\":", ID_DIGITS, digest.digits);
    nc_json_write_string(&entry, self->options.owner);
    nc_buf_addf(&entry, ",\"decision\":%s}", record.ptr);
    nacre_status status = entry.status == NACRE_OK
                              ? rewrite(self, (nacre_str){digest.digits, ID_DIGITS}, nc_buf_str(&entry), err)
                              : nc_out_of_memory(err);
    nc_buf_dispose(&entry);
    return status;
}

static nacre_status keep(const nacre_approvals *options, nacre_str record, nacre_error *err) {
    store self;
    nacre_status status = open_store(&self, options, true, err);
    return close_store(&self, status == NACRE_OK ? add_entry(&self, record, err) : status);
}

/* The sandbox is not told to remember a stored decision, so that revoking it is enough. */
nacre_status nacre_approvals_answer(const nacre_approvals *options, nacre_approval *approval,
                                    const nacre_decision *decision, nacre_error *err) {
    nacre_decision settings;
    if (nc_copy_options(&settings, sizeof settings, decision, "nacre_decision", err) != NACRE_OK ||
        settings.scope != NACRE_ALWAYS)
        return nacre_approval_answer(approval, decision, err);
    nacre_bytes record;
    nacre_status status = nacre_approval_record(&record, approval, decision, err);
    if (status == NACRE_OK) status = keep(options, (nacre_str){record.ptr, record.len}, err);
    nacre_bytes_free(&record);
    nacre_decision once = {sizeof once, settings.verdict, .reason = settings.reason};
    if (status != NACRE_OK)
        once = (nacre_decision){sizeof once, .reason = NC_LIT("the approver's answer could not be stored")};
    nacre_approval_answer(approval, &once, NULL);
    return status;
}

nacre_status nacre_approvals_list(nacre_bytes *out, const nacre_approvals *options, nacre_error *err) {
    store self;
    *out = (nacre_bytes){0};
    nacre_status status = open_store(&self, options, false, err);
    if (status != NACRE_OK) return close_store(&self, status);
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_json_write(&json, &(nc_json){NC_JSON_ARRAY, .array = {self.entries, (uint32_t)self.count}}, NULL);
    return close_store(&self, nc_buf_release(out, &json, err));
}

nacre_status nacre_approvals_revoke(const nacre_approvals *options, nacre_str id, nacre_error *err) {
    store self;
    nacre_status status = open_store(&self, options, true, err);
    if (status != NACRE_OK) return close_store(&self, status);
    for (size_t i = 0; i < self.count; i++)
        if (nc_str_eq(text_of(&self.entries[i], "id"), id))
            return close_store(&self, rewrite(&self, id, NC_LIT(""), err));
    return close_store(&self, nc_fail(err, NACRE_ENOTFOUND, "no stored decision has the id \"%.*s\"", NC_FMT(id)));
}
