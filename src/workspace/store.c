#include "workspace/store.h"

#include <stdio.h>

#include "workspace/blobs.h"

enum { TENANT_MAX = 80 };

/* Capitals are escaped too, for file systems that ignore case. */
void nc_tenant_escape(nc_buf *out, nacre_str tenant) {
    for (size_t i = 0; i < tenant.len; i++) {
        char byte = tenant.ptr[i];
        if ((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '-')
            nc_buf_addc(out, byte);
        else
            nc_buf_addf(out, "_%02x", (uint8_t)byte);
    }
}

bool nc_tenant_unescape(nc_buf *out, nacre_str name) {
    for (size_t i = 0; i < name.len; i++) {
        uint64_t byte = (uint8_t)name.ptr[i];
        if (byte == '_' && (name.len - i < 3 || !nc_hex_parse(&byte, (nacre_str){name.ptr + i + 1, 2}))) return false;
        if (name.ptr[i] == '_') i += 2;
        nc_buf_addc(out, (char)byte);
    }
    return out->status == NACRE_OK && out->len && out->len <= TENANT_MAX;
}

static nacre_status name_part(nc_buf *out, nacre_str tenant, nacre_error *err) {
    if (tenant.len > TENANT_MAX) return nc_fail(err, NACRE_ECONFIG, "a tenant has at most %d bytes", TENANT_MAX);
    if (tenant.len == 0) return NACRE_OK;
    nc_buf_adds(out, "tenants/");
    nc_tenant_escape(out, tenant);
    nc_buf_addc(out, '/');
    return out->status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

static void set_name(nc_store *store, nacre_str whole, const nc_buf *part) {
    (void)snprintf(store->name, sizeof store->name, "%.*s%s%.*s", NC_FMT(whole), part->len ? "/" : "",
                   (int)NC_MIN(part->len - (part->len > 0), 90), nc_buf_str(part).ptr);
}

nacre_status nc_store_open(nc_store **out, nacre_str url, nacre_str tenant, nacre_error *err) {
    *out = NULL;
    const nacre_str scheme = NC_LIT("s3://");
    bool is_s3 = nc_str_starts(url, scheme);
    if (url.len == 0 || nc_str_has(url, 0) || (!is_s3 && memmem(url.ptr, url.len, "://", 3)))
        return nc_fail(err, NACRE_ECONFIG, "a workspace is a folder's path or s3://BUCKET/PREFIX");
    nc_buf part = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = name_part(&part, tenant, err);
    if (status == NACRE_OK)
        status = is_s3 ? nc_s3_open(out, nc_str_from(url, scheme.len), nc_buf_str(&part).ptr, err)
                       : nc_folder_open(out, url, nc_buf_str(&part).ptr, err);
    if (status == NACRE_OK) set_name(*out, url, &part);
    nc_buf_dispose(&part);
    return status;
}

typedef struct {
    nc_store store, *whole;
    nc_buf prefix;
} part_store;

typedef struct {
    char text[2 * NC_KEY_MAX]; /* The whole refuses one that is too long. */
} whole_key;

static part_store *part_of(nc_store *store) { return NC_CONTAINER(store, part_store, store); }

static const char *widen(whole_key *out, nc_store *store, const char *key) {
    nacre_str prefix = nc_buf_str(&part_of(store)->prefix);
    (void)snprintf(out->text, sizeof out->text, "%.*s%s", (int)(prefix.len - (prefix.len && !*key)), prefix.ptr, key);
    return out->text;
}

static nacre_status get_part(nc_buf *out, nc_version *version, nc_store *store, const char *key,
                             const atomic_bool *cancel, nacre_error *err) {
    return nc_store_get(out, version, part_of(store)->whole, widen(&(whole_key){""}, store, key), cancel, err);
}

static nacre_status put_part(nc_store *store, const char *key, nacre_str data, const nc_version *expected,
                             nacre_error *err) {
    return nc_store_put(part_of(store)->whole, widen(&(whole_key){""}, store, key), data, expected, err);
}

static nacre_status list_part(nc_buf *out, nc_store *store, const char *folder, nacre_error *err) {
    return nc_store_list(out, part_of(store)->whole, widen(&(whole_key){""}, store, folder), err);
}

static nacre_status remove_part(nc_store *store, const char *key, nacre_error *err) {
    return nc_store_delete(part_of(store)->whole, widen(&(whole_key){""}, store, key), err);
}

static void free_part(nc_store *store) {
    nc_buf_dispose(&part_of(store)->prefix);
    nc_free(NULL, part_of(store));
}

nacre_status nc_store_part(nc_store **out, nc_store *whole, nacre_str tenant, nacre_error *err) {
    static const nc_store_kind kinds[] = {{get_part, put_part, list_part, remove_part, free_part},
                                          {get_part, put_part, list_part, remove_part, free_part, .is_remote = true}};
    *out = NULL;
    part_store *self = nc_alloc(NULL, sizeof *self);
    if (!self) return nc_out_of_memory(err);
    *self = (part_store){{&kinds[whole->kind->is_remote], .is_proven = true}, whole, nc_buf_make(NULL, SIZE_MAX)};
    nacre_status status = name_part(&self->prefix, tenant, err);
    if (status != NACRE_OK) {
        free_part(&self->store);
        return status;
    }
    set_name(*out = &self->store, nacre_cstr(whole->name), &self->prefix);
    return status;
}

void nc_store_free(nc_store *store) {
    if (store) store->kind->free(store);
}

static nacre_status check_key(const char *key, nacre_error *err) {
    bool is_sound = strlen(key) < NC_KEY_MAX;
    for (nacre_str rest = nacre_cstr(key), name; is_sound && nc_str_split(&name, &rest, '/');)
        is_sound = name.len && name.len <= UINT8_MAX && name.ptr[0] != '.';
    return is_sound ? NACRE_OK : nc_fail(err, NACRE_EINVAL, "\"%.200s\" cannot be a key of a store", key);
}

nacre_status nc_store_get(nc_buf *out, nc_version *version, nc_store *store, const char *key, const atomic_bool *cancel,
                          nacre_error *err) {
    if (version) *version = (nc_version){0};
    nacre_status status = check_key(key, err);
    if (status == NACRE_OK) status = store->kind->get(out, version, store, key, cancel, err);
    if (status == NACRE_ENOTFOUND) return nc_fail(err, status, "%s/%s is missing", store->name, key);
    return status == NACRE_ELIMIT ? nc_fail(err, status, "%s/%s is larger than it may be", store->name, key) : status;
}

/* Some servers and proxies take conditional writes and ignore the conditions, which would lose updates in silence. */
nacre_status nc_store_prove(nc_store *store, nacre_error *err) {
    const nc_version absent = {0}, wrong = {"\"00000000000000000000000000000000\""};
    const nacre_str data = NC_LIT("Nacre tries conditional writes out on this object.\n");
    const char *ignored = "If-None-Match";
    nacre_status status = NACRE_OK;
    for (int i = 0; i < 2 && status == NACRE_OK; i++) /* The first may make it. */
        status = store->kind->put(store, NC_PROBE_KEY, data, &absent, err);
    if (status == NACRE_ESTALE) {
        ignored = "If-Match";
        status = store->kind->put(store, NC_PROBE_KEY, NC_LIT("ignored\n"), &wrong, err);
    }
    if (status == NACRE_OK)
        return nc_fail(err, NACRE_ECONFIG,
                       "%s ignores %s on writes, so updates could be lost; use a server that does not", store->name,
                       ignored);
    if (status == NACRE_ESTALE) store->is_proven = true;
    return status == NACRE_ESTALE ? NACRE_OK : status;
}

nacre_status nc_store_put(nc_store *store, const char *key, nacre_str data, const nc_version *expected,
                          nacre_error *err) {
    nacre_status status = check_key(key, err);
    if (status == NACRE_OK && expected && !store->is_proven) status = nc_store_prove(store, err);
    if (status == NACRE_OK) status = store->kind->put(store, key, data, expected, err);
    return status == NACRE_ESTALE ? nc_fail(err, status, "others keep changing %s/%s", store->name, key) : status;
}

nacre_status nc_store_list(nc_buf *out, nc_store *store, const char *folder, nacre_error *err) {
    nacre_status status = *folder ? check_key(folder, err) : NACRE_OK;
    if (status == NACRE_OK) status = store->kind->list(out, store, folder, err);
    if (status != NACRE_OK || out->status == NACRE_OK) return status;
    return nc_buf_fail(out, err, "%s/%s has too many objects to list", store->name, folder);
}

nacre_status nc_store_delete(nc_store *store, const char *key, nacre_error *err) {
    nacre_status status = check_key(key, err);
    return status == NACRE_OK ? store->kind->remove(store, key, err) : status;
}
