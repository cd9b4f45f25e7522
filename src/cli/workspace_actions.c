#include "cli/workspace_actions.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/json.h"
#include "cli/output.h"

static nacre_status read_index(nc_index *out, nc_store *store, nacre_error *err) {
    nacre_status status = nc_index_read(out, store, err);
    if (status != NACRE_OK || *out->version.tag) return status;
    return nc_fail(err, NACRE_ENOTFOUND, "there is no workspace at %s", store->name);
}

static void log_revision(nc_workspace_task *task, const nc_listed *revision, bool is_current) {
    char when[32] = "";
    time_t seconds = revision->time_ms / 1000;
    struct tm parts;
    if (gmtime_r(&seconds, &parts)) (void)strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", &parts);
    nc_digest id = nc_hash_hex(&revision->head.hash);
    const char *name = revision->name, *quote = *name ? "\"" : "";
    if (task->json)
        nc_buf_addf(&task->out,
                    "{\"id\":\"%s\",\"time\":\"%s\",\"entries\":%" PRId64 ",\"bytes\":%" PRId64
                    ",\"name\":%s%s%s,\"current\":%s}",
                    id.digits, when, revision->entries, revision->bytes, quote, *name ? name : "null", quote,
                    is_current ? "true" : "false");
    else
        nc_buf_addf(&task->out, "%.12s  %s  %6" PRId64 " entries  %10" PRId64 " bytes%s%s%s\n", id.digits, when,
                    revision->entries, revision->bytes, is_current ? "  current" : "", *name ? "  " : "", name);
}

nacre_status nc_workspace_do_log(nc_workspace_task *task, nacre_error *err) {
    nc_index index;
    nacre_status status = read_index(&index, task->workspace->store, err);
    if (task->json) nc_buf_addc(&task->out, '[');
    for (size_t i = index.count; status == NACRE_OK && i-- > 0;) {
        log_revision(task, &index.revisions[i], nc_hash_eq(&index.revisions[i].head.hash, &index.current));
        if (task->json && i) nc_buf_addc(&task->out, ',');
    }
    if (task->json) nc_buf_adds(&task->out, "]\n");
    nc_index_dispose(&index);
    return status;
}

/* Gives a second handle, which holds that revision while it is read. Close it even after a failure. */
static nacre_status open_revision(nacre_workspace **out, const nc_workspace_task *task, nacre_str revision,
                                  nacre_error *err) {
    nacre_status status = nc_workspace_reader(out, task->workspace, revision, err);
    return status == NACRE_OK ? nc_workspace_enter(*out, (nc_opening){.must_exist = true}, err) : status;
}

static void show_change(nc_workspace_task *task, const char *change, const nc_record *record) {
    nc_buf *out = &task->out;
    const char *slash = record->kind == NACRE_ENTRY_FOLDER ? "/" : "";
    if (task->json) {
        nc_buf_addf(out, "%s{\"change\":\"%s\",\"kind\":\"%s\",\"path\":", out->len > 1 ? "," : "", change,
                    (const char *[]){"file", "folder", "link"}[record->kind]);
        nc_json_write_string(out, record->path);
        nc_buf_addc(out, '}');
    } else {
        nc_buf_addf(out, "%c ", *change & ~0x20);
        nc_add_escaped(out, record->path, false);
        nc_buf_addf(out, "%s\n", slash);
    }
}

static void compare(nc_workspace_task *task, const nc_revision *old, const nc_revision *new) {
    if (task->json) nc_buf_addc(&task->out, '[');
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        int order = i == old->count   ? 1
                    : j == new->count ? -1
                                      : nc_path_cmp(old->records[i].path, new->records[j].path);
        nc_record before = order <= 0 ? old->records[i++] : (nc_record){0};
        nc_record after = order >= 0 ? new->records[j++] : (nc_record){0};
        before.mtime = after.mtime;
        if (!before.is_chosen && !after.is_chosen) continue;
        if (order || !nc_record_eq(&before, &after))
            show_change(task, order < 0 ? "deleted" : order > 0 ? "added" : "modified", order < 0 ? &before : &after);
    }
    if (task->json) nc_buf_adds(&task->out, "]\n");
}

nacre_status nc_workspace_do_diff(nc_workspace_task *task, nacre_error *err) {
    nacre_workspace *old = NULL, *new;
    nacre_status status = open_revision(&new, task, nacre_cstr(task->operands[1] ? task->operands[1] : "current"), err);
    bool has_old = status == NACRE_OK && (task->operands[0] || !nc_hash_is_none(&new->loaded.parent));
    nc_digest parent = has_old ? nc_hash_hex(&new->loaded.parent) : (nc_digest){0};
    if (has_old)
        status = open_revision(&old, task, nacre_cstr(task->operands[0] ? task->operands[0] : parent.digits), err);
    if (status == NACRE_OK) compare(task, old ? &old->loaded : &(nc_revision){0}, &new->loaded);
    nacre_workspace_close(old);
    nacre_workspace_close(new);
    return status;
}

/* A blob that several revisions have in the same place is read once. */
static nacre_status verify_files(nacre_workspace *reader, nc_blob_set *sound, const nc_progress *progress,
                                 nacre_error *err) {
    const nc_revision *revision = &reader->loaded;
    nc_blob *blobs = nc_alloc(NULL, (revision->count + 1) * sizeof *blobs);
    if (!blobs) return nc_out_of_memory(err);
    nc_blob_batch batch = {blobs, .progress = progress};
    for (size_t i = 0; i < revision->count; i++) {
        const nc_blob *blob = &revision->records[i].blob, *seen = nc_blob_find(sound, blob);
        if (revision->records[i].kind == NACRE_ENTRY_FILE &&
            !(seen && seen->offset == blob->offset && nc_object_cmp(&seen->object, &blob->object) == 0))
            blobs[batch.count++] = *blob;
    }
    nacre_status status = nc_blobs_read(reader->store, &batch, err);
    for (size_t i = 0; status == NACRE_OK && i < batch.count; i++)
        if (!nc_blob_add(sound, &blobs[i])) status = nc_out_of_memory(err);
    nc_free(NULL, blobs);
    return status;
}

nacre_status nc_workspace_do_verify(nc_workspace_task *task, nacre_error *err) {
    nc_index index;
    nc_blob_set sound = {0};
    size_t whole = 0, damaged = 0;
    nacre_status status = read_index(&index, task->workspace->store, err);
    task->has_found_damage = status == NACRE_EINVAL;
    for (size_t i = index.count; status == NACRE_OK && i-- > 0;) {
        nacre_workspace *reader;
        nc_digest id = nc_hash_hex(&index.revisions[i].head.hash);
        nc_progress_report(&task->workspace->progress, "verifying revisions", (int64_t)(index.count - i),
                           (int64_t)index.count);
        if ((status = open_revision(&reader, task, nacre_cstr(id.digits), err)) == NACRE_OK)
            status = verify_files(reader, &sound, &task->workspace->progress, err);
        nacre_workspace_close(reader);
        whole += status == NACRE_OK;
        damaged += status == NACRE_EINVAL;
        if (status == NACRE_EINVAL) nc_say("revision %.12s: %s", id.digits, err->message);
        if (status == NACRE_EINVAL || status == NACRE_ENOTFOUND) status = NACRE_OK; /* The second: dropped meanwhile. */
    }
    task->has_found_damage |= damaged > 0;
    nc_buf_addf(&task->out, task->json ? "{\"whole\":%zu,\"damaged\":%zu}\n" : "revisions: %zu whole, %zu damaged\n",
                whole, damaged);
    nc_blob_set_dispose(&sound);
    nc_index_dispose(&index);
    return status;
}

static nacre_status show_id(nc_workspace_task *task, const nc_hash *id, nacre_status status) {
    nc_digest hex = nc_hash_is_none(id) ? (nc_digest){0} : nc_hash_hex(id);
    nc_buf_addf(&task->out, task->json ? "{\"id\":\"%s\"}\n" : "%s\n", hex.digits);
    return status;
}

nacre_status nc_workspace_do_restore(nc_workspace_task *task, nacre_error *err) {
    nc_hash id = {0};
    task->workspace->settings.revision = nacre_cstr(task->operands[0]);
    return show_id(task, &id, nc_workspace_restore(&id, task->workspace, nacre_cstr(task->name), err));
}

nacre_status nc_workspace_do_import(nc_workspace_task *task, nacre_error *err) {
    nc_hash id = {0};
    return show_id(task, &id,
                   nc_workspace_import(&id, task->workspace, task->operands[0], nacre_cstr(task->name), err));
}

nacre_status nc_workspace_do_export(nc_workspace_task *task, nacre_error *err) {
    nacre_status status = nc_workspace_enter(task->workspace, (nc_opening){.must_exist = true}, err);
    if (status == NACRE_OK) status = nc_workspace_export(task->workspace, task->operands[0], err);
    return show_id(task, &task->workspace->loaded.head.hash, status);
}

nacre_status nc_workspace_do_gc(nc_workspace_task *task, nacre_error *err) {
    int64_t deleted = 0;
    nacre_status status = nc_workspace_collect(&deleted, task->workspace, nacre_cstr(task->drop), err);
    nc_buf_addf(&task->out, task->json ? "{\"deleted\":%" PRId64 "}\n" : "objects deleted: %" PRId64 "\n", deleted);
    return status;
}
