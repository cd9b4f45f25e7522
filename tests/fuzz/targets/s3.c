/* An S3 server's replies: each a head, an empty line, and a line for the body. No connection is made. */
#include <stdlib.h>

#include "fuzz.h"
#include "net/head.h"
#include "workspace/store.h"

#define SECRET "the secret key"

static nacre_str unread;

/* The linker puts these two in place of the library's. */
void __wrap_nc_back_off(void) {}

nacre_status __wrap_nc_http_send(nc_http_response *out, nc_http_client *client, const nc_http_request *request,
                                 nacre_error *err) {
    (void)client;
    MUST(nc_str_starts(nc_buf_str(&request->url->text), NC_LIT("http://localhost:1/bucket/")));
    *out = (nc_http_response){
        .was_sent = true, .head = nc_buf_make(NULL, NC_HTTP_HEAD_MAX), .body = nc_buf_make(NULL, request->max_bytes)};
    for (nacre_str line; (line = fuzz_line(&unread)).len;) nc_head_read_line(out, line);
    nc_buf_add(&out->body, fuzz_line(&unread));
    if (out->body.status != NACRE_OK) return nc_fail(err, NACRE_ELIMIT, "the body is too large");
    return out->status ? NACRE_OK : nc_fail(err, NACRE_ESYSTEM, "the connection was lost");
}

static void list(nc_store *store) {
    nc_buf names = nc_buf_make(NULL, 256);
    bool is_listed = nc_store_list(&names, store, "a", &fuzz_error) == NACRE_OK;
    for (size_t at = 0; is_listed && at < names.len; at += strlen(names.ptr + at) + 1)
        MUST(names.ptr[at] && names.ptr[at] != '.' && !strchr(names.ptr + at, '/'));
    nc_buf_dispose(&names);
}

static void replace(nc_store *store) {
    nc_buf data = nc_buf_make(NULL, 16);
    nc_version version;
    nacre_status status = nc_store_get(&data, &version, store, "a/b", NULL, &fuzz_error);
    MUST(data.len <= 16 && strnlen(version.tag, sizeof version.tag) < sizeof version.tag && version.seen_ms >= 0);
    /* An object without a tag would be written as if it were missing. */
    MUST(status != NACRE_OK || *version.tag);
    if (status == NACRE_OK || status == NACRE_ENOTFOUND)
        nc_store_put(store, "a/b", NC_LIT("new"), &version, &fuzz_error);
    nc_buf_dispose(&data);
}

FUZZ(s3) {
    if (!getenv("AWS_ENDPOINT_URL_S3") || !nc_str_is(nacre_cstr(getenv("AWS_SECRET_ACCESS_KEY")), SECRET))
        MUST(!clearenv() && !setenv("AWS_ENDPOINT_URL_S3", "http://localhost:1", 1) &&
             !setenv("AWS_ACCESS_KEY_ID", "id", 1) && !setenv("AWS_SECRET_ACCESS_KEY", SECRET, 1));
    nc_store *store;
    MUST_WORK(nc_store_open(&store, NC_LIT("s3://bucket/p"), NC_LIT(""), &fuzz_error));
    unread = input;
    list(store);
    replace(store);
    nc_store_delete(store, "a/b", &fuzz_error);
    nc_store_free(store);
}
