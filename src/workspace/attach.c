/* A workspace as a sandbox's /workspace. */
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "workspace/workspace.h"

#define FOLDER NC_WORKSPACE_FOLDER

/* What a sandbox's origin holds, in hexadecimal. */
enum { BASE, EXPECTED, FILTER, ORIGIN_PARTS };

typedef struct {
    nacre_bytes json;
    nc_arena arena;
    nc_json root;
} provenance;

static nacre_status read_provenance(provenance *out, const nacre_sandbox *sandbox, nacre_error *err) {
    *out = (provenance){0};
    nacre_status status = nacre_sandbox_provenance(&out->json, sandbox, err);
    if (status != NACRE_OK) return status;
    status = nc_json_parse(&out->root, &(nc_json_reader){&out->arena}, (nacre_str){out->json.ptr, out->json.len});
    return status == NACRE_OK ? status : nc_out_of_memory(err);
}

static void dispose_provenance(provenance *self) {
    nacre_bytes_free(&self->json);
    nc_arena_dispose(&self->arena);
}

static nacre_status write_provenance(nacre_workspace *self, nacre_str marks, nacre_error *err) {
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&json, "{\"origin\":\"%s%s%s\",\"marks\":", nc_hash_hex(&self->base->head.hash).digits,
                nc_hash_hex(&self->expected).digits, nc_hash_hex(&self->settings.filter_hash).digits);
    nc_buf_add(&json, marks.len ? marks : NC_LIT("[]"));
    nc_buf_addc(&json, '}');
    nacre_status status =
        json.status ? nc_out_of_memory(err) : nacre_sandbox_set_provenance(self->sandbox, nc_buf_str(&json), err);
    nc_buf_dispose(&json);
    if (status != NACRE_ECONFIG) return status;
    return nc_fail(err, NACRE_EINVAL, "the marks in %s are malformed", self->store->name);
}

static nacre_status fetch(char *out, size_t size, nacre_source *source, const uint8_t *sha256,
                          bool (*should_stop)(void *user), void *user, nacre_error *err) {
    nacre_workspace *self = NC_CONTAINER(source, nacre_workspace, source);
    nc_blob wanted = {.size = (int64_t)size};
    memcpy(&wanted.hash, sha256, sizeof wanted.hash);
    nacre_error problem;
    nacre_status status =
        nc_blob_read(out, &self->cache, nc_blob_find(&self->loaded.blobs, &wanted), should_stop, user, &problem);
    if (status == NACRE_OK) return status;
    if (err) *err = problem;
    pthread_mutex_lock(&self->cache.lock);
    if (should_stop && status != NACRE_ESTATE && !*self->read_failure.message) {
        self->read_failure = problem;
        self->has_misread = true;
    }
    pthread_mutex_unlock(&self->cache.lock);
    return status;
}

static void count_user(nacre_source *source, int change) {
    nacre_workspace *self = NC_CONTAINER(source, nacre_workspace, source);
    if (change > 0)
        self->users++;
    else
        nc_workspace_release(self);
}

nacre_entry nc_workspace_entry(nacre_workspace *self, const nc_record *record) {
    return (nacre_entry){record->kind,
                         record->mode,
                         record->path,
                         record->mtime,
                         record->target,
                         record->blob.size,
                         record->blob.hash.bytes,
                         record->blob.size ? &self->source : NULL};
}

static nacre_status load(nacre_workspace *self, nacre_error *err) {
    const nc_revision *loaded = &self->loaded;
    nacre_entry *entries = nc_alloc(NULL, (loaded->count + 1) * sizeof *entries);
    if (!entries) return nc_out_of_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < loaded->count; i++)
        if (loaded->records[i].is_chosen) entries[count++] = nc_workspace_entry(self, &loaded->records[i]);
    nacre_status status = nacre_tree_apply(self->sandbox, NC_LIT(FOLDER), entries, count, err);
    nc_free(NULL, entries);
    if (status != NACRE_OK && err) nc_error_set(err, "cannot load %.200s: %.290s", self->store->name, err->message);
    return status;
}

/* Folders on the way to a mount may be there. */
static nacre_status refuse_file(const nacre_entry *entry, void *user, nacre_error *err) {
    (void)user;
    if (entry->kind == NACRE_ENTRY_FOLDER) return NACRE_OK;
    return nc_fail(err, NACRE_ESTATE, FOLDER " has files already; open the workspace before writing any");
}

static nacre_status stop_at_once(const nacre_entry *entry, void *user, nacre_error *err) {
    (void)entry, (void)user, (void)err;
    return NACRE_ESTATE;
}

/* What was loaded into a mount would be missing from the next publish, as if a script had removed it. */
static nacre_status check_mounts(nacre_workspace *self, nacre_error *err) {
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < self->loaded.count; i++) {
        const nc_record *record = &self->loaded.records[i];
        if (record->kind != NACRE_ENTRY_FOLDER || !record->is_chosen) continue;
        char path[sizeof FOLDER + NC_RECORD_PATH_MAX + 1];
        (void)snprintf(path, sizeof path, FOLDER "/%s", record->path.ptr);
        if (nacre_tree_walk(self->sandbox, nacre_cstr(path), false, stop_at_once, NULL, NULL) == NACRE_ECONFIG)
            status = nc_fail(err, NACRE_ECONFIG,
                             "a mount hides %.300s of the workspace; exclude that, or move the mount", path);
    }
    return status;
}

nacre_status nc_workspace_prepare(nacre_workspace *self, nacre_error *err) {
    self->source = (nacre_source){fetch, count_user};
    nacre_status status = check_mounts(self, err);
    return status == NACRE_OK ? write_provenance(self, self->loaded.marks, err) : status;
}

nacre_status nc_workspace_check_vacant(nacre_sandbox *sandbox, nacre_error *err) {
    nacre_status status = nacre_tree_walk(sandbox, NC_LIT(FOLDER), false, refuse_file, NULL, err);
    return status == NACRE_ECONFIG ? nc_fail(err, status, FOLDER " cannot be both a mount and a workspace") : status;
}

static nacre_status attach_fresh(nacre_workspace *self, nacre_error *err) {
    nacre_status status = nc_workspace_check_vacant(self->sandbox, err);
    if (status == NACRE_OK) status = nc_workspace_enter(self, (nc_opening){0}, err);
    if (status == NACRE_OK) status = nc_workspace_prepare(self, err);
    if (status != NACRE_OK || (status = load(self, err)) == NACRE_OK) return status;
    /* The marks stay, in case some files did. The origin must not, or their absence could be published. */
    nacre_sandbox_set_provenance(self->sandbox, NC_LIT("{\"origin\":\"\"}"), NULL);
    return status;
}

static nacre_status attach_again(nacre_workspace *self, nacre_str origin, nacre_error *err) {
    nc_hash parts[ORIGIN_PARTS];
    for (size_t i = 0; i < ORIGIN_PARTS; i++)
        if (origin.len != ORIGIN_PARTS * (size_t)NC_SHA256_DIGITS ||
            !nc_hash_parse(&parts[i], (nacre_str){origin.ptr + i * NC_SHA256_DIGITS, NC_SHA256_DIGITS}))
            return nc_fail(err, NACRE_ESTATE, "this sandbox's files did not come whole from a workspace");
    if (!nc_hash_eq(&parts[FILTER], &self->settings.filter_hash) || !nc_str_is(self->settings.revision, "current"))
        return nc_fail(
            err, NACRE_ECONFIG,
            "this sandbox has its files already; give the same include and exclude as then, and no revision");
    return nc_workspace_enter(self, (nc_opening){.known = parts}, err);
}

nacre_status nc_workspace_attach(nacre_workspace *self, nacre_sandbox *sandbox, nacre_error *err) {
    provenance known;
    nacre_status status = read_provenance(&known, self->sandbox = sandbox, err);
    if (status == NACRE_OK) {
        nacre_str origin = nc_json_get(&known.root, "origin")->text;
        status = origin.len ? attach_again(self, origin, err) : attach_fresh(self, err);
    }
    dispose_provenance(&known);
    return status;
}

nacre_status nacre_workspace_open(nacre_workspace **out, nacre_sandbox *sandbox, nacre_str url, nacre_str settings,
                                  nacre_error *err) {
    nacre_status status = nc_workspace_new(out, url, settings, err);
    if (status == NACRE_OK) status = nc_workspace_attach(*out, sandbox, err);
    if (status == NACRE_OK) return status;
    nacre_workspace_close(*out);
    *out = NULL;
    return status;
}

static nacre_status add_entry(const nacre_entry *entry, void *tree, nacre_error *err) {
    nc_record record = {entry->path, entry->data, {.size = entry->size}, entry->mtime_ns, entry->kind, entry->mode};
    if (entry->kind == NACRE_ENTRY_FILE) memcpy(&record.blob.hash, entry->sha256, sizeof record.blob.hash);
    return nc_revision_add(tree, &record, err);
}

nacre_status nc_workspace_scan(nc_revision *out, nacre_workspace *self, nacre_error *err) {
    return nacre_tree_walk(self->sandbox, NC_LIT(FOLDER), false, add_entry, out, err);
}

static nacre_status read_file(nacre_bytes *out, const nc_record *record, void *sandbox, nacre_error *err) {
    return nacre_file_read(out, sandbox, record->path, err);
}

/* A script that could not read a file may have gone on as if it were empty. */
static nacre_status check_reads(nacre_workspace *self, nacre_error *err) {
    pthread_mutex_lock(&self->cache.lock);
    nacre_error failure = self->read_failure;
    *self->read_failure.message = 0;
    pthread_mutex_unlock(&self->cache.lock);
    if (!*failure.message) return NACRE_OK;
    return nc_fail(err, NACRE_ESYSTEM, "a script could not read a file, so nothing was published: %.440s",
                   failure.message);
}

static int by_text(const void *a, const void *b) {
    return nc_str_cmp(((const nc_json *)a)->text, ((const nc_json *)b)->text);
}

/* In order, so that sandboxes which have the same marks make no revisions over them. */
static void write_marks(nc_buf *out, const nc_json *marks) {
    if (marks->array.count) qsort(marks->array.items, marks->array.count, sizeof(nc_json), by_text);
    nc_json_write(out, marks, NULL);
}

static nacre_status publish_files(nc_hash *out, nacre_workspace *self, nacre_str name, nacre_error *err) {
    provenance known;
    nc_revision tree = {0};
    nc_buf marks = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = read_provenance(&known, self->sandbox, err);
    if (status == NACRE_OK) write_marks(&marks, nc_json_get(&known.root, "marks"));
    if (status == NACRE_OK && marks.status != NACRE_OK) status = nc_out_of_memory(err);
    if (status == NACRE_OK) status = nc_workspace_scan(&tree, self, err);
    nc_offer offer = {&tree, read_file, self->sandbox, nc_buf_str(&marks), name};
    if (status == NACRE_OK) status = nc_workspace_publish(out, self, &offer, err);
    if (status == NACRE_OK) write_provenance(self, NC_LIT(""), NULL); /* If it fails, a later save is only stale. */
    nc_buf_dispose(&marks);
    nc_revision_dispose(&tree);
    dispose_provenance(&known);
    return status;
}

nacre_status nacre_workspace_commit(nacre_revision *out, nacre_workspace *workspace, nacre_str name, nacre_error *err) {
    nc_hash id = {0};
    nacre_status status = check_reads(workspace, err);
    if (status == NACRE_OK) status = publish_files(&id, workspace, name, err);
    workspace->is_reusable &= status == NACRE_OK;
    if (out) (void)snprintf(out->id, sizeof out->id, "%s", nc_hash_is_none(&id) ? "" : nc_hash_hex(&id).digits);
    return status;
}

nacre_status nacre_workspace_finish(nacre_revision *out, nacre_workspace *workspace, nacre_run_status run,
                                    nacre_error *err) {
    nc_publish_when when = workspace->settings.publish;
    if (out) *out->id = 0;
    if (when == NC_PUBLISH_MANUAL || run == NACRE_RUN_CANCELLED || run == NACRE_RUN_SUSPENDED) return NACRE_OK;
    if (when == NC_PUBLISH_ALWAYS || (when == NC_PUBLISH_SUCCESS && run == NACRE_RUN_OK))
        return nacre_workspace_commit(out, workspace, NC_LIT(""), err);
    return check_reads(workspace, err);
}
