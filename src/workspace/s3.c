/* A store in S3, or in a server that speaks its protocol. Credentials come from the environment and nowhere else. */
#include "workspace/s3.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ATTEMPTS = 5, MOST_ATTEMPTS = 100, LIST_BYTES = 8 << 20, MOST_PAGES = 1 << 16, PREFIX_MAX = 600 };
#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"

static nc_s3 *s3_of(nc_store *store) { return NC_CONTAINER(store, nc_s3, store); }

static nacre_status refused(const nc_store *store, const char *verb, const char *key, const nc_http_response *response,
                            nacre_error *err) {
    nacre_str xml = nc_buf_str(&response->body), again = xml;
    nacre_str code = nc_s3_element(&xml, "Code"), message = nc_s3_element(&again, "Message");
    nacre_str region = nc_http_header_value(response, "x-amz-bucket-region");
    bool is_elsewhere = region.len && !nc_str_is(region, NC_CONTAINER(store, nc_s3, store)->region);
    return nc_fail(err, NACRE_ESYSTEM, "cannot %s %s/%s: HTTP %d %.*s: %.*s%s%.*s", verb, store->name, key,
                   response->status, NC_FMT(code), NC_FMT(message), is_elsewhere ? "; set AWS_REGION to " : "",
                   is_elsewhere ? (int)NC_MIN(region.len, 40) : 0, is_elsewhere ? region.ptr : "");
}

/* A missing bucket, or a 404 from something that is not S3, must not look like an empty workspace. */
static bool is_missing(const nc_http_response *response) {
    return response->status == 404 && nc_s3_code_is(response, "NoSuchKey");
}

static nacre_status take_object(nc_buf *out, nc_version *version, const nc_store *store, nc_http_response *response,
                                nacre_error *err) {
    nacre_str tag = nc_http_header_value(response, "etag");
    if (response->body.len > out->ceiling) return NACRE_ELIMIT;
    if (version && (tag.len == 0 || tag.len >= sizeof version->tag))
        return nc_fail(err, NACRE_ECONFIG, "%s gives no usable ETag, so its writes cannot be conditional", store->name);
    if (version) memcpy(version->tag, tag.ptr, tag.len + 1);
    nc_buf_dispose(out);
    *out = nc_buf_disown(&response->body);
    return NACRE_OK;
}

static nacre_status get(nc_buf *out, nc_version *version, nc_store *store, const char *key, const atomic_bool *cancel,
                        nacre_error *err) {
    nc_http_response response;
    nc_s3_request request = {"GET", key, .max_bytes = out->ceiling, .cancel = cancel};
    nacre_status status = nc_s3_send(&response, s3_of(store), &request, err);
    if (status == NACRE_OK && version) version->seen_ms = nc_s3_time_ms(&response);
    if (status == NACRE_OK)
        status = response.status == 200  ? take_object(out, version, store, &response, err)
                 : is_missing(&response) ? NACRE_ENOTFOUND
                                         : refused(store, "read", key, &response, err);
    nc_http_response_dispose(&response);
    return status;
}

/* The condition may have failed only because an earlier attempt succeeded. */
static nacre_status settle(nc_store *store, const char *key, nacre_str data, nacre_error *err) {
    nc_buf found = nc_buf_make(NULL, data.len);
    nacre_status status = get(&found, NULL, store, key, NULL, err);
    if (status == NACRE_OK ? !nc_str_eq(nc_buf_str(&found), data) : status == NACRE_ENOTFOUND || status == NACRE_ELIMIT)
        status = NACRE_ESTALE;
    nc_buf_dispose(&found);
    return status;
}

static nacre_status put(nc_store *store, const char *key, nacre_str data, const nc_version *expected,
                        nacre_error *err) {
    nc_http_response response;
    nc_s3_request request = {"PUT", key, .body = data};
    if (expected)
        request.condition = *expected->tag ? (nc_http_header){NC_LIT("If-Match"), nacre_cstr(expected->tag)}
                                           : (nc_http_header){NC_LIT("If-None-Match"), NC_LIT("*")};
    nacre_status status = nc_s3_send(&response, s3_of(store), &request, err);
    if (status == NACRE_OK && expected && (response.status == 412 || response.status == 409 || is_missing(&response)))
        status = request.was_repeated && store->is_proven ? settle(store, key, data, err) : NACRE_ESTALE;
    else if (status == NACRE_OK && expected && response.status == 501)
        status = nc_fail(err, NACRE_ECONFIG, "%s has no conditional writes; use a server that has", store->name);
    else if (status == NACRE_OK && response.status != 200)
        status = refused(store, "write", key, &response, err);
    nc_http_response_dispose(&response);
    return status;
}

static nacre_status remove_object(nc_store *store, const char *key, nacre_error *err) {
    nc_http_response response;
    nacre_status status = nc_s3_send(&response, s3_of(store), &(nc_s3_request){"DELETE", key}, err);
    if (status == NACRE_OK && response.status != 204 && response.status != 200 && !is_missing(&response))
        status = refused(store, "delete", key, &response, err);
    nc_http_response_dispose(&response);
    return status;
}

static void add_unescaped(nc_buf *out, nacre_str text) {
    static const char *const entities[][2] = {{"&amp;", "&"},  {"&lt;", "<"},   {"&gt;", ">"}, {"&quot;", "\""},
                                              {"&#34;", "\""}, {"&apos;", "'"}, {"&#39;", "'"}};
    while (text.len) {
        size_t i = *text.ptr == '&' ? 0 : NC_COUNT(entities);
        while (i < NC_COUNT(entities) && !nc_str_starts(text, nacre_cstr(entities[i][0]))) i++;
        nc_buf_addc(out, *(i < NC_COUNT(entities) ? entities[i][1] : text.ptr));
        text = nc_str_from(text, i < NC_COUNT(entities) ? strlen(entities[i][0]) : 1);
    }
}

/* Leaves in `token` where to go on, or nothing. Returns false if this is no listing. */
static bool take_page(nc_buf *out, nc_buf *token, nacre_str prefix, nacre_str page) {
    nc_buf key = nc_buf_make(NULL, SIZE_MAX);
    for (nacre_str xml = page, text; (text = nc_s3_element(&xml, "Key")).ptr; nc_buf_truncate(&key, 0)) {
        add_unescaped(&key, text);
        if (!key.ptr || key.len <= prefix.len || !nc_str_starts(nc_buf_str(&key), prefix)) continue;
        nacre_str name = nc_str_from(nc_buf_str(&key), prefix.len);
        if (*name.ptr != '.' && !nc_str_has(name, '/') && !nc_str_has(name, 0))
            nc_buf_add(out, (nacre_str){name.ptr, name.len + 1});
    }
    if (key.status != NACRE_OK) out->status = key.status;
    nc_buf_dispose(&key);
    nacre_str xml = page, is_cut = nc_s3_element(&xml, "IsTruncated");
    nc_buf_truncate(token, 0);
    if (nc_str_is(is_cut, "true")) add_unescaped(token, nc_s3_element(&page, "NextContinuationToken"));
    return token->len || nc_str_is(is_cut, "false");
}

static nacre_status list(nc_buf *out, nc_store *store, const char *folder, nacre_error *err) {
    nc_buf prefix = nc_buf_make(NULL, SIZE_MAX), token = prefix, query = prefix;
    nc_buf_addf(&prefix, "%s%s%s", s3_of(store)->prefix, folder, *folder ? "/" : "");
    nacre_status status = NACRE_OK;
    for (int page = 0; status == NACRE_OK && out->status == NACRE_OK && (page == 0 || token.len); page++) {
        nc_buf_truncate(&query, 0);
        if (token.len) nc_buf_adds(&query, "continuation-token=");
        nc_s3_escape(&query, nc_buf_str(&token).ptr, false);
        nc_buf_addf(&query, "%sdelimiter=%%2F&list-type=2&prefix=", token.len ? "&" : "");
        nc_s3_escape(&query, nc_buf_str(&prefix).ptr, false);
        nc_http_response response = {0};
        nc_s3_request request = {"GET", .query = query.ptr, .max_bytes = LIST_BYTES};
        status = prefix.status || token.status || query.status ? nc_out_of_memory(err)
                                                               : nc_s3_send(&response, s3_of(store), &request, err);
        if (status == NACRE_OK && (response.status != 200 || page == MOST_PAGES ||
                                   !take_page(out, &token, nc_buf_str(&prefix), nc_buf_str(&response.body))))
            status = refused(store, "list", folder, &response, err);
        nc_http_response_dispose(&response);
    }
    nc_buf_dispose(&prefix);
    nc_buf_dispose(&token);
    nc_buf_dispose(&query);
    return status;
}

static void free_store(nc_store *store) {
    nc_s3 *self = s3_of(store);
    if (self->secret) explicit_bzero((char *)self->secret, strlen(self->secret));
    nc_http_client_dispose(&self->client);
    nc_arena_dispose(&self->arena);
    nc_free(NULL, self);
}

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

NC_PRINTF(3) static bool keep(const char **out, nc_s3 *self, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = nc_arena_take(&self->arena, size);
    va_start(args, format);
    if (text) (void)vsnprintf(text, size, format, args);
    va_end(args);
    return (*out = text) != NULL;
}

static bool keep_bucket_url(nc_s3 *self, nacre_str bucket) {
    nacre_str endpoint = nacre_cstr(setting("AWS_ENDPOINT_URL_S3", setting("AWS_ENDPOINT_URL", "")));
    while (endpoint.len > 1 && endpoint.ptr[endpoint.len - 1] == '/') endpoint.len--;
    const char *domain = strncmp(self->region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    if (endpoint.len)
        return keep(&self->bucket_url, self, "%.*s/%.*s", (int)endpoint.len, endpoint.ptr, NC_FMT(bucket));
    if (nc_str_has(bucket, '.')) /* The certificate covers only one more label. */
        return keep(&self->bucket_url, self, "https://s3.%s.%s/%.*s", self->region, domain, NC_FMT(bucket));
    return keep(&self->bucket_url, self, "https://%.*s.s3.%s.%s", NC_FMT(bucket), self->region, domain);
}

static nacre_status read_environment(nc_s3 *self, nacre_str bucket, nacre_error *err) {
    const char *id = setting("AWS_ACCESS_KEY_ID", NULL), *secret = setting("AWS_SECRET_ACCESS_KEY", NULL);
    const char *token = setting("AWS_SESSION_TOKEN", NULL), *authorities = setting("AWS_CA_BUNDLE", NULL);
    const char *region = setting("AWS_REGION", setting("AWS_DEFAULT_REGION", "us-east-1"));
    const char *attempts = setting("AWS_MAX_ATTEMPTS", NULL);
    char *end = "";
    long count = attempts ? strtol(attempts, &end, 10) : ATTEMPTS;
    if (!id || !secret)
        return nc_fail(err, NACRE_ECONFIG, "an S3 workspace needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    if (region[strspn(region, LOWER_AND_DIGITS "-")] || strlen(region) > 64)
        return nc_fail(err, NACRE_ECONFIG, "AWS_REGION is not the name of a region");
    if (*end || count < 1 || count > MOST_ATTEMPTS)
        return nc_fail(err, NACRE_ECONFIG, "AWS_MAX_ATTEMPTS must be from 1 to %d", MOST_ATTEMPTS);
    self->attempts = (int)count;
    if (!keep(&self->key_id, self, "%s", id) || !keep(&self->secret, self, "AWS4%s", secret) ||
        !keep(&self->region, self, "%s", region) || (token && !keep(&self->token, self, "%s", token)) ||
        (authorities && !keep(&self->client.ca_file, self, "%s", authorities)) || !keep_bucket_url(self, bucket))
        return nc_out_of_memory(err);
    nc_url url;
    bool is_sound = !nc_url_parse(&url, nacre_cstr(self->bucket_url), NULL, NULL) && !strpbrk(self->bucket_url, "?#");
    nc_url_dispose(&url);
    return is_sound ? NACRE_OK : nc_fail(err, NACRE_ECONFIG, "AWS_ENDPOINT_URL must be like https://HOST[:PORT]");
}

static bool is_bucket(nacre_str name) {
    for (size_t i = 0; i < name.len; i++)
        if (!strchr(i == 0 || i == name.len - 1 ? LOWER_AND_DIGITS : LOWER_AND_DIGITS ".-", name.ptr[i])) return false;
    return name.len >= 3 && name.len <= 63;
}

static bool is_prefix(nacre_str text) {
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] < ' ') return false;
    for (nacre_str rest = text, name; text.len && nc_str_split(&name, &rest, '/');)
        if (name.len == 0 || nc_str_is(name, ".") || nc_str_is(name, "..")) return false;
    return text.len <= PREFIX_MAX;
}

nacre_status nc_s3_open(nc_store **out, nacre_str bucket_and_prefix, const char *part, nacre_error *err) {
    static const nc_store_kind kind = {get, put, list, remove_object, free_store, .is_remote = true};
    nacre_str bucket = {0}, prefix = bucket_and_prefix;
    nc_str_split(&bucket, &prefix, '/');
    if (prefix.len > 1 && prefix.ptr[prefix.len - 1] == '/') prefix.len--;
    if (!is_bucket(bucket)) return nc_fail(err, NACRE_ECONFIG, "\"%.*s\" is not the name of a bucket", NC_FMT(bucket));
    if (!is_prefix(prefix))
        return nc_fail(err, NACRE_ECONFIG, "a prefix has at most %d bytes, and no empty, . or .. part", PREFIX_MAX);
    nc_s3 *self = nc_alloc(NULL, sizeof *self);
    if (!self) return nc_out_of_memory(err);
    self->store.kind = &kind;
    self->client.reaches_anywhere = true;
    nacre_status status = read_environment(self, bucket, err);
    if (status == NACRE_OK && !keep(&self->prefix, self, "%.*s%s%s", (int)prefix.len, prefix.len ? prefix.ptr : "",
                                    prefix.len ? "/" : "", part))
        status = nc_out_of_memory(err);
    if (status == NACRE_OK)
        *out = &self->store;
    else
        free_store(&self->store);
    return status;
}
